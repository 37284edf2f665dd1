//! The Hausdorff distance: the farthest that a point of either cloud is from the other cloud.
//!
//! It is exact, in O(n + m) memory. A percentile leaves out each cloud's farthest points, so that
//! a few outliers do not decide the answer.
//!
//! ```
//! use cloudgap_core::{Cloud, Workspace, hausdorff};
//!
//! let mut memory = Workspace::<{ hausdorff::words(3, 3, 2) }>::new();
//! let a = Cloud::new(&[[0.0, 0.0], [1.0, 0.0]])?;
//! let b = Cloud::new(&[[0.0, 0.0], [1.0, 0.0], [4.0, 4.0]])?;
//! let solution = hausdorff::solve(a, b, hausdorff::Options::new(), &mut memory)?;
//! assert_eq!(solution.distance, 5.0);
//! # Ok::<(), Box<dyn core::error::Error>>(())
//! ```

mod tail;

use crate::cloud::{Cloud, order};
use crate::distance::{Bounds, span};
use crate::kernel::{Isa, Job, Lanes, cost, math};
use crate::memory::{Arena, Word, arena_words, larger, words_for};
use crate::neighbours::{Found, Index};
use crate::transport::{Error, Residuals, Solution, Stop, check_pair};
use tail::Tail;

/// What to measure, and when to stop.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The result is the smallest distance within which this percentage of each cloud's weight
    /// finds the other cloud. 100 gives the Hausdorff distance.
    pub percentile: f32,
    /// Only decide whether the distance is above this, which is quicker. Read the answer with
    /// [`Bounds::exceeds`], since the search may then end before it has converged.
    pub threshold: Option<f32>,
    /// The instruction set to run on.
    pub isa: Isa,
}

