//! Applying a map to the host's clouds through the core, with buffers allocated as needed.

use crate::cloud::Narrowed;
use crate::error::{Result, ensure};
use crate::eval::relative_centre;
use crate::solve::{self, Request};
use cloudgap_core::gpw::{Error, Projection, Summary};
use cloudgap_core::kernel::math::ROUNDOFF;
use cloudgap_core::transport::{Solution, Stop};
use cloudgap_core::{Gpw, Metric};
use std::iter::zip;

/// A map for clouds that are relative to one origin.
#[derive(Clone, Debug)]
pub struct Projector<'a> {
    map: Gpw<'a>,
    centre: Vec<f32>,
}

/// A [`Projection`] that owns its parts.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Projected {
    /// The points that have weight, in the latent dimensions.
    pub points: Narrowed,
    mean: Vec<f32>,
    summary: Summary,
}

impl Projected {
    fn view(&self) -> Result<Projection<'_>> {
        Ok(Projection {
            points: self.points.view()?,
            mean: &self.mean,
            summary: self.summary,
        })
    }
}

impl<'a> Projector<'a> {
    /// Refuses an origin of another dimension than the map takes.
    pub fn new(map: Gpw<'a>, origin: &[f64]) -> Result<Self> {
        let (cloud, model) = (origin.len(), map.shape().dims);
        ensure!(cloud == model, Error::Dims { cloud, model });
        let centre = relative_centre(map.centre(), origin);
        Ok(Self { map, centre })
    }

    /// The core's map.
    pub fn core(&self) -> Gpw<'a> {
        self.map
    }

    /// The distance that it bounds.
    pub fn metric(&self) -> Metric {
        self.map.settings().metric
    }

    /// The cloud as the layers see it. Distances and bounds are between such clouds.
    pub fn standardised(&self, cloud: &Narrowed) -> Narrowed {
        let mut cloud = cloud.clone();
        let gains = self.map.gains().unwrap_or_default();
        for point in cloud.coordinates.chunks_exact_mut(cloud.dims) {
            zip(&mut *point, &self.centre).for_each(|(x, centre)| *x -= centre);
            zip(point, gains).for_each(|(x, gain)| *x *= gain);
        }
        cloud
    }

    /// The furthest that converting to `f32` can have moved a point of `cloud`, once it is
    /// standardised.
    pub fn rounding(&self, cloud: &Narrowed) -> f64 {
        let Some(gains) = self.map.gains().filter(|_| cloud.rounding > 0.0) else {
            return cloud.rounding;
        };
        let squared = |point: &[f32]| {
            let sizes = point.iter().map(|x| x.abs().max(f32::MIN_POSITIVE));
            let terms = zip(sizes, gains).map(|(x, &gain)| f64::from(x) * f64::from(gain));
            terms.map(|term| term * term).sum::<f64>()
        };
        let points = cloud.coordinates.chunks_exact(cloud.dims);
        let longest = points.map(squared).fold(0.0, f64::max).sqrt();
        let largest_gain = gains.iter().copied().fold(0.0, f32::max);
        1.01 * (f64::from(ROUNDOFF) * longest).min(cloud.rounding * f64::from(largest_gain))
    }

    /// Takes each point that has weight to the latent dimensions.
    pub fn project(&self, cloud: &Narrowed) -> Result<Projected> {
        self.project_view(cloud.view()?)
    }

    pub(crate) fn project_view(&self, cloud: cloudgap_core::Cloud) -> Result<Projected> {
        let (map, shape) = (self.map.with_centre(&self.centre)?, self.map.shape());
        let mut storage = vec![0.0; shape.weighted_len(cloud.count())];
        let mut workspace = vec![0; shape.fast_workspace_words()];
        let found = map.project(cloud, &mut storage, &mut workspace)?;
        let points = || found.points.points();
        Ok(Projected {
            points: Narrowed {
                dims: shape.latent,
                coordinates: points().flat_map(|p| p.coordinates).copied().collect(),
                weights: (found.points.is_weighted()).then(|| points().map(|p| p.weight).collect()),
                rounding: 0.0,
            },
            mean: found.mean.to_vec(),
            summary: found.summary,
        })
    }

    /// The projected distance by [`solve::auto`], with bounds on the distance in all dimensions.
    pub fn distance(&self, [a, b]: [&Projected; 2], stop: Stop) -> Result<Solution> {
        let (a, b) = (a.view()?, b.view()?);
        let request = Request {
            stop,
            ..Request::new(self.metric())
        };
        let projected = solve::auto(a.points, b.points, request)?.solution;
        Ok(self.map.lift(&a, &b, projected)?)
    }
}
