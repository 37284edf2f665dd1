//! Sets of clouds, read one at a time from files and folders.

use super::bag::NoClouds;
use super::file::{About, CloudFile, Clouds};
use super::spec::{self, Pick, Spec};
use super::{Format, Options, check_order, folder};
use crate::Cloud;
use crate::error::{Context, Result, ensure};
use crate::frame::Frame;
use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

/// A cloud of a [`Set`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// What to call it, such as `scans.npz#12`. [`cloud`](super::cloud) reads it by this name.
    pub name: String,
    /// Its file.
    pub path: PathBuf,
    /// Its place in that file, from 0.
    pub index: usize,
    /// Its points. A frame with no valid point is an empty cloud.
    pub cloud: Cloud,
}

/// The clouds of some files and folders, in order. After an error, it goes on with the next file.
#[derive(Default)]
pub struct Set {
    options: Options,
    waiting: VecDeque<Spec>,
    open: Option<Reading>,
    about: Option<About>,
    /// The first file that named its coordinates, and those names.
    named: Option<(String, Vec<String>)>,
    /// The first cloud in each frame, or in none, and that frame.
    frames: Vec<(String, Option<Frame>)>,
    /// The folders in which a bag has given a cloud.
    recordings: HashSet<PathBuf>,
    files: usize,
    skipped: usize,
}

struct Reading {
    spec: Spec,
    file: CloudFile,
    next: usize,
}

impl Set {
    pub(super) fn new(specs: &[PathBuf], options: &Options) -> Result<Self> {
        let mut set = Self {
            options: options.clone(),
            ..Self::default()
        };
        for spec in specs {
            let spec = Spec::parse(spec)?;
            if !spec.path.is_dir() {
                set.waiting.push_back(spec);
                continue;
            }
            let found = folder::clouds(&spec.path, options.format);
            let (paths, skipped) = found.with_context(|| spec.file_name())?;
            set.skipped += skipped;
            let pick = Pick::All;
            (set.waiting).extend(paths.into_iter().map(|path| Spec { path, pick }));
        }
        set.files = set.waiting.len();
        Ok(set)
    }

    /// Files that the set reads.
    pub fn files(&self) -> usize {
        self.files
    }

    /// Files in the set's folders that are not clouds.
    pub fn skipped(&self) -> usize {
        self.skipped
    }

    /// How the latest cloud's file was understood.
    pub fn about(&self) -> Option<&About> {
        self.about.as_ref()
    }

    /// The next clouds: enough to keep every core busy, and few enough to hold in memory.
    pub fn batch(&mut self) -> Vec<Result<Entry>> {
        let (mut batch, mut values) = (Vec::new(), 0);
        while batch.len() < 256
            && values < 1 << 22
            && let Some(entry) = self.next()
        {
            values += (entry.as_ref()).map_or(0, |entry| entry.cloud.len() * entry.cloud.dims());
            batch.push(entry);
        }
        batch
    }

    fn advance(&mut self) -> Result<Option<Entry>> {
        loop {
            let (reading, bag) = if let Some(reading) = self.open.take() {
                (Ok(reading), None)
            } else if let Some(spec) = self.waiting.pop_front() {
                let bag = bag_folder(&spec).map(Path::to_owned);
                (self.start(spec), bag)
            } else {
                return Ok(None);
            };
            match reading.and_then(|reading| self.read(reading)) {
                Ok(None) => {}
                Ok(entry) => {
                    self.recordings.extend(bag);
                    return Ok(entry);
                }
                Err(error)
                    if error.cause::<NoClouds>().is_some()
                        && self.has_other_parts(bag.as_deref()) => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Whether another bag in the folder has given a cloud, or may yet give one.
    fn has_other_parts(&self, folder: Option<&Path>) -> bool {
        folder.is_some_and(|folder| {
            self.recordings.contains(folder)
                || (self.waiting.iter()).any(|spec| bag_folder(spec) == Some(folder))
        })
    }

    fn read(&mut self, mut reading: Reading) -> Result<Option<Entry>> {
        let Some(entry) = reading.next().with_context(|| reading.spec.file_name())? else {
            return Ok(None);
        };
        let frame = entry.cloud.frame();
        if self.frames.iter().all(|(_, seen)| seen.as_ref() != frame) {
            for (name, seen) in &self.frames {
                Frame::check_same(seen.as_ref(), frame)
                    .with_context(|| format!("{name} and {}", entry.name))?;
            }
            self.frames.push((entry.name.clone(), frame.cloned()));
        }
        self.open = Some(reading);
        Ok(Some(entry))
    }

    fn start(&mut self, spec: Spec) -> Result<Reading> {
        let file = CloudFile::open(&spec.path, &self.options).with_context(|| spec.file_name())?;
        let columns = &file.about.columns;
        match &self.named {
            Some((first, names)) => check_order(names, columns)
                .with_context(|| format!("{first} and {}", spec.file_name()))?,
            None if columns.is_empty() => {}
            None => self.named = Some((spec.file_name(), columns.clone())),
        }
        self.about = Some(file.about.clone());
        let next = spec.pick.start();
        Ok(Reading { spec, file, next })
    }
}

/// The folder of a bag that is read whole. A recorder splits a bag into files in one folder.
fn bag_folder(spec: &Spec) -> Option<&Path> {
    let is_bag = spec.pick == Pick::All && Format::of_name(&spec.path) == Some(Format::Mcap);
    spec.path.parent().filter(|_| is_bag)
}

impl Iterator for Set {
    type Item = Result<Entry>;

    fn next(&mut self) -> Option<Self::Item> {
        self.advance().transpose()
    }
}

impl Reading {
    fn next(&mut self) -> Result<Option<Entry>> {
        let index = self.next;
        let required = match self.spec.pick {
            Pick::One(only) if index > only => return Ok(None),
            Pick::Run(_, Some(end)) if index == end => return Ok(None),
            Pick::One(_) | Pick::Run(_, Some(_)) => true,
            Pick::Run(start, None) => index == start,
            Pick::All => index == 0,
        };
        let Some(cloud) = self.file.get(index)? else {
            ensure!(!required, spec::beyond(index, &self.file));
            return Ok(None);
        };
        self.next += 1;
        let path = self.spec.path.clone();
        let name = match (self.spec.pick, self.file.count()) {
            (Pick::All, Some(1)) => path.display().to_string(),
            _ => format!("{}#{index}", path.display()),
        };
        Ok(Some(Entry {
            name,
            path,
            index,
            cloud,
        }))
    }
}
