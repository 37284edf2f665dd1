//! Has the scene changed? A monitor compares each frame with a reference, knows how far normal
//! frames stray from it, and raises an alarm on a lasting change, a slow drift or a blind sensor.
//!
//! `cloudgap calibrate` makes one on a host, and [`learn`] makes one on the device.
//! `examples/watch.rs` learns a monitor, watches frames and locates a change.

mod alarm;
mod baseline;
mod engine;
pub mod learn;
mod load;
mod locate;
mod measure;
mod noise;
mod settings;
mod sizes;
mod window;

pub use crate::prepare::ORIGIN_AXES;
pub use alarm::{Cause, State, Verdict};
pub use engine::Engine;
pub use locate::Change;
pub use noise::{MIN_FRAMES, Noise};
pub use settings::{Method, Rule, Settings};
pub use sizes::{Needs, Sizes};
pub use window::Window;

use crate::memory::Word;
use crate::model::Model;
use crate::prepare::Points;
use crate::transport::Solution;
use crate::{Cloud, Gpw, ProductNet, cloud, gpw, memory, model, prepare, productnet, transport};
use baseline::Baseline;
use core::num::NonZeroU32;

/// Why a monitor could not be made, read or run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("this is not a cloudgap monitor: use a file that `cloudgap calibrate` wrote")]
    NotAMonitor,
    #[error("the monitor is cut short or corrupt: copy or flash it again")]
    Corrupt,
    #[error("the monitor has not learned its noise floor: finish it with normal frames")]
    Unlearned,
    #[error(
        "the frame has {frame} dimensions but the monitor has {monitor}: give it the same axes"
    )]
    Dims { frame: usize, monitor: usize },
    #[error("the false-alarm rate must be above 0 and at most 0.2: 0.01 is 1% of frames")]
    Rate,
    #[error("an alarm takes at least one frame to raise, and one to clear")]
    Debounce,
    #[error("the slack for drift must be above 0 and at most 3 deviations")]
    Slack,
    #[error("a model takes all the points: use a solver to leave out a share of them")]
    Share,
    #[error(
        "{found} distances are too few to learn from: sample at least {MIN_FRAMES} frames that have \
         points, besides the reference"
    )]
    TooFewFrames { found: usize },
    #[error("a distance to learn from is negative or infinite: pass those that `sample` gave")]
    BadDistance,
    #[error("the monitor's method needs a model: give it the one that it was made with")]
    NoModel,
    #[error("the model's kind, dimension or metric is not the monitor's: use one that fits")]
    UnfitModel,
    #[error("the monitor was made with another model: use that one, or calibrate again")]
    OtherModel,
    #[error("the monitor's method is not this engine's: open it with `Monitor::from_bytes`")]
    Engine,
    #[error("the buffer has room for {given} but needs {needed}: enlarge it")]
    Room { needed: usize, given: usize },
    #[error("a sliding window takes points of equal weight: leave the weights out")]
    Weighted,
    #[error("the monitor judges windows of {points} points: give it what `Window::slide` gives")]
    Window { points: u32 },
    #[error(transparent)]
    Workspace(#[from] memory::TooSmall),
    #[error(transparent)]
    Cloud(#[from] cloud::Error),
    #[error(transparent)]
    Recipe(#[from] prepare::Error),
    #[error(transparent)]
    Model(#[from] model::Error),
    #[error(transparent)]
    Network(#[from] productnet::Error),
    #[error(transparent)]
    Map(#[from] gpw::Error),
    #[error(transparent)]
    Solver(#[from] transport::Error),
}

/// A monitor's file, checked and read in place. What changes from frame to frame is in a [`State`].
#[derive(Clone, Copy, Debug)]
pub struct Monitor<'a> {
    file: Model<'a>,
    settings: Settings,
    noise: Noise,
    /// With GPW, its projection.
    reference: Cloud<'a>,
    /// The radius of `reference`.
    radius: f32,
    baseline: Baseline<'a>,
    network: Option<Network<'a>>,
    engine: Engine,
}

/// A model of either kind.
#[derive(Clone, Copy, Debug)]
#[allow(clippy::large_enum_variant, reason = "there is no heap to box one in")]
pub(crate) enum Network<'a> {
    Net(ProductNet<'a>),
    Map(Gpw<'a>),
}

impl<'a> Monitor<'a> {
    /// What was fixed when it was made.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// What it learned from normal frames.
    pub fn noise(&self) -> &Noise {
        &self.noise
    }

    /// The cloud that frames are compared with, from the origin and after the recipe. With GPW, it
    /// is projected.
    pub fn reference(&self) -> Cloud<'a> {
        self.reference
    }

    /// The file that it reads.
    pub fn file(&self) -> Model<'a> {
        self.file
    }

    /// The model that it measures with, if it has one.
    pub fn model(&self) -> Option<Model<'a>> {
        self.network.as_ref().map(Network::model)
    }

    /// The same monitor for frames, and positions, that are measured from `origin` and not from 0.
    pub fn with_origin(mut self, origin: [f64; ORIGIN_AXES]) -> Self {
        let stored = (self.file.value(model::Tag::MONITOR)).unwrap_or(self.settings);
        let axes = self.settings.origin.iter_mut().zip(stored.origin);
        for ((left, stored), given) in axes.zip(origin) {
            *left = stored - given;
        }
        self
    }

    /// Takes a frame as the sensor gave it, prepares it in place, measures it and judges it. A frame
    /// with no point left is not an error: it has no [`gap`](Verdict::gap). After an error, `state`
    /// has not changed. `memory` needs [`Sizes::words`].
    pub fn watch(
        &self,
        state: &mut State,
        frame: &mut Points,
        memory: &mut [Word],
    ) -> Result<Verdict, Error> {
        if let Some(points) = self.settings.window.map(NonZeroU32::get)
            && ![0, points as usize].contains(&frame.rows())
        {
            return Err(Error::Window { points });
        }
        self.judge(state, self.measure(frame, memory)?)
    }

    /// As [`watch`](Self::watch), for map `coordinates` that `f32` cannot hold. They are written to
    /// `frame`, which has as many values, and any weights.
    pub fn watch_f64(
        &self,
        state: &mut State,
        coordinates: &[f64],
        frame: &mut Points,
        memory: &mut [Word],
    ) -> Result<Verdict, Error> {
        let (needed, given) = (coordinates.len(), frame.coordinates().len());
        if needed != given {
            return Err(Error::Room { needed, given });
        }
        frame.keep_zeros_if(self.settings.recipe.keep_zeros);
        frame.convert_from(coordinates, &self.settings.origin);
        let mut moved = *self;
        moved.settings.origin = [0.0; ORIGIN_AXES];
        moved.watch(state, frame, memory)
    }

    /// The first half of [`watch`](Self::watch): a frame's distance from the reference, or `None`
    /// if the recipe leaves no point. Frames can be measured in any order.
    pub fn measure(
        &self,
        frame: &mut Points,
        memory: &mut [Word],
    ) -> Result<Option<Solution>, Error> {
        (self.engine.measure)(self, frame, memory)
    }

    /// Where a frame differs from the reference, once [`watch`](Self::watch) has had it. Costs about
    /// two Hausdorff distances. `memory` needs [`Sizes::words`].
    pub fn locate(&self, frame: Cloud, memory: &mut [Word]) -> Result<Change, Error> {
        self.check_memory(&frame, memory)?;
        // Not the engine's, so that firmware that never asks does not link it.
        match self.settings.method {
            Method::Gpw => locate::in_projection(self, frame, memory),
            _ => locate::in_cloud(self, frame, memory),
        }
    }

    /// A frame's distance as [`learn::finish`] takes it: NaN if the recipe leaves no point.
    pub fn sample(&self, frame: &mut Points, memory: &mut [Word]) -> Result<f32, Error> {
        Ok((self.measure(frame, memory)?).map_or(f32::NAN, |gap| gap.distance))
    }

    /// The second half of [`watch`](Self::watch), for frames in the order of time. Costs O(1).
    pub fn judge(&self, state: &mut State, gap: Option<Solution>) -> Result<Verdict, Error> {
        match self.noise.frames {
            0 => Err(Error::Unlearned),
            _ => Ok(state.step(&self.noise, &self.settings.rule, gap)),
        }
    }

    /// Measuring asks for the memory that locating needs too, so the first alarm cannot run out.
    fn check_memory(&self, frame: &Cloud, memory: &[Word]) -> Result<(), Error> {
        self.settings.check_dims(frame.dims())?;
        let (needed, given) = (self.sizes(frame.rows())?.words(), memory.len());
        match given < needed {
            true => Err(memory::TooSmall { needed, given }.into()),
            false => Ok(()),
        }
    }
}

impl<'a> Network<'a> {
    /// The network in `model`, if it is the one that `settings` ask for.
    #[inline(never)]
    fn new(model: Model<'a>, settings: &Settings) -> Result<Self, Error> {
        let (network, dims, metric) = match settings.method {
            Method::ProductNet if model.has(model::Tag::PRODUCTNET) => {
                let net = ProductNet::new(model)?;
                (Self::Net(net), net.shape().dims, net.settings().metric)
            }
            Method::Gpw if model.has(model::Tag::GPW) => {
                let map = Gpw::new(model)?;
                (Self::Map(map), map.shape().dims, map.settings().metric)
            }
            _ => return Err(Error::UnfitModel),
        };
        let fits = (dims, metric) == (settings.dims.into(), settings.metric);
        fits.then_some(network).ok_or(Error::UnfitModel)
    }

    fn model(&self) -> Model<'a> {
        match self {
            Self::Net(net) => net.model(),
            Self::Map(map) => map.model(),
        }
    }
}
