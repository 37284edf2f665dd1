//! The turn about the z axis that brings one cloud nearest to another.
//!
//! The axis goes through the origin, which is the sensor, or the mean of a centred cloud. Evenly
//! spaced turns are tried, and the best is refined. So the distance and its bounds hold at the
//! angle that is returned, but a narrow dip between two turns can be missed.

use super::marginals::Marginals;
use super::settle::Solve;
use super::{Error, dual};
use crate::Metric;
use crate::cloud::{self, Cloud};
use crate::kernel::{cost, math};
use crate::memory::{Arena, Word, arena_words, words_for};
use crate::prepare::sin_cos;
use crate::transport::{Solution, exact};
use core::f32::consts::{PI, TAU};

/// A good number of turns: 11.25 degrees apart.
pub const TURNS: u16 = 32;

/// The most times that the angle is improved.
const ROUNDS: usize = 8;

/// A change of angle that is not worth another round, in radians.
const SETTLED: f32 = 1e-3;

/// A distance at the best angle that was found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Alignment {
    /// Turn the first cloud by this, in radians from -pi to pi, from the x axis towards the y axis.
    pub yaw: f32,
    /// The distance after that turn.
    pub solution: Solution,
}

/// The memory for clouds of up to `a` and `b` points. More makes the solver faster, as in
/// [`exact::fast_words`].
pub const fn words(a: usize, b: usize, dims: usize) -> usize {
    arena_words(&[Turner::words(a, dims)]).saturating_add(Solve::words(a, b, dims)[0])
}

/// Searches over the yaw of `a`. Costs a solve for each of `turns`, though most stop early.
pub fn align(
    a: Cloud,
    b: Cloud,
    metric: Metric,
    turns: u16,
    solve: &Solve,
    memory: &mut [Word],
) -> Result<Alignment, Error> {
    solve.check(None)?;
    let mut arena = Arena::new(memory, words(a.count(), b.count(), a.dims()))?;
    let mut turner = Turner::new(a, turns, &mut arena)?;
    let memory = arena.into_rest();
    let yaw = turner
        .best_turn(b, metric, solve, None, memory)?
        .ok_or(Error::Yaw)?;
    let found = turner.refine(b, (metric, solve), yaw, None, memory)?;
    let Alignment { yaw, solution } = found.ok_or(Error::Yaw)?;
    let bounds = solution.bounds.widened(turner.moved);
    Ok(Alignment {
        yaw,
        solution: Solution { bounds, ..solution },
    })
}

/// A cloud, and room for a turned copy.
pub(super) struct Turner<'w, 'c> {
    cloud: Cloud<'c>,
    coordinates: &'w mut [f32],
    weights: &'w [f32],
    turns: u16,
    /// Between one turn and the next, in radians.
    step: f32,
    /// The root mean square distance from the axis: the most that W1 or W2 changes in a radian.
    arm: f32,
    /// At least the farthest that a point is from the axis: the most that any distance changes in a radian.
    reach: f32,
    /// The farthest that a turned point is from its exact place.
    pub moved: f32,
}

impl<'w, 'c> Turner<'w, 'c> {
    pub const fn words(points: usize, dims: usize) -> usize {
        words_for::<f32>(points.saturating_mul(dims)).saturating_add(words_for::<f32>(points))
    }

    pub fn new(cloud: Cloud<'c>, turns: u16, arena: &mut Arena<'w>) -> Result<Self, Error> {
        if cloud.dims() < 2 || turns == 0 {
            return Err(Error::Yaw);
        }
        let coordinates = arena.take(cloud.count() * cloud.dims());
        let weights = arena.take(if cloud.is_weighted() {
            cloud.count()
        } else {
            0
        });
        (weights.iter_mut().zip(cloud.points())).for_each(|(to, point)| *to = point.weight);
        let mut mean = [0.0; 2];
        let radius = cloud.moments(&mut mean).spread.radius;
        let arm = math::sqrt(radius * radius + mean[0] * mean[0] + mean[1] * mean[1]);
        let flat = |point: cloud::Point| point.coordinates.iter().take(2).map(|x| x.abs()).sum();
        let reach = cloud.points().map(flat).fold(0.0, math::max);
        Ok(Self {
            // The sine and cosine are within 2e-7, and each coordinate rounds three times.
            moved: 6e-7 * reach,
            cloud,
            coordinates,
            weights,
            turns,
            step: TAU / f32::from(turns),
            arm,
            reach,
        })
    }

