//! A default search gives the answer of solving for every reference, where a network cannot see it.

use anyhow::Result;
use cloudgap::gallery::{GalleryFile, Searcher};
use cloudgap::model::ModelFile;
use cloudgap::{Cloud, read};
use cloudgap_core::Metric;
use cloudgap_core::gallery::{Options, Solve, yaw};
use cloudgap_core::prepare::Recipe;
use cloudgap_core::productnet::builtin;
use cloudgap_core::transport::exact;
use cloudgap_tests::{cloudgap, generated, json_lines, retrieval, shared};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rayon::prelude::*;

fn read_all(folder: &str, set: &str) -> Result<Option<Vec<Cloud>>> {
    let Some(folder) = shared(folder) else {
        return Ok(None);
    };
    let set = read::set(&[folder.join(set)], &read::Options::default())?;
    set.map(|entry| Ok(Some(entry?.cloud))).collect()
}

fn shapes(set: &str) -> Result<Option<Vec<Cloud>>> {
    let first = Vec::from_iter(0..128);
    let shapes = read_all("data/modelnet40", set)?;
    Ok(shapes.map(|all| all.iter().map(|shape| shape.select(&first)).collect()))
}

fn enrol(clouds: &[Cloud]) -> Result<GalleryFile> {
    let model = builtin::find(Metric::W1, clouds[0].dims()).map(ModelFile::from_bytes);
    retrieval::enrol(Recipe::NONE, model.transpose()?.as_ref(), clouds)
}

/// With noise on every coordinate, and then the points `extra`.
fn changed(cloud: &Cloud, noise: f64, extra: &[f64], rng: &mut ChaCha8Rng) -> Cloud {
    let values = cloud.points().flatten();
    let values = values.map(|x| x + noise * rng.sample::<f64, _>(StandardNormal));
    Cloud::new(cloud.dims(), values.chain(extra.to_vec()).collect(), None).unwrap()
}

/// The distance to every reference, by the exact solver alone.
fn distances(query: &Cloud, references: &[Cloud]) -> Vec<f32> {
    let narrow = |cloud: &Cloud| cloud.narrow(&vec![0.0; cloud.dims()]);
    let solve = |reference: &Cloud| {
        let memory = &mut vec![0; exact::fast_words(query.len(), reference.len(), query.dims())];
        let [a, b] = [query, reference].map(narrow);
        let solution = exact::solve(a.view().unwrap(), b.view().unwrap(), Metric::W1, memory);
        solution.unwrap().distance
    };
    references.par_iter().map(solve).collect()
}

/// Query N is a copy of reference N. An answer that names another first is checked against
/// every solve, and so are a few of the rest.
fn each_finds_its_own(references: &[Cloud], queries: &[Cloud], threshold: f32) -> Result<()> {
    let file = enrol(references)?;
    let gallery = file.gallery();
    for (top, threshold) in [(1, None), (5, None), (1, Some(threshold))] {
        let options = Options {
            threshold,
            ..gallery.options()
        };
        let searcher = Searcher::new(gallery, options, top)?;
        for (index, query) in (0..).zip(queries) {
            let answer = searcher.search(query)?;
            assert!(answer.proven && answer.decided, "{index}: {answer:?}");
            let first = answer.matches[0];
            assert!(first.converged, "{answer:?}");
            if first.index != index || (top == 5 && index < 2) {
                let mut all = distances(query, references);
                let (own, first) = (all[index as usize], all[first.index as usize]);
                assert!(first <= 1.01 * own, "{index}: {answer:?}");
                all.sort_by(f32::total_cmp);
                for (found, wanted) in answer.matches.iter().zip(all) {
                    let bounds = found.bounds.lower..=found.bounds.upper;
                    assert!(bounds.contains(&wanted), "{found:?} {wanted}");
                }
            }
        }
    }
    Ok(())
}

/// States of one room, each with two things of `beams` that stand `depth` before its walls, and a
/// second scan of the first 50.
fn states(room: &Cloud, count: usize, beams: usize, depth: f64) -> [Vec<Cloud>; 2] {
    let rng = &mut ChaCha8Rng::seed_from_u64(count as u64);
    let mut things = std::collections::BTreeSet::new();
    let mut scans = [Vec::new(), Vec::new()];
    while things.len() < count {
        let mut starts = [(); 2].map(|()| rng.random_range(0..room.len() - beams));
        starts.sort();
        if starts[1] < starts[0] + beams || !things.insert(starts) {
            continue;
        }
        for scans in &mut scans {
            let points = room.points().enumerate().flat_map(|(beam, point)| {
                let is_hit = starts.iter().any(|&at| (at..at + beams).contains(&beam));
                let noise = 0.005 * rng.sample::<f64, _>(StandardNormal);
                let factor = 1.0 + (noise - depth * f64::from(is_hit)) / point[0].hypot(point[1]);
                [point[0] * factor, point[1] * factor]
            });
            scans.push(Cloud::new(2, points.collect(), None).unwrap());
        }
    }
    scans[1].truncate(50);
    scans
}

