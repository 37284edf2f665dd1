//! Reading the plan: who sends mass to whom.

use super::Solver;
use super::shape::Table;
use crate::transport::{Error, Residuals, Side};

/// Mass that the plan moves from a point of cloud A to a point of cloud B.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Arc {
    /// The point's row in A.
    pub from: usize,
    /// The point's row in B.
    pub to: usize,
    /// The share of a cloud's mass.
    pub mass: f32,
    /// The same, exactly, in the solver's integer unit.
    pub flow: u64,
}

impl Solver<'_> {
    /// The plan as it stands: fewer arcs than there are points, in no particular order.
    pub fn arcs(&self) -> impl Iterator<Item = Arc> {
        let per_flow = 1.0 / self.totals.cloud as f32;
        self.flows().map(move |(row, sink, flow)| Arc {
            from: self.row_of(self.inner(Side::A), row, sink),
            to: self.row_of(self.inner(Side::B), row, sink),
            mass: flow as f32 * per_flow,
            flow,
        })
    }

    /// The dual potential g of each point of B that takes part, as of the last run. At the optimum,
    /// A's potentials are `f(x) = min(cost(x, y) - g(y))`, in the unit of the cost.
    pub fn potentials(&self) -> impl Iterator<Item = f64> {
        let shape = self.tree.shape;
        let (first, count, sign) = match self.inner(Side::B) {
            Side::A => (shape.columns(), shape.a_points, 1.0),
            Side::B => (0, shape.b_points, -1.0),
        };
        let scale = f64::from(self.costs.scale);
        let per_unit = sign / self.costs.ground.of_length(scale);
        let duals = self.tree.duals.iter().skip(first).take(count);
        duals.map(move |&dual| f64::from(dual) * per_unit)
    }

    /// Where the plan takes each point of one cloud. Costs O(points * dims).
    pub fn residuals(&mut self, side: Side, mut residuals: Residuals) -> Result<(), Error> {
        let (side, dims) = (self.inner(side), self.tree.shape.dims);
        let (rows, sign, first_node) = match side {
            Side::A => (self.cloud_rows.0, 1.0, self.tree.shape.columns()),
            Side::B => (self.cloud_rows.1, -1.0, 0),
        };
        residuals.clear(rows, dims)?;
        let node_of = |row, sink| first_node + if side == Side::A { row } else { sink };

        // The potentials are free between runs, and hold the mass that each point moves.
        let moved = core::mem::take(&mut self.tree.potentials);
        moved.fill(0);
        for (row, sink, flow) in self.flows() {
            let node = node_of(row, sink);
            moved.put(node, moved.at(node) + flow as i64);
        }
        for (row, sink, flow) in self.flows() {
            let share = flow as f32 / moved.at(node_of(row, sink)) as f32;
            let step = self.costs.step(row, sink).map(|step| sign * step);
            residuals.add(self.costs.ground, self.row_of(side, row, sink), share, step);
        }
        residuals.finish(self.costs.ground, self.costs.scale);
        self.tree.potentials = moved;
        Ok(())
    }

    /// The solver's own name for one of the caller's clouds.
    fn inner(&self, side: Side) -> Side {
        match (side, self.flipped) {
            (side, false) => side,
            (Side::A, true) => Side::B,
            (Side::B, true) => Side::A,
        }
    }

    /// The arcs between real points that carry mass: a row of costs, a sink and a flow.
    fn flows(&self) -> impl Iterator<Item = (usize, usize, u64)> {
        let shape = self.tree.shape;
        shape.nodes().filter_map(move |node| {
            let ((row, sink), flow) = (self.tree.arc_of(node)?, self.tree.flows.at(node));
            (flow > 0 && row < shape.a_points && sink < shape.b_points).then_some((row, sink, flow))
        })
    }

    /// The caller's row for one end of an arc.
    fn row_of(&self, side: Side, row: usize, sink: usize) -> usize {
        let node = match side {
            Side::A => self.tree.shape.columns() + row,
            Side::B => sink,
        };
        self.point_rows.at(node) as usize
    }
}
