//! Mistakes get status 2, and a message that names the cause.

use crate::desk::*;

#[test]
fn values_that_make_no_sense_are_refused() {
    let desk = Desk::with_lines(&[0.0, 1.0], &[2.0, 3.0]);
    for (flag, cause) in [
        ("--method sinkhorn --epsilon", "epsilon must be positive"),
        ("--tolerance", "tolerance must be positive"),
        ("--share", "share of mass"),
        ("--metric hausdorff --percentile", "percentile must be"),
    ] {
        for value in ["0", "-1", "nan", "inf"] {
            desk.refuses(&format!("compare a.csv b.csv {flag} {value}"), cause);
            desk.refuses(&format!("matrix a.csv b.csv {flag} {value}"), cause);
        }
    }
    for (flags, cause) in [
        ("--share 1.5", "at most 1"),
        ("--threshold -1", "threshold must be"),
        ("--threshold nan", "threshold must be"),
        ("--points 0", "at least 1 point"),
        ("--method sinkorn", "sinkhorn"),
        ("--treshold 1", "--threshold"),
        ("--side a", "--residuals"),
        ("--pairs list.csv", "cannot be used with"),
    ] {
        desk.refuses(&format!("compare a.csv b.csv {flags}"), cause);
    }
}

#[test]
fn flags_that_do_not_apply_are_refused_and_not_ignored() {
    let desk = Desk::with_lines(&[0.0, 1.0], &[2.0, 3.0]);
    let (stop, cap) = ("--tolerance 0.1", "--max-iterations 99");
    let [epsilon, share, percentile] = ["--epsilon 1", "--share 0.5", "--percentile 50"];
    for (method, taken) in [
        ("--method auto", &[stop, cap, share][..]),
        ("--method exact", &[stop, cap, share]),
        ("--method sinkhorn", &[stop, cap, epsilon, share]),
        ("--method divergence", &[stop, cap, epsilon]),
        ("--metric hausdorff", &[percentile]),
        ("--model w1.cgm", &[]),
    ] {
        for flag in [stop, cap, epsilon, share, percentile] {
            let line = format!("compare a.csv b.csv {method} {flag}");
            match taken.contains(&flag) {
                true => assert_holds(
                    &desk.json(&line),
                    if [share, percentile].contains(&flag) {
                        1.0
                    } else {
                        2.0
                    },
                ),
                false => desk.refuses(&line, "does not apply"),
            }
        }
    }
    for (flags, cause) in [
        ("--method exact --model w1.cgm", "--model does not apply"),
        ("--metric w2 --model w1.cgm", "estimates w1, not w2"),
        ("--metric hausdorff --method sinkhorn", "finds w1 and w2"),
    ] {
        desk.refuses(&format!("compare a.csv b.csv {flags}"), cause);
    }
    assert_eq!(
        desk.json("compare a.csv b.csv --model w2.cgm")["metric"],
        "w2"
    );
}

#[test]
fn clouds_and_models_that_do_not_fit_are_named() {
    let desk = Desk::with_lines(&[0.0, 1.0], &[2.0, 3.0]);
    desk.cloud("flat.csv", 2, &[0.0, 1.0]);
    desk.cloud("far.csv", 1, &[0.0, 1e30]);
    for method in METHODS {
        let flags = flags("w1", method);
        desk.refuses(
            &format!("compare a.csv flat.csv {flags}"),
            "the other has 2",
        );
        desk.refuses(
            &format!("compare a.csv far.csv {flags}"),
            "use a larger unit",
        );
    }
    desk.write(
        "cut.cgm",
        &std::fs::read(desk.path("w1.cgm")).unwrap()[..100],
    );
    for (line, cause) in [
        (
            "compare flat.csv flat.csv --model w1.cgm",
            "the model takes 1",
        ),
        ("compare a.csv b.csv --model cut.cgm", "cut.cgm"),
        (
            "compare a.csv b.csv --method productnet",
            "train productnet",
        ),
        ("compare a.csv flat.cvs", "did you mean flat.csv"),
        ("compare a.csv b.csv --model w1.cmg", "did you mean w1.cgm"),
        ("compare --pairs flat.cs", "did you mean flat.csv"),
        ("compare w1.cgm a.csv", "give it with --model"),
        ("compare - -", "only one"),
        ("compare a.csv", "required"),
        ("matrix a.csv flat.csv", "flat.csv: its points have 2"),
    ] {
        desk.refuses(line, cause);
    }
}

