//! The exact minimum of the total cost where the expected loss is a spline, for many curves and prices.
//!
//! This is branch and bound. Eight sizes cut a range into seven gaps. The curvature of the cost is limited,
//! which bounds the cost within each gap. Only the gaps that might beat the best size so far are cut again.
//! A price list is searched along straight lines that bound it from below.

use std::f64::consts::LOG2_E;

use super::tariff::{Line, Tariff, rounded};
use super::{Choice, Choices};
use crate::forecast::evidence::LARGEST_SIZE;
use crate::forecast::splines::{Places, Spline};
use crate::row::row;
use crate::simd::{Kernel, Lanes, Path, WIDTH};
use crate::workers::{Workers, work};
use crate::{Error, Result};

const GAPS: usize = WIDTH - 1;
const CELLS_PER_TASK: usize = 128;
/// Relative to a total cost: the rounding of its sum, and that of an order's price.
const ROUNDING: f64 = 4.0 * f64::EPSILON;
const ROUNDING_OF_PRICES: f64 = 1e-11;
/// A longer gap is not searched for ties within rounding. Otherwise a constant cost would be scanned whole.
const SHORT_GAP: f64 = 256.0;

row! {
    /// One curve under one set of limits and prices.
    Cell {
        /// The position of the curve in the `Market`.
        curve,
        owned,
        /// The largest total allowed.
        largest,
        budget,
        per_example,
        per_cpu_second,
        /// What the errors would cost at a loss of 1.
        stake,
        /// The price of placing an order.
        fee,
    }
}

pub type CellRow = [f64; Cell::COLUMNS];

/// The inputs that all cells share. Each curve has a row of `width` coefficients.
#[derive(Clone, Copy)]
pub struct Market<'a> {
    pub coefficients: &'a [f64],
    pub width: usize,
    /// Each curve's first knot, and the scale and the exponent of its CPU time.
    pub curves: &'a [[f64; 3]],
    /// No price list, one for all curves, or an entry for each.
    pub tariffs: &'a [Option<&'a Tariff>],
    /// The allowed totals, in ascending order. Without them, every whole number is allowed.
    pub listed: Option<&'a [i64]>,
}

impl<'a> Market<'a> {
    fn check(&self, cells: &[CellRow]) -> Result<()> {
        let wanted = self.curves.len().saturating_mul(self.width.max(1));
        Error::check_length("coefficients", self.coefficients.len(), wanted)?;
        for cell in cells {
            let Cell { curve, owned, largest, per_example, per_cpu_second, stake, fee, .. } =
                Cell::from_row(cell);
            let prices = [per_example, per_cpu_second, stake, fee];
            let count =
                |value: &f64| (0.0..=LARGEST_SIZE).contains(value) && *value == (*value as i64) as f64;
            let found = [curve, owned, largest].into_iter().find(|value| !count(value));
            let found = found.or(prices.into_iter().find(|price| !(0.0..f64::INFINITY).contains(price)));
            if let Some(found) = found.or((curve as usize >= self.curves.len()).then_some(curve)) {
                return Err(Error::Value { name: "A scenario", found, wanted: "counts and prices from 0" });
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn problem(&self, cell: &CellRow) -> Problem<'a> {
        let Cell { curve, owned, largest, budget, per_example, per_cpu_second, stake, fee } =
            Cell::from_row(cell);
        let (curve, width) = (curve as usize, self.width);
        let [first_knot, scale, exponent] = self.curves[curve];
        let tariff = curve.checked_rem(self.tariffs.len()).and_then(|at| self.tariffs[at]);
        Problem {
            spline: Spline { first_knot, coefficients: &self.coefficients[curve * width..][..width] },
            runtime: if per_cpu_second > 0.0 { (scale, exponent) } else { (0.0, 1.0) },
            listed: self.listed,
            step: tariff.map_or(1.0, Tariff::step),
            tariff,
            owned,
            largest,
            budget,
            per_example,
            per_cpu_second,
            stake,
            fee,
        }
    }
}

/// Each cell's size of lowest total cost after at most one order, and that cost. Ties go to the smaller.
pub fn cheapest(market: Market, cells: &[CellRow], choices: &mut Choices, workers: &Workers) -> Result<()> {
    market.check(cells)?;
    choices.check(cells.len())?;
    let path = workers.path;
    workers.run(
        work(cells.len(), 700),
        choices.chunks(CELLS_PER_TASK),
        Scratch::default,
        |scratch, (first, choices)| {
            path.run(Task { market, cells: &cells[first..], choices, scratch });
        },
    )
}

/// The ends of the unbroken run of totals around `size` that cost at most `ceiling`. It ignores any price
/// list or budget.
pub fn run_under(market: Market, cell: &CellRow, size: f64, ceiling: f64, path: Path) -> Result<[f64; 2]> {
    market.check(&[*cell])?;
    let problem = Market { tariffs: &[], ..market }.problem(cell);
    Ok(path.run(Run { problem, size: size.floor().max(problem.owned).min(problem.largest), ceiling }))
}

#[derive(Clone, Copy)]
struct Problem<'a> {
    spline: Spline<'a>,
    runtime: (f64, f64),
    tariff: Option<&'a Tariff>,
    listed: Option<&'a [i64]>,
    step: f64,
    owned: f64,
    largest: f64,
    budget: f64,
    per_example: f64,
    per_cpu_second: f64,
    stake: f64,
    fee: f64,
}

/// A range of totals. They are numbered by position in `listed`, or else by the order's size over `step`.
#[derive(Clone, Copy)]
struct Gap {
    first: f64,
    last: f64,
    /// No total in it costs less.
    bound: f64,
}

/// Eight totals, their costs along a line, and bounds on the cost between each and the next.
struct Probes {
    numbers: [f64; WIDTH],
    sizes: [f64; WIDTH],
    /// The cost of the CPU time and the errors.
    running: [f64; WIDTH],
    costs: [f64; WIDTH],
    lowest: [f64; WIDTH],
    highest: [f64; WIDTH],
}

impl Problem<'_> {
    #[inline(always)]
    fn size(&self, number: f64) -> f64 {
        self.listed.map_or(self.owned + self.step * number, |listed| listed[number as usize] as f64)
    }

