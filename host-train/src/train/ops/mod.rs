//! The heavy operations of a training step: once in dfdx's own terms, for any device, and once
//! fused, for the CPU.

mod fused;
pub mod matmul;
#[cfg(any(test, feature = "cuda"))]
mod plain;

pub use fused::{Fused, add_rows};
#[cfg(any(test, feature = "cuda"))]
pub use plain::Plain;

use crate::network::Layer;
use cloudgap_core::kernel::dense::Activation;
use dfdx::prelude::*;
use std::sync::Arc;

/// A matrix that takes no gradient, or a parameter before it is traced.
pub type Matrix<D> = Tensor<(usize, usize), f32, D>;

/// A matrix that gradients flow through.
pub type Traced<D> = Tensor<(usize, usize), f32, D, OwnedTape<f32, D>>;

/// Two rows of a matrix, each with a factor.
pub type Picks = [(usize, f32); 2];

/// A row-major matrix on a device.
pub fn matrix<D: Device<f32>>(device: &D, values: Vec<f32>, columns: usize) -> Matrix<D> {
    let rows = values.len() / columns;
    device.tensor_from_vec(values, (rows, columns))
}

/// One side of a product.
pub enum Operand<D: Device<f32>> {
    /// Gradients flow back through it.
    Traced(Traced<D>),
    /// A constant: its row-major values, which steps may share, and its number of columns.
    Constant(Arc<Vec<f32>>, usize),
}

/// A constant that stays on its device between steps.
pub enum Resident<D: Device<f32>> {
    /// dfdx gives no access to a tensor as a slice, so the CPU's operations keep plain values.
    Values(Arc<Vec<f32>>, usize),
    #[cfg_attr(not(any(test, feature = "cuda")), expect(dead_code))]
    Tensor(Matrix<D>),
}

impl<D: Device<f32>> Resident<D> {
    pub fn operand(&self) -> Operand<D> {
        match self {
            Self::Values(values, columns) => Operand::Constant(values.clone(), *columns),
            Self::Tensor(tensor) => Operand::shared(tensor),
        }
    }
}

impl<D: Device<f32>> Operand<D> {
    pub fn constant(values: Vec<f32>, columns: usize) -> Self {
        Self::Constant(values.into(), columns)
    }

    /// Reuses a tensor that takes a gradient. The original's tape must reach the loss by another
    /// path.
    pub fn shared<T>(tensor: &Tensor<(usize, usize), f32, D, T>) -> Self {
        Self::Traced(tensor.retaped())
    }
}

/// A dense layer's parameters. The biases are one row.
#[derive(Clone)]
pub struct Dense<D: Device<f32>> {
    pub weights: Matrix<D>,
    pub biases: Matrix<D>,
}

impl<D: Device<f32>> Dense<D> {
    pub fn new(device: &D, layer: &Layer) -> Self {
        Self {
            weights: matrix(device, layer.weights.clone(), layer.outputs()),
            biases: matrix(device, layer.biases.clone(), layer.outputs()),
        }
    }

    /// The layer's gradient, after a backward pass.
    pub fn gradient(&self, grads: &Gradients<f32, D>) -> Layer {
        Layer {
            weights: grads.get(&self.weights).as_vec(),
            biases: grads.get(&self.biases).as_vec(),
        }
    }
}

/// A normalised cloud, as the input of a network.
#[derive(Clone, Debug)]
pub struct Points {
    /// Normalised coordinates, a row for each point.
    pub coordinates: Vec<f32>,
    /// Each point's weight in the pooling.
    pub weights: Vec<f32>,
}

/// How points' features become a cloud's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pooling {
    /// Their sum, each times its point's weight.
    Weighted,
    /// The largest of each, and at least 0.
    Max,
}

/// How a device runs the heavy operations.
pub trait Ops<D: Device<f32>>: 'static {
    /// Clouds on the device, ready to be pooled any number of times.
    type Clouds;

    fn load(device: &D, clouds: &Arc<Vec<Points>>) -> Self::Clouds;

    /// Uploads a row-major matrix that stays on the device.
    fn keep(device: &D, values: Vec<f32>, columns: usize) -> Resident<D>;

    /// Backpropagates from `output`, given the `gradients` of an objective with respect to it.
    fn backward(output: Traced<D>, gradients: Vec<f32>) -> Gradients<f32, D>;

    /// The sum of some matrix products and a row of biases, through an activation.
    fn affine(
        device: &D,
        products: Vec<[Operand<D>; 2]>,
        biases: Option<&Matrix<D>>,
        activation: Activation,
    ) -> Traced<D>;

    /// A row for each cloud: its points' features, pooled. `activation` follows every layer.
    fn pool(
        device: &D,
        layers: &[Dense<D>],
        activation: Activation,
        pooling: Pooling,
        clouds: &Self::Clouds,
    ) -> Traced<D>;

    /// For each of `picks`, the sum of two rows of `input`, each times its factor.
    fn combine(picks: Vec<Picks>, input: Traced<D>) -> Traced<D>;

    /// One matrix product.
    fn product(device: &D, left: Operand<D>, right: Operand<D>) -> Traced<D> {
        Self::affine(device, vec![[left, right]], None, Activation::Identity)
    }

    /// One dense layer.
    fn dense(device: &D, input: Operand<D>, layer: &Dense<D>, activation: Activation) -> Traced<D> {
        let products = vec![[input, Operand::shared(&layer.weights)]];
        Self::affine(device, products, Some(&layer.biases), activation)
    }

    /// Dense layers, with `hidden` after all but the last.
    fn stack(input: Operand<D>, layers: &[Dense<D>], hidden: Activation) -> Traced<D> {
        let (last, earlier) = layers.split_last().expect("a stack has a layer");
        let device = last.biases.device();
        let features = earlier.iter().fold(input, |input, layer| {
            Operand::Traced(Self::dense(device, input, layer, hidden))
        });
        Self::dense(device, features, last, Activation::Identity)
    }
}
