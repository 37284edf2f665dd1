//! From `f32` layers to 16-bit ones whose sums cannot overflow, whatever their input.

use super::Layer;
use cloudgap_core::kernel::SHIFT;
use cloudgap_core::kernel::dense::{Activation, Form, Layout, vector::INPUT_LIMIT};

/// An activation saturates only at this many times the largest seen on typical points.
const HEADROOM: f64 = 8.0;

const MAX_WEIGHT: f64 = i16::MAX as f64;
const MAX_ACTIVATION: f64 = i16::MAX as f64;

/// A quantised encoder.
pub struct Encoder {
    pub words: Vec<i32>,
    /// The input for a normalised coordinate of 1, and the largest input.
    pub gain: f32,
    pub limit: f32,
    /// The integer that stands for 1, in each pooled feature.
    pub output_gains: Vec<f64>,
}

/// A value that flows between quantised point layers.
#[derive(Clone, Copy)]
struct Signal {
    /// The integer that stands for 1.
    gain: f64,
    /// The least and the greatest integer that it can be.
    low: f64,
    high: f64,
}

/// Quantises layers that take normalised points, clamped to `input_limit`.
pub fn encoder(layers: &[Layer], input_limit: f32, typical_points: &[f32]) -> Encoder {
    // Inputs and weights share a sum's 31 bits. With many inputs, the weights need more of them.
    let dims = layers[0].inputs();
    let limit = (MAX_ACTIVATION / (dims as f64 / 16.0).sqrt().max(1.0)).floor();
    let gain = (limit / f64::from(input_limit)) as f32;
    let input = Signal {
        gain: gain.into(),
        low: -limit,
        high: limit,
    };
    let mut inputs = vec![input; dims];
    let mut typical = typical_points.to_vec();
    let mut words = Vec::new();
    for layer in layers {
        typical = activations(layer, &typical);
        let peak = f64::from(typical.iter().copied().fold(0.0, f32::max));
        let rows: Vec<Row> = (0..layer.outputs())
            .map(|output| Row::new(layer, output, &inputs, HEADROOM * peak))
            .collect();
        let form = form(layer, Layout::PointInts, Activation::Relu);
        words.extend(form.pack(|o| (rows[o].bias, 1.0), |o, i| rows[o].weights[i] as f32));
        inputs = rows.iter().map(|row| row.output).collect();
    }
    Encoder {
        words,
        gain,
        limit: limit as f32,
        output_gains: inputs.iter().map(|signal| signal.gain).collect(),
    }
}

/// One output of a quantised point layer.
struct Row {
    weights: Vec<f64>,
    bias: f64,
    output: Signal,
}

impl Row {
    fn new(layer: &Layer, output: usize, inputs: &[Signal], ceiling: f64) -> Self {
        let per_unit = |(weight, input): (f32, &Signal)| f64::from(weight) / input.gain;
        let weights: Vec<f64> = layer.column(output).zip(inputs).map(per_unit).collect();
        let bias = f64::from(layer.biases[output]);
        let (low, high) = range(&weights, bias, inputs);
        let heaviest = weights.iter().fold(0.0, |most, w| w.abs().max(most));
        let unit = f64::from(1 << SHIFT);
        // Rounding moves each weight by up to a half.
        let room =
            f64::from(i32::MAX) - unit - inputs.iter().map(|input| input.high).sum::<f64>() / 2.0;
        let scale = (MAX_WEIGHT / heaviest)
            .min(room / high.max(-low))
            .min(MAX_ACTIVATION * unit / high.min(ceiling).max(0.0))
            .min(1e15);

        let weights: Vec<f64> = weights.iter().map(|w| (w * scale).round()).collect();
        // Half a unit makes the shift round to the nearest.
        let bias = (bias * scale).round() + unit / 2.0;
        let high = (range(&weights, bias, inputs).1 / unit)
            .floor()
            .clamp(0.0, MAX_ACTIVATION);
        Self {
            weights,
            bias,
            output: Signal {
                gain: scale / unit,
                low: 0.0,
                high,
            },
        }
    }
}

/// The least and the greatest that a sum can be.
fn range(weights: &[f64], bias: f64, inputs: &[Signal]) -> (f64, f64) {
    let terms = weights.iter().zip(inputs);
    terms.fold((bias, bias), |(low, high), (w, input)| {
        let (a, b) = (w * input.low, w * input.high);
        (low + a.min(b), high + a.max(b))
    })
}

fn activations(layer: &Layer, points: &[f32]) -> Vec<f32> {
    let output = |point: &[f32], output| {
        let sum: f32 = layer.column(output).zip(point).map(|(w, x)| w * x).sum();
        (sum + layer.biases[output]).max(0.0)
    };
    let points = points.chunks_exact(layer.inputs());
    points
        .flat_map(|point| (0..layer.outputs()).map(move |o| output(point, o)))
        .collect()
}

/// Quantises a vector layer, with a scale for each output.
pub fn vector_layer(layer: &Layer, activation: Activation) -> Vec<i32> {
    let room = f64::from(i32::MAX / i32::from(INPUT_LIMIT)) - layer.inputs() as f64 / 2.0;
    let step = |output| {
        let sizes = layer.column(output).map(|w| f64::from(w.abs()));
        let (heaviest, total) = (sizes.clone().fold(0.0, f64::max), sizes.sum::<f64>());
        (heaviest / MAX_WEIGHT).max(total / room).max(1e-30)
    };
    let steps: Vec<f64> = (0..layer.outputs()).map(step).collect();
    let output = |o: usize| (layer.biases[o].into(), steps[o]);
    let weight = |o: usize, i| (f64::from(layer.weight(o, i)) / steps[o]).round() as f32;
    form(layer, Layout::VectorInts, activation)
        .pack(output, weight)
        .collect()
}

pub fn form(layer: &Layer, layout: Layout, activation: Activation) -> Form {
    let why = "no layer is wider than a point can be";
    Form {
        inputs: layer.inputs().try_into().expect(why),
        outputs: layer.outputs().try_into().expect(why),
        layout,
        activation,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    #[test]
    fn no_input_can_overflow_a_sum() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for case in 0..300 {
            let inputs = rng.random_range(1..[4, 70, 2000][case % 3]);
            let mut layer = Layer::random(inputs, 2, &mut rng);
            layer.scale(10_f32.powi(rng.random_range(-8..4)));
            layer.biases = vec![rng.random_range(-30.0..30.0), 0.0];
            let signal = |_| Signal {
                gain: 10_f64.powf(rng.random_range(0.0..6.0)),
                low: [0.0, -MAX_ACTIVATION][case % 2],
                high: MAX_ACTIVATION,
            };
            let signals: Vec<Signal> = (0..inputs).map(signal).collect();
            for output in 0..2 {
                let row = Row::new(&layer, output, &signals, rng.random_range(0.0..2.0));
                // The worst inputs follow the weights' signs.
                for sign in [1.0, -1.0] {
                    let worst =
                        |(w, s): (&f64, &Signal)| w * if w * sign > 0.0 { s.high } else { s.low };
                    let sum = row.bias + row.weights.iter().zip(&signals).map(worst).sum::<f64>();
                    assert!(sum.abs() <= f64::from(i32::MAX), "case {case}: {sum}");
                }
                assert!(row.weights.iter().all(|w| w.abs() <= MAX_WEIGHT));
            }
        }
    }
}
