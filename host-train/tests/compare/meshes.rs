//! A mesh's bounds hold for its surface, and not only for the sample that stands for it.

use crate::desk::*;
use serde_json::json;

/// A unit square at `height`, as `cuts` strips of two triangles each.
fn square(cuts: usize, height: f64) -> String {
    let mut text = String::new();
    for cut in 0..=cuts {
        let x = cut as f64 / cuts as f64;
        text += &format!("v {x} 0 {height}\nv {x} 1 {height}\n");
    }
    for first in (1..2 * cuts).step_by(2) {
        let [a, b, c, d] = [0, 1, 2, 3].map(|step| first + step);
        text += &format!("f {a} {b} {c}\nf {b} {d} {c}\n");
    }
    text
}

#[test]
fn one_surface_is_never_proven_changed_however_it_is_cut() {
    let desk = Desk::new();
    desk.write("a.obj", square(1, 0.0));
    for cuts in [2, 7, 3000] {
        desk.write("b.obj", square(cuts, 0.0));
        for flags in [
            "",
            "--metric w2 --centre",
            "--metric hausdorff",
            "--share 0.5",
            "--trim 5%",
        ] {
            let line = format!(
                "compare a.obj b.obj --surface-points 300 {flags} --threshold 0.001 --json"
            );
            let run = desk.run(&line);
            let result = &run.lines()[0];
            assert!(
                run.status == 3 && result["lower"] == 0.0,
                "{line}: {result}"
            );
            assert!(number(result, "distance") < 0.1, "{line}: {result}");
            assert_eq!(
                result["steps"][0],
                "sampled 300 points from the surface of a"
            );
        }
    }
}

#[test]
fn the_same_triangles_in_another_order_are_proven_unchanged() {
    let (desk, text) = (Desk::new(), square(9, 0.0));
    let (vertices, faces) = text.split_at(text.find('f').unwrap());
    let reversed = Vec::from_iter(faces.lines().rev()).join("\n");
    desk.write("a.obj", &text);
    desk.write("b.obj", format!("{vertices}{reversed}"));
    let result = desk.json("compare a.obj b.obj --threshold 0");
    assert!(
        result["upper"] == 0.0 && result["decided"] == true,
        "{result}"
    );
}

#[test]
fn bounds_hold_the_distance_between_surfaces_and_narrow_with_more_points() {
    let desk = Desk::new();
    desk.write("a.obj", square(1, 0.0));
    desk.write("b.obj", square(5, 0.3));
    for metric in ["w1", "w2", "hausdorff"] {
        let widths = [1, 20, 2048].map(|points| {
            let result = desk.json(&format!(
                "compare a.obj b.obj --metric {metric} --surface-points {points}"
            ));
            assert_holds(&result, 0.3);
            number(&result, "upper") - number(&result, "lower")
        });
        assert!(
            widths[2] < 0.15 && widths[2] < 0.2 * widths[1],
            "{widths:?}"
        );
    }
    assert_eq!(desk.run("compare a.obj b.obj --threshold 0.2").status, 1);
    assert_holds(&desk.json("compare a.obj b.obj --scale 1,1,10"), 3.0);

    // A square's points are (sqrt 2 + asinh 1) / 6 from its middle on average.
    desk.write("middle.csv", "x,y,z\n0.5,0.5,0\n");
    for points in [1, 3, 500] {
        let result = desk.json(&format!(
            "compare a.obj middle.csv --surface-points {points}"
        ));
        assert_holds(&result, (2_f64.sqrt() + 1_f64.asinh()) / 6.0);
    }
}

#[test]
fn a_part_that_is_too_thin_to_be_sampled_is_not_proven_absent() {
    let desk = Desk::new();
    desk.write("a.obj", square(1, 0.0));
    for (width, height) in [(1e-3, 1.0), (1e-7, 0.6), (1e-12, 40.0)] {
        let spike = format!(
            "v 0.5 0.5 0\nv {} 0.5 0\nv 0.5 0.5 {height}\nf 5 6 7\n",
            0.5 + width
        );
        desk.write("b.obj", square(1, 0.0) + &spike);
        let run = desk.run("compare a.obj b.obj --metric hausdorff --threshold 0.5 --json");
        assert_ne!(run.status, 0);
        assert_holds(&run.lines()[0], height);
    }
}

#[test]
fn a_search_for_a_mesh_says_none_only_if_the_surface_is_too_far() {
    let desk = Desk::new();
    desk.write("a.obj", square(1, 0.0));
    desk.write("same.obj", square(7, 0.0));
    desk.write("raised.obj", square(7, 0.5));
    desk.json("enrol a.obj -o g.cgg --surface-points 100");
    let search = |rest: &str| {
        let run = desk.run(&format!("search g.cgg {rest} --surface-points 100 --json"));
        (run.status, run.lines().remove(0))
    };
    let (status, found) = search("same.obj");
    assert!(status == 0 && found["proven"] == false && found["matches"][0]["lower"] == 0.0);
    assert_eq!(found["steps"], json!(["sampled the query's surface"]));
    for threshold in [0.001, 1.01 * number(&found["matches"][0], "distance")] {
        assert_eq!(search(&format!("same.obj --threshold {threshold}")).0, 3);
    }
    let (status, found) = search("raised.obj --threshold 0.1");
    assert_eq!((status, &found["matches"]), (1, &json!([])));
}
