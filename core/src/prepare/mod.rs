//! From a sensor's buffer to a cloud: [`Points`] in the caller's memory, and a [`Recipe`] that
//! cleans them in place.
//!
//! Every step uses plain `f32` operations in one fixed order, so all processors give the same bits.
//!
//! ```
//! use cloudgap_core::prepare::{Points, Recipe};
//!
//! let millimetres: [u16; 4] = [1200, 0, 1250, 9000];
//! let mut buffer = [0.0; 8];
//! let ranges = millimetres.iter().map(|&range| f32::from(range) * 0.001);
//! let mut points = Points::from_scan(&mut buffer, ranges, 0.0, 0.1)?;
//! let recipe = Recipe { range: Some([0.1, 8.0]), ..Recipe::NONE };
//! let report = recipe.apply(&mut points)?;
//! assert_eq!((report.invalid, report.cropped, points.cloud()?.count()), (1, 1, 2));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cells;
mod integer;
mod missing;
mod points;
mod pose;
mod reduce;
mod sensor;
mod steps;
mod stored;
mod translate;

pub use micromath::{Quaternion, vector::F32x3};
pub(crate) use missing::is_zero;
pub use missing::{Coordinate, beam_range, zeros_are_missing};
pub use points::Points;
pub use pose::Pose;
pub(crate) use pose::sin_cos;
pub use sensor::{Camera, Field, Scalar};
pub(crate) use steps::select;

use core::fmt;
use serde::{Deserialize, Serialize};

/// How many leading axes can have a [`Scale`].
pub const SCALED_AXES: usize = 8;

/// How many leading axes can have an origin, which keeps map coordinates precise in an `f32`.
pub const ORIGIN_AXES: usize = 4;

/// Why points could not be prepared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error(transparent)]
    Cloud(#[from] crate::cloud::Error),
    #[error("the buffer holds {given} values but these points need {needed}: enlarge it")]
    Room { needed: usize, given: usize },
    #[error("the sensor's buffer does not fit its description: check the width, stride and fields")]
    Layout,
    #[error("the range must run from 0 or more up to a larger distance")]
    Range,
    #[error("trim by a positive distance, or by a share from 0 up to but not including 1")]
    Trim,
    #[error("the scale of axis {axis} must be finite, and 0 or more")]
    Scale { axis: usize },
    #[error("axis {axis} has a scale but points have only {dims} coordinates: drop that scale")]
    NoSuchAxis { axis: usize, dims: usize },
    #[error("a position has 1, 2 or 3 axes: set the recipe's position axes to one of those")]
    PositionAxes,
    #[error("a pose needs a finite translation and a finite rotation that is not zero")]
    Pose,
    #[error("no point is left after preprocessing: check the range and the unit")]
    NothingLeft,
    #[error("the unit of integer points must be positive: 0.001 is millimetres in metres")]
    Unit,
    #[error("axis {axis} does not fit an i16 once it is centred and scaled: use a coarser unit")]
    Overflow { axis: usize },
}

/// Which points count as outliers. Distances are from the median of each position axis.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Trim {
    /// Those farther than this.
    Beyond(f32),
    /// The farthest ones, up to this share of the points.
    Share(f32),
}

/// How an axis is stretched, so that time or speed can stand beside lengths.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Scale {
    /// Left as it is.
    Keep,
    /// Multiplied by this.
    Times(f32),
    /// Moved to mean 0 and stretched to this standard deviation, in each cloud.
    Deviation(f32),
}

/// How a cloud is reduced to a budget of points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Reduction {
    /// The means of compact cells that hold equally many points. In over eight axes, as `Runs`.
    Cells,
    /// One point from each of as many equal runs of the input. Files of release 0.1.0 hold this.
    Runs,
}

/// The steps between a sensor and a comparison, in the order of the fields. Points that are
/// weightless or not finite are always dropped, as are [zeros that are missing
/// returns](zeros_are_missing). Files store it with postcard.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[serde(from = "stored::Stored", into = "stored::Stored")]
pub struct Recipe {
    /// How many leading axes, up to 3, are a position. Zeros, ranges, poses and trimming look at
    /// those alone.
    pub position_axes: u8,
    /// Drop every point at position 0: a lone one too, and in any dimension.
    pub drop_zeros: bool,
    /// Otherwise, keep them even where they [look like missing returns](zeros_are_missing). Files
    /// of release 0.1.0 do.
    pub keep_zeros: bool,
    /// Keep points whose distance from the sensor is within these, ends included.
    pub range: Option<[f32; 2]>,
    /// Drop outliers.
    pub trim: Option<Trim>,
    /// Move the mean to 0.
    pub centre: bool,
    /// Stretch the leading axes.
    pub scales: [Scale; SCALED_AXES],
    /// Reduce a larger cloud to this many points.
    pub points: Option<core::num::NonZeroU32>,
    /// How that is done.
    pub reduction: Reduction,
}

