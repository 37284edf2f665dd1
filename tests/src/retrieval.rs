//! Search tasks on the real recordings of `../shared`. `docs/benchmarks.md` describes them.

use crate::shared;
use anyhow::{Context, Result};
use cloudgap::gallery::{self, Draft, GalleryFile, Searcher};
use cloudgap::model::ModelFile;
use cloudgap::network::Preset;
use cloudgap::{Cloud, read};
use cloudgap_core::Metric;
use cloudgap_core::gallery::{Gallery, Options, Settings};
use cloudgap_core::prepare::{Recipe, Scale, Trim};
use cloudgap_core::productnet::builtin;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use std::collections::BTreeSet;
use std::f64::consts::{PI, TAU};
use std::num::NonZeroU32;
use std::path::Path;

/// A gallery, and what it is asked.
pub struct Task {
    /// The references.
    pub file: GalleryFile,
    /// Each query, before the recipe, and the references that count as right for it.
    pub queries: Vec<(Cloud, Vec<u32>)>,
}

/// How searches did.
#[derive(Clone, Copy, Debug)]
pub struct Score {
    /// The searches.
    pub queries: usize,
    /// The percentage of them with a right reference among their matches.
    pub recall: f64,
    /// The mean number of solves.
    pub solves: f64,
}

/// Runs every query of the tasks, for its `top` matches.
pub fn score(tasks: &[Task], options: impl Fn(&Gallery) -> Options, top: usize) -> Result<Score> {
    let mut outcomes = Vec::new();
    for task in tasks {
        let gallery = task.file.gallery();
        let searcher = Searcher::new(gallery, options(&gallery), top)?;
        let outcome = |(cloud, right): &(Cloud, Vec<u32>)| {
            let answer = searcher.search(cloud)?;
            let hit = answer
                .matches
                .iter()
                .any(|found| right.contains(&found.index));
            Ok([100.0 * f64::from(hit), answer.solves.into()])
        };
        outcomes.extend(
            task.queries
                .par_iter()
                .map(outcome)
                .collect::<Result<Vec<_>>>()?,
        );
    }
    let queries = outcomes.len();
    let [recall, solves] =
        [0, 1].map(|at| outcomes.iter().map(|all| all[at]).sum::<f64>() / queries as f64);
    Ok(Score {
        queries,
        recall,
        solves,
    })
}

impl Task {
    /// Every second scan of the Intel log below 1600, and the later scans that come back to one.
    pub fn places() -> Result<Option<Self>> {
        #[derive(serde::Deserialize)]
        struct Pose {
            x: f64,
            y: f64,
            theta: f64,
        }
        let Some(path) = shared("data/lidar2d/intel.npz") else {
            return Ok(None);
        };
        let model = ModelFile::from_bytes(builtin::W1_2D)?;
        let poses: Vec<Pose> = rows(&path)?;
        let halved = |scan: Cloud| scan.select(&Vec::from_iter((0..scan.len()).step_by(2)));
        let scans: Vec<Cloud> = clouds(&path)?.into_iter().map(halved).collect();
        let query = |(scan, here): (&Cloud, &Pose)| {
            let gap = |there: &Pose| (here.x - there.x).hypot(here.y - there.y);
            let turn = |there: &Pose| ((here.theta - there.theta + PI).rem_euclid(TAU) - PI).abs();
            let stored = || (0..).zip(poses[..1600].iter().step_by(2));
            let right = stored()
                .filter(|(_, there)| gap(there) < 1.5)
                .map(|(index, _)| index);
            let returns = stored().any(|(_, there)| gap(there) < 0.6 && turn(there) < 0.3);
            returns.then(|| (scan.clone(), right.collect()))
        };
        Ok(Some(Self {
            file: enrol(Recipe::NONE, Some(&model), scans[..1600].iter().step_by(2))?,
            queries: scans
                .iter()
                .zip(&poses)
                .skip(1700)
                .filter_map(query)
                .collect(),
        }))
    }

