//! Loads each step's batches: small fresh ones for the CPU's cores, or large cached ones for a GPU.

use super::examples::Batch;
use super::pass::{Pass, PassOptions};
use super::training_set::TrainingSet;
use crate::error::Result;
use crate::network::Network;
use crate::train::ops::{Fused, Ops};
use dfdx::prelude::*;
use rand::{Rng, RngExt};
use rayon::prelude::*;
use std::collections::VecDeque;
use std::sync::Arc;

/// A step's work comes in this many shards of this many clouds, whatever the number of cores, so
/// that the same seed gives the same file.
const SHARDS: usize = 4;
pub const CLOUDS_PER_SHARD: usize = 32;

/// A GPU's step is one batch of this many times as many clouds, provided that it has at most
/// [`BATCH_VALUES`] coordinates and weights.
const GPU_BATCH_FACTOR: usize = 4;
const BATCH_VALUES: usize = 1 << 24;

/// The most batches that are cached on a GPU, and the most values in them: 1 GB.
const CACHED_BATCHES: usize = 256;
const CACHED_VALUES: usize = 1 << 28;

pub struct Loader<'a, D: Device<f32>, O: Ops<D>> {
    device: &'a D,
    training_set: &'a TrainingSet<'a>,
    is_gpu: bool,
    /// The groups that remain in this epoch.
    order: Vec<usize>,
    /// The batches on the GPU, oldest first.
    cache: VecDeque<(Arc<Batch>, O::Clouds)>,
    steps: usize,
}

impl<'a, D: Device<f32>, O: Ops<D>> Loader<'a, D, O> {
    pub fn new(device: &'a D, training_set: &'a TrainingSet, is_gpu: bool) -> Self {
        Self {
            device,
            training_set,
            is_gpu,
            order: Vec::new(),
            cache: VecDeque::new(),
            steps: 0,
        }
    }

    /// A [`Pass`] over each of the next step's batches that has a pair.
    pub fn next(
        &mut self,
        network: &Network,
        options: PassOptions,
        rng: &mut impl Rng,
    ) -> Result<Vec<(Pass, Arc<Batch>)>> {
        let training_set = self.training_set;
        let mut draw = |clouds| training_set.draw(clouds, &mut self.order, rng);
        if !self.is_gpu {
            let shards: Vec<_> = (0..SHARDS).map(|_| draw(CLOUDS_PER_SHARD)).collect();
            let batches = shards.par_iter().map(|draws| training_set.batch(draws));
            let run = |batch: Batch| {
                let (cpu, clouds) = (&Cpu::default(), &batch.clouds);
                let pass = Pass::run::<_, Fused>(cpu, network, &batch, clouds, options)?;
                Ok((pass, Arc::new(batch)))
            };
            return batches.filter(|b| !b.pairs.is_empty()).map(run).collect();
        }

        // Once the cache is full, it takes in fresh clouds at the rate at which the CPU would use
        // them.
        let clouds_per_step = SHARDS * CLOUDS_PER_SHARD;
        let step_values = clouds_per_step * training_set.max_values;
        let factor = (BATCH_VALUES / step_values).clamp(1, GPU_BATCH_FACTOR);
        let capacity = (CACHED_VALUES / (factor * step_values)).clamp(1, CACHED_BATCHES);
        self.steps += 1;
        if self.cache.len() == capacity && self.steps.is_multiple_of(factor) {
            self.cache.pop_front();
        }
        let chosen = if self.cache.len() < capacity {
            let batch = training_set.batch(&draw(factor * clouds_per_step));
            let clouds = O::load(self.device, &batch.clouds);
            self.cache.push_back((Arc::new(batch), clouds));
            self.cache.len() - 1
        } else {
            rng.random_range(0..capacity)
        };
        let (batch, clouds) = &self.cache[chosen];
        if batch.pairs.is_empty() {
            return Ok(Vec::new());
        }
        let pass = Pass::run::<D, O>(self.device, network, batch, clouds, options)?;
        Ok(vec![(pass, batch.clone())])
    }
}
