//! What a detector keeps of the reference besides its points, and that section of the file.

use super::Method;
use crate::Sketch;
use crate::gpw::Summary;
use crate::kernel::dense::as_floats;

/// The words before a baseline's values: the model's id or 0, the stored points' dimension and
/// radius, and four statistics.
pub(super) const HEAD_LEN: usize = 7;

/// What frames are compared with, besides the stored points.
#[derive(Clone, Copy, Debug)]
pub(super) enum Baseline<'a> {
    /// A solver needs only the points. Their mean tells which axis has moved.
    Cloud { mean: &'a [f32] },
    /// A ProductNet's sketch.
    Sketch(Sketch<&'a [f32]>),
    /// What a GPW projection holds besides its points.
    Projection { mean: &'a [f32], summary: Summary },
}

impl<'a> Baseline<'a> {
    /// The baseline in a section, and the stored points' dimension and radius.
    pub fn read(method: Method, section: &'a [i32]) -> Option<(Self, usize, f32)> {
        let (&[model, dims], floats) = section.split_first_chunk()?;
        let (model, floats) = (model as u32, as_floats(floats));
        let (&[radius, statistics @ ..], mean) = floats.split_first_chunk::<5>()?;
        let baseline = match method {
            Method::Exact | Method::Sinkhorn => Self::Cloud { mean },
            Method::ProductNet => Self::Sketch(Sketch::from_statistics(model, statistics, mean)),
            Method::Gpw => {
                let [max_norm, square, ..] = statistics;
                let summary = Summary {
                    model,
                    max_norm,
                    square,
                };
                Self::Projection { mean, summary }
            }
        };
        let is_finite = floats.iter().all(|value| value.is_finite());
        is_finite.then_some((baseline, dims as usize, radius))
    }

    /// The words that come before its [`values`](Self::values) in the section.
    pub fn head(&self, dims: usize, radius: f32) -> [u32; HEAD_LEN] {
        let statistics = match self {
            Self::Cloud { .. } => [0.0; 4],
            Self::Sketch(sketch) => sketch.statistics(),
            Self::Projection { summary, .. } => [summary.max_norm, summary.square, 0.0, 0.0],
        };
        let [a, b, c, d] = statistics.map(f32::to_bits);
        [self.model(), dims as u32, radius.to_bits(), a, b, c, d]
    }

    /// The id of the model that made it, or 0.
    pub fn model(&self) -> u32 {
        match self {
            Self::Cloud { .. } => 0,
            Self::Sketch(sketch) => sketch.header.model,
            Self::Projection { summary, .. } => summary.model,
        }
    }

    pub fn values(&self) -> &'a [f32] {
        match self {
            Self::Cloud { mean } | Self::Projection { mean, .. } => mean,
            Self::Sketch(sketch) => sketch.values,
        }
    }
}
