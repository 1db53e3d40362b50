//! Lower bounds on the total cost over blocks of sizes. They assume nothing of the curves' shapes.
//!
//! A block keeps, for each term, a line that lies under it: its chord, less its deepest dip. The priced
//! sum of those lines is a line under the cost, and is lowest at one of the block's ends.

use super::terms::padded;
use super::{Prices, Terms};
use crate::simd::{Lanes, Pack, WIDTH};

/// More than the rounding of a line's construction and of a priced sum, relative to the largest term.
const ROUNDING: f64 = 16.0 * f64::EPSILON;

/// One term under each of eight blocks.
#[derive(Clone, Copy)]
struct Underside {
    start: Pack,
    end: Pack,
    least: Pack,
}

/// Eight blocks side by side. Where there are fewer, the last is repeated with a first size of NaN.
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub first_size: Pack,
    last_size: Pack,
    seconds: Underside,
    errors: Underside,
}

/// Eight parts of eight blocks: a vector for each part, and a lane for each block.
type Parts<V> = [V; WIDTH];

macro_rules! parts {
    ($children:expr, $($field:ident).+) => {
        V::transpose(std::array::from_fn(|lane| &$children[lane.min($children.len() - 1)].$($field).+.0))
    };
}

impl Node {
    /// Over the 64 sizes from `first`.
    #[inline(always)]
    pub fn over_sizes<V: Lanes>(terms: &Terms, first: usize) -> Self {
        let sizes = points::<V>(&terms.sizes[first..]);
        let (seconds, errors) = (points(&terms.seconds[first..]), points(&terms.errors[first..]));
        Self {
            first_size: first_sizes(sizes[0], (terms.sizes.len() - first).div_ceil(WIDTH)),
            last_size: sizes[WIDTH - 1].pack(),
            seconds: Underside::under(&[(&sizes, &seconds)], &seconds),
            errors: Underside::under(&[(&sizes, &errors)], &errors),
        }
    }

    #[inline(always)]
    pub fn over_nodes<V: Lanes>(children: &[Self]) -> Self {
        let (first, last) = (parts!(children, first_size), parts!(children, last_size));
        Self {
            first_size: first_sizes(first[0], children.len()),
            last_size: last[WIDTH - 1].pack(),
            seconds: Underside::under(
                &[(&first, &parts!(children, seconds.start)), (&last, &parts!(children, seconds.end))],
                &parts!(children, seconds.least),
            ),
            errors: Underside::under(
                &[(&first, &parts!(children, errors.start)), (&last, &parts!(children, errors.end))],
                &parts!(children, errors.least),
            ),
        }
    }

    /// No size in a block costs less. NaN where there is no block.
    #[inline(always)]
    pub fn bounds<V: Lanes>(&self, prices: &Prices) -> V {
        let Self { first_size, last_size, seconds, errors } = self;
        let (first_size, last_size, shrink) =
            (V::load(first_size), V::load(last_size), V::splat(1.0 - ROUNDING));
        let start = prices.costs(first_size * shrink, V::load(&seconds.start), V::load(&errors.start));
        let end = prices.costs(last_size * shrink, V::load(&seconds.end), V::load(&errors.end));
        // Rounding is monotonic, so this one needs no margin. It is what rules out a plateau of ties.
        let corner = prices.costs(first_size, V::load(&seconds.least), V::load(&errors.least));
        // After an overflow the line means nothing, and `max` passes over the NaN that this makes of it.
        (start + end).mul_add(V::splat(0.0), start.min(end)).max(corner)
    }
}

impl Underside {
    /// A line under all the corners, which are pairs of sizes and values.
    #[inline(always)]
    fn under<V: Lanes>(corners: &[(&Parts<V>, &Parts<V>)], leasts: &Parts<V>) -> Self {
        let ((first_sizes, starts), (last_sizes, ends)) = (corners[0], corners[corners.len() - 1]);
        let (origin, start, end, zero) = (first_sizes[0], starts[0], ends[WIDTH - 1], V::splat(0.0));
        let slope = (end - start) / (last_sizes[WIDTH - 1] - origin).max(V::splat(1.0));
        let (mut dip, mut largest, mut least) = (zero, zero, V::splat(f64::INFINITY));
        for part in 0..WIDTH {
            for (sizes, values) in corners {
                dip = (slope.mul_add(sizes[part] - origin, start) - values[part]).max(dip);
                largest = values[part].abs().max(largest);
            }
            least = leasts[part].min(least);
        }
        let drop = dip + largest * V::splat(ROUNDING) + (V::splat(f64::MIN_POSITIVE) & zero.lt(largest));
        Self { start: (start - drop).pack(), end: (end - drop).pack(), least: least.pack() }
    }
}

#[inline(always)]
fn first_sizes<V: Lanes>(sizes: V, blocks: usize) -> Pack {
    V::positions().lt(V::splat(blocks as f64)).select(sizes, V::splat(f64::NAN)).pack()
}

#[inline(always)]
fn points<V: Lanes>(values: &[f64]) -> Parts<V> {
    let spare;
    let (rows, _) = match values.first_chunk() {
        Some(values) => values,
        None => {
            spare = padded::<{ WIDTH * WIDTH }>(values);
            &spare
        }
    }
    .as_chunks();
    V::transpose(std::array::from_fn(|lane| &rows[lane]))
}
