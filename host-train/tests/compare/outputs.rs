//! Where outputs go: links, protected files, other files' names, and a stdout that fails.

use crate::crashes::{files, with_log};
use crate::desk::*;
use crate::limits::shell;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

const TRAIN: &str = "train productnet --preset small --effort 0.001";
const REPRODUCE: &str =
    "reproduce productnet --quick --set noisy-sphere-3 --metric w1 --column exact";

#[test]
fn links_stay_links_and_permissions_stay_as_they_were() {
    let desk = with_log();
    fs::create_dir(desk.path("store")).unwrap();
    symlink("g.cgg", desk.path("store/latest.cgg")).unwrap();
    symlink("store/latest.cgg", desk.path("link.cgg")).unwrap();
    desk.json("enrol log.csv#0 -o link.cgg");
    let target = desk.path("store/g.cgg");
    fs::set_permissions(&target, Permissions::from_mode(0o640)).unwrap();
    desk.json("enrol log.csv#1 -o link.cgg");
    assert_eq!(desk.json("info store/g.cgg")["references"], 2);
    assert!(desk.path("link.cgg").is_symlink() && desk.path("store/latest.cgg").is_symlink());
    let mode = target.metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o640);

    fs::set_permissions(&target, Permissions::from_mode(0o444)).unwrap();
    desk.refuses("enrol log.csv#2 -o link.cgg --replace", "read-only");
    assert_eq!(desk.json("info link.cgg")["references"], 2);
    // The missing input shows that these come before any work.
    symlink("nowhere/m.cgm", desk.path("lost.cgm")).unwrap();
    desk.refuses(&format!("{TRAIN} absent.csv -o lost.cgm"), "no folder");
    symlink("loop.cgm", desk.path("loop.cgm")).unwrap();
    desk.refuses(&format!("{TRAIN} absent.csv -o loop.cgm"), "back to itself");
}

#[test]
fn no_output_replaces_an_input_another_output_or_another_kind_of_file() {
    let desk = with_log();
    desk.models(2);
    desk.json("calibrate log.csv -o room.cgm");
    desk.json("enrol log.csv -o g.cgg");
    for (from, to) in [
        ("log.csv", "log.svg"),
        ("log.csv", "log.cgm"),
        ("log.csv", "log.cgg"),
        ("log.csv", "scans.csv"),
        ("w1.cgm", "w1.svg"),
    ] {
        fs::copy(desk.path(from), desk.path(to)).unwrap();
    }
    desk.write("own/rooms.cgm", fs::read(desk.path("w1.cgm")).unwrap());
    symlink("w1.cgm", desk.path("link.cgm")).unwrap();
    let before = files(&desk.path(""));
    for line in [
        &format!("{TRAIN} log.svg#0..30 --plot log.svg"),
        &format!("{TRAIN} log.cgm -o log.cgm"),
        "train productnet log.csv --from w1.cgm -o link.cgm",
        "train gpw log.cgm -o ./log.cgm",
        "eval w1.cgm log.svg --plot log.svg",
        "eval w1.svg log.csv --plot w1.svg",
        "enrol log.cgg -o log.cgg --replace",
        "enrol log.csv --labels log.cgg -o log.cgg --replace",
        "calibrate log.csv --reference log.cgm#0 -o log.cgm",
        "calibrate log.csv --model w1.cgm -o w1.cgm",
        "watch room.cgm log.csv --model w1.svg --plot w1.svg",
    ] {
        desk.refuses(line, "also an input");
    }
    for (line, cause) in [
        (
            &*format!("{TRAIN} log.csv -o m.svg --plot ./m.svg"),
            "two outputs",
        ),
        (&format!("{TRAIN} log.csv -o room.cgm"), "but a monitor"),
        ("train gpw log.csv -o g.cgg", "is not a model"),
        ("calibrate log.csv -o w1.cgm", "is not a monitor"),
        ("enrol log.csv -o w1.cgm --replace", "is not a gallery"),
        ("matrix log.csv -o scans.csv", "is not a matrix"),
        ("enrol log.csv -o absent/", "name a file"),
        ("demo --out .", "not from an earlier demo"),
        ("demo --out own", "not from an earlier demo"),
    ] {
        desk.refuses(line, cause);
    }
    assert!(files(&desk.path("")) == before);
}

/// One line for each way of printing, and the file that it must write whatever becomes of stdout.
fn printers(desk: &Desk) -> [(&'static str, &'static str); 9] {
    desk.json("calibrate log.csv -o room.cgm");
    desk.write("list.csv", "a,b\nlog.csv#0,log.csv#1\n");
    [
        ("enrol log.csv -o g.cgg", "g.cgg"),
        ("search g.cgg log.csv#0", "g.cgg"),
        ("watch room.cgm log.csv --plot w.svg", "w.svg"),
        ("matrix log.csv --plot m.svg", "m.svg"),
        ("compare log.csv#0 log.csv#1 --plot c.svg", "c.svg"),
        ("compare --pairs list.csv", "list.csv"),
        ("export room.cgm --c out", "out/room.c"),
        ("completions bash", "log.csv"),
        (REPRODUCE, "reproduced/productnet.md"),
    ]
}

#[test]
fn a_closed_pipe_is_no_error_and_the_files_are_still_written() {
    let desk = with_log();
    for (line, file) in printers(&desk) {
        let mut command = desk.command(&line.split(' ').collect::<Vec<_>>());
        let (_, closed) = std::io::pipe().unwrap();
        let status = command
            .stdout(closed.try_clone().unwrap())
            .stderr(closed)
            .status();
        assert!(
            status.unwrap().success() && desk.path(file).exists(),
            "{line}"
        );
    }
}

#[test]
fn a_full_stdout_or_output_is_an_error_that_names_it() {
    let desk = with_log();
    let printed =
        printers(&desk).map(|(line, _)| (format!("{line} > /dev/full"), "to standard output"));
    let written = [
        "enrol log.csv -o",
        "calibrate log.csv -o",
        "matrix log.csv -o",
        "watch room.cgm log.csv --plot",
    ];
    let written = written.map(|line| (format!("{line} /dev/full"), "/dev/full"));
    for (line, place) in printed.into_iter().chain(written) {
        let run = shell(&desk, &format!("cloudgap {line}"));
        let message = String::from_utf8(run.stderr).unwrap();
        let is_told = message.contains(&format!("cannot write {place}: No space left"));
        assert!(run.status.code() == Some(2) && is_told, "{line}: {message}");
    }
}
