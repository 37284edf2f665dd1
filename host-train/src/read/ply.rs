//! PLY, in text or in either byte order, with or without faces or strips of triangles.

use super::file::Contents;
use super::lines::{Lines, quoted, take_number, whole};
use super::mesh::{self, Faces};
use super::records::{Doubles, Field, Records};
use super::scalar::{Kind, Scalar};
use super::source::Bytes;
use super::{Options, limits};
use crate::error::{Context, Result, bail, ensure};
use std::io::{BufReader, Read};

struct Element {
    name: String,
    count: u64,
    properties: Vec<Property>,
}

struct Property {
    name: String,
    kind: Kind,
    /// The type of a list's length.
    length: Option<Kind>,
}

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Text,
    Binary { big_endian: bool },
}

/// What is kept of the elements that are read value by value.
struct Kept {
    vertices: usize,
    values: Doubles,
    faces: Faces,
}

pub fn read(bytes: Bytes, options: &Options) -> Result<Contents> {
    let mut lines = Lines::new(bytes.reader(0));
    let (encoding, elements) = header(&mut lines).with_context(|| lines.place())?;
    let mut vertex_elements = elements.iter().filter(|element| element.name == "vertex");
    let (Some(vertex), None) = (vertex_elements.next(), vertex_elements.next()) else {
        bail!(
            "its header, which ends at line {}, must have one `element vertex`",
            lines.number()
        );
    };
    let scalars = vertex.properties.iter().filter(|p| p.length.is_none());
    let names: Vec<&str> = scalars.map(|p| &p.name[..]).collect();
    ensure!(
        !names.is_empty(),
        "its header, which ends at line {}, gives vertices no property",
        lines.number()
    );
    let mut kept = Kept {
        vertices: vertex.count.try_into()?,
        values: Doubles::default(),
        faces: Faces::default(),
    };
    let in_place = match encoding {
        Encoding::Text => read_text(&mut lines, &elements, &mut kept).map(|()| None)?,
        Encoding::Binary { big_endian } => {
            read_binary(&bytes, lines.offset(), big_endian, &elements, &mut kept)?
        }
    };
    let vertices = match in_place {
        Some(fields) => Records::new(bytes, fields, kept.vertices),
        None => kept.values.into_records(&names),
    };
    mesh::contents(vertices, &kept.faces, options)
}

fn header(lines: &mut Lines) -> Result<(Encoding, Vec<Element>)> {
    let first = lines.next()?.unwrap_or_default();
    ensure!(
        first.trim_ascii().eq_ignore_ascii_case(b"ply"),
        "a PLY file starts with `ply`: rename this one, or give `format`"
    );
    let (mut encoding, mut elements) = (None, Vec::<Element>::new());
    while lines.offset() <= limits::MAX_LINE_BYTES as u64
        && let Some(line) = lines.next()?
    {
        let line = String::from_utf8_lossy(line);
        let words: Vec<&str> = line.split_whitespace().collect();
        let (length, kind, name) = match words[..] {
            [] | ["comment" | "obj_info", ..] => continue,
            ["end_header"] => {
                return Ok((encoding.context("the header has no format line")?, elements));
            }
            ["format", name, ..] => {
                encoding = Some(match name {
                    "ascii" => Encoding::Text,
                    "binary_little_endian" => Encoding::Binary { big_endian: false },
                    "binary_big_endian" => Encoding::Binary { big_endian: true },
                    _ => bail!("{} is not an encoding of PLY", quoted(name)),
                });
                continue;
            }
            ["element", name, count] => {
                let not_count = || format!("{} is not a count", quoted(count));
                elements.push(Element {
                    name: name.to_lowercase(),
                    count: count.parse().ok().with_context(not_count)?,
                    properties: Vec::new(),
                });
                continue;
            }
            ["property", "list", length, item, name] => {
                (Some(kind(length)?), kind(item)?, name.to_owned())
            }
            ["property", item, ref name @ ..] => (None, kind(item)?, name.join(" ")),
            _ => bail!("{} does not belong in a PLY header", quoted(&*line)),
        };
        let element = elements
            .last_mut()
            .context("a property comes before any element")?;
        element.properties.push(Property { name, kind, length });
    }
    bail!("the header has no `end_header`: it is cut short")
}

fn kind(name: &str) -> Result<Kind> {
    Ok(match name {
        "char" | "int8" => Kind::I8,
        "uchar" | "uint8" => Kind::U8,
        "short" | "int16" => Kind::I16,
        "ushort" | "uint16" => Kind::U16,
        "int" | "int32" => Kind::I32,
        "uint" | "uint32" => Kind::U32,
        "int64" => Kind::I64,
        "uint64" => Kind::U64,
        "half" | "float16" => Kind::F16,
        "float" | "float32" => Kind::F32,
        "double" | "float64" => Kind::F64,
        _ => bail!("{} is not a type of PLY", quoted(name)),
    })
}

