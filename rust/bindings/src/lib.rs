//! Builds `dataworth._core`: converts arrays and errors, and releases the GIL.

mod call;
mod costs;
mod fits;
mod forecast;

use pyo3::prelude::*;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(call::vector_paths, module)?)?;
    module.add_function(wrap_pyfunction!(fits::fit_lines, module)?)?;
    module.add_function(wrap_pyfunction!(fits::fit_floored, module)?)?;
    module.add_function(wrap_pyfunction!(costs::power_law, module)?)?;
    module.add_function(wrap_pyfunction!(costs::search_grid, module)?)?;
    module.add_function(wrap_pyfunction!(costs::first_order_values, module)?)?;
    module.add_class::<costs::GapSearch>()?;
    module.add_function(wrap_pyfunction!(forecast::network_output, module)?)?;
    module.add_function(wrap_pyfunction!(forecast::splines_at, module)?)?;
    module.add_function(wrap_pyfunction!(forecast::losses_at_scores, module)?)?;
    module.add_function(wrap_pyfunction!(forecast::scores_of_loss, module)?)?;
    module.add("__version__", env!("CARGO_PKG_VERSION"))
}
