//! The choices for a monitor, and the settings that they lead to.

use super::flicker;
use crate::error::{Result, bail, ensure};
use crate::model::ModelFile;
use crate::solve::limits;
use crate::{Cloud, compare, origin};
use cloudgap_core::monitor::{Method, Rule, Settings};
use cloudgap_core::prepare::Recipe;
use cloudgap_core::productnet::{Frame, builtin};
use cloudgap_core::{Metric, transport};
use std::num::NonZeroU32;

/// The choices for a monitor. Those left as `None` follow the method and the data.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// By default the model's, or a built-in ProductNet where one fits, or else exact. With no
    /// method and no metric, frames whose returns come and go may get the Hausdorff percentile.
    pub method: Option<compare::Method>,
    /// By default the model's metric, or else W1.
    pub metric: Option<Metric>,
    /// A ProductNet or a GPW map, which the monitor then carries.
    pub model: Option<ModelFile>,
    /// The fraction of the mass to move.
    pub share: Option<f32>,
    /// The percentile that Hausdorff takes in place of the farthest point.
    pub percentile: Option<f32>,
    /// A solver's interval's width, over its upper end.
    pub tolerance: Option<f32>,
    /// The most pivots or iterations for a frame.
    pub max_iterations: Option<u32>,
    /// The steps that every frame takes first.
    pub recipe: Recipe,
    /// When distances become an alarm.
    pub rule: Rule,
    /// Compare the latest so many points after each frame, in place of the frame.
    pub slide: Option<NonZeroU32>,
    /// The rows that frames were cut into, for `watch` to do the same.
    pub window: Option<NonZeroU32>,
    /// What frames are compared with. By default it is the most typical of the first few.
    pub reference: Option<Cloud>,
    #[doc(hidden)]
    pub _non_exhaustive: crate::NonExhaustive,
}

impl Options {
    /// The settings and the model for frames like these `first` ones, of which there is at least one.
    pub(super) fn resolve(&self, first: &[Cloud]) -> Result<(Settings, Option<ModelFile>)> {
        let sample = &first[0];
        let (method, metric, model) = self.choose(sample.dims())?;
        let is_hausdorff = metric == Metric::Hausdorff;
        ensure!(
            self.percentile.is_none() || is_hausdorff,
            Options: "`percentile` is for `metric` hausdorff: for w1 and w2, use `share`"
        );
        ensure!(
            self.share.is_none() || !is_hausdorff,
            Options: "`share` is for w1 and w2: for hausdorff, use `percentile`"
        );
        ensure!(
            self.percentile
                .is_none_or(|percentile| percentile > 0.0 && percentile <= 100.0),
            transport::Error::Percentile
        );
        ensure!(
            method != Method::ProductNet || !self.tunes_a_solver(),
            Options: "a ProductNet takes no `share`, `percentile`, `tolerance` or `max_iterations`: use `method` exact"
        );

        let mut recipe = self.recipe;
        if self.slide.is_some() {
            // A window gathers its readings before the recipe can centre them.
            (recipe.centre, recipe.scales) = (false, Recipe::NONE.scales);
        }
        let mut origin = origin::stored(&recipe, first);
        // These measure points from a centre of their own, which a device cannot move.
        let has_centre = |model: &ModelFile| {
            !(model.productnet()).is_ok_and(|net| net.settings().frame == Frame::Own)
        };
        if model.as_ref().is_some_and(has_centre) {
            ensure!(
                method == Method::Gpw || origin == [0.0; 4],
                Options: "a model with a fixed frame cannot serve map coordinates: train it with `frame` own"
            );
            origin = [0.0; 4];
        }
        if let Some(model) = &self.model {
            model.check_columns(sample.column_hashes())?;
        }
        let usual = Settings::new(sample.dims().try_into()?, metric, method);
        let share = self.share.or(self.percentile.map(|value| value / 100.0));
        let settings = Settings {
            share: share.unwrap_or(usual.share),
            tolerance: self.tolerance.unwrap_or(usual.tolerance),
            max_iterations: self.max_iterations.unwrap_or(usual.max_iterations),
            recipe: self.recipe,
            rule: self.rule,
            window: self.slide,
            batch: self.window,
            origin,
            columns: sample.reference_hashes(),
            ..usual
        }
        .with_solver_limit();
        if method == Method::Sinkhorn {
            let largest = first.iter().map(Cloud::len).fold(0, usize::max);
            let points = self.slide.map_or(largest, |points| points.get() as usize);
            let kept = settings.recipe.most_left(points);
            limits::check_sweeps(kept.saturating_mul(kept), settings.stop())?;
        }
        settings.check()?;
        Ok((settings, model))
    }

    /// What may take the built-in network's place, if the method was left open and a frame is a
    /// sensor's whole scan.
    pub(super) fn for_flicker(&self) -> Option<Self> {
        let is_open = matches!(self.method, None | Some(compare::Method::Auto))
            && self.metric.is_none()
            && self.model.is_none()
            && !self.tunes_a_solver();
        (is_open && self.slide.or(self.window).is_none()).then(|| Self {
            metric: Some(Metric::Hausdorff),
            percentile: Some(flicker::PERCENTILE),
            ..self.clone()
        })
    }

    fn tunes_a_solver(&self) -> bool {
        self.share.or(self.percentile).or(self.tolerance).is_some() || self.max_iterations.is_some()
    }

    fn choose(&self, dims: usize) -> Result<(Method, Metric, Option<ModelFile>)> {
        use compare::Method as Asked;
        let asked = self.method.unwrap_or(Asked::Auto);
        if let Some(model) = &self.model {
            let (own, method, (metric, model_dims)) = if model.is_gpw() {
                let map = model.gpw()?;
                let fits = (map.settings().metric, map.shape().dims);
                (Asked::Gpw, Method::Gpw, fits)
            } else {
                let net = model.productnet()?;
                let fits = (net.settings().metric, net.shape().dims);
                (Asked::ProductNet, Method::ProductNet, fits)
            };
            ensure!(
                [Asked::Auto, own].contains(&asked),
                Options: "the model is for `method` {own}: leave out one of them"
            );
            ensure!(
                self.metric.is_none_or(|asked| asked == metric),
                Options: "the model is for `metric` {}: leave out one of them",
                metric.name()
            );
            ensure!(
                dims == model_dims,
                "the frames have {dims} dimensions but the model takes {model_dims}: use a model for {dims}"
            );
            return Ok((method, metric, Some(model.clone())));
        }
        let metric = self.metric.unwrap_or(Metric::W1);
        let built_in = builtin::find(metric, dims)
            .map(ModelFile::from_bytes)
            .transpose()?;
        let (method, model) = match asked {
            Asked::Auto if built_in.is_none() || self.tunes_a_solver() => (Method::Exact, None),
            Asked::Auto | Asked::ProductNet if built_in.is_some() => (Method::ProductNet, built_in),
            Asked::Exact => (Method::Exact, None),
            Asked::Sinkhorn => (Method::Sinkhorn, None),
            Asked::Divergence => {
                bail!(Options: "a monitor takes no divergence: use `method` sinkhorn or exact")
            }
            _ => {
                bail!(Options: "`method` {asked} needs a `model` here: `cloudgap train {asked}` makes one")
            }
        };
        Ok((method, metric, model))
    }
}
