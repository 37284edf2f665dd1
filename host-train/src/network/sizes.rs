//! Choosing a network: its architecture, and its widths by name or from a device's budget.

use super::{Network, Precision};
use crate::error::{Result, bail};
use crate::model::Cost;
use cloudgap_core::Metric;
use rand::{SeedableRng, rngs::ChaCha8Rng};

/// Which network to train.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Arch {
    /// A ProductNet with the laws of a distance built in
    #[default]
    Default,
    /// The ProductNet paper's own network
    Paper,
    /// Siamese DeepSets, a baseline of that paper
    Siamese,
    /// The WPCE autoencoder, a baseline of that paper
    Wpce,
}

/// A named trade between a network's cost and its error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Preset {
    /// Sketches in 64 KB of flash and 4 KB of RAM
    Small,
    /// For a Cortex-M4 with room to spare
    #[default]
    Default,
    /// The least error, for a Cortex-M7 or a robot's computer
    Large,
}

/// The widths of a network's layers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Widths {
    /// Each layer that a point goes through. The last is pooled.
    pub encoder: Vec<usize>,
    /// The hidden layers between the pool and the sketch.
    pub trunk: Vec<usize>,
    /// The sketch's values whose difference measures a pair.
    pub embedding: usize,
    /// The sketch's values that only inform the head. At least 1.
    pub context: usize,
    /// The hidden layers that score a pair. At least one.
    pub head: Vec<usize>,
}

/// Encoders, smallest first. They decide the cycles.
const ENCODERS: [[usize; 2]; 10] = [
    [6, 12],
    [8, 16],
    [12, 24],
    [16, 32],
    [16, 40],
    [16, 64],
    [24, 72],
    [32, 96],
    [40, 128],
    [64, 192],
];

/// The rest, smallest first: trunk, embedding, context and head. They decide the flash.
const TAILS: [(usize, usize, usize, [usize; 2]); 6] = [
    (16, 12, 4, [16, 16]),
    (32, 24, 8, [32, 16]),
    (48, 32, 9, [48, 32]),
    (64, 48, 16, [48, 32]),
    (80, 80, 12, [64, 32]),
    (128, 104, 16, [96, 48]),
];

impl Widths {
    fn from_ladders(encoder: usize, tail: usize) -> Self {
        let (trunk, embedding, context, head) = TAILS[tail];
        Self {
            encoder: ENCODERS[encoder].into(),
            trunk: vec![trunk],
            embedding,
            context,
            head: head.into(),
        }
    }
}

impl Preset {
    /// Its layers' widths.
    pub fn widths(self) -> Widths {
        match self {
            Self::Small => Widths::from_ladders(4, 2),
            Self::Default => Widths::from_ladders(7, 4),
            Self::Large => Widths::from_ladders(9, 5),
        }
    }
}

/// What a Cortex-M4F can spare.
#[derive(Clone, Copy, Debug, Default)]
pub struct DeviceBudget {
    /// For the model and the code that runs it.
    pub flash_bytes: Option<usize>,
    /// For one sketch of the largest cloud, and one pair.
    pub cycles: Option<usize>,
}

impl DeviceBudget {
    /// The largest network that fits, for clouds of up to `points` points.
    pub fn widths(
        &self,
        metric: Metric,
        dims: usize,
        points: usize,
        precision: Precision,
    ) -> Result<Widths> {
        // A trained file also has its record, and may have a centre.
        let extra_bytes = Cost::CODE_BYTES + 64 + 4 * dims;
        let needs = |widths: &Widths| -> Result<[usize; 2]> {
            let network = Network::random(metric, dims, widths, &mut ChaCha8Rng::seed_from_u64(0));
            let cost = Cost::of(&network.export(precision, None)?.productnet()?);
            Ok([
                cost.flash_bytes + extra_bytes,
                cost.sketch_cycles(points) + cost.pair_cycles,
            ])
        };
        let limits = [self.flash_bytes, self.cycles].map(|limit| limit.unwrap_or(usize::MAX));

        // The error falls about equally with each doubling of either part, and an embedding gains
        // nothing from being wider than the pool.
        let with_tails =
            |encoder| (0..TAILS.len()).map(move |tail| Widths::from_ladders(encoder, tail));
        let mut candidates: Vec<Widths> = (0..ENCODERS.len()).flat_map(with_tails).collect();
        candidates.retain(|widths| widths.embedding <= widths.encoder[1]);
        candidates.sort_by_key(|widths| std::cmp::Reverse(widths.encoder[1] * widths.embedding));
        for widths in candidates {
            let [flash, cycles] = needs(&widths)?;
            if flash <= limits[0] && cycles <= limits[1] {
                return Ok(widths);
            }
        }
        let [flash, cycles] = needs(&Widths::from_ladders(0, 0))?;
        bail!(
            Options: "no network fits that budget: the smallest needs `flash` {flash} `cycles` {cycles} for clouds of \
             {points} points, and fewer `points` need fewer cycles"
        )
    }
}
