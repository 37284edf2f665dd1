//! The host's end of the serial link to a device: see [`cloudgap_core::link`].
//!
//! Clouds go as a sensor would give them. The device does its own preprocessing.

mod line;

pub use line::Port;

use crate::cloud::Narrowed;
use crate::error::{Context, Result, ensure};
use crate::gallery::GalleryFile;
use crate::progress::Task;
use cloudgap_core::gallery::{self, Gallery, Options};
use cloudgap_core::link::{
    CHUNK_BYTES, Description, Method, ModelInfo, Nearby, Reply, Request, Usage, VERSION,
};
use cloudgap_core::monitor::{Change, ORIGIN_AXES, Verdict};
use cloudgap_core::productnet::Estimate;
use cloudgap_core::storage::Kind;
use cloudgap_core::transport::{Side, Solution, Stop};
use line::Line;
use std::time::Duration;

/// How long one read or write of a serial port may wait.
const PORT_TIMEOUT: Duration = Duration::from_millis(250);

/// A device that runs the firmware, at the other end of a port.
pub struct Device {
    line: Line,
    description: Description,
    peak: Usage,
}

/// A device's answer for a pair.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Compared {
    /// From a ProductNet.
    Estimate(Estimate),
    /// From a solver, with or without a GPW map.
    Solution(Solution),
}

/// A reference in a device's gallery.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Reference {
    /// Its number, which never changes.
    pub index: u32,
    /// What it was enrolled as.
    pub label: String,
    /// Its points.
    pub points: u32,
}

/// A device's answer to a search.
#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    /// Each match and its label, nearest first.
    pub matches: Vec<(Nearby, String)>,
    /// The references that a solver was started on.
    pub solves: u32,
    /// Whether every other reference is proven to be no nearer.
    pub proven: bool,
    /// Whether the clouds are unlike the model's training data.
    pub unfamiliar: bool,
}

/// What a device's monitor makes of a frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Watched {
    /// `None` while a sliding window fills.
    pub verdict: Option<Verdict>,
    /// Where the change is, during an alarm.
    pub change: Option<Change>,
}

/// Sends a request, and takes the reply apart with a pattern.
macro_rules! ask {
    ($line:expr, $request:expr, $($reply:pat => $value:expr),+ $(,)?) => {
        $line.ask($request, |reply| match reply {
            $($reply => Some($value),)+
            _ => None,
        })
    };
}

impl Device {
    /// Opens a serial port, and [`connect`](Self::connect)s over it.
    pub fn open(path: &str, baud: u32, timeout: Duration) -> Result<Self> {
        let port = serialport::new(path, baud).timeout(PORT_TIMEOUT).open();
        let port = port.with_context(|| {
            format!("cannot open {path}: check its name, your access, and that it is not in use")
        })?;
        Self::connect(port, timeout)
    }

    /// Checks that the device speaks this protocol, and asks what it holds. It has `timeout` to
    /// answer each request.
    pub fn connect(port: impl Port + 'static, timeout: Duration) -> Result<Self> {
        let mut line = Line::new(Box::new(port), timeout);
        let version = ask!(line, Request::Version, Reply::Version(version) => version)?;
        ensure!(
            version == VERSION,
            Device: "the device speaks protocol {version}, not {VERSION}: flash firmware of this release",
        );
        Ok(Self {
            description: describe(&mut line)?,
            line,
            peak: Usage::default(),
        })
    }

    /// What it held at the connection, the last upload or the last [`refresh`](Self::refresh).
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// Asks again what it holds.
    pub fn refresh(&mut self) -> Result<&Description> {
        self.description = describe(&mut self.line)?;
        Ok(&self.description)
    }

    /// The longest time and the deepest stack of the work done over this connection.
    pub fn peak(&self) -> Usage {
        self.peak
    }

    /// Whether the link has failed. If so, every request fails at once.
    pub fn has_failed(&self) -> bool {
        self.line.has_failed()
    }

