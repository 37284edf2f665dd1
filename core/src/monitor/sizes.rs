//! The memory that a monitor takes.

use super::baseline::HEAD_LEN;
use super::learn::SETTINGS_BYTES;
use super::settings::Detector;
use super::{Error, Monitor, Network, Settings};
use crate::memory::{arena_words, larger, words_for};
use crate::model::{Model, Writer};
use crate::transport::{exact, sinkhorn};
use crate::{gpw, hausdorff, productnet};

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
        Ok(match (settings.detector(), network) {
            (Detector::Exact, _) => Self::Exact,
            (Detector::Hausdorff, _) => Self::Hausdorff,
            (Detector::Sinkhorn, _) => Self::Sinkhorn,
            (Detector::ProductNet, Some(Network::Net(net))) => Self::ProductNet(net.shape()),
            (Detector::Gpw, Some(Network::Map(map))) => Self::Gpw(map.shape()),
            (Detector::ProductNet | Detector::Gpw, _) => return Err(Error::NoModel),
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
        let network = model.map(|model| Network::new(model, settings));
        let needs = Needs::of(settings, network.transpose()?.as_ref())?;
        let points = settings.recipe.most_left(points);
        Ok(Self::alike(settings.dims.into(), points, needs))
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
        let per_point = self.stored_dims().saturating_add(1);
        let points = self.reference_points.saturating_mul(per_point);
        let floats = points.saturating_add(self.baseline_values());
        let bytes = floats.saturating_add(2 * HEAD_LEN).saturating_mul(4);
        bytes.saturating_add(SETTINGS_BYTES + 7 * Writer::OVERHEAD)
    }

    pub(super) const fn baseline_values(&self) -> usize {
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

    /// A baseline, a projection and a mean, plus the larger of `method` and what locating takes.
    #[inline(never)]
    const fn around(&self, method: usize) -> usize {
        let (a, b, dims) = (self.frame_points, self.reference_points, self.stored_dims());
        let projection = match self.needs {
            Needs::Gpw(shape) => shape.weighted_len(a),
            _ => 0,
        };
        let locating = words_for::<f32>(larger(a, b)).saturating_add(hausdorff::words(a, b, dims));
        arena_words(&[
            words_for::<f32>(self.baseline_values().saturating_add(HEAD_LEN)),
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
