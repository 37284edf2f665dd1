//! Learning a monitor from a log of normal frames.

use super::feed::{self, Feed};
use super::flicker::{Counts, MOST_THRESHOLD};
use super::length::Length;
use super::{MAX_VALUES, Options};
use crate::cloud::{Cloud, Narrowed};
use crate::error::{Context, Result, bail, ensure};
use crate::model::ModelFile;
use crate::prepare;
use crate::progress::Task;
use cloudgap_core::Bounds;
use cloudgap_core::model::Model;
use cloudgap_core::monitor::learn::{self, Source};
use cloudgap_core::monitor::{MIN_FRAMES, Monitor, ORIGIN_AXES, Settings, Sizes, State};
use cloudgap_core::transport::Solution;
use rayon::prelude::*;
use std::num::NonZeroU32;

/// The reference is the most typical of this many first frames that have points, so one bad frame
/// does no harm.
const CANDIDATES: usize = 5;

/// A monitor takes frames this many times the largest normal one whole, since what comes into a scene
/// can add returns. It reduces larger ones, on the host as on a device, so that its memory is bounded.
const HEADROOM: usize = 2;

/// A monitor, and what its own normal frames make of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Calibrated {
    /// The monitor's file.
    pub file: ModelFile,
    /// The frames that had no point.
    pub empty: usize,
    /// The fewest and the most points in the others, after the recipe.
    pub points: [usize; 2],
    /// Whether a few returns come and go from frame to frame.
    pub flicker: bool,
    /// The place in the log of the first frame that would raise the alarm, if any would.
    pub first_alarm: Option<usize>,
}

/// A frame, and its place in the log.
type Placed = (usize, Narrowed);

/// A monitor that is still learning, and its frames' distances so far.
struct Draft<'m> {
    settings: Settings,
    model: Option<Source<'m>>,
    words: Vec<u32>,
    distances: Vec<f32>,
}

impl<'m> Draft<'m> {
    fn new(settings: Settings, model: Option<Source<'m>>, reference: &Narrowed) -> Result<Self> {
        Ok(Self {
            words: begin(&settings, model, reference.clone())?,
            settings,
            model,
            distances: Vec::new(),
        })
    }

    fn sample(&mut self, frames: &mut [Placed]) -> Result<()> {
        let monitor = Monitor::from_bytes(bytemuck::cast_slice(&self.words))?;
        self.distances.extend(sample_all(&monitor, frames)?);
        Ok(())
    }

    /// Sets the limit on a frame's points, from those of the `largest` normal frame.
    fn limit(&mut self, reference: &Narrowed, largest: usize) -> Result<()> {
        let draft = Monitor::from_bytes(bytemuck::cast_slice(&self.words))?;
        let largest = largest.max(draft.reference().rows());
        let recipe = &mut self.settings.recipe;
        recipe.points = NonZeroU32::new(recipe.most_left(HEADROOM * largest).try_into()?);
        self.words = begin(&self.settings, self.model, reference.clone())?;
        Ok(())
    }

    fn finish(mut self) -> Result<(ModelFile, Vec<f32>)> {
        let bytes = bytemuck::cast_slice_mut(&mut self.words);
        learn::finish(bytes, &self.distances)?;
        learn::set_origin(bytes, self.settings.origin)?;
        let file = ModelFile::from_bytes(bytemuck::cast_slice(&self.words))?;
        Ok((file, self.distances))
    }
}

