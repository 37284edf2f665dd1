//! Where two clouds differ.

use super::method::{self, Residuals, Solve, Task};
use super::prepared::{Placed, Prepared};
use super::{Comparer, Comparison, Metric, Options};
use crate::Cloud;
use crate::colour::Ramp;
use crate::error::Result;
use crate::save::own::{self, SEAL};
use cloudgap_core::method::{Distance, Method};
use cloudgap_core::transport::Side;
use std::io::Write;

/// A cloud, and how far each of its points is from where it belongs in the other cloud.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Changes {
    /// The points that took part, in the input's own coordinates.
    pub cloud: Cloud,
    /// How far each point's mass travels. For Hausdorff, and for a point that partial transport
    /// leaves out, it is the distance to the nearest point of the other cloud.
    pub distances: Vec<f32>,
    /// Each point's mean step toward the other cloud, one point after another.
    pub displacements: Vec<f32>,
}

impl Comparer {
    /// As [`Comparer::compare`], and also where the cloud on `side` differs from the other.
    ///
    /// A threshold does not stop this early. For a method with no transport plan, `auto` finds one.
    ///
    /// ```
    /// use cloudgap::Cloud;
    /// use cloudgap::compare::{Comparer, Options, Side};
    ///
    /// let before = Cloud::new(1, vec![0.0, 1.0, 2.0], None)?;
    /// let after = Cloud::new(1, vec![0.0, 1.0, 5.0], None)?;
    /// let (result, changes) = Comparer::new(&Options::default())?.locate(&before, &after, Side::B)?;
    /// assert_eq!(result.distance, 1.0);
    /// assert_eq!(changes.distances, [0.0, 0.0, 3.0]);
    /// # Ok::<(), cloudgap::Error>(())
    /// ```
    pub fn locate(&self, a: &Cloud, b: &Cloud, side: Side) -> Result<(Comparison, Changes)> {
        let pair = self.prepare_both(a, b)?;
        let pair = pair.each_ref();
        let mut residuals = Residuals::new(side);
        let answer = self.answer_by(pair, |placed| {
            let task = self.task(placed, None);
            let answer = self.solver().solve(&task, Some(&mut residuals))?;
            self.complete(placed, &mut residuals)?;
            self.finish(answer, placed)
        })?;
        let comparison = Comparison::new(answer, pair, self);
        Ok((comparison, Changes::new(pair[side as usize], &residuals)))
    }

    /// Fills in the residuals that the method leaves open.
    fn complete(&self, placed: [&Placed; 2], residuals: &mut Residuals) -> Result<()> {
        let task = self.task(placed, None);
        if residuals.distances.is_empty() {
            let options = &Options {
                metric: Some(self.metric),
                ..Options::default()
            };
            let plain = Task {
                options,
                tolerance: None,
                ..task
            };
            method::choose(options)?.0.solve(&plain, Some(residuals))?;
        }
        if self.options().share.is_some_and(|share| share < 1.0) {
            // A point that is left out travels nowhere, and would look unchanged.
            let mut nearest = Residuals::new(residuals.side);
            let hausdorff = Method::of(Metric::Hausdorff, 1.0);
            Solve::solve(&hausdorff, &task, Some(&mut nearest))?;
            let dims = placed[0].dims();
            for (row, distance) in residuals.distances.iter_mut().enumerate() {
                if *distance == 0.0 {
                    *distance = nearest.distances[row];
                    residuals.displacements[row * dims..][..dims]
                        .copy_from_slice(&nearest.displacements[row * dims..][..dims]);
                }
            }
        }
        Ok(())
    }
}

impl Changes {
    /// Leaves out the points of zero weight, which are padding and may lie anywhere.
    fn new(Prepared { cloud, .. }: &Prepared, residuals: &Residuals) -> Self {
        let rows = cloud.rows_with_weight();
        let step = |&row: &usize| &residuals.displacements[row * cloud.dims()..][..cloud.dims()];
        Self {
            cloud: cloud.select(&rows),
            distances: rows.iter().map(|&row| residuals.distances[row]).collect(),
            displacements: rows.iter().flat_map(step).copied().collect(),
        }
    }

    /// Writes a binary PLY file for CloudCompare or MeshLab: the first three coordinates in full
    /// precision, a colour, `scalar_change`, and the step as `scalar_dx`, `_dy` and `_dz`.
    pub fn write_ply(&self, out: &mut dyn Write) -> Result<()> {
        let mut file = Vec::new();
        let ramp = Ramp::for_values(&self.distances);
        writeln!(file, "ply\nformat binary_little_endian 1.0")?;
        writeln!(file, "comment change is coloured from 0 to {}", ramp.top())?;
        writeln!(file, "comment {SEAL}")?;
        writeln!(file, "element vertex {}", self.cloud.len())?;
        for (kind, names) in [
            ("double", "x y z"),
            ("uchar", "red green blue"),
            ("float", "scalar_change scalar_dx scalar_dy scalar_dz"),
        ] {
            for name in names.split(' ') {
                writeln!(file, "property {kind} {name}")?;
            }
        }
        writeln!(file, "end_header")?;
        let steps = self.displacements.chunks_exact(self.cloud.dims());
        for ((point, step), &change) in self.cloud.points().zip(steps).zip(&self.distances) {
            file.extend(first_three(point).map(f64::to_le_bytes).as_flattened());
            file.extend(ramp.colour(change).0);
            file.extend(change.to_le_bytes());
            file.extend(first_three(step).map(f32::to_le_bytes).as_flattened());
        }
        Ok(out.write_all(&own::seal(file))?)
    }
}

fn first_three<T: Copy + Default>(values: &[T]) -> [T; 3] {
    std::array::from_fn(|axis| values.get(axis).copied().unwrap_or_default())
}
