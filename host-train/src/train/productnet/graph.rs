//! The default ProductNet as a dfdx graph. A test checks it against the core's forward pass.

use super::examples::Batch;
use crate::network::{Layer, Network};
use crate::train::ops::{Dense, Matrix, Operand, Ops, Pooling, Traced, matrix};
use cloudgap_core::kernel::dense::Activation;
use cloudgap_core::productnet::PairStatistics;
use dfdx::prelude::*;
use std::iter::zip;

/// The head's inputs that depend on the embeddings. Each is a column of its own in the graph.
const SHAPE_SCALARS: usize = 3;

/// The loss is the absolute error down to here, and smooth below.
const HUBER_DELTA: f32 = 0.01;
/// The weight of the loss on the predicted error. It is small, so that it barely affects the
/// estimate.
const SPREAD_WEIGHT: f32 = 0.002;

/// A copy of a network's layers on a device.
pub struct Parameters<D: Device<f32>> {
    pooling: Pooling,
    is_head_only: bool,
    encoder: Vec<Dense<D>>,
    trunk: Vec<Dense<D>>,
    skip: Dense<D>,
    mix: Option<Matrix<D>>,
    /// The head's first layer, with its weights cut by the input that they take, since dfdx
    /// cannot concatenate on every device.
    head_inputs: Vec<Matrix<D>>,
    head_biases: Matrix<D>,
    head: Vec<Dense<D>>,
}

/// What the graph gives for a batch.
pub struct Forward<D: Device<f32>> {
    /// A row for each cloud: its pooled features less the reference's.
    pub centred: Matrix<D>,
    /// The reference's pooled features, after the other clouds'.
    pub pooled: Matrix<D>,
    /// A column of estimates, each in its pair's scale.
    pub estimates: Traced<D>,
    /// A column with the logarithm of each estimate's expected error.
    pub log_spreads: Traced<D>,
}

impl<D: Device<f32>> Parameters<D> {
    pub fn new(device: &D, network: &Network, is_head_only: bool) -> Self {
        let dense = |layer: &Layer| Dense::new(device, layer);
        let first = &network.head[0];
        let skip = network.skip.as_ref().expect("the default design has one");
        let context = skip.outputs() - network.embedding;
        let facts = first.inputs() - skip.outputs() - SHAPE_SCALARS;
        let rows = [
            &[network.embedding, context, facts][..],
            &[1; SHAPE_SCALARS],
        ]
        .concat();
        let mut weights = first.weights.iter().copied();
        let part = |rows: usize| {
            let values = weights.by_ref().take(rows * first.outputs());
            matrix(device, values.collect(), first.outputs())
        };
        Self {
            pooling: super::pass::pooling(network),
            is_head_only,
            encoder: network.encoder.iter().map(dense).collect(),
            trunk: network.trunk.iter().map(dense).collect(),
            skip: dense(skip),
            mix: network.mix.as_ref().map(|mix| dense(mix).weights),
            head_inputs: rows.into_iter().map(part).collect(),
            head_biases: dense(first).biases,
            head: network.head[1..].iter().map(dense).collect(),
        }
    }

    /// The gradient of each layer that learns, in the order of [`Network::layers_mut`].
    pub fn gradients(&self, grads: &Gradients<f32, D>) -> Vec<Layer> {
        let gradient = |parameter: &Matrix<D>| grads.get(parameter).as_vec();
        let mix = self.mix.iter().map(|mix| Layer {
            weights: gradient(mix),
            biases: vec![0.0; mix.shape().1],
        });
        let head_inputs = Layer {
            weights: self.head_inputs.iter().flat_map(gradient).collect(),
            biases: gradient(&self.head_biases),
        };
        let mut layers = Vec::new();
        if !self.is_head_only {
            let sketching = self.encoder.iter().chain(&self.trunk).chain([&self.skip]);
            layers.extend(sketching.map(|layer| layer.gradient(grads)).chain(mix));
        }
        layers.push(head_inputs);
        layers.extend(self.head.iter().map(|layer| layer.gradient(grads)));
        layers
    }

    /// `standardise` has a shift and a scale for each of the centred features.
    ///
    /// One step of the encoder shifts all the pooled features by far more than they differ between
    /// clouds, so running statistics alone would lag. A reference cloud's features shift equally,
    /// and are subtracted.
    pub fn forward<O: Ops<D>>(
        &self,
        batch: &Batch,
        loaded: &O::Clouds,
        standardise: &[[f32; 2]],
    ) -> Forward<D> {
        let device = self.head_biases.device();
        let clouds = batch.clouds.len() - 1;
        let (relu, identity) = (Activation::Relu, Activation::Identity);
        let pooled = O::pool(device, &self.encoder, relu, self.pooling, loaded);
        let all_pooled = pooled.retaped();
        let centring = (0..clouds).map(|cloud| [(cloud, 1.0), (clouds, -1.0)]);
        let centred = O::combine(centring.collect(), pooled);
        let all_centred = centred.retaped();
        let standard = standardised(centred, standardise);

        let skipped = O::dense(device, Operand::shared(&standard), &self.skip, identity);
        let features = O::stack(Operand::Traced(standard), &self.trunk, relu) + skipped;
        let features = match self.is_head_only {
            true => features.with_empty_tape(),
            false => features,
        };
        let (estimates, log_spreads) = self.head::<O>(batch, features);
        Forward {
            centred: all_centred,
            pooled: all_pooled,
            estimates,
            log_spreads,
        }
    }

