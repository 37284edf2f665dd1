//! What to compute. Error messages name these fields, and the command line has a flag for each.

use crate::error::{Result, ensure};
use crate::gpw::Arch;
use crate::model::{ModelFile, Sizes};
use cloudgap_core::Metric;
use cloudgap_core::prepare::Recipe;
use cloudgap_core::transport::Error;
use std::fmt;

/// How a distance is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Method {
    /// Exact where that is quick, and otherwise a proven interval
    Auto,
    /// The true value
    Exact,
    /// A proven interval that narrows as it runs
    Sinkhorn,
    /// The debiased Sinkhorn divergence: smooth, but not the distance itself
    Divergence,
    /// A network's estimate, from a sketch of each cloud
    #[cfg_attr(feature = "cli", value(name = "productnet"))]
    ProductNet,
    /// A lower bound, from a map to a few dimensions: a model's, or one fitted to the pair
    Gpw,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// The choices for a comparison. Those left as `None` follow the method and the data.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// By default the model's method, or else [`Method::Auto`].
    pub method: Option<Method>,
    /// By default the model's metric, or else W2 for GPW and W1 for the rest.
    pub metric: Option<Metric>,
    /// A trained model.
    pub model: Option<ModelFile>,
    /// The proven interval's width over its upper end, at which a solver stops.
    pub tolerance: Option<f32>,
    /// The most iterations that a solver makes.
    pub max_iterations: Option<u32>,
    /// Sinkhorn's regularisation: a distance for W1, and its square for W2.
    pub epsilon: Option<f32>,
    /// The fraction of the mass to move, above 0 and at most 1.
    pub share: Option<f32>,
    /// The percentile of the nearest-point distances that Hausdorff takes in place of the largest.
    pub percentile: Option<f32>,
    /// Rotates the first cloud about the z axis, to the angle at which the two are nearest.
    pub yaw: bool,
    /// The dimensions of a GPW map that is fitted to each pair.
    pub latent: Option<usize>,
    /// That map's family.
    pub arch: Option<Arch>,
    /// Whether it first divides each feature by its standard deviation over both clouds.
    pub standardise: bool,
    /// Where it is fitted.
    #[cfg(feature = "train")]
    pub hardware: Option<crate::train::Hardware>,
    /// Asks whether the distance is above this. On large clouds, a solver stops once its bounds
    /// decide that.
    pub threshold: Option<f64>,
    /// Preprocessing steps such as trimming and centring, which each cloud goes through first.
    pub recipe: Recipe,
    /// Then reduces each larger cloud to this size, as [`Recipe::points`] does.
    pub points: Option<Sizes>,
    /// Seeds a size that is drawn from a range, a fitted map and a noise floor.
    pub seed: u64,
    #[doc(hidden)]
    pub _non_exhaustive: crate::NonExhaustive,
}

impl Options {
    pub(super) fn chosen_method(&self) -> Method {
        self.method.unwrap_or(match &self.model {
            Some(model) if model.is_gpw() => Method::Gpw,
            Some(_) => Method::ProductNet,
            None => Method::Auto,
        })
    }

    pub(super) fn check_values(&self) -> Result<()> {
        for (value, most, error) in [
            (self.tolerance, f32::MAX, Error::Tolerance),
            (self.epsilon, f32::MAX, Error::Epsilon),
            (self.share, 1.0, Error::Share),
            (self.percentile, 100.0, Error::Percentile),
        ] {
            ensure!(value.is_none_or(|x| x > 0.0 && x <= most), error);
        }
        let is_distance = |x| (0.0..=f32::MAX.into()).contains(&x);
        ensure!(self.threshold.is_none_or(is_distance), Error::Threshold);
        ensure!(
            self.points.is_none_or(|n| (1..=n.max).contains(&n.min)),
            Options: "`points` needs at least 1 point, and the smaller size first"
        );
        Ok(())
    }
}
