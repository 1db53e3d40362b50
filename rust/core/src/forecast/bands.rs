//! From the network's outputs to the expected loss and its quantiles, at a knot for each doubling of n.
//!
//! The outputs describe the true loss at each doubling from the largest measured size on, relative to the
//! reference: a median, the gaps from it to each other quantile, and the gain expected from each doubling.
//! `forecasting/auto/outputs.py` decodes them in the same way, for training.

use std::array::from_fn;
use std::f64::consts::{E, PI};
use std::sync::LazyLock;

use super::evidence::Evidence;
use super::profile::{Frame, OFFSET};
use super::splines::{LEVELS, Quantiles, SCORES, step_weights};
use crate::simd::Path;

/// The knots that the network describes.
pub const KNOTS: usize = 10;
const SIDE: usize = LEVELS / 2;
const GAPS: usize = 2 * SIDE * KNOTS;
const GAIN_TERMS: usize = 4;
pub const OUTPUTS: usize = KNOTS + GAPS + GAIN_TERMS;
/// A gain is the fall from one knot to the next, starting with the one that ends at the largest size.
const GAINS: usize = KNOTS - 1;
const FAR_KNOTS: usize = 40;
/// The knots from the largest size on.
pub const AHEAD: usize = KNOTS + FAR_KNOTS;
/// The knots before it: one for each doubling that was measured, and two more.
pub const MAX_BEHIND: usize = 53;

/// Few real curves go on for 256 times their pilot. Past that, each doubling gains this share of the last.
const GAIN_DECAY: f64 = 0.82;
const ROUGHNESS_PENALTY: f64 = 0.05;
/// However well a model scores, this many errors may have been missed by luck: the rule of three at each
/// upper score s, -ln(Phi(-s)) min(s, 1). The networks alone put too much trust in a perfect score on few rows.
const UNSEEN_ERRORS: Quantiles = [
    0.0,
    0.0,
    0.0,
    0.0,
    0.0,
    0.0,
    0.5879558807968094,
    1.8410216450092634,
    2.7059444008238893,
    3.783184333682032,
    5.081648277278687,
];
const UNSEEN_DECAY: f64 = 0.7;
/// Neighbouring sizes tell a little about each other, so the spread may be this share of the binomial one.
const MIN_SPREAD: f64 = 0.8;
/// The networks allow for unfamiliar kinds of measurement. Cross-validation needs only this share of their spread.
const CROSS_VALIDATED_SPREAD: f32 = 0.9;

/// ln(loss / reference + OFFSET), at each knot and score.
pub type Heights = [[f32; LEVELS]; KNOTS];

struct Tables {
    score_weights: Quantiles,
    /// The sum of the shrinking gains up to each far knot, as a multiple of the last gain.
    far_gains: [f64; FAR_KNOTS],
    /// Only four smooth terms, because any noise in the gains would move the best size.
    gain_terms: [[f64; GAIN_TERMS]; GAINS],
    /// The share of the last slope that remains at each knot.
    slope_decay: [f64; KNOTS],
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let density = SCORES.map(|score| (-score * score / 2.0).exp());
    Tables {
        score_weights: density.map(|each| each / density.iter().sum::<f64>()),
        far_gains: from_fn(|last| (0..=last).map(|at| GAIN_DECAY.powi(at as i32 + 1)).sum()),
        gain_terms: from_fn(|at| {
            let along = at as f64 / (GAINS - 1) as f64;
            [1.0, 2.0 * along - 1.0, 0.7 * (2.0 * PI * along).cos(), 0.4 * (3.0 * PI * along).cos()]
                .map(|term| 0.6 * term)
        }),
        slope_decay: from_fn(|knot| 0.85f64.powf(knot as f64 - 0.5)),
    }
});

/// The values that convert a curve's heights into losses.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    pub origin: f64,
    pub reference: f64,
    /// One over the number of test rows. It is 0 unless that is known and the loss is a rate.
    pub one_error: f64,
    pub ceiling: f64,
}

/// One curve's forecast. Its quantiles would take much memory, so they are computed on demand.
pub(super) struct Bands<'a> {
    pub scale: Scale,
    pub heights: &'a Heights,
    /// The coefficients of the expected loss: `behind` before the largest size, and `AHEAD` from it on.
    pub expected: &'a [f64],
    pub behind: usize,
}

