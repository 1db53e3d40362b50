//! Many curves, read eight at a time: a lane for each curve, and a vector for each point.

use ndarray::ArrayView2;

use crate::simd::{Lanes, Pack, WIDTH};
use crate::{Error, Result};

/// A line fits any two points exactly, so a fit needs three.
const MIN_POINTS: f64 = 3.0;

/// A row for each curve, or one row that all curves share. It may have any strides.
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
    pub(crate) fn read<V: Lanes>(&self, first: usize, into: &mut [Pack]) {
        match self {
            Self::Double(view) => match view.as_slice() {
                Some(cells) if first + WIDTH <= view.nrows() && into.len() >= 2 => {
                    transpose::<V>(&cells[first * into.len()..], into);
                }
                _ => gather(view, first, into),
            },
            Self::Single(view) => gather(view, first, into),
        }
    }
}

/// Reads eight rows that are contiguous in memory.
#[inline(always)]
fn transpose<V: Lanes>(cells: &[f64], into: &mut [Pack]) {
    let points = into.len();
    let rows: [&[f64]; WIDTH] = std::array::from_fn(|lane| &cells[lane * points..][..points]);
    for pair in 0..points.div_ceil(2) {
        let point = (2 * pair).min(points - 2);
        let columns = V::transpose::<2>(std::array::from_fn(|lane| {
            rows[lane][point..].first_chunk().unwrap_or(&[0.0; 2])
        }));
        for (offset, column) in columns.into_iter().enumerate() {
            into[point + offset] = column.pack();
            V::prefetch(cells.as_ptr().wrapping_add((points + point + offset) * WIDTH));
        }
    }
}

#[inline(always)]
fn gather<T: Copy + Into<f64>>(view: &ArrayView2<T>, first: usize, into: &mut [Pack]) {
    if view.nrows() == 1 {
        for (pack, &cell) in into.iter_mut().zip(view.row(0)) {
            *pack = Pack([cell.into(); WIDTH]);
        }
        return;
    }
    for lane in 0..WIDTH {
        let row = view.row((first + lane).min(view.nrows() - 1));
        for (point, pack) in into.iter_mut().enumerate() {
            pack.0[lane] = row[point].into();
        }
    }
}

/// The curves to fit. A point is missing where its size, error or weight is NaN, or its weight is 0.
pub struct Batch<'a> {
    pub(crate) sizes: Table<'a>,
    pub(crate) errors: Table<'a>,
    pub(crate) weights: Option<Table<'a>>,
}

impl<'a> Batch<'a> {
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
    /// Whether the sizes and weights are the same as in the previous tile.
    pub same_grid: bool,
    /// Whether no point is missing.
    pub complete: bool,
    pub weighted: bool,
    pub min_error: Pack,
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
            weighted: false,
            min_error: Pack::default(),
            holds_shared_grid: false,
        }
    }

    #[inline(always)]
    pub fn read<V: Lanes>(&mut self, curves: &Batch, first: usize) {
        curves.errors.read::<V>(first, &mut self.errors);
        let all_finite = self.scan_errors::<V>();
        self.same_grid = all_finite && self.holds_shared_grid;
        if !self.same_grid {
            self.read_grid::<V>(curves, first);
            self.holds_shared_grid =
                all_finite && curves.sizes.is_shared() && curves.weights.is_none_or(|each| each.is_shared());
        }
        if !self.complete {
            fill_missing::<V>(&mut self.errors, &self.weights);
            self.scan_errors::<V>();
        }
    }

    /// Finds each curve's smallest error, and returns whether all errors are finite.
    #[inline(always)]
    fn scan_errors<V: Lanes>(&mut self) -> bool {
        let (mut lowest, mut sum) = (V::splat(f64::INFINITY), V::splat(0.0));
        for error in &self.errors {
            (lowest, sum) = (lowest.min(V::load(error)), sum + V::load(error));
        }
        self.min_error = lowest.pack();
        // One NaN or infinite error makes the sum of its lane non-finite.
        sum.is_finite().bitmask() == u8::MAX
    }

    #[inline(always)]
    fn read_grid<V: Lanes>(&mut self, curves: &Batch, first: usize) {
        curves.sizes.read::<V>(first, &mut self.sizes);
        self.weighted = curves.weights.is_some();
        match &curves.weights {
            Some(weights) => weights.read::<V>(first, &mut self.weights),
            None => self.weights.fill(Pack([1.0; WIDTH])),
        }
        let (zero, one) = (V::splat(0.0), V::splat(1.0));
        let (mut total, mut count, mut invalid) = (zero, zero, zero);
        for ((size, error), slot) in self.sizes.iter().zip(&self.errors).zip(&mut self.weights) {
            let (size, error, weight) = (V::load(size), V::load(error), V::load(slot));
            // Only NaN is unequal to itself.
            let present = size.eq(size) & error.eq(error) & zero.lt(weight.abs());
            let valid = V::splat(f64::MIN_POSITIVE).le(size.min(weight))
                & size.max(weight).is_finite()
                & error.is_finite();
            invalid = invalid | valid.select(zero, present);
            // ANDing with the mask makes a missing point count as 0.
            total = total + (weight & present);
            count = count + (one & present);
            *slot = (weight & present).pack();
        }
        let scale = (invalid | count.lt(V::splat(MIN_POINTS))).select(V::splat(f64::NAN), one / total);
        for weight in &mut self.weights {
            *weight = (V::load(weight) * scale).pack();
        }
        self.complete = count.eq(V::splat(self.errors.len() as f64)).bitmask() == u8::MAX;
        if !self.complete {
            fill_missing::<V>(&mut self.sizes, &self.weights);
        }
    }
}

/// Overwrites each point of weight 0 with the curve's last point that has a positive weight.
#[inline(always)]
pub(crate) fn fill_missing<V: Lanes>(values: &mut [Pack], weights: &[Pack]) {
    let zero = V::splat(0.0);
    let mut filler = V::splat(1.0);
    for (value, weight) in values.iter().zip(weights) {
        filler = zero.lt(V::load(weight)).select(V::load(value), filler);
    }
    for (value, weight) in values.iter_mut().zip(weights) {
        *value = zero.lt(V::load(weight)).select(V::load(value), filler).pack();
    }
}
