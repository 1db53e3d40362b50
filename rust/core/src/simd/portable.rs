//! Vectors as plain arrays, for any processor.

use std::array::from_fn;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Sub};

use super::{Lanes, Pack, SinglePack, Singles, WIDTH, math};

#[derive(Clone, Copy)]
pub(super) struct Array<const SYSTEM_MATH: bool>([f64; WIDTH]);

pub(super) type Scalar = Array<true>;
pub(super) type Portable = Array<false>;

#[inline(always)]
fn mask(set: bool) -> f64 {
    f64::from_bits(if set { u64::MAX } else { 0 })
}

macro_rules! binary {
    ($method:ident = |$left:ident, $right:ident| $lane:expr) => {
        #[inline(always)]
        fn $method(self, other: Self) -> Self {
            Self(from_fn(|lane| {
                let ($left, $right) = (self.0[lane], other.0[lane]);
                $lane
            }))
        }
    };
}

macro_rules! operator {
    ($operator:ident $($definition:tt)+) => {
        impl<const SYSTEM_MATH: bool> $operator for Array<SYSTEM_MATH> {
            type Output = Self;
            binary!($($definition)+);
        }
    };
}

operator!(Add add = |a, b| a + b);
operator!(Sub sub = |a, b| a - b);
operator!(Mul mul = |a, b| a * b);
operator!(Div div = |a, b| a / b);
operator!(BitAnd bitand = |a, b| f64::from_bits(a.to_bits() & b.to_bits()));
operator!(BitOr bitor = |a, b| f64::from_bits(a.to_bits() | b.to_bits()));

impl<const SYSTEM_MATH: bool> Lanes for Array<SYSTEM_MATH> {
    type Singles = SinglePack;

    binary!(min = |a, b| if a < b { a } else { b });
    binary!(max = |a, b| if a > b { a } else { b });
    binary!(lt = |a, b| mask(a < b));
    binary!(le = |a, b| mask(a <= b));
    binary!(eq = |a, b| mask(a == b));
    binary!(add_as_integers = |a, b| f64::from_bits(a.to_bits().wrapping_add(b.to_bits())));

    #[inline(always)]
    fn splat(value: f64) -> Self {
        Self([value; WIDTH])
    }

    #[inline(always)]
    fn from_array(values: &[f64; WIDTH]) -> Self {
        Self(*values)
    }

    #[inline(always)]
    fn pack(self) -> Pack {
        Pack(self.0)
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        self * factor + term
    }

    #[inline(always)]
    fn reduce_min(self) -> Self {
        Self::splat(self.0.into_iter().fold(f64::INFINITY, f64::min))
    }

    #[inline(always)]
    fn floor(self) -> Self {
        Self(self.0.map(f64::floor))
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(self.0.map(f64::sqrt))
    }

    #[inline(always)]
    fn select(self, if_set: Self, if_clear: Self) -> Self {
        // A bitwise blend, (mask & a) | (!mask & b), which needs no branch.
        (self & if_set) | (Self(self.0.map(|lane| f64::from_bits(!lane.to_bits()))) & if_clear)
    }

    #[inline(always)]
    fn bitmask(self) -> u8 {
        // A set lane has all its bits set, so its sign bit stands for it.
        (0..WIDTH).fold(0, |bits, lane| bits | u8::from(self.0[lane].is_sign_negative()) << lane)
    }

    #[inline(always)]
    fn shift_into_exponent(self) -> Self {
        Self(self.0.map(|lane| f64::from_bits(lane.to_bits() << 52)))
    }

    #[inline(always)]
    fn shift_out_of_exponent(self) -> Self {
        Self(self.0.map(|lane| f64::from_bits(lane.to_bits() >> 52)))
    }

    #[inline(always)]
    fn ln(self) -> Self {
        if SYSTEM_MATH { Self(self.0.map(f64::ln)) } else { math::ln(self) }
    }

    #[inline(always)]
    fn exp(self) -> Self {
        if SYSTEM_MATH { Self(self.0.map(f64::exp)) } else { math::exp(self) }
    }
}

impl Singles for SinglePack {
    const IN_REGISTERS: usize = if cfg!(target_arch = "aarch64") { 8 } else { 4 };

    #[inline(always)]
    fn load(pack: &SinglePack) -> Self {
        *pack
    }

    #[inline(always)]
    fn pack(self) -> SinglePack {
        self
    }

    #[inline(always)]
    fn mul_add(self, factor: f32, term: Self) -> Self {
        Self(from_fn(|lane| self.0[lane] * factor + term.0[lane]))
    }
}
