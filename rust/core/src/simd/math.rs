//! `ln` and `exp` on whole vectors, good to a few units in the last place.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::Lanes;

const TWO_TO_52: f64 = (1u64 << 52) as f64;
const EXPONENT_BIAS: f64 = 1023.0;
const MANTISSA: u64 = (1 << 52) - 1;
/// ln 2 in two parts. The first has so few bits that its multiples are exact.
const LN_2_HEAD: f64 = 0.693_145_751_953_125;
const LN_2_TAIL: f64 = 1.428_606_820_309_417_3e-6;

/// Interpolates ln((1 + s) / (1 - s)) / s, in s squared, at the Chebyshev nodes of [0, 0.0295].
const LN_TERMS: [f64; 7] = [
    2.0,
    0.6666666666655292,
    0.40000000061741614,
    0.2857141602110767,
    0.22223434547517906,
    0.18121934431215214,
    0.16837659970680485,
];

/// Interpolates exp at the Chebyshev nodes of [-0.3466, 0.3466].
const EXP_TERMS: [f64; 11] = [
    1.0,
    1.0000000000000067,
    0.5000000000000006,
    0.16666666666554336,
    0.041666666666573086,
    0.00833333338569173,
    0.0013888888932508548,
    0.00019841170240059446,
    2.4801504321690158e-05,
    2.7640193442207173e-06,
    2.7626367775723217e-07,
];

#[inline(always)]
fn from_bits<V: Lanes>(bits: u64) -> V {
    V::splat(f64::from_bits(bits))
}

/// Takes the terms in pairs, which halves the chain of dependent steps. Their count is odd.
#[inline(always)]
fn polynomial<V: Lanes, const TERMS: usize>(x: V, terms: &[f64; TERMS]) -> V {
    let (square, mut sum) = (x * x, V::splat(terms[TERMS - 1]));
    for pair in terms.chunks_exact(2).rev() {
        sum = sum.mul_add(square, x.mul_add(V::splat(pair[1]), V::splat(pair[0])));
    }
    sum
}

#[inline(always)]
pub(super) fn ln<V: Lanes>(x: V) -> V {
    // Split x into 2^exponent times a mantissa between the roots of 1/2 and 2. Adding this
    // difference of bit patterns carries into the exponent exactly when the mantissa reaches the root of 2.
    let shifted = x.add_as_integers(from_bits(1f64.to_bits() - FRAC_1_SQRT_2.to_bits()));
    // An integer k in the low bits of 2^52 is the float 2^52 + k, so a subtraction converts it to a float.
    let exponent =
        (shifted.shift_out_of_exponent() | V::splat(TWO_TO_52)) - V::splat(TWO_TO_52 + EXPONENT_BIAS);
    // Undoes the addition on the mantissa's bits alone, which gives them the exponent of [0.707, 1.414).
    let mantissa = (shifted & from_bits(MANTISSA)).add_as_integers(V::splat(FRAC_1_SQRT_2));
    let s = (mantissa - V::splat(1.0)) / (mantissa + V::splat(1.0));
    s.mul_add(polynomial(s * s, &LN_TERMS), exponent * V::splat(LN_2))
}

/// Gives 0 below about 1e-307, and infinity above about 1e308.
#[inline(always)]
pub(super) fn exp<V: Lanes>(x: V) -> V {
    // Adding this leaves the nearest whole number, biased as an exponent, in the lowest bits.
    let rounder = V::splat(1.5 * TWO_TO_52 + EXPONENT_BIAS);
    let rounded = x.mul_add(V::splat(LOG2_E), rounder);
    let exponent = rounded - rounder;
    let rest = exponent.mul_add(V::splat(-LN_2_TAIL), exponent.mul_add(V::splat(-LN_2_HEAD), x));
    // Shifting those bits into the exponent field makes the float 2^exponent.
    let power = polynomial(rest, &EXP_TERMS) * rounded.shift_into_exponent();
    let power = x.lt(V::splat(-707.0)).select(V::splat(0.0), power);
    V::splat(709.4).lt(x).select(V::splat(f64::INFINITY), power)
}
