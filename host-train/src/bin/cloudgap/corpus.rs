//! Reading a set of clouds for `train` and `eval`, and saying what was done to it.

use super::input::{InputArgs, note_columns, open_set};
use cloudgap::error::{Result, ensure};
use cloudgap::model::Sizes;
use cloudgap::pairs::Corpus;
use cloudgap_core::productnet::Error;
use std::path::PathBuf;

/// A set that does not have the `dims` of a model is refused at its first cloud.
pub fn read(
    set: &[PathBuf],
    input: &InputArgs,
    dims: Option<usize>,
    sizes: Option<Sizes>,
    seed: u64,
) -> Result<Corpus> {
    let entries = open_set(set, &input.options())?;
    let (mut dropped, mut is_first) = (0, true);
    let named = entries.map(|entry| {
        let entry = entry?;
        if !entry.cloud.is_empty() && std::mem::take(&mut is_first) {
            note_columns(&entry.cloud);
            let cloud = entry.cloud.dims();
            let model = dims.unwrap_or(cloud);
            ensure!(cloud == model, Error::Dims { cloud, model });
        }
        dropped += entry.cloud.dropped();
        Ok((entry.name, entry.cloud))
    });
    let corpus = Corpus::new(named, sizes, seed)?;
    for (count, what) in [
        (corpus.empty(), "clouds with no finite point"),
        (dropped, "points that are missing or invalid"),
    ] {
        if count > 0 {
            eprintln!("note: left out {what}: {count}");
        }
    }
    if let (None, Some(sizes)) = (sizes, corpus.sizes()) {
        eprintln!(
            "note: clouds are subsampled to {sizes} points, so that exact distances are quick; --points changes that"
        );
    }
    Ok(corpus)
}
