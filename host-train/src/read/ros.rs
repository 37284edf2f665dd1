//! ROS 2's `sensor_msgs/PointCloud2` and `sensor_msgs/LaserScan`, from CDR.

use super::Options;
use super::limits;
use super::records::{Doubles, Field, Records};
use super::scalar::{Kind, Scalar};
use super::source::Bytes;
use crate::Cloud;
use crate::error::{Context, Result, bail, ensure};
use crate::frame::Frame;
use byteorder::{BigEndian, LittleEndian};
use cloudgap_core::prepare::beam_range;
use serde::Deserialize;
use std::sync::Arc;

/// A type of message that holds a cloud.
#[derive(Clone, Copy)]
pub enum MessageType {
    PointCloud2,
    LaserScan,
}

/// Seconds, nanoseconds and the frame's name.
type Header = (i32, u32, String);

#[derive(Deserialize)]
struct PointCloud2<'a> {
    header: Header,
    height: u32,
    width: u32,
    fields: Vec<PointField>,
    is_bigendian: bool,
    point_step: u32,
    row_step: u32,
    data: &'a [u8],
}

#[derive(Deserialize)]
struct PointField {
    name: String,
    offset: u32,
    datatype: u8,
    count: u32,
}

#[derive(Deserialize)]
struct LaserScan {
    header: Header,
    angle_min: f32,
    _angle_max: f32,
    angle_increment: f32,
    _time_increment: f32,
    _scan_time: f32,
    range_min: f32,
    range_max: f32,
    ranges: Vec<f32>,
    intensities: Vec<f32>,
}

impl MessageType {
    pub fn named(schema: &str) -> Option<Self> {
        let name = schema.strip_prefix("sensor_msgs/")?;
        match name.trim_start_matches("msg/") {
            "PointCloud2" => Some(Self::PointCloud2),
            "LaserScan" => Some(Self::LaserScan),
            _ => None,
        }
    }

    /// `scratch` serves one message after another, since fresh pages cost more than the copy.
    pub fn cloud(
        self,
        message: &[u8],
        scratch: &mut Arc<Vec<u8>>,
        options: &Options,
    ) -> Result<Cloud> {
        let (frame, records) = match self {
            Self::PointCloud2 => {
                let cloud = decode::<PointCloud2>(message)?;
                (Frame::ros(&cloud.header.2), cloud.records(scratch)?)
            }
            Self::LaserScan => {
                let scan = decode::<LaserScan>(message)?;
                (Frame::ros(&scan.header.2), scan.records()?)
            }
        };
        // A driver with nothing to report may not even describe its fields.
        if records.fields.is_empty() && records.rows == 0 {
            let dims = match options.columns.len() {
                0 => 3,
                chosen => chosen,
            };
            return Cloud::new(dims, Vec::new(), None);
        }
        let table = records.named(options)?;
        let cloud = table.cloud(0)?.context("the message holds no cloud")?;
        let cloud = cloud.with_frame(frame.filter(|_| !options.ignore_frame).map(Arc::new));
        Ok(cloud.with_columns((!options.ignore_names).then(|| table.columns.into())))
    }
}

fn decode<'a, T: Deserialize<'a>>(message: &'a [u8]) -> Result<T> {
    let decoded = match message {
        [0, 0, _, _, body @ ..] => cdr_encoding::from_bytes::<T, BigEndian>(body),
        [0, 1, _, _, body @ ..] => cdr_encoding::from_bytes::<T, LittleEndian>(body),
        _ => bail!("the message is not in plain CDR, as ROS 2 writes it"),
    };
    Ok(decoded.context("the message is damaged")?.0)
}

impl PointCloud2<'_> {
    fn records(self, scratch: &mut Arc<Vec<u8>>) -> Result<Records> {
        let [height, width, step, row_step] =
            [self.height, self.width, self.point_step, self.row_step].map(|n| n as usize);
        let (rows, row_bytes) = (height * width, width * step);
        // Rows may be padded. Some drivers leave `row_step` wrong where they are not.
        let padded = row_step > row_bytes && self.data.len() >= height * row_step;
        ensure!(
            (step > 0 || rows == 0) && rows.saturating_mul(step) <= self.data.len(),
            "the message claims {rows} points of {step} bytes, and holds {} bytes",
            self.data.len()
        );
        let data = Arc::make_mut(scratch);
        data.clear();
        match padded {
            true => (self.data.chunks(row_step).take(height))
                .for_each(|row| data.extend_from_slice(&row[..row_bytes])),
            false => data.extend_from_slice(self.data),
        }
        let (mut fields, big_endian) = (Vec::new(), self.is_bigendian);
        for field in self.fields {
            use Kind::*;
            let kinds = [I8, U8, I16, U16, I32, U32, F32, F64, I64, U64];
            let kind = kinds.get(usize::from(field.datatype).wrapping_sub(1));
            let scalar = kind.map(|&kind| Scalar { kind, big_endian });
            let (offset, count) = (u64::from(field.offset), u64::from(field.count.max(1)));
            let name = field.name;
            limits::check_columns(fields.len() + count as usize)?;
            ensure!(
                rows == 0 || offset + count * kind.map_or(0, |kind| kind.size()) <= step as u64,
                "field {name:?} lies outside the point's {step} bytes"
            );
            fields.extend(Field::repeated(&name, scalar, count, offset, step as u64));
        }
        Ok(Records::new(Bytes::Memory(scratch.clone()), fields, rows))
    }
}

impl LaserScan {
    /// In the sensor's plane. A beam with no return is NaN, and so is dropped.
    fn records(self) -> Result<Records> {
        let mut values = Doubles::default();
        for (beam, &range) in self.ranges.iter().enumerate() {
            let angle = f64::from(self.angle_min) + beam as f64 * f64::from(self.angle_increment);
            let range = f64::from(beam_range(range, [self.range_min, self.range_max]));
            let (sin, cos) = angle.sin_cos();
            let intensity = self.intensities.get(beam).map_or(f64::NAN, |&x| x.into());
            for value in [range * cos, range * sin, range, angle, intensity] {
                values.push(value)?;
            }
        }
        Ok(values.into_records(&["x", "y", "range", "angle", "intensity"]))
    }
}
