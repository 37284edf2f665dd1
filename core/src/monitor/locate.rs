//! Where a frame differs from the reference.
//!
//! Each point's distance to the other cloud's nearest says how out of place it is. A transport plan
//! would say less: one missing return sends mass along every wall.

use super::{Baseline, Error, Monitor};
use crate::Cloud;
use crate::cloud::Point;
use crate::gpw::Projection;
use crate::hausdorff;
use crate::kernel::cost::{self, GroundCost::Squared};
use crate::kernel::math;
use crate::memory::{Arena, Word};
use crate::transport::Residuals;
use serde::{Deserialize, Serialize};

/// A patch's radius, as a share of the reference's.
const PATCH: f32 = 0.25;

/// The most points that are tried as a patch's middle.
const MAX_CENTRES: usize = 128;

/// A new object also hides points, so missing points must score this many times more to be reported.
const MISSING_WINS: f32 = 4.0;

/// The patch of points that is most out of place, and the axis that moved most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Change {
    /// The first three coordinates of the patch's middle point, then zeros. They are the frame's
    /// own, as the recipe centres and scales them.
    pub position: [f32; 3],
    /// That point's row in the frame after the recipe, or in the reference if it is `missing`.
    pub row: u32,
    /// Whether the patch is in the reference, and the frame has nothing there.
    pub missing: bool,
    /// The points in the patch.
    pub points: u32,
    /// Their mean distance from the other cloud.
    pub distance: f32,
    /// The axis along which the mean moved most: among many sensors, the one that drifted.
    pub axis: u16,
    /// How far it moved. With GPW, it is in the model's standardised unit.
    pub shift: f32,
}

#[derive(Clone, Copy, Default)]
struct Patch {
    score: f32,
    row: usize,
    points: u32,
    total: f32,
}

/// Locates a change among a frame's own coordinates.
pub(super) fn in_cloud(
    monitor: &Monitor,
    frame: Cloud,
    memory: &mut [Word],
) -> Result<Change, Error> {
    find(monitor, frame, None, Arena::new(memory, 0)?)
}

/// Locates a change among a frame's GPW projections.
pub(super) fn in_projection(
    monitor: &Monitor,
    frame: Cloud,
    memory: &mut [Word],
) -> Result<Change, Error> {
    let mut arena = Arena::new(memory, 0)?;
    let projection = monitor.project(frame, &mut arena)?;
    find(monitor, frame, Some(&projection), arena)
}

#[inline(never)]
fn find(
    monitor: &Monitor,
    frame: Cloud,
    projection: Option<&Projection>,
    mut arena: Arena,
) -> Result<Change, Error> {
    let mean = match projection {
        Some(projection) => projection.mean,
        None => frame.moments(arena.take(frame.dims())).mean,
    };
    let seen = projection.map_or(frame, |projection| projection.points);
    let radius = PATCH * monitor.radius;
    let present = worst_patch(seen, monitor.reference, radius, arena.rest())?;
    // A projected reference has no position to give.
    let absent = match projection {
        Some(_) => Patch::default(),
        None => worst_patch(monitor.reference, seen, radius, arena.rest())?,
    };
    let missing = absent.score > MISSING_WINS * present.score;
    let (patch, point) = match (missing, projection) {
        (true, _) => (absent, monitor.reference.point(absent.row)),
        (false, None) => (present, frame.point(present.row)),
        (false, Some(_)) => (present, frame.points().nth(present.row)),
    };

    // A sketch does not always hold the mean.
    let before = match monitor.baseline {
        Baseline::Cloud { mean } | Baseline::Projection { mean, .. } => mean,
        Baseline::Sketch(_) => monitor.reference.moments(arena.take(frame.dims())).mean,
    };
    let shifts = (0..=u16::MAX).zip(mean.iter().zip(before).map(|(now, then)| now - then));
    let larger = |a: (u16, f32), b: (u16, f32)| if b.1.abs() > a.1.abs() { b } else { a };
    let (axis, shift) = shifts.fold((0, 0.0), larger);
    let coordinate = |axis| {
        let offset = *point?.coordinates.get(axis)?;
        Some(match monitor.settings.has_origin() {
            true => (monitor.settings.scaled_origin(axis) + f64::from(offset)) as f32,
            false => offset,
        })
    };
    Ok(Change {
        position: [0, 1, 2].map(|axis| coordinate(axis).unwrap_or_default()),
        row: point.map_or(0, |point| point.row as u32),
        missing,
        points: patch.points,
        distance: patch.total / patch.points.max(1) as f32,
        axis,
        shift,
    })
}

/// The patch of `from` that stands out most from `to`. Each point's score is capped, so that one
/// far outlier does not outweigh an object.
#[inline(never)]
fn worst_patch(from: Cloud, to: Cloud, radius: f32, mut arena: Arena) -> Result<Patch, Error> {
    let gaps: &mut [f32] = arena.take(from.rows());
    let residuals = Residuals {
        distances: gaps,
        displacements: &mut [],
    };
    hausdorff::residuals(from, to, residuals, arena.into_rest())?;

    let capped = gaps.iter().map(|gap| math::min(*gap, radius));
    let mean = capped.sum::<f32>() / from.count() as f32;
    let floor = math::min(2.0 * mean, 0.5 * gaps.iter().copied().fold(0.0, math::max));
    let standing_out = gaps.iter().enumerate().filter(|(_, gap)| **gap > floor);
    let standing_out = standing_out.filter_map(|(row, gap)| Some((from.point(row)?, *gap)));
    let stride = standing_out.clone().count().div_ceil(MAX_CENTRES).max(1);
    let around = |middle: Point| {
        let mut patch = Patch {
            row: middle.row,
            ..Patch::default()
        };
        for (point, gap) in standing_out.clone() {
            if cost::between(Squared, middle.coordinates, point.coordinates) <= radius * radius {
                let excess = gap - floor;
                patch.score += point.weight / from.heaviest() * excess / (excess + 0.25 * radius);
                (patch.points, patch.total) = (patch.points + 1, patch.total + gap);
            }
        }
        patch
    };
    let mut best = Patch {
        row: from.points().next().map_or(0, |point| point.row),
        ..Patch::default()
    };
    let mut best_gap = 0.0;
    for (middle, gap) in standing_out.clone().step_by(stride) {
        let patch = around(middle);
        // Of the middles that gather the same points, take the one that stands out most.
        if (patch.score, gap) > (best.score, best_gap) {
            (best, best_gap) = (patch, gap);
        }
    }
    Ok(best)
}
