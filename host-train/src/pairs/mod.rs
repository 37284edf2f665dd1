//! Drawing clouds from a corpus, and labelling their pairs with exact distances.

mod augment;
mod corpus;

#[cfg(feature = "train")]
pub(crate) use augment::sample;
pub use corpus::{Corpus, Segments};

use crate::cloud::Narrowed;
use crate::error::{Result, ensure};
use crate::model::Sizes;
use crate::progress::Task;
use cloudgap_core::Metric;
use cloudgap_core::memory::Word;
use cloudgap_core::method::{Distance, Method};
use rand::rngs::ChaCha8Rng;
use rand::{Rng, RngExt, SeedableRng};
use rayon::prelude::*;
use serde::Serialize;

/// Clouds in a training group. Every pair in it is labelled, so each sketch serves seven labels.
pub const GROUP: usize = 8;

/// The fraction of a training group's clouds that are derived from an earlier one.
const RELATIVES: f64 = 0.35;
/// The fraction that are deformed, and by how much.
const DEFORMED: f64 = 0.5;
const DEFORMATION: f32 = 0.2;

/// How a group's clouds are related.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Two different clouds.
    Random,
    /// A cloud and the next one in the set.
    Consecutive,
    /// Two samples of one cloud.
    Resampled,
    /// A cloud, and a copy whose points moved by 1% of its radius.
    Jittered,
    /// [`GROUP`] clouds for training: mostly unrelated, with some of every close kind.
    Mixed,
}

impl Kind {
    /// The clouds in a group of this kind.
    pub fn clouds(self) -> usize {
        if self == Self::Mixed { GROUP } else { 2 }
    }
}

/// Clouds, and the exact distance of every pair of them.
#[derive(Clone, Debug)]
pub struct Group {
    /// The clouds, relative to their corpus's origin.
    pub clouds: Vec<Narrowed>,
    /// Where in the corpus each came from.
    pub sources: Vec<usize>,
    /// In the order of [`pairs_among`].
    pub distances: Vec<f32>,
}

/// Every pair among `count` things.
pub fn pairs_among(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(|second| (0..second).map(move |first| (first, second)))
}

/// Draws groups from some segments of a corpus.
#[derive(Clone, Debug)]
pub struct Sampler<'a> {
    /// The clouds.
    pub corpus: &'a Corpus,
    /// Those that may be drawn.
    pub from: Segments,
    /// The sizes that they are subsampled to, if they are.
    pub sizes: Option<Sizes>,
    /// The distance to label with.
    pub metric: Metric,
}

/// Labelled groups of one kind. The clouds are not stored, but sampled again from their seeds.
#[derive(Clone, Debug)]
pub struct Labelled<'a> {
    /// What draws them.
    pub sampler: Sampler<'a>,
    /// How their clouds are related.
    pub kind: Kind,
    labels: Vec<(u64, Vec<f32>)>,
}

impl Labelled<'_> {
    /// The number of groups.
    pub fn count(&self) -> usize {
        self.labels.len()
    }

    /// Every label.
    pub fn distances(&self) -> impl Iterator<Item = f32> {
        self.labels.iter().flat_map(|(_, all)| all).copied()
    }

    /// One group, with its clouds.
    pub fn group(&self, index: usize) -> Group {
        let (seed, distances) = self.labels[index].clone();
        let (sources, clouds) = self.sampler.draw(self.kind, seed).into_iter().unzip();
        Group {
            clouds,
            sources,
            distances,
        }
    }

    /// Every group, on all cores.
    pub fn groups(&self) -> impl IndexedParallelIterator<Item = Group> {
        (0..self.count())
            .into_par_iter()
            .map(|index| self.group(index))
    }
}

impl<'a> Sampler<'a> {
    /// Draws from the whole corpus, at its own sizes.
    pub fn new(corpus: &'a Corpus, metric: Metric) -> Self {
        Self {
            corpus,
            from: corpus.whole(),
            sizes: corpus.sizes(),
            metric,
        }
    }

