//! The c-transform `g(y) = min over x of cost(x, y) - f(x)`, proven from below.
//!
//! A vector of points y searches the tree of points x together. Within a node, f lies under a
//! plane and the cost, being convex, lies over one. Near the minimum the planes are almost parallel,
//! so the bound is off by the square of the node's radius and few nodes need opening. A node that is
//! left closed counts with its bound, so cutting the search short only loosens the bound.

use super::tree::{LEAF, Tree};
use cloudgap_core::distance::GroundCost;
use cloudgap_core::kernel::cost::{self, MAX_WIDTH};
use cloudgap_core::kernel::math::ROUNDOFF;
use cloudgap_core::kernel::{Isa, Job, Lanes};
use rayon::prelude::*;

/// Points in one task.
const CHUNK: usize = 512;

/// A vector of points may always look at this many nodes and points, and more in few dimensions.
const LEAST_VISITS: usize = 4096;
const LEAST_VISITS_TIMES_AXES: usize = 1 << 16;

/// Beyond that, visits times points times axes stay under this: about a second.
const SEARCH_WORK: usize = 1 << 33;

/// A function on a tree's points.
pub struct Potentials {
    pub values: Vec<f32>,
    /// A guess at its gradient at each point. A poor one only slows the search.
    pub gradients: Vec<f32>,
}

impl Potentials {
    pub fn zero(tree: &Tree) -> Self {
        Self {
            values: vec![0.0; tree.len()],
            gradients: vec![0.0; tree.coordinates.len()],
        }
    }
}

/// The gradient at `point` of its cost to `other`.
#[inline]
pub fn cost_gradient(ground: GroundCost, point: &[f32], other: &[f32], gradient: &mut [f32]) {
    let scale = match ground {
        GroundCost::Euclidean => {
            let squared = cost::between(GroundCost::Squared, point, other);
            1.0 / squared.sqrt().max(1e-15)
        }
        GroundCost::Squared => 2.0,
    };
    for ((gradient, x), y) in gradient.iter_mut().zip(point).zip(other) {
        *gradient = (x - y) * scale;
    }
}

/// Potentials on `to` that are feasible with `given` on `from`. They are within `slack` of the
/// highest that are, unless the search runs out of visits, as it does in high dimensions.
pub fn transform(
    from: &Tree,
    given: &Potentials,
    to: &Tree,
    ground: GroundCost,
    slack: f32,
) -> Potentials {
    let (values, leaves) = search(from, given, to, ground, slack);
    let mut gradients = vec![0.0; to.coordinates.len()];
    let points = to.coordinates.par_chunks(to.dims);
    let points = points.zip(gradients.par_chunks_mut(to.dims));
    points.zip(leaves).for_each(|((point, gradient), leaf)| {
        cost_gradient(ground, point, from.centre(leaf as usize), gradient);
    });
    Potentials { values, gradients }
}

/// The transform at each point of `to`, and the leaf of `from` where it was met.
fn search(
    from: &Tree,
    given: &Potentials,
    to: &Tree,
    ground: GroundCost,
    slack: f32,
) -> (Vec<f32>, Vec<u32>) {
    let search = &Search {
        tree: from,
        values: &given.values,
        planes: planes(from, given),
        ground,
        slack,
        visits: LEAST_VISITS
            .max(LEAST_VISITS_TIMES_AXES / to.dims)
            .max(SEARCH_WORK / to.coordinates.len()),
    };
    let (mut values, mut leaves) = (vec![0.0; to.len()], vec![0; to.len()]);
    let chunks = values.par_chunks_mut(CHUNK);
    let chunks = chunks.zip(leaves.par_chunks_mut(CHUNK));
    let chunks = chunks.zip(to.coordinates.par_chunks(CHUNK * to.dims));
    chunks.for_each(|((values, leaves), points)| {
        Isa::best().run(Queries {
            search,
            points,
            values,
            leaves,
        });
    });
    (values, leaves)
}

/// For each point of `to`, the nearest of `from`, unless the search runs out of visits.
pub fn nearest(from: &Tree, to: &Tree) -> Vec<u32> {
    let (_, leaves) = search(from, &Potentials::zero(from), to, GroundCost::Squared, 0.0);
    let points = to.coordinates.par_chunks(to.dims).zip(leaves);
    let nearest = points.map(|(point, leaf)| {
        let gap =
            |&other: &usize| cost::between(GroundCost::Squared, point, from.point(other)).to_bits();
        let candidates = from.nodes[leaf as usize].points.clone().take(LEAF);
        candidates.min_by_key(gap).unwrap_or_default() as u32
    });
    nearest.collect()
}

