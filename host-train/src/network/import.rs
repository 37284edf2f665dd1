//! From a model file back to a network, to train it further.

use super::{FixedFrame, Layer, Network, UNCALIBRATED};
use cloudgap_core::ProductNet;
use cloudgap_core::kernel::dense::{Dense, Stack};
use cloudgap_core::productnet::{Design, Frame};

impl Network {
    /// The network that a model computes, in `f32`. It is not calibrated.
    pub fn import(net: &ProductNet) -> Self {
        let settings = net.settings();
        let mut encoder = layers(net.encoder());
        // Quantising gave each unit its own scale. A ReLU commutes with scaling, so each is brought
        // back to unit length, and the next layer takes up the difference.
        let mut gains = vec![settings.gain; net.shape().dims];
        for layer in &mut encoder {
            layer.scale_inputs(&gains);
            gains = layer.normalise_outputs();
        }
        let standardise = net.standardisation().iter().zip(gains);

        let mut cloud_layers = net.cloud_layers().map(layers);
        let mut pair_layers: Vec<Vec<Layer>> = net.pair_layers().map(layers).collect();
        let head = pair_layers.pop_if(|_| settings.design != Design::Siamese);
        Self {
            metric: settings.metric,
            design: settings.design,
            frame: match (settings.frame, net.centre()) {
                (Frame::Fixed { scale }, Some(centre)) => Some(FixedFrame {
                    centre: centre.to_vec(),
                    scale,
                }),
                _ => None,
            },
            input_limit: settings.limit / settings.gain,
            typical_points: Vec::new(),
            encoder,
            standardise: standardise
                .map(|([shift, scale], gain)| [shift / gain, scale * gain])
                .collect(),
            trunk: cloud_layers.next().unwrap_or_default(),
            skip: cloud_layers.flatten().next(),
            embedding: settings.embedding.into(),
            mix: pair_layers.into_iter().flatten().next(),
            head: head.unwrap_or_default(),
            decoder: Vec::new(),
            calibration: UNCALIBRATED,
        }
    }
}

/// The layers that a stack computes, in `f32`.
pub(crate) fn layers(stack: Stack) -> Vec<Layer> {
    let layer = |dense: Dense| {
        let [inputs, outputs] = [dense.form().inputs, dense.form().outputs].map(usize::from);
        let row = |input| {
            (0..outputs).map(move |output| dense.value(output, input).expect("it is in the layer"))
        };
        Layer {
            weights: (0..inputs).map(Some).flat_map(row).collect(),
            biases: row(None).collect(),
        }
    };
    stack.layers().map(layer).collect()
}
