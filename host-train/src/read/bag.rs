//! ROS 2 bags in MCAP, streamed a chunk at a time. See <https://mcap.dev/spec>.

use super::file::{Body, Contents};
use super::lines::quoted;
use super::ros::MessageType;
use super::scalar::Kind;
use super::source::{Bytes, Source};
use super::{Options, limits};
use crate::Cloud;
use crate::error::{Context, Result, bail, ensure, error};
use byteorder::{LittleEndian, ReadBytesExt};
use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::io::{self, BufReader, Read};
use std::ops::Range;
use std::sync::Arc;

const MAGIC: &[u8] = b"\x89MCAP0\r\n";
const FOOTER: u8 = 0x02;
const SCHEMA: u8 = 0x03;
const CHANNEL: u8 = 0x04;
const MESSAGE: u8 = 0x05;
const CHUNK: u8 = 0x06;
const DATA_END: u8 = 0x0f;

/// Why a bag holds no cloud. For one part of a split bag, that is not an error.
#[derive(Debug)]
pub struct NoClouds(String);

impl From<NoClouds> for crate::Error {
    fn from(cause: NoClouds) -> Self {
        Self::caused_by(crate::error::Kind::Data, cause)
    }
}

impl std::error::Error for NoClouds {}

impl fmt::Display for NoClouds {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

pub fn read(source: Source, options: &Options) -> Result<Contents> {
    ensure!(
        options.window.is_none() && options.frame_column.is_none(),
        Options: "a bag is already cut into clouds: leave `window` and `frame_column` off"
    );
    ensure!(
        source.head.starts_with(MAGIC),
        "bytes 0 to 8 are not the signature of MCAP"
    );
    // The summary lists every topic, so a doubtful choice is refused before any cloud is read.
    if let Some(topics) = source.stored.as_ref().and_then(|bytes| summary(bytes).ok())
        && !topics.all.is_empty()
    {
        topics.check_choice(options, true)?;
    }
    let mut stream = source.into_stream();
    stream.read_exact(&mut [0; MAGIC.len()])?;
    let mut bag = Bag {
        records: RecordReader::new(stream, MAGIC.len() as u64),
        topics: Topics::default(),
        options: options.clone(),
        clouds: 0,
        scratch: Arc::default(),
    };
    let clouds = std::iter::from_fn(move || {
        let cloud = bag.next_cloud();
        match cloud.with_context(|| format!("the record at byte {}", bag.records.place)) {
            Ok(None) if bag.clouds == 0 => {
                Some(Err(error!(NoClouds("it holds no clouds".to_owned()))))
            }
            cloud => cloud.transpose(),
        }
    });
    Ok(Contents::new(Vec::new(), Body::stream(clouds, None)))
}

fn summary(bytes: &Bytes) -> Result<Topics> {
    const FROM_END: u64 = 28;
    let start = bytes.count(bytes.len().saturating_sub(FROM_END), Kind::U64)?;
    let mut scratch = Vec::new();
    ensure!(
        start > 0
            && start < bytes.len()
            && bytes.slice(bytes.len() - 8..bytes.len(), &mut scratch)? == MAGIC,
        "the bag has no summary"
    );
    let mut records = RecordReader::new(Box::new(bytes.reader(start)), start);
    let mut topics = Topics::default();
    while let Some((opcode, body)) = records.next()? {
        topics.note(opcode, body)?;
    }
    Ok(topics)
}

struct Bag {
    records: RecordReader,
    topics: Topics,
    options: Options,
    clouds: usize,
    scratch: Arc<Vec<u8>>,
}

impl Bag {
    fn next_cloud(&mut self) -> Result<Option<Cloud>> {
        while let Some((opcode, mut body)) = self.records.next()? {
            if opcode != MESSAGE {
                self.topics.note(opcode, body)?;
                self.topics.check_choice(&self.options, false)?;
                continue;
            }
            let channel = body.read_u16::<LittleEndian>()?;
            // Its sequence number and two times.
            take(&mut body, 20)?;
            let topic = self.topics.channels.get(&channel);
            if let Some((name, kind)) = topic.context("a message has no channel")?
                && is_wanted(name, &self.options)
            {
                let cloud = kind
                    .cloud(body, &mut self.scratch, &self.options)
                    .with_context(|| format!("cloud {}", self.clouds))?;
                self.clouds += 1;
                return Ok(Some(cloud));
            }
        }
        self.topics.check_choice(&self.options, true)?;
        Ok(None)
    }
}

fn is_wanted(topic: &str, options: &Options) -> bool {
    let wanted = options.topic.as_deref();
    wanted.is_none_or(|wanted| wanted.trim_start_matches('/') == topic.trim_start_matches('/'))
}

#[derive(Default)]
struct Topics {
    schemas: HashMap<u16, Option<MessageType>>,
    channels: HashMap<u16, Option<(String, MessageType)>>,
    with_clouds: BTreeSet<String>,
    all: BTreeSet<String>,
}

impl Topics {
    fn note(&mut self, opcode: u8, mut body: &[u8]) -> Result<()> {
        let id = body.read_u16::<LittleEndian>()?;
        if opcode == SCHEMA {
            let kind = MessageType::named(&string(&mut body)?);
            self.schemas.insert(id, kind);
        } else if opcode == CHANNEL {
            let schema = body.read_u16::<LittleEndian>()?;
            let kind = match schema {
                0 => Some(&None),
                _ => self.schemas.get(&schema),
            };
            let kind = *kind.context("a channel has no schema")?;
            let (topic, encoding) = (string(&mut body)?, string(&mut body)?);
            let kind = kind.filter(|_| encoding == "cdr");
            self.with_clouds.extend(kind.map(|_| topic.clone()));
            self.all.insert(topic.clone());
            self.channels.insert(id, kind.map(|kind| (topic, kind)));
        }
        Ok(())
    }

