//! Where a file's bytes come from: a disk, a pipe or memory.

use super::limits;
use super::scalar::Kind;
use crate::error::{Result, ensure};
use positioned_io::{ReadAt, Size, SizeCursor};
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

/// The name that stands for standard input.
pub const STDIN: &str = "-";

/// Enough to recognise any format.
const HEAD_BYTES: u64 = 256;

/// An open input, and its first bytes.
pub struct Source {
    pub head: Vec<u8>,
    /// All the bytes, unless they come from a pipe.
    pub stored: Option<Bytes>,
    /// What follows `head`.
    rest: Box<dyn Read + Send>,
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        if path == Path::new(STDIN) {
            return Self::new(Box::new(io::stdin()), None);
        }
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Self::new(Box::new(file), None);
        }
        let bytes = Bytes::File(Arc::new(file), 0..metadata.len());
        Self::new(Box::new(bytes.reader(0)), Some(bytes))
    }

    fn new(mut rest: Box<dyn Read + Send>, stored: Option<Bytes>) -> Result<Self> {
        let mut head = Vec::new();
        rest.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        Ok(Self { head, stored, rest })
    }

    /// All the bytes, in order, as they arrive.
    pub fn into_stream(self) -> Box<dyn Read + Send> {
        match self.stored {
            Some(bytes) => Box::new(bytes.reader(0)),
            None => Box::new(io::Cursor::new(self.head).chain(self.rest)),
        }
    }

    /// All the bytes, in any order. A pipe is read to its end first.
    pub fn into_bytes(self) -> Result<Bytes> {
        match self.stored {
            Some(bytes) => Ok(bytes),
            None => Ok(unpack(self.into_stream())?.into()),
        }
    }
}

/// Reads to the end. Memory grows with what arrives, never with what a header claims.
pub fn unpack(reader: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut reader = reader.take(limits::MAX_UNPACKED_BYTES + 1);
    reader.read_to_end(&mut bytes)?;
    limits::check_unpacked(bytes.len() as u64)?;
    Ok(bytes)
}

/// Bytes that can be read at any offset, from many threads. Clones share them.
#[derive(Clone)]
pub enum Bytes {
    /// A file, or the part of an archive that is one.
    File(Arc<File>, Range<u64>),
    Memory(Arc<Vec<u8>>),
}

impl Bytes {
    pub fn len(&self) -> u64 {
        match self {
            Self::File(_, part) => part.end - part.start,
            Self::Memory(bytes) => bytes.len() as u64,
        }
    }

    /// Refuses a header that claims `count` items of `size` bytes at `start`, if they are not there.
    pub fn check_holds(&self, start: u64, count: u64, size: u64, items: &str) -> Result<()> {
        let end = u128::from(start) + u128::from(count) * u128::from(size);
        ensure!(
            end <= self.len().into(),
            "{count} {items} would run from byte {start} to byte {end}, but the data ends at \
             byte {}: it is cut short, or its header is wrong",
            self.len()
        );
        Ok(())
    }

    /// The bytes in `range`, copied to `scratch` only if they are not in memory.
    pub fn slice<'a>(&'a self, range: Range<u64>, scratch: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        let len = range.end - range.start;
        self.check_holds(range.start, len, 1, "bytes")?;
        match self {
            Self::Memory(bytes) => Ok(&bytes[range.start as usize..range.end as usize]),
            Self::File(..) => {
                scratch.resize(len.try_into()?, 0);
                self.read_exact_at(range.start, scratch)?;
                Ok(scratch)
            }
        }
    }

    /// The `len` bytes at `start`. Those of a file stay there.
    pub fn part(&self, start: u64, len: u64) -> Result<Self> {
        self.check_holds(start, len, 1, "bytes")?;
        Ok(match self {
            Self::File(file, whole) => {
                let start = whole.start + start;
                Self::File(file.clone(), start..start + len)
            }
            Self::Memory(bytes) => bytes[start as usize..][..len as usize].to_vec().into(),
        })
    }

    /// The little-endian number at `start`.
    pub fn number(&self, start: u64, kind: Kind) -> Result<f64> {
        let place = start..start.saturating_add(kind.size());
        let scalar = kind.little_endian();
        Ok(scalar.value(self.slice(place, &mut Vec::new())?))
    }

    /// The same, for a count or an offset.
    pub fn count(&self, start: u64, kind: Kind) -> Result<u64> {
        Ok(self.number(start, kind)? as u64)
    }

    pub fn into_memory(self) -> Result<Self> {
        match self {
            Self::File(..) => Ok(unpack(self.reader(0))?.into()),
            Self::Memory(_) => Ok(self),
        }
    }

    pub fn reader(&self, start: u64) -> SizeCursor<Self> {
        SizeCursor::new_pos(self.clone(), start)
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Memory(Arc::new(bytes))
    }
}

impl ReadAt for Bytes {
    fn read_at(&self, start: u64, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::File(file, part) => {
                let start = start.min(self.len());
                let len = (self.len() - start).min(buffer.len() as u64) as usize;
                file.read_at(part.start + start, &mut buffer[..len])
            }
            Self::Memory(bytes) => bytes.read_at(start, buffer),
        }
    }
}

impl Size for Bytes {
    fn size(&self) -> io::Result<Option<u64>> {
        Ok(Some(self.len()))
    }
}
