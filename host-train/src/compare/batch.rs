//! A list's pairs, compared on all cores and reported in order.

use super::prepared::Prepared;
use super::{Comparer, Comparison, Options, PairList, Row};
use crate::error::{Context, Kind, Result};
use crate::{progress, read};
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Clouds are kept for their later rows up to this much. Past it, they are read again.
const KEPT_BYTES: usize = 2 << 30;

/// A thread takes about this much work at a time, so that quick pairs do not queue for locks.
const BATCH_TIME: Duration = Duration::from_micros(500);

impl Comparer {
    /// Compares every pair of `list` on all cores. Each result goes to `describe`, still on all
    /// cores, and what that returns goes to `report`, in the list's order.
    ///
    /// A pair that fails gives an error, and the rest go on. An error from `report` ends the
    /// run, and so does cancelling its [`progress`]. Each cloud is read once, and kept only until
    /// its last row.
    ///
    /// ```
    /// use cloudgap::compare::{Comparer, Options, PairList};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = |name| folder.path().join(name);
    /// std::fs::write(path("log.csv"), "frame,x,y\n0,0,0\n1,3,4\n2,3,5\n")?;
    /// std::fs::write(path("list.csv"), "a,b\nlog.csv#0,log.csv#1\nlog.csv#1,log.csv#2\n")?;
    /// let mut distances = Vec::new();
    /// Comparer::new(&Options::default())?.compare_list(
    ///     &PairList::read(&path("list.csv"))?,
    ///     &Default::default(),
    ///     |_row, result| result,
    ///     |result| Ok(distances.push(result?.distance)),
    /// )?;
    /// assert_eq!(distances, [5.0, 1.0]);
    /// # Ok::<(), cloudgap::Error>(())
    /// ```
    pub fn compare_list<T: Send>(
        &self,
        list: &PairList,
        reading: &read::Options,
        describe: impl Fn(&Row, Result<Comparison>) -> T + Sync,
        report: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        let (clouds, pairs) = CloudCache::new(self.options(), list, reading);
        let compare = |row: usize| {
            let [a, b] = pairs[row].map(|slot| clouds.take(slot));
            match a.and_then(|a| self.compare_prepared([&a, &*b?])) {
                Err(error) if error.kind() == Kind::Cancelled => Err(error),
                result => Ok(describe(&list.rows[row], result)),
            }
        };
        let task = progress::Task::start("comparing", pairs.len());
        let taken = AtomicUsize::new(0);
        let queue = Mutex::new(Queue {
            next: 0,
            early: BTreeMap::new(),
            report,
        });
        let work = || -> Result<()> {
            let (mut rows, _inside) = (1, task.enter());
            loop {
                let (first, began) = (taken.fetch_add(rows, Relaxed), Instant::now());
                if first >= pairs.len() {
                    return Ok(());
                }
                let results: Result<Vec<T>> =
                    (first..pairs.len()).take(rows).map(compare).collect();
                rows = match began.elapsed() < BATCH_TIME {
                    true => (2 * rows).min(64),
                    false => 1,
                };
                let reported = results.and_then(|results| {
                    let (mut queue, count) = (lock(&queue), results.len());
                    queue.add(first, results)?;
                    task.advance(count)
                });
                reported.inspect_err(|_| taken.store(pairs.len(), Relaxed))?;
            }
        };
        // Plain threads, since readers use rayon while a slot is locked, and a rayon thread that
        // waits there could take on another row that needs the same lock.
        std::thread::scope(|scope| {
            let threads = rayon::current_num_threads().min(pairs.len());
            let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
            others.into_iter().fold(work(), |result, thread| {
                let other = thread.join();
                result.and(other.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            })
        })
    }
}

/// Holds results back until those before them are in.
struct Queue<T, F> {
    next: usize,
    early: BTreeMap<usize, Vec<T>>,
    report: F,
}

impl<T, F: FnMut(T) -> Result<()>> Queue<T, F> {
    fn add(&mut self, first: usize, results: Vec<T>) -> Result<()> {
        self.early.insert(first, results);
        while let Some(results) = self.early.remove(&self.next) {
            for result in results {
                (self.report)(result)?;
                self.next += 1;
            }
        }
        Ok(())
    }
}

/// The clouds that a list names.
struct CloudCache<'a> {
    options: &'a Options,
    reading: &'a read::Options,
    slots: Vec<Mutex<Slot>>,
    /// For the files that hold many clouds.
    files: Mutex<read::Cache>,
    kept_bytes: AtomicUsize,
}

struct Slot {
    path: PathBuf,
    uses_left: usize,
    kept: Option<Result<Arc<Prepared>>>,
}

impl<'a> CloudCache<'a> {
    /// Also returns each row's two slots.
    fn new(
        options: &'a Options,
        list: &PairList,
        reading: &'a read::Options,
    ) -> (Self, Vec<[usize; 2]>) {
        let (mut slots, mut places) = (Vec::new(), HashMap::new());
        let mut slot_of = |name| {
            let place = *places.entry(name).or_insert_with(|| {
                slots.push(Slot {
                    path: list.path(name),
                    uses_left: 0,
                    kept: None,
                });
                slots.len() - 1
            });
            slots[place].uses_left += 1;
            place
        };
        let rows = list.rows.iter();
        let pairs = rows.map(|row| [&*row.a, &*row.b].map(&mut slot_of));
        let pairs = pairs.collect();
        let files = read::Cache::new(reading, slots.iter().map(|slot| &*slot.path));
        let clouds = Self {
            options,
            reading,
            slots: slots.into_iter().map(Mutex::new).collect(),
            files: Mutex::new(files),
            kept_bytes: AtomicUsize::new(0),
        };
        (clouds, pairs)
    }

    fn take(&self, slot: usize) -> Result<Arc<Prepared>> {
        let mut slot = lock(&self.slots[slot]);
        let bytes = |cloud: &Result<Arc<Prepared>>| cloud.as_ref().map_or(0, |c| c.bytes());
        slot.uses_left -= 1;
        if let Some(cloud) = slot.kept.clone() {
            if slot.uses_left == 0 {
                self.kept_bytes.fetch_sub(bytes(&cloud), Relaxed);
                slot.kept = None;
            }
            return cloud;
        }
        let cloud = self.load(&slot);
        if slot.uses_left > 0 && self.kept_bytes.load(Relaxed) < KEPT_BYTES {
            self.kept_bytes.fetch_add(bytes(&cloud), Relaxed);
            slot.kept = Some(cloud.clone());
        }
        cloud
    }

    fn load(&self, Slot { path, .. }: &Slot) -> Result<Arc<Prepared>> {
        let cloud = match path.as_os_str().as_encoded_bytes().contains(&b'#') {
            true => lock(&self.files).cloud(path)?,
            false => read::cloud(path, self.reading)?,
        };
        let prepared = Prepared::new(&cloud, self.options).map(Arc::new);
        prepared.with_context(|| path.display().to_string())
    }
}

/// A panic that poisons a lock is raised when its thread is joined.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
