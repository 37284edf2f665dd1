//! Checks on the files that a job will write, made before its long work.

use super::{check_kind, own};
use crate::error::{Result, ensure};
use crate::model::ModelFile;
use crate::save;
use std::path::{Path, PathBuf};

/// What an output holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Contents {
    /// A ProductNet or a GPW map.
    Model,
    /// A monitor.
    Monitor,
    /// A gallery.
    Gallery,
    /// Distances, as CSV or NumPy.
    Matrix,
    /// An SVG figure.
    Figure,
    /// A PLY cloud that is coloured by change.
    Residuals,
}

impl Contents {
    /// Refuses a file that holds anything but cloudgap's own earlier output of this kind.
    pub fn check_destination(self, path: &Path) -> Result<()> {
        // Models and monitors have the same ending, and a model takes far longer to make again.
        let is_monitor = |path: &Path| ModelFile::load(path).is_ok_and(|file| file.is_monitor());
        match self {
            Self::Model => {
                check_kind(path, "a model", own::is_model)?;
                check_kind(path, "a model but a monitor", |path| !is_monitor(path))
            }
            Self::Monitor => check_kind(path, "a monitor", is_monitor),
            Self::Gallery => check_kind(path, "a gallery", own::is_gallery),
            Self::Matrix => check_kind(path, "a matrix", own::is_matrix),
            Self::Figure => check_kind(path, "a figure", own::is_figure),
            Self::Residuals => check_kind(path, "a file of residuals", own::is_residuals),
        }
    }

    /// The extensions that its file may have, or none if any will do.
    fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Model | Self::Monitor | Self::Gallery => &[],
            Self::Matrix => &["csv", "npy"],
            Self::Figure => &["svg"],
            Self::Residuals => &["ply"],
        }
    }
}

/// The files that a job will write: each one's resolved path, and its path as it was given.
pub struct Targets(Vec<(PathBuf, PathBuf)>);

impl Targets {
    /// Takes each output's name for messages, its path if it was given, and what it holds.
    /// Refuses a wrong extension, a place that cannot be written, and an output that would replace
    /// another, one of the `inputs`, or a file that cloudgap did not write.
    pub fn new(
        named: &[(&str, Option<&Path>, Contents)],
        inputs: impl IntoIterator<Item: AsRef<Path>>,
    ) -> Result<Self> {
        let mut outputs = Self(Vec::new());
        for &(name, path, contents) in named {
            let extensions = contents.extensions();
            let Some(path) = path else { continue };
            let is_named = extensions.iter().any(|wanted| has_extension(path, wanted));
            ensure!(
                is_named || extensions.is_empty() || save::is_device(path),
                Options: "{name} writes .{}, so {} needs that ending",
                extensions.join(" or ."),
                path.display()
            );
            save::check_writable(path)?;
            if !save::is_device(path) {
                let target = save::resolve(path)?;
                ensure!(
                    outputs.0.iter().all(|(other, _)| *other != target),
                    Options: "{} is named for two outputs: give {name} a file of its own",
                    path.display()
                );
                outputs.0.push((target, path.to_owned()));
            }
        }
        (inputs.into_iter()).try_for_each(|input| outputs.spare(input.as_ref()))?;
        for &(_, path, contents) in named {
            path.map_or(Ok(()), |path| contents.check_destination(path))?;
        }
        Ok(outputs)
    }

    /// Refuses an input, `FILE` or `FILE#N`, that one of the outputs would replace.
    pub fn spare(&self, input: &Path) -> Result<()> {
        for (target, name) in &self.0 {
            ensure!(
                file_of(input).canonicalize().ok().as_ref() != Some(target),
                Options: "{} is also an input, and would be lost: write to another file",
                name.display()
            );
        }
        Ok(())
    }
}

/// Whether `path` has this extension, in either case.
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
