//! The ways in which tools for comparing clouds commonly go wrong, for every method.

use crate::desk::*;

/// Every method's bounds hold `truth`, and each is as near as it promises.
#[track_caller]
fn assert_all_give(desk: &Desk, metric: &str, truth: f64) {
    let methods = if metric == "hausdorff" { 2 } else { 5 };
    for method in &METHODS[..methods] {
        let result = desk.compare(metric, method, "");
        assert_holds(&result, truth);
        assert_eq!(result["converged"], true, "{result}");
        match *method {
            "auto" | "exact" => assert_near(&result, truth, 1e-5),
            "sinkhorn" => assert_near(&result, truth, 0.01),
            "divergence" => assert_near(&result, truth, 0.15),
            _ => assert_holds(&result, number(&result, "distance")),
        }
    }
}

/// A pure shift, which a network knows exactly too.
#[track_caller]
fn assert_is_shift(desk: &Desk, length: f64) {
    for metric in ["w1", "w2"] {
        assert_all_give(desk, metric, length);
        assert_near(&desk.compare(metric, "productnet", ""), length, 1e-3);
    }
    assert_all_give(desk, "hausdorff", length);
}

#[test]
fn a_small_epsilon_does_not_underflow() {
    let desk = Desk::with_lines(&[0.0, 1.0], &[10.0, 11.0]);
    for method in ["sinkhorn", "divergence"] {
        for epsilon in ["0.01", "1e-30"] {
            let result = desk.compare("w2", method, &format!("--epsilon {epsilon}"));
            assert_near(&result, 10.0, 0.01);
        }
    }
}

#[test]
fn a_weightless_point_changes_nothing() {
    let desk = Desk::with_lines(&[0.0, 1.0], &[2.0, 3.0]);
    for padding in [1000.0, 1e300] {
        desk.table("a.csv", "c0,weight", &[0.0, 0.5, padding, 0.0, 1.0, 0.5]);
        assert_is_shift(&desk, 2.0);
    }
}

#[test]
fn weights_need_not_sum_to_one() {
    let desk = Desk::with_lines(&[], &[3.0]);
    let rows = (0..10_000).flat_map(|row| [f64::from(row % 2), 1e-4]);
    desk.table("a.csv", "c0,weight", &rows.collect::<Vec<_>>());
    for method in ["auto", "exact", "sinkhorn", "productnet"] {
        assert_holds(&desk.compare("w1", method, ""), 2.5);
    }
    for (weight, cause) in [
        (-1.0, "weight"),
        (f64::INFINITY, "weight"),
        (0.0, "weight 0"),
    ] {
        desk.table("a.csv", "c0,weight", &[1.0, 0.0, 2.0, weight]);
        desk.refuses("compare a.csv b.csv", cause);
    }
}

#[test]
fn weights_count() {
    let desk = Desk::with_lines(&[], &[]);
    desk.table("a.csv", "c0,weight", &[0.0, 9.0, 1.0, 1.0]);
    desk.table("b.csv", "c0,weight", &[0.0, 1.0, 1.0, 9.0]);
    assert_all_give(&desk, "w1", 0.8);
}

#[test]
fn sizes_may_differ() {
    let desk = Desk::with_lines(&[0.0, 1.0], &[0.0, 0.5, 1.0]);
    assert_all_give(&desk, "w1", 1.0 / 6.0);
    assert_all_give(&desk, "w2", (1.0_f64 / 12.0).sqrt());
    let many: Vec<f64> = (0..=1000).map(f64::from).collect();
    assert_all_give(&Desk::with_lines(&[0.0], &many), "w1", 500.0);
}

#[test]
fn distances_are_not_squared_halved_or_summed() {
    let desk = Desk::with_lines(&[0.0, 0.0], &[1.0, 7.0]);
    for (metric, truth) in [("w1", 4.0), ("w2", 5.0), ("hausdorff", 7.0)] {
        assert_all_give(&desk, metric, truth);
    }
}

#[test]
fn the_answer_does_not_grow_with_the_point_count() {
    let desk = Desk::with_lines(&[0.0, 1.0].repeat(50), &[2.0, 3.0].repeat(50));
    assert_is_shift(&desk, 2.0);
}

#[test]
fn the_answer_follows_the_unit() {
    for unit in [1e-9, 1000.0, 1e12] {
        let desk = Desk::with_lines(&[0.0, unit], &[2.0 * unit, 3.0 * unit]);
        assert_is_shift(&desk, 2.0 * unit);
    }
}

#[test]
fn matching_is_not_greedy() {
    assert_is_shift(&Desk::with_lines(&[0.0, 2.0], &[1.1, 3.1]), 1.1);
}

#[test]
fn a_cloud_is_at_zero_from_itself_even_from_a_stuck_sensor() {
    for (dims, cloud) in [(1, vec![0.0, 0.1]), (2, [3.0, 4.0].repeat(64))] {
        let desk = Desk::with_pair(dims, &cloud, &cloud);
        assert_is_shift(&desk, 0.0);
        assert_eq!(desk.compare("w1", "auto", "--threshold 0")["decided"], true);
    }
}

#[test]
fn a_capped_divergence_is_not_negative_and_says_that_it_was_capped() {
    let cloud = random(0, 300);
    let jitter: Vec<f64> = random(1, 300).iter().map(|x| 1e-4 * x).collect();
    let desk = Desk::with_pair(3, &cloud, &shifted(&cloud, &jitter));
    for cap in [1, 5, 50] {
        let result = desk.compare("w2", "divergence", &format!("--max-iterations {cap}"));
        assert!(number(&result, "distance") >= 0.0 && number(&result, "iterations") <= cap.into());
    }
    let result = desk.compare("w1", "divergence", "--epsilon 0.3 --max-iterations 1");
    assert_eq!(result["converged"], false);
}

