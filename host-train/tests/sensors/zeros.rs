//! Zeros that stand for missing returns, and zeros that are points.

use super::*;
use cloudgap::read::{self, Options};
use cloudgap_core::prepare::{Points, Recipe};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

#[test]
fn the_shared_files_lose_their_missing_returns() {
    if let Some(desk) = with_faults("13_zeros.mcap 17_a.csv") {
        desk.assert_distance("13_zeros.mcap#0 13_zeros.mcap#1", 0.0, 0.0);
        assert_eq!(desk.counts("13_zeros.mcap"), [72, 24]);
        let kept = "13_zeros.mcap#0 13_zeros.mcap#1 --keep-invalid";
        desk.assert_distance(kept, 1.96, 0.01);
        assert_eq!(desk.counts("17_a.csv")[1], 0);
    }
    if let Some(desk) = with_shared("data/pairs3d", &["source.npz"]) {
        assert_eq!(desk.counts("source.npz"), [69_792 - 5107, 5107]);
    }
}

#[test]
fn repeated_zeros_are_dropped_in_every_format_but_a_mesh() {
    let desk = Desk::new();
    for zeros in [1, 2, 9] {
        let mut points = write::points(30);
        (0..zeros).for_each(|place| points[29 - 3 * place] = [0.0, -0.0, 0.0]);
        for (name, bytes) in write::every_format(&points) {
            desk.write(name, bytes);
            let is_mesh = ["ply", "off", "obj", "stl"]
                .iter()
                .any(|ending| name.ends_with(ending));
            let dropped = if is_mesh || zeros == 1 { 0 } else { zeros };
            assert_eq!(desk.counts(name), [30 - dropped, dropped], "{name}");
            assert_eq!(desk.counts(&format!("{name} --keep-invalid")), [30, 0]);
        }
    }
}

#[test]
fn zeros_that_are_data_stay() {
    let desk = Desk::new();
    let grid = [0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0].repeat(50);
    let sparse = [vec![0.0; 24], vec![1.0; 8]].concat();
    let padded = [0.0, 0.0, 1.0, 2.0, 3.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
    desk.cloud("line.csv", 1, &[0.0, 0.0, 0.0, 7.0]);
    desk.table("grid.csv", "x,y", &grid);
    desk.write(
        "sparse.npy",
        write::npy(
            "'<f8'",
            false,
            "(4, 8)",
            &Vec::from_iter(sparse.into_iter().flat_map(f64::to_le_bytes)),
        ),
    );
    desk.table("padded.csv", "x,y,weight", &padded);
    for name in ["line.csv", "grid.csv", "sparse.npy", "padded.csv"] {
        assert_eq!(desk.counts(name)[1], 0, "{name}");
    }
    // Its origin, and then its mean, is where all its points are.
    desk.table("stuck.csv", "x,y", &[3.0, 4.0].repeat(64));
    desk.assert_distance("stuck.csv stuck.csv --centre", 0.0, 0.0);
    desk.json("enrol stuck.csv -o g.cgg --points 8");
}

#[test]
fn a_device_keeps_the_points_that_the_host_reads() {
    let (desk, rng) = (Desk::new(), &mut ChaCha8Rng::seed_from_u64(0));
    let mut outcomes = [0; 2];
    for _ in 0..300 {
        let (dims, rows) = (rng.random_range(2..=3), rng.random_range(2..60));
        let (reach, share) = (
            [1, 3, 900][rng.random_range(0..3)],
            rng.random_range(0.0..0.4),
        );
        let mut levels = Vec::<i16>::new();
        for _ in 0..rows {
            let factor = i16::from(!rng.random_bool(share));
            levels.extend((0..dims).map(|_| factor * rng.random_range(-reach..=reach)));
        }
        levels[0] = 1;
        let mut floats = Vec::from_iter(levels.iter().map(|&x| f32::from(x)));
        let bytes = Vec::from_iter(floats.iter().flat_map(|x| x.to_le_bytes()));
        desk.write(
            "a.npy",
            write::npy("'<f4'", false, &format!("({rows}, {dims})"), &bytes),
        );
        let host = read::cloud(&desk.path("a.npy"), &Options::default()).unwrap();
        let expected = Vec::from_iter(host.points().flatten().map(|&x| x as f32));

        let mut points = Points::from_flat(&mut floats, dims).unwrap();
        assert_eq!(
            Recipe::NONE.apply(&mut points).unwrap().invalid,
            host.dropped()
        );
        assert_eq!(points.coordinates(), expected);
        let mut points = Points::from_flat(&mut levels, dims).unwrap();
        let report = Recipe::NONE.apply_i16(&mut points, 1.0).unwrap();
        assert_eq!(
            (report.invalid, points.rows()),
            (host.dropped(), host.len())
        );
        outcomes[usize::from(host.dropped() > 0)] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 30), "{outcomes:?}");
}
