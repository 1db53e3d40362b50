//! On a grid that skips sizes, finds each valley of the cost that might hide a better size than the grid's.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::tree::{Stack, Tree, Visitor};
use super::{Choice, Choices, Prices, Scenarios, Terms};
use crate::Result;
use crate::simd::{Kernel, Lanes};
use crate::workers::{Workers, work};

/// A noisy curve has thousands of valleys for each scenario. This many take about 100 MB to search.
const MAX_VALLEYS: usize = 1 << 17;

/// One scenario in one valley.
#[derive(Clone, Copy)]
pub(super) struct Valley {
    pub scenario: usize,
    pub prices: Prices,
    /// The position of the valley's cheapest size so far.
    pub position: usize,
    /// That size and its cost; until the search begins, a lower bound on the valley's cost.
    pub bottom: Choice,
}

/// Also improves the choices by the grid's own sizes. None if several scenarios have too many valleys.
pub(super) fn find(
    terms: Terms,
    scenarios: &Scenarios,
    choices: &mut Choices,
    workers: &Workers,
) -> Result<Option<Vec<Valley>>> {
    terms.check_grid(workers.path)?;
    choices.check(scenarios.count())?;
    let (seconds, errors) = (lower(terms.sizes, terms.seconds), lower(terms.sizes, terms.errors));
    let lowered = Terms { seconds: &seconds, errors: &errors, ..terms };
    let (tree, path) = (&Tree::new(lowered, workers.path), workers.path);
    let found = Mutex::new(Vec::with_capacity(scenarios.count()));
    let count = &AtomicUsize::new(0);
    workers.run(
        work(scenarios.count(), 200),
        choices.chunks(terms.scenarios_per_task()),
        Stack::default,
        |stack, (first, choices)| {
            let valleys = path.run(Task { tree, terms, lowered, scenarios, first, choices, stack, count });
            if let Ok(mut found) = found.lock() {
                found.extend(valleys);
            }
        },
    )?;
    Ok(found.into_inner().ok().filter(|found| found.len() <= MAX_VALLEYS || scenarios.count() == 1))
}

/// Lowers each value by the most that a valley with its lowest grid point there can dip between grid points.
fn lower(sizes: &[f64], values: &[f64]) -> Vec<f64> {
    if values.len() < 3 {
        return vec![0.0; values.len()];
    }
    let mut depths = Vec::with_capacity(values.len());
    depths.push(0.0);
    depths.extend(sizes.windows(3).zip(values.windows(3)).map(|(size, value)| {
        let (left, right) = (size[1] - size[0], size[2] - size[1]);
        // A convex valley is no deeper than its second difference times its step.
        // Twice that allows for one that is not.
        2.0 * ((value[2] - value[1]) * left - (value[1] - value[0]) * right).abs() / left.min(right)
    }));
    depths[0] = depths[1];
    depths.push(depths[depths.len() - 1]);
    depths.into_iter().zip(values).map(|(depth, value)| (value - depth).max(0.0)).collect()
}

struct Task<'t, 'a> {
    tree: &'t Tree,
    terms: Terms<'t>,
    lowered: Terms<'t>,
    scenarios: &'t Scenarios<'a>,
    first: usize,
    choices: Choices<'t>,
    stack: &'t mut Stack,
    /// The number of valleys that finished tasks have found.
    count: &'t AtomicUsize,
}

impl Kernel for Task<'_, '_> {
    type Output = Vec<Valley>;

    #[inline(always)]
    fn run<V: Lanes>(mut self) -> Vec<Valley> {
        let (mut found, mut candidates) = (Vec::with_capacity(self.choices.size.len()), Vec::new());
        for index in 0..self.choices.size.len() {
            if found.len() + self.count.load(Ordering::Relaxed) > MAX_VALLEYS {
                break;
            }
            let (scenario, best) = (self.first + index, self.choices.get(index));
            let mut finder = ValleyFinder {
                terms: self.terms,
                lowered: self.lowered,
                scenario,
                best,
                candidates: &mut candidates,
            };
            self.tree.walk::<V>(&self.scenarios.get(scenario), self.stack, &mut finder);
            let incumbent = finder.incumbent();
            self.choices.offer(index, finder.best);
            found.extend(candidates.drain(..).filter(|valley| valley.bottom.beats(incumbent)));
        }
        self.count.fetch_add(found.len(), Ordering::Relaxed);
        found
    }
}

struct ValleyFinder<'t> {
    terms: Terms<'t>,
    lowered: Terms<'t>,
    scenario: usize,
    best: Choice,
    candidates: &'t mut Vec<Valley>,
}

impl Visitor for ValleyFinder<'_> {
    /// Half an example more than the best size, so that its own valley counts as promising.
    #[inline(always)]
    fn incumbent(&self) -> Choice {
        Choice { size: self.best.size + 0.5, ..self.best }
    }

    #[inline(always)]
    fn visit<V: Lanes>(&mut self, first: usize, prices: &Prices) {
        let terms = self.terms;
        terms.improve::<V>(first, prices, &mut self.best);
        let bounds = self.lowered.costs::<V>(first, prices);
        let (count, mut lanes) = (terms.sizes.len(), bounds.le(V::splat(self.best.cost)).bitmask());
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize;
            // Clears the lowest set bit, which is that lane's.
            lanes &= lanes - 1;
            let (position, cost) = (first + lane, |at| terms.cost(at, prices));
            if position < count
                && (position == 0 || cost(position) < cost(position - 1))
                && (position + 1 == count || cost(position) <= cost(position + 1))
            {
                let bottom = Choice { size: terms.sizes[position], cost: bounds.pack().0[lane] };
                self.candidates.push(Valley { scenario: self.scenario, prices: *prices, position, bottom });
            }
        }
    }
}
