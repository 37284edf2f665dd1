//! What a table's first rows show: its header, where its data starts, and its columns' kinds.

use super::number::{self, Cell, Marks, Number};
use super::split::{self, Splitter};
use crate::error::{Context, Result, bail, ensure};
use crate::read::columns::{Column, Convention, Selection};
use crate::read::heading::{self, AXES, Meaning, is_called, is_length_unit};
use crate::read::lines::{Lines, quoted};
use crate::read::sample::Sample;
use crate::read::{Delimiter, Format, Options, foreign};
use std::collections::BTreeMap;

pub struct Layout {
    pub columns: Vec<Column>,
    /// The header's cells, which files that were joined end to end repeat.
    pub header: Option<Vec<String>>,
    /// The first line that is not title, header or units.
    pub first_line: usize,
    /// A count of points that stands above the data, as in PTS.
    pub declared: Option<usize>,
    pub marks: Marks,
}

struct Row {
    line: usize,
    text: Vec<String>,
    cells: Vec<Cell>,
}

impl Row {
    fn new(line: usize, text: Vec<String>) -> Self {
        let cells = text.iter().map(|text| Cell::parse(text)).collect();
        Self { line, text, cells }
    }

    fn cell(&self, place: usize) -> Cell {
        self.cells.get(place).copied().unwrap_or(Cell::Empty)
    }

    fn number(&self, place: usize) -> Option<Number> {
        self.cell(place).number()
    }

    fn is_text(&self, place: usize) -> bool {
        self.cell(place) == Cell::Text
    }

    fn numbers(&self) -> usize {
        self.cells.iter().flat_map(|cell| cell.number()).count()
    }

    /// Cells, less any empty ones at the end.
    fn filled(&self) -> usize {
        let last = self.cells.iter().rposition(|&cell| cell != Cell::Empty);
        last.map_or(0, |last| last + 1)
    }

    fn names(&self, name: &str) -> bool {
        self.text.iter().any(|heading| is_called(heading, name))
    }

    fn names_axes(&self) -> bool {
        AXES.iter().filter(|axis| self.names(axis)).count() >= 2
    }

    fn names_a_role(&self) -> bool {
        self.names("weight") || self.has(Meaning::Frame)
    }

    fn names_angles(&self) -> bool {
        self.has(Meaning::Latitude) && self.has(Meaning::Longitude)
            || self.has(Meaning::Angle) && self.has(Meaning::Range)
    }

    fn has(&self, meaning: Meaning) -> bool {
        self.text.iter().any(|it| heading::meaning(it) == meaning)
    }
}

/// The width of most rows, and the columns that mostly hold numbers.
struct Shape {
    width: usize,
    numeric: Vec<usize>,
    spaced: bool,
}

impl Shape {
    fn of(rows: &[Row], delimiter: Delimiter) -> Option<Self> {
        let mut numbers_by_width = BTreeMap::new();
        for row in rows.iter().filter(|row| row.numbers() > 0) {
            *numbers_by_width.entry(row.cells.len()).or_insert(0) += row.numbers();
        }
        let (width, _) = numbers_by_width.into_iter().max_by_key(|entry| entry.1)?;
        let is_typical = |row: &&Row| row.cells.len() == width && row.numbers() > 0;
        let typical = Vec::from_iter(rows.iter().filter(is_typical));
        let is_numeric = |&place: &usize| {
            let numbers = typical.iter().flat_map(|row| row.number(place)).count();
            numbers > 0 && numbers >= typical.iter().filter(|row| row.is_text(place)).count()
        };
        let numeric: Vec<usize> = (0..width).filter(is_numeric).collect();
        (!numeric.is_empty()).then_some(Self {
            width,
            numeric,
            spaced: delimiter == Delimiter::Space,
        })
    }

    fn texts(&self, row: &Row) -> usize {
        self.numeric.iter().filter(|&&at| row.is_text(at)).count()
    }

    fn spans(&self, row: &Row) -> bool {
        row.filled() <= self.width && self.numeric.iter().all(|&place| place < row.cells.len())
    }

    fn is_sound(&self, row: &Row) -> bool {
        // A row of units has dashes where there are none.
        let has_value = |&place: &usize| !["", "-"].contains(&&row.text[place][..]);
        self.spans(row) && self.texts(row) == 0 && self.numeric.iter().any(has_value)
    }

