//! Clouds that the host owns: as read, in full precision, and as the core takes them, in `f32`.

use crate::buffer::{Buffer, Float};
use crate::error::{Result, bail, ensure};
use crate::frame::{self, Frame};
use crate::sampling::Sampling;
use cloudgap_core::Metric;
use cloudgap_core::cloud::{Error, MAX_DIMS};
use cloudgap_core::prepare::{Points, Recipe, zeros_are_missing};
use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

/// Finite points in the precision of their file, so that map coordinates keep their millimetres.
///
/// It may be empty, as a log's frame with no valid return is. Comparing it is then an error.
/// Clones share their coordinates.
#[derive(Clone, Debug)]
pub struct Cloud {
    dims: usize,
    coordinates: Arc<Coordinates>,
    weights: Option<Vec<f32>>,
    dropped: usize,
    /// False only if no point of two or more coordinates is at the origin.
    may_have_zeros: bool,
    columns: Option<Arc<[String]>>,
    frame: Option<Arc<Frame>>,
    /// If the points are a sample of a mesh.
    sampling: Option<Arc<Sampling>>,
}

/// The top bits of a frame's hash, by which a stored hash shows that it has one mixed in.
const FRAME_MARK: u32 = 0xF4A;
const FRAME_BITS: u32 = 20;

/// Points, one after another.
#[derive(Debug)]
pub(crate) enum Coordinates {
    /// Widened only if someone asks for [`Cloud::points`].
    Single(Buffer<f32>, OnceLock<Vec<f64>>),
    Double(Buffer<f64>),
}

impl From<Buffer<f32>> for Coordinates {
    fn from(values: Buffer<f32>) -> Self {
        Self::Single(values, OnceLock::new())
    }
}

impl From<Buffer<f64>> for Coordinates {
    fn from(values: Buffer<f64>) -> Self {
        Self::Double(values)
    }
}

/// Evaluates `$body` with `$values` as a cloud's coordinates, in whichever precision they have.
macro_rules! with_values {
    ($cloud:expr, |$values:ident| $body:expr) => {
        match &*$cloud.coordinates {
            Coordinates::Single($values, _) => $body,
            Coordinates::Double($values) => $body,
        }
    };
}

impl Cloud {
    /// Points of `dims` coordinates each, one after another. Those that are not finite are
    /// dropped and counted.
    pub fn new(dims: usize, coordinates: Vec<f64>, weights: Option<Vec<f32>>) -> Result<Self> {
        let all_present = Float::all_present(&coordinates);
        Self::from_buffer(dims, Buffer::from(coordinates), weights, all_present)
    }

    /// As [`Cloud::new`], for a reader that has already asked [`Float::all_present`].
    pub(crate) fn from_buffer<T: Float>(
        dims: usize,
        mut coordinates: Buffer<T>,
        mut weights: Option<Vec<f32>>,
        all_present: bool,
    ) -> Result<Self>
    where
        Coordinates: From<Buffer<T>>,
    {
        ensure!((1..=MAX_DIMS).contains(&dims), Error::Dims { dims });
        let values = coordinates.len();
        ensure!(values.is_multiple_of(dims), Error::Ragged { values, dims });
        let points = values / dims;
        if let Some(given) = &weights {
            let weights = given.len();
            ensure!(weights == points, Error::WeightCount { weights, points });
            for (index, (point, weight)) in coordinates.chunks_exact(dims).zip(given).enumerate() {
                let usable = (0.0..=f32::MAX).contains(weight) || !T::all_finite(point);
                ensure!(usable, Error::BadWeight { index });
            }
        }
        if !all_present && !T::all_finite(&coordinates) {
            retain(dims, &mut coordinates, &mut weights, |_, point| {
                T::all_finite(point)
            });
        }
        Ok(Self {
            dims,
            dropped: points - coordinates.len() / dims,
            coordinates: Arc::new(coordinates.into()),
            weights,
            may_have_zeros: !all_present,
            columns: None,
            frame: None,
            sampling: None,
        })
    }

    /// Drops and counts the points at the origin, if they [are missing returns](zeros_are_missing).
    /// Reading a file does this, and so does a recipe on a device.
    pub fn without_missing_returns(self) -> Self {
        let (dims, weights) = (self.dims, self.weights().unwrap_or_default());
        if !(self.may_have_zeros
            && with_values!(self, |values| zeros_are_missing(values, dims, weights)))
        {
            return self;
        }
        self.retain(|_, is_zero| !is_zero)
    }

