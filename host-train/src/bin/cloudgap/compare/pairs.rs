//! `compare --pairs`: a line for each row of the list, as CSV or JSON.

use super::report::{self, Report};
use crate::output::{Output, Stdout, spelled};
use crate::status::Status;
use cloudgap::compare::{Comparer, Comparison, Options, PairList, Row, Step};
use cloudgap::error::Result;
use cloudgap::text::cell;
use cloudgap::{progress, read};
use serde_json::json;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

/// Lines that come faster than this are written together.
const FLUSH_EVERY: Duration = Duration::from_millis(20);

/// A row's comparison, or the message of its error.
type Outcome = Result<Comparison, String>;

pub fn run(
    comparer: &Comparer,
    options: &Options,
    (path, list): (&Path, &PairList),
    reading: &read::Options,
    output: Output,
) -> Result<Status> {
    let table = Table {
        likely: comparer.is_learned(),
        verdict: options.threshold.is_some(),
    };
    let mut out = BufWriter::with_capacity(1 << 16, Stdout);
    if !output.json {
        writeln!(out, "{}", table.header().join(","))?;
    }
    let (mut status, mut flushed) = (Status::Success, Instant::now());
    let describe = |row: &Row, result: Result<Comparison>| {
        let result = result.map_err(|error| spelled(&error));
        let mut text = Vec::with_capacity(512);
        match output.json {
            true => write_json(&mut text, row, &result)?,
            false => table.write(&mut text, row, &result)?,
        }
        let outcome = result.map(|result| report::status(&result));
        io::Result::Ok((row.line, text, outcome))
    };
    let print = |described: io::Result<(usize, Vec<u8>, Result<Status, String>)>| {
        let (line, text, outcome) = described?;
        match outcome {
            Ok(own) => status = status.max(own),
            Err(error) => {
                status = Status::Trouble;
                crate::bar::suspend(|| {
                    eprintln!("error: {}, line {line}: {error}", path.display())
                });
            }
        }
        out.write_all(&text)?;
        if flushed.elapsed() > FLUSH_EVERY {
            out.flush()?;
            flushed = Instant::now();
        }
        Ok(())
    };
    let compare = || comparer.compare_list(list, reading, describe, print);
    let printed = match io::stdout().is_terminal() {
        // The lines themselves show the progress, and a bar would break them up.
        true => progress::follow(|_: progress::Report| ControlFlow::Continue(()), compare),
        false => compare(),
    };
    let printed = printed.and_then(|()| Ok(out.flush()?));
    report::keep_status(printed, status)
}

fn write_json(out: &mut Vec<u8>, row: &Row, result: &Outcome) -> io::Result<()> {
    match result {
        Ok(result) => serde_json::to_writer(&mut *out, &Report::new(&row.a, &row.b, result))?,
        Err(error) => {
            let failure = json!({"a": row.a, "b": row.b, "distance": null, "error": error});
            serde_json::to_writer(&mut *out, &failure)?;
        }
    }
    writeln!(out)
}

/// Which optional columns the CSV has.
struct Table {
    likely: bool,
    verdict: bool,
}

impl Table {
    fn header(&self) -> Vec<&'static str> {
        let mut names = vec!["a", "b", "distance", "lower", "upper", "converged"];
        names.extend(["method", "metric"]);
        if self.likely {
            names.extend(["likely_low", "likely_high", "unfamiliar"]);
        }
        if self.verdict {
            names.extend(["changed", "decided"]);
        }
        names.extend(["dropped_a", "dropped_b", "steps", "error"]);
        names
    }

    fn write(&self, out: &mut Vec<u8>, row: &Row, result: &Outcome) -> io::Result<()> {
        write!(out, "{},{}", cell(&row.a), cell(&row.b))?;
        let result = match result {
            Ok(result) => result,
            Err(error) => {
                let blanks = ",".repeat(self.header().len() - 2);
                return writeln!(out, "{blanks}{}", cell(error));
            }
        };
        let (distance, lower, upper) = (result.distance, result.lower, result.upper);
        let (converged, method, metric) = (result.converged, result.method, result.metric.name());
        match distance.is_nan() {
            true => write!(out, ",")?,
            false => write!(out, ",{distance}")?,
        }
        write!(out, ",{lower},{upper},{converged},{method},{metric}")?;
        if let Some(likely) = result.likely {
            write!(out, ",{},{},{}", likely.low, likely.high, likely.unfamiliar)?;
        }
        if let Some(verdict) = result.verdict {
            write!(out, ",{},{}", verdict.changed, verdict.decided)?;
        }
        let steps: Vec<String> = result.steps.iter().map(Step::to_string).collect();
        let [a, b] = result.dropped;
        writeln!(out, ",{a},{b},{},", cell(&steps.join("; ")))
    }
}
