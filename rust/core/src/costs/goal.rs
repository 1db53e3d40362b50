//! The cheapest way to a goal in stages, by dynamic programming over the forecast's futures.
//!
//! After each order the buyer measures the loss, with noise. The measurement falls into one of a few bins,
//! called readings, which updates the probabilities of the futures. The buyer then has three choices:
//!
//! - stop, because the goal is met or hopeless;
//! - place a last order, large enough to reach the goal with the required confidence;
//! - place a smaller order, and measure again.
//!
//! Working back from the largest size gives the cheapest choice for every reading, and so the cheapest first
//! order.

use std::array::from_fn;
use std::f64::consts::PI;

use crate::forecast::futures::FUTURES;
use crate::simd::{Kernel, Lanes, Pack, Path, WIDTH};
use crate::{Error, Result};

/// The edges between readings are quantiles of the futures, and offsets from the goal in units of the noise.
const QUANTILES: usize = 11;
const AROUND_GOAL: [f64; 7] = [-3.0, -2.0, -1.5, -1.0, -0.5, 0.0, 1.0];
const EDGES: usize = QUANTILES + AROUND_GOAL.len();
const READINGS: usize = EDGES + 1;
/// Further orders save almost nothing, so a higher limit on rounds is treated as no limit.
const MANY_ROUNDS: usize = 6;

type ByFuture = [Pack; FUTURES / WIDTH];

/// The sizes at which an order may end, in ascending order. The first is the number of examples owned.
#[derive(Clone, Copy)]
pub struct Ladder<'a> {
    pub sizes: &'a [f64],
    /// Equally likely true losses, with a row for each size.
    pub futures: &'a [[f64; FUTURES]],
    /// 1 for each future that meets the goal anywhere within the limits, and else 0.
    pub possible: &'a [f64; FUTURES],
    /// The standard deviation of a measurement at each size.
    pub noise: &'a [f64],
    /// What going from one size (row) to another costs; infinite where that is ruled out.
    pub bills: &'a [f64],
    /// The overhead that is added to the price of an order up to each size.
    pub overhead: &'a [f64],
    pub goal: f64,
    pub confidence: f64,
    /// The goal is given up if its chance is below this.
    pub hopeless: f64,
    /// No stage adds less than this share of what is owned.
    pub min_step: f64,
}

/// The action for a reading: buy up to the size with this index. The current size means stop.
#[derive(Clone, Copy, Default)]
struct Move {
    to: usize,
    is_last: bool,
}

/// The best choices after the first order.
pub struct Policy {
    /// Indexed by the rounds left minus one, and then by size. With no limit on rounds, there is one entry.
    moves: Vec<Vec<[Move; READINGS]>>,
    unlimited: bool,
    /// At each size, the edges between the readings.
    edges: Vec<[f64; EDGES]>,
    /// What is still to be spent, on average, once one measures at each size.
    pub cost_after: Vec<f64>,
}

