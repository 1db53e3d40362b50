//! Scans the knobs, then polishes them by damped Gauss-Newton steps.
//!
//! Eight curves step together. One that has converged stands still, so none depends on its neighbours.

use super::profile::{Frame, Profile, Trial};
use super::{Decay, RESULTS};
use crate::simd::Lanes;

const MOST_STEPS: usize = 100;
const LONGEST_STEP: f64 = 3.0;
/// A fit is done when a step promises less than this share of its residual.
const LEAST_GAIN: f64 = 1e-12;

#[inline(always)]
pub(super) fn solve<V: Lanes, D: Decay<KNOBS>, const KNOBS: usize>(
    profile: &mut Profile,
    frame: &Frame<V>,
) -> [V; RESULTS] {
    let mut best: Option<Trial<V, KNOBS>> = None;
    for region in 0..D::regions(frame.bounded) {
        let (mut start, mut lowest) = (D::start(region, 0, frame), V::splat(f64::INFINITY));
        for index in 0..D::STARTS_PER_REGION {
            let trial = profile.try_knobs::<V, D, KNOBS, false>(D::start(region, index, frame), frame);
            for (knob, tried) in start.iter_mut().zip(trial.knobs) {
                *knob = trial.residual.lt(lowest).select(tried, *knob);
            }
            lowest = trial.residual.min(lowest);
        }
        let found = polish::<V, D, KNOBS>(profile, frame, start);
        let best = best.get_or_insert(found);
        best.take(found.residual.lt(best.residual), &found);
    }
    match best {
        Some(best) => results::<V, D, KNOBS>(&best, frame),
        None => [V::splat(f64::NAN); RESULTS],
    }
}

#[inline(always)]
fn polish<V: Lanes, D: Decay<KNOBS>, const KNOBS: usize>(
    profile: &mut Profile,
    frame: &Frame<V>,
    start: [V; KNOBS],
) -> Trial<V, KNOBS> {
    let (zero, range) = (V::splat(0.0), D::range(frame));
    let mut best = profile.try_knobs::<V, D, KNOBS, true>(start, frame);
    let mut moving = zero.lt(best.residual);
    // Gauss-Newton misjudges the curvature of a poor fit. `stiffness` corrects it by the last step's.
    let (mut damping, mut stiffness) = (V::splat(1e-4), V::splat(1.0));
    for _ in 0..MOST_STEPS {
        let step = damped_step(&best, &range, damping, stiffness);
        moving = moving & (best.residual * V::splat(LEAST_GAIN)).lt(dot(&step, &best.downhill));
        if moving.bits() == 0 {
            break;
        }
        let (mut knobs, mut taken, mut bend) = (best.knobs, step, step);
        for i in 0..KNOBS {
            knobs[i] = (knobs[i] + step[i]).max(range[i].0).min(range[i].1);
            taken[i] = knobs[i] - best.knobs[i];
        }
        let trial = profile.try_knobs::<V, D, KNOBS, true>(knobs, frame);
        let better = moving & trial.residual.lt(best.residual);
        for (bend, row) in bend.iter_mut().zip(&trial.curvature) {
            *bend = dot(row, &taken);
        }
        let seen = (dot(&taken, &best.downhill) - dot(&taken, &trial.downhill)) / dot(&taken, &bend);
        stiffness = better.select(seen.max(V::splat(0.03)).min(V::splat(1e3)), stiffness);
        let eased = (damping * V::splat(0.1)).max(V::splat(1e-13));
        damping = better.select(eased, damping * V::splat(20.0));
        best.take(better, &trial);
    }
    best
}

#[inline(always)]
fn damped_step<V: Lanes, const KNOBS: usize>(
    at: &Trial<V, KNOBS>,
    range: &[(V, V); KNOBS],
    damping: V,
    stiffness: V,
) -> [V; KNOBS] {
    let zero = V::splat(0.0);
    let (mut downhill, mut diagonal) = ([zero; 2], [V::splat(1.0); 2]);
    let mut coupling = if KNOBS == 2 { at.curvature[0][KNOBS - 1] * stiffness } else { zero };
    for i in 0..KNOBS {
        let (knob, pull) = (at.knobs[i], at.downhill[i]);
        let stuck = (knob.le(range[i].0) & pull.lt(zero)) | (range[i].1.le(knob) & zero.lt(pull));
        downhill[i] = stuck.select(zero, pull);
        coupling = stuck.select(zero, coupling);
        diagonal[i] = at.curvature[i][i].max(zero) * stiffness + damping * at.residual;
    }
    let determinant = diagonal[0] * diagonal[1] - coupling * coupling;
    let (mut step, mut longest) = ([zero; KNOBS], V::splat(LONGEST_STEP));
    for i in 0..KNOBS {
        step[i] = (downhill[i] * diagonal[1 - i] - downhill[1 - i] * coupling) / determinant.abs();
        longest = step[i].abs().max(longest);
    }
    for each in &mut step {
        *each = *each * V::splat(LONGEST_STEP) / longest;
    }
    step
}

#[inline(always)]
fn dot<V: Lanes, const KNOBS: usize>(left: &[V; KNOBS], right: &[V; KNOBS]) -> V {
    let mut sum = V::splat(0.0);
    for i in 0..KNOBS {
        sum = left[i].mul_add(right[i], sum);
    }
    sum
}

#[inline(always)]
fn results<V: Lanes, D: Decay<KNOBS>, const KNOBS: usize>(
    fit: &Trial<V, KNOBS>,
    frame: &Frame<V>,
) -> [V; RESULTS] {
    let (zero, one) = (V::splat(0.0), V::splat(1.0));
    let explained = (one - fit.residual / frame.error_variance).max(zero).sqrt();
    let rise =
        D::at(frame.half_width, &fit.knobs, frame).0 - D::at(zero - frame.half_width, &fit.knobs, frame).0;
    let r = (rise * fit.drop).lt(zero).select(zero - explained, explained);
    let [a, b, c, d] = D::parameters(fit.floor, fit.drop, &fit.knobs, frame);
    let sound = zero.lt(frame.half_width) & fit.residual.is_finite() & a.is_finite() & b.is_finite();
    let mut results = [r, a, b, c, d];
    for each in &mut results {
        *each = sound.select(*each, V::splat(f64::NAN));
    }
    results
}