impl Bands<'_> {
    /// The coefficients of the quantiles at a knot.
    pub fn quantiles(&self, knot: usize, path: Path) -> Quantiles {
        let mut losses = self.scale.losses(self.heights, knot.saturating_sub(self.behind), path);
        if knot < self.behind {
            // The measured part is as uncertain as its last point, because most of the noise is shared.
            let (here, last) = (self.expected[knot].sqrt(), self.expected[self.behind].sqrt());
            losses =
                losses.map(|loss| (here + (loss.sqrt() - last)).max(0.0).powi(2).min(self.scale.ceiling));
        }
        // A continuity correction for the lower scores: half an error can't be told from none.
        from_fn(|at| (losses[at] - 0.5 * (-SCORES[at] / 1.5).clamp(0.0, 1.0) * self.scale.one_error).max(0.0))
    }
}

impl Scale {
    /// The quantiles at a given number of doublings beyond the largest size.
    fn losses(&self, heights: &Heights, ahead: usize, path: Path) -> Quantiles {
        let mut powers = [0.0; 16];
        match ahead.checked_sub(KNOTS) {
            None => powers.iter_mut().zip(heights[ahead]).for_each(|(power, height)| *power = height.into()),
            // After the network's last knot, the steps shrink geometrically.
            Some(far) => {
                for at in 0..LEVELS {
                    let (last, earlier) =
                        (f64::from(heights[KNOTS - 1][at]), f64::from(heights[KNOTS - 3][at]));
                    powers[at] = last + ((last - earlier) / 2.0).min(0.0) * TABLES.far_gains[far];
                }
                powers[..LEVELS].sort_unstable_by(f64::total_cmp);
            }
        }
        path.exp(&mut powers);
        let loss = |at: usize| self.origin + self.reference * (powers[at] - OFFSET);
        // However smooth its curve, an error rate is known little better than its scoring rows allow.
        let (median, rate) = (loss(SIDE), loss(SIDE).clamp(0.0, 1.0));
        let spread = MIN_SPREAD * (rate * (1.0 - rate) * self.one_error).sqrt();
        let unseen = self.one_error * UNSEEN_DECAY.powi(ahead as i32);
        from_fn(|at| {
            let widened =
                median + (loss(at) - median).abs().max(SCORES[at].abs() * spread).copysign(SCORES[at]);
            widened.max(unseen * UNSEEN_ERRORS[at]).min(self.ceiling)
        })
    }
}

/// How many knots a curve has before its largest size.
pub(super) fn knots_behind(evidence: &Evidence) -> usize {
    (evidence.last().log_n - evidence.bins[0].log_n).ceil() as usize + 2
}

/// Fills a curve's `heights`, and `expected`, which has room for `knots_behind` and `AHEAD` knots.
pub(super) fn decode(
    outputs: &[f64; OUTPUTS],
    frame: Frame,
    evidence: &Evidence,
    heights: &mut Heights,
    expected: &mut [f64],
    path: Path,
) -> Scale {
    let (tables, is_rate) = (&*TABLES, evidence.whole.is_rate);
    let [height, slope, uncertainty] = frame.anchor.map(f64::from);
    let mut powers = [0.0; (GAPS + GAINS).next_multiple_of(8)];
    powers.iter_mut().zip(&outputs[KNOTS..][..GAPS]).for_each(|(power, output)| *power = 0.5 * output);
    let from_slope = (1.0 - uncertainty) * (10.0 * slope + 0.03).ln();
    for (at, terms) in tables.gain_terms.iter().enumerate() {
        let fitted: f64 =
            terms.iter().zip(&outputs[KNOTS + GAPS..]).map(|(term, output)| term * output).sum();
        powers[GAPS + at] = fitted - 2.3 - 0.2 * at as f64 + from_slope;
    }
    path.exp(&mut powers);

    // The outputs correct a first guess: the curve's own trend if it is smooth, and otherwise a typical one.
    // The smoother the curve, the finer the correction.
    let mut median = (1.0 - uncertainty) * height + 0.15 * uncertainty * outputs[0];
    for (knot, heights) in heights.iter_mut().enumerate() {
        if knot > 0 {
            let guess = -0.06 * uncertainty - (1.0 - uncertainty) * slope * tables.slope_decay[knot];
            median += guess + 0.08 * uncertainty.sqrt() * outputs[knot];
        }
        let gap = |row: usize| (powers[row * KNOTS + knot] * (0.035 + 0.02 * knot as f64)).min(E);
        let mut column = [median; LEVELS];
        for step in 0..SIDE {
            column[SIDE + step + 1] = column[SIDE + step] + gap(step);
            column[SIDE - step - 1] = column[SIDE - step] - gap(SIDE + step);
        }
        *heights = column.map(|height| height.clamp(-30.0, 10.0) as f32);
    }

    let scale = Scale {
        origin: frame.origin,
        reference: frame.reference,
        one_error: evidence.scoring_rows.filter(|_| is_rate).map_or(0.0, f64::recip),
        ceiling: if is_rate { 1.0 } else { f64::INFINITY },
    };
    let now = scale.losses(heights, 0, path);
    let level: f64 = now.iter().zip(tables.score_weights).map(|(loss, weight)| loss * weight).sum();
    if evidence.is_cross_validated() {
        for column in heights.iter_mut() {
            *column = column.map(|height| column[SIDE] + CROSS_VALIDATED_SPREAD * (height - column[SIDE]));
        }
    }
    let gains: [f64; GAINS] = from_fn(|at| frame.reference * powers[GAPS + at].min(E));
    let behind = expected.len() - AHEAD;
    expected[behind - 1] = (level + gains[0]).min(scale.ceiling);
    expected[behind] = level;
    fill_falling(level, &gains, &mut expected[behind + 1..], path);
    fit_measured(evidence, &mut expected[..behind + 3], scale.ceiling);
    scale
}

