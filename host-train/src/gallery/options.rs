//! The choices for enrolling and for searching.

use crate::Cloud;
use crate::error::{Result, ensure};
use crate::model::ModelFile;
use cloudgap_core::gallery::{self, Settings, Solve, yaw};
use cloudgap_core::prepare::Recipe;
use cloudgap_core::{Metric, transport};
use std::collections::BTreeSet;

/// The choices for [`enrol`](super::enrol).
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// By default the existing gallery's, or the model's, or W1.
    pub metric: Option<Metric>,
    /// The preprocessing of references and queries. An existing gallery keeps its own.
    pub recipe: Recipe,
    /// The ProductNet that ranks references before they are solved for.
    pub screening: Screening,
    /// The distance beyond which searches find no match. Infinity removes the gallery's.
    pub threshold: Option<f32>,
    /// Start afresh, in place of an existing gallery.
    pub replace: bool,
    /// Keep the intact references of a damaged gallery.
    pub salvage: bool,
    /// The references to remove before any are added.
    pub remove: Removal,
    /// Called before waiting for another enrolment in the same folder.
    pub on_wait: Option<fn()>,
    #[doc(hidden)]
    pub _non_exhaustive: crate::NonExhaustive,
}

impl Options {
    /// For a new gallery of clouds like `sample`. It has the `usual` metric unless one was asked for.
    pub(super) fn settings(&self, sample: &Cloud, usual: Metric) -> Result<Settings> {
        let mut settings = Settings::new(sample.dims().try_into()?, self.metric.unwrap_or(usual));
        settings.recipe = self.recipe;
        Ok(settings)
    }

    /// Whether an existing gallery has the metric and the preprocessing that were asked for.
    pub(super) fn agree_with(&self, settings: &Settings) -> bool {
        self.metric.is_none_or(|metric| metric == settings.metric)
            && self.recipe.agrees_with(&settings.recipe)
    }
}

/// Which model a gallery carries.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Screening {
    /// An existing gallery's own, or else the built-in one if it fits.
    #[default]
    Auto,
    /// No model: a solver searches alone.
    None,
    /// This ProductNet.
    Model(ModelFile),
    /// One that is trained on the gallery's own references.
    #[cfg(feature = "train")]
    Train {
        /// The network's size.
        preset: crate::network::Preset,
        /// Scales the training time. 1 is usual.
        effort: f64,
    },
}

/// References to remove. Each index and each label must match at least one.
#[derive(Clone, Debug, Default)]
pub struct Removal {
    /// Those with these indices.
    pub indices: BTreeSet<u32>,
    /// Those with these labels.
    pub labels: Vec<String>,
}

impl Removal {
    pub(super) fn is_empty(&self) -> bool {
        self.indices.is_empty() && self.labels.is_empty()
    }

    pub(super) fn picks(&self, index: u32, label: &str) -> bool {
        self.indices.contains(&index) || self.labels.iter().any(|own| own == label)
    }

    pub(super) fn check<'a>(
        &self,
        held: impl Iterator<Item = (u32, &'a str)> + Clone,
    ) -> Result<()> {
        for &index in &self.indices {
            let is_held = held.clone().any(|held| held.0 == index);
            ensure!(is_held, Options: "the gallery has no reference {index}, so nothing was changed");
        }
        for label in &self.labels {
            let is_held = held.clone().any(|held| held.1 == label);
            ensure!(is_held, Options: "no reference has the label {label:?}, so nothing was changed");
        }
        Ok(())
    }
}

/// The choices for a search. The default finds the five nearest references, exactly.
#[derive(Clone, Debug)]
pub struct SearchOptions {
    /// How many matches to give.
    pub top: usize,
    /// The distance beyond which there is no match: by default the gallery's, and infinity for none.
    pub threshold: Option<f32>,
    /// The most references to solve for. A search that needs more is undecided.
    pub solves: Option<u32>,
    /// With `yaw`, try every yaw step of every reference, and not only those that the model picks.
    pub exhaustive: bool,
    /// Search over the query's rotation about the z axis too.
    pub yaw: bool,
    /// How many evenly spaced yaw steps that search starts from.
    pub turns: u16,
    /// The fraction of the mass to match. For Hausdorff it is the percentile, over 100.
    pub share: Option<f32>,
    /// The percentile that Hausdorff takes in place of the farthest point.
    pub percentile: Option<f32>,
    /// Stop a solve when its interval's width, over its upper end, is this small.
    pub tolerance: Option<f32>,
    /// Stop a solve after this many pivots.
    pub max_iterations: Option<u32>,
    /// The model that sketched a gallery which does not carry it. A device uses its own.
    pub model: Option<ModelFile>,
    #[doc(hidden)]
    pub _non_exhaustive: crate::NonExhaustive,
}

impl Default for SearchOptions {
    fn default() -> Self {
        Self {
            top: 5,
            threshold: None,
            solves: None,
            exhaustive: false,
            yaw: false,
            turns: yaw::TURNS,
            share: None,
            percentile: None,
            tolerance: None,
            max_iterations: None,
            model: None,
            _non_exhaustive: Default::default(),
        }
    }
}

impl SearchOptions {
    /// A gallery's `own` options, as these change them.
    pub(super) fn resolve(
        &self,
        own: gallery::Options,
        metric: Metric,
    ) -> Result<gallery::Options> {
        if let Some(percentile) = self.percentile {
            let is_hausdorff = metric == Metric::Hausdorff;
            ensure!(is_hausdorff, Options: "`percentile` is for a hausdorff gallery: for w1 and w2, use `share`");
            ensure!(self.share.is_none(), Options: "give only one of `share` and `percentile`");
            ensure!(
                percentile > 0.0 && percentile <= 100.0,
                transport::Error::Percentile
            );
        }
        let shortlist = |solves| gallery::Options::screened(solves).shortlist;
        let twice_top = u32::try_from(self.top).map_or(u32::MAX, |top| top.saturating_mul(2));
        let share = self.share.or(self.percentile.map(|value| value / 100.0));
        Ok(gallery::Options {
            solves: self.solves.unwrap_or(u32::MAX),
            shortlist: (self.solves).map_or(own.shortlist.max(shortlist(twice_top)), shortlist),
            exhaustive: self.exhaustive || own.exhaustive,
            threshold: (self.threshold.or(own.threshold)).filter(|&limit| limit != f32::INFINITY),
            turns: if self.yaw { self.turns } else { 0 },
            solve: Solve {
                share: share.unwrap_or(1.0),
                tolerance: self.tolerance.unwrap_or(Solve::EXACT.tolerance),
                max_iterations: self.max_iterations.unwrap_or(u32::MAX),
            },
        })
    }
}
