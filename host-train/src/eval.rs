//! A model's error against exact distances, computed by the core as a device would.

use crate::error::{Result, ensure};
use crate::pairs::{Corpus, Group, Kind, Labelled, Sampler};
use crate::{Cloud, progress};
use cloudgap_core::memory::Word;
use cloudgap_core::productnet::{Error, Estimate};
use cloudgap_core::{ProductNet, Sketch};
use rand::{Rng, SeedableRng, rngs::ChaCha8Rng};
use rayon::prelude::*;
use serde::Serialize;

/// A labelled pair's exact distance, and a model's estimate of it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Trial {
    /// The exact distance.
    pub truth: f32,
    /// The model's answer.
    pub estimate: Estimate,
    /// Whether each cloud is flagged as out of distribution.
    pub unfamiliar: [bool; 2],
    /// Each cloud's points.
    pub points: [usize; 2],
}

impl Trial {
    /// `|estimate - truth| / truth`.
    pub fn error(&self) -> f32 {
        (self.estimate.value - self.truth).abs() / self.truth
    }

    /// Whether the prediction interval holds the truth, which is itself rounded.
    pub fn is_covered(&self) -> bool {
        self.estimate.likely_low <= self.truth * 1.00001
            && self.truth * 0.99999 <= self.estimate.likely_high
    }
}

/// Runs a model on labelled pairs.
pub fn trials(net: &ProductNet, pairs: &Labelled) -> Result<Vec<Trial>> {
    let origin = pairs.sampler.corpus.origin();
    let trial = |workspace: &mut Vec<Word>, pair: Group| {
        let [a, b] = sketches(net, origin, &pair, workspace)?;
        Ok(Trial {
            truth: pair.distances[0],
            estimate: net.distance(&a, &b)?,
            unfamiliar: [&a, &b].map(|sketch| net.is_unfamiliar(sketch)),
            points: [0, 1].map(|side| pair.clouds[side].len()),
        })
    };
    pairs.groups().map_init(Vec::new, trial).collect()
}

/// The sketches of a pair whose clouds are relative to `origin`, in a workspace that grows to fit.
pub fn sketches(
    net: &ProductNet,
    origin: &[f64],
    pair: &Group,
    workspace: &mut Vec<Word>,
) -> Result<[Sketch<Vec<f32>>; 2], Error> {
    let centre = net.centre().map(|centre| relative_centre(centre, origin));
    let net = (centre.as_ref()).map_or(Ok(*net), |centre| net.with_centre(centre))?;
    workspace.resize(net.shape().workspace_words(), 0);
    let mut sketch = |side: usize| {
        let storage = vec![0.0; net.shape().sketch_len];
        net.sketch_in(storage, pair.clouds[side].view()?, workspace)
    };
    Ok([sketch(0)?, sketch(1)?])
}

/// A fixed frame's centre, seen from `origin`.
pub(crate) fn relative_centre(centre: &[f32], origin: &[f64]) -> Vec<f32> {
    let offset = |(&centre, origin): (&f32, &f64)| (f64::from(centre) - origin) as f32;
    centre.iter().zip(origin).map(offset).collect()
}

/// How a model did on one kind of pair. An error is `|estimate - truth| / truth`, over the pairs
/// whose truth is above 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// How the pairs' clouds are related.
    pub kind: Kind,
    /// Pairs whose truth is above 0.
    pub pairs: usize,
    /// Their mean exact distance.
    pub mean_distance: f32,
    /// The mean error.
    pub error: f32,
    /// The error that 95% of pairs are within.
    pub error_95: f32,
    /// The mean error of the best constant for these very pairs.
    pub constant_error: f32,
    /// The mean error of the proven lower bound, which needs no training.
    pub lower_bound_error: f32,
    /// The share of pairs whose prediction interval holds the truth.
    pub covered: f32,
    /// The share of their clouds that are flagged as out of distribution.
    pub unfamiliar: f32,
}

impl Score {
    /// Sums up trials, unless every truth is 0.
    pub fn new(kind: Kind, trials: &[Trial]) -> Option<Self> {
        let trials: Vec<&Trial> = trials.iter().filter(|trial| trial.truth > 0.0).collect();
        let mean = |value: &dyn Fn(&Trial) -> f32| mean(trials.iter().copied().map(value));
        let error = |trial: &Trial, estimate: f32| (estimate - trial.truth).abs() / trial.truth;
        let constant = best_constant(trials.iter().map(|trial| trial.truth).collect())?;
        Some(Self {
            kind,
            pairs: trials.len(),
            mean_distance: mean(&|trial| trial.truth),
            error: mean(&Trial::error),
            error_95: quantile(trials.iter().map(|trial| trial.error()).collect(), 0.95),
            constant_error: mean(&|trial| error(trial, constant)),
            lower_bound_error: mean(&|trial| error(trial, trial.estimate.bounds.lower)),
            covered: mean(&|trial| trial.is_covered().into()),
            unfamiliar: mean(&|trial| trial.unfamiliar.map(f32::from).iter().sum::<f32>() / 2.0),
        })
    }
}

