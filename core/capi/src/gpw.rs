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
    let &[model, reach, square, points, weights] = head.ok_or(CloudgapStatus::BadSketch)?;
    let shape = map.shape();
    let len = shape.storage_len(points as usize);
    let values = slice(
        start.add(HEAD_LEN).cast::<f32>(),
        len.saturating_add(weights as usize),
    )?;
    let (values, weights) = values.split_at_checked(len).unwrap_or_default();
    let (mean, points) = values.split_at_checked(shape.dims).unwrap_or_default();
    let points = Cloud::from_flat(points, shape.latent)?;
    Ok(Projection {
        points: if weights.is_empty() {
            points
        } else {
            points.with_weights(weights)?
        },
        mean,
        summary: Summary {
            model,
            reach: f32::from_bits(reach),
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
        let (cloud, values) = (
            CloudgapCloud::view(cloud)?,
            bytemuck::must_cast_slice_mut(values),
        );
        let Summary {
            model,
            reach,
            square,
        } = map
            .project(cloud, values, slice_mut(memory, words)?)?
            .summary;
        let points = cloud.count() as u32;
        let weights = points * u32::from(cloud.is_weighted());
        *head = [model, reach.to_bits(), square.to_bits(), points, weights];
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
        Ok(map
            .exact(
                &read(map, a)?,
                &read(map, b)?,
                stop,
                slice_mut(memory, words)?,
            )?
            .into())
    })
}
