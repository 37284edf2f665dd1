//! Preprocessing against plain double-precision references.

use cloudgap_core::prepare::*;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use std::num::NonZeroU32;

fn run(recipe: Recipe, values: &[f32], dims: usize) -> Result<(Vec<f32>, Report), Error> {
    let mut values = values.to_vec();
    let mut points = Points::from_flat(&mut values, dims)?;
    let report = recipe.apply(&mut points)?;
    Ok((points.coordinates().to_vec(), report))
}

fn assert_close(found: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(found.len(), expected.len());
    for (a, b) in found.iter().zip(expected) {
        let close = (a - b).abs() <= tolerance || (a.is_nan() && b.is_nan());
        assert!(close, "{found:?} is not {expected:?}");
    }
}

#[test]
fn each_step_counts_what_it_drops() {
    let recipe = Recipe {
        drop_zeros: true,
        range: Some([0.5, 60.0]),
        trim: Some(Trim::Beyond(10.0)),
        centre: true,
        ..Recipe::NONE
    };
    let given = [f32::NAN, 0.0, 0.25, 1.0, 2.0, 50.0, 3.0, 61.0];
    let (left, report) = run(recipe, &given, 1).unwrap();
    assert_eq!(left, [-1.0, 0.0, 1.0]);
    assert_eq!((report.invalid, report.cropped, report.trimmed), (2, 2, 1));
    let names: Vec<_> = recipe.steps().map(|step| step.to_string()).collect();
    assert_eq!(
        names,
        ["drop zeros", "range 0.5..60", "trim beyond 10", "centre"]
    );
    assert_eq!(run(recipe, &[70.0], 1), Err(Error::NothingLeft));
}

#[test]
fn trimming_agrees_with_sorting() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for rows in 1..80 {
        let values: Vec<f32> = (0..rows).map(|_| random.random_range(-9.0..3.0)).collect();
        let mut sorted = values.clone();
        sorted.sort_by(f32::total_cmp);
        let distance = |x: &f32| (x - sorted[rows / 2]).abs();
        let mut distances: Vec<f32> = values.iter().map(distance).collect();
        distances.sort_by(f32::total_cmp);
        let limit = distances[rows - 1 - rows / 4];
        let expected: Vec<f32> = values
            .iter()
            .copied()
            .filter(|x| distance(x) <= limit)
            .collect();
        let recipe = Recipe {
            trim: Some(Trim::Share(0.25)),
            ..Recipe::NONE
        };
        assert_eq!(run(recipe, &values, 1).unwrap().0, expected);
    }
}

#[test]
fn time_gets_its_deviation_and_does_not_count_as_position() {
    let mut recipe = Recipe {
        position_axes: 1,
        range: Some([0.0, 5.0]),
        ..Recipe::NONE
    };
    (recipe.scales[0], recipe.scales[1]) = (Scale::Times(2.0), Scale::Deviation(0.3));
    let (left, _) = run(recipe, &[1.0, 9000.0, 2.0, 9010.0], 2).unwrap();
    assert_close(&left, &[2.0, -0.3, 4.0, 0.3], 1e-6);
    assert_eq!(
        run(recipe, &[1.0, 7.0, 2.0, 7.0], 2).unwrap().0,
        [2.0, 0.0, 4.0, 0.0]
    );
    assert_eq!(
        run(recipe, &[1.0], 1),
        Err(Error::NoSuchAxis { axis: 1, dims: 1 })
    );
}

#[test]
fn reduction_is_even_and_does_not_lock_onto_a_ring() {
    for (rows, budget) in [(1024, 64), (100, 99), (181, 90), (7, 1), (5, 9)] {
        let values: Vec<f32> = (0..rows).map(|row| row as f32).collect();
        let recipe = Recipe {
            points: NonZeroU32::new(budget),
            reduction: Reduction::Runs,
            ..Recipe::NONE
        };
        let (left, _) = run(recipe, &values, 1).unwrap();
        assert_eq!(left.len(), rows.min(budget as usize));
        for (run, &row) in left.iter().enumerate() {
            assert!(
                (run * rows / left.len()..(run + 1) * rows / left.len()).contains(&(row as usize))
            );
        }
        if rows == 1024 {
            assert!((0..16).all(|ring| left.iter().any(|&row| row as usize % 16 == ring)));
        }
    }
}

#[test]
fn reduction_and_centring_respect_weights() {
    let mut values: Vec<f32> = (0..4000).map(|row| (row % 2) as f32).collect();
    let mut weights: Vec<f32> = (0..4000).map(|row| [9.0, 1.0][row % 2]).collect();
    let points = Points::from_flat(&mut values, 1).unwrap();
    let mut points = points.with_weights(&mut weights).unwrap();
    let recipe = Recipe {
        centre: true,
        points: NonZeroU32::new(300),
        reduction: Reduction::Runs,
        ..Recipe::NONE
    };
    recipe.apply(&mut points).unwrap();
    assert!(
        points
            .coordinates()
            .iter()
            .all(|x| (x + 0.1).abs() < 1e-6 || (x - 0.9).abs() < 1e-6)
    );
    assert!(points.cloud().unwrap().moments(&mut [0.0]).mean[0].abs() < 0.02);
}

