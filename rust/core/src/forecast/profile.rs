//! The features of a curve that the prior takes as input. Training and forecasting share this code.

use std::array::from_fn;

use super::evidence::{Bin, Evidence};
use super::hypot;
use crate::simd::Path;
use crate::workers::{Workers, work};
use crate::{Error, Result};

pub const POINTS: usize = 12;
pub const FEATURES: usize = 79;
/// Added to a loss, as a share of the reference, so that zero has a logarithm.
pub const OFFSET: f64 = 0.05;
const UNKNOWN_ROWS: f64 = 5000.0;
/// The shape is read off at these numbers of doublings before the largest size.
const NODES: [f64; 10] = [0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 7.0];
/// A model that has not begun to learn has the error of guessing among this many equally common classes.
const CLASSES: [f64; 5] = [2.0, 3.0, 4.0, 5.0, 10.0];
/// An error rate usually falls by about a twentieth of itself with each doubling.
const CHANGES_PER_REFERENCE: f64 = 20.0;
/// Fits share at most 97% of the variance that their scoring rows cause, so the rest shows between them.
const MAX_SHARED_NOISE: f64 = 6.0;
const PROFILES_PER_TASK: usize = 256;

/// Selects from `MEMORY_DOUBLINGS`: the number of doublings over which a weight decays by a factor of e.
#[derive(Clone, Copy)]
enum Memory {
    Latest,
    Training,
    Change,
    Ties,
    Middle,
    Roughness,
    Whole,
}
const MEMORY_DOUBLINGS: [f64; 7] = [0.8, 1.0, 1.2, 1.5, 2.0, 2.5, 8.0];

/// A value for each of the last bins, starting with the very last.
type Row = [f64; POINTS];

/// NaN marks what was not measured, or is not known.
pub struct Profile {
    /// How many doublings each bin lies before the last one.
    behind: Row,
    error: Row,
    train_error: Row,
    /// The standard error of the loss in the last bins, estimated from repeated fits.
    scatter: f64,
    log_n: f64,
    scoring_rows: f64,
    runs: f64,
    is_rate: bool,
}

/// The fields of a `Profile`, in their order.
pub type FlatProfile = [f64; 3 * POINTS + 5];

/// The network's features and outputs describe `(loss - origin) / reference`.
#[derive(Clone, Copy, Default)]
pub struct Frame {
    pub origin: f64,
    pub reference: f64,
    /// The last height, its slope, and their uncertainty, from near 0 up to 1.
    pub anchor: [f32; 3],
}

/// For training: each profile's features, and its origin, reference and anchor.
pub fn inputs_of(
    profiles: &[FlatProfile],
    features: &mut [[f32; FEATURES]],
    frames: &mut [[f64; 5]],
    workers: &Workers,
) -> Result<()> {
    Error::check_length("features", features.len(), profiles.len())?;
    Error::check_length("frames", frames.len(), profiles.len())?;
    let (count, path) = (PROFILES_PER_TASK, workers.path);
    let tasks = profiles.chunks(count).zip(features.chunks_mut(count).zip(frames.chunks_mut(count)));
    workers.run(
        work(profiles.len(), 1500),
        tasks,
        || (),
        |(), (profiles, (features, frames))| {
            for (flat, (features, frame)) in profiles.iter().zip(features.iter_mut().zip(frames)) {
                let Frame { origin, reference, anchor } = Profile::from_flat(flat).inputs(features, path);
                *frame = [origin, reference, anchor[0].into(), anchor[1].into(), anchor[2].into()];
            }
        },
    )
}

impl Profile {
    pub(super) fn of(evidence: &Evidence) -> Self {
        let (bins, log_n) = (&evidence.bins, evidence.last().log_n);
        let row = |value: fn(&Bin) -> f64| -> Row {
            from_fn(|at| bins.iter().nth_back(at).map_or(f64::NAN, value))
        };
        let late = &bins[bins.len().saturating_sub(3)..];
        let late_mean = |value: fn(&Bin) -> f64| late.iter().map(value).sum::<f64>() / late.len() as f64;
        Self {
            behind: row(|bin| bin.log_n).map(|each| log_n - each),
            error: row(|bin| bin.error),
            train_error: row(|bin| bin.train_error),
            scatter: late_mean(|bin| bin.scatter),
            log_n,
            scoring_rows: evidence.scoring_rows.unwrap_or(f64::NAN),
            runs: late_mean(|bin| bin.runs),
            is_rate: evidence.whole.is_rate,
        }
    }

