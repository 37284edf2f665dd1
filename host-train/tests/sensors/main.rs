//! What sensors' files say beside their points: frames, units and "no point". And what outputs spare.

mod bags;
#[allow(dead_code, reason = "other tests use the rest")]
#[path = "../compare/desk.rs"]
mod desk;
mod las;
mod outputs;
mod strips;
#[allow(dead_code, reason = "other tests use the rest")]
#[path = "../read/write.rs"]
mod write;
mod zeros;

use desk::{Desk, number};
use std::io::Write;
use std::path::Path;

/// A desk with copies of these shared files, unless they are absent.
fn with_shared(folder: &str, names: &[&str]) -> Option<Desk> {
    let shared = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared");
    if !shared.join(folder).exists() {
        let in_ci = std::env::var_os("CI").is_some();
        assert!(!in_ci, "../shared/{folder} is absent, and CI needs it");
        // Not `eprintln!`, which the test runner hides.
        writeln!(std::io::stderr(), "skipped: ../shared/{folder} is absent").ok();
        return None;
    }
    let desk = Desk::new();
    for name in names {
        desk.write(name, std::fs::read(shared.join(folder).join(name)).unwrap());
    }
    Some(desk)
}

fn with_faults(names: &str) -> Option<Desk> {
    with_shared("faults/files", &Vec::from_iter(names.split(' ')))
}

impl Desk {
    /// The points and the dropped points that `info` reports.
    #[track_caller]
    fn counts(&self, arguments: &str) -> [usize; 2] {
        let report = self.json(&format!("info {arguments}"));
        ["points", "dropped"].map(|key| number(&report, key) as usize)
    }

    #[track_caller]
    fn assert_distance(&self, arguments: &str, expected: f64, tolerance: f64) {
        let found = number(&self.json(&format!("compare {arguments}")), "distance");
        assert!(
            (found - expected).abs() <= tolerance,
            "{arguments}: {found} is not {expected}"
        );
    }

    /// The refusal has all these names, and the flag that it offers works.
    #[track_caller]
    fn refuses_frames(&self, line: &str, names: &[&str]) {
        let run = self.run(line);
        let said = run.out + &run.err;
        assert_eq!(run.status, 2, "{line}: {said}");
        for name in names.iter().chain(&["--ignore-frame"]) {
            assert!(said.contains(name), "{line}: {name} is not in: {said}");
        }
        let run = self.run(&format!("{line} --ignore-frame"));
        assert_ne!(run.status, 2, "{line}: {}", run.err);
    }
}
