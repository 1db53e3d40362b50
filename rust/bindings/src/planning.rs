//! Price lists, the search for the best size on a spline, and the orders that lead to a goal.

use dataworth_core::costs::cheapest::{self, Cell, CellRow, Market};
use dataworth_core::costs::goal;
use dataworth_core::costs::tariff::{self, Line, Packs};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::call::{Column, Flat, Table, by_rows, detached, detached_to_array, input_error, rows};
use crate::costs::ChoiceArrays;

#[pyfunction]
pub fn round_money<'py>(
    py: Python<'py>,
    amounts: Column<'py>,
    like: Option<f64>,
) -> Bound<'py, PyArray1<f64>> {
    PyArray1::from_iter(
        py,
        amounts.as_array().iter().map(|&amount| tariff::rounded(amount, like.unwrap_or(amount))),
    )
}

#[pyclass(frozen, module = "dataworth._core")]
pub struct Tariff(tariff::Tariff);

#[pymethods]
impl Tariff {
    #[new]
    fn new(
        lines: Vec<(f64, f64, f64, f64, f64)>,
        packs: Option<(Column<'_>, f64, f64, f64, Option<f64>)>,
        min_order: f64,
        min_charge: f64,
    ) -> PyResult<Self> {
        let lines =
            lines.into_iter().map(|(low, high, unit, fixed, _)| Line { low, high, unit, fixed }).collect();
        let packs = packs.map(|(table, divisor, period, bulk_price, single)| Packs {
            table: table.as_array().to_vec(),
            divisor,
            period,
            bulk_price,
            single,
        });
        tariff::Tariff::new(lines, packs, min_order, min_charge).map(Self).map_err(input_error)
    }

    fn order_cost(&self, examples: f64, per_example: f64, per_order: f64) -> f64 {
        self.0.order_cost(examples, per_example, per_order)
    }

    fn order_costs<'py>(
        &self,
        py: Python<'py>,
        examples: Column<'py>,
        per_example: f64,
        per_order: f64,
    ) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_iter(
            py,
            examples.as_array().iter().map(|&count| self.0.order_cost(count, per_example, per_order)),
        )
    }
}

type Tariffs<'py> = Vec<Option<Bound<'py, Tariff>>>;

#[derive(FromPyObject)]
pub struct MarketArrays<'py>(Table<'py>, Table<'py>, Tariffs<'py>, Option<PyReadonlyArray1<'py, i64>>);

impl MarketArrays<'_> {
    fn with<T>(&self, search: impl FnOnce(Market) -> PyResult<T>) -> PyResult<T> {
        let Self(coefficients, curves, tariffs, listed) = self;
        let (coefficients, width) = by_rows(coefficients)?;
        let tariffs: Vec<_> =
            tariffs.iter().map(|each| each.as_ref().map(|tariff| &tariff.get().0)).collect();
        let listed = listed.as_ref().map(|listed| listed.as_slice()).transpose()?;
        search(Market { coefficients, width, curves: rows(curves)?, tariffs: &tariffs, listed })
    }
}

#[pyfunction]
pub fn cheapest_sizes(
    py: Python<'_>,
    market: MarketArrays<'_>,
    cells: Table<'_>,
    mut best: ChoiceArrays<'_>,
    n_jobs: Option<isize>,
) -> PyResult<()> {
    let (cells, mut choices) = (rows(&cells)?, best.choices()?);
    market.with(|market| {
        detached(py, n_jobs, |workers| cheapest::cheapest(market, cells, &mut choices, workers))
    })
}

/// The cost of each cell's order up to its size, under its curve's tariff or at one price.
#[pyfunction]
pub fn order_costs<'py>(
    py: Python<'py>,
    tariffs: Tariffs<'py>,
    cells: Table<'py>,
    sizes: PyReadonlyArray1<i64>,
) -> Flat<'py> {
    let plain = tariff::Tariff::default();
    let costs = rows(&cells)?.iter().zip(sizes.as_slice()?).map(|(cell, &size)| {
        let Cell { curve, owned, per_example, fee, .. } = Cell::from_row(cell);
        let listed = (curve as usize).checked_rem(tariffs.len()).and_then(|at| tariffs[at].as_ref());
        let tariff = listed.map_or(&plain, |tariff| &tariff.get().0);
        tariff.order_cost(size as f64 - owned, per_example, fee)
    });
    Ok(PyArray1::from_iter(py, costs))
}

#[pyfunction]
pub fn run_under(
    py: Python<'_>,
    market: MarketArrays<'_>,
    cell: CellRow,
    size: f64,
    ceiling: f64,
) -> PyResult<(i64, i64)> {
    let [low, high] = market.with(|market| {
        detached(py, Some(1), |workers| cheapest::run_under(market, &cell, size, ceiling, workers.path))
    })?;
    Ok((low as i64, high as i64))
}

#[derive(FromPyObject)]
pub struct LadderArrays<'py>(
    Column<'py>,
    Table<'py>,
    Column<'py>,
    Column<'py>,
    Table<'py>,
    Column<'py>,
    [f64; 4],
);

impl LadderArrays<'_> {
    fn ladder(&self) -> PyResult<goal::Ladder<'_>> {
        let Self(sizes, futures, possible, noise, bills, overhead, settings) = self;
        let [goal, confidence, hopeless, min_step] = *settings;
        Ok(goal::Ladder {
            sizes: sizes.as_slice()?,
            futures: rows(futures)?,
            possible: possible.as_slice()?.try_into().map_err(input_error)?,
            noise: noise.as_slice()?,
            bills: by_rows(bills)?.0,
            overhead: overhead.as_slice()?,
            goal,
            confidence,
            hopeless,
            min_step,
        })
    }
}

#[pyclass(frozen, module = "dataworth._core")]
pub struct GoalPolicy(goal::Policy);

#[pymethods]
impl GoalPolicy {
    #[new]
    fn new(py: Python<'_>, ladder: LadderArrays<'_>, rounds: Option<usize>) -> PyResult<Self> {
        let ladder = ladder.ladder()?;
        detached(py, Some(1), |workers| ladder.policy(rounds, workers.path)).map(Self)
    }

    fn cost_after<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_slice(py, &self.0.cost_after)
    }

    fn play<'py>(
        &self,
        py: Python<'py>,
        ladder: LadderArrays<'py>,
        first: usize,
        luck: Table<'py>,
    ) -> Flat<'py> {
        let (ladder, (luck, runs)) = (ladder.ladder()?, by_rows(&luck)?);
        detached_to_array(py, |_| Ok(ladder.play(&self.0, first, luck, runs)?.into_flattened()))
    }
}
