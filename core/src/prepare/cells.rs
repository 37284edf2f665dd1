//! Cutting a cloud into cells of equal size, as a k-d tree does, and keeping each cell's mean.
//!
//! A point on a cut is shared between its sides. So the means change little when the cloud does,
//! whatever the order of its points.

use super::Points;
use super::reduce::{GOLDEN, MAX_CELL_AXES, Member, Reducible};
use crate::kernel::rolled;
use core::ops::Range;

/// The most cuts that lead to one cell. It allows a million cells.
pub(super) const MAX_DEPTH: usize = 20;

/// A point, or the fragment of it that lies in one cell.
#[derive(Clone, Copy, Default)]
struct Fragment<T> {
    point: [T; MAX_CELL_AXES],
    weight: f32,
    /// A whole point has as many units as there are cells, so a cell has as many as there are points.
    units: u32,
}

/// A part of the cloud that is still to be cut.
#[derive(Clone, Default)]
struct Node {
    rows: Range<usize>,
    fragments: Range<usize>,
    cells: u32,
}

struct Cutter<'p, 'a, T> {
    points: &'p mut Points<'a, T>,
    /// A stack that grows downward. Each cut on the way to a cell adds at most two.
    fragments: [Fragment<T>; 2 * MAX_DEPTH],
    point_units: u32,
    cell_units: u64,
    /// Spreads the pivots, so that sorted points are no slower than others.
    phase: u32,
}

impl<T: Reducible> Points<'_, T> {
    /// Overwrites the first `cells` rows with the cells' means. There must be more rows than that.
    #[inline(never)]
    pub(super) fn keep_cell_means(&mut self, cells: u32) {
        let mut node = Node {
            rows: 0..self.rows(),
            fragments: 2 * MAX_DEPTH..2 * MAX_DEPTH,
            cells,
        };
        let mut cutter = Cutter {
            fragments: [Fragment::default(); 2 * MAX_DEPTH],
            point_units: cells,
            cell_units: self.rows() as u64,
            phase: 0,
            points: self,
        };
        let mut waiting = heapless::Vec::<Node, MAX_DEPTH>::new();
        for cell in 0..cells as usize {
            while node.cells > 1 {
                let upper = cutter.cut(&mut node);
                waiting.push(upper).ok();
            }
            // The cells so far used up more points than they number, so this row is free.
            let (mean, weight) = T::mean(cutter.members(&node));
            cutter.write(cell, &mean, weight);
            node = waiting.pop().unwrap_or_default();
        }
    }
}

impl<'p, 'a, T: Reducible> Cutter<'p, 'a, T> {
    /// Halves `node` across its longest side. It becomes the lower half, and the upper is returned.
    fn cut(&mut self, node: &mut Node) -> Node {
        let axis = self.longest_axis(node);
        let lower_cells = node.cells / 2;
        let mut owed = u64::from(lower_cells) * self.cell_units;
        let mut tied = self.select(node.clone(), axis, &mut owed);
        // Points that tie on the cut go below it until it has its units.
        while owed >= self.point_units.into() && tied.rows.next().is_some() {
            owed -= u64::from(self.point_units);
        }
        let (mut row_cut, mut fragment_cut) = (tied.rows.start, tied.fragments.start);
        if owed > 0 && !tied.rows.is_empty() {
            // The row that is shared leaves a free one at the node's start.
            self.swap_rows(node.rows.start, row_cut);
            let (values, units, weight) = self.row(node.rows.start);
            let point = core::array::from_fn(|axis| values.get(axis).copied().unwrap_or_default());
            self.push(
                node,
                Fragment {
                    point,
                    weight,
                    units,
                },
            );
            (node.rows.start, row_cut) = (node.rows.start + 1, row_cut + 1);
            fragment_cut -= 1;
            swap(&mut self.fragments, node.fragments.start, fragment_cut);
        }
        while let Some(fragment) = self.fragments.get_mut(fragment_cut).filter(|_| owed > 0) {
            let units = owed.min(fragment.units.into()) as u32;
            owed -= u64::from(units);
            if units == fragment.units {
                fragment_cut += 1;
            } else {
                fragment.units -= units;
                let lower = Fragment { units, ..*fragment };
                self.push(node, lower);
            }
        }
        let upper = Node {
            rows: row_cut..node.rows.end,
            fragments: fragment_cut..node.fragments.end,
            cells: node.cells - lower_cells,
        };
        (node.rows.end, node.fragments.end, node.cells) = (row_cut, fragment_cut, lower_cells);
        upper
    }

