//! What `distance`, `converged`, the status and the noise floor promise.

use crate::desk::*;
use rand::{SeedableRng, rngs::ChaCha8Rng, seq::SliceRandom};
use serde_json::{Value, json};

const SOLVERS: [(&str, &str); 4] = [
    ("w1", "auto"),
    ("w2", "exact"),
    ("w1", "sinkhorn"),
    ("hausdorff", "auto"),
];

#[track_caller]
fn decide(desk: &Desk, flags: &str, threshold: f64) -> (i32, Value) {
    let run = desk.run(&format!(
        "compare a.csv b.csv {flags} --threshold {threshold} --json"
    ));
    (run.status, run.lines().remove(0))
}

fn shuffled(values: &[f64], dims: usize) -> Vec<f64> {
    let mut points = Vec::from_iter(values.chunks(dims));
    points.shuffle(&mut ChaCha8Rng::seed_from_u64(0));
    points.concat()
}

/// A wavy room, seen by fixed beams with a centimetre of noise.
fn scan(beams: usize, seed: u64) -> Vec<f64> {
    let beam = |(at, noise): (usize, f64)| {
        let angle = at as f64 / beams as f64 * std::f64::consts::TAU;
        let range = 3.0 + (5.0 * angle).sin() + 0.017 * noise;
        [range * angle.cos(), range * angle.sin()]
    };
    (random(seed, beams).into_iter().enumerate().flat_map(beam)).collect()
}

#[test]
fn a_threshold_sets_the_status_and_leaves_the_distance_of_small_clouds() {
    let desk = Desk::with_pair(3, &random(0, 900), &random(1, 900));
    for (metric, method) in SOLVERS {
        let full = number(&desk.compare(metric, method, ""), "distance");
        for (factor, expected) in [(0.2, 1), (0.996, 1), (1.004, 0), (30.0, 0)] {
            let exact = number(&desk.compare(metric, "auto", ""), "distance");
            let (status, result) = decide(&desk, &flags(metric, method), factor * exact);
            assert_eq!(status, expected, "{result}");
            assert!(result["decided"] == true && result["changed"] == (status == 1));
            assert_eq!(result["converged"], true);
            assert_near(&result, full, 0.01);
        }
    }
}

#[test]
fn on_large_clouds_a_threshold_saves_work_and_gives_no_leftover_distance() {
    let desk = Desk::with_pair(2, &random(0, 8400), &random(1, 8400));
    desk.write("list.csv", "a,b\na.csv,b.csv\n");
    for (metric, method) in SOLVERS {
        let full = desk.compare(metric, method, "");
        let flags = flags(metric, method);
        let (status, result) = decide(&desk, &flags, 1.5);
        assert!(status == 0 && result["decided"] == true, "{result}");
        assert!(result["distance"].is_null() && result["converged"] == false);
        assert!(
            metric == "hausdorff" || number(&result, "iterations") < number(&full, "iterations")
        );
        assert_holds(&result, number(&full, "distance"));
    }
    let flags = "--metric hausdorff --threshold 0.001";
    let text = desk.run(&format!("compare a.csv b.csv {flags}"));
    assert!(
        text.status == 1 && text.out.starts_with("proven"),
        "{}",
        text.out
    );
    let table = desk.run(&format!("compare --pairs list.csv {flags}"));
    assert!(table.out.contains("a.csv,b.csv,,"), "{}", table.out);
}

#[test]
fn an_undecided_threshold_has_its_own_status() {
    let desk = Desk::with_pair(3, &random(0, 90), &random(1, 90));
    for flags in [
        "--model w1.cgm",
        "--max-iterations 0",
        "--method divergence",
    ] {
        let result = desk.json(&format!("compare a.csv b.csv {flags}"));
        let middle = number(&result, "lower").midpoint(number(&result, "upper"));
        let (status, result) = decide(&desk, flags, middle);
        assert!(status == 3 && result["decided"] == false, "{result}");

        // In a list, a proven change outranks a doubt, and a doubt outranks no change.
        desk.cloud("far.csv", 3, &shifted(&random(0, 90), &[9.0]));
        for (other, status) in [("a.csv", 3), ("far.csv", 1)] {
            desk.write("list.csv", format!("a,b\na.csv,b.csv\na.csv,{other}\n"));
            let line = format!("compare --pairs list.csv {flags} --threshold {middle}");
            assert_eq!(desk.run(&line).status, status, "{line}");
        }
    }
}

#[test]
fn no_bound_is_weaker_than_the_gap_between_the_means() {
    for (dims, count, more) in [(3, 20_000, ""), (2, 500, "--max-iterations 0"), (9, 40, "")] {
        let a = random(0, dims * count);
        let mut shift = vec![0.0; dims];
        shift[0] = 0.003;
        let desk = Desk::with_pair(dims, &a, &shuffled(&shifted(&a, &shift), dims));
        for method in METHODS.into_iter().take(if count > 500 { 1 } else { 5 }) {
            let more = if method == "productnet" { "" } else { more };
            for metric in ["w1", "w2"] {
                let flags = format!("{} {more}", flags(metric, method));
                let (status, result) = decide(&desk, &flags, 0.00295);
                assert_holds(&result, 0.003);
                assert!(
                    status == 1 && number(&result, "lower") > 0.002999,
                    "{result}"
                );
            }
        }
    }
}

