//! The cheapest whole number between the sizes of a grid that skips some.
//!
//! The grid must be so fine that every valley of the cost shows on it. Each valley that might beat the
//! grid's own minimum is narrowed in rounds: the caller is asked for the terms at some sizes, and tells
//! them. Scenarios in one bracket share its sizes, yet no scenario's answer depends on another's.

use std::sync::Mutex;

use super::grid::Grid;
use super::tree::{Trail, Tree, Visitor};
use super::{Choice, Choices, Prices, Scenarios, Terms};
use crate::Result;
use crate::simd::{Kernel, Lanes, Pack};
use crate::workers::{Workers, work};

/// Sizes tried in a bracket in one round. The next bracket is an eighth as wide.
const PROBES: usize = 17;
const NO_BRACKET: u32 = u32::MAX;

/// One scenario in one valley.
#[derive(Clone, Copy)]
struct Descent {
    scenario: usize,
    prices: Prices,
    /// The position of the cheapest size so far among those last told; then of its bracket's first.
    position: usize,
}

pub struct GapSearch {
    descents: Vec<Descent>,
    wanted: Vec<f64>,
}

impl GapSearch {
    /// Improves the choices on the grid itself, and finds the valleys.
    pub fn start(
        terms: Terms,
        scenarios: &Scenarios,
        choices: &mut Choices,
        workers: &Workers,
    ) -> Result<Self> {
        let grid = Grid::new(terms)?;
        grid.improve(scenarios, choices, workers)?;
        let (seconds, errors) = (lowered(terms.sizes, terms.seconds), lowered(terms.sizes, terms.errors));
        let tree = Tree::new(Terms { seconds: &seconds, errors: &errors, ..terms });
        let found = Mutex::new(Vec::with_capacity(scenarios.count()));
        let path = workers.path;
        workers.run(
            work(scenarios.count(), 150),
            choices.chunks(grid.scenarios_per_task()),
            Trail::default,
            |trail, (first, choices)| {
                let descents = path.run(Survey { tree: &tree, terms, scenarios, first, choices, trail });
                found.lock().map(|mut found| found.extend(descents)).unwrap_or_default();
            },
        )?;
        let mut search = Self { descents: found.into_inner().unwrap_or_default(), wanted: Vec::new() };
        search.bracket(terms.sizes, terms.sizes.len());
        Ok(search)
    }

    /// The sizes whose terms the next round needs; none once the search is over.
    pub fn wanted(&self) -> &[f64] {
        &self.wanted
    }

    pub fn tell(&mut self, seconds: &[f64], errors: &[f64], choices: &mut Choices) -> Result<()> {
        let terms = Terms { sizes: &self.wanted, seconds, errors };
        terms.check()?;
        for descent in &mut self.descents {
            if descent.scenario >= choices.size.len().min(choices.cost.len()) {
                return choices.check(descent.scenario + 1);
            }
            let first = descent.position;
            let mut best = terms.choice(first, &descent.prices);
            for position in first + 1..first + PROBES {
                let choice = terms.choice(position, &descent.prices);
                if choice.cost < best.cost {
                    (best, descent.position) = (choice, position);
                }
            }
            choices.offer(descent.scenario, best);
        }
        let told = std::mem::take(&mut self.wanted);
        self.bracket(&told, PROBES);
        Ok(())
    }

    /// Brackets each descent between the neighbours of its cheapest size, within its run of `told`.
    fn bracket(&mut self, told: &[f64], run: usize) {
        let mut bracket_at = vec![NO_BRACKET; told.len()];
        let wanted = &mut self.wanted;
        self.descents.retain_mut(|descent| {
            let (position, place) = (descent.position, descent.position % run);
            let low = told[position - usize::from(place > 0)];
            let high = told[position + usize::from(place + 1 < run)];
            if told[position] - low <= 1.0 && high - told[position] <= 1.0 {
                return false;
            }
            if bracket_at[position] == NO_BRACKET {
                bracket_at[position] = (wanted.len() / PROBES) as u32;
                let step = ((high - low) / (PROBES - 1) as f64).max(1.0);
                wanted.extend((0..PROBES).map(|probe| (low + (step * probe as f64) as i64 as f64).min(high)));
            }
            descent.position = bracket_at[position] as usize * PROBES;
            true
        });
    }
}

/// Each value, less the most by which a valley that is lowest there can be deeper between its neighbours.
fn lowered(sizes: &[f64], values: &[f64]) -> Vec<f64> {
    let depth = |middle: usize| {
        let (left, right) = (sizes[middle] - sizes[middle - 1], sizes[middle + 1] - sizes[middle]);
        let bend =
            (values[middle + 1] - values[middle]) / right - (values[middle] - values[middle - 1]) / left;
        2.0 * bend.abs() * left.max(right)
    };
    match values.len() {
        ..3 => vec![0.0; values.len()],
        count => (0..count).map(|at| (values[at] - depth(at.clamp(1, count - 2))).max(0.0)).collect(),
    }
}

struct Survey<'t, 'a> {
    tree: &'t Tree,
    terms: Terms<'t>,
    scenarios: &'t Scenarios<'a>,
    first: usize,
    choices: Choices<'t>,
    trail: &'t mut Trail,
}

impl Kernel for Survey<'_, '_> {
    type Output = Vec<Descent>;

    #[inline(always)]
    fn run<V: Lanes>(self) -> Vec<Descent> {
        let mut found = Vec::with_capacity(self.choices.size.len());
        for index in 0..self.choices.size.len() {
            let (scenario, best) = (self.first + index, self.choices.get(index));
            let prices = self.scenarios.get(scenario);
            // Half a row more, so that the best size itself counts as promising.
            let rival = Choice { size: best.size + 0.5, ..best };
            let mut valleys = Valleys { terms: self.terms, scenario, prices, rival, found: &mut found };
            self.tree.walk::<V>(&prices, self.trail, &mut valleys);
        }
        found
    }
}

struct Valleys<'t> {
    terms: Terms<'t>,
    scenario: usize,
    prices: Prices,
    rival: Choice,
    found: &'t mut Vec<Descent>,
}

impl Visitor for Valleys<'_> {
    #[inline(always)]
    fn rival(&self) -> Choice {
        self.rival
    }

    #[inline(always)]
    fn visit<V: Lanes>(&mut self, first: usize, _: &Pack, costs: V) {
        let (count, mut lanes) = (self.terms.sizes.len(), costs.le(V::splat(self.rival.cost)).bits());
        while lanes != 0 {
            let position = first + lanes.trailing_zeros() as usize;
            lanes &= lanes - 1;
            let cost = |position| self.terms.choice(position, &self.prices).cost;
            if position < count
                && (position == 0 || cost(position) < cost(position - 1))
                && (position + 1 == count || cost(position) <= cost(position + 1))
            {
                self.found.push(Descent { scenario: self.scenario, prices: self.prices, position });
            }
        }
    }
}
