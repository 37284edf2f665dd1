//! Telling the files that cloudgap wrote, which it may replace, from all others.
//!
//! Each kind is known by what only cloudgap writes. Where a format has room for a comment, the file
//! also has a checksum, since some tools keep a file's header when they change the rest.

use crate::{npy, read};
use cloudgap_core::{gallery, model};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

/// For a comment in a file. [`seal`] fills in its digits.
pub const SEAL: &str = "cloudgap checksum 00000000";
const DIGITS: usize = 8;

/// Fills in the [`SEAL`] that `bytes` hold.
pub fn seal(mut bytes: Vec<u8>) -> Vec<u8> {
    let (at, digits) = checksum(&bytes).expect("the writer left room for it");
    bytes[at..at + DIGITS].copy_from_slice(digits.as_bytes());
    bytes
}

/// As [`seal`], for text.
pub(crate) fn seal_text(text: String) -> String {
    String::from_utf8(seal(text.into())).expect("only digits changed")
}

/// Where the checksum lies, and what it should be. White space and commas do not count, so a source
/// formatter or a change of line endings leaves it as it is.
fn checksum(bytes: &[u8]) -> Option<(usize, String)> {
    let label = &SEAL.as_bytes()[..SEAL.len() - DIGITS];
    let at = memchr::memmem::rfind(bytes, label)? + label.len();
    let mut hasher = crc32fast::Hasher::new();
    for part in [&bytes[..at], bytes.get(at + DIGITS..).unwrap_or_default()] {
        (part.split(|byte| byte.is_ascii_whitespace() || *byte == b','))
            .for_each(|word| hasher.update(word));
    }
    Some((at, format!("{:08x}", hasher.finalize())))
}

/// The file's bytes, if it has this `start` and still matches any checksum that it has.
fn intact(path: &Path, start: &[u8]) -> Option<Vec<u8>> {
    let bytes = starts_with(path, start).then(|| std::fs::read(path).ok())??;
    let matches = |(at, digits): (usize, String)| bytes[at..].starts_with(digits.as_bytes());
    checksum(&bytes).is_none_or(matches).then_some(bytes)
}

fn starts_with(path: &Path, start: &[u8]) -> bool {
    let mut found = vec![0; start.len()];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut found));
    read.is_ok() && found == start
}

/// Whether it has this `extension`, or is a file that starts with `magic`.
pub(crate) fn is_named_or_starts(path: &Path, extension: &str, magic: &[u8]) -> bool {
    super::has_extension(path, extension) || (path.is_file() && starts_with(path, magic))
}

/// Whether it is unchanged text whose first words are `banner`.
pub fn is_text(path: &Path, banner: &str) -> bool {
    intact(path, banner.as_bytes()).is_some()
}

/// Whether it is a model or a monitor, even a damaged one. Other programs use the ending too.
pub(super) fn is_model(path: &Path) -> bool {
    starts_with(path, &model::MAGIC)
}

/// Whether it is a gallery, even a damaged one.
pub(super) fn is_gallery(path: &Path) -> bool {
    starts_with(path, &gallery::MAGIC)
}

/// Whether it is an SVG with a figure's opening lines, and then only a figure's kinds of marks.
pub(super) fn is_figure(path: &Path) -> bool {
    let check = || {
        let bytes = intact(path, b"<svg xmlns=\"http://www.w3.org/2000/svg\" width=")?;
        let text = str::from_utf8(&bytes).ok()?;
        let is_content = |line: &&str| !line.starts_with("<!-- cloudgap ");
        let lines = Vec::from_iter(text.lines().filter(is_content));
        let [root, title, page, marks @ .., "</svg>"] = &lines[..] else {
            return None;
        };
        let is_mark = |line: &&str| {
            line.starts_with("<path d=\"M") || line.starts_with("<text transform=\"translate(")
        };
        Some(
            root.ends_with(" font-family=\"sans-serif\">")
                && title.starts_with("<title>")
                && *page == "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>"
                && marks.iter().all(is_mark),
        )
    };
    check() == Some(true)
}

/// Whether it is a PLY of residuals: one with their header, and vertices of their size.
pub(super) fn is_residuals(path: &Path) -> bool {
    const START: &[u8] = b"ply\nformat binary_little_endian 1.0\ncomment change is coloured from ";
    const END: &[u8] = b"property float scalar_dz\nend_header\n";
    const VERTEX_BYTES: usize = 43;
    let check = || {
        let bytes = intact(path, START)?;
        let (header, body) = bytes.split_at(memchr::memmem::find(&bytes, END)? + END.len());
        let mut lines = str::from_utf8(header).ok()?.lines().skip(3);
        let count = lines.find(|line| !line.starts_with("comment cloudgap "))?;
        let count: usize = count.strip_prefix("element vertex ")?.parse().ok()?;
        Some(count.checked_mul(VERTEX_BYTES)? == body.len())
    };
    check() == Some(true)
}

/// Whether it is a matrix, to the byte as `matrix` would write it. Neither of its formats has
/// comments that every reader skips.
pub(super) fn is_matrix(path: &Path) -> bool {
    read::is_matrix(path) && (is_array(path) == Some(true) || is_table(path) == Some(true))
}

fn is_array(path: &Path) -> Option<bool> {
    let len = path.metadata().ok()?.len();
    let header = |side: u64| {
        let mut header = Vec::new();
        npy::write(&mut header, &[side as usize; 2], []).ok()?;
        Some(header)
    };
    let side = (len.checked_sub(header(1)?.len() as u64)? / 4).isqrt();
    let header = header(side)?;
    Some(len == header.len() as u64 + 4 * side * side && starts_with(path, &header))
}

fn is_table(path: &Path) -> Option<bool> {
    let mut file = BufReader::new(File::open(path).ok()?);
    file.fill_buf().ok()?.strip_prefix(b"cloud,")?;
    // A carriage return then stays in the last cell.
    let mut reader = csv::ReaderBuilder::new();
    let mut table = (reader.terminator(csv::Terminator::Any(b'\n'))).from_reader(file);
    let names = table.headers().ok()?.clone();
    let is_distance = |cell: &str| {
        cell.is_empty()
            || cell
                .parse()
                .is_ok_and(|x: f32| x >= 0.0 && x.to_string() == cell)
    };
    let mut rows = 0;
    for row in table.records() {
        let row = row.ok()?;
        rows += 1;
        let is_ours = row.get(0) == names.get(rows)
            && matches!(row.get(rows)?, "0" | "")
            && row.iter().skip(1).all(is_distance);
        is_ours.then_some(())?;
    }
    Some(rows + 1 == names.len())
}
