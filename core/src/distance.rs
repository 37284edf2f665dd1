//! What a distance means, and the bounds on it that cost nothing.

use crate::cloud::{Cloud, MAX_COORDINATE, Moments};
use crate::kernel::math::{self, ROUNDOFF};
use crate::kernel::{Isa, Job, Lanes, cost};
use core::fmt;
use serde::{Deserialize, Serialize};

pub use cost::GroundCost;

/// A distance between clouds. Each is in the points' unit, and is between normalised masses.
///
/// Stored files hold the variant's position, so new ones go at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Metric {
    /// The mean distance that mass travels under the best plan: the earth mover's distance.
    W1,
    /// The root mean square distance that mass travels under the best plan.
    W2,
    /// The farthest that a point of either cloud is from the other cloud.
    Hausdorff,
}

impl Metric {
    /// What moving mass costs, if the metric is the cost of a transport plan.
    pub const fn ground_cost(self) -> Option<GroundCost> {
        match self {
            Self::W1 => Some(GroundCost::Euclidean),
            Self::W2 => Some(GroundCost::Squared),
            Self::Hausdorff => None,
        }
    }

    /// Its name in flags and results.
    pub const fn name(self) -> &'static str {
        match self {
            Self::W1 => "w1",
            Self::W2 => "w2",
            Self::Hausdorff => "hausdorff",
        }
    }

    /// Every metric.
    pub const ALL: &[Self] = &[Self::W1, Self::W2, Self::Hausdorff];
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

/// An interval that is proven to hold the true distance, float rounding included.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Bounds {
    /// The true distance is at least this.
    pub lower: f32,
    /// The true distance is at most this.
    pub upper: f32,
}

impl Bounds {
    /// The bounds that follow from two clouds' means and radii. Costs O(dims).
    ///
    /// With g the gap between the means and s the radii: W1 >= g by Jensen's inequality;
    /// W2^2 >= g^2 + (sA - sB)^2 by Cauchy-Schwarz; and W1 <= W2 <= sqrt(g^2 + sA^2 + sB^2),
    /// which is the cost of the independent plan.
    ///
    /// Moments say nothing of the Hausdorff distance, which a point of any weight can decide. Its
    /// bounds are 0 and the widest gap that coordinates allow.
    pub fn from_moments(metric: Metric, a: Moments, b: Moments) -> Self {
        Self::before_rounding(metric, gap(a.mean, b.mean), a, b).with_rounding(a, b)
    }

    /// What [`Bounds::from_moments`] would give if arithmetic were exact, for means `gap` apart.
    pub(crate) fn before_rounding(metric: Metric, gap: f32, a: Moments, b: Moments) -> Self {
        let (a_radius, b_radius) = (a.spread.radius, b.spread.radius);
        let lower = match metric {
            Metric::W1 => gap,
            Metric::W2 => math::sqrt(gap * gap + (a_radius - b_radius) * (a_radius - b_radius)),
            Metric::Hausdorff => {
                let upper = 2.001 * MAX_COORDINATE * math::sqrt(a.mean.len() as f32);
                return Self { lower: 0.0, upper };
            }
        };
        let upper = math::sqrt(gap * gap + (a_radius * a_radius + b_radius * b_radius));
        Self { lower, upper }
    }

    pub(crate) fn with_rounding(self, a: Moments, b: Moments) -> Self {
        let Self { lower, upper } = self;
        // Each bound is the length of a vector whose parts are off by at most the two roundings.
        let moments_error = 2.0 * (a.spread.rounding + b.spread.rounding);
        let relative_error = (a.mean.len() as f32 + 12.0) * ROUNDOFF;
        Self {
            lower: math::max(lower * (1.0 - relative_error) - moments_error, 0.0),
            upper: upper * (1.0 + relative_error) + moments_error,
        }
    }

    /// Bounds that hold if the clouds' points have moved by up to `moved` in all.
    ///
    /// They are a step further out than rounding needs, so that the shortest decimals that stand
    /// for them are bounds too.
    pub fn widened(self, moved: f32) -> Self {
        let outward = 4.0 * ROUNDOFF;
        Self {
            lower: math::max((self.lower - moved) * (1.0 - outward), 0.0),
            upper: (self.upper + moved) * (1.0 + outward),
        }
    }

    /// The value inside the interval that is nearest to `estimate`. NaN gives the lower end.
    pub fn clamp(self, estimate: f32) -> f32 {
        math::min(math::max(estimate, self.lower), self.upper)
    }
}

/// The Euclidean distance between two points.
pub(crate) fn gap(a: &[f32], b: &[f32]) -> f32 {
    math::sqrt(a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum())
}

/// At least the distance between any point of `a` and any of `b`, by way of one point.
pub(crate) fn span(a: &Cloud, b: &Cloud) -> f32 {
    let hub = a.points().next().map_or(&[][..], |point| point.coordinates);
    let farthest = |cloud| Isa::best().run(Farthest { hub, cloud });
    farthest(a) + farthest(b)
}

/// The farthest that a cloud's points are from `hub`.
struct Farthest<'r, 'a> {
    hub: &'r [f32],
    cloud: &'r Cloud<'a>,
}

impl Job for Farthest<'_, '_> {
    type Output = f32;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> f32 {
        let mut farthest = 0.0;
        for point in self.cloud.points() {
            let squared = cost::squared_along(lanes, self.hub, point.coordinates);
            farthest = math::max(squared, farthest);
        }
        math::sqrt(farthest)
    }
}
