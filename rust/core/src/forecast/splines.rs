//! Curves over n that are cubic B-splines in log2 n, with a knot at each doubling.
//!
//! Such a spline is smooth, stays within the range of its coefficients, and falls wherever they do. So
//! rows of coefficients that don't cross give quantiles that don't cross.

use std::f64::consts::LOG2_E;
use std::ops::{Add, Mul, Sub};

use crate::simd::{Kernel, Lanes, Path, WIDTH};
use crate::{Error, Result};

/// The rows of a table of quantiles stand at normal scores this far apart, centred on 0.
pub const SCORE_STEP: f64 = 0.5;
pub const LEVELS: usize = 11;
pub type Quantiles = [f64; LEVELS];
pub(super) const SCORES: Quantiles = [-2.5, -2.0, -1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5, 2.0, 2.5];

/// Beyond its knots a spline is constant.
#[derive(Clone, Copy)]
pub struct Spline<'a> {
    /// The position of the first knot, as log2 n.
    pub first_knot: f64,
    /// There is at least one.
    pub coefficients: &'a [f64],
}

impl Spline<'_> {
    /// The positions of the four coefficients that determine a spline after `knot`.
    #[inline(always)]
    pub(super) fn around(knot: f64, count: usize) -> [usize; 4] {
        let knot = knot as i32 as isize;
        [-1, 0, 1, 2].map(|offset| (knot + offset).clamp(0, count as isize - 1) as usize)
    }

    #[inline(always)]
    pub(super) fn after(&self, knot: f64) -> [f64; 4] {
        Self::around(knot, self.coefficients.len()).map(|at| self.coefficients[at])
    }

    #[inline(always)]
    pub(crate) fn at<V: Lanes>(&self, places: &Places<V>) -> V {
        let knots = places.knot.pack().0;
        // All eight bits are set if every size lies after the same knot, so that one lookup serves all.
        let coefficients = if places.knot.eq(V::splat(knots[0])).bitmask() == u8::MAX {
            let [a, b, c, d] = self.after(knots[0]);
            [V::splat(a), V::splat(b), V::splat(c), V::splat(d)]
        } else {
            V::transpose(knots.map(|knot| self.after(knot)).each_ref())
        };
        blend(coefficients, places.steps)
    }

    pub(super) fn at_log2(&self, log_n: f64) -> f64 {
        let place = log_n - self.first_knot;
        blend(self.after(place.floor()), step_weights(place - place.floor()))
    }

    /// The range of the second derivative in log2 n after the knots `first` to `last`, widened to include 0.
    #[inline(always)]
    pub(crate) fn curvature_range(&self, first: f64, last: f64) -> (f64, f64) {
        let (mut low, mut high, mut knot) = (0f64, 0f64, first);
        while knot <= last {
            // It is linear between consecutive second differences of the coefficients.
            let [a, b, c, d] = self.after(knot);
            let (start, end) = ((a - b) - (b - c), (b - c) - (c - d));
            (low, high, knot) = (low.min(start).min(end), high.max(start).max(end), knot + 1.0);
        }
        (low, high)
    }
}

/// Where eight sizes lie among a spline's knots.
pub(crate) struct Places<V> {
    pub knot: V,
    pub steps: [V; 3],
}

impl<V: Lanes> Places<V> {
    /// From the natural logarithms of the sizes.
    #[inline(always)]
    pub fn new(ln_sizes: V, first_knot: V, knots: usize) -> Self {
        let place =
            (ln_sizes * V::splat(LOG2_E) - first_knot).max(V::splat(-2.0)).min(V::splat(knots as f64 + 1.0));
        let knot = place.floor();
        Self { knot, steps: weights(place - knot, V::splat(1.0), V::splat(1.0 / 6.0)) }
    }
}

/// Vectors and single numbers take the same steps, so that they agree to the last bit.
pub(super) trait Number: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {}
impl<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T>> Number for T {}

/// The weights of the differences between coefficients. In this form, equal ones give an exact constant.
#[inline(always)]
fn weights<T: Number>(t: T, one: T, sixth: T) -> [T; 3] {
    let (u, three) = (one - t, one + one + one);
    [one - u * u * u * sixth, (one + t * (three + t * (three - t - t))) * sixth, t * t * t * sixth]
}

pub(super) fn step_weights(t: f64) -> [f64; 3] {
    weights(t, 1.0, 1.0 / 6.0)
}

#[inline(always)]
pub(super) fn blend<T: Number>(c: [T; 4], steps: [T; 3]) -> T {
    c[0] + (steps[0] * (c[1] - c[0]) + steps[1] * (c[2] - c[1]) + steps[2] * (c[3] - c[2]))
}

