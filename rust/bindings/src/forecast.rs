//! The kernels of the automatic forecast.

use dataworth_core::forecast::bands::{self, Bands};
use dataworth_core::forecast::network;
use dataworth_core::forecast::staging::Stages;
use dataworth_core::workers::Workers;
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::call::{detached, refusal};

type Flat<'py> = PyResult<Bound<'py, PyArray1<f64>>>;

fn released(
    py: Python<'_>,
    kernel: impl FnOnce(&Workers) -> dataworth_core::Result<Vec<f64>> + Send,
) -> Flat<'_> {
    Ok(PyArray1::from_vec(py, detached(py, Some(1), kernel)?))
}

fn by_rows<'a>(table: &'a PyReadonlyArray2<'_, f64>) -> PyResult<(&'a [f64], usize)> {
    if !table.is_c_contiguous() {
        return Err(refusal("A table must be stored row by row."));
    }
    Ok((table.as_slice()?, table.shape()[1]))
}

#[pyfunction]
pub fn network_output<'py>(
    py: Python<'py>,
    widths: Vec<usize>,
    weights: PyReadonlyArray1<f32>,
    features: PyReadonlyArray1<f32>,
) -> Flat<'py> {
    let (weights, features) = (weights.as_slice()?, features.as_slice()?);
    released(py, |_| network::mean_output(&widths, weights, features))
}

#[pyfunction]
pub fn splines_at<'py>(
    py: Python<'py>,
    first_knot: f64,
    coefficients: PyReadonlyArray2<f64>,
    sizes: PyReadonlyArray1<f64>,
) -> Flat<'py> {
    let ((coefficients, knots), sizes) = (by_rows(&coefficients)?, sizes.as_slice()?);
    released(py, |workers| Ok(Bands::new(first_knot, knots, coefficients)?.at(sizes, workers.path)))
}

#[pyfunction]
pub fn losses_at_scores<'py>(
    py: Python<'py>,
    quantiles: PyReadonlyArray2<f64>,
    scores: PyReadonlyArray2<f64>,
) -> Flat<'py> {
    let ((quantiles, levels), (scores, per_size)) = (by_rows(&quantiles)?, by_rows(&scores)?);
    released(py, |_| bands::losses_at_scores(quantiles, levels, scores, per_size))
}

#[pyfunction]
pub fn scores_of_loss<'py>(py: Python<'py>, quantiles: PyReadonlyArray2<f64>, loss: f64) -> Flat<'py> {
    let (quantiles, levels) = by_rows(&quantiles)?;
    released(py, |_| bands::scores_of_loss(quantiles, levels, loss))
}

#[pyfunction]
pub fn first_order_values<'py>(
    py: Python<'py>,
    error_costs: PyReadonlyArray1<f64>,
    revision: PyReadonlyArray1<f64>,
    moves: PyReadonlyArray2<f64>,
    later_orders: Option<usize>,
) -> Flat<'py> {
    let stages = Stages {
        error_costs: error_costs.as_slice()?,
        revision: revision.as_slice()?,
        moves: by_rows(&moves)?.0,
    };
    released(py, |_| stages.first_order_values(later_orders))
}
