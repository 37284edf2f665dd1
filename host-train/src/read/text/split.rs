//! Cutting lines into cells, and finding what separates them.

use super::number::Cell;
use crate::error::{Result, bail, ensure};
use crate::read::Delimiter;
use crate::read::limits::{self, MAX_LINE_BYTES};
use crate::read::lines::Lines;
use csv_core::{ReadFieldResult, Reader, ReaderBuilder};
use std::collections::BTreeMap;

impl Delimiter {
    pub(super) fn byte(self) -> u8 {
        match self {
            Self::Comma => b',',
            Self::Semicolon => b';',
            Self::Tab => b'\t',
            Self::Bar => b'|',
            Self::Space => b' ',
        }
    }
}

/// The text of a comment line.
#[inline]
pub fn comment(line: &[u8]) -> Option<&[u8]> {
    let gaps: [&[u8]; 4] = [b"#N/A", b"#DIV/0!", b"#NUM!", b"#VALUE!"];
    match line.trim_ascii_start() {
        text @ [b'#', ..] if gaps.iter().any(|gap| text.starts_with(gap)) => None,
        [b'#' | b'%', text @ ..] | [b'/', b'/', text @ ..] => Some(text),
        _ => None,
    }
}

/// Splits records, with CSV's quoting.
pub struct Splitter {
    pub delimiter: Delimiter,
    reader: Reader,
    cells: Vec<String>,
    cell: Vec<u8>,
}

impl Splitter {
    pub fn new(delimiter: Delimiter) -> Self {
        let reader = ReaderBuilder::new().delimiter(delimiter.byte()).build();
        Self {
            delimiter,
            reader,
            cells: Vec::new(),
            cell: Vec::new(),
        }
    }

    /// The cells of one line. A quote that it leaves open closes with it.
    pub fn line(&mut self, line: &[u8]) -> Vec<String> {
        if !self.feed(line) {
            self.feed(b"\"");
        }
        std::mem::take(&mut self.cells)
    }

    /// The cells of the record that starts with `first`, whose quotes may span more `lines`.
    pub fn record(&mut self, first: &[u8], lines: &mut Lines) -> Result<Vec<String>> {
        let (opened, offset) = (lines.number(), lines.offset());
        let mut ended = self.feed(first);
        while !ended {
            let within_limit = lines.offset() - offset <= MAX_LINE_BYTES as u64;
            match lines.next()? {
                Some(line) if within_limit => ended = self.feed(line),
                _ => bail!("line {opened}: a quote opens and never closes"),
            }
        }
        limits::check_columns(self.cells.len())?;
        Ok(std::mem::take(&mut self.cells))
    }

    /// Whether the record has ended.
    fn feed(&mut self, line: &[u8]) -> bool {
        let starting = self.cells.is_empty() && self.cell.is_empty();
        let remark =
            memchr::memmem::find(line, b" # ").filter(|_| starting && !line.contains(&b'"'));
        let mut text = [&line[..remark.unwrap_or(line.len())], b"\n"].concat();
        if text.len() == 1 {
            return starting;
        }
        let spaced = self.delimiter == Delimiter::Space;
        for byte in text.iter_mut().filter(|byte| spaced && **byte == b'\t') {
            *byte = b' ';
        }
        let (mut rest, mut piece) = (&text[..], [0; 256]);
        while !rest.is_empty() {
            let (result, taken, given) = self.reader.read_field(rest, &mut piece);
            rest = &rest[taken..];
            self.cell.extend(&piece[..given]);
            if let ReadFieldResult::Field { record_end } = result {
                let cell = String::from_utf8_lossy(&self.cell);
                let cell = cell.trim_matches(is_padding);
                if !(spaced && cell.is_empty()) && self.cells.len() <= limits::MAX_COLUMNS {
                    self.cells.push(cell.to_owned());
                }
                self.cell.clear();
                if record_end {
                    return true;
                }
            }
        }
        false
    }
}

/// White space, stray quotes, and marks that editors and DOS leave behind.
fn is_padding(c: char) -> bool {
    c.is_whitespace() || ['"', '\u{feff}', '\u{200b}', '\u{1a}'].contains(&c)
}

/// Rows that a table's layout is judged by.
pub const SAMPLE_ROWS: usize = 128;

/// Whether a preview has read enough, however wide the rows or long the comments.
pub fn is_sampled(rows: usize, lines: &Lines) -> bool {
    let bytes = lines.offset() as usize;
    rows >= SAMPLE_ROWS || rows >= 8 && bytes > 256 << 10 || bytes > 2 * MAX_LINE_BYTES
}

/// The delimiter that makes numbers of the most digits, in rows of one width.
pub fn detect(lines: &mut Lines, decimal_commas: bool) -> Result<Delimiter> {
    use Delimiter::*;
    let mut sample = Vec::new();
    while !is_sampled(sample.len(), lines)
        && let Some(line) = lines.next()?
    {
        ensure!(
            !line.contains(&0),
            "line {} has a zero byte, so this is neither text (UTF-8, or UTF-16 with a byte-order \
             mark) nor a format known by its signature: name the format with `format`",
            lines.number()
        );
        if comment(line).is_none() && !line.trim_ascii().is_empty() {
            sample.push(line.to_vec());
        }
    }
    let holds = |byte| sample.iter().any(|line| line.contains(&byte));
    let mut rivals = vec![Tab, Semicolon, Bar, Comma, Space];
    rivals.retain(|&delimiter| match delimiter {
        Comma if decimal_commas && !holds(b'"') => false,
        Space => holds(b' ') || holds(b'\t'),
        _ => holds(delimiter.byte()),
    });
    // If no other delimiter fits, one row of numbers is enough.
    if let [only] = rivals[..]
        && (only == Space || score(&sample[sample.len() - 1..], only, false) > 0)
    {
        return Ok(only);
    }
    let mut best = (0, Space);
    for delimiter in rivals {
        // Labels such as "scan 12" must not make spaces beat a real delimiter.
        let digits = score(&sample, delimiter, delimiter == Space && best.0 > 0);
        if digits > best.0 {
            best = (digits, delimiter);
        }
    }
    Ok(best.1)
}

fn score(sample: &[Vec<u8>], delimiter: Delimiter, numbers_only: bool) -> usize {
    let mut splitter = Splitter::new(delimiter);
    let mut digits_by_width = BTreeMap::new();
    for line in sample {
        let cells = splitter.line(line);
        let (numbers, others): (Vec<_>, Vec<_>) = cells.iter().partition(|cell| is_number(cell));
        let miscut = others.iter().any(|cell| is_run_of_numbers(cell));
        if cells.len() > 1 && !miscut && (others.is_empty() || !numbers_only) {
            // NaN has no digit, and still counts for something.
            let digits = |cell: &&String| cell.bytes().filter(u8::is_ascii_digit).count().max(1);
            *digits_by_width.entry(cells.len()).or_insert(0) +=
                numbers.iter().map(digits).sum::<usize>();
        }
    }
    digits_by_width.into_values().max().unwrap_or(0)
}

fn is_number(text: &str) -> bool {
    Cell::parse(text).number().is_some()
}

/// Like `5 2`, which is what is left of `1,5 2,5` when it is cut at commas.
fn is_run_of_numbers(cell: &str) -> bool {
    let mut words = cell.split_whitespace();
    words.next().is_some_and(is_number) && words.next().is_some_and(is_number)
}
