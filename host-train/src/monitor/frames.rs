//! Reading a log as a monitor's normal frames were read, and watching it.

use super::{Reading, Watcher, steps_within_limit};
use crate::error::{Context, Error, Kind, Result, ensure};
use crate::read::{self, Entry};
use crate::save::file_of;
use cloudgap_core::monitor::{self, Monitor, Settings};
use std::path::PathBuf;

/// A first frame of over this many times the reference's points is taken for a whole log.
const POOLED: usize = 5;

/// A log that is being watched.
pub struct Frames<'m> {
    watcher: Watcher<'m>,
    set: read::Set,
    /// A pipe's frames are judged as they come.
    is_live: bool,
    has_begun: bool,
    /// What ends the log once the errors before it have been given.
    failure: Option<Error>,
}

/// A frame of a log, and the monitor's reading of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Frame {
    /// The frame.
    pub entry: Entry,
    /// An error here concerns this frame alone, and leaves the alarm as it was.
    pub reading: Result<Reading>,
}

impl<'m> Frames<'m> {
    /// Opens files, folders or a pipe, in the order of time.
    pub fn open(watcher: Watcher<'m>, set: &[PathBuf], reading: read::Options) -> Result<Self> {
        Ok(Self {
            is_live: (set.iter()).any(|spec| !(file_of(spec).is_file() || spec.is_dir())),
            set: open(set, reading, watcher.monitor.settings())?,
            watcher,
            has_begun: false,
            failure: None,
        })
    }

    /// The set that is read.
    pub fn set(&self) -> &read::Set {
        &self.set
    }

    /// The next frames, or none at the end. A file that cannot be read has an error in its place.
    /// Fails if the first frame shows that the log does not fit the monitor.
    pub fn batch(&mut self) -> Result<Vec<Result<Frame>>> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let entries = match self.is_live {
            true => Vec::from_iter(self.set.next()),
            false => self.set.batch(),
        };
        if let (false, Some(Ok(first))) = (self.has_begun, entries.first()) {
            check_first(&self.watcher.monitor, first)?;
        }
        let clouds = Vec::from_iter(entries.iter().flatten().map(|entry| &entry.cloud));
        let mut readings = self.watcher.watch(&clouds).into_iter();
        let mut frames = Vec::new();
        for entry in entries {
            frames.push(match entry {
                Err(error) => Err(error),
                Ok(entry) => {
                    let reading = readings.next().context("a frame was lost")?;
                    match Frame::new(entry, reading, &mut self.has_begun) {
                        Err(error) if !frames.is_empty() => {
                            self.failure = Some(error);
                            break;
                        }
                        frame => Ok(frame?),
                    }
                }
            });
        }
        Ok(frames)
    }
}

impl Frame {
    /// Fails for an error that ends the log. Unless the first frame's own points are at fault, no
    /// later frame would fit either.
    pub(super) fn new(
        entry: Entry,
        reading: Result<Reading>,
        has_begun: &mut bool,
    ) -> Result<Self> {
        use monitor::Error::{Cloud, Recipe};
        let is_first = !std::mem::replace(has_begun, true);
        match reading {
            Err(error) if error.kind() == Kind::Cancelled => Err(error),
            Err(error) if is_first && !matches!(error.cause(), Some(Cloud(_) | Recipe(_))) => {
                Err(error.context(entry.name))
            }
            reading => Ok(Self { entry, reading }),
        }
    }
}

/// A set, cut into frames as the monitor's normal ones were.
pub(super) fn open(
    set: &[PathBuf],
    mut reading: read::Options,
    settings: &Settings,
) -> Result<read::Set> {
    reading.keep_invalid |= settings.recipe.keep_zeros;
    if reading.window.is_none() && reading.frame_column.is_none() {
        reading.window = settings.batch.map(TryInto::try_into).transpose()?;
    }
    read::set(set, &reading)
}

/// Catches a log that is not read as the normal frames were.
fn check_first(monitor: &Monitor, first: &Entry) -> Result<()> {
    let (settings, reference, name) = (monitor.settings(), monitor.reference(), &first.name);
    let limit = settings.recipe.points.map(|points| points.get() as usize);
    let is_whole = limit.is_none_or(|limit| reference.rows() < limit);
    if is_whole && steps_within_limit(settings).is_empty() && settings.window.is_none() {
        let (points, usual) = (first.cloud.len(), reference.count());
        ensure!(
            points <= (POOLED * usual.max(16)).max(limit.unwrap_or(0)),
            "{name} has {points} points, but the reference has {usual}: if it holds several frames, \
             cut it with `frame_column` or `window`"
        );
    }
    ensure!(
        reference.is_weighted() == first.cloud.weights().is_some() || first.cloud.is_empty(),
        "only one of the reference and {name} has weights: give the `weight_column` that `calibrate` had"
    );
    Ok(())
}
