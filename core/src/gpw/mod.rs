//! Generalised projected Wasserstein: a learned map takes each point to a few dimensions, and a
//! solver compares the clouds there. The map is non-expansive, so that gives a lower bound on the
//! distance in all the dimensions.
//!
//! ```no_run
//! use cloudgap_core::transport::exact;
//! use cloudgap_core::{Cloud, Gpw, Workspace};
//!
//! # fn watch(model: &[u8], reference: &[[f32; 128]; 64], read: impl Fn() -> [f32; 128])
//! # -> Result<(), cloudgap_core::gpw::Error> {
//! let mut workspace = Workspace::<{ exact::words(64, 64, 8) }>::new();
//! let mut storage = [[0.0; 128 + 64 * 8]; 2];
//! let [home, here] = &mut storage;
//!
//! let map = Gpw::from_bytes(model)?;
//! let home = map.project(Cloud::new(reference)?, home, &mut workspace)?;
//! let mut here = map.window(here)?;
//! while !here.is_full() {
//!     here.push(&read(), &mut workspace)?;
//! }
//! let solution = map.exact(&home, &here.projection()?, exact::OPTIMUM, &mut workspace)?;
//! if solution.bounds.lower > 2.5 { /* the sensors have drifted */ }
//! # Ok(()) }
//! ```

mod check;
mod distance;
mod forward;
mod load;
mod window;

pub use window::{Projection, Summary, Window};

use crate::kernel::Isa;
use crate::kernel::dense::Stack;
use crate::memory::{self, arena_words, words_for};
use crate::model::{self, Model};
use crate::{Metric, cloud, transport};
use serde::{Deserialize, Serialize};

/// A trained map, read in place from a model file. It holds no weights itself.
///
/// Points are first *standardised*: measured from a centre, and each axis multiplied by its gain if
/// the model has gains. Distances and bounds are between the standardised clouds.
#[derive(Clone, Copy, Debug)]
pub struct Gpw<'a> {
    model: Model<'a>,
    settings: Settings,
    shape: Shape,
    isa: Isa,
    centre: &'a [f32],
    /// Empty if every axis keeps its unit.
    gains: &'a [f32],
    layers: Stack<'a>,
}

/// What a model file says about its map, besides the weights.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The distance that it bounds.
    pub metric: Metric,
    /// The standardised training points' root mean square length.
    pub radius: f32,
    /// How far rounding can move a projected point.
    pub rounding: Rounding,
}

/// A proven bound on the distance between a computed projection and the exact one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rounding {
    /// The part that grows with the standardised point's length.
    pub relative: f32,
    /// The part that the biases add.
    pub absolute: f32,
}

impl Rounding {
    /// The bound for standardised points no longer than `max_norm`.
    pub fn at(self, max_norm: f32) -> f32 {
        self.relative * max_norm + self.absolute
    }
}

/// The sizes that decide a map's memory. `cloudgap export` writes a model's as a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Coordinates in a point.
    pub dims: usize,
    /// Coordinates in a projected point.
    pub latent: usize,
    /// Values in the widest layer.
    pub room: usize,
}

impl Shape {
    /// The workspace that projecting and the self-test need. It holds nothing between calls, so a
    /// solver can use the same memory.
    pub const fn workspace_words(&self) -> usize {
        arena_words(&[words_for::<f32>(self.room); 2])
    }

    /// The workspace in which a host projects a cloud fastest, several points at a time. The
    /// result is the same.
    pub const fn fast_workspace_words(&self) -> usize {
        arena_words(&[words_for::<f32>(self.batch_len()); 2])
    }

    /// The values in a batch of points.
    const fn batch_len(&self) -> usize {
        #[cfg(simd)]
        return crate::kernel::cost::padded(self.room)
            .saturating_mul(crate::kernel::dense::batch::BATCH);
        #[cfg(not(simd))]
        self.room
    }

    /// The values that a [`Window`] or a [`Projection`] of `points` takes, without weights.
    pub const fn storage_len(&self, points: usize) -> usize {
        self.dims.saturating_add(points.saturating_mul(self.latent))
    }

    /// The same for a weighted cloud, which takes one more value for each point.
    pub const fn weighted_len(&self, points: usize) -> usize {
        self.storage_len(points).saturating_add(points)
    }
}

/// Why a map gave no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error(transparent)]
    Workspace(#[from] memory::TooSmall),
    #[error(transparent)]
    Model(#[from] model::Error),
    #[error(transparent)]
    Cloud(#[from] cloud::Error),
    #[error(transparent)]
    Solver(#[from] transport::Error),
    #[error(
        "the points have {cloud} dimensions but the model takes {model}: use a model for {cloud}"
    )]
    Dims { cloud: usize, model: usize },
    #[error("the storage has room for {given} values but needs {needed}: enlarge it")]
    Storage { needed: usize, given: usize },
    #[error("the point has a coordinate that is not finite: skip it")]
    NotFinite,
    #[error("a standardised point is over 1e14 from the model's centre: check the unit")]
    TooFar,
    #[error("a cloud was projected by another model: project it again with this one")]
    OtherModel,
    #[error("the self-test gave a wrong answer: check the flash, the clocks and the target's FPU")]
    SelfTest,
}

impl<'a> Gpw<'a> {
    /// The file that it reads.
    pub fn model(&self) -> Model<'a> {
        self.model
    }

    /// Its metric, scale and rounding bound.
    pub fn settings(&self) -> Settings {
        self.settings
    }

    /// The sizes that decide its memory.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Where points are measured from.
    pub fn centre(&self) -> &'a [f32] {
        self.centre
    }

    /// What each axis is multiplied by, if the model evens out their scales.
    pub fn gains(&self) -> Option<&'a [f32]> {
        (!self.gains.is_empty()).then_some(self.gains)
    }

    /// The layers that each standardised point goes through.
    pub fn layers(&self) -> Stack<'a> {
        self.layers
    }

    /// The same map on another instruction set than the best.
    pub fn on(self, isa: Isa) -> Self {
        Self { isa, ..self }
    }

    /// The same map for points that are given relative to another origin, in which its centre is
    /// `centre`. Values with a large offset need that to fit an `f32`.
    pub fn with_centre(self, centre: &'a [f32]) -> Result<Self, Error> {
        self.check_dims(centre.len())?;
        Ok(Self { centre, ..self })
    }

    fn check_dims(&self, cloud: usize) -> Result<(), Error> {
        match self.shape.dims {
            model if model == cloud => Ok(()),
            model => Err(Error::Dims { cloud, model }),
        }
    }
}
