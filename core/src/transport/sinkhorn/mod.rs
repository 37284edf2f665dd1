//! Sinkhorn's iteration, with a proven interval around the unregularised distance at any stop.
//!
//! ```
//! use cloudgap_core::transport::{Stop, sinkhorn};
//! use cloudgap_core::{Cloud, Metric, Workspace};
//!
//! let mut memory = Workspace::<{ sinkhorn::words(2, 2, 1) }>::new();
//! let (a, b) = (Cloud::new(&[[0.0], [2.0]])?, Cloud::new(&[[1.1], [3.1]])?);
//! let solution = sinkhorn::solve(a, b, Metric::W1, Stop::at(0.01), &mut memory)?;
//! assert!(solution.converged && solution.bounds.lower <= 1.1 && 1.1 <= solution.bounds.upper);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Solver`] adds pauses, warm starts, partial transport and residuals. [`divergence`] is the
//! smooth, debiased loss.

mod divergence;
mod gibbs;
mod gradient;
mod points;
mod problem;
mod residuals;
mod rounding;
mod scaling;
mod schedule;
mod statistics;
mod sweep;

pub use divergence::{Divergence, Gradients, divergence, divergence_words, fast_divergence_words};

use super::{Error, Solution, Stop};
use crate::kernel::{Isa, math};
use crate::memory::{Arena, Word, arena_words, larger, words_for};
use crate::{Bounds, Cloud, Metric};
use rounding::{Primal, Rounding};
use scaling::Scaling;
use schedule::Schedule;
use statistics::Statistics;

/// The factor by which a column's scaling may change before the kernel is rebuilt. The bounds
/// are for all pairs of points, so a stale kernel can only change how soon they close.
const DRIFT: f32 = 1e7;

/// The solver's usual stop: an interval within 1%.
pub const DEFAULT_STOP: Stop = Stop::at(0.01);

/// The usual stop for [`divergence`]: plans that misplace a thousandth of the mass.
pub const DIVERGENCE_STOP: Stop = Stop::at(1e-3);

/// The least memory for clouds of up to `a_points` and `b_points`: about 36 bytes a point, and a
/// copy of the second cloud's coordinates. Any more is used to cache the kernel.
pub const fn words(a_points: usize, b_points: usize, dims: usize) -> usize {
    // Partial transport adds a point to each side.
    let (rows, columns) = (a_points.saturating_add(1), b_points.saturating_add(1));
    arena_words(&[
        Statistics::words(dims),
        Rounding::words(rows, columns),
        words_for::<f32>(larger(a_points, b_points)),
        Scaling::words(rows, columns, dims),
    ])
}

/// The memory that caches the whole kernel, with which the solver is fastest: [`words`], and 5
/// bytes for each pair of points (8 without SIMD). A quarter of it is nearly as fast. From 8
/// dimensions up, 4 more bytes keep each pair's cost, and those matter most.
pub const fn fast_words(a_points: usize, b_points: usize, dims: usize) -> usize {
    let cache = Scaling::cache_words(a_points.saturating_add(1), b_points.saturating_add(1), dims);
    words(a_points, b_points, dims).saturating_add(cache)
}

/// Narrows an interval around the distance until `stop`. `memory` needs [`words`].
pub fn solve(
    a: Cloud,
    b: Cloud,
    metric: Metric,
    stop: Stop,
    memory: &mut [Word],
) -> Result<Solution, Error> {
    Solver::new(a, b, Options::new(metric), memory)?.run(stop)
}

/// What to solve.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// W1 or W2.
    pub metric: Metric,
    /// The regularisation, in the unit of the cost: a distance for W1, and its square for W2.
    ///
    /// [`Solver`] goes no lower than this, and by default as low as its tolerance needs. For
    /// [`divergence`] the default is a blur of 5% of the clouds' radius.
    pub epsilon: Option<f32>,
    /// The share of each cloud's mass to move, for occlusion and outliers. [`Solver`] picks
    /// the cheapest, and the distance is `(cost / share)^(1/p)`. [`divergence`] takes only 1.
    pub share: f32,
    /// The instruction set.
    pub isa: Isa,
}

