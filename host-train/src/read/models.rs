//! The formats of modelling programs: OFF, OBJ and STL.

use super::file::Contents;
use super::heading::AXES;
use super::lines::{self, Lines, quoted, take_number, whole};
use super::mesh::{self, Faces};
use super::records::{Doubles, Records};
use super::scalar::Kind;
use super::source::{Bytes, Source};
use super::{Options, limits};
use crate::error::{Context, Result, bail, ensure};

#[derive(Default)]
struct Model {
    coordinates: Doubles,
    vertices: usize,
    faces: Faces,
}

impl Model {
    /// Reads every line that has content with `statement`.
    fn read(
        lines: &mut Lines,
        mut statement: impl FnMut(&mut Self, &[u8]) -> Result<()>,
    ) -> Result<Self> {
        let mut model = Self::default();
        while let Some(line) = lines.next_content()? {
            statement(&mut model, line).with_context(|| lines.place())?;
        }
        Ok(model)
    }

    /// Colours and normals may follow the three coordinates.
    fn add_vertex(&mut self, mut rest: &[u8]) -> Result<()> {
        self.vertices += 1;
        limits::check_cloud(self.vertices, 3)?;
        for _ in AXES {
            self.coordinates.push(take_number(&mut rest)?)?;
        }
        Ok(())
    }

    fn contents(self, options: &Options) -> Result<Contents> {
        mesh::contents(self.coordinates.into_records(&AXES), &self.faces, options)
    }
}

pub fn off(source: Source, options: &Options) -> Result<Contents> {
    let mut lines = Lines::new(source.into_stream());
    let (mut counts, mut faces) = (None, 0);
    let model = Model::read(&mut lines, |model, mut line| {
        let Some((vertices, declared_faces)) = counts else {
            counts = off_counts(line)?;
            return Ok(());
        };
        if model.vertices < vertices {
            return model.add_vertex(line);
        }
        faces += 1;
        ensure!(
            faces <= declared_faces,
            "the header says {declared_faces} faces, and there are more"
        );
        let mut next = || whole(take_number(&mut line)?);
        model.faces.add((0..next()?).map(|_| next()), vertices)
    })?;
    let (vertices, declared_faces) =
        counts.context("it ends before its counts of vertices and faces")?;
    ensure!(
        (model.vertices, faces) == (vertices, declared_faces),
        "the header says {vertices} vertices and {declared_faces} faces, but it ends at line {} \
         after {} and {faces}: it is cut short",
        lines.number(),
        model.vertices
    );
    model.contents(options)
}

/// The counts may follow the keyword on its line, and in ModelNet they are glued to it.
fn off_counts(line: &[u8]) -> Result<Option<(usize, usize)>> {
    let prefix = line.iter().take_while(|byte| b"STCN".contains(byte));
    let mut rest = line[prefix.count()..].strip_prefix(b"OFF").unwrap_or(line);
    if rest.is_empty() {
        return Ok(None);
    }
    let not_header = || quoted(line) + " is not the header of a 3-D OFF file in text";
    let mut count = || {
        take_number(&mut rest)
            .and_then(whole)
            .with_context(not_header)
    };
    let (vertices, faces) = (count()? as usize, count()? as usize);
    limits::check_cloud(vertices, 3)?;
    Ok(Some((vertices, faces)))
}

pub fn obj(source: Source, options: &Options) -> Result<Contents> {
    let mut lines = Lines::new(source.into_stream());
    let (mut continued, mut highest) = (Vec::new(), 0);
    let model = Model::read(&mut lines, |model, line| {
        if let Some(start) = line.strip_suffix(b"\\") {
            ensure!(
                continued.len() <= limits::MAX_LINE_BYTES,
                Limit: "the statement never ends"
            );
            continued.extend([start, b" "].concat());
            return Ok(());
        }
        let joined =
            (!continued.is_empty()).then(|| [&std::mem::take(&mut continued), line].concat());
        match keyword(joined.as_deref().unwrap_or(line)) {
            (b"v", rest) => model.add_vertex(rest)?,
            (b"f", rest) => {
                for corner in lines::words(rest) {
                    let vertex = obj_vertex(corner, model.vertices)?;
                    highest = highest.max(vertex as usize + 1);
                    // A face may come before its vertices.
                    model.faces.corner(vertex, limits::MAX_POINTS)?;
                }
                model.faces.close();
            }
            _ => {}
        }
        Ok(())
    })?;
    let (vertices, end) = (model.vertices, lines.number());
    ensure!(
        vertices > 0,
        "none of its {end} lines is a vertex (`v x y z`): it is not an OBJ model"
    );
    ensure!(
        highest <= vertices,
        "a face uses vertex {highest}, but there are {vertices} by line {end}"
    );
    model.contents(options)
}

