//! The Point Cloud Library's PCD: text, binary and compressed.

use super::file::Contents;
use super::lines::{Lines, quoted, take_number};
use super::records::{Doubles, Field, Records};
use super::scalar::Kind;
use super::source::Bytes;
use super::{Options, limits};
use crate::error::{Context, Result, bail, ensure};

/// LZF turns 3 bytes into 264 at most.
const LZF_RATIO: u64 = 88;

/// The name of a field that holds nothing.
const PADDING: &str = "_";

struct Header {
    members: Vec<Member>,
    points: u64,
    encoding: String,
}

/// A field of `count` numbers.
struct Member {
    name: String,
    kind: Kind,
    count: u64,
}

impl Member {
    fn size(&self) -> u64 {
        self.kind.size() * self.count
    }

    fn is_padding(&self) -> bool {
        self.name == PADDING
    }

    fn fields(&self, start: u64, stride: u64) -> impl Iterator<Item = Field> {
        let scalar = Some(self.kind.little_endian());
        let count = if self.is_padding() { 0 } else { self.count };
        Field::repeated(&self.name, scalar, count, start, stride)
    }
}

pub fn read(bytes: Bytes, options: &Options) -> Result<Contents> {
    let mut lines = Lines::new(bytes.reader(0));
    let header = header(&mut lines).with_context(|| lines.place())?;
    let records = match &header.encoding[..] {
        "ascii" => text(&header, &mut lines)?,
        "binary" => binary(&header, bytes, lines.offset())?,
        "binary_compressed" => compressed(&header, &bytes, lines.offset())?,
        other => bail!(
            "{}: {} is not an encoding of PCD",
            lines.place(),
            quoted(other)
        ),
    };
    Ok(records.named(options)?.into_contents())
}

fn header(lines: &mut Lines) -> Result<Header> {
    let (mut names, mut types, mut sizes, mut counts) = (Vec::new(), None, None, None);
    let (mut width, mut height, mut points) = (None, None, None);
    let encoding = loop {
        let line = lines.next_content()?;
        let line = line.context("the header has no `DATA`: it is cut short")?;
        let line = String::from_utf8_lossy(line);
        let mut words = line.split_whitespace().map(str::to_owned);
        let key = words.next().unwrap_or_default().to_uppercase();
        let words: Vec<String> = words.take(limits::MAX_COLUMNS + 1).collect();
        let numbers = || -> Result<Vec<u64>> {
            let number = |word: &String| word.parse::<u32>().ok().map(u64::from);
            let numbers: Option<_> = words.iter().map(number).collect();
            numbers.with_context(|| format!("{} must give whole numbers", quoted(&*line)))
        };
        match &key[..] {
            "VERSION" | "VIEWPOINT" => {}
            "FIELDS" | "COLUMNS" => names = words,
            "TYPE" => types = Some(words),
            "SIZE" => sizes = Some(numbers()?),
            "COUNT" => counts = Some(numbers()?),
            "WIDTH" => width = numbers()?.pop(),
            "HEIGHT" => height = numbers()?.pop(),
            "POINTS" => points = numbers()?.pop(),
            "DATA" => break words.concat().to_lowercase(),
            _ => bail!("{} does not belong in a PCD header", quoted(&*line)),
        }
    };
    let grid = width.map(|width| width * height.unwrap_or(1));
    let points = points
        .or(grid)
        .context("the header has neither POINTS nor WIDTH")?;
    ensure!(
        grid.is_none_or(|grid| grid == points || grid == 0),
        "POINTS is {points}, which is not WIDTH times HEIGHT"
    );
    let fields = names.len();
    let types = types.unwrap_or(vec!["F".to_owned(); fields]);
    let sizes = sizes.unwrap_or(vec![4; fields]);
    let counts = counts.unwrap_or(vec![1; fields]);
    ensure!(
        [types.len(), sizes.len(), counts.len()] == [fields; 3]
            && (names.iter().zip(&counts)).any(|(name, &count)| name != PADDING && count > 0),
        "SIZE, TYPE and COUNT must each describe the {fields} FIELDS"
    );
    limits::check_columns(counts.iter().sum::<u64>().try_into()?)?;
    let member = |(place, name): (usize, String)| {
        let (letter, size, count) = (&types[place], sizes[place], counts[place]);
        let kind = letter
            .parse()
            .ok()
            .and_then(|letter| Kind::from_letter(letter, size))
            .with_context(|| format!("there is no TYPE {} of SIZE {size}", quoted(letter)))?;
        Ok(Member { name, kind, count })
    };
    let members = names.into_iter().enumerate().map(member);
    Ok(Header {
        members: members.collect::<Result<_>>()?,
        points,
        encoding,
    })
}

