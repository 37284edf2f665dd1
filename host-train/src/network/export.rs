//! From a network to its model file.

use super::{DIVERGED, FixedFrame, Layer, Network, quantise, with_activations};
use crate::error::{Result, ensure};
use crate::model::{ModelFile, Record, Sections};
use cloudgap_core::kernel::Isa;
use cloudgap_core::kernel::dense::{Activation, Layout};
use cloudgap_core::model::Tag;
use cloudgap_core::productnet::{Frame, Settings};

/// How a model's weights are stored and computed with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Precision {
    /// 16-bit integers: half the flash, the fastest, and the same bits on every processor
    #[default]
    I16,
    /// 32-bit floats
    F32,
}

impl Network {
    /// The model file for this network, with its self-test.
    pub fn export(&self, precision: Precision, record: Option<&Record>) -> Result<ModelFile> {
        ensure!(self.is_finite(), "{DIVERGED}");
        ensure!(
            precision == Precision::F32 || self.activation() == Activation::Relu,
            Options: "the paper's networks use leaky ReLU, which has no quantised kernel: use `precision` f32"
        );
        let mut standardise = self.standardise.clone();
        let (encoder, gain, limit) = match precision {
            Precision::F32 => {
                let pack = |layer| pack_floats(layer, Layout::PointFloats, self.activation());
                let words = self.encoder.iter().flat_map(pack).collect();
                (words, 1.0, self.input_limit)
            }
            Precision::I16 => {
                let encoder =
                    quantise::encoder(&self.encoder, self.input_limit, &self.typical_points);
                for ([shift, scale], gain) in standardise.iter_mut().zip(encoder.output_gains) {
                    *shift = (f64::from(*shift) * gain) as f32;
                    *scale = (f64::from(*scale) / gain) as f32;
                }
                (encoder.words, encoder.gain, encoder.limit)
            }
        };

        let mut sections = Sections::default();
        let fixed = |frame: &FixedFrame| Frame::Fixed { scale: frame.scale };
        let settings = Settings {
            metric: self.metric,
            design: self.design,
            frame: self.frame.as_ref().map_or(Frame::Own, fixed),
            gain,
            limit,
            embedding: self.embedding.try_into()?,
        };
        sections.value(Tag::PRODUCTNET, &settings);
        sections.value(Tag::CALIBRATION, &self.calibration);
        if let Some(frame) = &self.frame {
            sections.words(Tag::CENTRE, &frame.centre);
        }
        sections.words(Tag::ENCODER, &encoder);
        sections.words(Tag::STANDARDISE, &standardise);
        for (tag, layers) in self.vector_stacks() {
            if !layers.is_empty() {
                sections.words(tag, &pack_stack(layers, self.activation(), precision));
            }
        }
        if let Some(record) = record {
            sections.value(Tag::RECORD, record);
            sections.value(Tag::HISTORY, &record.history);
            sections.value(Tag::COLUMNS, &record.columns);
        }

        let unchecked = sections.to_file()?;
        let net = unchecked.productnet()?.on(Isa::PORTABLE);
        let mut workspace = vec![0; net.shape().workspace_words()];
        sections.value(Tag::CHECK, &net.check(&mut workspace)?);
        sections.to_file()
    }

    fn vector_stacks(&self) -> [(Tag, &[Layer]); 4] {
        [
            (Tag::TRUNK, &self.trunk),
            (Tag::SKIP, self.skip.as_slice()),
            (Tag::MIX, self.mix.as_slice()),
            (Tag::HEAD, &self.head),
        ]
    }

    fn is_finite(&self) -> bool {
        let layers = self.vector_stacks().into_iter().flat_map(|stack| stack.1);
        let parameters = layers.chain(&self.encoder).flat_map(Layer::parameters);
        let mut values = parameters.chain(self.standardise.as_flattened());
        values.all(|value| value.is_finite())
    }
}

/// Vector layers, with `hidden` after all but the last.
pub(crate) fn pack_stack(layers: &[Layer], hidden: Activation, precision: Precision) -> Vec<i32> {
    let pack = |(layer, activation)| match precision {
        Precision::I16 => quantise::vector_layer(layer, activation),
        Precision::F32 => pack_floats(layer, Layout::VectorFloats, activation),
    };
    with_activations(layers, hidden).flat_map(pack).collect()
}

fn pack_floats(layer: &Layer, layout: Layout, activation: Activation) -> Vec<i32> {
    let form = quantise::form(layer, layout, activation);
    form.pack(|o| (layer.biases[o].into(), 1.0), |o, i| layer.weight(o, i))
        .collect()
}
