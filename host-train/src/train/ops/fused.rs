//! The heavy operations as single entries on dfdx's tape, on the core's vector lanes.
//!
//! dfdx's own CPU code spends most of a step on broadcasts and on features that fall out of the
//! cache. Here a layer is one pass, and the encoder takes a few points at a time.

use super::matmul::{View, add_product, multiply, transpose};
use super::{Dense, Matrix, Operand, Ops, Points, Pooling, Resident, Traced, matrix};
use crate::network::Layer;
use cloudgap_core::kernel::dense::Activation;
use cloudgap_core::kernel::{Isa, Job, Lanes, math};
use dfdx::prelude::*;
use std::sync::Arc;

/// Points that the encoder takes at a time, so that their features stay in the L1 cache.
const CHUNK: usize = 48;

/// The CPU's operations.
pub struct Fused;

/// An operand's values, and the tensor that takes its gradient if there is one.
struct Values {
    values: Arc<Vec<f32>>,
    columns: usize,
    source: Option<Matrix<Cpu>>,
}

impl Values {
    fn new(operand: Operand<Cpu>, tape: &mut OwnedTape<f32, Cpu>) -> Self {
        match operand {
            Operand::Constant(values, columns) => Self {
                values,
                columns,
                source: None,
            },
            Operand::Traced(tensor) => {
                let (tensor, own_tape) = tensor.split_tape();
                *tape = std::mem::take(tape).merge(own_tape);
                Self {
                    values: tensor.as_vec().into(),
                    columns: tensor.shape().1,
                    source: Some(tensor),
                }
            }
        }
    }
}

impl Ops<Cpu> for Fused {
    type Clouds = Arc<Vec<Points>>;

    fn load(_: &Cpu, clouds: &Arc<Vec<Points>>) -> Self::Clouds {
        clouds.clone()
    }

    fn combine(picks: Vec<[(usize, f32); 2]>, input: Traced<Cpu>) -> Traced<Cpu> {
        let (device, rows) = (input.device().clone(), input.shape().0);
        let mut factors = vec![0.0; picks.len() * rows];
        for (factors, picks) in factors.chunks_exact_mut(rows).zip(picks) {
            for (row, factor) in picks {
                factors[row] += factor;
            }
        }
        let factors = Operand::constant(factors, rows);
        Self::product(&device, factors, Operand::Traced(input))
    }

    fn keep(_: &Cpu, values: Vec<f32>, columns: usize) -> Resident<Cpu> {
        Resident::Values(values.into(), columns)
    }

    fn backward(output: Traced<Cpu>, gradients: Vec<f32>) -> Gradients<f32, Cpu> {
        let (output, mut tape) = output.split_tape();
        let objective: Tensor<(), f32, Cpu> = output.device().zeros();
        tape.add_backward_op(move |grads| {
            add_rows(&gradients, grads.get_or_alloc_mut(&output)?);
            Ok(())
        });
        objective.put_tape(tape).backward()
    }

    fn affine(
        device: &Cpu,
        products: Vec<[Operand<Cpu>; 2]>,
        biases: Option<&Matrix<Cpu>>,
        activation: Activation,
    ) -> Traced<Cpu> {
        let mut tape = OwnedTape::default();
        let products: Vec<[Values; 2]> = products
            .into_iter()
            .map(|pair| pair.map(|operand| Values::new(operand, &mut tape)))
            .collect();
        let [left, right] = &products[0];
        let (rows, columns) = (left.values.len() / left.columns, right.columns);

        let mut sum = biases
            .map_or(vec![0.0; columns], Tensor::as_vec)
            .repeat(rows);
        for [left, right] in &products {
            let left = View::new(&left.values, left.columns);
            multiply(left, &right.values, &mut sum, columns);
        }
        let leak = activation.negative_slope();
        let rectified = (leak != 1.0).then(|| {
            sum.iter_mut().for_each(|x| *x = rectify(*x, leak));
            sum.clone()
        });
        let unsorted = (activation == Activation::MaxMin).then(|| sum.clone());
        if let Some(unsorted) = &unsorted {
            sort_pairs(&mut sum, unsorted);
        }

        let output = matrix(device, sum, columns);
        let (result, biases) = (output.clone(), biases.cloned());
        tape.add_backward_op(move |grads| {
            let mut gradient = grads.get_or_alloc_mut(&result)?.to_vec();
            if let Some(rectified) = rectified {
                mask(&mut gradient, &rectified, leak);
            }
            if let Some(unsorted) = unsorted {
                sort_pairs(&mut gradient, &unsorted);
            }
            if let Some(biases) = biases {
                add_rows(&gradient, grads.get_or_alloc_mut(&biases)?);
            }
            for [left, right] in products {
                if let Some(source) = left.source {
                    let right = transpose(&right.values, columns);
                    let sums = grads.get_or_alloc_mut(&source)?;
                    multiply(View::new(&gradient, columns), &right, sums, left.columns);
                }
                if let Some(source) = right.source {
                    let left = View::transposed(&left.values, left.columns);
                    multiply(left, &gradient, grads.get_or_alloc_mut(&source)?, columns);
                }
            }
            Ok(())
        });
        output.put_tape(tape)
    }

