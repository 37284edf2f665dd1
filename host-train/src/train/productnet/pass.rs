//! One pass of any network over a batch, forward and back.

use super::examples::Batch;
use super::graph::Parameters;
use crate::error::Result;
use crate::network::{Layer, Network};
use crate::train::ops::{Ops, Pooling, add_rows};
use cloudgap_core::productnet::Design;
use dfdx::prelude::*;

/// The results of a pass.
pub struct Pass {
    #[allow(dead_code, reason = "only benchmarks read it")]
    pub loss: f32,
    /// The gradient of each of [`Network::layers_mut`], or of the head's layers alone.
    pub gradients: Vec<Layer>,
    /// Each pair's estimate, in its own scale.
    pub estimates: Vec<f32>,
    /// For the default design: each cloud's pooled features minus the reference cloud's, and the
    /// reference cloud's own.
    pub centred: Vec<f32>,
    pub reference: Vec<f32>,
}

/// What a pass of the default design needs besides its weights.
#[derive(Clone, Copy)]
pub struct PassOptions<'a> {
    /// A shift and a scale for each of the centred features.
    pub standardise: &'a [[f32; 2]],
    /// Added to each truth in the loss.
    pub floor: f32,
    /// Whether only the head learns, so that no other layer's gradient is found.
    pub is_head_only: bool,
}

impl Pass {
    pub fn run<D: Device<f32>, O: Ops<D>>(
        device: &D,
        network: &Network,
        batch: &Batch,
        loaded: &O::Clouds,
        options: PassOptions,
    ) -> Result<Self> {
        if network.design != Design::Default {
            return super::paper::pass::<D, O>(device, network, batch, loaded);
        }
        let parameters = Parameters::new(device, network, options.is_head_only);
        let forward = parameters.forward::<O>(batch, loaded, options.standardise);
        let (centred, estimates) = (forward.centred.as_vec(), forward.estimates.as_vec());
        let reference = forward.pooled.as_vec().split_off(centred.len());
        let loss = forward.loss(batch, options.floor);
        Ok(Self {
            loss: loss.as_vec()[0],
            gradients: parameters.gradients(&loss.backward()),
            estimates,
            centred,
            reference,
        })
    }

    /// The sum of the gradients of one or more passes.
    pub fn total<'p>(mut passes: impl Iterator<Item = &'p Self>) -> Vec<Layer> {
        let mut sums = passes.next().expect("there is a pass").gradients.clone();
        for pass in passes {
            for (sum, gradient) in sums.iter_mut().zip(&pass.gradients) {
                add_rows(&gradient.weights, &mut sum.weights);
                add_rows(&gradient.biases, &mut sum.biases);
            }
        }
        sums
    }
}

pub fn pooling(network: &Network) -> Pooling {
    match network.metric.ground_cost() {
        None => Pooling::Max,
        Some(_) => Pooling::Weighted,
    }
}
