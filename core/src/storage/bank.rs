//! A pair of banks, each a commit block and then a file; and writing in whole words of flash.

use super::{Error, MappedFlash};
use crate::model::CRC;
use core::ops::Range;

/// The largest `WRITE_SIZE`, and the bytes written at a time.
const BUFFER: usize = 512;

/// A commit block holds this, a generation, and their CRC. The higher generation is in use.
const MAGIC: [u8; 4] = *b"\x89CGB";
const COMMIT_BYTES: usize = 12;

/// The bytes that are written together: the flash's word, or a record's if that is longer.
pub const fn unit<F: MappedFlash>() -> usize {
    const {
        assert!(
            F::WRITE_SIZE.is_power_of_two() && F::WRITE_SIZE <= BUFFER,
            "WRITE_SIZE must be a power of two, up to 512"
        );
        if F::WRITE_SIZE > 4 { F::WRITE_SIZE } else { 4 }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Banks {
    start: usize,
    len: usize,
    commit_bytes: usize,
}

impl Banks {
    pub fn new<F: MappedFlash>(start: u32, len: u32) -> Self {
        Self {
            start: start as usize,
            len: len as usize,
            commit_bytes: COMMIT_BYTES.next_multiple_of(unit::<F>()),
        }
    }

    pub fn room(&self) -> usize {
        self.len.saturating_sub(self.commit_bytes)
    }

    /// Where a bank's file goes.
    pub fn file(&self, bank: usize) -> Range<usize> {
        let end = self.start + (bank + 1) * self.len;
        end - self.room()..end
    }

    /// Each committed bank and its file, with the erased flash after it. The latest comes first.
    pub fn committed<'f>(
        &self,
        flash: &'f [u8],
    ) -> impl Iterator<Item = (usize, &'f [u8])> + use<'f> {
        let (banks, generations) = (*self, self.generations(flash));
        let order = match generations[0] > generations[1] {
            true => [0, 1],
            false => [1, 0],
        };
        order.into_iter().filter_map(move |bank| {
            (*generations.get(bank)?)?;
            Some((bank, flash.get(banks.file(bank))?))
        })
    }

    /// Erases a bank, and gives the place for its file.
    pub fn erase<F: MappedFlash>(&self, flash: &mut F, bank: usize) -> Result<Range<usize>, Error> {
        let (start, file) = (self.start + bank * self.len, self.file(bank));
        flash
            .erase(start as u32, file.end as u32)
            .map_err(|_| Error::Flash)?;
        match flash.bytes().get(start..file.end) {
            Some(bytes) if bytes.iter().all(|&byte| byte == 0xFF) => Ok(file),
            _ => Err(Error::Verify),
        }
    }

    /// Commits the bank whose file `writer` has written.
    pub fn commit<F: MappedFlash>(&self, flash: &mut F, writer: &mut Writer) -> Result<(), Error> {
        writer.flush(flash)?;
        let [first, second] = self.generations(flash.bytes());
        let generation = first.max(second).map_or(0, |last| last.saturating_add(1));
        let file = writer.place.start;
        writer.restart_at(file.saturating_sub(self.commit_bytes)..file);
        writer.push(flash, commit_block(generation).as_flattened())?;
        writer.flush(flash)
    }

    #[inline(never)]
    fn generations(&self, flash: &[u8]) -> [Option<u32>; 2] {
        [0, 1].map(|bank| {
            let bytes = flash.get(self.start + bank * self.len..)?.get(..self.len)?;
            let block = bytes.as_chunks().0.first_chunk::<3>()?;
            let generation = u32::from_le_bytes(block[1]);
            (*block == commit_block(generation)).then_some(generation)
        })
    }
}

fn commit_block(generation: u32) -> [[u8; 4]; 3] {
    let generation = generation.to_le_bytes();
    let checksum = CRC.checksum([MAGIC, generation].as_flattened());
    [MAGIC, generation, checksum.to_le_bytes()]
}

/// Gathers bytes into whole words of flash, and reads each write back.
#[derive(Debug)]
pub struct Writer {
    /// Words, since some drivers need an aligned source.
    buffer: [u32; BUFFER / 4],
    place: Range<usize>,
    /// Bytes that are in flash, and bytes that are waiting in the buffer.
    done: usize,
    held: usize,
}

impl Writer {
    pub fn new() -> Self {
        Self {
            buffer: [0; BUFFER / 4],
            place: 0..0,
            done: 0,
            held: 0,
        }
    }

    /// Starts again, at erased flash.
    pub fn restart_at(&mut self, place: Range<usize>) {
        (self.place, self.done, self.held) = (place, 0, 0);
    }

    pub fn written(&self) -> usize {
        self.done + self.held
    }

    /// What has reached the flash.
    pub fn contents<'f>(&self, flash: &'f [u8]) -> &'f [u8] {
        let start = self.place.start;
        flash.get(start..start + self.done).unwrap_or_default()
    }

    pub fn push<F: MappedFlash>(&mut self, flash: &mut F, bytes: &[u8]) -> Result<(), Error> {
        self.take(flash, bytes.len(), |_, done, to| {
            fill(to, bytes.get(done..))
        })
    }

    /// Pushes bytes that are in the flash itself.
    pub fn copy<F: MappedFlash>(&mut self, flash: &mut F, from: Range<usize>) -> Result<(), Error> {
        self.take(flash, from.len(), |flash, done, to| {
            fill(to, flash.get(from.start + done..from.end))
        })
    }

    /// Writes what is waiting, padded as erased flash is. Nothing more can be pushed after that.
    #[inline(never)]
    pub fn flush<F: MappedFlash>(&mut self, flash: &mut F) -> Result<(), Error> {
        let at = self.place.start + self.done;
        let held = core::mem::take(&mut self.held);
        let buffer: &mut [u8] = bytemuck::must_cast_slice_mut(&mut self.buffer);
        let padded = held.next_multiple_of(unit::<F>());
        let bytes = buffer.get_mut(..padded).unwrap_or_default();
        bytes.iter_mut().skip(held).for_each(|byte| *byte = 0xFF);
        if held > 0 {
            flash.write(at as u32, bytes).map_err(|_| Error::Flash)?;
        }
        self.done += held;
        match flash.bytes().get(at..at + bytes.len()) == Some(bytes) {
            true => Ok(()),
            false => Err(Error::Verify),
        }
    }

    fn take<F: MappedFlash>(
        &mut self,
        flash: &mut F,
        len: usize,
        source: impl Fn(&[u8], usize, &mut [u8]) -> usize,
    ) -> Result<(), Error> {
        let (needed, room) = (self.written().saturating_add(len), self.place.len());
        if needed > room {
            return Err(Error::Full { needed, room });
        }
        let mut done = 0;
        while done < len {
            let buffer: &mut [u8] = bytemuck::must_cast_slice_mut(&mut self.buffer);
            let free = buffer.get_mut(self.held..).unwrap_or_default();
            let count = source(flash.bytes(), done, free);
            (done, self.held) = (done + count, self.held + count);
            if count == 0 {
                return Err(Error::Layout);
            } else if self.held == BUFFER {
                self.flush(flash)?;
            }
        }
        Ok(())
    }
}

/// Copies as much as fits, and counts it.
fn fill(to: &mut [u8], from: Option<&[u8]>) -> usize {
    let pairs = to.iter_mut().zip(from.unwrap_or_default());
    pairs.fold(0, |count, (to, from)| {
        *to = *from;
        count + 1
    })
}
