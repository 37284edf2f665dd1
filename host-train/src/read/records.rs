//! Binary tables. Every binary format describes its fields, and this reads them.

use super::columns::{Column, Convention, Selection};
use super::file::{Body, Contents};
use super::frames::{self, Frames, Runs};
use super::heading::is_spelled;
use super::sample::Sample;
use super::scalar::{Kind, Scalar};
use super::source::Bytes;
use super::{Options, limits, weights};
use crate::Cloud;
use crate::buffer::{self, Buffer, Float};
use crate::cloud::Coordinates;
use crate::error::{Context, Result, ensure};
use crate::sampling::Sampling;
use positioned_io::ReadAt;
use rayon::prelude::*;
use std::ops::Range;

/// Bytes decoded at a time: few enough to stay in a core's cache.
const BLOCK_BYTES: u64 = 256 << 10;

/// Bytes of output that a thread takes at least, so that threads do not fault on the same pages.
const TASK_BYTES: usize = 8 << 20;

/// Rows that are sampled, and the most values.
const SAMPLE_ROWS: usize = 128;
const SAMPLE_VALUES: usize = 1 << 16;

/// A column whose value for row r lies at `start + r * stride`.
#[derive(Clone)]
pub struct Field {
    pub name: String,
    /// `None` for text and padding.
    pub scalar: Option<Scalar>,
    pub start: u64,
    pub stride: u64,
    /// A factor and then an offset that turn stored integers into coordinates.
    pub scaling: Option<(f64, f64)>,
}

impl Field {
    pub fn new(name: &str, scalar: Option<Scalar>, start: u64, stride: u64) -> Self {
        Self {
            name: name.to_owned(),
            scalar,
            start,
            stride,
            scaling: None,
        }
    }

    /// A field of `count` numbers in a row. If there are several, they are `name_0` and so on.
    pub fn repeated(
        name: &str,
        scalar: Option<Scalar>,
        count: u64,
        start: u64,
        stride: u64,
    ) -> impl Iterator<Item = Self> {
        (0..count).map(move |place| {
            let mut field = Self::new(name, scalar, start, stride);
            if count > 1 {
                field.name = Self::numbered(name, place);
                field.start += place * field.size();
            }
            field
        })
    }

    /// The name is cut short, since a header can ask for many copies of it.
    pub fn numbered(name: &str, place: u64) -> String {
        format!("{name:.64}_{place}")
    }

    pub fn size(&self) -> u64 {
        self.scalar.map_or(0, |scalar| scalar.kind.size())
    }

    fn at(&self, row: usize) -> u64 {
        self.start + row as u64 * self.stride
    }
}

/// Rows of fields. Whoever makes one has checked that the bytes hold them all.
pub struct Records {
    pub bytes: Bytes,
    pub fields: Vec<Field>,
    pub rows: usize,
}

/// Rows of values that were parsed or computed, on their way to being [`Records`].
#[derive(Default)]
pub struct Doubles(Vec<u8>);

impl Doubles {
    #[inline]
    pub fn push(&mut self, value: f64) -> Result<()> {
        buffer::reserve(&mut self.0, size_of::<f64>())?;
        self.0.extend_from_slice(&value.to_le_bytes());
        Ok(())
    }

    pub fn into_records(self, names: &[impl AsRef<str>]) -> Records {
        Records::packed(self.0.into(), Kind::F64, names)
    }
}

/// Which rows make each cloud.
pub enum Cuts {
    /// Cloud i is the rows from offset i up to offset i + 1.
    Offsets(Vec<usize>),
    /// `count` clouds of `rows` rows, one after another.
    Even { count: usize, rows: usize },
    /// Cloud i is every `count`th row from row i, as in a Fortran-ordered stack.
    Interleaved { count: usize, rows: usize },
}

/// Records, with their columns chosen and their rows cut into clouds.
pub struct Table {
    bytes: Bytes,
    coordinates: Vec<Field>,
    /// With their own bytes, which in an archive are another array's.
    weights: Option<(Bytes, Field)>,
    cuts: Cuts,
    /// The coordinates' names, if they have any.
    pub columns: Vec<String>,
    /// If the rows are a sample of a mesh.
    pub sampling: Option<Sampling>,
}

