//! The debiased Sinkhorn divergence (Feydy et al., arXiv 1810.08278), and its gradient:
//!
//! `S(a, b) = OT(a, b) - OT(a, a) / 2 - OT(b, b) / 2`, where
//! `OT(a, b) = min <P, C> + epsilon KL(P | a x b)`.

use super::gradient::{Evaluate, Outputs};
use super::scaling::Scaling;
use super::schedule::{FULL_CUT, Schedule};
use super::statistics::{self, Statistics};
use super::{Options, larger};
use crate::Cloud;
use crate::kernel::cost::padded;
use crate::kernel::math;
use crate::memory::{Arena, Word, arena_words, copy, words_for};
use crate::transport::{Error, Stop};

/// The default blur, as a share of the clouds' radius. Epsilon is its cost.
const BLUR: f32 = 0.05;

/// The factor by which a column's scaling may change before the kernel is rebuilt.
const DRIFT: f32 = 32.0;

/// Added to the schedule's cut on the way down, since no repair makes up for truncation here.
const EXTRA_CUT: f32 = 6.0;

/// An error in the marginals that is little more than rounding.
const CONVERGED_ERROR: f32 = 1e-5;

/// Above this many times the largest cost, epsilon changes the divergence less than it blurs the
/// `f32` sums.
const MOST_EPSILON: f32 = 256.0;

/// The divergence between two clouds, and its parts. All but `distance` are in the unit of the
/// cost: a distance for W1, and its square for W2.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Divergence {
    /// `value` in the points' unit. It tends to W1 or W2 as epsilon shrinks, but bounds neither.
    pub distance: f32,
    /// `S(a, b)`, which is never negative.
    pub value: f32,
    /// `OT(a, b)`, with its entropy term.
    pub entropic_cost: f32,
    /// `<P, C>` for the plan of `OT(a, b)`.
    pub transport_cost: f32,
    /// The epsilon that was used: the one given, unless an `f32` cannot resolve that.
    pub epsilon: f32,
    /// Whether all three problems met the tolerance.
    pub converged: bool,
    /// The sweeps of the problem that took the most.
    pub iterations: u32,
}

/// Buffers for the gradient of [`Divergence::value`] at a fixed epsilon, laid out as the clouds'
/// coordinates are. Leave one empty to skip it. Rows that take no part get zeros.
#[derive(Debug, Default)]
pub struct Gradients<'g> {
    /// With respect to the first cloud's points.
    pub a: &'g mut [f32],
    /// With respect to the second cloud's points.
    pub b: &'g mut [f32],
}

/// The least memory for [`divergence`] on clouds of up to `a_points` and `b_points`. Any more is
/// used to cache the kernel.
pub const fn divergence_words(a_points: usize, b_points: usize, dims: usize) -> usize {
    let points = larger(a_points, b_points);
    arena_words(&[
        Statistics::words(dims),
        words_for::<f32>(b_points),
        words_for::<f32>(padded(points).saturating_mul(dims)),
        Scaling::words(points, points, dims),
    ])
}

/// The memory with which [`divergence`] is fastest.
pub const fn fast_divergence_words(a_points: usize, b_points: usize, dims: usize) -> usize {
    let points = larger(a_points, b_points);
    divergence_words(a_points, b_points, dims)
        .saturating_add(Scaling::cache_words(points, points, dims))
}

