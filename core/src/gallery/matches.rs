//! What a search finds.

use super::Reference;
use super::screen::insert;
use crate::Bounds;

/// A reference that is near the query.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Match<'a> {
    /// Its [`index`](super::Reference::index).
    pub index: u32,
    /// Its label.
    pub label: &'a str,
    /// The distance from the query. It lies within `bounds`.
    pub distance: f32,
    /// Proven to hold the distance to the cloud that was enrolled, its `i16` rounding included.
    pub bounds: Bounds,
    /// Whether `bounds` meet the tolerance, apart from rounding that is small relative to the
    /// reference's size. If not, `distance` is an estimate.
    pub converged: bool,
    /// The rotation of the query at which the distance holds, in radians.
    pub yaw: f32,
}

impl Match<'_> {
    /// Fills a buffer for matches.
    pub const EMPTY: Self = Self {
        index: 0,
        label: "",
        distance: 0.0,
        bounds: Bounds {
            lower: 0.0,
            upper: 0.0,
        },
        converged: false,
        yaw: 0.0,
    };
}

/// A search's answer.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Found<'m, 'a> {
    /// Nearest first. Empty for "none of these", if the search is `decided`.
    pub matches: &'m [Match<'a>],
    /// The references that a solver was started on.
    pub solves: u32,
    /// Whether every other reference is proven to be no nearer, up to the tolerance and rounding.
    pub proven: bool,
    /// Whether the search reached its answer. If not, a budget ran out or rounding leaves it open, and
    /// no match does not mean "none of these". It differs from `proven` only for a yaw search's matches.
    pub decided: bool,
    /// Whether the search is undecided, and the clouds are unlike those that the network was trained on.
    pub unfamiliar: bool,
}

/// A match that has not converged.
pub(super) fn estimated<'a>(
    reference: &Reference<'a>,
    distance: f32,
    bounds: Bounds,
    yaw: f32,
) -> Match<'a> {
    Match {
        index: reference.index(),
        label: reference.label(),
        distance: bounds.clamp(distance),
        bounds,
        converged: false,
        yaw,
    }
}

/// The matches so far, nearest first.
pub(super) struct Best<'m, 'a> {
    matches: &'m mut [Match<'a>],
    len: usize,
    threshold: Option<f32>,
}

impl<'m, 'a> Best<'m, 'a> {
    pub fn new(matches: &'m mut [Match<'a>], threshold: Option<f32>) -> Self {
        Self {
            matches,
            len: 0,
            threshold,
        }
    }

    pub fn held(&self) -> &[Match<'a>] {
        self.matches.get(..self.len).unwrap_or_default()
    }

    pub fn is_full(&self) -> bool {
        self.len == self.matches.len()
    }

    /// The distance that a reference must be within to get in.
    pub fn limit(&self) -> Option<f32> {
        match self.is_full() {
            true => Some(self.matches.last().map_or(0.0, |last| last.distance)),
            false => self.threshold,
        }
    }

    pub fn rules_out(&self, distance: f32) -> bool {
        self.limit().is_some_and(|limit| distance > limit)
    }

    #[inline(never)]
    pub fn offer(&mut self, new: Match<'a>) {
        let precedes = |a: &Match, b: &Match| (a.distance, a.index) < (b.distance, b.index);
        if self.threshold.is_some_and(|limit| new.distance > limit) {
            return;
        }
        let held = self.matches.get_mut(..self.len).unwrap_or_default();
        // A reference that was found at another yaw keeps the smaller distance, but an estimate
        // never replaces a solved distance.
        match held.iter().position(|old| old.index == new.index) {
            Some(place) if !new.converged && held.get(place).is_some_and(|old| old.converged) => {}
            Some(place) => {
                let front = held.get_mut(..=place).unwrap_or_default();
                insert(front, &mut (place + 1), new, precedes);
            }
            None => insert(self.matches, &mut self.len, new, precedes),
        }
    }

    pub fn into_matches(self) -> &'m [Match<'a>] {
        self.matches.get(..self.len).unwrap_or_default()
    }
}
