//! Builds `dataworth._core`: converts arrays and errors, and releases the GIL.

mod call;
mod costs;
mod fits;
mod forecast;
mod planning;

use pyo3::prelude::*;

#[pymodule]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::call::vector_paths;
    #[pymodule_export]
    use crate::costs::{GapSearch, first_order_values, power_law, power_laws, search_grid};
    #[pymodule_export]
    use crate::fits::{fit_floored, fit_lines};
    #[pymodule_export]
    use crate::forecast::{
        Network, findings, fit_runtimes, forecasts_at, futures_at, losses_at_scores, pool, profile_inputs,
        quantile_rows, risks, scores_of_loss, splines_at,
    };
    #[pymodule_export]
    use crate::planning::{GoalPolicy, Tariff, cheapest_sizes, order_costs, round_money, run_under};

    #[pymodule_init]
    fn add_version(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
