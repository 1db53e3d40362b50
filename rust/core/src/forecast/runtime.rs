//! Fits CPU time against training size, with Last's two run-time curves.

use super::evidence::{Fits, groups, total};
use crate::Result;
use crate::row::row;
use crate::workers::{Workers, work};

/// Fixed overheads hide growth at small sizes, so growth is judged on this range below the largest size.
const RECENT_SPAN: f64 = 4.0;
const MIN_RECENT_SIZES: usize = 3;
/// Growth counts as faster than linear if its exponent is clearly above this.
const NEARLY_LINEAR: f64 = 1.1;
/// A few noisy times can fall on a line by chance, so each is assumed to be uncertain by at least this share.
const MIN_NOISE: f64 = 0.08;
const CURVES_PER_TASK: usize = 1024;

row! {
    /// Both fits to one curve. All but the first are NaN if it gets no power law.
    Runtime {
        /// d in d n.
        linear_scale,
        /// c in c n^d.
        power_scale,
        exponent,
        /// Student's t of the exponent against `NEARLY_LINEAR`.
        student_t,
        degrees_of_freedom,
    }
}

/// `fits.error` holds the times. The power law is fitted to the `recent` sizes, or to all times above 0.
pub fn fit(fits: &Fits, recent: bool, out: &mut [[f64; Runtime::COLUMNS]], workers: &Workers) -> Result<()> {
    fits.check(out.len())?;
    let tasks = out.chunks_mut(CURVES_PER_TASK).enumerate();
    workers.run(work(fits.n.len(), 20), tasks, <(Vec<_>, Vec<_>)>::default, |(pairs, means), (task, out)| {
        for (curve, runtime) in (task * CURVES_PER_TASK..).zip(out) {
            fits.sorted(curve, &fits.error, pairs);
            means.clear();
            means.extend(groups(pairs).map(|group| (group[0].0, total(group) / group.len() as f64)));
            *runtime = fit_one(means, recent).to_row();
        }
    })
}

fn fit_one(times: &mut Vec<(f64, f64)>, recent: bool) -> Runtime {
    let linear_scale = times.iter().map(|(n, seconds)| n * seconds).sum::<f64>()
        / times.iter().map(|(n, _)| n * n).sum::<f64>();
    let only_linear = Runtime { linear_scale, ..Runtime::from_row(&[f64::NAN; Runtime::COLUMNS]) };
    if recent {
        let largest = times.last().map_or(0.0, |last| last.0);
        let count = times.iter().filter(|(n, _)| *n >= largest / RECENT_SPAN).count().max(MIN_RECENT_SIZES);
        times.drain(..times.len().saturating_sub(count));
        if times.len() < count || times.iter().any(|(_, seconds)| *seconds == 0.0) {
            return only_linear;
        }
    }
    times.retain(|(_, seconds)| *seconds > 0.0);
    // A clock too coarse to see the fits leaves no slope to measure.
    if times.len() < 2 {
        return only_linear;
    }
    times.iter_mut().for_each(|pair| *pair = (pair.0.ln(), pair.1.ln()));
    let count = times.len() as f64;
    let sum = |term: &dyn Fn(f64, f64) -> f64| times.iter().map(|&(x, y)| term(x, y)).sum::<f64>();
    let (mean_x, mean_y) = (sum(&|x, _| x) / count, sum(&|_, y| y) / count);
    let spread = sum(&|x, _| (x - mean_x).powi(2));
    let exponent = (sum(&|x, y| (x - mean_x) * (y - mean_y)) / spread).max(0.0);
    // The noise in the log times at which the exponent would be one standard error above the limit.
    let margin = (exponent - NEARLY_LINEAR) * spread.sqrt();
    if recent && margin <= 2.0 * MIN_NOISE {
        return only_linear;
    }
    let scatter = (sum(&|x, y| (y - mean_y - exponent * (x - mean_x)).powi(2)) / (count - 2.0)).sqrt();
    Runtime {
        linear_scale,
        power_scale: (mean_y - exponent * mean_x).exp(),
        exponent,
        student_t: margin / scatter,
        degrees_of_freedom: count - 2.0,
    }
}
