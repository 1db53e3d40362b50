//! Scans the nonlinear parameters, then refines them by damped Gauss-Newton steps.
//!
//! Eight curves step together. A lane that has converged is frozen, so no result depends on another lane.

use super::projection::{Projection, Summary, Trial};
use super::{Decay, RESULTS};
use crate::simd::Lanes;

const MAX_STEPS: usize = 100;
const MAX_STEP_LENGTH: f64 = 3.0;
/// A fit has converged when a step is predicted to reduce its residual by less than this share.
const MIN_GAIN: f64 = 1e-12;

#[inline(always)]
pub(super) fn solve<V: Lanes, D: Decay<DIM>, const DIM: usize>(
    projection: &mut Projection,
    summary: &Summary<V>,
) -> [V; RESULTS] {
    let mut best: Option<Trial<V, DIM>> = None;
    for region in 0..D::regions(summary.bounded) {
        let (mut start, mut lowest) = (D::start(region, 0, summary), V::splat(f64::INFINITY));
        for index in 0..D::STARTS_PER_REGION {
            let trial = projection.evaluate::<V, D, DIM, false>(D::start(region, index, summary), summary);
            for (value, tried) in start.iter_mut().zip(trial.theta) {
                *value = trial.residual.lt(lowest).select(tried, *value);
            }
            lowest = trial.residual.min(lowest);
        }
        let found = refine::<V, D, DIM>(projection, summary, start);
        let best = best.get_or_insert(found);
        best.update_where(found.residual.lt(best.residual), &found);
    }
    match best {
        Some(best) => results::<V, D, DIM>(&best, summary),
        None => [V::splat(f64::NAN); RESULTS],
    }
}

#[inline(always)]
fn refine<V: Lanes, D: Decay<DIM>, const DIM: usize>(
    projection: &mut Projection,
    summary: &Summary<V>,
    start: [V; DIM],
) -> Trial<V, DIM> {
    let (zero, range) = (V::splat(0.0), D::range(summary));
    let mut best = projection.evaluate::<V, D, DIM, true>(start, summary);
    let mut active = zero.lt(best.residual);
    // Gauss-Newton misjudges the Hessian of a poor fit. A secant estimate from the last step rescales it.
    let (mut damping, mut hessian_scale) = (V::splat(1e-4), V::splat(1.0));
    for _ in 0..MAX_STEPS {
        let step = damped_step(&best, &range, damping, hessian_scale);
        active = active & (best.residual * V::splat(MIN_GAIN)).lt(dot(&step, &best.descent));
        if active.bitmask() == 0 {
            break;
        }
        let (mut theta, mut taken, mut hessian_step) = (best.theta, step, step);
        for i in 0..DIM {
            theta[i] = (theta[i] + step[i]).max(range[i].0).min(range[i].1);
            taken[i] = theta[i] - best.theta[i];
        }
        let trial = projection.evaluate::<V, D, DIM, true>(theta, summary);
        let better = active & trial.residual.lt(best.residual);
        for (hessian_step, row) in hessian_step.iter_mut().zip(&trial.hessian) {
            *hessian_step = dot(row, &taken);
        }
        let secant = (dot(&taken, &best.descent) - dot(&taken, &trial.descent)) / dot(&taken, &hessian_step);
        hessian_scale = better.select(secant.max(V::splat(0.03)).min(V::splat(1e3)), hessian_scale);
        let eased = (damping * V::splat(0.1)).max(V::splat(1e-13));
        damping = better.select(eased, damping * V::splat(20.0));
        best.update_where(better, &trial);
    }
    best
}

#[inline(always)]
fn damped_step<V: Lanes, const DIM: usize>(
    at: &Trial<V, DIM>,
    range: &[(V, V); DIM],
    damping: V,
    hessian_scale: V,
) -> [V; DIM] {
    let zero = V::splat(0.0);
    let (mut step, mut matrix) = (at.descent, at.hessian);
    for i in 0..DIM {
        let (value, direction) = (at.theta[i], at.descent[i]);
        let at_bound =
            (value.le(range[i].0) & direction.lt(zero)) | (range[i].1.le(value) & zero.lt(direction));
        step[i] = at_bound.select(zero, direction);
        for cell in &mut matrix[i] {
            *cell = at_bound.select(zero, *cell) * hessian_scale;
        }
        // A parameter at its bound keeps only its damping, so its step is 0.
        matrix[i][i] = matrix[i][i].max(zero) + damping * at.residual;
    }
    solve_in_place(matrix, &mut step);
    let mut longest = V::splat(MAX_STEP_LENGTH);
    for each in &step {
        longest = each.abs().max(longest);
    }
    for each in &mut step {
        *each = *each * V::splat(MAX_STEP_LENGTH) / longest;
    }
    step
}

/// Gauss-Jordan elimination. A pivot is negative only by rounding, so its absolute value is used.
#[inline(always)]
fn solve_in_place<V: Lanes, const DIM: usize>(mut matrix: [[V; DIM]; DIM], values: &mut [V; DIM]) {
    for i in 0..DIM {
        let (pivot_row, pivot) = (matrix[i], matrix[i][i].abs());
        for other in 0..DIM {
            if other != i {
                let factor = matrix[other][i] / pivot;
                values[other] = values[other] - factor * values[i];
                for (cell, above) in matrix[other].iter_mut().zip(pivot_row).skip(i + 1) {
                    *cell = *cell - factor * above;
                }
            }
        }
    }
    for i in 0..DIM {
        values[i] = values[i] / matrix[i][i].abs();
    }
}

#[inline(always)]
fn dot<V: Lanes, const DIM: usize>(left: &[V; DIM], right: &[V; DIM]) -> V {
    let mut sum = V::splat(0.0);
    for i in 0..DIM {
        sum = left[i].mul_add(right[i], sum);
    }
    sum
}

#[inline(always)]
fn results<V: Lanes, D: Decay<DIM>, const DIM: usize>(
    fit: &Trial<V, DIM>,
    summary: &Summary<V>,
) -> [V; RESULTS] {
    let (zero, one) = (V::splat(0.0), V::splat(1.0));
    let explained = (one - fit.residual / summary.error_variance).max(zero).sqrt();
    let rise = D::at(summary.half_width, &fit.theta, summary).0
        - D::at(zero - summary.half_width, &fit.theta, summary).0;
    let r = (rise * fit.amplitude).lt(zero).select(zero - explained, explained);
    let [a, b, c, d, e] = D::parameters(fit.floor, fit.amplitude, &fit.theta, summary);
    let valid = zero.lt(summary.half_width) & fit.residual.is_finite() & a.is_finite() & b.is_finite();
    let mut results = [r, a, b, c, d, e];
    for each in &mut results {
        *each = valid.select(*each, V::splat(f64::NAN));
    }
    results
}
