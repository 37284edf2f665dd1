//! A set of clouds held in memory, to draw pairs from.

use crate::cloud::Narrowed;
use crate::error::{Context, Result, ensure};
use crate::model::Sizes;
use crate::{Cloud, origin};
use rand::seq::index;
use rand::{Rng, RngExt, SeedableRng, rngs::ChaCha8Rng};
use std::ops::Range;

/// The most points in a cloud that is labelled. An exact solve of that size takes about a second.
const MAX_POINTS: usize = 4096;

/// Without a choice of sizes, clouds that are larger than these are subsampled to them.
const DEFAULT_SIZES: Sizes = Sizes { min: 50, max: 400 };

/// The fewest clouds that can be split into some to train on and some to validate on.
const MIN_TRAINING_CLOUDS: usize = 20;

/// Validation takes this many evenly spaced segments, and a tenth of the clouds in all.
const SEGMENTS: usize = 5;

/// Clouds of one dimension, in the order that they were recorded in, around one origin.
#[derive(Clone, Debug)]
pub struct Corpus {
    clouds: Vec<Narrowed>,
    names: Vec<String>,
    column_hashes: [u32; 2],
    is_pool: bool,
    origin: Vec<f64>,
    sizes: Option<Sizes>,
    empty: usize,
}

/// Runs of a corpus's clouds. Clouds are neighbours only within a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segments(pub Vec<Range<usize>>);

impl Corpus {
    /// Takes in named clouds, and skips the empty ones. Pairs will be subsampled to `sizes`, or
    /// without those to default sizes if a cloud is too large to label quickly.
    pub fn new(
        named: impl IntoIterator<Item = Result<(String, Cloud)>>,
        sizes: Option<Sizes>,
        seed: u64,
    ) -> Result<Self> {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let most = sizes.unwrap_or(DEFAULT_SIZES).max;
        ensure!(
            most <= MAX_POINTS,
            Limit: "exact distances between clouds of {most} points take too long: use `points` of at most {MAX_POINTS}"
        );
        let mut corpus = Self {
            clouds: Vec::new(),
            names: Vec::new(),
            column_hashes: [0; 2],
            is_pool: false,
            origin: Vec::new(),
            sizes,
            empty: 0,
        };
        for entry in named {
            let (name, cloud) = entry?;
            if cloud.is_empty() {
                corpus.empty += 1;
                continue;
            }
            if corpus.column_hashes == [0; 2] {
                corpus.column_hashes = cloud.column_hashes();
            }
            let pushed = corpus.push(&cloud, 8 * most.max(256), rng);
            pushed.with_context(|| name.clone())?;
            corpus.names.push(name);
        }
        ensure!(
            !corpus.clouds.is_empty(),
            Empty: "no cloud has a finite point: check the files and `columns`"
        );
        if corpus.clouds.iter().any(|cloud| cloud.len() > most) {
            corpus.sizes = corpus.sizes.or(Some(DEFAULT_SIZES));
        }
        let cuts = |sizes: &Sizes| corpus.clouds.iter().any(|cloud| cloud.len() > sizes.min);
        corpus.sizes = corpus.sizes.filter(cuts);
        Ok(corpus)
    }

    /// The same for clouds that have no names, at the default sizes.
    pub fn unnamed(clouds: impl IntoIterator<Item = Cloud>, seed: u64) -> Result<Self> {
        let named = clouds.into_iter().map(|cloud| Ok((String::new(), cloud)));
        Self::new(named, None, seed)
    }

    pub(crate) fn check_has_pair(&self) -> Result<()> {
        ensure!(
            self.clouds.len() >= 2,
            "there is only one cloud, so no pair: give a set of at least two"
        );
        Ok(())
    }

    /// One pool of points, from which every cloud is drawn with replacement.
    pub fn pool(pool: &Cloud, sizes: Sizes) -> Result<Self> {
        let origin = origin::median(pool).context("the pool")?;
        Ok(Self {
            clouds: vec![pool.narrow(&origin)],
            names: vec!["the pool".to_owned()],
            column_hashes: pool.column_hashes(),
            is_pool: true,
            origin,
            sizes: Some(sizes),
            empty: 0,
        })
    }

    /// A sample of the cloud at `index`, of one of `sizes`.
    pub(crate) fn sample(
        &self,
        index: usize,
        sizes: Option<Sizes>,
        rng: &mut impl Rng,
    ) -> Narrowed {
        let cloud = &self.clouds[index];
        let count = sizes.map_or(usize::MAX, |sizes| rng.random_range(sizes.min..=sizes.max));
        if self.is_pool {
            let rows = (0..count).map(|_| rng.random_range(0..cloud.len()));
            return cloud.select(&Vec::from_iter(rows));
        }
        super::augment::sample(cloud, count, rng)
    }

    /// Keeps at most `kept` points, which bounds memory: a sample of a sample is still a sample.
    fn push(&mut self, cloud: &Cloud, kept: usize, rng: &mut impl Rng) -> Result<()> {
        let mut rows = cloud.rows_with_weight();
        ensure!(!rows.is_empty(), cloudgap_core::cloud::Error::Weightless);
        if rows.len() > kept {
            let picks = index::sample(rng, rows.len(), kept);
            rows = picks.iter().map(|at| rows[at]).collect();
        }
        let cloud = cloud.select(&rows);
        if self.origin.is_empty() {
            self.origin = origin::median(&cloud)?;
        }
        let (dims, first) = (cloud.dims(), self.dims());
        ensure!(
            dims == first,
            "it has {dims} dimensions, but the first cloud has {first}: choose the same with `columns`"
        );
        let cloud = cloud.narrow(&self.origin);
        cloud.view()?;
        self.clouds.push(cloud);
        Ok(())
    }

