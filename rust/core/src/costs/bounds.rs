//! Lower bounds on the total cost over blocks of sizes. They assume nothing of the curves' shapes.
//!
//! A block keeps, for each term, a parabola that lies under it: its chord, sagging as the term does at the
//! middle, and lowered until no point is below it. The priced sum of those parabolas lies under the cost.

use super::{Prices, Terms};
use crate::simd::{Lanes, Pack, WIDTH, padded};

/// More than the rounding of a parabola's construction and of a priced sum, relative to the largest term.
const ROUNDING: f64 = 32.0 * f64::EPSILON;

/// One term under each of eight blocks.
#[derive(Clone, Copy)]
struct Underside {
    start: Pack,
    end: Pack,
    /// How far the middle hangs below the chord; never negative.
    sag: Pack,
    least: Pack,
}

/// The same for eight parts of each block.
struct PartUndersides<'a, V> {
    /// Sizes and values at the parts' starts, and at their ends unless the parts are points.
    corners: &'a [(&'a Parts<V>, &'a Parts<V>)],
    sags: Option<&'a Parts<V>>,
    leasts: &'a Parts<V>,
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
            seconds: PartUndersides { corners: &[(&sizes, &seconds)], sags: None, leasts: &seconds }.join(),
            errors: PartUndersides { corners: &[(&sizes, &errors)], sags: None, leasts: &errors }.join(),
        }
    }

    #[inline(always)]
    pub fn over_nodes<V: Lanes>(children: &[Self]) -> Self {
        let (first, last) = (parts!(children, first_size), parts!(children, last_size));
        macro_rules! joined {
            ($term:ident) => {
                PartUndersides {
                    corners: &[
                        (&first, &parts!(children, $term.start)),
                        (&last, &parts!(children, $term.end)),
                    ],
                    sags: Some(&parts!(children, $term.sag)),
                    leasts: &parts!(children, $term.least),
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
        let sag = priced(prices, zero, &seconds.sag, &errors.sag);
        // A parabola dips below its lower end only if it sags by over a quarter of its rise.
        let dip = zero.max((end - start).abs().mul_add(V::splat(-0.25), sag));
        // After an overflow the parabola means nothing. This makes it NaN, which `max` passes over.
        let fixed = (start + end).mul_add(zero, V::splat(prices.fixed));
        // Rounding is monotonic, so this one needs no margin. It is what rules out a plateau of ties.
        let corner = prices.costs(V::load(first_size), V::load(&seconds.least), V::load(&errors.least));
        (start.min(end) - dip + fixed).max(corner)
    }
}

#[inline(always)]
fn priced<V: Lanes>(prices: &Prices, examples: V, seconds: &Pack, errors: &Pack) -> V {
    let cpu = V::load(seconds).mul_add(V::splat(prices.per_cpu_second), examples);
    V::load(errors).mul_add(V::splat(prices.stake), cpu)
}

impl<V: Lanes> PartUndersides<'_, V> {
    #[inline(always)]
    fn join(self) -> Underside {
        let (zero, one) = (V::splat(0.0), V::splat(1.0));
        let ((first_sizes, starts), (last_sizes, ends)) =
            (self.corners[0], self.corners[self.corners.len() - 1]);
        let (origin, start, rise) = (first_sizes[0], starts[0], ends[WIDTH - 1] - starts[0]);
        let per_size = one / (last_sizes[WIDTH - 1] - origin).max(one);
        // Any sag would be safe, since `drop` makes up for it.
        let middle = (first_sizes[WIDTH / 2] - origin) * per_size;
        let below_chord = rise.mul_add(middle, start) - starts[WIDTH / 2];
        let bend = (below_chord / (middle * (one - middle)).max(V::splat(0.125))).max(zero);
        let sag = bend * V::splat(0.25);
        let (mut drop, mut largest, mut least) = (zero, bend, V::splat(f64::INFINITY));
        for part in 0..WIDTH {
            let mut deeper_sag = zero;
            if let Some(sags) = self.sags {
                let share = (last_sizes[part] - first_sizes[part]) * per_size;
                deeper_sag = (sags[part] - sag * share * share).max(zero);
                largest = sags[part].max(largest);
            }
            for (sizes, values) in self.corners {
                let along = (sizes[part] - origin) * per_size;
                let height = bend.mul_add(along - one, rise).mul_add(along, start);
                drop = (height - values[part] + deeper_sag).max(drop);
                largest = values[part].abs().max(largest);
            }
            least = self.leasts[part].min(least);
        }
        let start =
            start - drop - largest * V::splat(ROUNDING) - (V::splat(f64::MIN_POSITIVE) & zero.lt(largest));
        Underside { start: start.pack(), end: (start + rise).pack(), sag: sag.pack(), least: least.pack() }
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
