//! Tables of text: XYZ, PTS, CSV and TSV, as programs and people save them.
//!
//! The first rows decide the delimiter, the header and the decimal mark. The rest then streams.

mod layout;
mod number;
mod plain;
mod rows;
mod split;

pub use number::lone_number;

use super::columns::{Convention, Selection};
use super::file::{Body, Contents};
use super::frames::{self, Frames};
use super::lines::Lines;
use super::source::Source;
use super::{Decimal, Options, limits, weights};
use crate::Cloud;
use crate::buffer::{self, Float};
use crate::error::{Context, Result, ensure};
use layout::Layout;
use rows::Rows;
use split::Splitter;
use std::num::NonZeroUsize;

pub fn table(source: Source, convention: Convention, options: &Options) -> Result<Contents> {
    let mut lines = Lines::new(source.into_stream());
    let delimiter = match options.delimiter {
        Some(delimiter) => delimiter,
        None => {
            lines.preview(|lines| split::detect(lines, options.decimal == Some(Decimal::Comma)))?
        }
    };
    let mut splitter = Splitter::new(delimiter);
    let (layout, selection) =
        lines.preview(|lines| Layout::infer(lines, &mut splitter, convention, options))?;
    let columns = selection.names(&layout.columns);
    let count = (selection.frame.is_none() && options.window.is_none()).then_some(1);
    let mut cutter = Cutter {
        row: vec![0.0; layout.columns.len()],
        rows: Rows::new(lines, splitter, layout, &selection),
        selection,
        window: options.window,
        frames: Frames::default(),
        coordinates: Vec::new(),
        weights: Vec::new(),
        clouds: 0,
    };
    let clouds = std::iter::from_fn(move || cutter.next_cloud().transpose());
    Ok(Contents::new(columns, Body::stream(clouds, count)))
}

/// Groups rows into clouds: by frame, by window, or all in one.
struct Cutter {
    rows: Rows,
    row: Vec<f64>,
    selection: Selection,
    window: Option<NonZeroUsize>,
    frames: Frames,
    coordinates: Vec<f64>,
    weights: Vec<f64>,
    clouds: usize,
}

impl Cutter {
    fn next_cloud(&mut self) -> Result<Option<Cloud>> {
        while self.rows.next(&mut self.row)? {
            if let Some(runs) = self.selection.runs.take_if(|runs| runs.add(&self.row)) {
                runs.check()?;
                self.rows.want_only(&self.selection);
            }
            let finished = self.add_row().with_context(|| self.rows.lines.place())?;
            if finished.is_some() {
                return Ok(finished);
            }
        }
        if let Some(runs) = self.selection.runs.take() {
            runs.check()?;
        }
        let rest = self.coordinates.len() / self.selection.coordinates.len();
        match self.window {
            Some(window) if self.clouds == 0 => {
                frames::check_window(rest, window.get()).map(|()| None)
            }
            None if rest > 0 => self.take().map(Some),
            _ => Ok(None),
        }
    }

    #[inline]
    fn add_row(&mut self) -> Result<Option<Cloud>> {
        let mut finished = None;
        if let Some(frame) = self.selection.frame
            && self.frames.starts_cloud(self.row[frame])?
        {
            finished = Some(self.take()?);
        }
        let (start, dims) = (self.coordinates.len(), self.selection.coordinates.len());
        if start + dims > self.coordinates.capacity().min(limits::MAX_POINTS) {
            limits::check_cloud(start / dims + 1, dims)?;
            buffer::reserve(&mut self.coordinates, dims)?;
        }
        let point = self.selection.coordinates.iter().map(|&at| self.row[at]);
        self.coordinates.extend(point);
        if let Some(place) = self.selection.weight {
            let weight = self.row[place];
            ensure!(
                (0.0..=f64::MAX).contains(&weight)
                    || !Float::all_finite(&self.coordinates[start..]),
                "the weight is missing, negative or not finite: weights must be 0 or more"
            );
            buffer::reserve(&mut self.weights, 1)?;
            self.weights.push(weight);
        }
        let is_full = |rows: NonZeroUsize| rows.get().saturating_mul(dims) == start + dims;
        if self.window.is_some_and(is_full) {
            finished = Some(self.take()?);
        }
        Ok(finished)
    }

    fn take(&mut self) -> Result<Cloud> {
        self.clouds += 1;
        let mut coordinates = std::mem::take(&mut self.coordinates);
        coordinates.shrink_to_fit();
        let dims = self.selection.coordinates.len();
        let is_kept = |row: usize| Float::all_finite(&coordinates[row * dims..][..dims]);
        let weights = std::mem::take(&mut self.weights);
        let weights = (self.selection.weight).map(|_| weights::to_f32(&weights, is_kept));
        Cloud::new(dims, coordinates, weights)
    }
}
