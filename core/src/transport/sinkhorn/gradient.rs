//! One pass over a converged plan, for its cost and that cost's gradient.

use super::gibbs::Row;
use super::problem::Problem;
use super::scaling::Scaling;
use crate::distance::GroundCost;
use crate::kernel::{Job, Lanes};

/// From this many dimensions, the gradient goes entry by entry and not tile by tile. A point then
/// fills vectors by itself, and few entries of a tile matter.
const LONG: usize = 32;

/// An entry with less of its row's mass than this is lost in the gradient's rounding.
const NEGLIGIBLE: f32 = 1e-9;

/// Gives the plan's cost, and adds `sign` times its gradient for the rows' and the columns' points.
/// Leaves each row's soft minimum in `u`.
pub struct Evaluate<'e, 'a, 'w> {
    pub scaling: &'e mut Scaling<'a, 'w>,
    pub sign: f32,
    pub out: Outputs<'e>,
}

/// Where the gradient goes. An empty buffer is skipped.
pub struct Outputs<'e> {
    pub rows: &'e mut [f32],
    pub columns: &'e mut [f32],
    /// Zeroed scratch for the columns' gradient, in tiles.
    pub pulls: &'e mut [f32],
}

impl Job for Evaluate<'_, '_, '_> {
    type Output = f64;

    #[inline(always)]
    fn run<L: Lanes>(mut self, lanes: L) -> f64 {
        let Scaling {
            problem,
            gibbs,
            u,
            v,
            sums: weights,
            ..
        } = self.scaling;
        let is_long = problem.a.cloud.dims() >= LONG;
        let is_wanted = !(self.out.rows.is_empty() && self.out.columns.is_empty());
        let mut transport = 0.0;
        for (index, (soft_minimum, share)) in u.iter_mut().zip(problem.a.shares).enumerate() {
            let (f, epsilon) = (gibbs.f.get(index).copied().unwrap_or(0.0), gibbs.epsilon);
            let (row, point) = (gibbs.row::<L>(problem, index), problem.a.coordinates(index));
            let sum = row.dot(lanes, v);
            *soft_minimum = f - epsilon * libm::logf(sum);

            // An entry's weight is its mass times the cost's derivative, over the step's length.
            let mut paid = lanes.splat(0.0);
            let tiles = row.tiles::<L>().zip(weights.chunks_exact_mut(L::WIDTH));
            for ((columns, entries), weights) in tiles {
                let Some(v) = v.get(columns.clone()) else {
                    break;
                };
                let mass = lanes.load(entries) * lanes.load(v) * lanes.splat(share / sum);
                let cost = lanes.load(&problem.tile_costs(lanes, (index, point), &columns));
                let derivative = match problem.ground {
                    // Where points coincide the step is 0, and so is the subgradient.
                    GroundCost::Euclidean => {
                        lanes.splat(self.sign) / lanes.max(cost, lanes.splat(1e-18))
                    }
                    GroundCost::Squared => lanes.splat(2.0 * self.sign),
                };
                paid = lanes.mul_add(mass, cost, paid);
                lanes.store(mass * derivative, weights);
                if is_wanted && is_long {
                    let mut pending = lanes.below(lanes.splat(NEGLIGIBLE * share), mass);
                    while let Some(&weight) = weights.get(pending.trailing_zeros() as usize) {
                        let column = columns.start + pending.trailing_zeros() as usize;
                        self.out.add_entry(problem, index, column, weight);
                        pending &= pending - 1;
                    }
                }
            }
            transport += f64::from(lanes.sum(paid));
            if is_wanted && !is_long {
                self.out.add_tiles(lanes, problem, index, row, weights);
            }
        }
        if !is_long {
            self.out.untile::<L>(problem);
        }
        transport
    }
}

impl Outputs<'_> {
    #[inline(always)]
    fn add_entry(&mut self, problem: &Problem, index: usize, column: usize, weight: f32) {
        let Problem { a, b, .. } = problem;
        let (from, to) = (a.coordinates(index), b.coordinates(column));
        for (gradient, row, weight) in [
            (&mut *self.rows, a.row(index), weight),
            (&mut *self.columns, b.row(column), -weight),
        ] {
            let gradient = gradient.get_mut(row * from.len()..).unwrap_or_default();
            for (derivative, (from, to)) in gradient.iter_mut().zip(from.iter().zip(to)) {
                *derivative += weight * (from - to);
            }
        }
    }

    /// `weights` has a tile for each of `row`'s.
    #[inline(always)]
    fn add_tiles<L: Lanes>(
        &mut self,
        lanes: L,
        problem: &Problem,
        index: usize,
        row: Row,
        weights: &[f32],
    ) {
        let point = problem.a.coordinates(index);
        for (axis, &coordinate) in point.iter().enumerate() {
            let mut total = lanes.splat(0.0);
            for ((columns, _), weights) in row.tiles::<L>().zip(weights.chunks_exact(L::WIDTH)) {
                let first = columns.start * point.len() + axis * L::WIDTH;
                let Some(others) = problem.tiles.get(first..first + L::WIDTH) else {
                    break;
                };
                let pull = (lanes.splat(coordinate) - lanes.load(others)) * lanes.load(weights);
                total = total + pull;
                if let Some(pulls) = self.pulls.get_mut(first..first + L::WIDTH) {
                    lanes.store(lanes.load(pulls) - pull, pulls);
                }
            }
            if let Some(to) = self.rows.get_mut(problem.a.row(index) * point.len() + axis) {
                *to += lanes.sum(total);
            }
        }
    }

    /// Adds `pulls` to `columns`.
    #[inline(always)]
    fn untile<L: Lanes>(&mut self, problem: &Problem) {
        let dims = problem.b.cloud.dims();
        for column in 0..problem.b.len() {
            let (row, lane) = (problem.b.row(column), column % L::WIDTH);
            let gradient = self.columns.get_mut(row * dims..(row + 1) * dims);
            let pulls = self.pulls.iter().skip((column - lane) * dims + lane);
            for (derivative, pull) in gradient.into_iter().flatten().zip(pulls.step_by(L::WIDTH)) {
                *derivative += pull;
            }
        }
    }
}
