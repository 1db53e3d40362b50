//! The axes on which curves become straight, and the regression of one on another.

use std::mem::discriminant;

use crate::curves::{Table, Tile, fill_missing};
use crate::simd::{Lanes, Pack};

#[derive(Clone, Copy)]
pub(super) enum Axis<'a> {
    Size,
    LnSize,
    /// n / (n + 1) - 1, which keeps the digits that n / (n + 1) loses for large n.
    SaturationLessOne,
    Error,
    /// An error of 0 counts as half the curve's least positive error, so that the unit is immaterial.
    LnError,
    Given(Table<'a>),
}

impl Axis<'_> {
    pub fn is_same(&self, other: &Self) -> bool {
        discriminant(self) == discriminant(other) && !matches!(self, Self::Given(_))
    }

    fn follows_grid(&self) -> bool {
        match self {
            Self::Size | Self::LnSize | Self::SaturationLessOne => true,
            Self::Error | Self::LnError => false,
            Self::Given(table) => table.is_shared(),
        }
    }
}

/// Eight curves' values on one axis.
pub(super) struct Column<'a> {
    pub axis: Axis<'a>,
    centred: Vec<Pack>,
    weighted: Vec<Pack>,
    mean: Pack,
    variance: Pack,
}

impl<'a> Column<'a> {
    pub fn new(axis: Axis<'a>, points: usize) -> Self {
        let centred = vec![Pack::default(); points];
        Self { axis, weighted: centred.clone(), centred, mean: Pack::default(), variance: Pack::default() }
    }

    #[inline(always)]
    pub fn read<V: Lanes>(&mut self, tile: &Tile, first: usize) {
        if tile.same_grid && self.axis.follows_grid() {
            return;
        }
        let values = &mut self.centred;
        match &self.axis {
            Axis::Size => values.copy_from_slice(&tile.sizes),
            Axis::LnSize => {
                for (value, size) in values.iter_mut().zip(&tile.sizes) {
                    *value = V::load(size).ln().pack();
                }
            }
            Axis::SaturationLessOne => {
                for (value, size) in values.iter_mut().zip(&tile.sizes) {
                    *value = (V::splat(-1.0) / (V::load(size) + V::splat(1.0))).pack();
                }
            }
            Axis::Error => values.copy_from_slice(&tile.errors),
            Axis::LnError => ln_errors::<V>(&tile.errors, values),
            Axis::Given(table) => {
                table.read(first, values);
                if !tile.complete {
                    fill_missing::<V>(values, &tile.weights);
                }
            }
        }
        self.centre::<V>(&tile.weights);
    }

    #[inline(always)]
    fn centre<V: Lanes>(&mut self, weights: &[Pack]) {
        // Measured from one of its own points, a flat curve is exactly 0.
        let origin = V::load(&self.centred[0]);
        let mut offset = V::splat(0.0);
        for (value, weight) in self.centred.iter().zip(weights) {
            offset = (V::load(value) - origin).mul_add(V::load(weight), offset);
        }
        let mut variance = V::splat(0.0);
        for ((value, weighted), weight) in self.centred.iter_mut().zip(&mut self.weighted).zip(weights) {
            let centred = V::load(value) - origin - offset;
            let product = centred * V::load(weight);
            variance = product.mul_add(centred, variance);
            (*value, *weighted) = (centred.pack(), product.pack());
        }
        (self.mean, self.variance) = ((origin + offset).pack(), variance.pack());
    }
}

#[inline(always)]
fn ln_errors<V: Lanes>(errors: &[Pack], into: &mut [Pack]) {
    let (zero, infinity, tiny) = (V::splat(0.0), V::splat(f64::INFINITY), V::splat(f64::MIN_POSITIVE));
    let (mut least_positive, mut negative) = (infinity, zero);
    for error in errors {
        let error = V::load(error);
        least_positive = least_positive.min(zero.lt(error).select(error, infinity));
        negative = negative | error.lt(zero);
    }
    let floor = ((least_positive * V::splat(0.5)) & least_positive.lt(infinity)).max(tiny);
    for (value, error) in into.iter_mut().zip(errors) {
        *value = V::load(error).max(floor).ln().pack();
    }
    into[0] = negative.select(V::splat(f64::NAN), V::load(&into[0])).pack();
}

/// Pearson's r, the intercept and the slope.
#[inline(always)]
pub(super) fn regress<V: Lanes>(x: &Column, y: &Column) -> (V, V, V) {
    let (zero, one) = (V::splat(0.0), V::splat(1.0));
    let mut covariance = zero;
    for (x, y) in x.weighted.iter().zip(&y.centred) {
        covariance = V::load(x).mul_add(V::load(y), covariance);
    }
    let (x_variance, y_variance) = (V::load(&x.variance), V::load(&y.variance));
    let fitted = zero.lt(x_variance) & x_variance.is_finite() & y_variance.is_finite();
    let slope = fitted.select(covariance / x_variance, V::splat(f64::NAN));
    let r = y_variance.eq(zero).select(slope * zero, slope * (x_variance / y_variance).sqrt());
    (V::splat(-1.0).max(one.min(r)), V::load(&y.mean) - slope * V::load(&x.mean), slope)
}
