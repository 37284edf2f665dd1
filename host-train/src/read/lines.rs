//! Lines of text, from any encoding that a byte-order mark names and with any line ending.

use super::limits::MAX_LINE_BYTES;
use crate::error::{Context, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::io::Read;

const BUFFER_BYTES: usize = 64 << 10;

pub struct Lines {
    reader: Box<dyn Read + Send>,
    buffer: Vec<u8>,
    /// The part of the buffer that is yet to be given out.
    start: usize,
    end: usize,
    /// Bytes that came before the buffer.
    passed: u64,
    number: usize,
    rewindable: bool,
}

impl Lines {
    pub fn new(bytes: impl Read + Send + 'static) -> Self {
        let mut decoding = DecodeReaderBytesBuilder::new();
        Self {
            reader: Box::new(decoding.utf8_passthru(true).strip_bom(true).build(bytes)),
            buffer: vec![0; BUFFER_BYTES],
            start: 0,
            end: 0,
            passed: 0,
            number: 0,
            rewindable: false,
        }
    }

    /// Lets `look` read the first lines, and then starts again from the top.
    pub fn preview<T>(&mut self, look: impl FnOnce(&mut Self) -> T) -> T {
        self.rewindable = true;
        let seen = look(self);
        (self.start, self.number, self.rewindable) = (0, 0, false);
        seen
    }

    /// The latest line's number, from 1.
    pub fn number(&self) -> usize {
        self.number
    }

    /// The latest line, as messages name it.
    pub fn place(&self) -> String {
        format!("line {}", self.number)
    }

    /// The byte at which the next line starts.
    pub fn offset(&self) -> u64 {
        self.passed + self.start as u64
    }

    /// The next line, without its ending.
    pub fn next(&mut self) -> Result<Option<&[u8]>> {
        Ok(self.advance()?.map(|line| &self.buffer[line]))
    }

    /// The next line with what has been read after it, and the line's length.
    #[inline]
    pub fn next_with_rest(&mut self) -> Result<Option<(&[u8], usize)>> {
        let line = self.advance()?;
        Ok(line.map(|line| (&self.buffer[line.start..self.end], line.len())))
    }

    /// The next line that is not blank, less any comment after a `#`.
    pub fn next_content(&mut self) -> Result<Option<&[u8]>> {
        while let Some(mut line) = self.advance()? {
            if let Some(comment) = comment_start(&self.buffer[line.clone()]) {
                line.end = line.start + comment;
            }
            if !self.buffer[line.clone()].trim_ascii().is_empty() {
                return Ok(Some(self.buffer[line].trim_ascii()));
            }
        }
        Ok(None)
    }

    /// Fails with `message` if any content is left.
    pub fn check_end(&mut self, message: &str) -> Result<()> {
        match self.next_content()? {
            Some(_) => bail!("{}: {message}", self.place()),
            None => Ok(()),
        }
    }

    #[inline]
    fn advance(&mut self) -> Result<Option<std::ops::Range<usize>>> {
        let mut searched = 0;
        let (len, ending) = loop {
            let unread = &self.buffer[self.start..self.end];
            let found = memchr::memchr2(b'\n', b'\r', &unread[searched..]).map(|at| searched + at);
            match found.map(|len| (len, &unread[len..])) {
                Some((len, [b'\r', b'\n', ..])) => break (len, 2),
                Some((len, [b'\n', ..] | [_, _, ..])) => break (len, 1),
                // A last CR may be half of a CRLF.
                _ => searched = found.unwrap_or(unread.len()),
            }
            if !self.fill()? {
                match self.end - self.start {
                    0 => return Ok(None),
                    rest => break (searched, rest - searched),
                }
            }
        };
        let line = self.start..self.start + len;
        self.start = line.end + ending;
        self.number += 1;
        Ok(Some(line))
    }

    #[cold]
    fn fill(&mut self) -> Result<bool> {
        ensure!(
            self.end - self.start <= MAX_LINE_BYTES,
            Limit: "line {} is longer than the limit of {} MiB: each line must be one point",
            self.number + 1,
            MAX_LINE_BYTES >> 20
        );
        if !self.rewindable && self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            self.passed += self.start as u64;
            (self.start, self.end) = (0, self.end - self.start);
        }
        if self.end == self.buffer.len() {
            self.buffer.resize(2 * self.end, 0);
        }
        let read = self.reader.read(&mut self.buffer[self.end..])?;
        self.end += read;
        Ok(read > 0)
    }
}

/// The first `#` that is not part of a number, as it is in Windows' `1.#QNAN`.
fn comment_start(line: &[u8]) -> Option<usize> {
    memchr::memchr_iter(b'#', line).find(|&at| {
        let (before, after) = (&line[..at], line.get(at + 1));
        let follows_one = before.ends_with(b"1.") || before.ends_with(b"1,");
        !(follows_one && after.is_some_and(u8::is_ascii_alphabetic))
    })
}

/// What lies between runs of white space.
pub fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    line.split(u8::is_ascii_whitespace)
        .filter(|word| !word.is_empty())
}

/// Takes a number off the front of `rest`.
#[inline]
pub fn take_number(rest: &mut &[u8]) -> Result<f64> {
    let text = rest.trim_ascii_start();
    if let Ok((value, len)) = fast_float2::parse_partial(text)
        && text.get(len).is_none_or(u8::is_ascii_whitespace)
    {
        *rest = &text[len..];
        return Ok(value);
    }
    let word = words(text).next();
    let word = word.context("the line ends where a number should be")?;
    *rest = &text[word.len()..];
    super::text::lone_number(&String::from_utf8_lossy(word))
}

/// A count or an index, which a file may have stored in any numeric type.
pub fn whole(value: f64) -> Result<u32> {
    let whole = value as u32;
    ensure!(
        f64::from(whole) == value,
        "{value} cannot be a count or an index"
    );
    Ok(whole)
}

/// Some of a file's text, safe and short enough for a message.
pub fn quoted(text: impl AsRef<[u8]>) -> String {
    const SHOWN: usize = 40;
    let text = String::from_utf8_lossy(text.as_ref());
    let shown: String = text.chars().take(SHOWN).collect();
    let rest = if shown.len() < text.len() { "..." } else { "" };
    format!("{shown:?}{rest}")
}
