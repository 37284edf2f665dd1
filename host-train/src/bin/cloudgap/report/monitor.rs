//! What `info` and `calibrate` say about a monitor.

use super::Rows;
use cloudgap::monitor;
use cloudgap::text::{number, rounded};
use cloudgap_core::memory::Word;
use cloudgap_core::monitor::Monitor;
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
            steps: monitor::steps(settings),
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
        let mut rows = Rows::under(&self.file);
        let short = |value: f32| rounded(value.into(), 3);
        let (metric, method, dims) = (self.metric, self.method, self.dims);
        let points = self.reference_points;
        let reference = format!("a reference of {points} points in {dims}-D");
        rows.add("monitor", format!("{metric} by {method}, from {reference}"));
        let model = self.model.as_ref().map(|id| format!("{id}, in the file"));
        rows.each("model", model);
        let window = |count| format!("tables are cut into frames of {count} rows");
        rows.each("window", self.window.map(window));
        let slide = |points| format!("the latest {points} points");
        rows.each("slide", self.slide.map(slide));
        rows.each("step", &self.steps);
        if !self.origin.is_empty() {
            let effect = "which the monitor subtracts from each frame";
            rows.add("origin", format!("{:?}, {effect}", self.origin));
        }
        let (mean, deviation) = (short(self.noise_mean), short(self.noise_deviation));
        let noise = format!("{mean} ± {deviation}, from {} frames", self.frames);
        rows.add("noise", noise);
        let (threshold, percent) = (number(self.threshold), short(100.0 * self.false_alarms));
        let threshold = format!("{threshold}, which {percent}% of normal frames pass");
        rows.add("threshold", threshold);
        let (raise, clear) = (self.debounce, self.clear);
        let alarm = format!("on after {raise} in a row over it, off after {clear} within it");
        rows.add("alarm", alarm);
        let drift = |level| format!("distances above {} add up", short(level));
        rows.add("drift", self.drift_level.map_or("off".to_owned(), drift));
        let blind = format!("after {} empty frames in a row", self.blind_frames);
        rows.add("blind", blind);
        rows.add("flash", format!("{} bytes", self.bytes));
        let frames = format!("frames of up to {} points", self.workspace_points);
        match self.workspace_bytes {
            Some(bytes) => rows.add("RAM", format!("{bytes} bytes, for {frames}")),
            None => rows.add("model", "not in the file"),
        }
        f.write_str(&rows.text)
    }
}
