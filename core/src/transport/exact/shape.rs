//! How a problem's nodes are numbered.

use crate::kernel::cost::padded;
use core::ops::Range;

/// Cloud B's points are the sinks and come first, so that a row of costs lines up with their
/// duals. Unused nodes fill their last tile. Cloud A's points, the sources, follow.
///
/// Partial transport adds a source and a sink, each after its cloud's points. They trade with every
/// node for free, and so absorb the mass that does not move.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub a_points: usize,
    pub b_points: usize,
    pub dims: usize,
    pub partial: bool,
}

impl Shape {
    /// The length of a row of costs.
    pub const fn columns(self) -> usize {
        padded(self.b_points.saturating_add(self.partial as usize))
    }

    pub const fn rows(self) -> usize {
        self.a_points.saturating_add(self.partial as usize)
    }

    /// The length of an array with an entry for each node.
    pub const fn slots(self) -> usize {
        self.columns().saturating_add(padded(self.rows()))
    }

    pub fn sinks(self) -> Range<usize> {
        0..self.b_points + usize::from(self.partial)
    }

    pub fn sources(self) -> Range<usize> {
        self.columns()..self.columns() + self.rows()
    }

    pub fn nodes(self) -> impl Iterator<Item = usize> + Clone {
        self.sinks().chain(self.sources())
    }

    pub fn node_count(self) -> usize {
        self.sinks().end + self.rows()
    }
}

/// Indexing that cannot panic. Node numbers are always in range, which the compiler cannot see.
pub trait Table<T> {
    fn at(&self, index: usize) -> T;
    fn put(&mut self, index: usize, value: T);
}

impl<T: Copy + Default> Table<T> for [T] {
    #[inline(always)]
    fn at(&self, index: usize) -> T {
        debug_assert!(index < self.len());
        self.get(index).copied().unwrap_or_default()
    }

    #[inline(always)]
    fn put(&mut self, index: usize, value: T) {
        debug_assert!(index < self.len());
        if let Some(slot) = self.get_mut(index) {
            *slot = value;
        }
    }
}