    /// The totals from `low` to `high` that are above what is owned, and within the limit.
    #[inline(always)]
    fn gap(&self, low: f64, high: f64) -> Option<Gap> {
        let (low, high) = (low.max(self.owned + 1.0), high.min(self.largest));
        let (first, last) = match self.listed {
            Some(listed) => (
                listed.partition_point(|&size| (size as f64) < low) as f64,
                listed.partition_point(|&size| size as f64 <= high) as f64 - 1.0,
            ),
            None => (((low - self.owned) / self.step).ceil(), ((high - self.owned) / self.step).floor()),
        };
        (first <= last).then_some(Gap { first, last, bound: f64::NEG_INFINITY })
    }

    /// The costs of the CPU time and of the errors, as in `planning/objective.py`, and each size's knot.
    #[inline(always)]
    fn running_costs<V: Lanes>(&self, sizes: V, ln_sizes: V) -> (V, V, V) {
        let (scale, exponent) = self.runtime;
        let growth = if exponent == 1.0 { sizes } else { (ln_sizes * V::splat(exponent)).exp() };
        let places = Places::new(ln_sizes, V::splat(self.spline.first_knot), self.spline.coefficients.len());
        let errors = V::splat(0.0).max(self.spline.at(&places));
        (growth * V::splat(scale) * V::splat(self.per_cpu_second), errors * V::splat(self.stake), places.knot)
    }

    /// The cost of buying nothing. The loss with no examples is taken to be the loss with one.
    #[inline(always)]
    fn cost_of_no_order<V: Lanes>(&self) -> f64 {
        let size = V::splat(self.owned.max(1.0));
        let (cpu, errors, _) = self.running_costs(size, size.ln());
        let cpu = if self.owned == 0.0 && self.runtime.1 > 0.0 { 0.0 } else { cpu.pack().0[0] };
        let (examples, errors) = (self.owned * self.per_example, errors.pack().0[0]);
        if self.tariff.is_some() { cpu + errors + examples } else { examples + cpu + errors }
    }

