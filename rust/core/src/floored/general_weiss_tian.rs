//! a + b n / (n + c). The nonlinear parameter is ln c, the half-way size, measured from the middle size.

use super::{Decay, PARAMETERS, Summary};
use crate::simd::Lanes;

/// At this distance outside the measured sizes, in ln n, the curve is a hyperbola or a straight line.
const MAX_DISTANCE: f64 = 14.0;
const OUTSIDE: [f64; 4] = [MAX_DISTANCE, 4.0, 2.0, 1.0];
const INSIDE: usize = 6;

pub(super) struct GeneralWeissTian;

impl Decay<1> for GeneralWeissTian {
    const STARTS_PER_REGION: usize = OUTSIDE.len() + INSIDE;

    fn regions(_: bool) -> usize {
        2
    }

    #[inline(always)]
    fn start<V: Lanes>(region: usize, index: usize, summary: &Summary<V>) -> [V; 1] {
        let distance = match index.checked_sub(INSIDE) {
            Some(outside) => summary.half_width + V::splat(OUTSIDE[outside]),
            None => summary.half_width * V::splat((index as f64 + 0.5) / (INSIDE as f64 - 0.5)),
        };
        [distance * V::splat(if region == 0 { -1.0 } else { 1.0 })]
    }

    #[inline(always)]
    fn range<V: Lanes>(summary: &Summary<V>) -> [(V, V); 1] {
        let limit = summary.half_width + V::splat(MAX_DISTANCE);
        [(V::splat(0.0) - limit, limit)]
    }

    #[inline(always)]
    fn at<V: Lanes>(ln_size: V, &[half_way]: &[V; 1], _: &Summary<V>) -> (V, [V; 1]) {
        let odds = (ln_size - half_way).exp();
        let decay = V::splat(1.0) / (V::splat(1.0) + odds);
        (decay, [odds * decay * decay])
    }

    #[inline(always)]
    fn parameters<V: Lanes>(
        floor: V,
        amplitude: V,
        &[half_way]: &[V; 1],
        summary: &Summary<V>,
    ) -> [V; PARAMETERS] {
        [
            floor + amplitude,
            V::splat(0.0) - amplitude,
            (summary.middle + half_way).exp(),
            V::splat(f64::NAN),
            V::splat(f64::NAN),
        ]
    }
}
