//! Gallery files on the host. The core makes every record and runs every search.
//!
//! [`enrol`] changes a gallery's file, and a [`Draft`] builds one in memory.
//!
//! ```
//! use cloudgap::Cloud;
//! use cloudgap::gallery::{Labelled, Options, SearchOptions, Searcher, enrol};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("lines.cgg");
//! let line = |start: f64| Cloud::new(1, vec![start, start + 1.0], None);
//! let references = [("near", 0.0), ("far", 9.0)];
//! let references = references.map(|(label, start)| Ok(Labelled::new(label, line(start)?)));
//! let file = enrol(&path, references, &Options::default())?.file;
//! let options = SearchOptions::default();
//! let answer = Searcher::with_options(&file, &options)?.search(&line(2.0)?)?;
//! assert_eq!(answer.matches[0].label, "near");
//! # Ok::<(), cloudgap::Error>(())
//! ```

#[cfg(feature = "device")]
pub mod device;
mod draft;
mod enrol;
mod labels;
mod note;
mod options;
mod repeats;
mod search;
#[cfg(feature = "train")]
mod train;

pub use draft::Draft;
pub use enrol::{Changes, Enrolled, enrol};
pub use labels::{Labelled, Labelling, Labels, Source};
pub use note::Note;
pub use options::{Options, Removal, Screening, SearchOptions};
pub use search::{Answer, MAX_TOP, Searcher};
#[cfg(feature = "train")]
pub use train::train;

use crate::cloud::{Cloud, Narrowed};
use crate::error::{Context, Result, ensure};
use crate::prepare;
use cloudgap_core::gallery::{Error, Gallery, Header, MAGIC, write};
use cloudgap_core::model::Model;
use std::io::Read;
use std::path::Path;

/// The largest gallery file: about a million references of 128 points.
pub const MAX_BYTES: usize = 1 << 30;

/// A gallery file's bytes, checked, and aligned for the core to read in place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GalleryFile(Vec<u32>);

impl GalleryFile {
    /// Copies and checks a file's bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let file = Self::aligned(bytes);
        Gallery::from_bytes(file.bytes())?;
        Ok(file)
    }

    /// The file that has this header, carries `model`, and holds these references' records.
    pub(crate) fn assemble(
        header: &Header,
        model: Option<Model>,
        records: impl IntoIterator<Item: AsRef<[u8]>>,
    ) -> Result<Self> {
        let mut bytes = write::header(header, &mut [0; write::HEADER_WORDS])?.to_vec();
        if let Some(model) = model {
            let mut memory = vec![0; model.bytes().div_ceil(8) + 2];
            bytes.extend(write::model(&model, &mut memory)?);
        }
        (records.into_iter()).for_each(|record| bytes.extend(record.as_ref()));
        Self::from_bytes(&bytes).context("the new gallery fails its check")
    }

    /// A device's gallery, without what was removed, torn or damaged.
    #[cfg(feature = "device")]
    pub(crate) fn compacted(bytes: &[u8]) -> Result<Self> {
        let file = Self::aligned(bytes);
        let gallery = Gallery::salvage(file.bytes())?;
        let records = gallery.references().map(|reference| reference.bytes());
        let model = gallery.net().map(|net| net.model());
        Self::assemble(&gallery.header(), model, records)
    }

    /// Reads and checks a file.
    pub fn load(path: &Path) -> Result<Self> {
        Self::read(path, |bytes| Gallery::from_bytes(bytes).map(drop))
    }

    /// As [`load`](Self::load), but references that are damaged or missing are left out.
    pub fn salvage(path: &Path) -> Result<Self> {
        Self::read(path, |bytes| Gallery::salvage(bytes).map(drop))
    }

    /// Whether `path` is named as a gallery, or starts as one does.
    pub fn is_at(path: &Path) -> bool {
        crate::save::own::is_named_or_starts(path, "cgg", &MAGIC)
    }

    /// Writes the file, all at once or not at all.
    pub fn save(&self, path: &Path) -> Result<()> {
        crate::save::replace(path, |file| Ok(file.write_all(self.bytes())?))
    }

    /// The file's bytes.
    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }

    /// The core's view of the file. It checks the file again, so keep it rather than call twice.
    pub fn gallery(&self) -> Gallery<'_> {
        Gallery::salvage(self.bytes()).expect("the bytes were checked when they were read")
    }

    fn read(path: &Path, check: fn(&[u8]) -> Result<(), Error>) -> Result<Self> {
        let read = || {
            let mut bytes = Vec::new();
            let mut source = crate::read::open(path)?.take(MAGIC.len() as u64);
            source.read_to_end(&mut bytes)?;
            ensure!(bytes == MAGIC, Error::NotAGallery);
            let len = path.metadata().map_or(0, |file| file.len());
            ensure!(len <= MAX_BYTES as u64, Limit: "{}", too_large());
            source.set_limit(MAX_BYTES as u64);
            source.read_to_end(&mut bytes)?;
            ensure!(bytes.len() <= MAX_BYTES, Limit: "{}", too_large());
            let file = Self::aligned(&bytes);
            check(file.bytes())?;
            Ok(file)
        };
        read().with_context(|| format!("cannot use {} as a gallery", path.display()))
    }

    fn aligned(bytes: &[u8]) -> Self {
        let words = bytes.as_chunks().0.iter();
        Self(words.map(|word| u32::from_le_bytes(*word)).collect())
    }
}

fn too_large() -> String {
    let most = MAX_BYTES >> 20;
    format!("a gallery takes at most {most} MiB: split it, or use fewer `points`")
}

fn origin(header: &Header) -> Vec<f64> {
    let mut origin = header.origin.to_vec();
    origin.resize(header.settings.dims.into(), 0.0);
    origin
}

/// Refuses a reference that converting to `f32` would move by over a hundredth of its width.
fn check_precision(header: &Header, cloud: &Cloud) -> Result<()> {
    let sides = cloud.extent().unwrap_or_default().into_iter();
    let width = sides.fold(0.0, |widest, (least, most)| f64::max(widest, most - least));
    let rounding = prepare::narrow(&header.settings.recipe, cloud, &origin(header)).rounding;
    ensure!(
        width == 0.0 || rounding <= 0.01 * width,
        "it lies too far from the gallery's origin to keep its shape in 32-bit floats: use a \
         gallery for each area, or `centre`, and neither `range` nor `drop_zeros`"
    );
    Ok(())
}

/// A cloud as a gallery stores it or searches for it: from its origin, and preprocessed.
fn prepared(header: &Header, cloud: &Cloud) -> Result<Narrowed> {
    check_axes(header, cloud)?;
    let narrowed = prepare::prepare(&header.settings.recipe, cloud, &origin(header))?;
    narrowed.view()?;
    Ok(narrowed)
}

fn check_axes(header: &Header, given: &Cloud) -> Result<()> {
    let (cloud, gallery) = (given.dims(), header.settings.dims.into());
    ensure!(cloud == gallery, Error::Dims { cloud, gallery });
    given.check_columns(header.columns)
}
