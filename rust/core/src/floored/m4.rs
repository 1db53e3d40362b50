//! M4 of Alabdulmohsin, Neyshabur and Zhai (2022): the decay u solves u / (1 - u)^d = b n^-c.
//!
//! `theta` is the logarithm of that right side at the middle size, c, and ln d.

use super::mmf::Mmf;
use super::{Decay, PARAMETERS, Summary};
use crate::simd::Lanes;

/// Starting values of d. At 1 this is the MMF curve, whose starts are tried for each.
const STARTS_OF_D: [f64; 3] = [0.15, 1.0, 4.0];
const MIN_D: f64 = 0.01;
const MAX_D: f64 = 20.0;
const MAX_NEWTON_STEPS: usize = 16;
/// Newton's method doubles the correct digits, so a step this short is the last that matters.
const TOLERANCE: f64 = 1e-8;

pub(super) struct M4;

/// 1 / (1 + e^-x), 1 minus that, and ln(1 + e^x), without overflow or cancellation.
#[inline(always)]
fn logistic<V: Lanes>(x: V) -> (V, V, V) {
    let (zero, one) = (V::splat(0.0), V::splat(1.0));
    let odds = (zero - x.abs()).exp();
    let (larger, negative) = (one / (one + odds), x.lt(zero));
    let smaller = odds * larger;
    (negative.select(smaller, larger), negative.select(larger, smaller), x.max(zero) + (one + odds).ln())
}

/// The logit w of the decay, from w + (d - 1) ln(1 + e^w) = target.
///
/// The left side rises, and is convex or concave throughout. So Newton's method converges without
/// overshooting from the root of its asymptotes. A lane that has converged is frozen.
#[inline(always)]
fn logit_of_decay<V: Lanes>(target: V, d: V) -> V {
    let zero = V::splat(0.0);
    let (mut logit, mut active) = (target.lt(zero).select(target, target / d), target.is_finite());
    for _ in 0..MAX_NEWTON_STEPS {
        let (decay, rest, softplus) = logistic(logit);
        let step = ((d - V::splat(1.0)).mul_add(softplus, logit) - target) / d.mul_add(decay, rest);
        logit = logit - (step & active);
        active = active & V::splat(TOLERANCE).lt(step.abs());
        if active.bitmask() == 0 {
            break;
        }
    }
    logit
}

impl Decay<3> for M4 {
    const STARTS_PER_REGION: usize = Mmf::STARTS_PER_REGION;

    fn regions(bounded: bool) -> usize {
        STARTS_OF_D.len() * Mmf::regions(bounded)
    }

    #[inline(always)]
    fn start<V: Lanes>(region: usize, index: usize, summary: &Summary<V>) -> [V; 3] {
        let [logit, steepness] = Mmf::start(region / STARTS_OF_D.len(), index, summary);
        [V::splat(0.0) - logit, steepness, V::splat(STARTS_OF_D[region % STARTS_OF_D.len()].ln())]
    }

    #[inline(always)]
    fn range<V: Lanes>(summary: &Summary<V>) -> [(V, V); 3] {
        let [level, steepness] = Mmf::range(summary);
        [level, steepness, (V::splat(MIN_D.ln()), V::splat(MAX_D.ln()))]
    }

    #[inline(always)]
    fn at<V: Lanes>(ln_size: V, &[level, steepness, ln_d]: &[V; 3], _: &Summary<V>) -> (V, [V; 3]) {
        let d = ln_d.exp();
        let (decay, rest, softplus) = logistic(logit_of_decay(level - steepness * ln_size, d));
        let slope = decay * rest / d.mul_add(decay, rest);
        let against = V::splat(0.0) - slope;
        (decay, [slope, against * ln_size, against * d * softplus])
    }

    #[inline(always)]
    fn parameters<V: Lanes>(
        floor: V,
        amplitude: V,
        &[level, steepness, ln_d]: &[V; 3],
        summary: &Summary<V>,
    ) -> [V; PARAMETERS] {
        [floor, steepness.mul_add(summary.middle, level).exp(), steepness, ln_d.exp(), floor + amplitude]
    }
}
