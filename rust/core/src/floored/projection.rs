//! The best floor and amplitude for given nonlinear parameters, and the residual's derivatives.

use super::{Decay, MAX_NONLINEAR};
use crate::curves::Tile;
use crate::simd::{Lanes, Pack};

/// A decay that varies by less than this share of its mean square is rounding noise.
const MIN_VARIATION: f64 = 1e-14;

/// Summary statistics of a whole curve.
pub(super) struct Summary<V> {
    /// The midpoint of the range of sizes, in ln n.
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
    slopes: [Pack; MAX_NONLINEAR],
}

/// The points that at least one of eight curves has.
#[derive(Default)]
pub(super) struct Projection(Vec<Point>);

#[derive(Clone, Copy)]
pub(super) struct Trial<V, const DIM: usize> {
    pub theta: [V; DIM],
    pub floor: V,
    pub amplitude: V,
    /// The mean squared residual.
    pub residual: V,
    /// Half its negative gradient, and half its Gauss-Newton Hessian. Zero unless `DERIVATIVES`.
    pub descent: [V; DIM],
    pub hessian: [[V; DIM]; DIM],
}

impl<V: Lanes, const DIM: usize> Trial<V, DIM> {
    #[inline(always)]
    pub fn update_where(&mut self, lanes: V, other: &Self) {
        self.floor = lanes.select(other.floor, self.floor);
        self.amplitude = lanes.select(other.amplitude, self.amplitude);
        self.residual = lanes.select(other.residual, self.residual);
        for i in 0..DIM {
            self.theta[i] = lanes.select(other.theta[i], self.theta[i]);
            self.descent[i] = lanes.select(other.descent[i], self.descent[i]);
            for j in 0..DIM {
                self.hessian[i][j] = lanes.select(other.hessian[i][j], self.hessian[i][j]);
            }
        }
    }
}

impl Projection {
    #[inline(always)]
    pub fn read<V: Lanes>(&mut self, tile: &Tile, bounded: bool) -> Summary<V> {
        let (mut low, mut high) = (V::splat(f64::INFINITY), V::splat(f64::NEG_INFINITY));
        let (origin, mut offset) = (V::load(&tile.errors[0]), V::splat(0.0));
        self.0.clear();
        for ((size, error), &weight) in tile.sizes.iter().zip(&tile.errors).zip(&tile.weights) {
            if weight == Pack::default() {
                continue;
            }
            let (ln_size, shifted) = (V::load(size).ln(), V::load(error) - origin);
            (low, high) = (low.min(ln_size), high.max(ln_size));
            offset = shifted.mul_add(V::load(&weight), offset);
            self.0.push(Point {
                ln_size: ln_size.pack(),
                centred_error: shifted.pack(),
                weight,
                ..Point::default()
            });
        }
        let (middle, half_width) = ((high + low) * V::splat(0.5), (high - low) * V::splat(0.5));
        let mut error_variance = V::splat(0.0);
        for point in &mut self.0 {
            let centred = V::load(&point.centred_error) - offset;
            error_variance = (centred * V::load(&point.weight)).mul_add(centred, error_variance);
            (point.ln_size, point.centred_error) =
                ((V::load(&point.ln_size) - middle).pack(), centred.pack());
        }
        Summary { middle, half_width, mean_error: origin + offset, error_variance, bounded }
    }

    #[inline(always)]
    pub fn evaluate<V: Lanes, D: Decay<DIM>, const DIM: usize, const DERIVATIVES: bool>(
        &mut self,
        theta: [V; DIM],
        summary: &Summary<V>,
    ) -> Trial<V, DIM> {
        let zero = V::splat(0.0);
        let (mut mean, mut mean_slopes) = (zero, [zero; DIM]);
        for point in &mut self.0 {
            let (decay, slopes) = D::at(V::load(&point.ln_size), &theta, summary);
            mean = decay.mul_add(V::load(&point.weight), mean);
            point.decay = decay.pack();
            for i in 0..if DERIVATIVES { DIM } else { 0 } {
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
        // The mask gives an amplitude of 0 where the decay is constant but for rounding.
        let free_amplitude = (covariance / variance) & (mean_square * V::splat(MIN_VARIATION)).lt(variance);
        let free_floor = summary.mean_error - free_amplitude * mean;
        // Where the floor is held at 0, the same sums are taken about 0, and not about their means.
        let floor_at_zero = if summary.bounded { free_floor.lt(zero) } else { zero };
        let amplitude =
            floor_at_zero.select(mean.mul_add(summary.mean_error, covariance) / mean_square, free_amplitude);
        // The mask makes the bias 0 where the floor is free.
        let bias = (summary.mean_error - amplitude * mean) & floor_at_zero;
        let mut trial = Trial {
            theta,
            floor: floor_at_zero.select(zero, free_floor),
            amplitude,
            residual: bias.mul_add(bias, summary.error_variance)
                - amplitude * (covariance + covariance - amplitude * variance),
            descent: [zero; DIM],
            hessian: [[zero; DIM]; DIM],
        };
        if DERIVATIVES {
            for mean_slope in &mut mean_slopes {
                *mean_slope = floor_at_zero.select(zero, *mean_slope);
            }
            let spread = floor_at_zero.select(mean_square, variance);
            self.add_derivatives(
                &mut trial,
                summary.mean_error & floor_at_zero,
                floor_at_zero.select(zero, mean),
                mean_slopes,
                spread,
            );
        }
        trial
    }

    /// Also sums the residual point by point, which keeps its digits where the fit is almost exact.
    #[inline(always)]
    fn add_derivatives<V: Lanes, const DIM: usize>(
        &self,
        trial: &mut Trial<V, DIM>,
        error_offset: V,
        decay_centre: V,
        slope_centres: [V; DIM],
        decay_spread: V,
    ) {
        let zero = V::splat(0.0);
        let (mut residual, mut along_decay) = (zero, [zero; DIM]);
        for point in &self.0 {
            let (weight, decay) = (V::load(&point.weight), V::load(&point.decay) - decay_centre);
            let deviation = V::load(&point.centred_error) + error_offset - trial.amplitude * decay;
            residual = (deviation * weight).mul_add(deviation, residual);
            let mut changes = [zero; DIM];
            for i in 0..DIM {
                changes[i] = (V::load(&point.slopes[i]) - slope_centres[i]) * trial.amplitude;
            }
            for i in 0..DIM {
                let weighted = changes[i] * weight;
                trial.descent[i] = weighted.mul_add(deviation, trial.descent[i]);
                along_decay[i] = weighted.mul_add(decay, along_decay[i]);
                for (hessian, change) in trial.hessian[i].iter_mut().zip(changes) {
                    *hessian = weighted.mul_add(change, *hessian);
                }
            }
        }
        trial.residual = residual;
        // Projects out the part of each derivative that a change of amplitude would absorb.
        for i in 0..DIM {
            for j in 0..DIM {
                trial.hessian[i][j] = trial.hessian[i][j] - along_decay[i] * along_decay[j] / decay_spread;
            }
        }
    }
}