    /// Exactly one topic must be wanted. Until the list is `complete`, it may be yet to come.
    fn check_choice(&self, options: &Options, complete: bool) -> Result<()> {
        let wanted = (self.with_clouds.iter()).filter(|topic| is_wanted(topic, options));
        match (wanted.count(), &options.topic) {
            (1, _) => Ok(()),
            (0, _) if !complete => Ok(()),
            (0, Some(topic)) if !self.with_clouds.is_empty() => {
                bail!(NoClouds(format!(
                    "there are no clouds on topic {topic:?}: choose one of {:?}",
                    self.with_clouds
                )))
            }
            (0, _) => bail!(NoClouds(format!(
                "none of its topics holds ROS 2's PointCloud2 or LaserScan: it has {:?}",
                self.all
            ))),
            _ => bail!(
                "several topics hold clouds: choose one of {:?} with `topic`",
                self.with_clouds
            ),
        }
    }
}

/// Schemas, channels and messages, from inside chunks or outside them.
struct RecordReader {
    file: BufReader<Box<dyn Read + Send>>,
    /// The latest chunk's records, and how many of their bytes have been given out.
    chunk: Vec<u8>,
    taken: usize,
    body: Vec<u8>,
    /// Where the latest record outside a chunk starts, and where the next does.
    place: u64,
    offset: u64,
}

impl RecordReader {
    fn new(file: Box<dyn Read + Send>, offset: u64) -> Self {
        Self {
            file: BufReader::new(file),
            chunk: Vec::new(),
            taken: 0,
            body: Vec::new(),
            place: offset,
            offset,
        }
    }

    fn next(&mut self) -> Result<Option<(u8, &[u8])>> {
        loop {
            if self.taken < self.chunk.len() {
                let (opcode, body) = self.next_in_chunk().context("its chunk is damaged")?;
                if matches!(opcode, SCHEMA | CHANNEL | MESSAGE) {
                    return Ok(Some((opcode, &self.chunk[body])));
                }
                continue;
            }
            self.place = self.offset;
            let (opcode, len) = read_record(&mut self.file, &mut self.body)?;
            self.offset += len;
            match opcode {
                SCHEMA | CHANNEL | MESSAGE => return Ok(Some((opcode, &self.body))),
                CHUNK => {
                    self.taken = 0;
                    unpack_chunk(&self.body, &mut self.chunk)?;
                }
                DATA_END | FOOTER => return Ok(None),
                _ => {}
            }
        }
    }

    /// A record's opcode, and where its body lies.
    fn next_in_chunk(&mut self) -> Result<(u8, Range<usize>)> {
        let mut rest = &self.chunk[self.taken..];
        let (opcode, len) = (rest.read_u8()?, rest.read_u64::<LittleEndian>()?);
        ensure!(opcode != 0, "a record's opcode is 0");
        let len = take(&mut rest, len)?.len();
        self.taken = self.chunk.len() - rest.len();
        Ok((opcode, self.taken - len..self.taken))
    }
}

/// A record's opcode and whole length. Its body is kept only if it can hold clouds or topics.
fn read_record(reader: &mut impl Read, body: &mut Vec<u8>) -> Result<(u8, u64)> {
    const CUT: &str = "the data ends inside it, as when a recording is cut short: mend the bag \
                       with `mcap recover`, or read the clouds before it with FILE#..N";
    let opcode = reader.read_u8().ok().context(CUT)?;
    let len = reader.read_u64::<LittleEndian>().ok().context(CUT)?;
    body.clear();
    let read = match opcode {
        0 => bail!("its opcode is 0, so the bag is damaged: mend it with `mcap recover`"),
        SCHEMA..=CHUNK => {
            limits::check_unpacked(len)?;
            reader.take(len).read_to_end(body)? as u64
        }
        _ => io::copy(&mut reader.take(len), &mut io::sink())?,
    };
    ensure!(read == len, "{}", CUT);
    Ok((opcode, 9 + len))
}

fn unpack_chunk(mut body: &[u8], records: &mut Vec<u8>) -> Result<()> {
    // Its first and last times.
    take(&mut body, 16)?;
    let size = body.read_u64::<LittleEndian>()?;
    let crc = body.read_u32::<LittleEndian>()?;
    limits::check_unpacked(size)?;
    let compression = string(&mut body)?;
    let len = body.read_u64::<LittleEndian>()?;
    let mut packed = take(&mut body, len)?;
    records.clear();
    // A chunk may be several frames.
    while !packed.is_empty() && (records.len() as u64) < size {
        let frame: Box<dyn Read> = match &compression[..] {
            "" => Box::new(&mut packed),
            "lz4" => Box::new(lz4_flex::frame::FrameDecoder::new(&mut packed)),
            "zstd" => Box::new(zstd::Decoder::with_buffer(&mut packed)?),
            other => bail!(
                "its compression is {}: only zstd and lz4 are read",
                quoted(other)
            ),
        };
        let mut frame = frame.take(size - records.len() as u64 + 1);
        frame.read_to_end(records).context("its chunk is damaged")?;
    }
    ensure!(
        records.len() as u64 == size && (crc == 0 || crc == crc32fast::hash(records)),
        "its chunk fails its size or its CRC, so the bag is damaged"
    );
    Ok(())
}

fn take<'a>(body: &mut &'a [u8], len: u64) -> Result<&'a [u8]> {
    body.split_off(..len.try_into()?)
        .context("it is shorter than its fields, so the bag is damaged")
}

fn string(body: &mut &[u8]) -> Result<String> {
    let len = body.read_u32::<LittleEndian>()?;
    Ok(String::from_utf8_lossy(take(body, len.into())?).into_owned())
}
