//! The exact distance, by the network simplex method, in O(n + m) memory.
//!
//! ```
//! use cloudgap_core::transport::exact;
//! use cloudgap_core::{Cloud, Metric, Workspace};
//!
//! let mut memory = Workspace::<{ exact::words(2, 3, 1) }>::new();
//! let (a, b) = (Cloud::new(&[[0.0], [1.0]])?, Cloud::new(&[[0.0], [0.5], [1.0]])?);
//! let solution = exact::solve(a, b, Metric::W1, &mut memory)?;
//! assert!(solution.converged && (solution.distance - 1.0 / 6.0).abs() < 1e-6);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Solver`] adds budgets, thresholds, partial transport, warm starts and the plan.

mod costs;
mod masses;
mod plan;
mod proof;
mod run;
mod search;
mod shape;
mod start;
mod tour;
mod tree;

pub use masses::Totals;
pub use plan::Arc;

use super::{Error, Solution, Stop, check_request};
use crate::distance::GroundCost;
use crate::kernel::Isa;
use crate::memory::{Arena, Word, arena_words, copy, larger, words_for};
use crate::{Cloud, Metric};
use costs::Costs;
use shape::{Shape, Table};
use tree::Tree;

/// The most points that the two clouds may have together.
pub const MAX_POINTS: usize = 32_000;

/// Runs to the optimum.
pub const OPTIMUM: Stop = Stop::at(1e-5);

/// The memory for clouds of up to `a_points` and `b_points`: about 44 bytes a point, and a copy of
/// the coordinates.
pub const fn words(a_points: usize, b_points: usize, dims: usize) -> usize {
    words_with(a_points, b_points, dims, false)
}

/// The memory with which the solver is fastest: [`words`], and 4 bytes for each pair's cost where
/// keeping them pays. It pays most in high dimensions and on a microcontroller.
pub const fn fast_words(a_points: usize, b_points: usize, dims: usize) -> usize {
    let cached = cache_pays(a_points, b_points, dims);
    words_with(a_points, b_points, dims, cached)
}

/// Vectors compute a cost in few dimensions faster than memory beyond the caches delivers it.
const fn cache_pays(a_points: usize, b_points: usize, dims: usize) -> bool {
    !cfg!(simd) || dims > 4 || a_points.saturating_mul(b_points) <= 1 << 20
}

const fn words_with(a_points: usize, b_points: usize, dims: usize, cached: bool) -> usize {
    // Either cloud may become the sinks.
    let straight = shape_words([a_points, b_points], dims, cached);
    let flipped = shape_words([b_points, a_points], dims, cached);
    larger(straight, flipped)
}

const fn shape_words([a_points, b_points]: [usize; 2], dims: usize, cached: bool) -> usize {
    let shape = Shape {
        a_points,
        b_points,
        dims,
        partial: true,
    };
    let rows = words_for::<u32>(shape.slots());
    arena_words(&[Costs::words(shape, cached), Tree::words(shape), rows])
}

/// The exact distance. `memory` needs [`words`], and is put to use up to [`fast_words`].
pub fn solve(a: Cloud, b: Cloud, metric: Metric, memory: &mut [Word]) -> Result<Solution, Error> {
    Solver::new(a, b, Options::new(metric), memory)?.run(OPTIMUM)
}

/// What to solve.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The distance.
    pub metric: Metric,
    /// The share of each cloud's mass to move, for occlusion and outliers. The solver picks
    /// the cheapest, and the distance is `(cost / share)^(1/p)`.
    pub share: f32,
    /// The instruction set.
    pub isa: Isa,
}

impl Options {
    /// Moves all the mass, on the best instruction set.
    pub fn new(metric: Metric) -> Self {
        Self {
            metric,
            share: 1.0,
            isa: Isa::best(),
        }
    }
}

/// A feasible plan, and the means to improve it. It holds its own copy of the points.
pub struct Solver<'w> {
    costs: Costs<'w>,
    tree: Tree<'w>,
    totals: Totals,
    /// Whether the caller's clouds have changed places. Everywhere else, A means the sources.
    flipped: bool,
    /// Each node's row in the caller's cloud.
    point_rows: &'w mut [u32],
    cloud_rows: (usize, usize),
    isa: Isa,
    /// The best lower bound so far on the plan's total cost.
    floor: f64,
    optimal: bool,
    /// A source that holds a large part of the mass.
    heavy_row: Option<usize>,
    /// Where the search resumes.
    next_row: usize,
}

