//! The distances between every two clouds of a set.

use super::member::{Member, place_together};
use super::method::Answer;
use super::prepared::Prepared;
use super::{Comparer, Step};
use crate::error::{Context, Result, ensure};
use crate::text::cell;
use crate::{Cloud, buffer, npy, prepare, progress};
use rayon::prelude::*;
use serde::Serialize;
use std::collections::BTreeSet;
use std::fmt::Write as _;
use std::io::Write;

/// The most clouds in a [`Matrix`], which then takes 1.6 GB.
pub const MAX_CLOUDS: usize = 20_000;

/// Clouds wait to be sketched until they hold this many values, and there are a few for each core.
const WAITING_VALUES: usize = 1 << 18;

/// A symmetric table of distances, with zeros on its diagonal.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Matrix {
    /// Each cloud's name.
    pub names: Vec<String>,
    /// The distances, row after row. A cloud with no point has NaN in its row and column.
    pub distances: Vec<f32>,
    /// How they were found, and how far they can be trusted.
    pub summary: Summary,
}

/// What a [`Matrix`] holds besides its distances.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Rows in the matrix.
    pub clouds: usize,
    /// Those with no point left to compare.
    pub empty: usize,
    /// Points that were left out for not being finite.
    pub dropped: usize,
    /// What was measured.
    pub metric: &'static str,
    /// What was found for the pairs.
    #[serde(flatten)]
    pub tally: Tally,
    /// The steps that make these differ from plain distances between the clouds as read.
    pub steps: Vec<String>,
}

/// The results of many pairs, taken together.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Tally {
    /// Pairs that were compared.
    pub pairs: usize,
    /// The methods that ran.
    pub methods: BTreeSet<&'static str>,
    /// The widest proven interval, in the clouds' unit.
    pub widest_interval: f32,
    /// Pairs that did not converge.
    pub unconverged: usize,
    /// Pairs with a cloud that is unlike the model's training data.
    pub unfamiliar: usize,
}

impl Tally {
    fn add(&mut self, answer: &Answer) {
        self.pairs += 1;
        self.methods.insert(answer.method);
        let width = answer.bounds.upper - answer.bounds.lower;
        self.widest_interval = self.widest_interval.max(width);
        self.unconverged += usize::from(!answer.converged);
        self.unfamiliar += usize::from(answer.likely.is_some_and(|likely| likely.unfamiliar));
    }

    fn join(mut self, other: Self) -> Result<Self> {
        self.pairs += other.pairs;
        self.methods.extend(other.methods);
        self.widest_interval = self.widest_interval.max(other.widest_interval);
        self.unconverged += other.unconverged;
        self.unfamiliar += other.unfamiliar;
        Ok(self)
    }
}

impl Comparer {
    /// Compares every two of some named clouds, on all cores. An empty cloud does not stop it.
    ///
    /// ```
    /// use cloudgap::Cloud;
    /// use cloudgap::compare::{Comparer, Options};
    ///
    /// let named = [0.0, 1.0, 3.0].map(|x| Ok((format!("at {x}"), Cloud::new(1, vec![x], None)?)));
    /// let matrix = Comparer::new(&Options::default())?.matrix(named)?;
    /// assert_eq!(matrix.rows().next(), Some(&[0.0, 1.0, 3.0][..]));
    /// # Ok::<(), cloudgap::Error>(())
    /// ```
    pub fn matrix(
        &self,
        named: impl IntoIterator<Item = Result<(String, Cloud)>>,
    ) -> Result<Matrix> {
        ensure!(
            self.options().threshold.is_none(),
            Options: "`threshold` does not apply to a matrix: use it with a list of pairs"
        );
        let (names, mut members, mut summary) = self.gather(named)?;
        if self.is_learned() {
            self.sketch_all(&mut members);
            place_together(&mut members);
        }
        let count = names.len();
        let mut distances = Vec::new();
        buffer::reserve(&mut distances, count * count)?;
        distances.resize(count * count, f32::NAN);
        let filled = count - summary.empty;
        let task = progress::Task::start("comparing", filled * (filled - 1) / 2);
        // Pairs of sketches take a microsecond each, and a solver's may take seconds.
        let batch = if self.is_learned() { 256 } else { 1 };
        let rows = distances.par_chunks_mut(count).zip(&members).enumerate();
        let rows = rows.with_max_len(1).map(|(row, (cells, a))| {
            let Some(a) = a else {
                return Ok(Tally::default());
            };
            cells[row] = 0.0;
            let batches = cells[row + 1..].par_chunks_mut(batch).enumerate();
            let batches = batches.with_max_len(16).map(|(index, cells)| {
                let (mut tally, _inside) = (Tally::default(), task.enter());
                for (cell, column) in cells.iter_mut().zip(row + 1 + index * batch..) {
                    let Some(b) = &members[column] else { continue };
                    let answer = self.answer_members([a, b]).with_context(|| {
                        format!("cannot compare {} with {}", names[row], names[column])
                    })?;
                    *cell = answer.distance;
                    tally.add(&answer);
                }
                task.advance(tally.pairs)?;
                Ok(tally)
            });
            batches.try_reduce(Tally::default, Tally::join)
        });
        summary.tally = rows.try_reduce(Tally::default, Tally::join)?;
        mirror(&mut distances, count);
        Ok(Matrix {
            names,
            distances,
            summary,
        })
    }