#[test]
fn scans_match_the_sine_and_cosine() {
    let mut buffer = vec![0.0; 4000];
    let points = Points::from_scan(&mut buffer, [1.0; 2000], -1000.0, 1.001).unwrap();
    let angles = (0..2000).map(|beam| f64::from(-1000.0 + beam as f32 * 1.001));
    let expected: Vec<f32> = angles
        .flat_map(|a| [a.cos() as f32, a.sin() as f32])
        .collect();
    assert_close(points.coordinates(), &expected, 2e-7);
    let short = Points::from_scan(&mut buffer[..3], [1.0; 2], 0.0, 1.0).unwrap_err();
    assert_eq!(
        short,
        Error::Room {
            needed: 4,
            given: 3
        }
    );
}

#[test]
fn grids_integers_and_records_become_points() {
    let (mut buffer, nan) = ([0.0; 12], f32::NAN);
    let camera = Camera::from_view(2, 2, [std::f32::consts::FRAC_PI_2; 2]);
    let grid = Points::from_depths(&mut buffer, &[2000, 0, 1000, 4000], 0.001, &camera).unwrap();
    let expected = [
        -1.0, -1.0, 2.0, nan, nan, nan, -0.5, 0.5, 1.0, 2.0, 2.0, 4.0,
    ];
    assert_close(grid.coordinates(), &expected, 1e-5);
    assert_eq!(
        Points::from_depths(&mut buffer, &[1; 3], 1.0, &camera).unwrap_err(),
        Error::Layout
    );

    let integers = Points::from_i16(&mut buffer, &[-1500, 250], 2, 0.001).unwrap();
    assert_close(integers.coordinates(), &[-1.5, 0.25], 1e-6);

    let field = |offset, scalar, unit| Field {
        offset,
        scalar,
        unit,
    };
    let fields = [field(1, Scalar::I16, 0.5), field(0, Scalar::U8, 1.0)];
    let bytes = [7, 0xFE, 0xFF, 0, 8, 4, 0];
    let records = Points::from_strided(&mut buffer, &bytes, 4, &fields).unwrap();
    assert_eq!(records.coordinates(), [-1.0, 7.0, 2.0, 8.0]);
    let cut = Points::from_strided(&mut buffer, &bytes[..6], 4, &fields);
    assert_eq!(cut.unwrap_err(), Error::Layout);
}

#[test]
fn a_pose_follows_the_range_crop() {
    let mut values = [[1.0, 0.0], [9.0, 0.0]];
    let mut points = Points::new(&mut values).unwrap();
    let recipe = Recipe {
        range: Some([0.0, 2.0]),
        ..Recipe::NONE
    };
    let pose = Pose::planar(10.0, 0.0, std::f32::consts::FRAC_PI_2);
    recipe.apply_at(&mut points, &pose).unwrap();
    assert_close(points.coordinates(), &[10.0, 1.0], 1e-6);

    // A third of a turn about (1, 1, 1) takes x to y, y to z and z to x.
    let mut values = [[1.0, 2.0, 3.0, 4.0]];
    let mut points = Points::new(&mut values).unwrap();
    let rotation = Quaternion::new(3.0, 3.0, 3.0, 3.0);
    points.transform(&Pose { rotation, ..pose }).unwrap();
    assert_close(points.coordinates(), &[13.0, 1.0, 2.0, 4.0], 1e-6);
    let rotation = Quaternion::new(0.0, 0.0, 0.0, 0.0);
    assert_eq!(
        points.transform(&Pose { rotation, ..pose }),
        Err(Error::Pose)
    );
}

#[test]
fn integer_points_take_the_same_steps_to_within_half_a_unit() {
    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    for _ in 0..500 {
        let dims = rng.random_range(1..=5);
        let trims = [None, Some(Trim::Beyond(2.5)), Some(Trim::Share(0.2))];
        let mut recipe = Recipe {
            position_axes: rng.random_range(1..=3),
            drop_zeros: rng.random(),
            range: rng.random_bool(0.5).then_some([0.5, 3.0]),
            trim: trims[rng.random_range(0..3)],
            centre: rng.random(),
            points: NonZeroU32::new(rng.random_range(0..40)),
            // Rounding can move a point across a cut, so cells have a test of their own.
            reduction: Reduction::Runs,
            ..Recipe::NONE
        };
        let scales = [Scale::Keep, Scale::Times(1.7), Scale::Deviation(0.3)];
        recipe.scales[dims - 1] = scales[rng.random_range(0..3)];
        let mut levels: Vec<i16> = (0..50 * dims)
            .map(|_| rng.random_range(-2000..2000))
            .collect();
        levels[..dims].fill(0);
        // A power of two keeps the floats exact.
        let unit = 1.0 / 1024.0;
        let floats = |levels: &[i16]| Vec::from_iter(levels.iter().map(|&x| f32::from(x) * unit));
        let (expected, report) = run(recipe, &floats(&levels), dims).unwrap();
        let mut points = Points::from_flat(&mut levels, dims).unwrap();
        assert_eq!(recipe.apply_i16(&mut points, unit), Ok(report));
        assert_close(&floats(points.coordinates()), &expected, 0.501 * unit);
    }
}

