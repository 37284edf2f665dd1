//! The messages. The wire holds each variant's position, so new ones go at the end.

use super::Description;
use crate::gallery::Options;
use crate::hausdorff;
use crate::method::{self, Distance};
use crate::monitor::{Change, ORIGIN_AXES, Verdict};
use crate::productnet::Estimate;
use crate::storage::Kind;
use crate::transport::{Side, Solution, Stop};
use crate::transport::{exact, sinkhorn};
use crate::{Bounds, Metric};
use serde::{Deserialize, Serialize};

/// The most matches that a search can give.
pub const MAX_MATCHES: usize = 16;

/// What a host asks of a device. Those that name no reply get [`Reply::Done`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request<'a> {
    /// Gives [`Reply::Version`], in every version of the protocol.
    Version,
    /// Gives [`Reply::Description`].
    Describe,

    /// Starts a cloud. Side A takes the place of both, and side B goes beside it.
    Begin {
        /// Which cloud. Requests that need only one use A.
        side: Side,
        /// Points, whether finite or not.
        points: u32,
        /// Coordinates in a point.
        dims: u32,
        /// Whether each point has a weight.
        weighted: bool,
    },
    /// The cloud's next values: all its coordinates, and then its weights.
    Values {
        /// How many bytes came before these.
        offset: u32,
        /// Each value as a little-endian `f32`.
        bytes: &'a [u8],
    },
    /// Compares the two clouds. Gives [`Reply::Estimate`] for a ProductNet, and otherwise
    /// [`Reply::Solution`].
    Compare(Method, Stop),
    /// Gives [`Reply::Pooled`] for the cloud and the ProductNet with this id.
    Pool(u32),

    /// Starts to send a file of so many bytes. A monitor goes in the place of a model.
    Upload(Kind, u32),
    /// The file's next bytes.
    Bytes {
        /// How many came before these.
        offset: u32,
        /// The bytes.
        bytes: &'a [u8],
    },
    /// Checks and tests the file, and only then puts it in use.
    Commit,
    /// Gives [`Reply::Bytes`] of the gallery from this offset: none at its end.
    Download(u32),

    /// Adds the cloud to the gallery with this label, and uses it up. Gives [`Reply::Enrolled`].
    Enrol(&'a str),
    /// Removes the reference with this index.
    Remove(u32),
    /// Gives [`Reply::Reference`] for the first one whose index is at least this.
    Reference(u32),
    /// Searches for the cloud's nearest references, up to so many, and uses it up. Gives
    /// [`Reply::Found`]. As for `Enrol`, the cloud is measured from the gallery's origin.
    Search(Options, u32),

    /// Shows the cloud to the monitor as its next frame, and uses it up. Gives [`Reply::Watched`].
    Watch,
    /// Ends the monitor's alarm, and forgets its earlier frames.
    Acknowledge,
    /// As `Watch`, for a cloud that is measured from this origin. So is the change's position.
    WatchFrom([f64; ORIGIN_AXES]),
}

/// How two clouds are compared.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are each solver's options")]
pub enum Method {
    /// By the ProductNet or the GPW map with this id.
    Model(u32),
    Exact {
        metric: Metric,
        share: f32,
    },
    Sinkhorn {
        metric: Metric,
        epsilon: Option<f32>,
    },
    Hausdorff {
        percentile: f32,
    },
}

impl Method {
    /// The message for a solver, unless it has an option that the link cannot carry.
    pub fn for_solver(solver: method::Method) -> Option<Self> {
        Some(match solver {
            method::Method::Exact(exact::Options { metric, share, .. }) => {
                Self::Exact { metric, share }
            }
            method::Method::Sinkhorn(sinkhorn::Options {
                metric,
                epsilon,
                share,
                ..
            }) => (share == 1.0).then_some(Self::Sinkhorn { metric, epsilon })?,
            method::Method::Hausdorff(hausdorff::Options { percentile, .. }) => {
                Self::Hausdorff { percentile }
            }
        })
    }

    /// The solver that it names, or else the id of its model.
    pub(super) fn solver(self) -> Result<method::Method, u32> {
        Ok(match self {
            Self::Model(id) => return Err(id),
            Self::Exact { metric, share } => method::Method::Exact(Distance::of(metric, share)),
            Self::Sinkhorn { metric, epsilon } => method::Method::Sinkhorn(sinkhorn::Options {
                epsilon,
                ..sinkhorn::Options::new(metric)
            }),
            Self::Hausdorff { percentile } => method::Method::Hausdorff(hausdorff::Options {
                percentile,
                ..hausdorff::Options::new()
            }),
        })
    }
}

/// What a device answers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(clippy::large_enum_variant, reason = "there is no heap to box one in")]
pub enum Reply<'a> {
    /// The request failed. The text names the cause and the remedy.
    Refused(&'a str),
    /// The device's [`VERSION`](super::VERSION) of the protocol.
    Version(u16),
    /// What the device holds.
    Description(Description),
    /// The request succeeded, and has no result.
    Done,
    /// A ProductNet's distance, from raw points.
    Estimate(Estimate, Usage),
    /// A solver's distance.
    Solution(Solution, Usage),
    /// The [`checksum`](super::checksum) of the cloud's pooled integers.
    Pooled(u32),
    /// Part of a file.
    Bytes(&'a [u8]),
    /// The new reference's index. It is in flash by now.
    Enrolled(u32, Usage),
    /// A reference's index, its points and its label, unless there is no such reference.
    Reference(Option<(u32, u32, &'a str)>),
    /// A search's answer, as in [`Found`](crate::gallery::Found).
    Found {
        /// Nearest first.
        matches: heapless::Vec<Nearby, MAX_MATCHES>,
        /// The references that a solver was started on.
        solves: u32,
        /// Whether every other reference is proven to be no nearer.
        proven: bool,
        /// Whether it is undecided, and the clouds are unlike the model's training data.
        unfamiliar: bool,
        /// What it took.
        usage: Usage,
    },
    /// What the monitor makes of a frame.
    Watched {
        /// `None` while a sliding window fills.
        verdict: Option<Verdict>,
        /// Where the change is, during an alarm.
        change: Option<Change>,
        /// What it took.
        usage: Usage,
    },
}

/// A [`Match`](crate::gallery::Match) without its label, since labels could overfill a frame.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "they are a match's fields")]
pub struct Nearby {
    pub index: u32,
    pub distance: f32,
    pub bounds: Bounds,
    pub converged: bool,
    pub yaw: f32,
}

/// What a piece of work took on the device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// From raw points to the answer, without the link and the opening of files.
    pub microseconds: u32,
    /// The most stack that has been in use since the device started.
    pub peak_stack_bytes: u32,
}
