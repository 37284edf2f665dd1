//! Ranking references without their points.
//!
//! A first pass scores every reference by the gap between the means and the embeddings, in
//! integers, and keeps a shortlist. The network's head, which costs eighty times more, orders that.

use super::copy::Origin;
use super::reference::field;
use super::write::sketch_words;
use super::{Error, Gallery, Reference, log};
use crate::cloud::Moments;
use crate::kernel::math;
use crate::memory::{Arena, words_for};
use crate::productnet::{Estimate, Packed, ProductNet, Shape, Sketch};

/// A score's bits, which order as scores do; the word that the reference starts at; and the turn.
pub(super) type Candidate = [u32; 3];

/// Puts `item` in order among the first `len` of `list`, whose last falls off when it is full.
#[inline(always)]
pub(super) fn insert<T: Copy>(
    list: &mut [T],
    len: &mut usize,
    item: T,
    precedes: impl Fn(&T, &T) -> bool,
) {
    if *len < list.len() {
        *len += 1;
    } else if !list.last().is_some_and(|last| precedes(&item, last)) {
        return;
    }
    let mut places = list.get_mut(..*len).unwrap_or_default().iter_mut().rev();
    let Some(mut free) = places.next() else {
        return;
    };
    for place in places.take_while(|place| precedes(&item, place)) {
        *free = *place;
        free = place;
    }
    *free = item;
}

/// The square of a rough distance that needs no model.
#[inline(always)]
fn moments_score(a: Moments, b: Moments) -> f32 {
    let radii = a.spread.radius - b.spread.radius;
    gap_squared(a.mean, b.mean) + radii * radii
}

#[inline(always)]
fn gap_squared(a: &[f32], b: &[f32]) -> f32 {
    let add = |sum: f32, (a, b): (&f32, &f32)| sum + (a - b) * (a - b);
    // The arms are alike, but the first two know their length, and so unroll.
    match (a, b) {
        ([_, _], [_, _]) => a.iter().zip(b).fold(0.0, add),
        ([_, _, _], [_, _, _]) => a.iter().zip(b).fold(0.0, add),
        _ => a.iter().zip(b).fold(0.0, add),
    }
}

/// The squared distance between two embeddings, from their squared lengths and their dot product.
#[inline(always)]
fn shapes_squared(
    (query, squares): (&Packed, f32),
    (stored, reference): (&Packed, &Reference),
) -> f32 {
    let lengths = squares + reference.float(field::SQUARES);
    math::max(lengths - 2.0 * query.dot(stored), 0.0)
}

/// Adds a candidate if it is good enough, and gives the score that the next one must be under.
#[inline(never)]
fn offer(list: &mut [Candidate], len: &mut usize, candidate: Candidate) -> u32 {
    insert(list, len, candidate, |a, b| a[0] < b[0]);
    let worst = list.last().filter(|_| *len == list.len());
    worst.map_or(u32::MAX, |worst| worst[0])
}

/// The query's packed sketch at each turn.
pub(super) struct Screen<'w, 'n> {
    pub net: &'n ProductNet<'n>,
    /// What the network said of the pair that the first pass ranked best.
    pub unfamiliar: bool,
    /// For each turn, its embedding's squared length and then its sketch.
    turns: &'w mut [u32],
    scores: &'w mut [f32],
    /// Room for two unpacked sketches.
    values: [&'w mut [f32]; 2],
}

impl<'w, 'n> Screen<'w, 'n> {
    pub const fn words(shape: Shape, turns: usize) -> usize {
        let packed = words_for::<u32>(
            sketch_words(Some(shape))
                .saturating_add(1)
                .saturating_mul(turns),
        );
        let values = words_for::<f32>(shape.sketch_len).saturating_mul(2);
        packed
            .saturating_add(words_for::<f32>(turns))
            .saturating_add(values)
    }

    pub fn new(net: &'n ProductNet<'n>, turns: usize, arena: &mut Arena<'w>) -> Self {
        let shape = net.shape();
        Self {
            net,
            unfamiliar: false,
            turns: arena.take((sketch_words(Some(shape)) + 1) * turns),
            scores: arena.take(turns),
            values: [arena.take(shape.sketch_len), arena.take(shape.sketch_len)],
        }
    }

    fn stride(&self) -> usize {
        sketch_words(Some(self.net.shape())).saturating_add(1)
    }

    pub fn set(&mut self, turn: usize, sketch: &Sketch<&[f32]>) -> Result<(), Error> {
        let start = turn * self.stride();
        if let Some([squares, packed @ ..]) = self.turns.get_mut(start..) {
            self.net
                .pack(sketch, bytemuck::must_cast_slice_mut(packed))?;
            *squares = self.net.packing().squares(packed).to_bits();
        }
        Ok(())
    }

    /// Measures the first turn's sketch from `origin`.
    pub fn shift(&mut self, origin: Origin) {
        let packed = self.turns.get_mut(1..).unwrap_or_default();
        if !origin.is_zero() {
            origin.subtract_from(self.net.packing().mean_mut(packed));
        }
    }