    /// Even if it is malformed, it must not be skipped as a title.
    fn is_data(&self, row: &Row) -> bool {
        let numbers = Vec::from_iter(self.numeric.iter().flat_map(|&place| row.number(place)));
        // Spaces cut a title such as "Scan number 3" into cells too.
        let telling =
            !self.spaced || row.number(0).is_some() || numbers.iter().any(|n| n.mark.is_some());
        self.is_sound(row)
            || numbers.len() > self.texts(row)
            || self.spans(row) && !numbers.is_empty() && telling
    }

    /// The first column may be an index with no name.
    fn fits_header(&self, row: &Row) -> bool {
        let has_name = |&place: &usize| place == 0 || row.cell(place) != Cell::Empty;
        let named = self.numeric.iter().all(has_name);
        self.spans(row) && (row.names_axes() || named && self.texts(row) > 0 && !self.is_data(row))
    }
}

impl Layout {
    pub fn infer(
        lines: &mut Lines,
        splitter: &mut Splitter,
        convention: Convention,
        options: &Options,
    ) -> Result<(Self, Selection)> {
        let (rows, comments) = sample(lines, splitter)?;
        let is_whole_file = !split::is_sampled(rows.len(), lines);
        if splitter.delimiter == Delimiter::Space && options.format != Some(Format::Table) {
            let with_numbers = rows.iter().filter(|row| row.numbers() > 0);
            foreign::check_keywords(with_numbers.map(|row| &row.text[0][..]))?;
        }
        let shape = Shape::of(&rows, splitter.delimiter).with_context(|| match rows.first() {
            Some(row) => format!(
                "it has no rows of numbers: line {} starts with {}",
                row.line,
                quoted(&row.text[0])
            ),
            None => "it has no rows of numbers".to_owned(),
        })?;
        let sound = rows.iter().position(|row| shape.is_sound(row)).unwrap_or(0);
        let header = match is_numbered_header(&rows[sound..])? {
            true => Some(sound),
            false => find_header(&rows[..sound], &shape, options)?,
        };
        let (mut start, mut declared) = (header.map_or(0, |header| header + 1), None);
        while start < sound {
            let row = &rows[start];
            match count_line(&row.text) {
                Some(count) => declared = Some(count),
                None if shape.is_data(row) || header.is_some() && row.numbers() > 0 => break,
                None => {}
            }
            start += 1;
        }
        let first_line = rows[start].line;
        if header.is_none() && start > 0 && options.delimiter.is_none() && options.decimal.is_none()
        {
            check_not_one_column(&rows[start - 1..], splitter.delimiter)?;
        }
        let mut names = match header {
            Some(header) => rows[header].text.clone(),
            None => commented_header(&comments, first_line, &shape, splitter, options)?,
        };
        let under_header = header.map_or(&[][..], |header| &rows[header + 1..start]);
        let header = header.map(|_| names.clone());
        for row in under_header {
            for (name, unit) in names.iter_mut().zip(&row.text) {
                add_unit(name, unit);
            }
        }
        let is_body = |row: &&Row| Some(&row.text) != header.as_ref();
        let body = Vec::from_iter(rows[start..].iter().filter(is_body));
        let numbers_at = |place| body.iter().flat_map(|row| row.number(place)).collect();
        let numbers: Vec<_> = (0..shape.width).map(numbers_at).collect();
        let is_prose = shape.spaced && names.is_empty() && 2 * shape.numeric.len() < shape.width;
        ensure!(
            !is_prose || !options.columns.is_empty(),
            "line {first_line} is more words than numbers: if this is a table, give `columns`"
        );
        let columns = Vec::from_iter((0..shape.width).map(|place| column(place, &names, &body)));
        if names.is_empty() && options.columns.is_empty() {
            check_not_another_format(&rows[..start], &body, &shape)?;
        }
        let sample = |places: &[usize]| {
            let rows = body.iter().filter(|row| shape.spans(row));
            let values = |&place: &usize| {
                let value = |row: &&Row| row.number(place).map_or(f64::NAN, |n| n.value);
                rows.clone().map(value).collect()
            };
            Ok(Sample {
                is_text: true,
                columns: places.iter().map(values).collect(),
                rows: is_whole_file.then_some(rows.count()),
            })
        };
        let selection = Selection::new(&columns, convention, options, sample)?;
        let marks = match options.decimal {
            Some(decimal) => Marks::stated(decimal),
            None => Marks::infer(numbers, selection.wanted(shape.width), splitter.delimiter),
        };
        let layout = Self {
            columns,
            header,
            first_line,
            declared,
            marks,
        };
        Ok((layout, selection))
    }
}