    pub fn angle(&self, turn: u32) -> f32 {
        wrapped(turn as f32 * self.step)
    }

    #[inline(never)]
    pub fn turned(&mut self, angle: f32) -> Result<Cloud<'_>, cloud::Error> {
        let (dims, rotation) = (self.cloud.dims(), sin_cos(angle));
        for (to, from) in self
            .coordinates
            .chunks_exact_mut(dims.max(1))
            .zip(self.cloud.points())
        {
            let turned = rotate(from.coordinates, rotation);
            let values = turned.iter().chain(from.coordinates.iter().skip(2));
            to.iter_mut().zip(values).for_each(|(to, from)| *to = *from);
        }
        let cloud = Cloud::from_flat(self.coordinates, dims)?;
        match self.weights {
            [] => Ok(cloud),
            weights => cloud.with_weights(weights),
        }
    }

    /// What a distance at a turn may be, if some angle nearest to that turn is within `limit`.
    fn loosened(&self, metric: Metric, solve: &Solve, limit: Option<f32>) -> Option<f32> {
        let slope = self.slope(metric, solve);
        limit.map(|limit| math::min(limit + 0.5 * self.step * slope, f32::MAX))
    }

    /// The most that the distance changes in a radian, with room for rounding.
    fn slope(&self, metric: Metric, solve: &Solve) -> f32 {
        let is_whole = metric != Metric::Hausdorff && solve.share == 1.0;
        1.001 * if is_whole { self.arm } else { self.reach }
    }

    /// The distance at an angle, or `None` if it is proven to be above `limit`.
    #[inline(never)]
    pub fn solve_at(
        &mut self,
        yaw: f32,
        other: Cloud,
        (metric, solve): (Metric, &Solve),
        limit: Option<f32>,
        memory: &mut [Word],
    ) -> Result<Option<Solution>, Error> {
        let turned = self.turned(yaw)?;
        let is_far = limit.is_some_and(|limit| {
            let query = (turned, &Marginals::new(&turned));
            dual::exceeds((metric, solve.share), query, other, limit, memory)
        });
        match is_far {
            true => Ok(None),
            false => solve.within(metric, [turned, other], limit, memory),
        }
    }

    /// Whether the distance is proven to be above `limit` at every angle. Each step turns as far as the
    /// distance cannot fall to the limit.
    #[inline(never)]
    pub fn stays_beyond(
        &mut self,
        other: Cloud,
        (metric, solve): (Metric, &Solve),
        limit: f32,
        memory: &mut [Word],
    ) -> Result<bool, Error> {
        let mut yaw = -PI;
        while yaw < PI {
            let found = self.solve_at(yaw, other, (metric, solve), None, memory)?;
            let step =
                (found.map_or(0.0, |found| found.bounds.lower) - limit) / self.slope(metric, solve);
            if step.is_nan() || step < SETTLED {
                return Ok(false);
            }
            yaw += step;
        }
        Ok(true)
    }

    /// The angle of the turn with the least distance, or `None` if no angle is within `limit`.
    #[inline(never)]
    pub fn best_turn(
        &mut self,
        other: Cloud,
        metric: Metric,
        solve: &Solve,
        limit: Option<f32>,
        memory: &mut [Word],
    ) -> Result<Option<f32>, Error> {
        let (mut best, mut limit) = (None, self.loosened(metric, solve, limit));
        for turn in 0..self.turns.into() {
            let yaw = self.angle(turn);
            let found = self.solve_at(yaw, other, (metric, solve), limit, memory)?;
            if let Some(found) = found
                .filter(|found| best.is_none() || limit.is_none_or(|limit| found.distance <= limit))
            {
                (best, limit) = (Some(yaw), Some(found.distance));
            }
        }
        Ok(best)
    }

    /// Improves the angle from `yaw`, by solving for the plan and for the angle in turn. Neither
    /// step can raise the distance. Gives `None` if no angle within half a turn's step is within `limit`.
    #[inline(never)]
    pub fn refine(
        &mut self,
        other: Cloud,
        (metric, solve): (Metric, &Solve),
        mut yaw: f32,
        limit: Option<f32>,
        memory: &mut [Word],
    ) -> Result<Option<Alignment>, Error> {
        if metric == Metric::Hausdorff {
            return self.bisect(other, solve, yaw, memory);
        }
        let (loose, arm) = (self.loosened(metric, solve, limit), self.arm);
        let mut turned = self.turned(yaw)?;
        let mut solver = solve.solver(metric, [turned, other], memory)?;
        let mut found = solve.run(&mut solver, loose)?;
        for _ in 0..ROUNDS {
            let Some(Solution { distance, .. }) = found else {
                break;
            };
            let change = best_change(&solver, metric, [turned, other], 1e-3 * distance);
            // Near distance 0, a small angle is most of what is left.
            if change.abs() < SETTLED && change.abs() * arm <= 0.01 * distance {
                break;
            }
            yaw = wrapped(yaw + change);
            turned = self.turned(yaw)?;
            solver.move_points(turned, other)?;
            found = solve.run(&mut solver, None)?;
        }
        Ok(found.map(|solution| Alignment { yaw, solution }))
    }

    /// With no plan to follow: tries each side of the best angle, in ever smaller steps.
    fn bisect(
        &mut self,
        other: Cloud,
        solve: &Solve,
        mut yaw: f32,
        memory: &mut [Word],
    ) -> Result<Option<Alignment>, Error> {
        let (mut best, mut step) = (None::<Solution>, self.step);
        for round in 0..=ROUNDS {
            let sides = if round == 0 { &[0.0][..] } else { &[1.0, -1.0] };
            let centre = yaw;
            for angle in sides.iter().map(|side| wrapped(centre + side * step)) {
                let limit = best.map(|best| best.distance);
                let found = solve.within(
                    Metric::Hausdorff,
                    [self.turned(angle)?, other],
                    limit,
                    memory,
                )?;
                if found.is_some_and(|found| limit.is_none_or(|limit| found.distance < limit)) {
                    (best, yaw) = (found, angle);
                }
            }
            step *= 0.5;
        }
        Ok(best.map(|solution| Alignment { yaw, solution }))
    }
}

