//! The first plan.

use super::Solver;
use super::shape::Table;
use crate::Cloud;
use crate::kernel::{Job, Lanes, scan};

/// Loads the points, and makes a first plan if `fresh` or else keeps the one there is.
pub struct Load<'s, 'w, 'c> {
    pub solver: &'s mut Solver<'w>,
    pub a: Cloud<'c>,
    pub b: Cloud<'c>,
    pub fresh: bool,
}

impl Job for Load<'_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        self.solver.costs.load(lanes, self.a, self.b);
        if self.fresh {
            self.solver.guess_duals(lanes);
            self.solver.plant(lanes);
        } else {
            self.solver.recompute_duals(lanes);
        }
        self.solver.tree.refresh(self.solver.costs.quantum);
    }
}

impl Solver<'_> {
    /// Takes each sink's least cost as its potential, so that remote sinks are not left to the last
    /// sources.
    #[inline(always)]
    fn guess_duals<L: Lanes>(&mut self, lanes: L) {
        let Self { costs, tree, .. } = self;
        tree.duals.fill(costs.largest);
        for row in 0..tree.shape.a_points {
            scan::lower_floors(lanes, costs.row(lanes, row), 0.0, tree.duals);
        }
        tree.duals.iter_mut().for_each(|dual| *dual = -*dual);
    }

    /// Builds a tree greedily: each source in turn fills the cheapest sinks that still have room.
    /// `flows` must hold the nodes' masses, and `duals` a guess at the sinks' potentials.
    #[inline(always)]
    fn plant<L: Lanes>(&mut self, lanes: L) {
        let Self { costs, tree, .. } = self;
        let (shape, quantise) = (tree.shape, costs.quantiser());
        tree.close_unused_columns();
        let (mut open_sinks, mut placed, mut root) = (shape.sinks().end, 0, 0);
        for (row, source) in shape.sources().enumerate() {
            let row = costs.row(lanes, row);
            while let Some((sink, _)) = scan::cheapest(lanes, row, tree.duals, f32::INFINITY) {
                // The node that runs out hangs from the other, and its mass is the arc's flow. In a
                // tie that is the sink, which keeps the tree strongly feasible.
                let sink_fills = tree.flows.at(sink) <= tree.flows.at(source) && open_sinks > 1;
                let (child, parent) = if sink_fills {
                    (sink, source)
                } else {
                    (source, sink)
                };
                let left = tree.flows.at(parent) - tree.flows.at(child);
                tree.flows.put(parent, left);
                tree.parents.put(child, parent as u16);
                tree.set_cost(child, quantise(row.at(sink)));
                tree.order.put(placed, child as u16);
                placed += 1;
                if !sink_fills {
                    root = sink;
                    break;
                }
                tree.duals.put(sink, f32::INFINITY);
                open_sinks -= 1;
            }
        }
        tree.lay_tour(root);
    }

    /// Gives the tree's arcs the costs of newly loaded points.
    #[inline(always)]
    fn recompute_duals<L: Lanes>(&mut self, lanes: L) {
        let quantise = self.costs.quantiser();
        for node in self.tree.shape.nodes() {
            if let Some((row, sink)) = self.tree.arc_of(node) {
                let cost = quantise(self.costs.arc(lanes, row, sink));
                self.tree.set_cost(node, cost);
            }
        }
    }
}