impl Options {
    /// All the mass, at an epsilon that follows the data, on the best instruction set.
    pub fn new(metric: Metric) -> Self {
        Self {
            metric,
            epsilon: None,
            share: 1.0,
            isa: Isa::best(),
        }
    }
}

/// A solve that can pause and carry on.
pub struct Solver<'a, 'w> {
    statistics: Statistics,
    scaling: Scaling<'a, 'w>,
    rounding: Rounding<'w>,
    /// Scratch for residuals: the mass that each point moves.
    moved: &'w mut [f32],
    least_epsilon: f32,
    /// `None` until the first iteration.
    schedule: Option<Schedule>,
    /// The best so far.
    bounds: Bounds,
    /// Iterations in all runs.
    spent: u32,
    /// Whether the plan has changed since it was last rounded.
    unproven: bool,
    /// Whether epsilon can go no lower, and more sweeps would gain nothing.
    exhausted: bool,
}

impl<'a, 'w> Solver<'a, 'w> {
    /// Sets up, in O(n + m log m). `memory` needs [`words`], and is put to use up to
    /// [`fast_words`].
    pub fn new(
        a: Cloud<'a>,
        b: Cloud<'a>,
        options: Options,
        memory: &'w mut [Word],
    ) -> Result<Self, Error> {
        let ground = statistics::check(&a, &b, options)?;
        let mut arena = Arena::new(memory, words(a.count(), b.count(), a.dims()))?;
        let (statistics, shift) = Statistics::new(&a, &b, options, ground, &mut arena);
        let spare = usize::from(options.share < 1.0);
        let rounding = Rounding::new(a.count() + spare, b.count() + spare, &mut arena);
        let moved = arena.take(a.count().max(b.count()));
        let mut scaling = Scaling::new(a, Some(b), options, ground, arena);
        scaling.add_shift(shift);
        Ok(Self {
            statistics,
            scaling,
            rounding,
            moved,
            least_epsilon: options.epsilon.unwrap_or(0.0),
            schedule: None,
            bounds: statistics.bounds,
            spent: 0,
            unproven: false,
            exhausted: false,
        })
    }

    /// Writes a dual potential for each row of the second cloud, and 0 for rows that take no part.
    pub fn save_potentials(&self, potentials: &mut [f32]) -> Result<(), Error> {
        self.check_potentials(potentials)?;
        potentials.fill(0.0);
        let b = &self.scaling.problem.b;
        // The spare point of partial transport has no row, so its potential is made 0.
        let level = self.scaling.potentials().nth(b.cloud.count());
        for (column, potential) in self.scaling.potentials().enumerate() {
            if let Some(to) = potentials.get_mut(b.row(column)) {
                *to = potential - level.unwrap_or(0.0);
            }
        }
        Ok(())
    }

    /// Starts from the potentials that an earlier solver saved. That saves time if its second
    /// cloud was much the same, row by row, and its first was similar, in any size and order. So
    /// put a fixed reference second. The bounds hold whatever the values are.
    pub fn warm_start(&mut self, potentials: &[f32]) -> Result<(), Error> {
        self.check_potentials(potentials)?;
        let Scaling { problem, gibbs, .. } = &mut self.scaling;
        let limit = 2.0 * self.statistics.max_cost;
        for (column, g) in gibbs.g.iter_mut().enumerate().take(problem.b.len()) {
            let potential = potentials
                .get(problem.b.row(column))
                .filter(|value| value.is_finite());
            *g = math::min(math::max(*potential.unwrap_or(&0.0), -limit), limit);
        }
        self.scaling.forget_sweeps();
        (self.schedule, self.unproven, self.exhausted) = (None, false, false);
        Ok(())
    }

    fn check_potentials(&self, potentials: &[f32]) -> Result<(), Error> {
        match (self.scaling.problem.b.cloud.rows(), potentials.len()) {
            (needed, given) if needed != given => Err(Error::Potentials { needed, given }),
            _ => Ok(()),
        }
    }

