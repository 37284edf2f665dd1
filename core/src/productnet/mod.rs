//! ProductNet: a [`Sketch`] of each cloud in O(n), then an [`Estimate`] for any pair in O(1).
//!
//! ```
//! use cloudgap_core::productnet::{Error, builtin};
//! use cloudgap_core::{Cloud, ProductNet, Workspace};
//!
//! static MODEL: &[u8] = builtin::W1_2D; // or your own: include_model!("rooms.cgm")
//!
//! let reference = [[0.0, 0.0], [4.0, 0.0], [4.0, 3.0]];
//! let scan = [[0.0, 0.0], [4.0, 0.0], [2.0, 1.0]];
//!
//! let mut workspace = Workspace::<{ builtin::WORKSPACE_WORDS }>::new();
//! let net = ProductNet::from_bytes(MODEL)?;
//! let home = net.sketch(Cloud::new(&reference)?, &mut workspace)?;
//! let here = net.sketch(Cloud::new(&scan)?, &mut workspace)?;
//! let has_changed = net.distance(&home, &here)?.value > 0.25;
//! assert!(has_changed);
//! # Ok::<(), Error>(())
//! ```

pub mod builtin;
mod check;
mod head;
mod integer;
mod load;
mod pool;
mod shape;
mod sketch;
mod stream;
mod summary;
mod wire;

pub use check::Check;
use head::HEAD_ROOM;
pub use head::{Estimate, SCALARS};
pub use shape::Shape;
pub use sketch::{INLINE_SKETCH, Sketch};
pub use stream::Stream;
pub use summary::{PairStatistics, Summary};
pub(crate) use wire::Packed;

use crate::kernel::Isa;
use crate::kernel::dense::Stack;
use crate::model::{self, Model};
use crate::{Metric, memory};
use serde::{Deserialize, Serialize};

/// A trained network, read in place from a model file. It holds no weights itself.
#[derive(Clone, Copy, Debug)]
pub struct ProductNet<'a> {
    model: Model<'a>,
    settings: Settings,
    calibration: Calibration,
    shape: Shape,
    isa: Isa,
    /// Empty in the cloud's own frame.
    centre: &'a [f32],
    encoder: Stack<'a>,
    /// Each pooled feature's shift and scale.
    standardise: &'a [[f32; 2]],
    trunk: Stack<'a>,
    skip: Option<Stack<'a>>,
    mix: Option<Stack<'a>>,
    head: Option<Stack<'a>>,
}

/// What a model file says about its ProductNet, besides the weights.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The distance that it estimates.
    pub metric: Metric,
    /// How two sketches become a distance.
    pub design: Design,
    /// Where points are measured from.
    pub frame: Frame,
    /// The encoder's input for a point one scale from the centre.
    pub gain: f32,
    /// The encoder's largest input. Points that lie further out count as lying there.
    pub limit: f32,
    /// How many of the trunk's outputs are the embedding. The rest are context for the head.
    pub embedding: u16,
}

/// How two sketches become a distance. Stored files hold the variant's position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Design {
    /// It has the properties of a distance built in. It pools by the weighted mean.
    Default,
    /// The ProductNet paper's `rho(phi(A) + phi(B))`. It pools by the sum.
    Paper,
    /// `|phi(A) - phi(B)|`: Siamese DeepSets, and WPCE's encoder. It pools by the sum.
    Siamese,
}

impl Design {
    /// Whether it pools by the sum. For the Hausdorff distance, every design pools by the maximum.
    pub fn is_summed(self, metric: Metric) -> bool {
        self != Self::Default && !pools_by_max(metric)
    }
}

/// Whether a network for `metric` pools by the maximum, and summarises a cloud by its bounding box.
const fn pools_by_max(metric: Metric) -> bool {
    match metric {
        Metric::W1 | Metric::W2 => false,
        Metric::Hausdorff => true,
    }
}

/// The centre and scale that points are normalised by.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Frame {
    /// Each cloud's own mean and [`Summary::scale`]. A shared shift or a change of unit is then exact.
    Own,
    /// A centre and scale from training. Points can then be read once, by a [`Stream`].
    Fixed {
        /// The training points' root mean square distance from the centre.
        scale: f32,
    },
}

