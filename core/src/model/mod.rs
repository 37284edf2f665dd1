//! The `.cgm` file: a header, tagged postcard sections and a CRC. It is checked once, and then
//! read in place. `docs/formats.md` specifies it.

mod write;

use serde::{Deserialize, Serialize};
pub use write::Writer;
pub(crate) use write::amend;

#[cfg(target_endian = "big")]
compile_error!("weights are read in place, and they are little-endian");

/// The first bytes of every model.
pub const MAGIC: [u8; 4] = *b"\x89CGM";
/// The newest format that this build reads, and the one that it writes.
pub const VERSION: u32 = 1;
/// The magic, the version and the file's length.
const HEADER_BYTES: usize = 12;

/// A host can spare 16 KB for tables that take as many bytes at a time.
type Checksum = crc::Crc<u32, crc::Table<{ if cfg!(simd) { 16 } else { 1 } }>>;

pub(crate) static CRC: Checksum = Checksum::new(&crc::CRC_32_ISO_HDLC);

/// Embeds a model file as a `&'static [u8]` that is aligned for reading in place. The path is
/// relative to the calling file, as for [`include_bytes!`].
#[macro_export]
macro_rules! include_model {
    ($path:expr) => {
        const { &$crate::model::Aligned(*include_bytes!($path)) }.bytes()
    };
}

/// A file's bytes, aligned for reading in place.
#[derive(Debug)]
#[repr(C, align(4))]
pub struct Aligned<const LEN: usize>(pub [u8; LEN]);

impl<const LEN: usize> Aligned<LEN> {
    /// The bytes.
    pub const fn bytes(&self) -> &[u8] {
        &self.0
    }
}

/// Why bytes cannot be used as a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("this is not a cloudgap model: use a .cgm file that `cloudgap train` wrote")]
    NotAModel,
    #[error("the model is cut short, at {found} of {needed} bytes: copy or flash it again")]
    Truncated { found: usize, needed: usize },
    #[error("the model is corrupt, for its checksum does not match: copy or flash it again")]
    Corrupt,
    #[error("the model has format {version}, newer than this build's {VERSION}: update cloudgap")]
    Newer { version: u32 },
    #[error("the model needs section {tag}, which this build does not know: update cloudgap")]
    UnknownSection { tag: u16 },
    #[error("the model's bytes are not 4-byte aligned: embed them with `include_model!`")]
    Misaligned,
    #[error("this file is not a {wanted} model: check which file was given")]
    WrongKind { wanted: &'static str },
    #[error("the model's section {tag} is missing or does not fit the rest: train it again")]
    BadSection { tag: u16 },
}

/// What a section holds. Stored files hold the number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag(pub u16);

impl Tag {
    /// Zeros that align the next section's payload.
    pub const PADDING: Self = Self(0);
    /// How the model was trained and how it scored. Only the host reads it.
    pub const RECORD: Self = Self(1);
    /// The answers that a self-test must give.
    pub const CHECK: Self = Self(2);
    /// An `f32` for each axis, subtracted from every point.
    pub const CENTRE: Self = Self(3);
    /// The layers that each point goes through.
    pub const ENCODER: Self = Self(4);
    /// A ProductNet's [`Settings`](crate::productnet::Settings).
    pub const PRODUCTNET: Self = Self(5);
    /// A shift and a scale for each pooled feature.
    pub const STANDARDISE: Self = Self(6);
    /// The layers from the pooled features to the sketch.
    pub const TRUNK: Self = Self(7);
    /// A linear layer beside the trunk.
    pub const SKIP: Self = Self(8);
    /// The linear layer that mixes the gap between two means into their sketches' difference.
    pub const MIX: Self = Self(9);
    /// The layers that score a pair.
    pub const HEAD: Self = Self(10);
    /// A [`Calibration`](crate::productnet::Calibration).
    pub const CALIBRATION: Self = Self(11);
    /// A GPW map's [`Settings`](crate::gpw::Settings).
    pub const GPW: Self = Self(12);
    /// An `f32` for each axis, which multiplies every point once it is centred.
    pub const GAINS: Self = Self(13);
    /// A monitor's [`Settings`](crate::monitor::Settings).
    pub const MONITOR: Self = Self(14);
    /// A monitor's [`Noise`](crate::monitor::Noise).
    pub const NOISE: Self = Self(15);
    /// What a monitor's detector keeps of its reference, besides the points.
    pub const BASELINE: Self = Self(16);
    /// The coordinates of a monitor's reference.
    pub const POINTS: Self = Self(17);
    /// Their weights.
    pub const WEIGHTS: Self = Self(18);
    /// The whole file of the model that a monitor carries.
    pub const NETWORK: Self = Self(19);
    /// The error at each stage of training. Only the host reads it.
    pub const HISTORY: Self = Self(20);
    /// Hashes of the names of the columns that it was trained on. Only the host reads it.
    pub const COLUMNS: Self = Self(21);

