//! The flags that label references, on the host or on a device.

use super::input::{InputArgs, open_set};
use cloudgap::error::Result;
use cloudgap::gallery::{Labelled, Labelling, Labels, Source};
use std::path::PathBuf;

/// Where labels come from.
#[derive(clap::Args)]
#[command(next_help_heading = "Labels")]
pub struct LabelArgs {
    /// One label for all the clouds
    #[arg(long, group = "labelling")]
    label: Option<String>,
    /// A table with a row for each cloud: in order, or named in a column `file`
    #[arg(long, value_name = "FILE.csv", group = "labelling")]
    pub labels: Option<PathBuf>,
    /// The table's column of labels [default: label, or class]
    #[arg(long, value_name = "NAME", requires = "labels")]
    label_column: Option<String>,
    /// Label by path [default: folder, unless the set names files of one folder]
    #[arg(long, value_name = "PART", group = "labelling")]
    label_from: Option<Source>,
}

impl LabelArgs {
    /// The clouds of `set`, with their labels.
    pub fn open(
        &self,
        set: &[PathBuf],
        input: &InputArgs,
    ) -> Result<impl Iterator<Item = Result<Labelled>> + use<>> {
        let labelling = match (self.label.clone(), self.labels.clone()) {
            (Some(label), _) => Labelling::Same(label),
            (_, Some(table)) => Labelling::Table(table, self.label_column.clone()),
            _ => self.label_from.map_or(Labelling::Auto, Labelling::Path),
        };
        let reading = input.options();
        Ok(Labels::new(&labelling, set, &reading)?.apply(open_set(set, &reading)?))
    }
}
