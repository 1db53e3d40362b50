//! Curves over n that are cubic B-splines in log2 n, with a knot at each doubling.
//!
//! Such a spline is smooth, stays within the range of its coefficients, and falls wherever they do. So
//! rows of coefficients that don't cross give quantiles that don't cross.

use std::f64::consts::LOG2_E;

use crate::simd::{Kernel, Lanes, Path, WIDTH};
use crate::{Error, Result};

/// The rows of a table of quantiles stand at normal scores this far apart, centred on 0.
pub const SCORE_STEP: f64 = 0.5;

pub struct Bands<'a> {
    first_knot: f64,
    knots: usize,
    coefficients: &'a [f64],
}

impl<'a> Bands<'a> {
    /// `first_knot` is a log2 n, and `coefficients` has a row of `knots` for each curve.
    pub fn new(first_knot: f64, knots: usize, coefficients: &'a [f64]) -> Result<Self> {
        if knots == 0 || coefficients.is_empty() || !coefficients.len().is_multiple_of(knots) {
            return Err(Error::Shape {
                name: "coefficients",
                found: vec![coefficients.len()],
                wanted: vec![knots],
            });
        }
        Ok(Self { first_knot, knots, coefficients })
    }

    pub fn rows(&self) -> usize {
        self.coefficients.len() / self.knots
    }

    /// Every row at each size, the rows of one size together. Beyond its knots a row is level.
    pub fn at(&self, sizes: &[f64], path: Path) -> Vec<f64> {
        path.run(At { bands: self, sizes })
    }

    /// The four coefficients of a row that shape it after `knot`.
    #[inline(always)]
    fn around(row: &[f64], knot: f64) -> [f64; 4] {
        [-1, 0, 1, 2].map(|offset| row[(knot as isize + offset).clamp(0, row.len() as isize - 1) as usize])
    }
}

struct At<'a> {
    bands: &'a Bands<'a>,
    sizes: &'a [f64],
}

impl Kernel for At<'_> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn run<V: Lanes>(self) -> Vec<f64> {
        let (Bands { first_knot, knots, coefficients }, rows) = (self.bands, self.bands.rows());
        let (one, sixth) = (V::splat(1.0), V::splat(1.0 / 6.0));
        let mut values = vec![0.0; self.sizes.len() * rows];
        for (sizes, values) in self.sizes.chunks(WIDTH).zip(values.chunks_mut(WIDTH * rows)) {
            let log2 = V::first_eight(sizes).max(V::splat(f64::MIN_POSITIVE)).ln() * V::splat(LOG2_E);
            let place = (log2 - V::splat(*first_knot)).max(V::splat(-2.0)).min(V::splat(*knots as f64 + 1.0));
            let knot = place.floor();
            let (t, u, knots_of_lanes) = (place - knot, one - (place - knot), knot.pack().0);
            // Weights of the steps between coefficients: a level stretch then comes out exactly level.
            let middle = one + t * (V::splat(3.0) + t * (V::splat(3.0) - t - t));
            let steps = [one - u * u * u * sixth, middle * sixth, t * t * t * sixth];
            // All eight bits are set if every size lies after the same knot, so that one lookup serves all.
            let one_knot = knot.eq(V::splat(knots_of_lanes[0])).bitmask() == u8::MAX;
            for (index, row) in coefficients.chunks_exact(*knots).enumerate() {
                let c = if one_knot {
                    Bands::around(row, knots_of_lanes[0]).map(V::splat)
                } else {
                    V::transpose(knots_of_lanes.map(|knot| Bands::around(row, knot)).each_ref())
                };
                let sums =
                    c[0] + (steps[0] * (c[1] - c[0]) + steps[1] * (c[2] - c[1]) + steps[2] * (c[3] - c[2]));
                for (lane, sum) in sums.pack().0.into_iter().enumerate().take(sizes.len()) {
                    values[lane * rows + index] = sum;
                }
            }
        }
        values
    }
}

/// Reads off normal scores, `per_size` for each size, from that size's `levels` quantiles.
/// The outermost slopes continue into the tails.
pub fn losses_at_scores(
    quantiles: &[f64],
    levels: usize,
    scores: &[f64],
    per_size: usize,
) -> Result<Vec<f64>> {
    Error::unless_length("scores", scores.len(), sizes_in(quantiles, levels)?.saturating_mul(per_size))?;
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
        let bands = Bands::new(3.0, 6, &[5.0, 4.0, 3.0, 2.0, 1.0, 0.0]).unwrap();
        let values = bands.at(&[2f64.powf(5.3), 1e-9, 1e300], Path::fastest());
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
