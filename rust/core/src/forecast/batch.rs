//! Makes the forecasts of many curves, and evaluates them at any sizes. The curves are independent.

use std::array::from_fn;

use super::bands::{self, AHEAD, Bands, Heights, OUTPUTS, Scale};
use super::evidence::{Evidence, Fits};
use super::guards;
use super::network::{Activations, Network};
use super::profile::{FEATURES, Frame, Profile};
use super::splines::{LEVELS, Places, Quantiles, Spline, blend, ln_of_sizes};
use crate::row::row;
use crate::simd::{Kernel, Lanes, Path, WIDTH};
use crate::workers::{Workers, work};
use crate::{Error, Result};

const CURVES_PER_TASK: usize = 32;
const SIZES_PER_TASK: usize = 1024;

row! {
    /// The scalars of one forecast. All are NaN for a curve that has none. The last four are its `Scale`.
    Facts {
        first_knot,
        /// The number of knots before the largest size.
        knots_behind,
        /// The bits that `guards::findings` returns, and then its misfit.
        findings,
        misfit,
        /// The loss in the last bin.
        last_error,
        origin,
        reference,
        one_error,
        ceiling,
    }
}

/// A row for each curve. `expected` has `width` columns, of which the spare ones repeat the last knot.
pub struct Forecasts<F, H, E> {
    pub facts: F,
    pub heights: H,
    pub expected: E,
    pub width: usize,
}

pub type ForecastsRef<'a> = Forecasts<&'a [[f64; Facts::COLUMNS]], &'a [Heights], &'a [f64]>;
pub type ForecastsMut<'a> = Forecasts<&'a mut [[f64; Facts::COLUMNS]], &'a mut [Heights], &'a mut [f64]>;

/// `wholes` has a row for each curve: see `Whole`.
pub fn forecast(
    fits: &Fits,
    wholes: &[[f64; 4]],
    network: &Network,
    out: ForecastsMut,
    workers: &Workers,
) -> Result<()> {
    let Forecasts { facts, heights, expected, width } = out;
    ForecastsRef { facts, heights, expected, width }.check()?;
    Error::check_length("facts", facts.len(), wholes.len())?;
    fits.check(wholes.len())?;
    network.check_shape(FEATURES, OUTPUTS)?;
    let (count, path) = (CURVES_PER_TASK, workers.path);
    let tasks =
        (facts.chunks_mut(count).zip(heights.chunks_mut(count)).zip(expected.chunks_mut(count * width)))
            .map(|((facts, heights), expected)| ForecastsMut { facts, heights, expected, width })
            .enumerate();
    workers.run(work(wholes.len(), 5000), tasks, Scratch::default, |scratch, (task, out)| {
        scratch.forecast(fits, task * count, wholes, network, out, path);
    })
}

#[derive(Default)]
struct Scratch {
    evidence: Vec<Evidence>,
    features: Vec<[f32; FEATURES]>,
    frames: Vec<Frame>,
    activations: Activations,
}

impl Scratch {
    fn forecast(
        &mut self,
        fits: &Fits,
        first: usize,
        wholes: &[[f64; 4]],
        network: &Network,
        out: ForecastsMut,
        path: Path,
    ) {
        let count = out.facts.len();
        self.evidence.resize_with(count, Evidence::default);
        self.features.resize(count, [0.0; FEATURES]);
        self.frames.resize(count, Frame::default());
        for (at, evidence) in self.evidence.iter_mut().enumerate() {
            evidence.read(fits, first + at, (&wholes[first + at]).into());
            if !evidence.bins.is_empty() {
                self.frames[at] = Profile::of(evidence).inputs(&mut self.features[at], path);
            }
        }
        let outputs = network.apply(&self.features, &mut self.activations, path);
        for (at, (outputs, expected)) in outputs.zip(out.expected.chunks_mut(out.width)).enumerate() {
            let (evidence, heights) = (&self.evidence[at], &mut out.heights[at]);
            let behind = if evidence.bins.is_empty() { out.width } else { bands::knots_behind(evidence) };
            if behind + AHEAD > out.width {
                out.facts[at].fill(f64::NAN);
                heights.as_flattened_mut().fill(f32::NAN);
                expected.fill(f64::NAN);
                continue;
            }
            let (own, spare) = expected.split_at_mut(behind + AHEAD);
            let scale = bands::decode(&outputs, self.frames[at], evidence, heights, own, path);
            spare.fill(own[own.len() - 1]);
            let last = evidence.last();
            let spline = Spline { first_knot: last.log_n - behind as f64, coefficients: own };
            let (found, misfit) = guards::findings(evidence, |bin| spline.at_log2(evidence.bins[bin].log_n));
            let Scale { origin, reference, one_error, ceiling } = scale;
            let facts = Facts {
                first_knot: spline.first_knot,
                knots_behind: behind as f64,
                findings: found.into(),
                misfit,
                last_error: last.error,
                origin,
                reference,
                one_error,
                ceiling,
            };
            out.facts[at] = facts.to_row();
        }
    }
}

