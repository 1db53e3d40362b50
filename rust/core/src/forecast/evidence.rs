//! Pools the fits of a curve into bins by size, and estimates the noise of each bin.

use std::f64::consts::FRAC_1_SQRT_2;
use std::ops::Range;

use ndarray::ArrayView1;

use super::hypot;
use crate::{Error, Result};

/// Sizes are pooled in bins of half a doubling, counted back from the largest.
const BINS_PER_DOUBLING: f64 = 2.0;
/// Neighbouring sizes share most of their training rows, so many of them are worth little more than two.
const MAX_SIZES_PER_BIN: f64 = 2.0;
const ASSUMED_ROWS: f64 = 2000.0;
pub(crate) const LARGEST_SIZE: f64 = 1e15;

pub type Column<'a> = ArrayView1<'a, f64>;

/// An entry per fit, curve after curve. A curve that lacks an optional column has NaN there.
#[derive(Clone, Copy)]
pub struct Fits<'a> {
    /// Curve i has the fits from `offsets[i]` to `offsets[i + 1]`.
    pub offsets: &'a [i64],
    pub n: Column<'a>,
    pub error: Column<'a>,
    pub eval_rows: Option<Column<'a>>,
    pub split: Option<Column<'a>>,
    pub train_error: Option<Column<'a>>,
}

/// The values that describe a whole curve. `owned` is NaN for a curve that must be left out.
#[derive(Clone, Copy, Default)]
pub struct Whole {
    pub owned: f64,
    pub is_rate: bool,
    /// Whether sizes count rows, and not groups or anything else.
    pub counts_rows: bool,
    /// The loss of ignoring the features, if it is known and above 0.
    pub baseline: Option<f64>,
}

impl From<&[f64; 4]> for Whole {
    fn from(&[owned, is_rate, counts_rows, baseline]: &[f64; 4]) -> Self {
        Self {
            owned,
            is_rate: is_rate != 0.0,
            counts_rows: counts_rows != 0.0,
            baseline: (baseline > 0.0).then_some(baseline),
        }
    }
}

impl Fits<'_> {
    pub fn check(&self, curves: usize) -> Result<()> {
        for column in [Some(self.error), self.eval_rows, self.split, self.train_error].iter().flatten() {
            Error::check_length("A column of the fits", column.len(), self.n.len())?;
        }
        Error::check_length("offsets", self.offsets.len(), curves + 1)?;
        if self.offsets.is_sorted() && self.offsets[0] >= 0 && self.offsets[curves] <= self.n.len() as i64 {
            return Ok(());
        }
        let found = self.offsets[curves] as f64;
        Err(Error::Value { name: "offsets", found, wanted: "rising positions among the fits" })
    }

    fn of(&self, curve: usize) -> Range<usize> {
        self.offsets[curve] as usize..self.offsets[curve + 1] as usize
    }

    /// A curve's sizes and values. They are sorted, so that the order of the fits changes no bit of a sum.
    pub(super) fn sorted(&self, curve: usize, values: &Column, into: &mut Vec<(f64, f64)>) {
        into.clear();
        into.extend(self.of(curve).map(|fit| (self.n[fit], values[fit])));
        sort(into);
    }
}

fn sort(pairs: &mut [(f64, f64)]) {
    pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
}

/// The runs of sorted pairs that have the same first value.
pub(super) fn groups(pairs: &[(f64, f64)]) -> impl Iterator<Item = &[(f64, f64)]> {
    pairs.chunk_by(|a, b| a.0 == b.0)
}

pub(super) fn total(group: &[(f64, f64)]) -> f64 {
    group.iter().map(|pair| pair.1).sum()
}

#[derive(Clone, Copy, Default)]
pub struct Bin {
    /// The mean log2 of its sizes.
    pub log_n: f64,
    pub error: f64,
    /// The mean loss on the training rows, or NaN.
    pub train_error: f64,
    /// Its effective number of independent fits.
    pub runs: f64,
    /// The standard error of its mean, estimated from repeated fits. It is 0 without any.
    pub scatter: f64,
    /// The standard deviation of its loss, without the part that all sizes share.
    pub noise: f64,
    fits: f64,
    sizes: f64,
}

/// A curve pooled into bins, smallest sizes first.
#[derive(Clone, Default)]
pub struct Evidence {
    pub bins: Vec<Bin>,
    pub whole: Whole,
    pub smallest: f64,
    pub largest: f64,
    /// The number of distinct test rows, if known.
    pub scoring_rows: Option<f64>,
    pairs: Vec<(f64, f64)>,
}

