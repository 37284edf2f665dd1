//! A 2-D lidar on a robot that wanders through a building.

use super::building::{Building, Place, ahead};
use crate::Cloud;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;
use std::f64::consts::{PI, TAU};

/// Scans before the robot is carried somewhere else, so that it does not stay in one room.
const SCANS_PER_TRIP: usize = 25;

/// A scanning range finder that faces along x.
#[derive(Clone, Copy, Debug)]
pub struct Lidar {
    /// Readings in a scan.
    pub beams: usize,
    /// The angle that they cover, in radians.
    pub field: f64,
    /// The deviation of each range, in metres.
    pub noise: f64,
}

impl Default for Lidar {
    fn default() -> Self {
        Self {
            beams: 120,
            field: PI,
            noise: 0.01,
        }
    }
}

impl Lidar {
    /// A log of scans, in metres in the sensor's frame, a step or a small turn apart.
    pub fn drive(&self, building: &Building, scans: usize, rng: &mut impl Rng) -> Vec<Cloud> {
        let (mut place, mut heading, mut turn) = ([0.0; 2], 0.0, 0.0);
        let scan = |index: usize| {
            if index.is_multiple_of(SCANS_PER_TRIP) {
                (place, heading) = (clear_place(building, rng), rng.random_range(0.0..TAU));
            }
            let step = rng.random_range(0.05..0.5);
            let is_open = |side: &f64| building.range(place, heading + side) > step + 0.5;
            if [-0.3, 0.0, 0.3].iter().all(is_open) && rng.random_bool(0.85) {
                place = ahead(place, heading, step);
                turn = rng.random_range(0.1..0.35) * if rng.random() { 1.0 } else { -1.0 };
                heading += rng.random_range(-0.05..0.05);
            } else {
                heading += turn;
            }
            self.scan(building, place, heading, rng)
        };
        (0..scans).map(scan).collect()
    }

    fn scan(&self, building: &Building, place: Place, heading: f64, rng: &mut impl Rng) -> Cloud {
        let point = |beam: usize| {
            let angle = self.field * ((beam as f64 + 0.5) / self.beams as f64 - 0.5);
            let range = building.range(place, heading + angle)
                + self.noise * rng.sample::<f64, _>(StandardNormal);
            [range * angle.cos(), range * angle.sin()]
        };
        Cloud::new(2, (0..self.beams).flat_map(point).collect(), None)
            .expect("they are whole 2-D points")
    }
}

/// Somewhere that the robot fits, which is not inside the furniture.
fn clear_place(building: &Building, rng: &mut impl Rng) -> Place {
    loop {
        let place = building.place(rng);
        let ranges: [f64; 12] =
            std::array::from_fn(|ray| building.range(place, TAU * ray as f64 / 12.0));
        if ranges.iter().all(|&range| range > 0.3) && ranges.iter().any(|&range| range > 1.7) {
            return place;
        }
    }
}
