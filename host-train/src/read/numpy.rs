//! NumPy's `.npy` and `.npz`.

use super::columns::Convention;
use super::file::Contents;
use super::lines::quoted;
use super::records::{Cuts, Field, Records};
use super::scalar::{Kind, Scalar};
use super::source::{self, Bytes};
use super::{Options, heading, limits};
use crate::error::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;
use std::io::{self, BufReader, Read};
use zip::{CompressionMethod::Stored, ZipArchive};

pub fn npy(bytes: Bytes, options: &Options) -> Result<Contents> {
    let (records, cuts) = array(bytes)?;
    let table = records.table(Convention::Table, cuts, options)?;
    Ok(table.into_contents())
}

/// `points`, cut by `offsets` and weighted by `weights`, or the archive's only array.
pub fn npz(bytes: Bytes, options: &Options) -> Result<Contents> {
    let mut archive = ZipArchive::new(BufReader::new(bytes.reader(0))).with_context(|| {
        let end = bytes.len();
        format!("the archive's index is missing before byte {end}: it is cut short or damaged")
    })?;
    let names = archive.file_names().flatten();
    let names = names.filter_map(|name| Some(name.strip_suffix(".npy")?.to_owned()));
    let names: Vec<String> = names.collect();
    let has = |wanted: &str| names.iter().any(|name| name == wanted);
    let name = match (options.array.as_deref(), &names[..]) {
        (_, []) => bail!("the archive holds no NumPy array: unzip it, or save a workbook as CSV"),
        (Some(name), _) if has(name) => name,
        (None, _) if has("points") => "points",
        (None, [only]) => only,
        (None, _) if has("ranges") => "ranges",
        (wanted, _) => bail!(
            Options: "there is no array {:?}: choose one of {names:?} with `array`",
            wanted.unwrap_or("points")
        ),
    };
    ensure!(
        !heading::names_ranges(name) || !options.columns.is_empty(),
        "its array {name:?} holds a sensor's ranges, which are not points: save x, y and z as \
         \"points\", or give `columns` 0.. if each row is one point"
    );
    let mut member = |name: &str| {
        let mut read = || {
            let file = archive.by_name(&format!("{name}.npy"))?;
            let (size, is_stored) = (file.size(), file.compression() == Stored);
            let start = file.data_start().filter(|_| is_stored);
            // One byte more reaches the end, where the CRC is checked.
            let file = file.take(size.saturating_add(1));
            let Some(start) = start else {
                limits::check_unpacked(size)?;
                return array(source::unpack(file)?.into());
            };
            let in_place = bytes.part(start, size)?;
            let mut file = BufReader::with_capacity(256 << 10, file);
            io::copy(&mut file, &mut io::sink())?;
            array(in_place)
        };
        read().with_context(|| format!("array {name:?}"))
    };
    let (records, mut cuts) = member(name)?;
    if cuts.is_none() && has("offsets") {
        cuts = Some(offsets(&member("offsets")?.0, records.rows)?);
    }
    let weights = match has("weights") && name != "weights" && options.weight_column.is_none() {
        true => Some(weights(member("weights")?.0, records.rows, cuts.as_ref())?),
        false => None,
    };
    let convention = match name {
        "points" => Convention::Points,
        _ => Convention::Table,
    };
    let mut table = records.table(convention, cuts, options)?;
    if let Some(weights) = weights {
        table.weigh_by(weights);
    }
    Ok(table.into_contents())
}

/// One weight for each of the points' rows: a list, or a row of weights for each stacked cloud.
fn weights(mut array: Records, points: usize, cuts: Option<&Cuts>) -> Result<Records> {
    let width = array.fields.len();
    let first = array.fields.first().filter(|f| f.name.is_empty());
    let size = first.map_or(0, Field::size);
    let in_rows = first.is_some_and(|field| field.stride == size * width as u64);
    let fits = match cuts {
        Some(&Cuts::Even { rows, .. }) => width == rows || width == 1,
        Some(Cuts::Interleaved { .. }) => false,
        _ => width == 1,
    };
    ensure!(
        fits && in_rows && array.rows * width == points,
        "`weights` must hold one number for each of the {points} points, both in C order"
    );
    array.fields[0].stride = size;
    Ok(array)
}

fn offsets(array: &Records, points: usize) -> Result<Cuts> {
    let advice = format!(
        "`offsets` must be a list of whole numbers that rise from 0 to {points}, the number of points"
    );
    let values = match &array.fields[..] {
        [field] if field.scalar.is_some() => array.column(field.clone())?,
        _ => bail!("{advice}"),
    };
    let rising = values.is_sorted() && values.iter().all(|value| value.fract() == 0.0);
    let spanning = (values.first(), values.last()) == (Some(&0.0), Some(&(points as f64)));
    ensure!(rising && spanning, "{}", advice);
    let offsets = values.iter().map(|&value| value as usize);
    Ok(Cuts::Offsets(offsets.collect()))
}

#[derive(Deserialize)]
struct Header {
    descr: Value,
    fortran_order: bool,
    shape: Vec<u64>,
}

