//! How hard to search, and the memory that it takes.

use super::screen::{Candidate, Screen};
use super::{Error, Gallery, Match, Solve};
use crate::cloud::copy_words;
use crate::memory::{arena_words, larger, words_for};
use crate::productnet::Shape;

/// The solves of [`Options::SCREENED`].
const SOLVES: u32 = 50;

/// How hard to search, and what counts as a match.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Options {
    /// The most references to solve for. A search that needs more ends undecided.
    pub solves: u32,
    /// The most references that screening ranks, to be tried first. It is at least the matches that are asked for.
    pub shortlist: usize,
    /// In a yaw search, try every angle for every reference, and not only those that the network picks.
    /// A search with no model always does. It has no effect on a search without yaw.
    pub exhaustive: bool,
    /// A reference farther than this is no match, so the answer can be "none of these".
    pub threshold: Option<f32>,
    /// Search over the query's yaw, from this many evenly spaced angles. 0 leaves it as it is.
    pub turns: u16,
    /// How each pair is solved.
    pub solve: Solve,
}

impl Options {
    /// The true nearest references, at up to a solve for each one in the gallery.
    pub const EXHAUSTIVE: Self = Self {
        solves: u32::MAX,
        exhaustive: true,
        ..Self::SCREENED
    };

    /// At most 50 solves.
    pub const SCREENED: Self = Self::screened(SOLVES);

    /// At most `solves`, starting with the references that the network ranks best.
    pub const fn screened(solves: u32) -> Self {
        Self {
            solves,
            shortlist: (solves as usize).saturating_mul(2).saturating_add(8),
            exhaustive: false,
            threshold: None,
            turns: 0,
            solve: Solve::EXACT,
        }
    }

    /// Whether these are the matches of a yaw search that ran to its end. They are
    /// [`decided`](super::Found::decided), though never proven.
    pub fn decides_yaw(&self, matches: &[Match], solves: u32) -> bool {
        let is_whole = self.turns > 0 && solves < self.solves;
        is_whole && !matches.is_empty() && matches.iter().all(|found| found.converged)
    }
}

/// The sizes that decide a search's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizes {
    /// Coordinates in a point.
    pub dims: usize,
    /// The most points in a query. 0 is enough for [`Gallery::screen`].
    pub query_points: usize,
    /// The most points in a reference.
    pub reference_points: usize,
    /// The larger of [`Options::shortlist`] and the matches that are asked for.
    pub shortlist: usize,
    /// [`Options::turns`].
    pub turns: u16,
    /// The network's shape, if there is one.
    pub net: Option<Shape>,
}

impl Sizes {
    /// The least memory that a search needs.
    pub const fn words(&self) -> usize {
        self.local_words().saturating_add(self.copy_words())
    }

    /// The least for a gallery with no origin, or a [`local`](Gallery::local) one: the query is not copied.
    pub const fn local_words(&self) -> usize {
        self.words_with(Solve::words(self.query_points, self.reference_points, self.dims)[0])
    }

    /// The memory with which it is fastest, since the solver keeps its costs.
    pub const fn fast_words(&self) -> usize {
        self.words_with(Solve::words(self.query_points, self.reference_points, self.dims)[1])
            .saturating_add(self.copy_words())
    }

    const fn copy_words(&self) -> usize {
        copy_words(self.query_points, self.dims)
    }

    /// A little over the least and the fastest memory for a [`local`](Gallery::local) gallery on a
    /// microcontroller, whatever this target is.
    pub fn device_words(&self) -> [usize; 2] {
        let sketching = self.net.map_or(0, |shape| shape.device_workspace_words());
        let solver = Solve::words(self.query_points, self.reference_points, self.dims);
        solver.map(|solver| self.around(larger(solver, sketching)))
    }

    const fn words_with(&self, solver: usize) -> usize {
        self.around(match self.net {
            Some(shape) => larger(solver, shape.workspace_words()),
            None => solver,
        })
    }

    /// All the memory, given that which sketching and solving share.
    const fn around(&self, shared: usize) -> usize {
        let (screen, values) = match self.net {
            Some(shape) => (
                Screen::words(shape, larger(self.turns as usize, 1)),
                shape.sketch_len,
            ),
            None => (0, 0),
        };
        let list = words_for::<Candidate>(self.shortlist);
        if self.query_points == 0 {
            return arena_words(&[list, screen]);
        }
        let rotated = if self.turns > 0 { self.copy_words() } else { 0 };
        let points = words_for::<f32>(self.reference_points.saturating_mul(self.dims));
        let [mean, values] = [words_for::<f32>(self.dims), words_for::<f32>(values)];
        arena_words(&[list, screen, rotated, mean, values, points, shared])
    }
}

impl Gallery<'_> {
    /// The default search, with the stored threshold. It makes as many solves as its answer needs.
    pub fn options(&self) -> Options {
        let mut options = match self.net {
            Some(_) => Options::screened((self.len() as u32 / 25).clamp(16, SOLVES)),
            None => Options::EXHAUSTIVE,
        };
        (options.solves, options.threshold) = (u32::MAX, self.settings().threshold);
        options
    }

    /// The sizes of a search for `top` matches, with a query of up to `query_points`.
    pub fn sizes(&self, query_points: usize, options: &Options, top: usize) -> Sizes {
        let angles = usize::from(options.turns / 2).max(1);
        let candidates = self.len().saturating_mul(angles);
        Sizes {
            dims: self.settings().dims.into(),
            query_points,
            reference_points: self.most_points(),
            shortlist: options.shortlist.max(top).min(candidates),
            turns: options.turns,
            net: self.net.map(|net| net.shape()),
        }
    }

    /// Refuses options that make no sense for this gallery, as every search does.
    pub fn check(&self, options: &Options) -> Result<(), Error> {
        if options.turns > 0 && self.settings().dims < 2 {
            return Err(Error::Yaw);
        }
        Ok(options.solve.check(options.threshold)?)
    }
}
