//! Constructors for what sensors give. Each writes a point for every reading into `buffer`, with
//! NaN for a missing return, so that a point's row is its beam or pixel.

use super::missing::returned;
use super::pose::sin_cos;
use super::{Error, Points};

/// A depth sensor's pinhole model, in pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Camera {
    /// Pixels in a row.
    pub width: usize,
    /// The focal length along a row, and along a column.
    pub focal: [f32; 2],
    /// The column and row on the optical axis.
    pub centre: [f32; 2],
}

impl Camera {
    /// From the field of view in radians, edge to edge along a row and along a column, as
    /// time-of-flight data sheets give it.
    pub fn from_view(width: usize, height: usize, view: [f32; 2]) -> Self {
        let focal = |pixels: usize, view: f32| {
            let (sin, cos) = sin_cos(0.5 * view);
            0.5 * pixels as f32 * cos / sin
        };
        Self {
            width,
            focal: [focal(width, view[0]), focal(height, view[1])],
            centre: [width, height].map(|pixels| 0.5 * (pixels as f32 - 1.0)),
        }
    }
}

/// A little-endian number in a sensor's record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[allow(missing_docs, reason = "they are Rust's types")]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    F32,
}

/// Where a record holds one coordinate.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Field {
    /// Bytes from the start of the record. It need not be aligned.
    pub offset: usize,
    /// Its type.
    pub scalar: Scalar,
    /// What a stored 1 stands for.
    pub unit: f32,
}

impl Field {
    fn read(&self, record: &[u8]) -> Option<f32> {
        let bytes = record.get(self.offset..)?;
        let stored = match self.scalar {
            Scalar::I8 => (*bytes.first()? as i8).into(),
            Scalar::U8 => (*bytes.first()?).into(),
            Scalar::I16 => i16::from_le_bytes(*bytes.first_chunk()?).into(),
            Scalar::U16 => u16::from_le_bytes(*bytes.first_chunk()?).into(),
            Scalar::I32 => i32::from_le_bytes(*bytes.first_chunk()?) as f32,
            Scalar::F32 => f32::from_le_bytes(*bytes.first_chunk()?),
        };
        Some(stored * self.unit)
    }
}

impl<'a> Points<'a> {
    /// 2-D points from evenly spaced beams: the first at `start` radians from the x axis, and each
    /// `step` further towards the y axis. A range that is not positive is a missing return. If
    /// the sensor reports one as its greatest range, use [`beam_range`](super::beam_range) first.
    pub fn from_scan(
        buffer: &'a mut [f32],
        ranges: impl IntoIterator<Item = f32>,
        start: f32,
        step: f32,
    ) -> Result<Self, Error> {
        let beams = ranges.into_iter().enumerate();
        let beams = beams.map(|(beam, range)| (start + beam as f32 * step, range));
        Self::from_polar(buffer, beams)
    }

    /// As [`from_scan`](Self::from_scan), from an angle and a range for each beam.
    pub fn from_polar(
        buffer: &'a mut [f32],
        beams: impl IntoIterator<Item = (f32, f32)>,
    ) -> Result<Self, Error> {
        let values = beams.into_iter().flat_map(|(angle, range)| {
            let ((sin, cos), range) = (sin_cos(angle), returned(range));
            [range * cos, range * sin]
        });
        Self::collect(buffer, values, 2)
    }

    /// 3-D points from depths along the optical axis, row by row, each `unit` long. x runs along a
    /// row, y down a column and z away from the sensor. Depth 0 is a missing return.
    pub fn from_depths(
        buffer: &'a mut [f32],
        depths: &[u16],
        unit: f32,
        camera: &Camera,
    ) -> Result<Self, Error> {
        let Camera { width, centre, .. } = *camera;
        let per_focal = camera.focal.map(|focal| 1.0 / focal);
        let focused = per_focal.iter().all(|per_focal| per_focal.is_normal());
        if width == 0 || !depths.len().is_multiple_of(width) || !focused {
            return Err(Error::Layout);
        }
        let values = depths.iter().enumerate().flat_map(|(pixel, &depth)| {
            let (row, z) = (pixel.checked_div(width), returned(f32::from(depth) * unit));
            let row = row.unwrap_or_default();
            let x = ((pixel - row * width) as f32 - centre[0]) * per_focal[0];
            [x * z, (row as f32 - centre[1]) * per_focal[1] * z, z]
        });
        Self::collect(buffer, values, 3)
    }

    /// Points of `dims` integers each, counted in `unit`: 0.001 turns millimetres into metres.
    pub fn from_i16(
        buffer: &'a mut [f32],
        values: &[i16],
        dims: usize,
        unit: f32,
    ) -> Result<Self, Error> {
        Self::collect(buffer, values.iter().map(|&x| f32::from(x) * unit), dims)
    }

    /// A point from each record of `stride` bytes, with a coordinate for each of `fields`.
    pub fn from_strided(
        buffer: &'a mut [f32],
        bytes: &[u8],
        stride: usize,
        fields: &[Field],
    ) -> Result<Self, Error> {
        if stride == 0 {
            return Err(Error::Layout);
        }
        // The last record may lack its padding, so whole records are not required.
        let records = bytes.chunks(stride);
        let mut fits = true;
        let values = records.flat_map(|record| fields.iter().map(|field| field.read(record)));
        let values = values.inspect(|value| fits &= value.is_some());
        let points = Self::collect(buffer, values.flatten(), fields.len());
        if fits { points } else { Err(Error::Layout) }
    }

    fn collect(
        buffer: &'a mut [f32],
        values: impl Iterator<Item = f32>,
        dims: usize,
    ) -> Result<Self, Error> {
        let (mut needed, given) = (0, buffer.len());
        values.for_each(|value| {
            (buffer.get_mut(needed).into_iter()).for_each(|to| *to = value);
            needed += 1;
        });
        let filled = buffer.get_mut(..needed);
        Self::from_flat(filled.ok_or(Error::Room { needed, given })?, dims)
    }
}
