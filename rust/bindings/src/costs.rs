//! Minimising the total cost.

use dataworth_core::costs::{self, Choices, Scenarios, Stages, Terms};
use dataworth_core::powers;
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray1};
use pyo3::prelude::*;

use crate::call::{Column, Flat, Table, by_rows, detached, detached_to_array, input_error, rows};

#[derive(FromPyObject)]
pub struct TermArrays<'py>(Column<'py>, Column<'py>, Column<'py>);

impl TermArrays<'_> {
    fn terms(&self) -> PyResult<Terms<'_>> {
        let Self(sizes, seconds, errors) = self;
        Ok(Terms { sizes: sizes.as_slice()?, seconds: seconds.as_slice()?, errors: errors.as_slice()? })
    }
}

#[derive(FromPyObject)]
pub struct PriceArrays<'py>(Column<'py>, Column<'py>, Column<'py>, Column<'py>);

impl PriceArrays<'_> {
    fn scenarios(&self) -> PyResult<Scenarios<'_>> {
        let Self(per_example, per_cpu_second, stake, fixed) = self;
        Scenarios::new([per_example, per_cpu_second, stake, fixed].map(|column| column.as_array()))
            .map_err(input_error)
    }
}

#[derive(FromPyObject)]
pub struct ChoiceArrays<'py>(PyReadwriteArray1<'py, i64>, PyReadwriteArray1<'py, f64>);

impl ChoiceArrays<'_> {
    pub fn choices(&mut self) -> PyResult<Choices<'_>> {
        let Self(size, cost) = self;
        Ok(Choices { size: size.as_slice_mut()?, cost: cost.as_slice_mut()? })
    }
}

#[pyfunction]
pub fn power_law(
    py: Python<'_>,
    sizes: Column<'_>,
    scale: f64,
    exponent: f64,
    mut out: PyReadwriteArray1<'_, f64>,
) -> PyResult<()> {
    let (sizes, values) = (sizes.as_slice()?, out.as_slice_mut()?);
    detached(py, None, |workers| powers::power_law(sizes, scale, exponent, values, workers.path))
}

#[pyfunction]
pub fn power_laws<'py>(py: Python<'py>, sizes: Column<'py>, laws: Table<'py>) -> Flat<'py> {
    let (sizes, laws) = (sizes.as_slice()?, rows(&laws)?);
    detached_to_array(py, |workers| powers::power_laws(sizes, laws, workers.path))
}

#[pyfunction]
pub fn search_grid(
    py: Python<'_>,
    terms: TermArrays<'_>,
    prices: PriceArrays<'_>,
    mut best: ChoiceArrays<'_>,
    n_jobs: Option<isize>,
) -> PyResult<()> {
    let (terms, scenarios, mut choices) = (terms.terms()?, prices.scenarios()?, best.choices()?);
    detached(py, n_jobs, |workers| costs::search_grid(terms, &scenarios, &mut choices, workers))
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
    detached_to_array(py, |_| stages.first_order_values(later_orders))
}

#[pyclass(module = "dataworth._core")]
pub struct GapSearch(costs::GapSearch);

#[pymethods]
impl GapSearch {
    #[staticmethod]
    fn start(
        py: Python<'_>,
        terms: TermArrays<'_>,
        prices: PriceArrays<'_>,
        mut best: ChoiceArrays<'_>,
        n_jobs: Option<isize>,
    ) -> PyResult<Option<Self>> {
        let (terms, scenarios, mut choices) = (terms.terms()?, prices.scenarios()?, best.choices()?);
        detached(py, n_jobs, |workers| costs::GapSearch::start(terms, &scenarios, &mut choices, workers))
            .map(|search| search.map(Self))
    }

    fn wanted<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_slice(py, self.0.wanted())
    }

    fn tell(
        &mut self,
        py: Python<'_>,
        terms: TermArrays<'_>,
        mut best: ChoiceArrays<'_>,
        n_jobs: Option<isize>,
    ) -> PyResult<()> {
        let (terms, mut choices) = (terms.terms()?, best.choices()?);
        detached(py, n_jobs, |workers| self.0.tell(terms.seconds, terms.errors, &mut choices, workers))
    }
}
