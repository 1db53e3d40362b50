//! Equally likely true curves, and what a purchase would save on each.
//!
//! Each future mixes three draws: today's level, the early gain, and the late gain. If a size has a wider
//! spread than today's, the extra spread is assigned to the gains.

use std::f64::consts::FRAC_PI_2;

use super::splines::{LEVELS, Quantiles, SCORE_STEP};
use crate::row::row;
use crate::simd::{Kernel, Lanes, Pack, Path, WIDTH};
use crate::workers::{Workers, work};
use crate::{Error, Result};

pub const FUTURES: usize = 256;
/// Chosen so that 90% intervals of the gain from a purchase have the right coverage on real curves.
const DRIFT_PER_DOUBLING: f64 = 0.3;
const TURN_PER_DOUBLING: f64 = 0.12;
/// This many futures lie beyond each end of the 90% interval.
const TAIL: usize = FUTURES / 20;
const PURCHASES_PER_TASK: usize = 256;

/// Standard normal scores: a row for each of the three draws.
pub type Draws = [[f64; FUTURES]; 3];
type Losses = [Pack; FUTURES / WIDTH];

/// The distribution of the true loss at one size.
struct Distribution<'a> {
    quantiles: &'a Quantiles,
    /// The share of each draw in a future's score.
    mix: [f64; 3],
    ceiling: f64,
}

impl<'a> Distribution<'a> {
    /// `today` has the quantiles at the largest size measured, and `growth` is this size over that one.
    fn new(quantiles: &'a Quantiles, today: &Quantiles, growth: f64, ceiling: f64) -> Self {
        // On a square-root scale, the noise of a rate hardly depends on its level.
        let spread = |table: &Quantiles| table[LEVELS - 3].sqrt() - table[2].sqrt();
        let mut mix = [1.0, 0.0, 0.0];
        if growth > 1.0 {
            let ahead = growth.log2();
            let drift = (1.0 + (DRIFT_PER_DOUBLING * ahead).powi(2)).sqrt();
            let level = (spread(today) / spread(quantiles).max(1e-300)).min(1.0) / drift;
            let (late, early) = (FRAC_PI_2 * (TURN_PER_DOUBLING * ahead).tanh()).sin_cos();
            let gain = (1.0 - level * level).sqrt();
            mix = [level, gain * early, gain * late];
        }
        Self { quantiles, mix, ceiling }
    }

    /// Interpolates between the quantiles, whose outermost slopes continue into the tails.
    #[inline(always)]
    fn losses<V: Lanes>(&self, draws: &Draws, losses: &mut Losses) {
        let (mut starts, mut rises) = ([Pack::default(); 2], [Pack::default(); 2]);
        for (at, two) in self.quantiles.windows(2).enumerate() {
            (starts[at / WIDTH].0[at % WIDTH], rises[at / WIDTH].0[at % WIDTH]) = (two[0], two[1] - two[0]);
        }
        let zero = V::splat(0.0);
        for (block, losses) in losses.iter_mut().enumerate() {
            let mut place = V::splat((LEVELS / 2) as f64);
            for (draws, share) in draws.iter().zip(self.mix) {
                place =
                    V::from_array(&draws.as_chunks().0[block]).mul_add(V::splat(share / SCORE_STEP), place);
            }
            let below = place.floor().max(zero).min(V::splat((LEVELS - 2) as f64));
            let loss = below.look_up(&starts) + (place - below) * below.look_up(&rises);
            *losses = loss.max(zero).min(V::splat(self.ceiling)).pack();
        }
    }
}

/// The futures at each size, a row per size. `quantiles` has one more row, for the largest size measured.
pub fn futures(
    quantiles: &[Quantiles],
    growths: &[f64],
    ceiling: f64,
    draws: &Draws,
    path: Path,
) -> Result<Vec<f64>> {
    Error::check_length("quantiles", quantiles.len(), growths.len() + 1)?;
    let (today, mut all) = (&quantiles[growths.len()], Vec::with_capacity(growths.len() * FUTURES));
    for (quantiles, &growth) in quantiles.iter().zip(growths) {
        let losses = path.run(AtSize(Distribution::new(quantiles, today, growth, ceiling), draws));
        losses.iter().for_each(|pack| all.extend(pack.0));
    }
    Ok(all)
}

struct AtSize<'a>(Distribution<'a>, &'a Draws);

impl Kernel for AtSize<'_> {
    type Output = Losses;

    #[inline(always)]
    fn run<V: Lanes>(self) -> Losses {
        let mut losses = Losses::default();
        self.0.losses::<V>(self.1, &mut losses);
        losses
    }
}

