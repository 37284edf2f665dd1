//! The memory that a monitor takes.

use super::learn::SETTINGS_BYTES;
use super::{Error, Method, Monitor, Network, Settings};
use crate::memory::{arena_words, larger, words_for};
use crate::model::{Model, Writer};
use crate::transport::{exact, sinkhorn};
use crate::{Metric, gpw, hausdorff, productnet};

/// The words of a digest that come before its values.
pub(super) const DIGEST_HEAD: usize = 7;

/// A method, with the sizes of its model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    /// The exact solver.
    Exact,
    /// The Hausdorff distance.
    Hausdorff,
    /// Sinkhorn's iteration.
    Sinkhorn,
    /// A ProductNet.
    ProductNet(productnet::Shape),
    /// A GPW map.
    Gpw(gpw::Shape),
}

impl Needs {
    pub(super) fn of(settings: &Settings, network: Option<&Network>) -> Result<Self, Error> {
        Ok(match (network, settings.method) {
            (Some(Network::Net(net)), _) => Self::ProductNet(net.shape()),
            (Some(Network::Map(map)), _) => Self::Gpw(map.shape()),
            (None, Method::Exact) if settings.metric == Metric::Hausdorff => Self::Hausdorff,
            (None, Method::Exact) => Self::Exact,
            (None, Method::Sinkhorn) => Self::Sinkhorn,
            (None, _) => return Err(Error::NoModel),
        })
    }
}

/// The sizes that decide a monitor's memory. `cloudgap export` writes them as a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizes {
    /// Coordinates in a point.
    pub dims: usize,
    /// The most points in a frame, after the recipe.
    pub frame_points: usize,
    /// The points in the reference.
    pub reference_points: usize,
    /// The method.
    pub needs: Needs,
}

impl Sizes {
    /// For frames, and a reference, of up to `points`.
    pub const fn alike(dims: usize, points: usize, needs: Needs) -> Self {
        Self {
            dims,
            frame_points: points,
            reference_points: points,
            needs,
        }
    }

    /// For learning with these settings, from frames of up to `points` before the recipe.
    pub fn to_learn(
        settings: &Settings,
        model: Option<Model>,
        points: usize,
    ) -> Result<Self, Error> {
        settings.check()?;
        let network = model
            .map(|model| Network::new(model, settings))
            .transpose()?;
        let needs = Needs::of(settings, network.as_ref())?;
        Ok(Self::alike(
            settings.dims.into(),
            settings.recipe.most_left(points),
            needs,
        ))
    }

    /// The least memory in which to learn, watch and locate.
    pub const fn words(&self) -> usize {
        self.around(self.method_words(false))
    }

    /// The memory with which it is fastest, since a solver keeps its costs.
    pub const fn fast_words(&self) -> usize {
        self.around(self.method_words(true))
    }

    /// A little over the least and the fastest memory on a microcontroller, whatever this target is.
    pub fn device_words(&self) -> [usize; 2] {
        match self.needs {
            Needs::ProductNet(shape) => [self.around(shape.device_workspace_words()); 2],
            _ => [self.words(), self.fast_words()],
        }
    }

    /// The most bytes in its file, less any model that it carries.
    pub const fn file_bytes(&self) -> usize {
        let points = self
            .reference_points
            .saturating_mul(self.stored_dims().saturating_add(1));
        let floats = points
            .saturating_add(self.digest_values())
            .saturating_add(2 * DIGEST_HEAD);
        floats
            .saturating_mul(4)
            .saturating_add(SETTINGS_BYTES + 7 * Writer::OVERHEAD)
    }

    pub(super) const fn digest_values(&self) -> usize {
        match self.needs {
            Needs::ProductNet(shape) => shape.sketch_len,
            _ => self.dims,
        }
    }

    const fn stored_dims(&self) -> usize {
        match self.needs {
            Needs::Gpw(shape) => shape.latent,
            _ => self.dims,
        }
    }

    #[inline(never)]
    const fn method_words(&self, fast: bool) -> usize {
        let (a, b, dims) = (self.frame_points, self.reference_points, self.stored_dims());
        let exact = match fast {
            true => exact::fast_words(a, b, dims),
            false => exact::words(a, b, dims),
        };
        match self.needs {
            Needs::Exact => exact,
            Needs::Hausdorff => 0,
            Needs::Sinkhorn if fast => sinkhorn::fast_words(a, b, dims),
            Needs::Sinkhorn => sinkhorn::words(a, b, dims),
            Needs::ProductNet(shape) => shape.workspace_words(),
            Needs::Gpw(shape) => larger(exact, shape.workspace_words()),
        }
    }

    /// A digest, a projection and a mean, then a method's own words or those that locating takes.
    #[inline(never)]
    const fn around(&self, method: usize) -> usize {
        let (a, b, dims) = (self.frame_points, self.reference_points, self.stored_dims());
        let projection = match self.needs {
            Needs::Gpw(shape) => shape.weighted_len(a),
            _ => 0,
        };
        let locating = words_for::<f32>(larger(a, b)).saturating_add(hausdorff::words(a, b, dims));
        arena_words(&[
            words_for::<f32>(self.digest_values().saturating_add(DIGEST_HEAD)),
            words_for::<f32>(projection),
            words_for::<f32>(dims),
            larger(method, locating),
        ])
    }
}

impl Monitor<'_> {
    /// Its sizes, for frames of up to `points` before the recipe.
    pub fn sizes(&self, points: usize) -> Result<Sizes, Error> {
        Ok(Sizes {
            dims: self.settings.dims.into(),
            frame_points: self.settings.recipe.most_left(points),
            reference_points: self.reference.rows(),
            needs: Needs::of(&self.settings, self.network.as_ref())?,
        })
    }
}
