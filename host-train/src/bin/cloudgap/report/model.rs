//! Describing a model and its scores, for `info`, `train`, `eval` and `demo`.

use super::Rows;
use cloudgap::error::Result;
use cloudgap::eval::Score;
use cloudgap::model::{Cost, ModelFile, Record, Sizes};
use cloudgap::pairs::Kind;
use cloudgap_core::kernel::dense::Stack;
use cloudgap_core::productnet::{Design, Frame};
use serde::Serialize;
use std::fmt;
use std::path::Path;

/// The cloud size that a sketch's cost is quoted for.
const QUOTED_POINTS: usize = 200;
/// An STM32F405's clock, in cycles a millisecond.
const CYCLES_PER_MS: f64 = 168e3;
pub const ESTIMATED: &str = "estimated for a 168 MHz Cortex-M4F";

#[derive(Serialize)]
pub struct ModelReport {
    pub file: String,
    kind: &'static str,
    arch: &'static str,
    metric: &'static str,
    dims: usize,
    frame: &'static str,
    precision: &'static str,
    encoder: Vec<usize>,
    trunk: Vec<usize>,
    head: Vec<usize>,
    #[serde(flatten)]
    record: Option<Record>,
    #[serde(flatten)]
    cost: Cost,
    sketch_200_cycles: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scores: Vec<Score>,
}

impl ModelReport {
    pub fn new(path: &Path, file: &ModelFile) -> Result<Self> {
        let net = file.productnet()?;
        let cost = Cost::of(&net);
        Ok(Self {
            file: path.display().to_string(),
            kind: "productnet",
            arch: match net.settings().design {
                Design::Default => "default",
                Design::Paper => "paper",
                Design::Siamese => "siamese",
            },
            metric: net.settings().metric.name(),
            dims: net.shape().dims,
            frame: match net.settings().frame {
                Frame::Own => "own",
                _ => "fixed",
            },
            precision: if net.is_quantised() { "i16" } else { "f32" },
            encoder: widths(net.encoder()),
            trunk: net.cloud_layers().next().map_or(Vec::new(), widths),
            head: net.pair_layers().last().map_or(Vec::new(), widths),
            record: file.record(),
            cost,
            sketch_200_cycles: cost.sketch_cycles(QUOTED_POINTS),
            scores: Vec::new(),
        })
    }
}

impl fmt::Display for ModelReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (cost, precision) = (&self.cost, self.precision);
        let [encoder, trunk, head] = [&self.encoder, &self.trunk, &self.head].map(|w| joined(w));
        let head = if head.is_empty() { "none" } else { &head };
        let model = format!(
            "ProductNet ({}) for {} in {}-D; {} frame; {precision} weights",
            self.arch, self.metric, self.dims, self.frame
        );
        let layers = format!("{encoder} a point, {trunk} a cloud, {head} a pair");
        let mut rows = Rows::under(&self.file);
        rows.add("model", model);
        rows.add("layers", layers);
        if let Some(record) = &self.record {
            let (labels, clouds) = (record.labels, record.training_clouds);
            let sizes = subsampling_note(record.subsampled);
            let trained = format!("on {labels} exact distances from {clouds} clouds{sizes}");
            let held = record.validation_clouds;
            let mut error = format!("{:.4} on {held} held-out clouds", record.error);
            if precision != "f32" {
                error += &format!(" ({:.4} before quantising)", record.float_error);
            }
            rows.add("trained", trained);
            rows.add("error", error);
        }
        let (model, code) = (cost.flash_bytes, Cost::CODE_BYTES);
        let ram = format!(
            "{} bytes of workspace ({} words), and {} for each sketch",
            cost.workspace_bytes, cost.workspace_words, cost.sketch_bytes
        );
        let sketch = in_time(self.sketch_200_cycles);
        let sketch = format!("{sketch} for {QUOTED_POINTS} points, {ESTIMATED}");
        let flash = format!("{model} bytes, and at most {code} of code");
        rows.add("flash", flash);
        rows.add("RAM", ram);
        rows.add("sketch", sketch);
        rows.add("pair", in_time(cost.pair_cycles));
        if !self.scores.is_empty() {
            rows.text += &format!("\n{}", score_table(&self.scores));
        }
        f.write_str(&rows.text)
    }
}

pub fn subsampling_note(sizes: Option<Sizes>) -> String {
    sizes.map_or(String::new(), |n| format!(", subsampled to {n} points"))
}

pub fn joined(widths: &[usize]) -> String {
    Vec::from_iter(widths.iter().map(usize::to_string)).join("-")
}

pub fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Random | Kind::Mixed => "random",
        Kind::Consecutive => "consecutive clouds",
        Kind::Resampled => "two samples of a cloud",
        Kind::Jittered => "a copy jittered by 1%",
    }
}

/// A stack's inputs, and each layer's outputs.
pub fn widths(stack: Stack) -> Vec<usize> {
    let outputs = stack.layers().map(|layer| layer.form().outputs.into());
    [stack.inputs()].into_iter().chain(outputs).collect()
}

pub fn in_time(cycles: usize) -> String {
    format!("{cycles} cycles ({:.2} ms)", cycles as f64 / CYCLES_PER_MS)
}

pub fn score_table(scores: &[Score]) -> String {
    let mut table = format!("{:34}mean relative error of the\n", "");
    table += "pairs                    count    model  constant  lower bound  in likely range  unfamiliar\n";
    for score in scores {
        let name = kind_name(score.kind);
        let (covered, unfamiliar) = (100.0 * score.covered, 100.0 * score.unfamiliar);
        table += &format!(
            "{name:<23}{:>7}{:>9.4}{:>10.4}{:>13.4}{covered:>16.1}%{unfamiliar:>11.1}%\n",
            score.pairs, score.error, score.constant_error, score.lower_bound_error
        );
    }
    table
}
