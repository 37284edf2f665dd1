//! A table's rows, as numbers.

use super::layout::{self, Layout};
use super::plain;
use super::split::{self, Splitter};
use crate::error::{Context, Result, bail, ensure, error};
use crate::read::columns::Selection;
use crate::read::lines::{Lines, quoted};
use crate::read::{Decimal, Delimiter};
use std::hash::{DefaultHasher, Hash, Hasher};

pub struct Rows {
    pub lines: Lines,
    splitter: Splitter,
    layout: Layout,
    /// For each column, whether its value is needed.
    wanted: Vec<bool>,
    /// A wanted column whose heading is a number, and that number. A row that has it there may be
    /// the header again.
    numeric_heading: Option<(usize, f64)>,
    /// Columns that may hold names, since only a change in them counts.
    labels: Vec<usize>,
    /// Cells that a row must have: any after them are text.
    least_width: usize,
    /// Whether counts may stand between the rows too, as in a PTS file of several scans.
    counts_within: bool,
    respelled: Vec<u8>,
    read: usize,
}

impl Rows {
    pub fn new(lines: Lines, splitter: Splitter, layout: Layout, selection: &Selection) -> Self {
        let mut wanted = selection.wanted(layout.columns.len());
        let heading = |place: usize| layout.header.as_ref()?.get(place)?.parse().ok();
        let first = selection.coordinates[0];
        let numeric_heading = heading(first).map(|value| (first, value));
        let last = (0..wanted.len()).rfind(|&place| wanted[place] || layout.columns[place].numeric);
        let mut labels = Vec::from_iter(selection.frame);
        labels.extend(selection.runs.iter().flat_map(|runs| &runs.columns));
        for &place in &labels {
            wanted[place] = true;
        }
        Self {
            lines,
            splitter,
            wanted,
            numeric_heading,
            labels,
            least_width: last.map_or(0, |last| last + 1),
            counts_within: layout.declared.is_some(),
            layout,
            respelled: Vec::new(),
            read: 0,
        }
    }

    /// Stops reading the columns that were only watched.
    pub fn want_only(&mut self, selection: &Selection) {
        self.wanted = selection.wanted(self.wanted.len());
    }

    /// Fills the wanted places of `row`, unless the table has ended.
    #[inline]
    pub fn next(&mut self, row: &mut [f64]) -> Result<bool> {
        let delimiter = self.splitter.delimiter;
        let decimal = self.layout.marks.decimal();
        loop {
            let above_data = self.lines.number() + 1 < self.layout.first_line;
            let Some((text, len)) = self.lines.next_with_rest()? else {
                return self.check_count().map(|()| false);
            };
            let line = &text[..len];
            if above_data || split::comment(line).is_some() {
                continue;
            }
            if is_summary(line) && line.iter().any(u8::is_ascii_digit) {
                bail!(
                    "{}: this row sums up the others, and is not a point: remove it, or start it with #",
                    self.lines.place()
                );
            }
            let plain = match decimal {
                Some(Decimal::Point) => plain::parse(text, len, delimiter, &self.wanted, row),
                Some(Decimal::Comma) if delimiter != Delimiter::Comma => {
                    let swap = |&byte: &u8| match byte {
                        b',' => b'.',
                        b'.' => b',',
                        other => other,
                    };
                    self.respelled.clear();
                    self.respelled.extend(line.iter().map(swap));
                    self.respelled.extend([b'\n'; plain::WINDOW]);
                    plain::parse(&self.respelled, len, delimiter, &self.wanted, row)
                }
                _ => None,
            };
            let may_be_header = |(place, heading): (usize, f64)| row[place] == heading;
            if plain.is_none() || self.numeric_heading.is_some_and(may_be_header) {
                let line = line.to_vec();
                let cells = self.splitter.record(&line, &mut self.lines)?;
                let is_point = self.parse_cells(&cells, row);
                if !is_point.with_context(|| self.lines.place())? {
                    continue;
                }
            }
            self.read += 1;
            return Ok(true);
        }
    }

    /// Any row that [`plain::parse`] leaves. Returns whether it holds a point.
    #[cold]
    fn parse_cells(&mut self, cells: &[String], row: &mut [f64]) -> Result<bool> {
        let last = cells.iter().rposition(|cell| !cell.is_empty());
        let filled = last.map_or(0, |last| last + 1);
        if filled == 0 || self.layout.header.as_deref() == Some(cells) {
            return Ok(false);
        }
        if let Some(count) = layout::count_line(cells).filter(|_| self.counts_within) {
            self.check_count()?;
            self.layout.declared = Some(self.read.saturating_add(count));
            return Ok(false);
        }
        ensure!(
            cells.len() >= self.least_width && filled <= row.len(),
            "the row that starts with {} has {} cells, and the others have {}: mend it, or start \
             it with # if it is a remark",
            quoted(&cells[0]),
            cells.len(),
            row.len()
        );
        for place in (0..cells.len().min(row.len())).filter(|&place| self.wanted[place]) {
            let text = &cells[place];
            row[place] = match self.layout.marks.value(text) {
                Err(_) if self.labels.contains(&place) => label(text),
                value => value.map_err(|error| match &self.layout.columns[place].name[..] {
                    "" => error!("column {place}: {error}{ADVICE}"),
                    name => error!("column {}: {error}{ADVICE}", quoted(name)),
                })?,
            };
        }
        Ok(true)
    }

    fn check_count(&self) -> Result<()> {
        let declared = self.layout.declared.unwrap_or(self.read);
        ensure!(
            declared == self.read,
            "the count above the rows says {declared} points, but there are {} by line {}: the \
             file is cut short, or the count is wrong",
            self.read,
            self.lines.number()
        );
        Ok(())
    }
}

/// A spreadsheet's last row, whose word may be in a column that is not read.
#[inline]
fn is_summary(line: &[u8]) -> bool {
    let line = line.strip_prefix(b"\"").unwrap_or(line);
    let is_first_cell = |word: &str| {
        line.get(word.len())
            .is_some_and(|end| b"\",;|\t".contains(end))
            && line[..word.len()].eq_ignore_ascii_case(word.as_bytes())
    };
    let words = ["total", "totals", "sum", "mean", "average"];
    line.first().is_some_and(u8::is_ascii_alphabetic) && words.into_iter().any(is_first_cell)
}

const ADVICE: &str = " (`columns` chooses the columns to read)";

/// A number that stands for a frame's name.
fn label(text: &str) -> f64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    f64::from_bits(hasher.finish() >> 2)
}
