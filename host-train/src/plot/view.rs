//! Flat views of two clouds of any dimension.

use super::axes::{Axes, Span};
use super::canvas::Area;
use crate::Cloud;

/// The points of each cloud that principal axes are found from.
const SAMPLE: usize = 500;

const POWER_STEPS: usize = 30;

/// Two clouds as seen along the same two axes.
pub struct View {
    pub axis_names: [&'static str; 2],
    /// Whether both axes have the clouds' unit.
    pub is_to_scale: bool,
    /// Each cloud's points, in its own order.
    pub points: [Vec<[f64; 2]>; 2],
}

impl View {
    /// What the points cover along each axis.
    pub fn spans(&self) -> [Span; 2] {
        [0, 1].map(|axis| Span::around(self.points.iter().flatten().map(|point| point[axis])))
    }

    /// Axes that show every point in `area`.
    pub fn axes(&self, area: Area) -> Axes {
        let [x, y] = self.spans();
        let axes = Axes { area, x, y };
        match self.is_to_scale {
            true => axes.to_scale(),
            false => axes,
        }
    }
}

/// A line's cumulative mass, a plane as it is, a solid from two sides, or two principal axes.
pub fn views(clouds: [&Cloud; 2]) -> Vec<View> {
    let flat = |axis_names, project: &dyn Fn(&[f64]) -> [f64; 2]| View {
        axis_names,
        is_to_scale: true,
        points: clouds.map(|cloud| cloud.points().map(project).collect()),
    };
    let from_above = || flat(["x", "y"], &|point| [point[0], point[1]]);
    match clouds[0].dims() {
        1 => vec![View {
            axis_names: ["x", "share of the mass up to x"],
            is_to_scale: false,
            points: clouds.map(cumulative),
        }],
        2 => vec![from_above()],
        3 => vec![
            from_above(),
            flat(["x", "z"], &|point| [point[0], point[2]]),
        ],
        _ => {
            let (centre, axes) = principal_axes(clouds);
            let names = ["first principal axis", "second principal axis"];
            let project = |point: &[f64]| {
                axes.each_ref().map(|axis| {
                    let offsets = point.iter().zip(&centre).map(|(x, centre)| x - centre);
                    offsets.zip(axis).map(|(x, along)| x * along).sum()
                })
            };
            vec![flat(names, &project)]
        }
    }
}

fn cumulative(cloud: &Cloud) -> Vec<[f64; 2]> {
    let mut points: Vec<[f64; 2]> = cloud.points().map(|point| [point[0], 0.0]).collect();
    let mut order: Vec<usize> = (0..points.len()).collect();
    order.sort_by(|&a, &b| points[a][0].total_cmp(&points[b][0]));
    let (mut so_far, mass) = (0.0, cloud.mass());
    for row in order {
        so_far += cloud.weights().map_or(1.0, |weights| weights[row].into());
        points[row][1] = so_far / mass;
    }
    points
}

/// The centre of both clouds, and the two directions in which they spread most, by the power method.
fn principal_axes(clouds: [&Cloud; 2]) -> (Vec<f64>, [Vec<f64>; 2]) {
    let some = clouds.map(|cloud| cloud.points().step_by(cloud.len().div_ceil(SAMPLE)));
    let mut sample: Vec<Vec<f64>> = some.into_iter().flatten().map(Vec::from).collect();
    let (mut centre, share) = (vec![0.0; clouds[0].dims()], 1.0 / sample.len() as f64);
    for point in &sample {
        add(&mut centre, share, point);
    }
    for point in &mut sample {
        add(point, -1.0, &centre);
    }
    let axes = [(); 2].map(|()| {
        let farthest = sample.iter().max_by(|a, b| dot(a, a).total_cmp(&dot(b, b)));
        let mut axis = unit(farthest.cloned().unwrap_or_default());
        for _ in 0..POWER_STEPS {
            let mut next = vec![0.0; axis.len()];
            for point in &sample {
                add(&mut next, dot(point, &axis), point);
            }
            axis = unit(next);
        }
        for point in &mut sample {
            let along = dot(point, &axis);
            add(point, -along, &axis);
        }
        axis
    });
    // Where the points lie on one line, what is left of them is rounding, in any direction.
    let [first, mut second] = axes;
    let overlap = dot(&first, &second);
    add(&mut second, -overlap, &first);
    (centre, [first, second])
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add(sum: &mut [f64], factor: f64, vector: &[f64]) {
    for (sum, x) in sum.iter_mut().zip(vector) {
        *sum += factor * x;
    }
}

fn unit(vector: Vec<f64>) -> Vec<f64> {
    let length = dot(&vector, &vector).sqrt().max(f64::MIN_POSITIVE);
    vector.into_iter().map(|x| x / length).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plane_in_many_dimensions_keeps_its_distances() {
        let point = |at: usize| {
            let (u, v) = (3.0 * (at % 7) as f64, (at / 7) as f64);
            [100.0, 0.6 * u, 0.8 * v, -0.8 * u, 0.6 * v]
        };
        let cloud = Cloud::new(5, (0..35).flat_map(point).collect(), None).unwrap();
        let flat = &views([&cloud, &cloud])[0].points[0];
        for (at, [x, y]) in flat.iter().enumerate() {
            let truth = (3.0 * (at % 7) as f64).hypot((at / 7) as f64);
            assert!(((x - flat[0][0]).hypot(y - flat[0][1]) - truth).abs() < 1e-6);
        }
    }
}