row! {
    /// An order whose risk is wanted.
    Purchase {
        /// The size before it, divided by the largest size measured.
        from,
        /// The same for the size after it.
        to,
        /// The highest possible loss.
        ceiling,
        /// The expected fall in the loss.
        expected_gain,
        /// What the errors would cost at a loss of 1.
        stake,
        /// The expected saving.
        saving,
    }
}

row! {
    /// The ends of the saving's 90% interval, and the chance that the saving is below 0.
    Risk {
        low,
        high,
        loss_chance,
    }
}

/// Each purchase has `quantiles` before it, after it, and at the largest size measured.
pub fn risks(
    quantiles: &[[Quantiles; 3]],
    purchases: &[[f64; Purchase::COLUMNS]],
    draws: &Draws,
    out: &mut [[f64; Risk::COLUMNS]],
    workers: &Workers,
) -> Result<()> {
    Error::check_length("quantiles", quantiles.len(), purchases.len())?;
    Error::check_length("The results", out.len(), purchases.len())?;
    let (count, path) = (PURCHASES_PER_TASK, workers.path);
    let tasks = quantiles.chunks(count).zip(purchases.chunks(count)).zip(out.chunks_mut(count));
    workers.run(
        work(purchases.len(), 1000),
        tasks,
        || (),
        |(), ((quantiles, purchases), out)| {
            path.run(Risks { quantiles, purchases, draws, out });
        },
    )
}

struct Risks<'a> {
    quantiles: &'a [[Quantiles; 3]],
    purchases: &'a [[f64; Purchase::COLUMNS]],
    draws: &'a Draws,
    out: &'a mut [[f64; Risk::COLUMNS]],
}

impl Kernel for Risks<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        let (zero, mut gains, mut later) = (V::splat(0.0), Losses::default(), Losses::default());
        for (([before, after, today], purchase), out) in
            self.quantiles.iter().zip(self.purchases).zip(self.out)
        {
            let Purchase { from, to, ceiling, expected_gain, stake, saving } = Purchase::from_row(purchase);
            Distribution::new(before, today, from, ceiling).losses::<V>(self.draws, &mut gains);
            Distribution::new(after, today, to, ceiling).losses::<V>(self.draws, &mut later);
            let mut sums = zero;
            for (gain, later) in gains.iter_mut().zip(&later) {
                // A buyer whose error rises keeps the earlier model, and loses only what it paid.
                let fall = (V::load(gain) - V::load(later)).max(zero);
                (sums, *gain) = (sums + fall * V::splat(1.0 / FUTURES as f64), fall.pack());
            }
            // The gains are scaled to have the expected mean.
            let mean: f64 = sums.pack().0.iter().sum();
            let (factor, offset) =
                if mean > 0.0 { (expected_gain / mean, expected_gain) } else { (0.0, 0.0) };
            let (mut savings, mut losing) = (Losses::default(), 0);
            for (gain, slot) in gains.iter().zip(&mut savings) {
                let saved = V::splat(saving)
                    + V::splat(stake) * (V::load(gain) * V::splat(factor) - V::splat(offset));
                (losing, *slot) = (losing + saved.lt(zero).bitmask().count_ones(), saved.pack());
            }
            let (low, high) = (end_of_tail::<V>(&savings, 1.0), -end_of_tail::<V>(&savings, -1.0));
            *out = Risk { low, high, loss_chance: f64::from(losing) / FUTURES as f64 }.to_row();
        }
    }
}

/// The value with `TAIL` others below it, once all are multiplied by `sign`.
#[inline(always)]
fn end_of_tail<V: Lanes>(values: &Losses, sign: f64) -> f64 {
    // Each lane keeps its lowest values in order, without a branch.
    let mut lowest = [V::splat(f64::INFINITY); TAIL + 1];
    for pack in values {
        let mut value = V::load(pack) * V::splat(sign);
        for kept in &mut lowest {
            (*kept, value) = (value.min(*kept), value.max(*kept));
        }
    }
    // The lanes are merged by dropping the lowest of their heads.
    for dropped in 0..TAIL {
        let lane = lowest[0].eq(lowest[0].reduce_min()).bitmask().trailing_zeros();
        let moves = V::positions().eq(V::splat(f64::from(lane)));
        for at in 0..TAIL - dropped {
            lowest[at] = moves.select(lowest[at + 1], lowest[at]);
        }
    }
    lowest[0].reduce_min().pack().0[0]
}
