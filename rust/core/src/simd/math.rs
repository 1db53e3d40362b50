//! `ln` and `exp` on whole vectors, good to a few units in the last place.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::Lanes;

const TWO_TO_52: f64 = (1u64 << 52) as f64;
const EXPONENT_BIAS: f64 = 1023.0;
const MANTISSA: u64 = (1 << 52) - 1;
/// ln 2 in two parts. The first has so few bits that its multiples are exact.
const LN_2_HEAD: f64 = 0.693_145_751_953_125;
const LN_2_TAIL: f64 = 1.428_606_820_309_417_3e-6;

/// Of (ln((1 + s) / (1 - s))) / s, in s squared.
const LN_SERIES: [f64; 10] = {
    let mut terms = [0.0; 10];
    let mut power = 0;
    while power < terms.len() {
        terms[power] = 2.0 / (2 * power + 1) as f64;
        power += 1;
    }
    terms
};

const EXP_SERIES: [f64; 13] = {
    let mut terms = [1.0; 13];
    let mut power = 1;
    while power < terms.len() {
        terms[power] = terms[power - 1] / power as f64;
        power += 1;
    }
    terms
};

#[inline(always)]
fn from_bits<V: Lanes>(bits: u64) -> V {
    V::splat(f64::from_bits(bits))
}

#[inline(always)]
fn polynomial<V: Lanes, const TERMS: usize>(x: V, terms: &[f64; TERMS]) -> V {
    let mut sum = V::splat(terms[TERMS - 1]);
    for power in (0..TERMS - 1).rev() {
        sum = sum.mul_add(x, V::splat(terms[power]));
    }
    sum
}

#[inline(always)]
pub(super) fn ln<V: Lanes>(x: V) -> V {
    // Split x into 2^exponent times a mantissa between the roots of 1/2 and 2.
    let shifted = x.add_as_integers(from_bits(1f64.to_bits() - FRAC_1_SQRT_2.to_bits()));
    let exponent =
        (shifted.shift_out_of_exponent() | V::splat(TWO_TO_52)) - V::splat(TWO_TO_52 + EXPONENT_BIAS);
    let mantissa = (shifted & from_bits(MANTISSA)).add_as_integers(V::splat(FRAC_1_SQRT_2));
    let s = (mantissa - V::splat(1.0)) / (mantissa + V::splat(1.0));
    s.mul_add(polynomial(s * s, &LN_SERIES), exponent * V::splat(LN_2))
}

/// Gives 0 below about 1e-307, and infinity above about 1e308.
#[inline(always)]
pub(super) fn exp<V: Lanes>(x: V) -> V {
    // Adding this leaves the nearest whole number, biased as an exponent, in the lowest bits.
    let rounder = V::splat(1.5 * TWO_TO_52 + EXPONENT_BIAS);
    let rounded = x.mul_add(V::splat(LOG2_E), rounder);
    let exponent = rounded - rounder;
    let rest = exponent.mul_add(V::splat(-LN_2_TAIL), exponent.mul_add(V::splat(-LN_2_HEAD), x));
    let power = polynomial(rest, &EXP_SERIES) * rounded.shift_into_exponent();
    let power = x.lt(V::splat(-707.0)).select(V::splat(0.0), power);
    V::splat(709.4).lt(x).select(V::splat(f64::INFINITY), power)
}