/// For each node, a height and then a gradient: `f(x) <= height + gradient . (x - centre)`.
fn planes(tree: &Tree, given: &Potentials) -> Vec<f32> {
    let dims = tree.dims;
    let mut planes = vec![0.0; tree.nodes.len() * (dims + 1)];
    let nodes = planes.par_chunks_mut(dims + 1).zip(&tree.nodes).enumerate();
    nodes.for_each(|(index, (plane, node))| {
        let (points, gradient) = (&node.points, &mut plane[1..]);
        let gradients = given.gradients[points.start * dims..points.end * dims].chunks(dims);
        let sample = gradients.step_by(points.len().div_ceil(LEAF));
        let weight = 1.0 / sample.len() as f32;
        for own in sample {
            for (mean, own) in gradient.iter_mut().zip(own) {
                *mean += weight * own;
            }
        }
        let values = tree.run(points).zip(&given.values[points.clone()]);
        let heights = values.map(|(point, value)| {
            let axes = point.iter().zip(tree.centre(index)).zip(&*gradient);
            let rise = axes.map(|((x, centre), gradient)| {
                f64::from(*gradient) * (f64::from(*x) - f64::from(*centre))
            });
            f64::from(*value) - rise.sum::<f64>()
        });
        let height = heights.fold(f64::MIN, f64::max) as f32;
        plane[0] = height + 8.0 * ROUNDOFF * height.abs();
    });
    planes
}

struct Search<'a> {
    tree: &'a Tree,
    values: &'a [f32],
    planes: Vec<f32>,
    ground: GroundCost,
    slack: f32,
    visits: usize,
}

