//! Fitting many curves.

use dataworth_core::curves::{Batch, Table};
use dataworth_core::{floored, lines};
use numpy::{PyReadonlyArray2, PyReadwriteArray1, PyReadwriteArray2};
use pyo3::prelude::*;

use crate::call::{detached, input_error};

#[derive(FromPyObject)]
pub enum Matrix<'py> {
    Double(PyReadonlyArray2<'py, f64>),
    Single(PyReadonlyArray2<'py, f32>),
}

impl Matrix<'_> {
    fn table(&self) -> Table<'_> {
        match self {
            Self::Double(array) => Table::Double(array.as_array()),
            Self::Single(array) => Table::Single(array.as_array()),
        }
    }
}

#[derive(FromPyObject)]
pub enum Line<'py> {
    Named(String),
    Given(Matrix<'py>, Option<Matrix<'py>>),
}

impl Line<'_> {
    fn family(&self) -> PyResult<lines::Family<'_>> {
        match self {
            Self::Named(name) => lines::Family::named(name).map_err(input_error),
            Self::Given(x, y) => Ok(lines::Family::Given { x: x.table(), y: y.as_ref().map(Matrix::table) }),
        }
    }
}

#[derive(FromPyObject)]
pub struct BatchArrays<'py>(Matrix<'py>, Matrix<'py>, Option<Matrix<'py>>);

impl BatchArrays<'_> {
    fn curves(&self) -> PyResult<Batch<'_>> {
        let Self(sizes, errors, weights) = self;
        Batch::new(sizes.table(), errors.table(), weights.as_ref().map(Matrix::table)).map_err(input_error)
    }
}

type Cells<'py> = PyReadwriteArray2<'py, f64>;

#[pyfunction]
pub fn fit_lines<'py>(
    py: Python<'py>,
    batch: BatchArrays<'py>,
    families: Vec<Line<'py>>,
    out: (Cells<'py>, Cells<'py>, Cells<'py>, PyReadwriteArray1<'py, i64>),
    n_jobs: Option<isize>,
) -> PyResult<()> {
    let curves = batch.curves()?;
    let families = families.iter().map(Line::family).collect::<PyResult<Vec<_>>>()?;
    let (mut r, mut a, mut b, mut best) = out;
    let fits = lines::Results {
        r: r.as_slice_mut()?,
        a: a.as_slice_mut()?,
        b: b.as_slice_mut()?,
        best: best.as_slice_mut()?,
    };
    detached(py, n_jobs, |workers| lines::fit(&curves, &families, fits, workers))
}

#[pyfunction]
pub fn fit_floored(
    py: Python<'_>,
    batch: BatchArrays<'_>,
    family: &str,
    bounded: bool,
    mut out: Cells<'_>,
    n_jobs: Option<isize>,
) -> PyResult<()> {
    let (curves, columns, results) = (batch.curves()?, out.as_array().ncols(), out.as_slice_mut()?);
    let family = floored::Family::named(family).map_err(input_error)?;
    detached(py, n_jobs, |workers| floored::fit(&curves, family, bounded, results, columns, workers))
}
