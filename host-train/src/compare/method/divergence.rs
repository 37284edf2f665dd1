//! The debiased Sinkhorn divergence.

use super::{Answer, Residuals, Solve, Task, with_memory};
use crate::error::Result;
use crate::solve::limits;
use cloudgap_core::Bounds;
use cloudgap_core::transport::Solution;
use cloudgap_core::transport::sinkhorn::{self, DIVERGENCE_STOP, Gradients};

pub struct Divergence(pub sinkhorn::Options);

impl Solve for Divergence {
    fn solve(&self, task: &Task, _: Option<&mut Residuals>) -> Result<Answer> {
        let [a, b] = task.views()?;
        let (n, m, dims) = (a.count(), b.count(), a.dims());
        let stop = task.stop(DIVERGENCE_STOP.tolerance);
        // Each cloud is also solved against itself.
        limits::check_sweeps(n.max(m).saturating_pow(2), stop)?;
        let words = [sinkhorn::divergence_words, sinkhorn::fast_divergence_words];
        let found = with_memory(words.map(|words| words(n, m, dims)), |memory| {
            sinkhorn::divergence(a, b, self.0, stop, Gradients::default(), memory)
        })?;
        let [mut a_mean, mut b_mean] = [(); 2].map(|()| vec![0.0; dims]);
        let moments = (a.moments(&mut a_mean), b.moments(&mut b_mean));
        let solution = Solution {
            distance: found.distance,
            bounds: Bounds::from_moments(task.metric, moments.0, moments.1),
            converged: found.converged,
            iterations: found.iterations,
        };
        Ok(Answer {
            epsilon: Some(found.epsilon),
            ..Answer::solved("divergence", solution)
        })
    }
}
