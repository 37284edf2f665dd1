//! A coordinate system in well-known text: OGC's versions 1 and 2, and ESRI's dialect.

use super::system::{FOOT, SURVEY_FOOT};
use crate::frame::System;

/// Real systems nest about six deep.
const MAX_DEPTH: usize = 32;

const PROJECTED: &[&str] = &["PROJCS", "PROJCRS", "PROJECTEDCRS"];
const GEOGRAPHIC: &[&str] = &["GEOGCS", "GEOGCRS", "GEOGRAPHICCRS"];
/// Geographic or geocentric, as its `CS` says.
const GEODETIC: &[&str] = &["GEODCRS", "GEODETICCRS"];
const CARTESIAN: &[&str] = &["GEOCCS", "LOCAL_CS", "ENGCRS", "ENGINEERINGCRS"];
const VERTICAL: &[&str] = &["VERT_CS", "VERTCS", "VERTCRS", "VERTICALCRS"];
const DATUM: &[&str] = &["DATUM", "GEODETICDATUM", "TRF", "ENSEMBLE"];
const UNIT: &[&str] = &["UNIT", "LENGTHUNIT"];

/// `KEYWORD[values and children]`.
#[derive(Default)]
struct Node<'a> {
    keyword: &'a str,
    values: Vec<&'a str>,
    children: Vec<Node<'a>>,
}

pub fn system(text: &str) -> Option<System> {
    let root = parse(text)?;
    let kinds = [PROJECTED, GEOGRAPHIC, GEODETIC, CARTESIAN].concat();
    let horizontal = root.find(&kinds)?;
    let axes = horizontal.all(&["CS"]).next().map(Node::name);
    let is_angular = horizontal.is(GEOGRAPHIC)
        || axes.is_some_and(|kind| kind.eq_ignore_ascii_case("ellipsoidal"));
    let vertical = root.find(VERTICAL);
    let third_axis = horizontal.all(&["AXIS"]).nth(2);
    let projection = horizontal.all(&["CONVERSION"]).next().unwrap_or(horizontal);
    let parameters = projection.all(&["PARAMETER"]);
    Some(System {
        name: horizontal.name().to_owned(),
        code: horizontal.code(),
        is_angular,
        unit: horizontal.unit().filter(|_| !is_angular),
        parameters: parameters.filter_map(Node::number).collect(),
        datum_year: horizontal.find(DATUM).and_then(|datum| year(datum.name())),
        height_code: vertical.and_then(Node::code),
        height_unit: vertical.or(third_axis).and_then(Node::unit),
    })
}

/// The end of the first number in a name: 83 for both `NAD83` and `D_North_American_1983`.
fn year(name: &str) -> Option<String> {
    let mut numbers = name.split(|c: char| !c.is_ascii_digit());
    let number = numbers.find(|digits| digits.len() >= 2)?;
    Some(number[number.len() - 2..].to_owned())
}

/// A node that holds all of the text's. Brackets that are left open end with the text.
fn parse(mut text: &str) -> Option<Node<'_>> {
    let mut open = vec![Node::default()];
    while let Some(at) = text.find(['"', ',', '[', '(', ']', ')']) {
        let (word, mark) = (text[..at].trim(), text.as_bytes()[at]);
        text = &text[at + 1..];
        match mark {
            b'"' => {
                let quoted;
                (quoted, text) = text.split_once('"')?;
                open.last_mut()?.values.push(quoted);
            }
            b'[' | b'(' if open.len() == MAX_DEPTH => return None,
            b'[' | b'(' => open.push(Node {
                keyword: word,
                ..Node::default()
            }),
            _ => {
                let values = &mut open.last_mut()?.values;
                values.extend((!word.is_empty()).then_some(word));
                if mark != b',' && open.len() > 1 {
                    let closed = open.pop()?;
                    open.last_mut()?.children.push(closed);
                }
            }
        }
    }
    open.into_iter().rev().reduce(|child, mut parent| {
        parent.children.push(child);
        parent
    })
}

impl Node<'_> {
    fn is(&self, keywords: &[&str]) -> bool {
        (keywords.iter()).any(|keyword| self.keyword.eq_ignore_ascii_case(keyword))
    }

    fn all(&self, keywords: &[&str]) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(|child| child.is(keywords))
    }

    /// The first at any depth, so that a system is found before those that it is based on.
    fn find(&self, keywords: &[&str]) -> Option<&Self> {
        match self.is(keywords) {
            true => Some(self),
            false => self.children.iter().find_map(|child| child.find(keywords)),
        }
    }

    fn name(&self) -> &str {
        self.values.first().copied().unwrap_or_default()
    }

    fn number(&self) -> Option<f64> {
        let number: f64 = self.values.get(1)?.parse().ok()?;
        number.is_finite().then_some(number)
    }

    fn code(&self) -> Option<u32> {
        let mut authorities = self.all(&["AUTHORITY", "ID"]);
        let epsg = authorities.find(|node| node.name().eq_ignore_ascii_case("EPSG"))?;
        epsg.values.get(1)?.parse().ok()
    }

    /// Its own unit of length or its first axis's, in metres.
    fn unit(&self) -> Option<f64> {
        let of_axis = || self.all(&["AXIS"]).next()?.all(UNIT).next();
        let unit = self.all(UNIT).next().or_else(of_axis)?;
        let (name, metres) = (unit.name().to_lowercase(), unit.number()?);
        // Some writers give a foot the length 1.
        match metres == 1.0 && (name.contains("foot") || name.contains("feet")) {
            true if name.contains("us") => Some(SURVEY_FOOT),
            true => Some(FOOT),
            false => (metres > 0.0).then_some(metres),
        }
    }
}
