//! The training loop, which every network shares.

use super::feed::Feed;
use super::lessons::Lessons;
use super::pass::{Pass, Terms};
use super::statistics::Statistics;
use crate::model::Checkpoint;
use crate::network::{Layer, Network};
use crate::progress;
use crate::train::hardware::Work;
use crate::train::ops::Ops;
use crate::train::optimiser::Optimiser;
use anyhow::{Context, Result};
use cloudgap_core::productnet::Design;
use dfdx::prelude::*;
use rand::rngs::ChaCha8Rng;

const VALIDATIONS: usize = 25;
const PEAK_RATE: f32 = 8e-3;
const WEIGHT_DECAY: f32 = 0.05;
/// The paper's rate for Adam.
const PAPER_RATE: f32 = 1e-3;
/// The share of the median truth that the loss adds to each.
const TRUTH_FLOOR: f32 = 0.05;

/// Training `network`, which gives the weights for which `validate` gave the least error.
pub struct Fit<'a> {
    pub network: Network,
    pub lessons: &'a Lessons<'a>,
    /// Whether only the head learns, and only from a pair's sizes and ratios.
    pub is_blind: bool,
    pub is_wide: bool,
    pub rng: &'a mut ChaCha8Rng,
    pub validate: &'a dyn Fn(&Network) -> Result<f32>,
}

impl Work for Fit<'_> {
    type Output = (Network, Vec<Checkpoint>);

    fn run<D: Device<f32>, O: Ops<D>>(self, device: &D) -> Result<Self::Output> {
        fit::<D, O>(device, self)
    }
}

/// `gentleness` scales its rate.
pub fn optimiser(network: &Network, gentleness: f32, steps: usize) -> Optimiser {
    match network.design {
        Design::Lawful => Optimiser::soap(gentleness * PEAK_RATE, WEIGHT_DECAY, steps),
        _ => Optimiser::adam(gentleness * PAPER_RATE, steps),
    }
}

fn fit<D: Device<f32>, O: Ops<D>>(
    device: &D,
    Fit {
        mut network,
        lessons,
        is_blind,
        is_wide,
        rng,
        validate,
    }: Fit,
) -> Result<(Network, Vec<Checkpoint>)> {
    let is_lawful = network.design == Design::Lawful;
    let gentleness = if lessons.is_fine_tuning { 0.3 } else { 1.0 };
    let mut optimiser = optimiser(&network, gentleness, lessons.steps);
    let hidden = usize::from(is_blind) * network.head_feature_weights();
    let hide = |first: &mut [Layer]| {
        first
            .iter_mut()
            .take(1)
            .for_each(|layer| layer.weights[..hidden].fill(0.0))
    };
    hide(&mut network.head);
    let floor = TRUTH_FLOOR * lessons.median_truth();
    let mut statistics = Statistics::new(network.standardise.len());
    let mut standardise = statistics.standardise();
    let mut feed = Feed::<D, O>::new(device, lessons, is_wide);
    let (mut best, mut history, mut errors) = (None::<(f32, Network)>, Vec::new(), Vec::new());
    let progress = progress::bar("training", lessons.steps);

    for step in 0..=lessons.steps {
        let terms = Terms {
            standardise: &standardise,
            floor,
            is_head_only: is_blind,
        };
        let shards = feed.next(&network, terms, rng)?;
        let Some((first, _)) = shards.first() else {
            continue;
        };
        for (pass, batch) in &shards {
            errors.extend(
                pass.estimates
                    .iter()
                    .zip(&batch.pairs)
                    .map(|(estimate, pair)| (estimate - pair.truth).abs() / (pair.truth + floor)),
            );
        }

        // The first pass only measures the features. The stored shifts include the reference's.
        let shifted = |standardise: &[[f32; 2]], sign: f32| {
            let both = standardise.iter().zip(&first.reference);
            both.map(|([shift, scale], reference)| [shift + sign * reference, *scale])
                .collect()
        };
        if is_lawful && step == 0 && lessons.is_fine_tuning {
            standardise = shifted(&network.standardise, -1.0);
        }
        if (step * VALIDATIONS) % lessons.steps < VALIDATIONS
            && (step > 0 || lessons.is_fine_tuning)
        {
            if is_lawful {
                network.standardise = shifted(&standardise, 1.0);
            }
            let validation_error = validate(&network)?;
            if best
                .as_ref()
                .is_none_or(|(least, _)| validation_error < *least)
            {
                best = Some((validation_error, network.clone()));
                progress.set_message(format!("(validation error {validation_error:.4})"));
            }
            let training_error = errors.iter().sum::<f32>() / errors.len() as f32;
            history.extend((step > 0).then_some(Checkpoint {
                step,
                training_error,
                validation_error,
            }));
            errors.clear();
        }
        if is_lawful && !lessons.is_fine_tuning {
            statistics.update(
                shards.iter().map(|(pass, _)| &pass.centred[..]),
                step as f32 / lessons.steps as f32,
            );
            standardise = statistics.standardise();
        }

        if step > 0 && step < lessons.steps {
            let mut slopes = Pass::total(shards.iter().map(|(pass, _)| pass));
            hide(&mut slopes);
            let mut layers = network.layers_mut();
            optimiser.step(layers.split_off(layers.len() - slopes.len()), slopes)?;
            hide(&mut network.head);
            network.mix.iter_mut().for_each(|mix| mix.biases.fill(0.0));
        }
        progress.set_position(step as u64);
    }
    let (_, best) = best.context(
        "every cloud is a single point, and `compare` gives those distances exactly with no model",
    )?;
    Ok((best, history))
}
