//! The ProductNet paper's experiments (Chen and Wang, 2023): a row for each data set and metric,
//! and a column for each method.

mod baseline;
pub mod command;
mod report;
mod sets;
mod test_set;

pub use report::{figures, tables};
pub use sets::{Set, Source};
pub use test_set::Scores;

use baseline::Baseline;
use cloudgap::error::Result;
use cloudgap::network::Arch;
use cloudgap::pairs::{self, Group, Sampler};
use cloudgap::train::productnet::{Dataset, Options};
use cloudgap::{eval, save};
use cloudgap_core::Metric;
use cloudgap_core::memory::Word;
use cloudgap_core::transport::{Stop, sinkhorn};
use rand::{SeedableRng, rngs::ChaCha8Rng};
use serde::{Deserialize, Serialize};
use std::cell::OnceCell;
use std::path::Path;
use std::time::Instant;
use test_set::TestSet;

/// Solvers take long, and their errors vary little, so they get one test pair in this many.
const SOLVER_DIVISOR: usize = 8;

/// A method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Column {
    /// The paper's ProductNet
    Paper,
    /// Siamese DeepSets
    Siamese,
    /// The WPCE autoencoder
    Wpce,
    /// The cost of Sinkhorn's plan at epsilon 0.1
    SinkhornCoarse,
    /// The same at epsilon 0.01
    SinkhornFine,
    /// A constant, a table of radii, or a line on moments and sizes
    Trivial,
    /// Our network, on the paper's labels
    DefaultFew,
    /// Our network, as `train` makes it
    Default,
    /// The exact solver, for its time
    Exact,
}

/// All that a row's results depend on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The data set.
    pub set: Set,
    /// Its files.
    pub source: Source,
    /// W1 or W2.
    pub metric: Metric,
    /// Scales the labels and the steps.
    pub effort: f64,
    /// Test pairs at the seen sizes. ModelNet-large gets a quarter as many.
    pub pairs: usize,
    /// The seed of every random choice.
    pub seed: u64,
}

/// One method's results on one row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// What it was run on.
    pub row: Row,
    /// The method.
    pub column: Column,
    /// The exact distances that it learned from.
    pub labels: usize,
    /// The time that it took to learn from them, by the clock.
    pub training_seconds: f32,
    /// How it did.
    #[serde(flatten)]
    pub scores: Scores,
}

impl Row {
    /// Hands each column's cell to `done`. Each is kept in `folder`, where a later run finds it.
    pub fn run(
        &self,
        columns: &[Column],
        folder: &Path,
        mut done: impl FnMut(Cell) -> Result<()>,
    ) -> Result<()> {
        let path = |column: Column| {
            let name = format!("{}-{:?}-{column:?}.json", self.set, self.metric);
            folder.join(name.to_lowercase())
        };
        let mut missing = Vec::new();
        for &column in columns {
            let kept = std::fs::read(path(column)).unwrap_or_default();
            match serde_json::from_slice::<Cell>(&kept) {
                Ok(cell) if cell.row == *self => done(cell)?,
                kept => {
                    save::check_kind(&path(column), "an earlier run's result", |_| kept.is_ok())?;
                    missing.push(column);
                }
            }
        }
        if missing.is_empty() {
            return Ok(());
        }
        let data = self.set.load(&self.source, self.seed)?;
        let pairs = self.pairs / if self.set == Set::ModelnetLarge { 4 } else { 1 };
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        // Not the trainer's draws, which matters where both draw from one pool.
        rng.set_stream(3);
        let sampler = Sampler::new(&data.test, self.metric);
        let experiment = Experiment {
            row: self,
            test_set: TestSet::new(sampler, self.set.protocol(), pairs, &mut rng)?,
            data: &data,
            paper_dataset: OnceCell::new(),
        };
        for column in missing {
            let cell = experiment.cell(column)?;
            save::replace(&path(column), |file| {
                Ok(serde_json::to_writer(file, &cell)?)
            })?;
            done(cell)?;
        }
        Ok(())
    }

    /// Our network, as `train` makes it.
    fn options(&self) -> Options {
        Options {
            metric: self.metric,
            effort: self.effort,
            seed: self.seed,
            ..Options::default()
        }
    }

