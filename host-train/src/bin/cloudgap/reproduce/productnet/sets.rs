//! The paper's six data sets: their protocols, and the errors that it reports for ProductNet.

use cloudgap::error::{Context, Result};
use cloudgap::model::Sizes;
use cloudgap::pairs::Corpus;
use cloudgap::{Cloud, read};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// A generated set has this many clouds of this many points. Pairs are samples of two of them.
const GENERATED: [usize; 2] = [600, 2048];

/// One of the paper's data sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Set {
    /// Spheres of four radii in 3-D; generated
    #[value(name = "noisy-sphere-3")]
    #[serde(rename = "noisy-sphere-3")]
    NoisySphere3,
    /// The same in 6-D; generated
    #[value(name = "noisy-sphere-6")]
    #[serde(rename = "noisy-sphere-6")]
    NoisySphere6,
    /// Points in a square; generated
    Uniform,
    /// 20 to 200 points of objects, from modelnet40/train.npy and test.npy
    ModelnetSmall,
    /// 2048 points of objects, from modelnet2048/, or else the stand-in shapes2048/
    ModelnetLarge,
    /// Cells in 2000-D, from rnaseq.npy, or else the stand-in highdim/pbmc3k.npz
    Rnaseq,
}

/// What the paper's supplement says of a set, in its Tables 2, 4 and 5.
pub struct Protocol {
    pub seen: Sizes,
    pub unseen: Sizes,
    /// The sizes that the figures show.
    pub plotted: &'static [usize],
    pub labels: usize,
    /// For W1, for W2, and for W2 at unseen sizes.
    pub errors: [f32; 3],
}

/// Clouds to train on, and others to test on.
pub struct Data {
    pub train: Corpus,
    pub test: Corpus,
}

/// Where a set comes from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// None for a generated set, one for a pool, and otherwise one to train and one to test on.
    pub files: Vec<PathBuf>,
    /// Whether the files are not the paper's data.
    pub is_stand_in: bool,
}

impl Set {
    pub(super) fn protocol(self) -> Protocol {
        let spheres = ([100, 300, 400, 600], &[100, 200, 300, 450, 600][..]);
        let small = ([20, 200, 400, 600], &[20, 60, 200, 400, 600][..]);
        let uniform = ([256, 256, 200, 300], &[200, 228, 256, 300][..]);
        let large = ([2048, 2048, 1800, 2000], &[1024, 1800, 2048][..]);
        let (([a, b, c, d], plotted), labels, errors) = match self {
            Self::NoisySphere3 => (spheres, 2000, [0.046, 0.054, 0.188]),
            Self::NoisySphere6 => (spheres, 3600, [0.015, 0.024, 0.092]),
            Self::Uniform => (uniform, 3000, [0.097, 0.112, 0.175]),
            Self::ModelnetSmall => (small, 3000, [0.084, 0.078, 0.163]),
            Self::ModelnetLarge => (large, 4000, [0.140, 0.187, 0.185]),
            Self::Rnaseq => (small, 3000, [0.012, 0.049, 0.281]),
        };
        Protocol {
            seen: Sizes { min: a, max: b },
            unseen: Sizes { min: c, max: d },
            plotted,
            labels,
            errors,
        }
    }

    /// Finds its files in `folder`, or says what would serve.
    pub fn source(self, folder: Option<&Path>) -> Result<Source> {
        let choices: &[&[&str]] = match self {
            Self::ModelnetSmall => &[&["modelnet40/train.npy", "modelnet40/test.npy"]],
            Self::ModelnetLarge => &[
                &["modelnet2048/train.npy", "modelnet2048/test.npy"],
                &["shapes2048/train.npy", "shapes2048/test.npy"],
            ],
            Self::Rnaseq => &[&["rnaseq.npy"], &["highdim/pbmc3k.npz"]],
            _ => return Ok(Source::default()),
        };
        let found = choices.iter().enumerate().find_map(|(rank, names)| {
            let find = |name: &&str| folder?.join(name).canonicalize().ok();
            Some(Source {
                files: names.iter().map(find).collect::<Option<_>>()?,
                is_stand_in: rank > 0,
            })
        });
        found.with_context(|| {
            let choices: Vec<String> = choices.iter().map(|names| names.join(" and ")).collect();
            format!(
                "{self} needs --data with a folder that holds {}; the sets that need no files are \
                 noisy-sphere-3, noisy-sphere-6 and uniform",
                choices.join(", or ")
            )
        })
    }

    pub(super) fn load(self, source: &Source, seed: u64) -> Result<Data> {
        let (sizes, reading) = (self.protocol().seen, read::Options::default());
        let corpus = |part: usize| match &source.files[..] {
            [] => {
                let mut rng = ChaCha8Rng::seed_from_u64(seed);
                rng.set_stream(1 + part as u64);
                let cloud = |index| Ok((String::new(), self.generate(index, &mut rng)?));
                Corpus::new((0..GENERATED[0]).map(cloud), Some(sizes), seed)
            }
            [pool] => Corpus::pool(&read::cloud(pool, &reading)?, sizes),
            files => {
                let entries = read::set(&files[part..=part], &reading)?;
                let named = entries.map(|entry| entry.map(|entry| (entry.name, entry.cloud)));
                Corpus::new(named, Some(sizes), seed)
            }
        };
        Ok(Data {
            train: corpus(0)?,
            test: corpus(1)?,
        })
    }

    /// The spheres have no noise, since the authors' generator adds none.
    fn generate(self, index: usize, rng: &mut ChaCha8Rng) -> Result<Cloud> {
        if self == Self::Uniform {
            let values = (0..2 * GENERATED[1]).map(|_| rng.random_range(-4.0..4.0));
            return Cloud::new(2, values.collect(), None);
        }
        let dims = if self == Self::NoisySphere3 { 3 } else { 6 };
        let radius = 0.25 * (1 + index % 4) as f64;
        let point = |_| {
            let direction: Vec<f64> = (0..dims).map(|_| rng.sample(StandardNormal)).collect();
            let gain = radius / direction.iter().map(|x| x * x).sum::<f64>().sqrt();
            direction.into_iter().map(move |x| x * gain)
        };
        Cloud::new(dims, (0..GENERATED[1]).flat_map(point).collect(), None)
    }
}

impl std::fmt::Display for Set {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let value = clap::ValueEnum::to_possible_value(self).expect("none is hidden");
        f.pad(value.get_name())
    }
}
