//! The latest points of a stream, as a frame.

use super::Error;
use crate::cloud;
use crate::memory::copy;
use crate::prepare::{self, Points};
use core::num::NonZeroUsize;

/// A sliding window: the latest points of a stream of readings, or of frames too sparse to compare
/// alone. It holds counts only, and is given the same storage at each call.
///
/// ```
/// use cloudgap_core::{monitor::Window, prepare::Points};
///
/// let (mut window, mut storage) = (Window::new(3), [0.0; Window::storage_len(3, 1)]);
/// assert!(window.slide(&Points::new(&mut [[1.0], [2.0]])?, &mut storage)?.is_none());
/// let frame = window.slide(&Points::new(&mut [[3.0], [4.0]])?, &mut storage)?;
/// assert_eq!(frame.unwrap().coordinates(), [2.0, 3.0, 4.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Window {
    points: NonZeroUsize,
    /// That of the points held, once there are any.
    dims: usize,
    held: usize,
    /// The row that the next point takes.
    next: usize,
}

impl Window {
    /// The values that its storage takes: the points, then the copy that is given as a frame.
    pub const fn storage_len(points: usize, dims: usize) -> usize {
        points.saturating_mul(dims).saturating_mul(2)
    }

    /// An empty window of `points`, or of one if that is 0.
    pub const fn new(points: usize) -> Self {
        Self {
            points: match NonZeroUsize::new(points) {
                Some(points) => points,
                None => NonZeroUsize::MIN,
            },
            dims: 0,
            held: 0,
            next: 0,
        }
    }

    /// Forgets every point. Do so after taking a reference, so that no frame shares its points.
    pub fn clear(&mut self) {
        (self.held, self.next) = (0, 0);
    }

    /// Takes in the valid points of `readings`, and gives the window, oldest first, once it is
    /// full. Readings with no such point give an empty frame, so that a blind sensor is noticed.
    #[inline(never)]
    pub fn slide<'s>(
        &mut self,
        readings: &Points,
        storage: &'s mut [f32],
    ) -> Result<Option<Points<'s>>, Error> {
        let (dims, points) = (readings.dims(), self.points.get());
        let zeros_are_missing = readings.zeros_are_missing();
        let readings = match readings.cloud() {
            Err(cloud::Error::Empty) => return Ok(Some(Points::from_flat(&mut [], dims)?)),
            readings => readings?,
        };
        if readings.is_weighted() {
            return Err(Error::Weighted);
        }
        if self.held > 0 && dims != self.dims {
            let (frame, monitor) = (dims, self.dims);
            return Err(Error::Dims { frame, monitor });
        }
        let (needed, given) = (Self::storage_len(points, dims), storage.len());
        let halves =
            (storage.get_mut(..needed)).and_then(|all| all.split_at_mut_checked(needed / 2));
        let (ring, frame) = halves.ok_or(Error::Room { needed, given })?;
        self.dims = dims;
        let mut is_blind = true;
        for point in readings.points() {
            if zeros_are_missing && prepare::is_zero(point.coordinates) {
                continue;
            }
            is_blind = false;
            let place = ring.get_mut(self.next * dims..).unwrap_or_default();
            copy(point.coordinates, place);
            self.next = (self.next + 1) % self.points;
            self.held = points.min(self.held + 1);
        }
        if is_blind {
            return Ok(Some(Points::from_flat(&mut [], dims)?));
        }
        if self.held < points {
            return Ok(None);
        }
        let (newer, older) = ring.split_at_checked(self.next * dims).unwrap_or_default();
        copy(older, frame);
        copy(newer, frame.get_mut(older.len()..).unwrap_or_default());
        Ok(Some(Points::from_flat(frame, dims)?.keep_zeros()))
    }
}