    /// Narrows the interval until `stop`. A later call carries on.
    ///
    /// An iteration is a sweep over the kernel, and now and then also rebuilds it or rounds the
    /// plan: a few passes of O(n m dims). Running out of iterations costs one more rounding.
    pub fn run(&mut self, stop: Stop) -> Result<Solution, Error> {
        stop.check()?;
        let mut iterations = 0;
        while !self.is_met(stop) && !self.exhausted && iterations < stop.max_iterations {
            self.schedule = Some(match self.schedule {
                None => self.begin(),
                Some(schedule) => self.iterate(schedule, stop),
            });
            iterations += 1;
        }
        self.spent = self.spent.saturating_add(iterations);
        if self.unproven && !self.is_met(stop) {
            self.prove_upper();
        }
        Ok(Solution {
            distance: self.estimate(),
            bounds: self.bounds,
            converged: stop.is_converged(self.bounds, self.statistics.robust_scale),
            iterations,
        })
    }

    /// The lower bound tends to be the tighter: on shapes and lidar, the truth is typically a
    /// quarter of the way up. The estimate is 0 where that is within the tolerance's floor.
    fn estimate(&self) -> f32 {
        let Bounds { lower, upper } = self.bounds;
        let is_nil = upper <= Stop::FLOOR * self.statistics.robust_scale;
        self.bounds.clamp(if is_nil {
            0.0
        } else {
            lower + 0.25 * (upper - lower)
        })
    }

    fn is_met(&self, stop: Stop) -> bool {
        stop.is_met(self.bounds, self.statistics.robust_scale)
    }

    /// Matches greedily from the starting potentials. That solves clouds that barely differ, and
    /// otherwise the gap that it leaves says where epsilon should start.
    fn begin(&mut self) -> Schedule {
        self.rebuild(self.statistics.least_epsilon, 1.0);
        let misplaced = self.prove_upper().misplaced;
        let mut schedule = Schedule::new(
            self.gap(),
            Schedule::active_mass(self.statistics.share, misplaced),
            self.statistics.cost(self.statistics.scale),
            math::max(self.least_epsilon, self.statistics.least_epsilon),
        );
        // The spare column is as heavy as many, so its small entries matter.
        let b = &self.scaling.problem.b;
        schedule.cut += libm::log2f(1.0 + b.spare as f32 * b.len() as f32);
        schedule
    }

    fn iterate(&mut self, mut schedule: Schedule, stop: Stop) -> Schedule {
        if schedule.needs_kernel {
            let size = self.rebuild(schedule.epsilon, schedule.cut);
            schedule.built(size);
            if self.is_met(stop) {
                return schedule;
            }
            self.scaling.reconnect();
        }
        let swept = self.scaling.sweep(schedule.momentum(), DRIFT);
        self.unproven = true;
        let has_converged = schedule.has_converged_after(swept);
        if schedule.retreat() || !has_converged {
            return schedule;
        }
        let allowed = self.allowed_gap(stop);
        if schedule.is_worth_proving(allowed) || stop.threshold.is_some() {
            let repair = self.prove_upper().repair;
            self.exhausted = !schedule.revise(self.gap(), repair, allowed);
        } else {
            schedule.descend();
        }
        if self.exhausted {
            self.rebuild(schedule.epsilon, schedule.cut);
        }
        schedule
    }

    /// Builds the kernel, which also raises the lower bound. Returns the potentials' size.
    fn rebuild(&mut self, epsilon: f32, cut: f32) -> f32 {
        let dual = self.scaling.rebuild(epsilon, cut);
        self.bounds.lower = math::max(self.statistics.lower_bound(dual.value), self.bounds.lower);
        dual.size
    }

    /// Rounds the plan for an upper bound.
    fn prove_upper(&mut self) -> Primal {
        let primal = self.rounding.round(&mut self.scaling, None);
        let upper = self.statistics.upper_bound(primal.value, primal.unplaced);
        self.bounds.upper = math::min(upper, self.bounds.upper);
        self.unproven = false;
        primal
    }

    /// The interval's width, as a difference between plans' costs.
    fn gap(&self) -> f32 {
        self.statistics.gap(self.bounds.lower, self.bounds.upper)
    }

    /// About the [`Solver::gap`] that meets the tolerance.
    fn allowed_gap(&self, stop: Stop) -> f32 {
        let lower = self.bounds.lower;
        let width = math::max(
            stop.tolerance * lower,
            Stop::FLOOR * self.statistics.robust_scale,
        );
        self.statistics.gap(lower, lower + width)
    }
}