#[test]
fn integer_points_never_wrap_around() {
    let recipe = Recipe {
        centre: true,
        ..Recipe::NONE
    };
    let levels = &mut [i16::MIN, i16::MIN, i16::MAX];
    let mut points = Points::from_flat(levels, 1).unwrap();
    assert_eq!(recipe.apply_i16(&mut points, 0.0), Err(Error::Unit));
    assert_eq!(
        recipe.apply_i16(&mut points, 1.0),
        Err(Error::Overflow { axis: 0 })
    );
}

#[test]
fn zeros_are_dropped_where_they_pile_up() {
    let invalid = |values: &[f32], dims| run(Recipe::NONE, values, dims).unwrap().1.invalid;
    let with_zeros = |zeros: usize, repeats: usize| {
        [
            [5.0, 1.0].repeat(repeats),
            [0.0, -0.0].repeat(zeros),
            (6..14_u8).flat_map(|x| [x.into(), 0.0]).collect(),
        ]
        .concat()
    };
    for (zeros, repeats, dropped) in [(1, 1, 0), (2, 1, 2), (4, 2, 0), (5, 2, 5), (50, 50, 0)] {
        assert_eq!(invalid(&with_zeros(zeros, repeats), 2), dropped);
    }
    for dims in [1, 4] {
        assert_eq!(invalid(&with_zeros(21, 1), dims), 0);
    }
    let blind = Err(cloudgap_core::cloud::Error::Empty.into());
    assert_eq!(run(Recipe::NONE, &[0.0; 24], 3), blind);
    assert_eq!(invalid(&[0.0, 0.0, 0.0, 0.0, 1.0, 1.0], 2), 0);
    let sparse = (1..40_u8).flat_map(|x| [x.into(), 0.0, 0.0, x.into(), 0.0, 0.0]);
    assert_eq!(invalid(&Vec::from_iter(sparse), 2), 0);
    let keeping = Recipe {
        keep_zeros: true,
        ..Recipe::NONE
    };
    assert_eq!(run(keeping, &with_zeros(9, 1), 2).unwrap().1.invalid, 0);

    let mut values = with_zeros(9, 1);
    let mut moved = Points::from_flat(&mut values, 2).unwrap();
    moved.transform(&Pose::planar(1.0, 0.0, 0.0)).unwrap();
    assert_eq!(Recipe::NONE.apply(&mut moved).unwrap().invalid, 9);

    let mut values = with_zeros(9, 1);
    let mut kept = Points::from_flat(&mut values, 2).unwrap().keep_zeros();
    assert_eq!(Recipe::NONE.apply(&mut kept), Ok(Report::default()));

    // Centring moves real points to the origin, and a second recipe leaves them there.
    let mut values = [[3.0, 4.0]; 8];
    let mut stuck = Points::new(&mut values).unwrap();
    let centre = Recipe {
        centre: true,
        ..Recipe::NONE
    };
    for _ in 0..2 {
        assert_eq!(centre.apply(&mut stuck), Ok(Report::default()));
    }
}

#[test]
fn a_sliding_window_takes_no_missing_return() {
    let (mut window, mut storage) = (cloudgap_core::monitor::Window::new(3), [0.0; 12]);
    let mut slide = |readings: &mut [[f32; 2]]| {
        let frame = window.slide(&Points::new(readings).unwrap(), &mut storage);
        frame.unwrap().map(|mut frame| {
            Recipe::NONE.apply(&mut frame).ok();
            frame.coordinates().to_vec()
        })
    };
    assert_eq!(
        slide(&mut [[[0.0; 2]; 7].as_slice(), &[[1.0; 2]]].concat()),
        None
    );
    assert_eq!(slide(&mut [[0.0; 2]; 8]), Some(Vec::new()));
    assert_eq!(slide(&mut [[0.0; 2]]), None);
    assert_eq!(
        slide(&mut [[0.0; 2]]),
        Some(vec![1.0, 1.0, 0.0, 0.0, 0.0, 0.0])
    );
}
