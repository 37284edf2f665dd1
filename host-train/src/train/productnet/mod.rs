//! From clouds to a ProductNet model: split, label, fit, calibrate, export and score.

mod budget;
mod calibrate;
mod choices;
pub(super) mod examples;
pub(super) mod fit;
mod graph;
pub(super) mod inputs;
pub(super) mod loader;
mod paper;
pub(super) mod pass;
mod statistics;
pub(super) mod symmetry;
#[cfg(test)]
mod tests;
mod training_set;

pub use choices::Choices;

use crate::error::{Result, ensure};
use crate::eval::{self, Evaluation, Score};
use crate::model::{ModelFile, Record};
use crate::network::{Arch, Layer, Network, Precision, Preset, Widths};
use crate::pairs::{Corpus, Kind, Labelled, Sampler, Segments, pairs_among};
use crate::progress;
use crate::train::Hardware;
use budget::Budget;
use cloudgap_core::Metric;
use cloudgap_core::productnet::{Design, Error};
use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};
use training_set::TrainingSet;

/// Above this dimension a network can memorise its clouds, so one that trains only its head is also
/// tried.
const MANY_DIMS: usize = 16;

/// Where a network measures points from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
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
    #[doc(hidden)]
    pub _non_exhaustive: crate::NonExhaustive,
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
            _non_exhaustive: crate::NonExhaustive,
        }
    }
}

/// A model, and how it did on clouds that it did not learn from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trained {
    /// The file.
    pub file: ModelFile,
    /// What the file records of its training.
    pub record: Record,
    /// The file's answers on the held-out clouds.
    pub evaluation: Evaluation,
}

/// Trains a ProductNet on a corpus. It reports its [`progress`].
pub fn train(corpus: &Corpus, options: &Options) -> Result<Trained> {
    Dataset::new(corpus, options)?.train(options)
}

/// A corpus's labelled pairs: a training set, and pairs of held-out clouds. Several networks can be
/// trained on one dataset.
#[derive(Clone, Debug)]
pub struct Dataset<'a> {
    training: Labelled<'a>,
    /// The held-out pairs of each kind, random pairs first.
    held_out: Vec<Labelled<'a>>,
}

impl<'a> Dataset<'a> {
    /// Splits and labels the corpus for the metric, labels and effort of `options`.
    pub fn new(corpus: &'a Corpus, options: &Options) -> Result<Self> {
        super::check_effort(options.effort)?;
        let rng = &mut ChaCha8Rng::seed_from_u64(options.seed);
        let (training, validation) = corpus.split()?;
        let network = starting_network(corpus, &training, options, rng)?;
        let budget = Budget::new(corpus, options, network.design == Design::Default);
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
        let progress = progress::Task::start("labelling", labels);
        Ok(Self {
            training: sampler(training).label(budget.kind, budget.groups, rng, &progress)?,
            held_out,
        })
    }

    /// The pairs to learn from.
    pub fn training(&self) -> &Labelled<'a> {
        &self.training
    }

    /// Trains the network of `options`, which must be for the dataset's metric.
    pub fn train(&self, options: &Options) -> Result<Trained> {
        let sampler @ Sampler { corpus, from, .. } = &self.training.sampler;
        let rng = &mut ChaCha8Rng::seed_from_u64(options.seed);
        let mut network = starting_network(corpus, from, options, rng)?;
        ensure!(
            network.metric == sampler.metric,
            Options: "the dataset was labelled for another metric"
        );
        let is_default = network.design == Design::Default;
        let precision = match is_default {
            true => options.precision,
            false => Precision::F32,
        };
        let steps = Budget::new(corpus, options, is_default).steps;
        let is_fine_tuning = options.from.is_some();
        let training_set =
            TrainingSet::new(&self.training, &mut network, steps, is_fine_tuning, rng);

        let random_pairs = &self.held_out[0];
        let validate = |network: &Network| {
            let file = network.export(Precision::F32, None)?;
            let trials = eval::trials(&file.productnet()?, random_pairs)?;
            Ok(Score::new(Kind::Random, &trials).map_or(f32::INFINITY, |score| score.error))
        };
        let mut fit = |is_head_only| {
            options.hardware.run(fit::Fit {
                network: network.clone(),
                training_set: &training_set,
                is_head_only,
                is_gpu: options.hardware.is_gpu(),
                rng: &mut *rng,
                validate: &validate,
            })
        };
        let mut best = fit(false)?;
        if is_default && options.from.is_none() && corpus.dims() > MANY_DIMS {
            let head_only = fit(true)?;
            if validate(&head_only.0)? < validate(&best.0)? {
                best = head_only;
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
    from: &Segments,
    options: &Options,
    rng: &mut impl Rng,
) -> Result<Network> {
    let (metric, dims) = (options.metric, corpus.dims());
    if let Some(file) = &options.from {
        file.check_columns(corpus.column_hashes())?;
        let network = Network::import(&file.productnet()?);
        let (cloud, model) = (dims, network.dims());
        ensure!(cloud == model, Error::Dims { cloud, model });
        let has_context = |skip: &Layer| skip.outputs() > network.embedding;
        let is_whole = network.head.len() > 1 && network.skip.as_ref().is_some_and(has_context);
        ensure!(
            is_whole || network.design != Design::Default,
            Options: "`train` did not write that model, and cannot go on from it: leave out `from`"
        );
        return Ok(network);
    }
    let mut network = match options.arch {
        Arch::Default => Network::random(metric, dims, &options.widths, rng),
        arch => Network::from_paper(arch, metric, dims, corpus.mean_points() as usize, rng),
    };
    if options.frame == Frame::Fixed || options.arch != Arch::Default {
        let clouds = inputs::clouds(corpus, from);
        network.frame = Some(inputs::fixed_frame(&clouds, corpus.origin())?);
    }
    Ok(network)
}
