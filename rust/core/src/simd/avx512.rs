//! One AVX-512 register.
//!
//! The types are private, and only `run` hands them to a kernel. So their methods are reached only through
//! `run`, whose caller has detected AVX-512 F and DQ.

use std::arch::x86_64::*;
use std::mem::transmute;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Sub};

use super::{Kernel, Lanes, Pack, SinglePack, Singles, WIDTH};

#[derive(Clone, Copy)]
struct Avx512(__m512d);

#[derive(Clone, Copy)]
struct Avx512Singles(__m512);

#[target_feature(enable = "avx512f,avx512dq,avx512vl,avx2,fma")]
pub(super) fn run<K: Kernel>(kernel: K) -> K::Output {
    kernel.run::<Avx512>()
}

macro_rules! in_registers {
    ($intrinsics:expr) => {
        // SAFETY: This code runs only under `run`, where AVX-512 F and DQ are available. Every intrinsic
        // passed here works on registers alone, and the casts keep bits that are valid in either type.
        unsafe { $intrinsics }
    };
}

macro_rules! binary {
    ($($method:ident = $intrinsic:expr),+) => {$(
        #[inline(always)]
        fn $method(self, other: Self) -> Self {
            Self(in_registers!($intrinsic(self.0, other.0)))
        }
    )+};
}

// A comparison gives a mask register, which is widened to lanes. The compiler drops that where it can.
macro_rules! comparisons {
    ($($method:ident = $predicate:ident),+) => {$(
        #[inline(always)]
        fn $method(self, other: Self) -> Self {
            Self::from_bits(in_registers!(_mm512_movm_epi64(_mm512_cmp_pd_mask::<$predicate>(self.0, other.0))))
        }
    )+};
}

macro_rules! operators {
    ($($operator:ident $method:ident = $intrinsic:expr),+) => {$(
        impl $operator for Avx512 {
            type Output = Self;
            binary!($method = $intrinsic);
        }
    )+};
}

operators!(Add add = _mm512_add_pd, Sub sub = _mm512_sub_pd, Mul mul = _mm512_mul_pd);
operators!(Div div = _mm512_div_pd, BitAnd bitand = _mm512_and_pd, BitOr bitor = _mm512_or_pd);

impl Avx512 {
    #[inline(always)]
    fn bits(self) -> __m512i {
        in_registers!(_mm512_castpd_si512(self.0))
    }

    #[inline(always)]
    fn from_bits(bits: __m512i) -> Self {
        Self(in_registers!(_mm512_castsi512_pd(bits)))
    }
}

impl Lanes for Avx512 {
    type Singles = Avx512Singles;

    binary!(min = _mm512_min_pd, max = _mm512_max_pd);
    comparisons!(eq = _CMP_EQ_OQ, lt = _CMP_LT_OQ, le = _CMP_LE_OQ);

    #[inline(always)]
    fn splat(value: f64) -> Self {
        Self(in_registers!(_mm512_set1_pd(value)))
    }

    #[inline(always)]
    fn from_array(values: &[f64; WIDTH]) -> Self {
        const { assert!(WIDTH == 8) };
        // SAFETY: `values` holds the eight floats that are read, and `loadu` needs no alignment. AVX-512 is
        // available under `run`.
        Self(unsafe { _mm512_loadu_pd(values.as_ptr()) })
    }

    #[inline(always)]
    fn pack(self) -> Pack {
        // SAFETY: Both types are eight floats without padding, and every bit pattern is a valid float.
        unsafe { transmute(self.0) }
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        Self(in_registers!(_mm512_fmadd_pd(self.0, factor.0, term.0)))
    }

    #[inline(always)]
    fn reduce_min(self) -> Self {
        Self::splat(in_registers!(_mm512_reduce_min_pd(self.0)))
    }

    #[inline(always)]
    fn transpose<const COLUMNS: usize>(rows: [&[f64; COLUMNS]; WIDTH]) -> [Self; COLUMNS] {
        const { assert!(COLUMNS.is_multiple_of(2)) };
        let mut columns = [Self::splat(0.0); COLUMNS];
        for pair in 0..COLUMNS / 2 {
            let at = |row: usize| rows[row][2 * pair..][..2].as_ptr();
            // SAFETY: Each pointer comes from a bounds-checked slice of two floats, and `loadu2_m128d` reads
            // exactly two from each, at any alignment. AVX-512 is available under `run`.
            unsafe {
                let even = _mm512_castpd256_pd512(_mm256_loadu2_m128d(at(2), at(0)));
                let even = _mm512_insertf64x4::<1>(even, _mm256_loadu2_m128d(at(6), at(4)));
                let odd = _mm512_castpd256_pd512(_mm256_loadu2_m128d(at(3), at(1)));
                let odd = _mm512_insertf64x4::<1>(odd, _mm256_loadu2_m128d(at(7), at(5)));
                columns[2 * pair] = Self(_mm512_unpacklo_pd(even, odd));
                columns[2 * pair + 1] = Self(_mm512_unpackhi_pd(even, odd));
            }
        }
        columns
    }

    #[inline(always)]
    fn look_up(self, table: &[Pack; 2]) -> Self {
        let (low, high) = (Self::load(&table[0]).0, Self::load(&table[1]).0);
        Self(in_registers!(_mm512_permutex2var_pd(low, _mm512_cvttpd_epi64(self.0), high)))
    }

    #[inline(always)]
    fn prefetch<T>(address: *const T) {
        // SAFETY: A prefetch is a hint that never faults, whatever the address. Every x86-64 has SSE.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }

    #[inline(always)]
    fn floor(self) -> Self {
        Self(in_registers!(_mm512_roundscale_pd::<{ _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC }>(self.0)))
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(in_registers!(_mm512_sqrt_pd(self.0)))
    }

    #[inline(always)]
    fn select(self, if_set: Self, if_clear: Self) -> Self {
        Self(in_registers!(_mm512_mask_blend_pd(self.bitmask(), if_clear.0, if_set.0)))
    }

    #[inline(always)]
    fn bitmask(self) -> u8 {
        in_registers!(_mm512_movepi64_mask(self.bits()))
    }

    #[inline(always)]
    fn add_as_integers(self, other: Self) -> Self {
        Self::from_bits(in_registers!(_mm512_add_epi64(self.bits(), other.bits())))
    }

    #[inline(always)]
    fn shift_into_exponent(self) -> Self {
        Self::from_bits(in_registers!(_mm512_slli_epi64::<52>(self.bits())))
    }

    #[inline(always)]
    fn shift_out_of_exponent(self) -> Self {
        Self::from_bits(in_registers!(_mm512_srli_epi64::<52>(self.bits())))
    }
}

impl Singles for Avx512Singles {
    const IN_REGISTERS: usize = 32;

    #[inline(always)]
    fn load(pack: &SinglePack) -> Self {
        // SAFETY: Both types are sixteen floats without padding, and every bit pattern is a valid float.
        Self(unsafe { transmute::<SinglePack, __m512>(*pack) })
    }

    #[inline(always)]
    fn pack(self) -> SinglePack {
        // SAFETY: The reverse of `load`, between the same two types of 64 bytes of floats.
        unsafe { transmute(self.0) }
    }

    #[inline(always)]
    fn mul_add(self, factor: f32, term: Self) -> Self {
        Self(in_registers!(_mm512_fmadd_ps(self.0, _mm512_set1_ps(factor), term.0)))
    }
}
