//! The simplex basis: a spanning tree whose arcs carry the plan.
//!
//! The tree stays strongly feasible: no arc down from a source to a sink is empty. That rules out
//! cycling among ties (Cunningham, 1976).

use super::shape::{Shape, Table};
use super::tour::{Graft, halves, span};
use crate::kernel::Lanes;
use crate::memory::{Arena, words_for};

/// An arc may be cheaper than the tree's path by this power of two of its cost and stay out of the
/// tree. Below it lies the costs' rounding noise, which is not worth pivots.
pub const SLACK_BITS: u32 = 21;

/// An arc that might enter the tree, with its cost in quanta.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub source: usize,
    pub sink: usize,
    pub cost: i64,
}

/// Each node's entry describes the arc to its parent. The root is its own parent.
pub struct Tree<'w> {
    pub shape: Shape,
    pub parents: &'w mut [u16],
    pub flows: &'w mut [u64],
    /// A node's potential less its parent's: the arc's cost for a source, negated for a sink.
    pub rises: &'w mut [i64],
    /// In quanta. An arc's reduced cost is `cost - source's + sink's`. Right only after
    /// [`Tree::refresh`].
    pub potentials: &'w mut [i64],
    /// The potentials as floats, which follow each pivot and guide the search. Unused nodes have
    /// infinity.
    pub duals: &'w mut [f32],
    /// Each node's [`span`] in the tour.
    spans: &'w mut [u32],
    /// Scratch: nodes in some order.
    pub order: &'w mut [u16],
}

impl<'w> Tree<'w> {
    pub const fn words(shape: Shape) -> usize {
        let slots = shape.slots();
        words_for::<u16>(slots)
            .saturating_add(words_for::<u64>(slots).saturating_mul(3))
            .saturating_add(words_for::<u32>(slots).saturating_mul(2))
            .saturating_add(words_for::<u16>(slots.saturating_mul(2)))
    }

    pub fn new(shape: Shape, arena: &mut Arena<'w>) -> Self {
        let slots = shape.slots();
        Self {
            shape,
            parents: arena.take(slots),
            flows: arena.take(slots),
            rises: arena.take(slots),
            potentials: arena.take(slots),
            duals: arena.take(slots),
            spans: arena.take(slots),
            order: arena.take(2 * slots),
        }
    }

    /// Before there is a plan, `flows` holds the masses of the sources and of the sinks.
    pub fn masses(&mut self) -> [&mut [u64]; 2] {
        let halves = self.flows.split_at_mut_checked(self.shape.columns());
        let (sinks, sources) = halves.unwrap_or_default();
        [sources, sinks]
    }

    #[inline(always)]
    pub fn parent(&self, node: usize) -> usize {
        self.parents.at(node).into()
    }

    /// The arc from `node` to its parent, as a row of costs and a sink. The root has none.
    #[inline(always)]
    pub fn arc_of(&self, node: usize) -> Option<(usize, usize)> {
        let parent = self.parent(node);
        let row = node.max(parent).checked_sub(self.shape.columns())?;
        Some((row, node.min(parent)))
    }

    /// Sets the cost of the arc from `node` to its parent.
    #[inline(always)]
    pub fn set_cost(&mut self, node: usize, cost: i64) {
        let is_source = node >= self.shape.columns();
        self.rises.put(node, if is_source { cost } else { -cost });
    }

    /// Whether every arc that carries mass costs under a quantum.
    pub fn is_free(&self) -> bool {
        let mut nodes = self.shape.nodes();
        nodes.all(|node| self.flows.at(node) == 0 || self.rises.at(node) == 0)
    }

    /// Lays out the tour. `order` must list every node but `root`, children before parents.
    pub fn lay_tour(&mut self, root: usize) {
        let children = self.order.get(..self.shape.node_count() - 1);
        let children = children.unwrap_or_default();
        // A span first holds the length of the tour below its node, and where in its parent's it
        // starts.
        self.spans.fill(0);
        for &node in children {
            let (node, parent) = (usize::from(node), self.parent(node.into()));
            let (_, below) = halves(self.spans.at(node));
            let (_, before) = halves(self.spans.at(parent));
            self.spans.put(node, span(before + 1, below));
            self.spans.put(parent, span(0, before + below + 2));
        }
        self.spans.put(root, self.spans.at(root) + span(0, 1));
        for &node in children.iter().rev() {
            let (offset, below) = halves(self.spans.at(node.into()));
            let enter = halves(self.spans.at(self.parent(node.into()))).0 + offset;
            self.spans.put(node.into(), span(enter, enter + below + 1));
        }
        self.parents.put(root, root as u16);
        self.flows.put(root, 0);
        self.rises.put(root, 0);
    }