    fn pool(
        device: &Cpu,
        layers: &[Dense<Cpu>],
        activation: Activation,
        pooling: Pooling,
        clouds: &Self::Clouds,
    ) -> Traced<Cpu> {
        let clouds = clouds.clone();
        let copy = |layer: &Dense<Cpu>| Layer {
            weights: layer.weights.as_vec(),
            biases: layer.biases.as_vec(),
        };
        let encoder: Vec<Layer> = layers.iter().map(copy).collect();
        let columns = encoder.last().expect("an encoder has a layer").biases.len();
        let leak = activation.negative_slope();
        let mut pooled = vec![0.0; clouds.len() * columns];
        Isa::best().run(Encode {
            encoder: &encoder,
            clouds: &clouds,
            leak,
            pooling,
            pass: Pass::Forward(&mut pooled),
        });

        let output = matrix(device, pooled.clone(), columns);
        let (result, layers) = (output.clone(), layers.to_vec());
        let mut tape = OwnedTape::<f32, Cpu>::default();
        tape.add_backward_op(move |grads| {
            let gradients = grads.get_or_alloc_mut(&result)?.to_vec();
            let mut sums: Vec<Layer> = encoder.iter().map(Layer::zeroed).collect();
            Isa::best().run(Encode {
                encoder: &encoder,
                clouds: &clouds,
                leak,
                pooling,
                pass: Pass::Backward {
                    pooled: &pooled,
                    gradients: &gradients,
                    sums: &mut sums,
                },
            });
            for (layer, sums) in layers.iter().zip(sums) {
                add_rows(&sums.weights, grads.get_or_alloc_mut(&layer.weights)?);
                add_rows(&sums.biases, grads.get_or_alloc_mut(&layer.biases)?);
            }
            Ok(())
        });
        output.put_tape(tape)
    }
}

enum Pass<'a> {
    /// Adds to a row of pooled features for each cloud.
    Forward(&'a mut [f32]),
    /// Given the gradients of those rows, adds to each layer's gradient. It recomputes the
    /// features, which is faster than fetching them from memory.
    Backward {
        pooled: &'a [f32],
        gradients: &'a [f32],
        sums: &'a mut [Layer],
    },
}

struct Encode<'a> {
    encoder: &'a [Layer],
    clouds: &'a [Points],
    /// The activation's slope below 0.
    leak: f32,
    pooling: Pooling,
    pass: Pass<'a>,
}