#[test]
fn close_states_of_one_room_are_told_apart() -> Result<()> {
    let Some(rooms) = read_all("data/lidar2d", "intel.npz#0..901")? else {
        return Ok(());
    };
    for (room, count, beams, depth) in [(100, 500, 2, 0.3), (400, 150, 3, 0.4), (900, 100, 1, 0.5)]
    {
        let [references, queries] = states(&rooms[room], count, beams, depth);
        each_finds_its_own(&references, &queries, 0.008)?;
    }
    Ok(())
}

#[test]
fn close_states_are_told_apart_at_an_unknown_yaw() -> Result<()> {
    let Some(rooms) = read_all("data/lidar2d", "intel.npz#100")? else {
        return Ok(());
    };
    let [references, queries] = states(&rooms[0], 200, 2, 0.3);
    let file = enrol(&references)?;
    let options = Options {
        turns: yaw::TURNS,
        ..file.gallery().options()
    };
    let searcher = Searcher::new(file.gallery(), options, 1)?;
    for (index, query) in (0..10).zip(queries) {
        let (sin, cos) = f64::from(index).sin_cos();
        let points =
            (query.points()).flat_map(|p| [cos * p[0] - sin * p[1], sin * p[0] + cos * p[1]]);
        let answer = searcher.search(&Cloud::new(2, points.collect(), None)?)?;
        assert!(
            answer.decided && answer.matches[0].index == index,
            "{answer:?}"
        );
    }
    Ok(())
}

#[test]
fn ghost_points_in_a_query_do_not_hide_its_reference() -> Result<()> {
    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    for (set, ghosts, reach, queries) in [
        ("train.npy#0..1000", 3, 20.0, 50),
        ("test.npy#0..200", 1, 100.0, 10),
        ("test.npy#200..400", 6, 5.0, 10),
    ] {
        let Some(references) = shapes(set)? else {
            return Ok(());
        };
        let haunt = |shape| {
            let far = Vec::from_iter((0..3 * ghosts).map(|_| rng.random_range(-reach..reach)));
            changed(shape, 0.005, &far, rng)
        };
        let queries = Vec::from_iter(references[..queries].iter().map(haunt));
        each_finds_its_own(&references, &queries, 2.0)?;
        let file = enrol(&references)?;
        let solve = Solve {
            share: 0.9,
            ..Solve::EXACT
        };
        let options = Options {
            solve,
            ..file.gallery().options()
        };
        let searcher = Searcher::new(file.gallery(), options, 1)?;
        for (index, query) in (0..10).zip(&queries) {
            let answer = searcher.search(query)?;
            assert!(answer.proven && answer.matches[0].index == index);
        }
    }
    Ok(())
}

#[test]
fn far_points_in_the_references_do_not_blur_them() -> Result<()> {
    let Some(shapes) = shapes("train.npy#0..20")? else {
        return Ok(());
    };
    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    for far in [
        vec![65535.0, 0.0, 0.0],
        vec![-9999.0; 3 * 4],
        vec![8190.0; 3 * 150],
    ] {
        let marked = Vec::from_iter(shapes.iter().map(|shape| changed(shape, 0.0, &far, rng)));
        each_finds_its_own(&marked, &marked, 0.01)?;
    }
    Ok(())
}

#[test]
fn a_spent_budget_is_undecided_and_never_none_of_these() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let clouds = Vec::from_iter((0..41).map(|seed| generated::cloud(seed, 20, 2, false)));
    generated::save_table(&folder.path().join("a.csv"), &clouds[..40])?;
    generated::save_table(&folder.path().join("b.csv"), &clouds[40..])?;
    let run = |line: &str| {
        cloudgap(line.split_whitespace())
            .current_dir(&folder)
            .output()
    };
    assert!(run("enrol a.csv -o a.cgg")?.status.success());
    let search = |flags: &str| -> Result<_> {
        let output = run(&format!("search a.cgg b.csv --json {flags}"))?;
        Ok((output.status.code(), json_lines(&output.stdout)?.remove(0)))
    };
    let (status, whole) = search("")?;
    assert!(status == Some(0) && whole["decided"] == true && whole["proven"] == true);
    let (status, cut) = search("--solves 2")?;
    assert!(status == Some(3) && cut["decided"] == false);

    let nearest = whole["matches"][0]["distance"].as_f64().unwrap();
    let (status, none) = search(&format!("--threshold {}", 0.99 * nearest))?;
    assert!(status == Some(1) && none["proven"] == true);
    // The threshold lies within the nearest reference's bounds.
    let output = run(&format!(
        "search a.cgg b.csv --threshold {}",
        0.999_995 * nearest
    ))?;
    let text = String::from_utf8(output.stdout)?;
    assert!(output.status.code() == Some(3) && text.contains("undecided"));
    assert!(!text.contains("none of these"));
    Ok(())
}
