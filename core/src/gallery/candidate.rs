//! Verifying one reference of a search: ruling it out by a bound, or solving for it.

use super::matches::{Best, estimated};
use super::reference::{self, field};
use super::{Error, Match, Options, Reference};
use crate::align::{Alignment, yaw::Rotator};
use crate::cloud::{Cloud, Moments};
use crate::kernel::math::{self, ROUNDOFF};
use crate::lower_bound::{self, Marginals};
use crate::memory::Word;
use crate::{Bounds, Metric};

/// Where a yaw search looks for a reference.
#[derive(Clone, Copy)]
pub(super) enum YawRange {
    /// Around this angle.
    Near(f32),
    /// Around this angle, if the reference is within the limit at the angle itself.
    At(f32),
    /// Around the best of all the steps.
    Any,
}

/// A search in progress.
pub(super) struct Search<'s, 'm, 'a> {
    pub metric: Metric,
    pub options: &'s Options,
    pub query: Cloud<'s>,
    /// How far `query` is from the caller's.
    pub moved: f32,
    pub moments: Moments<'s>,
    pub marginals: &'s Marginals,
    pub rotator: Option<Rotator<'s>>,
    /// Room for a reference's points.
    pub points: &'s mut [f32],
    pub memory: &'s mut [Word],
    pub best: Best<'m, 'a>,
    pub solves: u32,
    /// Whether a reference needed a solve when none was left.
    pub out_of_solves: bool,
    /// The least lower bound of the references whose distance did not converge.
    pub unconverged: f32,
    /// Whether a reference that is no match could yet be within the threshold.
    pub borderline: bool,
}

impl<'a> Search<'_, '_, 'a> {
    /// Rules a reference out or offers it as a match. Gives false if that takes a solve, and none is left.
    #[inline(never)]
    pub fn verify(&mut self, reference: &Reference<'a>, range: YawRange) -> Result<bool, Error> {
        let (metric, solve) = (self.metric, &self.options.solve);
        if solve.share == 1.0 && self.rotator.is_none() {
            let cheap = Bounds::from_moments(metric, self.moments, reference.moments());
            if self.best.rules_out(cheap.lower - self.moved) {
                return Ok(true);
            }
        }
        let rounding = self.rotator.as_ref().map_or(0.0, |it| it.rounding);
        let moved = reference.float(field::MOVED) + self.moved + rounding;
        let beyond = |limit: f32| math::min((limit + moved) * (1.0 + 4.0 * ROUNDOFF), f32::MAX);
        let limit = self.best.limit().map(beyond);
        let stored = reference.cloud(self.points)?;
        let is_far = match (&mut self.rotator, range, limit) {
            (None, _, Some(limit)) => {
                let query = (self.query, self.marginals);
                lower_bound::exceeds((metric, solve.share), query, stored, limit, self.memory)
            }
            (Some(rotator), YawRange::At(yaw), _) => {
                (rotator.solve_at(stored, yaw, limit, self.memory)?).is_none()
            }
            _ => false,
        };
        if is_far {
            return Ok(true);
        }
        if self.solves >= self.options.solves {
            self.out_of_solves = true;
            return Ok(false);
        }
        self.solves += 1;
        let found = match &mut self.rotator {
            None => (solve.within(metric, [self.query, stored], limit, self.memory)?)
                .map(|solution| Alignment { yaw: 0.0, solution }),
            Some(rotator) => {
                let yaw = match range {
                    YawRange::Near(yaw) | YawRange::At(yaw) => Some(yaw),
                    YawRange::Any => rotator.best_step(stored, limit, self.memory)?,
                };
                let refined = yaw.map(|yaw| rotator.refine(stored, yaw, limit, self.memory));
                refined.transpose()?.flatten()
            }
        };
        let Some(Alignment { yaw, solution }) = found else {
            return Ok(true);
        };
        let bounds = solution.bounds.widened(moved);
        // Rounding that is small relative to the cloud's size does not prevent convergence.
        let is_rounded = reference.float(field::MOVED) > 0.0;
        let is_negligible =
            reference::is_negligible(moved, &stored, is_rounded, reference::MOST_ROUNDING);
        let converged = (solution.converged && is_negligible)
            || bounds.upper - bounds.lower <= solve.tolerance * bounds.upper;
        if !converged {
            self.unconverged = math::min(self.unconverged, bounds.lower);
        }
        // Within the rounding of its points, the query is the cloud that was enrolled.
        let distance = match is_negligible && solution.distance <= moved {
            true => 0.0,
            false => solution.distance,
        };
        self.best.offer(Match {
            converged,
            ..estimated(reference, distance, bounds, yaw)
        });
        if let Some(threshold) = self.options.threshold
            && self.best.held().is_empty()
        {
            self.borderline |= match (&mut self.rotator, range) {
                (Some(rotator), YawRange::Any) if !self.borderline => {
                    !rotator.always_exceeds(stored, beyond(threshold), self.memory)?
                }
                _ => bounds.lower <= threshold,
            };
        }
        Ok(true)
    }

    /// Offers a reference at its estimated distance.
    #[inline(never)]
    pub fn offer_estimate(
        &mut self,
        reference: &Reference<'a>,
        estimate: f32,
        yaw: f32,
    ) -> Result<(), Error> {
        let mut moments = self.moments;
        if let Some(rotator) = &mut self.rotator {
            let mean = self.points.get_mut(..moments.mean.len());
            moments = rotator.rotated(yaw)?.moments(mean.unwrap_or_default());
        }
        let bounds = Bounds::from_moments(self.metric, moments, reference.moments());
        let mut bounds = bounds.widened(self.moved);
        // Moving part of the mass costs no more on average than moving it all, and may cost nothing.
        if self.options.solve.share < 1.0 {
            bounds.lower = 0.0;
        }
        // An estimate must not override a solver's "none of these".
        let threshold = self.options.threshold.filter(|_| self.solves > 0);
        if threshold.is_none_or(|threshold| bounds.upper <= threshold) {
            self.best.offer(estimated(reference, estimate, bounds, yaw));
        }
        Ok(())
    }

    /// Whether the answer is proven, once every reference has been verified.
    pub fn is_proven(&self) -> bool {
        let is_complete =
            !self.out_of_solves && self.unconverged > self.best.limit().unwrap_or(f32::MAX);
        match self.best.held() {
            [] => is_complete && !self.borderline,
            _ => is_complete && self.rotator.is_none(),
        }
    }
}
