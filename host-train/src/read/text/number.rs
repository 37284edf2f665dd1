//! Numbers as people spell them: decimal commas, grouped thousands, and words for a gap.

use crate::error::{Result, bail};
use crate::read::lines::quoted;
use crate::read::{Decimal, Delimiter};
use std::borrow::Cow;

const MISSING: [&str; 15] = [
    "na", "n/a", "#n/a", "<na>", "null", "none", "-", "?", "#div/0!", "#num!", "#value!", "∞",
    "1.$", "qnan", "snan",
];

/// How C libraries start a NaN or an infinity. Windows pads and rounds the rest as if it were
/// digits, which gives `1.#INF00`, `1.#QNAN0e+000` and `1.#J`.
const NOT_FINITE: [&str; 3] = ["1.#", "1,#", "nan("];

/// Marks that only ever group thousands.
const GROUPERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// What a cell holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    Empty,
    /// A word such as `NA`.
    Missing,
    Number(Number),
    Text,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number {
    /// With `mark` read as the decimal mark.
    pub value: f64,
    pub mark: Option<Decimal>,
    /// Like `1,234`, whose mark could group thousands instead.
    pub ambiguous: bool,
    /// Like `1,234.5`, which shows both marks at work.
    pub grouped: bool,
}

impl Cell {
    pub fn parse(text: &str) -> Self {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let is_gap =
            |word: &&str| word.eq_ignore_ascii_case(text) || word.eq_ignore_ascii_case(unsigned);
        let starts = |start: &&str| {
            (unsigned.get(..start.len())).is_some_and(|found| found.eq_ignore_ascii_case(start))
                && !unsigned[start.len()..].contains([' ', '\t', ',', ';', '|'])
        };
        match Number::parse(text) {
            Some(number) => Self::Number(number),
            None if text.is_empty() => Self::Empty,
            None if MISSING.iter().any(is_gap) || NOT_FINITE.iter().any(starts) => Self::Missing,
            None => Self::Text,
        }
    }

    pub fn number(self) -> Option<Number> {
        match self {
            Self::Number(number) => Some(number),
            _ => None,
        }
    }
}

impl Number {
    fn parse(text: &str) -> Option<Self> {
        // Spreadsheets force a cell to be text with a leading apostrophe, or as ="1.5".
        let text = text.trim_start_matches(['\'', '=']).trim_matches('"');
        let text = match text.is_ascii() {
            true => Cow::Borrowed(text),
            false => text.replace(['−', '–'], "-").into(),
        };
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(&text);
        let sign = &text[..text.len() - unsigned.len()];
        if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == ',') {
            let value = fast_float2::parse(&*text).ok()?;
            return Some(Self {
                value,
                mark: None,
                ambiguous: false,
                grouped: false,
            });
        }
        let (mantissa, exponent) =
            unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
        let (whole, mark, fraction) = match mantissa.chars().rfind(|c| ['.', ','].contains(c)) {
            None => (mantissa, None, ""),
            Some(last) => {
                let (this, other) = match last {
                    '.' => (Decimal::Point, Decimal::Comma),
                    _ => (Decimal::Comma, Decimal::Point),
                };
                match mantissa.split_once(last)? {
                    (_, "") if this == Decimal::Comma => return None,
                    (_, rest) if rest.contains(last) => (mantissa, Some(other), ""),
                    (whole, fraction) => (whole, Some(this), fraction),
                }
            }
        };
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let leads = |group: &str| (1..=3).contains(&group.len()) && !group.starts_with('0');
        let groups: Vec<&str> = whole
            .split(|c| c == '.' || c == ',' || GROUPERS.contains(&c))
            .collect();
        let grouped = groups.len() > 1;
        if !groups.iter().chain([&fraction]).all(|part| is_digits(part))
            || grouped && !(leads(groups[0]) && groups[1..].iter().all(|group| group.len() == 3))
        {
            return None;
        }
        let plain = match grouped || mark == Some(Decimal::Comma) {
            true => Cow::Owned([sign, &groups.concat(), ".", fraction, exponent].concat()),
            false => Cow::Borrowed(&*text),
        };
        Some(Self {
            value: fast_float2::parse(&*plain).ok()?,
            mark,
            ambiguous: !grouped && leads(whole) && fraction.len() == 3 && exponent.is_empty(),
            grouped: whole.contains(['.', ',']),
        })
    }
}

/// Whether text looks like a number gone wrong, such as `1.5m`, and not like a label or a date.
pub fn is_nearly_number(text: &str) -> bool {
    let text = text.trim_start_matches(['-', '+', '−', '(', '<', '>', '~', '$', '€', '£']);
    let rest = text.trim_start_matches(|c: char| c.is_numeric() || ".,; ".contains(c));
    let number = &text[..text.len() - rest.len()];
    let is_unit = !rest
        .replace("s2", "")
        .replace("^2", "")
        .contains(|c: char| c.is_ascii_digit());
    // A date has two points, and a file's name has one before its letters.
    let is_decimal = number.matches('.').count() < 2 && !number.ends_with('.');
    number.contains(char::is_numeric) && is_unit && is_decimal
}

