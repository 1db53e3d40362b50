//! Lower bounds on the total cost over blocks of sizes. They assume nothing of the curves' shapes.
//!
//! A block keeps, for each term, a parabola that lies under it: its chord, bent to meet the term at the
//! middle, and lowered until no point is below it. The priced sum of those parabolas lies under the cost.

use super::{Prices, Terms};
use crate::simd::{Lanes, Pack, WIDTH, padded};

/// More than the rounding of a parabola's construction and of a priced sum, relative to the largest term.
const ROUNDING: f64 = 32.0 * f64::EPSILON;

/// A lower bound on one term, a parabola, for each of eight blocks.
#[derive(Clone, Copy)]
struct LowerBound {
    start: Pack,
    end: Pack,
    /// How far the parabola's middle lies below the chord; never negative.
    depth: Pack,
    minimum: Pack,
}

/// The same for eight parts of each block.
struct PartBounds<'a, V> {
    /// Sizes and values at the parts' starts, and at their ends unless the parts are points.
    endpoints: &'a [(&'a Parts<V>, &'a Parts<V>)],
    depths: Option<&'a Parts<V>>,
    minima: &'a Parts<V>,
}

/// Eight blocks side by side. Where there are fewer, the last is repeated with a first size of NaN.
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub first_size: Pack,
    last_size: Pack,
    seconds: LowerBound,
    errors: LowerBound,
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
            seconds: PartBounds { endpoints: &[(&sizes, &seconds)], depths: None, minima: &seconds }.join(),
            errors: PartBounds { endpoints: &[(&sizes, &errors)], depths: None, minima: &errors }.join(),
        }
    }

    #[inline(always)]
    pub fn over_nodes<V: Lanes>(children: &[Self]) -> Self {
        let (first, last) = (parts!(children, first_size), parts!(children, last_size));
        macro_rules! joined {
            ($term:ident) => {
                PartBounds {
                    endpoints: &[
                        (&first, &parts!(children, $term.start)),
                        (&last, &parts!(children, $term.end)),
                    ],
                    depths: Some(&parts!(children, $term.depth)),
                    minima: &parts!(children, $term.minimum),
                }
                .join()
            };
        }
        Self {
            first_size: first_sizes(first[0], children.len()),
            last_size: last[WIDTH - 1].pack(),
            seconds: joined!(seconds),
            errors: joined!(errors),
        }
    }

    /// No size in a block costs less. NaN where there is no block.
    #[inline(always)]
    pub fn bounds<V: Lanes>(&self, prices: &Prices) -> V {
        let Self { first_size, last_size, seconds, errors } = self;
        let (zero, per_example) = (V::splat(0.0), V::splat(prices.per_example * (1.0 - ROUNDING)));
        let start = priced(prices, V::load(first_size) * per_example, &seconds.start, &errors.start);
        let end = priced(prices, V::load(last_size) * per_example, &seconds.end, &errors.end);
        let depth = priced(prices, zero, &seconds.depth, &errors.depth);
        // A parabola dips below its lower end only if its depth is over a quarter of its rise.
        let dip = zero.max((end - start).abs().mul_add(V::splat(-0.25), depth));
        // After an overflow the parabola means nothing. Infinity times 0 makes it NaN, which `max` ignores.
        let fixed = (start + end).mul_add(zero, V::splat(prices.fixed));
        // Rounding is monotonic, so this one needs no margin. It is what rules out a plateau of ties.
        let corner = prices.costs(V::load(first_size), V::load(&seconds.minimum), V::load(&errors.minimum));
        (start.min(end) - dip + fixed).max(corner)
    }
}

#[inline(always)]
fn priced<V: Lanes>(prices: &Prices, examples: V, seconds: &Pack, errors: &Pack) -> V {
    let cpu = V::load(seconds).mul_add(V::splat(prices.per_cpu_second), examples);
    V::load(errors).mul_add(V::splat(prices.stake), cpu)
}

impl<V: Lanes> PartBounds<'_, V> {
    #[inline(always)]
    fn join(self) -> LowerBound {
        let (zero, one) = (V::splat(0.0), V::splat(1.0));
        let ((first_sizes, starts), (last_sizes, ends)) =
            (self.endpoints[0], self.endpoints[self.endpoints.len() - 1]);
        let (origin, start, rise) = (first_sizes[0], starts[0], ends[WIDTH - 1] - starts[0]);
        let per_size = one / (last_sizes[WIDTH - 1] - origin).max(one);
        // Any depth would be safe, since `shift` makes up for it.
        let middle = (first_sizes[WIDTH / 2] - origin) * per_size;
        let below_chord = rise.mul_add(middle, start) - starts[WIDTH / 2];
        let curvature = (below_chord / (middle * (one - middle)).max(V::splat(0.125))).max(zero);
        let depth = curvature * V::splat(0.25);
        let (mut shift, mut largest, mut minimum) = (zero, curvature, V::splat(f64::INFINITY));
        for part in 0..WIDTH {
            let mut extra_depth = zero;
            if let Some(depths) = self.depths {
                let share = (last_sizes[part] - first_sizes[part]) * per_size;
                extra_depth = (depths[part] - depth * share * share).max(zero);
                largest = depths[part].max(largest);
            }
            for (sizes, values) in self.endpoints {
                let along = (sizes[part] - origin) * per_size;
                let height = curvature.mul_add(along - one, rise).mul_add(along, start);
                shift = (height - values[part] + extra_depth).max(shift);
                largest = values[part].abs().max(largest);
            }
            minimum = self.minima[part].min(minimum);
        }
        // The mask adds a margin for underflow, except where the term is 0 throughout.
        let start =
            start - shift - largest * V::splat(ROUNDING) - (V::splat(f64::MIN_POSITIVE) & zero.lt(largest));
        LowerBound {
            start: start.pack(),
            end: (start + rise).pack(),
            depth: depth.pack(),
            minimum: minimum.pack(),
        }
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
