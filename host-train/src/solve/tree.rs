//! A cloud, reordered into a binary tree of ever smaller clusters.

use cloudgap_core::Cloud;
use cloudgap_core::distance::GroundCost;
use cloudgap_core::kernel::{cost, math};
use std::collections::BinaryHeap;
use std::ops::Range;

/// Points in a leaf, in a cloud large enough that no cluster needs to be smaller.
pub const LEAF: usize = 16;

/// Deeper nodes split in half, so that skewed data cannot make the tree a chain.
const FREE_DEPTH: u32 = 48;

/// A run of the tree's points.
#[derive(Clone, Debug)]
pub struct Node {
    pub points: Range<usize>,
    /// The first of its two children, or 0 for a leaf.
    pub children: usize,
    /// No point is further from the centre.
    pub radius: f32,
    /// The sum of mass times squared distance from the centre.
    scatter: f64,
}

/// The points that take part, in tree order.
pub struct Tree {
    pub dims: usize,
    pub coordinates: Vec<f32>,
    pub masses: Vec<u64>,
    /// Each point's row in the caller's cloud.
    pub rows: Vec<usize>,
    /// The root is first.
    pub nodes: Vec<Node>,
    centres: Vec<f32>,
    extents: Vec<[f32; 2]>,
}

impl Tree {
    /// Scales the points by `scale`, and splits them until at least `clusters` can be had.
    pub fn new(cloud: Cloud, masses: Vec<u64>, scale: f32, clusters: usize) -> Self {
        let values = cloud.points().flat_map(|point| point.coordinates);
        let mut tree = Self {
            dims: cloud.dims(),
            coordinates: values.map(|value| value * scale).collect(),
            masses,
            rows: cloud.points().map(|point| point.row).collect(),
            nodes: Vec::new(),
            centres: Vec::new(),
            extents: Vec::new(),
        };
        let leaf = (cloud.count() / (2 * clusters)).clamp(1, LEAF);
        let mut sums = vec![[0.0; 3]; tree.dims];
        let mut pending = vec![(0, 0, tree.push_node(0..cloud.count(), &mut sums))];
        while let Some((node, depth, (axis, mean))) = pending.pop() {
            let points = tree.nodes[node].points.clone();
            if points.len() <= leaf {
                continue;
            }
            let mut middle = tree.partition(points.clone(), axis, mean);
            if depth > FREE_DEPTH || middle == points.start || middle == points.end {
                middle = points.start.midpoint(points.end);
            }
            tree.nodes[node].children = tree.nodes.len();
            for half in [points.start..middle, middle..points.end] {
                pending.push((tree.nodes.len(), depth + 1, tree.push_node(half, &mut sums)));
            }
        }
        tree
    }

    pub fn len(&self) -> usize {
        self.masses.len()
    }

    #[inline(always)]
    pub fn point(&self, index: usize) -> &[f32] {
        &self.coordinates[index * self.dims..][..self.dims]
    }

    #[inline(always)]
    pub fn run(&self, points: &Range<usize>) -> std::slice::ChunksExact<'_, f32> {
        self.coordinates[points.start * self.dims..points.end * self.dims].chunks_exact(self.dims)
    }

    /// A node's centre of mass.
    #[inline(always)]
    pub fn centre(&self, node: usize) -> &[f32] {
        &self.centres[node * self.dims..][..self.dims]
    }

    /// Along each axis, the lowest and highest step from a node's centre to its points.
    #[inline(always)]
    pub fn extent(&self, node: usize) -> &[[f32; 2]] {
        &self.extents[node * self.dims..][..self.dims]
    }

    /// Up to `count` nodes that cover the cloud, found by always splitting the most scattered. So
    /// heavy regions get small clusters, and far outliers get their own.
    pub fn clusters(&self, count: usize) -> Vec<usize> {
        let (mut open, mut done) = (BinaryHeap::from([(0, 0)]), Vec::new());
        while open.len() + done.len() < count
            && let Some((_, node)) = open.pop()
        {
            let children = self.nodes[node].children;
            if children == 0 || self.nodes[node].scatter == 0.0 {
                done.push(node);
            } else {
                // The bits of positive floats sort as they do.
                let halves = [children, children + 1];
                open.extend(halves.map(|half| (self.nodes[half].scatter.to_bits(), half)));
            }
        }
        done.extend(open.into_iter().map(|(_, node)| node));
        done.sort_unstable_by_key(|&node| self.nodes[node].points.start);
        done
    }

    /// Adds a node, and gives the axis along which it is widest and its mean there.
    fn push_node(&mut self, points: Range<usize>, sums: &mut [[f64; 3]]) -> (usize, f32) {
        let (first, masses) = (self.point(points.start), &self.masses[points.clone()]);
        sums.fill([0.0; 3]);
        for (point, &mass) in self.run(&points).zip(masses) {
            for ((sums, value), origin) in sums.iter_mut().zip(point).zip(first) {
                let step = f64::from(value - origin);
                sums[0] += step;
                sums[1] += step * step;
                sums[2] += step * mass as f64;
            }
        }
        let (count, mass) = (points.len() as f64, masses.iter().sum::<u64>() as f64);
        let variance = |axis: usize| sums[axis][1] - sums[axis][0].powi(2) / count;
        let widest = (0..self.dims).max_by(|&a, &b| variance(a).total_cmp(&variance(b)));
        let widest = widest.unwrap_or_default();
        let split = first[widest] + (sums[widest][0] / count) as f32;

        let origin = &self.coordinates[points.start * self.dims..];
        let centre = sums
            .iter()
            .zip(origin)
            .map(|(sums, x)| x + (sums[2] / mass) as f32);
        self.centres.extend(centre);
        let mut extents = std::mem::take(&mut self.extents);
        extents.resize(self.centres.len(), [0.0; 2]);
        let centre = self.centre(self.nodes.len());
        let extent = &mut extents[self.nodes.len() * self.dims..];
        let (mut farthest, mut scatter) = (0.0_f32, 0.0);
        for (point, &mass) in self.run(&points).zip(masses) {
            let squared = cost::between(GroundCost::Squared, centre, point);
            farthest = farthest.max(squared);
            scatter += mass as f64 * f64::from(squared);
            for (([low, high], x), centre) in extent.iter_mut().zip(point).zip(centre) {
                (*low, *high) = (math::min(x - centre, *low), math::max(x - centre, *high));
            }
        }
        self.extents = extents;
        let radius = farthest.sqrt() * (1.0 + 2.0 * cost::relative_error(self.dims));
        self.nodes.push(Node {
            points,
            children: 0,
            radius,
            scatter,
        });
        (widest, split)
    }

    /// Moves the points under `split` to the front, and gives where the rest begin.
    fn partition(&mut self, points: Range<usize>, axis: usize, split: f32) -> usize {
        let mut middle = points.start;
        for index in points {
            // Swapping every point is harmless, and saves a branch that cannot be predicted.
            let under = self.point(index)[axis] < split;
            for axis in 0..self.dims {
                self.coordinates
                    .swap(index * self.dims + axis, middle * self.dims + axis);
            }
            self.masses.swap(index, middle);
            self.rows.swap(index, middle);
            middle += usize::from(under);
        }
        middle
    }
}
