//! Which format a file is in.

use super::foreign;
use crate::error::{Result, bail, ensure};
use serde::Serialize;
use std::fmt;
use std::path::Path;

/// A format that clouds are read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "the names say it")]
#[non_exhaustive]
pub enum Format {
    Ply,
    Pcd,
    #[cfg_attr(feature = "cli", value(alias = "laz"))]
    Las,
    Off,
    Obj,
    Stl,
    #[cfg_attr(
        feature = "cli",
        value(alias = "xyzn", alias = "xyzrgb", alias = "asc")
    )]
    Xyz,
    Pts,
    #[cfg_attr(
        feature = "cli",
        value(alias = "csv", alias = "tsv", alias = "txt", alias = "dat")
    )]
    Table,
    Npy,
    Npz,
    #[cfg_attr(feature = "cli", value(alias = "bin"))]
    Kitti,
    Nuscenes,
    Xyz32,
    Mcap,
}

const MAGIC: [(&[u8], Format); 9] = [
    (b"ply\n", Format::Ply),
    (b"ply\r", Format::Ply),
    (b"# .PCD", Format::Pcd),
    (b"VERSION .", Format::Pcd),
    (b"VERSION 0.", Format::Pcd),
    (b"LASF", Format::Las),
    (b"\x93NUMPY", Format::Npy),
    (b"PK\x03\x04", Format::Npz),
    (b"\x89MCAP", Format::Mcap),
];

impl Format {
    /// The format that a file's extension names.
    pub(super) fn of_name(path: &Path) -> Option<Self> {
        let is_nuscenes = path.as_os_str().as_encoded_bytes().ends_with(b".pcd.bin");
        Some(match &*path.extension()?.to_str()?.to_ascii_lowercase() {
            "ply" => Self::Ply,
            "pcd" => Self::Pcd,
            "las" | "laz" => Self::Las,
            "off" => Self::Off,
            "obj" => Self::Obj,
            "stl" => Self::Stl,
            "xyz" | "xyzn" | "xyzrgb" | "asc" => Self::Xyz,
            "pts" => Self::Pts,
            "csv" | "tsv" | "txt" | "dat" => Self::Table,
            "npy" => Self::Npy,
            "npz" => Self::Npz,
            "bin" if is_nuscenes => Self::Nuscenes,
            "bin" => Self::Kitti,
            "mcap" => Self::Mcap,
            _ => return None,
        })
    }

    /// The first bytes outrank the name, since files get renamed.
    pub(super) fn detect(path: &Path, head: &[u8]) -> Result<Self> {
        let named = Self::of_name(path);
        // A frame with no returns is an empty file in KITTI's format alone.
        ensure!(
            !head.is_empty() || named == Some(Self::Kitti),
            "it is empty"
        );
        if let Some((_, format)) = MAGIC.iter().find(|(magic, _)| head.starts_with(magic)) {
            return Ok(*format);
        }
        foreign::check_signature(path, head)?;
        match named {
            Some(format @ (Self::Las | Self::Npy | Self::Npz | Self::Mcap)) => bail!(
                "its name says {format}, but byte 0 does not start that format's signature: \
                 rename it, or give `format`"
            ),
            Some(format) => Ok(format),
            None if head.starts_with(b"solid ") => Ok(Self::Stl),
            None if is_off(head) => Ok(Self::Off),
            None => Ok(Self::Table),
        }
    }
}

fn is_off(head: &[u8]) -> bool {
    let after = head.strip_prefix(b"C").unwrap_or(head).strip_prefix(b"OFF");
    matches!(after, Some([next, ..]) if !next.is_ascii_alphabetic())
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Table => f.write_str("table"),
            Self::Nuscenes => f.write_str("nuScenes"),
            _ => f.write_str(&format!("{self:?}").to_uppercase()),
        }
    }
}
