//! Making a monitor, on a host or on the device: [`begin`] its file from a reference frame,
//! [`sample`](Monitor::sample) normal frames, and [`finish`] it with their distances.
//!
//! ```
//! use cloudgap_core::monitor::{Method, Monitor, Settings, State, learn};
//! use cloudgap_core::{Metric, Workspace, model::Aligned, prepare::Points};
//!
//! # let mut noise = (0..).map(|index| (index as f32 * 1.7).sin() * 0.01);
//! # let mut read = || [0.0, 1.0, 2.0].map(|x| [x, 4.0 + noise.next().unwrap()]);
//! let (mut workspace, Aligned(file)) = (Workspace::<1024>::new(), &mut Aligned([0; 512]));
//! let settings = Settings::new(2, Metric::W1, Method::Exact);
//! learn::begin(&settings, None, &mut Points::new(&mut read())?, file, &mut workspace)?;
//!
//! let (draft, mut distances) = (Monitor::from_bytes(file)?, [0.0; 200]);
//! for distance in &mut distances {
//!     *distance = draft.sample(&mut Points::new(&mut read())?, &mut workspace)?;
//! }
//! learn::finish(file, &distances)?;
//!
//! let mut moved = [[0.0, 4.0], [1.0, 3.5], [2.0, 4.0]];
//! let monitor = Monitor::from_bytes(file)?;
//! assert!(monitor.watch(&mut State::new(), &mut Points::new(&mut moved)?, &mut workspace)?.over);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use super::sizes::DIGEST_HEAD;
use super::{Engine, Error, Monitor, Needs, Network, Noise, ORIGIN_AXES, Settings, Sizes};
use crate::Cloud;
use crate::kernel::math::{self, ROUNDOFF};
use crate::memory::{Arena, Word};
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
    let digest: &mut [f32] = arena.take(DIGEST_HEAD + sizes.digest_values());
    let stored = summarise(network.as_ref(), reference, digest, arena)?;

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
        (Tag::DIGEST, bytemuck::must_cast_slice(digest)),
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
    let reach = first.map_or(0.0, |point| point.coordinates.iter().map(|x| x.abs()).sum());
    let resolution = Stop::FLOOR * monitor.digest.facts[0] + 2.0 * ROUNDOFF * reach;
    let noise = Noise::fit(
        distances,
        &monitor.settings.rule,
        math::max(resolution, 1e-18),
    )?;
    let words = noise.to_words();
    // A rate that is absurdly small can push the threshold past every float.
    Noise::from_words(&words).ok_or(Error::Rate)?;
    model::amend(file, Tag::NOISE, bytemuck::must_cast_slice(&words))?;
    Ok(noise)
}

/// For a monitor that learned from frames that were measured from `origin`: stores that, so that it
/// takes frames that are measured from 0.
pub fn set_origin(file: &mut [u8], origin: [f64; ORIGIN_AXES]) -> Result<(), Error> {
    let mut settings = Monitor::with_engine(file, Engine::NONE)?.settings;
    (settings.origin.iter_mut().zip(origin)).for_each(|(stored, given)| *stored += given);
    let mut buffer = [0; SETTINGS_BYTES];
    let settings = postcard::to_slice(&settings, &mut buffer).map_err(|_| Error::Corrupt)?;
    Ok(model::amend(file, Tag::MONITOR, settings)?)
}

/// Fills the digest, and gives the points to store.
fn summarise<'a>(
    network: Option<&Network>,
    reference: Cloud<'a>,
    digest: &mut [f32],
    mut arena: Arena<'a>,
) -> Result<Cloud<'a>, Error> {
    let (head, values) = digest
        .split_first_chunk_mut::<DIGEST_HEAD>()
        .ok_or(Error::Corrupt)?;
    let (stored, [a, b, c, d]) = match network {
        None => (reference, [0.0; 4]),
        Some(Network::Net(net)) => {
            let sketch = net.sketch_in(&mut *values, reference, arena.rest().into_rest())?;
            (reference, sketch.facts())
        }
        Some(Network::Map(map)) => {
            let storage = arena.take(map.shape().weighted_len(reference.rows()));
            let projected = map.project(reference, storage, arena.rest().into_rest())?;
            (values.iter_mut().zip(projected.mean)).for_each(|(to, from)| *to = *from);
            let summary = projected.summary;
            (projected.points, [summary.reach, summary.square, 0.0, 0.0])
        }
    };
    let mean = match network {
        None => values,
        Some(_) => arena.take(stored.dims()),
    };
    let radius = stored.moments(mean).spread.radius;
    let integers = [network.map_or(0, |n| n.model().id()), stored.dims() as u32];
    let words: &mut [u32] = bytemuck::must_cast_slice_mut(head);
    let floats = [radius, a, b, c, d].map(f32::to_bits);
    (words.iter_mut().zip(integers.iter().chain(&floats))).for_each(|(to, from)| *to = *from);
    Ok(stored)
}
