//! Writing a model file into the caller's buffer.

use super::{CRC, HEADER_BYTES, MAGIC, Model, Section, Tag, VERSION};
use crate::memory::copy;
use postcard::{Error, ser_flavors::Size, serialize_with_flavor};

/// Appends sections to a buffer. Each call fails if the buffer is full.
#[derive(Debug)]
pub struct Writer<'a> {
    buffer: &'a mut [u8],
    len: usize,
}

impl<'a> Writer<'a> {
    /// The most bytes that a section adds beyond its payload, and that the file adds beyond those.
    pub const OVERHEAD: usize = 16;

    /// Starts a file at the start of `buffer`.
    pub fn new(buffer: &'a mut [u8]) -> Self {
        Self {
            buffer,
            len: HEADER_BYTES,
        }
    }

    /// Appends a section, with its payload on a 4-byte boundary. A reader that does not know
    /// `tag` refuses the file if the section is `required`, and otherwise skips it.
    pub fn section(&mut self, tag: Tag, required: bool, payload: &[u8]) -> Result<(), Error> {
        let section = Section {
            tag: tag.0,
            required,
            payload,
        };
        let size: usize = serialize_with_flavor(&section, Size::default())?;
        let start = self.len + size - payload.len();
        if !start.is_multiple_of(4) {
            // A padding section takes three bytes besides its zeros.
            let zeros = (start + 3).wrapping_neg() % 4;
            self.append(&Section {
                tag: Tag::PADDING.0,
                required: false,
                payload: [0; 3].get(..zeros).unwrap_or_default(),
            })?;
        }
        self.append(&section)
    }

    /// Writes the header and the checksum, and gives the file's length.
    pub fn finish(self) -> Result<usize, Error> {
        let len = self.len + size_of::<u32>();
        let file = (self.buffer.get_mut(..len)).and_then(|file| file.split_last_chunk_mut());
        let (covered, checksum) = file.ok_or(Error::SerializeBufferFull)?;
        let header = [MAGIC, VERSION.to_le_bytes(), (len as u32).to_le_bytes()];
        copy(header.as_flattened(), covered);
        *checksum = CRC.checksum(covered).to_le_bytes();
        Ok(len)
    }

    fn append(&mut self, section: &Section) -> Result<(), Error> {
        let rest = self.buffer.get_mut(self.len..).unwrap_or_default();
        self.len += postcard::to_slice(section, rest)?.len();
        Ok(())
    }
}

/// Overwrites a section's payload with one of the same length, and renews the checksum.
pub(crate) fn amend(bytes: &mut [u8], tag: Tag, payload: &[u8]) -> Result<(), super::Error> {
    let model = Model::from_bytes(bytes)?;
    let (old, len) = (model.payload(tag)?, model.bytes());
    let start = old.as_ptr().addr() - bytes.as_ptr().addr();
    let fits = old.len() == payload.len();
    let file = bytes.get_mut(..len).filter(|_| fits);
    let (covered, checksum) =
        (file.and_then(|file| file.split_last_chunk_mut())).ok_or(tag.bad())?;
    copy(payload, covered.get_mut(start..).unwrap_or_default());
    *checksum = CRC.checksum(covered).to_le_bytes();
    Ok(())
}
