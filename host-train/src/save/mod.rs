//! Writing files so that a failure or an interruption leaves the earlier file whole.
//!
//! A new file is written beside its destination and synced, and then takes that name in one step,
//! with the earlier file's permissions. On Linux it has no name until it is whole.

pub mod own;
mod targets;

pub use targets::{Contents, Targets, file_of, has_extension};

use crate::error::{Context, Result, bail, ensure};
use atomic_write_file::AtomicWriteFile;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

/// The longest chain of symbolic links that Linux follows.
const MAX_LINKS: usize = 40;

/// Replaces the file at `path` with what `write` writes, all at once or not at all.
pub fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    stage(path, write)?.commit()
}

/// A file that is whole on the disk, and has yet to take its name. Dropping it changes nothing.
#[must_use]
pub(crate) struct Staged {
    path: PathBuf,
    /// A device or a pipe is written at once, and has none.
    draft: Option<AtomicWriteFile>,
}

/// The part of [`replace`] that a full disk can stop. Stage all the files that belong together
/// before committing any.
pub(crate) fn stage(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<Staged> {
    let attempt = || {
        if is_device(path) {
            return write_to(&File::create(path)?, write).map(|()| None);
        }
        let draft = draft_for(path)?;
        write_to(&draft, write)?;
        draft.sync_all()?;
        Ok(Some(draft))
    };
    Ok(Staged {
        path: path.to_owned(),
        draft: attempt().with_context(|| cannot_write(path))?,
    })
}

impl Staged {
    /// Gives it its name, in place of the earlier file.
    pub fn commit(self) -> Result<()> {
        let committed = self.draft.map_or(Ok(()), AtomicWriteFile::commit);
        committed.with_context(|| cannot_write(&self.path))
    }
}

/// Fails now, and not after long work, if `path` cannot be written.
pub fn check_writable(path: &Path) -> Result<()> {
    let name = path.display();
    ensure!(!path.is_dir(), Options: "{name} is a folder: name a file");
    if !is_device(path) {
        draft_for(path).with_context(|| cannot_write(path))?;
    }
    Ok(())
}

/// Refuses to replace a file that holds something other than `kind`, such as "a model".
pub fn check_kind(path: &Path, kind: &str, is_kind: impl Fn(&Path) -> bool) -> Result<()> {
    ensure!(
        !has_content(path) || is_kind(path),
        Options: "{} exists and is not {kind}, and cloudgap replaces only its own unchanged output: name \
         another file, or move that one",
        path.display()
    );
    Ok(())
}

/// Whether writing to `path` would lose anything.
pub(crate) fn has_content(path: &Path) -> bool {
    (path.metadata()).is_ok_and(|file| file.is_file() && file.len() > 0)
}

/// Whether `path` is something like `/dev/stdout`, which is written to and never replaced.
fn is_device(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| !file.is_file())
}

/// Creates `folder` and those above it.
pub fn create_folder(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))
}

/// The one name of the file that `path` leads to, even if that file is yet to be made. Renaming
/// over a link would cut the link.
pub(crate) fn resolve(path: &Path) -> Result<PathBuf> {
    let ends_as_folder = path.to_string_lossy().ends_with(std::path::is_separator);
    ensure!(!ends_as_folder, "that names a folder: name a file");
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let folder = path.parent().filter(|folder| *folder != Path::new(""));
        let folder = folder.unwrap_or(Path::new("."));
        ensure!(
            folder.is_dir(),
            "there is no folder {}: create it first",
            folder.display()
        );
        let folder = folder.canonicalize()?;
        match path.read_link() {
            Ok(next) => path = folder.join(next),
            Err(_) => return Ok(folder.join(path.file_name().context("name a file")?)),
        }
    }
    bail!("it is a link that leads back to itself: remove it")
}

fn draft_for(path: &Path) -> Result<AtomicWriteFile> {
    let target = resolve(path)?;
    // A rename asks only for the folder's permission.
    ensure!(
        !(target.metadata()).is_ok_and(|file| file.permissions().readonly()),
        "it is read-only: make it writable, or name another file"
    );
    Ok(AtomicWriteFile::open(target)?)
}

fn write_to(file: &File, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut writer = BufWriter::new(file);
    write(&mut writer)?;
    Ok(writer.flush()?)
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
