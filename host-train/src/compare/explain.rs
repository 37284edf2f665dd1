//! What a projected distance is made of.

use super::{Comparer, Comparison, Method};
use crate::Cloud;
use crate::cloud::Narrowed;
use crate::error::Result;

/// What GPW saw of two clouds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// Both clouds in the latent dimensions.
    pub clouds: [Narrowed; 2],
    /// Each input feature's fraction of the projected cost, by integrated gradients.
    pub shares: Vec<f32>,
}

impl Explanation {
    /// The features that have a share, each with its number from 0, the largest first.
    pub fn ranked(&self) -> Vec<(usize, f32)> {
        let mut ranked: Vec<_> = self.shares.iter().copied().enumerate().collect();
        ranked.retain(|&(_, share)| share > 0.0);
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }
}

impl Comparer {
    /// Whether [`Comparer::explain`] has anything to add.
    pub fn is_projected(&self) -> bool {
        self.options().chosen_method() == Method::Gpw
    }

    /// As [`Comparer::compare`], and for GPW also the projected clouds and each feature's part.
    /// For GPW it needs the cargo feature `train`.
    ///
    /// ```
    /// use cloudgap::Cloud;
    /// use cloudgap::compare::{Comparer, Method, Options};
    ///
    /// # if cfg!(not(feature = "train")) { return Ok(()); }
    /// let before = Cloud::new(3, vec![0.0, 0.0, 0.0, 1.0, 0.0, 1.0], None)?;
    /// let after = Cloud::new(3, vec![0.0, 2.0, 0.0, 1.0, 2.0, 1.0], None)?;
    /// let options = Options { method: Some(Method::Gpw), latent: Some(1), ..Options::default() };
    /// let (result, explanation) = Comparer::new(&options)?.explain(&before, &after)?;
    /// assert!(1.999 < result.lower && result.lower <= 2.0);
    /// assert_eq!(explanation.unwrap().ranked()[0].0, 1);
    /// # Ok::<(), cloudgap::Error>(())
    /// ```
    pub fn explain(&self, a: &Cloud, b: &Cloud) -> Result<(Comparison, Option<Explanation>)> {
        let pair = self.prepare_both(a, b)?;
        let (pair, mut explanation) = (pair.each_ref(), None);
        let answer = self.answer_by(pair, |placed| {
            let answer;
            (answer, explanation) = self.solver().explain(&self.task(placed, None))?;
            self.finish(answer, placed)
        })?;
        Ok((Comparison::new(answer, pair, self), explanation))
    }
}
