//! The commands, as a user runs them.

use crate::desk::{Desk, assert_holds, assert_near, number, random, shifted};
use serde_json::{Value, json};

/// Three kinds of part in a folder each, and the second kind moved by 0.25 as the query.
pub fn parts() -> Desk {
    let desk = Desk::new();
    for (seed, name) in (0..).zip(["bolt/1", "bolt/2", "nut/1", "washer/1"]) {
        desk.cloud(
            &format!("parts/{name}.csv"),
            2,
            &shifted(&random(seed, 40), &[seed as f64]),
        );
    }
    desk.cloud("query.csv", 2, &shifted(&random(2, 40), &[2.25, 2.0]));
    desk.models(2);
    desk
}

fn first(desk: &Desk, line: &str) -> Value {
    desk.json(line)["matches"][0].clone()
}

#[test]
fn a_search_gives_what_compare_gives_with_any_model_or_none() {
    let desk = parts();
    for (flags, metric) in [
        ("", "w1"),
        ("--no-model", "w1"),
        ("--model w2.cgm", "w2"),
        ("--metric hausdorff", "hausdorff"),
    ] {
        desk.json(&format!("enrol parts -o g.cgg --replace {flags}"));
        let result = desk.json("search g.cgg query.csv --top 9");
        assert_eq!(result["screened"], ["", "--model w2.cgm"].contains(&flags));
        let matches = result["matches"].as_array().unwrap();
        assert_eq!(
            (matches.len(), &result["proven"], &result["metric"]),
            (4, &json!(true), &json!(metric))
        );
        assert_eq!(
            (&matches[0]["index"], &matches[0]["label"]),
            (&json!(2), &json!("nut"))
        );
        assert!(matches.is_sorted_by_key(|found| number(found, "distance")));
        let pair = desk.json(&format!(
            "compare query.csv parts/nut/1.csv --metric {metric}"
        ));
        assert_near(&matches[0], number(&pair, "distance"), 1e-4);
        assert_holds(&matches[0], number(&pair, "distance"));
    }
}

#[test]
fn none_of_these_has_status_1() {
    let desk = parts();
    desk.json("enrol parts -o g.cgg --threshold 0.2");
    let run = desk.run("search g.cgg query.csv");
    assert!(
        run.status == 1 && run.out.contains("none of these"),
        "{}",
        run.out
    );
    assert_eq!(
        desk.run("search g.cgg query.csv --json").lines()[0]["matches"],
        json!([])
    );
    assert_eq!(
        first(&desk, "search g.cgg query.csv --threshold 0.3")["label"],
        "nut"
    );
}

#[test]
fn queries_go_through_the_stored_steps() {
    let desk = parts();
    desk.json("enrol parts -o g.cgg --centre --points 10");
    let result = desk.json("search g.cgg query.csv");
    assert_eq!(result["steps"], json!(["centre", "at most 10 points"]));
    assert!(number(&result["matches"][0], "distance") < 1e-4);
    desk.refuses("enrol query.csv -o g.cgg --points 11", "--replace");
}

#[test]
fn references_are_added_and_removed_and_keep_their_indices() {
    let desk = parts();
    desk.json("enrol parts -o g.cgg --model w1.cgm");
    desk.json("enrol -o g.cgg --remove 3 --remove-label bolt");
    desk.json("enrol query.csv -o g.cgg --label new");
    assert_eq!(
        desk.json("info g.cgg")["labels"],
        json!({"new": [4], "nut": [2]})
    );
    let before = std::fs::read(desk.path("g.cgg")).unwrap();
    desk.cloud("deep.csv", 3, &[1.0, 2.0, 3.0]);
    desk.refuses("enrol -o g.cgg --remove 2,3", "no reference 3");
    desk.refuses("enrol query.csv deep.csv -o g.cgg", "3 dimensions");
    desk.refuses("enrol -o g.cgg --model w2.cgm", "metric");
    desk.refuses("enrol parts -o query.csv", "is not a gallery");
    assert_eq!(std::fs::read(desk.path("g.cgg")).unwrap(), before);

    desk.write("g.cgg", &before[..before.len() - 9]);
    desk.refuses("search g.cgg query.csv", "cut short");
    assert_eq!(
        desk.json("enrol -o g.cgg --salvage")["labels"],
        json!({"nut": [2]})
    );
}

#[test]
fn clouds_that_the_gallery_has_are_not_added_again_unseen() {
    let desk = parts();
    desk.json("enrol parts -o g.cgg");
    desk.cloud("parts/nut/2.csv", 2, &random(9, 40));
    let again = desk.run("enrol parts -o g.cgg --json");
    let report = &again.lines()[0];
    assert_eq!([&report["added"], &report["repeated"]], [1, 4]);
    assert_eq!(report["labels"]["nut"], json!([2, 7]));
    let note = "already has: 4; the first is parts/bolt/1.csv, which is reference 0";
    assert!(again.err.contains(note), "{}", again.err);

    let renamed = desk.run("enrol parts/nut/1.csv parts/nut/1.csv --label hex -o g.cgg --json");
    assert_eq!(renamed.lines()[0]["labels"]["hex"], json!([9]));
    let note = "another label: 1; the first is parts/nut/1.csv, which is reference 2";
    assert!(renamed.err.contains(note), "{}", renamed.err);

    desk.table("light.csv", "x,weight", &[0.0, 1.0, 1.0, 1.0]);
    desk.table("heavy.csv", "x,weight", &[0.0, 1.0, 1.0, 3.0]);
    let weighted = desk.json("enrol light.csv heavy.csv --label one -o w.cgg");
    assert_eq!(weighted["references"], 2);
}

