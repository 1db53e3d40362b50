//! M4 of Alabdulmohsin, Neyshabur and Zhai (2022): the decay u solves u / (1 - u)^d = b n^-c.
//!
//! `theta` is the logarithm of that right side at the middle size, c, and ln d.

use super::mmf::Mmf;
use super::{Decay, PARAMETERS, Summary};
use crate::simd::Lanes;

/// Starting values of d. At 1 this is the MMF curve, whose starts are tried for each.
const BENDS: [f64; 3] = [0.15, 1.0, 4.0];
const LEAST_BEND: f64 = 0.01;
const MOST_BEND: f64 = 20.0;
const MOST_NEWTON_STEPS: usize = 16;
/// Newton's method doubles the correct digits, so a step this short is the last that matters.
const LAST_STEP: f64 = 1e-8;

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

/// The logit w of the decay, from w + (bend - 1) ln(1 + e^w) = target.
///
/// The left side rises, and is convex or concave throughout. So Newton's method converges without
/// overshooting from the root of its asymptotes. A lane that has converged stands still.
#[inline(always)]
fn logit_of_decay<V: Lanes>(target: V, bend: V) -> V {
    let zero = V::splat(0.0);
    let (mut logit, mut moving) = (target.lt(zero).select(target, target / bend), target.is_finite());
    for _ in 0..MOST_NEWTON_STEPS {
        let (decay, rest, softplus) = logistic(logit);
        let step = ((bend - V::splat(1.0)).mul_add(softplus, logit) - target) / bend.mul_add(decay, rest);
        logit = logit - (step & moving);
        moving = moving & V::splat(LAST_STEP).lt(step.abs());
        if moving.bitmask() == 0 {
            break;
        }
    }
    logit
}

impl Decay<3> for M4 {
    const STARTS_PER_REGION: usize = Mmf::STARTS_PER_REGION;

    fn regions(bounded: bool) -> usize {
        BENDS.len() * Mmf::regions(bounded)
    }

    #[inline(always)]
    fn start<V: Lanes>(region: usize, index: usize, summary: &Summary<V>) -> [V; 3] {
        let [logit, steepness] = Mmf::start(region / BENDS.len(), index, summary);
        [V::splat(0.0) - logit, steepness, V::splat(BENDS[region % BENDS.len()].ln())]
    }

    #[inline(always)]
    fn range<V: Lanes>(summary: &Summary<V>) -> [(V, V); 3] {
        let [level, steepness] = Mmf::range(summary);
        [level, steepness, (V::splat(LEAST_BEND.ln()), V::splat(MOST_BEND.ln()))]
    }

    #[inline(always)]
    fn at<V: Lanes>(ln_size: V, &[level, steepness, ln_bend]: &[V; 3], _: &Summary<V>) -> (V, [V; 3]) {
        let bend = ln_bend.exp();
        let (decay, rest, softplus) = logistic(logit_of_decay(level - steepness * ln_size, bend));
        let slope = decay * rest / bend.mul_add(decay, rest);
        let against = V::splat(0.0) - slope;
        (decay, [slope, against * ln_size, against * bend * softplus])
    }

    #[inline(always)]
    fn parameters<V: Lanes>(
        floor: V,
        amplitude: V,
        &[level, steepness, ln_bend]: &[V; 3],
        summary: &Summary<V>,
    ) -> [V; PARAMETERS] {
        [floor, steepness.mul_add(summary.middle, level).exp(), steepness, ln_bend.exp(), floor + amplitude]
    }
}
