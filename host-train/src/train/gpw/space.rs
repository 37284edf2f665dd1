//! The space that a map is fitted in: centred, standardised if asked, and of a known radius.

use super::batch::Batch;
use super::linalg::{Matrix, from_flat};
use super::{Options, paper};
use crate::cloud::Narrowed;
use crate::eval::relative_centre;
use crate::gpw::{Arch, Map};
use crate::network::Layer;
use cloudgap_core::Metric;
use cloudgap_core::kernel::dense::Activation;

pub struct Space {
    metric: Metric,
    centre: Vec<f32>,
    /// The centre, seen from the clouds' origin.
    relative: Vec<f32>,
    gains: Option<Vec<f32>>,
    /// The standardised points' root mean square length.
    radius: f64,
    /// The standardised length that is scaled to 1 for fitting.
    unit: f64,
}

impl Space {
    /// For `clouds` that are relative to `origin`.
    pub fn new(clouds: &[&Narrowed], origin: &[f64], options: &Options) -> Self {
        let size = match options.arch {
            Arch::Paper => paper::RADIUS,
            _ => 1.0,
        };
        let (mean, mut variances) = moments(clouds);
        // A constant feature keeps its unit, so that a later change in it still shows.
        let gain = |variance: &f64| match variance.sqrt().recip() as f32 {
            gain if gain.is_finite() => gain,
            _ => 1.0,
        };
        let gains: Option<Vec<f32>> =
            (options.standardise).then(|| variances.iter().map(gain).collect());
        for (variance, &gain) in variances.iter_mut().zip(gains.iter().flatten()) {
            *variance *= f64::from(gain).powi(2);
        }
        let radius = variances.iter().sum::<f64>().sqrt();
        let absolute = mean.iter().zip(origin).map(|(mean, origin)| mean + origin);
        let centre: Vec<f32> = absolute.map(|value| value as f32).collect();
        Self {
            metric: options.metric,
            relative: relative_centre(&centre, origin),
            centre,
            gains,
            radius,
            unit: if radius > 0.0 { radius / size } else { 1.0 },
        }
    }

    /// A batch of `pairs` of `clouds`, all of weight 1, and the clouds' points in this space.
    pub fn batch(&self, clouds: &[Narrowed], pairs: Vec<[usize; 2]>) -> (Batch, Matrix) {
        let gain = |axis| self.gains.as_ref().map_or(1.0, |gains| gains[axis]);
        let axes = 0..self.centre.len();
        let gains: Vec<f64> = axes.map(|axis| f64::from(gain(axis)) / self.unit).collect();
        let mut points = Vec::new();
        for cloud in clouds {
            for point in cloud.coordinates.chunks_exact(cloud.dims) {
                let offsets = point.iter().zip(&self.relative).map(|(x, c)| x - c);
                let scaled = offsets.zip(&gains).map(|(x, gain)| f64::from(x) * gain);
                points.extend(scaled.map(|x| x as f32));
            }
        }
        let batch = Batch::new(self.metric, clouds, pairs);
        (batch, from_flat(points, gains.len()))
    }

    /// The map for points in their original unit. Every activation commutes with scaling, so only
    /// the biases change.
    pub fn map(self, mut layers: Vec<Layer>, activation: Activation) -> Map {
        let biases = layers.iter_mut().flat_map(|layer| &mut layer.biases);
        biases.for_each(|bias| *bias = (f64::from(*bias) * self.unit) as f32);
        Map {
            metric: self.metric,
            centre: self.centre,
            gains: self.gains,
            radius: self.radius as f32,
            layers,
            activation,
        }
    }
}

/// Each axis's mean and variance over all the points, where a cloud's mass is its point count. An
/// axis that never changes has a variance of exactly 0 (Welford's method).
pub fn moments(clouds: &[&Narrowed]) -> (Vec<f64>, Vec<f64>) {
    let dims = clouds[0].dims;
    let (mut means, mut squares, mut mass) = (vec![0.0; dims], vec![0.0; dims], 0.0);
    for cloud in clouds {
        let weight = |row: usize| cloud.weights.as_ref().map_or(1.0, |w| f64::from(w[row]));
        let rows = (0..cloud.len()).filter(|&row| weight(row) > 0.0);
        let per_weight = rows.clone().count() as f64 / rows.clone().map(weight).sum::<f64>();
        for row in rows {
            let weight = weight(row) * per_weight;
            mass += weight;
            let (share, point) = (weight / mass, &cloud.coordinates[row * dims..][..dims]);
            for ((mean, square), &x) in means.iter_mut().zip(&mut squares).zip(point) {
                let step = f64::from(x) - *mean;
                *mean += share * step;
                *square += weight * (1.0 - share) * step * step;
            }
        }
    }
    squares.iter_mut().for_each(|square| *square /= mass);
    (means, squares)
}