/// The further turn that makes the solver's plan cheapest. For W2 that is Procrustes' closed form.
/// For W1 it is repeated, with each arc weighted by one over its length, as in Weiszfeld's method.
fn best_change(solver: &exact::Solver, metric: Metric, [a, b]: [Cloud; 2], shortest: f32) -> f32 {
    let mut change = 0.0;
    for _ in 0..if metric == Metric::W1 { 4 } else { 1 } {
        let (rotation, mut cross, mut dot) = (sin_cos(change), 0.0, 0.0);
        for arc in solver.arcs() {
            let (from, to) = (a.row(arc.from), b.row(arc.to));
            let ([_, _, from_rest @ ..], [u, v, to_rest @ ..]) = (from, to) else {
                continue;
            };
            let ([x, y], mut weight) = (rotate(from, rotation), arc.mass);
            if metric == Metric::W1 {
                let squared = cost::between(cost::GroundCost::Squared, &[x, y], &[*u, *v])
                    + cost::between(cost::GroundCost::Squared, from_rest, to_rest);
                weight /= math::sqrt(squared) + shortest;
            }
            cross += weight * (x * v - y * u);
            dot += weight * (x * u + y * v);
        }
        let further = libm::atan2f(cross, dot);
        change += if further.is_finite() { further } else { 0.0 };
    }
    wrapped(change)
}

#[inline(always)]
fn rotate(point: &[f32], (sin, cos): (f32, f32)) -> [f32; 2] {
    let [x, y] = point.first_chunk().copied().unwrap_or_default();
    [cos * x - sin * y, sin * x + cos * y]
}

/// The same angle from -pi to pi, for one within a turn of that.
fn wrapped(angle: f32) -> f32 {
    if angle.abs() > PI {
        angle - TAU.copysign(angle)
    } else {
        angle
    }
}
