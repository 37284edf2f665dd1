//! The flags that say how to read clouds, which every command shares.

use clap::Args;
use cloudgap::Cloud;
use cloudgap::error::Result;
use cloudgap::read::{self, Decimal, Delimiter, Format};
use cloudgap::text::column_names;
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// How to read clouds.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Input")]
pub struct InputArgs {
    /// Coordinates to read: names, numbers from 0, or runs such as 0..3 [default: x,y,z]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    columns: Vec<String>,
    /// Match coordinates by their places alone, whatever the files call them
    #[arg(long, hide_short_help = true)]
    ignore_names: bool,
    /// Take coordinates as they are stored, whatever ROS frame or coordinate system the files name
    #[arg(long, hide_short_help = true)]
    ignore_frame: bool,
    /// Keep repeated points at the origin, and a LAS file's withheld and noise points
    #[arg(long, hide_short_help = true)]
    pub keep_invalid: bool,
    /// The column that holds the points' weights [default: a table's `weight`]
    #[arg(long, value_name = "COLUMN", hide_short_help = true)]
    weight_column: Option<String>,
    /// The column that says which cloud a row is in [default: a table's `frame`]
    #[arg(long, value_name = "COLUMN", hide_short_help = true)]
    frame_column: Option<String>,
    /// Cut one long table into clouds of N rows
    #[arg(long, value_name = "N", conflicts_with = "frame_column")]
    window: Option<NonZeroUsize>,
    /// The topic to read from a bag that has several
    #[arg(long)]
    topic: Option<String>,
    /// The array to read from an .npz that has several [default: points]
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    array: Option<String>,
    /// Points to sample from a mesh's surface
    #[arg(long, value_name = "N", default_value_t = read::SURFACE_POINTS)]
    surface_points: NonZeroUsize,
    /// Take a mesh's stored vertices, and not its surface
    #[arg(long, conflicts_with = "surface_points")]
    vertices: bool,
    /// The files' format, where neither their names nor their first bytes tell
    #[arg(long, value_name = "FORMAT", hide_short_help = true)]
    input_format: Option<Format>,
    /// What separates a table's cells [default: detected]
    #[arg(long, hide_short_help = true)]
    delimiter: Option<Delimiter>,
    /// A table's decimal mark [default: detected]
    #[arg(long, value_name = "MARK", hide_short_help = true)]
    decimal: Option<Decimal>,
}

impl InputArgs {
    /// The same choices, as the library takes them.
    pub fn options(&self) -> read::Options {
        read::Options {
            columns: self.columns.clone(),
            ignore_names: self.ignore_names,
            ignore_frame: self.ignore_frame,
            keep_invalid: self.keep_invalid,
            weight_column: self.weight_column.clone(),
            frame_column: self.frame_column.clone(),
            window: self.window,
            topic: self.topic.clone(),
            array: self.array.clone(),
            surface_points: (!self.vertices).then_some(self.surface_points),
            format: self.input_format,
            delimiter: self.delimiter,
            decimal: self.decimal,
            ..Default::default()
        }
    }
}

/// Opens a set, and says how many files of its folders are left out.
pub fn open_set(specs: &[PathBuf], options: &read::Options) -> Result<read::Set> {
    read::set(specs, options).inspect(note_skipped)
}

pub fn note_skipped(set: &read::Set) {
    if let count @ 1.. = set.skipped() {
        eprintln!("note: left out files that are not clouds: {count}");
    }
}

/// The names of some coordinates, unless they are just axes. They are shown so that the user notices
/// if a column of times or row numbers was read as a coordinate.
pub fn notable_columns(names: &[String]) -> Option<String> {
    let is_axis = |name: &String| ["x", "y", "z"].contains(&&*name.to_lowercase());
    (!names.iter().all(is_axis)).then(|| column_names(names))
}

/// Says which columns a set's first cloud has, for a command whose report does not.
pub fn note_columns(cloud: &Cloud) {
    if let Some(names) = notable_columns(cloud.columns()) {
        eprintln!("note: the coordinates are these columns: {names}");
    }
}
