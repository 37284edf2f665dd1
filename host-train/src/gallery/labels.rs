//! What to call each cloud of a set.

use crate::Cloud;
use crate::error::{Context, Result, bail, ensure};
use crate::read::{self, Entry};
use crate::save::file_of;
use crate::table::{DELIMITERS, HEADER_ROWS, bare, read_text, records};
use csv::StringRecord;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// The names of a column that holds labels, and of one that says which cloud a row is for.
const LABEL_COLUMNS: [&str; 2] = ["label", "class"];
const FILE_COLUMNS: [&str; 4] = ["file", "filename", "path", "cloud"];

/// The part of a cloud's path that is its label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Source {
    /// The name of the folder that it is in
    Folder,
    /// Its file's name without the extension, and #N in a file of many
    File,
}

/// A cloud to enrol.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Labelled {
    /// What messages call it.
    pub name: String,
    /// What searches call it.
    pub label: String,
    /// Its points.
    pub cloud: Cloud,
}

impl Labelled {
    /// A cloud that messages also call by its label.
    pub fn new(label: &str, cloud: Cloud) -> Self {
        let (name, label) = (label.to_owned(), label.to_owned());
        Self { name, label, cloud }
    }
}

/// Where a set's labels come from.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Labelling {
    /// Each cloud's folder, or its file if the set names files of one folder.
    #[default]
    Auto,
    /// One label for all.
    Same(String),
    /// Each cloud's path.
    Path(Source),
    /// A table and its column, as for [`Labels::from_table`].
    Table(PathBuf, Option<String>),
}

/// Gives the clouds of a set their labels.
#[derive(Clone, Debug)]
pub struct Labels(Kind);

#[derive(Clone, Debug)]
enum Kind {
    Same(String),
    Path(Source),
    /// Row N is for the set's cloud N, or for cloud N of its file.
    Rows {
        labels: Vec<String>,
        by_file: bool,
    },
    /// By the ends of paths, with `/` between their parts.
    Named(HashMap<String, String>),
}

impl Labels {
    /// The labels for the files and folders of `set`.
    pub fn new(labelling: &Labelling, set: &[PathBuf], reading: &read::Options) -> Result<Self> {
        match labelling {
            Labelling::Same(label) => Ok(Self(Kind::Same(label.clone()))),
            Labelling::Path(source) => Ok(Self(Kind::Path(*source))),
            Labelling::Auto => {
                let is_beside = |spec: &PathBuf| !spec.is_dir() && spec.parent() == set[0].parent();
                match set.iter().all(is_beside) {
                    true => Ok(Self(Kind::Path(Source::File))),
                    false => Ok(Self(Kind::Path(Source::Folder))),
                }
            }
            Labelling::Table(table, column) => {
                let picks =
                    |spec: &PathBuf| file_of(spec) != spec && file_of(spec) == file_of(&set[0]);
                let mut last_pick = None;
                if !set.is_empty() && set.iter().all(picks) {
                    for entry in read::set(set, reading)? {
                        last_pick = last_pick.max(Some(entry?.index));
                    }
                }
                Self::from_table(table, column.as_deref(), last_pick)
            }
        }
    }

    /// Labels a set's clouds as they are read. Labels that are left over are a last error.
    pub fn apply(
        self,
        set: impl Iterator<Item = Result<Entry>>,
    ) -> impl Iterator<Item = Result<Labelled>> {
        let ended = set.map(Some).chain([None]).enumerate();
        ended.filter_map(move |(place, entry)| match entry {
            None => self.check_count(place).err().map(Err),
            Some(entry) => Some(entry.and_then(|entry| {
                let label = self.of(place, &entry).context(&entry.name)?;
                let Entry { name, cloud, .. } = entry;
                Ok(Labelled { name, label, cloud })
            })),
        })
    }

    /// From a table's `column`, by default `label` or `class`. A column `file` says which cloud each
    /// row is for. Without one, rows follow the set's order. If the set picks clouds from one file,
    /// `last_pick` is the highest index among them; a table that reaches it follows the file's order.
    pub fn from_table(path: &Path, column: Option<&str>, last_pick: Option<usize>) -> Result<Self> {
        let kind = read_text(path).and_then(|text| parse(&text, column, last_pick));
        let failure = || format!("cannot read labels from {}", path.display());
        kind.map(Self).with_context(failure)
    }

