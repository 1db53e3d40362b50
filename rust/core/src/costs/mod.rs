//! The training size of lowest total cost, for many price scenarios, and the value of buying in stages.

mod bounds;
pub mod cheapest;
mod gaps;
pub mod goal;
mod grid;
mod staging;
pub mod tariff;
mod terms;
mod tree;
mod valleys;

pub use gaps::GapSearch;
pub use grid::search_grid;
pub use staging::Stages;
pub use terms::Terms;

use ndarray::ArrayView1;

use crate::simd::Lanes;
use crate::{Error, Result};

/// One scenario.
#[derive(Debug, Clone, Copy, Default)]
pub struct Prices {
    pub per_example: f64,
    pub per_cpu_second: f64,
    /// What the errors would cost at a loss of 1.
    pub stake: f64,
    pub fixed: f64,
}

impl Prices {
    /// Every path adds the terms in this order, without fused operations, so that all find the same ties.
    #[inline(always)]
    pub fn cost(&self, size: f64, seconds: f64, error: f64) -> f64 {
        size * self.per_example + seconds * self.per_cpu_second + error * self.stake + self.fixed
    }

    #[inline(always)]
    fn costs<V: Lanes>(&self, size: V, seconds: V, error: V) -> V {
        size * V::splat(self.per_example)
            + seconds * V::splat(self.per_cpu_second)
            + error * V::splat(self.stake)
            + V::splat(self.fixed)
    }
}

/// Many scenarios, as columns in the order of the fields of [`Prices`].
pub struct Scenarios<'a>([ArrayView1<'a, f64>; 4]);

impl<'a> Scenarios<'a> {
    pub fn new(columns: [ArrayView1<'a, f64>; 4]) -> Result<Self> {
        for column in &columns {
            Error::check_length("A price", column.len(), columns[0].len())?;
        }
        for column in &columns[..3] {
            if let Some(&found) = column.iter().find(|&&price| !terms::is_finite_non_negative(price)) {
                return Err(Error::Value { name: "A price", found, wanted: "finite numbers from 0" });
            }
        }
        Ok(Self(columns))
    }

    fn count(&self) -> usize {
        self.0[0].len()
    }

    #[inline(always)]
    fn get(&self, index: usize) -> Prices {
        let [per_example, per_cpu_second, stake, fixed] = &self.0;
        Prices {
            per_example: per_example[index],
            per_cpu_second: per_cpu_second[index],
            stake: stake[index],
            fixed: fixed[index],
        }
    }
}

/// The best that each scenario has found so far. A search only ever improves on it.
pub struct Choices<'a> {
    pub size: &'a mut [i64],
    pub cost: &'a mut [f64],
}

impl Choices<'_> {
    fn check(&self, scenarios: usize) -> Result<()> {
        Error::check_length("best_size", self.size.len(), scenarios)?;
        Error::check_length("total_cost", self.cost.len(), scenarios)
    }

    fn chunks(&mut self, length: usize) -> impl Iterator<Item = (usize, Choices<'_>)> {
        (self.size.chunks_mut(length).zip(self.cost.chunks_mut(length)).enumerate())
            .map(move |(chunk, (size, cost))| (chunk * length, Choices { size, cost }))
    }

    #[inline(always)]
    fn get(&self, index: usize) -> Choice {
        Choice { size: self.size[index] as f64, cost: self.cost[index] }
    }

    #[inline(always)]
    fn offer(&mut self, index: usize, choice: Choice) {
        if choice.beats(self.get(index)) {
            (self.size[index], self.cost[index]) = (choice.size as i64, choice.cost);
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Choice {
    size: f64,
    cost: f64,
}

impl Choice {
    /// Ties go to the smaller size.
    #[inline(always)]
    fn beats(self, other: Self) -> bool {
        self.cost < other.cost || (self.cost == other.cost && self.size < other.size)
    }
}

#[cfg(test)]
mod tests;