fn text(header: &Header, lines: &mut Lines) -> Result<Records> {
    limits::check_cloud(header.points.try_into()?, 3)?;
    let (mut names, mut places, mut width) = (Vec::new(), Vec::new(), 0);
    for member in &header.members {
        if !member.is_padding() {
            names.extend(member.fields(0, 0).map(|field| field.name));
            places.extend(width..width + member.count as usize);
        }
        width += member.count as usize;
    }
    let (mut values, mut row) = (Doubles::default(), Vec::new());
    for point in 0..header.points {
        let Some(mut rest) = lines.next_content()? else {
            bail!(
                "it ends at line {}, after {point} of {} points: it is cut short",
                lines.number(),
                header.points
            );
        };
        row.clear();
        while !rest.is_empty() {
            match take_number(&mut rest) {
                Ok(value) => row.push(value),
                Err(error) => return Err(error.context(lines.place())),
            }
        }
        // Some writers leave the padding's values out.
        let is_padded = row.len() != names.len();
        ensure!(
            !is_padded || row.len() == width,
            "{}: there are {} values, and the header has {width}",
            lines.place(),
            row.len()
        );
        for (kept, &place) in places.iter().enumerate() {
            values.push(row[if is_padded { place } else { kept }])?;
        }
    }
    let points = header.points;
    lines.check_end(&format!("there are more than the header's {points} points"))?;
    Ok(values.into_records(&names))
}

fn binary(header: &Header, bytes: Bytes, mut start: u64) -> Result<Records> {
    let stride = header.members.iter().map(Member::size).sum();
    bytes.check_holds(start, header.points, stride, "points")?;
    let mut fields = Vec::new();
    for member in &header.members {
        fields.extend(member.fields(start, stride));
        start += member.size();
    }
    Ok(Records::new(bytes, fields, header.points.try_into()?))
}

/// Two sizes, then LZF of one field after another.
fn compressed(header: &Header, bytes: &Bytes, start: u64) -> Result<Records> {
    let packed = bytes.count(start, Kind::U32)?;
    let unpacked = bytes.count(start + 4, Kind::U32)?;
    let stored =
        |padded: bool| (header.members.iter()).filter(move |it| padded || !it.is_padding());
    let size = |padded| (header.points).saturating_mul(stored(padded).map(Member::size).sum());
    // PCL leaves padding out, and other writers keep it.
    let padded = unpacked == size(true);
    ensure!(
        unpacked == size(padded) && unpacked <= packed * LZF_RATIO,
        "byte {start} says that {packed} bytes unpack to {unpacked}, and the header's points need \
         {}: it is damaged",
        size(false)
    );
    let mut data = Vec::new();
    if unpacked > 0 {
        let mut scratch = Vec::new();
        let stored = bytes.slice(start + 8..start + 8 + packed, &mut scratch)?;
        data = lzf::decompress(stored, unpacked.try_into()?).unwrap_or_default();
    }
    ensure!(
        data.len() as u64 == unpacked,
        "the compressed data from byte {start} is damaged"
    );
    let (mut fields, mut start) = (Vec::new(), 0);
    for member in stored(padded) {
        fields.extend(member.fields(start, member.size()));
        start += member.size() * header.points;
    }
    Ok(Records::new(data.into(), fields, header.points.try_into()?))
}
