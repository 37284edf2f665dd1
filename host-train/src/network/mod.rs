//! A ProductNet's weights as plain numbers: what the trainer changes, and what is exported.

mod export;
mod import;
mod layer;
mod quantise;
mod sizes;

pub use export::Precision;
pub(crate) use export::pack_stack;
#[cfg(feature = "train")]
pub(crate) use import::layers as import_layers;
pub use layer::Layer;
pub use sizes::{Arch, DeviceBudget, Preset, Widths};

use cloudgap_core::Metric;
use cloudgap_core::kernel::dense::Activation;
use cloudgap_core::productnet::{Calibration, Design, SCALARS};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

/// Beyond this many dimensions, the gap between two means is not mixed into their embeddings,
/// since a pair would no longer be cheap.
const MAX_MIXED_DIMS: usize = 16;

/// What to say when a loss or a weight stops being finite.
pub(crate) const DIVERGED: &str = "training diverged, so no model was written: try another `seed`";

const UNCALIBRATED: Calibration = Calibration {
    spreads: 3.0,
    novelty_limit: f32::MAX,
};

/// Each layer with its activation: `hidden`, or none for the last.
pub(crate) fn with_activations<L>(
    layers: &[L],
    hidden: Activation,
) -> impl Iterator<Item = (&L, Activation)> {
    let hidden = std::iter::repeat_n(hidden, layers.len().saturating_sub(1));
    layers.iter().zip(hidden.chain([Activation::Identity]))
}

/// The centre and scale that a fixed frame measures every point by.
#[derive(Clone, Debug, PartialEq)]
pub struct FixedFrame {
    /// The training points' mean.
    pub centre: Vec<f32>,
    /// Their root mean square distance from it.
    pub scale: f32,
}

/// A ProductNet in `f32`. Its activation follows every encoder layer, and every hidden layer.
#[derive(Clone, Debug)]
pub struct Network {
    /// The distance that it estimates.
    pub metric: Metric,
    /// How two sketches become a distance.
    pub design: Design,
    /// `None` for each cloud's own frame.
    pub frame: Option<FixedFrame>,
    /// Normalised coordinates are clamped to plus or minus this.
    pub input_limit: f32,
    /// Typical normalised points, one after another. They set the quantised encoder's ranges.
    pub typical_points: Vec<f32>,
    /// The layers that each point goes through.
    pub encoder: Vec<Layer>,
    /// Each pooled feature has the first value subtracted, and is then multiplied by the second.
    pub standardise: Vec<[f32; 2]>,
    /// From the pooled features to the embedding and the context.
    pub trunk: Vec<Layer>,
    /// A linear layer beside the trunk.
    pub skip: Option<Layer>,
    /// How many of the trunk's outputs are the embedding.
    pub embedding: usize,
    /// From the gap between two means to a change in their embeddings' difference. No biases.
    pub mix: Option<Layer>,
    /// From a pair's features to the logarithms of its correction and of its expected error.
    pub head: Vec<Layer>,
    /// From an embedding back to points. Only WPCE has one, and only for training.
    pub decoder: Vec<Layer>,
    /// How far its estimates can be trusted.
    pub calibration: Calibration,
}