    /// The clouds, relative to [`origin`](Self::origin).
    pub fn clouds(&self) -> &[Narrowed] {
        &self.clouds
    }

    /// What the cloud at `index` was called.
    pub fn name(&self, index: usize) -> &str {
        &self.names[index]
    }

    /// The hashes of the column names of the first cloud that has any.
    pub fn column_hashes(&self) -> [u32; 2] {
        self.column_hashes
    }

    /// The point that was subtracted from every cloud.
    pub fn origin(&self) -> &[f64] {
        &self.origin
    }

    /// Coordinates in a point.
    pub fn dims(&self) -> usize {
        self.origin.len()
    }

    /// The sizes that clouds are subsampled to, if they are.
    pub fn sizes(&self) -> Option<Sizes> {
        self.sizes
    }

    /// Clouds that were skipped for having no finite point.
    pub fn empty(&self) -> usize {
        self.empty
    }

    /// The mean size of a drawn cloud.
    pub fn mean_points(&self) -> f64 {
        let drawn = self.sizes.map_or(usize::MAX, |n| n.min.midpoint(n.max));
        let points = self.clouds.iter().map(|cloud| cloud.len().min(drawn));
        points.sum::<usize>() as f64 / self.clouds.len() as f64
    }

    /// The size of the largest drawn cloud.
    pub fn most_points(&self) -> usize {
        let largest = self.clouds.iter().map(Narrowed::len).max().unwrap_or(0);
        self.sizes.map_or(largest, |sizes| sizes.max.min(largest))
    }

    /// Every cloud.
    pub fn whole(&self) -> Segments {
        Segments(std::iter::once(0..self.clouds.len()).collect())
    }

    /// Splits it into training and validation segments. Consecutive frames of a log are nearly
    /// copies, so frames are not interleaved, and a few at each border are left out of both.
    pub fn split(&self) -> Result<(Segments, Segments)> {
        if self.is_pool {
            return Ok((self.whole(), self.whole()));
        }
        let count = self.clouds.len();
        ensure!(
            count >= MIN_TRAINING_CLOUDS,
            "training needs at least {MIN_TRAINING_CLOUDS} clouds, and hundreds do better, but there are {count}: \
             record more, or cut a long table with `window`"
        );
        let segments = (count / 50).clamp(1, SEGMENTS);
        let (held, margin) = ((count / 10).max(4) / segments, count / 1000);
        let (mut training, mut validation, mut start) = (Vec::new(), Vec::new(), 0);
        for segment in 0..segments {
            let first = count * (2 * segment + 1) / (2 * segments) - held / 2;
            training.push(start..first - margin);
            validation.push(first..first + held);
            start = first + held + margin;
        }
        training.push(start..count);
        Ok((Segments(training), Segments(validation)))
    }
}

impl Segments {
    /// The number of clouds in them.
    pub fn count(&self) -> usize {
        self.0.iter().map(Range::len).sum()
    }

    /// Each cloud's place in the corpus.
    pub fn indices(&self) -> impl Iterator<Item = usize> + Clone {
        self.0.iter().cloned().flatten()
    }

    /// Any cloud, with equal chance.
    pub(super) fn any(&self, rng: &mut impl Rng) -> usize {
        self.indices()
            .nth(rng.random_range(0..self.count()))
            .expect("it is below the count")
    }

    /// Any cloud but this one, if there is another.
    pub(super) fn another(&self, index: usize, rng: &mut impl Rng) -> usize {
        let mut draws = std::iter::repeat_with(|| self.any(rng));
        let other = draws.find(|&other| other != index || self.count() == 1);
        other.expect("the draws never end")
    }

    /// The cloud `offset` later in the same segment, or else that much earlier, or else the same.
    pub(super) fn neighbour(&self, index: usize, offset: usize) -> usize {
        let segment = self.0.iter().find(|segment| segment.contains(&index));
        let near = [index + offset, index.wrapping_sub(offset)];
        near.into_iter()
            .find(|near| segment.is_some_and(|segment| segment.contains(near)))
            .unwrap_or(index)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn validation_is_a_few_whole_segments_that_training_never_sees() {
        for count in (20..120).chain([999, 1000, 2672, 20_000]) {
            let corpus = Corpus::unnamed(vec![Cloud::new(1, vec![0.0], None).unwrap(); count], 0);
            let (training, validation) = corpus.unwrap().split().unwrap();
            let mut all: Vec<usize> = training.indices().chain(validation.indices()).collect();
            all.sort_unstable();
            assert!(all.windows(2).all(|pair| pair[0] < pair[1]) && all.last() < Some(&count));
            assert!(
                validation.0.len() <= SEGMENTS && validation.0.iter().all(|run| run.len() >= 4)
            );
            assert!(training.count() >= count * 3 / 4 && validation.count() >= count / 13);
        }
    }
}
