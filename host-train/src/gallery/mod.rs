//! Gallery files on the host. The core makes every record and runs every search.
//!
//! ```
//! use cloudgap::Cloud;
//! use cloudgap::gallery::{Draft, Searcher};
//! use cloudgap_core::{Metric, gallery::Settings};
//!
//! let line = |start: f64| Cloud::new(1, vec![start, start + 1.0], None);
//! let mut draft = Draft::new(Settings::new(1, Metric::W1), None, &line(0.0)?)?;
//! draft.add("near", &line(0.0)?)?;
//! draft.add("far", &line(9.0)?)?;
//! let file = draft.finish()?;
//! let gallery = file.gallery();
//! let answer = Searcher::new(gallery, gallery.options(), 1)?.search(&line(2.0)?)?;
//! assert_eq!(answer.matches[0].label, "near");
//! # Ok::<(), cloudgap::Error>(())
//! ```

mod draft;
mod labels;
mod repeats;
mod search;
#[cfg(feature = "train")]
mod train;

pub use draft::Draft;
pub use labels::look_alikes;
pub use labels::{Labels, Source};
pub use repeats::Repeat;
pub use search::Margin;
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
    pub fn assemble(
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
        Self::assemble(
            &gallery.header(),
            gallery.net().map(|net| net.model()),
            records,
        )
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
        let mut start = [0; MAGIC.len()];
        let mut read = || std::fs::File::open(path)?.read_exact(&mut start);
        path.extension()
            .is_some_and(|ending| ending.eq_ignore_ascii_case("cgg"))
            || (path.is_file() && read().is_ok() && start == MAGIC)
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
        Self(
            bytes
                .as_chunks()
                .0
                .iter()
                .map(|word| u32::from_le_bytes(*word))
                .collect(),
        )
    }
}

fn too_large() -> String {
    format!(
        "a gallery takes at most {} MiB: split it, or use fewer `points`",
        MAX_BYTES >> 20
    )
}

fn origin(header: &Header) -> Vec<f64> {
    let mut origin = header.origin.to_vec();
    origin.resize(header.settings.dims.into(), 0.0);
    origin
}

/// Refuses a reference that narrowing to `f32` would move by over a hundredth of its width.
pub fn check_precision(header: &Header, cloud: &Cloud) -> Result<()> {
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

/// A cloud as a gallery stores it or is asked it: from its origin, and through its recipe.
fn prepared(header: &Header, cloud: &Cloud) -> Result<Narrowed> {
    check_axes(header, cloud)?;
    let narrowed = prepare::prepare(&header.settings.recipe, cloud, &origin(header))?;
    narrowed.view()?;
    Ok(narrowed)
}

/// A cloud as a device is sent it: from the gallery's origin, and before its recipe. As after a
/// recipe on the host, bounds then refer to the points that come out.
pub fn narrowed(header: &Header, cloud: &Cloud) -> Result<Narrowed> {
    let recipe = &header.settings.recipe;
    if recipe.steps().next().is_none() {
        return prepared(header, cloud);
    }
    check_axes(header, cloud)?;
    let narrowed = prepare::narrow(recipe, cloud, &origin(header));
    Ok(Narrowed {
        rounding: 0.0,
        ..narrowed
    })
}

fn check_axes(header: &Header, cloud: &Cloud) -> Result<()> {
    let (dims, gallery) = (cloud.dims(), header.settings.dims.into());
    ensure!(
        dims == gallery,
        Error::Dims {
            cloud: dims,
            gallery
        }
    );
    cloud.check_columns(header.columns)
}
