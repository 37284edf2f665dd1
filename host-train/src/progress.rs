//! Following long work, and cancelling it.
//!
//! ```
//! use cloudgap::compare::{Comparer, Options};
//! use cloudgap::{Cloud, error::Kind, progress};
//! use std::ops::ControlFlow;
//!
//! let named = [0.0, 1.0, 3.0].map(|x| Ok((format!("at {x}"), Cloud::new(1, vec![x], None)?)));
//! let comparer = Comparer::new(&Options::default())?;
//! let stop_at_once = |_: progress::Report| ControlFlow::Break(());
//! let matrix = progress::follow(stop_at_once, || comparer.matrix(named));
//! assert_eq!(matrix.unwrap_err().kind(), Kind::Cancelled);
//! # Ok::<(), cloudgap::Error>(())
//! ```

use crate::error::{Result, ensure};
use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

thread_local!(static FOLLOWER: RefCell<Option<Arc<dyn Progress>>> = const { RefCell::new(None) });

/// How far a task has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Report<'a> {
    /// What is being done, such as "training".
    pub task: &'static str,
    /// The steps so far.
    pub done: u64,
    /// The steps in all, or 0 if that is not known.
    pub total: u64,
    /// News, such as the latest validation error. It is usually empty.
    pub note: &'a str,
}

/// Hears how long work is going. Any of the work's threads may call it.
pub trait Progress: Send + Sync {
    /// `Break` ends the work with [`Kind::Cancelled`](crate::error::Kind::Cancelled).
    fn advance(&self, report: Report) -> ControlFlow<()>;

    /// The task has ended, well or badly.
    fn finish(&self) {}
}

impl<F: Fn(Report) -> ControlFlow<()> + Send + Sync> Progress for F {
    fn advance(&self, report: Report) -> ControlFlow<()> {
        self(report)
    }
}

/// Runs `work`, and tells `progress` of each long task that it starts from this thread.
pub fn follow<T>(progress: impl Progress + 'static, work: impl FnOnce() -> T) -> T {
    let _restore = Restore(FOLLOWER.replace(Some(Arc::new(progress))));
    work()
}

/// Puts this thread's earlier follower back when it is dropped.
struct Restore(Option<Arc<dyn Progress>>);

impl Drop for Restore {
    fn drop(&mut self) {
        FOLLOWER.set(self.0.take());
    }
}

/// Counts a task's steps for whoever follows it. The default is followed by nobody.
#[derive(Default)]
pub struct Task(Option<Arc<Counter>>);

struct Counter {
    follower: Arc<dyn Progress>,
    name: &'static str,
    done: AtomicU64,
    total: AtomicU64,
}

impl Counter {
    fn count(&self, steps: usize, note: &str) -> ControlFlow<()> {
        self.follower.advance(Report {
            task: self.name,
            done: self.done.fetch_add(steps as u64, Relaxed) + steps as u64,
            total: self.total.load(Relaxed),
            note,
        })
    }
}

/// A task inside this one repeats this one's count, so that it can be cancelled too.
impl Progress for Counter {
    fn advance(&self, _: Report) -> ControlFlow<()> {
        self.count(0, "")
    }
}

impl Task {
    /// Starts a task of `total` steps.
    pub fn start(name: &'static str, total: usize) -> Self {
        Self(FOLLOWER.with_borrow(Clone::clone).map(|follower| {
            Arc::new(Counter {
                follower,
                name,
                done: 0.into(),
                total: (total as u64).into(),
            })
        }))
    }

    /// Until the result is dropped, tasks that start on this thread are part of this one.
    pub(crate) fn enter(&self) -> impl Drop + use<> {
        Restore(FOLLOWER.replace(self.0.clone().map(|counter| counter as _)))
    }

    /// Adds steps that are still to come.
    pub fn extend(&self, steps: usize) {
        if let Some(counter) = &self.0 {
            counter.total.fetch_add(steps as u64, Relaxed);
        }
    }

    /// Counts steps that are done. Fails if the follower cancels.
    pub fn advance(&self, steps: usize) -> Result<()> {
        self.report(steps, "")
    }

    /// As [`Task::advance`], with news.
    pub fn report(&self, steps: usize, note: &str) -> Result<()> {
        if let Some(counter) = &self.0 {
            ensure!(counter.count(steps, note).is_continue(), Cancelled: "{} was cancelled", counter.name);
        }
        Ok(())
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.iter().for_each(|counter| counter.follower.finish());
    }
}