    fn from_flat(flat: &FlatProfile) -> Self {
        let [behind, error, train_error] = from_fn(|row| from_fn(|at| flat[row * POINTS + at]));
        let [scatter, log_n, scoring_rows, runs, is_rate] = from_fn(|at| flat[3 * POINTS + at]);
        Self { behind, error, train_error, scatter, log_n, scoring_rows, runs, is_rate: is_rate != 0.0 }
    }

    /// Each feature is scaled to about ±1.
    pub(super) fn inputs(&self, features: &mut [f32; FEATURES], path: Path) -> Frame {
        let points = Points::new(&self.behind, path);
        let error = points.filled(&self.error);
        let (latest, highest) = (error[0], error.into_iter().fold(0.0, f64::max));
        let rows = if self.scoring_rows.is_finite() { self.scoring_rows } else { UNKNOWN_ROWS };

        // After a steep drop, the sizes before it say little about the scale of what follows.
        let level =
            dot(&points.weights(Memory::Latest, 0), &error).min(2.0 * latest + 1.0 / rows) + 1.0 / rows;
        let rate = level.clamp(1e-5, 0.995);
        let (origin, reference, noise, from_level) = if self.is_rate {
            (0.0, level, ((1.0 - rate) / (rate * rows)).sqrt(), [0.0; 2])
        } else {
            let unit = latest.max(1e-6 * highest + 1e-300);
            let (scale, noise, from_level) = self.scale_of_change(&points, &error, unit);
            (latest - scale * unit, scale * unit, noise / scale, from_level)
        };
        // Test rows with negligible noise would only reveal the level of a loss that is not a rate.
        let rows_matter = self.scoring_rows.is_finite() && (self.is_rate || noise > 0.004);
        let noise = if rows_matter { noise } else { 0.0 };

        let mut shape = [1.0; 16];
        for (height, error) in shape.iter_mut().zip(error) {
            *height = ((error - origin) / reference).max(0.0) + OFFSET;
        }
        path.ln(&mut shape);
        let shape: Row = from_fn(|at| shape[at]);
        let (off_line, off_parabola) = points.roughness(&shape);
        let (has_four_points, scatter) = (points.count > 3, self.scatter / reference);
        let roughness = if has_four_points { off_parabola } else { off_line + 0.01 };
        let uncertainty =
            (25.0 * (roughness * roughness + scatter * scatter + noise * noise / 4.0).sqrt() + 0.04).min(1.0);

        let mut out = Features::default();
        let at_nodes = points.at_nodes(&shape);
        at_nodes.iter().for_each(|height| out.asinh(1.0, 2.0 * height, 0.0));
        for (heights, nodes) in at_nodes.windows(2).zip(NODES.windows(2)) {
            out.asinh(0.6, 8.0 * (heights[1] - heights[0]) / (nodes[1] - nodes[0]), 0.0);
        }
        let span = points.behind[POINTS - 1];
        [2, 4, 6, 8].iter().for_each(|&node| out.plain(f64::from(span > NODES[node] + 0.1) - 0.5));

        out.ln(1.0, uncertainty, 0.7);
        out.plain((self.log_n.clamp(3.0, 22.0) - 9.0) / 3.5);
        out.ln(1.0 / 1.5, self.runs.clamp(1.0, 25.0), 0.0);
        out.ln(2.0, points.count as f64 / 6.0, 0.0);
        out.plain(f64::from(!has_four_points));
        out.ln(2.0, span + 0.5, -3.0);
        out.ln(2.0, points.behind[1] - points.behind[0] + 0.25, 0.0);
        out.magnitude(off_line);
        out.only_if(has_four_points, |out| out.magnitude(off_parabola));
        out.only_if(self.scatter > 1e-9 * reference, |out| {
            out.plain(1.0);
            out.magnitude(scatter);
        });
        let repeated = steps(&shape).map(|step| f64::from(step.abs() < 1e-6));
        out.plain(2.0 * dot(&points.weights(Memory::Ties, 1), &repeated));
        let perfect = error.map(|error| f64::from(error == 0.0 && self.is_rate));
        out.plain(2.0 * dot(&points.weights(Memory::Ties, 0), &perfect));
        out.only_if(rows_matter, |out| {
            out.plain(1.0);
            out.ln(1.0 / 1.5, rows.clamp(30.0, 50_000.0), -6.5 / 1.5);
            out.magnitude(hypot(noise, 0.005));
            out.asinh(1.0, 2.0 * off_line / hypot(noise, 0.005), -1.0);
        });
        out.only_if(self.is_rate, |out| {
            out.plain(1.0);
            out.ln(1.0 / 1.5, (rate / (1.0 - rate)).clamp((-7f64).exp(), 4f64.exp()), 1.3 / 1.5);
            out.plain((rate - 0.3) * 4.0);
            out.plain((highest.min(1.0) - 0.45) * 4.0);
            let off_chance = CLASSES.map(|classes| (latest.min(1.0) - (1.0 - 1.0 / classes)).abs());
            out.plain(2.0 * (-(off_chance.into_iter().fold(1.0, f64::min) / 0.03).powi(2).min(100.0)).exp());
        });
        from_level.iter().for_each(|share| out.asinh(1.0, 3.0 * share, 0.0));

        let trends =
            [Memory::Latest, Memory::Middle, Memory::Whole].map(|memory| points.trend(&shape, memory));
        trends.iter().for_each(|trend| trend.add_features(&mut out));

        // Training error far below the measured one leaves room for more data to help.
        let train_error = points.filled(&self.train_error);
        out.only_if(train_error.iter().all(|error| error.is_finite()), |out| {
            let share = train_error.map(|error| (1.0 + (error - latest) / reference).clamp(0.0, 2.0));
            out.plain(1.0);
            out.plain(share[0]);
            out.plain(dot(&points.weights(Memory::Training, 0), &share));
            out.plain(dot(&points.weights(Memory::Whole, 0), &share));
            out.ln(0.5, share[0] + 0.02, 0.0);
        });
        out.finish(features, path);
        let anchor = [shape[0], trends[0].last_slope.clamp(0.0, 0.4), uncertainty].map(|each| each as f32);
        Frame { origin, reference, anchor }
    }