impl Records {
    pub fn new(bytes: Bytes, fields: Vec<Field>, rows: usize) -> Self {
        Self {
            bytes,
            fields,
            rows,
        }
    }

    /// Whole rows of little-endian numbers of one kind, with nothing between them.
    pub fn packed(bytes: Bytes, kind: Kind, names: &[impl AsRef<str>]) -> Self {
        let (scalar, stride) = (Some(kind.little_endian()), kind.size() * names.len() as u64);
        let fields = names.iter().zip((0..).step_by(kind.size() as usize));
        let fields = fields.map(|(name, start)| Field::new(name.as_ref(), scalar, start, stride));
        let rows = (bytes.len() / stride) as usize;
        Self::new(bytes, fields.collect(), rows)
    }

    /// The table of a format that names its x, y and z, and has no cuts of its own.
    pub fn named(self, options: &Options) -> Result<Table> {
        self.table(Convention::Named, None, options)
    }

    /// Chooses columns, and cuts the rows by the format's own `cuts`, or else as `options` say.
    pub fn table(
        self,
        convention: Convention,
        cuts: Option<Cuts>,
        options: &Options,
    ) -> Result<Table> {
        let column = |f: &Field| Column {
            name: f.name.clone(),
            numeric: f.scalar.is_some(),
        };
        let columns: Vec<Column> = self.fields.iter().map(column).collect();
        let sample = |places: &[usize]| self.sample(places, cuts.as_ref());
        let selection = Selection::new(&columns, convention, options, sample)?;
        if let (None, Some(runs)) = (&cuts, selection.runs.clone()) {
            self.check_runs(runs)?;
        }
        // Text cannot be decoded, so it numbers frames only if the user says so.
        let frame = (selection.frame).filter(|&place| {
            let column: &Column = &columns[place];
            column.numeric || options.frame_column.is_some() || is_spelled(&column.name, "frame")
        });
        let field = |&place: &usize| {
            let Column { name, numeric } = &columns[place];
            ensure!(*numeric, "field {name:?} does not hold numbers");
            Ok(self.fields[place].clone())
        };
        let cuts = match (cuts, options.window, frame) {
            (Some(cuts), window, _) => {
                ensure!(
                    window.is_none() && options.frame_column.is_none(),
                    Options: "it is already cut into clouds: leave `window` and `frame_column` off"
                );
                cuts
            }
            (None, Some(window), _) => {
                let (count, rows) = (self.rows / window, window.get());
                frames::check_window(self.rows, rows)?;
                Cuts::Even { count, rows }
            }
            (None, None, Some(frame)) => self.cut_by_frame(field(&frame)?)?,
            (None, None, None) => Cuts::Even {
                count: 1,
                rows: self.rows,
            },
        };
        let coordinates = selection.coordinates.iter().map(field);
        let coordinates = coordinates.collect::<Result<_>>()?;
        let weight = selection.weight.as_ref().map(field).transpose()?;
        Ok(Table {
            coordinates,
            weights: weight.map(|field| (self.bytes.clone(), field)),
            bytes: self.bytes,
            cuts,
            columns: selection.names(&columns),
            sampling: None,
        })
    }

    /// One field of every row.
    pub fn column(&self, field: Field) -> Result<Buffer<f64>> {
        Ok(decode(&self.bytes, &[field], 0..self.rows)?.0)
    }

    /// The values at some `rows`, for each of the numeric fields at `places`.
    pub fn values(
        &self,
        places: &[usize],
        rows: impl Iterator<Item = usize>,
    ) -> Result<Vec<Vec<f64>>> {
        let fields = Vec::from_iter(places.iter().map(|&place| self.fields[place].clone()));
        let mut columns = vec![Vec::new(); fields.len()];
        let (mut values, mut scratch) = (vec![0.0; fields.len()], Vec::new());
        for row in rows {
            decode_block(&self.bytes, &fields, row, &mut values, &mut scratch)?;
            for (column, &value) in columns.iter_mut().zip(&values) {
                column.push(value);
            }
        }
        Ok(columns)
    }