#[test]
fn an_iteration_cap_is_reported_beside_bounds_that_hold() {
    let desk = Desk::with_pair(3, &random(0, 3 * 2048), &random(1, 3 * 2048));
    let truth = number(&desk.compare("w1", "exact", ""), "distance");
    for (method, cap) in [("auto", 1000), ("exact", 1000), ("sinkhorn", 2)] {
        let result = desk.compare("w1", method, &format!("--max-iterations {cap}"));
        assert_eq!(result["converged"], false);
        assert_holds(&result, truth);
    }
    let words = desk.run("compare a.csv b.csv --max-iterations 10").out;
    assert!(words.contains("not converged"), "{words}");
}

#[test]
fn ties_do_not_stall_a_solver() {
    let grid = (0..144).flat_map(|at| [at % 12, at / 12].map(f64::from));
    let grid: Vec<f64> = grid.collect();
    let desk = Desk::with_pair(2, &grid.repeat(2), &shifted(&grid, &[3.0, 4.0]));
    assert_all_give(&desk, "w1", 5.0);
    assert_all_give(&desk, "w2", 5.0);
}

#[test]
fn map_coordinates_do_not_collapse() {
    let (a, b) = (5_527_515.847, 5_527_515.947);
    assert_is_shift(&Desk::with_lines(&[a], &[b]), b - a);
}

#[test]
fn near_points_far_from_zero_do_not_cancel() {
    let desk = Desk::with_pair(3, &[100.0; 3], &[100.01, 100.0, 100.0]);
    assert_is_shift(&desk, 100.01 - 100.0);
}

#[test]
fn missing_returns_are_dropped_and_counted() {
    let desk = Desk::with_lines(&[0.0, f64::NAN, 1.0, f64::INFINITY], &[2.0, 3.0]);
    assert_is_shift(&desk, 2.0);
    let result = desk.compare("w1", "auto", "");
    assert_eq!(result["dropped"], serde_json::json!([2, 0]));
    assert!(
        desk.run("compare a.csv b.csv")
            .out
            .contains("dropped   2 and 0")
    );
    desk.cloud("b.csv", 1, &[f64::NAN; 3]);
    for method in METHODS {
        let line = format!("compare a.csv b.csv {}", flags("w1", method));
        desk.refuses(&line, "second cloud: the cloud has no finite point");
    }
}

#[test]
fn the_noise_floor_is_the_distance_between_two_samples_of_one_scene() {
    let sphere = |seed| -> Vec<f64> {
        let (values, mut points) = (random(seed, 200), Vec::new());
        for pair in values.chunks(2) {
            let (z, (sin, cos)) = (pair[0], (std::f64::consts::PI * pair[1]).sin_cos());
            let radius = (1.0 - z * z).sqrt();
            points.extend([radius * cos, radius * sin, z]);
        }
        points
    };
    let desk = Desk::with_pair(3, &sphere(0), &sphere(1));
    for method in ["auto", "sinkhorn"] {
        // Over many draws, two samples of 100 points are 0.296 apart, with a deviation of 0.033.
        let floors = &desk.compare("w1", method, "--noise-floor")["noise_floor"];
        let is_near = |side: usize| (floors[side].as_f64().unwrap() - 0.296).abs() < 0.04;
        assert!(is_near(0) && is_near(1), "{floors}");
    }
    desk.cloud("few.csv", 3, &random(0, 21));
    desk.refuses("compare a.csv few.csv --noise-floor", "at least 8 points");
}

#[test]
fn one_ghost_point_can_be_passed_over() {
    let clean: Vec<f64> = (0..100).map(|at| f64::from(at) / 99.0).collect();
    let desk = Desk::with_lines(&clean, &[&clean[..99], &[50.0]].concat());
    assert_near(&desk.compare("w1", "auto", ""), 0.49, 1e-5);
    assert_near(&desk.compare("w2", "auto", ""), 4.9, 1e-5);
    for (metric, remedy, step) in [
        ("w2", "--share 0.98", "share of 0.98"),
        ("w2", "--trim 2", "trim beyond 2"),
        ("hausdorff", "--percentile 98", "percentile 98"),
    ] {
        let result = desk.compare(metric, "auto", remedy);
        assert!(number(&result, "upper") < 0.02, "{result}");
        assert!(result["steps"].to_string().contains(step), "{result}");
    }
}

#[test]
fn a_ghost_at_zero_does_not_collapse_map_coordinates() {
    let a = shifted(&random(0, 100), &[412_345.0, 5_527_515.0]);
    let b = [shifted(&a, &[0.0, 0.01]), vec![0.0, 0.0]].concat();
    let desk = Desk::with_pair(2, &a, &b);
    for remedy in ["--drop-zeros", "--trim 10", "--trim 10 --scale 1,1"] {
        assert_near(&desk.compare("w1", "auto", remedy), 0.01, 1e-3);
    }
    assert_near(
        &desk.compare("w1", "auto", "--trim 10 --scale 1,3"),
        0.03,
        1e-3,
    );
    assert!(number(&desk.compare("w1", "auto", "--trim 10 --centre"), "upper") < 1e-5);
    assert_near(
        &desk.compare("hausdorff", "auto", "--percentile 95"),
        0.01,
        1e-3,
    );
}
