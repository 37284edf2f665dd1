//! A gallery's bytes as a log of records. `docs/formats.md` specifies it.

use super::{Error, Header, MAGIC, Reference, VERSION};
use crate::model::CRC;

/// The kinds of record.
pub const HEADER: u32 = 1;
pub const MODEL: u32 = 2;
pub const REFERENCE: u32 = 3;
pub const REMOVAL: u32 = 4;

/// Words around a payload: the kind and length, their check, and the CRC.
pub const FRAME_WORDS: usize = 3;
/// The longest record.
pub const MAX_WORDS: usize = (1 << 24) - 1;
/// The magic and the version.
pub const START: [u32; 2] = [u32::from_le_bytes(MAGIC), VERSION];
pub const ERASED: u32 = u32::MAX;

/// The most removals in a log. A store rewrites the log rather than add another.
pub const MAX_REMOVALS: u32 = 16;
/// The most damaged stretches that can be stepped over.
const MAX_DAMAGED: u32 = 8;

/// What one pass over the records found, so that later passes need no checksums.
#[derive(Clone, Copy, Debug, Default)]
pub struct Log {
    /// The word after the last whole record.
    pub end: usize,
    /// Whether something other than erased flash follows that.
    pub torn: bool,
    /// Where the model's record starts.
    pub model: Option<usize>,
    /// References that were written, and those of them that were not removed.
    pub written: u32,
    pub count: u32,
    pub next_index: u32,
    pub most_points: usize,
    pub removals: u32,
    pub damaged: u32,
    /// The start and end of each stretch to step over, latest first. Unused ones are `[0, 0]`.
    holes: [[u32; 2]; (MAX_REMOVALS + MAX_DAMAGED) as usize],
}

impl Log {
    /// Checks every record, in time proportional to the bytes.
    #[inline(never)]
    pub fn scan(bytes: &[u8]) -> Result<Self, Error> {
        let (words, header) = open(bytes)?;
        let first = START.len() + record_at(words, START.len()).map_or(0, <[u32]>::len);
        let mut log = Self {
            end: first,
            ..Self::default()
        };
        let mut at = first;
        while let Some(&word) = words.get(at) {
            let record = framed_at(words, at);
            match record {
                Some(record) if is_intact(record) => log.add(words, at, &header)?,
                _ => log.torn |= word != ERASED,
            }
            at += record.map_or(1, <[u32]>::len);
        }
        log.next_index = log.next_index.max(header.next_index);
        Ok(log)
    }

    /// Takes in the intact record that starts at `at`, past all those taken in so far.
    #[inline(never)]
    pub fn add(&mut self, words: &[u32], at: usize, header: &Header) -> Result<(), Error> {
        if core::mem::take(&mut self.torn) {
            self.damaged += 1;
            if self.damaged > MAX_DAMAGED {
                return Err(Error::Corrupt);
            }
            self.step_over(self.end, at);
        }
        let bad = Error::BadRecord { at: 4 * at };
        let record = record_at(words, at).ok_or(bad)?;
        match (kind(record), payload(record)) {
            (MODEL, _) if self.model.is_none() => self.model = Some(at),
            (REFERENCE, _) => {
                let dims = header.settings.dims.into();
                let is_valid = |r: &Reference| r.is_valid(dims) && r.index() >= self.next_index;
                let reference = Reference::new(record).filter(is_valid).ok_or(bad)?;
                self.next_index = reference.index().checked_add(1).ok_or(bad)?;
                self.most_points = self.most_points.max(reference.count());
                (self.written, self.count) = (self.written + 1, self.count + 1);
            }
            (REMOVAL, &[index]) if self.removals < MAX_REMOVALS => {
                self.removals += 1;
                let earlier = words.get(..self.end).unwrap_or_default();
                let removed = self.references(earlier).find(|(_, r)| r.index() == index);
                if let Some((start, reference)) = removed {
                    self.step_over(start, start + reference.bytes().len() / 4);
                    self.count = self.count.saturating_sub(1);
                }
            }
            _ => return Err(bad),
        }
        self.end = at + record.len();
        Ok(())
    }

    fn step_over(&mut self, start: usize, end: usize) {
        let mut carried = [start as u32, end as u32];
        for hole in &mut self.holes {
            if carried[0] > hole[0] {
                core::mem::swap(hole, &mut carried);
            }
        }
    }

