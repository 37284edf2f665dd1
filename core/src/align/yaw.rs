//! The rotation about the z axis that brings one cloud nearest to another.
//!
//! The axis goes through the origin, which is the sensor, or the mean of a centred cloud. Evenly
//! spaced angles are tried, and the best is refined. The distance and its bounds hold at the angle
//! that is returned, but a narrow minimum between two of those angles can be missed.

pub use super::Alignment;

use super::{Error, Solve};
use crate::Metric;
use crate::cloud::{self, Cloud};
use crate::kernel::cost::{self, GroundCost};
use crate::kernel::math;
use crate::lower_bound::{self, Marginals};
use crate::memory::{Arena, Word, arena_words};
use crate::prepare::sin_cos;
use crate::transport::{Solution, exact};
use core::f32::consts::{PI, TAU};

/// A good number of angles to try: 11.25 degrees apart.
pub const TURNS: u16 = 32;

/// The most times that the angle is improved.
const ROUNDS: usize = 8;

/// A change of angle that is not worth another round, in radians.
const MIN_CHANGE: f32 = 1e-3;

/// The memory for clouds of up to `a` and `b` points. More makes the solver faster, as in
/// [`exact::fast_words`].
pub const fn words(a: usize, b: usize, dims: usize) -> usize {
    arena_words(&[cloud::copy_words(a, dims)]).saturating_add(Solve::words(a, b, dims)[0])
}

/// Searches over the yaw of `a`, from `turns` angles. Each costs a solve, though most stop early.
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
    let mut rotator = Rotator::new(a, turns, (metric, solve), &mut arena)?;
    let memory = arena.into_rest();
    let yaw = rotator.best_step(b, None, memory)?.ok_or(Error::Yaw)?;
    let mut found = rotator.refine(b, yaw, None, memory)?.ok_or(Error::Yaw)?;
    found.solution.bounds = found.solution.bounds.widened(rotator.rounding);
    Ok(found)
}

/// Measures a cloud against others at any yaw. It holds the rotated copy.
pub(crate) struct Rotator<'w> {
    cloud: Cloud<'w>,
    coordinates: &'w mut [f32],
    weights: &'w [f32],
    metric: Metric,
    solve: &'w Solve,
    steps: u16,
    /// The angle between steps, in radians.
    step: f32,
    /// The root mean square distance from the axis.
    rms_radius: f32,
    /// The most that the distance changes in a radian, with room for rounding.
    lipschitz: f32,
    /// The farthest that a rotated point is from its exact place.
    pub rounding: f32,
}

impl<'w> Rotator<'w> {
    /// Takes [`cloud::copy_words`] from `arena`.
    pub fn new<'a: 'w>(
        cloud: Cloud<'w>,
        steps: u16,
        (metric, solve): (Metric, &'w Solve),
        arena: &mut Arena<'a>,
    ) -> Result<Self, Error> {
        if cloud.dims() < 2 || steps == 0 {
            return Err(Error::Yaw);
        }
        let coordinates = arena.take(cloud.count() * cloud.dims());
        let weights = arena.take(cloud.count() * usize::from(cloud.is_weighted()));
        (weights.iter_mut().zip(cloud.points())).for_each(|(to, point)| *to = point.weight);
        let mut mean = [0.0; 2];
        let radius = cloud.moments(&mut mean).spread.radius;
        let rms_radius = math::sqrt(radius * radius + mean[0] * mean[0] + mean[1] * mean[1]);
        let flat = |point: cloud::Point| point.coordinates.iter().take(2).map(|x| x.abs()).sum();
        let max_radius = cloud.points().map(flat).fold(0.0, math::max);
        // Transport of all the mass averages over the points. Otherwise one point can decide.
        let is_mean = metric.ground_cost().is_some() && solve.share == 1.0;
        Ok(Self {
            cloud,
            coordinates,
            weights,
            metric,
            solve,
            steps,
            step: TAU / f32::from(steps),
            rms_radius,
            lipschitz: 1.001 * if is_mean { rms_radius } else { max_radius },
            // The sine and cosine are within 2e-7, and each coordinate rounds three times.
            rounding: 6e-7 * max_radius,
        })
    }

    pub fn angle(&self, step: u32) -> f32 {
        wrapped(step as f32 * self.step)
    }

    #[inline(never)]
    pub fn rotated(&mut self, angle: f32) -> Result<Cloud<'_>, cloud::Error> {
        let (dims, rotation) = (self.cloud.dims(), sin_cos(angle));
        let rows = self.coordinates.chunks_exact_mut(dims.max(1));
        for (to, from) in rows.zip(self.cloud.points()) {
            let rotated = rotate(from.coordinates, rotation);
            let values = rotated.iter().chain(from.coordinates.iter().skip(2));
            to.iter_mut().zip(values).for_each(|(to, from)| *to = *from);
        }
        Cloud::from_parts(self.coordinates, self.weights, dims)
    }

    /// The largest distance at a step, if an angle within half a step of it is within `limit`.
    fn loosened(&self, limit: Option<f32>) -> Option<f32> {
        limit.map(|limit| math::min(limit + 0.5 * self.step * self.lipschitz, f32::MAX))
    }

