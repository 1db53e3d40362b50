//! The cheapest whole number between the sizes of a grid that skips some.
//!
//! The grid must be so fine that every valley of the cost shows on it. Each valley that might beat the
//! grid's own minimum is narrowed in rounds: `wanted` returns some sizes, and the caller passes their
//! terms to `tell`. Scenarios in one bracket share its sizes, but no scenario's answer depends on another's.

use super::valleys::{self, Valley};
use super::{Choice, Choices, Scenarios, Terms};
use crate::Result;
use crate::simd::{Kernel, Lanes, WIDTH};
use crate::workers::{Workers, work};

/// Sizes tried in a bracket in one round. The next bracket spans two of their gaps.
const PROBES: usize = 2 * WIDTH;
const VALLEYS_PER_TASK: usize = 2048;
const NO_BRACKET: u32 = u32::MAX;

pub struct GapSearch {
    scenarios: usize,
    /// Between rounds, a valley's position is that of its bracket's first size in `wanted`.
    valleys: Vec<Valley>,
    wanted: Vec<f64>,
}

impl GapSearch {
    /// Improves the choices on the grid itself, and finds the valleys. None if they would take too much
    /// memory: start again with fewer scenarios. One scenario always starts.
    pub fn start(
        terms: Terms,
        scenarios: &Scenarios,
        choices: &mut Choices,
        workers: &Workers,
    ) -> Result<Option<Self>> {
        let Some(valleys) = valleys::find(terms, scenarios, choices, workers)? else {
            return Ok(None);
        };
        let mut search = Self { scenarios: scenarios.count(), valleys, wanted: Vec::new() };
        search.bracket(terms.sizes, |position| (position > 0, position + 1 < terms.sizes.len()));
        Ok(Some(search))
    }

    /// The sizes whose terms the next round needs; none once the search is over.
    pub fn wanted(&self) -> &[f64] {
        &self.wanted
    }

    pub fn tell(
        &mut self,
        seconds: &[f64],
        errors: &[f64],
        choices: &mut Choices,
        workers: &Workers,
    ) -> Result<()> {
        let sizes = std::mem::take(&mut self.wanted);
        let mut valleys = std::mem::take(&mut self.valleys);
        let (terms, path) = (Terms { sizes: &sizes, seconds, errors }, workers.path);
        terms.check(path)?;
        choices.check(self.scenarios)?;
        let (work, tasks) = (work(valleys.len(), 40), valleys.chunks_mut(VALLEYS_PER_TASK));
        workers.run(work, tasks, || (), |(), valleys| path.run(Probe { terms, valleys }))?;
        for valley in &valleys {
            choices.offer(valley.scenario, valley.bottom);
        }
        self.valleys = valleys;
        self.bracket(&sizes, |position| (position % PROBES > 0, position % PROBES + 1 < PROBES));
        Ok(())
    }

    /// Brackets each valley between its cheapest size's neighbours, and drops it if they leave no gap.
    fn bracket(&mut self, sizes: &[f64], has_neighbours: impl Fn(usize) -> (bool, bool)) {
        let mut bracket_at = vec![NO_BRACKET; sizes.len()];
        let wanted = &mut self.wanted;
        self.valleys.retain_mut(|valley| {
            let position = valley.position;
            if bracket_at[position] == NO_BRACKET {
                let (below, above) = has_neighbours(position);
                let (low, high) =
                    (sizes[position - usize::from(below)], sizes[position + usize::from(above)]);
                if sizes[position] - low <= 1.0 && high - sizes[position] <= 1.0 {
                    return false;
                }
                bracket_at[position] = (wanted.len() / PROBES) as u32;
                let (low, high, gaps) = (low as i64, high as i64, PROBES as i64 - 1);
                let width = (high - low).max(gaps);
                wanted.extend((0..=gaps).map(|probe| (low + width * probe / gaps).min(high) as f64));
            }
            valley.position = bracket_at[position] as usize * PROBES;
            true
        });
    }
}

struct Probe<'t> {
    terms: Terms<'t>,
    valleys: &'t mut [Valley],
}

impl Kernel for Probe<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        for valley in self.valleys {
            valley.bottom = Choice { size: f64::INFINITY, cost: f64::INFINITY };
            for first in (valley.position..valley.position + PROBES).step_by(WIDTH) {
                let improved = self.terms.improve::<V>(first, &valley.prices, &mut valley.bottom);
                valley.position = improved.unwrap_or(valley.position);
            }
        }
    }
}