    /// Drops and counts the points that `keep` turns down, given a point's row and whether it is at
    /// the origin.
    pub(crate) fn retain(mut self, mut keep: impl FnMut(usize, bool) -> bool) -> Self {
        let (dims, rows) = (self.dims, self.len());
        if Arc::get_mut(&mut self.coordinates).is_none() {
            self = self.select(&Vec::from_iter(0..rows));
        }
        let weights = &mut self.weights;
        match Arc::get_mut(&mut self.coordinates).expect("they are not shared") {
            Coordinates::Single(values, wide) => {
                wide.take();
                retain(dims, values, weights, |row, point| {
                    keep(row, is_zero(point))
                });
            }
            Coordinates::Double(values) => {
                retain(dims, values, weights, |row, point| {
                    keep(row, is_zero(point))
                });
            }
        }
        self.dropped += rows - self.len();
        self
    }

    pub(crate) fn with_frame(self, frame: Option<Arc<Frame>>) -> Self {
        Self { frame, ..self }
    }

    pub(crate) fn with_sampling(self, sampling: Option<Sampling>) -> Self {
        let sampling = sampling.map(Arc::new);
        Self { sampling, ..self }
    }

    pub(crate) fn sampling(&self) -> Option<Sampling> {
        self.sampling.as_deref().copied()
    }

    /// If it is a sample of a mesh, the most that a distance after `recipe` can owe to that.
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

    /// With what `source` says of its coordinates, for a cloud that was made from that one.
    pub(crate) fn described_as(self, source: &Self) -> Self {
        self.with_columns(source.columns.clone())
            .with_frame(source.frame.clone())
            .with_sampling(source.sampling())
    }

    /// The rows of the points that have weight.
    pub(crate) fn rows_with_weight(&self) -> Vec<usize> {
        let weighs = |row: &usize| self.weights().is_none_or(|weights| weights[*row] > 0.0);
        (0..self.len()).filter(weighs).collect()
    }

    /// Coordinates in a point.
    pub fn dims(&self) -> usize {
        self.dims
    }

    /// Finite points.
    pub fn len(&self) -> usize {
        with_values!(self, |values| values.len()) / self.dims
    }

    /// Whether no finite point is left.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Points that were dropped: those that are not finite, missing returns, and those that their
    /// file marks as withheld or as noise.
    pub fn dropped(&self) -> usize {
        self.dropped
    }

