//! One dense layer in `f32`.

use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

/// `outputs = inputs * weights + biases`.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// A row for each input.
    pub weights: Vec<f32>,
    /// One for each output.
    pub biases: Vec<f32>,
}

impl Layer {
    /// He's initialisation, which keeps values of one size through ReLUs.
    pub fn random(inputs: usize, outputs: usize, rng: &mut impl Rng) -> Self {
        let deviation = (2.0 / inputs as f32).sqrt();
        let weight = |_| rng.sample::<f32, _>(StandardNormal) * deviation;
        Self {
            weights: (0..inputs * outputs).map(weight).collect(),
            biases: vec![0.0; outputs],
        }
    }

    /// Random layers of these widths, each feeding the next.
    pub fn stack(inputs: usize, widths: &[usize], rng: &mut impl Rng) -> Vec<Self> {
        let inputs = [inputs].into_iter().chain(widths.iter().copied());
        inputs
            .zip(widths)
            .map(|(inputs, &outputs)| Self::random(inputs, outputs, rng))
            .collect()
    }

    /// A layer of the same size, all zeros.
    #[cfg(feature = "train")]
    pub(crate) fn zeroed(&self) -> Self {
        Self {
            weights: vec![0.0; self.weights.len()],
            biases: vec![0.0; self.biases.len()],
        }
    }

    /// Its weights, and then its biases.
    pub(crate) fn parameters(&self) -> impl Iterator<Item = &f32> {
        self.weights.iter().chain(&self.biases)
    }

    pub(crate) fn parameters_mut(&mut self) -> impl Iterator<Item = &mut f32> {
        self.weights.iter_mut().chain(&mut self.biases)
    }

    /// Values in.
    pub fn inputs(&self) -> usize {
        self.weights.len() / self.outputs()
    }

    /// Values out.
    pub fn outputs(&self) -> usize {
        self.biases.len()
    }

    /// The weight from an input to an output.
    pub fn weight(&self, output: usize, input: usize) -> f32 {
        self.weights[input * self.outputs() + output]
    }

    /// An output's weights.
    pub(super) fn column(&self, output: usize) -> impl Iterator<Item = f32> + Clone {
        (0..self.inputs()).map(move |input| self.weight(output, input))
    }

    pub(crate) fn scale(&mut self, factor: f32) {
        self.weights.iter_mut().for_each(|weight| *weight *= factor);
    }

    /// PyTorch's default: every value uniform within one over the root of the inputs.
    pub(super) fn start_as_pytorch(&mut self, rng: &mut impl Rng) {
        let limit = (self.inputs() as f32).sqrt().recip();
        let values = self.parameters_mut();
        values.for_each(|value| *value = rng.random_range(-limit..limit));
    }

    /// Multiplies each input's weights by its factor.
    pub(super) fn scale_inputs(&mut self, factors: &[f32]) {
        let rows = self.weights.chunks_exact_mut(self.biases.len());
        for (row, factor) in rows.zip(factors) {
            row.iter_mut().for_each(|weight| *weight *= factor);
        }
    }

    /// Scales each output so that its weights have length 1, and gives their lengths before.
    pub(super) fn normalise_outputs(&mut self) -> Vec<f32> {
        let length = |output| self.column(output).map(|w| w * w).sum::<f32>().sqrt();
        let or_one = |length| if length > 0.0 { length } else { 1.0 };
        let lengths: Vec<f32> = (0..self.outputs()).map(length).map(or_one).collect();
        for (value, length) in self.parameters_mut().zip(lengths.iter().cycle()) {
            *value /= length;
        }
        lengths
    }
}
