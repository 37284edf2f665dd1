//! Labelled groups in the form that the network sees, and batches of them.

use super::symmetry::Symmetry;
use crate::cloud::Narrowed;
use crate::eval::relative_centre;
use crate::network::{FixedFrame, Network};
use crate::pairs::{Group, pairs_among};
use crate::train::ops::{Matrix, Picks, Points, matrix};
use cloudgap_core::Metric;
use cloudgap_core::cloud::{Moments, Spread};
use cloudgap_core::productnet::{PairStatistics, Summary};
use dfdx::prelude::Device;
use std::sync::Arc;

/// Normalises points as the core does for one network.
#[derive(Clone, Debug)]
pub struct Normaliser {
    metric: Metric,
    /// Its centre is relative to the clouds' origin.
    frame: Option<FixedFrame>,
    input_limit: f32,
    is_summed: bool,
}

impl Normaliser {
    pub fn new(network: &Network, origin: &[f64]) -> Self {
        let relative = |frame: &FixedFrame| FixedFrame {
            centre: relative_centre(&frame.centre, origin),
            ..*frame
        };
        Self {
            metric: network.metric,
            frame: network.frame.as_ref().map(relative),
            input_limit: network.input_limit,
            is_summed: network.is_summed(),
        }
    }

    pub fn cloud(&self, cloud: Narrowed) -> Example {
        let mut mean = vec![0.0; cloud.dims];
        let mut half_sides = vec![0.0; Summary::sides(self.metric, cloud.dims)];
        let measured = cloud.view().map(|cloud| {
            let outline = Summary::new(&cloud, &mut mean, &mut half_sides);
            (outline.moments.spread, outline.scale(&cloud))
        });
        let (spread, own_scale) = measured.unwrap_or_default();
        let (centre, scale) = match &self.frame {
            Some(frame) => (&frame.centre, frame.scale),
            None => (&mean, own_scale),
        };
        let gain = if scale > 0.0 { scale.recip() } else { 0.0 };

        let count = cloud.len();
        let mut weights = cloud.weights.unwrap_or_else(|| vec![1.0; count]);
        let total = match self.is_summed {
            true => spread.effective_count.into(),
            false => 1.0,
        };
        let share = total / weights.iter().copied().map(f64::from).sum::<f64>();
        for weight in &mut weights {
            *weight = (f64::from(*weight) * share) as f32;
        }
        let mut coordinates = cloud.coordinates;
        for point in coordinates.chunks_exact_mut(cloud.dims) {
            for (x, centre) in point.iter_mut().zip(centre) {
                *x = ((*x - centre) * gain).clamp(-self.input_limit, self.input_limit);
            }
        }
        Example {
            points: Points {
                coordinates,
                weights,
            },
            mean,
            half_sides,
            spread,
            scale,
        }
    }

    pub fn group(&self, group: Group) -> Examples {
        let clouds = group.clouds.into_iter().map(|cloud| self.cloud(cloud));
        Examples {
            clouds: clouds.collect(),
            distances: group.distances,
        }
    }
}

/// A normalised cloud, with the mean and scale that were removed.
pub struct Example {
    pub points: Points,
    mean: Vec<f32>,
    half_sides: Vec<f32>,
    spread: Spread,
    pub scale: f32,
}

impl Example {
    fn outline(&self) -> Summary<'_> {
        Summary {
            moments: Moments {
                mean: &self.mean,
                spread: self.spread,
            },
            half_sides: &self.half_sides,
        }
    }
}

/// A normalised [`Group`].
pub struct Examples {
    pub clouds: Vec<Example>,
    pub distances: Vec<f32>,
}

/// One pair of a [`Batch`]. Lengths are in units of the pair's scale.
pub struct Pair {
    /// Each cloud's place in the batch, and its scale.
    pub clouds: Picks,
    pub facts: PairStatistics,
    pub truth: f32,
}

/// Clouds and pairs for one pass through the graph.
pub struct Batch {
    /// The last is the reference, which is in no pair.
    pub clouds: Arc<Vec<Points>>,
    pub pairs: Vec<Pair>,
    /// For each pair, the step between its means.
    pub mean_steps: Vec<f32>,
}

impl Batch {
    /// A column with one value for each pair.
    pub fn column<D: Device<f32>>(&self, device: &D, value: fn(&Pair) -> f32) -> Matrix<D> {
        matrix(device, self.pairs.iter().map(value).collect(), 1)
    }

    /// For each pair, the two rows and factors that `pick` makes of its clouds' places and scales.
    pub fn picks(&self, pick: impl Fn(Picks) -> Picks) -> Vec<Picks> {
        self.pairs.iter().map(|pair| pick(pair.clouds)).collect()
    }

    /// Applies a symmetry to each group, which leaves its distances unchanged.
    pub fn new<'e>(
        groups: impl Iterator<Item = (&'e Examples, &'e Symmetry)>,
        reference: &Points,
    ) -> Self {
        let (mut clouds, mut pairs, mut mean_steps) = (Vec::new(), Vec::new(), Vec::new());
        for (group, symmetry) in groups {
            for ((first, second), distance) in pairs_among(group.clouds.len()).zip(&group.distances)
            {
                let (a, b) = (&group.clouds[first], &group.clouds[second]);
                // Between two single points, the core needs no network.
                let per_scale = (0.5 * (a.scale + b.scale)).recip();
                if per_scale.is_infinite() {
                    continue;
                }
                let step: Vec<f32> = a.mean.iter().zip(&b.mean).map(|(a, b)| a - b).collect();
                let gap = step.iter().map(|x| x * x).sum::<f32>().sqrt();
                let facts = PairStatistics::new(&a.outline(), &b.outline(), per_scale);
                let shrink = if gap > 0.0 { facts.gap / gap } else { 0.0 };
                mean_steps.extend(symmetry.apply(&step).iter().map(|x| x * shrink));
                pairs.push(Pair {
                    clouds: [(first, a), (second, b)]
                        .map(|(at, cloud)| (clouds.len() + at, cloud.scale * per_scale)),
                    facts,
                    truth: (distance * per_scale).min(1e6),
                });
            }
            clouds.extend(group.clouds.iter().map(|cloud| Points {
                coordinates: symmetry.apply(&cloud.points.coordinates),
                weights: cloud.points.weights.clone(),
            }));
        }
        clouds.push(reference.clone());
        Self {
            clouds: Arc::new(clouds),
            pairs,
            mean_steps,
        }
    }
}