    /// The distance between two clouds.
    pub fn compare(
        &mut self,
        [a, b]: [&Narrowed; 2],
        method: Method,
        stop: Stop,
    ) -> Result<(Compared, Usage)> {
        self.send(Side::A, a)?;
        self.send(Side::B, b)?;
        let answer = ask!(self.line, Request::Compare(method, stop),
            Reply::Estimate(estimate, usage) => (Compared::Estimate(estimate), usage),
            Reply::Solution(solution, usage) => (Compared::Solution(solution), usage),
        )?;
        Ok(self.counted(answer))
    }

    /// The [`checksum`](cloudgap_core::link::checksum) of a cloud's pooled integers.
    pub fn pooled(&mut self, model: u32, cloud: &Narrowed) -> Result<u32> {
        self.send(Side::A, cloud)?;
        ask!(self.line, Request::Pool(model), Reply::Pooled(checksum) => checksum)
    }

    /// Puts a model, a monitor or a gallery in the place of the device's. Until that has succeeded,
    /// the device keeps the old one.
    pub fn upload(&mut self, kind: Kind, file: &[u8]) -> Result<()> {
        let (len, room) = match kind {
            Kind::Model => (file.len(), self.description.model_room),
            Kind::Gallery => (file.len(), self.description.gallery_room),
        };
        ensure!(
            len <= room as usize,
            Limit: "the file has {len} bytes but the device has room for {room}: use a smaller `preset`, \
             fewer `points` or fewer references"
        );
        let progress = Task::start("uploading", len);
        self.tell(Request::Upload(kind, len as u32))?;
        for (offset, bytes) in chunks(file) {
            self.tell(Request::Bytes { offset, bytes })?;
            progress.advance(bytes.len())?;
        }
        self.tell(Request::Commit)?;
        self.refresh().map(drop)
    }

    /// As [`upload`](Self::upload), but leaves out the gallery's model if the firmware has it too.
    pub fn upload_gallery(&mut self, gallery: &Gallery) -> Result<()> {
        let header = gallery.header();
        let is_its = |model: &ModelInfo| !model.uploaded && Some(model.id) == header.model;
        let is_embedded = self.description.models.iter().any(is_its);
        let carried = gallery.net().filter(|_| !is_embedded);
        let records = gallery.references().map(|reference| reference.bytes());
        let file = GalleryFile::assemble(&header, carried.map(|net| net.model()), records)?;
        self.upload(Kind::Gallery, file.bytes())
    }

    /// The gallery as it is now, less any references that have decayed.
    pub fn download(&mut self) -> Result<GalleryFile> {
        let bytes = self.description.gallery.map_or(0, |gallery| gallery.bytes);
        let (mut file, progress) = (Vec::new(), Task::start("downloading", bytes as usize));
        loop {
            let request = Request::Download(file.len() as u32);
            let chunk = ask!(self.line, request, Reply::Bytes(bytes) => bytes.to_vec())?;
            if chunk.is_empty() {
                return GalleryFile::compacted(&file);
            }
            progress.advance(chunk.len())?;
            file.extend(chunk);
            ensure!(
                file.len() <= self.description.gallery_room as usize,
                Device: "the device sent more than it holds: check the firmware"
            );
        }
    }

    /// Adds a cloud to the gallery, and gives its index. By then it would survive a power cut.
    pub fn enrol(&mut self, label: &str, cloud: &Narrowed) -> Result<(u32, Usage)> {
        let bytes = label.len();
        ensure!(bytes <= gallery::MAX_LABEL, gallery::Error::Label { bytes });
        self.send(Side::A, cloud)?;
        let answer = ask!(self.line, Request::Enrol(label),
            Reply::Enrolled(index, usage) => (index, usage))?;
        Ok(self.counted(answer))
    }

    /// Removes a reference from the gallery.
    pub fn remove(&mut self, index: u32) -> Result<()> {
        self.tell(Request::Remove(index))
    }

    /// The gallery's references, in order.
    pub fn references(&mut self) -> Result<Vec<Reference>> {
        let (mut references, mut from) = (Vec::new(), Some(0));
        while let Some(found) = from.map(|from| self.reference(from)).transpose()?.flatten() {
            from = found.index.checked_add(1);
            references.push(found);
        }
        Ok(references)
    }