/// Other formats put keywords and settings above their numbers, or a keyword before them. Their
/// lines are seldom one point each, so more than three numbers on one are in doubt.
fn check_not_another_format(above: &[Row], body: &[&Row], shape: &Shape) -> Result<()> {
    let is_setting = |row: &&Row| row.numbers() > 0 && count_line(&row.text).is_none();
    let has_keyword = |row: &&Row| {
        let word = &row.text[0];
        row.is_text(0)
            && word.contains(char::is_uppercase)
            && !word.contains(char::is_lowercase)
            && body.iter().all(|other| other.is_text(0))
            && 2 * body.iter().filter(|other| other.text[0] == *word).count() > body.len()
    };
    let setting = above.iter().find(is_setting).filter(|_| above.len() > 1);
    let odd = setting.or_else(|| body.iter().copied().find(has_keyword));
    if let Some(row) = odd.filter(|_| shape.numeric.len() > 3) {
        bail!(
            "line {} starts with {} and no line names the columns, so this may be a format that \
             is not read: convert it, or give `columns` if each row is one point",
            row.line,
            quoted(&row.text[0])
        );
    }
    Ok(())
}

/// A line with nothing but a whole number.
pub fn count_line(cells: &[String]) -> Option<usize> {
    let (count, rest) = cells.split_first()?;
    let is_alone = rest.iter().all(String::is_empty);
    count.parse().ok().filter(|_| is_alone)
}

type Comment = (usize, Vec<u8>);

fn sample(lines: &mut Lines, splitter: &mut Splitter) -> Result<(Vec<Row>, Vec<Comment>)> {
    let (mut rows, mut comments) = (Vec::new(), Vec::new());
    while !split::is_sampled(rows.len(), lines)
        && let Some(line) = lines.next()?.map(<[u8]>::to_vec)
    {
        let number = lines.number();
        match split::comment(&line) {
            Some(text) if comments.len() < 4 * split::SAMPLE_ROWS => {
                comments.push((number, text.to_vec()))
            }
            Some(_) => {}
            None => {
                let mut cells = splitter.record(&line, lines)?;
                if splitter.delimiter == Delimiter::Space && !line.iter().any(u8::is_ascii_digit) {
                    cells = join_units(cells);
                }
                rows.push(Row::new(number, cells));
            }
        }
        rows.pop_if(|row| row.filled() == 0);
    }
    Ok((rows, comments))
}

/// Among the rows above the data, the last whose names matter, or else the last that fits.
fn find_header(above: &[Row], shape: &Shape, options: &Options) -> Result<Option<usize>> {
    let fitting = || (0..above.len()).filter(|&place| shape.fits_header(&above[place]));
    let has_role = |row: &Row| row.names_a_role() || is_asked_for(row, options);
    let header = (fitting().rfind(|&place| above[place].names_axes()))
        .or_else(|| fitting().rfind(|&place| has_role(&above[place])))
        .or_else(|| fitting().next_back());
    if header.is_none() {
        let is_list = |row: &&Row| !shape.spaced && row.filled() > 1 && row.numbers() == 0;
        let with_axes = above.iter().rfind(|row| row.names_axes());
        if let Some(row) = with_axes.or(above.last().filter(is_list)) {
            bail!(
                "line {} names {} columns, but the rows have {} cells: name each column once, \
                 quote any decimal commas, or start a title with #",
                row.line,
                row.filled(),
                shape.width
            );
        }
    }
    Ok(header)
}

fn is_asked_for(row: &Row, options: &Options) -> bool {
    let roles = options.weight_column.iter().chain(&options.frame_column);
    let mut wanted = options.columns.iter().chain(roles);
    wanted.any(|name| name.parse::<usize>().is_err() && row.names(name))
}

