//! Which of a folder's files are clouds, and in what order.

use super::source::Source;
use super::text::lone_number;
use super::{Format, foreign};
use crate::error::{Context, Result, ensure};
use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

/// Tables that data sets keep beside their scans.
const COMPANIONS: &str = "calib calibration groundtruth labels licence license metadata notes \
    poses readme times timestamps";

/// The clouds under `folder` in natural order, and how many other files there are.
pub fn clouds(folder: &Path, format: Option<Format>) -> Result<(Vec<PathBuf>, usize)> {
    let mut paths = Vec::new();
    list(folder, &mut paths)?;
    let found = paths.len();
    paths.retain(|path| !is_hidden(path) && !path.is_dir() && !is_matrix(path));
    let visible = paths.clone();
    let is_table = |path: &Path| Format::of_name(path) == Some(Format::Table);
    let is_scan = |path: &&PathBuf| Format::of_name(path).is_some() && !is_table(path);
    let scans = paths.iter().filter(is_scan);
    let stems: HashSet<PathBuf> = scans.map(|path| path.with_extension("")).collect();
    let is_stated = |path: &PathBuf| format.is_some() && Format::of_name(path) == format;
    let any_stated = paths.iter().any(is_stated);
    paths.retain(|path| match format {
        _ if any_stated && !is_stated(path) => false,
        None if is_table(path) && stems.contains(&path.with_extension("")) => false,
        _ if is_table(path) => !is_companion(path) && !is_prose(path),
        None => Format::of_name(path).is_some(),
        Some(_) => !is_companion(path),
    });
    if paths.is_empty() {
        for path in visible.iter().filter(|path| path.is_file()) {
            if let Ok(source) = Source::open(path) {
                let name = path.strip_prefix(folder).unwrap_or(path).display();
                foreign::check_signature(path, &source.head).with_context(|| name.to_string())?;
            }
        }
    }
    ensure!(
        !paths.is_empty(),
        "none of the folder's {found} files is a cloud by its name, as .ply, .pcd and .csv are: \
         if they are in a format that `format` lists, name it; if not, convert them to one"
    );
    let skipped = found - paths.len();
    Ok((paths, skipped))
}

/// Every file under `folder`. Links to folders are not followed, as they can loop.
fn list(folder: &Path, paths: &mut Vec<PathBuf>) -> Result<()> {
    let mut entries = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        entries.push((entry.file_name().to_string_lossy().into_owned(), entry));
    }
    entries.sort_by(|(a, _), (b, _)| natord::compare_ignore_case(a, b).then_with(|| a.cmp(b)));
    for (_, entry) in entries {
        let path = entry.path();
        match entry.file_type()?.is_dir() {
            true if is_hidden(&path) => {}
            true => list(&path, paths).with_context(|| path.display().to_string())?,
            false => paths.push(path),
        }
    }
    Ok(())
}

fn is_hidden(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(b".")
}

/// Only the files that `matrix` can have written are opened.
fn is_matrix(path: &Path) -> bool {
    is_one_of(path.extension(), "csv npy") && path.is_file() && super::is_matrix(path)
}

fn is_companion(path: &Path) -> bool {
    is_one_of(path.file_stem(), COMPANIONS)
}

fn is_one_of(part: Option<&OsStr>, words: &str) -> bool {
    part.is_some_and(|part| words.split(' ').any(|word| part.eq_ignore_ascii_case(word)))
}

/// A `.txt` with words near its top, and no line that is more digits than letters or all gaps, as
/// a blank frame's are. One that is blank or cannot be read is kept, so that its error is reported.
fn is_prose(path: &Path) -> bool {
    let is_numeric = |line: &[u8]| {
        let count = |kind: fn(&u8) -> bool| line.iter().filter(|byte| kind(byte)).count();
        let text = String::from_utf8_lossy(line);
        let mut words = text.split(|c: char| c.is_whitespace() || ",;|".contains(c));
        count(u8::is_ascii_digit) > count(u8::is_ascii_alphabetic)
            || count(u8::is_ascii_alphabetic) > 0 && words.all(|word| lone_number(word).is_ok())
    };
    let mut head = Vec::new();
    let read = |file: File| file.take(16 << 10).read_to_end(&mut head);
    is_one_of(path.extension(), "txt")
        && File::open(path).and_then(read).is_ok()
        && !head.trim_ascii().is_empty()
        && !head.split(|&byte| byte == b'\n').any(is_numeric)
}