    /// The `top` nearest references to a cloud.
    pub fn search(
        &mut self,
        cloud: &Narrowed,
        mut options: Options,
        top: usize,
    ) -> Result<(Found, Usage)> {
        self.send(Side::A, cloud)?;
        // A device's `usize` may be narrower than the host's.
        options.shortlist = options.shortlist.min(u16::MAX.into());
        let request = Request::Search(options, top.try_into().unwrap_or(u32::MAX));
        let (matches, solves, proven, unfamiliar, usage) = ask!(self.line, request,
            Reply::Found { matches, solves, proven, unfamiliar, usage }
                => (matches, solves, proven, unfamiliar, usage))?;
        let labelled = |found: Nearby| {
            let reference = self.reference(found.index)?;
            let reference = reference.context("the device has lost a match: search again")?;
            Ok((found, reference.label))
        };
        let found = Found {
            matches: matches.into_iter().map(labelled).collect::<Result<_>>()?,
            solves,
            proven,
            unfamiliar,
        };
        Ok(self.counted((found, usage)))
    }

    /// Shows the monitor its next frame.
    pub fn watch(&mut self, frame: &Narrowed) -> Result<(Watched, Usage)> {
        self.watch_from(frame, [0.0; ORIGIN_AXES])
    }

    /// The same for a frame that is measured from `origin`, as a change's position then is.
    pub fn watch_from(
        &mut self,
        frame: &Narrowed,
        origin: [f64; ORIGIN_AXES],
    ) -> Result<(Watched, Usage)> {
        self.send(Side::A, frame)?;
        let request = match origin == [0.0; ORIGIN_AXES] {
            true => Request::Watch,
            false => Request::WatchFrom(origin),
        };
        let answer = ask!(self.line, request,
            Reply::Watched { verdict, change, usage } => (Watched { verdict, change }, usage))?;
        Ok(self.counted(answer))
    }

    /// Ends the monitor's alarm, and has it forget its earlier frames.
    pub fn acknowledge(&mut self) -> Result<()> {
        self.tell(Request::Acknowledge)
    }

    fn reference(&mut self, from: u32) -> Result<Option<Reference>> {
        let found = ask!(self.line, Request::Reference(from), Reply::Reference(found) => {
            found.map(|(index, points, label)| Reference { index, label: label.into(), points })
        })?;
        Ok(found.filter(|found| found.index >= from))
    }

    fn send(&mut self, side: Side, cloud: &Narrowed) -> Result<()> {
        let points = cloud.coordinates.len().checked_div(cloud.dims);
        self.tell(Request::Begin {
            side,
            points: points.unwrap_or(0).try_into().unwrap_or(u32::MAX),
            dims: cloud.dims.try_into()?,
            weighted: cloud.weights.is_some(),
        })?;
        let values = (cloud.coordinates.iter()).chain(cloud.weights.iter().flatten());
        let bytes: Vec<u8> = values.flat_map(|value| value.to_le_bytes()).collect();
        chunks(&bytes).try_for_each(|(offset, bytes)| self.tell(Request::Values { offset, bytes }))
    }

    fn tell(&mut self, request: Request) -> Result<()> {
        ask!(self.line, request, Reply::Done => ())
    }

    fn counted<T>(&mut self, (answer, usage): (T, Usage)) -> (T, Usage) {
        self.peak = Usage {
            microseconds: self.peak.microseconds.max(usage.microseconds),
            peak_stack_bytes: self.peak.peak_stack_bytes.max(usage.peak_stack_bytes),
        };
        (answer, usage)
    }
}

fn describe(line: &mut Line) -> Result<Description> {
    ask!(line, Request::Describe, Reply::Description(description) => description)
}

fn chunks(bytes: &[u8]) -> impl Iterator<Item = (u32, &[u8])> {
    (0..).step_by(CHUNK_BYTES).zip(bytes.chunks(CHUNK_BYTES))
}