    fn gather(
        &self,
        named: impl IntoIterator<Item = Result<(String, Cloud)>>,
    ) -> Result<(Vec<String>, Vec<Option<Member>>, Summary)> {
        let (mut names, mut members) = (Vec::new(), Vec::new());
        let (mut summary, mut first_dims, mut reduced) = (Summary::default(), None, 0);
        let (mut sketched, mut values, mut meshes) = (0, 0, 0);
        for entry in named {
            let (name, cloud) = entry?;
            ensure!(
                names.len() < MAX_CLOUDS,
                Limit: "a matrix takes at most {MAX_CLOUDS} clouds: pick a run, as in FILE#0..1000"
            );
            let prepared = match Prepared::new(&cloud, self.options()) {
                Err(error) if error.kind() == crate::error::Kind::Empty => None,
                prepared => Some(prepared.with_context(|| name.clone())?),
            };
            if let Some(prepared) = &prepared {
                let (dims, first) = (cloud.dims(), *first_dims.get_or_insert(cloud.dims()));
                ensure!(
                    dims == first,
                    "{name}: its points have {dims} coordinates, and those before have {first}: \
                     choose some with `columns`"
                );
                reduced += usize::from(prepared.reduced_from.is_some());
            }
            summary.empty += usize::from(prepared.is_none());
            meshes += usize::from(cloud.is_sampled());
            summary.dropped += cloud.dropped();
            members.push(prepared.map(|prepared| Member::Whole(prepared.into(), None)));
            names.push(name);
            values += cloud.len() * cloud.dims();
            let waiting = &mut members[sketched..];
            if self.is_learned()
                && values >= WAITING_VALUES
                && waiting.len() >= 4 * rayon::current_num_threads()
            {
                self.sketch_all(waiting);
                (sketched, values) = (members.len(), 0);
            }
        }
        summary.clouds = names.len();
        ensure!(
            summary.empty < summary.clouds,
            Empty: "no cloud has a point left to compare: check the files and `columns`"
        );
        summary.metric = self.metric.name();
        let sampled = (meshes > 0).then(|| format!("sampled the surfaces of {meshes} meshes"));
        summary.steps.extend(sampled);
        (summary.steps).extend(prepare::step_names(&self.options().recipe));
        if let Some(sizes) = self.options().points.filter(|_| reduced > 0) {
            let step = format!("reduced {reduced} clouds to {sizes} points");
            summary.steps.push(step);
        }
        let last = Step::last(self.options()).chain(self.solver().step());
        (summary.steps).extend(last.map(|step| step.to_string()));
        Ok((names, members, summary))
    }
}

/// Copies the upper triangle to the lower, in blocks that fit a cache.
fn mirror(cells: &mut [f32], count: usize) {
    const BLOCK: usize = 64;
    for first in (0..count).step_by(BLOCK) {
        for row in first..count {
            for column in first..row.min(first + BLOCK) {
                cells[row * count + column] = cells[column * count + row];
            }
        }
    }
}

impl Matrix {
    /// Each cloud's distances to all of them.
    pub fn rows(&self) -> std::slice::ChunksExact<'_, f32> {
        self.distances.chunks_exact(self.names.len())
    }

    /// Writes CSV with the names along the top and down the side. NaN is an empty cell.
    pub fn write_csv(&self, out: &mut dyn Write) -> Result<()> {
        let names: Vec<_> = self.names.iter().map(|name| cell(name)).collect();
        writeln!(out, "cloud,{}", names.join(","))?;
        let rows: Vec<_> = names.iter().zip(self.rows()).collect();
        // Printing a number costs a tenth of an estimate, so it too is done on all cores.
        for rows in rows.chunks(256) {
            let lines = rows.par_iter().map(|(name, distances)| {
                let mut line = name.to_string();
                for distance in *distances {
                    line.push(',');
                    if !distance.is_nan() {
                        write!(line, "{distance}")?;
                    }
                }
                Ok(line + "\n")
            });
            for line in lines.collect::<Result<Vec<String>>>()? {
                out.write_all(line.as_bytes())?;
            }
        }
        Ok(())
    }

    /// Writes a NumPy array of `float32`.
    pub fn write_npy(&self, out: &mut dyn Write) -> Result<()> {
        Ok(npy::write(out, &[self.names.len(); 2], self.rows())?)
    }
}