    /// A network on as many labels as the paper has.
    fn paper_options(&self, arch: Arch) -> Options {
        let labels = self.set.protocol().labels as f64 * self.effort.min(1.0);
        Options {
            arch,
            labels: Some(labels as usize),
            ..self.options()
        }
    }
}

/// What a row's columns share.
struct Experiment<'a> {
    row: &'a Row,
    data: &'a sets::Data,
    test_set: TestSet<'a>,
    paper_dataset: OnceCell<Dataset<'a>>,
}

impl<'a> Experiment<'a> {
    fn cell(&self, column: Column) -> Result<Cell> {
        let (row, metric, tests) = (self.row, self.row.metric, &self.test_set);
        let papers = |arch| self.network(self.paper_dataset()?, &row.paper_options(arch));
        let solver = |epsilon: Option<f32>| {
            let solve = |pair: &Group, workspace: &mut Vec<Word>| match epsilon {
                Some(epsilon) => plan_cost(pair, metric, epsilon, workspace),
                None => pairs::distance([&pair.clouds[0], &pair.clouds[1]], metric, workspace),
            };
            Ok::<_, cloudgap::Error>((0, 0.0, tests.score(SOLVER_DIVISOR, solve)?))
        };
        let (labels, training_seconds, scores) = match column {
            Column::Paper => papers(Arch::Paper)?,
            Column::Siamese => papers(Arch::Siamese)?,
            Column::Wpce => papers(Arch::Wpce)?,
            Column::DefaultFew => papers(Arch::Default)?,
            Column::Default => {
                let options = row.options();
                self.network(&Dataset::new(&self.data.train, &options)?, &options)?
            }
            Column::SinkhornCoarse => solver(Some(0.1))?,
            Column::SinkhornFine => solver(Some(0.01))?,
            Column::Exact => solver(None)?,
            Column::Trivial => {
                let pairs = self.paper_dataset()?.training();
                let baseline = Baseline::fit(row.set, pairs);
                let scores = tests.score(1, |pair, _| Ok(baseline.estimate(pair)))?;
                (pairs.count(), 0.0, scores)
            }
        };
        Ok(Cell {
            row: row.clone(),
            column,
            labels,
            training_seconds,
            scores,
        })
    }

    fn paper_dataset(&self) -> Result<&Dataset<'a>> {
        if let Some(dataset) = self.paper_dataset.get() {
            return Ok(dataset);
        }
        let dataset = Dataset::new(&self.data.train, &self.row.paper_options(Arch::Paper))?;
        Ok(self.paper_dataset.get_or_init(|| dataset))
    }

    /// The paper's networks are scored as it scores them, with no bounds to be clamped to.
    fn network(&self, dataset: &Dataset, options: &Options) -> Result<(usize, f32, Scores)> {
        let start = Instant::now();
        let trained = dataset.train(options)?;
        let (seconds, net) = (start.elapsed().as_secs_f32(), trained.file.productnet()?);
        let (origin, is_ours) = (self.data.test.origin(), options.arch == Arch::Default);
        let scores = self.test_set.score(1, |pair, workspace| {
            let [a, b] = eval::sketches(&net, origin, pair, workspace)?;
            Ok(match is_ours {
                true => net.distance(&a, &b)?.value,
                false => net.unclamped(&a.view(), &b.view())?,
            })
        })?;
        Ok((trained.record.labels, seconds, scores))
    }
}

/// The cost of Sinkhorn's plan after at most the paper's 1000 iterations, as POT reports it.
fn plan_cost(pair: &Group, metric: Metric, epsilon: f32, workspace: &mut Vec<Word>) -> Result<f32> {
    let (a, b) = (pair.clouds[0].view()?, pair.clouds[1].view()?);
    let words = sinkhorn::fast_divergence_words(a.count(), b.count(), a.dims());
    workspace.resize(words, 0);
    let options = sinkhorn::Options {
        epsilon: Some(epsilon),
        ..sinkhorn::Options::new(metric)
    };
    let stop = Stop {
        max_iterations: 1000,
        ..Stop::at(1e-3)
    };
    let found = sinkhorn::divergence(a, b, options, stop, Default::default(), workspace)?;
    Ok(match metric {
        Metric::W2 => found.transport_cost.sqrt(),
        _ => found.transport_cost,
    })
}