impl Evidence {
    /// Pools a curve of checked `fits`, reusing this value's memory. An invalid curve gets no bins.
    pub fn read(&mut self, fits: &Fits, curve: usize, whole: Whole) {
        self.bins.clear();
        self.whole = whole;
        fits.sorted(curve, &fits.error, &mut self.pairs);
        let highest = if whole.is_rate { 1.0 } else { f64::MAX };
        let is_valid =
            |(n, error): &(f64, f64)| (1.0..=LARGEST_SIZE).contains(n) && (0.0..=highest).contains(error);
        if whole.owned.is_nan() || self.pairs.is_empty() || !self.pairs.iter().all(is_valid) {
            return;
        }
        (self.smallest, self.largest) = (self.pairs[0].0, self.pairs[self.pairs.len() - 1].0);
        self.pool_errors();
        if let Some(train_error) = &fits.train_error {
            fits.sorted(curve, train_error, &mut self.pairs);
            let mut sizes = groups(&self.pairs);
            for bin in &mut self.bins {
                bin.train_error = sizes.by_ref().take(bin.sizes as usize).map(total).sum::<f64>() / bin.fits;
            }
        }
        self.scoring_rows = self.count_scoring_rows(fits, curve);
        self.add_noise();
    }

    /// The bin of the largest sizes.
    pub(super) fn last(&self) -> &Bin {
        &self.bins[self.bins.len() - 1]
    }

    /// Whether every owned row has been a test row.
    pub(super) fn is_cross_validated(&self) -> bool {
        self.scoring_rows == Some(self.whole.owned) && self.largest < self.whole.owned
    }

    pub(super) fn highest_error(&self) -> f64 {
        self.bins.iter().map(|bin| bin.error).fold(0.0, f64::max)
    }

    fn pool_errors(&mut self) {
        // Squares of the losses themselves may overflow.
        let scale = self.pairs.iter().map(|pair| pair.1).fold(f64::MIN_POSITIVE, f64::max);
        let (top, mut current) = (self.largest.log2(), f64::NAN);
        for group in groups(&self.pairs) {
            let (log_n, fits) = (group[0].0.log2(), group.len() as f64);
            let place = ((log_n - top) * BINS_PER_DOUBLING).round_ties_even();
            if place != current {
                current = place;
                self.bins.push(Bin { train_error: f64::NAN, ..Bin::default() });
            }
            let (last, sum) = (self.bins.len() - 1, total(group));
            let bin = &mut self.bins[last];
            if group.len() > 1 {
                bin.scatter += group.iter().map(|pair| ((pair.1 - sum / fits) / scale).powi(2)).sum::<f64>();
            }
            bin.log_n += log_n * fits;
            bin.error += sum;
            bin.fits += fits;
            bin.sizes += 1.0;
        }
        for bin in &mut self.bins {
            bin.log_n /= bin.fits;
            bin.error = (bin.error / bin.fits).min(f64::MAX);
            bin.runs = bin.fits / bin.sizes * bin.sizes.min(MAX_SIZES_PER_BIN);
            if bin.fits > bin.sizes {
                bin.scatter = scale * (bin.scatter / bin.fits / (bin.fits - bin.sizes)).sqrt();
            }
        }
    }

    /// The test rows of different splits add up, but repeated cross-validation tests on the same rows again.
    fn count_scoring_rows(&mut self, fits: &Fits, curve: usize) -> Option<f64> {
        let eval_rows = fits.eval_rows.as_ref()?;
        let at_largest = fits.of(curve).filter(|&fit| fits.n[fit] == self.largest);
        self.pairs.clear();
        self.pairs
            .extend(at_largest.map(|fit| (fits.split.map_or(f64::NAN, |split| split[fit]), eval_rows[fit])));
        let per_split = self.pairs.iter().map(|pair| pair.1).fold(0.0, f64::max);
        if !(1.0..=LARGEST_SIZE).contains(&per_split) {
            return None;
        }
        if self.pairs[0].0.is_nan() {
            return Some(per_split);
        }
        sort(&mut self.pairs);
        let by_split: f64 = groups(&self.pairs).map(|split| split[split.len() - 1].1).sum();
        // Where n counts groups, the share that one split holds out tells how many rows there are.
        let Whole { owned, counts_rows, .. } = self.whole;
        let rows = if counts_rows { owned } else { per_split * owned / (owned - self.largest).max(1.0) };
        Some(by_split.min(rows.max(per_split)).floor().max(1.0))
    }

    fn add_noise(&mut self) {
        let (one_row, is_rate) = (1.0 / self.scoring_rows.unwrap_or(ASSUMED_ROWS), self.whole.is_rate);
        let min_level = if is_rate { one_row } else { 1e-6 * self.highest_error() + 1e-150 };
        for bin in &mut self.bins {
            let level = bin.error.max(min_level);
            let variance = if is_rate { (1.0 / level - 1.0).max(one_row) } else { 2.0 };
            let scoring = level * (variance * one_row / 2.0).sqrt();
            // From run to run, a real learner's loss varies by about 12% at 16 rows, and less with more.
            let sensitivity = if is_rate { 1.3 * level * (1.0 - level) } else { level };
            let training = sensitivity * 0.12 * (1.0 - bin.log_n / 4.0).exp2() / bin.runs.min(4.0).sqrt();
            // About half the variance between folds comes from their test rows, which all sizes share.
            bin.noise = hypot(scoring, training.max(0.005 * level)).max(bin.scatter * FRAC_1_SQRT_2);
        }
    }
}
