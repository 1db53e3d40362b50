//! The axes on which curves become straight, and the regression of one on another.

use std::mem::discriminant;

use crate::curves::{Table, Tile, fill_missing};
use crate::simd::{Lanes, Pack};

#[derive(Clone, Copy)]
pub(super) enum Axis<'a> {
    Size,
    LnSize,
    /// n / (n + 1) - 1, which keeps the digits that n / (n + 1) loses for large n.
    SaturationMinusOne,
    Error,
    /// An error of 0 counts as half the curve's smallest positive error, so that the unit does not matter.
    LnError,
    GivenX(Table<'a>),
    GivenY(Table<'a>),
}

impl Axis<'_> {
    pub fn is_same(&self, other: &Self) -> bool {
        discriminant(self) == discriminant(other) && !matches!(self, Self::GivenX(_) | Self::GivenY(_))
    }

    fn is_x(&self) -> bool {
        !matches!(self, Self::Error | Self::LnError | Self::GivenY(_))
    }

    fn follows_grid(&self) -> bool {
        if let Self::GivenX(table) = self { table.is_shared() } else { self.is_x() }
    }
}

/// Eight curves' values on one axis.
pub(super) struct Column<'a> {
    pub axis: Axis<'a>,
    /// An x is centred and weighted. So a y need only be near its mean, which saves a pass.
    values: Vec<Pack>,
    mean: Pack,
    /// One over the standard deviation: 0 for a flat y, and NaN where no line can be fitted.
    inverse_std: Pack,
}

impl<'a> Column<'a> {
    pub fn new(axis: Axis<'a>, points: usize) -> Self {
        Self {
            axis,
            values: vec![Pack::default(); points],
            mean: Pack::default(),
            inverse_std: Pack::default(),
        }
    }

    #[inline(always)]
    pub fn read<V: Lanes>(&mut self, tile: &Tile, first: usize) {
        if tile.same_grid && self.axis.follows_grid() {
            return;
        }
        let values = &mut self.values;
        match &self.axis {
            Axis::Size => values.copy_from_slice(&tile.sizes),
            Axis::LnSize => {
                for (value, size) in values.iter_mut().zip(&tile.sizes) {
                    *value = V::load(size).ln().pack();
                }
            }
            Axis::SaturationMinusOne => {
                for (value, size) in values.iter_mut().zip(&tile.sizes) {
                    *value = (V::splat(-1.0) / (V::load(size) + V::splat(1.0))).pack();
                }
            }
            Axis::Error => values.copy_from_slice(&tile.errors),
            Axis::LnError => ln_errors::<V>(tile, values),
            Axis::GivenX(table) | Axis::GivenY(table) => {
                table.read::<V>(first, values);
                if !tile.complete {
                    fill_missing::<V>(values, &tile.weights);
                }
            }
        }
        self.summarise::<V>(tile);
    }

    #[inline(always)]
    fn summarise<V: Lanes>(&mut self, tile: &Tile) {
        let zero = V::splat(0.0);
        // Measured from one of its own points, a flat curve is exactly 0, and few digits cancel: at most
        // as many as that point's weight has leading zeros. Uneven weights call for a second pass.
        let mut origin = V::load(&self.values[0]);
        let (mut offset, mut square) = self.shift(origin, &tile.weights);
        if self.axis.is_x() || tile.weighted {
            origin = origin + offset;
            (offset, square) = self.shift(offset, &tile.weights);
        }
        if self.axis.is_x() {
            for (value, weight) in self.values.iter_mut().zip(&tile.weights) {
                *value = ((V::load(value) - offset) * V::load(weight)).pack();
            }
        }
        let variance = square - offset * offset;
        let if_flat = V::splat(if self.axis.is_x() { f64::NAN } else { 0.0 });
        let inverse_std = zero.lt(variance).select(V::splat(1.0) / variance.sqrt(), if_flat);
        self.mean = (origin + offset).pack();
        self.inverse_std = variance.is_finite().select(inverse_std, V::splat(f64::NAN)).pack();
    }

    /// Subtracts `origin`, and returns the mean and the mean square of what is left.
    #[inline(always)]
    fn shift<V: Lanes>(&mut self, origin: V, weights: &[Pack]) -> (V, V) {
        let (mut mean, mut square) = (V::splat(0.0), V::splat(0.0));
        for (value, weight) in self.values.iter_mut().zip(weights) {
            let shifted = V::load(value) - origin;
            let weighted = shifted * V::load(weight);
            (mean, square) = (mean + weighted, weighted.mul_add(shifted, square));
            *value = shifted.pack();
        }
        (mean, square)
    }
}

#[inline(always)]
fn ln_errors<V: Lanes>(tile: &Tile, into: &mut [Pack]) {
    let (zero, infinity) = (V::splat(0.0), V::splat(f64::INFINITY));
    let (min, mut floor) = (V::load(&tile.min_error), V::splat(f64::MIN_POSITIVE));
    if min.le(zero).bitmask() != 0 {
        let mut min_positive = infinity;
        for error in &tile.errors {
            min_positive = min_positive.min(zero.lt(V::load(error)).select(V::load(error), infinity));
        }
        // The mask gives 0 for a curve with no positive error, which then keeps the default floor.
        floor = ((min_positive * V::splat(0.5)) & min_positive.lt(infinity)).max(floor);
    }
    for (value, error) in into.iter_mut().zip(&tile.errors) {
        *value = V::load(error).max(floor).ln().pack();
    }
    into[0] = min.lt(zero).select(V::splat(f64::NAN), V::load(&into[0])).pack();
}

/// Pearson's r, the intercept and the slope.
#[inline(always)]
pub(super) fn regress<V: Lanes>(x: &Column, y: &Column) -> (V, V, V) {
    let ((x_pairs, x_rest), (y_pairs, y_rest)) = (x.values.as_chunks::<2>(), y.values.as_chunks::<2>());
    // Two independent sums, so that the processor can add them in parallel.
    let (mut even, mut odd) = (V::splat(0.0), V::splat(0.0));
    for (x, y) in x_pairs.iter().zip(y_pairs) {
        even = V::load(&x[0]).mul_add(V::load(&y[0]), even);
        odd = V::load(&x[1]).mul_add(V::load(&y[1]), odd);
    }
    for (x, y) in x_rest.iter().zip(y_rest) {
        even = V::load(x).mul_add(V::load(y), even);
    }
    let (x_inverse_std, y_inverse_std) = (V::load(&x.inverse_std), V::load(&y.inverse_std));
    let scaled = (even + odd) * x_inverse_std;
    let r = V::splat(-1.0).max(V::splat(1.0).min(scaled * y_inverse_std));
    let slope = r.is_finite().select(scaled * x_inverse_std, r);
    (r, V::load(&y.mean) - slope * V::load(&x.mean), slope)
}
