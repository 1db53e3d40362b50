//! What each possible first order is worth, when what it reveals may change the orders after it.
//!
//! Measuring at a larger size multiplies the gain that is still expected by a log-normal factor of mean 1.
//! Backward induction over (size, factor) then values every sequence of later orders.

use std::array::from_fn;

use crate::{Error, Result};

const FACTORS: usize = 25;
const LOG_FACTOR_STEP: f64 = 0.4;
const UNREVISED: usize = 14;
/// Gauss-Hermite nodes and weights for a standard normal.
const NODES: [(f64, f64); 5] = [
    (-2.856_970_013_872_805_6, 0.011_257_411_327_720_69),
    (-1.355_626_179_974_266, 0.222_075_922_005_612_6),
    (0.0, 0.533_333_333_333_333_3),
    (1.355_626_179_974_266, 0.222_075_922_005_612_6),
    (2.856_970_013_872_805_6, 0.011_257_411_327_720_69),
];

/// No revision moves a factor by more steps than this.
const MAX_STEPS: usize = 20;

type ByFactor = [f64; FACTORS];

/// Values that are linear between the factors, and also past the grid's ends, which keeps the factor's mean
/// at 1. The outermost lines are repeated, so that a revision reads a plain slice.
#[derive(Clone)]
struct PiecewiseLinear {
    intercepts: [f64; FACTORS + 2 * MAX_STEPS],
    slopes: [f64; FACTORS + 2 * MAX_STEPS],
}

impl PiecewiseLinear {
    fn through(factors: &ByFactor, values: &ByFactor) -> Self {
        let below = |at: usize| at.saturating_sub(MAX_STEPS).min(FACTORS - 2);
        let slopes: [f64; FACTORS - 1] =
            from_fn(|at| (values[at + 1] - values[at]) / (factors[at + 1] - factors[at]));
        Self {
            intercepts: from_fn(|at| values[below(at)] - slopes[below(at)] * factors[below(at)]),
            slopes: from_fn(|at| slopes[below(at)]),
        }
    }
}

/// The sizes at which buying may stop, in ascending order. The first is the number of examples owned.
pub struct Stages<'a> {
    /// What the errors are expected to cost at each size.
    pub error_costs: &'a [f64],
    /// The variance of the log factor that has built up on reaching each size.
    pub revision: &'a [f64],
    /// Row i, column j: what it costs to go from size i to size j. Infinite where one can't.
    pub moves: &'a [f64],
}

impl Stages<'_> {
    /// The expected change in total cost from going to each size now, and then placing the best
    /// `later_orders` more orders at most. It is 0 for the first size.
    pub fn first_order_values(&self, later_orders: Option<usize>) -> Result<Vec<f64>> {
        let count = self.error_costs.len();
        Error::check_length("revision", self.revision.len(), count)?;
        Error::check_length("moves", self.moves.len(), count.saturating_mul(count))?;
        let factors = from_fn(|at| ((at as f64 - UNREVISED as f64) * LOG_FACTOR_STEP).exp());
        let mut values = vec![PiecewiseLinear::through(&factors, &[0.0; FACTORS]); count];
        match later_orders.filter(|orders| *orders < count) {
            // From the largest size down, each sees values that already allow any number of orders.
            None => (1..count).rev().for_each(|from| values[from] = self.best_from(from, &factors, &values)),
            // From the smallest up, each sees values that allow one order fewer.
            Some(orders) => (0..orders)
                .flat_map(|_| 1..count)
                .for_each(|from| values[from] = self.best_from(from, &factors, &values)),
        }
        let first =
            |to| if to == 0 { 0.0 } else { self.order_value(0, to, &factors, &values[to])[UNREVISED] };
        Ok((0..count).map(first).collect())
    }

    fn best_from(&self, from: usize, factors: &ByFactor, values: &[PiecewiseLinear]) -> PiecewiseLinear {
        let mut best: ByFactor = [0.0; FACTORS];
        for (to, after) in values.iter().enumerate().skip(from + 1) {
            let ordered = self.order_value(from, to, factors, after);
            best.iter_mut().zip(ordered).for_each(|(best, value)| *best = best.min(value));
        }
        PiecewiseLinear::through(factors, &best)
    }

    /// The expected change in cost from one order and the best orders after it, for each factor.
    fn order_value(&self, from: usize, to: usize, factors: &ByFactor, after: &PiecewiseLinear) -> ByFactor {
        let price = self.moves[from * self.error_costs.len() + to];
        let gain = self.error_costs[from] - self.error_costs[to];
        let mut value = factors.map(|factor| price - factor * gain);
        let variance = (self.revision[to] - self.revision[from]).clamp(0.0, 4.0);
        for (node, weight) in NODES {
            let shift = node * variance.sqrt() - variance / 2.0;
            let (first, revised) = ((shift / LOG_FACTOR_STEP + MAX_STEPS as f64) as usize, shift.exp());
            let lines = after.intercepts[first..][..FACTORS].iter().zip(&after.slopes[first..][..FACTORS]);
            for ((value, factor), (intercept, slope)) in value.iter_mut().zip(factors).zip(lines) {
                *value += weight * (intercept + slope * factor * revised).min(0.0);
            }
        }
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NEVER: f64 = f64::INFINITY;

    fn values(revision: f64, later_orders: Option<usize>) -> Vec<f64> {
        let moves = [NEVER, 2.0, 102.0, NEVER, NEVER, 100.0, NEVER, NEVER, NEVER];
        let stages = Stages {
            error_costs: &[200.0, 199.0, 99.0],
            revision: &[0.0, revision, revision],
            moves: &moves,
        };
        stages.first_order_values(later_orders).unwrap()
    }

    #[test]
    fn with_nothing_to_learn_or_no_later_order_a_step_is_worth_its_own_gain() {
        for found in [values(0.0, None), values(1.0, Some(0))] {
            assert!((found[1] - 1.0).abs() < 1e-9 && (found[2] - 1.0).abs() < 1e-9);
        }
    }

    #[test]
    fn a_probe_is_worth_an_option_on_the_rest() {
        // Black's formula at the money: 100 (2 Phi(sd / 2) - 1), for an sd of 1.
        for later_orders in [None, Some(1)] {
            assert!((values(1.0, later_orders)[1] - (1.0 - 38.29)).abs() < 4.0);
        }
    }
}
