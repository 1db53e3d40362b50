//! Least squares for families that level off: error = floor + amplitude * decay(n).
//!
//! This is variable projection. Given the decay's one to three nonlinear parameters, `theta`, the floor and
//! the amplitude have a closed form. `theta` is scanned coarsely, and then refined from the best start of
//! each region. So the caller gives no start values, and no fit diverges.

mod general_weiss_tian;
mod m4;
mod mmf;
mod power;
mod projection;
mod solver;

use crate::curves::{Batch, Tile};
use crate::simd::{Kernel, Lanes, WIDTH};
use crate::workers::{Workers, work};
use crate::{Error, Result};
use projection::{Projection, Summary};

const POINTS_PER_TASK: usize = 1 << 10;

/// a to e. Those that a family lacks are NaN.
const PARAMETERS: usize = 5;
const MAX_NONLINEAR: usize = 3;
/// Pearson's r between fit and curve, negative if the fit falls; then the parameters.
pub const RESULTS: usize = 1 + PARAMETERS;

#[derive(Debug, Clone, Copy)]
pub enum Family {
    /// a + b n^-c
    Power,
    /// a + b n / (n + c)
    GeneralWeissTian,
    /// (a b + c n^d) / (b + n^d)
    Mmf,
    /// a + b / (d + n^c)
    Rectified,
    /// a + (e - a) u, where u / (1 - u)^d = b n^-c
    M4,
}

impl Family {
    pub fn named(name: &str) -> Result<Self> {
        match name {
            "floored-power" => Ok(Self::Power),
            "general-weiss-tian" => Ok(Self::GeneralWeissTian),
            "mmf" => Ok(Self::Mmf),
            "rectified" => Ok(Self::Rectified),
            "m4" => Ok(Self::M4),
            _ => Err(Error::Name { kind: "family with a floor", found: name.into() }),
        }
    }
}

/// The nonlinear part of a family.
trait Decay<const DIM: usize> {
    /// The starts are grouped into regions. Each is refined separately, as each may have a local minimum.
    const STARTS_PER_REGION: usize;

    fn regions(bounded: bool) -> usize;
    fn start<V: Lanes>(region: usize, index: usize, summary: &Summary<V>) -> [V; DIM];
    /// The lower and upper bound of each nonlinear parameter.
    fn range<V: Lanes>(summary: &Summary<V>) -> [(V, V); DIM];
    /// The decay, within (0, 1], and its derivatives. `ln_size` is measured from the middle size.
    fn at<V: Lanes>(ln_size: V, theta: &[V; DIM], summary: &Summary<V>) -> (V, [V; DIM]);
    fn parameters<V: Lanes>(
        floor: V,
        amplitude: V,
        theta: &[V; DIM],
        summary: &Summary<V>,
    ) -> [V; PARAMETERS];
}

/// Writes the first `columns` of each curve's [`RESULTS`]. A `bounded` fit levels off at 0 or above.
pub fn fit(
    curves: &Batch,
    family: Family,
    bounded: bool,
    results: &mut [f64],
    columns: usize,
    workers: &Workers,
) -> Result<()> {
    if !(1..=RESULTS).contains(&columns) {
        return Err(Error::Shape { name: "A row of results", found: vec![columns], wanted: vec![RESULTS] });
    }
    Error::check_length("The results", results.len(), curves.count().saturating_mul(columns))?;
    let rows = (POINTS_PER_TASK / curves.points()).max(1).next_multiple_of(WIDTH);
    let path = workers.path;
    workers.run(
        work(curves.count().saturating_mul(curves.points()), 100),
        results.chunks_mut(rows * columns).enumerate(),
        || (Tile::new(curves.points()), Projection::default()),
        |(tile, projection), (task, results)| {
            path.run(Task {
                curves,
                family,
                bounded,
                first: task * rows,
                tile,
                projection,
                results,
                columns,
            });
        },
    )
}

struct Task<'t, 'c> {
    curves: &'t Batch<'c>,
    family: Family,
    bounded: bool,
    first: usize,
    tile: &'t mut Tile,
    projection: &'t mut Projection,
    results: &'t mut [f64],
    columns: usize,
}

impl Kernel for Task<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        for (index, rows) in self.results.chunks_mut(WIDTH * self.columns).enumerate() {
            self.tile.read::<V>(self.curves, self.first + index * WIDTH);
            let summary = self.projection.read::<V>(self.tile, self.bounded);
            let columns = match self.family {
                Family::Power => solver::solve::<V, power::Power, 1>(self.projection, &summary),
                Family::GeneralWeissTian => {
                    solver::solve::<V, general_weiss_tian::GeneralWeissTian, 1>(self.projection, &summary)
                }
                Family::Mmf | Family::Rectified => {
                    let fit = solver::solve::<V, mmf::Mmf, 2>(self.projection, &summary);
                    if matches!(self.family, Family::Rectified) { mmf::as_rectified(fit) } else { fit }
                }
                Family::M4 => solver::solve::<V, m4::M4, 3>(self.projection, &summary),
            };
            for (column, values) in columns.into_iter().enumerate().take(self.columns) {
                for (row, value) in rows.chunks_mut(self.columns).zip(values.pack().0) {
                    row[column] = value;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests;
