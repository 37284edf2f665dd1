//! `cloudgap reproduce productnet`.

use super::report::METRICS;
use super::{Cell, Column, Row, Set};
use crate::output::Output;
use clap::ValueEnum;
use cloudgap::error::{Result, ensure};
use cloudgap::save::{self, own};
use cloudgap_core::Metric;
use std::fmt;
use std::path::{Path, PathBuf};

const TABLES: &str = "productnet.md";

const EXAMPLES: &str = "\
Examples:
  cloudgap reproduce productnet --quick                 a first look, in seconds
  cloudgap reproduce productnet --data ~/clouds         everything; run it again to resume
  cloudgap reproduce productnet --set uniform --metric w1 --column paper,default";

/// The ProductNet paper's tables of error and time, and its figures of error against size
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The folder for the tables, the figures, and each finished cell
    #[arg(long, value_name = "DIR", default_value = "reproduced")]
    out: PathBuf,
    /// The folder with the data sets that are not generated
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// The data sets [default: all with --data, and otherwise the generated ones]
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    set: Vec<Set>,
    /// w1 or w2 [default: both]
    #[arg(long, ignore_case = true, hide_possible_values = true, value_parser = crate::method::metric_parser())]
    metric: Option<Metric>,
    /// The methods [default: all]
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    column: Vec<Column>,
    /// Scales the labels and the steps, and so the time
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = crate::values::effort)]
    effort: f64,
    /// Test pairs for each row; modelnet-large gets a quarter as many
    #[arg(long, value_name = "N", default_value_t = 800, value_parser = clap::value_parser!(u32).range(4..=100_000))]
    pairs: u32,
    /// Run every step on too little to mean anything: --effort 0.005 --pairs 16
    #[arg(long, conflicts_with_all = ["effort", "pairs"])]
    quick: bool,
    /// The same seed gives the same errors
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

pub fn run(args: Args, output: Output) -> Result<()> {
    let rows = rows(&args)?;
    // Each setting keeps its own cells, so that a quick run does not replace those of a long one.
    let (effort, pairs) = args.scale();
    let setting = format!("effort-{effort}-pairs-{pairs}-seed-{}", args.seed);
    let kept = args.out.join("productnet-cells").join(setting);
    save::create_folder(&kept)?;
    let tables_path = args.out.join(TABLES);
    save::check_writable(&tables_path)?;
    save::check_kind(&tables_path, "an earlier run's tables", is_tables)?;
    let mut columns = Column::value_variants().to_vec();
    columns.retain(|column| args.column.is_empty() || args.column.contains(column));

    let mut cells = Vec::new();
    for row in rows {
        row.run(&columns, &kept, |cell| {
            output.mention(&cell)?;
            cells.push(cell);
            Ok(())
        })?;
    }
    let tables = super::tables(&cells);
    if !output.json {
        output.mention(&format!("\n{tables}"))?;
    }
    for (name, figure) in super::figures(&cells) {
        figure.save(&args.out.join(&name))?;
        eprintln!("wrote {}", args.out.join(name).display());
    }
    let sealed = own::seal(format!("{tables}<!-- {} -->\n", own::SEAL).into());
    save::replace(&tables_path, |file| Ok(file.write_all(&sealed)?))?;
    eprintln!("wrote {}", tables_path.display());
    Ok(())
}

fn is_tables(path: &Path) -> bool {
    let heading = |metric| format!("## {metric}: mean relative error, at seen and then at unseen");
    (["W1", "W2"].iter()).any(|metric| own::is_text(path, &heading(metric)))
}

impl Args {
    /// The effort and the test pairs.
    fn scale(&self) -> (f64, usize) {
        match self.quick {
            true => (0.005, 16),
            false => (self.effort, self.pairs as usize),
        }
    }
}

/// Every set's files are found before any long work.
fn rows(args: &Args) -> Result<Vec<Row>> {
    ensure!(
        args.metric != Some(Metric::Hausdorff),
        "the paper's tables are for w1 and w2: for hausdorff, use `train` and `eval`"
    );
    let (effort, pairs) = args.scale();
    let mut rows = Vec::new();
    for &set in Set::value_variants() {
        if !args.set.is_empty() && !args.set.contains(&set) {
            continue;
        }
        let source = match set.source(args.data.as_deref()) {
            Err(_) if args.set.is_empty() && args.data.is_none() => {
                eprintln!("note: {set} is left out, since it needs --data");
                continue;
            }
            source => source?,
        };
        let metrics = args
            .metric
            .as_ref()
            .map_or(&METRICS[..], std::slice::from_ref);
        rows.extend(metrics.iter().map(|&metric| Row {
            set,
            source: source.clone(),
            metric,
            effort,
            pairs,
            seed: args.seed,
        }));
    }
    Ok(rows)
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (row, column, scores, labels) = (&self.row, self.column, &self.scores, self.labels);
        write!(
            f,
            "{:<26}{}  {:<19}{:.4} ± {:.4}, unseen sizes {:.4}, {labels} labels",
            row.name(),
            row.metric.name(),
            column.name(),
            scores.error,
            scores.deviation,
            scores.unseen_error
        )
    }
}
