//! Nearest-point search in one cloud.
//!
//! Most queries only need some point within a known distance. So the index starts as leaves that
//! each sample the whole cloud, scanned until one is near enough (Taha and Hanbury's early break).
//! Once scanning has cost about as much as a k-d tree would, it becomes one.

use crate::cloud::Cloud;
use crate::cloud::order::{self, Entry};
use crate::kernel::{Lanes, cost, math};
use crate::memory::{Arena, words_for};

/// Points in a leaf.
const LEAF: usize = if cfg!(simd) { 32 } else { 8 };

/// The leading axes that bounding boxes cover. With more, boxes cost more than they prune.
const BOX_AXES: usize = 4;

/// From this many dimensions, a point fills vectors by itself, and is read where it lies.
const LONG: usize = 32;

/// A box's lowest and highest corners.
type Corners = [[f32; BOX_AXES]; 2];

/// A point near a query.
#[derive(Clone, Copy, Debug)]
pub struct Found {
    /// The squared distance to it.
    pub squared: f32,
    leaf: usize,
}

/// The tree is implicit: a node is a range of leaves, and is cut at its middle leaf, under whose
/// number `cuts` and `boxes` describe it.
pub struct Index<'a, 'w> {
    cloud: Cloud<'a>,
    order: &'w mut [Entry],
    tiles: &'w mut [f32],
    /// The axis, and the bits of the position.
    cuts: &'w mut [[u32; 2]],
    /// The box of each half.
    boxes: &'w mut [[Corners; 2]],
    /// Leaves that may still be scanned before the tree is built, or `None` once it is.
    credit: Option<usize>,
    /// Where the last search ended. Consecutive queries are often neighbours.
    last_leaf: usize,
}

impl<'a, 'w> Index<'a, 'w> {
    /// The sizes of the arrays that [`Index::new`] takes.
    pub const fn words(points: usize, dims: usize) -> usize {
        // A device's leaves are the smallest. Counting those lets a host size a device's memory.
        let (leaves, most) = (points.div_ceil(LEAF), points.div_ceil(8));
        words_for::<Entry>(points)
            .saturating_add(words_for::<f32>(tile_values(leaves, dims)))
            .saturating_add(words_for::<[u32; 2]>(most))
            .saturating_add(words_for::<[Corners; 2]>(most))
    }

    #[inline(always)]
    pub fn new<L: Lanes>(cloud: Cloud<'a>, arena: &mut Arena<'w>) -> Self {
        let (points, leaves) = (cloud.count(), cloud.count().div_ceil(LEAF));
        // Each level of the tree costs about as much for a point as scanning a 3-D leaf.
        let levels = leaves.checked_ilog2().unwrap_or(0) as usize;
        let build =
            points.saturating_mul(levels + 1).saturating_mul(4) / cloud.dims().saturating_add(5);
        let mut index = Self {
            cloud,
            order: arena.take(points),
            tiles: arena.take(tile_values(leaves, cloud.dims())),
            cuts: arena.take(leaves),
            boxes: arena.take(leaves),
            credit: Some(if leaves > 8 { build } else { usize::MAX }),
            last_leaf: 0,
        };
        scatter(&cloud, index.order);
        index.fill_tiles::<L>();
        index
    }

    /// The nearest point, or any whose squared distance is at most `enough`.
    #[inline(always)]
    pub fn search<L: Lanes>(&mut self, lanes: L, query: &[f32], enough: f32) -> Found {
        let mut best = self.scan(lanes, query, enough, self.last_leaf);
        if best.squared <= enough {
            return best;
        }
        if self.credit == Some(0) {
            self.build(0, self.cuts.len());
            self.fill_tiles::<L>();
            self.credit = None;
            best = self.scan(lanes, query, enough, self.last_leaf);
        }
        best = match self.credit {
            Some(_) => self.scan_on(lanes, query, enough, best),
            None => self.descend(lanes, query, enough, best),
        };
        self.last_leaf = best.leaf;
        best
    }