    /// The distance at an angle, or `None` if it is proven to be above `limit`.
    #[inline(never)]
    pub fn solve_at(
        &mut self,
        other: Cloud,
        yaw: f32,
        limit: Option<f32>,
        memory: &mut [Word],
    ) -> Result<Option<Solution>, Error> {
        let (metric, solve, rotated) = (self.metric, self.solve, self.rotated(yaw)?);
        let is_far = limit.is_some_and(|limit| {
            let query = (rotated, &Marginals::new(&rotated));
            lower_bound::exceeds((metric, solve.share), query, other, limit, memory)
        });
        match is_far {
            true => Ok(None),
            false => solve.within(metric, [rotated, other], limit, memory),
        }
    }

    /// Whether the distance is proven to be above `limit` at every angle. After each solve it skips
    /// the angles over which the distance cannot fall to the limit.
    #[inline(never)]
    pub fn always_exceeds(
        &mut self,
        other: Cloud,
        limit: f32,
        memory: &mut [Word],
    ) -> Result<bool, Error> {
        let mut yaw = -PI;
        while yaw < PI {
            let found = self.solve_at(other, yaw, None, memory)?;
            let step = (found.map_or(0.0, |found| found.bounds.lower) - limit) / self.lipschitz;
            if step.is_nan() || step < MIN_CHANGE {
                return Ok(false);
            }
            yaw += step;
        }
        Ok(true)
    }

    /// The angle of the step with the least distance, or `None` if no angle is within `limit`.
    #[inline(never)]
    pub fn best_step(
        &mut self,
        other: Cloud,
        limit: Option<f32>,
        memory: &mut [Word],
    ) -> Result<Option<f32>, Error> {
        let (mut best, mut limit) = (None, self.loosened(limit));
        for step in 0..self.steps.into() {
            let yaw = self.angle(step);
            if let Some(found) = self.solve_at(other, yaw, limit, memory)?
                && (best.is_none() || limit.is_none_or(|limit| found.distance <= limit))
            {
                (best, limit) = (Some(yaw), Some(found.distance));
            }
        }
        Ok(best)
    }

    /// Improves `yaw` by solving alternately for the plan and for the angle. Neither can raise the
    /// distance. Gives `None` if no angle within half a step is within `limit`.
    #[inline(never)]
    pub fn refine(
        &mut self,
        other: Cloud,
        mut yaw: f32,
        limit: Option<f32>,
        memory: &mut [Word],
    ) -> Result<Option<Alignment>, Error> {
        let (metric, solve) = (self.metric, self.solve);
        let Some(ground) = metric.ground_cost() else {
            return self.bisect(other, yaw, memory);
        };
        let (loose, radius) = (self.loosened(limit), self.rms_radius);
        let mut rotated = self.rotated(yaw)?;
        let mut solver = solve.solver(metric, [rotated, other], memory)?;
        let mut found = solve.run(&mut solver, loose)?;
        for _ in 0..ROUNDS {
            let Some(Solution { distance, .. }) = found else {
                break;
            };
            let change = best_change(&solver, ground, [rotated, other], 1e-3 * distance);
            // Near distance 0, even a small angle is most of the remaining distance.
            if change.abs() < MIN_CHANGE && change.abs() * radius <= 0.01 * distance {
                break;
            }
            yaw = wrapped(yaw + change);
            rotated = self.rotated(yaw)?;
            solver.move_points(rotated, other)?;
            found = solve.run(&mut solver, None)?;
        }
        Ok(found.map(|solution| Alignment { yaw, solution }))
    }

    /// For a metric with no transport plan: tries each side of the best angle, halving the step.
    fn bisect(
        &mut self,
        other: Cloud,
        mut yaw: f32,
        memory: &mut [Word],
    ) -> Result<Option<Alignment>, Error> {
        let (metric, solve) = (self.metric, self.solve);
        let (mut best, mut step) = (None::<Solution>, self.step);
        for round in 0..=ROUNDS {
            let sides = if round == 0 { &[0.0][..] } else { &[1.0, -1.0] };
            let centre = yaw;
            for angle in sides.iter().map(|side| wrapped(centre + side * step)) {
                let limit = best.map(|best| best.distance);
                let found = solve.within(metric, [self.rotated(angle)?, other], limit, memory)?;
                if found.is_some_and(|found| limit.is_none_or(|limit| found.distance < limit)) {
                    (best, yaw) = (found, angle);
                }
            }
            step *= 0.5;
        }
        Ok(best.map(|solution| Alignment { yaw, solution }))
    }
}

/// The further rotation that makes the solver's plan cheapest. For W2 that is Procrustes' closed form.
/// For W1 it is repeated, with each arc weighted by one over its length, as in Weiszfeld's method.
fn best_change(solver: &exact::Solver, ground: GroundCost, [a, b]: [Cloud; 2], floor: f32) -> f32 {
    let is_reweighted = ground == GroundCost::Euclidean;
    let mut change = 0.0;
    for _ in 0..if is_reweighted { 4 } else { 1 } {
        let (rotation, mut cross, mut dot) = (sin_cos(change), 0.0, 0.0);
        for arc in solver.arcs() {
            let (from, to) = (a.row(arc.from), b.row(arc.to));
            let ([_, _, from_rest @ ..], [u, v, to_rest @ ..]) = (from, to) else {
                continue;
            };
            let ([x, y], mut weight) = (rotate(from, rotation), arc.mass);
            if is_reweighted {
                let squared = cost::between(GroundCost::Squared, &[x, y], &[*u, *v])
                    + cost::between(GroundCost::Squared, from_rest, to_rest);
                weight /= math::sqrt(squared) + floor;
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

/// The same angle from -pi to pi, for one within 2 pi of that.
fn wrapped(angle: f32) -> f32 {
    if angle.abs() > PI {
        angle - TAU.copysign(angle)
    } else {
        angle
    }
}