#[test]
fn another_model_is_refused_until_the_gallery_is_sketched_again() {
    let desk = parts();
    desk.json("enrol parts -o g.cgg --no-model");
    desk.refuses(
        "search g.cgg query.csv --model w1.cgm",
        "not sketched by this model",
    );
    desk.json("enrol -o g.cgg --model w1.cgm");
    assert_eq!(
        first(&desk, "search g.cgg query.csv --model w1.cgm")["label"],
        "nut"
    );
}

#[test]
fn a_gallery_that_a_device_sketched_with_the_built_in_model_is_screened() {
    let desk = parts();
    desk.json("enrol parts -o g.cgg");
    let bytes = std::fs::read(desk.path("g.cgg")).unwrap();
    let after = |at: usize| at + 4 * usize::from(u16::from_le_bytes([bytes[at], bytes[at + 1]]));
    desk.write(
        "g.cgg",
        [&bytes[..after(8)], &bytes[after(after(8))..]].concat(),
    );
    assert_eq!(desk.json("info g.cgg")["carries_model"], false);
    assert_eq!(desk.json("search g.cgg query.csv")["screened"], true);
}

#[test]
fn a_gallery_can_train_its_own_model() {
    let desk = Desk::new();
    for seed in 0..40 {
        desk.cloud(&format!("set/{seed}.csv"), 4, &random(seed, 24));
    }
    assert_eq!(
        desk.json("enrol set -o g.cgg --centre")["model"],
        Value::Null
    );
    assert_eq!(
        desk.json("enrol -o g.cgg --train --effort 0.002")["carries_model"],
        true
    );
    let found = first(&desk, "search g.cgg set/7.csv");
    assert_eq!(
        (&found["index"], &found["distance"]),
        (&json!(7), &json!(0.0))
    );
}

#[test]
fn a_log_goes_on_past_a_blank_frame() {
    let desk = Desk::new();
    desk.write("log.csv", "frame,x,y\n0,0,0\n1,nan,nan\n2,5,5\n");
    assert_eq!(
        desk.json("enrol log.csv -o g.cgg")["labels"],
        json!({"log#0": [0], "log#2": [2]})
    );
    let run = desk.run("search g.cgg log.csv --json");
    let found: Vec<_> = run
        .lines()
        .iter()
        .map(|line| line["matches"][0]["index"].clone())
        .collect();
    assert_eq!(
        (run.status, found),
        (2, vec![json!(0), Value::Null, json!(2)])
    );
}

#[test]
fn map_coordinates_keep_their_digits_or_are_refused() {
    let desk = Desk::new();
    for (name, start) in [("a", 5_527_515.847), ("b", 5_527_515.947), ("far", 100.0)] {
        desk.cloud(&format!("{name}.csv"), 1, &[start, start + 0.3]);
    }
    for flags in ["", "--points 5"] {
        desk.json(&format!("enrol a.csv -o g.cgg --replace {flags}"));
        assert_near(&first(&desk, "search g.cgg b.csv"), 0.1, 1e-4);
        desk.refuses(
            "enrol far.csv -o g.cgg",
            "too far from the gallery's origin",
        );
    }
    desk.refuses(
        "enrol a.csv -o h.cgg --drop-zeros",
        "too far from the gallery's origin",
    );
}

#[test]
fn columns_in_another_order_are_refused() {
    let desk = Desk::new();
    desk.table("a.csv", "heat,damp", &[1.0, 9.0]);
    desk.table("b.csv", "damp,heat", &[9.0, 1.0]);
    desk.json("enrol a.csv -o g.cgg");
    desk.refuses("search g.cgg b.csv", "another order");
    assert_eq!(
        first(&desk, "search g.cgg b.csv --columns heat,damp")["distance"],
        0.0
    );
}

#[test]
fn search_and_compare_give_the_yaw() {
    let (desk, (sin, cos)) = (parts(), 1.0_f64.sin_cos());
    let nut = shifted(&random(2, 40), &[2.0]);
    let turned = nut
        .chunks(2)
        .flat_map(|p| [cos * p[0] - sin * p[1], sin * p[0] + cos * p[1]]);
    desk.cloud("turned.csv", 2, &turned.collect::<Vec<_>>());
    desk.json("enrol parts -o g.cgg");
    for found in [
        first(&desk, "search g.cgg turned.csv --yaw"),
        desk.json("compare turned.csv parts/nut/1.csv --yaw"),
    ] {
        assert!(
            (number(&found, "yaw") + 1.0).abs() < 1e-3 && number(&found, "distance") < 1e-3,
            "{found}"
        );
    }
    desk.refuses(
        "compare turned.csv query.csv --yaw --method sinkhorn",
        "--yaw does not apply",
    );
}

#[test]
fn flags_that_make_no_sense_are_refused() {
    let desk = parts();
    desk.json("enrol parts -o g.cgg");
    for (flags, cause) in [
        ("--top 0", "1 to"),
        ("--share 2", "share"),
        ("--threshold -1", "threshold"),
        ("--tolerance 0", "tolerance"),
    ] {
        desk.refuses(&format!("search g.cgg query.csv {flags}"), cause);
    }
    desk.refuses("search w1.cgm query.csv", "not a cloudgap gallery");
    desk.refuses("enrol parts -o h.cgg --threshold nan", "threshold");
}
