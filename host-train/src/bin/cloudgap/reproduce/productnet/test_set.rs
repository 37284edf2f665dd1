//! The test pairs that every column of a row is scored and timed on.

use super::sets::Protocol;
use cloudgap::error::Result;
use cloudgap::eval::quantile;
use cloudgap::model::Sizes;
use cloudgap::pairs::{Group, Kind, Labelled, Sampler};
use cloudgap::progress;
use cloudgap_core::memory::Word;
use rand::Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::time::Instant;

/// Pairs of the test clouds: at seen sizes, at unseen sizes, and then at each plotted size.
pub struct TestSet<'a> {
    parts: Vec<Labelled<'a>>,
    protocol: Protocol,
}

/// How a method did. An error is a mean of `|estimate - truth| / truth`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    /// The pairs at the sizes that were trained on.
    pub pairs: usize,
    /// The error at those sizes.
    pub error: f32,
    /// The standard deviation of its terms.
    pub deviation: f32,
    /// The error at sizes that were not trained on.
    pub unseen_error: f32,
    /// The error where both clouds have one size, after that size.
    pub by_size: Vec<(usize, f32)>,
    /// The median time from two clouds of the largest seen size to their distance, on one core.
    pub milliseconds: f32,
}

impl<'a> TestSet<'a> {
    /// Labels `count` pairs at the seen sizes, and fewer at the others.
    pub fn new(
        mut sampler: Sampler<'a>,
        protocol: Protocol,
        count: usize,
        rng: &mut impl Rng,
    ) -> Result<Self> {
        let exactly = |max| Sizes { min: max, max };
        let plotted = protocol.plotted.iter().map(|&size| (exactly(size), 16));
        let ranges = [(protocol.seen, 1), (protocol.unseen, 4)];
        let parts = ranges.into_iter().chain(plotted);
        let parts = parts.map(|(sizes, divisor)| (Some(sizes), count.div_ceil(divisor)));
        let progress =
            progress::Task::start("solving", parts.clone().map(|(_, count)| count).sum());
        let label = |(sizes, count)| {
            sampler.sizes = sizes;
            sampler.label(Kind::Random, count, rng, &progress)
        };
        Ok(Self {
            parts: parts.map(label).collect::<Result<_>>()?,
            protocol,
        })
    }

    /// Scores a method on one in `divisor` of the pairs. The method gets a workspace that it may
    /// grow.
    pub fn score(
        &self,
        divisor: usize,
        estimate: impl Fn(&Group, &mut Vec<Word>) -> Result<f32> + Sync,
    ) -> Result<Scores> {
        let run = |workspace: &mut Vec<Word>, pair: Group| {
            let start = Instant::now();
            let error = (estimate(&pair, workspace)? / pair.distances[0] - 1.0).abs();
            Ok((error, 1e3 * start.elapsed().as_secs_f32()))
        };
        let part = |part: &Labelled| -> Result<(Vec<f32>, Vec<f32>)> {
            let pairs = part.groups().take(part.count().div_ceil(divisor));
            pairs.map_init(Vec::new, run).collect()
        };
        let parts = self.parts.iter().map(part).collect::<Result<Vec<_>>>()?;
        let mean = |values: &[f32]| values.iter().sum::<f32>() / values.len() as f32;
        let (seen, error) = (&parts[0].0, mean(&parts[0].0));
        let squares: Vec<f32> = seen.iter().map(|each| (each - error).powi(2)).collect();
        let plotted = self.protocol.plotted.iter().copied().zip(&parts[2..]);
        let largest = plotted
            .clone()
            .find(|(size, _)| *size == self.protocol.seen.max);
        let by_size = plotted.map(|(size, (errors, _))| (size, mean(errors)));
        Ok(Scores {
            pairs: seen.len(),
            error,
            deviation: mean(&squares).sqrt(),
            unseen_error: mean(&parts[1].0),
            by_size: by_size.collect(),
            milliseconds: quantile(largest.expect("it is plotted").1.1.clone(), 0.5),
        })
    }
}
