//! A C header and source for each stored file.
//!
//! Of the user's text, only the name gets in, as an [`identifier`](super::identifier). Labels stay in
//! the file's bytes, which are written as numbers.

use super::gallery::checked_query_points;
use super::{monitor, stage_source, tested_map, tested_net};
use crate::error::{Result, ensure};
use crate::model::ModelFile;
use cloudgap_core::gallery::Gallery;
use cloudgap_core::monitor::Monitor;
use cloudgap_core::transport::exact;
use std::fmt::Display;
use std::path::{Path, PathBuf};

/// What the C interface puts before a sketch's or a projection's values, and its words for a match.
const HEAD_LEN: usize = 5;
const MATCH_WORDS: usize = 5;

/// The matches that a gallery's memory is sized for.
const TOP: usize = 10;

/// The readings that a GPW map's buffers are sized for, unless told otherwise.
const READINGS: usize = 64;

/// Headers that a file of the same name would hide.
const TAKEN: &str = "alloca assert complex ctype endian errno fcntl features fenv float inttypes \
    iso646 limits locale malloc math memory newlib pthread reent sched setjmp signal stdalign stdarg \
    stdatomic stdbool stddef stdint stdio stdlib string strings threads time uchar unistd wchar wctype";

/// A stored file and its constants, ready to be written as C.
pub struct CSource<'a> {
    what: String,
    bytes: &'a [u8],
    /// Each one's comment, the end of its name, and its value.
    constants: Vec<(String, &'static str, String)>,
}

impl<'a> CSource<'a> {
    /// A ProductNet, or a GPW map for windows of up to `points`. It must pass its self-test.
    pub fn model(file: &'a ModelFile, points: Option<usize>) -> Result<Self> {
        if file.is_gpw() {
            return Self::map(file, points.unwrap_or(READINGS));
        }
        let net = tested_net(file.productnet()?)?;
        let (shape, metric) = (net.shape(), net.settings().metric);
        let what = format!("A ProductNet for {metric:?}, for cloudgap_model_open");
        let mut source = Self::new(what, file.bytes(), shape.dims);
        let words = by_target(shape.device_workspace_words(), shape.workspace_words());
        let (len, packed) = (HEAD_LEN + shape.sketch_len, shape.packed_bytes());
        source.define("The memory to sketch a cloud of any size", "WORDS", words);
        source.define("The uint32_ts in a sketch", "SKETCH_LEN", len);
        source.define("The bytes in a packed sketch", "PACKED_BYTES", packed);
        Ok(source)
    }

    fn map(file: &'a ModelFile, points: usize) -> Result<Self> {
        let map = tested_map(file.gpw()?)?;
        let (shape, metric) = (map.shape(), map.settings().metric);
        let what = format!("A GPW map for {metric:?}, for cloudgap_model_open");
        let mut source = Self::new(what, file.bytes(), shape.dims);
        source.define("Coordinates in a projected point", "LATENT", shape.latent);
        source.points("cloud", points);
        let words = exact::words(points, points, shape.latent).max(shape.workspace_words());
        source.define("The memory to project and compare them", "WORDS", words);
        let len = HEAD_LEN + shape.weighted_len(points);
        source.define("The uint32_ts in a projection", "PROJECTION_LEN", len);
        Ok(source)
    }

    /// A gallery, for queries of up to `points`.
    pub fn gallery(gallery: &Gallery<'a>, points: Option<usize>) -> Result<Self> {
        let points = checked_query_points(gallery, points)?;
        let (settings, references) = (gallery.settings(), gallery.len());
        let what = format!("A gallery of {references} references, for cloudgap_gallery_open");
        let mut source = Self::new(what, gallery.bytes(), settings.dims.into());
        let sizes = gallery.sizes(points, &gallery.options(), TOP);
        source.points("query, after the recipe", sizes.query_points);
        source.define("The most matches that the memory below serves", "TOP", TOP);
        let with_matches = |words: [usize; 2]| words.map(|words| words + TOP * MATCH_WORDS);
        let device = with_matches(sizes.device_words());
        let host = with_matches([sizes.words(), sizes.fast_words()]);
        source.memory("for the default search", device, host);
        Ok(source)
    }