/// The divergence between `a` and `b`. `memory` needs [`divergence_words`].
///
/// It stops once the plan misses its marginals by less than `stop.tolerance` of the mass, and the
/// value has converged to about that share of itself. That is a guide, and not a proof. Each of the
/// three problems gets `stop.max_iterations`, and `stop.threshold` plays no part.
pub fn divergence(
    a: Cloud,
    b: Cloud,
    options: Options,
    stop: Stop,
    gradients: Gradients,
    memory: &mut [Word],
) -> Result<Divergence, Error> {
    let ground = statistics::check(&a, &b, options)?;
    stop.check()?;
    if options.share < 1.0 {
        return Err(Error::Partial);
    }
    for (cloud, buffer) in [(&a, &mut *gradients.a), (&b, &mut *gradients.b)] {
        let (needed, given) = (cloud.rows() * cloud.dims(), buffer.len());
        if given != 0 && given != needed {
            return Err(Error::Gradient { needed, given });
        }
        buffer.fill(0.0);
    }
    let mut arena = Arena::new(memory, divergence_words(a.count(), b.count(), a.dims()))?;
    let (statistics, shift) = Statistics::new(&a, &b, options, ground, &mut arena);
    let start: &mut [f32] = arena.take(b.count());
    let pulls = arena.take(padded(a.count().max(b.count())) * a.dims());

    let wanted = options
        .epsilon
        .unwrap_or(statistics.cost(BLUR * statistics.radius));
    let least = 4.0 * f32::EPSILON * statistics.cost(statistics.scale);
    let epsilon = math::max(math::min(wanted, MOST_EPSILON * statistics.max_cost), least);
    let mut work = Work {
        statistics,
        epsilon,
        stop,
        pulls,
        converged: true,
        iterations: 0,
        size: 0.0,
    };

    let mut own = [0.0; 2];
    for ((cloud, gradient), own) in [(a, &mut *gradients.a), (b, &mut *gradients.b)]
        .into_iter()
        .zip(&mut own)
    {
        let mut scaling = Scaling::new(cloud, None, options, ground, arena.rest());
        work.solve_own(&mut scaling);
        *own = work.evaluate(&mut scaling, -1.0, gradient, &mut []).0;
        scaling.write_potentials(start);
    }

    // The second cloud's own potential is the answer if the clouds are alike.
    let mut scaling = Scaling::new(a, Some(b), options, ground, arena);
    copy(start, scaling.gibbs.g);
    scaling.add_shift(shift);
    let bias = 0.5 * (own[0] + own[1]);
    work.solve_cross(&mut scaling, bias as f32);
    let (entropic, transport) = work.evaluate(&mut scaling, 1.0, gradients.a, gradients.b);

    // What rounding alone could explain is 0, since W2's root would magnify it.
    let value = (entropic - bias) as f32;
    let value = if value > f32::EPSILON * work.size {
        value
    } else {
        0.0
    };
    Ok(Divergence {
        distance: statistics.distance(value),
        value,
        entropic_cost: math::max(entropic as f32, 0.0),
        transport_cost: transport as f32,
        epsilon,
        converged: work.converged,
        iterations: work.iterations,
    })
}

impl Scaling<'_, '_> {
    #[inline(always)]
    fn write_potentials(&self, to: &mut [f32]) {
        (to.iter_mut().zip(self.potentials())).for_each(|(to, potential)| *to = potential);
    }
}

/// Watches the divergence rise at the final epsilon. The marginals alone are a poor guide: one
/// far outlier is light, but costly.
#[derive(Default)]
struct Progress {
    sweeps: u32,
    /// The sweep at which to look next.
    next: u32,
    last: Option<f32>,
}

impl Progress {
    /// Whether the last third or more of the sweeps gained well under `tolerance` of the value.
    fn has_plateaued(&mut self, scaling: &Scaling, bias: f32, tolerance: f32) -> bool {
        if self.sweeps < self.next {
            return false;
        }
        self.next = self.sweeps + self.sweeps / 2 + 4;
        let value = scaling.dual_value() - bias;
        let last = self.last.replace(value);
        last.is_some_and(|last| value - last <= 0.25 * tolerance * value.abs())
    }
}

/// What the three problems share.
struct Work<'w> {
    statistics: Statistics,
    epsilon: f32,
    stop: Stop,
    /// Scratch for the columns' gradient, in tiles.
    pulls: &'w mut [f32],
    converged: bool,
    iterations: u32,
    /// The size of the largest terms that were summed.
    size: f32,
}

