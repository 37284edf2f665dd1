//! Searching a gallery for the host's clouds.

use super::prepared;
use crate::cloud::Cloud;
use crate::solve::limits;
use anyhow::{Result, ensure};
use cloudgap_core::gallery::{Error, Gallery, MAX_POINTS, Match, Options};

/// The most matches that a search can give.
pub const MAX_TOP: usize = 4096;

/// The longest shortlist. Keeping one in order takes time that grows with its square.
const MAX_SHORTLIST: usize = 16_384;

/// A gallery and the way to search it. Threads can share one.
#[derive(Clone, Debug)]
pub struct Searcher<'a> {
    gallery: Gallery<'a>,
    options: Options,
    top: usize,
}

/// What a search found.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer<'a> {
    /// Nearest first. Empty for "none of these", if the search is `decided`.
    pub matches: Vec<Match<'a>>,
    /// The references that a solver was started on.
    pub solves: u32,
    /// Whether every other reference is proven to be no nearer.
    pub proven: bool,
    /// Whether the search reached its answer. If not, a budget ran out or rounding leaves it open.
    pub decided: bool,
    /// Whether it is undecided, and the clouds are unlike the model's training data.
    pub unfamiliar: bool,
}

impl<'a> Searcher<'a> {
    /// For the `top` nearest references.
    pub fn new(gallery: Gallery<'a>, mut options: Options, top: usize) -> Result<Self> {
        ensure!(
            (1..=MAX_TOP).contains(&top),
            "ask for 1 to {MAX_TOP} matches; `matrix` gives all distances"
        );
        gallery.check(&options)?;
        options.shortlist = options.shortlist.min(MAX_SHORTLIST);
        Ok(Self {
            gallery,
            options,
            top,
        })
    }

    /// Takes a query through the gallery's recipe, and searches for it.
    pub fn search(&self, query: &Cloud) -> Result<Answer<'a>> {
        let narrowed = prepared(&self.gallery.header(), query)?;
        let (query, limit) = (narrowed.view()?, MAX_POINTS);
        ensure!(
            query.count() <= limit,
            Error::TooMany {
                points: query.count(),
                limit
            }
        );
        let sizes = self.gallery.sizes(query.count(), &self.options, self.top);
        let mut matches = vec![Match::EMPTY; self.top];
        let mut memory = vec![0; limits::words(sizes.words(), sizes.fast_words())];
        let found =
            (self.gallery.local()).search(query, &self.options, &mut matches, &mut memory)?;
        let answer = Answer {
            matches: found.matches.to_vec(),
            solves: found.solves,
            proven: found.proven,
            decided: found.decided,
            unfamiliar: found.unfamiliar,
        };
        Ok(answer.widened(narrowed.rounding))
    }
}

impl Answer<'_> {
    /// With bounds that hold if narrowing moved the query's points by `rounding`.
    pub(crate) fn widened(mut self, rounding: f64) -> Self {
        if rounding > 0.0 {
            let rounding = (rounding as f32).next_up();
            for Match { bounds, .. } in &mut self.matches {
                bounds.lower = (bounds.lower - rounding).next_down().max(0.0);
                bounds.upper = (bounds.upper + rounding).next_up();
            }
        }
        self
    }
}
