//! The kernels of the automatic forecast.

use dataworth_core::forecast::bands::{self, Bands};
use dataworth_core::forecast::network;
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::call::{Flat, by_rows, detached_to_array};

#[pyfunction]
pub fn network_output<'py>(
    py: Python<'py>,
    widths: Vec<usize>,
    weights: PyReadonlyArray1<f32>,
    features: PyReadonlyArray1<f32>,
) -> Flat<'py> {
    let (weights, features) = (weights.as_slice()?, features.as_slice()?);
    detached_to_array(py, |_| network::mean_output(&widths, weights, features))
}

#[pyfunction]
pub fn splines_at<'py>(
    py: Python<'py>,
    first_knot: f64,
    coefficients: PyReadonlyArray2<f64>,
    sizes: PyReadonlyArray1<f64>,
) -> Flat<'py> {
    let ((coefficients, knots), sizes) = (by_rows(&coefficients)?, sizes.as_slice()?);
    detached_to_array(py, |workers| Ok(Bands::new(first_knot, knots, coefficients)?.at(sizes, workers.path)))
}

#[pyfunction]
pub fn losses_at_scores<'py>(
    py: Python<'py>,
    quantiles: PyReadonlyArray2<f64>,
    scores: PyReadonlyArray2<f64>,
) -> Flat<'py> {
    let ((quantiles, levels), (scores, per_size)) = (by_rows(&quantiles)?, by_rows(&scores)?);
    detached_to_array(py, |_| bands::losses_at_scores(quantiles, levels, scores, per_size))
}

#[pyfunction]
pub fn scores_of_loss<'py>(py: Python<'py>, quantiles: PyReadonlyArray2<f64>, loss: f64) -> Flat<'py> {
    let (quantiles, levels) = by_rows(&quantiles)?;
    detached_to_array(py, |_| bands::scores_of_loss(quantiles, levels, loss))
}
