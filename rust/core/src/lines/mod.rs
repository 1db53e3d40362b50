//! Straight-line fits and Pearson's r, for many curves and families in one pass over the input.

mod axis;

use crate::curves::{Batch, Table, Tile};
use crate::simd::{Kernel, Lanes, Pack, WIDTH};
use crate::workers::{Workers, work};
use crate::{Error, Result};
use axis::{Axis, Column};

const POINTS_PER_TASK: usize = 1 << 15;

/// A family whose curves are straight lines on some pair of axes.
#[derive(Clone, Copy)]
pub enum Family<'a> {
    /// a + b ln n
    Log,
    /// a + b n / (n + 1)
    WeissTian,
    /// a n^b
    Power,
    /// a b^n
    Exponential,
    /// y = a + b x on axes that the caller has transformed. Without `y`, the error itself.
    Given { x: Table<'a>, y: Option<Table<'a>> },
}

impl<'a> Family<'a> {
    pub fn named(name: &str) -> Result<Self> {
        match name {
            "log" => Ok(Self::Log),
            "weiss-tian" => Ok(Self::WeissTian),
            "power" => Ok(Self::Power),
            "exponential" => Ok(Self::Exponential),
            _ => Err(Error::Name { kind: "straight-line family", found: name.into() }),
        }
    }

    fn axes(&self) -> [Axis<'a>; 2] {
        match *self {
            Self::Log => [Axis::LnSize, Axis::Error],
            Self::WeissTian => [Axis::SaturationMinusOne, Axis::Error],
            Self::Power => [Axis::LnSize, Axis::LnError],
            Self::Exponential => [Axis::Size, Axis::LnError],
            Self::Given { x, y } => [Axis::GivenX(x), y.map_or(Axis::Error, Axis::GivenY)],
        }
    }

    #[inline(always)]
    fn parameters<V: Lanes>(&self, intercept: V, slope: V) -> (V, V) {
        match self {
            Self::Log | Self::Given { .. } => (intercept, slope),
            Self::WeissTian => (intercept - slope, slope),
            Self::Power => (intercept.exp(), slope),
            Self::Exponential => (intercept.exp(), slope.exp()),
        }
    }
}

/// The output arrays. `r`, `a` and `b` have a row for each curve, and a column for each family.
pub struct Results<'a> {
    pub r: &'a mut [f64],
    pub a: &'a mut [f64],
    pub b: &'a mut [f64],
    /// The family of lowest r, or -1 where no r is negative.
    pub best: &'a mut [i64],
}

/// A flat curve has r = 0. A curve that cannot be fitted gets NaN. Each row depends on its own curve alone.
pub fn fit(curves: &Batch, families: &[Family], fits: Results, workers: &Workers) -> Result<()> {
    check(curves, families, &fits)?;
    let rows = (POINTS_PER_TASK / curves.points()).max(1).next_multiple_of(WIDTH);
    let cells = rows * families.len();
    let tasks = (fits.r.chunks_mut(cells).zip(fits.a.chunks_mut(cells)))
        .zip(fits.b.chunks_mut(cells).zip(fits.best.chunks_mut(rows)))
        .map(|((r, a), (b, best))| Results { r, a, b, best })
        .enumerate();
    let path = workers.path;
    workers.run(
        work(curves.count().saturating_mul(curves.points()), 2),
        tasks,
        || Scratch::new(curves.points(), families),
        |scratch, (task, fits)| path.run(Task { curves, families, first: task * rows, scratch, fits }),
    )
}

fn check(curves: &Batch, families: &[Family], fits: &Results) -> Result<()> {
    if families.is_empty() {
        return Err(Error::Value { name: "The count of families", found: 0.0, wanted: "one or more" });
    }
    for axis in families.iter().flat_map(Family::axes) {
        if let Axis::GivenX(table) | Axis::GivenY(table) = axis {
            curves.check_shape("A transformed axis", &table)?;
        }
    }
    for cells in [&fits.r, &fits.a, &fits.b] {
        Error::check_length("A result", cells.len(), curves.count().saturating_mul(families.len()))?;
    }
    Error::check_length("best", fits.best.len(), curves.count())
}

struct Scratch<'a> {
    tile: Tile,
    /// Families share the axes that they have in common.
    columns: Vec<Column<'a>>,
    columns_of_family: Vec<[usize; 2]>,
    /// A tile's r, a and b, each with a pack for each family.
    results: [Vec<Pack>; 3],
}

impl<'a> Scratch<'a> {
    fn new(points: usize, families: &[Family<'a>]) -> Self {
        let mut columns: Vec<Column> = Vec::new();
        let mut place = |axis: Axis<'a>| {
            columns.iter().position(|column| column.axis.is_same(&axis)).unwrap_or_else(|| {
                columns.push(Column::new(axis, points));
                columns.len() - 1
            })
        };
        let columns_of_family = families.iter().map(|family| family.axes().map(&mut place)).collect();
        let results = [(); 3].map(|()| vec![Pack::default(); families.len()]);
        Self { tile: Tile::new(points), columns, columns_of_family, results }
    }
}

struct Task<'t, 'c, 'a> {
    curves: &'t Batch<'c>,
    families: &'t [Family<'a>],
    first: usize,
    scratch: &'t mut Scratch<'a>,
    fits: Results<'t>,
}

impl Kernel for Task<'_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(mut self) {
        for row in (0..self.fits.best.len()).step_by(WIDTH) {
            let Scratch { tile, columns, .. } = self.scratch;
            tile.read::<V>(self.curves, self.first + row);
            for column in columns {
                column.read::<V>(tile, self.first + row);
            }
            self.fit_tile::<V>(row);
        }
    }
}

impl Task<'_, '_, '_> {
    #[inline(always)]
    fn fit_tile<V: Lanes>(&mut self, row: usize) {
        let Scratch { columns, columns_of_family, results, .. } = self.scratch;
        let (mut lowest, mut best) = (V::splat(0.0), V::splat(-1.0));
        for (index, (family, &[x, y])) in self.families.iter().zip(&*columns_of_family).enumerate() {
            let (r, intercept, slope) = axis::regress::<V>(&columns[x], &columns[y]);
            let (a, b) = family.parameters(intercept, slope);
            best = r.lt(lowest).select(V::splat(index as f64), best);
            lowest = r.min(lowest);
            (results[0][index], results[1][index], results[2][index]) = (r.pack(), a.pack(), b.pack());
        }
        let first = row * self.families.len();
        write_rows(&results[0], &mut self.fits.r[first..]);
        write_rows(&results[1], &mut self.fits.a[first..]);
        write_rows(&results[2], &mut self.fits.b[first..]);
        for (cell, index) in self.fits.best[row..].iter_mut().zip(best.pack().0) {
            *cell = index as i64;
        }
    }
}

/// Writes a row for each lane, as far as there is room, with a cell for each pack.
#[inline(always)]
fn write_rows(packs: &[Pack], cells: &mut [f64]) {
    // Last's four families are the usual case, and with fixed lengths the compiler shuffles whole vectors.
    if let ([a, b, c, d], Some(rows)) = (packs, cells.as_chunks_mut::<4>().0.first_chunk_mut::<WIDTH>()) {
        for (lane, row) in rows.iter_mut().enumerate() {
            *row = [a.0[lane], b.0[lane], c.0[lane], d.0[lane]];
        }
        return;
    }
    for (lane, row) in cells.chunks_mut(packs.len()).take(WIDTH).enumerate() {
        row.iter_mut().zip(packs).for_each(|(cell, pack)| *cell = pack.0[lane]);
    }
}

#[cfg(test)]
mod tests;
