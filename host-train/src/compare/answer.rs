//! From a method's result for `f32` points to an answer that holds for the clouds as given.

use super::Comparer;
use super::method::{Answer, Task};
use super::prepared::{self, Placed, Prepared};
use crate::error::{Result, ensure};
use crate::solve::QUICK_PAIRS;
use cloudgap_core::transport::{Error, Stop, typical_length};

/// With a threshold still undecided, a solver goes on to this tolerance by default.
const CLOSE_CALL_TOLERANCE: f32 = 1e-3;

impl Comparer {
    pub(super) fn answer(&self, pair: [&Prepared; 2]) -> Result<Answer> {
        self.answer_by(pair, |placed| self.answer_placed(placed))
    }

    /// Checks that the clouds can be compared, and places them for `solve`.
    pub(super) fn answer_by(
        &self,
        pair: [&Prepared; 2],
        solve: impl FnOnce([&Placed; 2]) -> Result<Answer>,
    ) -> Result<Answer> {
        let [a, b] = pair.map(|side| side.cloud.dims());
        ensure!(a == b, "{}, with `columns`", Error::Dims { a, b });
        pair[0].cloud.check_comparable(&pair[1].cloud)?;
        let answer = prepared::place(pair, solve)?;
        let is_same = answer.bounds.lower == 0.0 && pair[0].is_same(pair[1]);
        Ok(if is_same { answer.for_same() } else { answer })
    }

    pub(super) fn task<'t>(&'t self, placed: [&'t Placed; 2], threshold: Option<f32>) -> Task<'t> {
        Task {
            placed,
            metric: self.metric,
            options: self.options(),
            threshold,
            tolerance: self.options().tolerance,
        }
    }

    pub(super) fn answer_placed(&self, placed: [&Placed; 2]) -> Result<Answer> {
        // Small clouds are solved in full, since that is quick and gives their distance too.
        let is_large = placed[0].len().saturating_mul(placed[1].len()) > QUICK_PAIRS;
        let can_stop = is_large && self.solver().tolerance().is_some();
        let threshold = self.options().threshold.filter(|_| can_stop);
        let task = self.task(placed, threshold.map(|threshold| threshold as f32));
        let mut found = self.solver().solve(&task, None)?;
        let is_decided = |threshold| found.bounds.exceeds(threshold).is_some();
        if !found.converged && task.threshold.is_some_and(is_decided) {
            let early = self.proven(found, placed)?;
            if threshold.is_some_and(|threshold| early.exceeds(threshold).is_some()) {
                let distance = f32::NAN;
                return Ok(Answer { distance, ..early });
            }
            // Its bounds decided the threshold, but no longer do once they are widened.
            found = self.solver().solve(&self.task(placed, None), None)?;
        }
        self.finish(found, placed)
    }

    /// [`proven`](Self::proven), after a solve to a finer tolerance if that may decide the threshold.
    pub(super) fn finish(&self, mut found: Answer, placed: [&Placed; 2]) -> Result<Answer> {
        let answer = self.proven(found, placed)?;
        let can_narrow = found.converged
            && (self.solver().tolerance().is_some() && self.options().tolerance.is_none())
            && self.sampling_error(placed) == 0.0
            && !Stop::at(CLOSE_CALL_TOLERANCE).is_converged(found.bounds, 0.0);
        let is_open = |&threshold: &f64| can_narrow && answer.exceeds(threshold).is_none();
        let Some(threshold) = self.options().threshold.filter(is_open) else {
            return Ok(answer);
        };
        // The bound that is nearer to deciding must clear the widening too.
        let margin = answer.bounds.upper - found.bounds.upper;
        let aim = threshold as f32 + margin.copysign(found.distance - threshold as f32);
        let task = Task {
            tolerance: Some(CLOSE_CALL_TOLERANCE),
            ..self.task(placed, Some(aim.max(0.0)))
        };
        let closer = self.solver().solve(&task, None)?;
        found.bounds.lower = found.bounds.lower.max(closer.bounds.lower);
        found.bounds.upper = found.bounds.upper.min(closer.bounds.upper);
        found.distance = found.bounds.clamp(found.distance);
        found.iterations =
            (found.iterations.zip(closer.iterations)).map(|(a, b)| a.saturating_add(b));
        self.proven(found, placed)
    }

    /// With bounds that hold for the clouds before they were sampled and converted to `f32`, and
    /// that are no weaker than the distance between the means. It has converged only if those
    /// bounds meet the tolerance.
    fn proven(&self, found: Answer, placed: [&Placed; 2]) -> Result<Answer> {
        let sampling = self.sampling_error(placed);
        let mut answer = found.widened(self.solver().rounding(placed) + sampling);
        if let Some(default) = self.solver().tolerance().filter(|_| found.converged) {
            let stop = Stop::at(self.options().tolerance.unwrap_or(default));
            if !stop.is_converged(answer.bounds, 0.0) {
                let [was, is] = [found, answer].map(|it| it.bounds.upper - it.bounds.lower);
                let length = typical_length(&placed[0].view()?, &placed[1].view()?);
                answer.converged = is - was <= Stop::FLOOR * length.max(answer.bounds.upper);
            }
        }
        let moves_all = self.options().share.is_none_or(|share| share == 1.0);
        let is_as_given = !self.options().yaw && self.solver().step().is_none();
        let is_loose = answer.bounds.lower < (1.0 - Stop::FLOOR) * answer.bounds.upper;
        if self.metric.ground_cost().is_some() && moves_all && is_as_given && is_loose {
            let gap = f64::from(placed[0].mean()?.gap(placed[1].mean()?));
            let lower = (gap - prepared::rounding(placed) - sampling) as f32;
            answer = answer.at_least(lower.next_down().next_down());
        }
        Ok(answer)
    }

    /// The most that sampling meshes can have changed the distance.
    fn sampling_error(&self, placed: [&Placed; 2]) -> f64 {
        let samples = placed.into_iter().filter_map(Placed::sampling);
        let samples = samples.map(|sampling| match self.solver().step() {
            Some(_) => sampling.unbounded(),
            None => sampling,
        });
        let share = self.options().share.unwrap_or(1.0);
        samples.fold(0.0, |sum, sample| sum + sample.error(self.metric, share))
    }
}