    fn head<O: Ops<D>>(&self, batch: &Batch, features: Traced<D>) -> (Traced<D>, Traced<D>) {
        let device = self.head_biases.device();
        let product = |left, right| O::product(device, left, right);

        let width = features.shape().1;
        let embedding = self.head_inputs[0].shape().0;
        let columns = |range: std::ops::Range<usize>, all: usize| {
            let picks =
                (0..all).flat_map(|row| range.clone().map(move |column| f32::from(row == column)));
            Operand::constant(picks.collect(), range.len())
        };
        let ones = |columns| Operand::constant(vec![1.0; embedding], columns);
        let row_sums = |values: Traced<D>| product(Operand::Traced(values), ones(1));

        let contexts = product(Operand::shared(&features), columns(embedding..width, width));
        let halves = batch.picks(|[a, b]| [(a.0, 0.5), (b.0, 0.5)]);
        let context = O::combine(halves, contexts);
        let embeddings = product(Operand::Traced(features), columns(0..embedding, width));
        let difference = O::combine(batch.picks(|[a, b]| [a, (b.0, -b.1)]), embeddings);
        // The floor keeps the root's gradient finite where two clouds coincide.
        let r_squared = row_sums(difference.with_empty_tape().square()) + 1e-12;

        let mixed = match &self.mix {
            Some(mix) => {
                let steps = Operand::constant(batch.mean_steps.clone(), mix.shape().0);
                difference + product(steps, Operand::shared(mix))
            }
            None => difference,
        };
        let gain = ((row_sums(mixed.with_empty_tape().square()) + 1e-12) / embedding as f32)
            .sqrt()
            .recip();
        let direction = mixed.abs() * product(Operand::Traced(gain), ones(embedding));

        let r = r_squared.sqrt();
        let gap = batch.column(device, |pair| pair.facts.gap);
        let facts: Vec<_> = batch.pairs.iter().map(|pair| pair.facts.scalars).collect();
        let inputs = [
            Operand::Traced(direction),
            Operand::Traced(context),
            Operand::constant(facts.concat(), facts[0].len()),
            Operand::Traced((r.with_empty_tape() + 1.0).ln()),
            Operand::Traced((r.with_empty_tape() + PairStatistics::FLOOR).ln() * 0.5),
            Operand::Traced(
                (r.with_empty_tape() + gap.clone() + PairStatistics::FLOOR).recip() * gap.clone(),
            ),
        ];
        let products = zip(inputs, self.head_inputs.iter().map(Operand::shared)).map(Into::into);
        let biases = Some(&self.head_biases);
        let hidden = O::affine(device, products.collect(), biases, Activation::Relu);
        let outputs = O::stack(Operand::Traced(hidden), &self.head, Activation::Relu);
        let outputs = outputs.clamp(-12.0, 12.0);

        let log_spreads = product(Operand::shared(&outputs), columns(1..2, 2));
        let shape = product(Operand::Traced(outputs), columns(0..1, 2)).exp() * r;
        ((shape.square() + gap.square() + 1e-14).sqrt(), log_spreads)
    }
}

impl<D: Device<f32>> Forward<D> {
    /// The mean Huber loss of the relative error. `floor` is added to each truth, since real logs
    /// hold pairs at distance 0. A little of the loss teaches the head the size of its own error.
    pub fn loss(self, batch: &Batch, floor: f32) -> Tensor<(), f32, D, OwnedTape<f32, D>> {
        let device = self.pooled.device();
        let truths = batch.column(device, |pair| pair.truth);
        let zeros = device.zeros_like(truths.shape());

        // The likelihood of a Laplace distribution, with the estimates detached.
        let ratios = (self.estimates.retaped::<NoneTape>() + 1e-4) / (truths.clone() + 1e-4);
        let log_errors = ratios.ln().abs() + 1e-4;
        let spread =
            self.log_spreads.with_empty_tape().negate().exp() * log_errors + self.log_spreads;

        let errors = (self.estimates - truths.clone()) / (truths + floor);
        (errors.huber_error(zeros, HUBER_DELTA) / HUBER_DELTA + spread * SPREAD_WEIGHT).mean()
    }
}

/// Shifts and scales each column.
pub fn standardised<D: Device<f32>>(rows: Traced<D>, standardise: &[[f32; 2]]) -> Traced<D> {
    let [shifts, scales] = [0, 1].map(|part| {
        let row: Vec<f32> = standardise.iter().map(|both| both[part]).collect();
        matrix(rows.device(), row.repeat(rows.shape().0), row.len())
    });
    (rows - shifts) * scales
}
