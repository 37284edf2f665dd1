//! The four figures of "Efficient Estimates of Optimal Transport via Low-Dimensional Embeddings",
//! and the cases with a known answer or a curved shape.

pub mod command;
mod figures;

pub use figures::figures;

use cloudgap::error::Result;
use cloudgap::gpw::{Arch, exact_distance};
use cloudgap::progress;
use cloudgap::simulate::Synthetic;
use cloudgap::train::gpw::{Options, fit_pair};
use cloudgap_core::Metric;
use rayon::prelude::*;
use serde::Serialize;

const ARCHES: [Arch; 3] = [Arch::Default, Arch::Linear, Arch::Paper];

/// The dimension at which the latent dimension varies, and the other way round.
const PAPER_DIMS: usize = 10;
const PAPER_LATENT: usize = 5;

/// One setting of an experiment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Case {
    /// What is drawn.
    pub data: Synthetic,
    /// The points in each cloud.
    pub points: usize,
    /// The dimension of the points.
    pub dims: usize,
    /// The dimension of their projections.
    pub latent: usize,
}

/// A mean and a standard deviation over the runs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    /// The mean.
    pub mean: f64,
    /// The sample deviation, or 0 for one run.
    pub deviation: f64,
}

/// How one family of maps did on one case.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Outcome {
    /// The setting.
    #[serde(flatten)]
    pub case: Case,
    /// The family.
    pub arch: Arch,
    /// The pairs that were drawn.
    pub runs: usize,
    /// The exact W2 squared in all the dimensions.
    pub truth: Spread,
    /// The exact W2 squared between the projections.
    pub estimate: Spread,
    /// The estimate over the truth.
    pub share: Spread,
    /// The CPU time of the fit.
    pub seconds: Spread,
}

/// Every case, for Gaussian and curved clouds of `points`. The hypercube has its authors' 100.
pub fn cases(points: usize) -> Vec<Case> {
    let case = |data, dims, latent| Case {
        data,
        points,
        dims,
        latent,
    };
    let by_latent = |data| [1, 2, 3, 5, 7, 10].map(|latent| case(data, PAPER_DIMS, latent));
    let by_dims = [100, 500, 1000, 2000].map(|dims| case(Synthetic::Gaussians, dims, PAPER_LATENT));
    let others = [
        Case {
            points: 100,
            ..case(Synthetic::Hypercube, 30, 2)
        },
        case(Synthetic::Spheres, 20, 2),
        case(Synthetic::Curve, 20, 2),
    ];
    let [clean, noisy] = [Synthetic::Gaussians, Synthetic::NoisyGaussians].map(by_latent);
    [&clean[..], &noisy, &by_dims, &others].concat()
}

/// Fits each family to `runs` draws of a case, on all cores. The draws have seeds from `seed` on.
pub fn run(case: Case, runs: usize, seed: u64) -> Result<[Outcome; 3]> {
    let progress = progress::Task::start("fitting", runs);
    let trial = |run: usize| {
        // With a pool of one thread, that thread's CPU clock measures the whole fit and nothing
        // else.
        let alone = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
        // If this worker waited in `install`, it would start the other runs meanwhile.
        let (sender, receiver) = std::sync::mpsc::channel();
        alone.spawn(move || drop(sender.send(trial(case, seed.wrapping_add(run as u64)))));
        let found = receiver.recv().expect("a panic in the pool aborts");
        progress.advance(1)?;
        found
    };
    let trials = (0..runs).into_par_iter().map(trial);
    let trials: Vec<Vec<[f64; 3]>> = trials.collect::<Result<_>>()?;
    Ok(std::array::from_fn(|arch| {
        let spread = |of: fn([f64; 3]) -> f64| Spread::of(trials.iter().map(|all| of(all[arch])));
        Outcome {
            case,
            arch: ARCHES[arch],
            runs,
            truth: spread(|[truth, ..]| truth),
            estimate: spread(|[_, estimate, _]| estimate),
            share: spread(|[truth, estimate, _]| estimate / truth),
            seconds: spread(|[.., seconds]| seconds),
        }
    }))
}

/// For each family: the truth, the estimate and the seconds.
fn trial(case: Case, seed: u64) -> Result<Vec<[f64; 3]>> {
    let [a, b] = &case.data.pair(case.points, case.dims, seed);
    let truth = f64::from(exact_distance([a, b], Metric::W2)?).powi(2);
    let fit = |arch| {
        let options = Options {
            arch,
            latent: Some(case.latent),
            seed,
            ..Options::default()
        };
        let start = cpu_time::ThreadTime::now();
        let map = fit_pair([a, b], &options)?;
        let seconds = start.elapsed().as_secs_f64();
        Ok([truth, map.squared_distance([a, b])?, seconds])
    };
    ARCHES.into_iter().map(fit).collect()
}

impl Spread {
    fn of(values: impl ExactSizeIterator<Item = f64> + Clone) -> Self {
        let count = values.len() as f64;
        let mean = values.clone().sum::<f64>() / count;
        let squares: f64 = values.map(|value| (value - mean).powi(2)).sum();
        let deviation = (squares / (count - 1.0).max(1.0)).sqrt();
        Self { mean, deviation }
    }
}
