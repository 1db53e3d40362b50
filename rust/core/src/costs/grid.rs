//! The exact minimum over a grid of sizes.

use super::tree::{Stack, Tree, Visitor};
use super::{Choice, Choices, Prices, Scenarios, Terms};
use crate::Result;
use crate::simd::{Kernel, Lanes};
use crate::workers::{Workers, work};

/// Replaces each scenario's choice by the grid's cheapest size, where that beats it.
pub fn search_grid(
    terms: Terms,
    scenarios: &Scenarios,
    choices: &mut Choices,
    workers: &Workers,
) -> Result<()> {
    terms.check_grid(workers.path)?;
    choices.check(scenarios.count())?;
    let (tree, path) = (&Tree::new(terms, workers.path), workers.path);
    workers.run(
        work(scenarios.count(), 200),
        choices.chunks(terms.scenarios_per_task()),
        Stack::default,
        |stack, (first, choices)| path.run(Task { tree, terms, scenarios, first, choices, stack }),
    )
}

struct Task<'t, 'a> {
    tree: &'t Tree,
    terms: Terms<'t>,
    scenarios: &'t Scenarios<'a>,
    first: usize,
    choices: Choices<'t>,
    stack: &'t mut Stack,
}

impl Kernel for Task<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(mut self) {
        for index in 0..self.choices.size.len() {
            let mut cheapest = Cheapest { terms: self.terms, best: self.choices.get(index) };
            self.tree.walk::<V>(&self.scenarios.get(self.first + index), self.stack, &mut cheapest);
            self.choices.offer(index, cheapest.best);
        }
    }
}

struct Cheapest<'t> {
    terms: Terms<'t>,
    best: Choice,
}

impl Visitor for Cheapest<'_> {
    #[inline(always)]
    fn incumbent(&self) -> Choice {
        self.best
    }

    #[inline(always)]
    fn visit<V: Lanes>(&mut self, first: usize, prices: &Prices) {
        self.terms.improve::<V>(first, prices, &mut self.best);
    }
}
