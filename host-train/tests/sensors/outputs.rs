//! An output replaces cloudgap's own earlier output, and nothing else.

use super::*;
use std::fs;

const TRAIN: &str = "train productnet log.csv --preset small --effort 0.001";
const REPRODUCE: &str =
    "reproduce productnet --quick --set noisy-sphere-3 --metric w1 --column exact --out .";

fn with_log() -> Desk {
    let (desk, values) = (Desk::new(), desk::random(0, 30 * 16));
    let rows = values.chunks(2).enumerate();
    let rows = rows.flat_map(|(row, point)| [(row / 8) as f64, point[0], point[1]]);
    desk.table("log.csv", "frame,x,y", &Vec::from_iter(rows));
    desk.models(2);
    desk.json("calibrate log.csv --method exact -o room.cgm");
    desk
}

impl Desk {
    #[track_caller]
    fn succeeds(&self, line: &str) {
        let run = self.run(line);
        assert_eq!(run.status, 0, "{line}: {}", run.err);
    }

    /// With `bytes` at `name`, the command is refused and leaves them there.
    #[track_caller]
    fn spares(&self, line: &str, name: &str, bytes: impl AsRef<[u8]>) {
        self.write(name, &bytes);
        let run = self.run(line);
        assert!(
            run.status == 2 && run.err.contains("exists and is not"),
            "{line}: {}",
            run.err
        );
        assert!(
            fs::read(self.path(name)).unwrap() == bytes.as_ref(),
            "{line}"
        );
        fs::remove_file(self.path(name)).unwrap();
    }
}

fn replaced(bytes: &[u8], from: &str, to: &str) -> Vec<u8> {
    let at = memchr::memmem::find(bytes, from.as_bytes()).expect(from);
    [&bytes[..at], to.as_bytes(), &bytes[at + from.len()..]].concat()
}

#[test]
fn the_shared_scan_is_not_replaced_by_residuals() {
    if let Some(desk) = with_faults("00_points.csv 15_third.ply") {
        let line = "compare 00_points.csv 00_points.csv --residuals 15_third.ply";
        desk.spares(line, "15_third.ply", desk.text("15_third.ply"));
    }
}

#[test]
fn every_output_spares_a_strangers_file_and_replaces_its_own() {
    let desk = with_log();
    for (line, name) in [
        ("compare log.csv#0 log.csv#1 --residuals r.ply", "r.ply"),
        ("compare log.csv#0 log.csv#1 --plot p.svg", "p.svg"),
        ("matrix log.csv --plot p.svg", "p.svg"),
        ("watch room.cgm log.csv#0..3 --plot p.svg", "p.svg"),
        ("eval w1.cgm log.csv --plot p.svg", "p.svg"),
        (&format!("{TRAIN} -o n.cgm --plot p.svg"), "p.svg"),
        (&format!("{TRAIN} -o n.cgm"), "n.cgm"),
        ("matrix log.csv -o m.csv", "m.csv"),
        ("matrix log.csv -o m.npy", "m.npy"),
        ("enrol log.csv -o g.cgg --replace", "g.cgg"),
        ("calibrate log.csv --method exact -o c.cgm", "c.cgm"),
        ("export room.cgm --rust .", "room.rs"),
        ("export room.cgm --c .", "room.h"),
        (REPRODUCE, "productnet.md"),
    ] {
        desk.spares(line, name, "<svg>somebody's work</svg>\n");
        desk.succeeds(line);
        desk.succeeds(line);
    }
}

#[test]
fn an_output_that_another_tool_changed_is_spared() {
    let desk = with_log();
    let residuals = "compare log.csv#0 log.csv#1 --residuals r.ply";
    for (line, name, from, to) in [
        (
            residuals,
            "r.ply",
            "element",
            "comment saved by another\nelement",
        ),
        (
            "matrix log.csv --plot p.svg",
            "p.svg",
            "</title>",
            " of ours</title>",
        ),
        ("matrix log.csv -o m.csv", "m.csv", "#0,0,", "#0,0.0,"),
        ("matrix log.csv -o m.csv", "m.csv", "\n", "\r\n"),
        ("matrix log.csv -o m.npy", "m.npy", "30, ), }", "30), }  "),
        ("export room.cgm --rust .", "room.rs", "pub ", "pub(crate) "),
    ] {
        desk.succeeds(line);
        desk.spares(
            line,
            name,
            replaced(&fs::read(desk.path(name)).unwrap(), from, to),
        );
    }
    desk.succeeds(residuals);
    let mut moved = fs::read(desk.path("r.ply")).unwrap();
    *moved.last_mut().unwrap() ^= 0x40;
    desk.spares(residuals, "r.ply", moved);
}

#[test]
fn an_output_with_no_checksum_or_in_another_layout_is_still_replaced() {
    let desk = with_log();
    for (line, name, [before, after]) in [
        (
            "compare log.csv#0 log.csv#1 --residuals r.ply",
            "r.ply",
            ["comment ", "\n"],
        ),
        ("matrix log.csv --plot p.svg", "p.svg", ["<!-- ", " -->\n"]),
        ("export room.cgm --c .", "room.c", ["// ", "\n"]),
    ] {
        desk.succeeds(line);
        let bytes = fs::read(desk.path(name)).unwrap();
        let at = memchr::memmem::find(&bytes, b"cloudgap checksum ").unwrap();
        let seal = str::from_utf8(&bytes[at..at + 26]).unwrap();
        desk.write(
            name,
            replaced(&bytes, &format!("{before}{seal}{after}"), ""),
        );
        desk.succeeds(line);
    }
    desk.write("room.c", desk.text("room.c").replace('\n', "\r\n  "));
    desk.succeeds("export room.cgm --c .");
}
