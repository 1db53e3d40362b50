//! Eight floats at a time, on instructions chosen at run time.
//!
//! A kernel is written once, generic over [`Lanes`]. All that it calls with vectors must be
//! `#[inline(always)]`, and no closure: only inlined code is compiled with the chosen instructions.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod math;
mod portable;

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Sub};

use crate::{Error, Result};

pub(crate) const WIDTH: usize = 8;

/// A vector stored in memory, on a cache line of its own.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(align(64))]
pub(crate) struct Pack(pub [f64; WIDTH]);

/// Sixteen single-precision floats, stored in the same way.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct SinglePack(pub [f32; 2 * WIDTH]);

/// The little that a matrix product needs of single precision.
pub(crate) trait Singles: Copy {
    /// How many such vectors the processor's registers hold.
    const IN_REGISTERS: usize;
    fn load(pack: &SinglePack) -> Self;
    fn pack(self) -> SinglePack;
    fn mul_add(self, factor: f32, term: Self) -> Self;
}

/// Comparisons give masks: lanes with all bits set, or none. So `value & mask` keeps a value where the
/// mask is set, and is 0 elsewhere.
pub(crate) trait Lanes:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
{
    type Singles: Singles;

    fn splat(value: f64) -> Self;
    fn from_array(values: &[f64; WIDTH]) -> Self;
    fn pack(self) -> Pack;
    /// `self * factor + term`, rounded once or twice.
    fn mul_add(self, factor: Self, term: Self) -> Self;
    fn sqrt(self) -> Self;
    fn floor(self) -> Self;
    /// Gives `other` where either is NaN, as does `max`.
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    /// The least lane, in every lane.
    fn reduce_min(self) -> Self;
    fn lt(self, other: Self) -> Self;
    fn le(self, other: Self) -> Self;
    fn eq(self, other: Self) -> Self;
    fn select(self, if_set: Self, if_clear: Self) -> Self;
    /// A bit for each lane of a mask, with lane 0 lowest: 0 if no lane is set, and `u8::MAX` if all are.
    fn bitmask(self) -> u8;
    /// Adds the lanes' bit patterns as 64-bit integers.
    fn add_as_integers(self, other: Self) -> Self;
    /// Shifts the bits left by 52, the width of the mantissa.
    fn shift_into_exponent(self) -> Self;
    /// Shifts the bits right by 52, which leaves the sign and the biased exponent.
    fn shift_out_of_exponent(self) -> Self;

    #[inline(always)]
    fn load(pack: &Pack) -> Self {
        Self::from_array(&pack.0)
    }

    /// Lanes past the end of `values`, which has at least one, repeat its last.
    #[inline(always)]
    fn first_eight(values: &[f64]) -> Self {
        match values.first_chunk() {
            Some(values) => Self::from_array(values),
            None => Self::from_array(&padded(values)),
        }
    }

    /// 0 to 7.
    #[inline(always)]
    fn positions() -> Self {
        Self::from_array(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0])
    }

    /// A vector for each column of eight rows.
    #[inline(always)]
    fn transpose<const COLUMNS: usize>(rows: [&[f64; COLUMNS]; WIDTH]) -> [Self; COLUMNS] {
        std::array::from_fn(|column| Self::from_array(&rows.map(|row| row[column])))
    }

    /// The entries of a table of sixteen at these positions, which are whole numbers from 0 to 15.
    #[inline(always)]
    fn look_up(self, table: &[Pack; 2]) -> Self {
        // Adding 2^52 leaves a whole number in the lowest bits.
        let mut values = (self + Self::splat((1u64 << 52) as f64)).pack();
        for value in &mut values.0 {
            let position = value.to_bits() as usize;
            *value = table[position / WIDTH % 2].0[position % WIDTH];
        }
        Self::load(&values)
    }

    /// Each lane takes the value of the next. The last keeps its own.
    #[inline(always)]
    fn next_lanes(self) -> Self {
        let [_, a, b, c, d, e, f, g] = self.pack().0;
        Self::from_array(&[a, b, c, d, e, f, g, g])
    }

    /// Writes as many lanes as `values` has room for.
    #[inline(always)]
    fn store_first(self, values: &mut [f64]) {
        match values.first_chunk_mut() {
            Some(values) => *values = self.pack().0,
            None => values.iter_mut().zip(self.pack().0).for_each(|(value, lane)| *value = lane),
        }
    }

    /// Hints that this memory will soon be read. It need not exist.
    #[inline(always)]
    fn prefetch<T>(_address: *const T) {}

    /// The first lowest lane among those of a mask, which has at least one, and no NaN under it.
    #[inline(always)]
    fn lowest_lane(self, among: Self) -> usize {
        let lowest = among.select(self, Self::splat(f64::INFINITY)).reduce_min();
        // The lowest set bit is the first such lane. The remainder lets the compiler drop bounds checks.
        (self.eq(lowest) & among).bitmask().trailing_zeros() as usize % WIDTH
    }

    #[inline(always)]
    fn abs(self) -> Self {
        // Clears the sign bit.
        self & Self::splat(f64::from_bits(u64::MAX >> 1))
    }

    #[inline(always)]
    fn is_finite(self) -> Self {
        self.abs().lt(Self::splat(f64::INFINITY))
    }

    /// Right for finite, normal, positive numbers only.
    #[inline(always)]
    fn ln(self) -> Self {
        math::ln(self)
    }

    #[inline(always)]
    fn exp(self) -> Self {
        math::exp(self)
    }
}

