//! Points, and their preprocessing.

use crate::raw::{Outcome, given, or, slice, slice_mut, status};
use crate::status::CloudgapStatus;
use cloudgap_core::Cloud;
use cloudgap_core::prepare::{Points, Recipe, Scale, Trim};
use core::num::NonZeroU32;

/// Points that a call only reads. Those that are not finite, or weigh 0, take no part.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CloudgapCloud {
    /// `points * dims` values, one point after another.
    pub coordinates: *const f32,
    /// A weight for each point, or NULL if all weigh the same.
    pub weights: *const f32,
    pub points: usize,
    pub dims: usize,
}

/// Points that a call takes through a recipe, in place. It lowers `points` to those that are left.
#[repr(C)]
pub struct CloudgapFrame {
    /// `points * dims` values, one point after another.
    pub coordinates: *mut f32,
    /// A weight for each point, or NULL if all weigh the same.
    pub weights: *mut f32,
    pub points: usize,
    pub dims: usize,
}

/// The steps between a sensor and a comparison, in order. A field that is 0 is no step.
#[repr(C)]
pub struct CloudgapRecipe {
    /// How many leading axes are a position, for zeros, ranges and trimming. 0 stands for 3.
    pub position_axes: u8,
    /// Drop points at position 0, where many sensors put a missing return.
    pub drop_zeros: bool,
    /// Drop points nearer to the sensor than this.
    pub min_range: f32,
    /// Drop points farther from the sensor than this.
    pub max_range: f32,
    /// Drop points farther than this from the median.
    pub trim_distance: f32,
    /// Or drop this share of the points that are farthest from it.
    pub trim_share: f32,
    /// Move the mean to 0.
    pub centre: bool,
    /// A factor for each leading axis.
    pub factors: [f32; 8],
    /// Or a standard deviation to stretch that axis to, about a mean of 0.
    pub deviations: [f32; 8],
    /// Keep at most this many points.
    pub points: u32,
}

impl CloudgapCloud {
    #[inline(never)]
    pub(crate) unsafe fn view<'a>(cloud: Option<&Self>) -> Outcome<Cloud<'a>> {
        let own = given(cloud)?;
        let (weights, points) = (own.weights, own.points);
        let values = slice(own.coordinates, points.saturating_mul(own.dims))?;
        let cloud = Cloud::from_flat(values, own.dims)?;
        Ok(match weights.is_null() {
            true => cloud,
            false => cloud.with_weights(slice(weights, points)?)?,
        })
    }
}

impl CloudgapFrame {
    #[inline(never)]
    pub(crate) unsafe fn view<'a>(&self) -> Outcome<Points<'a>> {
        let values = slice_mut(self.coordinates, self.points.saturating_mul(self.dims))?;
        let points = Points::from_flat(values, self.dims)?;
        Ok(match self.weights.is_null() {
            true => points,
            false => points.with_weights(slice_mut(self.weights, self.points)?)?,
        })
    }

    /// Lends the points to `work`, and then notes how many are left.
    #[inline(always)]
    pub(crate) unsafe fn with<T>(
        frame: Option<&mut Self>,
        work: impl FnOnce(&mut Points) -> Outcome<T>,
    ) -> Outcome<T> {
        let frame = given(frame)?;
        let mut points = frame.view()?;
        let outcome = work(&mut points);
        frame.points = points.rows();
        outcome
    }
}

impl CloudgapRecipe {
    pub(crate) fn recipe(&self) -> Outcome<Recipe> {
        let mut scales = Recipe::NONE.scales;
        let sizes = self.factors.iter().zip(self.deviations);
        for (scale, sizes) in scales.iter_mut().zip(sizes) {
            *scale = match sizes {
                (0.0, 0.0) => Scale::Keep,
                (&factor, 0.0) => Scale::Times(factor),
                (0.0, deviation) => Scale::Deviation(deviation),
                _ => return Err(CloudgapStatus::Recipe),
            };
        }
        let range = [self.min_range, or(self.max_range, f32::INFINITY)];
        Ok(Recipe {
            position_axes: or(self.position_axes, Recipe::NONE.position_axes),
            drop_zeros: self.drop_zeros,
            range: Some(range).filter(|range| *range != [0.0, f32::INFINITY]),
            trim: match (self.trim_distance, self.trim_share) {
                (0.0, 0.0) => None,
                (distance, 0.0) => Some(Trim::Beyond(distance)),
                (0.0, share) => Some(Trim::Share(share)),
                _ => return Err(CloudgapStatus::Recipe),
            },
            centre: self.centre,
            scales,
            points: NonZeroU32::new(self.points),
            ..Recipe::NONE
        })
    }
}

/// Writes a 2-D point for each of `beams` ranges to `coordinates`. The first beam is at `start`
/// radians from the x axis, and each is `step` further. A range that is not positive gives NaN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_from_scan(
    ranges: *const f32,
    beams: usize,
    start: f32,
    step: f32,
    coordinates: *mut f32,
) -> CloudgapStatus {
    status(|| {
        let buffer = slice_mut(coordinates, beams.saturating_mul(2))?;
        Points::from_scan(buffer, slice(ranges, beams)?.iter().copied(), start, step)?;
        Ok(())
    })
}

/// Takes a frame through a recipe. Galleries and monitors take their own, so need no such call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_prepare(
    recipe: Option<&CloudgapRecipe>,
    frame: Option<&mut CloudgapFrame>,
) -> CloudgapStatus {
    status(|| {
        CloudgapFrame::with(frame, |points| {
            Ok(given(recipe)?.recipe()?.apply(points).map(drop)?)
        })
    })
}
