//! Any method, run by a device at the other end of a serial link.

use super::{Answer, Options, Placed, Residuals, Solve, Task};
use crate::cloud::{Cloud, Narrowed};
use crate::compare::{Method, Step, metric_name, prepared};
use crate::device::{Compared, Device};
use anyhow::{Context, Result, bail, ensure};
use cloudgap_core::Metric;
use cloudgap_core::link::{self, ModelInfo, ModelKind};
use cloudgap_core::transport::exact::OPTIMUM;
use std::sync::Mutex;

pub struct Remote<'a> {
    device: &'a Mutex<Device>,
    method: link::Method,
    name: &'static str,
    kind: Option<ModelKind>,
    tolerance: f32,
}

impl<'a> Remote<'a> {
    pub fn new(
        options: &Options,
        dims: usize,
        device: &'a Mutex<Device>,
    ) -> Result<(Self, Metric)> {
        let models = lock(device).description().models.clone();
        let model = choose_model(options, dims, &models)?;
        let metric = model.map(|model| model.metric).or(options.metric);
        let (metric, share) = (metric.unwrap_or(Metric::W1), options.share.unwrap_or(1.0));
        let stops = ["--tolerance", "--max-iterations"];
        let (method, name, taken) = match (model, options.method) {
            (Some(model), _) => {
                let stops = &stops[..2 * usize::from(model.kind != ModelKind::ProductNet)];
                let taken = [stops, &["--model"]].concat();
                (link::Method::Model(model.id), kind_name(model.kind), taken)
            }
            (None, Some(Method::Sinkhorn)) => {
                let (epsilon, taken) = (options.epsilon, [&stops[..], &["--epsilon"]].concat());
                let method = link::Method::Sinkhorn { metric, epsilon };
                (method, "sinkhorn", taken)
            }
            (None, _) if metric == Metric::Hausdorff => {
                let percentile = options.percentile.unwrap_or(100.0);
                let method = link::Method::Hausdorff { percentile };
                (method, "exact", vec!["--percentile"])
            }
            (None, _) => {
                let taken = [&stops[..], &["--share"]].concat();
                (link::Method::Exact { metric, share }, "exact", taken)
            }
        };
        options.allow_only(&format!("--method {name}"), &taken)?;
        let tolerance = match method {
            link::Method::Sinkhorn { .. } => super::sinkhorn::TOLERANCE,
            _ => OPTIMUM.tolerance,
        };
        let remote = Self {
            device,
            method,
            name,
            kind: model.map(|model| model.kind),
            tolerance,
        };
        Ok((remote, metric))
    }

    /// The most that a GPW map stretches an axis, if it standardises them.
    fn gain(&self) -> Option<f64> {
        match self.kind? {
            ModelKind::Gpw { gain, .. } => gain.map(f64::from),
            ModelKind::ProductNet => None,
        }
    }
}

/// What `--method` calls a kind of model.
pub fn kind_name(kind: ModelKind) -> &'static str {
    match kind {
        ModelKind::ProductNet => "productnet",
        ModelKind::Gpw { .. } => "gpw",
    }
}

fn choose_model(options: &Options, dims: usize, models: &[ModelInfo]) -> Result<Option<ModelInfo>> {
    let wanted = options.model.as_ref().map(|file| file.model().id());
    let asks_solver = [
        options.tolerance,
        options.epsilon,
        options.share,
        options.percentile,
    ]
    .iter()
    .any(Option::is_some)
        || options.max_iterations.is_some();
    let kind = match options.method {
        Some(Method::Divergence) => bail!("the firmware has no divergence: use --method sinkhorn"),
        Some(Method::Auto | Method::Exact | Method::Sinkhorn) => return Ok(None),
        None if asks_solver && wanted.is_none() => return Ok(None),
        method => method.map(|method| method.to_string()),
    };
    ensure!(
        wanted.is_none_or(|id| models.iter().any(|model| model.id == id)),
        "the device does not hold this model: send it with `cloudgap device upload`"
    );
    let fits = |model: &&ModelInfo| {
        model.dims as usize == dims
            && wanted.is_none_or(|id| id == model.id)
            && options.metric.is_none_or(|metric| metric == model.metric)
            && (kind.as_ref()).is_none_or(|kind| kind == kind_name(model.kind))
    };
    let model = models.iter().find(fits).copied();
    if kind.is_none() && wanted.is_none() {
        return Ok(model);
    }
    model.map(Some).with_context(|| {
        let metric = options
            .metric
            .map(|metric| format!(" and {}", metric_name(metric)));
        format!(
            "the device has no such model for {dims}-D clouds{}: upload one, or use --method exact",
            metric.unwrap_or_default()
        )
    })
}

impl Solve for Remote<'_> {
    fn is_learned(&self) -> bool {
        self.kind == Some(ModelKind::ProductNet)
    }

    fn has_residuals(&self) -> bool {
        false
    }

    fn step(&self) -> Option<Step> {
        self.gain().map(|_| Step::Standardise)
    }

    fn rounding(&self, placed: [&Placed; 2]) -> f64 {
        prepared::rounding(placed) * self.gain().unwrap_or(1.0)
    }

    fn solve(&self, task: &Task, _: Option<&mut Residuals>) -> Result<Answer> {
        let [a, b] = task
            .placed
            .map(|placed| as_sent(placed, self.kind.is_some()));
        let (a, b, stop) = (a?, b?, task.stop(self.tolerance));
        let mut answer = match lock(self.device).compare([&a, &b], self.method, stop)?.0 {
            Compared::Estimate(estimate) => Answer::estimated(estimate),
            Compared::Solution(solution) => Answer::solved(self.name, solution),
        };
        if let Some(ModelKind::Gpw { latent, .. }) = self.kind {
            (answer.latent, answer.iterations) = (Some(latent as usize), None);
        }
        let rounding = (a.rounding + b.rounding) * self.gain().unwrap_or(1.0);
        Ok(if rounding > 0.0 {
            answer.widened(rounding)
        } else {
            answer
        })
    }
}

/// A model may have a centre of its own, so its points go back to where they were read. The
/// rounding is what that adds.
fn as_sent(placed: &Placed, is_model: bool) -> Result<Narrowed> {
    let mut sent = placed.points().clone();
    sent.rounding = 0.0;
    if is_model && placed.origin.iter().any(|&axis| axis != 0.0) {
        let values = sent.coordinates.iter().zip(placed.origin.iter().cycle());
        let values = values.map(|(&value, origin)| f64::from(value) + origin);
        let restored = Cloud::new(sent.dims, values.collect(), None)?.narrow(&vec![0.0; sent.dims]);
        (sent.coordinates, sent.rounding) = (restored.coordinates, restored.rounding);
    }
    Ok(sent)
}

fn lock(device: &Mutex<Device>) -> std::sync::MutexGuard<'_, Device> {
    device.lock().expect("no thread panics while it talks")
}
