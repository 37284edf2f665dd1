//! One stretch of RAM, shared out as requests come: a monitor's sliding window, cloud A, cloud B,
//! and then the workspace.

use super::refusal::{Refusal, need};
use crate::cloud::{self, Cloud};
use crate::memory::{Word, copy};
use crate::prepare::Points;
use crate::transport::Side;

const VALUES_A_WORD: usize = size_of::<Word>() / size_of::<f32>();

#[derive(Debug)]
pub struct Memory<'a> {
    words: &'a mut [Word],
    window_words: usize,
    clouds: [Option<Held>; 2],
}

/// A cloud that arrives in chunks.
#[derive(Clone, Copy, Debug)]
struct Held {
    dims: usize,
    coordinates: usize,
    /// Coordinates and weights together.
    values: usize,
    arrived_bytes: usize,
}

impl<'a> Memory<'a> {
    pub fn new(words: &'a mut [Word]) -> Self {
        Self {
            words,
            window_words: 0,
            clouds: [None; 2],
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.words)
    }

    /// Forgets the clouds, and lends all but the window.
    pub fn clear(&mut self) -> &mut [Word] {
        self.clouds = [None; 2];
        self.words.get_mut(self.window_words..).unwrap_or_default()
    }

    /// Forgets everything, and sets aside a window of so many values.
    pub fn set_window(&mut self, values: usize) {
        self.window_words = values.div_ceil(VALUES_A_WORD).min(self.words.len());
        self.clear();
    }

    pub fn begin(
        &mut self,
        side: Side,
        points: usize,
        dims: usize,
        weighted: bool,
    ) -> Result<(), Refusal> {
        // After a failure, the side's last cloud must not stand in for this one.
        self.clouds = [self.clouds[0].filter(|_| side == Side::B), None];
        let taken = match side {
            Side::A => self.window_words,
            Side::B => self.window_words + whole(self.clouds[0])?.words(),
        };
        let per_point = dims.saturating_add(weighted.into());
        let room = (self.words.len().saturating_sub(taken) * VALUES_A_WORD).checked_div(per_point);
        let room = room.ok_or(cloud::Error::Dims { dims })?;
        if points > room {
            return Err(Refusal::TooMany { points, room });
        }
        self.clouds[usize::from(side == Side::B)] = Some(Held {
            dims,
            coordinates: points * dims,
            values: points * per_point,
            arrived_bytes: 0,
        });
        Ok(())
    }

    /// Takes the next bytes of the cloud that was begun last.
    pub fn put(&mut self, offset: usize, bytes: &[u8]) -> Result<(), Refusal> {
        let (start, held) = match &mut self.clouds {
            [Some(a), Some(b)] => (self.window_words + a.words(), b),
            [Some(a), None] => (self.window_words, a),
            _ => return Err(Refusal::NoCloud),
        };
        let end = offset.saturating_add(bytes.len());
        let follows = offset == held.arrived_bytes && end <= held.values * size_of::<f32>();
        let cloud = self.words.get_mut(start..).unwrap_or_default();
        let places = bytemuck::must_cast_slice_mut::<_, u8>(cloud).get_mut(offset..end);
        let places = places.filter(|_| follows).ok_or(Refusal::OutOfOrder)?;
        copy(bytes, places);
        held.arrived_bytes = end;
        Ok(())
    }

    /// Both clouds, and the workspace.
    #[inline(never)]
    pub fn pair(&mut self) -> Result<([Cloud<'_>; 2], &mut [Word]), Refusal> {
        let mut rest = self.words.get_mut(self.window_words..).unwrap_or_default();
        let a = whole(self.clouds[0])?.split_off(&mut rest)?;
        let b = whole(self.clouds[1])?.split_off(&mut rest)?;
        Ok(([a.into_cloud()?, b.into_cloud()?], rest))
    }

    /// The window's storage, cloud A and the workspace. A recipe changes A, so it is forgotten.
    #[inline(never)]
    pub fn take(&mut self) -> Result<(&mut [f32], Points<'_>, &mut [Word]), Refusal> {
        let [a, _] = core::mem::take(&mut self.clouds);
        let mut workspace = &mut *self.words;
        let window = split_off(&mut workspace, self.window_words)?;
        Ok((window, whole(a)?.split_off(&mut workspace)?, workspace))
    }
}

impl Held {
    fn words(self) -> usize {
        self.values.div_ceil(VALUES_A_WORD)
    }

