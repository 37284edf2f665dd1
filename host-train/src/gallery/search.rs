//! Searching a gallery for the host's clouds.

use super::{GalleryFile, Note, SearchOptions, prepared};
use crate::cloud::{Cloud, Narrowed};
use crate::error::{Context, Result, ensure};
use crate::solve::limits;
use cloudgap_core::gallery::{Error, Gallery, MAX_POINTS, Match, Options, Settings};
use cloudgap_core::productnet::{ProductNet, builtin};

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
#[non_exhaustive]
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
    /// For a file that has references. One that does not carry its model is screened by the one in
    /// `options`, or by the built-in one if that made its sketches.
    pub fn with_options(file: &'a GalleryFile, options: &'a SearchOptions) -> Result<Self> {
        let mut gallery = file.gallery();
        let (metric, dims) = (gallery.settings().metric, gallery.settings().dims.into());
        if let Some(model) = &options.model {
            let advice = "`cloudgap enrol -o GALLERY --model FILE` changes a gallery's model";
            gallery = gallery.with_model(model.productnet()?).context(advice)?;
        } else if let Some(bytes) = builtin::find(metric, dims).filter(|_| lacks_model(&gallery)) {
            gallery = (gallery.with_model(ProductNet::from_bytes(bytes)?)).unwrap_or(gallery);
        }
        ensure!(!gallery.is_empty(), Empty: "the gallery has no references: enrol some");
        let resolved = options.resolve(gallery.options(), metric)?;
        Self::new(gallery, resolved, options.top)
    }

    /// For the `top` nearest references, with the core's options.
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

    /// The gallery, with the model that screens it.
    pub fn gallery(&self) -> &Gallery<'a> {
        &self.gallery
    }

    /// A note if searches are slower than they need be.
    pub fn note(&self) -> Option<Note> {
        lacks_model(&self.gallery).then_some(Note::MissingModel)
    }

    /// After an undecided search, a note of any references that no budget would decide.
    pub fn explain_undecided(&self) -> Result<Option<Note>> {
        let dims = usize::from(self.gallery.settings().dims);
        let (mut points, mut coarse) = (vec![0.0; self.gallery.most_points() * dims], Vec::new());
        for reference in self.gallery.references() {
            if reference.is_coarse(&mut points)? {
                coarse.push(reference.index());
            }
        }
        Ok((!coarse.is_empty()).then_some(Note::Coarse(coarse)))
    }

    /// Preprocesses a query as the references were, and searches for it.
    pub fn search(&self, query: &Cloud) -> Result<Answer<'a>> {
        let narrowed = prepared(&self.gallery.header(), query)?;
        let margin = Margin::new(self.gallery.settings(), self.options, query, &narrowed);
        let (query, limit) = (narrowed.view()?, MAX_POINTS);
        let points = query.count();
        ensure!(points <= limit, Error::TooMany { points, limit });
        let options = margin.options();
        let sizes = self.gallery.sizes(points, &options, self.top);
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

fn lacks_model(gallery: &Gallery) -> bool {
    gallery.net().is_none() && gallery.header().model.is_some()
}

/// How far the points that are searched for may be from the query itself.
pub(super) struct Margin {
    options: Options,
    rounding: f32,
    /// The error from sampling a mesh.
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

    /// Widens an answer for the points that were searched for, so that it holds for the query.
    pub fn cover<'a>(&self, mut answer: Answer<'a>) -> Answer<'a> {
        let moved = self.rounding + self.sampling;
        for found in answer.matches.iter_mut().filter(|_| moved > 0.0) {
            found.bounds = found.bounds.widened(moved);
        }
        if self.sampling > 0.0 && !answer.matches.is_empty() {
            let limit = self.options.threshold.unwrap_or(f32::INFINITY);
            answer.matches.retain(|found| found.distance <= limit);
            (answer.matches.iter_mut()).for_each(|found| found.converged = false);
            let is_within = |found: &Match| found.bounds.upper <= limit;
            answer.decided &= answer.matches.iter().any(is_within);
            answer.proven = false;
        }
        answer
    }
}
