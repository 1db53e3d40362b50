//! Many curves, read eight at a time: a lane for each curve, and a vector for each point.

use ndarray::ArrayView2;

use crate::simd::{Lanes, Pack, WIDTH};
use crate::{Error, Result};

/// A fit through fewer points says nothing.
const LEAST_POINTS: f64 = 3.0;

/// A row for each curve, or one row that all share; with any strides.
#[derive(Clone, Copy)]
pub enum Table<'a> {
    Double(ArrayView2<'a, f64>),
    Single(ArrayView2<'a, f32>),
}

impl Table<'_> {
    pub fn shape(&self) -> (usize, usize) {
        match self {
            Self::Double(view) => view.dim(),
            Self::Single(view) => view.dim(),
        }
    }

    pub(crate) fn is_shared(&self) -> bool {
        self.shape().0 == 1
    }

    /// Reads the rows from `first` on. Lanes past the end repeat the last row.
    #[inline(always)]
    pub(crate) fn read(&self, first: usize, into: &mut [Pack]) {
        match self {
            Self::Double(view) => transpose(view, first, into),
            Self::Single(view) => transpose(view, first, into),
        }
    }
}

#[inline(always)]
fn transpose<T: Copy + Into<f64>>(view: &ArrayView2<T>, first: usize, into: &mut [Pack]) {
    for lane in 0..WIDTH {
        let row = view.row((first + lane).min(view.nrows() - 1));
        for (point, pack) in into.iter_mut().enumerate() {
            pack.0[lane] = row[point].into();
        }
    }
}

/// A point is missing where its size, error or weight is NaN, or its weight is 0.
pub struct Curves<'a> {
    pub(crate) sizes: Table<'a>,
    pub(crate) errors: Table<'a>,
    pub(crate) weights: Option<Table<'a>>,
}

impl<'a> Curves<'a> {
    pub fn new(sizes: Table<'a>, errors: Table<'a>, weights: Option<Table<'a>>) -> Result<Self> {
        let curves = Self { sizes, errors, weights };
        if curves.points() == 0 {
            return Err(Error::Value { name: "The count of points", found: 0.0, wanted: "three or more" });
        }
        curves.check_shape("n", &sizes)?;
        weights.map_or(Ok(()), |weights| curves.check_shape("weights", &weights))?;
        Ok(curves)
    }

    pub fn count(&self) -> usize {
        self.errors.shape().0
    }

    pub(crate) fn points(&self) -> usize {
        self.errors.shape().1
    }

    pub(crate) fn check_shape(&self, name: &'static str, table: &Table) -> Result<()> {
        let (rows, points) = table.shape();
        if points == self.points() && (rows == 1 || rows == self.count()) {
            return Ok(());
        }
        Err(Error::Shape { name, found: vec![rows, points], wanted: vec![self.count(), self.points()] })
    }
}

/// Eight curves. A missing point has weight 0 and repeats a present one, so that kernels need no masks.
pub(crate) struct Tile {
    pub sizes: Vec<Pack>,
    pub errors: Vec<Pack>,
    /// They sum to 1, or are NaN for a curve that cannot be fitted.
    pub weights: Vec<Pack>,
    /// Whether sizes and weights are just what they were in the last tile.
    pub same_grid: bool,
    pub complete: bool,
    holds_shared_grid: bool,
}

impl Tile {
    pub fn new(points: usize) -> Self {
        let column = vec![Pack::default(); points];
        Self {
            sizes: column.clone(),
            errors: column.clone(),
            weights: column,
            same_grid: false,
            complete: false,
            holds_shared_grid: false,
        }
    }

    #[inline(always)]
    pub fn read<V: Lanes>(&mut self, curves: &Curves, first: usize) {
        curves.errors.read(first, &mut self.errors);
        let mut finite = V::splat(0.0).eq(V::splat(0.0));
        for error in &self.errors {
            finite = finite & V::load(error).is_finite();
        }
        let all_finite = finite.bits() == u8::MAX;
        self.same_grid = all_finite && self.holds_shared_grid;
        if !self.same_grid {
            self.read_grid::<V>(curves, first);
            self.holds_shared_grid =
                all_finite && curves.sizes.is_shared() && curves.weights.is_none_or(|each| each.is_shared());
        }
        if !self.complete {
            fill_missing::<V>(&mut self.errors, &self.weights);
        }
    }

    #[inline(always)]
    fn read_grid<V: Lanes>(&mut self, curves: &Curves, first: usize) {
        curves.sizes.read(first, &mut self.sizes);
        match &curves.weights {
            Some(weights) => weights.read(first, &mut self.weights),
            None => self.weights.fill(Pack([1.0; WIDTH])),
        }
        let (zero, one) = (V::splat(0.0), V::splat(1.0));
        let (mut total, mut count, mut spoilt) = (zero, zero, zero);
        for ((size, error), slot) in self.sizes.iter().zip(&self.errors).zip(&mut self.weights) {
            let (size, error, weight) = (V::load(size), V::load(error), V::load(slot));
            let present = size.eq(size) & error.eq(error) & zero.lt(weight.abs());
            let sound = V::splat(f64::MIN_POSITIVE).le(size.min(weight))
                & size.max(weight).is_finite()
                & error.is_finite();
            spoilt = spoilt | sound.select(zero, present);
            total = total + (weight & present);
            count = count + (one & present);
            *slot = (weight & present).pack();
        }
        let scale = (spoilt | count.lt(V::splat(LEAST_POINTS))).select(V::splat(f64::NAN), one / total);
        for weight in &mut self.weights {
            *weight = (V::load(weight) * scale).pack();
        }
        self.complete = count.eq(V::splat(self.errors.len() as f64)).bits() == u8::MAX;
        if !self.complete {
            fill_missing::<V>(&mut self.sizes, &self.weights);
        }
    }
}

/// Overwrites each point of no weight with the curve's last point that has some.
#[inline(always)]
pub(crate) fn fill_missing<V: Lanes>(values: &mut [Pack], weights: &[Pack]) {
    let zero = V::splat(0.0);
    let mut stand_in = V::splat(1.0);
    for (value, weight) in values.iter().zip(weights) {
        stand_in = zero.lt(V::load(weight)).select(V::load(value), stand_in);
    }
    for (value, weight) in values.iter_mut().zip(weights) {
        *value = zero.lt(V::load(weight)).select(V::load(value), stand_in).pack();
    }
}