impl Options {
    /// The plain Hausdorff distance, on the fastest instruction set.
    pub fn new() -> Self {
        Self {
            percentile: 100.0,
            threshold: None,
            isa: Isa::best(),
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}

/// The working memory that [`solve`] and [`residuals`] need for clouds of up to `a` and `b` points.
pub const fn words(a: usize, b: usize, dims: usize) -> usize {
    let points = larger(a, b);
    arena_words(&[Index::words(points, dims), words_for::<u64>(points)])
}

/// The distance between `a` and `b`. Its bounds allow for rounding alone, unless a threshold
/// stopped the search. `iterations` counts the points that were looked up.
///
/// Costs O(n log n) in a few dimensions, and at worst O(n m dims).
pub fn solve(a: Cloud, b: Cloud, options: Options, memory: &mut [Word]) -> Result<Solution, Error> {
    if !(options.percentile > 0.0 && options.percentile <= 100.0) {
        return Err(Error::Percentile);
    }
    Stop {
        threshold: options.threshold,
        ..Stop::at(1.0)
    }
    .check()?;
    let needed = checked_words(&a, &b)?;
    let dims = a.dims();

    // Points within the threshold by more than rounding need no exact distance.
    let (within, beyond) = options.threshold.map_or((0.0, f32::INFINITY), |threshold| {
        let band = rounded(threshold, 4 * dims + 16);
        (
            math::min(band.lower * band.lower, f32::MAX),
            band.upper * band.upper,
        )
    });
    let mut search = Search {
        lower_bound: 0.0,
        passed: 0.0,
        within,
        beyond,
        queries: 0,
    };
    for (from, to) in [(a, b), (b, a)] {
        let mut arena = Arena::new(memory, needed)?;
        let tail = Tail::new(&from, options.percentile, arena.take(from.count()));
        if search.lower_bound <= beyond {
            options.isa.run(Direction {
                search: &mut search,
                from,
                to,
                tail,
                arena,
            });
        }
    }

    let lower_bound = math::sqrt(search.lower_bound);
    let distance = math::max(lower_bound, math::sqrt(search.passed));
    let (distance, ceiling) = match search.lower_bound > beyond {
        true => (lower_bound, math::max(lower_bound, span(&a, &b))),
        false => (distance, distance),
    };
    Ok(Solution {
        distance,
        bounds: Bounds {
            lower: rounded(lower_bound, dims).lower,
            upper: rounded(ceiling, dims).upper,
        },
        converged: ceiling == lower_bound,
        iterations: search.queries,
    })
}

/// Writes the distance, and the step, from each point of `from` to the nearest point of `to`.
pub fn residuals(
    from: Cloud,
    to: Cloud,
    mut out: Residuals,
    memory: &mut [Word],
) -> Result<(), Error> {
    let arena = Arena::new(memory, checked_words(&from, &to)?)?;
    out.clear(from.rows(), from.dims())?;
    Isa::best().run(Nearest {
        from,
        to,
        out,
        arena,
    });
    Ok(())
}

fn checked_words(a: &Cloud, b: &Cloud) -> Result<usize, Error> {
    check_pair(a, b, order::MAX_ROWS)?;
    Ok(words(a.count(), b.count(), a.dims()))
}

/// Holds the true value of a computed distance. A bounding box's distance rounds no worse than a
/// point's, and the absolute term covers squares that underflow.
fn rounded(distance: f32, dims: usize) -> Bounds {
    let error = distance * cost::relative_error(dims + 1) + 1e-19;
    Bounds {
        lower: math::max(distance - error, 0.0),
        upper: distance + error,
    }
}

/// What both directions share. Distances are squared.
struct Search {
    /// The answer is at least this.
    lower_bound: f32,
    /// The farthest that a point was shown to be within, where its exact distance was not needed.
    passed: f32,
    /// Points this near cannot pass the threshold.
    within: f32,
    /// An answer above this has passed it.
    beyond: f32,
    queries: u32,
}

/// The search from each point of one cloud to the other.
struct Direction<'s, 'a, 'w> {
    search: &'s mut Search,
    from: Cloud<'a>,
    to: Cloud<'a>,
    tail: Tail<'w>,
    arena: Arena<'w>,
}

impl Job for Direction<'_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(mut self, lanes: L) {
        let mut index = Index::new::<L>(self.to, &mut self.arena);
        let search = self.search;
        // Coarse to fine, so that the answer rises early even along an ordered scan.
        for (stride, done) in [(4096, 0), (256, 4096), (16, 256), (1, 16_usize)] {
            for row in (0..self.from.rows()).step_by(usize::max(stride, 1)) {
                let is_done = done != 0 && row & (done - 1) == 0;
                let Some(point) = self.from.point(row).filter(|_| !is_done) else {
                    continue;
                };
                let enough = math::max(search.lower_bound, search.within);
                let squared = nearest(&mut index, lanes, point.coordinates, enough).squared;
                search.queries = search.queries.saturating_add(1);
                if squared <= enough {
                    search.passed = math::max(search.passed, squared);
                } else if let Some(percentile) = self.tail.add(squared, point.weight) {
                    search.lower_bound = percentile;
                    if percentile > search.beyond {
                        return;
                    }
                }
            }
        }
    }
}

struct Nearest<'a, 'o, 'w> {
    from: Cloud<'a>,
    to: Cloud<'a>,
    out: Residuals<'o>,
    arena: Arena<'w>,
}

impl Job for Nearest<'_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(mut self, lanes: L) {
        let mut index = Index::new::<L>(self.to, &mut self.arena);
        let dims = self.from.dims();
        for point in self.from.points() {
            let (query, row) = (point.coordinates, point.row);
            let found = nearest(&mut index, lanes, query, 0.0);
            if let Some(distance) = self.out.distances.get_mut(row) {
                *distance = math::sqrt(found.squared);
            }
            if let Some(steps) = self.out.displacements.get_mut(row * dims..(row + 1) * dims) {
                let ends = query.iter().zip(index.locate(query, found));
                steps
                    .iter_mut()
                    .zip(ends)
                    .for_each(|(step, (from, to))| *step = to - from);
            }
        }
    }
}

#[inline(always)]
fn nearest<L: Lanes>(index: &mut Index, lanes: L, query: &[f32], enough: f32) -> Found {
    // The arms are alike, but the first two know their length, and so unroll. That is not worth
    // its flash on a microcontroller.
    match *query {
        [x, y] if L::WIDTH > 1 => index.search(lanes, &[x, y], enough),
        [x, y, z] if L::WIDTH > 1 => index.search(lanes, &[x, y, z], enough),
        _ => index.search(lanes, query, enough),
    }
}
