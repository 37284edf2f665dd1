//! The training loop, which every network shares.

use super::loader::Loader;
use super::pass::{Pass, PassOptions};
use super::statistics::Statistics;
use super::training_set::TrainingSet;
use crate::error::{Context, Result};
use crate::model::Checkpoint;
use crate::network::{Layer, Network};
use crate::progress;
use crate::train::hardware::DeviceTask;
use crate::train::ops::Ops;
use crate::train::optimiser::Optimiser;
use cloudgap_core::productnet::Design;
use dfdx::prelude::*;
use rand::rngs::ChaCha8Rng;

const VALIDATIONS: usize = 25;
const PEAK_RATE: f32 = 8e-3;
const WEIGHT_DECAY: f32 = 0.05;
/// The paper's rate for Adam.
const PAPER_RATE: f32 = 1e-3;
/// The loss divides by each label plus this fraction of the median label.
const TRUTH_FLOOR: f32 = 0.05;

const NO_PAIR: &str =
    "every cloud is a single point, and `compare` gives those distances exactly with no model";

/// A training run. It returns the weights for which `validate` gave the least error.
pub struct Fit<'a> {
    pub network: Network,
    pub training_set: &'a TrainingSet<'a>,
    /// Whether only the head learns, and only from a pair's sizes and ratios.
    pub is_head_only: bool,
    pub is_gpu: bool,
    pub rng: &'a mut ChaCha8Rng,
    pub validate: &'a dyn Fn(&Network) -> Result<f32>,
}

impl DeviceTask for Fit<'_> {
    type Output = (Network, Vec<Checkpoint>);

    fn run<D: Device<f32>, O: Ops<D>>(self, device: &D) -> Result<Self::Output> {
        let (mut network, training_set) = (self.network, self.training_set);
        let (steps, is_fine_tuning) = (training_set.steps, training_set.is_fine_tuning);
        let is_default = network.design == Design::Default;
        let rate_scale = if is_fine_tuning { 0.3 } else { 1.0 };
        let mut optimiser = optimiser(&network, rate_scale, steps);
        let masked = usize::from(self.is_head_only) * network.head_feature_weights();
        let mask = |layers: &mut [Layer]| {
            if let Some(first) = layers.first_mut() {
                first.weights[..masked].fill(0.0);
            }
        };
        mask(&mut network.head);
        let floor = TRUTH_FLOOR * training_set.median_truth();
        let mut statistics = Statistics::new(network.standardise.len());
        let mut standardise = statistics.standardise();
        let mut loader = Loader::<D, O>::new(device, training_set, self.is_gpu);
        let (mut best, mut history, mut errors) = (None::<(f32, Network)>, Vec::new(), Vec::new());
        let progress = progress::Task::start("training", steps);

        for step in 0..=steps {
            let options = PassOptions {
                standardise: &standardise,
                floor,
                is_head_only: self.is_head_only,
            };
            let shards = loader.next(&network, options, self.rng)?;
            let Some((first, _)) = shards.first() else {
                continue;
            };
            for (pass, batch) in &shards {
                for (estimate, pair) in pass.estimates.iter().zip(&batch.pairs) {
                    errors.push((estimate - pair.truth).abs() / (pair.truth + floor));
                }
            }

            // Step 0 only measures the features. A network's stored shifts include the reference
            // cloud's features.
            let shifted = |standardise: &[[f32; 2]], sign: f32| {
                let both = standardise.iter().zip(&first.reference);
                both.map(|([shift, scale], reference)| [shift + sign * reference, *scale])
                    .collect()
            };
            if is_default && step == 0 && is_fine_tuning {
                standardise = shifted(&network.standardise, -1.0);
            }
            if (step * VALIDATIONS) % steps < VALIDATIONS && (step > 0 || is_fine_tuning) {
                if is_default {
                    network.standardise = shifted(&standardise, 1.0);
                }
                let validation_error = (self.validate)(&network)?;
                let least = best.as_ref().map(|(error, _)| *error);
                if least.is_none_or(|least| validation_error < least) {
                    best = Some((validation_error, network.clone()));
                    progress.report(0, &format!("validation error {validation_error:.4}"))?;
                }
                let training_error = errors.iter().sum::<f32>() / errors.len() as f32;
                history.extend((step > 0).then_some(Checkpoint {
                    step,
                    training_error,
                    validation_error,
                }));
                errors.clear();
            }
            if is_default && !is_fine_tuning {
                let features = shards.iter().map(|(pass, _)| &pass.centred[..]);
                statistics.update(features, step as f32 / steps as f32);
                standardise = statistics.standardise();
            }

            if step > 0 && step < steps {
                let mut gradients = Pass::total(shards.iter().map(|(pass, _)| pass));
                mask(&mut gradients);
                let mut layers = network.layers_mut();
                optimiser.step(layers.split_off(layers.len() - gradients.len()), gradients)?;
                mask(&mut network.head);
                network.mix.iter_mut().for_each(|mix| mix.biases.fill(0.0));
            }
            progress.advance(usize::from(step > 0))?;
        }
        Ok((best.context(NO_PAIR)?.1, history))
    }
}

/// The network's optimiser, with its learning rate multiplied by `rate_scale`.
pub fn optimiser(network: &Network, rate_scale: f32, steps: usize) -> Optimiser {
    match network.design {
        Design::Default => Optimiser::soap(rate_scale * PEAK_RATE, WEIGHT_DECAY, steps),
        _ => Optimiser::adam(rate_scale * PAPER_RATE, steps),
    }
}