#[test]
fn an_output_never_replaces_an_input_and_a_failure_leaves_it_whole() {
    let desk = Desk::with_pair(3, &random(0, 30), &random(1, 30));
    desk.json("compare a.csv b.csv --residuals scan.ply");
    desk.cloud("set/one.csv", 3, &random(2, 30));
    desk.cloud("set/two.csv", 3, &random(3, 30));
    desk.json("compare a.csv b.csv --plot old.svg");
    let names = ["a.csv", "scan.ply", "set/two.csv", "old.svg"];
    let contents = || names.map(|name| std::fs::read(desk.path(name)).unwrap());
    let before = contents();
    for (line, cause) in [
        (
            "compare a.csv scan.ply --residuals ./scan.ply",
            "also an input",
        ),
        (
            "compare scan.ply#0 a.csv --residuals set/../scan.ply",
            "also an input",
        ),
        ("matrix a.csv b.csv -o a.csv", "also an input"),
        ("matrix set -o set/two.csv", "is not a matrix"),
        ("matrix set -o a.csv", "is not a matrix"),
        ("compare a.csv b.csv --plot scan.ply", "writes .svg"),
        ("matrix a.csv b.csv -o out.xlsx", "writes .csv or .npy"),
        ("matrix a.csv b.csv -o nowhere/out.csv", "no folder nowhere"),
        ("compare a.csv missing.csv --plot old.svg", "missing.csv"),
    ] {
        desk.refuses(line, cause);
    }
    assert_eq!(contents(), before);
}

#[test]
fn columns_in_another_order_are_not_compared_as_they_stand() {
    let desk = Desk::new();
    desk.table("a.csv", "u,v", &[1.0, 5.0]);
    desk.table("b.csv", "V,U", &[5.0, 1.0]);
    desk.table("other.csv", "p,q", &[1.0, 5.0]);
    desk.write("list.csv", "a,b\na.csv,b.csv\n");
    for line in [
        "compare a.csv b.csv",
        "compare a.csv b.csv --centre",
        "compare a.csv b.csv --method gpw --latent 1",
        "compare a.csv b.csv --plot out.svg",
        "compare --pairs list.csv",
        "matrix a.csv b.csv",
    ] {
        let run = desk.run(line);
        let cause = "\"u\" is coordinate 0 in one and 1 in the other";
        assert!(
            run.status == 2 && run.err.contains(cause),
            "{line}: {}",
            run.err
        );
    }
    assert_near(&desk.json("compare a.csv b.csv --columns u,v"), 0.0, 0.0);
    assert_near(&desk.json("compare a.csv other.csv"), 0.0, 0.0);
    assert!(
        desk.run("compare a.csv a.csv")
            .out
            .contains("columns   u  v")
    );
}

#[test]
fn a_transposed_array_is_refused() {
    let desk = Desk::new();
    desk.write("a.csv", ("1.5,".repeat(99) + "2\n").repeat(3));
    for line in ["info a.csv", "compare a.csv a.csv"] {
        desk.refuses(line, "transpose");
    }
}

#[test]
fn other_axes_and_other_units_are_refused() {
    let desk = Desk::new();
    for (name, header) in [
        ("m", "x (m),y (m)"),
        ("mm", "X [mm],Y [mm]"),
        ("xy", "x,y"),
        ("xz", "x,z"),
    ] {
        desk.table(&format!("{name}.csv"), header, &[1.0, 5.0]);
    }
    desk.refuses("compare m.csv mm.csv", "different units");
    desk.refuses("compare xy.csv xz.csv", "different axes");
    assert_near(&desk.json("compare m.csv xy.csv"), 0.0, 0.0);
}

#[test]
fn a_model_refuses_its_own_columns_in_another_order() {
    let (desk, values) = (Desk::new(), crate::desk::random(0, 3 * 8 * 30));
    desk.table("log.csv", "a,b,c", &values);
    desk.table("other.csv", "c,b,a", &values);
    for kind in ["productnet", "gpw"] {
        desk.json(&format!(
            "train {kind} log.csv --window 8 --effort 0.01 -o m.cgm"
        ));
        for command in [
            "compare other.csv#0 other.csv#1 --model m.cgm",
            "eval m.cgm other.csv",
            "calibrate other.csv --model m.cgm -o monitor.cgm",
        ] {
            let run = desk.run(&format!("{command} --window 8"));
            assert!(
                run.status == 2 && run.err.contains("model's columns"),
                "{}",
                run.err
            );
        }
        desk.json("compare other.csv#0 other.csv#1 --model m.cgm --window 8 --columns a,b,c");
    }
}

#[test]
fn a_matrix_in_the_folder_is_not_one_of_its_clouds() {
    let desk = Desk::new();
    desk.table("set/a.csv", "cloud,x,y", &[0.0, 1.0, 5.0]);
    desk.table("set/b,c.csv", "x,y", &[2.0, 5.0]);
    for output in ["out.csv", "out.npy", "out.csv", "out.npy"] {
        assert_eq!(
            desk.json(&format!("matrix set -o set/{output}"))["clouds"],
            2
        );
    }
}