    /// The first turn's mean.
    pub fn mean(&self) -> &[f32] {
        let packed = self
            .net
            .packing()
            .read(self.turns.get(1..).unwrap_or_default());
        packed.map_or(&[], |packed| packed.mean)
    }

    /// Fills `list` with the best references, best first. A reference can appear at several turns,
    /// if each beats its neighbours: a corridor looks much the same from both ends.
    #[inline(never)]
    pub fn shortlist<'l>(
        &mut self,
        gallery: &Gallery,
        list: &'l mut [Candidate],
    ) -> Result<&'l [Candidate], Error> {
        let len = match self.scores.len() {
            1 => self.scan(gallery, list),
            _ => self.scan_turns(gallery, list),
        };
        let len = len.ok_or(Error::OtherModel)?;
        let list = list.get_mut(..len).unwrap_or_default();
        for mut sorted in 0..len {
            let [_, at, turn] = list.get(sorted).copied().unwrap_or_default();
            let estimate = self.estimate(&gallery.reference_at(at)?, turn)?;
            self.unfamiliar |= sorted == 0 && estimate.unfamiliar;
            offer(list, &mut sorted, [estimate.value.to_bits(), at, turn]);
        }
        Ok(list)
    }

    /// The first pass for a query at one turn.
    #[inline(never)]
    fn scan(&self, gallery: &Gallery, list: &mut [Candidate]) -> Option<usize> {
        let (packing, mut len) = (self.net.packing(), 0);
        let (&squares, packed) = self.turns.split_first()?;
        let (query, squares) = (packing.read(packed)?, f32::from_bits(squares));
        // The score to beat, once the list is full.
        let mut bar = u32::MAX;
        for (at, reference) in gallery.located() {
            let stored = packing.read(reference.sketch)?;
            let gap = gap_squared(query.mean, stored.mean);
            if gap.to_bits() >= bar {
                continue;
            }
            let score = gap + shapes_squared((&query, squares), (&stored, &reference));
            if score.to_bits() < bar {
                bar = offer(list, &mut len, [score.to_bits(), at as u32, 0]);
            }
        }
        Some(len)
    }

    /// The first pass for a query at several turns.
    #[inline(never)]
    fn scan_turns(&mut self, gallery: &Gallery, list: &mut [Candidate]) -> Option<usize> {
        let (packing, stride, mut len) = (self.net.packing(), self.stride(), 0);
        for (at, reference) in gallery.located() {
            let stored = packing.read(reference.sketch)?;
            for (score, turn) in self.scores.iter_mut().zip(self.turns.chunks_exact(stride)) {
                let (&squares, packed) = turn.split_first()?;
                let query = packing.read(packed)?;
                *score = gap_squared(query.mean, stored.mean)
                    + shapes_squared((&query, f32::from_bits(squares)), (&stored, &reference));
            }
            let (first, mut before, mut offered) =
                (self.scores.first()?, self.scores.last()?, false);
            for (turn, score) in self.scores.iter().enumerate() {
                let is_dip = score < before && score <= self.scores.get(turn + 1).unwrap_or(first);
                // A round cloud has no dip.
                if is_dip || (!offered && turn + 1 == self.scores.len()) {
                    offer(list, &mut len, [score.to_bits(), at as u32, turn as u32]);
                    offered = true;
                }
                before = score;
            }
        }
        Some(len)
    }

    #[inline(never)]
    fn estimate(&mut self, reference: &Reference, turn: u32) -> Result<Estimate, Error> {
        let (net, start) = (self.net, turn as usize * self.stride() + 1);
        let bytes = |words| {
            let bytes: &[u8] = bytemuck::must_cast_slice(words);
            bytes.get(..net.shape().packed_bytes()).unwrap_or_default()
        };
        let [query, stored] = &mut self.values;
        let query = net.unpack_in(
            &mut **query,
            bytes(self.turns.get(start..).unwrap_or_default()),
        )?;
        let stored = net.unpack_in(&mut **stored, bytes(reference.sketch))?;
        Ok(net.distance(&query, &stored)?)
    }
}

impl<'a> Gallery<'a> {
    /// The shortlist of a gallery with no model.
    #[inline(never)]
    pub(super) fn shortlist_by_moments<'l>(
        &self,
        query: Moments,
        list: &'l mut [Candidate],
    ) -> &'l [Candidate] {
        let mut len = 0;
        for (at, reference) in self.located() {
            let score = math::sqrt(moments_score(query, reference.moments()));
            offer(list, &mut len, [score.to_bits(), at as u32, 0]);
        }
        list.get(..len).unwrap_or_default()
    }

    pub(super) fn reference_at(&self, at: u32) -> Result<Reference<'a>, Error> {
        let record = log::record_at(self.words, at as usize);
        record.and_then(Reference::new).ok_or(Error::Corrupt)
    }
}