    /// Labels `count` groups on all cores, advancing `progress` by a step for each pair. The
    /// result does not depend on the number of cores.
    pub fn label(
        &self,
        kind: Kind,
        count: usize,
        rng: &mut impl Rng,
        progress: &Task,
    ) -> Result<Labelled<'a>> {
        let seeds: Vec<u64> = (0..count).map(|_| rng.random()).collect();
        let group = |workspace: &mut Vec<Word>, seed| {
            let clouds = self.draw(kind, seed);
            let label = |(a, b): (usize, usize)| {
                distance([&clouds[a].1, &clouds[b].1], self.metric, workspace)
            };
            let distances = pairs_among(clouds.len())
                .map(label)
                .collect::<Result<Vec<f32>>>()?;
            progress.advance(distances.len())?;
            Ok((seed, distances))
        };
        let labels = seeds.into_par_iter().map_init(Vec::new, group);
        Ok(Labelled {
            sampler: self.clone(),
            kind,
            labels: labels.collect::<Result<_>>()?,
        })
    }

    /// A group's clouds, each with its index in the corpus.
    fn draw(&self, kind: Kind, seed: u64) -> Vec<(usize, Narrowed)> {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        if kind == Kind::Mixed {
            return self.mixed(rng);
        }
        let index = self.from.any(rng);
        let first = self.corpus.sample(index, self.sizes, rng);
        let other = match kind {
            Kind::Random => self.from.another(index, rng),
            Kind::Consecutive => self.from.neighbour(index, 1),
            _ => index,
        };
        let second = if kind == Kind::Jittered {
            let mut copy = first.clone();
            augment::jitter(&mut copy, 0.01, rng);
            copy
        } else {
            self.corpus.sample(other, self.sizes, rng)
        };
        vec![(index, first), (other, second)]
    }

    fn mixed(&self, rng: &mut impl Rng) -> Vec<(usize, Narrowed)> {
        // Each member's source and the seed of its deformation, which its relatives share.
        let mut members: Vec<(usize, u64, Narrowed)> = Vec::new();
        let subsampled = |index: usize| {
            (self.sizes).is_some_and(|sizes| sizes.min < self.corpus.clouds()[index].len())
        };
        while members.len() < GROUP {
            let relative = !members.is_empty() && rng.random_bool(RELATIVES);
            let (index, seed) = if relative {
                let (index, seed, cloud) = &members[rng.random_range(0..members.len())];
                match rng.random_range(0..5) {
                    0 => {
                        members.push((*index, *seed, augment::lightly_changed(cloud, rng)));
                        continue;
                    }
                    1 | 2 if subsampled(*index) => (*index, *seed),
                    4 => (self.from.neighbour(*index, rng.random_range(2..8)), *seed),
                    _ => (self.from.neighbour(*index, 1), *seed),
                }
            } else {
                (self.from.any(rng), rng.random())
            };
            // Deformed clouds stand in for the places and objects that the corpus lacks.
            let mut cloud = self.corpus.sample(index, self.sizes, rng);
            let mut shared = ChaCha8Rng::seed_from_u64(seed);
            if shared.random_bool(DEFORMED) {
                augment::deform(&mut cloud, DEFORMATION, &mut shared);
            }
            members.push((index, seed, cloud));
        }
        let members = members.into_iter();
        members.map(|(index, _, cloud)| (index, cloud)).collect()
    }
}

/// The exact distance, in a workspace that grows to fit.
pub fn distance([a, b]: [&Narrowed; 2], metric: Metric, workspace: &mut Vec<Word>) -> Result<f32> {
    let method = Method::of(metric, 1.0);
    let [_, words] = method.words(a.len(), b.len(), a.dims);
    workspace.resize(workspace.len().max(words), 0);
    let solution = method.solve([a.view()?, b.view()?], method.stop(), None, workspace)?;
    // A label is accepted if only `f32` rounding kept its solve from converging.
    let width = solution.bounds.upper - solution.bounds.lower;
    ensure!(
        solution.converged || width <= 1e-3 * solution.distance,
        "the exact solver could not prove a label"
    );
    Ok(solution.distance)
}