#[inline(always)]
pub(super) fn ln_of_sizes<V: Lanes>(sizes: &[f64]) -> V {
    V::first_eight(sizes).max(V::splat(f64::MIN_POSITIVE)).ln()
}

/// Evaluates splines that share their knots, given as rows of coefficients. Each size gets a row of values.
pub fn splines_at(
    first_knot: f64,
    knots: usize,
    coefficients: &[f64],
    sizes: &[f64],
    path: Path,
) -> Result<Vec<f64>> {
    if knots == 0 || coefficients.is_empty() || !coefficients.len().is_multiple_of(knots) {
        return Err(Error::Shape {
            name: "coefficients",
            found: vec![coefficients.len()],
            wanted: vec![knots],
        });
    }
    Ok(path.run(At { first_knot, knots, coefficients, sizes }))
}

struct At<'a> {
    first_knot: f64,
    knots: usize,
    coefficients: &'a [f64],
    sizes: &'a [f64],
}

impl Kernel for At<'_> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn run<V: Lanes>(self) -> Vec<f64> {
        let Self { first_knot, knots, coefficients, sizes } = self;
        let rows = coefficients.len() / knots;
        let mut values = vec![0.0; sizes.len() * rows];
        for (sizes, values) in sizes.chunks(WIDTH).zip(values.chunks_mut(WIDTH * rows)) {
            let places = Places::new(ln_of_sizes::<V>(sizes), V::splat(first_knot), knots);
            for (row, coefficients) in coefficients.chunks_exact(knots).enumerate() {
                let sums = Spline { first_knot, coefficients }.at(&places).pack().0;
                for (lane, sum) in sums.into_iter().enumerate().take(sizes.len()) {
                    values[lane * rows + row] = sum;
                }
            }
        }
        values
    }
}

/// Interpolates the loss at `per_size` normal scores for each size, from that size's `levels` quantiles.
/// The outermost slopes continue into the tails.
pub fn losses_at_scores(
    quantiles: &[f64],
    levels: usize,
    scores: &[f64],
    per_size: usize,
) -> Result<Vec<f64>> {
    Error::check_length("scores", scores.len(), sizes_in(quantiles, levels)?.saturating_mul(per_size))?;
    let mut losses = Vec::with_capacity(scores.len());
    for (table, wanted) in quantiles.chunks_exact(levels).zip(scores.chunks_exact(per_size.max(1))) {
        losses.extend(wanted.iter().map(|score| {
            let place = score / SCORE_STEP + middle(levels);
            let below = (place as usize).min(levels - 2);
            table[below] + (place - below as f64) * (table[below + 1] - table[below])
        }));
    }
    Ok(losses)
}

/// The inverse: at each size, the highest score whose loss is at most `loss`.
pub fn scores_of_loss(quantiles: &[f64], levels: usize, loss: f64) -> Result<Vec<f64>> {
    sizes_in(quantiles, levels)?;
    let score = |table: &[f64]| {
        let below = table.partition_point(|value| *value <= loss).clamp(1, levels - 1) - 1;
        let rise = table[below + 1] - table[below];
        match (rise > 0.0, loss >= table[below]) {
            (true, _) => (below as f64 + (loss - table[below]) / rise - middle(levels)) * SCORE_STEP,
            (false, true) => f64::INFINITY,
            (false, false) => f64::NEG_INFINITY,
        }
    };
    Ok(quantiles.chunks_exact(levels).map(score).collect())
}

fn middle(levels: usize) -> f64 {
    (levels - 1) as f64 / 2.0
}

fn sizes_in(quantiles: &[f64], levels: usize) -> Result<usize> {
    if levels < 2 || !quantiles.len().is_multiple_of(levels) {
        return Err(Error::Shape {
            name: "quantiles",
            found: vec![quantiles.len()],
            wanted: vec![levels.max(2)],
        });
    }
    Ok(quantiles.len() / levels)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_of_coefficients_is_a_line_and_levels_off_outside() {
        let line = [5.0, 4.0, 3.0, 2.0, 1.0, 0.0];
        let values = splines_at(3.0, 6, &line, &[2f64.powf(5.3), 1e-9, 1e300], Path::fastest()).unwrap();
        assert!((values[0] - 2.7).abs() < 1e-12);
        assert_eq!(values[1..], [5.0, 0.0]);
    }

    #[test]
    fn scores_and_losses_are_inverses_into_the_tails() {
        let table = [1.0, 2.0, 5.0];
        for score in [-1.0, -0.2, 0.0, 0.4, 3.0] {
            let loss = losses_at_scores(&table, 3, &[score], 1).unwrap()[0];
            assert!((scores_of_loss(&table, 3, loss).unwrap()[0] - score).abs() < 1e-12);
        }
    }
}