/// The mean, summed in `f64`.
pub(crate) fn mean(values: impl ExactSizeIterator<Item = f32>) -> f32 {
    let count = values.len() as f64;
    (values.map(f64::from).sum::<f64>() / count) as f32
}

/// The constant with the least mean relative error: the median weighted by `1 / truth`.
pub fn best_constant(mut truths: Vec<f32>) -> Option<f32> {
    truths.sort_by(f32::total_cmp);
    let weight = |truth: &f32| f64::from(*truth).recip();
    let mut left = truths.iter().map(weight).sum::<f64>() / 2.0;
    truths.into_iter().find(|truth| {
        left -= weight(truth);
        left <= 0.0
    })
}

/// The value that a fraction `share` of `values` are at or below. Panics if there are none.
pub fn quantile(mut values: Vec<f32>, share: f64) -> f32 {
    let rank = (share * values.len() as f64).ceil() as usize;
    let (_, value, _) = values.select_nth_unstable_by(rank.max(1) - 1, f32::total_cmp);
    *value
}

/// Labels `count` random pairs, and a quarter as many of each close kind that the clouds allow.
pub(crate) fn test_pairs<'a>(
    sampler: &Sampler<'a>,
    count: usize,
    rng: &mut impl Rng,
) -> Result<Vec<Labelled<'a>>> {
    let mut kinds = vec![(Kind::Random, count)];
    let close = [Kind::Consecutive, Kind::Resampled, Kind::Jittered];
    kinds.extend(close.map(|kind| (kind, count.div_ceil(4))));
    kinds.retain(|&(kind, _)| kind != Kind::Resampled || sampler.sizes.is_some());
    let progress = progress::Task::start("solving", kinds.iter().map(|(_, count)| count).sum());
    let label = |(kind, count)| sampler.label(kind, count, rng, &progress);
    kinds.into_iter().map(label).collect()
}

/// How a model did on clouds that it did not learn from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evaluation {
    /// Its score on each kind of pair that has a distance above 0, random pairs first.
    pub scores: Vec<Score>,
    /// Its answers on the random pairs whose distance is above 0.
    pub trials: Vec<Trial>,
    /// The few of those with the largest errors, worst first.
    pub worst: Vec<Miss>,
}

/// A pair that a model did badly on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Miss {
    /// The truth and the answer.
    pub trial: Trial,
    /// The clouds as they were sampled, in the set's own coordinates.
    pub clouds: [Cloud; 2],
    /// What they were sampled from.
    pub names: [String; 2],
}

impl Evaluation {
    const WORST: usize = 4;

    /// From what [`test_pairs`] gave.
    pub(crate) fn new(net: &ProductNet, pairs: &[Labelled]) -> Result<Self> {
        let each = pairs.iter().map(|pairs| trials(net, pairs));
        let mut each = each.collect::<Result<Vec<_>>>()?;
        let scores = pairs.iter().zip(&each);
        let scores = scores.filter_map(|(pairs, trials)| Score::new(pairs.kind, trials));
        let scores: Vec<Score> = scores.collect();
        ensure!(
            scores.first().map(|score| score.kind) == Some(Kind::Random),
            "every pair is at distance 0, so there is no relative error: give clouds that differ"
        );

        let mut ranked: Vec<(usize, Trial)> = each.swap_remove(0).into_iter().enumerate().collect();
        ranked.retain(|(_, trial)| trial.truth > 0.0);
        ranked.sort_by(|a, b| b.1.error().total_cmp(&a.1.error()));
        let corpus = pairs[0].sampler.corpus;
        let miss = |&(index, trial): &(usize, Trial)| {
            let pair = pairs[0].group(index);
            Miss {
                trial,
                clouds: [0, 1].map(|side| pair.clouds[side].widen(corpus.origin())),
                names: [0, 1].map(|side| corpus.name(pair.sources[side]).to_owned()),
            }
        };
        Ok(Self {
            scores,
            worst: ranked.iter().take(Self::WORST).map(miss).collect(),
            trials: ranked.into_iter().map(|(_, trial)| trial).collect(),
        })
    }
}

/// Scores a model on `count` random pairs of a corpus, and on a quarter as many of each close kind.
pub fn evaluate(net: &ProductNet, corpus: &Corpus, count: usize, seed: u64) -> Result<Evaluation> {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let (cloud, model) = (corpus.dims(), net.shape().dims);
    ensure!(cloud == model, Error::Dims { cloud, model });
    corpus.check_has_pair()?;
    let sampler = Sampler::new(corpus, net.settings().metric);
    Evaluation::new(net, &test_pairs(&sampler, count, rng)?)
}
