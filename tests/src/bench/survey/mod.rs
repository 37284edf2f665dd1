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
use anyhow::{Error as Failure, Result, ensure};

/// An interface may take this many times as long as the work that it wraps.
const OVERHEAD: f64 = 1.3;

/// Measures and prints the rows whose first four cells hold all of `words`, in any case.
pub fn survey(words: &[String]) -> Result<()> {
    let mut table = Table {
        words: words.iter().map(|word| word.to_lowercase()).collect(),
        rows: 0,
    };
    println!("| Feature | Interface | Input | Beside | Ours | Theirs | Ratio | Aim |");
    println!("| --- | --- | --- | --- | ---: | ---: | ---: | --- |");
    library::rows(&mut table)?;
    commands::rows(&mut table)?;
    scaling::rows(&mut table)?;
    devices::rows(&mut table)?;
    ensure!(table.rows > 0, "no row holds all of {words:?}");
    Ok(())
}

struct Table {
    words: Vec<String>,
    rows: usize,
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
        let (case, figures) = (case.join(" | "), figures.join(" | "));
        println!(
            "| {case} | {figures} | {} | {verdict} |",
            significant(ratio)
        );
        self.rows += 1;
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
