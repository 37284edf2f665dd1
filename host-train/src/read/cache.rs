//! Fetching many clouds from the same few files, in any order.

use super::Options;
use super::file::{CloudFile, Clouds};
use super::spec::{Pick, Spec};
use crate::Cloud;
use crate::error::{Context, Result};
use std::collections::{HashMap, HashSet};
use std::fs::DirEntry;
use std::path::{Path, PathBuf};

/// Well under the usual limits on open files.
const MAX_FILES: usize = 128;

/// What is kept of streams, such as bags and text tables, and of unpacked files.
const MAX_BYTES: usize = 2 << 30;

/// Reads clouds as [`cloud`](super::cloud) does, but keeps files open between them. A stream is
/// read again only if one of its clouds is asked for once more.
///
/// It holds up to 128 files and about 2 GiB. Past that, what was used longest ago is read again.
pub struct Cache {
    options: Options,
    files: HashMap<PathBuf, Held>,
    /// For each file, the clouds that have yet to be fetched.
    coming: HashMap<PathBuf, HashSet<usize>>,
    /// The files that have nothing called `FILE#N` beside them.
    unshadowed: HashSet<String>,
    clock: u64,
}

struct Held {
    file: CloudFile,
    /// A stream's clouds that were read on the way to a later one, and are still to be fetched.
    passed: HashMap<usize, Cloud>,
    /// The number of a stream's next cloud.
    next: usize,
    /// Why that cloud cannot be read, so that each later one does not read the stream again.
    failure: Option<crate::Error>,
    bytes: usize,
    used: u64,
}

/// A file during one fetch.
struct Fetch<'a> {
    held: &'a mut Held,
    coming: &'a HashSet<usize>,
}

impl Cache {
    /// An empty cache that reads with `options`. Of a long log, it keeps only the clouds that are
    /// `coming`, each until it is fetched.
    pub fn new<'a>(options: &Options, coming: impl IntoIterator<Item = &'a Path>) -> Self {
        let mut by_file: HashMap<&str, HashSet<usize>> = HashMap::new();
        for spec in coming {
            if let Some((file, index)) = spec.to_str().and_then(|text| text.rsplit_once('#')) {
                let picks = by_file.entry(file).or_default();
                picks.extend(index.parse::<usize>());
            }
        }
        let (mut coming, mut unshadowed) = (HashMap::new(), HashSet::new());
        for (file, picks) in by_file {
            unshadowed.extend(is_unshadowed(file, picks.len()).then(|| file.to_owned()));
            coming.insert(file.into(), picks);
        }
        Self {
            options: options.clone(),
            files: HashMap::new(),
            coming,
            unshadowed,
            clock: 0,
        }
    }

    /// One cloud: `FILE` or `FILE#N`.
    pub fn cloud(&mut self, spec: &Path) -> Result<Cloud> {
        let spec = self.held(spec).map_or_else(|| Spec::parse(spec), Ok)?;
        self.fetch(&spec).with_context(|| spec.file_name())
    }

    /// A cloud of an open file. Asking the disk what its name means takes longer than reading it.
    fn held(&self, spec: &Path) -> Option<Spec> {
        let (file, index) = spec.to_str()?.rsplit_once('#')?;
        let (path, pick) = (PathBuf::from(file), Pick::One(index.parse().ok()?));
        (self.unshadowed.contains(file) && self.files.contains_key(&path))
            .then_some(Spec { path, pick })
    }

    fn fetch(&mut self, spec: &Spec) -> Result<Cloud> {
        let index = spec.pick.start();
        let mut held = match self.files.remove(&spec.path) {
            Some(held) if held.next <= index || held.passed.contains_key(&index) => held,
            _ => Held {
                file: CloudFile::open(&spec.path, &self.options)?,
                passed: HashMap::new(),
                next: 0,
                failure: None,
                bytes: 0,
                used: 0,
            },
        };
        let coming = self.coming.entry(spec.path.clone()).or_default();
        coming.remove(&index);
        let cloud = spec.one(&mut Fetch {
            held: &mut held,
            coming,
        });
        self.clock += 1;
        held.used = self.clock;
        self.make_room(held.size());
        self.files.insert(spec.path.clone(), held);
        cloud
    }

    fn make_room(&mut self, bytes: usize) {
        while self.files.len() >= MAX_FILES
            || bytes + self.files.values().map(Held::size).sum::<usize>() > MAX_BYTES
        {
            let Some(oldest) = self.files.values().map(|held| held.used).min() else {
                return;
            };
            self.files.retain(|_, held| held.used != oldest);
        }
    }
}

/// Whether no name in the file's folder has a `#`. It gives up on a folder of over `most` names.
fn is_unshadowed(file: &str, most: usize) -> bool {
    let folder = Path::new(".").join(file).with_file_name("");
    let has_no_mark = |entry: DirEntry| !entry.file_name().as_encoded_bytes().contains(&b'#');
    folder.read_dir().is_ok_and(|entries| {
        (entries.enumerate()).all(|(seen, entry)| seen < most && entry.is_ok_and(has_no_mark))
    })
}

impl Held {
    fn size(&self) -> usize {
        self.bytes + self.file.bytes_in_memory()
    }
}

impl Clouds for Fetch<'_> {
    fn get(&mut self, index: usize) -> Result<Option<Cloud>> {
        let Self { held, coming } = self;
        if !held.file.is_stream() {
            return held.file.get(index);
        }
        let size = |cloud: &Cloud| cloud.len() * cloud.dims() * size_of::<f64>();
        while held.next <= index {
            if let Some(failure) = &held.failure {
                return Err(failure.clone());
            }
            let cloud = held.file.get(held.next);
            held.failure = cloud.as_ref().err().cloned();
            let Some(cloud) = cloud? else {
                return Ok(None);
            };
            if held.next == index || coming.contains(&held.next) && held.bytes < MAX_BYTES {
                held.bytes += size(&cloud);
                held.passed.insert(held.next, cloud);
            }
            held.next += 1;
        }
        let cloud = held.passed.remove(&index);
        held.bytes -= cloud.as_ref().map_or(0, size);
        Ok(cloud)
    }

    fn count(&self) -> Option<usize> {
        self.held.file.count()
    }
}
