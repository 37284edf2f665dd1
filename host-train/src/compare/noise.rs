//! How far apart two samples of one unchanged scene would be.

use super::prepared::Prepared;
use super::{Comparer, Options};
use crate::Cloud;
use crate::error::{Result, ensure};
use rand::{SeedableRng, rngs::ChaCha8Rng, seq::SliceRandom};
use rayon::prelude::*;

/// The fewest points that can be cut into quarters worth comparing.
const MIN_POINTS: usize = 8;

/// Small clouds are noisy and quick, so they are split until about this many points are used.
const POINTS_IN_ALL: usize = 8192;
const MAX_SPLITS: usize = 64;

/// The most points whose neighbours are looked up.
const MAX_PROBES: usize = 512;

/// Points count as a pattern if they differ from random ones by this many standard errors.
const STANDARD_ERRORS: f64 = 3.5;

impl Comparer {
    /// Estimates the distance between `cloud` and another random sample of the same scene, of
    /// the same size. A change that is not well above this is lost in sampling noise.
    ///
    /// That distance falls as a power of the size, so it is extrapolated from the distances
    /// between random quarters of the cloud and between random halves. It is `None` where the
    /// points do not fall independently: a scanner's fixed beams land in the same places again,
    /// and one frame cannot show how closely.
    pub fn noise_floor(&self, cloud: &Cloud) -> Result<Option<f32>> {
        let cloud = Prepared::unreduced(cloud, self.options())?;
        let rows = cloud.rows_with_weight();
        let count = rows.len();
        ensure!(
            count >= MIN_POINTS,
            "a noise floor needs at least {MIN_POINTS} points, and the cloud has {count}"
        );
        let shuffled = |stream: usize| {
            let mut rng = ChaCha8Rng::seed_from_u64(self.options().seed);
            rng.set_stream(stream as u64);
            let mut rows = rows.clone();
            rows.shuffle(&mut rng);
            rows
        };
        let [in_order, mixed] = [&rows, &shuffled(0)].map(|rows| cloud.select(rows));
        if cloud.is_sampled() || is_in_scan_order(&in_order, &mixed) || is_evenly_spaced(&mixed) {
            return Ok(None);
        }
        let reduction = Options {
            points: self.options().points,
            seed: self.options().seed,
            ..Options::default()
        };
        let split = |split: usize| -> Result<[f32; 2]> {
            let rows = shuffled(split + 1);
            let between = |size: usize| -> Result<f32> {
                let part = |rows| Prepared::new(&cloud.select(rows), &reduction);
                let (a, b) = (part(&rows[..size])?, part(&rows[size..2 * size])?);
                let answer = self.answer_by([&a, &b], |placed| {
                    self.solver().solve(&self.task(placed, None), None)
                });
                Ok(answer?.distance)
            };
            Ok([between(count / 4)?, between(count / 2)?])
        };
        let splits = (POINTS_IN_ALL / count).clamp(1, MAX_SPLITS);
        let found = (0..splits).into_par_iter().map(split);
        let found: Vec<[f32; 2]> = found.collect::<Result<_>>()?;
        let mean = |at: usize| found.iter().map(|pair| pair[at]).sum::<f32>() / splits as f32;
        let (quarters, halves) = (mean(0), mean(1));
        let fall = match halves < quarters {
            true => halves / quarters,
            false => 1.0,
        };
        Ok(Some(halves * fall.max(0.5)))
    }
}

fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// Whether a point is nearer to the next one than to a random one far more than half of the time.
fn is_in_scan_order(cloud: &Cloud, shuffled: &Cloud) -> bool {
    let steps = cloud.points().zip(cloud.points().skip(1));
    let is_nearer = |((point, next), other): &((&[f64], &[f64]), &[f64])| {
        squared_distance(point, next) < squared_distance(point, other)
    };
    let count = (cloud.len() - 1) as f64;
    let fraction = steps.zip(shuffled.points()).filter(is_nearer).count() as f64 / count;
    fraction > f64::max(0.75, 0.5 + 0.5 * STANDARD_ERRORS / count.sqrt())
}

/// Whether the points lie in a regular pattern. There, a point's two nearest neighbours are about
/// equally far, and random thinning spoils that. Among random points, thinning changes nothing.
fn is_evenly_spaced(shuffled: &Cloud) -> bool {
    let log_ratio =
        |[nearest, second]: [f64; 2]| Some((second / nearest).ln()).filter(|x| x.is_finite());
    let probes = Vec::from_iter(shuffled.points().take(MAX_PROBES));
    let ratios = probes.par_iter().filter_map(|probe| {
        let note = |nearest: &mut [f64; 2], x: f64| {
            if x > 0.0 && x < nearest[1] {
                *nearest = [nearest[0].min(x), nearest[0].max(x)];
            }
        };
        let (mut whole, mut quarters) = ([f64::INFINITY; 2], [[f64::INFINITY; 2]; 4]);
        for (row, point) in shuffled.points().enumerate() {
            note(&mut quarters[row % 4], squared_distance(probe, point));
        }
        for &x in quarters.as_flattened() {
            note(&mut whole, x);
        }
        let thinned = quarters.into_iter().map(log_ratio).sum::<Option<f64>>()?;
        Some((log_ratio(whole)?, thinned / 4.0))
    });
    let (whole, thinned): (Vec<f64>, Vec<f64>) = ratios.unzip();
    let least = f64::min(0.75, 1.0 - STANDARD_ERRORS / (whole.len() as f64).sqrt());
    whole.iter().sum::<f64>() < least * thinned.iter().sum::<f64>()
}
