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

/// A score's bits, which order as scores do; the word that the reference starts at; and the yaw step.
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

/// The query's packed sketch at each yaw step.
pub(super) struct Screen<'w, 'n> {
    pub net: &'n ProductNet<'n>,
    /// What the network said of the pair that the first pass ranked best.
    pub unfamiliar: bool,
    /// For each yaw step, its embedding's squared length and then its sketch.
    sketches: &'w mut [u32],
    scores: &'w mut [f32],
    /// Room for two unpacked sketches.
    values: [&'w mut [f32]; 2],
}

impl<'w, 'n> Screen<'w, 'n> {
    pub const fn words(shape: Shape, steps: usize) -> usize {
        let stride = sketch_words(Some(shape)).saturating_add(1);
        let packed = words_for::<u32>(stride.saturating_mul(steps));
        let values = words_for::<f32>(shape.sketch_len).saturating_mul(2);
        (packed.saturating_add(words_for::<f32>(steps))).saturating_add(values)
    }

    pub fn new(net: &'n ProductNet<'n>, steps: usize, arena: &mut Arena<'w>) -> Self {
        let shape = net.shape();
        Self {
            net,
            unfamiliar: false,
            sketches: arena.take((sketch_words(Some(shape)) + 1) * steps),
            scores: arena.take(steps),
            values: [arena.take(shape.sketch_len), arena.take(shape.sketch_len)],
        }
    }

    fn stride(&self) -> usize {
        sketch_words(Some(self.net.shape())).saturating_add(1)
    }

    pub fn set(&mut self, step: usize, sketch: &Sketch<&[f32]>) -> Result<(), Error> {
        let start = step * self.stride();
        if let Some([squares, packed @ ..]) = self.sketches.get_mut(start..) {
            self.net
                .pack(sketch, bytemuck::must_cast_slice_mut(packed))?;
            *squares = self.net.packing().squares(packed).to_bits();
        }
        Ok(())
    }

    /// Measures the first step's sketch from `origin`.
    pub fn shift(&mut self, origin: Origin) {
        let packed = self.sketches.get_mut(1..).unwrap_or_default();
        if !origin.is_zero() {
            origin.subtract_from(self.net.packing().mean_mut(packed));
        }
    }

    /// The first step's mean.
    pub fn mean(&self) -> &[f32] {
        let packed = self.sketches.get(1..).unwrap_or_default();
        (self.net.packing().read(packed)).map_or(&[], |packed| packed.mean)
    }

    /// Fills `list` with the best references, best first. A reference can appear at several angles,
    /// if each beats its neighbours: a corridor looks much the same from both ends.
    #[inline(never)]
    pub fn shortlist<'l>(
        &mut self,
        gallery: &Gallery,
        list: &'l mut [Candidate],
    ) -> Result<&'l [Candidate], Error> {
        let len = match self.scores.len() {
            1 => self.scan(gallery, list),
            _ => self.scan_yaws(gallery, list),
        };
        let len = len.ok_or(Error::OtherModel)?;
        let list = list.get_mut(..len).unwrap_or_default();
        for mut sorted in 0..len {
            let [_, at, step] = list.get(sorted).copied().unwrap_or_default();
            let estimate = self.estimate(&gallery.reference_at(at)?, step)?;
            self.unfamiliar |= sorted == 0 && estimate.unfamiliar;
            offer(list, &mut sorted, [estimate.value.to_bits(), at, step]);
        }
        Ok(list)
    }

    /// The first pass for a query at one angle.
    #[inline(never)]
    fn scan(&self, gallery: &Gallery, list: &mut [Candidate]) -> Option<usize> {
        let (packing, mut len) = (self.net.packing(), 0);
        let (&squares, packed) = self.sketches.split_first()?;
        let (query, squares) = (packing.read(packed)?, f32::from_bits(squares));
        // The score to beat, once the list is full.
        let mut cutoff = u32::MAX;
        for (at, reference) in gallery.located() {
            let stored = packing.read(reference.sketch)?;
            let gap = gap_squared(query.mean, stored.mean);
            if gap.to_bits() >= cutoff {
                continue;
            }
            let score = gap + shapes_squared((&query, squares), (&stored, &reference));
            if score.to_bits() < cutoff {
                cutoff = offer(list, &mut len, [score.to_bits(), at as u32, 0]);
            }
        }
        Some(len)
    }

    /// The first pass for a query at several angles.
    #[inline(never)]
    fn scan_yaws(&mut self, gallery: &Gallery, list: &mut [Candidate]) -> Option<usize> {
        let (packing, stride, mut len) = (self.net.packing(), self.stride(), 0);
        for (at, reference) in gallery.located() {
            let stored = packing.read(reference.sketch)?;
            let sketches = self.sketches.chunks_exact(stride);
            for (score, sketch) in self.scores.iter_mut().zip(sketches) {
                let (&squares, packed) = sketch.split_first()?;
                let query = packing.read(packed)?;
                *score = gap_squared(query.mean, stored.mean)
                    + shapes_squared((&query, f32::from_bits(squares)), (&stored, &reference));
            }
            let (first, mut before, mut offered) =
                (self.scores.first()?, self.scores.last()?, false);
            for (step, score) in self.scores.iter().enumerate() {
                let is_minimum =
                    score < before && score <= self.scores.get(step + 1).unwrap_or(first);
                // A round cloud has no local minimum.
                if is_minimum || (!offered && step + 1 == self.scores.len()) {
                    offer(list, &mut len, [score.to_bits(), at as u32, step as u32]);
                    offered = true;
                }
                before = score;
            }
        }
        Some(len)
    }

    #[inline(never)]
    fn estimate(&mut self, reference: &Reference, step: u32) -> Result<Estimate, Error> {
        let (net, start) = (self.net, step as usize * self.stride() + 1);
        let bytes = |words| {
            let bytes: &[u8] = bytemuck::must_cast_slice(words);
            bytes.get(..net.shape().packed_bytes()).unwrap_or_default()
        };
        let [query, stored] = &mut self.values;
        let packed = self.sketches.get(start..).unwrap_or_default();
        let query = net.unpack_in(&mut **query, bytes(packed))?;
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
