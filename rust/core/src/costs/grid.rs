//! The exact minimum over a grid of sizes.

use super::tree::{Trail, Tree, Visitor, lowest_lane};
use super::{Choice, Choices, Scenarios, Terms};
use crate::simd::{Kernel, Lanes, Pack};
use crate::workers::{Workers, work};
use crate::{Error, Result};

/// Even where no bound rules anything out, a task of this many sizes ends in time for an interrupt.
const MOST_SIZES_PER_TASK: usize = 1 << 26;
const MOST_SCENARIOS_PER_TASK: usize = 512;

pub struct Grid {
    tree: Tree,
    sizes: usize,
}

impl Grid {
    pub fn new(terms: Terms) -> Result<Self> {
        terms.check()?;
        let rising = terms.sizes.windows(2).fold(true, |all, pair| all & (pair[0] + 1.0 <= pair[1]));
        match (terms.sizes.first(), terms.sizes.last()) {
            (Some(&first), Some(&last)) if rising && first >= 0.0 && last < (1u64 << 53) as f64 => {
                Ok(Self { tree: Tree::new(terms), sizes: terms.sizes.len() })
            }
            (first, _) => Err(Error::Value {
                name: "The start of sizes",
                found: first.copied().unwrap_or(f64::NAN),
                wanted: "one or more rising whole numbers",
            }),
        }
    }

    /// Replaces each scenario's choice by the grid's cheapest size, where that beats it.
    pub fn improve(&self, scenarios: &Scenarios, choices: &mut Choices, workers: &Workers) -> Result<()> {
        choices.check(scenarios.count())?;
        let path = workers.path;
        workers.run(
            work(scenarios.count(), 150),
            choices.chunks(self.scenarios_per_task()),
            Trail::default,
            |trail, (first, choices)| path.run(Task { tree: &self.tree, scenarios, first, choices, trail }),
        )
    }

    pub(super) fn scenarios_per_task(&self) -> usize {
        (MOST_SIZES_PER_TASK / self.sizes).clamp(1, MOST_SCENARIOS_PER_TASK)
    }
}

struct Task<'t, 'a> {
    tree: &'t Tree,
    scenarios: &'t Scenarios<'a>,
    first: usize,
    choices: Choices<'t>,
    trail: &'t mut Trail,
}

impl Kernel for Task<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(mut self) {
        for index in 0..self.choices.size.len() {
            let mut best = self.choices.get(index);
            self.tree.walk::<V>(&self.scenarios.get(self.first + index), self.trail, &mut best);
            self.choices.offer(index, best);
        }
    }
}

impl Visitor for Choice {
    #[inline(always)]
    fn rival(&self) -> Choice {
        *self
    }

    #[inline(always)]
    fn visit<V: Lanes>(&mut self, _: usize, sizes: &Pack, costs: V) {
        let contenders = costs.le(V::splat(self.cost)).bits();
        if contenders != 0 {
            let costs = costs.pack();
            let lane = lowest_lane(&costs, contenders);
            let found = Choice { size: sizes.0[lane], cost: costs.0[lane] };
            if found.beats(*self) {
                *self = found;
            }
        }
    }
}
