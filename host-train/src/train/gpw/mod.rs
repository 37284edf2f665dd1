//! Fitting a non-expansive map that keeps as much of the distance as it can: to one pair of
//! clouds, or to a set, for a device to use on clouds that it has not seen.

pub(super) mod ascent;
mod attribution;
mod batch;
mod graph;
pub(super) mod init;
mod linalg;
pub(super) mod paper;
pub(super) mod problem;
mod search;
pub(super) mod space;
#[cfg(test)]
mod tests;

pub use attribution::attribution;

use super::Hardware;
use crate::cloud::Narrowed;
use crate::error::{Result, ensure};
use crate::gpw::{self, Arch, Map, Projector, Record, Score};
use crate::model::{ModelFile, Sections};
use crate::network::Layer;
use crate::pairs::Corpus;
use crate::progress::Task;
use cloudgap_core::Metric;
use cloudgap_core::kernel::dense::Activation;
use cloudgap_core::model::Tag;
use cloudgap_core::transport::Error;
use problem::Problem;
use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};
use search::Search;
use space::Space;

/// The latent dimensions where none are asked for, if the points have that many.
pub const DEFAULT_LATENT: usize = 8;
/// The most latent dimensions.
const MAX_LATENT: usize = 256;

/// With fewer clouds than this, none is held out.
const MIN_CLOUDS_TO_SPLIT: usize = 15;
/// The pairs that a trained map is scored on.
const SCORED_PAIRS: usize = 400;

/// What to fit.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// W1 or W2.
    pub metric: Metric,
    /// Which map.
    pub arch: Arch,
    /// The dimensions to project to. By default [`DEFAULT_LATENT`].
    pub latent: Option<usize>,
    /// Whether each feature is first divided by its standard deviation.
    pub standardise: bool,
    /// Scales the number of steps, and so the time.
    pub effort: f64,
    /// Where the passes run.
    pub hardware: Hardware,
    /// The same seed gives the same map.
    pub seed: u64,
    #[doc(hidden)]
    pub _non_exhaustive: crate::NonExhaustive,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            metric: Metric::W2,
            arch: Arch::default(),
            latent: None,
            standardise: false,
            effort: 1.0,
            hardware: Hardware::default(),
            seed: 0,
            _non_exhaustive: crate::NonExhaustive,
        }
    }
}

impl Options {
    /// Refuses options that are invalid for any clouds.
    pub fn check(&self) -> Result<()> {
        ensure!(
            self.metric != Metric::Hausdorff,
            Options: "GPW bounds w1 and w2: choose one of them with `metric`"
        );
        ensure!(
            self.latent.is_none_or(|k| (1..=MAX_LATENT).contains(&k)),
            Options: "`latent` must be from 1 to {MAX_LATENT}"
        );
        super::check_effort(self.effort)?;
        self.hardware.check()
    }

    pub(super) fn latent_for(&self, dims: usize) -> Result<usize> {
        self.check()?;
        let latent = self.latent.unwrap_or(DEFAULT_LATENT.min(dims));
        ensure!(
            latent <= dims,
            Options: "`latent` {latent} is above the points' {dims} dimensions: use at most {dims}, or read \
             more features with `columns`"
        );
        Ok(latent)
    }

    fn fit(
        &self,
        problem: &Problem,
        latent: usize,
        progress: &Task,
        rng: &mut impl Rng,
    ) -> Result<(Vec<Layer>, Activation)> {
        if self.arch == Arch::Paper {
            let steps = (paper::STEPS as f64 * self.effort).ceil() as usize;
            progress.extend(steps);
            let mut algorithm = paper::Algorithm::new(problem.points.nrows(), latent, rng);
            for batch in problem.training.iter().cycle().take(steps) {
                algorithm.step(batch)?;
                progress.advance(1)?;
            }
            return Ok((algorithm.layers, Activation::Relu));
        }
        let search = Search {
            problem,
            latent,
            effort: self.effort,
            progress,
        };
        let layers = search.run(self.arch == Arch::Default, rng)?;
        Ok((layers, Activation::MaxMin))
    }
}

