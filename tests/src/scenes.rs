//! A still lidar's frames, and what monitors make of them on the host and on a device.

use crate::emulator::{Input, Output};
use crate::shared;
use anyhow::{Result, ensure};
use cloudgap::gpw::Map;
use cloudgap::model::ModelFile;
use cloudgap::monitor::{Reading, Watcher};
use cloudgap::network::Layer;
use cloudgap::simulate::{Building, Lidar};
use cloudgap::{Cloud, read};
use cloudgap_core::Metric;
use cloudgap_core::kernel::dense::Activation;
use cloudgap_core::monitor::Monitor;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use std::ops::Range;

/// The deviation of each range, and how far an object stands out, in metres.
const NOISE: f64 = 0.01;
const STANDS_OUT: f64 = 0.5;

/// One scan, seen again and again.
pub struct Scene {
    /// Each beam's angle and range.
    beams: Vec<[f64; 2]>,
    /// The share of beams that have no return, drawn anew in each frame.
    pub lost: f64,
    rng: ChaCha8Rng,
}

impl Scene {
    /// From scan `index` of a log in `../shared/data/lidar2d`, or `None` if that is absent.
    pub fn real(log: &str, index: usize) -> Result<Option<Self>> {
        let Some(folder) = shared("data/lidar2d") else {
            return Ok(None);
        };
        let scan = read::cloud(
            &folder.join(format!("{log}.npz#{index}")),
            &Default::default(),
        )?;
        Ok(Some(Self::of(&scan, index as u64)))
    }

    /// From a simulated scan.
    pub fn simulated(beams: usize) -> Self {
        let rng = &mut ChaCha8Rng::seed_from_u64(0);
        let lidar = Lidar {
            beams,
            noise: 0.0,
            ..Lidar::default()
        };
        Self::of(&lidar.drive(&Building::random(rng), 1, rng)[0], 0)
    }

    fn of(scan: &Cloud, seed: u64) -> Self {
        Self {
            beams: scan
                .points()
                .map(|p| [p[1].atan2(p[0]), p[0].hypot(p[1])])
                .collect(),
            lost: 0.0,
            rng: ChaCha8Rng::seed_from_u64(seed),
        }
    }

    /// 3% of the beams, rounded down, at any place with room for an object.
    pub fn place_object(&mut self) -> Range<usize> {
        let len = self.beams.len() * 3 / 100;
        loop {
            let start = self.rng.random_range(0..=self.beams.len() - len);
            if self.beams[start..start + len]
                .iter()
                .all(|beam| beam[1] > STANDS_OUT + 0.05)
            {
                return start..start + len;
            }
        }
    }

    /// The next frames, with an object on these beams.
    pub fn frames(&mut self, count: usize, object: &Range<usize>) -> Vec<Cloud> {
        (0..count).map(|_| self.frame(object)).collect()
    }

    fn frame(&mut self, object: &Range<usize>) -> Cloud {
        let mut values = Vec::new();
        for (beam, [angle, range]) in self.beams.iter().enumerate() {
            let out = if object.contains(&beam) {
                STANDS_OUT
            } else {
                0.0
            };
            let range = range - out + NOISE * self.rng.sample::<f64, _>(StandardNormal);
            if !self.rng.random_bool(self.lost) {
                values.extend([range * angle.cos(), range * angle.sin()]);
            }
        }
        Cloud::new(2, values, None).expect("they are whole points")
    }

    /// Whether `position` is within 5 cm of a point of the object.
    pub fn is_on(&self, object: &Range<usize>, [x, y, _]: [f32; 3]) -> bool {
        self.beams[object.clone()].iter().any(|[angle, range]| {
            let [along_x, along_y] =
                [angle.cos(), angle.sin()].map(|part| part * (range - STANDS_OUT));
            (along_x - f64::from(x)).hypot(along_y - f64::from(y)) < 0.05
        })
    }
}

/// A GPW map that turns the plane, and keeps `latent` of its axes.
pub fn map(latent: usize) -> cloudgap::Result<ModelFile> {
    let rows = [[0.6, -0.8], [0.8, 0.6]].iter();
    let layer = Layer {
        weights: rows.flat_map(|row| &row[..latent]).copied().collect(),
        biases: vec![0.0; latent],
    };
    let map = Map {
        metric: Metric::W2,
        centre: vec![0.5; 2],
        gains: None,
        radius: 1.0,
        layers: vec![layer],
        activation: Activation::Identity,
    };
    map.export()
}

/// The host's readings of a log.
pub fn readings(monitor: Monitor, frames: &[Cloud]) -> cloudgap::Result<Vec<Reading>> {
    Watcher::new(monitor)?.watch(frames).into_iter().collect()
}

/// The input of the `monitor` programs. If there are `normal` frames, they learn again from them,
/// with the first as the reference.
pub fn input(monitor: &Monitor, fast: bool, normal: &[Cloud], frames: &[Cloud]) -> Input {
    let all = || normal.iter().chain(frames);
    let points = all().map(Cloud::len).max().unwrap_or_default();
    let counts = [
        points,
        fast.into(),
        normal.len().saturating_sub(1),
        frames.len(),
    ];
    let mut input = Input::default();
    input
        .slice(monitor.file().file())
        .value(counts.map(|count| count as u32));
    for frame in all() {
        input.slice(&frame.narrow(&vec![0.0; frame.dims()]).coordinates);
    }
    input
}

/// Holds a `monitor` program's decisions to the host's, and its distances to within `tolerance`.
pub fn check(output: &mut Output, expected: &[Reading], tolerance: f32) -> Result<()> {
    for (
        frame,
        Reading {
            verdict, change, ..
        },
    ) in expected.iter().enumerate()
    {
        let found = output.take::<u32>()?;
        let alarm = verdict.alarm.map_or(0, |cause| cause as u32 + 1);
        let decisions = [
            verdict.over.into(),
            alarm,
            change.map_or(u32::MAX, |change| change.row),
        ];
        let (ours, theirs) = (
            verdict.gap.map_or(0.0, |gap| gap.distance),
            f32::from_bits(found[0]),
        );
        ensure!(
            found[1..] == decisions && (ours - theirs).abs() <= tolerance * ours,
            "frame {frame}: the device gave {theirs} and {:?}, the host {ours} and {decisions:?}",
            &found[1..]
        );
    }
    Ok(())
}
