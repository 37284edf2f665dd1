//! Objects made of a few simple parts: boxes, slabs, rods, cylinders, cones and ellipsoids.

use crate::Cloud;
use rand::distr::weighted::WeightedIndex;
use rand::{Rng, RngExt};
use rand_distr::{UnitCircle, UnitSphere};
use std::f64::consts::PI;

type Vector = [f64; 3];

/// An object about 2 units across. Most parts are upright and mirrored, as made things are.
#[derive(Clone, Debug)]
pub struct Shape {
    parts: Vec<Part>,
    by_area: WeightedIndex<f64>,
}

#[derive(Clone, Copy, Debug)]
struct Part {
    surface: Surface,
    centre: Vector,
    half_sides: Vector,
    /// A rotation about one axis.
    rotation: (usize, f64),
    /// The side of the x and y planes that it is on: 1, or -1 for a mirror image.
    sides: [f64; 2],
}

#[derive(Clone, Copy, Debug)]
enum Surface {
    Box,
    Ellipsoid,
    /// Round about an axis, with this radius at its top where its bottom's is 1.
    Tube {
        axis: usize,
        top: f64,
    },
}

impl Shape {
    /// One to six parts, and their mirror images.
    pub fn random(rng: &mut impl Rng) -> Self {
        let extent: Vector = [(); 3].map(|()| rng.random_range(0.2..1.0_f64).powf(0.8));
        let mirrored = [rng.random_bool(0.7), rng.random_bool(0.3)];
        let mut parts = Vec::new();
        for index in 0..rng.random_range(1..=6) {
            let mut images = vec![Part::random(extent, index == 0, rng)];
            for axis in (0..2).filter(|&axis| mirrored[axis]) {
                if rng.random_bool(0.5) {
                    images.iter_mut().for_each(|part| part.centre[axis] = 0.0);
                    continue;
                }
                for mut image in images.clone() {
                    image.sides[axis] = -1.0;
                    images.push(image);
                }
            }
            parts.extend(images);
        }
        let by_area = WeightedIndex::new(parts.iter().map(Part::area)).expect("parts have area");
        Self { parts, by_area }
    }

    /// Points drawn from its surface, about evenly by area.
    pub fn sample(&self, count: usize, rng: &mut impl Rng) -> Cloud {
        let point = |_| self.parts[rng.sample(&self.by_area)].point(rng);
        Cloud::new(3, (0..count).flat_map(point).collect(), None).expect("they are 3-D points")
    }
}

impl Part {
    fn random(extent: Vector, is_body: bool, rng: &mut impl Rng) -> Self {
        let least = if is_body { 0.5 } else { 0.15 };
        let mut half_sides = extent.map(|extent| extent * rng.random_range(least..1.0));
        // One thin side makes a slab, and two a rod.
        let first = rng.random_range(0..3);
        for thin in 0..[0, 0, 1, 1, 2][rng.random_range(0..5)] {
            half_sides[(first + thin) % 3] *= rng.random_range(0.02..0.2);
        }
        let centre = [0, 1, 2].map(|axis| {
            let place = rng.random_range(-1.5..1.5_f64).clamp(-1.0, 1.0);
            place * (extent[axis] - half_sides[axis])
        });
        let axis = [0, 1, 2, 2][rng.random_range(0..4)];
        let surface = match rng.random_range(0..8) {
            0 => Surface::Ellipsoid,
            1 | 2 => Surface::Tube { axis, top: 1.0 },
            3 => Surface::Tube {
                axis,
                top: rng.random_range(0.0..1.8),
            },
            _ => Surface::Box,
        };
        let angle = rng.random_range(-0.8..0.8) * f64::from(rng.random_bool(0.2));
        Self {
            surface,
            centre,
            half_sides,
            rotation: (rng.random_range(0..3), angle),
            sides: [1.0; 2],
        }
    }

    /// The area of the face across each axis, for half sides.
    fn faces(&self) -> Vector {
        let [x, y, z] = self.half_sides;
        [y * z, x * z, x * y]
    }

    fn area(&self) -> f64 {
        let of_box = self.faces().iter().sum::<f64>();
        match self.surface {
            Surface::Box => of_box,
            Surface::Tube { .. } => of_box * PI / 4.0,
            Surface::Ellipsoid => of_box * PI / 6.0,
        }
    }

    fn point(&self, rng: &mut impl Rng) -> Vector {
        let face = rng.sample(WeightedIndex::new(self.faces()).expect("faces have area"));
        let mut unit: Vector = [(); 3].map(|()| rng.random_range(-1.0..1.0));
        unit[face] = unit[face].signum();
        match self.surface {
            Surface::Box => {}
            Surface::Ellipsoid => unit = rng.sample(UnitSphere),
            Surface::Tube { axis, top } => {
                let on_cap = if face == axis { rng.random() } else { 1.0_f64 };
                let radius = on_cap.sqrt() * (1.0 + (top - 1.0) * 0.5 * (unit[axis] + 1.0));
                let around: [f64; 2] = rng.sample(UnitCircle);
                [unit[(axis + 1) % 3], unit[(axis + 2) % 3]] = around.map(|x| x * radius);
            }
        }
        let mut point = [0, 1, 2].map(|axis| unit[axis] * self.half_sides[axis]);
        let (u, v) = ((self.rotation.0 + 1) % 3, (self.rotation.0 + 2) % 3);
        let (sin, cos) = self.rotation.1.sin_cos();
        (point[u], point[v]) = (
            cos * point[u] - sin * point[v],
            sin * point[u] + cos * point[v],
        );
        let side = |axis: usize| self.sides.get(axis).unwrap_or(&1.0);
        [0, 1, 2].map(|axis| (point[axis] + self.centre[axis]) * side(axis))
    }
}
