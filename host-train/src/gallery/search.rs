//! Searching a gallery for the host's clouds.

use super::prepared;
use crate::cloud::{Cloud, Narrowed};
use crate::error::{Result, ensure};
use crate::solve::limits;
use cloudgap_core::gallery::{Error, Gallery, MAX_POINTS, Match, Options, Settings};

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
            Options: "ask for 1 to {MAX_TOP} matches; `matrix` gives all distances"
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
        let margin = Margin::new(self.gallery.settings(), self.options, query, &narrowed);
        let (query, limit) = (narrowed.view()?, MAX_POINTS);
        ensure!(
            query.count() <= limit,
            Error::TooMany {
                points: query.count(),
                limit
            }
        );
        let options = margin.options();
        let sizes = self.gallery.sizes(query.count(), &options, self.top);
        let mut matches = vec![Match::EMPTY; self.top];
        let mut memory = vec![0; limits::words(sizes.words(), sizes.fast_words())];
        let found = (self.gallery.local()).search(query, &options, &mut matches, &mut memory)?;
        let answer = Answer {
            matches: found.matches.to_vec(),
            solves: found.solves,
            proven: found.proven,
            decided: found.decided,
            unfamiliar: found.unfamiliar,
        };
        Ok(margin.cover(answer))
    }
}

/// How far the points that are searched for may be from the query itself.
pub struct Margin {
    options: Options,
    rounding: f32,
    /// For a mesh.
    sampling: f32,
}

impl Margin {
    /// For a `query` that is searched for as the points `sent`.
    pub fn new(settings: &Settings, options: Options, query: &Cloud, sent: &Narrowed) -> Self {
        let sampling = query.sampling_error(&settings.recipe, settings.metric, options.solve.share);
        Self {
            options,
            rounding: sent.rounding as f32,
            sampling: sampling as f32,
        }
    }

    /// The options, with a threshold beyond which a reference is too far from the mesh itself.
    pub fn options(&self) -> Options {
        let threshold = self.options.threshold.map(|limit| limit + self.sampling);
        Options {
            threshold,
            ..self.options
        }
    }

    /// What holds for the query itself.
    pub fn cover<'a>(&self, mut answer: Answer<'a>) -> Answer<'a> {
        let moved = self.rounding + self.sampling;
        for found in answer.matches.iter_mut().filter(|_| moved > 0.0) {
            found.bounds = found.bounds.widened(moved);
        }
        if self.sampling > 0.0 && !answer.matches.is_empty() {
            let limit = self.options.threshold.unwrap_or(f32::INFINITY);
            answer.matches.retain(|found| found.distance <= limit);
            (answer.matches.iter_mut()).for_each(|found| found.converged = false);
            answer.decided &= !answer.matches.is_empty();
            answer.proven = false;
        }
        answer
    }
}
