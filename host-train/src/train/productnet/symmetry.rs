//! Reflections and swaps of axes under which the data looks the same. Applied to a whole group,
//! each gives new examples whose labels are already known.

use std::iter::zip;

/// Above this many dimensions, axes are features, and no symmetry is looked for.
const MAX_DIMS: usize = 4;

/// How far any moment of the normalised points may move under a symmetry.
const TOLERANCE: f32 = 0.025;

/// For each axis, the axis that it comes from and a sign.
#[derive(Clone, Debug, PartialEq)]
pub struct Symmetry(Vec<(usize, f32)>);

impl Symmetry {
    /// Leaves points of any dimension as they are.
    pub const IDENTITY: Self = Self(Vec::new());

    /// Transforms points that are stored one after another.
    pub fn apply(&self, coordinates: &[f32]) -> Vec<f32> {
        let mut transformed = coordinates.to_vec();
        let dims = self.0.len();
        for (axis, &(from, sign)) in self.0.iter().enumerate() {
            let points = coordinates.chunks_exact(dims);
            for (to, point) in transformed.chunks_exact_mut(dims).zip(points) {
                to[axis] = sign * point[from];
            }
        }
        transformed
    }
}

/// The signed permutations that roughly preserve these points' moments, up to the third. The
/// identity is always among them.
pub fn symmetries(points: &[f32], dims: usize) -> Vec<Symmetry> {
    if dims > MAX_DIMS {
        return vec![Symmetry::IDENTITY];
    }
    let before = moments(points, dims);
    let keeps_moments = |symmetry: &Symmetry| {
        let after = moments(&symmetry.apply(points), dims);
        zip(&before, after).all(|(before, after)| (before - after).abs() <= TOLERANCE)
    };
    let mut symmetries = signed_permutations(dims);
    symmetries.retain(keeps_moments);
    symmetries
}

fn signed_permutations(dims: usize) -> Vec<Symmetry> {
    let extend = |symmetry: Symmetry| {
        let choices = (0..dims).flat_map(|from| [(from, 1.0), (from, -1.0)]);
        let unused = choices.filter(|(from, _)| symmetry.0.iter().all(|(used, _)| used != from));
        unused
            .map(|choice| Symmetry([&symmetry.0[..], &[choice]].concat()))
            .collect::<Vec<_>>()
    };
    (0..dims).fold(vec![Symmetry(Vec::new())], |symmetries, _| {
        symmetries.into_iter().flat_map(extend).collect()
    })
}

/// The mean of every product of up to three coordinates. A few far points must not decide them,
/// so coordinates are clamped.
fn moments(points: &[f32], dims: usize) -> Vec<f32> {
    let factor = |point: &[f32], axis: usize| point.get(axis).map_or(1.0, |x| x.clamp(-1.5, 1.5));
    let products =
        (0..dims).flat_map(|a| (a..=dims).flat_map(move |b| (b..=dims).map(move |c| [a, b, c])));
    let mean = |axes: [usize; 3]| {
        let product = |point| axes.map(|axis| factor(point, axis)).iter().product::<f32>();
        let products = points.chunks_exact(dims).map(product);
        products.sum::<f32>() / (points.len() / dims) as f32
    };
    products.map(mean).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    #[test]
    fn finds_the_symmetries_of_a_square_a_rectangle_and_a_half_plane() {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        for (x, y, expected) in [(-1.0..1.0, 1.0, 8), (-1.0..1.0, 0.4, 4), (0.0..1.0, 1.0, 2)] {
            let point = |_| [rng.random_range(x.clone()), rng.random_range(-y..y)];
            let points: Vec<f32> = (0..40_000).flat_map(point).collect();
            let found = symmetries(&points, 2);
            assert!(
                found.len() == expected && found[0].apply(&[1.0, 2.0]) == [1.0, 2.0],
                "{found:?}"
            );
        }
    }
}
