//! Every feature through every interface, each beside its peer or its limit. docs/benchmarks.md
//! has the method.

#[path = "../../../device/programs/src/bin/survey/call.rs"]
mod call;
mod commands;
mod devices;
mod inputs;
mod job;
mod library;
mod process;
mod scaling;

use super::significant;
use crate::repository;
use anyhow::{Error as Failure, Result, ensure};

/// An interface may take this many times as long as the work that it wraps.
const OVERHEAD: f64 = 1.3;

#[rustfmt::skip]
const COLUMNS: [&str; 8] = ["Feature", "Interface", "Input", "Beside", "Ours", "Theirs", "Ratio", "Aim"];

/// Measures and prints the rows whose first four cells hold all of `words`, in any case. With no
/// words, it also writes them to `docs/benchmarks.csv`.
pub fn survey(words: &[String]) -> Result<()> {
    let mut table = Table {
        words: words.iter().map(|word| word.to_lowercase()).collect(),
        rows: Vec::new(),
    };
    println!("| {} |", COLUMNS.join(" | "));
    println!("| --- | --- | --- | --- | ---: | ---: | ---: | --- |");
    library::rows(&mut table)?;
    commands::rows(&mut table)?;
    scaling::rows(&mut table)?;
    devices::rows(&mut table)?;
    ensure!(!table.rows.is_empty(), "no row holds all of {words:?}");
    if words.is_empty() {
        let mut file = csv::Writer::from_path(repository("docs/benchmarks.csv"))?;
        file.write_record(COLUMNS)?;
        for row in &table.rows {
            file.write_record(row)?;
        }
        file.flush()?;
    }
    Ok(())
}

struct Table {
    words: Vec<String>,
    rows: Vec<Vec<String>>,
}

/// A row's feature, interface and input, and what it stands beside.
type Case<'a> = [&'a str; 4];

#[derive(Clone, Copy)]
enum Unit {
    Seconds,
    /// Of anything, whose name follows the number.
    Count(&'static str),
}

impl Table {
    fn wants(&self, case: Case) -> bool {
        let text = case.join(" | ").to_lowercase();
        self.words.iter().all(|word| text.contains(word))
    }

    /// If the row is wanted, `measure` gives our figure and theirs. Their ratio aims to be at most `aim`.
    fn row(
        &mut self,
        case: Case,
        (unit, aim): (Unit, f64),
        measure: impl FnOnce() -> Result<[f64; 2]>,
    ) -> Result<()> {
        if self.wants(case) {
            let [ours, theirs] = measure().map_err(|error| error.context(case.join(", ")))?;
            let cells = [unit.show(ours), unit.show(theirs)];
            self.print(case, cells, ours / theirs, Some(aim));
        }
        Ok(())
    }

    fn print(&mut self, case: Case, figures: [String; 2], ratio: f64, aim: Option<f64>) {
        let verdict = match aim {
            Some(aim) if ratio <= aim => format!("{aim:.2}"),
            Some(aim) => format!("{aim:.2} **missed**"),
            None => String::new(),
        };
        let mut row = Vec::from(case.map(str::to_owned));
        row.extend(figures);
        row.extend([significant(ratio), verdict]);
        println!("| {} |", row.join(" | "));
        self.rows.push(row);
    }
}

impl Unit {
    fn show(self, value: f64) -> String {
        let (value, name) = match self {
            Self::Seconds if value < 1e-3 => (value * 1e6, "µs".to_owned()),
            Self::Seconds => (value * 1e3, "ms".to_owned()),
            Self::Count(name) if value < 1e3 => (value, name.to_owned()),
            Self::Count(name) if value < 1e6 => (value / 1e3, format!("k {name}")),
            Self::Count(name) => (value / 1e6, format!("M {name}")),
        };
        format!("{} {name}", significant(value))
            .trim_end()
            .to_owned()
    }
}
