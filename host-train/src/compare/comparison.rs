//! The result of a comparison.

use super::method::Answer;
use super::prepared::Prepared;
use super::{Comparer, Options};
use cloudgap_core::Metric;
use serde::{Serialize, Serializer};
use std::fmt;

/// How far apart two clouds are, in their own unit. It serialises as `compare --json` prints it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The best estimate. It lies within the bounds, unless it is a divergence. It is NaN, and
    /// `null` in JSON, where a threshold was decided before the distance was found.
    pub distance: f32,
    /// The true distance is proven to be at least this, all rounding included.
    pub lower: f32,
    /// The true distance is proven to be at most this.
    pub upper: f32,
    /// Whether the method met its tolerance. If not, rely on the bounds.
    pub converged: bool,
    /// The method that ran. For `auto`, it is the one that was chosen.
    pub method: &'static str,
    /// What was measured.
    #[serde(serialize_with = "by_name")]
    pub metric: Metric,
    /// A solver's iterations.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub iterations: Option<u32>,
    /// The regularisation that a divergence was found at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub epsilon: Option<f32>,
    /// The dimensions that GPW projected to. `distance` and `converged` are of the solve there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latent: Option<usize>,
    /// The first cloud's rotation about the z axis, in radians. The distance and its bounds are for that angle.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub yaw: Option<f32>,
    /// A network's prediction interval.
    #[serde(flatten)]
    pub likely: Option<Likely>,
    /// The answer to [`Options::threshold`].
    #[serde(flatten)]
    pub verdict: Option<Verdict>,
    /// Each cloud's points, after the steps.
    pub points: [usize; 2],
    /// Each cloud's points that were left out for not being finite.
    pub dropped: [usize; 2],
    /// The steps that were taken, such as preprocessing. The distance and bounds hold after these.
    pub steps: Vec<Step>,
}

/// An estimate's prediction interval, which is statistical and not proven.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Likely {
    /// For 95% of pairs like the training data, the true distance is at least this...
    #[serde(rename = "likely_low")]
    pub low: f32,
    /// ...and at most this.
    #[serde(rename = "likely_high")]
    pub high: f32,
    /// Whether either cloud is unlike the training data. If so, trust only the proven bounds.
    pub unfamiliar: bool,
}

/// Whether a distance is above a threshold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// The threshold.
    pub threshold: f64,
    /// Whether the distance is above it.
    pub changed: bool,
    /// Whether the bounds prove that. If not, `changed` rests on the estimate alone.
    pub decided: bool,
}

/// Something that makes a result differ from the plain distance between the clouds as read.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Step {
    /// A mesh's surface was sampled. The bounds hold for the surface itself.
    Sample {
        /// Which one: `'a'` or `'b'`.
        cloud: char,
        /// The points in the sample.
        points: usize,
    },
    /// Both clouds went through a step of [`Options::recipe`].
    Prepare(cloudgap_core::prepare::Step),
    /// A cloud was reduced to [`Options::points`].
    Reduce {
        /// Which one: `'a'` or `'b'`.
        cloud: char,
        /// The points that it had.
        from: usize,
        /// The points that it has.
        to: usize,
    },
    /// Only this fraction of the mass was moved.
    Share(f32),
    /// This percentile was taken in place of the farthest point.
    Percentile(f32),
    /// Each feature was divided by its standard deviation: in training, or over both clouds.
    Standardise,
}

impl Step {
    /// The steps that come after reduction.
    pub(super) fn last(options: &Options) -> impl Iterator<Item = Self> {
        let share = options.share.filter(|&share| share < 1.0);
        let percentile = options.percentile.filter(|&percentile| percentile < 100.0);
        (share.map(Self::Share).into_iter()).chain(percentile.map(Self::Percentile))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Sample { cloud, points } => {
                write!(f, "sampled {points} points from the surface of {cloud}")
            }
            Self::Prepare(step) => step.fmt(f),
            Self::Reduce { cloud, from, to } => {
                write!(f, "reduced {cloud} from {from} to {to} points")
            }
            Self::Share(share) => write!(f, "moved a share of {share} of the mass"),
            Self::Standardise => f.write_str("standardised each feature"),
            Self::Percentile(percentile) => write!(f, "took percentile {percentile}"),
        }
    }
}

impl Serialize for Step {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

fn by_name<S: Serializer>(metric: &Metric, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(metric.name())
}

impl Comparison {
    pub(super) fn new(answer: Answer, pair: [&Prepared; 2], comparer: &Comparer) -> Self {
        let (metric, options) = (comparer.metric, comparer.options());
        let verdict = options.threshold.map(|threshold| {
            let proven = answer.exceeds(threshold);
            Verdict {
                threshold,
                changed: proven.unwrap_or(answer.distance > threshold as f32),
                decided: proven.is_some(),
            }
        });
        let sampled = pair.iter().zip(['a', 'b']).filter_map(|(side, cloud)| {
            let points = side.cloud.sampling()?.points;
            Some(Step::Sample { cloud, points })
        });
        let reduced = pair.iter().zip(['a', 'b']).filter_map(|(side, cloud)| {
            let (from, to) = (side.reduced_from?, side.cloud.len());
            Some(Step::Reduce { cloud, from, to })
        });
        Self {
            distance: answer.distance,
            lower: answer.bounds.lower,
            upper: answer.bounds.upper,
            converged: answer.converged,
            method: answer.method,
            metric,
            iterations: answer.iterations,
            epsilon: answer.epsilon,
            latent: answer.latent,
            yaw: answer.yaw,
            likely: answer.likely,
            verdict,
            points: pair.map(|side| side.cloud.len()),
            dropped: pair.map(|side| side.dropped),
            steps: (sampled.chain(options.recipe.steps().map(Step::Prepare)))
                .chain(reduced)
                .chain(Step::last(options))
                .chain(comparer.solver().step())
                .collect(),
        }
    }
}
