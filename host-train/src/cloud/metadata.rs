//! What a file says of a cloud's coordinates, and the checks that two clouds agree on it.

use super::Cloud;
use crate::error::{Result, bail, ensure};
use crate::frame::{self, Frame};
use crate::sampling::Sampling;
use cloudgap_core::Metric;
use cloudgap_core::prepare::Recipe;
use std::sync::Arc;

/// The top bits of every frame's hash. They show that a stored hash includes a frame.
const FRAME_MARK: u32 = 0xF4A;
const FRAME_BITS: u32 = 20;

impl Cloud {
    pub(crate) fn with_frame(self, frame: Option<Arc<Frame>>) -> Self {
        Self { frame, ..self }
    }

    pub(crate) fn with_sampling(self, sampling: Option<Sampling>) -> Self {
        let sampling = sampling.map(Arc::new);
        Self { sampling, ..self }
    }

    /// Whether the points are a sample of a mesh's surface.
    pub fn is_sampled(&self) -> bool {
        self.sampling().is_some()
    }

    pub(crate) fn sampling(&self) -> Option<Sampling> {
        self.sampling.as_deref().copied()
    }

    /// If it is a sample of a mesh, the most that sampling can change a distance after `recipe`.
    pub(crate) fn sampling_error(&self, recipe: &Recipe, metric: Metric, share: f32) -> f64 {
        let error = |sampling: Sampling| sampling.after(recipe).error(metric, share);
        self.sampling().map_or(0.0, error)
    }

    pub(crate) fn frame(&self) -> Option<&Frame> {
        self.frame.as_deref()
    }

    pub(crate) fn with_columns(self, columns: Option<Arc<[String]>>) -> Self {
        Self { columns, ..self }
    }

    /// The names that its file gave the coordinates, if any.
    pub fn columns(&self) -> &[String] {
        self.columns.as_deref().unwrap_or_default()
    }

    /// What stored files keep of those names: hashes in order, and sorted. The CRC of nothing is 0.
    pub(crate) fn column_hashes(&self) -> [u32; 2] {
        let in_order = Vec::from_iter(self.columns().iter().map(|name| name.to_lowercase()));
        let mut sorted = in_order.clone();
        sorted.sort();
        [in_order, sorted].map(|names| crc32fast::hash(names.join("\n").as_bytes()))
    }

    /// What a gallery or a monitor keeps: those hashes, with the frame's mixed into the first.
    pub(crate) fn reference_hashes(&self) -> [u32; 2] {
        let [in_order, sorted] = self.column_hashes();
        let frame = self.frame_hash().filter(|_| !self.columns().is_empty());
        [in_order ^ frame.unwrap_or(0), sorted]
    }

    fn frame_hash(&self) -> Option<u32> {
        let hash = crc32fast::hash(self.frame()?.key()?.as_bytes());
        Some(FRAME_MARK << FRAME_BITS | hash >> (u32::BITS - FRAME_BITS))
    }

    /// Refuses a cloud whose columns have other names than the `stored`
    /// [`reference_hashes`](Self::reference_hashes), or another order, or that is in another frame.
    pub(crate) fn check_columns(&self, mut stored: [u32; 2]) -> Result<()> {
        let found = self.column_hashes();
        let stored_frame = found[0] ^ stored[0];
        if found[1] == stored[1] && stored_frame >> FRAME_BITS == FRAME_MARK {
            stored[0] = found[0];
            if let Some((frame, hash)) = self.frame().zip(self.frame_hash())
                && hash != stored_frame
            {
                bail!(
                    "it is in {frame}, and the references are in another: transform it to match \
                     them, or {}",
                    frame::IGNORE
                );
            }
        }
        check_column_order(found, stored, "references'")?;
        ensure!(
            found == stored || [found, stored].contains(&[0; 2]),
            "its columns ({}) are not the references': choose those with `columns`, or add \
             `ignore_names` if they hold the same under other names",
            crate::text::column_names(self.columns())
        );
        Ok(())
    }

    /// Refuses two clouds whose coordinates do not mean the same.
    pub(crate) fn check_comparable(&self, other: &Self) -> Result<()> {
        crate::read::check_order(self.columns(), other.columns())?;
        Frame::check_same(self.frame(), other.frame())
    }

    /// Copies the metadata of the cloud that this one was made from.
    pub(crate) fn described_as(self, source: &Self) -> Self {
        self.with_columns(source.columns.clone())
            .with_frame(source.frame.clone())
            .with_sampling(source.sampling())
    }
}

/// Refuses [`Cloud::column_hashes`] of the `stored` columns in another order.
pub(crate) fn check_column_order(found: [u32; 2], stored: [u32; 2], whose: &str) -> Result<()> {
    ensure!(
        found[1] != stored[1] || found[0] == stored[0],
        "it has the {whose} columns, but in another order: list them in that order with `columns`"
    );
    Ok(())
}