/// How many points each step took away.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Report {
    /// Not finite, weightless, or at 0 where that marks a missing return.
    pub invalid: usize,
    /// Out of range.
    pub cropped: usize,
    /// Outliers.
    pub trimmed: usize,
    /// Over the point budget.
    pub reduced: usize,
}

/// One step of a [`Recipe`], for naming it in a result.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "they are the recipe's fields")]
pub enum Step {
    DropZeros,
    Range([f32; 2]),
    Trim(Trim),
    Centre,
    Scale(usize, Scale),
    Points(u32),
}

impl Default for Recipe {
    fn default() -> Self {
        Self::NONE
    }
}

impl Recipe {
    /// No steps.
    pub const NONE: Self = Self {
        position_axes: 3,
        drop_zeros: false,
        keep_zeros: false,
        range: None,
        trim: None,
        centre: false,
        scales: [Scale::Keep; SCALED_AXES],
        points: None,
        reduction: Reduction::Cells,
    };

    /// Refuses settings that make no sense for points of `dims` coordinates.
    pub fn check(&self, dims: usize) -> Result<(), Error> {
        if !(1..=3).contains(&self.position_axes) {
            return Err(Error::PositionAxes);
        }
        if self
            .range
            .is_some_and(|[near, far]| !(0.0..far).contains(&near))
        {
            return Err(Error::Range);
        }
        match self.trim {
            Some(Trim::Beyond(distance)) if distance > 0.0 => {}
            Some(Trim::Share(share)) if (0.0..1.0).contains(&share) => {}
            Some(_) => return Err(Error::Trim),
            None => {}
        }
        for (axis, scale) in self.scales.iter().enumerate() {
            if let Scale::Times(value) | Scale::Deviation(value) = scale {
                if !(0.0..=f32::MAX).contains(value) {
                    return Err(Error::Scale { axis });
                }
                if axis >= dims {
                    return Err(Error::NoSuchAxis { axis, dims });
                }
            }
        }
        Ok(())
    }

    /// Whether it asks for no step, or for the same steps as `stored`.
    pub fn agrees_with(&self, stored: &Self) -> bool {
        let is_alike =
            self.position_axes == stored.position_axes && self.steps().eq(stored.steps());
        is_alike || self.steps().next().is_none()
    }

    /// The most points that it leaves of so many.
    pub fn most_left(&self, points: usize) -> usize {
        self.points
            .map_or(points, |budget| points.min(budget.get() as usize))
    }

    /// Where an axis's `origin` lies after these steps. It is 0 if they centre that axis.
    pub(crate) fn scaled_origin(&self, axis: usize, origin: f64) -> f64 {
        match self.scales.get(axis) {
            _ if self.centre => 0.0,
            Some(Scale::Deviation(_)) => 0.0,
            Some(&Scale::Times(factor)) => origin * f64::from(factor),
            _ => origin,
        }
    }

    /// The steps that it takes, in order.
    pub fn steps(&self) -> impl Iterator<Item = Step> + use<> {
        let first = [
            self.drop_zeros.then_some(Step::DropZeros),
            self.range.map(Step::Range),
            self.trim.map(Step::Trim),
            self.centre.then_some(Step::Centre),
        ];
        let scales = self.scales.into_iter().enumerate();
        let scales = scales.filter(|(_, scale)| *scale != Scale::Keep);
        (first.into_iter().flatten())
            .chain(scales.map(|(axis, scale)| Step::Scale(axis, scale)))
            .chain(self.points.map(|points| Step::Points(points.get())))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::DropZeros => write!(f, "drop zeros"),
            Self::Range([near, far]) => write!(f, "range {near}..{far}"),
            Self::Trim(Trim::Beyond(distance)) => write!(f, "trim beyond {distance}"),
            Self::Trim(Trim::Share(share)) => write!(f, "trim a share of {share}"),
            Self::Centre => write!(f, "centre"),
            Self::Scale(axis, Scale::Keep) => write!(f, "keep axis {axis}"),
            Self::Scale(axis, Scale::Times(factor)) => write!(f, "axis {axis} times {factor}"),
            Self::Scale(axis, Scale::Deviation(to)) => write!(f, "axis {axis} to deviation {to}"),
            Self::Points(points) => write!(f, "at most {points} points"),
        }
    }
}
