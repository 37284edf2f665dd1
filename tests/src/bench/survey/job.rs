//! A feature and its input, ready for any interface.

use super::call::{Call, Feature, Raw};
use super::inputs::{Shape, widen};
use crate::bench::best_seconds;
use crate::emulator::Input;
use crate::{generated, retrieval};
use anyhow::{Context, Result};
use cloudgap::cloud::Narrowed;
use cloudgap::compare::Method;
use cloudgap::gallery::GalleryFile;
use cloudgap::model::ModelFile;
use cloudgap::network::{Layer, Precision, Preset};
use cloudgap::{gpw, monitor};
use cloudgap_core::Metric;
use cloudgap_core::kernel::dense::Activation;
use cloudgap_core::prepare::Recipe;
use cloudgap_core::productnet::builtin;
use rand::{SeedableRng, rngs::ChaCha8Rng};

/// The dimensions that a map projects to.
pub const LATENT: usize = 7;

/// The clouds in a gallery.
pub const REFERENCES: usize = 211;

/// Enough for the fastest form of every job that runs outside the host's Rust.
const DEVICE_WORDS: usize = 1 << 16;

pub struct Job {
    pub feature: Feature,
    pub clouds: [Narrowed; 2],
    /// Words, so that its bytes are aligned.
    file: Vec<u32>,
}

impl Feature {
    pub fn name(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::Sinkhorn => "Sinkhorn",
            Self::Hausdorff => "Hausdorff",
            Self::Sketch => "sketch",
            Self::Pair => "pair of sketches",
            Self::Project => "GPW projection",
            Self::Gpw => "GPW distance",
            Self::Prepare => "prepare",
            Self::Search => "search",
            Self::Monitor => "monitor",
        }
    }
}

impl Job {
    pub fn new(feature: Feature, shape: Shape) -> Result<Self> {
        let file = match feature {
            Feature::Exact | Feature::Sinkhorn | Feature::Hausdorff | Feature::Prepare => vec![],
            Feature::Sketch | Feature::Pair => model(shape.dims)?.bytes().to_vec(),
            Feature::Project | Feature::Gpw => map(shape.dims).export()?.bytes().to_vec(),
            Feature::Search => gallery(shape, REFERENCES)?.bytes().to_vec(),
            Feature::Monitor => guard(shape)?.bytes().to_vec(),
        };
        let mut words = vec![0; file.len().div_ceil(4)];
        bytemuck::cast_slice_mut(&mut words)[..file.len()].copy_from_slice(&file);
        Ok(Self {
            feature,
            clouds: shape.pair(),
            file: words,
        })
    }

    pub fn file(&self) -> &[u8] {
        bytemuck::cast_slice(&self.file)
    }

    /// The answer of the core on this machine, and its seconds.
    pub fn on_host(&self) -> Result<(f32, f64)> {
        let call = Call {
            feature: self.feature,
            file: self.file(),
            clouds: self.clouds.each_ref().map(|cloud| Raw {
                dims: cloud.dims,
                coordinates: &cloud.coordinates,
                weights: cloud.weights.as_deref().unwrap_or_default(),
            }),
        };
        let (values, memory) = (&mut vec![0.0; 1 << 22], &mut vec![0; 1 << 22]);
        let mut seconds = f64::NAN;
        let answer = call.run(values, memory, &mut |work| {
            seconds = best_seconds(&mut *work);
            work()
        })?;
        Ok((answer, seconds))
    }

    /// The input of the programs `survey`, in Rust and in C.
    pub fn input(&self) -> Input {
        let ([a, b], mut input) = (&self.clouds, Input::default());
        input.value([self.feature as u32, DEVICE_WORDS as u32]);
        input.slice(self.file()).cloud(a).cloud(b);
        input
    }
}

/// The built-in model if there is one. An untrained one is as fast, but screens no gallery.
pub fn model(dims: usize) -> cloudgap::Result<ModelFile> {
    match builtin::find(Metric::W1, dims) {
        Some(bytes) => ModelFile::from_bytes(bytes),
        None => generated::network(dims, &Preset::Default.widths()).export(Precision::I16, None),
    }
}

/// A random linear map.
pub fn map(dims: usize) -> gpw::Map {
    gpw::Map {
        metric: Metric::W2,
        centre: vec![0.25; dims],
        gains: None,
        radius: 1.0,
        layers: vec![Layer::random(
            dims,
            LATENT,
            &mut ChaCha8Rng::seed_from_u64(8),
        )],
        activation: Activation::Identity,
    }
}

/// Clouds that are not those of [`Shape::pair`].
pub fn references(shape: Shape, count: usize) -> Vec<Narrowed> {
    (0..count).map(|at| shape.cloud(100_000 + at)).collect()
}

pub fn gallery(shape: Shape, count: usize) -> Result<GalleryFile> {
    let clouds = references(shape, count);
    let clouds = clouds
        .iter()
        .map(widen)
        .collect::<cloudgap::Result<Vec<_>>>()?;
    retrieval::enrol(Recipe::NONE, Some(&model(shape.dims)?), &clouds)
}

/// The method of a default monitor.
pub fn method(shape: Shape) -> Method {
    builtin::find(Metric::W1, shape.dims).map_or(Method::Exact, |_| Method::ProductNet)
}

/// A default monitor, whose reference is the second of [`Shape::pair`].
pub fn guard(shape: Shape) -> Result<ModelFile> {
    let options = monitor::Options {
        method: Some(method(shape)),
        reference: Some(widen(&shape.cloud(1))?),
        ..monitor::Options::default()
    };
    let normal = references(shape, 101);
    let calibrated = monitor::calibrate(normal.iter().map(widen), &options);
    Ok(calibrated.context("cannot calibrate")?.file)
}
