//! Two AVX2 registers side by side, so that one's latency hides behind the other's.
//!
//! The type is private, and only `run` hands it to a kernel. So its methods are reached only through
//! `run`, whose caller has detected AVX2 and FMA.

use std::arch::x86_64::*;
use std::mem::transmute;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Sub};

use super::{Kernel, Lanes, Pack, SinglePack, Singles, WIDTH};

#[derive(Clone, Copy)]
struct Avx2([__m256d; 2]);

#[derive(Clone, Copy)]
struct Avx2Singles([__m256; 2]);

#[target_feature(enable = "avx2,fma")]
pub(super) fn run<K: Kernel>(kernel: K) -> K::Output {
    kernel.run::<Avx2>()
}

macro_rules! both {
    ($intrinsic:expr, $($vector:expr),+) => {
        // SAFETY: The operands are `Avx2` values, which exist only under `run`, where AVX2 and FMA are
        // available. Every intrinsic passed here works on registers alone.
        unsafe { Avx2([$intrinsic($($vector.0[0]),+), $intrinsic($($vector.0[1]),+)]) }
    };
}

macro_rules! both_as_integers {
    ($intrinsic:expr, $($vector:expr),+) => {
        // SAFETY: The operands exist only under `run`, where AVX2 is available. The casts keep the bits,
        // and every bit pattern is valid both as an integer and as a float.
        unsafe {
            Avx2([
                _mm256_castsi256_pd($intrinsic($(_mm256_castpd_si256($vector.0[0])),+)),
                _mm256_castsi256_pd($intrinsic($(_mm256_castpd_si256($vector.0[1])),+)),
            ])
        }
    };
}

macro_rules! binary {
    ($($method:ident = $intrinsic:expr),+) => {$(
        #[inline(always)]
        fn $method(self, other: Self) -> Self {
            both!($intrinsic, self, other)
        }
    )+};
}

macro_rules! operators {
    ($($operator:ident $method:ident = $intrinsic:expr),+) => {$(
        impl $operator for Avx2 {
            type Output = Self;
            binary!($method = $intrinsic);
        }
    )+};
}

operators!(Add add = _mm256_add_pd, Sub sub = _mm256_sub_pd, Mul mul = _mm256_mul_pd);
operators!(Div div = _mm256_div_pd, BitAnd bitand = _mm256_and_pd, BitOr bitor = _mm256_or_pd);

impl Lanes for Avx2 {
    type Singles = Avx2Singles;

    binary!(min = _mm256_min_pd, max = _mm256_max_pd, eq = _mm256_cmp_pd::<_CMP_EQ_OQ>);
    binary!(lt = _mm256_cmp_pd::<_CMP_LT_OQ>, le = _mm256_cmp_pd::<_CMP_LE_OQ>);

    #[inline(always)]
    fn splat(value: f64) -> Self {
        // SAFETY: Only a kernel under `run` can name this type, so AVX is available for the broadcast.
        unsafe { Self([_mm256_set1_pd(value); 2]) }
    }

    #[inline(always)]
    fn from_array(values: &[f64; WIDTH]) -> Self {
        const { assert!(WIDTH == 8) };
        // SAFETY: `values` holds eight floats. The loads read elements 0..4 and 4..8, so both stay inside
        // it, and `loadu` needs no alignment. AVX is available under `run`.
        unsafe { Self([_mm256_loadu_pd(values.as_ptr()), _mm256_loadu_pd(values.as_ptr().add(4))]) }
    }

    #[inline(always)]
    fn pack(self) -> Pack {
        // SAFETY: Both types are 64 bytes of floats without padding, and every bit pattern is a valid
        // float. The value is moved, so the stricter alignment of `Pack` does not matter.
        unsafe { transmute(self.0) }
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        both!(_mm256_fmadd_pd, self, factor, term)
    }