#[test]
fn a_far_point_in_both_clouds_does_not_pass_a_wide_interval_as_converged() {
    let with = |mut values: Vec<f64>, far: &[f64]| {
        values.splice(0..0, far.iter().copied());
        values
    };
    let map = [412_345.678, 5_527_515.847];
    let cases = [
        (
            2,
            [
                vec![1.0, 2.0, 3.0, 1.0, 2.0, 4.0, 0.5, 1e8],
                vec![8.0, 15.0, 6.0, 19.0, 14.0, 9.0, 2.5, 1e8],
            ],
        ),
        (
            3,
            [0, 1].map(|seed| with(random(seed, 900), &[65535.0, 0.0, 0.0])),
        ),
        (
            2,
            [0, 1].map(|seed| with(shifted(&random(seed, 60), &map), &[0.0, 0.0])),
        ),
        (1, [vec![0.0, 1e7], vec![0.0, 1e7 + 5.0]]),
    ];
    for (dims, [a, b]) in cases {
        let desk = Desk::with_pair(dims, &a, &b);
        for metric in ["w1", "w2"] {
            for method in ["auto", "sinkhorn"] {
                let result = desk.compare(metric, method, "");
                let is_narrow = number(&result, "lower") >= 0.98 * number(&result, "upper");
                assert!(is_narrow || result["converged"] == false, "{result}");
            }
        }
    }
}

#[test]
fn points_has_one_meaning_and_stays_near_the_whole_distance() {
    let near_copy = |values: &[f64], dims: usize| shuffled(&values[dims..], dims);
    let shape = random(0, 3000);
    for (dims, a, b, slack) in [
        (2, scan(180, 0), scan(180, 1)[2..].to_vec(), 0.04),
        (2, scan(720, 0), near_copy(&scan(720, 1), 2), 0.04),
        (
            3,
            shape.clone(),
            near_copy(&shifted(&shape, &[0.1, 0.0, 0.0]), 3),
            0.02,
        ),
    ] {
        let desk = Desk::with_pair(dims, &a, &b);
        let whole = desk.compare("w1", "auto", "");
        assert_eq!(whole["steps"], json!([]));
        let result = desk.compare("w1", "auto", "--points 64");
        let (distance, from) = (number(&result, "distance"), a.len() / dims);
        assert_eq!(
            result["steps"][0],
            format!("reduced a from {from} to 64 points")
        );
        assert!(
            (distance - number(&whole, "distance")).abs() < slack,
            "{result} {whole}"
        );

        desk.json("enrol a.csv -o g.cgg --points 64");
        let found = desk.json("search g.cgg b.csv");
        assert_near(&found["matches"][0], distance, 0.01);
        let matrix = desk.run("matrix a.csv b.csv --points 64 --json").lines();
        assert_near(&result, matrix[0]["distances"][1].as_f64().unwrap(), 1e-6);
        let copy = desk.json("compare a.csv a.csv --points 40..60");
        assert!((40..=60).contains(&copy["points"][0].as_u64().unwrap()) && copy["upper"] == 0.0);
    }
}

#[test]
fn fixed_beams_have_no_noise_floor() {
    let grid = |seed| -> Vec<f64> {
        let zone =
            |(at, noise): (usize, f64)| [(at / 8) as f64, (at % 8) as f64, 9.0 + 0.02 * noise];
        (random(seed, 64).into_iter().enumerate().flat_map(zone)).collect()
    };
    for (dims, [a, b]) in [
        (2, [0, 1].map(|seed| scan(180, seed))),
        (2, [0, 1].map(|seed| scan(3000, seed))),
        (2, [0, 1].map(|seed| shuffled(&scan(180, seed), 2))),
        (3, [0, 1].map(|seed| shuffled(&grid(seed), 3))),
    ] {
        let desk = Desk::with_pair(dims, &a, &b);
        let result = desk.compare("w1", "auto", "--noise-floor");
        assert_eq!(result["noise_floor"], json!([null, null]), "{result}");
    }
    for seed in 0..30 {
        let (dims, count) = (1 + seed as usize % 5, [10, 60, 400][seed as usize % 3]);
        let [a, b] = [seed, !seed].map(|seed| random(seed, dims * count));
        let floors =
            &Desk::with_pair(dims, &a, &b).compare("w1", "auto", "--noise-floor")["noise_floor"];
        assert!(
            floors[0].is_number() && floors[1].is_number(),
            "seed {seed}"
        );
    }
}
