//! Which format a file is in.

use super::foreign;
use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use serde::Serialize;
use std::fmt;
use std::path::Path;

/// A format that clouds are read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "the names say it")]
pub enum Format {
    Ply,
    Pcd,
    #[value(alias = "laz")]
    Las,
    Off,
    Obj,
    Stl,
    #[value(alias = "xyzn", alias = "xyzrgb", alias = "asc")]
    Xyz,
    Pts,
    #[value(alias = "csv", alias = "tsv", alias = "txt", alias = "dat")]
    Table,
    Npy,
    Npz,
    #[value(alias = "bin")]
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
        match path.as_os_str().as_encoded_bytes().ends_with(b".pcd.bin") {
            true => Some(Self::Nuscenes),
            false => Self::from_str(path.extension()?.to_str()?, true).ok(),
        }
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
                 rename it, or give --input-format"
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
    after
        .and_then(<[u8]>::first)
        .is_some_and(|next| !next.is_ascii_alphabetic())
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
