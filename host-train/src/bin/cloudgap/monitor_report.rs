//! What `info` and `calibrate` say about a monitor.

use cloudgap::text::{number, rounded};
use cloudgap::{monitor, prepare};
use cloudgap_core::memory::Word;
use cloudgap_core::monitor::{Monitor, Settings};
use serde::Serialize;
use std::fmt;
use std::num::NonZeroU32;
use std::path::Path;

#[derive(Serialize)]
pub struct MonitorReport {
    file: String,
    kind: &'static str,
    dims: u16,
    metric: &'static str,
    method: &'static str,
    /// The id of the model that it carries.
    model: Option<String>,
    reference_points: usize,
    steps: Vec<String>,
    slide: Option<NonZeroU32>,
    window: Option<NonZeroU32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    origin: Vec<f64>,
    frames: u32,
    noise_mean: f32,
    noise_deviation: f32,
    threshold: f32,
    false_alarms: f32,
    debounce: u16,
    clear: u16,
    /// Distances above this add up to drift.
    drift_level: Option<f32>,
    blind_frames: u32,
    bytes: usize,
    /// On a microcontroller, for frames of `workspace_points`. Unknown without its model.
    workspace_bytes: Option<usize>,
    workspace_points: usize,
}

/// What changes the question that a monitor's distances answer.
pub fn steps(settings: &Settings) -> Vec<String> {
    use cloudgap::compare::Step;
    let part = match settings.metric {
        cloudgap_core::Metric::Hausdorff => {
            Step::Percentile((1e4 * settings.share).round() / 100.0)
        }
        _ => Step::Share(settings.share),
    };
    let mut steps = prepare::step_names(&settings.recipe);
    steps.extend((settings.share < 1.0).then(|| part.to_string()));
    steps
}

/// The [`steps`] of a frame that has too few points to be reduced.
pub fn steps_within_limit(settings: &Settings) -> Vec<String> {
    let mut unlimited = *settings;
    unlimited.recipe.points = None;
    steps(&unlimited)
}

impl MonitorReport {
    pub fn new(path: &Path, monitor: &Monitor) -> Self {
        let (settings, noise) = (monitor.settings(), monitor.noise());
        let points = monitor::usual_points(monitor);
        let words = monitor.sizes(points).map(|sizes| sizes.device_words()[0]);
        let origin = settings.origin.into_iter().take(settings.dims.into());
        Self {
            file: path.display().to_string(),
            kind: "monitor",
            dims: settings.dims,
            metric: settings.metric.name(),
            method: monitor::method_name(settings.method),
            model: monitor.model().map(|model| format!("{:08x}", model.id())),
            reference_points: monitor.reference().count(),
            steps: steps(settings),
            slide: settings.window,
            window: settings.batch,
            origin: origin.filter(|_| settings.has_origin()).collect(),
            frames: noise.frames,
            noise_mean: noise.mean,
            noise_deviation: noise.deviation,
            threshold: noise.threshold,
            false_alarms: settings.rule.false_alarms,
            debounce: settings.rule.raise,
            clear: settings.rule.clear,
            drift_level: settings.rule.slack.map(|_| noise.drift_level),
            blind_frames: noise.blind_frames,
            bytes: monitor.file().bytes(),
            workspace_bytes: words.ok().map(|words| words * size_of::<Word>()),
            workspace_points: points,
        }
    }
}

impl fmt::Display for MonitorReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}", self.file)?;
        let mut row = |name: &str, value: String| writeln!(f, "  {name:<9} {value}");
        let Self {
            metric,
            method,
            reference_points,
            dims,
            frames,
            debounce,
            clear,
            ..
        } = self;
        let short = |value: f32| rounded(value.into(), 3);
        row(
            "monitor",
            format!(
                "{metric} by {method}, from a reference of {reference_points} points in {dims}-D"
            ),
        )?;
        if let Some(id) = &self.model {
            row("model", format!("{id}, in the file"))?;
        }
        if let Some(rows) = self.window {
            row(
                "window",
                format!("tables are cut into frames of {rows} rows"),
            )?;
        }
        if let Some(points) = self.slide {
            row("slide", format!("the latest {points} points"))?;
        }
        for step in &self.steps {
            row("step", step.clone())?;
        }
        if !self.origin.is_empty() {
            row(
                "origin",
                format!(
                    "{:?}, which the monitor subtracts from each frame",
                    self.origin
                ),
            )?;
        }
        let (mean, deviation) = (short(self.noise_mean), short(self.noise_deviation));
        row(
            "noise",
            format!("{mean} ± {deviation}, from {frames} frames"),
        )?;
        let (threshold, percent) = (number(self.threshold), short(100.0 * self.false_alarms));
        row(
            "threshold",
            format!("{threshold}, which {percent}% of normal frames pass"),
        )?;
        row(
            "alarm",
            format!("on after {debounce} in a row over it, off after {clear} within it"),
        )?;
        let drift = self
            .drift_level
            .map(|level| format!("distances above {} add up", short(level)));
        row("drift", drift.unwrap_or("off".to_owned()))?;
        row(
            "blind",
            format!("after {} empty frames in a row", self.blind_frames),
        )?;
        row("flash", format!("{} bytes", self.bytes))?;
        match self.workspace_bytes {
            Some(bytes) => row(
                "RAM",
                format!(
                    "{bytes} bytes, for frames of up to {} points",
                    self.workspace_points
                ),
            ),
            None => row("model", "not in the file".to_owned()),
        }
    }
}