    /// The coordinates of the point that the last search found.
    pub fn locate(&self, query: &[f32], found: Found) -> &'a [f32] {
        let mut nearest = (f32::INFINITY, &[][..]);
        for point in self.points_of(found.leaf) {
            let squared = cost::between(cost::GroundCost::Squared, query, point);
            if squared < nearest.0 {
                nearest = (squared, point);
            }
        }
        nearest.1
    }

    #[inline(always)]
    fn points_of(&self, leaf: usize) -> impl Iterator<Item = &'a [f32]> {
        let entries = self.order.get(leaf * LEAF..).unwrap_or_default();
        entries
            .iter()
            .take(LEAF)
            .map(|&entry| self.cloud.row(order::row(entry)))
    }

    #[inline(always)]
    fn scan<L: Lanes>(&self, lanes: L, query: &[f32], enough: f32, leaf: usize) -> Found {
        if query.len() >= LONG {
            let mut squared = f32::INFINITY;
            for point in self.points_of(leaf) {
                squared = math::min(cost::squared_along(lanes, query, point), squared);
                if squared <= enough {
                    break;
                }
            }
            return Found { squared, leaf };
        }
        let size = LEAF * query.len();
        let tiles = self.tiles.get(leaf * size..).unwrap_or_default();
        let mut least = lanes.splat(f32::INFINITY);
        let tiles = tiles.get(..size).unwrap_or_default();
        for tile in tiles.chunks_exact(query.len().saturating_mul(L::WIDTH).max(1)) {
            least = lanes.min(least, cost::squared_to_tile(lanes, query, tile));
        }
        let squared = lanes.least(least);
        Found { squared, leaf }
    }

    #[inline(always)]
    fn scan_on<L: Lanes>(
        &mut self,
        lanes: L,
        query: &[f32],
        enough: f32,
        mut best: Found,
    ) -> Found {
        let (mut leaf, mut scanned) = (best.leaf, 1);
        while scanned < self.cuts.len() && best.squared > enough {
            leaf = if leaf + 1 < self.cuts.len() {
                leaf + 1
            } else {
                0
            };
            let found = self.scan(lanes, query, enough, leaf);
            if found.squared < best.squared {
                best = found;
            }
            scanned += 1;
        }
        self.credit = self.credit.map(|credit| credit.saturating_sub(scanned));
        best
    }

    #[inline(always)]
    fn descend<L: Lanes>(&self, lanes: L, query: &[f32], enough: f32, mut best: Found) -> Found {
        let corner = leading_axes(query);
        // Halves yet to be searched, each with a lower bound on its squared distance.
        let mut waiting = heapless::Vec::<(u32, u32, f32), 32>::new();
        let (mut start, mut end) = (0, self.cuts.len());
        loop {
            let middle = (start + end) / 2;
            if end - start == 1 {
                let found = self.scan(lanes, query, enough, start);
                if found.squared < best.squared {
                    best = found;
                }
                if best.squared <= enough {
                    return best;
                }
            } else if let (Some(&[axis, at]), Some([low, high])) =
                (self.cuts.get(middle), self.boxes.get(middle))
            {
                let step = query.get(axis as usize).unwrap_or(&0.0) - f32::from_bits(at);
                let (near, far) = match ((start, middle, low), (middle, end, high)) {
                    (low, high) if step < 0.0 => (low, high),
                    (low, high) => (high, low),
                };
                let bound = math::max(step * step, squared_to_box(&corner, far.2));
                // There is room: fewer than 2^32 points make fewer than 32 levels.
                let _ = waiting.push((far.0 as u32, far.1 as u32, bound));
                if squared_to_box(&corner, near.2) < best.squared {
                    (start, end) = (near.0, near.1);
                    continue;
                }
            }
            (start, end) = loop {
                match waiting.pop() {
                    None => return best,
                    Some((start, end, bound)) if bound < best.squared => {
                        break (start as usize, end as usize);
                    }
                    Some(_) => {}
                }
            };
        }
    }

    /// Builds the tree over the leaves `start..end`, and returns their box.
    fn build(&mut self, start: usize, end: usize) -> Corners {
        if end - start <= 1 {
            let corners = self.points_of(start).map(|point| [leading_axes(point); 2]);
            return corners.reduce(union).unwrap_or_default();
        }
        let middle = (start + end) / 2;
        let points = start * LEAF..(end * LEAF).min(self.order.len());
        let entries = self.order.get_mut(points).unwrap_or_default();
        let cut = order::bisect(&self.cloud, entries, (middle - start) * LEAF);
        let halves = [self.build(start, middle), self.build(middle, end)];
        if let (Some(to), Some(boxes)) = (self.cuts.get_mut(middle), self.boxes.get_mut(middle)) {
            (*to, *boxes) = ([cut.axis as u32, cut.at.to_bits()], halves);
        }
        union(halves[0], halves[1])
    }

    #[inline(always)]
    fn fill_tiles<L: Lanes>(&mut self) {
        let points = self
            .order
            .iter()
            .map(|&entry| self.cloud.row(order::row(entry)));
        // The arms are alike, but the first two know their length, and so unroll.
        match self.cloud.dims() {
            2 => cost::fill_tiles::<L>(points, 2, self.tiles),
            3 => cost::fill_tiles::<L>(points, 3, self.tiles),
            dims => cost::fill_tiles::<L>(points, dims, self.tiles),
        }
    }
}

const fn tile_values(leaves: usize, dims: usize) -> usize {
    let tiled_dims = if dims < LONG { dims } else { 0 };
    leaves.saturating_mul(LEAF * tiled_dims)
}

/// Lists the cloud's rows so that any run of them is spread over the cloud, even if that is a
/// scan in order: each goes a golden-ratio stride on from the last.
fn scatter(cloud: &Cloud, order: &mut [Entry]) {
    let len = order.len();
    let mut stride = (len as f32 * 0.618_034) as usize;
    while greatest_common_divisor(len, stride) > 1 {
        stride += 1;
    }
    let mut place = 0;
    for point in cloud.points() {
        if let Some(entry) = order.get_mut(place) {
            *entry = point.row as Entry;
        }
        place += stride;
        place -= if place >= len { len } else { 0 };
    }
}

fn greatest_common_divisor(mut a: usize, mut b: usize) -> usize {
    while let Some(rest) = a.checked_rem(b) {
        (a, b) = (b, rest);
    }
    a
}

#[inline(always)]
fn leading_axes(point: &[f32]) -> [f32; BOX_AXES] {
    core::array::from_fn(|axis| point.get(axis).copied().unwrap_or(0.0))
}

#[inline(always)]
fn squared_to_box(point: &[f32; BOX_AXES], [low, high]: &Corners) -> f32 {
    let [x, y, z, w] = core::array::from_fn(|axis| {
        let step = point[axis] - math::min(math::max(point[axis], low[axis]), high[axis]);
        step * step
    });
    (x + z) + (y + w)
}

fn union(a: Corners, b: Corners) -> Corners {
    [
        core::array::from_fn(|axis| math::min(a[0][axis], b[0][axis])),
        core::array::from_fn(|axis| math::max(a[1][axis], b[1][axis])),
    ]
}