    /// The references that count, each with the word that it starts at. `words` ends at `self.end`.
    #[inline(always)]
    pub fn references<'a>(
        &self,
        words: &'a [u32],
    ) -> impl Iterator<Item = (usize, Reference<'a>)> + use<'a, '_> {
        let mut cursor = self.cursor();
        core::iter::from_fn(move || cursor.next(words))
    }

    pub fn cursor(&self) -> Cursor<'_> {
        let used = self.holes.iter().take_while(|hole| hole[0] > 0).count();
        Cursor {
            at: START.len(),
            holes: self.holes.get(..used).unwrap_or_default(),
        }
    }
}

/// A place among the references, which borrows none of them.
pub struct Cursor<'l> {
    at: usize,
    /// Those still ahead.
    holes: &'l [[u32; 2]],
}

impl Cursor<'_> {
    #[inline(always)]
    pub fn next<'a>(&mut self, words: &'a [u32]) -> Option<(usize, Reference<'a>)> {
        loop {
            match self.holes {
                [later @ .., [start, end]] if self.at >= *start as usize => {
                    (self.at, self.holes) = (*end as usize, later);
                }
                _ if *words.get(self.at)? == ERASED => self.at += 1,
                _ => {
                    let (start, record) = (self.at, record_at(words, self.at)?);
                    self.at += record.len();
                    if let Some(reference) = Reference::new(record) {
                        return Some((start, reference));
                    }
                }
            }
        }
    }
}

/// Checks the magic, the version and the header.
#[inline(never)]
pub fn open(bytes: &[u8]) -> Result<(&[u32], Header), Error> {
    if !bytes.starts_with(&MAGIC) {
        return Err(Error::NotAGallery);
    }
    let whole = bytes.as_chunks::<4>().0.as_flattened();
    let words: &[u32] = bytemuck::try_cast_slice(whole).map_err(|_| Error::Misaligned)?;
    match words.get(1) {
        Some(&version) if version != VERSION => return Err(Error::Newer { version }),
        _ => {}
    }
    let record = framed_at(words, START.len()).filter(|record| is_intact(record));
    let record = record.ok_or(Error::Corrupt)?;
    let header = postcard::from_bytes::<Header>(bytemuck::must_cast_slice(payload(record)));
    let header = header.ok().filter(|header| {
        kind(record) == HEADER
            && header.settings.check(None).is_ok()
            && header.origin.iter().all(|axis| axis.is_finite())
    });
    let at = size_of_val(&START);
    Ok((words, header.ok_or(Error::BadRecord { at })?))
}

/// Writes the frame around a payload that is in place.
pub fn seal(kind: u32, record: &mut [u32]) {
    let first = kind << 24 | record.len() as u32;
    if let [a, b, ..] = record {
        (*a, *b) = (first, check_word(first));
    }
    if let Some((checksum, covered)) = record.split_last_mut() {
        *checksum = CRC.checksum(bytemuck::must_cast_slice(covered));
    }
}

/// The record that the word at `at` describes, unchecked.
#[inline(always)]
pub fn record_at(words: &[u32], at: usize) -> Option<&[u32]> {
    let rest = words.get(at..)?;
    let len = *rest.first()? as usize & MAX_WORDS;
    rest.get(..len).filter(|_| len >= FRAME_WORDS)
}

#[inline(always)]
pub fn kind(record: &[u32]) -> u32 {
    record.first().map_or(0, |first| first >> 24)
}

#[inline(always)]
pub fn payload(record: &[u32]) -> &[u32] {
    match record {
        [_, _, payload @ .., _] => payload,
        _ => &[],
    }
}

/// A length has a check of its own, so that a damaged record can be stepped over.
fn check_word(first: u32) -> u32 {
    first.wrapping_mul(0x9E37_79B1)
}

fn framed_at(words: &[u32], at: usize) -> Option<&[u32]> {
    record_at(words, at).filter(|record| matches!(record, [a, b, ..] if *b == check_word(*a)))
}

fn is_intact(record: &[u32]) -> bool {
    let split = record.split_last();
    split.is_some_and(|(checksum, covered)| {
        CRC.checksum(bytemuck::must_cast_slice(covered)) == *checksum
    })
}
