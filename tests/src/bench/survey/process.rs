//! The command line as a whole process, in a folder of its own.

use super::inputs::{Kind, Shape};
use super::job;
use crate::{cloudgap, stdout_of};
use anyhow::{Context, Result, ensure};
use cloudgap::cloud::Narrowed;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;
use tempfile::TempDir;

/// A set of clouds in set.npy, and the files that commands on it name.
pub struct Desk {
    folder: TempDir,
    shape: Shape,
    pub clouds: Vec<Narrowed>,
}

/// What a process took.
#[derive(Clone, Copy)]
pub struct Usage {
    /// User and system time.
    pub seconds: f64,
    pub peak_megabytes: f64,
}

impl Desk {
    /// For a `command` on `count` clouds of one size.
    pub fn new(command: &str, shape: Shape, count: usize) -> Result<Self> {
        let desk = Self {
            folder: tempfile::tempdir()?,
            shape,
            clouds: shape.clouds(count),
        };
        desk.write_set()?;
        for name in command.split(' ') {
            let bytes = match name {
                "net.cgm" => job::model(shape.dims)?.bytes().to_vec(),
                "map.cgm" => job::map(shape.dims).export()?.bytes().to_vec(),
                "guard.cgm" => job::guard(shape)?.bytes().to_vec(),
                "known.cgg" => job::gallery(shape, job::REFERENCES)?.bytes().to_vec(),
                "list.csv" => {
                    let rows = (1..count).map(|b| format!("set.npy#{},set.npy#{b}\n", b - 1));
                    ("a,b\n".to_owned() + &rows.collect::<String>()).into()
                }
                _ => continue,
            };
            fs::write(desk.path(name), bytes)?;
        }
        Ok(desk)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Weights are a last column.
    fn write_set(&self) -> Result<()> {
        let (Shape { points, dims, .. }, mut values) = (self.shape, Vec::new());
        for cloud in &self.clouds {
            for (row, point) in cloud.coordinates.chunks(dims).enumerate() {
                values.extend(point);
                values.extend(cloud.weights.as_ref().map(|weights| weights[row]));
            }
        }
        let count = self.clouds.len();
        let shape = [count, points[0], values.len() / count / points[0]];
        let file = &mut fs::File::create(self.path("set.npy"))?;
        Ok(cloudgap::npy::write(file, &shape, [&values[..]])?)
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = cloudgap(arguments.split(' '));
        if self.shape.kind == Kind::Weighted {
            command.args(["--weight-column", &self.shape.dims.to_string()]);
        }
        command.current_dir(&self.folder).stdout(Stdio::null());
        command
    }

    /// The least of three runs on one thread. Bash gives the time, and GNU time the memory.
    pub fn usage(&self, arguments: &str) -> Result<Usage> {
        // Status 1 is a change that was found.
        const SCRIPT: &str = "TIMEFORMAT='%3U %3S'; { time command time -q -f %M -o peak \"$@\" \
            >/dev/null 2>&3; } 3>&2 2>&1 || [ $? = 1 ] && cat peak";
        let command = self.command(&format!("{arguments} --threads 1"));
        let mut bash = Command::new("bash");
        bash.args(["-c", SCRIPT, "bash"]).env("LC_ALL", "C");
        bash.arg(command.get_program()).args(command.get_args());
        let mut run = || {
            let printed = String::from_utf8(stdout_of(bash.current_dir(&self.folder))?)?;
            let numbers = printed.split_whitespace().map(str::parse);
            let numbers: Vec<f64> = numbers.collect::<Result<_, _>>()?;
            let &[user, system, kibibytes] = numbers.first_chunk().context("no figures")?;
            anyhow::Ok(Usage {
                seconds: user + system,
                peak_megabytes: kibibytes * 1024e-6,
            })
        };
        let runs = [run()?, run()?, run()?].into_iter();
        (runs.min_by(|a, b| a.seconds.total_cmp(&b.seconds))).context("there are three runs")
    }

    /// The median of some runs, by the clock.
    pub fn wall_seconds(&self, arguments: &str, runs: usize) -> Result<f64> {
        let (mut command, mut times) = (self.command(arguments), Vec::new());
        for _ in 0..runs {
            let start = Instant::now();
            let status = command.status()?;
            times.push(start.elapsed());
            ensure!(status.success(), "{command:?} failed");
        }
        times.sort();
        Ok(times[runs / 2].as_secs_f64())
    }
}