    fn split_off<'m>(self, memory: &mut &'m mut [Word]) -> Result<Points<'m>, Refusal> {
        let values = split_off(memory, self.words())?.get_mut(..self.values);
        let parts = values.and_then(|values| values.split_at_mut_checked(self.coordinates));
        let (coordinates, weights) = parts.ok_or(Refusal::NoCloud)?;
        let points = Points::from_flat(coordinates, self.dims)?;
        Ok(match weights {
            [] => points,
            weights => points.with_weights(weights)?,
        })
    }
}

fn whole(cloud: Option<Held>) -> Result<Held, Refusal> {
    let is_whole = |held: &Held| held.arrived_bytes == held.values * size_of::<f32>();
    cloud.filter(is_whole).ok_or(Refusal::NoCloud)
}

/// Takes room for so many values from the front of `memory`.
pub fn values<'m>(memory: &mut &'m mut [Word], len: usize) -> Result<&'m mut [f32], Refusal> {
    split_off(memory, len.div_ceil(VALUES_A_WORD))
}

fn split_off<'m>(memory: &mut &'m mut [Word], words: usize) -> Result<&'m mut [f32], Refusal> {
    need(words, memory)?;
    let front = memory.split_off_mut(..words).unwrap_or_default();
    Ok(bytemuck::must_cast_slice_mut(front))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes(values: &[f32]) -> &[u8] {
        bytemuck::cast_slice(values)
    }

    #[test]
    fn chunks_may_not_skip_repeat_or_overrun() {
        let mut words = [0; 4];
        let mut memory = Memory::new(&mut words);
        assert_eq!(memory.put(0, &[]), Err(Refusal::NoCloud));
        memory.begin(Side::A, 2, 2, true).unwrap();
        memory.put(0, bytes(&[1.0, 2.0, 3.0])).unwrap();
        for (offset, len) in [(0, 4), (16, 4), (12, 16), (usize::MAX, 4)] {
            let refusal = memory.put(offset, &[0; 16][..len]);
            assert_eq!(refusal, Err(Refusal::OutOfOrder));
        }
        memory.put(12, bytes(&[4.0, 0.25, 0.75])).unwrap();
        let (_, points, workspace) = memory.take().unwrap();
        let points = points.cloud().unwrap().points();
        let points: Vec<_> = points.map(|p| (p.coordinates, p.weight)).collect();
        assert_eq!(points, [(&[1.0, 2.0][..], 0.25), (&[3.0, 4.0][..], 0.75)]);
        assert_eq!(workspace.len(), 1);
        assert_eq!(memory.take().err(), Some(Refusal::NoCloud));
    }

    #[test]
    fn a_cloud_that_does_not_fit_is_refused_and_the_last_is_forgotten() {
        let mut words = [0; 5];
        let mut memory = Memory::new(&mut words);
        memory.set_window(1);
        for side in [Side::A, Side::B] {
            memory.begin(side, 1, 3, false).unwrap();
            assert_eq!(memory.pair().err(), Some(Refusal::NoCloud));
            memory.put(0, &[0; 12]).unwrap();
        }
        assert!(memory.pair().unwrap().1.is_empty());
        let (points, room) = (2, 1);
        let refusal = memory.begin(Side::B, 2, 2, true);
        assert_eq!(refusal, Err(Refusal::TooMany { points, room }));
        assert_eq!(memory.pair().err(), Some(Refusal::NoCloud));
        assert!(memory.begin(Side::A, usize::MAX, usize::MAX, true).is_err());
        assert!(memory.begin(Side::A, 1, 0, false).is_err());
    }
}