/// What was measured on held-out clouds, to say how far an estimate can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// The head predicts the size of its own error. This many of them cover 95% of pairs.
    pub spreads: f32,
    /// A cloud whose [`Sketch::novelty`] is above this is unlike the training data.
    pub novelty_limit: f32,
}

/// Why a ProductNet gave no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error(transparent)]
    Workspace(#[from] memory::TooSmall),
    #[error(transparent)]
    Model(#[from] model::Error),
    #[error(transparent)]
    Cloud(#[from] crate::cloud::Error),
    #[error(
        "the cloud has {cloud} dimensions but the model takes {model}: use a model for {cloud}"
    )]
    Dims { cloud: usize, model: usize },
    #[error("the sketch has room for {given} values but needs {needed}: give `sketch_in` more")]
    SketchRoom { needed: usize, given: usize },
    #[error("the buffer holds {given} bytes but a packed sketch needs {needed}: enlarge it")]
    PackRoom { needed: usize, given: usize },
    #[error("these bytes are not a whole packed sketch: have it sent again")]
    BadSketch,
    #[error("integer points need a quantised model: train it without `--precision f32`")]
    NotQuantised,
    #[error(
        "the unit of integer points must be from 1e-15 to 3e10: 0.001 is millimetres in metres"
    )]
    Unit,
    #[error("a sketch was made by another model: sketch that cloud again with this one")]
    OtherModel,
    #[error("this model centres each cloud, so it cannot stream: train it with `--frame fixed`")]
    OwnFrame,
    #[error("a Hausdorff model pools by the maximum, so it cannot stream: use `sketch`")]
    MaxPooled,
    #[error("point {index} is over 2000 times the training scale from its centre: check the unit")]
    OutOfFrame { index: usize },
    #[error("more points were removed than the stream holds: remove only what was added")]
    NotHeld,
    #[error("the self-test gave a wrong answer: check the flash, the clocks and the target's FPU")]
    SelfTest,
}

impl<'a> ProductNet<'a> {
    /// The file that it reads.
    pub fn model(&self) -> Model<'a> {
        self.model
    }

    /// Its metric, frame and input scaling.
    pub fn settings(&self) -> Settings {
        self.settings
    }

    /// The sizes that decide its memory.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Whether it computes in integers, and so gives the same bits on every processor.
    pub fn is_quantised(&self) -> bool {
        self.encoder.layout().is_quantised()
    }

    /// The centre of a fixed frame.
    pub fn centre(&self) -> Option<&'a [f32]> {
        (!self.centre.is_empty()).then_some(self.centre)
    }

    /// The layers that each point goes through.
    pub fn encoder(&self) -> Stack<'a> {
        self.encoder
    }

    /// The layers that run once for each cloud.
    pub fn cloud_layers(&self) -> impl Iterator<Item = Stack<'a>> + use<'a> {
        [self.trunk].into_iter().chain(self.skip)
    }

    /// The layers that run once for each pair.
    pub fn pair_layers(&self) -> impl Iterator<Item = Stack<'a>> + use<'a> {
        self.mix.into_iter().chain(self.head)
    }

    /// The shift and the scale of each pooled feature.
    pub fn standardisation(&self) -> &'a [[f32; 2]] {
        self.standardise
    }

    /// The same network on another instruction set than the best.
    pub fn on(self, isa: Isa) -> Self {
        Self { isa, ..self }
    }

    /// The same network for points that are given relative to another origin, in which a fixed
    /// frame's centre is `centre`. Map coordinates need that to fit an `f32`.
    pub fn with_centre(self, centre: &'a [f32]) -> Result<Self, Error> {
        self.check_dims(centre.len())?;
        match self.settings.frame {
            Frame::Own => Ok(self),
            Frame::Fixed { .. } => Ok(Self { centre, ..self }),
        }
    }

    /// The trunk's outputs: the embedding and the context.
    fn features(&self) -> usize {
        self.trunk.outputs()
    }

    fn check_dims(&self, cloud: usize) -> Result<(), Error> {
        match self.shape.dims {
            model if model == cloud => Ok(()),
            model => Err(Error::Dims { cloud, model }),
        }
    }
}
