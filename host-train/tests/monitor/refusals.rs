//! What cannot work is refused with its cause, and loses no file.

use crate::{room, write_log};

#[test]
fn calibrate_names_what_is_wrong() {
    let desk = room();
    desk.models(3);
    write_log(&desk, "blank.csv", vec![vec![f64::NAN; 2]; 30]);
    desk.table("weighted.csv", "x,weight", &[1.0, 2.0, 3.0, 4.0]);
    for (line, cause) in [
        (
            "normal.csv#0..20",
            "20 frames are too few to learn from: give at least 21",
        ),
        ("blank.csv", "no frame has a point"),
        ("normal.csv --range 50..", "no frame has a point"),
        ("normal.csv --false-alarms 1", "0.01 is 1%"),
        ("normal.csv --false-alarms -1%", "above 0"),
        ("normal.csv --debounce 0", "at least one frame"),
        ("normal.csv --slack 9", "at most 3"),
        ("normal.csv --share 2", "at most 1"),
        ("normal.csv --percentile 95", "--metric hausdorff"),
        (
            "normal.csv --method productnet --share 0.9",
            "--method exact",
        ),
        (
            "normal.csv --method sinkhorn --metric hausdorff",
            "W1 and W2",
        ),
        ("normal.csv --method gpw", "cloudgap train gpw"),
        ("normal.csv --model w1.cgm", "the model takes 3"),
        (
            "normal.csv --model w1.cgm --metric w2",
            "the model is for --metric w1",
        ),
        ("normal.csv --slide 100000", "fewer points than --slide"),
        ("normal.csv --slide 4000000000", "a smaller --slide"),
        (
            "normal.csv --method sinkhorn --slide 40000 --points 40000",
            "each sweep would visit",
        ),
        ("weighted.csv --slide 2", "equal weight"),
        ("normal.csv --reference weighted.csv", "1 dimensions"),
        ("normal.csv --reference blank.csv#0", "no point is left"),
    ] {
        desk.refuses(&format!("calibrate {line} -o room.cgm"), cause);
    }
    assert!(!desk.path("room.cgm").exists());
}

#[test]
fn the_number_of_frames_that_calibrate_asks_for_is_just_enough() {
    let desk = room();
    let gappy = |seed| match seed {
        0 | 1 | 4 | 9 => vec![f64::NAN; 2],
        _ => crate::scan(seed, false),
    };
    write_log(&desk, "gappy.csv", (0..60).map(gappy));
    for (log, given) in [("normal", 1), ("normal", 4), ("normal", 19), ("gappy", 12)] {
        for flags in [
            "",
            "--reference normal.csv#199",
            "--slide 150",
            "--slide 150 --reference normal.csv#199",
        ] {
            let line = |frames| format!("calibrate {log}.csv#0..{frames} -o room.cgm {flags}");
            let refusal = desk.run(line(given).trim()).err;
            let asked = refusal.split_once("give at least ").expect(&refusal).1;
            let asked: usize = asked.trim().parse().unwrap();
            desk.refuses(line(asked - 1).trim(), &format!("give at least {asked}"));
            assert_eq!(desk.json(line(asked).trim())["frames"], 20);
        }
    }
}

#[test]
fn a_monitor_and_a_model_never_replace_or_pass_for_each_other() {
    let desk = room();
    desk.models(2);
    desk.json("calibrate normal.csv -o room.cgm");
    desk.refuses("calibrate normal.csv -o w1.cgm", "is not a monitor");
    desk.refuses("calibrate normal.csv -o today.csv", "is not a monitor");
    desk.refuses("train productnet normal.csv -o room.cgm", "but a monitor");
    desk.refuses("watch w1.cgm today.csv", "not a cloudgap monitor");
    desk.refuses("watch today.csv room.cgm", "not a cloudgap monitor");
    desk.refuses("watch room.cgm today.csv --model w1.cgm", "another model");
    desk.refuses(
        "compare today.csv#0 today.csv#1 --model room.cgm",
        "is a monitor, and not a model",
    );
}

#[test]
fn watch_names_what_is_wrong() {
    let desk = room();
    desk.json("calibrate normal.csv -o room.cgm --method exact");
    desk.write(
        "cut.cgm",
        &std::fs::read(desk.path("room.cgm")).unwrap()[..100],
    );
    desk.table("solid.csv", "x,y,z", &[1.0, 2.0, 3.0]);
    desk.table("swapped.csv", "v,u", &[1.0, 2.0]);
    desk.table("named.csv", "u,v", &crate::scan(0, false));
    desk.json("calibrate named.csv --window 2 -o named.cgm");
    desk.refuses("watch named.cgm swapped.csv --window 1", "in another order");
    desk.write(
        "scans.csv",
        desk.text("today.csv").replacen("frame", "scan", 1),
    );
    desk.refuses("watch room.cgm scans.csv", "cut it with --frame-column");
    desk.refuses("watch cut.cgm today.csv", "the monitor is cut short");
    desk.refuses("watch none.cgm today.csv", "none.cgm");
    desk.refuses("watch room.cgm solid.csv", "the monitor has 2");
    desk.refuses("watch room.cgm today.csv --plot today.csv", ".svg");
}
