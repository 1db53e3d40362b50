//! A tree of lower bounds over a grid, eight blocks to a node, and the walk that they prune.

use super::bounds::Node;
use super::{Choice, Prices, Terms};
use crate::simd::{Kernel, Lanes, Pack, Path, WIDTH};

/// Enough for any grid that can be addressed.
const MAX_LEVELS: usize = 22;

pub(super) struct Tree {
    /// From the lowest nodes, whose blocks are eight sizes each, up to the root.
    levels: Vec<Vec<Node>>,
}

/// What a walk does at the sizes that it cannot rule out.
pub(super) trait Visitor {
    /// The best choice so far, which a block must be able to beat.
    fn incumbent(&self) -> Choice;
    /// Called with the eight sizes from position `first` of the grid.
    fn visit<V: Lanes>(&mut self, first: usize, prices: &Prices);
}

/// At each level, the bounds of the blocks that a walk has yet to enter, and NaN for the rest.
pub(super) type Stack = [Pack; MAX_LEVELS];

impl Tree {
    /// `terms` has at least one size.
    pub fn new(terms: Terms, path: Path) -> Self {
        path.run(Build(terms))
    }

    /// Visits every block of eight sizes that might beat the visitor's incumbent, the most promising first.
    #[inline(always)]
    pub fn walk<V: Lanes>(&self, prices: &Prices, stack: &mut Stack, visitor: &mut impl Visitor) {
        let top = self.levels.len() - 1;
        let (mut level, mut index) = (top, 0);
        let mut bounds = self.levels[top][0].bounds::<V>(prices);
        loop {
            let incumbent = visitor.incumbent();
            let comes_first = V::load(&self.levels[level][index].first_size).lt(V::splat(incumbent.size));
            let promising =
                bounds.lt(V::splat(incumbent.cost)) | (bounds.le(V::splat(incumbent.cost)) & comes_first);
            if promising.bitmask() == 0 {
                if level == top {
                    return;
                }
                (level, index) = (level + 1, index / WIDTH);
                bounds = V::load(&stack[level]);
                continue;
            }
            let lane = bounds.lowest_lane(promising);
            let child = index * WIDTH + lane;
            // Marks this block as visited. A set lane of a mask has all its bits set, which is a NaN, so the
            // OR turns that one bound into NaN. NaN fails every comparison, and is never promising again.
            bounds = bounds | V::positions().eq(V::splat(lane as f64));
            if level == 0 {
                visitor.visit::<V>(child * WIDTH, prices);
            } else {
                stack[level] = bounds.pack();
                (level, index) = (level - 1, child);
                bounds = self.levels[level][index].bounds::<V>(prices);
            }
        }
    }
}

struct Build<'a>(Terms<'a>);

impl Kernel for Build<'_> {
    type Output = Tree;

    #[inline(always)]
    fn run<V: Lanes>(self) -> Tree {
        let mut nodes = Vec::with_capacity(self.0.sizes.len().div_ceil(WIDTH * WIDTH));
        for first in (0..self.0.sizes.len()).step_by(WIDTH * WIDTH) {
            nodes.push(Node::over_sizes::<V>(&self.0, first));
        }
        let mut levels = Vec::new();
        while nodes.len() > 1 {
            let mut parents = Vec::with_capacity(nodes.len().div_ceil(WIDTH));
            for children in nodes.chunks(WIDTH) {
                parents.push(Node::over_nodes::<V>(children));
            }
            levels.push(std::mem::replace(&mut nodes, parents));
        }
        levels.push(nodes);
        Tree { levels }
    }
}
