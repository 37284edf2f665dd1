//! Cutting a cloud into cells of equal size, as a k-d tree does, and keeping each cell's mean.
//!
//! A point on a cut is shared between its sides. So the means change little when the cloud does,
//! whatever the order of its points.

use super::Points;
use super::reduce::{GOLDEN, MAX_CELL_AXES, Reducible};
use core::ops::Range;

/// The most cuts that lead to one cell. It allows 16 million cells.
pub(super) const MAX_DEPTH: usize = 24;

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
            let mean = cutter.mean(&node);
            cutter.write(cell, mean);
            node = waiting.pop().unwrap_or_default();
        }
    }
}

impl<T: Reducible> Cutter<'_, '_, T> {
    /// Halves `node` across its longest side. It becomes the lower half, and the upper is returned.
    fn cut(&mut self, node: &mut Node) -> Node {
        let axis = T::longest_axis(self.members(node).map(|member| member.point));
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
            self.push(node, self.read(node.rows.start));
            (node.rows.start, row_cut) = (node.rows.start + 1, row_cut + 1);
            fragment_cut -= 1;
            self.swap_fragments(node.fragments.start, fragment_cut);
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
            let Some(pivot) = self.members(&open).next() else {
                break;
            };
            open.rows.start -= place;
            let pivot = T::key(pivot.point, axis);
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
            let is_below = T::key(self.read(row).point, axis) < limit;
            self.swap_rows(rows_end, row);
            rows_end += usize::from(is_below);
        }
        let mut units = (rows_end - node.rows.start) as u64 * u64::from(self.point_units);
        for place in node.fragments.clone() {
            let fragment = self.fragments.get(place).copied().unwrap_or_default();
            if T::key(fragment.point, axis) < limit {
                self.swap_fragments(fragments_end, place);
                fragments_end += 1;
                units += u64::from(fragment.units);
            }
        }
        let below = Node {
            rows: node.rows.start..rows_end,
            fragments: node.fragments.start..fragments_end,
            cells: 0,
        };
        (below, units)
    }

    fn mean(&self, cell: &Node) -> Fragment<T> {
        let members = self.members(cell);
        let (point, weight) = T::mean(members.map(|at| (at.point, at.units, at.weight)));
        Fragment {
            point,
            weight,
            units: 0,
        }
    }

    fn members(&self, node: &Node) -> impl Iterator<Item = Fragment<T>> {
        let fragments = self.fragments.get(node.fragments.clone());
        let whole = node.rows.clone().map(|row| self.read(row));
        whole.chain(fragments.unwrap_or_default().iter().copied())
    }

    #[inline(always)]
    fn read(&self, row: usize) -> Fragment<T> {
        let dims = self.points.dims();
        let values = self.points.coordinates.get(row * dims..(row + 1) * dims);
        let values = values.unwrap_or_default();
        Fragment {
            point: core::array::from_fn(|axis| values.get(axis).copied().unwrap_or_default()),
            weight: self.points.weights.get(row).copied().unwrap_or(1.0),
            units: self.point_units,
        }
    }

    #[inline(always)]
    fn write(&mut self, row: usize, Fragment { point, weight, .. }: Fragment<T>) {
        let dims = self.points.dims();
        let values = self
            .points
            .coordinates
            .get_mut(row * dims..(row + 1) * dims);
        let values = values.unwrap_or_default();
        for (axis, value) in point.into_iter().enumerate() {
            values.get_mut(axis).into_iter().for_each(|to| *to = value);
        }
        (self.points.weights.get_mut(row).into_iter()).for_each(|to| *to = weight);
    }

    #[cfg_attr(simd, inline(always))]
    #[cfg_attr(not(simd), inline(never))]
    fn swap_rows(&mut self, a: usize, b: usize) {
        let (first, second) = (self.read(a), self.read(b));
        self.write(a, second);
        self.write(b, first);
    }

    fn swap_fragments(&mut self, a: usize, b: usize) {
        if a.max(b) < self.fragments.len() {
            self.fragments.swap(a, b);
        }
    }

    /// Adds a fragment to the lower side of `node`, which is the top of the stack.
    fn push(&mut self, node: &mut Node, fragment: Fragment<T>) {
        node.fragments.start = node.fragments.start.saturating_sub(1);
        (self.fragments.get_mut(node.fragments.start).into_iter()).for_each(|to| *to = fragment);
    }
}