    #[inline(always)]
    fn probe<V: Lanes>(&self, gap: Gap, line: &Line) -> Probes {
        let length = gap.last - gap.first;
        // The extra share makes sure that the last lane reaches the end.
        let stride = (length * (1.0 / GAPS as f64) * (1.0 + ROUNDING)).max(1.0);
        let numbers =
            (V::splat(gap.first) + (V::positions() * V::splat(stride)).floor()).min(V::splat(gap.last));
        let sizes = match self.listed {
            Some(listed) => V::from_array(&numbers.pack().0.map(|number| listed[number as usize] as f64)),
            None => V::splat(self.owned) + numbers * V::splat(self.step),
        };
        let ln_sizes = sizes.ln();
        let (cpu, errors, knots) = self.running_costs(sizes, ln_sizes);
        let (counted, fixed) = match self.tariff {
            Some(_) => (sizes - V::splat(self.owned), line.fixed + self.fee + self.owned * self.per_example),
            None => (sizes, self.fee),
        };
        let costs = counted * V::splat(line.unit) + cpu + errors + V::splat(fixed);

        // A function differs from its chord by at most an eighth of its second derivative times the width
        // squared. Here that is in ln n, where the examples and the CPU time curve most at the upper end.
        let width =
            ((sizes.next_lanes() - sizes) / sizes).min(ln_sizes.next_lanes() - ln_sizes + V::splat(1e-13));
        let (eighth, knots) = (width * width * V::splat(0.125), knots.pack().0);
        let (min_curvature, max_curvature) = self.spline.curvature_range(knots[0], knots[GAPS]);
        let stake = eighth * V::splat(self.stake * LOG2_E * LOG2_E);
        let rising = sizes * V::splat(line.unit) + cpu * V::splat(self.runtime.1.powi(2));
        let (below, above) = (
            stake * V::splat(max_curvature) + eighth * rising.next_lanes(),
            stake * V::splat(-min_curvature),
        );
        // A parabola passes its ends only if its depth is over a quarter of its rise. NaN counts as 0.
        let (next, zero) = (costs.next_lanes(), V::splat(0.0));
        let quarter = (next - costs).abs() * V::splat(0.25);
        Probes {
            numbers: numbers.pack().0,
            sizes: sizes.pack().0,
            running: (cpu + errors).pack().0,
            costs: costs.pack().0,
            lowest: (costs.min(next) - (below - quarter).max(zero)).pack().0,
            highest: (costs.max(next) + (above - quarter).max(zero)).pack().0,
        }
    }

    #[inline(always)]
    fn cheapest<V: Lanes>(&self, Scratch { lines, open, plain }: &mut Scratch) -> Choice {
        let mut best = Choice { size: self.owned, cost: self.cost_of_no_order::<V>() };
        let tariff = self.tariff.unwrap_or(plain);
        let rounding = if self.tariff.is_some() { ROUNDING_OF_PRICES } else { ROUNDING };
        tariff.bounds(self.per_example, lines);
        for &line in lines.iter() {
            open.extend(self.gap(self.owned + line.low, self.owned + line.high));
            while let Some(gap) = open.pop() {
                let (low, high, margin) = (self.size(gap.first), self.size(gap.last), rounding * best.cost);
                let may_tie = gap.last - gap.first <= SHORT_GAP || (low..=high).contains(&best.size);
                if !(gap.bound < best.cost - margin || (may_tie && gap.bound <= best.cost + margin)) {
                    continue;
                }
                let line = tariff.tighter_bound(line, low - self.owned, high - self.owned);
                let min_bill = line.at(low - self.owned) + self.fee;
                if min_bill > self.budget && rounded(min_bill, min_bill) > self.budget {
                    continue;
                }
                let probes = self.probe::<V>(gap, &line);
                self.offer::<V>(&probes, tariff, rounding, &mut best);
                let (first_new, limit) = (open.len(), V::splat(best.cost * (1.0 + rounding)));
                for lane in lanes(V::from_array(&probes.lowest).le(limit).bitmask() & probes.open_gaps::<V>())
                {
                    open.push(probes.gap_after(lane));
                }
                // The most promising gap is taken first, and among equals the one of the smallest sizes.
                open[first_new..]
                    .sort_unstable_by(|a, b| b.bound.total_cmp(&a.bound).then(b.first.total_cmp(&a.first)));
            }
        }
        best
    }

