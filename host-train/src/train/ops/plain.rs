//! The heavy operations in dfdx's own terms, for any device.

use super::matmul::transpose;
use super::{Dense, Matrix, Operand, Ops, Points, Pooling, Resident, Traced, matrix};
use cloudgap_core::kernel::dense::Activation;
use dfdx::prelude::*;
use std::iter::repeat;
use std::sync::Arc;

/// The operations that a GPU runs.
pub struct Plain;

/// Clouds that are padded to one length with points of weight 0.
pub struct Padded<D: Device<f32>> {
    /// A row for each point.
    points: Matrix<D>,
    /// A row for each cloud: its points' weights, and 1 for each point that is not padding.
    weights: Matrix<D>,
    present: Matrix<D>,
}

impl<D: Device<f32>> Ops<D> for Plain {
    type Clouds = Padded<D>;

    fn load(device: &D, clouds: &Arc<Vec<Points>>) -> Padded<D> {
        let dims = clouds[0].coordinates.len() / clouds[0].weights.len();
        let longest = clouds.iter().fold(0, |most, c| c.weights.len().max(most));
        let padded = |len: usize, columns: usize, part: fn(&Points) -> Vec<f32>| {
            let parts = clouds.iter().map(part);
            let padded = parts.flat_map(|part| part.into_iter().chain(repeat(0.0)).take(len));
            matrix(device, padded.collect(), columns)
        };
        Padded {
            points: padded(longest * dims, dims, |cloud| cloud.coordinates.clone()),
            weights: padded(longest, longest, |cloud| cloud.weights.clone()),
            present: padded(longest, longest, |cloud| vec![1.0; cloud.weights.len()]),
        }
    }

    fn combine(picks: Vec<[(usize, f32); 2]>, input: Traced<D>) -> Traced<D> {
        let device = input.device().clone();
        let picked = |input: Traced<D>, side: usize| {
            let (rows, factors): (Vec<usize>, Vec<f32>) = picks.iter().map(|two| two[side]).unzip();
            let picked: Traced<D> = input.gather(device.tensor_from_vec(rows, (picks.len(),)));
            let factors = device.tensor_from_vec(factors, (picks.len(),));
            let factors = factors.broadcast_like::<_, Axis<1>>(picked.shape());
            picked * factors
        };
        picked(input.with_empty_tape(), 0) + picked(input, 1)
    }

    fn keep(device: &D, values: Vec<f32>, columns: usize) -> Resident<D> {
        Resident::Tensor(matrix(device, values, columns))
    }

    fn backward(output: Traced<D>, gradients: Vec<f32>) -> Gradients<f32, D> {
        let gradients = matrix(output.device(), gradients, output.shape().1);
        (output * gradients).sum::<(), _>().backward()
    }

    fn affine(
        device: &D,
        products: Vec<[Operand<D>; 2]>,
        biases: Option<&Matrix<D>>,
        activation: Activation,
    ) -> Traced<D> {
        let traced = |operand| match operand {
            Operand::Traced(tensor) => tensor,
            Operand::Constant(values, columns) => {
                matrix(device, Arc::unwrap_or_clone(values), columns).leaky_traced()
            }
        };
        let multiplied = |[left, right]: [Operand<D>; 2]| traced(left).matmul(traced(right));
        let sum = products.into_iter().map(multiplied).reduce(|a, b| a + b);
        let mut sum = sum.expect("there is a product");
        if let Some(biases) = biases {
            let ones: Matrix<D> = device.ones_like(&(sum.shape().0, 1));
            sum = sum + ones.leaky_traced().matmul(biases.leaky_trace());
        }
        match activation.negative_slope() {
            _ if activation == Activation::MaxMin => max_min(sum),
            1.0 => sum,
            0.0 => sum.relu(),
            leak => sum.with_empty_tape().relu() * (1.0 - leak) + sum * leak,
        }
    }

    fn pool(
        device: &D,
        layers: &[Dense<D>],
        activation: Activation,
        pooling: Pooling,
        clouds: &Padded<D>,
    ) -> Traced<D> {
        let points = Operand::shared(&clouds.points);
        let first = Self::dense(device, points, &layers[0], activation);
        let features = layers[1..].iter().fold(first, |input, layer| {
            Self::dense(device, Operand::Traced(input), layer, activation)
        });
        let (count, longest) = *clouds.weights.shape();
        let shape = (count, longest, features.shape().1);
        let spread = |rows: &Matrix<D>| rows.clone().broadcast_like::<_, Axis<2>>(&shape);
        // The features are contiguous. Reshaping anything else would compile a kernel at run time.
        let features = features.reshape_like(&shape);
        match pooling {
            Pooling::Weighted => (features * spread(&clouds.weights)).sum::<_, Axis<1>>(),
            Pooling::Max => (features * spread(&clouds.present))
                .max::<_, Axis<1>>()
                .relu(),
        }
    }
}

/// `max(u, v) = u + relu(v - u)` and `min(u, v) = v - relu(v - u)`, for each pair of columns.
fn max_min<D: Device<f32>>(sums: Traced<D>) -> Traced<D> {
    let columns = sums.shape().1;
    let sign = |column: usize, pair: usize| [-1.0, 1.0][column % 2] * f32::from(column / 2 == pair);
    let signs =
        (0..columns).flat_map(|column| (0..columns / 2).map(move |pair| sign(column, pair)));
    let signs: Vec<f32> = signs.collect();
    let back = matrix(sums.device(), transpose(&signs, columns / 2), columns);
    let signs = matrix(sums.device(), signs, columns / 2);
    let correction = sums.with_empty_tape().matmul(signs).relu().matmul(back);
    sums - correction
}