    #[inline(always)]
    fn reduce_min(self) -> Self {
        // SAFETY: `self` exists only under `run`, where AVX is available, and no memory is accessed.
        unsafe {
            let four = _mm256_min_pd(self.0[0], self.0[1]);
            // Swap the 128-bit halves, and then the neighbours within each half, so that all lanes meet.
            let two = _mm256_min_pd(four, _mm256_permute2f128_pd::<1>(four, four));
            Self([_mm256_min_pd(two, _mm256_permute_pd::<0b0101>(two)); 2])
        }
    }

    #[inline(always)]
    fn transpose<const COLUMNS: usize>(rows: [&[f64; COLUMNS]; WIDTH]) -> [Self; COLUMNS] {
        const { assert!(COLUMNS.is_multiple_of(2)) };
        let mut columns = [Self::splat(0.0); COLUMNS];
        for pair in 0..COLUMNS / 2 {
            for (half, rows) in rows.chunks_exact(4).enumerate() {
                let at = |row: usize| rows[row][2 * pair..][..2].as_ptr();
                // SAFETY: Each pointer comes from a bounds-checked slice of two floats, and `loadu2_m128d`
                // reads exactly two from each, at any alignment. AVX is available under `run`.
                unsafe {
                    let (even, odd) = (_mm256_loadu2_m128d(at(2), at(0)), _mm256_loadu2_m128d(at(3), at(1)));
                    columns[2 * pair].0[half] = _mm256_unpacklo_pd(even, odd);
                    columns[2 * pair + 1].0[half] = _mm256_unpackhi_pd(even, odd);
                }
            }
        }
        columns
    }

    #[inline(always)]
    fn prefetch<T>(address: *const T) {
        // SAFETY: A prefetch is a hint that never faults, whatever the address. Every x86-64 has SSE.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }

    #[inline(always)]
    fn floor(self) -> Self {
        both!(_mm256_floor_pd, self)
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        both!(_mm256_sqrt_pd, self)
    }

    #[inline(always)]
    fn select(self, if_set: Self, if_clear: Self) -> Self {
        both!(_mm256_blendv_pd, if_clear, if_set, self)
    }

    #[inline(always)]
    fn bitmask(self) -> u8 {
        // `movemask` collects the sign bits of four lanes, so the second register gives bits 4 to 7.
        // SAFETY: `self` exists only under `run`, where AVX is available, and `movemask` reads no memory.
        unsafe { (_mm256_movemask_pd(self.0[0]) | _mm256_movemask_pd(self.0[1]) << 4) as u8 }
    }

    #[inline(always)]
    fn add_as_integers(self, other: Self) -> Self {
        both_as_integers!(_mm256_add_epi64, self, other)
    }

    #[inline(always)]
    fn shift_into_exponent(self) -> Self {
        both_as_integers!(_mm256_slli_epi64::<52>, self)
    }

    #[inline(always)]
    fn shift_out_of_exponent(self) -> Self {
        both_as_integers!(_mm256_srli_epi64::<52>, self)
    }
}

impl Singles for Avx2Singles {
    const IN_REGISTERS: usize = 8;

    #[inline(always)]
    fn load(pack: &SinglePack) -> Self {
        // SAFETY: Both types are sixteen floats without padding, and every bit pattern is a valid float.
        Self(unsafe { transmute::<SinglePack, [__m256; 2]>(*pack) })
    }

    #[inline(always)]
    fn pack(self) -> SinglePack {
        // SAFETY: The reverse of `load`. The value is moved, so the stricter alignment does not matter.
        unsafe { transmute(self.0) }
    }

    #[inline(always)]
    fn mul_add(self, factor: f32, term: Self) -> Self {
        // SAFETY: `self` exists only under `run`, where FMA is available, and no memory is accessed.
        unsafe {
            let factor = _mm256_set1_ps(factor);
            Self([
                _mm256_fmadd_ps(self.0[0], factor, term.0[0]),
                _mm256_fmadd_ps(self.0[1], factor, term.0[1]),
            ])
        }
    }
}
