//! The cells as the paper's tables and figures.

use super::{Cell, Column, Row};
use clap::ValueEnum;
use cloudgap::plot::{Figure, Line, log_log};
use cloudgap::text::rounded;
use cloudgap_core::Metric;

pub const METRICS: [Metric; 2] = [Metric::W1, Metric::W2];

/// The columns that the figures show.
const PLOTTED: [Column; 6] = [
    Column::Default,
    Column::Paper,
    Column::Siamese,
    Column::Wpce,
    Column::SinkhornCoarse,
    Column::Trivial,
];

impl Column {
    /// Its heading.
    pub fn name(self) -> &'static str {
        match self {
            Self::Paper => "ProductNet",
            Self::Siamese => "Siamese",
            Self::Wpce => "WPCE",
            Self::SinkhornCoarse => "Sinkhorn 0.1",
            Self::SinkhornFine => "Sinkhorn 0.01",
            Self::Trivial => "Trivial",
            Self::DefaultFew => "Ours, their labels",
            Self::Default => "Ours",
            Self::Exact => "Exact",
        }
    }
}

impl Row {
    /// Its set's name, with a note if the data is not the paper's.
    pub fn name(&self) -> String {
        match self.source.is_stand_in {
            true => format!("{} (stand-in)", self.set),
            false => self.set.to_string(),
        }
    }
}

/// Markdown: for each metric, the errors at seen and unseen sizes, and the times. The cells of a
/// row must follow each other.
pub fn tables(cells: &[Cell]) -> String {
    let mut text = String::new();
    for metric in METRICS {
        let rows = rows(cells, metric);
        if rows.is_empty() {
            continue;
        }
        let has = |column: &Column| rows[0].iter().any(|cell| cell.column == *column);
        let mut timed = Column::value_variants().to_vec();
        timed.retain(has);
        let mut scored = timed.clone();
        scored.retain(|&column| column != Column::Exact);
        let (mut errors, mut times) = (head("Sizes | Published", &scored), head("Points", &timed));
        for cells in rows {
            let (name, protocol) = (cells[0].row.name(), cells[0].row.set.protocol());
            let [w1, w2, w2_unseen] = protocol.errors.map(|error| format!("{error:.3}"));
            let (published, published_unseen) = match metric {
                Metric::W1 => (w1, String::new()),
                _ => (w2, w2_unseen),
            };
            let values = |columns: &[Column], value: fn(&Cell) -> String| {
                let find = |column: &Column| cells.iter().find(|cell| cell.column == *column);
                let text = |column| find(column).map(value).unwrap_or_default();
                Vec::from_iter(columns.iter().map(text)).join(" | ")
            };
            let seen = values(&scored, |cell| format!("{:.4}", cell.scores.error));
            let unseen = values(&scored, |cell| format!("{:.4}", cell.scores.unseen_error));
            errors += &format!("| {name} | {} | {published} | {seen} |\n", protocol.seen);
            let sizes = protocol.unseen;
            errors += &format!("| | {sizes} | {published_unseen} | {unseen} |\n");
            let each = values(&timed, |cell| rounded(cell.scores.milliseconds.into(), 2));
            times += &format!("| {name} | {} | {each} |\n", protocol.seen.max);
        }

        text += &format!(
            "## {metric:?}: mean relative error, at seen and then at unseen sizes\n\n{errors}\n\
             ## {metric:?}: milliseconds a pair, on one core\n\n{times}\n"
        );
    }
    text
}

/// For each metric, a file's name and its figure of error against size.
pub fn figures(cells: &[Cell]) -> Vec<(String, Figure)> {
    let panel = |cells: &[Cell]| {
        let line = |column: Column| {
            let cell = cells.iter().find(|cell| cell.column == column)?;
            let point =
                |&(size, error): &(usize, f32)| ([size as f64, error.into()], String::new());
            Some(Line {
                name: column.name().to_owned(),
                points: cell.scores.by_size.iter().map(point).collect(),
            })
        };
        let row = &cells[0].row;
        let heading = format!("{}, trained at {}", row.name(), row.set.protocol().seen);
        (heading, PLOTTED.into_iter().filter_map(line).collect())
    };
    let figure = |metric| {
        let panels: Vec<_> = rows(cells, metric).into_iter().map(panel).collect();
        let name = format!("productnet-{metric:?}.svg").to_lowercase();
        let title = format!("{metric:?} error against cloud size");
        let notes = "Both clouds of a pair have the size shown.";
        let figure = log_log(&title, notes, ["points", "mean relative error"], &panels);
        (!panels.is_empty()).then_some((name, figure))
    };
    METRICS.into_iter().filter_map(figure).collect()
}

fn rows(cells: &[Cell], metric: Metric) -> Vec<&[Cell]> {
    let rows = cells.chunk_by(|a, b| a.row == b.row);
    rows.filter(|cells| cells[0].row.metric == metric).collect()
}

fn head(first: &str, columns: &[Column]) -> String {
    let names: Vec<&str> = columns.iter().map(|column| column.name()).collect();
    let line = format!("| Set | {first} | {} |", names.join(" | "));
    let rule = "| --- ".repeat(line.matches('|').count() - 1);
    format!("{line}\n{rule}|\n")
}
