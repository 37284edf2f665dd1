//! Settling one reference of a search: ruling it out by a bound, or solving for it.

use super::marginals::Marginals;
use super::matches::{Best, estimated};
use super::reference::{self, field};
use super::yaw::{Alignment, Turner};
use super::{Error, Match, Options, Reference, dual};
use crate::cloud::{Cloud, Moments};
use crate::kernel::math::{self, ROUNDOFF};
use crate::memory::Word;
use crate::{Bounds, Metric};

/// Where a yaw search looks for a reference.
#[derive(Clone, Copy)]
pub(super) enum Turn {
    /// Around this angle.
    Near(f32),
    /// Around this angle, if the reference is within the limit at the angle itself.
    At(f32),
    /// Around the best of all the turns.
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
    pub turner: Option<Turner<'s, 's>>,
    /// Room for a reference's points.
    pub points: &'s mut [f32],
    pub memory: &'s mut [Word],
    pub best: Best<'m, 'a>,
    pub solves: u32,
    /// Whether a reference needed a solve when none was left.
    pub starved: bool,
    /// The least lower bound of the references whose distance did not converge.
    pub open: f32,
    /// Whether a reference that is no match could yet be within the threshold.
    pub borderline: bool,
}

impl<'a> Search<'_, '_, 'a> {
    /// Rules a reference out or offers it as a match. Gives false if that takes a solve, and none is left.
    #[inline(never)]
    pub fn settle(&mut self, reference: &Reference<'a>, turn: Turn) -> Result<bool, Error> {
        let (metric, solve) = (self.metric, &self.options.solve);
        if solve.share == 1.0 && self.turner.is_none() {
            let free = Bounds::from_moments(metric, self.moments, reference.moments());
            if self.best.rules_out(free.lower - self.moved) {
                return Ok(true);
            }
        }
        let turning = self.turner.as_ref().map_or(0.0, |turner| turner.moved);
        let moved = reference.float(field::MOVED) + self.moved + turning;
        let beyond = |limit: f32| math::min((limit + moved) * (1.0 + 4.0 * ROUNDOFF), f32::MAX);
        let limit = self.best.limit().map(beyond);
        let stored = reference.cloud(self.points)?;
        let is_far = match (&mut self.turner, turn, limit) {
            (None, _, Some(limit)) => {
                let query = (self.query, self.marginals);
                dual::exceeds((metric, solve.share), query, stored, limit, self.memory)
            }
            (Some(turner), Turn::At(yaw), _) => turner
                .solve_at(yaw, stored, (metric, solve), limit, self.memory)?
                .is_none(),
            _ => false,
        };
        if is_far {
            return Ok(true);
        }
        if self.solves >= self.options.solves {
            self.starved = true;
            return Ok(false);
        }
        self.solves += 1;
        let found = match &mut self.turner {
            None => (solve.within(metric, [self.query, stored], limit, self.memory)?)
                .map(|solution| Alignment { yaw: 0.0, solution }),
            Some(turner) => {
                let yaw = match turn {
                    Turn::Near(yaw) | Turn::At(yaw) => Some(yaw),
                    Turn::Any => turner.best_turn(stored, metric, solve, limit, self.memory)?,
                };
                let refined =
                    yaw.map(|yaw| turner.refine(stored, (metric, solve), yaw, limit, self.memory));
                refined.transpose()?.flatten()
            }
        };
        let Some(Alignment { yaw, solution }) = found else {
            return Ok(true);
        };
        let bounds = solution.bounds.widened(moved);
        // Rounding that is slight beside the cloud's shape is the floor of any tolerance.
        let is_rounded = reference.float(field::MOVED) > 0.0;
        let is_slight = reference::is_slight(moved, &stored, is_rounded, reference::MOST_ROUNDING);
        let converged = (solution.converged && is_slight)
            || bounds.upper - bounds.lower <= solve.tolerance * bounds.upper;
        if !converged {
            self.open = math::min(self.open, bounds.lower);
        }
        // Within the rounding of its points, the query is the cloud that was enrolled.
        let distance = match is_slight && solution.distance <= moved {
            true => 0.0,
            false => solution.distance,
        };
        self.best.offer(Match {
            converged,
            ..estimated(reference, distance, bounds, yaw)
        });
        if let Some(threshold) = self
            .options
            .threshold
            .filter(|_| self.best.held().is_empty())
        {
            self.borderline |= match (&mut self.turner, turn) {
                (Some(turner), Turn::Any) if !self.borderline => {
                    !turner.stays_beyond(stored, (metric, solve), beyond(threshold), self.memory)?
                }
                _ => bounds.lower <= threshold,
            };
        }
        Ok(true)
    }

    /// Offers a reference at its estimated distance.
    #[inline(never)]
    pub fn guess(
        &mut self,
        reference: &Reference<'a>,
        estimate: f32,
        yaw: f32,
    ) -> Result<(), Error> {
        let mut moments = self.moments;
        if let Some(turner) = &mut self.turner {
            let mean = self
                .points
                .get_mut(..moments.mean.len())
                .unwrap_or_default();
            moments = turner.turned(yaw)?.moments(mean);
        }
        let bounds = Bounds::from_moments(self.metric, moments, reference.moments());
        let mut bounds = bounds.widened(self.moved);
        // Moving part of the mass costs no more on average than moving it all, and may cost nothing.
        if self.options.solve.share < 1.0 {
            bounds.lower = 0.0;
        }
        // An estimate must not turn a solver's "none of these" into a match.
        let threshold = self.options.threshold.filter(|_| self.solves > 0);
        if threshold.is_none_or(|threshold| bounds.upper <= threshold) {
            self.best.offer(estimated(reference, estimate, bounds, yaw));
        }
        Ok(())
    }

    /// Whether the answer is proven, once every reference has been settled.
    pub fn is_proven(&self) -> bool {
        let is_settled = !self.starved && self.open > self.best.limit().unwrap_or(f32::MAX);
        match self.best.held() {
            [] => is_settled && !self.borderline,
            _ => is_settled && self.turner.is_none(),
        }
    }
}