impl Network {
    /// An untrained network of the default design, in each cloud's own frame.
    pub fn random(metric: Metric, dims: usize, widths: &Widths, rng: &mut impl Rng) -> Self {
        let pooled = *widths.encoder.last().expect("an encoder has a layer");
        let features = widths.embedding + widths.context;
        let per_axis = (dims as f32).sqrt().recip();

        let mut encoder = Layer::stack(dims, &widths.encoder, rng);
        // Unit directions, with their ReLU thresholds spread over the data.
        encoder[0].normalise_outputs();
        encoder[0]
            .biases
            .fill_with(|| rng.random_range(-1.3..1.3) * per_axis);

        // The network starts as a small linear embedding with no correction.
        let mut trunk = Layer::stack(pooled, &[&widths.trunk[..], &[features]].concat(), rng);
        trunk.last_mut().expect("a trunk has a layer").scale(0.005);
        let mut skip = Layer::random(pooled, features, rng);
        skip.scale(0.02);
        let mut head = Layer::stack(features + SCALARS, &[&widths.head[..], &[2]].concat(), rng);
        let last = head.last_mut().expect("a head has a layer");
        last.scale(0.05);
        last.biases[1] = -3.0;
        let mut mix = Layer::random(dims, widths.embedding, rng);
        mix.scale(0.05);

        Self {
            metric,
            design: Design::Default,
            decoder: Vec::new(),
            frame: None,
            input_limit: 16.0,
            typical_points: (0..64 * dims)
                .map(|_| rng.sample::<f32, _>(StandardNormal) * per_axis)
                .collect(),
            encoder,
            standardise: vec![[0.0, 1.0]; pooled],
            trunk,
            skip: Some(skip),
            embedding: widths.embedding,
            mix: (dims <= MAX_MIXED_DIMS).then_some(mix),
            head,
            calibration: UNCALIBRATED,
        }
    }

    /// An untrained network from the ProductNet paper, with the widths of the authors' model for
    /// ModelNet-small. WPCE decodes to about `points` points.
    pub fn from_paper(
        arch: Arch,
        metric: Metric,
        dims: usize,
        points: usize,
        rng: &mut impl Rng,
    ) -> Self {
        const HIDDEN: usize = 100;
        const EMBEDDING: usize = 40;
        // The decoder's last layer would otherwise be most of the work.
        let decoded = points.min(128).min(16_384 / dims).max(1) * dims;
        let widths = Widths {
            encoder: vec![HIDDEN, 60],
            trunk: vec![HIDDEN; 3],
            embedding: EMBEDDING,
            context: 0,
            head: Vec::new(),
        };
        let default = Self::random(metric, dims, &widths, rng);
        let mut stack = |inputs, widths: &[usize]| {
            let mut layers = Layer::stack(inputs, widths, rng);
            layers
                .iter_mut()
                .for_each(|layer| layer.start_as_pytorch(rng));
            layers
        };
        let (design, head, decoder): (_, &[usize], &[usize]) = match arch {
            Arch::Paper => (Design::Paper, &[HIDDEN, HIDDEN, HIDDEN, 1], &[]),
            Arch::Wpce => (Design::Siamese, &[], &[HIDDEN, HIDDEN, decoded]),
            _ => (Design::Siamese, &[], &[]),
        };
        Self {
            design,
            encoder: stack(dims, &widths.encoder),
            trunk: stack(60, &[HIDDEN, HIDDEN, HIDDEN, EMBEDDING]),
            skip: None,
            mix: None,
            head: stack(EMBEDDING, head),
            decoder: stack(EMBEDDING, decoder),
            ..default
        }
    }

    /// Whether it pools by the sum, and not by the mean or the maximum.
    pub fn is_summed(&self) -> bool {
        self.design.is_summed(self.metric)
    }

    /// What follows its hidden layers.
    pub fn activation(&self) -> Activation {
        match self.design {
            Design::Default => Activation::Relu,
            Design::Paper | Design::Siamese => Activation::LeakyRelu,
        }
    }

    /// How many of the head's first weights take the sketches' features, and not the pair's
    /// scalars.
    #[cfg(feature = "train")]
    pub(crate) fn head_feature_weights(&self) -> usize {
        let weights = |first: &Layer| first.inputs().saturating_sub(SCALARS) * first.outputs();
        self.head.first().map_or(0, weights)
    }

    /// Every layer, always in the same order.
    #[cfg(feature = "train")]
    pub(crate) fn layers_mut(&mut self) -> Vec<&mut Layer> {
        let layers = self.encoder.iter_mut().chain(&mut self.trunk);
        let layers = layers.chain(&mut self.skip).chain(&mut self.mix);
        layers
            .chain(&mut self.head)
            .chain(&mut self.decoder)
            .collect()
    }

    /// Coordinates in a point.
    pub fn dims(&self) -> usize {
        self.encoder[0].inputs()
    }
}