    /// Computes the potentials from the tree, and resets the duals to them.
    pub fn refresh(&mut self, quantum: f32) {
        // Unused nodes share the root's place in the tour, and its potential is 0.
        self.order.fill(u16::MAX);
        for (node, &span) in self.spans.iter().enumerate() {
            self.order.put(halves(span).0.into(), node as u16);
        }
        let mut len = 0;
        for place in 1..self.order.len() {
            let node = self.order.at(place);
            self.order.put(len, node);
            len += usize::from(node != u16::MAX);
        }
        self.potentials.fill(0);
        for &node in self.order.iter().take(len) {
            let node = usize::from(node);
            let potential = self.potentials.at(self.parent(node)) + self.rises.at(node);
            self.potentials.put(node, potential);
        }
        for (dual, &potential) in self.duals.iter_mut().zip(&*self.potentials) {
            *dual = potential as f32 * quantum;
        }
        self.close_unused_columns();
    }

    pub fn close_unused_columns(&mut self) {
        let unused = self.shape.sinks().end..self.shape.columns();
        let unused = self.duals.get_mut(unused).unwrap_or_default();
        unused.fill(f32::INFINITY);
    }

    /// Brings `arc` into the tree if, in exact arithmetic, that is a gain.
    #[cfg_attr(simd, inline(always))]
    pub fn pivot<L: Lanes>(&mut self, arc: Candidate, quantum: f32) -> bool {
        let from_source = self.climb::<true>(arc.source, arc.sink);
        let from_sink = self.climb::<false>(arc.sink, arc.source);
        let reduced = arc.cost - from_source.rise + from_sink.rise;
        if reduced + (arc.cost >> SLACK_BITS) >= 0 {
            return false;
        }
        let flow = from_source.room.min(from_sink.room);
        if flow > 0 {
            self.push(arc.source, from_source.apex, flow);
            self.push(arc.sink, from_source.apex, flow);
        }
        // Of arcs that empty together, the last one round the cycle from its apex leaves.
        let (leaving, inner, outer, shift) = if from_sink.room <= from_source.room {
            (from_sink.tightest, arc.sink, arc.source, -reduced)
        } else {
            (from_source.tightest, arc.source, arc.sink, reduced)
        };
        let graft = Graft::new([leaving, inner, outer].map(|node| self.spans.at(node)));
        graft.apply::<L>(self.spans, self.duals, shift as f32 * quantum);
        self.reverse_path(inner, leaving);
        self.parents.put(inner, outer as u16);
        self.flows.put(inner, flow);
        self.spans.put(inner, graft.span());
        self.set_cost(inner, arc.cost);
        true
    }

    /// Walks up from `start` to the first ancestor of `other`. Every second arc on the way,
    /// beginning with the first, loses flow in a pivot.
    #[inline(always)]
    fn climb<const FIRST_OF_TIES: bool>(&self, start: usize, other: usize) -> Climb {
        let target = halves(self.spans.at(other)).0;
        let is_apex = |node: usize| {
            self.spans.get(node).is_none_or(|&span| {
                let (enter, exit) = halves(span);
                target.wrapping_sub(enter) <= exit - enter
            })
        };
        let (mut node, mut rise, mut room, mut tightest) = (start, 0, u64::MAX, start);
        while !is_apex(node) {
            let flow = self.flows.at(node);
            let tighter = if FIRST_OF_TIES {
                flow < room
            } else {
                flow <= room
            };
            tightest = core::hint::select_unpredictable(tighter, node, tightest);
            room = room.min(flow);
            rise += self.rises.at(node);
            node = self.parent(node);
            if is_apex(node) {
                break;
            }
            rise += self.rises.at(node);
            node = self.parent(node);
        }
        Climb {
            apex: node,
            rise,
            room,
            tightest,
        }
    }

    #[inline(always)]
    fn push(&mut self, mut node: usize, apex: usize, flow: u64) {
        let mut change = flow.wrapping_neg();
        while node != apex {
            self.flows
                .put(node, self.flows.at(node).wrapping_add(change));
            change = change.wrapping_neg();
            node = self.parent(node);
        }
    }

    /// Hands each arc on the path from `node` up to `top` to its other end. `top`'s own is lost.
    #[inline(always)]
    fn reverse_path(&mut self, mut node: usize, top: usize) {
        let take = |tree: &Self, node| {
            let arc = (tree.flows.at(node), tree.rises.at(node));
            (tree.parent(node), arc, tree.spans.at(node))
        };
        let mut carried = take(self, node);
        while node != top {
            let (parent, (flow, rise), span) = carried;
            carried = take(self, parent);
            self.parents.put(parent, node as u16);
            self.flows.put(parent, flow);
            self.rises.put(parent, -rise);
            self.spans.put(parent, span.rotate_left(16));
            node = parent;
        }
    }
}

/// One side of the cycle that an entering arc closes.
struct Climb {
    apex: usize,
    /// The start's potential less the apex's.
    rise: i64,
    /// The least flow among the arcs that lose some, and the node that holds it.
    room: u64,
    tightest: usize,
}
