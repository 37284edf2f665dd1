//! Sketching points as they arrive, without keeping them.

use super::shape::Scratch;
use super::{Error, Frame, INLINE_SKETCH, ProductNet, Sketch};
use crate::cloud::{self, Cloud, Spread};
use crate::kernel::math::{self, ROUNDOFF};
use crate::memory::Word;

/// The moments count in steps of this share of the frame's scale, up to 2048 scales out.
const STEPS: f32 = (1 << 20) as f32;

/// Running sums of equally weighted points, for a network with a fixed frame.
///
/// Points can be added and removed in any batches, which gives a sliding window. The sums are
/// integers, so on the quantised path a window never drifts. On the `f32` path, that holds where
/// points are removed in the batches that they were added in.
#[derive(Debug)]
pub struct Stream<'a> {
    net: ProductNet<'a>,
    /// Steps in a unit of length.
    gain: f32,
    scratch: Scratch<'a>,
    totals: &'a mut [i64],
    mass: i64,
    count: u64,
    /// Each axis's sum of steps from the centre, and the sum of all their squares.
    first: &'a mut [i64],
    second: i128,
}

impl<'a> Stream<'a> {
    /// The memory that a stream needs on top of [`workspace_words`](super::Shape::workspace_words).
    pub const fn extra_words(shape: &super::Shape) -> usize {
        shape.pooled
    }

    /// An empty stream in `memory`, which holds the network's workspace and
    /// [`extra_words`](Self::extra_words).
    pub fn new(net: ProductNet<'a>, memory: &'a mut [Word]) -> Result<Self, Error> {
        let Frame::Fixed { scale } = net.settings.frame else {
            return Err(Error::OwnFrame);
        };
        if super::pools_by_max(net.settings.metric) {
            return Err(Error::MaxPooled);
        }
        let extra = Self::extra_words(&net.shape);
        let needed = net.shape.workspace_words().saturating_add(extra);
        let given = memory.len();
        let memory = (memory.get_mut(..needed)).and_then(|all| all.split_at_mut_checked(extra));
        let (totals, workspace) = memory.ok_or(crate::memory::TooSmall { needed, given })?;
        let (scratch, spare) = net.shape.split_workspace(workspace)?;
        let mut stream = Self {
            net,
            gain: STEPS / scale,
            scratch,
            totals: bytemuck::must_cast_slice_mut(totals),
            mass: 0,
            count: 0,
            first: bytemuck::must_cast_slice_mut(
                spare.get_mut(..net.shape.dims).unwrap_or_default(),
            ),
            second: 0,
        };
        stream.clear();
        Ok(stream)
    }

    /// Forgets every point.
    pub fn clear(&mut self) {
        self.totals.fill(0);
        self.first.fill(0);
        (self.mass, self.count, self.second) = (0, 0, 0);
    }

    /// The points that it holds.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Adds points, one after another in `coordinates`, and skips those that are not finite.
    /// Batches of three or more run at full speed. After an error, nothing has changed.
    pub fn add(&mut self, coordinates: &[f32]) -> Result<(), Error> {
        self.change(coordinates, 1)
    }

    /// Takes out points that were added.
    pub fn remove(&mut self, coordinates: &[f32]) -> Result<(), Error> {
        self.change(coordinates, -1)
    }

    /// The sketch of the points that it holds.
    pub fn sketch(&mut self) -> Result<Sketch, Error> {
        self.sketch_in([0.0; INLINE_SKETCH])
    }

    /// As [`sketch`](Self::sketch), into storage of at least
    /// [`sketch_len`](super::Shape::sketch_len) values.
    pub fn sketch_in<S: AsMut<[f32]>>(&mut self, mut values: S) -> Result<Sketch<S>, Error> {
        if self.count == 0 {
            return Err(cloud::Error::Empty.into());
        }
        let parts = self.net.split_values(values.as_mut())?;
        *parts.scale = self.net.fixed_scale().unwrap_or_default();
        let spread = self.moments(parts.centre);
        let vectors = (&mut *self.scratch.values, &mut *self.scratch.inputs);
        let header = (self.net).finish(spread, self.totals, self.mass, vectors, parts);
        Ok(Sketch { header, values })
    }

    #[inline(never)]
    fn change(&mut self, coordinates: &[f32], sign: i64) -> Result<(), Error> {
        let cloud = match Cloud::from_flat(coordinates, self.net.shape.dims) {
            Err(cloud::Error::Empty) => return Ok(()),
            cloud => cloud?,
        };
        let (centre, gain) = (self.net.centre, self.gain);
        let steps = |(x, centre): (&f32, &f32)| (x - centre) * gain;
        let fits = |steps: f32| steps.abs() < i32::MAX as f32;
        let mut points = cloud.points();
        if let Some(far) = points.find(|p| !p.coordinates.iter().zip(centre).map(steps).all(fits)) {
            return Err(Error::OutOfFrame { index: far.row });
        }
        let count = self.count.checked_add_signed(sign * cloud.count() as i64);
        self.count = count.ok_or(Error::NotHeld)?;

        let mut squares = 0_i128;
        for point in cloud.points() {
            let steps = point.coordinates.iter().zip(centre).map(steps);
            for (first, steps) in self.first.iter_mut().zip(steps) {
                let steps = i64::from(steps as i32);
                *first = first.wrapping_add(sign * steps);
                squares += i128::from(steps * steps);
            }
        }
        let change = if sign > 0 { squares } else { -squares };
        self.second = self.second.wrapping_add(change);

        let scale = self.net.fixed_scale().unwrap_or_default();
        let mass = self.net.pool(&cloud, centre, scale, &mut self.scratch);
        self.mass = self.mass.wrapping_add(sign * mass);
        for (total, batch) in self.totals.iter_mut().zip(&*self.scratch.totals) {
            *total = total.wrapping_add(batch.wrapping_mul(sign));
        }
        Ok(())
    }

    #[inline(never)]
    fn moments(&self, mean: &mut [f32]) -> Spread {
        let (count, step) = (self.count as f64, 1.0 / f64::from(self.gain));
        let mut offset_squared = 0.0;
        for ((mean, &first), &centre) in mean.iter_mut().zip(&*self.first).zip(self.net.centre) {
            let offset = first as f64 / count * step;
            *mean = (f64::from(centre) + offset) as f32;
            offset_squared += offset * offset;
        }
        let square = self.second as f64 / count * step * step;
        let (variance, square) = ((square - offset_squared) as f32, square as f32);
        let dims = mean.len() as f32;
        let variance_error = (dims + 16.0) * f64::EPSILON as f32 * square;
        let mut spread = Spread::new(mean, 0.0, variance, variance_error, count as f32);
        // Counting in steps moved each point by under a step an axis, and by three roundings.
        spread.rounding +=
            1.01 * math::sqrt(dims) / self.gain + 4.0 * ROUNDOFF * math::sqrt(square);
        spread
    }
}
