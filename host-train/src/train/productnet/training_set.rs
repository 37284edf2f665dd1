//! The training set: labelled groups of normalised clouds, augmented by the data's symmetries.

use super::examples::{Batch, Examples, Normaliser};
use super::inputs::{self, PointSample};
use super::symmetry::{Symmetry, symmetries};
use crate::network::Network;
use crate::pairs::Labelled;
use crate::train::ops::Points;
use cloudgap_core::productnet::Design;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use rayon::prelude::*;
use std::iter::zip;

/// The most memory for cached groups. The others are sampled again at each use.
const CACHE_BYTES: f64 = 5e8;

/// The indices of a group and of the symmetry to apply to it.
pub type Draw = (usize, usize);

pub struct TrainingSet<'a> {
    labelled: &'a Labelled<'a>,
    normaliser: Normaliser,
    /// The first groups.
    cached: Vec<Examples>,
    symmetries: Vec<Symmetry>,
    /// The reference cloud, whose features are subtracted from every other cloud's.
    reference: Points,
    /// The coordinates and weights of the largest cloud.
    pub max_values: usize,
    pub steps: usize,
    /// Whether the network is pretrained. It then keeps its statistics, and learns at a lower rate.
    pub is_fine_tuning: bool,
}

impl<'a> TrainingSet<'a> {
    /// Also fits the network's input range to the clouds.
    pub fn new(
        labelled: &'a Labelled,
        network: &mut Network,
        steps: usize,
        is_fine_tuning: bool,
        rng: &mut impl Rng,
    ) -> Self {
        let corpus = labelled.sampler.corpus;
        let clouds = inputs::clouds(corpus, &labelled.sampler.from);
        let sample = PointSample::new(&clouds, &Normaliser::new(network, corpus.origin()), rng);
        network.typical_points = sample.first(512).to_vec();
        if !is_fine_tuning {
            network.input_limit = sample.input_limit(network.input_limit);
        }
        let normaliser = Normaliser::new(network, corpus.origin());
        let group_bytes =
            (4 * labelled.kind.clouds() * (corpus.dims() + 1)) as f64 * corpus.mean_points();
        let cached = labelled.groups().take((CACHE_BYTES / group_bytes) as usize);
        Self {
            labelled,
            cached: cached.map(|group| normaliser.group(group)).collect(),
            normaliser,
            symmetries: match network.design {
                Design::Default => symmetries(&sample.points, corpus.dims()),
                Design::Paper | Design::Siamese => vec![Symmetry::IDENTITY],
            },
            reference: sample.reference(),
            max_values: corpus.most_points() * (corpus.dims() + 1),
            steps,
            is_fine_tuning,
        }
    }

    /// Draws enough groups to hold `clouds` clouds. `order` holds the groups that remain in this
    /// epoch.
    pub fn draw(&self, clouds: usize, order: &mut Vec<usize>, rng: &mut impl Rng) -> Vec<Draw> {
        let draw = |_| {
            if order.is_empty() {
                order.extend(0..self.labelled.count());
                order.shuffle(rng);
            }
            let group = order.pop().expect("there are groups");
            (group, rng.random_range(0..self.symmetries.len()))
        };
        (0..clouds / self.labelled.kind.clouds())
            .map(draw)
            .collect()
    }

    pub fn batch(&self, draws: &[Draw]) -> Batch {
        let resampled = |&(group, _): &Draw| {
            (group >= self.cached.len()).then(|| self.normaliser.group(self.labelled.group(group)))
        };
        let resampled: Vec<Option<Examples>> = draws.iter().map(resampled).collect();
        let groups = zip(draws, &resampled).map(|(&(group, symmetry), resampled)| {
            let examples = resampled.as_ref().unwrap_or_else(|| &self.cached[group]);
            (examples, &self.symmetries[symmetry])
        });
        Batch::new(groups, &self.reference)
    }

    /// The median of the labels above 0, each in its pair's scale.
    pub fn median_truth(&self) -> f32 {
        let groups = 0..self.labelled.count().min(100);
        let pairs = groups.flat_map(|group| self.batch(&[(group, 0)]).pairs);
        let truths = pairs.map(|pair| pair.truth).filter(|&truth| truth > 0.0);
        crate::eval::quantile(truths.chain([1.0]).collect(), 0.5)
    }
}
