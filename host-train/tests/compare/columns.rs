//! Commands say which columns they took, and stored files hold later clouds to them.

use crate::desk::*;
use serde_json::json;

/// Each file has the same 60 readings, under its own header.
fn tables(files: &[(&str, &str)]) -> Desk {
    let desk = Desk::new();
    for (name, header) in files {
        desk.table(name, header, &random(0, 120));
    }
    desk.write(
        "bare.csv",
        desk.text(files[0].0).split_once('\n').unwrap().1,
    );
    desk
}

#[test]
fn columns_that_are_not_just_axes_are_shown() {
    let desk = tables(&[("imu.csv", "heat,ax"), ("scan.csv", "x,y")]);
    for command in [
        "matrix",
        "enrol -o g.cgg --replace",
        "calibrate -o room.cgm",
        "train gpw --arch linear --effort 0.001 -o map.cgm",
    ] {
        for (file, is_shown) in [("imu.csv", true), ("scan.csv", false)] {
            let run = desk.run(&format!("{command} {file} --window 2"));
            let text = run.out + &run.err;
            assert!(
                run.status == 0 && text.contains("columns") == is_shown,
                "{text}"
            );
            assert_eq!(text.contains("heat  ax"), is_shown, "{text}");
        }
    }
    for line in [
        "matrix imu.csv --window 2 -o m.csv",
        "enrol imu.csv -o imu.cgg",
    ] {
        assert_eq!(desk.json(line)["columns"], json!(["heat", "ax"]));
    }
}

#[test]
fn galleries_and_monitors_refuse_other_columns_unless_names_are_ignored() {
    let desk = tables(&[
        ("plan.csv", "x,y"),
        ("capitals.csv", "X,Y"),
        ("side.csv", "x,z"),
        ("fine.csv", "x (mm),y (mm)"),
        ("air.csv", "heat,damp"),
    ]);
    // The gallery has no names until its second enrolment.
    desk.json("enrol bare.csv#0 --window 2 -o g.cgg");
    desk.json("enrol plan.csv#1.. --window 2 -o g.cgg");
    desk.json("calibrate plan.csv --window 2 -o room.cgm");
    for command in ["search g.cgg", "watch room.cgm", "enrol -o g.cgg"] {
        let line = |file: &str| format!("{command} --window 2 --columns 0,1 {file}");
        for file in ["side.csv", "fine.csv", "air.csv"] {
            desk.refuses(&line(file), "are not the references'");
        }
        for file in ["capitals.csv", "bare.csv", "air.csv --ignore-names"] {
            let run = desk.run(&line(file));
            assert_eq!(run.status, 0, "{command} {file}: {}", run.err);
        }
    }
}