impl Ladder<'_> {
    fn check(&self) -> Result<()> {
        let count = self.sizes.len();
        Error::check_length("futures", self.futures.len(), count)?;
        Error::check_length("noise", self.noise.len(), count)?;
        Error::check_length("overhead", self.overhead.len(), count)?;
        Error::check_length("bills", self.bills.len(), count.saturating_mul(count))
    }

    pub fn policy(&self, rounds: Option<usize>, path: Path) -> Result<Policy> {
        self.check()?;
        let rounds = rounds.filter(|rounds| *rounds < MANY_ROUNDS);
        Ok(path.run(Solve {
            ladder: *self,
            rounds: rounds.map_or(1, |rounds| rounds.max(1)),
            unlimited: rounds.is_none(),
        }))
    }

    /// Simulates the policy after a first order. Returns each run's final size index, spending and orders.
    /// `draws` has a row of standard logistic draws for each measurement. A future's runs are adjacent.
    pub fn play(&self, policy: &Policy, first: usize, draws: &[f64], runs: usize) -> Result<Vec<[f64; 3]>> {
        self.check()?;
        let count = self.sizes.len();
        Error::check_length("The policy", policy.edges.len(), count)?;
        Error::check_length("The ladder", count, count.max(first.saturating_add(1)))?;
        Error::check_length("draws", draws.len(), draws.len().max(runs.saturating_mul(count)))?;
        let outcome = |run: usize| {
            let (future, mut place, mut spent, mut orders) =
                (run * FUTURES / runs, first, self.bills[first], 1.0);
            for step in 0..if policy.unlimited { count } else { policy.moves.len().min(count) } {
                let measured =
                    self.futures[place][future] + self.logistic_scale(place) * draws[step * runs + run];
                let reading = policy.edges[place].iter().filter(|edge| **edge < measured).count();
                let Move { to, is_last } =
                    policy.moves[(policy.moves.len() - 1).saturating_sub(step)][place][reading];
                (spent, orders) = (spent + self.bills[place * count + to], orders + f64::from(to > place));
                place = to;
                if is_last {
                    break;
                }
            }
            [place as f64, spent, orders]
        };
        Ok((0..runs).map(outcome).collect())
    }

    fn logistic_scale(&self, place: usize) -> f64 {
        self.noise[place] * 3f64.sqrt() / PI
    }

    fn edges(&self, place: usize) -> [f64; EDGES] {
        // No loss is negative, so their bits sort as they do.
        let mut bits = self.futures[place].map(|loss| loss.abs().to_bits());
        bits.sort_unstable();
        let mut edges = from_fn(|at| match at.checked_sub(QUANTILES) {
            Some(near) => self.goal + self.noise[place] * AROUND_GOAL[near],
            None => {
                let rank = (at + 1) as f64 / (QUANTILES + 1) as f64 * (FUTURES - 1) as f64;
                let [low, high] = [0, 1].map(|next| f64::from_bits(bits[rank as usize + next]));
                low + (high - low) * rank.fract()
            }
        });
        edges.sort_unstable_by(f64::total_cmp);
        edges
    }
}

fn packed(values: &[f64; FUTURES]) -> ByFuture {
    from_fn(|block| Pack(values.as_chunks().0[block]))
}

#[inline(always)]
fn dot<V: Lanes>(left: &ByFuture, right: &ByFuture) -> f64 {
    // Four independent sums, so that the processor can add them in parallel.
    let mut sums = [V::splat(0.0); 4];
    for (left, right) in left.as_chunks::<4>().0.iter().zip(right.as_chunks::<4>().0) {
        for (at, sum) in sums.iter_mut().enumerate() {
            *sum = V::load(&left[at]).mul_add(V::load(&right[at]), *sum);
        }
    }
    let [a, b, c, d, e, f, g, h] = ((sums[0] + sums[1]) + (sums[2] + sums[3])).pack().0;
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

struct Solve<'a> {
    ladder: Ladder<'a>,
    rounds: usize,
    unlimited: bool,
}