/// pandas heads unnamed columns 0, 1, 2 and so on, after an empty cell if it writes its index.
fn is_numbered_header(rows: &[Row]) -> Result<bool> {
    let [first, rest @ ..] = rows else {
        return Ok(false);
    };
    let indexed = first.cell(0) == Cell::Empty;
    let names = &first.text[usize::from(indexed)..];
    let rest: Vec<&Row> = rest.iter().filter(|row| row.text != first.text).collect();
    let is_fraction = |text: &String| text.contains(['.', ',', 'e']) || text.is_empty();
    let has_fractions = |row: &&Row| row.text.iter().all(is_fraction);
    let is_header = (0..names.len()).all(|place| names[place] == place.to_string())
        && match indexed {
            true => !rest.is_empty() && rest.iter().all(|row| row.cell(0) != Cell::Empty),
            false => names.len() >= 2 && rest.len() >= 8 && rest.iter().all(has_fractions),
        };
    ensure!(
        !is_header || first.text.len() > 2 || indexed,
        "line {} could be a header, as pandas writes, or the point (0, 1): name the columns x and \
         y, or write the point as 0.0 and 1.0",
        first.line
    );
    Ok(is_header)
}

/// NumPy and CloudCompare write the header as a comment.
fn commented_header(
    comments: &[Comment],
    first_line: usize,
    shape: &Shape,
    splitter: &mut Splitter,
    options: &Options,
) -> Result<Vec<String>> {
    for (line, text) in comments.iter().rev().filter(|(line, _)| *line < first_line) {
        let text = String::from_utf8_lossy(text);
        let text = text.trim_start_matches(['#', '%', '/']);
        let words = text.split([' ', '\t', ',', ';']);
        let words = words.filter(|word| !word.is_empty());
        let by_words = Row::new(*line, join_units(words.map(str::to_owned)));
        let by_delimiter = Row::new(*line, splitter.line(text.as_bytes()));
        for (row, delimited) in [
            (by_delimiter, !shape.spaced && shape.width > 1),
            (by_words, false),
        ] {
            if !shape.fits_header(&row) {
                continue;
            }
            if delimited || row.names_axes() || row.names_angles() || is_asked_for(&row, options) {
                return Ok(row.text);
            }
            ensure!(
                !(row.names_a_role() || heading::meaning(&row.text[0]) == Meaning::Time)
                    || !options.columns.is_empty(),
                "line {line} could be a comment or the header: remove its #, or give `columns`"
            );
        }
    }
    Ok(Vec::new())
}

fn is_unit(word: &str) -> bool {
    word.starts_with(['(', '[']) && word.ends_with([')', ']'])
}

/// Rejoins a header such as `x (m) y (m)`, which spaces cut between each name and its unit.
fn join_units(words: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut cells: Vec<String> = Vec::new();
    for word in words {
        if !is_unit(&word) {
            cells.push(word);
        } else if let Some(name) = cells.last_mut() {
            add_unit(name, &word);
        }
    }
    cells
}

/// Puts a unit of length in a heading that has none, where other files' can be compared with it.
fn add_unit(name: &mut String, unit: &str) {
    let unit = unit.trim_matches(['(', ')', '[', ']']);
    if is_length_unit(unit) && !name.is_empty() && !name.ends_with([')', ']']) {
        *name = format!("{name} ({unit})");
    }
}

/// Under a single heading, `1,5` is as likely one number as two.
fn check_not_one_column(rows: &[Row], delimiter: Delimiter) -> Result<()> {
    let is_cut_number = |row: &Row| {
        matches!(&row.text[..], [whole, fraction]
            if whole.parse::<i64>().is_ok() && fraction.parse::<u64>().is_ok())
    };
    ensure!(
        !(delimiter == Delimiter::Comma
            && rows[0].cells == [Cell::Text]
            && rows[1..].iter().all(is_cut_number)),
        "line {}: {} could be one number or two: give `decimal` comma, or `delimiter` comma",
        rows[1].line,
        quoted(rows[1].text.join(","))
    );
    Ok(())
}

/// One number makes a column numeric, so that a typo in it is reported and not left out.
fn column(place: usize, names: &[String], body: &[&Row]) -> Column {
    let name = names.get(place).cloned().unwrap_or_default();
    let is_index = place == 0 && !names.is_empty() && ["", "Unnamed: 0"].contains(&&name[..]);
    let texts = || body.iter().filter(|row| row.is_text(place));
    let nearly = texts().filter(|row| number::is_nearly_number(&row.text[place]));
    let has_number =
        body.iter().any(|row| row.number(place).is_some()) || 2 * nearly.count() > texts().count();
    let all_missing = body.iter().all(|row| row.cell(place) == Cell::Missing)
        && body.len() >= split::SAMPLE_ROWS / 2;
    Column {
        name,
        numeric: (has_number || all_missing) && !is_index,
    }
}
