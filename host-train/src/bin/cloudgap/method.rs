//! The flags that choose and tune a method, which `compare` and `matrix` share.

use super::prepare::PrepareArgs;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use cloudgap::compare::{Method, Options};
use cloudgap::error::Result;
use cloudgap::gpw::Arch;
use cloudgap::model::{ModelFile, Sizes};
use cloudgap::train::Hardware;
use cloudgap_core::Metric;
use std::path::PathBuf;

/// How to compare clouds.
#[derive(clap::Args)]
#[command(next_help_heading = "Method")]
pub struct MethodArgs {
    /// What to measure [default: the model's, w2 for gpw, or w1]
    #[arg(long, value_parser = metric_parser(), ignore_case = true)]
    metric: Option<Metric>,
    /// How to find it [default: the model's, or auto]
    #[arg(long, ignore_case = true)]
    method: Option<Method>,
    /// A trained model
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
    /// Stop when the proven interval's width over its upper end is this small
    #[arg(long, value_name = "R", allow_negative_numbers = true)]
    tolerance: Option<f32>,
    /// Stop after this many pivots or Sinkhorn iterations; the bounds still hold
    #[arg(long, value_name = "N")]
    max_iterations: Option<u32>,
    /// Sinkhorn's regularisation: a distance for w1, its square for w2 [default: from the data]
    #[arg(long, value_name = "E", allow_negative_numbers = true)]
    epsilon: Option<f32>,
    /// Move only the cheapest fraction of the mass, such as 0.95, to ignore outliers and occlusion
    #[arg(long, value_name = "S", allow_negative_numbers = true)]
    share: Option<f32>,
    /// For hausdorff: take this percentile, such as 95, in place of the farthest point
    #[arg(long, value_name = "P", allow_negative_numbers = true)]
    percentile: Option<f32>,
    /// For gpw: fit a map to this many dimensions [default: 8, or all if there are fewer]
    #[arg(long, value_name = "K")]
    latent: Option<usize>,
    /// For gpw: the family of maps [default: default]
    #[arg(long, ignore_case = true, hide_short_help = true)]
    arch: Option<Arch>,
    /// For gpw: divide each feature by its standard deviation over both clouds
    #[arg(long, alias = "standardize")]
    standardise: bool,
    /// For gpw: where to fit [default: cpu]
    #[arg(long, ignore_case = true, hide_short_help = true)]
    device: Option<Hardware>,
    /// Reduce larger clouds to N points, or each to a size drawn from MIN..MAX
    #[arg(long, value_name = "N")]
    points: Option<Sizes>,
    /// The seed for drawing sizes and fitting
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    prepare: PrepareArgs,
}

/// Parses `--metric`.
pub fn metric_parser() -> impl TypedValueParser<Value = Metric> {
    let metrics = Metric::ALL.iter().copied();
    PossibleValuesParser::new(metrics.clone().map(Metric::name)).try_map(move |name| {
        let is_named = |metric: &Metric| name.eq_ignore_ascii_case(metric.name());
        metrics.clone().find(is_named).ok_or("no such metric")
    })
}

impl MethodArgs {
    /// The same choices, as the library takes them. Reads the model.
    pub fn options(&self) -> Result<Options> {
        Ok(Options {
            method: self.method,
            metric: self.metric,
            model: self.model.as_deref().map(ModelFile::load).transpose()?,
            tolerance: self.tolerance,
            max_iterations: self.max_iterations,
            epsilon: self.epsilon,
            share: self.share,
            percentile: self.percentile,
            latent: self.latent,
            arch: self.arch,
            standardise: self.standardise,
            hardware: self.device,
            recipe: self.prepare.recipe(None, false)?,
            points: self.points,
            seed: self.seed,
            ..Default::default()
        })
    }
}
