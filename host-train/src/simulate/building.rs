//! Floor plans: rooms, corridors, doors and furniture, in metres.

use rand::{Rng, RngExt};
use std::f64::consts::TAU;

pub(super) type Place = [f64; 2];

const DOOR_WIDTH: f64 = 0.95;

/// The place `distance` away from `place`, along `heading`.
pub(super) fn ahead([x, y]: Place, heading: f64, distance: f64) -> Place {
    [x + distance * heading.cos(), y + distance * heading.sin()]
}

/// One storey, as the straight surfaces that a lidar sees.
#[derive(Clone, Debug)]
pub struct Building {
    size: Place,
    walls: Vec<[Place; 2]>,
}

impl Building {
    /// A storey from 8 to 40 m on a side.
    pub fn random(rng: &mut impl Rng) -> Self {
        let size = [rng.random_range(12.0..40.0), rng.random_range(8.0..30.0)];
        let mut building = Self {
            size,
            walls: Vec::new(),
        };
        building.outline(&[[0.0, 0.0], [size[0], 0.0], size, [0.0, size[1]]]);
        building.divide([0.0; 2], size, rng);
        building
    }

    /// Anywhere inside.
    pub(super) fn place(&self, rng: &mut impl Rng) -> Place {
        self.size.map(|side| rng.random_range(0.5..side - 0.5))
    }

    /// How far a ray goes before it meets a surface.
    pub(super) fn range(&self, from: Place, heading: f64) -> f64 {
        let (sin, cos) = heading.sin_cos();
        let hit = |[start, end]: &[Place; 2]| {
            let to = [start[0] - from[0], start[1] - from[1]];
            let along = [end[0] - start[0], end[1] - start[1]];
            let per_cross = (cos * along[1] - sin * along[0]).recip();
            let range = (to[0] * along[1] - to[1] * along[0]) * per_cross;
            let share = (to[0] * sin - to[1] * cos) * per_cross;
            (range > 0.0 && (0.0..=1.0).contains(&share)).then_some(range)
        };
        let hits = self.walls.iter().filter_map(hit);
        hits.fold(f64::INFINITY, f64::min)
    }

    /// Cuts an area in two with a wall or a corridor, until the parts are the size of rooms.
    fn divide(&mut self, low: Place, high: Place, rng: &mut impl Rng) {
        let sides = [high[0] - low[0], high[1] - low[1]];
        let longer = usize::from(sides[1] > sides[0]);
        if sides[longer] < rng.random_range(4.5..11.0) {
            return self.furnish(low, high, rng);
        }
        // Corridors run the long way, and walls across it.
        let has_corridor = sides[1 - longer] > 8.0 && rng.random_bool(0.7);
        let (axis, half_width) = match has_corridor {
            true => (1 - longer, rng.random_range(0.7..1.4)),
            false => (longer, 0.0),
        };
        let cut = low[axis] + sides[axis] * rng.random_range(0.35..0.65);
        let (mut first_high, mut second_low) = (high, low);
        (first_high[axis], second_low[axis]) = (cut - half_width, cut + half_width);

        let edges = [first_high[axis], second_low[axis]];
        for &edge in &edges[..1 + usize::from(has_corridor)] {
            let at = |along| match axis {
                0 => [edge, along],
                _ => [along, edge],
            };
            let (mut start, end) = (low[1 - axis], high[1 - axis]);
            while start < end {
                let door = (start + rng.random_range(0.5..7.0)).min(end);
                self.walls.push([at(start), at(door)]);
                start = door + DOOR_WIDTH;
            }
        }
        self.divide(low, first_high, rng);
        self.divide(second_low, high, rng);
    }

    fn furnish(&mut self, low: Place, high: Place, rng: &mut impl Rng) {
        let area = (high[0] - low[0]) * (high[1] - low[1]);
        for _ in 0..(area * rng.random_range(0.0..0.3)) as usize {
            let centre = [0, 1].map(|axis| rng.random_range(low[axis]..high[axis]));
            // From a chair's leg to a desk.
            let radius = 0.04 * rng.random_range(0.0..3.0_f64).exp();
            let rotation = rng.random_range(0.0..TAU);
            let slant = rng.random_range(0.5..1.6);
            let corner = |angle: f64| ahead(centre, rotation + angle, radius);
            self.outline(&[0.0, slant, TAU / 2.0, TAU / 2.0 + slant].map(corner));
        }
    }

    fn outline(&mut self, corners: &[Place; 4]) {
        self.walls
            .extend((0..4).map(|side| [corners[side], corners[(side + 1) % 4]]));
    }
}
