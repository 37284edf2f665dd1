//! Every command that writes a file, killed at seeded moments or stopped by a full disk.

use crate::desk::*;
use crate::limits::shell;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Instant;

/// The signal that ends a process in the write that passes `ulimit -f`.
const SIGXFSZ: i32 = 25;

/// The unit of `ulimit -f`.
const BLOCK: usize = 512;

type Files = BTreeMap<PathBuf, Vec<u8>>;

/// Every file under `folder`, hidden ones included.
pub fn files(folder: &Path) -> Files {
    let paths = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let contents = |path: PathBuf| match path.is_dir() {
        true => files(&path),
        false => Files::from([(path.clone(), std::fs::read(path).unwrap())]),
    };
    paths.flat_map(contents).collect()
}

/// With log.csv, which has 40 frames of 12 points.
pub fn with_log() -> Desk {
    let desk = Desk::new();
    let points = random(0, 2 * 40 * 12);
    let rows =
        (points.chunks(2).zip(0..)).flat_map(|(xy, row)| [f64::from(row / 12), xy[0], xy[1]]);
    desk.table("log.csv", "frame,x,y", &rows.collect::<Vec<_>>());
    desk
}

/// A command, and its folder before it and after a run that nothing disturbed.
struct Job<'a> {
    desk: Desk,
    line: &'a str,
    before: Files,
    after: Files,
}

impl Job<'_> {
    /// Results hold times, so those of `reproduce` differ from run to run.
    fn is_whole(&self, path: &Path, bytes: &[u8]) -> bool {
        let lines = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte == b'\n').count();
        let Some(finished) = self.after.get(path) else {
            return false;
        };
        match path.extension().and_then(|ending| ending.to_str()) {
            Some("json") => serde_json::from_slice::<serde_json::Value>(bytes).is_ok(),
            Some("md") => lines(bytes) == lines(finished),
            _ => bytes == finished,
        }
    }

    /// Holds each file to its earlier self or its finished one, and then puts the folder back.
    fn check_and_restore(&self, fault: &str) {
        let (line, found) = (self.line, files(&self.desk.path("")));
        for path in self.before.keys() {
            assert!(
                found.contains_key(path),
                "{line}, {fault}: {path:?} is lost"
            );
        }
        for (path, bytes) in &found {
            // A whole file is `.NAME.RANDOM` for an instant before it is `NAME`.
            let stem = path.file_stem().unwrap().to_str().unwrap();
            let name =
                (stem.strip_prefix('.')).map_or(path.clone(), |name| path.with_file_name(name));
            let is_sound = self.before.get(path) == Some(bytes) || self.is_whole(&name, bytes);
            assert!(is_sound, "{line}, {fault}: {path:?} is half written");
            match self.before.get(path) {
                Some(earlier) => std::fs::write(path, earlier).unwrap(),
                None => std::fs::remove_file(path).unwrap(),
            }
        }
    }
}

/// Runs `line`, over what the `earlier` lines wrote, into each kind of fault.
fn survives(earlier: &[&str], line: &str) {
    let desk = with_log();
    let succeed = |line: &str| {
        let run = desk.run(line);
        assert_eq!(run.status, 0, "{line}: {}", run.err);
    };
    earlier.iter().copied().for_each(succeed);
    let (before, start) = (files(&desk.path("")), Instant::now());
    succeed(line);
    let (time, after) = (start.elapsed(), files(&desk.path("")));
    let written = after
        .iter()
        .filter(|(path, new)| before.get(*path) != Some(new));
    let largest = written.map(|(_, new)| new.len()).max().unwrap();
    let job = Job {
        desk,
        line,
        before,
        after,
    };
    job.check_and_restore("undisturbed");

    let mut rng = ChaCha8Rng::seed_from_u64(line.len() as u64);
    for blocks in [0, rng.random_range(0..=(largest - 1) / BLOCK)] {
        let limited = format!("ulimit -c 0; ulimit -f {blocks}; exec \"$0\" {line}");
        let killed = shell(&job.desk, &limited).status;
        assert_eq!(killed.signal(), Some(SIGXFSZ), "{line}");
        job.check_and_restore(&format!("killed writing block {blocks}"));

        // With the signal ignored, the write fails as it does on a full disk.
        let refused = shell(&job.desk, &format!("trap '' XFSZ; {limited}"));
        let message = String::from_utf8(refused.stderr).unwrap();
        let is_told = refused.status.code() == Some(2) && message.contains("error: cannot write");
        assert!(is_told, "{line}: {message}");
        job.check_and_restore(&format!("full at block {blocks}"));
    }
    for _ in 0..3 {
        let mut command = job.desk.command(&line.split(' ').collect::<Vec<_>>());
        let quiet = command.stdout(Stdio::null()).stderr(Stdio::null());
        let (mut run, share) = (quiet.spawn().unwrap(), rng.random_range(0.0..1.0));
        std::thread::sleep(time.mul_f64(share));
        run.kill().unwrap();
        run.wait().unwrap();
        job.check_and_restore(&format!("killed {share} of the way"));
    }
}

