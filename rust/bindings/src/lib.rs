//! Builds `dataworth._core`: converts arrays and errors, and releases the GIL.

mod call;
mod costs;
mod fits;

use pyo3::prelude::*;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(call::vector_paths, module)?)?;
    module.add_function(wrap_pyfunction!(fits::fit_lines, module)?)?;
    module.add_function(wrap_pyfunction!(fits::fit_floored, module)?)?;
    module.add_class::<costs::Grid>()?;
    module.add_class::<costs::GapSearch>()?;
    module.add("__version__", env!("CARGO_PKG_VERSION"))
}