    /// For each user, a gallery of the other users' gestures. The users are in two halves, and each
    /// half's galleries carry a model that was trained on the other half.
    pub fn gestures(effort: f64) -> Result<Option<Vec<Self>>> {
        #[derive(serde::Deserialize)]
        struct Gesture {
            class: String,
            user: u32,
        }
        let Some(path) = shared("data/radar/gestures.npz") else {
            return Ok(None);
        };
        let mut recipe = Recipe {
            trim: Some(Trim::Beyond(1.0)),
            centre: true,
            points: NonZeroU32::new(64),
            ..Recipe::NONE
        };
        recipe.scales[3] = Scale::Deviation(0.3);
        let all: Vec<(Gesture, Cloud)> = rows(&path)?.into_iter().zip(clouds(&path)?).collect();
        let users = BTreeSet::from_iter(all.iter().map(|(gesture, _)| gesture.user));
        let mut tasks = Vec::new();
        for half in 0..2 {
            let half: Vec<u32> = users.iter().copied().skip(half).step_by(2).collect();
            let lessons = all
                .iter()
                .filter(|(gesture, _)| !half.contains(&gesture.user));
            let lessons = enrol(recipe, None, lessons.map(|(_, cloud)| cloud))?;
            let model = gallery::train(&lessons.gallery(), Preset::Small, effort)?;
            for user in half {
                let (own, others): (Vec<_>, Vec<_>) =
                    all.iter().partition(|(gesture, _)| gesture.user == user);
                let query = |(gesture, cloud): &(Gesture, Cloud)| {
                    let right = (0..)
                        .zip(&others)
                        .filter(|(_, other)| other.0.class == gesture.class);
                    (cloud.clone(), right.map(|(index, _)| index).collect())
                };
                tasks.push(Self {
                    file: enrol(recipe, Some(&model), others.iter().map(|(_, cloud)| cloud))?,
                    queries: own.into_iter().map(query).collect(),
                });
            }
        }
        Ok(Some(tasks))
    }

    /// 1,000 of ModelNet's training shapes, and `queries` of its test shapes, at 128 points. Only the
    /// exact nearest neighbour is right.
    pub fn shapes(queries: usize) -> Result<Option<Self>> {
        let Some(folder) = shared("data/modelnet40") else {
            return Ok(None);
        };
        let model = ModelFile::from_bytes(builtin::W1_3D)?;
        let recipe = Recipe {
            points: NonZeroU32::new(128),
            ..Recipe::NONE
        };
        let file = enrol(
            recipe,
            Some(&model),
            &clouds(&folder.join("train.npy#0..1000"))?,
        )?;
        let proven = Searcher::new(file.gallery(), Options::EXHAUSTIVE, 1)?;
        let query = |cloud: Cloud| {
            let nearest = proven.search(&cloud)?.matches[0].index;
            Ok((cloud, vec![nearest]))
        };
        let queries = clouds(&folder.join(format!("test.npy#0..{queries}")))?;
        let queries = queries.into_par_iter().map(query).collect::<Result<_>>()?;
        Ok(Some(Self { file, queries }))
    }

    /// The same task, with each 2-D query turned by a random yaw.
    pub fn turned(&self) -> Result<Self> {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let turn = |(cloud, right): &(Cloud, Vec<u32>)| {
            let (sin, cos) = rng.random_range(0.0..TAU).sin_cos();
            let points = cloud
                .points()
                .flat_map(|p| [cos * p[0] - sin * p[1], sin * p[0] + cos * p[1]]);
            Ok((Cloud::new(2, points.collect(), None)?, right.clone()))
        };
        Ok(Self {
            file: self.file.clone(),
            queries: self.queries.iter().map(turn).collect::<Result<_>>()?,
        })
    }
}

/// A gallery for W1, with no labels.
pub fn enrol<'c>(
    recipe: Recipe,
    model: Option<&ModelFile>,
    clouds: impl IntoIterator<Item = &'c Cloud>,
) -> Result<GalleryFile> {
    let clouds: Vec<(&str, &Cloud)> = clouds.into_iter().map(|cloud| ("", cloud)).collect();
    let (_, first) = clouds.first().context("there are no clouds")?;
    let settings = Settings {
        recipe,
        ..Settings::new(first.dims().try_into()?, Metric::W1)
    };
    let mut draft = Draft::new(settings, model.cloned(), first)?;
    draft
        .add_all(&clouds)?
        .into_iter()
        .collect::<cloudgap::Result<()>>()?;
    Ok(draft.finish()?)
}

fn clouds(path: &Path) -> Result<Vec<Cloud>> {
    let set = read::set(&[path.to_owned()], &read::Options::default())?;
    set.map(|entry| Ok(entry?.cloud)).collect()
}

/// The rows of the table beside a file of clouds.
fn rows<T: DeserializeOwned>(clouds: &Path) -> Result<Vec<T>> {
    let reader = csv::Reader::from_path(clouds.with_extension("csv"))?;
    Ok(reader.into_deserialize().collect::<Result<_, _>>()?)
}
