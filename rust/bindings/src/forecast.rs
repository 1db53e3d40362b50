//! The kernels of the automatic forecast.

use dataworth_core::forecast::batch::{self, ForecastsMut, ForecastsRef};
use dataworth_core::forecast::evidence::{Evidence, Fits};
use dataworth_core::forecast::{futures, guards, network, profile, runtime, splines};
use numpy::{
    PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArrayDyn, PyReadwriteArray2, PyReadwriteArrayDyn,
    PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use crate::call::{Column, Flat, Table, by_rows, detached, detached_to_array, input_error, rows, rows_mut};

#[derive(FromPyObject)]
pub struct FitArrays<'py>(
    PyReadonlyArray1<'py, i64>,
    Column<'py>,
    Column<'py>,
    Option<Column<'py>>,
    Option<Column<'py>>,
    Option<Column<'py>>,
);

impl FitArrays<'_> {
    fn fits(&self) -> PyResult<Fits<'_>> {
        let Self(offsets, n, error, eval_rows, split, train_error) = self;
        let [eval_rows, split, train_error] =
            [eval_rows, split, train_error].map(|column| column.as_ref().map(|column| column.as_array()));
        let (n, error) = (n.as_array(), error.as_array());
        Ok(Fits { offsets: offsets.as_slice()?, n, error, eval_rows, split, train_error })
    }

    /// The evidence of a batch that has exactly one curve.
    fn evidence(&self, wholes: &Table) -> PyResult<Evidence> {
        let (fits, mut evidence) = (self.fits()?, Evidence::default());
        fits.check(1).map_err(input_error)?;
        rows(wholes)?.iter().take(1).for_each(|whole| evidence.read(&fits, 0, whole.into()));
        if evidence.bins.is_empty() {
            return Err(input_error("The curve has no valid measurements."));
        }
        Ok(evidence)
    }
}

#[derive(FromPyObject)]
pub struct ForecastArrays<'py>(Table<'py>, PyReadonlyArray2<'py, f32>, Table<'py>);

impl ForecastArrays<'_> {
    fn view(&self) -> PyResult<ForecastsRef<'_>> {
        let Self(facts, heights, expected) = self;
        let (expected, width) = by_rows(expected)?;
        Ok(ForecastsRef {
            facts: rows(facts)?,
            heights: heights.as_slice()?.as_chunks().0.as_chunks().0,
            expected,
            width,
        })
    }
}

#[pyclass(frozen, module = "dataworth._core")]
pub struct Network(network::Network);

#[pymethods]
impl Network {
    #[new]
    fn new(widths: Vec<usize>, weights: PyReadonlyArray1<f32>) -> PyResult<Self> {
        network::Network::new(&widths, weights.as_slice()?).map(Self).map_err(input_error)
    }

    fn forecast<'py>(
        &self,
        py: Python<'py>,
        fits: FitArrays<'py>,
        wholes: Table<'py>,
        out: (PyReadwriteArray2<'py, f64>, PyReadwriteArray2<'py, f32>, PyReadwriteArray2<'py, f64>),
        n_jobs: Option<isize>,
    ) -> PyResult<()> {
        let (fits, wholes, (mut facts, mut heights, mut expected)) = (fits.fits()?, rows(&wholes)?, out);
        let out = ForecastsMut {
            width: expected.shape()[1],
            facts: rows_mut(&mut facts)?,
            heights: heights.as_slice_mut()?.as_chunks_mut().0.as_chunks_mut().0,
            expected: expected.as_slice_mut()?,
        };
        detached(py, n_jobs, |workers| batch::forecast(&fits, wholes, &self.0, out, workers))
    }
}

#[pyfunction]
pub fn forecasts_at<'py>(
    py: Python<'py>,
    made: ForecastArrays<'py>,
    curves: PyReadonlyArray1<i64>,
    sizes: Column<'py>,
    mut out: PyReadwriteArrayDyn<f64>,
    n_jobs: Option<isize>,
) -> PyResult<()> {
    let (made, curves, sizes, out) =
        (made.view()?, curves.as_slice()?, sizes.as_slice()?, out.as_slice_mut()?);
    detached(py, n_jobs, |workers| made.at(curves, sizes, out, workers))
}

#[pyfunction]
pub fn quantile_rows<'py>(py: Python<'py>, made: ForecastArrays<'py>, curve: usize) -> Flat<'py> {
    let made = made.view()?;
    detached_to_array(py, |workers| made.quantile_rows(curve, workers.path))
}