/// From `v`, `v/vt` or `v/vt/vn`. Numbers start at 1, and negative ones count back.
fn obj_vertex(corner: &[u8], vertices: usize) -> Result<u32> {
    let mut number = corner.split(|&byte| byte == b'/').next().unwrap_or(corner);
    let number = take_number(&mut number)?;
    let vertex = match number < 0.0 {
        true => whole(vertices as f64 + number),
        false => whole(number - 1.0),
    };
    vertex
        .ok()
        .with_context(|| format!("there is no vertex {number}"))
}

fn keyword(line: &[u8]) -> (&[u8], &[u8]) {
    let end = line.iter().position(u8::is_ascii_whitespace);
    line.split_at(end.unwrap_or(line.len()))
}

pub fn stl(bytes: Bytes, options: &Options) -> Result<Contents> {
    // Binary files may start with "solid" too, but their count has a zero byte.
    let mut scratch = Vec::new();
    let head = bytes.slice(0..bytes.len().min(256), &mut scratch)?;
    let is_solid = |word: &[u8]| word.eq_ignore_ascii_case(b"solid");
    match head.windows(5).take(16).any(is_solid) && !head.contains(&0) {
        true => stl_text(Lines::new(bytes.reader(0)), options),
        false => stl_binary(&bytes, options),
    }
}

fn stl_text(mut lines: Lines, options: &Options) -> Result<Contents> {
    let mut ended = false;
    let model = Model::read(&mut lines, |model, line| {
        let (word, rest) = keyword(line);
        let word = word.to_ascii_lowercase();
        ended = word.starts_with(b"endsolid") || word == b"end";
        match &word[..] {
            b"vertex" => {
                model.add_vertex(rest)?;
                let vertices = model.vertices;
                model.faces.corner(vertices as u32 - 1, vertices)?;
            }
            b"endloop" => model.faces.close(),
            b"facet" | b"outer" | b"endfacet" | b"color" => {}
            _ if ended || word.starts_with(b"solid") => {}
            _ => bail!("{} is not a statement of STL", quoted(line)),
        }
        Ok(())
    })?;
    ensure!(
        ended,
        "it ends at line {} with no `endsolid`: it is cut short",
        lines.number()
    );
    model.contents(options)
}

/// A header of 80 bytes and a count. Each triangle then has a normal, three corners and two bytes.
fn stl_binary(bytes: &Bytes, options: &Options) -> Result<Contents> {
    const START: u64 = 84;
    const TRIANGLE: usize = 50;
    let triangles = bytes.number(START - 4, Kind::U32)? as usize;
    bytes.check_holds(START, triangles as u64, TRIANGLE as u64, "triangles")?;
    let end = START + (triangles * TRIANGLE) as u64;
    ensure!(
        bytes.len() - end < TRIANGLE as u64,
        "its {triangles} triangles end at byte {end}, and more follow: the count at byte 80 is wrong"
    );
    let vertices = 3 * triangles;
    limits::check_cloud(vertices, 3)?;
    let (mut corners, mut faces) = (Vec::with_capacity(36 * triangles), Faces::default());
    let mut scratch = Vec::new();
    let stored = bytes.slice(START..end, &mut scratch)?.chunks(TRIANGLE);
    for (triangle, first) in stored.zip((0..).step_by(3)) {
        corners.extend(&triangle[12..48]);
        faces.add((first..first + 3).map(Ok), vertices)?;
    }
    drop(scratch);
    let records = Records::packed(corners.into(), Kind::F32, &AXES);
    mesh::contents(records, &faces, options)
}