impl Kernel for Solve<'_> {
    type Output = Policy;

    #[inline(always)]
    fn run<V: Lanes>(self) -> Policy {
        let Self { ladder, rounds, unlimited } = self;
        let (count, ones, possible) = (ladder.sizes.len(), packed(&[1.0; FUTURES]), packed(ladder.possible));
        let met: Vec<_> = ladder
            .futures
            .iter()
            .map(|losses| packed(&losses.map(|loss| f64::from(loss <= ladder.goal))))
            .collect();
        let edges: Vec<_> = (0..count).map(|place| ladder.edges(place)).collect();
        let mut moves = vec![vec![[Move::default(); READINGS]; count]; rounds];
        let mut cost_to_go = vec![vec![ByFuture::default(); count]; rounds];
        let mut readings = vec![ByFuture::default(); READINGS];
        for place in (0..count).rev() {
            chances_of_readings::<V>(&ladder, place, &edges[place], &mut readings);
            let offers = ladder.offers(place);
            let (largest, largest_price) =
                offers.iter().copied().max_by_key(|offer| offer.0).unwrap_or((place, 0.0));
            for (reading, chances) in readings.iter().enumerate() {
                let total = dot::<V>(chances, &ones);
                let hopeless = dot::<V>(chances, &possible) < ladder.hopeless * total;
                // The cheapest size at which the goal has its confidence. Where none has, it is the largest,
                // so that running out of rounds never looks like a saving.
                let mut last = if hopeless { (place, 0.0) } else { (largest, largest_price) };
                for &offer in offers.iter().take(if hopeless { 0 } else { count }) {
                    if dot::<V>(chances, &met[offer.0]) >= ladder.confidence * total {
                        last = offer;
                        break;
                    }
                }
                for round in 0..rounds {
                    // With no limit on rounds, a size builds on the larger ones of this same round.
                    let later = if unlimited { Some(round) } else { round.checked_sub(1) };
                    let (mut chosen, mut lowest_cost, mut is_last) = (last, last.1, true);
                    for &(to, price) in &offers {
                        let Some(later) = later.filter(|_| price < lowest_cost) else { break };
                        if to > place && ladder.sizes[to] > ladder.sizes[place] * (1.0 + ladder.min_step) {
                            let expected = price + dot::<V>(chances, &cost_to_go[later][to]) / total;
                            if expected < lowest_cost {
                                (chosen, lowest_cost, is_last) = ((to, price), expected, false);
                            }
                        }
                    }
                    moves[round][place][reading] = Move { to: chosen.0, is_last };
                    for (block, chances) in chances.iter().enumerate() {
                        let paid = match later.filter(|_| !is_last) {
                            Some(later) => V::splat(chosen.1) + V::load(&cost_to_go[later][chosen.0][block]),
                            // Giving up on a goal that was possible is no saving.
                            None if hopeless => V::splat(largest_price) * V::load(&possible[block]),
                            None => V::splat(chosen.1),
                        };
                        let sum = &mut cost_to_go[round][place][block];
                        *sum = V::load(chances).mul_add(paid, V::load(sum)).pack();
                    }
                }
            }
        }
        let mean = |costs: &ByFuture| costs.iter().flat_map(|pack| pack.0).sum::<f64>() / FUTURES as f64;
        Policy { cost_after: cost_to_go[rounds - 1].iter().map(mean).collect(), moves, unlimited, edges }
    }
}

impl Ladder<'_> {
    /// The index and the price of each size that one order can reach, including this one, cheapest first.
    fn offers(&self, place: usize) -> Vec<(usize, f64)> {
        let bills = &self.bills[place * self.sizes.len()..][..self.sizes.len()];
        let onward = (place + 1..bills.len()).map(|to| (to, bills[to] + self.overhead[to]));
        let mut offers: Vec<_> =
            [(place, 0.0)].into_iter().chain(onward.filter(|offer| offer.1.is_finite())).collect();
        offers.sort_by(|a, b| a.1.total_cmp(&b.1));
        offers
    }
}

/// For each reading, the chance under each future that a measurement at that size gives it.
#[inline(always)]
fn chances_of_readings<V: Lanes>(ladder: &Ladder, place: usize, edges: &[f64; EDGES], into: &mut [ByFuture]) {
    let (one, per_scale) = (V::splat(1.0), V::splat(1.0 / ladder.logistic_scale(place)));
    // The tiny constant prevents a division by zero for a reading that no future produces.
    let epsilon = V::splat(1e-12);
    for (block, losses) in ladder.futures[place].as_chunks().0.iter().enumerate() {
        let mut before = V::splat(0.0);
        for (chances, &edge) in into.iter_mut().zip(edges) {
            let above = ((V::from_array(losses) - V::splat(edge)) * per_scale)
                .min(V::splat(50.0))
                .max(V::splat(-50.0));
            let below = one / (one + above.exp());
            (chances[block], before) = ((below - before + epsilon).pack(), below);
        }
        into[EDGES][block] = (one - before + epsilon).pack();
    }
}
