//! Algorithm 1 of "Efficient Estimates of Optimal Transport via Low-Dimensional Embeddings", with
//! the settings of its section 5. Its printed signs would minimise, and this ascends.

use super::batch::{Batch, check_finite, span};
use super::linalg::{
    Matrix, linear_layer, normal, normalised, product, product_transposed, weights_of,
};
use super::problem::DeviceBatch;
use crate::error::Result;
use crate::network::Layer;
use crate::train::ops::matmul::dot;
use crate::train::optimiser::{Optimiser, Step};
use cloudgap_core::kernel::dense::Activation;
use cloudgap_core::memory::Word;
use cloudgap_core::transport::{Stop, sinkhorn};
use rand::Rng;
use rayon::prelude::*;

pub const STEPS: usize = 500;

/// The paper's learning rates and epsilon depend on the unit of length. Points are scaled to the
/// radius of its Gaussians, so that the same values apply.
pub const RADIUS: f64 = 7.0;

const HIDDEN: usize = 16;
/// The variance of the initial weights.
const VARIANCE: f32 = 10.0;
const POWER_ITERATIONS: usize = 5;
const EPSILON: f32 = 1e-3;

/// Epsilon scaling at the paper's 0.95 takes about this many iterations, and then stops.
const STOP: Stop = Stop {
    max_iterations: 150,
    ..Stop::at(0.02)
};

/// The learning rate's bounds, and the steps from one to the other.
const RATES: [f32; 2] = [0.1, 1.0];
const HALF_CYCLE: i32 = 25;

/// Smith's "triangular2": a triangle wave whose height halves with each cycle.
fn rate(step: i32) -> f32 {
    let (cycle, phase) = (step / (2 * HALF_CYCLE), step % (2 * HALF_CYCLE));
    let height = 1.0 - ((phase - HALF_CYCLE) as f32 / HALF_CYCLE as f32).abs();
    RATES[0] + (RATES[1] - RATES[0]) * height * 0.5_f32.powi(cycle)
}

/// A run of the algorithm.
pub struct Algorithm {
    pub layers: Vec<Layer>,
    /// Each layer's running estimate of its top singular vector.
    vectors: Vec<Matrix>,
    optimiser: Optimiser,
}

impl Algorithm {
    pub fn new(dims: usize, latent: usize, rng: &mut impl Rng) -> Self {
        let sizes = [(dims, HIDDEN), (HIDDEN, latent)];
        let mut random = |rows, columns| normal(rows, columns, rng) * VARIANCE.sqrt();
        let layers = sizes.map(|(inputs, outputs)| linear_layer(random(outputs, inputs)));
        let mut algorithm = Self {
            layers: layers.into(),
            vectors: sizes.map(|(_, outputs)| random(1, outputs)).into(),
            optimiser: Optimiser::scheduled_adam(rate),
        };
        algorithm.normalise();
        algorithm
    }

    /// One iteration. Its loss is minus the divergence.
    pub fn step(&mut self, DeviceBatch { batch, graph }: &DeviceBatch) -> Result<Step> {
        let mut value = 0.0;
        let gradients = graph.pass(&self.layers, Activation::Relu, &mut |projected| {
            let gradients;
            (value, gradients) = divergence(batch, projected)?;
            Ok(-gradients)
        })?;
        self.optimiser
            .step(self.layers.iter_mut().collect(), gradients.clone())?;
        self.normalise();
        Ok(Step {
            loss: -value,
            gradients,
        })
    }

    /// Divides each layer by its spectral norm, as the power method finds it.
    fn normalise(&mut self) {
        for (layer, vector) in self.layers.iter_mut().zip(&mut self.vectors) {
            let weights = weights_of(layer);
            // This gives the same iterates as `W (W' v)`, in one pass over the weights.
            let gram = product_transposed(&weights, &weights);
            for _ in 0..POWER_ITERATIONS {
                *vector = normalised(product(vector, &gram));
            }
            let norm = dot(vector.as_slice(), product(vector, &gram).as_slice()).sqrt();
            layer.weights = (weights * norm.recip()).data.into();
        }
    }
}

/// The pairs' debiased divergences (Eq. 7) as a mean share of their full costs, and its gradient in
/// each point, which the core takes from the dual potentials.
fn divergence(batch: &Batch, points: &Matrix) -> Result<(f32, Matrix)> {
    check_finite(points)?;
    let options = sinkhorn::Options {
        epsilon: Some(EPSILON),
        ..sinkhorn::Options::new(batch.metric)
    };
    let solve = |memory: &mut Vec<Word>, &pair: &[usize; 2]| {
        let [a, b] = batch.clouds(pair, points)?;
        let mut gradients = [a, b].map(|cloud| vec![0.0; cloud.rows() * cloud.dims()]);
        let [of_a, of_b] = &mut gradients;
        let outputs = sinkhorn::Gradients { a: of_a, b: of_b };
        let found = sinkhorn::divergence(a, b, options, STOP, outputs, memory)?;
        Ok((found.value, gradients))
    };
    let words = sinkhorn::fast_divergence_words(batch.longest(), batch.longest(), points.nrows());
    let solved = batch.pairs.par_iter().map_init(|| vec![0; words], solve);
    let solved: Vec<_> = solved.collect::<Result<_>>()?;

    let (mut total, mut sums) = (0.0, points * 0.0);
    for (((value, gradients), pair), weight) in
        solved.iter().zip(&batch.pairs).zip(&batch.pair_weights)
    {
        total += weight * value;
        for (gradients, &member) in gradients.iter().zip(pair) {
            let sums = &mut sums.as_mut_slice()[span(points, &batch.members[member].columns)];
            let both = sums.iter_mut().zip(gradients);
            both.for_each(|(sum, gradient)| *sum += weight * gradient);
        }
    }
    Ok((total, sums))
}

#[test]
fn the_rate_cycles_between_its_bounds_and_decays() {
    let found = [0, 25, 50, 75, 125].map(rate);
    let close = |(found, wanted): (&f32, f32)| (found - wanted).abs() < 1e-6;
    assert!(found.iter().zip([0.1, 1.0, 0.1, 0.55, 0.325]).all(close));
}