impl Search<'_> {
    /// For each point y of `tile`, a bound under `cost(x, y) - f(x)` for every x in `node`.
    #[inline(always)]
    fn bound<L: Lanes>(&self, lanes: L, node: usize, tile: &[f32]) -> L::Floats {
        let dims = tile.len() / L::WIDTH;
        let centre = &self.tree.centre(node)[..dims];
        let plane = &self.planes[node * (dims + 1)..][..dims + 1];
        let (radius, zero) = (lanes.splat(self.tree.nodes[node].radius), lanes.splat(0.0));
        let squared = cost::squared_to_tile(lanes, centre, tile);
        let distance = lanes.sqrt(squared);
        let scale = match self.ground {
            GroundCost::Euclidean => lanes.splat(1.0) / lanes.max(distance, lanes.splat(1e-15)),
            GroundCost::Squared => lanes.splat(2.0),
        };
        // The cost's gradient at the centre is `off` from the plane's gradient. So their gap dips
        // within the node, by no more than it would in the node's box, or in its ball.
        let (mut tilt, mut box_dip) = (zero, zero);
        let axes = tile.chunks_exact(L::WIDTH).zip(centre).zip(&plane[1..]);
        for (((axis, centre), gradient), extent) in axes.zip(&self.tree.extent(node)[..dims]) {
            let offset = lanes.load(axis) - lanes.splat(*centre);
            let off = lanes.mul_add(offset, scale, lanes.splat(*gradient));
            let (low, high) = (lanes.splat(extent[0]), lanes.splat(extent[1]));
            tilt = lanes.mul_add(off, off, tilt);
            box_dip = box_dip
                + match self.ground {
                    GroundCost::Euclidean => lanes.max(off * low, off * high),
                    GroundCost::Squared => {
                        // The squared distance curves up, so the dip may end inside the node.
                        let step = lanes.min(lanes.max(off * lanes.splat(0.5), low), high);
                        (off - step) * step
                    }
                };
        }
        let tilt = lanes.sqrt(tilt);
        let (cost, ball_dip, size) = match self.ground {
            GroundCost::Euclidean => (distance, tilt * radius, distance + radius + radius),
            GroundCost::Squared => {
                let step = lanes.min(radius, tilt * lanes.splat(0.5));
                let size = squared + (tilt + radius) * radius;
                (squared, (tilt - step) * step, size)
            }
        };
        let dip = lanes.min(box_dip, ball_dip);
        let rounding = size * lanes.splat(8.0 * cost::relative_error(dims));
        cost - dip - rounding - lanes.splat(plane[0])
    }

    /// The transform at each point of `tile`. `leaves` holds where the last tile's was met, and is
    /// left with this one's.
    #[inline(always)]
    fn minimum<L: Lanes>(
        &self,
        lanes: L,
        tile: &[f32],
        stack: &mut Vec<(usize, L::Floats)>,
        leaves: &mut [u32; MAX_WIDTH],
    ) -> L::Floats {
        let (mut best, mut closed) = (lanes.splat(f32::INFINITY), lanes.splat(f32::INFINITY));
        let (mut visits, mut slack, mut patience) = (0, self.slack, self.visits / 4);
        let shrink = lanes.splat(1.0 - 2.0 * cost::relative_error(self.tree.dims));
        stack.push((0, self.bound(lanes, 0, tile)));
        // Tiles are neighbours, so these leaves set a value that closes most nodes at once.
        for leaf in leaves.iter().step_by(3).map(|&leaf| leaf as usize) {
            if stack.iter().all(|&(node, _)| node != leaf) {
                stack.push((leaf, self.bound(lanes, leaf, tile)));
            }
        }
        while let Some((index, bound)) = stack.pop() {
            // A long search accepts less, since one that is cut off leaves large nodes closed.
            if visits > patience {
                (slack, patience) = (2.0 * slack, patience + self.visits / 12);
            }
            let node = &self.tree.nodes[index];
            if lanes.below(bound + lanes.splat(slack), best) == 0 || visits > self.visits {
                closed = lanes.min(bound, closed);
            } else if node.points.len() > LEAF && node.radius > 0.0 {
                let (left, right) = (node.children, node.children + 1);
                let mut halves = [
                    (left, self.bound(lanes, left, tile)),
                    (right, self.bound(lanes, right, tile)),
                ];
                if lanes.sum(halves[0].1 - halves[1].1) < 0.0 {
                    halves.swap(0, 1);
                }
                stack.extend(halves);
                visits += 4;
            } else {
                let before = best;
                if node.points.len() > LEAF {
                    // All its points are in one place, so the bound is the value.
                    best = lanes.min(bound, best);
                } else {
                    let values = &self.values[node.points.clone()];
                    for (point, value) in self.tree.run(&node.points).zip(values) {
                        let point = &point[..tile.len() / L::WIDTH];
                        let squared = cost::squared_to_tile(lanes, point, tile);
                        let cost = self.ground.of_squares(lanes, squared);
                        best = lanes.min(cost * shrink - lanes.splat(*value), best);
                    }
                    visits += values.len();
                }
                let mut improved = lanes.below(best, before);
                while improved != 0 {
                    leaves[improved.trailing_zeros() as usize] = index as u32;
                    improved &= improved - 1;
                }
            }
        }
        lanes.min(best, closed)
    }
}

struct Queries<'a> {
    search: &'a Search<'a>,
    points: &'a [f32],
    values: &'a mut [f32],
    leaves: &'a mut [u32],
}

impl Job for Queries<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let (search, mut leaves) = (self.search, [0; MAX_WIDTH]);
        let dims = search.tree.dims;
        let len = L::WIDTH * dims;
        let (mut tile, mut stack, mut found) = (vec![0.0; len], Vec::new(), [0.0; MAX_WIDTH]);
        let vectors = self
            .points
            .chunks(len)
            .zip(self.leaves.chunks_mut(L::WIDTH));
        for ((points, own_leaves), values) in vectors.zip(self.values.chunks_mut(L::WIDTH)) {
            cost::fill_tiles::<L>(points.chunks(dims), dims, &mut tile);
            // The arms are alike, but the first two know their length, and so unroll.
            let least = match dims {
                2 => search.minimum(lanes, &tile[..2 * L::WIDTH], &mut stack, &mut leaves),
                3 => search.minimum(lanes, &tile[..3 * L::WIDTH], &mut stack, &mut leaves),
                _ => search.minimum(lanes, &tile, &mut stack, &mut leaves),
            };
            lanes.store(least, &mut found);
            for (value, found) in values.iter_mut().zip(found) {
                *value = found - 4.0 * ROUNDOFF * found.abs();
            }
            own_leaves.copy_from_slice(&leaves[..own_leaves.len()]);
        }
    }
}
