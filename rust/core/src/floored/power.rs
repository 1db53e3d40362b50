//! a + b n^-c. The nonlinear parameter is c, which may be negative only where the fit is not bounded.

use super::{Decay, PARAMETERS, Summary};
use crate::simd::Lanes;

/// Beyond this, n^c overflows at the largest sizes.
const MAX_EXPONENT: f64 = 20.0;
const MIN_EXPONENT: f64 = 1e-4;
const STARTS: [[f64; 8]; 2] =
    [[0.01, 0.04, 0.1, 0.18, 0.3, 0.45, 0.65, 0.9], [1.2, 1.7, 2.4, 3.4, 5.0, 7.5, 12.0, MAX_EXPONENT]];

pub(super) struct Power;

/// The end of the curve where the decay is 1.
#[inline(always)]
fn anchor<V: Lanes>(exponent: V, summary: &Summary<V>) -> V {
    exponent.lt(V::splat(0.0)).select(summary.half_width, V::splat(0.0) - summary.half_width)
}

impl Decay<1> for Power {
    const STARTS_PER_REGION: usize = STARTS[0].len();

    fn regions(bounded: bool) -> usize {
        if bounded { STARTS.len() } else { 2 * STARTS.len() }
    }

    #[inline(always)]
    fn start<V: Lanes>(region: usize, index: usize, _: &Summary<V>) -> [V; 1] {
        let sign = if region < STARTS.len() { 1.0 } else { -1.0 };
        [V::splat(sign * STARTS[region % STARTS.len()][index])]
    }

    #[inline(always)]
    fn range<V: Lanes>(summary: &Summary<V>) -> [(V, V); 1] {
        [(V::splat(if summary.bounded { MIN_EXPONENT } else { -MAX_EXPONENT }), V::splat(MAX_EXPONENT))]
    }

    #[inline(always)]
    fn at<V: Lanes>(ln_size: V, &[exponent]: &[V; 1], summary: &Summary<V>) -> (V, [V; 1]) {
        let distance = anchor(exponent, summary) - ln_size;
        let decay = (exponent * distance).exp();
        (decay, [decay * distance])
    }

    #[inline(always)]
    fn parameters<V: Lanes>(
        floor: V,
        amplitude: V,
        &[exponent]: &[V; 1],
        summary: &Summary<V>,
    ) -> [V; PARAMETERS] {
        let scale = (exponent * (summary.middle + anchor(exponent, summary))).exp();
        [floor, amplitude * scale, exponent, V::splat(f64::NAN), V::splat(f64::NAN)]
    }
}