    /// Each point's coordinates. On a single-precision cloud, the first call makes a wide copy.
    pub fn points(&self) -> std::slice::ChunksExact<'_, f64> {
        let values: &[f64] = match &*self.coordinates {
            Coordinates::Single(values, wide) => {
                wide.get_or_init(|| values.iter().map(|x| x.widen()).collect())
            }
            Coordinates::Double(values) => values,
        };
        values.chunks_exact(self.dims)
    }

    /// Each point's weight, unless all weigh the same.
    pub fn weights(&self) -> Option<&[f32]> {
        self.weights.as_deref()
    }

    /// The sum of the weights, which is the number of points if there are none.
    pub fn mass(&self) -> f64 {
        let sum = |weights: &[f32]| weights.iter().copied().map(f64::from).sum();
        self.weights().map_or(self.len() as f64, sum)
    }

    /// The weighted mean, or `None` if the cloud has no mass.
    pub fn centroid(&self) -> Option<Vec<f64>> {
        let sum = self.fold_axes(0.0, |x, weight| weight * x, |a, b| a + b);
        let mass = self.mass();
        (mass > 0.0).then(|| sum.iter().map(|sum| sum / mass).collect())
    }

    /// The least and greatest value of each coordinate, or `None` if the cloud has no mass.
    /// Weightless points are left out.
    pub fn extent(&self) -> Option<Vec<(f64, f64)>> {
        // Plain comparisons, since no coordinate is NaN and `f64::min` is slower for allowing it.
        let join = |a: (f64, f64), b: (f64, f64)| {
            let least = if a.0 < b.0 { a.0 } else { b.0 };
            (least, if a.1 > b.1 { a.1 } else { b.1 })
        };
        let extent = self.fold_axes((f64::INFINITY, f64::NEG_INFINITY), |x, _| (x, x), join);
        extent[0].0.is_finite().then_some(extent)
    }

    /// For each axis, joins `term(coordinate, weight)` over the points that have weight.
    fn fold_axes<A: Copy>(
        &self,
        start: A,
        term: impl Fn(f64, f64) -> A,
        join: impl Fn(A, A) -> A,
    ) -> Vec<A> {
        // Points of equal weight go many at a time, which makes a loop long enough for SIMD.
        let together = match self.weights {
            Some(_) => 1,
            None => (192 / self.dims).clamp(1, self.len().max(1)),
        };
        let mut lanes = vec![start; together * self.dims];
        with_values!(self, |values| {
            for (index, block) in values.chunks(lanes.len()).enumerate() {
                let weight = f64::from(self.weight(index));
                if weight > 0.0 {
                    for (lane, x) in lanes.iter_mut().zip(block) {
                        *lane = join(*lane, term(x.widen(), weight));
                    }
                }
            }
        });
        let axis = |axis| {
            lanes[axis..]
                .iter()
                .step_by(self.dims)
                .copied()
                .fold(start, &join)
        };
        (0..self.dims).map(axis).collect()
    }

    /// The points at `rows`, in that order.
    pub fn select(&self, rows: &[usize]) -> Self {
        let coordinates = with_values!(self, |values| {
            let mut chosen = Vec::with_capacity(rows.len() * self.dims);
            for row in rows {
                chosen.extend_from_slice(&values[row * self.dims..][..self.dims]);
            }
            Buffer::from(chosen).into()
        });
        Self {
            dims: self.dims,
            coordinates: Arc::new(coordinates),
            weights: self
                .weights()
                .map(|all| rows.iter().map(|&row| all[row]).collect()),
            dropped: self.dropped,
            may_have_zeros: self.may_have_zeros,
            columns: self.columns.clone(),
            frame: self.frame.clone(),
            sampling: self.sampling.clone(),
        }
    }

    /// The coordinates, if narrowing around `origin` would leave them as they are.
    pub(crate) fn already_narrow(&self, origin: &[f64]) -> Option<&[f32]> {
        let Coordinates::Single(values, _) = &*self.coordinates else {
            return None;
        };
        let is_padded = self.weights().is_some_and(|all| all.contains(&0.0));
        (!is_padded && origin.iter().all(|&x| x == 0.0)).then_some(values)
    }

    /// Subtracts `origin`, and only then rounds to `f32`. Clouds that will be compared must
    /// share their origin.
    pub fn narrow(&self, origin: &[f64]) -> Narrowed {
        if let Some(values) = self.already_narrow(origin) {
            return Narrowed {
                dims: self.dims,
                coordinates: values.to_vec(),
                weights: self.weights.clone(),
                rounding: 0.0,
            };
        }
        let mut coordinates = Vec::with_capacity(self.len() * self.dims);
        let mut worst_squared = 0.0_f64;
        with_values!(self, |values| {
            for (row, point) in values.chunks_exact(self.dims).enumerate() {
                let weightless = self.weight(row) == 0.0;
                let mut squared = 0.0;
                for (x, origin) in point.iter().zip(origin) {
                    // Padding may lie anywhere. Other points stay finite, so that the core
                    // refuses one that is too far and does not drop it.
                    let offset = if weightless { 0.0 } else { x.widen() - origin };
                    let narrowed = (offset as f32).clamp(f32::MIN, f32::MAX);
                    squared += (offset - f64::from(narrowed)).powi(2);
                    coordinates.push(narrowed);
                }
                worst_squared = worst_squared.max(squared);
            }
        });
        Narrowed {
            dims: self.dims,
            coordinates,
            weights: self.weights.clone(),
            rounding: worst_squared.sqrt(),
        }
    }

    fn weight(&self, row: usize) -> f32 {
        self.weights().map_or(1.0, |weights| weights[row])
    }
}

impl PartialEq for Cloud {
    fn eq(&self, other: &Self) -> bool {
        (self.dims, self.dropped, &self.weights) == (other.dims, other.dropped, &other.weights)
            && self.points().eq(other.points())
    }
}

fn is_zero<T: Float>(point: &[T]) -> bool {
    point.iter().all(|&x| x == T::zeroed())
}

