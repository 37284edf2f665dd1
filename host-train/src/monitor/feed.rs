//! From the host's clouds to the frames that a device would see.

use super::MAX_VALUES;
use crate::cloud::{Cloud, Narrowed};
use crate::error::{Result, ensure};
use crate::prepare;
use crate::solve::limits;
use cloudgap_core::memory::Word;
use cloudgap_core::monitor::{Error, Monitor, Settings, Window};
use cloudgap_core::transport::Solution;

pub struct Feed {
    settings: Settings,
    window: Option<(Window, Vec<f32>)>,
}

impl Feed {
    pub fn new(settings: &Settings) -> Result<Self> {
        let points = settings.window.map(|points| points.get() as usize);
        let dims = settings.dims.into();
        ensure!(
            points.is_none_or(|points| points * dims <= MAX_VALUES),
            Limit: "a sliding window takes at most {} of these points: use a smaller `slide`",
            MAX_VALUES / dims
        );
        let storage = |points| vec![0.0; Window::storage_len(points, dims)];
        Ok(Self {
            settings: *settings,
            window: points.map(|points| (Window::new(points), storage(points))),
        })
    }

    /// The frame that ends with `cloud`, or `None` while a window is filling.
    pub fn next(&mut self, cloud: &Cloud) -> Result<Option<Narrowed>> {
        let mut narrowed = narrow(&self.settings, cloud)?;
        let Some((window, storage)) = &mut self.window else {
            return Ok(Some(narrowed));
        };
        let frame = narrowed.change(|readings| window.slide(readings, storage))??;
        Ok(frame.map(|frame| Narrowed {
            coordinates: frame.coordinates().to_vec(),
            weights: None,
            ..narrowed
        }))
    }

    /// Keeps later windows from sharing points with earlier ones.
    pub fn clear(&mut self) {
        self.window
            .iter_mut()
            .for_each(|(window, _)| window.clear());
    }

    /// How many frames to work on together: enough for every core, and few enough to hold.
    pub fn batch(&self) -> usize {
        let values = self.window.as_ref().map_or(0, |(_, storage)| storage.len());
        (MAX_VALUES / 4 / values.max(1)).clamp(1, 256)
    }
}

/// Makes `memory` large enough for a frame.
pub fn fit<'m>(
    monitor: &Monitor,
    frame: &Narrowed,
    memory: &'m mut Vec<Word>,
) -> Result<&'m mut [Word]> {
    let sizes = monitor.sizes(frame.len())?;
    let words = limits::words(sizes.words(), sizes.fast_words());
    memory.resize(words.max(memory.len()), 0);
    // No more than this, so that a frame's answer does not depend on the frames before it.
    Ok(&mut memory[..words])
}

/// Takes a frame through the recipe, and measures it.
pub fn measure(
    monitor: &Monitor,
    frame: &mut Narrowed,
    memory: &mut Vec<Word>,
) -> Result<Option<Solution>> {
    let memory = fit(monitor, frame, memory)?;
    Ok(frame.change(|points| monitor.measure(points, memory))??)
}

/// A cloud from the monitor's origin, before its recipe.
pub fn narrow(settings: &Settings, cloud: &Cloud) -> Result<Narrowed> {
    let (frame, monitor) = (cloud.dims(), settings.dims.into());
    ensure!(
        frame == monitor || cloud.is_empty(),
        Error::Dims { frame, monitor }
    );
    cloud.check_columns(settings.columns)?;
    let mut origin = settings.origin.to_vec();
    origin.resize(frame, 0.0);
    // A window's readings must share their origin, even along an axis that will be centred.
    Ok(match settings.window {
        Some(_) => cloud.narrow(&origin),
        None => prepare::narrow(&settings.recipe, cloud, &origin),
    })
}
