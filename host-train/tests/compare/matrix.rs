//! `matrix`.

use crate::desk::*;
use crate::lists::log;

#[test]
fn every_method_fills_a_symmetric_matrix_and_goes_past_an_empty_frame() {
    let desk = Desk::new();
    log(&desk, "log.csv", [412_345.0, 5_527_515.0]);
    let methods = METHODS.map(|method| flags("w1", method));
    for flags in methods.iter().chain([&"--metric hausdorff".to_owned()]) {
        let run = desk.run(&format!("matrix log.csv --json {flags}"));
        assert!(
            run.status == 0 && run.err.contains("empty       1"),
            "{}",
            run.err
        );
        let rows = run.lines();
        let cell = |row: usize, column: usize| rows[row]["distances"][column].as_f64();
        for (row, column) in (0..144).map(|at| (at / 12, at % 12)) {
            assert_eq!(cell(row, column), cell(column, row));
            let is_zero = cell(row, column).map(|distance| distance == 0.0);
            assert_eq!(is_zero, (row != 5 && column != 5).then_some(row == column));
        }
        let alone = desk.json(&format!("compare log.csv#3 log.csv#9 {flags}"));
        assert_near(&alone, cell(3, 9).unwrap(), 1e-4);
    }
}

#[test]
fn csv_and_npy_hold_the_same_distances() {
    let desk = Desk::new();
    for (name, x) in [
        ("set/s10.csv", 7.0),
        ("set/s2.csv", 0.5),
        ("set/s3.csv", f64::NAN),
    ] {
        desk.cloud(name, 1, &[x]);
    }
    let summary = desk.json("matrix set -o out.csv");
    assert!(summary["pairs"] == 1 && summary["empty"] == 1 && summary["dropped"] == 1);
    let table = "cloud,set/s2.csv,set/s3.csv,set/s10.csv\n\
                 set/s2.csv,0,,6.5\nset/s3.csv,,,\nset/s10.csv,6.5,,0\n";
    assert_eq!(desk.text("out.csv"), table);
    assert_eq!(desk.run("matrix set").out, table);
    desk.json("matrix set/s2.csv set/s10.csv -o out.NPY");
    let array = cloudgap::read::cloud(&desk.path("out.NPY"), &Default::default()).unwrap();
    assert!(array.points().eq([[0.0, 6.5], [6.5, 0.0]]));
    desk.refuses("matrix set/s3.csv", "no cloud has a point");
}

#[test]
fn the_summary_names_steps_and_pairs_that_did_not_converge() {
    let desk = Desk::new();
    log(&desk, "log.csv", [0.0, 0.0]);
    let summary =
        desk.json("matrix log.csv#1..5 -o out.npy --centre --points 25 --max-iterations 0");
    let steps = ["centre", "reduced 2 clouds to 25 points"];
    assert_eq!(summary["steps"], serde_json::json!(steps));
    assert!(summary["unconverged"] == 6 && number(&summary, "widest_interval") > 0.0);
}

#[test]
fn sketches_keep_a_centimetre_across_a_country() {
    let desk = Desk::new();
    desk.models(2);
    for (name, east) in [
        ("a", 0.0),
        ("b", 1.0),
        ("c", 2.0),
        ("d", 9e5),
        ("e", 9e5 + 0.01),
    ] {
        desk.cloud(
            &format!("set/{name}.csv"),
            2,
            &shifted(&random(0, 60), &[east, 0.0]),
        );
    }
    let rows = desk.run("matrix set --model w1.cgm --json").lines();
    assert!((rows[3]["distances"][4].as_f64().unwrap() - 0.01).abs() < 1e-5);
}

#[test]
fn clouds_that_are_kept_as_sketches_alone_give_the_distances_of_compare() {
    let desk = Desk::new();
    desk.models(2);
    let mut rows = Vec::new();
    for frame in 0..20_u32 {
        let east = if frame % 7 == 3 { 1e4 } else { 0.0 };
        for point in shifted(&random(frame.into(), 16_000), &[east, 0.0]).chunks(2) {
            rows.extend([frame.into(), point[0], point[1]]);
        }
    }
    desk.table("log.csv", "frame,x,y", &rows);
    let rows = desk
        .run("matrix log.csv --model w1.cgm --json --threads 1")
        .lines();
    for (a, b) in [(0, 1), (2, 19), (3, 4), (3, 17)] {
        let alone = desk.json(&format!("compare log.csv#{a} log.csv#{b} --model w1.cgm"));
        assert_near(&alone, rows[a]["distances"][b].as_f64().unwrap(), 1e-4);
    }
}
