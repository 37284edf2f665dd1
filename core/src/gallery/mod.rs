//! Labelled reference clouds, read in place from flash, and the search for a query's nearest.
//!
//! A network picks the references to try first, proven bounds rule out most others, and a solver
//! verifies the close calls.
//!
//! `examples/search.rs` builds a gallery and searches it. A query must first go through the
//! gallery's [`recipe`](Settings::recipe). With no match, [`Found::decided`] tells "none of these"
//! from a query that is too close to the threshold to call.

mod candidate;
pub(crate) mod copy;
pub(crate) mod log;
mod matches;
mod options;
mod reference;
mod screen;
mod search;
pub mod write;

pub use crate::align::{Solve, yaw};
pub use crate::prepare::ORIGIN_AXES;
pub use matches::{Found, Match};
pub use options::{Options, Sizes};
pub use reference::Reference;

use crate::prepare::Recipe;
use crate::{Metric, ProductNet, align, cloud, memory, model, prepare, productnet, transport};
use log::Log;
use serde::{Deserialize, Serialize};

/// The first bytes of every gallery.
pub const MAGIC: [u8; 4] = *b"\x89CGG";
/// The format that this build reads and writes.
pub const VERSION: u32 = 1;
/// The longest label, in bytes of UTF-8.
pub const MAX_LABEL: usize = 255;
/// The most points in a reference or a query: half of what the exact solver takes.
pub const MAX_POINTS: usize = transport::exact::MAX_POINTS / 2;

/// Why a gallery could not be read, written or searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("this is not a cloudgap gallery: use a .cgg file that `cloudgap enrol` wrote")]
    NotAGallery,
    #[error("the gallery has format {version}, but this build reads {VERSION}: update cloudgap")]
    Newer { version: u32 },
    #[error("the gallery's bytes are not 4-byte aligned: embed them with `include_model!`")]
    Misaligned,
    #[error("the gallery is cut short, at {found} of {needed} references: copy or flash it again")]
    Truncated { found: u32, needed: u32 },
    #[error("the gallery is corrupt, for a checksum does not match: copy or flash it again")]
    Corrupt,
    #[error("the gallery's record at byte {at} makes no sense: enrol the references again")]
    BadRecord { at: usize },
    #[error(
        "the cloud has {cloud} dimensions but the gallery has {gallery}: give it the same axes"
    )]
    Dims { cloud: usize, gallery: usize },
    #[error("the model must have the gallery's dimension and metric, and the default architecture")]
    UnfitModel,
    #[error("the gallery was not sketched by this model: use its own, or sketch it again")]
    OtherModel,
    #[error("the label has {bytes} bytes: shorten it to {MAX_LABEL}")]
    Label { bytes: usize },
    #[error("the cloud has {points} points: reduce it to {limit} or fewer")]
    TooMany { points: usize, limit: usize },
    #[error("the gallery has used every index: start a new one")]
    OutOfIndices,
    #[error("{}", align::Error::Yaw)]
    Yaw,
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
    Solver(#[from] transport::Error),
}

impl From<align::Error> for Error {
    #[inline(never)]
    fn from(error: align::Error) -> Self {
        match error {
            align::Error::Yaw => Self::Yaw,
            align::Error::Workspace(error) => error.into(),
            align::Error::Cloud(error) => error.into(),
            align::Error::Solver(error) => error.into(),
        }
    }
}

/// What is fixed when a gallery is made.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Settings {
    /// Coordinates in a point.
    pub dims: u16,
    /// The distance that ranks the references.
    pub metric: Metric,
    /// The steps that every reference has been through. Queries must take them too.
    pub recipe: Recipe,
    /// The default for [`Options::threshold`].
    pub threshold: Option<f32>,
}

impl Settings {
    /// No preprocessing and no threshold.
    pub const fn new(dims: u16, metric: Metric) -> Self {
        Self {
            dims,
            metric,
            recipe: Recipe::NONE,
            threshold: None,
        }
    }

    /// Refuses settings that make no sense, or that `net` cannot serve.
    pub fn check(&self, net: Option<&ProductNet>) -> Result<(), Error> {
        let dims = self.dims.into();
        if dims == 0 {
            return Err(cloud::Error::Dims { dims }.into());
        }
        self.recipe.check(dims)?;
        transport::Stop {
            threshold: self.threshold,
            ..transport::exact::OPTIMUM
        }
        .check()?;
        // Screening relies on embeddings that are near where the clouds are.
        let fits = |net: &ProductNet| {
            let productnet::Settings { metric, design, .. } = net.settings();
            (net.shape().dims, metric, design) == (dims, self.metric, productnet::Design::Default)
        };
        net.is_none_or(fits).then_some(()).ok_or(Error::UnfitModel)
    }

    fn check_cloud(&self, cloud: &cloud::Cloud) -> Result<(), Error> {
        match (cloud.dims(), self.dims.into(), cloud.count(), MAX_POINTS) {
            (cloud, gallery, ..) if cloud != gallery => Err(Error::Dims { cloud, gallery }),
            (.., points, limit) if points > limit => Err(Error::TooMany { points, limit }),
            _ => Ok(()),
        }
    }
}

