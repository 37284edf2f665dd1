//! From a map to its model file, with the proof that the stored weights are non-expansive.

use super::{Map, norm_bound};
use crate::error::{Result, ensure};
use crate::model::{ModelFile, Sections};
use crate::network::{DIVERGED, Layer, Precision, pack_stack};
use cloudgap_core::gpw::{Rounding, Settings};
use cloudgap_core::kernel::Isa;
use cloudgap_core::kernel::math::ROUNDOFF;
use cloudgap_core::model::Tag;

/// Covers products and squares that underflow.
const UNDERFLOW: f64 = 1e-18;

impl Map {
    /// The model file for this map, with its self-test. Any layer that might stretch a vector is
    /// first scaled down until it provably cannot.
    pub fn export(&self) -> Result<ModelFile> {
        self.export_with(Sections::default())
    }

    /// The same, with more sections.
    pub(crate) fn export_with(&self, mut sections: Sections) -> Result<ModelFile> {
        let parameters = self.layers.iter().flat_map(Layer::parameters);
        let inputs = self.centre.iter().chain(self.gains.iter().flatten());
        let mut values = parameters.chain(inputs).chain([&self.radius]);
        ensure!(values.all(|value| value.is_finite()), "{DIVERGED}");
        let layers = non_expansive(&self.layers);
        let words = pack_stack(&layers, self.activation, Precision::F32);
        let settings = Settings {
            metric: self.metric,
            radius: self.radius,
            rounding: rounding(&layers),
        };
        sections.value(Tag::GPW, &settings);
        sections.words(Tag::CENTRE, &self.centre);
        if let Some(gains) = &self.gains {
            sections.words(Tag::GAINS, gains);
        }
        sections.words(Tag::ENCODER, &words);

        let unchecked = sections.to_file()?;
        let map = unchecked.gpw()?.on(Isa::PORTABLE);
        let mut workspace = vec![0; map.shape().workspace_words()];
        sections.words(Tag::CHECK, map.check(&mut workspace)?);
        sections.to_file()
    }
}

/// The same function, shrunk until each layer's `f32` weights have a norm of at most 1. Every
/// activation commutes with a positive factor, so later biases shrink by it too.
fn non_expansive(layers: &[Layer]) -> Vec<Layer> {
    let mut shrunk = 1.0;
    let shrink = |layer: &Layer| {
        let mut layer = layer.clone();
        while let norm = norm_bound(&layer)
            && norm > 1.0
        {
            let factor = (1.0 / norm) as f32 * (1.0 - 2.0 * f32::EPSILON);
            layer.scale(factor);
            shrunk *= factor;
        }
        layer.biases.iter_mut().for_each(|bias| *bias *= shrunk);
        layer
    };
    layers.iter().map(shrink).collect()
}

/// Bounds the forward pass's error, as `relative * |z| + absolute` for a standardised point z.
///
/// A sum of n products and a bias is off by at most `gamma(n + 1) (|W| |x| + |b|)`, elementwise
/// (Higham, Accuracy and Stability of Numerical Algorithms, 3.1). Later layers and activations
/// stretch neither that error nor the values.
fn rounding(layers: &[Layer]) -> Rounding {
    let gamma = |roundings: usize| {
        let sum = roundings as f64 * f64::from(ROUNDOFF);
        sum / (1.0 - sum)
    };
    let length = |values: &[f32]| {
        let squares = values.iter().map(|&value| f64::from(value).powi(2));
        squares.sum::<f64>().sqrt()
    };
    // Standardising rounds twice, and a host rounds once before that.
    let (mut relative, mut absolute, mut biases) = (gamma(3), UNDERFLOW, 0.0);
    for layer in layers {
        let (gamma, weights) = (gamma(layer.inputs() + 1), length(&layer.weights));
        relative += gamma * weights * (1.0 + relative);
        absolute += gamma * (weights * (biases + absolute) + length(&layer.biases));
        biases += length(&layer.biases);
    }
    // The device's own length of z, and its sums of these bounds, are off by far less than this.
    Rounding {
        relative: (1.01 * relative) as f32,
        absolute: (1.01 * absolute) as f32,
    }
}
