//! How well a cloud stands for the surface that it was sampled from.

use cloudgap_core::Metric;
use cloudgap_core::prepare::{Recipe, Scale, Step};

/// Proven limits on how far a surface's mass must move to become its sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampling {
    /// The points in the sample.
    pub points: usize,
    /// The root mean square move.
    pub rms: f64,
    /// The longest move.
    pub longest: f64,
    /// No two points of the surface are further apart.
    pub diameter: f64,
    /// A hash of the triangles, whatever their order.
    pub surface: u64,
}

impl Sampling {
    /// The most by which a distance from the sample can differ from the one from the surface,
    /// where the fraction `share` of the mass moves.
    pub fn error(&self, metric: Metric, share: f32) -> f64 {
        let error = match metric.ground_cost() {
            Some(_) => (self.rms / f64::from(share).sqrt()).min(self.longest),
            None => self.longest,
        };
        // Sums of these stay finite in an `f32`.
        error.min(1e37)
    }

    /// Limits that allow any distance, for a step that stretches each cloud by its own spread.
    pub fn unbounded(self) -> Self {
        let (rms, longest) = (f64::INFINITY, f64::INFINITY);
        Self {
            rms,
            longest,
            ..self
        }
    }

    /// The limits once both the surface and the sample have been through `recipe`. A budget of
    /// points is the user's own choice, so it adds no error.
    pub fn after(mut self, recipe: &Recipe) -> Self {
        let mut stretch = 1.0_f64;
        for step in recipe.steps() {
            match step {
                // Each is moved by its own mean, which cannot raise the mean square move.
                Step::Centre => self.longest += self.rms,
                Step::Scale(_, Scale::Keep) => {}
                Step::Scale(_, Scale::Times(factor)) => stretch = stretch.max(factor.into()),
                Step::Scale(_, Scale::Deviation(_)) => self = self.unbounded(),
                Step::DropZeros | Step::Points(_) => {}
                // These may keep other parts of the one than of the other.
                Step::Range(_) | Step::Trim(_) => {
                    self.rms = self.rms.max(2.0 * self.diameter);
                    self.longest = self.longest.max(self.rms);
                }
            }
        }
        Self {
            rms: stretch * self.rms,
            longest: stretch * self.longest,
            diameter: stretch * self.diameter,
            ..self
        }
    }
}
