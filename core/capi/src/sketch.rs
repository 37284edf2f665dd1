//! ProductNet's sketches, as flat arrays that C can copy and store.

use crate::cloud::CloudgapCloud;
use crate::model::CloudgapModel;
use crate::raw::{Outcome, answer, slice, slice_mut, status};
use crate::status::CloudgapStatus;
use bytemuck::{must_cast_slice, must_cast_slice_mut};
use cloudgap_core::productnet::{self, ProductNet, Sketch};
use core::mem::MaybeUninit;

/// The model's id and the sketch's statistics, which come before its values.
pub(crate) const HEAD_LEN: usize = 5;

/// What a ProductNet says about a pair of clouds.
#[repr(C)]
pub struct CloudgapEstimate {
    /// The estimated distance.
    pub distance: f32,
    /// The true distance is proven to be at least this.
    pub lower: f32,
    /// The true distance is proven to be at most this.
    pub upper: f32,
    /// For 95% of pairs like the training data, it is at least this...
    pub likely_low: f32,
    /// ...and at most this.
    pub likely_high: f32,
    /// Whether either cloud is unlike the training data. If so, trust only the proven bounds.
    pub unfamiliar: bool,
}

type Made<'a> = Result<Sketch<&'a mut [f32]>, productnet::Error>;

/// Writes the sketch that `make` gives. If that fails, no earlier sketch is left in its place.
#[inline(always)]
unsafe fn write<'a>(
    model: *const CloudgapModel,
    (sketch, len): (*mut u32, usize),
    make: impl FnOnce(&ProductNet, &'a mut [f32]) -> Outcome<Made<'a>>,
) -> CloudgapStatus {
    status(|| {
        let net = CloudgapModel::net(model)?;
        let parts = slice_mut(sketch, len)?.split_first_chunk_mut::<HEAD_LEN>();
        let ([id, statistics @ ..], values) = parts.ok_or(CloudgapStatus::Room)?;
        *id = !net.model().id();
        let made = make(net, must_cast_slice_mut(values))??;
        *statistics = made.statistics().map(f32::to_bits);
        *id = net.model().id();
        Ok(())
    })
}

unsafe fn read<'a>(net: &ProductNet, sketch: *const u32) -> Outcome<Sketch<&'a [f32]>> {
    // Another model's sketch may be shorter, so its id is read first.
    if slice(sketch, 1)? != [net.model().id()] {
        return Err(CloudgapStatus::BadSketch);
    }
    let parts = slice(sketch, HEAD_LEN + net.shape().sketch_len)?.split_first_chunk::<HEAD_LEN>();
    let (&[id, statistics @ ..], values) = parts.ok_or(CloudgapStatus::BadSketch)?;
    let (statistics, values) = (statistics.map(f32::from_bits), must_cast_slice(values));
    Ok(Sketch::from_statistics(id, statistics, values))
}

/// Sketches a cloud, in time proportional to its points. `len` needs the model's `sketch_len`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_sketch(
    model: *const CloudgapModel,
    cloud: Option<&CloudgapCloud>,
    memory: *mut u64,
    words: usize,
    sketch: *mut u32,
    len: usize,
) -> CloudgapStatus {
    write(model, (sketch, len), |net, values| {
        let cloud = CloudgapCloud::view(cloud)?;
        Ok(net.sketch_in(values, cloud, slice_mut(memory, words)?))
    })
}

/// The same for `points` of integers, where 1 stands for `unit`, with no float work for each point.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_sketch_i16(
    model: *const CloudgapModel,
    coordinates: *const i16,
    points: usize,
    unit: f32,
    memory: *mut u64,
    words: usize,
    sketch: *mut u32,
    len: usize,
) -> CloudgapStatus {
    write(model, (sketch, len), |net, values| {
        let coordinates = slice(coordinates, points.saturating_mul(net.shape().dims))?;
        Ok(net.sketch_i16_in(values, coordinates, unit, slice_mut(memory, words)?))
    })
}

/// Estimates the distance between two sketched clouds, in a time that their sizes do not change.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_estimate(
    model: *const CloudgapModel,
    a: *const u32,
    b: *const u32,
    estimate: Option<&mut MaybeUninit<CloudgapEstimate>>,
) -> CloudgapStatus {
    answer(estimate, || {
        let net = CloudgapModel::net(model)?;
        let found = net.distance(&read(net, a)?, &read(net, b)?)?;
        Ok(CloudgapEstimate {
            distance: found.value,
            lower: found.bounds.lower,
            upper: found.bounds.upper,
            likely_low: found.likely_low,
            likely_high: found.likely_high,
            unfamiliar: found.unfamiliar,
        })
    })
}

/// Writes a sketch's compact form, for a radio link. `bytes` needs the model's `packed_bytes`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_pack(
    model: *const CloudgapModel,
    sketch: *const u32,
    packed: *mut u8,
    bytes: usize,
) -> CloudgapStatus {
    status(|| {
        let net = CloudgapModel::net(model)?;
        net.pack(&read(net, sketch)?, slice_mut(packed, bytes)?)?;
        Ok(())
    })
}

/// The sketch that `cloudgap_pack` wrote. One that is cut short, or another model's, is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_unpack(
    model: *const CloudgapModel,
    packed: *const u8,
    bytes: usize,
    sketch: *mut u32,
    len: usize,
) -> CloudgapStatus {
    write(model, (sketch, len), |net, values| {
        Ok(net.unpack_in(values, slice(packed, bytes)?))
    })
}