/// A row of six numbers for each bin, flattened, and the number of test rows.
#[pyfunction]
pub fn pool<'py>(
    py: Python<'py>,
    fits: FitArrays<'py>,
    wholes: Table<'py>,
) -> PyResult<(Bound<'py, PyArray1<f64>>, Option<u64>)> {
    let Evidence { bins, scoring_rows, .. } = fits.evidence(&wholes)?;
    let values =
        bins.iter().flat_map(|bin| [bin.log_n, bin.error, bin.train_error, bin.runs, bin.scatter, bin.noise]);
    Ok((PyArray1::from_iter(py, values), scoring_rows.map(|rows| rows as u64)))
}

/// `fitted` has the expected loss in each bin.
#[pyfunction]
pub fn findings<'py>(fits: FitArrays<'py>, wholes: Table<'py>, fitted: Vec<f64>) -> PyResult<(u8, f64)> {
    Ok(guards::findings(&fits.evidence(&wholes)?, |bin| fitted.get(bin).copied().unwrap_or(f64::NAN)))
}

#[pyfunction]
pub fn profile_inputs(
    py: Python<'_>,
    profiles: Table<'_>,
    mut features: PyReadwriteArray2<f32>,
    mut frames: PyReadwriteArray2<f64>,
) -> PyResult<()> {
    let (profiles, features, frames) = (rows(&profiles)?, rows_mut(&mut features)?, rows_mut(&mut frames)?);
    detached(py, None, |workers| profile::inputs_of(profiles, features, frames, workers))
}

#[pyfunction]
pub fn fit_runtimes(
    py: Python<'_>,
    times: FitArrays<'_>,
    recent: bool,
    mut out: PyReadwriteArray2<f64>,
    n_jobs: Option<isize>,
) -> PyResult<()> {
    let (fits, out) = (times.fits()?, rows_mut(&mut out)?);
    detached(py, n_jobs, |workers| runtime::fit(&fits, recent, out, workers))
}

fn draws_of<'a>(draws: &'a Table) -> PyResult<&'a futures::Draws> {
    rows(draws)?.try_into().map_err(input_error)
}

#[pyfunction]
pub fn futures_at<'py>(
    py: Python<'py>,
    quantiles: Table<'py>,
    growths: Column<'py>,
    ceiling: f64,
    draws: Table<'py>,
) -> Flat<'py> {
    let (quantiles, growths, draws) = (rows(&quantiles)?, growths.as_slice()?, draws_of(&draws)?);
    detached_to_array(py, |workers| futures::futures(quantiles, growths, ceiling, draws, workers.path))
}

#[pyfunction]
pub fn risks<'py>(
    py: Python<'py>,
    quantiles: PyReadonlyArrayDyn<f64>,
    purchases: Table<'py>,
    draws: Table<'py>,
    n_jobs: Option<isize>,
) -> Flat<'py> {
    let quantiles = quantiles.as_slice()?.as_chunks().0.as_chunks().0;
    let (purchases, draws) = (rows(&purchases)?, draws_of(&draws)?);
    let mut out = vec![[0.0; futures::Risk::COLUMNS]; purchases.len()];
    detached(py, n_jobs, |workers| futures::risks(quantiles, purchases, draws, &mut out, workers))?;
    Ok(PyArray1::from_vec(py, out.into_flattened()))
}

#[pyfunction]
pub fn splines_at<'py>(
    py: Python<'py>,
    first_knot: f64,
    coefficients: Table<'py>,
    sizes: Column<'py>,
) -> Flat<'py> {
    let ((coefficients, knots), sizes) = (by_rows(&coefficients)?, sizes.as_slice()?);
    detached_to_array(py, |workers| splines::splines_at(first_knot, knots, coefficients, sizes, workers.path))
}

#[pyfunction]
pub fn losses_at_scores<'py>(py: Python<'py>, quantiles: Table<'py>, scores: Table<'py>) -> Flat<'py> {
    let ((quantiles, levels), (scores, per_size)) = (by_rows(&quantiles)?, by_rows(&scores)?);
    detached_to_array(py, |_| splines::losses_at_scores(quantiles, levels, scores, per_size))
}

#[pyfunction]
pub fn scores_of_loss<'py>(py: Python<'py>, quantiles: Table<'py>, loss: f64) -> Flat<'py> {
    let (quantiles, levels) = by_rows(&quantiles)?;
    detached_to_array(py, |_| splines::scores_of_loss(quantiles, levels, loss))
}
