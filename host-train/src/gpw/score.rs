//! How much of the exact distance a map keeps, computed by the core as a device would.

use super::{Map, Projector, cost};
use crate::cloud::Narrowed;
use crate::error::{Result, ensure};
use crate::eval::mean;
use crate::pairs::{Corpus, Kind, pairs_among};
use crate::progress;
use crate::solve::{self, Request};
use cloudgap_core::transport::exact::OPTIMUM;
use cloudgap_core::{Gpw, Metric};
use rand::rngs::ChaCha8Rng;
use rand::seq::index;
use rand::{Rng, RngExt, SeedableRng};
use rayon::prelude::*;
use serde::Serialize;

/// How a map did on one kind of pair, against the exact distance between the standardised clouds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// How the pairs' clouds are related.
    pub kind: Kind,
    /// Pairs whose exact distance is above 0.
    pub pairs: usize,
    /// Their mean exact distance.
    pub mean_distance: f32,
    /// The mean share of the cost that is kept: of W2 squared, or of W1.
    pub kept: f32,
    /// The mean of `|estimate - truth| / truth`.
    pub error: f32,
    /// The same for the gap between the clouds' means, a lower bound that needs no map.
    pub mean_gap_error: f32,
    /// The rank correlation of the estimates with the truths, unless either are all the same.
    pub spearman: Option<f32>,
}

/// Scores a map on up to `count` pairs of a corpus, and on a quarter as many consecutive ones.
pub fn evaluate(map: Gpw, corpus: &Corpus, count: usize, seed: u64) -> Result<Vec<Score>> {
    corpus.check_has_pair()?;
    let all: Vec<usize> = (0..corpus.clouds().len()).collect();
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let map = Projector::new(map, corpus.origin())?;
    scores(&map, corpus, &all, count, rng)
}

/// The same for the clouds at `places`.
pub(crate) fn scores(
    map: &Projector,
    corpus: &Corpus,
    places: &[usize],
    count: usize,
    rng: &mut impl Rng,
) -> Result<Vec<Score>> {
    let random: Vec<[usize; 2]> = match places.len() * (places.len() - 1) / 2 <= count {
        true => pairs_among(places.len()).map(Into::into).collect(),
        false => (0..count)
            .map(|_| index::sample_array(rng, places.len()).expect("there are two clouds"))
            .collect(),
    };
    let random = random.iter().map(|pair| pair.map(|at| places[at]));
    let stride = places.len().div_ceil(count.div_ceil(4));
    let neighbours = places.windows(2).step_by(stride);
    let consecutive =
        neighbours.filter_map(|two| (two[0] + 1 == two[1]).then_some([two[0], two[1]]));
    let kinds: [(Kind, Vec<[usize; 2]>); 2] = [
        (Kind::Random, random.collect()),
        (Kind::Consecutive, consecutive.collect()),
    ];

    let progress =
        progress::Task::start("solving", kinds.iter().map(|(_, pairs)| pairs.len()).sum());
    let mut scores = Vec::new();
    for (kind, pairs) in kinds {
        let seeded: Vec<_> = pairs.into_iter().map(|pair| (pair, rng.random())).collect();
        let trials = seeded.into_par_iter().map(|(pair, seed)| {
            progress.advance(1)?;
            Trial::new(map, corpus, pair, seed)
        });
        scores.extend(Score::new(map, kind, trials.collect::<Result<_>>()?));
    }
    ensure!(
        !scores.is_empty(),
        "every pair is at distance 0, so there is nothing to keep: give clouds that differ"
    );
    Ok(scores)
}

/// The exact distance between two clouds, which a map's estimate is scored against.
pub fn exact_distance([a, b]: [&Narrowed; 2], metric: Metric) -> Result<f32> {
    let request = Request {
        stop: OPTIMUM,
        ..Request::new(metric)
    };
    let found = solve::exact(a.view()?, b.view()?, request)?;
    Ok(found.solution.distance)
}

impl Map {
    /// The squared exact distance between two clouds once the core has run them through this map.
    pub fn squared_distance(&self, [a, b]: [&Narrowed; 2]) -> Result<f64> {
        let file = self.export()?;
        let map = Projector::new(file.gpw()?, &vec![0.0; a.dims])?;
        let found = map.distance([&map.project(a)?, &map.project(b)?], OPTIMUM)?;
        Ok(f64::from(found.distance).powi(2))
    }
}

struct Trial {
    truth: f32,
    estimate: f32,
    mean_gap: f32,
}

impl Trial {
    fn new(map: &Projector, corpus: &Corpus, pair: [usize; 2], seed: u64) -> Result<Self> {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let [a, b] = pair.map(|place| corpus.sample(place, corpus.sizes(), rng));
        let estimate = map.distance([&map.project(&a)?, &map.project(&b)?], OPTIMUM)?;
        let [a, b] = [a, b].map(|cloud| map.standardised(&cloud));
        let means = a.moments().0.into_iter().zip(b.moments().0);
        Ok(Self {
            truth: exact_distance([&a, &b], map.metric())?,
            estimate: estimate.distance,
            mean_gap: means.map(|(a, b)| (a - b).powi(2)).sum::<f32>().sqrt(),
        })
    }
}

impl Score {
    fn new(map: &Projector, kind: Kind, mut trials: Vec<Trial>) -> Option<Self> {
        trials.retain(|trial| trial.truth > 0.0);
        let all = |of: &dyn Fn(&Trial) -> f32| trials.iter().map(of).collect::<Vec<f32>>();
        let mean = |of: &dyn Fn(&Trial) -> f32| mean(trials.iter().map(of));
        (!trials.is_empty()).then(|| Self {
            kind,
            pairs: trials.len(),
            mean_distance: mean(&|trial| trial.truth),
            kept: mean(&|trial| cost(map.metric(), trial.estimate / trial.truth)),
            error: mean(&|trial| (trial.estimate / trial.truth - 1.0).abs()),
            mean_gap_error: mean(&|trial| (trial.mean_gap / trial.truth - 1.0).abs()),
            spearman: spearman(&all(&|trial| trial.truth), &all(&|trial| trial.estimate)),
        })
    }
}

fn spearman(a: &[f32], b: &[f32]) -> Option<f32> {
    // Twice each value's rank, less the mean of those. Ties share theirs.
    let ranks = |values: &[f32]| -> Vec<f64> {
        let mut sorted = values.to_vec();
        sorted.sort_by(f32::total_cmp);
        let ends = |x: &f32| sorted.partition_point(|y| y < x) + sorted.partition_point(|y| y <= x);
        let centred = |x| ends(x) as f64 - values.len() as f64;
        values.iter().map(centred).collect()
    };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let (a, b) = (ranks(a), ranks(b));
    let size = (dot(&a, &a) * dot(&b, &b)).sqrt();
    (size > 0.0).then(|| (dot(&a, &b) / size) as f32)
}

#[test]
fn spearman_shares_the_ranks_of_ties() {
    // SciPy's documented example.
    let found = spearman(&[1.0, 2.0, 3.0, 4.0, 5.0], &[5.0, 6.0, 7.0, 8.0, 7.0]);
    assert!((found.unwrap() - 0.820_782_7).abs() < 1e-6);
    assert_eq!(spearman(&[1.0, 2.0], &[3.0, 3.0]), None);
}