impl ForecastsRef<'_> {
    fn check(&self) -> Result<()> {
        Error::check_length("heights", self.heights.len(), self.facts.len())?;
        Error::check_length("A row of knots", self.width, self.width.max(AHEAD))?;
        Error::check_length("expected", self.expected.len(), self.facts.len().saturating_mul(self.width))
    }

    #[inline(always)]
    fn facts_of(&self, curve: usize) -> Facts {
        Facts::from_row(&self.facts[curve])
    }

    /// None for a curve that has no forecast.
    fn bands(&self, curve: usize) -> Option<Bands<'_>> {
        let Facts { knots_behind: behind, origin, reference, one_error, ceiling, .. } = self.facts_of(curve);
        (0.0..=(self.width - AHEAD) as f64).contains(&behind).then(|| Bands {
            scale: Scale { origin, reference, one_error, ceiling },
            heights: &self.heights[curve],
            expected: &self.expected[curve * self.width..][..behind as usize + AHEAD],
            behind: behind as usize,
        })
    }

    /// All the coefficients of one curve's quantiles, with a row for each score.
    pub fn quantile_rows(&self, curve: usize, path: Path) -> Result<Vec<f64>> {
        self.check()?;
        check_curves(&[curve as i64], self.facts.len())?;
        let Some(bands) = self.bands(curve) else { return Ok(Vec::new()) };
        let columns: Vec<_> = (0..bands.expected.len()).map(|knot| bands.quantiles(knot, path)).collect();
        Ok((0..LEVELS).flat_map(|level| columns.iter().map(move |column| column[level])).collect())
    }

    /// For each pair of a curve and a size, writes the expected loss, or all the quantiles if `out` is that
    /// long.
    pub fn at(&self, curves: &[i64], sizes: &[f64], out: &mut [f64], workers: &Workers) -> Result<()> {
        self.check()?;
        check_curves(curves, self.facts.len())?;
        Error::check_length("sizes", sizes.len(), curves.len())?;
        let columns = if out.len() == sizes.len() { 1 } else { LEVELS };
        Error::check_length("The results", out.len(), sizes.len() * columns)?;
        let (count, path, work) = (SIZES_PER_TASK, workers.path, work(out.len(), 25));
        let tasks = curves.chunks(count).zip(sizes.chunks(count)).zip(out.chunks_mut(count * columns));
        workers.run(work, tasks, QuantileCache::default, |cache, ((curves, sizes), out)| {
            let places = path.run(Locate { forecasts: self, curves, sizes });
            for ((&curve, (knot, steps)), out) in curves.iter().zip(places).zip(out.chunks_mut(columns)) {
                match self.bands(curve as usize) {
                    None => out.fill(f64::NAN),
                    Some(bands) if columns == 1 => {
                        let spline = Spline { first_knot: 0.0, coefficients: bands.expected };
                        out[0] = blend(spline.after(knot), steps).max(0.0);
                    }
                    Some(bands) => {
                        let around = Spline::around(knot, bands.expected.len());
                        let around =
                            around.map(|knot| cache.get(curve, knot, || bands.quantiles(knot, path)));
                        out.copy_from_slice(&from_fn::<_, LEVELS, _>(|at| {
                            blend(from_fn(|knot| around[knot][at]), steps)
                        }));
                    }
                }
            }
        })
    }
}

fn check_curves(curves: &[i64], count: usize) -> Result<()> {
    match curves.iter().find(|curve| !(0..count as i64).contains(curve)) {
        Some(&found) => {
            Err(Error::Value { name: "curves", found: found as f64, wanted: "positions of curves" })
        }
        None => Ok(()),
    }
}

/// The last quantiles computed at each knot, with their curve. Consecutive sizes often have the same curve.
#[derive(Default)]
struct QuantileCache(Vec<(i64, Quantiles)>);

impl QuantileCache {
    fn get(&mut self, curve: i64, knot: usize, compute: impl FnOnce() -> Quantiles) -> Quantiles {
        if self.0.len() <= knot {
            self.0.resize(knot + 1, (-1, Quantiles::default()));
        }
        if self.0[knot].0 != curve {
            self.0[knot] = (curve, compute());
        }
        self.0[knot].1
    }
}

/// Finds the knot that each size lies after, and its weights.
struct Locate<'a> {
    forecasts: &'a ForecastsRef<'a>,
    curves: &'a [i64],
    sizes: &'a [f64],
}

impl Kernel for Locate<'_> {
    type Output = Vec<(f64, [f64; 3])>;

    #[inline(always)]
    fn run<V: Lanes>(self) -> Self::Output {
        let mut found = Vec::with_capacity(self.sizes.len() + WIDTH);
        for (curves, sizes) in self.curves.chunks(WIDTH).zip(self.sizes.chunks(WIDTH)) {
            let first_knots = from_fn(|lane| {
                self.forecasts.facts_of(curves[lane.min(curves.len() - 1)] as usize).first_knot
            });
            let Places { knot, steps } =
                Places::new(ln_of_sizes::<V>(sizes), V::from_array(&first_knots), self.forecasts.width);
            let (knot, steps) = (knot.pack().0, [steps[0].pack().0, steps[1].pack().0, steps[2].pack().0]);
            found.extend((0..WIDTH).map(|lane| (knot[lane], steps.map(|step| step[lane]))));
        }
        found
    }
}
