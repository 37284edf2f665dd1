//! LAS 1.0 to 1.4, and its compressed form LAZ. Offsets are those of the ASPRS specification.

mod system;
mod times;
mod wkt;

use super::file::{Body, Contents};
use super::records::{Field, Records};
use super::scalar::Kind;
use super::source::Bytes;
use super::{Options, limits};
use crate::buffer;
use crate::error::{Context, Result, ensure, error};
use crate::frame::Frame;
use laz::laszip::ChunkTable;
use laz::record::{
    LayeredPointRecordDecompressor, RecordDecompressor, SequentialPointRecordDecompressor,
};
use laz::{DecompressionSelection, LazItemType, LazVlr};
use rayon::prelude::*;
use std::io::{BufReader, Cursor};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use times::Times;

/// Every point format starts with x, y, z and intensity, and has its class and flags by here.
const COMMON_BYTES: usize = 17;

/// The classes of low and high noise.
const NOISE: [u8; 2] = [7, 18];

const SHORTEST_HEADER: u64 = 227;

pub fn read(mut bytes: Bytes, options: &Options) -> Result<Contents> {
    let (mut start, mut stride) = (bytes.count(96, Kind::U32)?, bytes.count(105, Kind::U16)?);
    let points = match bytes.count(107, Kind::U32)? {
        0 if bytes.count(25, Kind::U8)? >= 4 => bytes.count(247, Kind::U64)?,
        legacy => legacy,
    };
    ensure!(
        stride >= 20,
        "byte 105 gives points of {stride} bytes, and the smallest have 20"
    );
    ensure!(
        start >= SHORTEST_HEADER,
        "byte 96 puts the points at byte {start}, inside the header"
    );
    let mut scalings = Vec::new();
    for at in [131, 139, 147] {
        let factor = bytes.number(at, Kind::F64)?;
        let offset = bytes.number(at + 24, Kind::F64)?;
        ensure!(
            factor.is_normal() && offset.is_finite(),
            "byte {at} gives a scale of {factor} and an offset of {offset}"
        );
        scalings.push((factor, offset));
    }
    let (format, records) = (bytes.count(104, Kind::U8)?, records(&bytes)?);
    let system = match options.ignore_frame {
        true => None,
        false => system::read(&bytes, &records)?,
    };
    if let Some(system) = &system {
        let factor = system.height_factor();
        scalings[2] = (scalings[2].0 * factor, scalings[2].1 * factor);
    }
    if format >= 64 {
        limits::check_cloud(points.try_into()?, 3)?;
        bytes = decompress(&bytes, &records, start, points, stride)?.into();
        (start, stride) = (0, COMMON_BYTES as u64);
    }
    bytes.check_holds(start, points, stride, "points")?;
    let field =
        |name, kind: Kind, at| Field::new(name, Some(kind.little_endian()), start + at, stride);
    let axis = |((name, at), scaling)| Field {
        scaling: Some(scaling),
        ..field(name, Kind::I32, at)
    };
    let axes = [("x", 0), ("y", 4), ("z", 8)].into_iter().zip(scalings);
    let mut fields: Vec<Field> = axes.map(axis).collect();
    fields.push(field("intensity", Kind::U16, 12));
    let invalid = match options.keep_invalid {
        true => Vec::new(),
        false => invalid_rows(&bytes, start, points, stride, format & 63 >= 6)?,
    };
    let table = Records::new(bytes, fields, points.try_into()?).named(options)?;
    let columns = table.columns.clone();
    let frame = system.map(|system| Arc::new(Frame::Map(system)));
    let (count, mut first) = (table.count(), 0);
    let clouds = (0..count).map(move |index| {
        let mut cloud = table.cloud(index)?.context("it has no such cloud")?;
        let rows = first..first + cloud.len() + cloud.dropped();
        first = rows.end;
        let [from, to] =
            [rows.start, rows.end].map(|end| invalid.partition_point(|&row| row < end));
        if from < to {
            ensure!(
                cloud.dropped() == 0,
                "its scales make coordinates that are not finite"
            );
            let mut invalid = invalid[from..to].iter().peekable();
            cloud = cloud.retain(|row, _| invalid.next_if_eq(&&(rows.start + row)).is_none());
        }
        Ok(cloud.with_frame(frame.clone()))
    });
    Ok(Contents::new(columns, Body::stream(clouds, Some(count))))
}

