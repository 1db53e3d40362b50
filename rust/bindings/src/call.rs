//! Runs a kernel without the GIL, and turns its errors into Python's.

use std::cell::Cell;
use std::env;

use dataworth_core::simd::Path;
use dataworth_core::workers::Workers;
use numpy::{
    Element, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2, PyUntypedArrayMethods,
};
use pyo3::prelude::*;

pyo3::import_exception!(dataworth.model.errors, InputError);

pub fn input_error(cause: impl ToString) -> PyErr {
    InputError::new_err(cause.to_string())
}

/// The values that DATAWORTH_SIMD may take on this machine, slowest first.
#[pyfunction]
pub fn vector_paths() -> Vec<&'static str> {
    Path::available().map(Path::name).collect()
}

pub fn detached<T: Send>(
    py: Python<'_>,
    n_jobs: Option<isize>,
    kernel: impl FnOnce(&Workers) -> dataworth_core::Result<T> + Send,
) -> PyResult<T> {
    // The environment is read here, while the GIL keeps Python from changing it.
    let jobs = n_jobs.or_else(thread_cap).unwrap_or(-1);
    let path = match env::var("DATAWORTH_SIMD") {
        Ok(name) if !name.is_empty() => Path::named(&name).map_err(|cause| {
            input_error(format!(
                "{cause} Unset DATAWORTH_SIMD, or choose from: {}.",
                vector_paths().join(", ")
            ))
        })?,
        _ => Path::fastest(),
    };
    py.detach(|| {
        let signal = Cell::new(None);
        let interrupted =
            || Python::attach(|py| py.check_signals()).map_err(|raised| signal.set(Some(raised))).is_err();
        kernel(&Workers { jobs, path, interrupted: &interrupted })
            .map_err(|cause| signal.take().unwrap_or_else(|| input_error(cause)))
    })
}

pub type Column<'py> = PyReadonlyArray1<'py, f64>;
pub type Table<'py> = PyReadonlyArray2<'py, f64>;
pub type Flat<'py> = PyResult<Bound<'py, PyArray1<f64>>>;

/// Runs a kernel on one thread, and gives its result as a flat array.
pub fn detached_to_array(
    py: Python<'_>,
    kernel: impl FnOnce(&Workers) -> dataworth_core::Result<Vec<f64>> + Send,
) -> Flat<'_> {
    Ok(PyArray1::from_vec(py, detached(py, Some(1), kernel)?))
}

/// The cells of a table, and the length of a row.
pub fn by_rows<'a>(table: &'a PyReadonlyArray2<'_, f64>) -> PyResult<(&'a [f64], usize)> {
    if !table.is_c_contiguous() {
        return Err(input_error("A table must be stored row by row."));
    }
    Ok((table.as_slice()?, table.shape()[1]))
}

/// The rows of a table that must have exactly `COLUMNS` columns.
pub fn rows<'a, const COLUMNS: usize>(table: &'a Table) -> PyResult<&'a [[f64; COLUMNS]]> {
    check_rows(table.shape(), table.is_c_contiguous(), COLUMNS)?;
    Ok(table.as_slice()?.as_chunks().0)
}

pub fn rows_mut<'a, T: Element, const COLUMNS: usize>(
    table: &'a mut PyReadwriteArray2<'_, T>,
) -> PyResult<&'a mut [[T; COLUMNS]]> {
    check_rows(table.shape(), table.is_c_contiguous(), COLUMNS)?;
    Ok(table.as_slice_mut()?.as_chunks_mut().0)
}

fn check_rows(shape: &[usize], by_rows: bool, columns: usize) -> PyResult<()> {
    if by_rows && shape[1] == columns {
        return Ok(());
    }
    Err(input_error(format!("A table has shape {shape:?}. Give {columns} columns, stored row by row.")))
}

/// joblib and Dask cap their workers' threads with this. It may list a count for each level of nesting.
fn thread_cap() -> Option<isize> {
    env::var("OMP_NUM_THREADS").ok()?.split(',').next()?.trim().parse().ok().filter(|&count| count > 0)
}
