//! Where a cloud is and how large: what a network is normalised by, and what bounds its answer.

use super::pools_by_max;
use crate::cloud::{Cloud, Moments, Spread};
use crate::distance::{Bounds, Metric, gap};
use crate::kernel::math::{self, ROUNDOFF};
use crate::kernel::rolled;

/// A cloud's moments. Weights do not bear on the Hausdorff distance, so for that it is the
/// bounding box: its centre stands for the mean, and half its diagonal for the radius.
#[derive(Clone, Copy, Debug)]
pub struct Summary<'a> {
    /// The centre and the radius.
    pub moments: Moments<'a>,
    /// Half of each side of the box. Empty for W1 and W2.
    pub half_sides: &'a [f32],
}

impl<'a> Summary<'a> {
    /// The values in `half_sides`.
    pub const fn sides(metric: Metric, dims: usize) -> usize {
        if pools_by_max(metric) { dims } else { 0 }
    }

    /// Measures a cloud into `centre`, which holds a value for each axis, and `half_sides`, which
    /// holds [`Summary::sides`].
    pub fn new(cloud: &Cloud, centre: &'a mut [f32], half_sides: &'a mut [f32]) -> Self {
        if half_sides.is_empty() {
            return Self {
                moments: cloud.moments(centre),
                half_sides,
            };
        }
        let (lows, highs) = (&mut *centre, &mut *half_sides);
        for (low, high) in rolled(lows.iter_mut().zip(&mut *highs)) {
            (*low, *high) = (f32::MAX, f32::MIN);
        }
        for point in cloud.points() {
            for ((low, high), &x) in rolled(lows.iter_mut().zip(&mut *highs).zip(point.coordinates))
            {
                (*low, *high) = (math::min(x, *low), math::max(x, *high));
            }
        }
        Self::from_corners(centre, half_sides, cloud.count())
    }

    /// From a box's least and greatest corners, which become its centre and half sides.
    pub(super) fn from_corners(
        centre: &'a mut [f32],
        half_sides: &'a mut [f32],
        count: usize,
    ) -> Self {
        let mut square = 0.0;
        for (low, high) in rolled(centre.iter_mut().zip(&mut *half_sides)) {
            (*low, *high) = (0.5 * (*high + *low), 0.5 * (*high - *low));
            square += *high * *high;
        }
        let square_error = (centre.len() as f32 + 4.0) * ROUNDOFF * square;
        let spread = Spread::new(centre, 0.0, square, square_error, count as f32);
        Self {
            moments: Moments {
                mean: centre,
                spread,
            },
            half_sides,
        }
    }

    /// The length that `cloud`, whose summary this is, is divided by in its own frame.
    ///
    /// For W1 and W2 it is the mean deviation, which moving some mass changes by no more than the
    /// move costs. One far return would change the radius by many times that. But in over 16
    /// dimensions the radius sets nearly every distance, and then it serves better.
    pub fn scale(&self, cloud: &Cloud) -> f32 {
        let radius = self.moments.spread.radius;
        match self.half_sides {
            [] => Self::scale_from(cloud.dims(), radius, || cloud.deviation(self.moments.mean)),
            _ => radius,
        }
    }

    /// `deviation` gives the mean deviation, summed over the axes. It is brought to the radius of
    /// a Gaussian that has it.
    pub(super) fn scale_from(dims: usize, radius: f32, deviation: impl FnOnce() -> f32) -> f32 {
        match dims {
            ..=16 => deviation() / (0.8 * math::sqrt(dims as f32)),
            _ => radius,
        }
    }

    /// The distance between two centres. In many dimensions, it is most of a pair's cost.
    pub(super) fn gap(&self, other: &Self) -> f32 {
        gap(self.moments.mean, other.moments.mean)
    }

    /// The bounds on a pair's distance, before [`Bounds::with_rounding`].
    pub(super) fn bounds(&self, other: &Self, metric: Metric, gap: f32) -> Bounds {
        if !pools_by_max(metric) {
            return Bounds::before_rounding(metric, gap, self.moments, other.moments);
        }
        // Each face of a box holds a point, so no face is further from its twin than the distance.
        // And no two points are further apart than the boxes' far corners.
        let (mut lower, mut square) = (0.0, 0.0);
        let centres = self.moments.mean.iter().zip(other.moments.mean);
        for ((a, b), (a_half, b_half)) in
            rolled(centres.zip(self.half_sides.iter().zip(other.half_sides)))
        {
            lower = math::max((a - b).abs() + (a_half - b_half).abs(), lower);
            let span = (a - b).abs() + (a_half + b_half);
            square += span * span;
        }
        Bounds {
            lower,
            upper: math::sqrt(square),
        }
    }
}

/// What two summaries say about a pair, in units of the pair's scale. The trainer shares it.
#[derive(Clone, Copy, Debug)]
pub struct PairStatistics {
    /// The distance between the centres.
    pub gap: f32,
    /// The head's inputs that do not depend on the embeddings.
    pub scalars: [f32; 4],
}

impl PairStatistics {
    /// Keeps logarithms and ratios finite where the embeddings coincide.
    pub const FLOOR: f32 = 0.003;

    /// From two summaries, and one over the pair's scale.
    pub fn new(a: &Summary, b: &Summary, per_scale: f32) -> Self {
        Self::with_gap(a, b, a.gap(b), per_scale)
    }

    pub(super) fn with_gap(a: &Summary, b: &Summary, gap: f32, per_scale: f32) -> Self {
        let size_gap = match a.half_sides {
            [] => (a.moments.spread.radius - b.moments.spread.radius).abs(),
            _ => a.bounds(b, Metric::Hausdorff, gap).lower,
        };
        let gap = math::min(gap * per_scale, 1e6);
        // Sampling noise falls as the square root of a cloud's size.
        let [a, b] = [a, b].map(|summary| 4.0 / math::sqrt(summary.moments.spread.effective_count));
        Self {
            gap,
            scalars: [
                ln(1.0 + gap),
                math::min(size_gap * per_scale, 4.0),
                a + b,
                (a - b).abs(),
            ],
        }
    }

    /// The head's inputs that depend on `r`, the distance between the embeddings.
    pub fn shape_scalars(&self, r: f32) -> [f32; 3] {
        [
            ln(1.0 + r),
            0.5 * ln(r + Self::FLOOR),
            self.gap / (self.gap + r + Self::FLOOR),
        ]
    }
}

/// One copy of the logarithm's code.
#[inline(never)]
fn ln(value: f32) -> f32 {
    libm::logf(value)
}
