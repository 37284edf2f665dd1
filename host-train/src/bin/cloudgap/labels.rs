//! The flags that label references, on the host or on a device.

use super::input::InputArgs;
use cloudgap::error::Result;
use cloudgap::gallery::{Labels, Source};
use cloudgap::read;
use std::path::PathBuf;

/// Where labels come from.
#[derive(clap::Args)]
pub struct LabelArgs {
    /// One label for all the clouds
    #[arg(long, group = "labelling", help_heading = "Labels")]
    label: Option<String>,
    /// A table with a row for each cloud: in order, or named in a column `file`
    #[arg(
        long,
        value_name = "FILE.csv",
        group = "labelling",
        help_heading = "Labels"
    )]
    pub labels: Option<PathBuf>,
    /// The table's column of labels [default: label, or class]
    #[arg(
        long,
        value_name = "NAME",
        requires = "labels",
        help_heading = "Labels"
    )]
    label_column: Option<String>,
    /// Label by path [default: folder, unless the set names files of one folder]
    #[arg(
        long,
        value_name = "PART",
        group = "labelling",
        help_heading = "Labels"
    )]
    label_from: Option<Source>,
}

impl LabelArgs {
    /// The labels for `set`.
    pub fn labels(&self, set: &[PathBuf], input: &InputArgs) -> Result<Labels> {
        if let Some(label) = &self.label {
            return Ok(Labels::same(label));
        }
        if let Some(table) = &self.labels {
            let file = |spec: &PathBuf| {
                let text = spec.to_str().filter(|_| !spec.exists())?;
                Some(text.rsplit_once('#')?.0.to_owned())
            };
            let first = set.first().and_then(file);
            let picks = first.is_some() && set.iter().all(|spec| file(spec) == first);
            let mut last_pick = None;
            if picks {
                for entry in read::set(set, &input.options())? {
                    last_pick = last_pick.max(Some(entry?.index));
                }
            }
            return Labels::from_table(table, self.label_column.as_deref(), last_pick);
        }
        let folder = set.first().map(|spec| spec.parent());
        let one_folder = (set.iter()).all(|spec| !spec.is_dir() && Some(spec.parent()) == folder);
        let default = if one_folder {
            Source::File
        } else {
            Source::Folder
        };
        Ok(Labels::from_path(self.label_from.unwrap_or(default)))
    }
}
