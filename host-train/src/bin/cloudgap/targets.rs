//! Checks on the files that a command will write, made before its long work.

use cloudgap::error::{Result, ensure};
use cloudgap::plot::Figure;
use cloudgap::save::{self, own};
use std::path::{Path, PathBuf};

/// For an output whose name may end in anything.
pub const ANY_ENDING: &[&str] = &[];

/// The files that a command is to write, each after the path that all its names lead to.
pub struct Targets(Vec<(PathBuf, PathBuf)>);

impl Targets {
    /// Takes each output's flag, its path if it was given, and the extensions that it may have.
    /// Refuses another extension, a place that cannot be written, and an output that would replace
    /// another, one of the `inputs`, or a picture or a cloud that cloudgap did not write.
    pub fn new(
        flags: &[(&str, Option<&Path>, &[&str])],
        inputs: impl IntoIterator<Item: AsRef<Path>>,
    ) -> Result<Self> {
        let mut outputs = Self(Vec::new());
        for &(flag, path, extensions) in flags {
            let Some(path) = path else { continue };
            let is_named = extensions.iter().any(|wanted| has_extension(path, wanted));
            ensure!(
                is_named || extensions.is_empty() || save::is_device(path),
                "{flag} writes .{}, so {} needs that ending",
                extensions.join(" or ."),
                path.display()
            );
            save::check_writable(path)?;
            if !save::is_device(path) {
                let target = save::resolve(path)?;
                ensure!(
                    outputs.0.iter().all(|(other, _)| *other != target),
                    "{} is named for two outputs: give {flag} a file of its own",
                    path.display()
                );
                outputs.0.push((target, path.to_owned()));
            }
        }
        (inputs.into_iter()).try_for_each(|input| outputs.spare(input.as_ref()))?;
        for &(_, path, extensions) in flags {
            match (path, extensions) {
                (Some(path), ["svg"]) => Figure::check_destination(path)?,
                (Some(path), ["ply"]) => {
                    save::check_kind(path, "a file of residuals", own::is_residuals)?
                }
                _ => {}
            }
        }
        Ok(outputs)
    }

    /// Refuses an input, `FILE` or `FILE#N`, that one of the outputs would replace.
    pub fn spare(&self, input: &Path) -> Result<()> {
        for (target, name) in &self.0 {
            ensure!(
                file_of(input).canonicalize().ok().as_ref() != Some(target),
                "{} is also an input, and would be lost: write to another file",
                name.display()
            );
        }
        Ok(())
    }
}

pub fn has_extension(path: &Path, wanted: &str) -> bool {
    (path.extension()).is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// The file of `FILE` or `FILE#N`.
pub fn file_of(spec: &Path) -> &Path {
    match spec.to_str().and_then(|text| text.rsplit_once('#')) {
        Some((file, _)) if !spec.exists() => file.as_ref(),
        _ => spec,
    }
}
