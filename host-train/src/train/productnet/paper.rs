//! The ProductNet paper's three networks as dfdx graphs, each on the mean squared error.

use super::examples::Batch;
use super::graph::standardised;
use super::pass::{Pass, pooling};
use crate::error::Result;
use crate::network::{Layer, Network};
use crate::train::ops::{Dense, Matrix, Operand, Ops, Points, Traced, matrix};
use cloudgap_core::productnet::Design;
use cloudgap_core::transport::{Stop, sinkhorn};
use cloudgap_core::{Cloud, Metric};
use dfdx::prelude::*;

/// The supplement's lambda and epsilon, for WPCE's reconstruction loss.
const RECONSTRUCTION_WEIGHT: f32 = 0.1;
const EPSILON: f32 = 0.1;

/// The reconstruction loss is estimated from this many clouds of a batch, cut to this many points.
const RECONSTRUCTED_CLOUDS: usize = 2;
const RECONSTRUCTED_POINTS: usize = 128;

pub fn pass<D: Device<f32>, O: Ops<D>>(
    device: &D,
    network: &Network,
    batch: &Batch,
    loaded: &O::Clouds,
) -> Result<Pass> {
    let on_device =
        |layers: &Vec<Layer>| Vec::from_iter(layers.iter().map(|l| Dense::new(device, l)));
    let (encoder, decoder) = (&network.encoder, &network.decoder);
    let stacks = [encoder, &network.trunk, &network.head, decoder].map(on_device);
    let ([h, phi, rho, decoder], activation) = (&stacks, network.activation());
    let clouds = batch.clouds.len();

    let pooled = O::pool(device, h, activation, pooling(network), loaded);
    let stack = |input, layers| O::stack(Operand::Traced(input), layers, activation);
    let embeddings = stack(standardised(pooled, &network.standardise), phi);
    let combined = |embeddings, sign: f32| {
        O::combine(batch.picks(|[a, b]| [(a.0, 1.0), (b.0, sign)]), embeddings)
    };
    let shared = embeddings.with_empty_tape();
    let estimates = match network.design {
        Design::Paper => stack(combined(embeddings, 1.0), rho),
        _ => {
            let ones = Operand::constant(vec![1.0; network.embedding], 1);
            let squares = Operand::Traced(combined(embeddings, -1.0).square());
            (O::product(device, squares, ones) + 1e-12).sqrt()
        }
    };

    let outputs = estimates.as_vec();
    let truths = batch.column(device, |pair| pair.truth);
    let mut loss = (estimates - truths).square().mean::<(), _>();
    if !decoder.is_empty() {
        let picks = (0..RECONSTRUCTED_CLOUDS).map(|cloud| [(clouds - 1, 0.0), (cloud, 1.0)]);
        let picked = O::combine(picks.collect(), shared);
        let decoded = stack(picked, decoder);
        let gradients = reconstruction_gradients(&decoded, &batch.clouds, network.dims())?;
        // This term has the same gradient in the decoded points as the Sinkhorn divergence.
        loss = loss
            + (decoded * gradients).sum::<(), _>()
                * (RECONSTRUCTION_WEIGHT / RECONSTRUCTED_CLOUDS as f32);
    }
    let (value, grads) = (loss.as_vec()[0], loss.backward());
    let gradients = stacks.iter().flatten().map(|layer| layer.gradient(&grads));
    Ok(Pass {
        loss: value,
        gradients: gradients.collect(),
        estimates: outputs,
        centred: Vec::new(),
        reference: Vec::new(),
    })
}

/// The gradient of the Sinkhorn divergence between each row of decoded points and its cloud.
fn reconstruction_gradients<D: Device<f32>>(
    decoded: &Traced<D>,
    clouds: &[Points],
    dims: usize,
) -> Result<Matrix<D>> {
    let (columns, values) = (decoded.shape().1, decoded.as_vec());
    let mut gradients = vec![0.0; values.len()];
    let mut workspace =
        vec![0; sinkhorn::fast_divergence_words(columns / dims, RECONSTRUCTED_POINTS, dims)];
    let options = sinkhorn::Options {
        epsilon: Some(EPSILON),
        ..sinkhorn::Options::new(Metric::W2)
    };
    let stop = Stop {
        max_iterations: 100,
        ..Stop::at(1e-2)
    };
    let rows = values.chunks(columns).zip(gradients.chunks_mut(columns));
    for ((decoded, gradients), cloud) in rows.zip(clouds) {
        let stride = cloud.weights.len().div_ceil(RECONSTRUCTED_POINTS);
        let points = Vec::from_iter(cloud.coordinates.chunks(dims).step_by(stride)).concat();
        let weights: Vec<f32> = cloud.weights.iter().step_by(stride).copied().collect();
        let target = Cloud::from_flat(&points, dims)?.with_weights(&weights)?;
        let outputs = sinkhorn::Gradients {
            a: gradients,
            b: &mut [],
        };
        let decoded = Cloud::from_flat(decoded, dims)?;
        sinkhorn::divergence(decoded, target, options, stop, outputs, &mut workspace)?;
    }
    Ok(matrix(decoded.device(), gradients, columns))
}