/// Learns from `clouds`, in the order of time. It keeps a few bytes for each, so a log may be long.
pub fn calibrate(
    clouds: impl IntoIterator<Item = Result<Cloud>>,
    options: &Options,
) -> Result<Calibrated> {
    options.rule.check()?;
    let task = Task::start("calibrating", 0);
    let counted = |cloud| task.advance(1).and(cloud);
    let mut clouds = clouds.into_iter().map(counted).enumerate().peekable();
    let is_blank = |cloud: &Cloud| {
        let prepared = prepare::prepare(&options.recipe, cloud, &vec![0.0; cloud.dims()]);
        let viewed = prepared.and_then(|prepared| Ok(prepared.view().map(drop)?));
        viewed.is_err_and(|error| error.kind() == crate::error::Kind::Empty)
    };
    // A sensor that is starting up says nothing of how often frames are empty.
    let mut empty = 0;
    while let Some(_blank) = clouds.next_if(|(_, cloud)| cloud.as_ref().is_ok_and(is_blank)) {
        empty += 1;
    }
    let first = clouds.by_ref().take(CANDIDATES).map(|(_, cloud)| cloud);
    let first = first.collect::<Result<Vec<_>>>()?;
    ensure!(
        !first.is_empty(),
        Empty: "no frame has a point: check the sensor, and any `range`"
    );
    let (settings, model) = options.resolve(&first)?;
    let alternative = options.for_flicker().filter(|_| model.is_some());
    let alternative = alternative.map(|options| options.resolve(&first));
    let alternative = alternative.transpose()?.map(|(settings, _)| settings);
    let model = model.as_ref().map(ModelFile::model);
    let mut feed = Feed::new(&settings)?;
    let mut clouds = (empty..).zip(first.into_iter().map(Ok)).chain(clouds);
    let mut length = Length::new(options, empty);
    let mut next = |feed: &mut Feed| -> Result<Option<Placed>> {
        for (place, cloud) in &mut clouds {
            let cloud = cloud?;
            length.add(&cloud);
            let frame = feed.next(&cloud);
            if let Some(frame) = frame.with_context(|| format!("frame {place}"))? {
                return Ok(Some((place, frame)));
            }
        }
        Ok(None)
    };

    let mut waiting = Vec::new();
    let reference = if let Some(reference) = &options.reference {
        feed::narrow(&settings, reference).context("`reference`")?
    } else {
        let wanted = settings.window.map_or(CANDIDATES, |_| 1);
        let mut found = 0;
        while found < wanted
            && let Some(frame) = next(&mut feed)?
        {
            found += usize::from(frame.1.len() > 0);
            waiting.extend((found > 0).then_some(frame));
        }
        if waiting.is_empty() {
            let advice = length.too_short(0, empty);
            bail!("the log has fewer points than `slide`, so {advice}");
        }
        feed.clear();
        waiting.remove(most_typical(&settings, model, &waiting)?).1
    };

    let mut alternative =
        alternative.and_then(|settings| Draft::new(settings, None, &reference).ok());
    let draft = Draft::new(settings, model.map(Source::Carried), &reference);
    let mut draft = draft.context("the reference")?;
    let (mut places, mut counts) = (Vec::new(), Counts::NONE);
    let values = |(_, frame): &Placed| frame.coordinates.len();
    loop {
        while waiting.len() < feed.batch()
            && waiting.iter().map(values).sum::<usize>() < MAX_VALUES / 4
            && let Some(frame) = next(&mut feed)?
        {
            waiting.push(frame);
        }
        if waiting.is_empty() {
            break;
        }
        places.extend(waiting.iter().map(|(place, _)| *place));
        if let Some(alternative) = &mut alternative {
            alternative.sample(&mut waiting.clone())?;
        }
        draft.sample(&mut waiting)?;
        for (_, frame) in waiting.drain(..).filter(|(_, frame)| frame.len() > 0) {
            counts.add(frame.len());
        }
        alternative.take_if(|_| counts.are_steady());
    }
    let found = draft.distances.iter().filter(|x| !x.is_nan()).count();
    empty += draft.distances.len() - found;
    ensure!(found >= MIN_FRAMES, "{}", length.too_short(found, empty));
    let finish = |mut draft: Draft| {
        if options.slide.or(options.recipe.points).is_none() {
            draft.limit(&reference, counts.range[1])?;
        }
        draft.finish()
    };
    let (mut file, mut distances) = finish(draft)?;
    if let Some(alternative) = alternative.filter(|_| counts.flicker()) {
        let threshold = |file: &ModelFile| file.monitor().map(|monitor| monitor.noise().threshold);
        let learned = finish(alternative)?;
        if threshold(&learned.0)? <= MOST_THRESHOLD * threshold(&file)? {
            (file, distances) = learned;
        }
    }
    Ok(Calibrated {
        empty,
        points: counts.range,
        flicker: counts.flicker(),
        first_alarm: first_alarm(&file.monitor()?, &distances)?.map(|index| places[index]),
        file,
    })
}

/// A draft for frames that are measured from the settings' origin, as the feed gives them.
fn begin(settings: &Settings, model: Option<Source>, mut reference: Narrowed) -> Result<Vec<u32>> {
    let settings = &Settings {
        origin: [0.0; ORIGIN_AXES],
        ..*settings
    };
    let file = model.map(|(Source::Carried(model) | Source::Apart(model))| model);
    let sizes = Sizes::to_learn(settings, file, reference.len())?;
    ensure!(
        sizes.reference_points * sizes.dims <= MAX_VALUES,
        Limit: "it has {} points, too many to store: reduce the frames with `points`",
        sizes.reference_points
    );
    let mut words = vec![0; (sizes.file_bytes() + file.map_or(0, |file| file.bytes())).div_ceil(4)];
    let bytes = bytemuck::cast_slice_mut(&mut words);
    let memory = &mut vec![0; sizes.words()];
    reference.change(|points| learn::begin(settings, model, points, bytes, memory))??;
    Ok(words)
}

fn sample_all(draft: &Monitor, frames: &mut [Placed]) -> Result<Vec<f32>> {
    let sample = |memory: &mut Vec<_>, (place, frame): &mut Placed| {
        let gap = feed::measure(draft, frame, memory).with_context(|| format!("frame {place}"))?;
        Ok(gap.map_or(f32::NAN, |gap| gap.distance))
    };
    let distances: Vec<Result<f32>> = frames.par_iter_mut().map_init(Vec::new, sample).collect();
    distances.into_iter().collect()
}

/// The frame whose distances to the others add up to the least.
fn most_typical(settings: &Settings, model: Option<Model>, frames: &[Placed]) -> Result<usize> {
    let mut best = (0, f32::INFINITY);
    for (index, (_, frame)) in frames.iter().enumerate() {
        // One that cannot be a reference is empty, or fails again as a frame, with its place.
        let Ok(words) = begin(settings, model.map(Source::Apart), frame.clone()) else {
            continue;
        };
        let draft = Monitor::from_bytes(bytemuck::cast_slice(&words))?;
        let draft = model.map_or(Ok(draft), |model| draft.with_model(model))?;
        let distances = sample_all(&draft, &mut frames.to_vec())?;
        let total = distances.iter().filter(|distance| !distance.is_nan()).sum();
        if total < best.1 {
            best = (index, total);
        }
    }
    Ok(best.0)
}

fn first_alarm(monitor: &Monitor, distances: &[f32]) -> Result<Option<usize>> {
    let mut state = State::new();
    for (index, &distance) in distances.iter().enumerate() {
        let gap = (!distance.is_nan()).then_some(Solution {
            distance,
            bounds: Bounds {
                lower: 0.0,
                upper: f32::MAX,
            },
            converged: true,
            iterations: 0,
        });
        if monitor.judge(&mut state, gap)?.alarm.is_some() {
            return Ok(Some(index));
        }
    }
    Ok(None)
}
