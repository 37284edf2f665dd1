//! Searching for the pose that brings one cloud nearest to another.

mod solve;
pub mod yaw;

pub use solve::Solve;

use crate::prepare::Pose;
use crate::transport::{self, Solution};
use crate::{cloud, memory};

/// Why two clouds could not be aligned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("a yaw search needs points of 2 or more dimensions, and at least one turn")]
    Yaw,
    #[error(transparent)]
    Workspace(#[from] memory::TooSmall),
    #[error(transparent)]
    Cloud(#[from] cloud::Error),
    #[error(transparent)]
    Solver(#[from] transport::Error),
}

/// The best rotation that was found, and the distance there.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Alignment {
    /// Rotate the first cloud by this, in radians from -pi to pi, from the x axis towards the y axis.
    pub yaw: f32,
    /// The distance after that rotation.
    pub solution: Solution,
}

impl Alignment {
    /// The motion that takes the first cloud onto the second.
    pub fn pose(&self) -> Pose {
        Pose::planar(0.0, 0.0, self.yaw)
    }
}
