//! Finds the reasons not to trust a forecast. Their messages are in `forecasting/guards.py`.

use std::f64::consts::FRAC_1_SQRT_2;

use super::evidence::{Bin, Evidence};
use super::hypot;

/// Each is a bit in a curve's findings, in the order of `CODES` in `forecasting/guards.py`.
#[derive(Clone, Copy, PartialEq)]
enum Finding {
    FewRows,
    NarrowRange,
    NoSkill,
    Rising,
    NoErrors,
    Flat,
    NotBegun,
    PoorFit,
}

/// `forecasting/guards.py` repeats this limit and the next, for its messages.
pub const ENOUGH_ROWS: f64 = 100.0;
/// A group contains many rows, so fewer groups are needed.
pub const ENOUGH_GROUPS: f64 = 20.0;
/// In standard deviations. High, because a curve offers many pairs of sizes to compare.
const SIGNIFICANT: f64 = 3.0;
/// The misfit is measured over this many doublings below the largest size.
const FIT_DOUBLINGS: f64 = 4.0;
/// A loss above this share of its starting value has hardly moved.
const HARDLY_MOVED: f64 = 0.92;
/// A loss above this share of its starting value may be at the beginning of a large drop.
const STILL_EARLY: f64 = 0.75;
/// A flat error rate above this may come from a model that only guesses.
const MAY_BE_GUESSING: f64 = 0.4;
/// There are two bins for each doubling, up to `LARGEST_SIZE`.
const MAX_BINS: usize = 104;

/// Returns the findings as bits, and the misfit: the forecast's distance from the measured losses, as a
/// multiple of their noise. `evidence` must have a bin. `fitted` returns the expected loss at a bin's index.
pub fn findings(evidence: &Evidence, fitted: impl Fn(usize) -> f64) -> (u8, f64) {
    let curve = Shape::of(evidence);
    let shape = if curve.has_no_skill() {
        Some(Finding::NoSkill)
    } else if curve.is_rising() {
        Some(Finding::Rising)
    } else if evidence.whole.is_rate && curve.last.error == 0.0 {
        Some(Finding::NoErrors)
    } else {
        curve.is_flat().then_some(Finding::Flat)
    };
    // `Flat` is serious only if much money is at stake, but `NotBegun` is always serious. So a flat curve
    // gets both only if its model may be guessing.
    let may_be_guessing =
        shape == Some(Finding::Flat) && evidence.whole.is_rate && curve.last.error > MAY_BE_GUESSING;
    let enough = if evidence.whole.counts_rows { ENOUGH_ROWS } else { ENOUGH_GROUPS };
    let few_rows =
        evidence.whole.owned < enough || evidence.scoring_rows.is_some_and(|rows| rows < ENOUGH_ROWS);
    let misfit = curve.misfit(fitted);
    let found = [
        few_rows.then_some(Finding::FewRows),
        (evidence.largest < 2.0 * evidence.smallest).then_some(Finding::NarrowRange),
        shape,
        ((shape.is_none() || may_be_guessing) && curve.has_not_begun()).then_some(Finding::NotBegun),
        (misfit >= SIGNIFICANT).then_some(Finding::PoorFit),
    ];
    (found.into_iter().flatten().fold(0, |bits, finding| bits | 1 << finding as u8), misfit)
}

struct Shape<'a> {
    evidence: &'a Evidence,
    bins: &'a [Bin],
    last: &'a Bin,
    /// How far a typical loss lies from the line between its neighbours, as a multiple of the assumed noise.
    roughness: f64,
    /// The observed noise as a share of the assumed noise. It is 1 for a rate, whose noise follows from its
    /// value.
    smoothness: f64,
    /// How steeply the whole curve falls, in standard errors. It can show a trend that no two bins show.
    decline: f64,
}

impl<'a> Shape<'a> {
    fn of(evidence: &'a Evidence) -> Self {
        let bins = &evidence.bins[..];
        let off_line = bins.windows(3).map(|three| {
            let share = (three[1].log_n - three[0].log_n) / (three[2].log_n - three[0].log_n);
            (three[1].error - (three[0].error + (three[2].error - three[0].error) * share)).abs()
                / three[1].noise
        });
        let roughness = if bins.len() < 4 { 1.0 } else { 1.2 * middle_values(off_line).0 };
        let smoothness = if evidence.whole.is_rate || bins.len() < 4 {
            1.0
        } else {
            let scatter = bins.iter().map(|bin| bin.scatter / bin.noise).sum::<f64>() / bins.len() as f64;
            (2.0 * roughness.max(scatter)).clamp(1e-3, 1.0)
        };
        let roughness = if bins.len() < 5 { 1.0 } else { roughness };
        Self { evidence, bins, last: evidence.last(), roughness, smoothness, decline: decline(bins) }
    }

    fn has_no_skill(&self) -> bool {
        self.evidence.whole.baseline.is_some_and(|baseline| {
            self.last.error >= baseline - self.last.noise.max(0.02 * baseline).min(baseline / 2.0)
        })
    }

