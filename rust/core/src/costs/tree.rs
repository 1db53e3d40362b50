//! A tree of lower bounds on the total cost over a grid. It assumes nothing of the curves' shapes.
//!
//! A block of sizes keeps, for each term, a line that lies under it: its chord, less its deepest dip. The
//! priced sum of those lines is a line under the cost, and is lowest at one of the block's ends.

use super::{Choice, Prices, Terms};
use crate::simd::{Lanes, Pack, WIDTH};

/// More than the rounding of a line's construction and of a priced sum, relative to the largest term.
const ROUNDING: f64 = 16.0 * f64::EPSILON;
const MOST_LEVELS: usize = 22;

/// One term under each of eight blocks.
#[derive(Clone, Copy, Default)]
struct Underside {
    start: Pack,
    end: Pack,
    least: Pack,
}

/// Eight blocks side by side. The last is repeated where there are fewer.
#[derive(Clone, Copy, Default)]
struct Node {
    first_size: Pack,
    last_size: Pack,
    seconds: Underside,
    errors: Underside,
}

/// Eight sizes side by side.
#[derive(Clone, Copy, Default)]
struct Leaf {
    sizes: Pack,
    seconds: Pack,
    errors: Pack,
}

pub(super) struct Tree {
    leaves: Vec<Leaf>,
    /// From the leaves' parents up to the root.
    levels: Vec<Vec<Node>>,
}

/// What a walk does at the sizes that it cannot rule out.
pub(super) trait Visitor {
    /// The choice to beat.
    fn rival(&self) -> Choice;
    /// `first` is the position in the grid of the first of the eight.
    fn visit<V: Lanes>(&mut self, first: usize, sizes: &Pack, costs: V);
}

/// Where a walk stands at each level. Reused, to spare each scenario the clearing of it.
#[derive(Default)]
pub(super) struct Trail {
    bounds: [Pack; MOST_LEVELS],
    open: [u8; MOST_LEVELS],
}

impl Tree {
    /// `terms` has at least one size.
    pub fn new(terms: Terms) -> Self {
        let leaves: Vec<_> = (terms.sizes.chunks(WIDTH).zip(terms.seconds.chunks(WIDTH)))
            .zip(terms.errors.chunks(WIDTH))
            .map(|((sizes, seconds), errors)| Leaf {
                sizes: padded(sizes),
                seconds: padded(seconds),
                errors: padded(errors),
            })
            .collect();
        let mut levels = vec![parents(&leaves, |leaf| {
            let points = |values| Underside { start: values, end: values, least: values };
            Node {
                first_size: leaf.sizes,
                last_size: leaf.sizes,
                seconds: points(leaf.seconds),
                errors: points(leaf.errors),
            }
        })];
        while let Some(nodes) = levels.last().filter(|nodes| nodes.len() > 1) {
            levels.push(parents(nodes, |node| *node));
        }
        Self { leaves, levels }
    }

    /// Visits every leaf that might beat the visitor's rival, the most promising first.
    #[inline(always)]
    pub fn walk<V: Lanes>(&self, prices: &Prices, trail: &mut Trail, visitor: &mut impl Visitor) {
        let top = self.levels.len() - 1;
        let (mut level, mut index) = (top, 0);
        let mut entering = true;
        loop {
            let node = &self.levels[level][index];
            if entering {
                let below = if level == 0 { self.leaves.len() } else { self.levels[level - 1].len() };
                trail.open[level] = u8::MAX >> (WIDTH - (below - index * WIDTH).min(WIDTH));
                trail.bounds[level] = node.bounds::<V>(prices).pack();
            }
            let (bounds, rival) = (V::load(&trail.bounds[level]), visitor.rival());
            let promising = bounds.lt(V::splat(rival.cost))
                | (bounds.le(V::splat(rival.cost)) & V::load(&node.first_size).lt(V::splat(rival.size)));
            let open = trail.open[level] & promising.bits();
            entering = false;
            if open == 0 {
                if level == top {
                    return;
                }
                (level, index) = (level + 1, index / WIDTH);
                continue;
            }
            let lane = lowest_lane(&trail.bounds[level], open);
            trail.open[level] = open & !(1 << lane);
            let child = index * WIDTH + lane;
            if level == 0 {
                let Leaf { sizes, seconds, errors } = &self.leaves[child];
                visitor.visit(
                    child * WIDTH,
                    sizes,
                    prices.costs(V::load(sizes), V::load(seconds), V::load(errors)),
                );
            } else {
                (level, index, entering) = (level - 1, child, true);
            }
        }
    }
}

impl Node {
    #[inline(always)]
    fn bounds<V: Lanes>(&self, prices: &Prices) -> V {
        let Self { first_size, last_size, seconds, errors } = self;
        let shrink = V::splat(1.0 - ROUNDING);
        let start =
            prices.costs(V::load(first_size) * shrink, V::load(&seconds.start), V::load(&errors.start));
        let end = prices.costs(V::load(last_size) * shrink, V::load(&seconds.end), V::load(&errors.end));
        // Rounding is monotonic, so this one needs no margin. It is what rules out a plateau of ties.
        let corner = prices.costs(V::load(first_size), V::load(&seconds.least), V::load(&errors.least));
        let sound = start.is_finite() & end.is_finite();
        sound.select(start.min(end).max(corner), corner)
    }
}

#[inline(always)]
pub(super) fn lowest_lane(values: &Pack, mut among: u8) -> usize {
    let mut lowest = among.trailing_zeros() as usize % WIDTH;
    while among != 0 {
        let lane = among.trailing_zeros() as usize;
        if values.0[lane] < values.0[lowest] {
            lowest = lane;
        }
        among &= among - 1;
    }
    lowest
}

fn padded(values: &[f64]) -> Pack {
    Pack(std::array::from_fn(|lane| values[lane.min(values.len() - 1)]))
}

fn parents<Child>(children: &[Child], as_node: impl Fn(&Child) -> Node) -> Vec<Node> {
    let parent = |children: &[Child]| {
        let mut parent = Node::default();
        for lane in 0..WIDTH {
            let child = as_node(&children[lane.min(children.len() - 1)]);
            parent.first_size.0[lane] = child.first_size.0[0];
            parent.last_size.0[lane] = child.last_size.0[WIDTH - 1];
            parent.seconds.cover(lane, &child, &child.seconds);
            parent.errors.cover(lane, &child, &child.errors);
        }
        parent
    };
    children.chunks(WIDTH).map(parent).collect()
}

impl Underside {
    /// Lays one lane's line under all eight of a child's.
    fn cover(&mut self, lane: usize, child: &Node, lines: &Self) {
        let (origin, start, end) = (child.first_size.0[0], lines.start.0[0], lines.end.0[WIDTH - 1]);
        let slope = (end - start) / (child.last_size.0[WIDTH - 1] - origin).max(1.0);
        let (mut dip, mut largest, mut least) = (0f64, 0f64, f64::INFINITY);
        for each in 0..WIDTH {
            for (size, value) in [(&child.first_size, &lines.start), (&child.last_size, &lines.end)] {
                dip = dip.max(start + slope * (size.0[each] - origin) - value.0[each]);
                largest = largest.max(value.0[each].abs());
            }
            least = least.min(lines.least.0[each]);
        }
        let drop = dip + ROUNDING * largest + f64::MIN_POSITIVE * f64::from(largest > 0.0);
        (self.start.0[lane], self.end.0[lane], self.least.0[lane]) = (start - drop, end - drop, least);
    }
}