/// Fits a map to one pair, as the paper does. The map takes points in the clouds' own coordinates.
pub fn fit_pair(clouds: [&Narrowed; 2], options: &Options) -> Result<Map> {
    let [a, b] = [clouds[0].view()?.dims(), clouds[1].view()?.dims()];
    ensure!(a == b, Error::Dims { a, b });
    let latent = options.latent_for(a)?;
    // In a fixed order, so that swapping the clouds gives the same map.
    let mut clouds = clouds.map(Narrowed::without_weightless);
    clouds.sort_by(|a, b| {
        let order = (&a.coordinates, &a.weights).partial_cmp(&(&b.coordinates, &b.weights));
        order.unwrap_or(std::cmp::Ordering::Equal)
    });
    let clouds = [&*clouds[0], &*clouds[1]];
    let rng = &mut ChaCha8Rng::seed_from_u64(options.seed);
    let space = Space::new(&clouds, &vec![0.0; a], options);
    let problem = Problem::of_pair(clouds, &space, options.hardware, rng)?;
    let (layers, activation) = options.fit(&problem, latent, &Task::default(), rng)?;
    Ok(space.map(layers, activation))
}

/// A model, and how it did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trained {
    /// The file.
    pub file: ModelFile,
    /// Its score on each kind of pair, random pairs first. They are of held-out clouds, unless the
    /// set is too small to spare any.
    pub scores: Vec<Score>,
}

/// Fits one map to many pairs of a corpus, with a progress bar where stderr is a terminal.
pub fn train(corpus: &Corpus, options: &Options) -> Result<Trained> {
    let (count, latent) = (corpus.clouds().len(), options.latent_for(corpus.dims())?);
    ensure!(
        count >= 2,
        "there is only one cloud, so no pair: give more, or cut a long table with `window`"
    );
    // Whole runs are held out, since a log's next frame is nearly a copy.
    let is_held =
        |place: &usize| count >= MIN_CLOUDS_TO_SPLIT && place / (count / 25).max(2) % 5 == 2;
    let (held, training): (Vec<usize>, Vec<usize>) = (0..count).partition(is_held);

    let rng = &mut ChaCha8Rng::seed_from_u64(options.seed);
    let space = Space::new(&Vec::from_iter(corpus.clouds()), corpus.origin(), options);
    let problem = Problem::of_set(corpus, [&training, &held], &space, options.hardware, rng)?;
    let (layers, activation) = options.fit(&problem, latent, &Task::start("training", 0), rng)?;
    let map = space.map(layers, activation);

    let file = map.export()?;
    let projector = Projector::new(file.gpw()?, corpus.origin())?;
    let scored = if held.is_empty() { &training } else { &held };
    let scores = gpw::scores(&projector, corpus, scored, SCORED_PAIRS, rng)?;
    let mut sections = Sections::default();
    let record = Record {
        arch: options.arch,
        seed: options.seed,
        training_clouds: training.len(),
        validation_clouds: held.len(),
        subsampled: corpus.sizes(),
        kept: scores[0].kept,
        error: scores[0].error,
    };
    sections.value(Tag::RECORD, &record);
    sections.value(Tag::COLUMNS, &corpus.column_hashes());
    let file = map.export_with(sections)?;
    Ok(Trained { file, scores })
}

/// Whether some feature spreads over 100 times as far as another that is not constant.
pub fn has_unequal_scales(corpus: &Corpus) -> bool {
    let (_, mut variances) = space::moments(&corpus.clouds().iter().collect::<Vec<_>>());
    variances.retain(|&variance| variance > 0.0);
    let largest = variances.iter().copied().fold(0.0, f64::max);
    variances.iter().any(|variance| 1e4 * variance < largest)
}