    /// A monitor, for frames of up to `points`.
    pub fn monitor(monitor: &Monitor<'a>, points: Option<usize>) -> Result<Self> {
        let (sizes, engine) = monitor::checked(monitor, points)?;
        let what = "A monitor, for cloudgap_monitor_open".to_owned();
        let mut source = Self::new(what, monitor.file().file(), sizes.dims);
        let engine = format!("CLOUDGAP_ENGINE_{engine}");
        source.define("The code of its method", "ENGINE", engine);
        source.points("frame, after the recipe", sizes.frame_points);
        let host = [sizes.words(), sizes.fast_words()];
        source.memory("to watch and locate", sizes.device_words(), host);
        if let Some((_, values)) = monitor::window(monitor) {
            let comment = "The floats in the storage for cloudgap_slide";
            source.define(comment, "WINDOW_LEN", values);
        }
        Ok(source)
    }

    /// Writes `folder/name.h` and `folder/name.c`, and gives their paths. `name` comes from
    /// [`identifier`](super::identifier).
    pub fn write(&self, folder: &Path, name: &str) -> Result<[PathBuf; 2]> {
        ensure!(
            !name.starts_with("cloudgap") && TAKEN.split_whitespace().all(|taken| taken != name),
            Options: "{name}.h would hide a header of C's or of cloudgap's: choose another `name`"
        );
        let [header, source] = ["h", "c"].map(|ending| format!("{name}.{ending}"));
        // A full disk must not leave a new header beside the old array.
        let staged = [
            stage_source(folder, &header, &self.header(name))?,
            stage_source(folder, &source, &self.array(name))?,
        ];
        staged.into_iter().try_for_each(|file| file.commit())?;
        Ok([header, source].map(|name| folder.join(name)))
    }

    fn new(what: String, bytes: &'a [u8], dims: usize) -> Self {
        let mut source = Self {
            what,
            bytes,
            constants: Vec::new(),
        };
        source.define("The file's length", "BYTES", bytes.len());
        source.define("Coordinates in a point", "DIMS", dims);
        source
    }

    fn define(&mut self, comment: &str, suffix: &'static str, value: impl Display) {
        self.constants
            .push((comment.to_owned(), suffix, value.to_string()));
    }

    fn points(&mut self, what: &str, points: usize) {
        let comment = format!("The most points in a {what}. `export --points` sets it");
        self.define(&comment, "POINTS", points);
    }

    fn memory(&mut self, purpose: &str, device: [usize; 2], host: [usize; 2]) {
        let [least, fast] = [0, 1].map(|size| by_target(device[size], host[size]));
        self.define(&format!("The least memory {purpose}"), "WORDS", least);
        self.define("The memory with which that is fastest", "FAST_WORDS", fast);
    }

    fn header(&self, name: &str) -> String {
        let (what, upper) = (&self.what, name.to_ascii_uppercase());
        let define = |(comment, suffix, value): &(_, _, _)| {
            format!("// {comment}.\n#define {upper}_{suffix} {value}\n")
        };
        let constants: String = self.constants.iter().map(define).collect();
        format!(
            "
#ifndef CLOUDGAP_EXPORT_{upper}_H
#define CLOUDGAP_EXPORT_{upper}_H

#include <stdint.h>

#ifdef __cplusplus
extern \"C\" {{
#endif
extern const uint32_t cloudgap_export_{name}[];
#ifdef __cplusplus
}}
#endif

// {what}.
#define {upper}_FILE ((const uint8_t *)cloudgap_export_{name})
{constants}
#endif
"
        )
    }

    /// As words, which aligns the bytes with no extension to C.
    fn array(&self, name: &str) -> String {
        let word = |bytes: &[u8]| {
            let mut word = [0; 4];
            word[..bytes.len()].copy_from_slice(bytes);
            format!(" 0x{:08x},", u32::from_le_bytes(word))
        };
        let line = |bytes: &[u8]| format!("   {}\n", bytes.chunks(4).map(word).collect::<String>());
        let lines: String = self.bytes.chunks(32).map(line).collect();
        format!(
            "\n#include \"{name}.h\"\n\nconst uint32_t cloudgap_export_{name}[] = {{\n{lines}}};\n"
        )
    }
}

/// A size for a microcontroller, and one for a 64-bit processor, whose vectors take more.
fn by_target(device: usize, host: usize) -> String {
    match device == host {
        true => host.to_string(),
        false => format!("(SIZE_MAX > UINT32_MAX ? {host} : {device})"),
    }
}
