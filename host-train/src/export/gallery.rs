//! A Rust module for a gallery.

use super::rust::aligned_static;
use super::{tested_net, write_module};
use crate::error::Result;
use cloudgap_core::gallery::{Gallery, MAX_POINTS};
use std::path::{Path, PathBuf};

/// The most points in a preprocessed query that came with up to `points`. By default that is the
/// gallery's limit on points, or twice its largest reference. It is never less than that reference.
/// A gallery whose model fails its self-test is refused.
pub(super) fn checked_query_points(gallery: &Gallery, points: Option<usize>) -> Result<usize> {
    gallery.net().copied().map(tested_net).transpose()?;
    let recipe = gallery.settings().recipe;
    let budget = recipe.points.map(|points| points.get() as usize);
    let usual = (2 * gallery.most_points()).min(MAX_POINTS);
    let asked = recipe.most_left(points.or(budget).unwrap_or(usual));
    Ok(asked.max(gallery.most_points()))
}

/// Writes a gallery as the module `folder/name.rs`, sized for queries of up to `points`, and gives
/// its path. `name` comes from [`identifier`](super::identifier).
pub fn gallery_rust(
    gallery: &Gallery,
    points: Option<usize>,
    folder: &Path,
    name: &str,
) -> Result<PathBuf> {
    let query_points = checked_query_points(gallery, points)?;
    let net = gallery.net().map_or("None".into(), |net| {
        format!("Some(cloudgap_core::productnet::{:?})", net.shape())
    });
    let (dims, reference_points) = (gallery.settings().dims, gallery.most_points());
    let shortlist = gallery.options().shortlist;
    let bytes = aligned_static("GALLERY", gallery.bytes());
    let body = format!(
        "
/// Coordinates in a point.
pub const DIMS: usize = {dims};

/// The sizes of a search with the gallery's own options. For larger queries or a yaw search, change
/// a field: `Sizes {{ turns: 32, ..SIZES }}.words()`.
#[rustfmt::skip]
pub const SIZES: cloudgap_core::gallery::Sizes = cloudgap_core::gallery::Sizes {{
    dims: DIMS,
    query_points: {query_points},
    reference_points: {reference_points},
    shortlist: {shortlist},
    turns: 0,
    net: {net},
}};

/// The least working memory for that search, on the target being built for.
#[allow(dead_code)]
pub type Workspace = cloudgap_core::Workspace<{{ SIZES.words() }}>;

/// The working memory with which it is fastest.
#[allow(dead_code)]
pub type FastWorkspace = cloudgap_core::Workspace<{{ SIZES.fast_words() }}>;

/// The gallery file, for `Gallery::from_bytes`.
{bytes}"
    );
    write_module(folder, name, &body)
}