    const LAST_KNOWN: Self = Self::COLUMNS;

    pub(crate) const fn bad(self) -> Error {
        Error::BadSection { tag: self.0 }
    }
}

#[derive(Serialize, Deserialize)]
struct Section<'a> {
    tag: u16,
    /// Whether a reader that does not know the tag must refuse the file.
    required: bool,
    payload: &'a [u8],
}

/// A model file whose length, checksum and version have been checked.
#[derive(Clone, Copy, Debug)]
pub struct Model<'a> {
    file: &'a [u8],
    body: &'a [u8],
    id: u32,
}

impl<'a> Model<'a> {
    /// Checks `bytes` in one pass. Whatever follows the file, such as erased flash, is ignored.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, Error> {
        let found = bytes.len();
        if found == 0 || bytes.iter().zip(MAGIC).any(|(&byte, magic)| byte != magic) {
            return Err(Error::NotAModel);
        }
        let [_, version, length, ..] = bytes.as_chunks().0 else {
            let needed = HEADER_BYTES;
            return Err(Error::Truncated { found, needed });
        };
        let version = u32::from_le_bytes(*version);
        if version > VERSION {
            return Err(Error::Newer { version });
        }
        let needed = u32::from_le_bytes(*length) as usize;
        let file = bytes
            .get(..needed)
            .ok_or(Error::Truncated { found, needed })?;
        let (covered, checksum) = file.split_last_chunk().ok_or(Error::Corrupt)?;
        let id = u32::from_le_bytes(*checksum);
        let body = covered.get(HEADER_BYTES..);
        let body = (body.filter(|_| CRC.checksum(covered) == id)).ok_or(Error::Corrupt)?;
        if !bytes.as_ptr().addr().is_multiple_of(4) {
            return Err(Error::Misaligned);
        }
        let mut rest = body;
        while !rest.is_empty() {
            let section = take_section(&mut rest).ok_or(Error::Corrupt)?;
            if section.required && section.tag > Tag::LAST_KNOWN.0 {
                return Err(Error::UnknownSection { tag: section.tag });
            }
        }
        Ok(Self { file, body, id })
    }

    /// The file's checksum, which tells one model from another.
    pub fn id(&self) -> u32 {
        self.id
    }

    /// The file's length.
    pub fn bytes(&self) -> usize {
        self.file.len()
    }

    /// The file itself.
    pub fn file(&self) -> &'a [u8] {
        self.file
    }

    /// Whether the file has this section.
    pub fn has(&self, tag: Tag) -> bool {
        self.payload(tag).is_ok()
    }

    /// A section that holds one postcard value.
    pub fn value<T: Deserialize<'a>>(&self, tag: Tag) -> Result<T, Error> {
        postcard::from_bytes(self.payload(tag)?).map_err(|_| tag.bad())
    }

    /// A section that holds 32-bit words, in place.
    pub(crate) fn words(&self, tag: Tag) -> Result<&'a [i32], Error> {
        bytemuck::try_cast_slice(self.payload(tag)?).map_err(|_| tag.bad())
    }

    #[inline(never)]
    pub(crate) fn payload(&self, tag: Tag) -> Result<&'a [u8], Error> {
        let mut rest = self.body;
        let section = core::iter::from_fn(|| take_section(&mut rest)).find(|s| s.tag == tag.0);
        Ok(section.ok_or(tag.bad())?.payload)
    }
}

/// The values that self-tests are made of: the top bits of Numerical Recipes' generator, in -1..1.
pub(crate) fn check_values() -> impl Iterator<Item = f32> {
    let mut state = 1_u32;
    core::iter::repeat_with(move || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state as i32 >> 16) as f32 / 32_768.0
    })
}

#[inline(never)]
fn take_section<'a>(bytes: &mut &'a [u8]) -> Option<Section<'a>> {
    let section;
    (section, *bytes) = postcard::take_from_bytes(bytes).ok()?;
    Some(section)
}
