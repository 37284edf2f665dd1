//! Logs on which a device could part from the host: those that may get an origin, and those that grow.

use anyhow::Result;
use cloudgap::Cloud;
use cloudgap::compare::Method;
use cloudgap::model::ModelFile;
use cloudgap::monitor::{Options, calibrate};
use cloudgap_core::Metric;
use cloudgap_tests::repository;
use cloudgap_tests::scenes::{self, Scene};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use rand_distr::StandardNormal;
use std::num::NonZeroU32;

const NORMAL: usize = 200;

/// A monitor, and frames that `f32` holds: its normal ones, larger ones, moved ones and normal again.
pub struct Log {
    pub name: &'static str,
    pub file: ModelFile,
    pub frames: Vec<Cloud>,
    /// How many of them it was calibrated on.
    pub normal: usize,
}

impl Log {
    /// The last frames are moved by `shift` along the first axis.
    fn new(name: &'static str, normal: Vec<Cloud>, shift: f64, options: Options) -> Result<Self> {
        let moved = |frame: &Cloud, shift: f64| {
            let mut values = frame.points().flatten().copied().collect::<Vec<_>>();
            (values.iter_mut().step_by(frame.dims())).for_each(|x| *x += shift);
            cloud(
                frame.dims(),
                values.into_iter().map(|x| f64::from(x as f32)),
            )
        };
        let joined = |frames: &[Cloud]| {
            let values = frames.iter().flat_map(Cloud::points).flatten();
            cloud(frames[0].dims(), values.copied())
        };
        let mut frames: Vec<_> = normal.iter().map(|frame| moved(frame, 0.0)).collect();
        let file = calibrate(frames.iter().cloned().map(Ok), &options)?.file;
        let larger: Vec<_> = frames[10..46].chunks(9).map(joined).collect();
        let changed: Vec<_> = larger.iter().map(|frame| moved(frame, shift)).collect();
        let again = frames[50..60].to_vec();
        frames.extend([larger, changed, again].concat());
        let normal = normal.len();
        Ok(Self {
            name,
            file,
            frames,
            normal,
        })
    }
}

fn cloud(dims: usize, values: impl IntoIterator<Item = f64>) -> Cloud {
    Cloud::new(dims, values.into_iter().collect(), None).expect("they are whole points")
}

/// An 8 by 8 grid on the first two axes, about `middle`, with this `noise` along each axis.
pub fn wall(middle: &[f64], pitch: f64, noise: &[f64], seed: u64) -> Vec<Cloud> {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let dims = middle.len();
    let mut value = |index: usize| {
        let (point, axis) = (index / dims, index % dims);
        let step = [point / 8, point % 8]
            .get(axis)
            .map_or(0.0, |&n| n as f64 - 3.5);
        middle[axis] + pitch * step + noise[axis] * rng.sample::<f64, _>(StandardNormal)
    };
    let frame = |_| cloud(dims, (0..64 * dims).map(&mut value));
    (0..NORMAL).map(frame).collect()
}

/// The first frame is this one point.
fn start(point: &[f64], mut frames: Vec<Cloud>) -> Vec<Cloud> {
    frames[0] = cloud(point.len(), point.iter().copied());
    frames
}

/// Five frames of 8 normal points, and then frames of 8 to 39.
fn grow(dims: usize, seed: u64) -> Vec<Cloud> {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let frame = |index| {
        let points = if index < 5 {
            8
        } else {
            rng.random_range(8..40)
        };
        cloud(dims, (0..points * dims).map(|_| rng.sample(StandardNormal)))
    };
    (0..NORMAL).map(frame).collect()
}

pub fn all() -> Result<Vec<Log>> {
    let usual = Options::default;
    let by = |method| Options {
        method: Some(method),
        ..usual()
    };
    let hausdorff = || Options {
        metric: Some(Metric::Hausdorff),
        ..usual()
    };
    let mapped = Options {
        model: Some(scenes::map(2)?),
        ..usual()
    };
    let sliding = Options {
        slide: NonZeroU32::new(128),
        ..usual()
    };
    let flat = |seed| wall(&[0.0, 0.0, 3.0], 0.3, &[0.002, 0.002, 0.0005], seed);
    let millimetres = wall(&[0.0, 0.0, 9000.0], 100.0, &[2.0, 2.0, 0.0], 1);
    let site = |seed| wall(&[70_000.0, 120_000.0], 1.0, &[0.03; 2], seed);
    let timed = wall(&[0.0, 0.0, 2.0, 86_400.0], 1.0, &[0.02; 4], 2);
    let scans = Scene::simulated(180).frames(NORMAL, &(0..0));
    let first: Vec<_> = scans[0].points().take(1).flatten().copied().collect();

    // It has an origin at the wall, and no limit on a frame's points.
    let mut stored = Log::new("stored", flat(3), 1.0, usual())?;
    stored.file = ModelFile::load(&repository("host-train/tests/monitor/golden/wall.cgm"))?;
    let halve = |frame: &mut Cloud| *frame = frame.select(&Vec::from_iter(0..frame.len().min(128)));
    stored.frames.iter_mut().for_each(halve);
    Ok(vec![
        stored,
        Log::new("wall", flat(0), 1.0, usual())?,
        Log::new("wall_mm", millimetres, 500.0, by(Method::Exact))?,
        Log::new("wall_far", site(4), 2.0, hausdorff())?,
        Log::new("wall_far_sliding", site(5), 2.0, sliding)?,
        Log::new("start", start(&first, scans), 9.0, usual())?,
        Log::new(
            "start_far",
            start(&[70_003.0, 120_003.0], site(6)),
            9.0,
            usual(),
        )?,
        Log::new(
            "start_timed",
            start(&[1.0, 2.0, 2.0, 86_400.0], timed),
            9.0,
            usual(),
        )?,
        Log::new("grow", grow(4, 7), 9.0, usual())?,
        Log::new("grow_network", grow(2, 8), 9.0, usual())?,
        Log::new("grow_hausdorff", grow(3, 9), 9.0, hausdorff())?,
        Log::new(
            "grow_sinkhorn",
            grow(3, 10)[..60].to_vec(),
            9.0,
            by(Method::Sinkhorn),
        )?,
        Log::new("grow_gpw", grow(2, 11), 9.0, mapped)?,
    ])
}
