//! Copying a caller's cloud, to subtract the gallery's origin or to merge points until it fits.

use super::{Error, Header, ORIGIN_AXES};
use crate::kernel::math::{self, ROUNDOFF};
use crate::kernel::{cost, rolled};
use crate::memory::Arena;
use crate::{Cloud, Metric};

/// Where a gallery's origin lies among points that have been through its recipe.
#[derive(Clone, Copy)]
pub(crate) struct Origin([f64; ORIGIN_AXES]);

impl Origin {
    pub fn of(header: &Header) -> Self {
        let (recipe, mut origin) = (&header.settings.recipe, header.origin);
        for (axis, origin) in rolled(origin.iter_mut().enumerate()) {
            *origin = recipe.scaled_origin(axis, *origin);
        }
        Self(origin)
    }

    pub fn is_zero(&self) -> bool {
        rolled(self.0).all(|axis| axis.abs().to_bits() == 0)
    }

    #[inline(never)]
    pub fn subtract_from(&self, point: &mut [f32]) {
        for (x, origin) in rolled(point.iter_mut().zip(&self.0)) {
            *x = (f64::from(*x) - origin) as f32;
        }
    }
}

/// Copies `cloud` with `origin` subtracted, and bounds the distance that this adds. A cloud of more
/// than `most` points must have equal weights. Each point is merged into the nearest of `most`.
#[inline(never)]
pub(crate) fn of<'w>(
    cloud: Cloud,
    (origin, metric): (Origin, Metric),
    most: usize,
    arena: &mut Arena<'w>,
) -> Result<(Cloud<'w>, f32), Error> {
    let (count, dims) = (cloud.count(), cloud.dims().max(1));
    let kept = count.min(most);
    let (coordinates, weights): (&mut [f32], &mut [f32]) =
        (arena.take(kept * dims), arena.take(kept));
    let picks = rolled(cloud.points().enumerate());
    let picks = picks.filter(|(index, _)| (index * kept).checked_rem(count) < Some(kept));
    let places = coordinates.chunks_exact_mut(dims).zip(&mut *weights);
    for ((to, weight), (_, point)) in places.zip(picks) {
        rolled(to.iter_mut().zip(point.coordinates)).for_each(|(to, from)| *to = *from);
        *weight = point.weight;
    }
    let mut moved = 0.0;
    if kept < count {
        moved = merge(cloud, metric, coordinates, weights);
    }
    let mut max_norm = 0.0;
    for point in rolled(coordinates.chunks_exact_mut(dims)) {
        origin.subtract_from(point);
        max_norm = math::max(rolled(&*point).map(|x| x.abs()).sum(), max_norm);
    }
    let is_weighted = cloud.is_weighted() || kept < count;
    let copy = Cloud::from_parts(coordinates, if is_weighted { weights } else { &[] }, dims)?;
    Ok((copy, moved + 2.0 * ROUNDOFF * max_norm))
}

/// Counts the points that are nearest to each of `kept`, and bounds the cost of moving them there.
fn merge(cloud: Cloud, metric: Metric, kept: &[f32], counts: &mut [f32]) -> f32 {
    counts.fill(0.0);
    let mut total = 0.0;
    for point in rolled(cloud.points()) {
        let (mut nearest, mut least) = (0, f32::INFINITY);
        for (index, other) in rolled(kept.chunks_exact(cloud.dims().max(1)).enumerate()) {
            let squared = cost::between(cost::GroundCost::Squared, point.coordinates, other);
            if squared < least {
                (nearest, least) = (index, squared);
            }
        }
        (counts.get_mut(nearest).into_iter()).for_each(|count| *count += 1.0);
        total = match metric {
            Metric::W1 => total + math::sqrt(least),
            Metric::W2 => total + least,
            Metric::Hausdorff => math::max(total, least),
        };
    }
    let count = cloud.count() as f32;
    let length = match metric {
        Metric::W1 => total / count,
        Metric::W2 => math::sqrt(total / count),
        Metric::Hausdorff => math::sqrt(total),
    };
    length * (1.0 + cost::relative_error(cloud.dims()) + 2.0 * (count + 4.0) * ROUNDOFF)
}
