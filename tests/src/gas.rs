//! The gas sensors' log, cut into windows, and a GPW map from its first three batches.

use crate::emulator::Input;
use crate::shared;
use anyhow::Result;
use cloudgap::model::ModelFile;
use cloudgap::pairs::Corpus;
use cloudgap::train::gpw::{Options, train};
use cloudgap::{Cloud, read};
use std::ops::Range;

/// The readings in a window.
pub const READINGS: usize = 64;

/// The windows that lie within batches 1 to 3, and those that lie within the later ones.
const EARLY: Range<usize> = 0..51;
const LATE: Range<usize> = 52..104;

/// A map, and windows that it has not seen.
pub struct Gas {
    /// Every reading.
    pub log: Cloud,
    /// From standardised features to 6 dimensions, the most with which all fits in 16 KB of RAM.
    pub model: ModelFile,
    /// The later windows.
    pub late: Vec<Cloud>,
}

impl Gas {
    /// Trains once for the whole process. Gives `None` if the data is absent.
    pub fn get() -> Option<&'static Self> {
        static GAS: std::sync::OnceLock<Gas> = std::sync::OnceLock::new();
        let path = shared("data/highdim/gas-drift.npz")?;
        Some(GAS.get_or_init(|| Self::new(&path).expect("the gas data trains a map")))
    }

    fn new(path: &std::path::Path) -> Result<Self> {
        let log = read::cloud(path, &read::Options::default())?;
        let window = |at: usize| log.select(&Vec::from_iter(at * READINGS..(at + 1) * READINGS));
        let options = Options {
            latent: Some(6),
            standardise: true,
            ..Options::default()
        };
        Ok(Self {
            model: train(&Corpus::unnamed(EARLY.map(window), 0)?, &options)?.file,
            late: LATE.map(window).collect(),
            log,
        })
    }
}

/// What the `gpw` program does with its windows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Job {
    /// Whether Sinkhorn compares them, and not the exact solver.
    pub by_sinkhorn: bool,
    /// Whether each solve is measured, and not each reading.
    pub measures_solve: bool,
}

impl Job {
    /// The program's input, for `pairs` of `windows` of one length, as a sensor gives them.
    pub fn input(self, model: &ModelFile, windows: &[Cloud], pairs: &[[u32; 2]]) -> Input {
        let raw = |window: &Cloud| window.narrow(&vec![0.0; window.dims()]).coordinates;
        let readings = windows[0].len() as u32;
        let mut input = Input::default();
        input
            .slice(model.bytes())
            .value([
                readings,
                self.by_sinkhorn.into(),
                self.measures_solve.into(),
            ])
            .slice(&windows.iter().flat_map(raw).collect::<Vec<f32>>())
            .slice(pairs);
        input
    }
}
