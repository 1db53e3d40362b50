//! The best floor and drop for given knobs, and how their residual changes with the knobs.

use super::Decay;
use crate::curves::Tile;
use crate::simd::{Lanes, Pack};

/// A decay that varies by less than this share of its mean square is rounding noise.
const LEAST_VARIATION: f64 = 1e-14;

/// What holds for a whole curve.
pub(super) struct Frame<V> {
    /// Of the sizes, in ln n.
    pub middle: V,
    pub half_width: V,
    pub mean_error: V,
    pub error_variance: V,
    pub bounded: bool,
}

#[derive(Clone, Copy, Default)]
struct Point {
    ln_size: Pack,
    centred_error: Pack,
    weight: Pack,
    decay: Pack,
    slopes: [Pack; 2],
}

/// The points that at least one of eight curves has.
#[derive(Default)]
pub(super) struct Profile(Vec<Point>);

#[derive(Clone, Copy)]
pub(super) struct Trial<V, const KNOBS: usize> {
    pub knobs: [V; KNOBS],
    pub floor: V,
    pub drop: V,
    /// The mean squared residual.
    pub residual: V,
    /// Half its gradient, downhill, and half its Gauss-Newton curvature. Zero unless `SLOPES`.
    pub downhill: [V; KNOBS],
    pub curvature: [[V; KNOBS]; KNOBS],
}

impl<V: Lanes, const KNOBS: usize> Trial<V, KNOBS> {
    #[inline(always)]
    pub fn take(&mut self, lanes: V, other: &Self) {
        self.floor = lanes.select(other.floor, self.floor);
        self.drop = lanes.select(other.drop, self.drop);
        self.residual = lanes.select(other.residual, self.residual);
        for i in 0..KNOBS {
            self.knobs[i] = lanes.select(other.knobs[i], self.knobs[i]);
            self.downhill[i] = lanes.select(other.downhill[i], self.downhill[i]);
            for j in 0..KNOBS {
                self.curvature[i][j] = lanes.select(other.curvature[i][j], self.curvature[i][j]);
            }
        }
    }
}

impl Profile {
    #[inline(always)]
    pub fn read<V: Lanes>(&mut self, tile: &Tile, bounded: bool) -> Frame<V> {
        let (mut least, mut most) = (V::splat(f64::INFINITY), V::splat(f64::NEG_INFINITY));
        let (origin, mut offset) = (V::load(&tile.errors[0]), V::splat(0.0));
        self.0.clear();
        for ((size, error), &weight) in tile.sizes.iter().zip(&tile.errors).zip(&tile.weights) {
            if weight == Pack::default() {
                continue;
            }
            let (ln_size, shifted) = (V::load(size).ln(), V::load(error) - origin);
            (least, most) = (least.min(ln_size), most.max(ln_size));
            offset = shifted.mul_add(V::load(&weight), offset);
            self.0.push(Point {
                ln_size: ln_size.pack(),
                centred_error: shifted.pack(),
                weight,
                ..Point::default()
            });
        }
        let (middle, half_width) = ((most + least) * V::splat(0.5), (most - least) * V::splat(0.5));
        let mut error_variance = V::splat(0.0);
        for point in &mut self.0 {
            let centred = V::load(&point.centred_error) - offset;
            error_variance = (centred * V::load(&point.weight)).mul_add(centred, error_variance);
            (point.ln_size, point.centred_error) =
                ((V::load(&point.ln_size) - middle).pack(), centred.pack());
        }
        Frame { middle, half_width, mean_error: origin + offset, error_variance, bounded }
    }

    #[inline(always)]
    pub fn try_knobs<V: Lanes, D: Decay<KNOBS>, const KNOBS: usize, const SLOPES: bool>(
        &mut self,
        knobs: [V; KNOBS],
        frame: &Frame<V>,
    ) -> Trial<V, KNOBS> {
        let zero = V::splat(0.0);
        let (mut mean, mut mean_slopes) = (zero, [zero; KNOBS]);
        for point in &mut self.0 {
            let (decay, slopes) = D::at(V::load(&point.ln_size), &knobs, frame);
            mean = decay.mul_add(V::load(&point.weight), mean);
            point.decay = decay.pack();
            for i in 0..if SLOPES { KNOBS } else { 0 } {
                mean_slopes[i] = slopes[i].mul_add(V::load(&point.weight), mean_slopes[i]);
                point.slopes[i] = slopes[i].pack();
            }
        }
        let (mut variance, mut covariance) = (zero, zero);
        for point in &self.0 {
            let centred = V::load(&point.decay) - mean;
            let weighted = centred * V::load(&point.weight);
            variance = weighted.mul_add(centred, variance);
            covariance = weighted.mul_add(V::load(&point.centred_error), covariance);
        }
        let mean_square = mean.mul_add(mean, variance);
        let free_drop = (covariance / variance) & (mean_square * V::splat(LEAST_VARIATION)).lt(variance);
        let free_floor = frame.mean_error - free_drop * mean;
        // Where the floor is held at 0, the same sums are taken about 0, and not about their means.
        let held = if frame.bounded { free_floor.lt(zero) } else { zero };
        let drop = held.select(mean.mul_add(frame.mean_error, covariance) / mean_square, free_drop);
        let bias = (frame.mean_error - drop * mean) & held;
        let mut trial = Trial {
            knobs,
            floor: held.select(zero, free_floor),
            drop,
            residual: bias.mul_add(bias, frame.error_variance)
                - drop * (covariance + covariance - drop * variance),
            downhill: [zero; KNOBS],
            curvature: [[zero; KNOBS]; KNOBS],
        };
        if SLOPES {
            for mean_slope in &mut mean_slopes {
                *mean_slope = held.select(zero, *mean_slope);
            }
            let spread = held.select(mean_square, variance);
            self.add_slopes(
                &mut trial,
                frame.mean_error & held,
                held.select(zero, mean),
                mean_slopes,
                spread,
            );
        }
        trial
    }

    /// Also sums the residual point by point, which keeps its digits where the fit is almost exact.
    #[inline(always)]
    fn add_slopes<V: Lanes, const KNOBS: usize>(
        &self,
        trial: &mut Trial<V, KNOBS>,
        error_offset: V,
        decay_centre: V,
        slope_centres: [V; KNOBS],
        decay_spread: V,
    ) {
        let zero = V::splat(0.0);
        let (mut residual, mut along_decay) = (zero, [zero; KNOBS]);
        for point in &self.0 {
            let (weight, decay) = (V::load(&point.weight), V::load(&point.decay) - decay_centre);
            let miss = V::load(&point.centred_error) + error_offset - trial.drop * decay;
            residual = (miss * weight).mul_add(miss, residual);
            let mut changes = [zero; KNOBS];
            for i in 0..KNOBS {
                changes[i] = (V::load(&point.slopes[i]) - slope_centres[i]) * trial.drop;
            }
            for i in 0..KNOBS {
                let weighted = changes[i] * weight;
                trial.downhill[i] = weighted.mul_add(miss, trial.downhill[i]);
                along_decay[i] = weighted.mul_add(decay, along_decay[i]);
                for (curvature, change) in trial.curvature[i].iter_mut().zip(changes) {
                    *curvature = weighted.mul_add(change, *curvature);
                }
            }
        }
        trial.residual = residual;
        // What a new drop would absorb is no change.
        for i in 0..KNOBS {
            for j in 0..KNOBS {
                trial.curvature[i][j] =
                    trial.curvature[i][j] - along_decay[i] * along_decay[j] / decay_spread;
            }
        }
    }
}
