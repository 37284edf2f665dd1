//! From clouds to a ProductNet model: split, label, fit, calibrate, export and score.

mod budget;
mod calibrate;
mod examples;
mod feed;
mod fit;
mod graph;
mod lessons;
mod paper;
mod pass;
mod statistics;
mod survey;
mod symmetry;
#[cfg(test)]
mod tests;
mod trial;

pub use trial::trial;

use crate::eval::{self, Evaluation, Score};
use crate::model::{ModelFile, Record};
use crate::network::{Arch, Layer, Network, Precision, Preset, Widths};
use crate::pairs::{Corpus, Kind, Labelled, Sampler, Stretches, pairs_among};
use crate::progress;
use crate::train::Hardware;
use anyhow::{Result, ensure};
use budget::Budget;
use cloudgap_core::Metric;
use cloudgap_core::productnet::{Design, Error};
use lessons::Lessons;
use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};

/// In more dimensions than this, a network can memorise its clouds, so a blind one is tried too.
const MANY_DIMS: usize = 16;

/// Where a network measures points from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Frame {
    /// Each cloud's mean and spread: any position and any unit work
    #[default]
    Own,
    /// A centre and scale from training: points can stream through, and windows can slide
    Fixed,
}

/// What to train. The default suits most data.
#[derive(Clone, Debug)]
pub struct Options {
    /// The distance to estimate.
    pub metric: Metric,
    /// Which network. The paper's have their own widths, a fixed frame, and `f32` weights.
    pub arch: Arch,
    /// The layers' widths.
    pub widths: Widths,
    /// Where points are measured from.
    pub frame: Frame,
    /// How the weights are stored.
    pub precision: Precision,
    /// A model to fine-tune. Its metric, architecture, widths and frame stay.
    pub from: Option<ModelFile>,
    /// Learn from just this many independent random pairs, as the paper does.
    pub labels: Option<usize>,
    /// Scales the number of labels and of steps, and so the time.
    pub effort: f64,
    /// Where the passes run.
    pub hardware: Hardware,
    /// The same seed gives the same file.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            metric: Metric::W1,
            widths: Preset::default().widths(),
            frame: Frame::default(),
            precision: Precision::default(),
            arch: Arch::default(),
            from: None,
            labels: None,
            effort: 1.0,
            hardware: Hardware::default(),
            seed: 0,
        }
    }
}

/// A model, and how it did on clouds that it did not learn from.
#[derive(Clone, Debug)]
pub struct Trained {
    /// The file.
    pub file: ModelFile,
    /// What the file records of its training.
    pub record: Record,
    /// The file's answers on the held-out clouds.
    pub evaluation: Evaluation,
}

/// Trains a ProductNet on a corpus, with progress bars where stderr is a terminal.
pub fn train(corpus: &Corpus, options: &Options) -> Result<Trained> {
    Course::new(corpus, options)?.train(options)
}

/// A corpus's labelled pairs: some to learn from, and some of held-out clouds. Several networks
/// can take one course.
#[derive(Clone, Debug)]
pub struct Course<'a> {
    training: Labelled<'a>,
    /// Of each kind, random pairs first.
    held_out: Vec<Labelled<'a>>,
}

impl<'a> Course<'a> {
    /// Splits and labels the corpus for the metric, labels and effort of `options`.
    pub fn new(corpus: &'a Corpus, options: &Options) -> Result<Self> {
        super::check_effort(options.effort)?;
        let rng = &mut ChaCha8Rng::seed_from_u64(options.seed);
        let (training, validation) = corpus.split()?;
        let network = starting_network(corpus, &training, options, rng)?;
        let budget = Budget::new(corpus, options, network.design == Design::Lawful);
        let sampler = |from| Sampler {
            from,
            ..Sampler::new(corpus, network.metric)
        };
        let held_out = eval::test_pairs(&sampler(validation), budget.validation_pairs, rng)?;
        ensure!(
            held_out[0].distances().any(|distance| distance > 0.0),
            "the clouds held out for validation are all the same: record a sensor that moves, or a scene that changes"
        );
        let labels = budget.groups * pairs_among(budget.kind.clouds()).count();
        let progress = progress::bar("labelling", labels);
        Ok(Self {
            training: sampler(training).label(budget.kind, budget.groups, rng, &progress)?,
            held_out,
        })
    }