impl Work<'_> {
    fn solve_own(&mut self, scaling: &mut Scaling) {
        scaling.rebuild(self.epsilon, FULL_CUT);
        let tolerance = self.stop.tolerance;
        let goal = math::min(math::max(0.01 * tolerance, CONVERGED_ERROR), tolerance);
        // Averaging at least halves the error in each sweep, so these reach an f32's limit.
        for sweeps in 1..=self.stop.max_iterations.min(64) {
            let swept = scaling.sweep(0.0, DRIFT);
            self.iterations = self.iterations.max(sweeps);
            if swept.drifted {
                scaling.rebuild(self.epsilon, FULL_CUT);
            } else if swept.error <= goal {
                return;
            }
        }
        self.converged = false;
    }

    fn solve_cross(&mut self, scaling: &mut Scaling, bias: f32) {
        // One sweep at the final epsilon shows how much of the mass has yet to find its place.
        scaling.rebuild(self.epsilon, FULL_CUT);
        if self.stop.max_iterations == 0 {
            return;
        }
        let (first, tolerance) = (scaling.sweep(0.0, DRIFT), self.stop.tolerance);
        let enough = math::min(CONVERGED_ERROR, tolerance);
        if first.error <= enough {
            return;
        }
        scaling.forget_sweeps();
        let typical = self.statistics.cost(self.statistics.scale);
        let gap = first.error * self.statistics.cost(self.statistics.radius);
        let mut schedule = Schedule::new(gap, 1.0, typical, self.epsilon);
        let (mut sweeps, mut met, mut progress) = (1, false, Progress::default());
        while !met && sweeps < self.stop.max_iterations && !schedule.is_stalled() {
            let is_final = schedule.epsilon <= self.epsilon;
            if core::mem::take(&mut schedule.needs_kernel) {
                let cut = if is_final {
                    FULL_CUT
                } else {
                    schedule.cut + EXTRA_CUT
                };
                scaling.rebuild(schedule.epsilon, cut);
                scaling.reconnect();
            }
            let swept = scaling.sweep(schedule.momentum(), DRIFT);
            sweeps += 1;
            let has_converged = schedule.has_converged_after(swept);
            if is_final {
                let is_near = swept.error <= tolerance && !swept.drifted;
                progress.sweeps += 1;
                met = is_near
                    && (swept.error <= enough || progress.has_plateaued(scaling, bias, tolerance));
            } else if has_converged {
                schedule.descend();
            }
        }
        if !met {
            scaling.rebuild(self.epsilon, FULL_CUT);
        }
        self.converged &= met;
        self.iterations = self.iterations.max(sweeps);
    }

    /// Returns the problem's dual value and its plan's cost, and adds `sign` times the gradient of
    /// that cost for the rows' and the columns' points.
    fn evaluate(
        &mut self,
        scaling: &mut Scaling,
        sign: f32,
        rows: &mut [f32],
        columns: &mut [f32],
    ) -> (f64, f64) {
        let pulls = if columns.is_empty() {
            &mut [][..]
        } else {
            &mut *self.pulls
        };
        pulls.fill(0.0);
        let out = Outputs {
            rows,
            columns,
            pulls,
        };
        let transport = scaling.problem.isa.run(Evaluate { scaling, sign, out });
        // Each row's soft minimum was left in `u`, which makes this the semi-dual.
        let potentials = core::mem::take(&mut scaling.sums);
        scaling.write_potentials(potentials);
        let (a, b) = (&scaling.problem.a, &scaling.problem.b);
        let size = a.total_size(scaling.u) + b.total_size(potentials) + self.epsilon;
        self.size = math::max(self.size, size);
        let value = a.total(scaling.u) + b.total(potentials);
        scaling.sums = potentials;
        (value, transport)
    }
}
