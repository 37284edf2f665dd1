//! From a cloud as read to the `f32` points that the core takes.

use super::Options;
use crate::cloud::{self, Narrowed};
use crate::error::Result;
use crate::gpw::Projected;
use crate::model::Sizes;
use crate::origin::{self, FEW_PROBES};
use crate::sampling::Sampling;
use crate::solve::Mean;
use crate::{Cloud, prepare};
use cloudgap_core::Sketch;
use cloudgap_core::cloud::Error;
use cloudgap_core::prepare::Recipe;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use std::num::NonZeroU32;
use std::sync::OnceLock;

/// A cloud that can be compared, with the work that all its pairs share.
pub struct Prepared {
    pub cloud: Cloud,
    /// The points that were not finite.
    pub dropped: usize,
    /// The points that it had, if it was reduced.
    pub reduced_from: Option<usize>,
    /// An origin that keeps its precision.
    pub origin: Vec<f64>,
    /// The size of that origin's largest coordinate.
    offset: f64,
    /// A few of its points, which tell most clouds apart at once.
    probes: Cloud,
    at_zero: OnceLock<Placed>,
}

/// A cloud in single precision, around an origin that its partner shares.
pub struct Placed {
    cloud: Cloud,
    /// Whether the cloud's own values can be used with no copy.
    is_f32: bool,
    points: OnceLock<Narrowed>,
    pub origin: Vec<f64>,
    pub sketch: OnceLock<Result<Sketch<Vec<f32>>, cloudgap_core::productnet::Error>>,
    pub projection: OnceLock<Projected>,
    mean: OnceLock<Result<Mean, Error>>,
}

impl Placed {
    pub fn dims(&self) -> usize {
        self.cloud.dims()
    }

    pub fn len(&self) -> usize {
        self.cloud.len()
    }

    pub fn sampling(&self) -> Option<Sampling> {
        self.cloud.sampling()
    }

    pub fn mean(&self) -> Result<&Mean, Error> {
        let mean = self.mean.get_or_init(|| self.view().map(Mean::of));
        mean.as_ref().map_err(|error| *error)
    }

    pub fn points(&self) -> &Narrowed {
        self.points.get_or_init(|| self.cloud.narrow(&self.origin))
    }

    pub fn view(&self) -> Result<cloudgap_core::Cloud<'_>, Error> {
        match self.cloud.already_narrow(&self.origin) {
            Some(values) => cloud::view(values, self.dims(), self.cloud.weights()),
            None => self.points().view(),
        }
    }

    /// A copy that keeps the sketch, the mean and the rounding, and drops the points.
    pub fn sketch_alone(&self) -> Self {
        let emptied = self.rounded().map(|points| points.select(&[]));
        Self {
            cloud: self.cloud.select(&[]),
            is_f32: self.is_f32,
            points: emptied.map_or_else(OnceLock::new, OnceLock::from),
            origin: self.origin.clone(),
            sketch: self.sketch.clone(),
            projection: OnceLock::new(),
            mean: self.mean().cloned().into(),
        }
    }

    /// The points, unless converting to `f32` cannot have moved them.
    pub fn rounded(&self) -> Option<&Narrowed> {
        (!self.is_f32).then(|| self.points())
    }
}

impl Prepared {
    pub fn new(given: &Cloud, options: &Options) -> Result<Self> {
        let mut cloud = Self::unreduced(given, options)?;
        let (mut probes, count) = origin::probes(&cloud, FEW_PROBES)?;
        let size = (options.points).map_or(count, |n| draw_size(n, &probes, options.seed));
        let reduced_from = (size < count).then_some(cloud.len());
        if reduced_from.is_some() {
            let reduction = Recipe {
                points: NonZeroU32::new(size.try_into()?),
                ..Recipe::NONE
            };
            cloud = prepare::apply(&reduction, &cloud)?;
            probes = origin::probes(&cloud, FEW_PROBES)?.0;
        }
        let origin = origin::for_comparing(&probes);
        Ok(Self {
            reduced_from,
            cloud,
            offset: origin::largest(&origin),
            origin,
            dropped: given.dropped(),
            probes,
            at_zero: OnceLock::new(),
        })
    }

