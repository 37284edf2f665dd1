//! The choices that a file may leave open.

use super::Format;
use std::num::NonZeroUsize;

/// Points sampled from a mesh's surface by default.
pub const SURFACE_POINTS: NonZeroUsize = NonZeroUsize::new(2048).unwrap();

/// How to read clouds. The defaults suit most files.
#[derive(Clone, Debug)]
pub struct Options {
    /// The coordinates: names, numbers from 0, or runs such as `0..3`. If there are none: x, y
    /// and z, or else every numeric column.
    pub columns: Vec<String>,
    /// Gives clouds no names for their coordinates, so that they match by place alone.
    pub ignore_names: bool,
    /// Takes coordinates as they are stored, whatever ROS frame or coordinate system a file names.
    pub ignore_frame: bool,
    /// Keeps the zeros that look like missing returns, and a LAS file's withheld and noise points.
    pub keep_invalid: bool,
    /// The column of weights, in place of a table's `weight`.
    pub weight_column: Option<String>,
    /// The column that says which cloud a row is in, in place of a table's `frame`.
    pub frame_column: Option<String>,
    /// Cuts one long table into clouds of this many rows. A shorter rest is left out.
    pub window: Option<NonZeroUsize>,
    /// The topic to read from a bag that has several.
    pub topic: Option<String>,
    /// The array to read from an `.npz`, in place of `points`.
    pub array: Option<String>,
    /// Points to sample from a mesh's surface. `None` takes its stored vertices, which is what
    /// a message means by `vertices`.
    pub surface_points: Option<NonZeroUsize>,
    /// The format, in place of what the file's first bytes and name say.
    pub format: Option<Format>,
    /// What separates a table's cells, in place of what its first rows suggest.
    pub delimiter: Option<Delimiter>,
    /// A table's decimal mark, in place of what its first rows suggest.
    pub decimal: Option<Decimal>,
    #[doc(hidden)]
    pub _non_exhaustive: crate::NonExhaustive,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            columns: Vec::new(),
            ignore_names: false,
            ignore_frame: false,
            keep_invalid: false,
            weight_column: None,
            frame_column: None,
            window: None,
            topic: None,
            array: None,
            surface_points: Some(SURFACE_POINTS),
            format: None,
            delimiter: None,
            decimal: None,
            _non_exhaustive: crate::NonExhaustive,
        }
    }
}

/// What separates a table's cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[allow(missing_docs, reason = "the names say it")]
#[non_exhaustive]
pub enum Delimiter {
    #[cfg_attr(feature = "cli", value(alias = ","))]
    Comma,
    #[cfg_attr(feature = "cli", value(alias = ";"))]
    Semicolon,
    #[cfg_attr(feature = "cli", value(alias = "\t", alias = "\\t"))]
    Tab,
    #[cfg_attr(feature = "cli", value(alias = "|"))]
    Bar,
    #[cfg_attr(feature = "cli", value(alias = " "))]
    Space,
}

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[allow(missing_docs, reason = "the names say it")]
#[non_exhaustive]
pub enum Decimal {
    #[cfg_attr(feature = "cli", value(alias = "."))]
    Point,
    #[cfg_attr(feature = "cli", value(alias = ","))]
    Comma,
}