/// The rows of the points that are withheld or classed as noise, in order. Point formats from 6 on
/// are `extended`: they give the class a byte of its own.
fn invalid_rows(
    bytes: &Bytes,
    start: u64,
    points: u64,
    stride: u64,
    extended: bool,
) -> Result<Vec<usize>> {
    const BLOCK_BYTES: u64 = 256 << 10;
    let is_invalid = |point: &[u8]| match extended {
        true => point[15] & 0x04 != 0 || NOISE.contains(&point[16]),
        false => point[15] & 0x80 != 0 || NOISE.contains(&(point[15] & 0x1f)),
    };
    let block_rows = BLOCK_BYTES / stride;
    let in_block = |scratch: &mut Vec<u8>, block: u64| {
        let (first, end) = (block * block_rows, points.min((block + 1) * block_rows));
        let stored = bytes.slice(start + first * stride..start + end * stride, scratch)?;
        let rows = (first as usize..).zip(stored.chunks_exact(stride as usize));
        let invalid = rows.filter(|(_, point)| is_invalid(point));
        Ok(Vec::from_iter(invalid.map(|(row, _)| row)))
    };
    let blocks = (0..points.div_ceil(block_rows)).into_par_iter();
    let rows: Vec<_> = blocks.map_init(Vec::new, in_block).collect::<Result<_>>()?;
    Ok(rows.concat())
}

/// A variable-length record.
struct Record {
    user: Vec<u8>,
    id: u16,
    data: Range<u64>,
}

impl Record {
    fn is_by(&self, user: &str) -> bool {
        self.user.starts_with(user.as_bytes())
    }
}

/// The records before the points, and in version 1.4 the extended ones after them. Writers miscount
/// them, so each list ends at the first that does not fit.
fn records(bytes: &Bytes) -> Result<Vec<Record>> {
    let (header, points) = (bytes.count(94, Kind::U16)?, bytes.count(96, Kind::U32)?);
    let before = header..points.min(bytes.len());
    let mut lists = vec![(before, bytes.count(100, Kind::U32)?, Kind::U16)];
    if bytes.count(25, Kind::U8)? >= 4 && header >= 375 {
        let after = bytes.count(235, Kind::U64)?..bytes.len();
        lists.push((after, bytes.count(243, Kind::U32)?, Kind::U64));
    }
    let mut records = Vec::new();
    for (mut room, count, length) in lists {
        for _ in 0..count.min(u16::MAX.into()) {
            let (at, start) = (room.start, room.start.saturating_add(52 + length.size()));
            if start > room.end {
                break;
            }
            room.start = start.saturating_add(bytes.count(at + 20, length)?);
            records.push(Record {
                user: bytes.slice(at + 2..at + 18, &mut Vec::new())?.to_vec(),
                id: bytes.count(at + 18, Kind::U16)? as u16,
                data: start..room.start.min(room.end),
            });
        }
    }
    Ok(records)
}

/// Points that were compressed together.
struct Chunk {
    bytes: Range<u64>,
    points: u64,
}

/// The common part of every point. Chunks are independent, so all cores share them.
fn decompress(
    bytes: &Bytes,
    records: &[Record],
    start: u64,
    points: u64,
    stride: u64,
) -> Result<Vec<u8>> {
    if points == 0 {
        return Ok(Vec::new());
    }
    let (laszip, chunked) = laszip_record(bytes, records)?;
    let items = laszip.items();
    let is_sized = |item: &laz::LazItem| {
        let mut usual = laz::LazItemRecordBuilder::new();
        usual.add_item(item.item_type()).build()[0].size() == item.size()
    };
    ensure!(
        items.iter().map(|item| u64::from(item.size())).sum::<u64>() == stride
            && items.iter().all(is_sized),
        "its LASzip record does not describe the {stride}-byte points of byte 105"
    );
    let chunks = match chunked {
        true => chunks(bytes, start, points, &laszip)?,
        false => vec![Chunk {
            bytes: start..bytes.len().max(start),
            points,
        }],
    };
    let unpack = |chunk: &Chunk| {
        let start = chunk.bytes.start;
        // The decoder trusts its input, so damage that no check here knows may make it panic.
        catch_unwind(AssertUnwindSafe(|| decompress_chunk(bytes, chunk, &laszip)))
            .unwrap_or_else(|_| Err(error!("they cannot be decoded")))
            .with_context(|| format!("the compressed points from byte {start} are damaged"))
    };
    let parts: Vec<_> = chunks.par_iter().map(unpack).collect::<Result<_>>()?;
    let mut whole = Vec::new();
    buffer::reserve(&mut whole, parts.iter().map(Vec::len).sum())?;
    parts.into_iter().for_each(|part| whole.extend(part));
    Ok(whole)
}

/// How the points were compressed, and whether in chunks.
fn laszip_record(bytes: &Bytes, records: &[Record]) -> Result<(LazVlr, bool)> {
    let record = (records.iter().find(|record| record.is_by(LazVlr::USER_ID)))
        .context("byte 104 says that it is compressed, but it has no LASzip record")?;
    let mut scratch = Vec::new();
    let data = bytes.slice(record.data.clone(), &mut scratch)?;
    let laszip = LazVlr::from_buffer(data)
        .with_context(|| format!("the LASzip record at byte {}", record.data.start))?;
    Ok((laszip, data[0] > 1))
}

