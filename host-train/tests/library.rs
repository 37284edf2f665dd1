//! What a program that embeds the library relies on, whichever features it has.

use cloudgap::compare::{Comparer, Options, PairList};
use cloudgap::error::Kind;
use cloudgap::progress::{self, Report};
use cloudgap::{Cloud, Result, read};
use cloudgap_core::prepare::{Recipe, Scale};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

fn cube(points: usize, seed: u64) -> Cloud {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    Cloud::new(3, (0..3 * points).map(|_| rng.random()).collect(), None).unwrap()
}

/// Runs `work`, cancels it at report number `last`, and gives each report's task, done and total.
fn followed<T>(last: usize, work: impl FnOnce() -> T) -> (T, Vec<(&'static str, u64, u64)>) {
    let reports = Arc::new(Mutex::new(Vec::new()));
    let heard = reports.clone();
    let follower = move |report: Report| {
        let mut heard = heard.lock().unwrap();
        heard.push((report.task, report.done, report.total));
        match heard.len() < last {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        }
    };
    let result = progress::follow(follower, work);
    (result, reports.lock().unwrap().clone())
}

/// Compares two files `rows` times. It also gives the number of rows that were reported.
fn run_list(points: usize, rows: usize) -> Result<(Result<()>, usize)> {
    let folder = tempfile::tempdir()?;
    for (name, seed) in [("a.xyz", 0), ("b.xyz", 1)] {
        let line = |p: &[f64]| format!("{} {} {}\n", p[0], p[1], p[2]);
        let text = String::from_iter(cube(points, seed).points().map(line));
        std::fs::write(folder.path().join(name), text)?;
    }
    let path = folder.path().join("list.csv");
    std::fs::write(&path, format!("a,b\n{}", "a.xyz,b.xyz\n".repeat(rows)))?;
    let (list, mut reported) = (PairList::read(&path)?, 0);
    let result = Comparer::new(&Options::default())?.compare_list(
        &list,
        &read::Options::default(),
        |_, result| result,
        |result| {
            reported += 1;
            result.map(drop)
        },
    );
    Ok((result, reported))
}

#[test]
fn a_comparer_outlives_its_options_and_moves_to_another_thread() -> Result<()> {
    let options = Options {
        method: Some(cloudgap::compare::Method::ProductNet),
        ..Options::default()
    };
    let comparer = Arc::new(Comparer::new(&options)?);
    drop(options);
    let here = comparer.compare(&cube(20, 0), &cube(20, 1))?;
    let there = std::thread::spawn(move || comparer.compare(&cube(20, 0), &cube(20, 1)));
    assert_eq!(there.join().unwrap()?, here);
    Ok(())
}

#[test]
fn a_matrix_of_sketches_agrees_with_single_comparisons() -> Result<()> {
    let comparer = Comparer::new(&Options {
        method: Some(cloudgap::compare::Method::ProductNet),
        ..Options::default()
    })?;
    let matrix = comparer.matrix((0..3).map(|seed| Ok((seed.to_string(), cube(20, seed)))))?;
    let single = comparer.compare(&cube(20, 0), &cube(20, 2))?;
    assert_eq!(matrix.distances[2], single.distance);
    Ok(())
}

#[test]
fn a_recipe_keeps_map_coordinates_precise_beside_an_outlier() -> Result<()> {
    let place = |seed, offset: [f64; 3]| {
        let cloud = cube(40, seed);
        let values = cloud.points().flatten().zip(offset.iter().cycle());
        let mut values = Vec::from_iter(values.map(|(x, offset)| x + offset));
        values[0] += 1000.0;
        Cloud::new(3, values, None)
    };
    let with = |change: fn(&mut Recipe)| {
        let mut recipe = Recipe::NONE;
        change(&mut recipe);
        recipe
    };
    for recipe in [
        Recipe::NONE,
        with(|recipe| recipe.centre = true),
        with(|recipe| recipe.drop_zeros = true),
        with(|recipe| recipe.scales[1] = Scale::Times(3.0)),
        with(|recipe| recipe.scales[1] = Scale::Deviation(1.0)),
    ] {
        let comparer = Comparer::new(&Options {
            recipe,
            ..Options::default()
        })?;
        let between = |offset| comparer.compare(&place(0, offset)?, &place(1, offset)?);
        let (near, far) = (
            between([0.0; 3])?,
            between([412_345.678, 5_527_515.847, 231.5])?,
        );
        assert!(
            (near.distance - far.distance).abs() < 1e-4,
            "{recipe:?}: {near:?}, {far:?}"
        );
    }
    Ok(())
}

#[test]
fn a_list_reports_its_rows_and_can_be_cancelled() -> Result<()> {
    let (outcome, reports) = followed(usize::MAX, || run_list(4, 50));
    outcome?.0?;
    assert_eq!(reports.last(), Some(&("comparing", 50, 50)));
    assert!(reports.is_sorted());

    let (result, reported) = followed(1, || run_list(4, 5000)).0?;
    assert_eq!(result.unwrap_err().kind(), Kind::Cancelled);
    assert!(reported < 5000);
    Ok(())
}

#[test]
fn a_long_solve_can_be_cancelled_alone_or_within_a_list_or_matrix() -> Result<()> {
    let (comparer, points) = (Comparer::new(&Options::default())?, 4200);
    let (result, reports) = followed(2, || comparer.compare(&cube(points, 0), &cube(points, 1)));
    assert_eq!(result.unwrap_err().kind(), Kind::Cancelled);
    assert_eq!(reports, [("solving", 0, 2), ("solving", 1, 2)]);

    let (outcome, reports) = followed(1, || run_list(points, 1));
    let (result, reported) = outcome?;
    assert_eq!((result.unwrap_err().kind(), reported), (Kind::Cancelled, 0));
    assert_eq!(reports, [("comparing", 0, 1)]);

    let named = (0..2).map(|seed| Ok((seed.to_string(), cube(points, seed))));
    let (result, reports) = followed(1, || comparer.matrix(named));
    assert_eq!(result.unwrap_err().kind(), Kind::Cancelled);
    assert_eq!(reports, [("comparing", 0, 1)]);
    Ok(())
}

#[test]
fn a_missing_file_and_a_missing_column_have_their_own_kinds() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("a.csv");
    let options = read::Options {
        columns: vec!["w".to_owned()],
        ..read::Options::default()
    };
    let kind = || read::cloud(&path, &options).unwrap_err().kind();
    assert_eq!(kind(), Kind::Io(std::io::ErrorKind::NotFound));
    std::fs::write(&path, "x,y\n1,2\n")?;
    assert_eq!(kind(), Kind::Options);
    Ok(())
}

#[cfg(not(feature = "train"))]
mod without_training {
    use super::*;
    use cloudgap::compare::Method;
    use cloudgap::model::ModelFile;

    #[test]
    fn fitting_a_map_names_the_feature() {
        let options = Options {
            method: Some(Method::Gpw),
            ..Options::default()
        };
        let error = Comparer::new(&options).err().unwrap();
        assert_eq!(error.kind(), Kind::Options);
        assert!(error.to_string().contains("feature \"train\""), "{error}");
    }

    #[test]
    fn a_trained_map_still_bounds_the_distance() -> Result<()> {
        let model = ModelFile::from_bytes(include_bytes!("gpw/golden-1.cgm"))?;
        let dims = model.gpw()?.shape().dims;
        let [a, b] = [0.0, 1.0].map(|x| Cloud::new(dims, vec![x; dims], None));
        let options = Options {
            model: Some(model),
            ..Options::default()
        };
        let result = Comparer::new(&options)?.compare(&a?, &b?)?;
        assert_eq!(result.method, "gpw");
        assert!(0.0 < result.lower && result.lower <= result.upper);
        Ok(())
    }
}
