//! Gradient ascent over layers with orthonormal weights, solving the transport again at each step.

use super::batch::WarmSolver;
use super::linalg::{from_flat, normalised, polar, tangent_projection, weights_of};
use super::problem::{DeviceBatch, Problem};
use crate::error::Result;
use crate::network::Layer;
use crate::progress::Task;
use crate::train::optimiser::Step;
use cloudgap_core::kernel::dense::Activation;

/// The decay of the momentum at each step.
const MOMENTUM: f32 = 0.8;
/// Directions that hold less than this fraction of the gradient's squared norm take a shorter step.
const DAMPING: f32 = 1e-3;
/// The biases' learning rate, in radii of the data, relative to the weights' in radians.
const BIAS_RATE: f32 = 0.5;

/// The number of steps, and the first step's angle in radians. The angle falls linearly to 0.
#[derive(Clone, Copy)]
pub struct Schedule {
    pub steps: usize,
    pub rate: f32,
}

impl Schedule {
    pub const fn new(steps: usize, rate: f32) -> Self {
        Self { steps, rate }
    }
}

/// A map, and the fraction of the cost that it keeps.
#[derive(Clone)]
pub struct Candidate {
    pub layers: Vec<Layer>,
    pub kept: f32,
}

pub fn ascend(
    problem: &Problem,
    layers: Vec<Layer>,
    Schedule { steps, rate }: Schedule,
    progress: &Task,
) -> Result<Candidate> {
    let latent = layers.last().map_or(0, Layer::outputs);
    let mut memory = problem.training[0].batch.memory(latent);
    let mut solver = problem.is_whole().then(|| WarmSolver::new(&mut memory));
    let (mut ascent, mut best) = (Ascent::new(layers), None::<Candidate>);
    for (step, batch) in (0..steps).zip(problem.training.iter().cycle()) {
        let Step { loss, gradients } = ascent.measure(batch, solver.as_mut())?;
        if problem.is_whole() && best.as_ref().is_none_or(|best| loss > best.kept) {
            let layers = ascent.layers.clone();
            best = Some(Candidate { layers, kept: loss });
        }
        ascent.advance(&gradients, rate * (1.0 - step as f32 / steps as f32));
        progress.advance(1)?;
    }
    if let Some(best) = best {
        return Ok(best);
    }
    let (kept, layers) = (problem.validate(&ascent.layers)?, ascent.layers);
    Ok(Candidate { layers, kept })
}

/// The state of a gradient ascent with momentum.
pub struct Ascent {
    pub layers: Vec<Layer>,
    momenta: Vec<Layer>,
}

impl Ascent {
    pub fn new(layers: Vec<Layer>) -> Self {
        let momenta = layers.iter().map(Layer::zeroed).collect();
        Self { layers, momenta }
    }

    /// The fraction of a batch's cost that the map keeps, and its gradients. For a batch of one
    /// pair, `warm` can supply a warm start.
    pub fn measure(&self, batch: &DeviceBatch, mut warm: Option<&mut WarmSolver>) -> Result<Step> {
        let (DeviceBatch { batch, graph }, mut loss) = (batch, 0.0);
        let gradients = graph.pass(&self.layers, Activation::MaxMin, &mut |projected| {
            let plans = match &mut warm {
                Some(solver) => batch.warm_plans(projected, solver)?,
                None => batch.plans(projected)?,
            };
            loss = batch.kept(&plans);
            Ok(batch.gradients(&plans, projected))
        })?;
        Ok(Step { loss, gradients })
    }

    pub fn advance(&mut self, gradients: &[Layer], rate: f32) {
        for (index, gradient) in gradients.iter().enumerate() {
            let (layer, momentum) = (&mut self.layers[index], &mut self.momenta[index]);
            rotate_weights(layer, momentum, gradient, rate);
            // The last layer's biases move both clouds alike.
            if index + 1 < gradients.len() {
                shift_biases(layer, momentum, gradient, BIAS_RATE * rate);
            }
        }
    }
}

/// Rotates the weights by the same angle in every direction that has a gradient. The scales of real
/// features span orders of magnitude, and a plain step would move only the largest.
fn rotate_weights(layer: &mut Layer, momentum: &mut Layer, gradient: &Layer, rate: f32) {
    let weights = weights_of(layer);
    let gradient = tangent_projection(weights_of(gradient), &weights);
    let running = weights_of(momentum) * MOMENTUM + &gradient;
    let direction = polar(&normalised(gradient + &running), DAMPING);
    layer.weights = polar(&(weights + direction * rate), 0.0).data.into();
    momentum.weights = running.data.into();
}

fn shift_biases(layer: &mut Layer, momentum: &mut Layer, gradient: &Layer, rate: f32) {
    let column = |values: &[f32]| from_flat(values.to_vec(), values.len());
    let running = column(&gradient.biases) + column(&momentum.biases) * MOMENTUM;
    let moved = column(&layer.biases) + normalised(running.clone()) * rate;
    (layer.biases, momentum.biases) = (moved.data.into(), running.data.into());
}
