//! Making a monitor, on a host or on the device: [`begin`] its file from a reference frame,
//! [`sample`](Monitor::sample) normal frames, and [`finish`] it with their distances.
//! `examples/watch.rs` does all three.

use super::baseline::{Baseline, HEAD_LEN};
use super::{Engine, Error, Monitor, Needs, Network, Noise, ORIGIN_AXES, Settings, Sizes};
use crate::Cloud;
use crate::kernel::math::{self, ROUNDOFF};
use crate::memory::{Arena, Word, copy};
use crate::model::{self, Model, Tag, Writer};
use crate::prepare::{self, Points};
use crate::transport::Stop;

/// The most bytes that [`Settings`] take in a file.
pub(super) const SETTINGS_BYTES: usize = 160;

/// The model that a monitor measures with.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    /// The monitor's file holds a copy, and stands alone.
    Carried(Model<'a>),
    /// It stays where it is, to be given to [`Monitor::with_model`].
    Apart(Model<'a>),
}

/// Writes a monitor that can measure but not yet judge, and gives its length. `reference` goes
/// through the recipe, in place. `file` is 4-byte aligned and needs [`Sizes::file_bytes`], and a
/// carried model's bytes too. `memory` needs [`Sizes::words`].
#[inline(never)]
pub fn begin(
    settings: &Settings,
    model: Option<Source>,
    reference: &mut Points,
    file: &mut [u8],
    memory: &mut [Word],
) -> Result<usize, Error> {
    settings.check()?;
    if !file.as_ptr().addr().is_multiple_of(4) {
        return Err(model::Error::Misaligned.into());
    }
    let network = |(Source::Carried(model) | Source::Apart(model))| Network::new(model, settings);
    let network = model.map(network).transpose()?;
    if !settings.prepare(reference)? {
        return Err(prepare::Error::NothingLeft.into());
    }
    let reference = reference.cloud()?;
    let needs = Needs::of(settings, network.as_ref())?;
    let sizes = Sizes::alike(reference.dims(), reference.rows(), needs);
    let mut arena = Arena::new(memory, sizes.words())?;
    let section: &mut [f32] = arena.take(HEAD_LEN + sizes.baseline_values());
    let stored = summarise(network.as_ref(), reference, section, arena)?;

    let carried = match model {
        Some(Source::Carried(model)) => model.file(),
        _ => &[],
    };
    let room = Error::Room {
        needed: sizes.file_bytes().saturating_add(carried.len()),
        given: file.len(),
    };
    let mut buffer = [0; SETTINGS_BYTES];
    let settings = postcard::to_slice(settings, &mut buffer).map_err(|_| room)?;
    let (points, weights) = stored.buffers();
    let noise = Noise::default().to_words();
    let sections: [(Tag, &[u8]); 6] = [
        (Tag::MONITOR, settings),
        (Tag::NOISE, bytemuck::must_cast_slice(&noise)),
        (Tag::BASELINE, bytemuck::must_cast_slice(section)),
        (Tag::POINTS, bytemuck::must_cast_slice(points)),
        (Tag::WEIGHTS, bytemuck::must_cast_slice(weights)),
        (Tag::NETWORK, carried),
    ];
    let mut writer = Writer::new(file);
    for (tag, payload) in sections.into_iter().filter(|(_, bytes)| !bytes.is_empty()) {
        writer.section(tag, true, payload).map_err(|_| room)?;
    }
    writer.finish().map_err(|_| room)
}

/// Learns the noise floor from normal frames' `distances`, in the order of time, and writes it into
/// `file`. A finished monitor can learn again. After an error, the file has not changed.
#[inline(never)]
pub fn finish(file: &mut [u8], distances: &[f32]) -> Result<Noise, Error> {
    let monitor = Monitor::with_engine(file, Engine::NONE)?;
    // A solver's floor, and the rounding of points that lie far from the origin.
    let first = monitor.reference.points().next();
    let norm = first.map_or(0.0, |point| point.coordinates.iter().map(|x| x.abs()).sum());
    let resolution = Stop::FLOOR * monitor.radius + 2.0 * ROUNDOFF * norm;
    let resolution = math::max(resolution, 1e-18);
    let noise = Noise::fit(distances, &monitor.settings.rule, resolution)?;
    let words = noise.to_words();
    // A rate that is absurdly small can push the threshold past every float.
    Noise::from_words(&words).ok_or(Error::Rate)?;
    model::amend(file, Tag::NOISE, bytemuck::must_cast_slice(&words))?;
    Ok(noise)
}

/// Stores the `origin` that was subtracted from the frames that it learned from. The monitor then
/// subtracts it from every frame.
pub fn set_origin(file: &mut [u8], origin: [f64; ORIGIN_AXES]) -> Result<(), Error> {
    let mut settings = Monitor::with_engine(file, Engine::NONE)?.settings;
    (settings.origin.iter_mut().zip(origin)).for_each(|(stored, given)| *stored += given);
    let mut buffer = [0; SETTINGS_BYTES];
    let settings = postcard::to_slice(&settings, &mut buffer).map_err(|_| Error::Corrupt)?;
    Ok(model::amend(file, Tag::MONITOR, settings)?)
}

/// Fills the baseline's section, and gives the points to store.
fn summarise<'a>(
    network: Option<&Network>,
    reference: Cloud<'a>,
    section: &mut [f32],
    mut arena: Arena<'a>,
) -> Result<Cloud<'a>, Error> {
    let (head, values) = section
        .split_first_chunk_mut::<HEAD_LEN>()
        .ok_or(Error::Corrupt)?;
    let sketch;
    let (stored, baseline) = match network {
        None => {
            let mean = reference.moments(values).mean;
            (reference, Baseline::Cloud { mean })
        }
        Some(Network::Net(net)) => {
            sketch = net.sketch_in(values, reference, arena.rest().into_rest())?;
            (reference, Baseline::Sketch(sketch.view()))
        }
        Some(Network::Map(map)) => {
            let storage = arena.take(map.shape().weighted_len(reference.rows()));
            let projected = map.project(reference, storage, arena.rest().into_rest())?;
            let (mean, summary) = (projected.mean, projected.summary);
            copy(mean, values);
            (projected.points, Baseline::Projection { mean, summary })
        }
    };
    let radius = stored.moments(arena.take(stored.dims())).spread.radius;
    *bytemuck::must_cast_mut(head) = baseline.head(stored.dims(), radius);
    Ok(stored)
}