fn retain<T: Float>(
    dims: usize,
    values: &mut Buffer<T>,
    weights: &mut Option<Vec<f32>>,
    mut keep: impl FnMut(usize, &[T]) -> bool,
) {
    let mut kept = 0;
    let all: &mut [T] = values;
    for row in 0..all.len() / dims {
        let point = row * dims..(row + 1) * dims;
        if keep(row, &all[point.clone()]) {
            if kept < row {
                all.copy_within(point, kept * dims);
                if let Some(weights) = weights {
                    weights[kept] = weights[row];
                }
            }
            kept += 1;
        }
    }
    values.truncate(kept * dims);
    if let Some(weights) = weights {
        weights.truncate(kept);
    }
}

/// A cloud in single precision, relative to some origin.
#[derive(Clone, Debug, PartialEq)]
pub struct Narrowed {
    /// Coordinates in a point.
    pub dims: usize,
    /// The points, one after another.
    pub coordinates: Vec<f32>,
    /// Each point's weight, unless all weigh the same.
    pub weights: Option<Vec<f32>>,
    /// The furthest that rounding moved a point. Proven bounds widen by it.
    pub rounding: f64,
}

/// Refuses [`Cloud::column_hashes`] of the `stored` columns in another order.
pub(crate) fn check_column_order(found: [u32; 2], stored: [u32; 2], whose: &str) -> Result<()> {
    ensure!(
        found[1] != stored[1] || found[0] == stored[0],
        "it has the {whose} columns, but in another order: list them in that order with `columns`"
    );
    Ok(())
}

impl Narrowed {
    /// Lends the points to `work`, which may drop some and move the rest.
    pub(crate) fn change<T>(&mut self, work: impl FnOnce(&mut Points) -> T) -> Result<T> {
        // Zeros were judged before an origin was subtracted, which may have put real points at 0.
        let mut points = Points::from_flat(&mut self.coordinates, self.dims)?.keep_zeros();
        if let Some(weights) = &mut self.weights {
            points = points.with_weights(weights)?;
        }
        let (outcome, rows) = (work(&mut points), points.rows());
        self.coordinates.truncate(rows * self.dims);
        if let Some(weights) = &mut self.weights {
            weights.truncate(rows);
        }
        Ok(outcome)
    }

    pub(crate) fn len(&self) -> usize {
        self.coordinates.len() / self.dims
    }

    /// The points at `rows`, in that order.
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let point = |&row: &usize| &self.coordinates[row * self.dims..][..self.dims];
        let weights = |all: &Vec<f32>| rows.iter().map(|&row| all[row]).collect();
        Self {
            coordinates: rows.iter().map(point).collect::<Vec<_>>().concat(),
            weights: self.weights.as_ref().map(weights),
            ..*self
        }
    }

    /// The cloud again, where `origin` is what it was narrowed around.
    pub(crate) fn widen(&self, origin: &[f64]) -> Cloud {
        let values = self.coordinates.iter().zip(origin.iter().cycle());
        let coordinates = values.map(|(&x, origin)| f64::from(x) + origin).collect();
        Cloud::new(self.dims, coordinates, self.weights.clone()).expect("it was a cloud before")
    }

    /// Without its weightless points.
    pub(crate) fn without_weightless(&self) -> Cow<'_, Self> {
        let Some(weights) = self.weights.as_ref().filter(|all| all.contains(&0.0)) else {
            return Cow::Borrowed(self);
        };
        let rows: Vec<usize> = (0..self.len()).filter(|&row| weights[row] > 0.0).collect();
        Cow::Owned(self.select(&rows))
    }

    /// The mean and the spread, which are 0 for a cloud that the core refuses.
    pub(crate) fn moments(&self) -> (Vec<f32>, cloudgap_core::cloud::Spread) {
        let mut mean = vec![0.0; self.dims];
        let spread = self.view().map(|cloud| cloud.moments(&mut mean).spread);
        (mean, spread.unwrap_or_default())
    }

    /// The core's checked view.
    pub fn view(&self) -> Result<cloudgap_core::Cloud<'_>, Error> {
        view(&self.coordinates, self.dims, self.weights.as_deref())
    }
}

pub(crate) fn view<'a>(
    coordinates: &'a [f32],
    dims: usize,
    weights: Option<&'a [f32]>,
) -> Result<cloudgap_core::Cloud<'a>, Error> {
    let cloud = cloudgap_core::Cloud::from_flat(coordinates, dims)?;
    weights.map_or(Ok(cloud), |weights| cloud.with_weights(weights))
}
