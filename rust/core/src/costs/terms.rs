//! The terms of the total cost: sizes, CPU time and expected loss.

use super::{Choice, Prices};
use crate::simd::{Kernel, Lanes, Path};
use crate::{Error, Result};

/// Even where no bound rules anything out, a task of this many sizes ends in time for an interrupt.
const MAX_SIZES_PER_TASK: usize = 1 << 26;
const MAX_SCENARIOS_PER_TASK: usize = 256;
const LARGEST_EXACT_SIZE: f64 = (1u64 << 52) as f64;

/// CPU time and expected loss at some sizes.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    pub sizes: &'a [f64],
    pub seconds: &'a [f64],
    pub errors: &'a [f64],
}

impl Terms<'_> {
    pub(super) fn check(&self, path: Path) -> Result<()> {
        for (name, values) in [("The CPU time", self.seconds), ("The forecast loss", self.errors)] {
            Error::check_length(name, values.len(), self.sizes.len())?;
            if !path.run(AllFiniteNonNegative(values)) {
                let found =
                    values.iter().copied().find(|&value| !is_finite_non_negative(value)).unwrap_or(f64::NAN);
                return Err(Error::Value { name, found, wanted: "a curve that stays finite and at least 0" });
            }
        }
        Ok(())
    }

    pub(super) fn check_grid(&self, path: Path) -> Result<()> {
        let first = self.sizes.first().copied().unwrap_or(f64::NAN);
        if first >= 0.0 && self.sizes.last() <= Some(&LARGEST_EXACT_SIZE) && path.run(Increasing(self.sizes))
        {
            return self.check(path);
        }
        Err(Error::Value {
            name: "The start of sizes",
            found: first,
            wanted: "one or more rising whole numbers",
        })
    }

    pub(super) fn scenarios_per_task(&self) -> usize {
        (MAX_SIZES_PER_TASK / self.sizes.len()).clamp(1, MAX_SCENARIOS_PER_TASK)
    }

    #[inline(always)]
    pub(super) fn cost(&self, position: usize, prices: &Prices) -> f64 {
        prices.cost(self.sizes[position], self.seconds[position], self.errors[position])
    }

    /// The costs of eight sizes from position `first`. Lanes past the end repeat the last.
    #[inline(always)]
    pub(super) fn costs<V: Lanes>(&self, first: usize, prices: &Prices) -> V {
        prices.costs(
            V::first_eight(&self.sizes[first..]),
            V::first_eight(&self.seconds[first..]),
            V::first_eight(&self.errors[first..]),
        )
    }

    /// Replaces `best` by the cheapest of those eight if that beats it, and then returns its position.
    #[inline(always)]
    pub(super) fn improve<V: Lanes>(
        &self,
        first: usize,
        prices: &Prices,
        best: &mut Choice,
    ) -> Option<usize> {
        let costs = self.costs::<V>(first, prices);
        let contenders = costs.le(V::splat(best.cost));
        if contenders.bitmask() == 0 {
            return None;
        }
        let lane = costs.lowest_lane(contenders);
        let found = Choice { size: self.sizes[first + lane], cost: costs.pack().0[lane] };
        found.beats(*best).then(|| {
            *best = found;
            first + lane
        })
    }
}

#[inline(always)]
pub(super) fn is_finite_non_negative(value: f64) -> bool {
    (0.0..f64::INFINITY).contains(&value)
}

// These folds have no early exit, so the compiler runs them on vectors.
struct AllFiniteNonNegative<'a>(&'a [f64]);
struct Increasing<'a>(&'a [f64]);

impl Kernel for AllFiniteNonNegative<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<V: Lanes>(self) -> bool {
        self.0.iter().fold(true, |all, &value| all & is_finite_non_negative(value))
    }
}

impl Kernel for Increasing<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<V: Lanes>(self) -> bool {
        self.0.iter().zip(&self.0[1..]).fold(true, |all, (size, next)| all & (size + 1.0 <= *next))
    }
}