    /// Rows from all over the first cloud that has any.
    fn sample(&self, places: &[usize], cuts: Option<&Cuts>) -> Result<Sample> {
        let (rows, step) = match cuts {
            None => (self.rows, 1),
            Some(Cuts::Offsets(at)) => (at.iter().copied().find(|&end| end > 0).unwrap_or(0), 1),
            Some(&Cuts::Even { rows, .. }) => (rows.min(self.rows), 1),
            Some(&Cuts::Interleaved { count, rows }) => (rows.min(self.rows), count),
        };
        let most = (SAMPLE_VALUES / places.len()).clamp(4, SAMPLE_ROWS);
        let sampled = (0..rows).step_by(rows.div_ceil(most).max(1));
        Ok(Sample {
            is_text: false,
            columns: self.values(places, sampled.map(|row| row * step))?,
            // Where the clouds differ in size, the first one's is no part of the array's shape.
            rows: Some(rows).filter(|_| !matches!(cuts, Some(Cuts::Offsets(at)) if at.len() > 2)),
        })
    }

    fn check_runs(&self, mut runs: Runs) -> Result<()> {
        const BLOCK: usize = 4096;
        runs.columns
            .retain(|&place| self.fields[place].scalar.is_some());
        let places = runs.columns.clone();
        let fields = Vec::from_iter(places.iter().map(|&place| self.fields[place].clone()));
        let mut row = vec![0.0; self.fields.len()];
        for first in (0..self.rows).step_by(BLOCK).filter(|_| !fields.is_empty()) {
            let (block, _) = decode(&self.bytes, &fields, first..self.rows.min(first + BLOCK))?;
            for values in block.chunks(fields.len()) {
                for (&place, &value) in places.iter().zip(values) {
                    row[place] = value;
                }
                if runs.add(&row) {
                    return runs.check();
                }
            }
        }
        runs.check()
    }

    fn cut_by_frame(&self, field: Field) -> Result<Cuts> {
        let (mut offsets, mut frames) = (vec![0], Frames::default());
        for (row, frame) in self.column(field)?.iter().enumerate() {
            let starts_cloud = frames.starts_cloud(*frame);
            if starts_cloud.with_context(|| format!("row {row}"))? {
                offsets.push(row);
            }
        }
        offsets.push(self.rows);
        Ok(Cuts::Offsets(offsets))
    }
}

impl Table {
    pub fn into_contents(mut self) -> Contents {
        Contents::new(std::mem::take(&mut self.columns), Body::Table(self))
    }

    /// Takes the weights from the first field of `records`, which has as many rows.
    pub fn weigh_by(&mut self, records: Records) {
        self.weights = Some((records.bytes, records.fields[0].clone()));
    }

    pub fn count(&self) -> usize {
        match &self.cuts {
            Cuts::Offsets(offsets) => offsets.len() - 1,
            Cuts::Even { count, .. } | Cuts::Interleaved { count, .. } => *count,
        }
    }

    pub fn bytes_in_memory(&self) -> usize {
        match &self.bytes {
            Bytes::Memory(bytes) => bytes.len(),
            Bytes::File(..) => 0,
        }
    }

    pub fn cloud(&self, index: usize) -> Result<Option<Cloud>> {
        if index >= self.count() {
            return Ok(None);
        }
        let cloud = match self.count() {
            1 => self.read(index)?,
            _ => self.read(index).with_context(|| format!("cloud {index}"))?,
        };
        Ok(Some(cloud.with_sampling(self.sampling)))
    }

    fn read(&self, index: usize) -> Result<Cloud> {
        let (rows, first, step) = match self.cuts {
            Cuts::Offsets(ref at) => (at[index]..at[index + 1], 0, 1),
            Cuts::Even { rows, .. } => (index * rows..(index + 1) * rows, 0, 1),
            Cuts::Interleaved { count, rows } => (0..rows, index, count as u64),
        };
        // In a Fortran-ordered stack, a cloud is every `step`th row from row `first`.
        let spread = |field: &Field| Field {
            start: field.at(first),
            stride: field.stride * step,
            ..field.clone()
        };
        let fields = match step {
            1 => &self.coordinates,
            _ => &self.coordinates.iter().map(spread).collect(),
        };
        let weights = match &self.weights {
            Some((bytes, field)) => Some(decode::<f64>(bytes, &[spread(field)], rows.clone())?.0),
            None => None,
        };
        let single = |field: &Field| {
            field.scaling.is_none() && field.scalar.is_some_and(|s| s.kind.fits_single())
        };
        match fields.iter().all(single) {
            true => self.read_as::<f32>(fields, weights.as_deref(), rows),
            false => self.read_as::<f64>(fields, weights.as_deref(), rows),
        }
    }

