//! Each detector's code, behind function pointers so that firmware links only what it names.

use super::measure::{by_map, by_network, by_solver};
use super::settings::Detector;
use super::{Error, Monitor};
use crate::hausdorff;
use crate::memory::Word;
use crate::prepare::Points;
use crate::transport::{Solution, exact, sinkhorn};

type Measure = fn(&Monitor, &mut Points, &mut [Word]) -> Result<Option<Solution>, Error>;

/// The code that measures frames. Firmware that names one for
/// [`Monitor::with_engine`] leaves the others out of its flash.
#[derive(Clone, Copy, Debug)]
pub struct Engine {
    /// The detector that it serves, or `None` for all.
    pub(super) detector: Option<Detector>,
    /// Takes the frame as the sensor gave it, and does its own preprocessing.
    pub(super) measure: Measure,
}

/// The engine of a detector that measures the cloud that the recipe leaves.
macro_rules! after_recipe {
    ($detector:ident, $measure:expr) => {
        Engine {
            detector: Some(Detector::$detector),
            measure: |monitor, frame, memory| monitor.prepare_then($measure, frame, memory),
        }
    };
}

impl Engine {
    /// The exact solver.
    pub const EXACT: Self = after_recipe!(Exact, by_solver::<exact::Options>);
    /// The Hausdorff distance.
    pub const HAUSDORFF: Self = after_recipe!(Hausdorff, by_solver::<hausdorff::Options>);
    /// Sinkhorn's iteration.
    pub const SINKHORN: Self = after_recipe!(Sinkhorn, by_solver::<sinkhorn::Options>);
    /// A ProductNet.
    pub const PRODUCTNET: Self = after_recipe!(ProductNet, by_network);
    /// A GPW map, and the exact solver.
    pub const GPW: Self = after_recipe!(Gpw, by_map);
    /// Whichever the file asks for.
    pub const ANY: Self = Self {
        detector: None,
        measure: |monitor, frame, memory| (Self::of(monitor).measure)(monitor, frame, memory),
    };
    /// Opens any file, and measures nothing.
    pub(super) const NONE: Self = Self {
        detector: None,
        measure: |_, _, _| Err(Error::Engine),
    };

    #[inline(always)]
    fn of(monitor: &Monitor) -> Self {
        match monitor.settings.detector() {
            Detector::Exact => Self::EXACT,
            Detector::Hausdorff => Self::HAUSDORFF,
            Detector::Sinkhorn => Self::SINKHORN,
            Detector::ProductNet => Self::PRODUCTNET,
            Detector::Gpw => Self::GPW,
        }
    }
}
