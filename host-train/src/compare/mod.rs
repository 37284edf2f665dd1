//! Compares clouds by any method: one pair, a list of pairs, or every pair of a set.
//!
//! ```
//! use cloudgap::Cloud;
//! use cloudgap::compare::{Comparer, Options};
//!
//! // Map coordinates, which an f32 could not tell apart.
//! let a = Cloud::new(2, vec![5527515.847, 10.0, 5527516.847, 10.0], None)?;
//! let b = Cloud::new(2, vec![5527515.947, 10.0, 5527516.947, 10.0], None)?;
//! let result = Comparer::new(&Options::default())?.compare(&a, &b)?;
//! assert!(result.lower <= 0.1 && 0.1 <= result.upper && result.upper < 0.1001);
//! # Ok::<(), cloudgap::Error>(())
//! ```

mod answer;
mod batch;
mod changes;
mod choice;
mod comparison;
mod explain;
mod list;
mod matrix;
mod member;
mod method;
mod noise;
mod options;
mod prepared;

pub use changes::Changes;
pub use cloudgap_core::Metric;
pub use cloudgap_core::transport::Side;
pub use comparison::{Comparison, Likely, Step, Verdict};
pub use explain::Explanation;
pub use list::{PairList, Row};
pub use matrix::{MAX_CLOUDS, Matrix, Summary, Tally};
#[cfg(feature = "device")]
pub use method::kind_name;
pub use options::{Method, Options};

use crate::Cloud;
use crate::error::{Context, Result};
use choice::Choice;
use method::Solve;
use prepared::Prepared;

type Solver<'a> = Box<dyn Solve + 'a>;

self_cell::self_cell! {
    /// A solver reads its model in place, so it is kept with the options that hold the model.
    struct Owned {
        owner: Options,
        #[covariant]
        dependent: Solver,
    }
}

/// A method with its own checked copy of the options. Threads can share one.
pub struct Comparer {
    owned: Owned,
    metric: Metric,
}

impl Comparer {
    /// Refuses options that make no sense, contradict the model, or do not apply to the method.
    pub fn new(options: &Options) -> Result<Self> {
        Self::with_solver(options, method::choose)
    }

    /// As [`new`](Self::new), for clouds of `dims` coordinates, with a device doing the method's
    /// work. A model must be one that the device holds.
    #[cfg(feature = "device")]
    pub fn on_device(
        options: &Options,
        dims: usize,
        device: std::sync::Arc<std::sync::Mutex<crate::device::Device>>,
    ) -> Result<Self> {
        Self::with_solver(options, |options| {
            let (solver, metric) = method::Remote::new(options, dims, device)?;
            Ok((Box::new(solver), metric))
        })
    }

    fn with_solver(
        options: &Options,
        choose: impl FnOnce(&Options) -> Result<(Solver<'_>, Metric)>,
    ) -> Result<Self> {
        options.check_values()?;
        let mut metric = Metric::W1;
        let owned = Owned::try_new(options.clone(), |options| {
            choose(options).map(|(solver, chosen)| {
                metric = chosen;
                solver
            })
        })?;
        Ok(Self { owned, metric })
    }

    /// The options that it was made with.
    pub fn options(&self) -> &Options {
        self.owned.borrow_owner()
    }

    fn solver(&self) -> &dyn Solve {
        &**self.owned.borrow_dependent()
    }

    /// The distance between two clouds, with proven bounds.
    pub fn compare(&self, a: &Cloud, b: &Cloud) -> Result<Comparison> {
        let [a, b] = self.prepare_both(a, b)?;
        self.compare_prepared([&a, &b])
    }

    /// Whether the results have a [`Comparison::likely`] range.
    pub fn is_learned(&self) -> bool {
        self.solver().is_learned()
    }

    fn prepare_both(&self, a: &Cloud, b: &Cloud) -> Result<[Prepared; 2]> {
        Ok([
            Prepared::new(a, self.options()).context("the first cloud")?,
            Prepared::new(b, self.options()).context("the second cloud")?,
        ])
    }

    fn compare_prepared(&self, pair: [&Prepared; 2]) -> Result<Comparison> {
        Ok(Comparison::new(self.answer(pair)?, pair, self))
    }
}