    /// The label of the set's cloud number `place`.
    fn of(&self, place: usize, entry: &Entry) -> Result<String> {
        let file = entry.path.display().to_string();
        let number = entry.name.strip_prefix(&file).unwrap_or_default();
        let text = |name: Option<&std::ffi::OsStr>| {
            name.unwrap_or_default().to_string_lossy().into_owned()
        };
        Ok(match &self.0 {
            Kind::Same(label) => label.clone(),
            Kind::Path(Source::File) => text(entry.path.file_stem()) + number,
            Kind::Path(Source::Folder) => {
                let path = std::path::absolute(&entry.path)?;
                let folder = path.parent().unwrap_or(&path);
                match folder.file_name() {
                    None => text(folder.canonicalize()?.file_name()),
                    name => text(name),
                }
            }
            Kind::Rows { labels, by_file } => {
                let label = labels.get(if *by_file { entry.index } else { place });
                let rows = labels.len();
                let too_few =
                    || format!("the labels have only {rows} rows: give one for each cloud");
                label.cloned().with_context(too_few)?
            }
            Kind::Named(labels) => {
                let path = key(&std::path::absolute(&entry.path)?.to_string_lossy());
                let ends =
                    std::iter::successors(Some(path.as_str()), |end| Some(end.split_once('/')?.1));
                let stem = text(entry.path.file_stem());
                let mut names = ends
                    .chain([stem.as_str()])
                    .flat_map(|end| [format!("{end}#{}", entry.index), end.to_owned()]);
                let label = names.find_map(|name| labels.get(&name).cloned());
                label.context("no row of the labels names it: add one")?
            }
        })
    }

    /// Refuses rows that are left over after a set of `clouds`, since the rest may be out of step.
    fn check_count(&self, clouds: usize) -> Result<()> {
        match &self.0 {
            Kind::Rows { labels, by_file } if !by_file && labels.len() != clouds => bail!(
                "there are {} labels for {clouds} clouds: give one for each, or add a column `file`",
                labels.len()
            ),
            _ => Ok(()),
        }
    }
}

/// Two labels that were probably meant to be one.
pub(super) fn look_alikes<'a>(mut labels: impl Iterator<Item = &'a str>) -> Option<[&'a str; 2]> {
    let mut seen = HashMap::new();
    labels.find_map(|label| {
        let plain = label.trim_end_matches(['.', ',', ';', ' ']).to_lowercase();
        let earlier = *seen.entry(plain).or_insert(label);
        (earlier != label).then_some([earlier, label])
    })
}

fn parse(text: &str, column: Option<&str>, last_pick: Option<usize>) -> Result<Kind> {
    let wanted = column
        .as_ref()
        .map_or(&LABEL_COLUMNS[..], std::slice::from_ref);
    for delimiter in DELIMITERS {
        let mut rows = records(text, delimiter);
        let mut top = rows.by_ref().take(HEADER_ROWS);
        let Some((column, header)) = top.find_map(|(_, row)| Some((find(&row, wanted)?, row)))
        else {
            continue;
        };
        let is_label = |cell: &&str| bare(cell).eq_ignore_ascii_case(bare(&header[column]));
        ensure!(
            header.iter().filter(is_label).count() == 1,
            "it names the column of labels twice: rename one"
        );
        let file = find(&header, &FILE_COLUMNS).filter(|&file| file != column);
        let (mut labels, mut named) = (Vec::new(), HashMap::new());
        for (line, row) in rows.filter(|(_, row)| *row != header && !is_comment(row, &header)) {
            let cell = |at| row.get(at).map_or("", bare);
            let label = cell(column);
            let mut beyond = row.iter().skip(header.len());
            ensure!(
                beyond.all(|cell| bare(cell).is_empty()),
                "line {line} has more cells than the header: put quotes round a label that holds the separator"
            );
            ensure!(!label.is_empty(), "line {line} has no label");
            ensure!(
                !label.contains(char::REPLACEMENT_CHARACTER),
                "line {line} is not Unicode: save the file as UTF-8"
            );
            match file {
                None => labels.push(label.to_owned()),
                Some(file) => {
                    let earlier = named.insert(key(cell(file)), label.to_owned());
                    ensure!(
                        earlier.is_none_or(|earlier| earlier == label),
                        "line {line} gives a file a second label: keep one"
                    );
                }
            }
        }
        return Ok(match file {
            None => Kind::Rows {
                by_file: last_pick.is_some_and(|last| last < labels.len()),
                labels,
            },
            Some(_) => Kind::Named(named),
        });
    }
    bail!(
        "no row names the column `{}`: add a header, or choose one with `label_column`",
        wanted[0]
    )
}

/// A label such as `#3` starts no comment.
fn is_comment(row: &StringRecord, header: &StringRecord) -> bool {
    let rest = row.get(0).unwrap_or("").trim_start().strip_prefix('#');
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(' ') || row.len() < header.len())
}

/// The column with the first of `names` that the header has.
fn find(header: &StringRecord, names: &[&str]) -> Option<usize> {
    let cells = || header.iter().map(|cell| bare(cell.trim_start_matches('#')));
    let column = |name: &&str| cells().position(|cell| cell.eq_ignore_ascii_case(name));
    names.iter().find_map(column)
}

fn key(path: &str) -> String {
    let is_name = |part: &&str| !["", ".", ".."].contains(part);
    let parts = path.split(['/', '\\']).filter(is_name);
    parts.collect::<Vec<_>>().join("/")
}
