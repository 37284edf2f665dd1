//! How far apart two samples of one unchanged scene would be.

use super::prepared::Prepared;
use super::{Comparer, Options};
use crate::Cloud;
use anyhow::{Result, ensure};
use rand::{SeedableRng, rngs::ChaCha8Rng, seq::SliceRandom};
use rayon::prelude::*;

/// The fewest points that can be cut into quarters worth comparing.
const MIN_POINTS: usize = 8;

/// Small clouds are noisy and quick, so they are split until about this many points are used.
const POINTS_IN_ALL: usize = 8192;
const MAX_SPLITS: usize = 64;

impl Comparer<'_> {
    /// Estimates the distance between `cloud` and another random sample of the same scene, of
    /// the same size. A change that is not well above this is lost in sampling noise.
    ///
    /// That distance falls as a power of the size, so it is extrapolated from the distances
    /// between random quarters of the cloud and between random halves.
    pub fn noise_floor(&self, cloud: &Cloud) -> Result<f32> {
        let cloud = Prepared::new(cloud, self.options)?.cloud;
        let rows = cloud.weighty_rows();
        let count = rows.len();
        ensure!(
            count >= MIN_POINTS,
            "a noise floor needs at least {MIN_POINTS} points, and the cloud has {count}"
        );
        let split = |split: usize| -> Result<[f32; 2]> {
            let mut rng = ChaCha8Rng::seed_from_u64(self.options.seed);
            rng.set_stream(split as u64 + 1);
            let mut rows = rows.clone();
            rows.shuffle(&mut rng);
            let between = |size: usize| -> Result<f32> {
                let part = |rows| Prepared::new(&cloud.select(rows), &Options::default());
                let (a, b) = (part(&rows[..size])?, part(&rows[size..2 * size])?);
                let answer = self.answer_by([&a, &b], |placed| {
                    self.solver.solve(&self.task(placed, None), None)
                });
                Ok(answer?.distance)
            };
            Ok([between(count / 4)?, between(count / 2)?])
        };
        let splits = (POINTS_IN_ALL / count).clamp(1, MAX_SPLITS);
        let found: Vec<[f32; 2]> = (0..splits)
            .into_par_iter()
            .map(split)
            .collect::<Result<_>>()?;
        let mean = |at: usize| found.iter().map(|pair| pair[at]).sum::<f32>() / splits as f32;
        let (quarters, halves) = (mean(0), mean(1));
        let fall = if halves < quarters {
            halves / quarters
        } else {
            1.0
        };
        Ok(halves * fall.max(0.5))
    }
}
