//! Files that people may take for clouds, and what to do with them.

use crate::error::{Result, bail};
use std::path::Path;

const PAGE: &str = "a web page: download the file itself";
const VTK: &str = "a VTK file: save it as PLY or CSV, as ParaView does";
const CARMEN: &str = "a Carmen log: save its scans as a table of frame, x and y";
const TIFF: &str = "a TIFF image: if it is a map of heights, convert it with `gdal_translate -of XYZ {} points.xyz`";

/// `{}` stands for the file.
const SIGNATURES: [(&[u8], &str); 23] = [
    (
        &cloudgap_core::model::MAGIC,
        "a model: give it with `model`",
    ),
    (
        b"#ROSBAG",
        "a ROS 1 bag: convert it to MCAP with `rosbags-convert --src {} --dst converted \
         --dst-storage mcap`, and give the folder `converted`",
    ),
    (
        b"SQLite format",
        "an SQLite bag: convert the folder that holds it to MCAP with `rosbags-convert --src \
         FOLDER --dst converted --dst-storage mcap`, and give the folder `converted`",
    ),
    (
        b"ASTM-E57",
        "an E57 file: export it as LAS or PLY, with CloudCompare or PDAL",
    ),
    (b"\x89HDF", "an HDF5 file: save its points as .npy"),
    (b"MATLAB ", "a MATLAB file: save its points as CSV or .npy"),
    (b"PAR1", "a Parquet file: save its points as CSV or .npy"),
    (b"CCB2", "a CloudCompare file: export it as PLY or LAS"),
    (b"DRACO", "a Draco file: decode it to PLY"),
    (b"glTF", "a glTF model: export it as PLY, OBJ or STL"),
    (b"#VRML", "a VRML model: export it as PLY, OBJ or STL"),
    (b"$MeshFormat", "a Gmsh mesh: export it as STL"),
    (b"# vtk DataFile", VTK),
    (b"<VTKFile", VTK),
    (b"<?xml", "an XML file: export its points as PLY or CSV"),
    (b"# CARMEN", CARMEN),
    (b"II*\0", TIFF),
    (
        b"DSAA",
        "a Surfer grid: convert it with `gdal_translate -of XYZ {} points.xyz`",
    ),
    (b"\xd0\xcf\x11\xe0", "a workbook: save its sheet as CSV"),
    (
        b"\x1f\x8b\x08",
        "compressed: pipe it in, as in `zcat {} | cloudgap info -`",
    ),
    (
        b"version https://git-lfs",
        "a Git LFS pointer: fetch its data with `git lfs pull`",
    ),
    (b"<!DOCTYPE", PAGE),
    (b"<html", PAGE),
];

/// Text formats with no signature, by the words that start their lines.
const KEYWORDS: [(&str, &str); 5] = [
    (
        "ncols nrows xllcorner xllcenter cellsize north: south: rows: cols:",
        "an ESRI or GRASS grid: convert it with `gdal_translate -of XYZ FILE points.xyz`",
    ),
    (
        "flaser rlaser robotlaser1 robotlaser2 rawlaser1 rawlaser2 odom",
        CARMEN,
    ),
    (
        "vertex2 vertex_se2 vertex_se3:quat edge2 edge_se2 edge_se3:quat",
        "a pose graph: save its positions as a table of x, y and z",
    ),
    ("v vn vt", "an OBJ model: give `format` obj"),
    (
        "hetatm atom",
        "a PDB file: save its atoms as a table of x, y and z",
    ),
];

/// Refuses a file whose first bytes are those of a format that is not read.
pub fn check_signature(path: &Path, head: &[u8]) -> Result<()> {
    let head = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head);
    match SIGNATURES.iter().find(|(magic, _)| head.starts_with(magic)) {
        Some((_, advice)) => bail!("it is {}", advice.replace("{}", &path.to_string_lossy())),
        None => Ok(()),
    }
}

/// Refuses text in which two lines start with the keywords of another format.
pub fn check_keywords<'a>(first_words: impl Iterator<Item = &'a str> + Clone) -> Result<()> {
    for (keywords, advice) in KEYWORDS {
        let is_keyword = |word: &&str| keywords.split(' ').any(|k| k.eq_ignore_ascii_case(word));
        if first_words.clone().filter(is_keyword).count() >= 2 {
            bail!("it is {advice}");
        }
    }
    Ok(())
}
