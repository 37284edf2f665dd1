//! Any method, run by a device at the other end of a serial link.

use super::{Answer, Options, Placed, Residuals, Solve, Task};
use crate::cloud::Narrowed;
use crate::compare::{Method, Step, prepared};
use crate::device::{Compared, Device};
use crate::error::{Result, bail, ensure, error};
use cloudgap_core::Metric;
use cloudgap_core::link::{self, ModelInfo, ModelKind};
use cloudgap_core::method::{self, Distance};
use cloudgap_core::model::Model;
use cloudgap_core::productnet::builtin;
use std::sync::{Arc, Mutex};

pub struct Remote {
    device: Arc<Mutex<Device>>,
    method: link::Method,
    name: &'static str,
    kind: Option<ModelKind>,
    solver: method::Method,
    /// Whether the model measures points from a centre of its own.
    has_centre: bool,
}

impl Remote {
    pub fn new(
        options: &Options,
        dims: usize,
        device: Arc<Mutex<Device>>,
    ) -> Result<(Self, Metric)> {
        options.choice()?;
        let models = lock(&device).description().models.clone();
        let model = choose_model(options, dims, &models)?;
        let metric = model.map(|model| model.metric).or(options.metric);
        let metric = metric.unwrap_or(Metric::W1);
        let solver = options.solver();
        let name = model.map_or(super::solver::name(&solver), |model| kind_name(model.kind));
        let method = model.map(|model| link::Method::Model(model.id));
        let Some(method) = method.or(link::Method::for_solver(solver)) else {
            bail!(Options: "`share` does not apply to `method` {name} on a device: use `method` exact")
        };
        let remote = Self {
            device,
            method,
            name,
            kind: model.map(|model| model.kind),
            solver,
            has_centre: (options.model.as_ref())
                .is_some_and(|file| !file.productnet().is_ok_and(|net| net.centre().is_none())),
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

/// What `method` calls a kind of model.
pub fn kind_name(kind: ModelKind) -> &'static str {
    match kind {
        ModelKind::ProductNet => "productnet",
        ModelKind::Gpw { .. } => "gpw",
    }
}

/// The model that the host would use, if any. Whatever else the device holds plays no part.
fn choose_model(options: &Options, dims: usize, models: &[ModelInfo]) -> Result<Option<ModelInfo>> {
    let method = options.chosen_method();
    let held = |model: Model| models.iter().find(|held| held.id == model.id()).copied();
    let model = match (method, &options.model) {
        (Method::Divergence, _) => {
            bail!(Options: "the firmware has no divergence: use `method` sinkhorn")
        }
        (Method::Auto | Method::Exact | Method::Sinkhorn, _) => return Ok(None),
        (_, Some(file)) => held(file.model()).ok_or(error!(
            Device: "the device does not hold this model: send it with `cloudgap device upload`"
        ))?,
        (Method::Gpw, None) => bail!(
            Options: "a device cannot fit a map: upload one from `train gpw`, and give it with `model`"
        ),
        (Method::ProductNet, None) => {
            let metric = options.metric.unwrap_or(Metric::W1);
            let built_in = builtin::find(metric, dims).map(Model::from_bytes);
            built_in.transpose()?.and_then(held).ok_or(error!(
                Device: "the device has no built-in model for {} in {dims}-D: upload a model, and give \
                 it with `model`",
                metric.name()
            ))?
        }
    };
    let kind = kind_name(model.kind);
    ensure!(
        method.to_string() == kind,
        Options: "the model is for `method` {kind}: leave out one of them"
    );
    ensure!(
        options.metric.is_none_or(|asked| asked == model.metric),
        Options: "the model is for `metric` {}: leave out one of them",
        model.metric.name()
    );
    Ok(Some(model))
}

impl Solve for Remote {
    fn tolerance(&self) -> Option<f32> {
        self.solver.tolerance().filter(|_| self.kind.is_none())
    }

    fn is_learned(&self) -> bool {
        self.kind == Some(ModelKind::ProductNet)
    }

    fn step(&self) -> Option<Step> {
        self.gain().map(|_| Step::Standardise)
    }

    fn rounding(&self, placed: [&Placed; 2]) -> f64 {
        prepared::rounding(placed) * self.gain().unwrap_or(1.0)
    }

    fn solve(&self, task: &Task, _: Option<&mut Residuals>) -> Result<Answer> {
        let [a, b] = task.placed.map(|placed| as_sent(placed, self.has_centre));
        let stop = task.stop(self.solver.stop().tolerance);
        let mut answer = match lock(&self.device).compare([&a, &b], self.method, stop)?.0 {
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

/// A model with a centre of its own needs the points in their original coordinates. The result's
/// rounding is only what moving them back adds.
fn as_sent(placed: &Placed, has_centre: bool) -> Narrowed {
    if has_centre && placed.origin.iter().any(|&axis| axis != 0.0) {
        return (placed.points().widen(&placed.origin)).narrow(&vec![0.0; placed.dims()]);
    }
    Narrowed {
        rounding: 0.0,
        ..placed.points().clone()
    }
}

fn lock(device: &Mutex<Device>) -> std::sync::MutexGuard<'_, Device> {
    device.lock().expect("no thread panics while it talks")
}