    /// For a loss that is not a rate: its reference, its scoring noise, and two shares of the reference that
    /// come from the level of the loss.
    ///
    /// All losses here are relative to `unit`, the latest. Such a loss may have any floor, so the reference
    /// follows how much it changes. The level counts only where the curve shows too little: it has few
    /// points, or its fall is lost in noise or still gathering speed.
    fn scale_of_change(&self, points: &Points, error: &Row, unit: f64) -> (f64, f64, [f64; 2]) {
        let (error, scatter) = (error.map(|error| (error / unit).min(6.0)), self.scatter / unit);
        let (overall, recent) = (points.trend(&error, Memory::Whole), points.trend(&error, Memory::Change));
        let spare_points = points.count.saturating_sub(3) as f64 + 3.0 * (self.runs.min(3.0) - 1.0);
        let too_few = (1.0 + spare_points).powi(-3);
        let seen_noise = if scatter > 1e-9 { scatter } else { points.roughness(&error).1 };
        let from_rows = if self.scoring_rows.is_finite() { 1.0 / self.scoring_rows.sqrt() } else { 0.0 };
        let scoring_noise = from_rows.min(MAX_SHARED_NOISE * seen_noise + too_few);

        let uncertainty =
            seen_noise / points.behind[POINTS - 1].max(1.0) + 0.6 * recent.slope.max(0.0) + 3e-4;
        let not_begun = 1.0 / (1.0 + (overall.slope / uncertainty).clamp(0.0, 100.0).powi(20));
        let from_level = [0.3 * too_few, not_begun];
        let parts = [CHANGES_PER_REFERENCE * recent.slope, 8.0 * recent.off_line, 6.0 * scoring_noise];
        let scale =
            parts.iter().chain(&from_level).map(|part| part * part).sum::<f64>().sqrt().clamp(1e-3, 6.0);
        (scale, scoring_noise, from_level.map(|part| part / scale))
    }
}

