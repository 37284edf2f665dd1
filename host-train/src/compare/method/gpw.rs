//! GPW: the distance after a non-expansive map, which is a model's or is fitted to the pair.

use super::{Answer, Options, Placed, Residuals, Solve, Task};
use crate::compare::{Explanation, Step};
use crate::error::{Result, ensure};
use crate::gpw::{Projected, Projector};
use crate::solve;
#[cfg(feature = "train")]
use crate::train::gpw as fit;
use cloudgap_core::transport::Stop;
use cloudgap_core::{Gpw, Metric};

pub enum Projection<'a> {
    Trained(Box<Gpw<'a>>),
    #[cfg(feature = "train")]
    Fitted(fit::Options),
}

impl<'a> Projection<'a> {
    /// Sets `metric` to the model's, or by default to W2.
    pub fn new(options: &'a Options, metric: &mut Metric) -> Result<Self> {
        let Some(model) = &options.model else {
            *metric = options.metric.unwrap_or(Metric::W2);
            return Self::fitted(options, *metric);
        };
        let map = model.gpw()?;
        *metric = map.settings().metric;
        ensure!(
            options.metric.is_none_or(|asked| asked == *metric),
            Options: "the model bounds {}: leave `metric` out, or train a model for the other",
            metric.name(),
        );
        Ok(Self::Trained(Box::new(map)))
    }

    #[cfg(feature = "train")]
    fn fitted(options: &Options, metric: Metric) -> Result<Self> {
        let fitting = fit::Options {
            metric,
            arch: options.arch.unwrap_or_default(),
            latent: options.latent,
            standardise: options.standardise,
            hardware: options.hardware.unwrap_or_default(),
            seed: options.seed,
            ..fit::Options::default()
        };
        fitting.check().map(|()| Self::Fitted(fitting))
    }

    #[cfg(not(feature = "train"))]
    fn fitted(_: &Options, _: Metric) -> Result<Self> {
        crate::error::bail!(
            Options: "fitting a GPW map to each pair needs the cargo feature \"train\": turn that on, \
             or give a trained map with `model`"
        )
    }

    /// Solves the task, and hands the map and both projections to `then`.
    fn run<T>(
        &self,
        task: &Task,
        then: impl FnOnce(&Projector, [&Projected; 2]) -> Result<T>,
    ) -> Result<(Answer, T)> {
        #[cfg(feature = "train")]
        let (file, fitted);
        let (map, projected) = match self {
            Self::Trained(map) => {
                let map = Projector::new(**map, &task.placed[0].origin)?;
                let [a, b] = task.placed.map(|placed| projected_once(&map, placed));
                (map, [a?, b?])
            }
            #[cfg(feature = "train")]
            Self::Fitted(options) => {
                let clouds = task.placed.map(Placed::points);
                file = fit::fit_pair(clouds, options)?.export()?;
                let map = Projector::new(file.gpw()?, &vec![0.0; clouds[0].dims])?;
                fitted = [map.project(clouds[0])?, map.project(clouds[1])?];
                (map, fitted.each_ref())
            }
        };
        // A threshold is about the distance in all the dimensions, so it cannot stop this solve.
        let stop = Stop {
            threshold: None,
            ..task.stop(solve::TOLERANCE)
        };
        let answer = Answer {
            iterations: None,
            latent: Some(map.core().shape().latent),
            ..Answer::solved("gpw", map.distance(projected, stop)?)
        };
        let rounded = task.placed.into_iter().filter_map(Placed::rounded);
        let rounding = rounded.fold(0.0, |sum, points| sum + map.rounding(points));
        Ok((answer.widened(rounding), then(&map, projected)?))
    }
}

/// A cloud keeps its projection for its other pairs.
fn projected_once<'p>(map: &Projector, placed: &'p Placed) -> Result<&'p Projected> {
    if let Some(projected) = placed.projection.get() {
        return Ok(projected);
    }
    let projected = map.project_view(placed.view()?)?;
    Ok(placed.projection.get_or_init(|| projected))
}

impl Solve for Projection<'_> {
    fn solve(&self, task: &Task, _: Option<&mut Residuals>) -> Result<Answer> {
        Ok(self.run(task, |_, _| Ok(()))?.0)
    }

    #[cfg(not(feature = "train"))]
    fn explain(&self, _: &Task) -> Result<(Answer, Option<Explanation>)> {
        crate::error::bail!(Options: "explaining a GPW distance needs the cargo feature \"train\"")
    }

    #[cfg(feature = "train")]
    fn explain(&self, task: &Task) -> Result<(Answer, Option<Explanation>)> {
        self.run(task, |map, projected| {
            let clouds = task.placed.map(Placed::points);
            Ok(Some(Explanation {
                shares: fit::attribution(map, clouds, task.options.seed)?,
                clouds: projected.map(|projected| projected.points.clone()),
            }))
        })
    }

    fn step(&self) -> Option<Step> {
        let has_gains = match self {
            Self::Trained(map) => map.gains().is_some(),
            #[cfg(feature = "train")]
            Self::Fitted(options) => options.standardise,
        };
        has_gains.then_some(Step::Standardise)
    }

    /// Its bounds allow for that themselves, since the gains decide how much it matters.
    fn rounding(&self, _: [&Placed; 2]) -> f64 {
        0.0
    }
}
