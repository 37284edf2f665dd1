//! What is fixed when a monitor is made.

use super::Error;
use crate::prepare::{self, ORIGIN_AXES, Points, Recipe};
use crate::transport::{self, Stop, exact, sinkhorn};
use crate::{Metric, cloud};
use core::num::NonZeroU32;
use serde::{Deserialize, Serialize};

/// Unless told otherwise, a transport solver gets at most this many points of a frame.
const SOLVER_POINTS: NonZeroU32 = NonZeroU32::new(1024).unwrap();

/// How a frame's distance is found. Stored files hold the variant's position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Method {
    /// The exact solver, or the search for the Hausdorff distance.
    Exact,
    /// Sinkhorn's iteration.
    Sinkhorn,
    /// A ProductNet's estimate, in time proportional to the points.
    ProductNet,
    /// A GPW map, then the exact solver in its few dimensions.
    Gpw,
}

/// What measures a monitor's frames: a [`Method`], with the solver that its metric needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Detector {
    Exact,
    Hausdorff,
    Sinkhorn,
    ProductNet,
    Gpw,
}

/// When distances become an alarm.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Rule {
    /// The share of normal frames that lie over the threshold.
    pub false_alarms: f32,
    /// Frames in a row over the threshold that raise the alarm.
    pub raise: u16,
    /// Frames in a row within the threshold that clear it.
    pub clear: u16,
    /// A lasting rise of more than this many of the noise's deviations adds up to drift. `None`
    /// turns that off.
    pub slack: Option<f32>,
}

impl Default for Rule {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl Rule {
    /// 1% of normal frames over the threshold, three frames to raise and to clear, and drift from
    /// half a deviation.
    pub const DEFAULT: Self = Self {
        false_alarms: 0.01,
        raise: 3,
        clear: 3,
        slack: Some(0.5),
    };

    /// Refuses values that make no sense.
    pub fn check(&self) -> Result<(), Error> {
        if !(self.false_alarms > 0.0 && self.false_alarms <= 0.2) {
            Err(Error::Rate)
        } else if self.raise == 0 || self.clear == 0 {
            Err(Error::Debounce)
        } else if !self.slack.is_none_or(|slack| slack > 0.0 && slack <= 3.0) {
            Err(Error::Slack)
        } else {
            Ok(())
        }
    }
}

/// What is fixed when a monitor is made. Its file holds it with postcard.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Settings {
    /// Coordinates in a point.
    pub dims: u16,
    /// The distance.
    pub metric: Metric,
    /// How it is found.
    pub method: Method,
    /// The share of each cloud's mass that a solver matches, to ignore outliers and
    /// missing returns. For the Hausdorff distance it is the percentile, over 100.
    pub share: f32,
    /// The width of a solver's interval, over its upper end.
    pub tolerance: f32,
    /// The most pivots or sweeps for a frame.
    pub max_iterations: u32,
    /// The steps that every frame takes first.
    pub recipe: Recipe,
    /// When distances become an alarm.
    pub rule: Rule,
    /// The points in a [`Window`](super::Window), if frames come from one.
    pub window: Option<NonZeroU32>,
    /// The readings that came at a time, if the host cut them from one long table.
    pub batch: Option<NonZeroU32>,
    /// The monitor subtracts this from the leading axes of every frame, so that map coordinates keep
    /// their precision. It is 0 for points in a sensor's own frame.
    pub origin: [f64; ORIGIN_AXES],
    /// Hashes of the axes' names, in order and sorted, or zeros. With them, a host can refuse
    /// frames whose columns are in another order.
    pub columns: [u32; 2],
}

impl Settings {
    /// No preprocessing, no window and the default rule.
    pub const fn new(dims: u16, metric: Metric, method: Method) -> Self {
        Self {
            dims,
            metric,
            method,
            share: 1.0,
            tolerance: match method {
                Method::Sinkhorn => sinkhorn::DEFAULT_STOP.tolerance,
                _ => exact::OPTIMUM.tolerance,
            },
            max_iterations: u32::MAX,
            recipe: Recipe::NONE,
            rule: Rule::DEFAULT,
            window: None,
            batch: None,
            origin: [0.0; ORIGIN_AXES],
            columns: [0; 2],
        }
    }

    /// With at most 1,024 points in a frame, if a W1 or W2 solver has no other limit.
    pub fn with_solver_limit(mut self) -> Self {
        let is_solver = self.method != Method::ProductNet && self.metric.ground_cost().is_some();
        if is_solver && self.window.is_none_or(|points| points > SOLVER_POINTS) {
            self.recipe.points = self.recipe.points.or(Some(SOLVER_POINTS));
        }
        self
    }

    /// Whether the origin is not 0. It reads bits, since `f64` is slow on a microcontroller.
    pub fn has_origin(&self) -> bool {
        self.origin.iter().any(|axis| axis.to_bits() << 1 != 0)
    }

    /// The origin along an axis, as the recipe scales it. It is 0 if the recipe centres that axis.
    pub fn scaled_origin(&self, axis: usize) -> f64 {
        let origin = self.origin.get(axis).copied().unwrap_or_default();
        self.recipe.scaled_origin(axis, origin)
    }

    /// Refuses settings that make no sense.
    #[inline(never)]
    pub fn check(&self) -> Result<(), Error> {
        let dims = self.dims.into();
        if dims == 0 {
            return Err(cloud::Error::Dims { dims }.into());
        }
        if !(self.share > 0.0 && self.share <= 1.0) {
            return Err(transport::Error::Share.into());
        }
        if self.share < 1.0 && matches!(self.method, Method::ProductNet | Method::Gpw) {
            return Err(Error::Share);
        }
        if self.method == Method::Sinkhorn && self.metric.ground_cost().is_none() {
            return Err(transport::Error::Metric.into());
        }
        self.stop().check()?;
        self.recipe.check(dims)?;
        self.rule.check()
    }

    /// When a solver stops.
    pub fn stop(&self) -> Stop {
        Stop {
            max_iterations: self.max_iterations,
            ..Stop::at(self.tolerance)
        }
    }

    #[inline]
    pub(super) fn detector(&self) -> Detector {
        match self.method {
            Method::Exact => match self.metric {
                Metric::W1 | Metric::W2 => Detector::Exact,
                Metric::Hausdorff => Detector::Hausdorff,
            },
            Method::Sinkhorn => Detector::Sinkhorn,
            Method::ProductNet => Detector::ProductNet,
            Method::Gpw => Detector::Gpw,
        }
    }

    pub(super) fn check_dims(&self, frame: usize) -> Result<(), Error> {
        match self.dims.into() {
            monitor if monitor == frame => Ok(()),
            monitor => Err(Error::Dims { frame, monitor }),
        }
    }

    /// Moves a frame to the origin and takes it through the recipe, and says whether a point is left.
    pub(super) fn prepare(&self, frame: &mut Points) -> Result<bool, Error> {
        use cloud::Error::{Empty, Weightless};
        if frame.rows() == 0 {
            return Ok(false);
        }
        self.check_dims(frame.dims())?;
        if self.has_origin() {
            frame.keep_zeros_if(self.recipe.keep_zeros);
            frame.translate(&self.origin);
        }
        match self.recipe.apply(frame) {
            Ok(_) => Ok(true),
            Err(prepare::Error::NothingLeft | prepare::Error::Cloud(Empty | Weightless)) => {
                Ok(false)
            }
            Err(error) => Err(error.into()),
        }
    }
}