impl<'w> Solver<'w> {
    /// Makes a first plan, in O(n m). `memory` needs [`words`], and is put to use up to
    /// [`fast_words`].
    pub fn new(
        a: Cloud,
        b: Cloud,
        options: Options,
        memory: &'w mut [Word],
    ) -> Result<Self, Error> {
        let Options { metric, share, isa } = options;
        let ground = check_request([a, b], metric, MAX_POINTS)?;
        // Few long rows take several times fewer pivots than many short ones.
        let flipped = a.count() > b.count();
        let clouds = if flipped { [b, a] } else { [a, b] };
        let mut solver = Self::lay_out(clouds, ground, share < 1.0, isa, memory)?;
        solver.flipped = flipped;
        solver.totals = Totals::assign(clouds, share, solver.tree.masses())?;
        solver.start(clouds, solver.totals.cloud);
        Ok(solver)
    }

    /// Like [`Solver::new`], with integer masses in place of the clouds' weights, so that plans
    /// can be cut up and joined with no rounding. The plan moves `moved` of them. A must have mass
    /// to spare if B has.
    pub fn with_masses(
        clouds: [Cloud; 2],
        masses: [&[u64]; 2],
        moved: u64,
        metric: Metric,
        memory: &'w mut [Word],
    ) -> Result<Self, Error> {
        let ground = check_request(clouds, metric, MAX_POINTS)?;
        let supply = masses::checked_total(clouds[0], masses[0])?;
        let demand = masses::checked_total(clouds[1], masses[1])?;
        let partial = supply > moved;
        if moved == 0 || moved > supply.min(demand) || (demand > moved && !partial) {
            return Err(Error::Masses);
        }
        let mut solver = Self::lay_out(clouds, ground, partial, Isa::best(), memory)?;
        for (own, given) in solver.tree.masses().into_iter().zip(masses) {
            copy(given, own);
        }
        solver.totals = Totals {
            cloud: supply,
            moved,
            misplaced: 0,
        };
        solver.start(clouds, demand);
        Ok(solver)
    }

    fn start(&mut self, [a, b]: [Cloud; 2], demand: u64) {
        let Totals { cloud, moved, .. } = self.totals;
        let shape = self.tree.shape;
        let [sources, sinks] = self.tree.masses();
        if shape.partial {
            sources.put(a.count(), demand - moved);
            sinks.put(b.count(), cloud - moved);
        }
        let mean = cloud.checked_div(a.count() as u64).unwrap_or_default();
        let rows = sources.iter().take(shape.rows()).enumerate();
        let rows = rows.filter(|(_, mass)| **mass > mean.saturating_mul(32));
        self.heavy_row = rows.max_by_key(|(_, mass)| **mass).map(|(row, _)| row);
        self.load(a, b, true);
    }

    fn lay_out(
        [a, b]: [Cloud; 2],
        ground: GroundCost,
        partial: bool,
        isa: Isa,
        memory: &'w mut [Word],
    ) -> Result<Self, Error> {
        let (a_points, b_points, dims) = (a.count(), b.count(), a.dims());
        let shape = Shape {
            a_points,
            b_points,
            dims,
            partial,
        };
        let cached = cache_pays(a_points, b_points, dims)
            && memory.len() >= fast_words(a_points, b_points, dims);
        let mut arena = Arena::new(memory, words(a_points, b_points, dims))?;
        Ok(Self {
            costs: Costs::new(shape, ground, cached, &mut arena),
            tree: Tree::new(shape, &mut arena),
            totals: Totals::default(),
            flipped: false,
            point_rows: arena.take(shape.slots()),
            cloud_rows: (a.rows(), b.rows()),
            isa,
            floor: 0.0,
            optimal: false,
            heavy_row: None,
            next_row: 0,
        })
    }

    /// Gives the points new places and keeps the plan, so that the next run starts warm. The
    /// clouds must have as many points and axes as before. They keep their first weights.
    pub fn move_points(&mut self, a: Cloud, b: Cloud) -> Result<(), Error> {
        let (a, b) = if self.flipped { (b, a) } else { (a, b) };
        let shape = self.tree.shape;
        let before = (shape.a_points, shape.b_points, shape.dims, shape.dims);
        if (a.count(), b.count(), a.dims(), b.dims()) != before {
            return Err(Error::Resized);
        }
        (self.floor, self.optimal) = (0.0, false);
        self.cloud_rows = (a.rows(), b.rows());
        self.load(a, b, false);
        Ok(())
    }

    fn load(&mut self, a: Cloud, b: Cloud, fresh: bool) {
        for (first_node, cloud) in [(self.tree.shape.columns(), a), (0, b)] {
            for (index, point) in cloud.points().enumerate() {
                self.point_rows.put(first_node + index, point.row as u32);
            }
        }
        self.isa.run(start::Load {
            solver: self,
            a,
            b,
            fresh,
        });
    }

    /// Improves the plan until `stop`, where an iteration is a pivot. A later call carries on.
    ///
    /// Stopping short of the optimum costs one more pass over the arcs, for the lower bound. The
    /// distance is then the plan's, at the top of the interval.
    pub fn run(&mut self, stop: Stop) -> Result<Solution, Error> {
        stop.check()?;
        Ok(self.isa.run(run::Run { solver: self, stop }))
    }
}