fn chunks(bytes: &Bytes, start: u64, mut points: u64, laszip: &LazVlr) -> Result<Vec<Chunk>> {
    let mut table = bytes.number(start, Kind::I64)?;
    if table <= start as f64 {
        // A writer that cannot seek puts the table's place last.
        table = bytes.number(bytes.len() - 8, Kind::I64)?;
    }
    let (table, mut at) = (table as u64, start + 8);
    let packed = table.saturating_sub(at);
    bytes.check_holds(at, packed, 1, "bytes of compressed points")?;
    let damaged = || format!("the table of chunks at byte {table} is damaged or cut short");
    let count = bytes.count(table + 4, Kind::U32)?;
    ensure!(count <= packed / laszip.items_size() + 1, "{}", damaged());
    let code = (table + 8).min(bytes.len())..(table + 12).min(bytes.len());
    check_code(bytes.slice(code, &mut Vec::new())?).with_context(damaged)?;
    let variable = laszip.uses_variable_size_chunks();
    let read = || ChunkTable::read(&mut BufReader::new(bytes.reader(table)), variable).ok();
    let entries = catch_unwind(AssertUnwindSafe(read)).unwrap_or(None);
    let mut chunks = Vec::new();
    for entry in entries.with_context(damaged)?.as_ref() {
        let held = match variable {
            true => points.min(entry.point_count),
            false => points.min(laszip.chunk_size().into()),
        };
        let end = at.saturating_add(entry.byte_count);
        ensure!(end <= table, "{}", damaged());
        if held > 0 {
            chunks.push(Chunk {
                bytes: at..end,
                points: held,
            });
        }
        (at, points) = (end, points - held);
    }
    ensure!(
        points == 0,
        "the header claims {points} more points than the chunks before byte {table} hold"
    );
    Ok(chunks)
}

fn decompress_chunk(bytes: &Bytes, chunk: &Chunk, laszip: &LazVlr) -> Result<Vec<u8>> {
    let mut scratch = Vec::new();
    let stored = bytes.slice(chunk.bytes.clone(), &mut scratch)?;
    let mut point = vec![0; laszip.items_size() as usize];
    // The first point is stored as it is.
    let coded = stored.get(point.len()..).context("they are cut short")?;
    let mut decoder: Box<dyn RecordDecompressor<_>> = match laszip.items()[0].version() {
        1 | 2 => {
            check_code(coded)?;
            let mut decoder = SequentialPointRecordDecompressor::new(Cursor::new(stored));
            for item in laszip.items() {
                match (item.item_type(), item.version()) {
                    (LazItemType::GpsTime, 2) => decoder.add_field_decompressor(Times::new()),
                    _ => decoder.set_fields_from(&vec![*item])?,
                }
            }
            Box::new(decoder)
        }
        _ => {
            check_layers(coded, chunk, laszip)?;
            let mut decoder = LayeredPointRecordDecompressor::new(Cursor::new(stored));
            decoder.set_fields_from(laszip.items())?;
            Box::new(decoder)
        }
    };
    decoder.set_selection(
        DecompressionSelection::base()
            .decompress_z()
            .decompress_intensity()
            .decompress_classification()
            .decompress_flags(),
    );
    let mut common = Vec::new();
    for _ in 0..chunk.points {
        decoder.decompress_next(&mut point)?;
        buffer::reserve(&mut common, COMMON_BYTES)?;
        common.extend(&point[..COMMON_BYTES]);
    }
    Ok(common)
}

/// After a chunk's first point come its count and its layers' sizes, which the decoder allocates.
fn check_layers(stored: &[u8], chunk: &Chunk, laszip: &LazVlr) -> Result<()> {
    let layers = laszip.items().iter().map(|item| match item.item_type() {
        LazItemType::Point14 => 9,
        LazItemType::RGBNIR14 => 2,
        LazItemType::Byte14(count) => count.into(),
        _ => 1,
    });
    let (count, mut rest) = stored.split_first_chunk().context("they are cut short")?;
    ensure!(
        u64::from(u32::from_le_bytes(*count)) >= chunk.points,
        "they are fewer than the header claims"
    );
    let sizes = rest.split_off(..4 * layers.sum::<usize>());
    for size in sizes.context("they are cut short")?.as_chunks().0 {
        let layer = rest.split_off(..u32::from_le_bytes(*size) as usize);
        check_code(layer.context("their layers claim more bytes than there are")?)?;
    }
    Ok(())
}

/// An arithmetic code is a fraction below 1. Given 1, the decoder runs off its tables and panics.
fn check_code(code: &[u8]) -> Result<()> {
    ensure!(!code.starts_with(&[0xff; 4]), "they cannot be decoded");
    Ok(())
}
