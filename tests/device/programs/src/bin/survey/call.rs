//! Each feature's call of the core. The host compiles this too, and tests/c/survey.c is its twin.

use super::Failure;
use cloudgap_core::gallery::{Gallery, Match};
use cloudgap_core::monitor::{Monitor, State};
use cloudgap_core::prepare::{Points, Recipe, Trim};
use cloudgap_core::transport::{Stop, exact, sinkhorn};
use cloudgap_core::{Cloud, Gpw, Metric, ProductNet, hausdorff};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    Exact,
    Sinkhorn,
    Hausdorff,
    Sketch,
    Pair,
    Project,
    Gpw,
    Prepare,
    Search,
    Monitor,
}

/// A cloud that is not yet checked. Its weights are empty if all weigh the same.
#[derive(Clone, Copy)]
pub struct Raw<'a> {
    pub dims: usize,
    pub coordinates: &'a [f32],
    pub weights: &'a [f32],
}

impl<'a> Raw<'a> {
    fn cloud(self) -> Result<Cloud<'a>, Failure> {
        let cloud = Cloud::from_flat(self.coordinates, self.dims)?;
        Ok(match self.weights {
            [] => cloud,
            weights => cloud.with_weights(weights)?,
        })
    }

    fn copy(self, room: &mut [f32]) -> Result<Points<'_>, Failure> {
        let (coordinates, rest) = room.split_at_mut(self.coordinates.len());
        let weights = &mut rest[..self.weights.len()];
        coordinates.copy_from_slice(self.coordinates);
        weights.copy_from_slice(self.weights);
        let points = Points::from_flat(coordinates, self.dims)?;
        Ok(match weights {
            [] => points,
            weights => points.with_weights(weights)?,
        })
    }
}

/// The part of a call that is measured. It gives a number by which interfaces can be compared.
pub type Work<'w> = &'w mut dyn FnMut() -> Result<f32, Failure>;

pub struct Call<'a> {
    pub feature: Feature,
    /// The model, gallery or monitor, if the feature has one.
    pub file: &'a [u8],
    /// A feature of one cloud takes the first.
    pub clouds: [Raw<'a>; 2],
}

impl Call<'_> {
    /// Opens the file, and hands the rest to `measure`.
    pub fn run(
        &self,
        values: &mut [f32],
        memory: &mut [u64],
        measure: &mut dyn FnMut(Work) -> Result<f32, Failure>,
    ) -> Result<f32, Failure> {
        let ([a, b], metric) = (self.clouds, Metric::W1);
        let (first, second) = values.split_at_mut(values.len() / 2);
        match self.feature {
            Feature::Exact => {
                measure(&mut || Ok(exact::solve(a.cloud()?, b.cloud()?, metric, memory)?.distance))
            }
            Feature::Sinkhorn => measure(&mut || {
                let stop = Stop::at(0.01);
                Ok(sinkhorn::solve(a.cloud()?, b.cloud()?, metric, stop, memory)?.distance)
            }),
            Feature::Hausdorff => measure(&mut || {
                let options = hausdorff::Options::new();
                Ok(hausdorff::solve(a.cloud()?, b.cloud()?, options, memory)?.distance)
            }),
            Feature::Sketch => {
                let net = ProductNet::from_bytes(self.file)?;
                measure(&mut || {
                    Ok(net
                        .sketch_in(&mut *first, a.cloud()?, memory)
                        .map(|_| 0.0)?)
                })
            }
            Feature::Pair => {
                let net = ProductNet::from_bytes(self.file)?;
                let a = net.sketch_in(first, a.cloud()?, memory)?;
                let b = net.sketch_in(second, b.cloud()?, memory)?;
                measure(&mut || Ok(net.distance(&a, &b)?.value))
            }
            Feature::Project => {
                let map = Gpw::from_bytes(self.file)?;
                measure(&mut || Ok(map.project(a.cloud()?, first, memory).map(|_| 0.0)?))
            }
            Feature::Gpw => {
                let map = Gpw::from_bytes(self.file)?;
                measure(&mut || {
                    let a = map.project(a.cloud()?, first, memory)?;
                    let b = map.project(b.cloud()?, second, memory)?;
                    Ok(map.exact(&a, &b, exact::OPTIMUM, memory)?.distance)
                })
            }
            Feature::Prepare => measure(&mut || {
                let recipe = Recipe {
                    range: Some([0.1, 8.0]),
                    trim: Some(Trim::Share(0.02)),
                    centre: true,
                    ..Recipe::NONE
                };
                let mut points = a.copy(first)?;
                recipe.apply(&mut points)?;
                Ok(points.rows() as f32)
            }),
            Feature::Search => {
                let gallery = Gallery::from_bytes(self.file)?;
                let (options, matches) = (gallery.options(), &mut [Match::EMPTY]);
                measure(&mut || {
                    let found = gallery.search(a.cloud()?, &options, matches, memory)?;
                    Ok(found.matches[0].distance)
                })
            }
            Feature::Monitor => {
                let monitor = Monitor::from_bytes(self.file)?;
                measure(&mut || {
                    let verdict = monitor.watch(&mut State::new(), &mut a.copy(first)?, memory)?;
                    Ok(verdict.gap.map_or(0.0, |gap| gap.distance))
                })
            }
        }
    }
}