    fn read_as<T: Float>(
        &self,
        fields: &[Field],
        weights: Option<&[f64]>,
        rows: Range<usize>,
    ) -> Result<Cloud>
    where
        Coordinates: From<Buffer<T>>,
    {
        let (dims, (values, finite)) = (fields.len(), decode::<T>(&self.bytes, fields, rows)?);
        let is_kept = |row: usize| finite || T::all_finite(&values[row * dims..][..dims]);
        let weights = weights.map(|weights| weights::to_f32(weights, is_kept));
        Cloud::from_buffer(dims, values, weights, finite)
    }
}

/// The values of `fields`, row after row, and whether they are [`Float::all_present`].
fn decode<T: Float>(
    bytes: &Bytes,
    fields: &[Field],
    rows: Range<usize>,
) -> Result<(Buffer<T>, bool)> {
    let dims = fields.len();
    limits::check_cloud(rows.len(), dims)?;
    let mut values = Buffer::<T>::unfilled(rows.len() * dims)?;
    let row_bytes = dims * size_of::<T>();
    let block_rows = (BLOCK_BYTES / fields[0].stride.max(row_bytes as u64)).max(1) as usize;
    let task_rows = TASK_BYTES.div_ceil(row_bytes);
    let verbatim = is_verbatim::<T>(fields);
    let task = |(number, out): (usize, &mut [T])| -> Result<bool> {
        let (mut finite, mut scratch) = (true, Vec::new());
        let firsts = (rows.start + number * task_rows..).step_by(block_rows);
        for (out, first) in out.chunks_mut(block_rows * dims).zip(firsts) {
            match verbatim {
                true => bytes.read_exact_at(fields[0].at(first), bytemuck::cast_slice_mut(out))?,
                false => decode_block(bytes, fields, first, out, &mut scratch)?,
            }
            finite &= T::all_present(out);
        }
        Ok(finite)
    };
    let finite = match rows.len() <= task_rows {
        true => task((0, &mut values))?,
        false => (values.par_chunks_mut(task_rows * dims).enumerate())
            .map(task)
            .try_reduce(|| true, |a, b| Ok(a && b))?,
    };
    Ok((values, finite))
}

/// Whether the file's bytes are already the array that is wanted.
fn is_verbatim<T>(fields: &[Field]) -> bool {
    let size = size_of::<T>() as u64;
    let big_endian = cfg!(target_endian = "big");
    let native = Kind::from_letter('f', size).map(|kind| Scalar { kind, big_endian });
    fields.iter().zip(0..).all(|(field, place)| {
        (field.scalar, field.scaling) == (native, None)
            && field.start == fields[0].start + place * size
            && field.stride == fields.len() as u64 * size
    })
}

fn decode_block<T: Float>(
    bytes: &Bytes,
    fields: &[Field],
    first: usize,
    out: &mut [T],
    scratch: &mut Vec<u8>,
) -> Result<()> {
    let dims = fields.len();
    let last = first + out.len() / dims - 1;
    let start = fields.iter().map(|f| f.at(first)).fold(u64::MAX, u64::min);
    let end = (fields.iter()).fold(0, |end, f| end.max(f.at(last) + f.size()));
    let block = bytes.slice(start..end, scratch)?;
    for (place, field) in fields.iter().enumerate() {
        let scalar = field.scalar.expect("only numeric fields are chosen");
        let stored = &block[(field.at(first) - start) as usize..];
        let out = &mut out[place..];
        scalar.gather(stored, field.stride as usize, out, dims);
        if let Some((factor, offset)) = field.scaling {
            for value in out.iter_mut().step_by(dims) {
                *value = T::round_from(value.widen() * factor + offset);
            }
        }
    }
    Ok(())
}
