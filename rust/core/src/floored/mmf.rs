//! (a b + c n^d) / (b + n^d): a logistic curve in ln n. `theta` is its logit at the middle size, and d.

use super::{Decay, PARAMETERS, RESULTS, Summary};
use crate::simd::Lanes;

const STEEPNESS: [[f64; 2]; 4] = [[0.15, 0.35], [0.7, 1.3], [2.2, 3.6], [6.0, 10.0]];
const MAX_LOGIT: f64 = 100.0;
/// Half-way sizes tried across the curve. One more on each side lies this many logits outside it.
const INSIDE: usize = 15;
const OUTSIDE: f64 = 3.0;

pub(super) struct Mmf;

/// The rectified law of Lin and others (2024), a + b / (d + n^c), is this curve with other parameters.
#[inline(always)]
pub(super) fn as_rectified<V: Lanes>(
    [r, start, offset, floor, exponent, unused]: [V; RESULTS],
) -> [V; RESULTS] {
    [r, floor, (start - floor) * offset, exponent, offset, unused]
}

impl Decay<2> for Mmf {
    const STARTS_PER_REGION: usize = 2 * (INSIDE + 2);

    fn regions(_: bool) -> usize {
        STEEPNESS.len()
    }

    #[inline(always)]
    fn start<V: Lanes>(region: usize, index: usize, summary: &Summary<V>) -> [V; 2] {
        let steepness = V::splat(STEEPNESS[region][index % 2]);
        let (across, beyond) = match index / 2 {
            0 => (1.0, OUTSIDE),
            1 => (-1.0, -OUTSIDE),
            place => (1.0 - 2.0 * (place - 2) as f64 / (INSIDE - 1) as f64, 0.0),
        };
        let logit = steepness * summary.half_width * V::splat(across) + V::splat(beyond);
        [logit.min(V::splat(MAX_LOGIT)).max(V::splat(-MAX_LOGIT)), steepness]
    }

    #[inline(always)]
    fn range<V: Lanes>(_: &Summary<V>) -> [(V, V); 2] {
        [(V::splat(-MAX_LOGIT), V::splat(MAX_LOGIT)), (V::splat(1e-3), V::splat(10.0))]
    }

    #[inline(always)]
    fn at<V: Lanes>(ln_size: V, &[logit, steepness]: &[V; 2], _: &Summary<V>) -> (V, [V; 2]) {
        let odds = steepness.mul_add(ln_size, logit).exp();
        let decay = V::splat(1.0) / (V::splat(1.0) + odds);
        let slope = V::splat(0.0) - odds * decay * decay;
        (decay, [slope, slope * ln_size])
    }

    #[inline(always)]
    fn parameters<V: Lanes>(
        floor: V,
        amplitude: V,
        &[logit, steepness]: &[V; 2],
        summary: &Summary<V>,
    ) -> [V; PARAMETERS] {
        [floor + amplitude, (steepness * summary.middle - logit).exp(), floor, steepness, V::splat(f64::NAN)]
    }
}