/// The last axis holds the columns, unless the type is structured. The one before holds the
/// points, and any before that the clouds.
fn array(mut bytes: Bytes) -> Result<(Records, Option<Cuts>)> {
    let (header, start) = header(&bytes)?;
    let (mut fields, size) = item(&header.descr)?;
    let mut shape = header.shape.clone();
    let items = shape.iter().fold(1, |all: u64, &n| all.saturating_mul(n));
    bytes.check_holds(start, items, size, "values")?;
    let mut width = 1;
    if header.descr.is_string() && shape.len() > 1 {
        width = shape.pop().unwrap_or(1);
        limits::check_columns(width.try_into()?)?;
    }
    ensure!(
        matches!(shape[..], [_] | [_, (1..)]) && width > 0 && size > 0,
        "its shape is {:?}: it must be (points, dims) for a cloud, or (clouds, points, dims)",
        header.shape
    );
    let rows = items / width;
    let (column_step, stride) = match header.fortran_order && width > 1 {
        true => {
            bytes = bytes.into_memory()?;
            (rows * size, size)
        }
        false => (size, width.saturating_mul(size)),
    };
    if width > 1 {
        let scalar = fields[0].scalar;
        let column = |place| Field::new("", scalar, place * column_step, 0);
        fields = (0..width).map(column).collect();
    }
    for field in &mut fields {
        (field.start, field.stride) = (field.start + start, stride);
    }
    let cuts = match shape[..] {
        [count, rows] => {
            let (count, rows) = (count.try_into()?, rows.try_into()?);
            Some(match header.fortran_order {
                true => Cuts::Interleaved { count, rows },
                false => Cuts::Even { count, rows },
            })
        }
        _ => None,
    };
    Ok((Records::new(bytes, fields, rows.try_into()?), cuts))
}

/// The header, and where the data starts.
fn header(bytes: &Bytes) -> Result<(Header, u64)> {
    let mut scratch = Vec::new();
    let (start, len) = match *bytes.slice(0..12, &mut scratch)? {
        [0x93, .., 1, 0, a, b, _, _] => (10, u16::from_le_bytes([a, b]).into()),
        [0x93, .., 2 | 3, 0, a, b, c, d] => (12, u32::from_le_bytes([a, b, c, d])),
        _ => bail!("bytes 0 to 8 are not the signature of NPY version 1, 2 or 3"),
    };
    ensure!(
        len as usize <= limits::MAX_LINE_BYTES,
        "byte 8 gives a header of {len} bytes: it is damaged"
    );
    let end = start + u64::from(len);
    let text = String::from_utf8_lossy(bytes.slice(start..end, &mut scratch)?);
    let header = serde_json::from_str(&python_to_json(&text))
        .with_context(|| format!("the header, from byte {start} to byte {end}, is damaged"))?;
    Ok((header, end))
}

/// NumPy writes its header as a Python literal, which is JSON but for its spelling.
fn python_to_json(literal: &str) -> String {
    let respell = |(place, part): (usize, &str)| match place % 2 {
        1 => Value::from(part).to_string(),
        _ => {
            let part = part.replace([' ', 'L'], "").to_lowercase();
            let part = part.replace('(', "[").replace(')', "]");
            part.replace(",]", "]").replace(",}", "}")
        }
    };
    literal.split('\'').enumerate().map(respell).collect()
}

/// The fields of one item, and its size.
fn item(descr: &Value) -> Result<(Vec<Field>, u64)> {
    let unknown =
        || format!("its type {descr} is not one of numbers: save it as float32 or float64");
    let single = |code: &str| {
        let (scalar, size) = scalar(code)?;
        Some((vec![Field::new("", scalar, 0, 0)], size))
    };
    if let Some(code) = descr.as_str() {
        let number = single(code).filter(|(fields, _)| fields[0].scalar.is_some());
        return number.with_context(unknown);
    }
    let (mut fields, mut size) = (Vec::new(), 0);
    for member in descr.as_array().with_context(unknown)? {
        let name = member[0].as_str().or(member[0][1].as_str());
        let name = name.with_context(unknown)?;
        let (inner, inner_size) = match member[1].as_str() {
            Some(code) => single(code).with_context(unknown)?,
            None => item(&member[1])?,
        };
        let lengths = match &member[2] {
            Value::Null => &[],
            Value::Array(lengths) => &lengths[..],
            length => std::slice::from_ref(length),
        };
        let lengths = lengths.iter().map(|length| length.as_u64().unwrap_or(0));
        let count = lengths.fold(1, u64::saturating_mul);
        // Each member adds a column, so the limit on columns is one on the work too.
        let added = inner.len().saturating_mul(count.try_into()?);
        ensure!(
            added > 0,
            "its field {} is empty: leave it out",
            quoted(name)
        );
        limits::check_columns(added.saturating_add(fields.len()))?;
        for place in 0..count {
            for field in &inner {
                let name = match (count, &field.name[..]) {
                    (1, "") => name.to_owned(),
                    (1, inner) => inner.to_owned(),
                    (_, inner) => format!("{}{inner:.64}", Field::numbered(name, place)),
                };
                fields.push(Field::new(&name, field.scalar, size + field.start, 0));
            }
            size += inner_size;
        }
    }
    Ok((fields, size))
}

/// A code such as `<f4`: its number if it is one, and its size. Pickled objects have neither.
fn scalar(code: &str) -> Option<(Option<Scalar>, u64)> {
    let big_endian = code.starts_with('>');
    let mut rest = code.trim_start_matches(['<', '>', '|', '=']).chars();
    let letter = rest.next()?;
    let size: u64 = rest.as_str().split('[').next()?.parse::<u32>().ok()?.into();
    let kind = Kind::from_letter(letter, size).filter(|_| letter.is_ascii_lowercase());
    match letter {
        'U' => Some((None, 4 * size)),
        'O' => None,
        _ => Some((kind.map(|kind| Scalar { kind, big_endian }), size)),
    }
}