impl Element {
    /// Reads one item, taking each value from `next`.
    fn read_item(&self, kept: &mut Kept, mut next: impl FnMut(Kind) -> Result<f64>) -> Result<()> {
        let is_vertex = self.name == "vertex";
        for property in &self.properties {
            let Some(length) = property.length else {
                let value = next(property.kind)?;
                if is_vertex {
                    kept.values.push(value)?;
                }
                continue;
            };
            let is_indices = property.name.starts_with("vertex_ind");
            let mut list = (0..whole(next(length)?)?).map(|_| next(property.kind));
            match &self.name[..] {
                "tristrips" if is_indices => kept.read_strips(list)?,
                "face" if is_indices => kept.faces.add(list.map(|at| whole(at?)), kept.vertices)?,
                _ => list.try_for_each(|value| value.map(drop))?,
            }
        }
        Ok(())
    }
}

impl Kept {
    /// Each vertex makes a triangle with the two before it, and -1 starts a new strip.
    fn read_strips(&mut self, indices: impl Iterator<Item = Result<f64>>) -> Result<()> {
        let mut before = [None; 2];
        for index in indices {
            let index = index?;
            // An unsigned list has the same bits for -1.
            if index == -1.0 || index == f64::from(u32::MAX) {
                before = [None; 2];
                continue;
            }
            let c = whole(index)?;
            // Strips are also joined by repeating a vertex, which makes no triangle.
            if let [Some(a), Some(b)] = before
                && a != b
                && b != c
                && c != a
            {
                self.faces.add([a, b, c].map(Ok), self.vertices)?;
            }
            before = [before[1], Some(c)];
        }
        Ok(())
    }
}

fn read_text(lines: &mut Lines, elements: &[Element], kept: &mut Kept) -> Result<()> {
    for element in elements.iter().filter(|it| !it.properties.is_empty()) {
        if element.name == "vertex" {
            limits::check_cloud(kept.vertices, 3)?;
        }
        for item in 0..element.count {
            let Some(mut rest) = lines.next_content()? else {
                bail!(
                    "it ends at line {}, after {item} of {} items of {}: it is cut short",
                    lines.number(),
                    element.count,
                    quoted(&element.name)
                );
            };
            let read = element.read_item(kept, |_| take_number(&mut rest));
            let is_spent = rest.is_empty();
            read.with_context(|| lines.place())?;
            ensure!(
                is_spent,
                "{}: there are more values than the header has properties",
                lines.place()
            );
        }
    }
    lines.check_end("there is more data than the header counts")
}

/// Returns the vertices' fields, if they can be read where they lie.
fn read_binary(
    bytes: &Bytes,
    mut offset: u64,
    big_endian: bool,
    elements: &[Element],
    kept: &mut Kept,
) -> Result<Option<Vec<Field>>> {
    let mut in_place = None;
    for element in elements {
        let properties = element.properties.iter();
        let least_size = |p: &Property| p.length.unwrap_or(p.kind).size();
        let least: u64 = properties.clone().map(least_size).sum();
        let items = format!("items of {}", quoted(&element.name));
        bytes.check_holds(offset, element.count, least, &items)?;
        if properties.clone().all(|p| p.length.is_none()) {
            if element.name == "vertex" {
                let mut start = offset;
                let field = |&Property { ref name, kind, .. }| {
                    let field = Field::new(name, Some(Scalar { kind, big_endian }), start, least);
                    start += kind.size();
                    field
                };
                in_place = Some(properties.map(field).collect());
            }
            offset += element.count * least;
            continue;
        }
        let mut reader = BufReader::new(bytes.reader(offset));
        for _ in 0..element.count {
            let next = |kind: Kind| {
                let stored = &mut [0; 8][..kind.size() as usize];
                let read = reader.read_exact(stored).ok();
                read.context("the file ends inside a list: it is cut short")?;
                offset += kind.size();
                Ok(Scalar { kind, big_endian }.value(stored))
            };
            let read = element.read_item(kept, next);
            read.with_context(|| format!("byte {offset}"))?;
        }
    }
    // Some writers end with a line ending, or pad with zeros.
    let is_data = |byte: &u8| *byte != 0 && !byte.is_ascii_whitespace();
    let rest = offset..bytes.len().min(offset + 256);
    ensure!(
        !bytes.slice(rest, &mut Vec::new())?.iter().any(is_data),
        "its elements end at byte {offset}, and more data follows: the header's counts are wrong, \
         or it was copied as text"
    );
    Ok(in_place)
}