    #[inline(always)]
    fn offer<V: Lanes>(&self, probes: &Probes, tariff: &Tariff, rounding: f64, best: &mut Choice) {
        let costs = V::from_array(&probes.costs);
        let mut contenders = costs.le(V::splat(best.cost * (1.0 + rounding))).bitmask();
        let simple = self.tariff.is_none() && self.budget == f64::INFINITY;
        if simple {
            contenders &= costs.eq(costs.reduce_min()).bitmask();
        }
        for lane in lanes(contenders) {
            let size = probes.sizes[lane];
            let bill =
                if simple { 0.0 } else { tariff.order_cost(size - self.owned, self.per_example, self.fee) };
            let cost = match self.tariff {
                Some(_) => probes.running[lane] + (self.owned * self.per_example + bill),
                None => probes.costs[lane],
            };
            if bill <= self.budget && (Choice { size, cost }).beats(*best) {
                *best = Choice { size, cost };
            }
        }
    }

    /// The number of the total nearest to one end of `gap` that costs more than `ceiling`.
    #[inline(always)]
    fn first_over<V: Lanes>(&self, gap: Gap, ceiling: f64, upwards: bool) -> Option<f64> {
        let line = Line { low: 1.0, high: LARGEST_SIZE, unit: self.per_example, fixed: 0.0 };
        let (mut open, mut found) = (vec![gap], None);
        while let Some(gap) = open.pop() {
            let probes = self.probe::<V>(gap, &line);
            let has_inside = probes.open_gaps::<V>();
            // Starts at the far end, so that the nearest gap is pushed last and popped first.
            for step in 0..WIDTH {
                let lane = if upwards { GAPS - step } else { step };
                if probes.costs[lane] > ceiling {
                    found = Some(probes.numbers[lane]);
                    open.clear();
                }
                let nearer = if upwards { lane.wrapping_sub(1) } else { lane };
                if nearer < GAPS && has_inside & 1 << nearer != 0 && probes.highest[nearer] > ceiling {
                    open.push(probes.gap_after(nearer));
                }
            }
        }
        found
    }
}

impl Probes {
    /// A bit for each lane that has totals between itself and the next.
    #[inline(always)]
    fn open_gaps<V: Lanes>(&self) -> u8 {
        let numbers = V::from_array(&self.numbers);
        (numbers + V::splat(1.0)).lt(numbers.next_lanes()).bitmask()
    }

    #[inline(always)]
    fn gap_after(&self, lane: usize) -> Gap {
        Gap { first: self.numbers[lane], last: self.numbers[lane + 1], bound: self.lowest[lane] }
    }
}

/// The positions of the bits that are set.
#[inline(always)]
fn lanes(mut bits: u8) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize);
        // Clears the lowest set bit.
        bits &= bits.wrapping_sub(1);
        lane
    })
}

#[derive(Default)]
struct Scratch {
    lines: Vec<Line>,
    open: Vec<Gap>,
    plain: Tariff,
}

struct Task<'t, 'a> {
    market: Market<'a>,
    cells: &'t [CellRow],
    choices: Choices<'t>,
    scratch: &'t mut Scratch,
}

impl Kernel for Task<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        for ((size, cost), cell) in self.choices.size.iter_mut().zip(self.choices.cost).zip(self.cells) {
            let best = self.market.problem(cell).cheapest::<V>(self.scratch);
            (*size, *cost) = (best.size as i64, best.cost);
        }
    }
}

struct Run<'a> {
    problem: Problem<'a>,
    size: f64,
    ceiling: f64,
}

impl Kernel for Run<'_> {
    type Output = [f64; 2];

    #[inline(always)]
    fn run<V: Lanes>(self) -> [f64; 2] {
        let Self { problem, size, ceiling } = self;
        let (mut ends, mut reaches_owned) = ([size; 2], true);
        for (end, upwards) in ends.iter_mut().zip([false, true]) {
            let gap =
                if upwards { problem.gap(size + 1.0, problem.largest) } else { problem.gap(0.0, size - 1.0) };
            let Some(gap) = gap else { continue };
            let over = problem.first_over::<V>(gap, ceiling, upwards);
            reaches_owned &= upwards || over.is_none();
            let last = if upwards {
                over.map_or(gap.last, |over| over - 1.0)
            } else {
                over.map_or(gap.first, |over| over + 1.0)
            };
            if (gap.first..=gap.last).contains(&last) {
                *end = problem.size(last);
            }
        }
        if reaches_owned && problem.cost_of_no_order::<V>() <= ceiling {
            ends[0] = problem.owned;
        }
        ends
    }
}
