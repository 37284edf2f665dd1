//! The ProductNet paper's experiments (Chen and Wang, 2023): a row for each data set and metric,
//! and a column for each method.

mod exam;
mod report;
mod sets;
mod trivial;

pub use exam::Marks;
pub use report::{figures, tables};
pub use sets::{Set, Source};

use crate::compare::metric_name;
use crate::network::Arch;
use crate::pairs::{self, Group, Sampler};
use crate::train::productnet::{Course, Options};
use crate::{eval, save};
use anyhow::Result;
use cloudgap_core::Metric;
use cloudgap_core::memory::Word;
use cloudgap_core::transport::{Stop, sinkhorn};
use exam::Exam;
use rand::{SeedableRng, rngs::ChaCha8Rng};
use serde::{Deserialize, Serialize};
use std::cell::OnceCell;
use std::path::Path;
use std::time::Instant;
use trivial::Trivial;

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
    pub marks: Marks,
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
            let name = format!("{}-{}-{column:?}.json", self.set, metric_name(self.metric));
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
        let bench = Bench {
            row: self,
            exam: Exam::new(sampler, self.set.recipe(), pairs, &mut rng)?,
            data: &data,
            papers_course: OnceCell::new(),
        };
        for column in missing {
            let cell = bench.cell(column)?;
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
    fn papers_options(&self, arch: Arch) -> Options {
        let labels = self.set.recipe().labels as f64 * self.effort.min(1.0);
        Options {
            arch,
            labels: Some(labels as usize),
            ..self.options()
        }
    }
}

/// What a row's columns share.
struct Bench<'a> {
    row: &'a Row,
    data: &'a sets::Data,
    exam: Exam<'a>,
    papers_course: OnceCell<Course<'a>>,
}

impl<'a> Bench<'a> {
    fn cell(&self, column: Column) -> Result<Cell> {
        let (row, metric) = (self.row, self.row.metric);
        let papers = |arch| self.network(self.papers_course()?, &row.papers_options(arch));
        let solver = |epsilon: Option<f32>| {
            let marks = self
                .exam
                .mark(SOLVER_DIVISOR, |pair, workspace| match epsilon {
                    Some(epsilon) => plan_cost(pair, metric, epsilon, workspace),
                    None => pairs::distance([&pair.clouds[0], &pair.clouds[1]], metric, workspace),
                });
            anyhow::Ok((0, 0.0, marks?))
        };
        let (labels, training_seconds, marks) = match column {
            Column::Paper => papers(Arch::Paper)?,
            Column::Siamese => papers(Arch::Siamese)?,
            Column::Wpce => papers(Arch::Wpce)?,
            Column::DefaultFew => papers(Arch::Default)?,
            Column::Default => self.network(
                &Course::new(&self.data.train, &row.options())?,
                &row.options(),
            )?,
            Column::SinkhornCoarse => solver(Some(0.1))?,
            Column::SinkhornFine => solver(Some(0.01))?,
            Column::Exact => solver(None)?,
            Column::Trivial => {
                let pairs = self.papers_course()?.training();
                let trivial = Trivial::fit(row.set, pairs);
                (
                    pairs.count(),
                    0.0,
                    self.exam.mark(1, |pair, _| Ok(trivial.estimate(pair)))?,
                )
            }
        };
        Ok(Cell {
            row: row.clone(),
            column,
            labels,
            training_seconds,
            marks,
        })
    }

    fn papers_course(&self) -> Result<&Course<'a>> {
        if let Some(course) = self.papers_course.get() {
            return Ok(course);
        }
        let course = Course::new(&self.data.train, &self.row.papers_options(Arch::Paper))?;
        Ok(self.papers_course.get_or_init(|| course))
    }

    /// The paper's networks are scored as it scores them, with no bounds to be clamped to.
    fn network(&self, course: &Course, options: &Options) -> Result<(usize, f32, Marks)> {
        let start = Instant::now();
        let trained = course.train(options)?;
        let (seconds, net) = (start.elapsed().as_secs_f32(), trained.file.productnet()?);
        let (origin, is_ours) = (self.data.test.origin(), options.arch == Arch::Default);
        let marks = self.exam.mark(1, |pair, workspace| {
            let [a, b] = eval::sketches(&net, origin, pair, workspace)?;
            Ok(match is_ours {
                true => net.distance(&a, &b)?.value,
                false => net.unclamped(&a.view(), &b.view())?,
            })
        })?;
        Ok((trained.record.labels, seconds, marks))
    }
}

/// The cost of Sinkhorn's plan after at most the paper's 1000 iterations, as POT reports it.
fn plan_cost(pair: &Group, metric: Metric, epsilon: f32, workspace: &mut Vec<Word>) -> Result<f32> {
    let (a, b) = (pair.clouds[0].view()?, pair.clouds[1].view()?);
    workspace.resize(
        sinkhorn::fast_divergence_words(a.count(), b.count(), a.dims()),
        0,
    );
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