/// The end of a list, with its last value repeated.
#[cold]
pub(crate) fn padded<const LENGTH: usize>(values: &[f64]) -> [f64; LENGTH] {
    std::array::from_fn(|index| values[index.min(values.len() - 1)])
}

pub(crate) trait Kernel {
    type Output;
    fn run<V: Lanes>(self) -> Self::Output;
}

/// A set of instructions that this machine has.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Path(Instructions);

#[derive(Debug, Clone, Copy, PartialEq)]
enum Instructions {
    /// Lane by lane, with the system's `ln` and `exp`: what the others are tested against.
    Scalar,
    /// Plain arrays, which the compiler turns into NEON or SSE2.
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Path {
    /// Slowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let found = [Instructions::Scalar, Instructions::Portable].into_iter();
        #[cfg(target_arch = "x86_64")]
        let found = {
            let avx2 = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
            let avx512 = is_x86_feature_detected!("avx512f")
                && is_x86_feature_detected!("avx512dq")
                && is_x86_feature_detected!("avx512vl");
            found
                .chain(avx2.then_some(Instructions::Avx2))
                .chain((avx2 && avx512).then_some(Instructions::Avx512))
        };
        found.map(Self)
    }

    pub fn fastest() -> Self {
        Self::available().last().unwrap_or(Self(Instructions::Portable))
    }

    pub fn named(name: &str) -> Result<Self> {
        Self::available()
            .find(|path| path.name() == name)
            .ok_or_else(|| Error::Name { kind: "set of vector instructions", found: name.into() })
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            Instructions::Scalar => "scalar",
            Instructions::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx2 => "avx2",
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx512 => "avx512",
        }
    }

    pub(crate) fn run<K: Kernel>(self, kernel: K) -> K::Output {
        match self.0 {
            Instructions::Scalar => kernel.run::<portable::Scalar>(),
            Instructions::Portable => kernel.run::<portable::Portable>(),
            #[cfg(target_arch = "x86_64")]
            // SAFETY: Only `available` makes this path, after it has detected AVX2 and FMA.
            Instructions::Avx2 => unsafe { avx2::run(kernel) },
            #[cfg(target_arch = "x86_64")]
            // SAFETY: Only `available` makes this path, after it has detected AVX-512 F, DQ and VL too.
            Instructions::Avx512 => unsafe { avx512::run(kernel) },
        }
    }

    /// In place, for code that is otherwise scalar.
    #[inline(never)]
    pub(crate) fn exp(self, values: &mut [f64]) {
        self.run(InPlace::<false>(values));
    }

    /// In the same way. Values outside the range of normal, positive numbers count as its ends.
    #[inline(never)]
    pub(crate) fn ln(self, values: &mut [f64]) {
        self.run(InPlace::<true>(values));
    }
}

struct InPlace<'a, const LN: bool>(&'a mut [f64]);

impl<const LN: bool> Kernel for InPlace<'_, LN> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        for values in self.0.chunks_mut(WIDTH) {
            let x = V::first_eight(values);
            let y =
                if LN { x.max(V::splat(f64::MIN_POSITIVE)).min(V::splat(f64::MAX)).ln() } else { x.exp() };
            y.store_first(values);
        }
    }
}

#[cfg(test)]
mod tests;
