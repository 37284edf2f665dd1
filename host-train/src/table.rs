//! Tables of text, as scripts and spreadsheets save them.

use crate::error::{Result, ensure};
use csv::{ReaderBuilder, StringRecord};
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::io::Read;
use std::path::Path;

/// The largest table that is read: some five million rows.
const MAX_BYTES: u64 = 256 << 20;

/// The rows in which the header is looked for.
pub const HEADER_ROWS: usize = 50;

/// What may separate the cells.
pub const DELIMITERS: [u8; 4] = *b",;\t|";

/// A file's text, or standard input's for `-`, with one kind of line ending.
pub fn read_text(path: &Path) -> Result<String> {
    let too_large = || format!("it is over the limit of {} MiB: split it", MAX_BYTES >> 20);
    let len = path.metadata().map_or(0, |file| file.len());
    ensure!(len <= MAX_BYTES, Limit: "{}", too_large());
    let source: Box<dyn Read> = match path == Path::new("-") {
        true => Box::new(std::io::stdin()),
        false => Box::new(crate::read::open(path)?),
    };
    let mut bytes = Vec::new();
    let mut decoder = DecodeReaderBytesBuilder::new();
    let text = decoder.strip_bom(true).build(source);
    text.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, Limit: "{}", too_large());
    Ok(String::from_utf8_lossy(&bytes)
        .replace("\r\n", "\n")
        .replace('\r', "\n"))
}

/// Each row that holds something, with its line.
pub fn records(text: &str, delimiter: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let reader = ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    // Text in memory, of any width, cannot fail to be read.
    reader.into_records().flatten().filter_map(|record| {
        // A record's position is before the blank lines that precede it.
        let position = record.position()?;
        let from = text.get(position.byte() as usize..)?;
        let line = position.line() as usize + from.len() - from.trim_start_matches('\n').len();
        let is_blank = record.iter().all(|cell| bare(cell).is_empty());
        (!is_blank).then_some((line, record))
    })
}

/// A cell without the spaces around it, or the quotes that are still part of it after `, `.
pub fn bare(cell: &str) -> &str {
    let cell = cell.trim();
    let inner = cell.strip_prefix('"').and_then(|c| c.strip_suffix('"'));
    inner.unwrap_or(cell)
}