/// Where a curve's points lie. Missing ones come last, and repeat the earliest measured one.
struct Points {
    count: usize,
    behind: Row,
    /// A row for each memory, and one more that fills the last vector.
    decays: [Row; MEMORY_DOUBLINGS.len() + 1],
}

impl Points {
    fn new(behind: &Row, path: Path) -> Self {
        let count = behind.iter().filter(|each| each.is_finite()).count().max(1);
        let mut points = Self { count, behind: *behind, decays: Default::default() };
        points.behind = points.filled(behind);
        for (decays, doublings) in points.decays.iter_mut().zip(MEMORY_DOUBLINGS) {
            *decays = points.behind.map(|behind| behind * (-1.0 / doublings));
        }
        path.exp(points.decays.as_flattened_mut());
        points
    }

    fn filled(&self, values: &Row) -> Row {
        from_fn(|at| values[at.min(self.count - 1)])
    }

    /// Weights that sum to 1 and favour late points. A point with fewer earlier `neighbours` gets 0.
    fn weights(&self, memory: Memory, neighbours: usize) -> Row {
        let mut weights = self.decays[memory as usize];
        weights[self.count.saturating_sub(neighbours)..].fill(0.0);
        let share = 1.0 / (dot(&weights, &[1.0; POINTS]) + 1e-300);
        weights.map(|weight| weight * share)
    }

    fn slopes(&self, values: &Row) -> Row {
        let (gaps, steps) = (steps(&self.behind), steps(values));
        from_fn(|at| steps[at] / gaps[at].max(1e-9))
    }

    /// Linear interpolation, which stays level before the earliest point.
    fn at_nodes(&self, values: &Row) -> [f64; NODES.len()] {
        let (slopes, mut at) = (self.slopes(values), 0);
        NODES.map(|node| {
            while at + 1 < self.count && self.behind[at + 1] <= node {
                at += 1;
            }
            values[at] + slopes[at] * (node - self.behind[at])
        })
    }

    /// The mean distance of the points from the line, and from the parabola, through their neighbours.
    fn roughness(&self, values: &Row) -> (f64, f64) {
        let (later, turns) = (steps(&self.behind), steps(&self.slopes(values)));
        let earlier: Row = from_fn(|at| later[(at + 1).min(POINTS - 1)]);
        let curvatures: Row = from_fn(|at| turns[at] / (later[at] + earlier[at]).max(1e-9));
        let misses = |curvatures: Row| from_fn(|at| curvatures[at].abs() * later[at] * earlier[at]);
        let off_line = dot(&self.weights(Memory::Roughness, 2), &misses(curvatures));
        (off_line, dot(&self.weights(Memory::Roughness, 3), &misses(steps(&curvatures))) / 2.0)
    }

    /// A weighted line and parabola in log n, by orthogonal polynomials.
    fn trend(&self, values: &Row, memory: Memory) -> Trend {
        let weights = self.weights(memory, 0);
        let centred = |column: Row| {
            let mean = dot(&weights, &column);
            column.map(|value| value - mean)
        };
        let coefficient = |column: &Row, along: &Row| {
            let weighted = from_fn(|at| weights[at] * along[at]);
            dot(&weighted, column) / (dot(&weighted, along) + 1e-9)
        };
        let subtract =
            |column: &Row, times: f64, along: &Row| -> Row { from_fn(|at| column[at] - times * along[at]) };
        let (line, square) = (centred(self.behind), centred(self.behind.map(|behind| behind * behind)));
        let rest = centred(values.map(|value| value - values[0]));
        let tilt = coefficient(&square, &line);
        let quadratic = subtract(&square, tilt, &line);
        let (slope, curvature) = (coefficient(&rest, &line), coefficient(&rest, &quadratic));
        let off_line = subtract(&rest, slope, &line);
        let off_parabola = subtract(&off_line, curvature, &quadratic);
        Trend {
            slope,
            last_slope: slope - curvature * tilt,
            curvature,
            last_off_line: off_line[0],
            last_off_parabola: off_parabola[0],
            off_line: dot(&weights, &off_line.map(f64::abs)),
            off_parabola: dot(&weights, &off_parabola.map(f64::abs)),
        }
    }
}

