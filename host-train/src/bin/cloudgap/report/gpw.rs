//! Describing a GPW map and its scores, for `info`, `train` and `eval`.

use super::Rows;
use super::model::{ESTIMATED, in_time, joined, kind_name, subsampling_note, widths};
use cloudgap::gpw::{Cost, Record, Score};
use cloudgap_core::Gpw;
use cloudgap_core::kernel::dense::Activation;
use serde::Serialize;
use std::fmt;
use std::path::Path;

/// The window that a map's memory is quoted for.
const QUOTED_READINGS: usize = 64;

#[derive(Serialize)]
pub struct MapReport {
    file: String,
    kind: &'static str,
    metric: &'static str,
    dims: usize,
    latent: usize,
    standardised: bool,
    layers: Vec<usize>,
    form: &'static str,
    /// The most that rounding can take from the lower bound, for points at the training radius.
    rounding: f32,
    #[serde(flatten)]
    record: Option<Record>,
    #[serde(flatten)]
    cost: Cost,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scores: Vec<Score>,
}

impl MapReport {
    pub fn new(path: &Path, map: &Gpw) -> Self {
        let settings = map.settings();
        let first = map.layers().layers().next();
        Self {
            file: path.display().to_string(),
            kind: "gpw",
            metric: settings.metric.name(),
            dims: map.shape().dims,
            latent: map.shape().latent,
            standardised: map.gains().is_some(),
            layers: widths(map.layers()),
            form: match first.map(|layer| layer.form().activation) {
                Some(Activation::MaxMin) => "max/min",
                Some(Activation::Relu | Activation::LeakyRelu) => "ReLU",
                _ => "linear",
            },
            rounding: 2.0 * settings.rounding.at(settings.radius),
            record: Record::of(map),
            cost: Cost::of(map, QUOTED_READINGS),
            scores: Vec::new(),
        }
    }
}

impl fmt::Display for MapReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (metric, dims, latent, cost) = (self.metric, self.dims, self.latent, &self.cost);
        let features = match self.standardised {
            true => "standardised features",
            false => "features",
        };
        let model = format!("GPW for {metric}, from {dims} {features} to {latent}");
        let layers = format!("{}, {}", joined(&self.layers), self.form);
        let mut rows = Rows::under(&self.file);
        rows.add("model", model);
        rows.add("layers", layers);
        if let Some(record) = &self.record {
            let (clouds, sizes) = (record.training_clouds, subsampling_note(record.subsampled));
            let scored = match record.validation_clouds {
                0 => "those same clouds, since they are too few to hold any out".to_owned(),
                held => format!("{held} held-out clouds"),
            };
            let keeps = format!("{:.3} of the cost on {scored}", record.kept);
            rows.add("trained", format!("on {clouds} clouds{sizes}"));
            rows.add("keeps", keeps);
        }
        let rounding = cloudgap::text::rounded(self.rounding.into(), 2);
        let rounding = format!("takes about {rounding} from the lower bound");
        let ram = format!(
            "{} bytes for each window of {} readings, and about {} of workspace to compare two",
            cost.window_bytes, cost.readings, cost.workspace_bytes
        );
        let reading = format!("{}, {ESTIMATED}", in_time(cost.reading_cycles));
        rows.add("rounding", rounding);
        rows.add("flash", format!("{} bytes, and the code", cost.flash_bytes));
        rows.add("RAM", ram);
        rows.add("reading", reading);
        if !self.scores.is_empty() {
            rows.text += &format!("\n{}", score_table(&self.scores));
        }
        f.write_str(&rows.text)
    }
}

pub fn score_table(scores: &[Score]) -> String {
    let mut table = format!("{:47}mean relative error of\n", "");
    table += "pairs               count  cost kept  Spearman  the map  means alone\n";
    for score in scores {
        let name = kind_name(score.kind);
        let spearman = score.spearman.map_or("-".into(), |rho| format!("{rho:.4}"));
        table += &format!(
            "{name:<18}{:>7}{:>11.4}{spearman:>10}{:>9.4}{:>13.4}\n",
            score.pairs, score.kept, score.error, score.mean_gap_error
        );
    }
    table
}