    /// Whether the loss at the largest sizes is clearly above an earlier loss. An earlier bump does not
    /// count.
    fn is_rising(&self) -> bool {
        let (bins, last) = (self.bins, self.bins.len() - 1);
        // A long curve is compared in pairs of bins.
        let paired = bins.len() > 5;
        let error =
            |at: usize| if paired { (bins[at].error + bins[at - 1].error) / 2.0 } else { bins[at].error };
        let noise =
            |at: usize| if paired { hypot(bins[at].noise, bins[at - 1].noise) / 2.0 } else { bins[at].noise };
        let limit = SIGNIFICANT * self.roughness.max(1.0);
        let above =
            |at| error(last) > error(at) && error(last) - error(at) >= limit * hypot(noise(last), noise(at));
        let steady =
            -self.decline >= SIGNIFICANT && bins[..last].iter().all(|bin| bin.error < self.last.error);
        steady || (usize::from(paired)..last).any(above)
    }

    /// Whether the loss falls by no more than its noise. A curve with a known baseline is never called flat:
    /// `has_no_skill` has already shown that its model beats the baseline, so it has simply levelled off.
    fn is_flat(&self) -> bool {
        let fell = |bin: &Bin| {
            bin.error - self.last.error > 2.0 * self.smoothness * hypot(bin.noise, self.last.noise)
        };
        !(self.evidence.whole.baseline.is_some()
            || self.decline > 2.0 * self.smoothness
            || self.bins.iter().any(fell))
    }

    /// Whether the loss is still near its starting value and its fall is not slowing, so it may soon drop.
    fn has_not_begun(&self) -> bool {
        let (bins, now) = (self.bins, self.last.error);
        let start = self.evidence.whole.baseline.unwrap_or_else(|| self.evidence.highest_error());
        let halfway = (bins[0].log_n + self.last.log_n) / 2.0;
        let middle = bins.windows(2).find(|two| two[1].log_n > halfway).map_or(now, |two| {
            two[0].error
                + (two[1].error - two[0].error) / (two[1].log_n - two[0].log_n) * (halfway - two[0].log_n)
        });
        let (early, late) = (bins[0].error - middle, middle - now);
        let noise = 2.0 * bins[bins.len() / 2].noise * self.smoothness;
        let hardly_moved = now > HARDLY_MOVED * start && early <= noise;
        let speeding_up = now > STILL_EARLY * start && late > noise.max(2.0 * early);
        hardly_moved || speeding_up
    }

    /// The root mean square of the differences between forecast and measured losses, in units of noise.
    fn misfit(&self, fitted: impl Fn(usize) -> f64) -> f64 {
        // A few folds can agree by luck, so each size is allowed the scatter that is usual for the curve.
        let (low, high) = middle_values(self.bins.iter().map(|bin| bin.scatter / bin.error.max(1e-300)));
        let usual = (low + high) / 2.0 * FRAC_1_SQRT_2;
        // A smooth curve must be fitted more closely, but an erratic curve gets no extra tolerance.
        let allowance = self.roughness.clamp(0.5, 1.0);
        let first = self.bins.partition_point(|bin| bin.log_n < self.last.log_n - FIT_DOUBLINGS);
        let squares = (first..self.bins.len()).map(|at| {
            let (bin, expected) = (&self.bins[at], fitted(at));
            ((expected - bin.error) / bin.noise.max(usual * expected) / allowance).abs().min(1e6).powi(2)
        });
        (squares.sum::<f64>() / (self.bins.len() - first) as f64).sqrt()
    }
}

/// The weighted least-squares slope of the loss against log2 n, negated and divided by its standard error.
fn decline(bins: &[Bin]) -> f64 {
    let min_noise = bins.iter().map(|bin| bin.noise).fold(f64::INFINITY, f64::min);
    let weighted = || bins.iter().map(|bin| ((min_noise / bin.noise).powi(2), bin));
    let (total, sum) =
        weighted().fold((0.0, 0.0), |(total, sum), (weight, bin)| (total + weight, sum + weight * bin.log_n));
    let (fall, spread) = weighted().fold((0.0, 0.0), |(fall, spread), (weight, bin)| {
        let centred = bin.log_n - sum / total;
        (fall - weight * centred * bin.error, spread + weight * centred * centred)
    });
    fall / min_noise / f64::sqrt(spread).max(1e-9)
}

/// The lower and the upper median of one value or more, none of them negative.
fn middle_values(values: impl Iterator<Item = f64>) -> (f64, f64) {
    // The bits of such floats sort as their values do.
    let mut bits = [0; MAX_BINS];
    let count = bits.iter_mut().zip(values).map(|(slot, value)| *slot = value.abs().to_bits()).count();
    bits[..count].sort_unstable();
    (f64::from_bits(bits[(count - 1) / 2]), f64::from_bits(bits[count / 2]))
}
