//! What an order costs: tiers, packs, minimums, and the rounding of money.

use crate::{Error, Result};

/// Money is rounded to this many significant digits, so that three packs at 0.10 fit a budget of 0.30.
const DIGITS: usize = 12;
/// Powers of ten are exact up to here, so a quotient by one is the float nearest to the decimal.
const SCALES: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
    1e19, 1e20, 1e21, 1e22,
];
const MAX_ORDER: f64 = 1e15;

/// Rounds `amount` at the last significant digit of `like`, which removes floating-point noise.
#[inline(always)]
pub fn rounded(amount: f64, like: f64) -> f64 {
    if like < 1e-10 {
        return amount;
    }
    let scale = SCALES[SCALES[1..].partition_point(|scale| like * scale <= SCALES[DIGITS])];
    (amount * scale).round_ties_even() / scale
}

/// The examples of an order of k, from `low` to `high`, cost at least `unit * k + fixed`.
#[derive(Debug, Clone, Copy)]
pub struct Line {
    pub low: f64,
    pub high: f64,
    pub unit: f64,
    pub fixed: f64,
}

impl Line {
    #[inline(always)]
    pub(super) fn at(&self, examples: f64) -> f64 {
        examples * self.unit + self.fixed
    }
}

/// The cheapest price of each multiple of the packs' common divisor. Beyond the table, every order is best
/// made of a smaller one plus the bulk pack, which is `period` multiples long.
pub struct Packs {
    pub table: Vec<f64>,
    pub divisor: f64,
    pub period: f64,
    pub bulk_price: f64,
    /// The price of single examples, if they are on sale.
    pub single: Option<f64>,
}

impl Packs {
    /// The largest number of these examples that whole packs can supply, and the price of those packs.
    #[inline(always)]
    fn packed(&self, examples: f64) -> (f64, f64) {
        let multiples = (examples / self.divisor).floor();
        let repeats = (((multiples - self.table.len() as f64) / self.period).floor() + 1.0).max(0.0);
        let packed = self.table.get((multiples - repeats * self.period) as usize).unwrap_or(&f64::INFINITY);
        (multiples * self.divisor, packed + repeats * self.bulk_price)
    }
}

/// A price list. The default has one price for every example, and no minimum.
#[derive(Default)]
pub struct Tariff {
    /// In ascending order, covering every order from 1. They are exact unless there are packs. If there are
    /// no lines, all examples have one price.
    lines: Vec<Line>,
    packs: Option<Packs>,
    min_order: f64,
    min_charge: f64,
}

impl Tariff {
    pub fn new(lines: Vec<Line>, packs: Option<Packs>, min_order: f64, min_charge: f64) -> Result<Self> {
        let mut amounts = lines.iter().flat_map(|line| [line.unit, line.fixed.abs()]).chain([min_charge]);
        if let Some(found) = amounts.find(|amount| !(0.0..f64::INFINITY).contains(amount)) {
            return Err(Error::Value { name: "A price list", found, wanted: "finite prices from 0" });
        }
        let counts = lines.iter().flat_map(|line| [line.low, line.high]);
        let of_packs = packs.iter().flat_map(|packs| [packs.divisor, packs.period]);
        match counts.chain(of_packs).chain([min_order]).find(|count| !(*count >= 0.0 && count.fract() == 0.0))
        {
            Some(found) => {
                Err(Error::Value { name: "A price list", found, wanted: "whole counts of examples" })
            }
            None => Ok(Self { lines, packs, min_order, min_charge }),
        }
    }

    /// The cost of one order of exactly this many examples, with its fee. Infinite if it is not on sale.
    #[inline(always)]
    pub fn order_cost(&self, examples: f64, per_example: f64, fee: f64) -> f64 {
        if examples.is_nan() || examples <= 0.0 {
            return 0.0;
        }
        if examples < self.min_order {
            return f64::INFINITY;
        }
        let price = match (&self.packs, self.lines.iter().rfind(|line| line.low <= examples)) {
            (Some(packs), _) => {
                let (start, packed) = packs.packed(examples);
                if start == examples {
                    packed
                } else {
                    packed + (examples - start) * packs.single.unwrap_or(f64::INFINITY)
                }
            }
            (None, Some(line)) => line.at(examples),
            (None, None) => examples * per_example,
        };
        let billed = price.max(self.min_charge) + fee;
        rounded(billed, billed)
    }

    /// Every order on sale is a multiple of this.
    pub(super) fn step(&self) -> f64 {
        self.packs.as_ref().filter(|packs| packs.single.is_none()).map_or(1.0, |packs| packs.divisor.max(1.0))
    }

    /// Lower bounds on the price of every order on sale, before the fee. The minimum charge is a flat one.
    pub(super) fn bounds(&self, per_example: f64, into: &mut Vec<Line>) {
        let one_price = [Line { low: 1.0, high: MAX_ORDER, unit: per_example, fixed: 0.0 }];
        into.clear();
        for line in if self.lines.is_empty() { &one_price[..] } else { &self.lines } {
            let (mut low, short) = (line.low.max(self.min_order), self.min_charge - line.fixed);
            if line.unit * low < short {
                let high = (short / line.unit).floor().min(line.high);
                into.push(Line { low, high, unit: 0.0, fixed: self.min_charge });
                low = low.max(high + 1.0);
            }
            into.push(Line { low, ..*line });
        }
    }

    /// A bound on the orders from `low` to `high`. It improves on `line` if they lie between two whole packs.
    #[inline(always)]
    pub(super) fn tighter_bound(&self, line: Line, low: f64, high: f64) -> Line {
        if let Some(packs @ Packs { single: Some(unit), .. }) = &self.packs {
            let (start, packed) = packs.packed(low);
            let tighter = Line { unit: *unit, fixed: packed - start * unit, ..line };
            if high < start + packs.divisor && tighter.at(low) >= line.at(low) {
                return tighter;
            }
        }
        line
    }
}
