//! From the options to the one method that they ask for.

use super::{Method, Metric, Options};
use crate::error::{Result, bail, ensure};
use cloudgap_core::method::{self, Distance};
use cloudgap_core::transport::sinkhorn;

/// A method, resolved against the metric and the model.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Auto,
    Exact,
    Sinkhorn,
    Divergence,
    /// The exact solver of a metric that has no transport plan.
    Nearest,
    ProductNet,
    TrainedMap,
    FittedMap,
}

/// Each option that only some methods take: its name, whether it is given, those methods, and
/// words for them.
type Applies = (&'static str, bool, &'static [Choice], &'static str);

impl Options {
    /// The method, which takes every option that is given.
    pub(super) fn choice(&self) -> Result<Choice> {
        let (method, metric) = (self.chosen_method(), self.metric.unwrap_or(Metric::W1));
        let has_plan = metric.ground_cost().is_some();
        let choice = match method {
            Method::Auto | Method::Exact if !has_plan => Choice::Nearest,
            Method::Sinkhorn | Method::Divergence if !has_plan => {
                bail!(Options: "`method` {method} finds w1 and w2: for {metric}, leave `method` out")
            }
            Method::Auto => Choice::Auto,
            Method::Exact => Choice::Exact,
            Method::Sinkhorn => Choice::Sinkhorn,
            Method::Divergence => Choice::Divergence,
            Method::ProductNet => Choice::ProductNet,
            Method::Gpw if self.model.is_some() => Choice::TrainedMap,
            Method::Gpw => Choice::FittedMap,
        };
        for (option, is_given, methods, purpose) in self.optional() {
            ensure!(
                !is_given || methods.contains(&choice),
                Options: "{option} does not apply to {}: it is for {purpose}",
                match choice {
                    Choice::Nearest => format!("`metric` {metric}"),
                    Choice::TrainedMap => "a GPW model".to_owned(),
                    _ => format!("`method` {method}"),
                }
            );
        }
        Ok(choice)
    }

    #[rustfmt::skip]
    fn optional(&self) -> [Applies; 11] {
        use Choice::*;
        #[cfg(feature = "train")]
        let has_hardware = self.hardware.is_some();
        #[cfg(not(feature = "train"))]
        let has_hardware = false;
        let fitting = |option, is_given| -> Applies {
            (option, is_given, &[FittedMap], "`method` gpw, with no model")
        };
        let stopping = |option, is_given| -> Applies {
            let methods = &[Auto, Exact, Sinkhorn, Divergence, TrainedMap, FittedMap];
            (option, is_given, methods, "the solvers of w1 and w2")
        };
        [
            ("`model`", self.model.is_some(), &[ProductNet, TrainedMap], "`method` productnet and gpw"),
            ("`yaw`", self.yaw, &[Auto, Exact, Nearest], "`method` auto and exact"),
            fitting("`latent`", self.latent.is_some()),
            fitting("`arch`", self.arch.is_some()),
            fitting("`standardise`", self.standardise),
            fitting("`hardware`", has_hardware),
            stopping("`tolerance`", self.tolerance.is_some()),
            stopping("`max_iterations`", self.max_iterations.is_some()),
            ("`epsilon`", self.epsilon.is_some(), &[Sinkhorn, Divergence], "`method` sinkhorn and divergence"),
            ("`share`", self.share.is_some(), &[Auto, Exact, Sinkhorn], "`method` auto, exact and sinkhorn, with w1 or w2"),
            ("`percentile`", self.percentile.is_some(), &[Nearest], "`metric` hausdorff, with no model"),
        ]
    }

    /// The core's description of the measurement, for a choice that one of its solvers makes.
    pub(super) fn solver(&self) -> method::Method {
        let (metric, share) = (self.metric.unwrap_or(Metric::W1), self.share.unwrap_or(1.0));
        match (self.method, Distance::of(metric, share), self.percentile) {
            (Some(Method::Sinkhorn), ..) => method::Method::Sinkhorn(self.sinkhorn()),
            (_, method::Method::Hausdorff(mut options), Some(percentile)) => {
                options.percentile = percentile;
                method::Method::Hausdorff(options)
            }
            (_, exact, _) => exact,
        }
    }

    pub(super) fn sinkhorn(&self) -> sinkhorn::Options {
        sinkhorn::Options {
            epsilon: self.epsilon,
            ..Distance::of(self.metric.unwrap_or(Metric::W1), self.share.unwrap_or(1.0))
        }
    }
}
