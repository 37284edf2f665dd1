//! GPW's projections, as flat arrays that C can copy and store.

use crate::cloud::CloudgapCloud;
use crate::model::CloudgapModel;
use crate::raw::{Outcome, answer, slice, slice_mut, status};
use crate::solvers::{CloudgapOptions, CloudgapSolution};
use crate::status::CloudgapStatus;
use cloudgap_core::gpw::{Projection, Summary};
use cloudgap_core::transport::exact;
use cloudgap_core::{Cloud, Gpw};
use core::mem::MaybeUninit;

/// The summary, and the counts of points and of weights. The mean, points and weights follow.
const HEAD_LEN: usize = 5;

unsafe fn read<'a>(map: &Gpw, start: *const u32) -> Outcome<Projection<'a>> {
    let head = slice(start, HEAD_LEN)?.first_chunk::<HEAD_LEN>();
    let head = head.filter(|head| head[0] == map.model().id());
    let &[model, max_norm, square, points, weights] = head.ok_or(CloudgapStatus::BadSketch)?;
    let shape = map.shape();
    let len = shape.storage_len(points as usize);
    let first = start.add(HEAD_LEN).cast::<f32>();
    let values = slice(first, len.saturating_add(weights as usize))?;
    let (values, weights) = values.split_at_checked(len).unwrap_or_default();
    let (mean, points) = values.split_at_checked(shape.dims).unwrap_or_default();
    Ok(Projection {
        points: Cloud::from_parts(points, weights, shape.latent)?,
        mean,
        summary: Summary {
            model,
            max_norm: f32::from_bits(max_norm),
            square: f32::from_bits(square),
        },
    })
}

/// The `uint32_t`s in a projection of up to `points`, or 0 if `model` is not an open GPW map.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_projection_len(
    model: *const CloudgapModel,
    points: usize,
) -> usize {
    let len = |map: &Gpw| map.shape().weighted_len(points).saturating_add(HEAD_LEN);
    CloudgapModel::map(model).map_or(0, len)
}

/// Takes a cloud to a GPW map's few dimensions. `len` needs `cloudgap_projection_len`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_project(
    model: *const CloudgapModel,
    cloud: Option<&CloudgapCloud>,
    memory: *mut u64,
    words: usize,
    projection: *mut u32,
    len: usize,
) -> CloudgapStatus {
    status(|| {
        let map = CloudgapModel::map(model)?;
        let parts = slice_mut(projection, len)?.split_first_chunk_mut::<HEAD_LEN>();
        let (head, values) = parts.ok_or(CloudgapStatus::Room)?;
        head[0] = !map.model().id();
        let cloud = CloudgapCloud::view(cloud)?;
        let values = bytemuck::must_cast_slice_mut(values);
        let made = map.project(cloud, values, slice_mut(memory, words)?)?;
        let [max_norm, square] = [made.summary.max_norm, made.summary.square].map(f32::to_bits);
        let points = cloud.count() as u32;
        let weights = points * u32::from(cloud.is_weighted());
        *head = [made.summary.model, max_norm, square, points, weights];
        Ok(())
    })
}

/// Compares two projections exactly. The bounds hold the distance in all the dimensions. `words`
/// needs `cloudgap_exact_words` for their points in the map's `latent` dimension.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cloudgap_gpw(
    model: *const CloudgapModel,
    a: *const u32,
    b: *const u32,
    options: Option<&CloudgapOptions>,
    memory: *mut u64,
    words: usize,
    solution: Option<&mut MaybeUninit<CloudgapSolution>>,
) -> CloudgapStatus {
    answer(solution, || {
        let map = CloudgapModel::map(model)?;
        let stop = CloudgapOptions::whole(options)?.stop_at(exact::OPTIMUM.tolerance);
        let (a, b) = (read(map, a)?, read(map, b)?);
        Ok(map.exact(&a, &b, stop, slice_mut(memory, words)?)?.into())
    })
}