/// The first record of a gallery.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// What is fixed.
    pub settings: Settings,
    /// The [`id`](model::Model::id) of the model that made the sketches, if there are any.
    pub model: Option<u32>,
    /// How many references were written with the header. A file with fewer was cut short.
    pub references: u32,
    /// No later reference gets an index below this, so a removed one's is never used again.
    pub next_index: u32,
    /// What the stored points' leading axes are measured from, so that map coordinates fit an `f32`.
    /// Searching and enrolling subtract it.
    pub origin: [f64; ORIGIN_AXES],
    /// Hashes of the names that the references' files gave their axes, in order and sorted, or
    /// zeros. With them, a host can refuse a query whose columns are in another order.
    pub columns: [u32; 2],
}

impl Header {
    /// The header of an empty gallery with no origin. `model` is the id of the one that sketches.
    pub const fn new(settings: Settings, model: Option<u32>) -> Self {
        Self {
            settings,
            model,
            references: 0,
            next_index: 0,
            origin: [0.0; ORIGIN_AXES],
            columns: [0; 2],
        }
    }
}

/// A gallery whose records have been checked. It holds no points itself.
#[derive(Clone, Copy, Debug)]
pub struct Gallery<'a> {
    words: &'a [u32],
    header: Header,
    log: Log,
    net: Option<ProductNet<'a>>,
}

impl<'a> Gallery<'a> {
    /// Checks every record in one pass. Erased flash may follow them, and so may a last record
    /// that a power cut left unfinished.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, Error> {
        let gallery = Self::salvage(bytes)?;
        let (found, needed) = (gallery.log.written, gallery.header.references);
        if gallery.log.damaged > 0 {
            Err(Error::Corrupt)
        } else if found < needed {
            Err(Error::Truncated { found, needed })
        } else {
            Ok(gallery)
        }
    }

    /// As [`from_bytes`](Self::from_bytes), but leaves out references that are damaged or missing.
    pub fn salvage(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::from_log(bytes, Log::scan(bytes)?)
    }

    /// The view of bytes that `log` came from.
    #[inline(never)]
    pub(crate) fn from_log(bytes: &'a [u8], log: Log) -> Result<Self, Error> {
        let (words, header) = log::open(bytes)?;
        let words = words.get(..log.end).unwrap_or_default();
        let gallery = Self {
            words,
            header,
            log,
            net: None,
        };
        match gallery.model_record().map(log::payload) {
            Some(model) => {
                gallery.with_model(ProductNet::from_bytes(bytemuck::must_cast_slice(model))?)
            }
            None => Ok(gallery),
        }
    }

    /// Screens with `net`, for a gallery that does not carry its model. A network that did not make
    /// the sketches is refused.
    pub fn with_model(self, net: ProductNet<'a>) -> Result<Self, Error> {
        if self.header.model != Some(net.model().id()) {
            return Err(Error::OtherModel);
        }
        self.header.settings.check(Some(&net))?;
        Ok(Self {
            net: Some(net),
            ..self
        })
    }

    /// The same gallery, for queries that are measured from `origin` and not from 0. Map coordinates
    /// need that to keep their precision in an `f32`.
    pub fn with_origin(mut self, origin: [f64; ORIGIN_AXES]) -> Self {
        (self.header.origin.iter_mut().zip(origin)).for_each(|(own, given)| *own -= given);
        self
    }

    /// The same gallery, for queries that are measured from its own [`origin`](Header::origin).
    pub fn local(mut self) -> Self {
        self.header.origin = [0.0; ORIGIN_AXES];
        self
    }

    /// Takes a query through the recipe and measures it from the origin, in place. Search the
    /// [`local`](Self::local) gallery for it, which takes less memory.
    pub fn localise(&self, points: &mut prepare::Points) -> Result<(), Error> {
        self.settings().recipe.apply(points)?;
        let origin = copy::Origin::of(&self.header);
        if !origin.is_zero() {
            (points.rows_mut()).for_each(|point| origin.subtract_from(point));
        }
        Ok(())
    }

    /// The network that screens. With none, a solver searches alone.
    pub fn net(&self) -> Option<&ProductNet<'a>> {
        self.net.as_ref()
    }

    /// What is fixed.
    pub fn settings(&self) -> &Settings {
        &self.header.settings
    }

    /// The header that a copy of the references, with nothing left out, would have.
    pub fn header(&self) -> Header {
        Header {
            references: self.log.count,
            next_index: self.log.next_index,
            ..self.header
        }
    }

    /// The references that it holds.
    pub fn len(&self) -> usize {
        self.log.count as usize
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// No reference has more points than this.
    pub fn most_points(&self) -> usize {
        self.log.most_points
    }

    /// At least this many records were left out as damaged or missing.
    pub fn damaged(&self) -> usize {
        let missing = self.header.references.saturating_sub(self.log.written);
        self.log.damaged.max(missing) as usize
    }

    /// Its bytes, up to the end of its last record.
    pub fn bytes(&self) -> &'a [u8] {
        bytemuck::must_cast_slice(self.words)
    }

    /// The references, in the order of their indices.
    pub fn references(&self) -> impl Iterator<Item = Reference<'a>> + use<'a, '_> {
        self.located().map(|(_, reference)| reference)
    }

    /// Each reference, and the word that it starts at.
    #[inline(always)]
    fn located(&self) -> impl Iterator<Item = (usize, Reference<'a>)> + use<'a, '_> {
        self.log.references(self.words)
    }

    /// The record that holds the model, if the gallery carries it.
    fn model_record(&self) -> Option<&'a [u32]> {
        log::record_at(self.words, self.log.model?)
    }
}