/// The current loss minus the cumulative gains, which saturate so that the loss stays above 0.
fn fill_falling(level: f64, gains: &[f64; GAINS], expected: &mut [f64], path: Path) {
    let mut shares = [0.0; AHEAD.next_multiple_of(8)];
    let mut total = 0.0;
    for (share, gain) in shares.iter_mut().zip(&gains[1..]) {
        total += gain;
        *share = total;
    }
    for (at, share) in shares[GAINS - 1..].iter_mut().enumerate() {
        *share = total + gains[GAINS - 1] * TABLES.far_gains[at.min(FAR_KNOTS - 1)];
    }
    let unit = level.max(shares[AHEAD - 1] * 1e-3 + 1e-300);
    shares.iter_mut().for_each(|share| *share /= unit);
    let mut damping = shares.map(|share| 1.0 + share.powi(6));
    path.ln(&mut damping);
    damping.iter_mut().for_each(|ln| *ln *= -1.0 / 6.0);
    path.exp(&mut damping);
    for (loss, (share, damping)) in expected.iter_mut().zip(shares.iter().zip(damping)) {
        *loss = level * (1.0 - share * damping).max(0.0);
    }
}

/// Fits all but the last four `knots` to the measurements, by penalised least squares.
fn fit_measured(evidence: &Evidence, knots: &mut [f64], ceiling: f64) {
    let free = knots.len() - 4;
    // The normal equations. A row touches four knots, so row i keeps just the columns from i to i + 3.
    let (mut matrix, mut right) = ([[0.0; 4]; MAX_BEHIND + 3], [0.0; MAX_BEHIND + 3]);
    let mut add_row = |first: usize, row: [f64; 4], wanted: f64| {
        for i in 0..4 {
            right[first + i] += row[i] * wanted;
            (i..4).for_each(|j| matrix[first + i][j - i] += row[i] * row[j]);
        }
    };
    for bin in &evidence.bins {
        let place = (free + 1) as f64 - (evidence.last().log_n - bin.log_n);
        let knot = (place as usize).clamp(1, free + 1);
        let [a, b, c] = step_weights(place - knot as f64);
        add_row(knot - 1, [1.0 - a, a - b, b - c, c], bin.error);
    }
    let third_difference = [-1.0, 3.0, -3.0, 1.0].map(|each| each * ROUGHNESS_PENALTY.sqrt());
    (0..=free).for_each(|first| add_row(first, third_difference, 0.0));
    // The matrix is positive definite, so Gaussian elimination needs no pivots.
    for i in 0..free {
        for j in 1..4 {
            let factor = matrix[i][j] / matrix[i][0];
            (j..4).for_each(|k| matrix[i + j][k - j] -= factor * matrix[i][k]);
            right[i + j] -= factor * right[i];
        }
    }
    for i in (0..free).rev() {
        knots[i] = (right[i] - (1..4).map(|j| matrix[i][j] * knots[i + j]).sum::<f64>()) / matrix[i][0];
    }
    knots[..free].iter_mut().for_each(|knot| *knot = knot.max(0.0).min(ceiling));
}