/// What a mark means in a number such as `1,234`.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Meaning {
    Fraction,
    Thousands,
    Unknown,
}

/// How one table's ambiguous numbers are read.
#[derive(Clone, Copy, Debug)]
pub struct Marks {
    point: Meaning,
    comma: Meaning,
}

impl Marks {
    const UNKNOWN: Self = Self {
        point: Meaning::Unknown,
        comma: Meaning::Unknown,
    };

    pub fn stated(decimal: Decimal) -> Self {
        Self::with(decimal, Meaning::Thousands)
    }

    fn with(decimal: Decimal, other: Meaning) -> Self {
        match decimal {
            Decimal::Point => Self {
                point: Meaning::Fraction,
                comma: other,
            },
            Decimal::Comma => Self {
                point: other,
                comma: Meaning::Fraction,
            },
        }
    }

    /// From each column's first numbers. A column that is not `wanted` counts too, but there
    /// `192.168.100.201` may be an address, and cannot overrule the others.
    pub fn infer(mut columns: Vec<Vec<Number>>, wanted: Vec<bool>, delimiter: Delimiter) -> Self {
        let by_all = Self::shown_by(&columns, delimiter);
        if wanted.iter().all(|&wanted| wanted) {
            return by_all;
        }
        for (column, wanted) in columns.iter_mut().zip(wanted) {
            column.retain(|number| wanted || !number.grouped || number.value.fract() != 0.0);
        }
        let by_sure = Self::shown_by(&columns, delimiter);
        match by_all.decimal() {
            mark if mark == by_sure.decimal() => by_all,
            Some(_) if delimiter != Delimiter::Comma => Self::UNKNOWN,
            _ => by_sure,
        }
    }

    /// Decides by the unambiguous numbers, or by convention if there are none.
    fn shown_by(columns: &[Vec<Number>], delimiter: Delimiter) -> Self {
        use Decimal::{Comma, Point};
        let numbers = columns.concat();
        // As a German spreadsheet writes 987 and 1.234.
        let mixes_whole_and_marked = |column: &Vec<Number>| {
            column.iter().any(|n| n.ambiguous)
                && column
                    .iter()
                    .any(|n| n.mark.is_none() && n.value.is_finite())
        };
        let shows = |mark, ambiguous| {
            numbers
                .iter()
                .any(|n| n.mark == Some(mark) && n.ambiguous == ambiguous)
        };
        let other = match numbers.iter().any(|number| number.grouped) {
            true => Meaning::Thousands,
            false => Meaning::Unknown,
        };
        match (
            shows(Point, false),
            shows(Comma, false),
            shows(Point, true),
            shows(Comma, true),
        ) {
            (true, false, ..) => Self::with(Point, other),
            (false, true, ..) => Self::with(Comma, other),
            (true, true, ..) | (.., true, true) => Self::UNKNOWN,
            (.., false, true) if matches!(delimiter, Delimiter::Semicolon | Delimiter::Space) => {
                Self::with(Comma, Meaning::Unknown)
            }
            _ if delimiter == Delimiter::Semicolon
                && columns.iter().any(mixes_whole_and_marked) =>
            {
                Self::UNKNOWN
            }
            _ => Self::with(Point, Meaning::Unknown),
        }
    }

    /// The mark that always starts a fraction, if one does.
    pub fn decimal(self) -> Option<Decimal> {
        match (self.point, self.comma) {
            (Meaning::Fraction, _) => Some(Decimal::Point),
            (_, Meaning::Fraction) => Some(Decimal::Comma),
            _ => None,
        }
    }

    /// A cell's value. A gap is NaN, so its point is dropped and counted.
    pub fn value(self, text: &str) -> Result<f64> {
        let number = match Cell::parse(text) {
            Cell::Number(number) => number,
            Cell::Empty | Cell::Missing => return Ok(f64::NAN),
            Cell::Text => bail!("{} is not a number", quoted(text)),
        };
        let meaning = if number.mark == Some(Decimal::Point) {
            self.point
        } else {
            self.comma
        };
        match (number.ambiguous, meaning) {
            (false, _) | (true, Meaning::Fraction) => Ok(number.value),
            (true, Meaning::Thousands) => Ok((number.value * 1000.0).round()),
            (true, Meaning::Unknown) => bail!(
                "{} could be {} or {}: give `decimal` point or `decimal` comma",
                quoted(text),
                number.value,
                (number.value * 1000.0).round()
            ),
        }
    }
}

/// A number in a format that programs write, some in their own locale but none with grouping.
pub fn lone_number(text: &str) -> Result<f64> {
    let (point, comma) = (Meaning::Fraction, Meaning::Fraction);
    Marks { point, comma }.value(text)
}