    /// The cloud after the steps that come before [`Options::points`].
    pub fn unreduced(given: &Cloud, options: &Options) -> Result<Cloud> {
        if let Some(model) = &options.model {
            model.check_columns(given.column_hashes())?;
        }
        if options.recipe.steps().next().is_none() {
            return Ok(given.clone());
        }
        // An empty cloud is refused as such, and not as one that the recipe emptied.
        origin::probes(given, 1)?;
        let sampling = given.sampling().map(|it| it.after(&options.recipe));
        Ok(prepare::apply(&options.recipe, given)?.with_sampling(sampling))
    }

    pub fn placed_at(&self, origin: &[f64]) -> Placed {
        Placed {
            cloud: self.cloud.clone(),
            is_f32: self.cloud.already_narrow(origin).is_some(),
            points: OnceLock::new(),
            origin: origin.to_vec(),
            sketch: OnceLock::new(),
            projection: OnceLock::new(),
            mean: OnceLock::new(),
        }
    }

    /// Whether zero serves as its origin, and so as that of all its pairs.
    pub fn is_near_zero(&self) -> bool {
        self.offset == 0.0
    }

    pub fn at_zero(&self) -> &Placed {
        (self.at_zero).get_or_init(|| self.placed_at(&vec![0.0; self.cloud.dims()]))
    }

    pub fn is_same(&self, other: &Self) -> bool {
        let surfaces = [self, other].map(|side| side.cloud.sampling().map(|it| it.surface));
        match surfaces {
            [None, None] => self.probes == other.probes && self.cloud == other.cloud,
            [a, b] => a == b && self.cloud.len() == other.cloud.len(),
        }
    }

    /// At most the memory that it holds, in both precisions.
    pub fn bytes(&self) -> usize {
        12 * self.cloud.len() * (self.cloud.dims() + 1) + 1024
    }
}

/// The cloud whose origin a pair shares, whichever comes first. Where the two clouds' own are far
/// apart, so are the clouds, and either serves.
fn nearer([a, b]: [&Prepared; 2]) -> &Prepared {
    let is_first = a.is_near_zero() || (a.offset, &a.origin) <= (b.offset, &b.origin);
    if is_first { a } else { b }
}

/// An origin that suits most of a set.
pub fn middle_origin(mut set: Vec<&Prepared>) -> Option<&[f64]> {
    set.sort_by(|a, b| a.offset.total_cmp(&b.offset));
    Some(&set.get(set.len() / 2)?.origin)
}

/// The most that converting to `f32` can have changed the distance between two clouds.
pub fn rounding(placed: [&Placed; 2]) -> f64 {
    let rounded = placed.into_iter().filter_map(Placed::rounded);
    rounded.fold(0.0, |sum, points| sum + points.rounding)
}

/// Converts two clouds to `f32` around their shared origin, and hands them to `then`.
pub fn place<T>(pair: [&Prepared; 2], then: impl FnOnce([&Placed; 2]) -> T) -> T {
    let home = nearer(pair);
    if home.is_near_zero() {
        return then(pair.map(Prepared::at_zero));
    }
    then(pair.map(|side| side.placed_at(&home.origin)).each_ref())
}

/// A random size. It depends on the cloud and not on its place in a list, so every command agrees.
fn draw_size(sizes: Sizes, probes: &Cloud, seed: u64) -> usize {
    let values = probes.points().flatten();
    let seed = values.fold(seed, |seed, x| seed.rotate_left(7) ^ x.to_bits());
    ChaCha8Rng::seed_from_u64(seed).random_range(sizes.min..=sizes.max)
}
