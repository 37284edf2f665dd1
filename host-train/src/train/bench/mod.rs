//! Single training steps, for benchmarks: to check a GPU against the CPU, and to time both against
//! another library.

mod gpw;
mod productnet;

pub use super::optimiser::Step;
pub use gpw::gpw;
pub use productnet::productnet;

use crate::error::Result;
use crate::network::Layer;
use serde_json::{Value, json};

/// A network and one batch, on some hardware.
pub struct Trial {
    /// The initial weights and the batch, from which another library can build the same step.
    pub description: Value,
    step: Box<dyn FnMut() -> Result<Step>>,
}

impl Trial {
    /// Runs the forward and backward passes, and updates the weights.
    pub fn step(&mut self) -> Result<Step> {
        (self.step)()
    }
}

impl Step {
    /// All the gradients: for each layer, its weights' and then its biases'.
    pub fn flat(&self) -> Vec<f32> {
        let values = self.gradients.iter().flat_map(Layer::parameters);
        values.copied().collect()
    }

    /// The relative differences of another loss, and of other flat gradients, from these.
    pub fn differences(&self, loss: f32, gradients: &[f32]) -> [f32; 2] {
        let own = self.flat();
        let errors = own.iter().zip(gradients).map(|(a, b)| (a - b).powi(2));
        let errors = match own.len() == gradients.len() {
            true => errors.sum(),
            false => f32::INFINITY,
        };
        let size: f32 = own.iter().map(|gradient| gradient * gradient).sum();
        [(loss / self.loss - 1.0).abs(), (errors / size).sqrt()]
    }
}

fn describe<'a>(layers: impl IntoIterator<Item = &'a Layer>) -> Value {
    let layer = |layer: &Layer| json!({ "weights": layer.weights, "biases": layer.biases });
    layers.into_iter().map(layer).collect()
}
