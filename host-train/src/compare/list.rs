//! Lists of pairs, as scripts and spreadsheets save them.

use crate::error::{Context, Result, bail, ensure, error};
use crate::table::{DELIMITERS, HEADER_ROWS, bare, read_text, records};
use csv::StringRecord;
use std::path::{Path, PathBuf};

/// Pairs of clouds to compare.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PairList {
    /// The folder that the names are relative to.
    pub folder: PathBuf,
    /// The pairs, in order.
    pub rows: Vec<Row>,
}

/// One pair of a [`PairList`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// The first cloud: `FILE` or `FILE#N`.
    pub a: String,
    /// The second cloud.
    pub b: String,
    /// Its line in the list's file, from 1.
    pub line: usize,
}

impl PairList {
    /// Reads a table with the columns `a` and `b`, or standard input for `-`. Other columns,
    /// empty rows, comment lines and a title above the header are skipped.
    pub fn read(path: &Path) -> Result<Self> {
        let read = || parse(&read_text(path)?);
        Ok(Self {
            folder: path.parent().unwrap_or(path).to_owned(),
            rows: read().with_context(|| format!("cannot read the list {}", path.display()))?,
        })
    }

    /// Where a name in the list points. A list from Windows may separate its folders with `\`.
    pub fn path(&self, name: &str) -> PathBuf {
        let written = self.folder.join(name);
        match name.contains('\\') && !written.exists() {
            true => self.folder.join(name.replace('\\', "/")),
            false => written,
        }
    }
}

fn parse(text: &str) -> Result<Vec<Row>> {
    for delimiter in DELIMITERS {
        let mut records = records(text, delimiter);
        let mut top = records.by_ref().take(HEADER_ROWS);
        if let Some(header) = top.find_map(|(line, record)| Header::new(line, record)) {
            let header = header?;
            let pairs = records.filter(|(_, record)| !header.skips(record));
            let rows = pairs.map(|(line, record)| header.row(line, &record));
            let rows: Vec<Row> = rows.collect::<Result<_>>()?;
            ensure!(!rows.is_empty(), "it has a header but no pairs");
            return Ok(rows);
        }
    }
    bail!("no row names the columns a and b: start the list with the line `a,b`")
}

struct Header {
    names: StringRecord,
    columns: [usize; 2],
}

impl Header {
    /// `None` if the row is not a header.
    fn new(line: usize, names: StringRecord) -> Option<Result<Self>> {
        let [a, b] = ["a", "b"].map(|wanted| -> Vec<usize> {
            // NumPy writes its header as a comment.
            let name = |at: usize| bare(names[at].trim_start_matches('#'));
            let is_wanted = |&at: &usize| name(at).eq_ignore_ascii_case(wanted);
            (0..names.len()).filter(is_wanted).collect()
        });
        let columns = [*a.first()?, *b.first()?];
        Some(match a.len() + b.len() {
            2 => Ok(Self { names, columns }),
            _ => Err(error!("line {line} names column a or b twice: rename one")),
        })
    }

    /// A comment, or the header again. In a first column of numbers, `#1` starts no comment.
    fn skips(&self, record: &StringRecord) -> bool {
        let first = record.get(0).unwrap_or_default().trim_start();
        let is_comment = first.strip_prefix('#').is_some_and(|rest| {
            self.columns.contains(&0) || !rest.starts_with(|c: char| c.is_ascii_digit())
        });
        is_comment || *record == self.names
    }

    fn row(&self, line: usize, record: &StringRecord) -> Result<Row> {
        let mut beyond = record.iter().skip(self.names.len());
        ensure!(
            beyond.all(|cell| bare(cell).is_empty()),
            "line {line} has more cells than the header: put quotes round a name that holds the \
             separator"
        );
        let [a, b] = self.columns.map(|at| record.get(at).map_or("", bare));
        ensure!(
            !a.is_empty() && !b.is_empty(),
            "line {line} needs a cloud in both columns, a and b"
        );
        let (a, b) = (a.to_owned(), b.to_owned());
        Ok(Row { a, b, line })
    }
}
