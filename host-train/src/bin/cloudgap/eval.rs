//! `cloudgap eval`: a model's error against exact distances.

use super::input::InputArgs;
use super::output::{Output, Worded};
use crate::report;
use crate::status::Status;
use cloudgap::error::{Result, ensure};
use cloudgap::model::{ModelFile, Sizes};
use cloudgap::pairs::Corpus;
use cloudgap::save::{Contents, Targets};
use cloudgap::{eval, gpw, plot};
use serde::Serialize;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  cloudgap eval shapes.cgm test.npy                     at the sizes that it was trained on
  cloudgap eval shapes.cgm test.npy --points 400..600   at others
  cloudgap eval shapes.cgm test.npy --plot errors.svg
  cloudgap eval rooms.cgm 'log.npz#2000..2500' --json";

/// Measure a model's error against exact distances, beside trivial baselines
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The model
    model: PathBuf,
    /// Clouds that it was not trained on: files, folders, or FILE#A..B
    #[arg(required = true)]
    set: Vec<PathBuf>,
    /// Subsample each cloud to N or MIN..MAX points [default: as in training]
    #[arg(long, value_name = "N")]
    points: Option<Sizes>,
    /// Random pairs to draw; each close kind of pair gets a quarter as many
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pairs: u32,
    /// Draw the loss curve, the errors and the worst pairs on one sheet
    #[arg(long, value_name = "OUT.svg")]
    plot: Option<PathBuf>,
    /// The seed of the draws
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(Serialize)]
struct Report<'a, S> {
    model: String,
    clouds: usize,
    subsampled: Option<Sizes>,
    #[serde(flatten)]
    random: &'a S,
    scores: &'a [S],
}

pub fn run(args: Args, output: Output) -> Result<Status> {
    let file = ModelFile::load(&args.model)?;
    let inputs = args.set.iter().chain([&args.model]);
    let plot = args.plot.as_deref();
    Targets::new(&[("--plot", plot, Contents::Figure)], inputs)?;
    let read = |dims, trained_at: Option<Sizes>| {
        let sizes = args.points.or(trained_at);
        let corpus = super::corpus::read(&args.set, &args.input, Some(dims), sizes, args.seed)?;
        file.check_columns(corpus.column_hashes()).map(|()| corpus)
    };
    if file.is_gpw() {
        ensure!(
            args.plot.is_none(),
            "--plot draws a ProductNet's errors: to see what a GPW map does, use `compare --plot`"
        );
        let map = file.gpw()?;
        let trained_at = gpw::Record::of(&map).and_then(|record| record.subsampled);
        let corpus = read(map.shape().dims, trained_at)?;
        let scores = gpw::evaluate(map, &corpus, args.pairs as usize, args.seed)?;
        let table = report::gpw::score_table(&scores);
        output.print(&summary(&args, &corpus, &scores, scores[0].error, table))?;
    } else {
        let (net, record) = (file.productnet()?, file.record());
        let trained_at = record.as_ref().and_then(|record| record.subsampled);
        let corpus = read(net.shape().dims, trained_at)?;
        let evaluation = eval::evaluate(&net, &corpus, args.pairs as usize, args.seed)?;
        if let Some(path) = &args.plot {
            let history = record.map_or(Vec::new(), |record| record.history);
            plot::sheet(&args.model.to_string_lossy(), &history, &evaluation).save(path)?;
        }
        let scores = evaluation.scores;
        let table = report::model::score_table(&scores);
        output.print(&summary(&args, &corpus, &scores, scores[0].error, table))?;
    }
    Ok(Status::Success)
}

/// People get the `error` on random pairs, and a `table` of the scores.
fn summary<'a, S>(
    args: &Args,
    corpus: &Corpus,
    scores: &'a [S],
    error: f32,
    table: String,
) -> Worded<Report<'a, S>> {
    let (model, clouds) = (args.model.display().to_string(), corpus.clouds().len());
    let sizes = report::model::subsampling_note(corpus.sizes());
    let text = format!("{model} on {clouds} clouds{sizes}: error {error:.4}\n\n{table}");
    let report = Report {
        model,
        clouds,
        subsampled: corpus.sizes(),
        random: &scores[0],
        scores,
    };
    Worded(report, text)
}
