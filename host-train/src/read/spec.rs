//! `FILE`, `FILE#N` and `FILE#A..B`, and hints for a path that is mistyped.

use super::file::Clouds;
use super::source::STDIN;
use crate::Cloud;
use crate::error::{Context, Kind, Result, bail, ensure, error};
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// A path that exists, and which of its clouds are wanted.
pub struct Spec {
    pub path: PathBuf,
    pub pick: Pick,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pick {
    All,
    One(usize),
    /// From a cloud, up to another or to the file's end.
    Run(usize, Option<usize>),
}

impl Spec {
    pub fn parse(text: &Path) -> Result<Self> {
        let exists =
            |path: &Path| path == Path::new(STDIN) || !matches!(path.try_exists(), Ok(false));
        let split = text.to_str().and_then(|text| text.rsplit_once('#'));
        let (path, pick) = match split {
            _ if exists(text) => (text, Pick::All),
            Some((path, pick)) if exists(path.as_ref()) => {
                let pick = Pick::parse(pick).with_context(|| text.display().to_string())?;
                (path.as_ref(), pick)
            }
            Some((path, pick)) if Pick::parse(pick).is_ok() => return Err(missing(path.as_ref())),
            _ => return Err(missing(text)),
        };
        ensure!(
            pick == Pick::All || !path.is_dir(),
            "{}: `#` picks clouds from a file, and this is a folder: name its files",
            text.display()
        );
        let path = path.to_owned();
        Ok(Self { path, pick })
    }

    /// The file, as messages name it.
    pub fn file_name(&self) -> String {
        match self.path == Path::new(STDIN) {
            true => "standard input".to_owned(),
            false => self.path.display().to_string(),
        }
    }

    /// The one cloud that this names.
    pub fn one(&self, file: &mut impl Clouds) -> Result<Cloud> {
        let index = match self.pick {
            Pick::All => 0,
            Pick::One(index) => index,
            Pick::Run(start, Some(end)) if end - start == 1 => start,
            Pick::Run(..) => bail!("one cloud is needed here, not a run: pick it with #N"),
        };
        let cloud = file.get(index)?.ok_or_else(|| beyond(index, file))?;
        if self.pick == Pick::All && file.get(1)?.is_some() {
            let count = file.count().map_or("several".into(), |n| n.to_string());
            let path = self.path.display();
            bail!("it holds {count} clouds: pick one by its number from 0, as in {path}#0");
        }
        Ok(cloud)
    }
}

impl Pick {
    pub fn start(self) -> usize {
        match self {
            Self::All => 0,
            Self::One(start) | Self::Run(start, _) => start,
        }
    }

    fn parse(text: &str) -> Result<Self> {
        let number = |text: &str| {
            let advice = "after `#`, give a cloud's number from 0, or a run such as 10..20";
            text.parse::<usize>().ok().context(advice)
        };
        let Some((start, end)) = text.split_once("..") else {
            return Ok(Self::One(number(text)?));
        };
        let bound = |text: &str| (!text.is_empty()).then(|| number(text)).transpose();
        let (start, end) = (bound(start)?.unwrap_or(0), bound(end)?);
        ensure!(
            end.is_none_or(|end| start < end),
            "the run {text} is empty: its end is excluded, so it must be above its start"
        );
        Ok(Self::Run(start, end))
    }
}

/// The error for a cloud that is past the end of its file.
pub fn beyond(index: usize, file: &impl Clouds) -> crate::Error {
    match file.count().unwrap_or(0).checked_sub(1) {
        None => error!("it holds no clouds"),
        Some(0) => error!("there is no cloud {index}: it holds only cloud 0"),
        Some(last) => error!("there is no cloud {index}: it holds clouds 0 to {last}"),
    }
}

/// Opens any file, with a hint if its path is mistyped.
pub fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(|error| match error.kind() {
        ErrorKind::NotFound => missing(path),
        _ => error.into(),
    })
}

/// The error for a path that does not exist, with the nearest one that does.
fn missing(path: &Path) -> crate::Error {
    let hint = match nearest_path(path) {
        Some(nearest) => format!(": did you mean {}?", nearest.display()),
        None if path.to_string_lossy().contains(['*', '?']) => {
            ": for a pattern, leave the quotes off, or name the folder".to_owned()
        }
        None => String::new(),
    };
    let message = format!("there is no file or folder {}{hint}", path.display());
    crate::Error::new(Kind::Io(ErrorKind::NotFound), message)
}

/// Repairs each part of the path in turn.
fn nearest_path(path: &Path) -> Option<PathBuf> {
    let mut repaired = PathBuf::new();
    for part in path {
        if repaired.join(part).exists() {
            repaired.push(part);
            continue;
        }
        let entries = Path::new(".").join(&repaired).read_dir().ok()?.flatten();
        let names: Vec<String> = entries.flat_map(|e| e.file_name().into_string()).collect();
        repaired.push(nearest(&part.to_string_lossy(), &names)?);
    }
    (repaired != path).then_some(repaired)
}

/// The name that `typed` is most likely a typo of: a near spelling, or another extension.
fn nearest<'a>(typed: &str, names: &'a [String]) -> Option<&'a String> {
    let typed = typed.to_lowercase();
    let stem = |name: &str| Path::new(name).file_stem().map(ToOwned::to_owned);
    let typos = |name: &'a String| {
        let lower = name.to_lowercase();
        let edits = strsim::osa_distance(&typed, &lower);
        let near = edits <= (typed.len() / 4).clamp(1, 3) || stem(&typed) == stem(&lower);
        near.then_some((edits, name))
    };
    names.iter().filter_map(typos).min().map(|(_, name)| name)
}