    /// Quickselect: orders `open` along `axis` just enough to put up to `owed` units first, and
    /// takes those off `owed`. Returns the members that tie for the rest.
    fn select(&mut self, mut open: Node, axis: usize, owed: &mut u64) -> Node {
        while *owed > 0 {
            self.phase = self.phase.wrapping_add(GOLDEN);
            let place = ((u64::from(self.phase) * open.rows.len() as u64) >> 32) as usize;
            open.rows.start += place;
            let Some((pivot, ..)) = self.members(&open).next() else {
                break;
            };
            open.rows.start -= place;
            let pivot = T::key(pivot, axis);
            let (mut below, mut units) = self.partition(&open, axis, pivot);
            if units == 0 {
                (below, units) = self.partition(&open, axis, pivot.saturating_add(1));
                if units == 0 || units >= *owed {
                    return below;
                }
            }
            if units > *owed {
                open = below;
            } else {
                *owed -= units;
                (open.rows.start, open.fragments.start) = (below.rows.end, below.fragments.end);
            }
        }
        open
    }

    /// Moves the members whose keys are under `limit` to the front. Returns them, and their units.
    #[inline(never)]
    fn partition(&mut self, node: &Node, axis: usize, limit: i32) -> (Node, u64) {
        let (mut rows_end, mut fragments_end) = (node.rows.start, node.fragments.start);
        for row in node.rows.clone() {
            let is_below = T::key(self.row(row).0, axis) < limit;
            self.swap_rows(rows_end, row);
            rows_end += usize::from(is_below);
        }
        let mut units = (rows_end - node.rows.start) as u64 * u64::from(self.point_units);
        for place in node.fragments.clone() {
            let (point, own, _) = self.fragment(place);
            if T::key(point, axis) < limit {
                swap(&mut self.fragments, fragments_end, place);
                fragments_end += 1;
                units += u64::from(own);
            }
        }
        let below = Node {
            rows: node.rows.start..rows_end,
            fragments: node.fragments.start..fragments_end,
            cells: 0,
        };
        (below, units)
    }

    /// The axis along which the members spread furthest.
    fn longest_axis(&self, node: &Node) -> usize {
        let length = |axis: usize| {
            let values = self
                .members(node)
                .filter_map(|(point, ..)| point.get(axis).copied());
            let extent = values.map(|x| (x, x)).reduce(|(least, greatest), (x, _)| {
                (
                    if x < least { x } else { least },
                    if x > greatest { x } else { greatest },
                )
            });
            extent.map(|(least, greatest)| least.length(greatest))
        };
        let lengths = rolled(0..self.points.dims()).map(|axis| (axis, length(axis)));
        let longest = lengths.reduce(|a, b| if b.1 > a.1 { b } else { a });
        longest.map_or(0, |(axis, _)| axis)
    }

    fn members<'s>(
        &'s self,
        node: &Node,
    ) -> impl Iterator<Item = Member<'s, T>> + use<'s, 'p, 'a, T> {
        let rows = node.rows.clone().map(|row| self.row(row));
        rolled(rows.chain(node.fragments.clone().map(|place| self.fragment(place))))
    }

    #[inline(always)]
    fn row(&self, row: usize) -> Member<'_, T> {
        let dims = self.points.dims();
        let point = self.points.coordinates.get(row * dims..(row + 1) * dims);
        let weight = self.points.weights.get(row).copied().unwrap_or(1.0);
        (point.unwrap_or_default(), self.point_units, weight)
    }

    fn fragment(&self, place: usize) -> Member<'_, T> {
        self.fragments.get(place).map_or((&[], 0, 0.0), |fragment| {
            let point = fragment.point.get(..self.points.dims());
            (point.unwrap_or_default(), fragment.units, fragment.weight)
        })
    }

    fn write(&mut self, row: usize, point: &[T], weight: f32) {
        let dims = self.points.dims();
        let values = self
            .points
            .coordinates
            .iter_mut()
            .skip(row * dims)
            .take(dims);
        rolled(values.zip(point)).for_each(|(to, from)| *to = *from);
        (self.points.weights.get_mut(row).into_iter()).for_each(|to| *to = weight);
    }

    #[inline(always)]
    fn swap_rows(&mut self, a: usize, b: usize) {
        let dims = self.points.dims();
        for axis in rolled(0..dims) {
            swap(self.points.coordinates, a * dims + axis, b * dims + axis);
        }
        swap(self.points.weights, a, b);
    }

    /// Adds a fragment to the lower side of `node`, which is the top of the stack.
    fn push(&mut self, node: &mut Node, fragment: Fragment<T>) {
        node.fragments.start = node.fragments.start.saturating_sub(1);
        (self.fragments.get_mut(node.fragments.start).into_iter()).for_each(|to| *to = fragment);
    }
}

/// `slice::swap` with no path to a panic.
#[inline(always)]
fn swap<T>(values: &mut [T], a: usize, b: usize) {
    if a < values.len() && b < values.len() {
        values.swap(a, b);
    }
}