    /// The pairs to learn from.
    pub fn training(&self) -> &Labelled<'a> {
        &self.training
    }

    /// Trains the network of `options`, which must be for the course's metric.
    pub fn train(&self, options: &Options) -> Result<Trained> {
        let Sampler {
            corpus,
            from,
            metric,
            ..
        } = &self.training.sampler;
        let rng = &mut ChaCha8Rng::seed_from_u64(options.seed);
        let mut network = starting_network(corpus, from, options, rng)?;
        ensure!(
            network.metric == *metric,
            "the course was labelled for another metric"
        );
        let is_lawful = network.design == Design::Lawful;
        let precision = if is_lawful {
            options.precision
        } else {
            Precision::F32
        };
        let steps = Budget::new(corpus, options, is_lawful).steps;
        let lessons = Lessons::new(
            &self.training,
            &mut network,
            steps,
            options.from.is_some(),
            rng,
        );

        let random_pairs = &self.held_out[0];
        let validate = |network: &Network| {
            let file = network.export(Precision::F32, None)?;
            let trials = eval::trials(&file.productnet()?, random_pairs)?;
            Ok(Score::new(Kind::Random, &trials).map_or(f32::INFINITY, |score| score.error))
        };
        let mut fit = |is_blind| {
            options.hardware.run(fit::Fit {
                network: network.clone(),
                lessons: &lessons,
                is_blind,
                is_wide: options.hardware.is_wide(),
                rng: &mut *rng,
                validate: &validate,
            })
        };
        let mut best = fit(false)?;
        if is_lawful && options.from.is_none() && corpus.dims() > MANY_DIMS {
            let blind = fit(true)?;
            if validate(&blind.0)? < validate(&best.0)? {
                best = blind;
            }
        }
        let (mut network, history) = best;
        calibrate::calibrate(&mut network, precision, &self.training, random_pairs)?;

        let file = network.export(precision, None)?;
        let evaluation = Evaluation::new(&file.productnet()?, &self.held_out)?;
        let record = Record {
            seed: options.seed,
            training_clouds: from.count(),
            validation_clouds: random_pairs.sampler.from.count(),
            labels: self.training.distances().count(),
            steps,
            subsampled: corpus.sizes(),
            error: evaluation.scores[0].error,
            float_error: validate(&network)?,
            history,
            columns: corpus.column_hashes(),
        };
        Ok(Trained {
            file: network.export(precision, Some(&record))?,
            record,
            evaluation,
        })
    }
}

fn starting_network(
    corpus: &Corpus,
    from: &Stretches,
    options: &Options,
    rng: &mut impl Rng,
) -> Result<Network> {
    let (metric, dims) = (options.metric, corpus.dims());
    if let Some(file) = &options.from {
        file.check_columns(corpus.column_hashes())?;
        let network = Network::import(&file.productnet()?);
        ensure!(
            network.dims() == dims,
            Error::Dims {
                cloud: dims,
                model: network.dims()
            }
        );
        let has_context = |skip: &Layer| skip.outputs() > network.embedding;
        let is_whole = network.head.len() > 1 && network.skip.as_ref().is_some_and(has_context);
        ensure!(
            is_whole || network.design != Design::Lawful,
            "`train` did not write that model, and cannot go on from it: leave out --from"
        );
        return Ok(network);
    }
    let mut network = match options.arch {
        Arch::Default => Network::random(metric, dims, &options.widths, rng),
        arch => Network::from_paper(arch, metric, dims, corpus.mean_points() as usize, rng),
    };
    if options.frame == Frame::Fixed || options.arch != Arch::Default {
        network.frame = Some(survey::fixed_frame(
            &survey::clouds(corpus, from),
            corpus.origin(),
        )?);
    }
    Ok(network)
}