/// A slope is the fall per doubling. The curvature is above 0 where the fall slows.
struct Trend {
    slope: f64,
    last_slope: f64,
    curvature: f64,
    last_off_line: f64,
    last_off_parabola: f64,
    off_line: f64,
    off_parabola: f64,
}

impl Trend {
    fn add_features(&self, out: &mut Features) {
        let slowing = self.curvature * self.slope / (self.slope.powi(2) + self.off_parabola.powi(2) + 1e-5);
        out.asinh(1.5, 8.0 * self.slope, -0.7);
        out.asinh(1.5, 8.0 * self.last_slope, -0.7);
        out.asinh(0.7, 100.0 * self.slope, -1.5);
        out.asinh(0.7, 60.0 * self.curvature, 0.0);
        out.asinh(1.0, 6.0 * slowing, 0.0);
        out.asinh(0.7, 30.0 * self.last_off_line, 0.0);
        out.asinh(0.7, 30.0 * self.last_off_parabola, 0.0);
        out.magnitude(self.off_line);
        out.magnitude(self.off_parabola);
    }
}

/// Every feature is `scale * ln(argument) + offset`, so that all the logarithms are taken together.
struct Features {
    count: usize,
    scales: [f64; FEATURES + 1],
    arguments: [f64; FEATURES + 1],
    offsets: [f64; FEATURES + 1],
}

impl Default for Features {
    fn default() -> Self {
        Self {
            count: 0,
            scales: [0.0; FEATURES + 1],
            arguments: [1.0; FEATURES + 1],
            offsets: [0.0; FEATURES + 1],
        }
    }
}

impl Features {
    fn ln(&mut self, scale: f64, argument: f64, offset: f64) {
        let at = self.count;
        (self.scales[at], self.arguments[at], self.offsets[at]) = (scale, argument, offset);
        self.count += 1;
    }

    fn plain(&mut self, value: f64) {
        self.ln(0.0, 1.0, value);
    }

    fn asinh(&mut self, scale: f64, x: f64, offset: f64) {
        self.ln(scale.copysign(x), x.abs() + (x * x + 1.0).sqrt(), offset);
    }

    fn magnitude(&mut self, share: f64) {
        self.ln(1.0 / 1.5, share + 3e-4, 4.2 / 1.5);
    }

    /// Adds some features, which are all 0 unless they apply.
    fn only_if(&mut self, applies: bool, add: impl FnOnce(&mut Self)) {
        let first = self.count;
        add(self);
        if !applies {
            self.scales[first..self.count].fill(0.0);
            self.offsets[first..self.count].fill(0.0);
        }
    }

    fn finish(&mut self, features: &mut [f32; FEATURES], path: Path) {
        debug_assert_eq!(self.count, FEATURES);
        path.ln(&mut self.arguments);
        *features =
            from_fn(|at| (self.scales[at] * self.arguments[at] + self.offsets[at]).clamp(-5.0, 5.0) as f32);
    }
}

/// The difference from each value to the next, and 0 after the last.
fn steps(values: &Row) -> Row {
    from_fn(|at| values[(at + 1).min(POINTS - 1)] - values[at])
}

fn dot(left: &Row, right: &Row) -> f64 {
    // Four independent sums, so that the processor can add them in parallel.
    let sums: [f64; 4] =
        from_fn(|at| left[at] * right[at] + left[at + 4] * right[at + 4] + left[at + 8] * right[at + 8]);
    (sums[0] + sums[2]) + (sums[1] + sums[3])
}