#[test]
fn train_loses_nothing() {
    let net = "train productnet log.csv --preset small --effort 0.001 -o m.cgm --plot m.svg";
    survives(&[net], &format!("{net} --seed 1"));
    let map = "train gpw log.csv#0..6 --arch linear --effort 0.001 -o m.cgm";
    survives(&[map], &format!("{map} --latent 1"));
}

#[test]
fn enrol_loses_nothing() {
    let earlier = ["enrol log.csv#0..20 -o g.cgg"];
    survives(&earlier, "enrol log.csv#20.. -o g.cgg");
    survives(&earlier, "enrol log.csv#20.. -o g.cgg --replace");
    survives(&earlier, "enrol log.csv#20.. -o new.cgg --no-model");
    survives(&earlier, "enrol --remove 3 -o g.cgg");
}

#[test]
fn reproduce_loses_nothing() {
    let line = "reproduce productnet --quick --set noisy-sphere-3 --metric w1 --column exact";
    survives(&[line], &format!("{line},sinkhorn-coarse"));
}

#[test]
fn the_other_commands_lose_nothing() {
    let calibrate = "calibrate log.csv -o m.cgm";
    survives(&[calibrate], &format!("{calibrate} --method exact"));
    let watch = "watch m.cgm log.csv --plot m.svg";
    survives(&[calibrate, &watch.replace(".csv", ".csv#0..5")], watch);
    for line in [
        "matrix log.csv -o m.csv --plot m.svg",
        "compare log.csv#0 log.csv#1 --residuals m.ply --plot m.svg",
    ] {
        survives(&[line], &format!("{line} --metric w2"));
    }
    let other = format!("{calibrate} --method exact");
    let export = "export m.cgm --c out --rust out";
    survives(&[calibrate, export, &other], export);
}

#[test]
fn a_full_disk_leaves_no_new_header_beside_an_old_array() {
    let desk = with_log();
    desk.json("enrol log.csv#0..20 -o g.cgg");
    desk.run("export g.cgg --c out");
    desk.json("enrol log.csv#20.. -o g.cgg");
    let before = files(&desk.path("out"));
    // There is room for the header alone.
    let line = "trap '' XFSZ; ulimit -f 16; cloudgap export g.cgg --c out";
    assert_eq!(shell(&desk, line).status.code(), Some(2));
    assert!(before.len() == 2 && files(&desk.path("out")) == before);
}

#[test]
fn enrolments_at_once_all_count() {
    let desk = with_log();
    let line = "for n in $(seq 0 11); do cloudgap enrol log.csv#$n -o g.cgg & done; wait";
    shell(&desk, line);
    assert_eq!(desk.json("info g.cgg")["references"], 12);
}

#[test]
fn a_quick_reproduction_keeps_the_cells_of_another_setting() {
    let desk = Desk::new();
    let line = "reproduce productnet --quick --set noisy-sphere-3 --metric w1 --column exact";
    let first = desk.json(line);
    desk.json(&format!("{line} --seed 1"));
    // A cell's time would differ if it were run again.
    assert_eq!(desk.json(line), first);
}
