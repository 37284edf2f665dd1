//! GPW maps on the host: their weights, and how they are exported, applied and scored.

mod cost;
mod export;
mod norm;
mod projector;
mod score;

pub use cost::Cost;
pub use norm::norm_bound;
pub use projector::{Projected, Projector};
#[cfg(feature = "train")]
pub(crate) use score::scores;
pub use score::{Score, evaluate, exact_distance};

use crate::model::Sizes;
use crate::network::Layer;
use cloudgap_core::kernel::dense::Activation;
use cloudgap_core::model::Tag;
use cloudgap_core::{Gpw, Metric};
use serde::{Deserialize, Serialize};

/// The family that a map is chosen from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Arch {
    /// The linear map, or orthonormal max/min layers where they keep more
    #[default]
    Default,
    /// The best subspace: the subspace-robust Wasserstein distance (SRW)
    Linear,
    /// The paper's Algorithm 1: two layers with ReLU, and spectral normalisation
    Paper,
}

/// How a map was trained and how it scored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// The family that was asked for.
    pub arch: Arch,
    /// The seed of every random choice.
    pub seed: u64,
    /// Clouds that it learned from.
    pub training_clouds: usize,
    /// Clouds that it was chosen and scored on. If there are none, the training clouds served.
    pub validation_clouds: usize,
    /// The sizes that the clouds were subsampled to, if they were.
    pub subsampled: Option<Sizes>,
    /// The mean fraction of the cost that it keeps, on random pairs.
    pub kept: f32,
    /// The mean relative error on those pairs.
    pub error: f32,
}

impl Record {
    /// What a map's file says of its training, if anything.
    pub fn of(map: &Gpw) -> Option<Self> {
        map.model().value(Tag::RECORD).ok()
    }
}

/// What a distance costs: itself for W1, and its square for W2.
pub(crate) fn cost(metric: Metric, distance: f32) -> f32 {
    match metric {
        Metric::W2 => distance * distance,
        _ => distance,
    }
}

/// A map from standardised points to a few dimensions.
#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    /// The distance that it bounds.
    pub metric: Metric,
    /// Subtracted from every point.
    pub centre: Vec<f32>,
    /// What each axis is then multiplied by, if their scales are evened out.
    pub gains: Option<Vec<f32>>,
    /// The standardised training points' root mean square length.
    pub radius: f32,
    /// One or more layers, each feeding the next.
    pub layers: Vec<Layer>,
    /// What follows every layer but the last.
    pub activation: Activation,
}