impl Job for Encode<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(mut self, lanes: L) {
        let (encoder, leak, pooling) = (self.encoder, self.leak, self.pooling);
        let (dims, pooled) = (encoder[0].inputs(), encoder[encoder.len() - 1].biases.len());
        let transposed: Vec<Vec<f32>> = encoder[1..]
            .iter()
            .map(|layer| transpose(&layer.weights, layer.biases.len()))
            .collect();
        let mut features = vec![Vec::new(); encoder.len()];
        let mut earlier_gradient = Vec::new();
        for (index, cloud) in self.clouds.iter().enumerate() {
            let row = index * pooled..(index + 1) * pooled;
            let chunks = cloud.coordinates.chunks(CHUNK * dims);
            for (points, weights) in chunks.zip(cloud.weights.chunks(CHUNK)) {
                let mut input = points;
                for (layer, output) in encoder.iter().zip(&mut features) {
                    let columns = layer.biases.len();
                    output.resize(weights.len() * columns, 0.0);
                    output.fill(0.0);
                    let inputs = View::new(input, layer.inputs());
                    add_product(lanes, inputs, &layer.weights, output, columns);
                    for output in output.chunks_exact_mut(columns) {
                        let biased = output.iter_mut().zip(&layer.biases);
                        biased.for_each(|(x, bias)| *x = rectify(*x + bias, leak));
                    }
                    input = output;
                }
                let (largest, gradients, sums) = match &mut self.pass {
                    Pass::Forward(rows) => {
                        let row = &mut rows[row.clone()];
                        let weights = View::new(weights, weights.len());
                        match pooling {
                            Pooling::Weighted => add_product(lanes, weights, input, row, pooled),
                            Pooling::Max => keep_largest(input, row),
                        }
                        continue;
                    }
                    Pass::Backward {
                        pooled,
                        gradients,
                        sums,
                    } => (&pooled[row.clone()], &gradients[row.clone()], sums),
                };

                // Each layer's features are overwritten by the gradients of its pre-activations.
                let last = &mut features[encoder.len() - 1];
                for (point, weight) in last.chunks_exact_mut(pooled).zip(weights) {
                    for ((x, gradient), largest) in point.iter_mut().zip(gradients).zip(largest) {
                        *x = gradient
                            * match pooling {
                                Pooling::Weighted => weight * if *x > 0.0 { 1.0 } else { leak },
                                Pooling::Max => f32::from((*x > 0.0) & (*x == *largest)),
                            };
                    }
                }
                for (depth, sums) in sums.iter_mut().enumerate().rev() {
                    let (earlier, gradient) = features.split_at_mut(depth);
                    let (gradient, inputs, columns) =
                        (&gradient[0], sums.inputs(), sums.biases.len());
                    let input = earlier.last().map_or(points, |input| input);
                    add_rows(gradient, &mut sums.biases);
                    let input = View::transposed(input, inputs);
                    add_product(lanes, input, gradient, &mut sums.weights, columns);
                    if let Some(input) = earlier.last_mut() {
                        earlier_gradient.clear();
                        earlier_gradient.resize(input.len(), 0.0);
                        let (gradient, weights) =
                            (View::new(gradient, columns), &transposed[depth - 1]);
                        add_product(lanes, gradient, weights, &mut earlier_gradient, inputs);
                        mask(&mut earlier_gradient, input, leak);
                        std::mem::swap(input, &mut earlier_gradient);
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn rectify(value: f32, leak: f32) -> f32 {
    if value > 0.0 { value } else { value * leak }
}

/// Backpropagates a gradient through the activation whose output was `rectified`.
#[inline(always)]
fn mask(gradient: &mut [f32], rectified: &[f32], leak: f32) {
    for (gradient, &value) in gradient.iter_mut().zip(rectified) {
        *gradient *= if value > 0.0 { 1.0 } else { leak };
    }
}

/// Swaps each pair of `values` whose `keys` have the smaller first. Rows are of even length.
fn sort_pairs(values: &mut [f32], keys: &[f32]) {
    let pairs = values.as_chunks_mut().0.iter_mut();
    for ([a, b], [first, second]) in pairs.zip(keys.as_chunks().0) {
        let swaps = first < second;
        (*a, *b) = (if swaps { *b } else { *a }, if swaps { *a } else { *b });
    }
}

#[inline(always)]
fn keep_largest(rows: &[f32], largest: &mut [f32]) {
    for row in rows.chunks_exact(largest.len()) {
        let both = largest.iter_mut().zip(row);
        both.for_each(|(largest, &value)| *largest = math::max(value, *largest));
    }
}

#[inline(always)]
pub fn add_rows(rows: &[f32], sums: &mut [f32]) {
    for row in rows.chunks_exact(sums.len()) {
        sums.iter_mut()
            .zip(row)
            .for_each(|(sum, value)| *sum += value);
    }
}
