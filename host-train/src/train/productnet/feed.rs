//! Each step's batches: narrow and fresh for the CPU's cores, or wide and resident for a card.

use super::examples::Batch;
use super::lessons::Lessons;
use super::pass::{Pass, Terms};
use crate::network::Network;
use crate::train::ops::{Fused, Ops};
use anyhow::Result;
use dfdx::prelude::*;
use rand::{Rng, RngExt};
use rayon::prelude::*;
use std::collections::VecDeque;
use std::sync::Arc;

/// A step's work comes in this many shards of this many clouds, whatever the number of cores, so
/// that the same seed gives the same file.
const SHARDS: usize = 4;
pub const CLOUDS_A_SHARD: usize = 32;

/// A card's step is one batch of this many times as many clouds, if they have no more than
/// [`BATCH_VALUES`] coordinates and weights.
const WIDENING: usize = 4;
const BATCH_VALUES: usize = 1 << 24;

/// The most batches that stay on a card, and the most values in them: 1 GB.
const DECK: usize = 256;
const DECK_VALUES: usize = 1 << 28;

pub struct Feed<'a, D: Device<f32>, O: Ops<D>> {
    device: &'a D,
    lessons: &'a Lessons<'a>,
    is_wide: bool,
    /// The groups that this epoch has left.
    order: Vec<usize>,
    /// The batches on the card, oldest first.
    deck: VecDeque<(Arc<Batch>, O::Clouds)>,
    steps: usize,
}

impl<'a, D: Device<f32>, O: Ops<D>> Feed<'a, D, O> {
    pub fn new(device: &'a D, lessons: &'a Lessons, is_wide: bool) -> Self {
        Self {
            device,
            lessons,
            is_wide,
            order: Vec::new(),
            deck: VecDeque::new(),
            steps: 0,
        }
    }

    /// A [`Pass`] over each of the next step's batches that has a pair.
    pub fn next(
        &mut self,
        network: &Network,
        terms: Terms,
        rng: &mut impl Rng,
    ) -> Result<Vec<(Pass, Arc<Batch>)>> {
        let lessons = self.lessons;
        let mut draw = |clouds| lessons.draw(clouds, &mut self.order, rng);
        if !self.is_wide {
            let shards: Vec<_> = (0..SHARDS).map(|_| draw(CLOUDS_A_SHARD)).collect();
            let batches = shards.par_iter().map(|draws| lessons.batch(draws));
            let run = |batch: Batch| {
                let (cpu, clouds) = (&Cpu::default(), &batch.clouds);
                let pass = Pass::run::<_, Fused>(cpu, network, &batch, clouds, terms)?;
                Ok((pass, Arc::new(batch)))
            };
            return batches.filter(|b| !b.pairs.is_empty()).map(run).collect();
        }

        // Once the deck is full, fresh clouds arrive as fast as the CPU would take them.
        let usual = SHARDS * CLOUDS_A_SHARD;
        let widening = (BATCH_VALUES / (usual * lessons.most_values)).clamp(1, WIDENING);
        let room = (DECK_VALUES / (widening * usual * lessons.most_values)).clamp(1, DECK);
        self.steps += 1;
        if self.deck.len() == room && self.steps.is_multiple_of(widening) {
            self.deck.pop_front();
        }
        let chosen = if self.deck.len() < room {
            let batch = lessons.batch(&draw(widening * usual));
            let clouds = O::load(self.device, &batch.clouds);
            self.deck.push_back((Arc::new(batch), clouds));
            self.deck.len() - 1
        } else {
            rng.random_range(0..room)
        };
        let (batch, clouds) = &self.deck[chosen];
        if batch.pairs.is_empty() {
            return Ok(Vec::new());
        }
        let pass = Pass::run::<D, O>(self.device, network, batch, clouds, terms)?;
        Ok(vec![(pass, batch.clone())])
    }
}
