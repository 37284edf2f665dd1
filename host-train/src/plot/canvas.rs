//! Marks on a page, in pixels from its top left corner. All text is escaped here.

use super::Figure;
use crate::colour::{Colour, INK, MUTED, SERIES};
use crate::save::own::{self, SEAL};

/// About the width of a character over its font's size, for wide sans-serif fonts.
const CHARACTER_WIDTH: f64 = 0.64;

/// A rectangle on the page.
#[derive(Clone, Copy, Debug)]
pub struct Area {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Area {
    pub fn new([left, top]: [f64; 2], [width, height]: [f64; 2]) -> Self {
        Self {
            left,
            top,
            width,
            height,
        }
    }

    pub fn right(self) -> f64 {
        self.left + self.width
    }

    pub fn bottom(self) -> f64 {
        self.top + self.height
    }

    pub fn centre(self) -> [f64; 2] {
        [self.left + self.width / 2.0, self.top + self.height / 2.0]
    }
}

/// The end of a text that lies at its position.
#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

/// How text looks. It is centred on its position from top to bottom.
#[derive(Clone, Copy)]
pub struct Font {
    pub size: f64,
    pub colour: Colour,
    pub anchor: Anchor,
    /// Whether it reads upward.
    pub upright: bool,
}

impl Font {
    pub const TITLE: Self = Self::new(17.0, INK);
    pub const LABEL: Self = Self::new(12.0, INK);
    pub const NOTE: Self = Self::new(12.0, MUTED);
    pub const TICK: Self = Self::new(10.0, MUTED);
    pub const X_TICK: Self = Self::TICK.anchored(Anchor::Middle);
    pub const Y_TICK: Self = Self::TICK.anchored(Anchor::End);
    pub const AXIS: Self = Self::NOTE.anchored(Anchor::Middle);

    const fn new(size: f64, colour: Colour) -> Self {
        Self {
            size,
            colour,
            anchor: Anchor::Start,
            upright: false,
        }
    }

    pub const fn anchored(self, anchor: Anchor) -> Self {
        Self { anchor, ..self }
    }

    pub fn upright(mut self) -> Self {
        self.upright = true;
        self
    }

    /// About how wide `text` is.
    pub fn width(self, text: &str) -> f64 {
        text.chars().count() as f64 * self.size * CHARACTER_WIDTH
    }

    /// The end of `text` that fits in `width`, since paths differ at their ends.
    pub fn fit(self, text: &str, width: f64) -> String {
        let (room, count) = ((width / self.width("0")) as usize, text.chars().count());
        match count <= room {
            true => text.to_owned(),
            false => format!(
                "…{}",
                String::from_iter(text.chars().skip(count + 1 - room))
            ),
        }
    }
}

/// A page that is being drawn on. Later marks cover earlier ones.
pub struct Canvas(String);

impl Canvas {
    /// A white page with a title and a line of notes, which take its top 64 pixels.
    pub fn new([width, height]: [f64; 2], title: &str, notes: &str) -> Self {
        let mut canvas = Self(format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.0}\" height=\"{height:.0}\" \
             viewBox=\"0 0 {width:.0} {height:.0}\" font-family=\"sans-serif\">\n\
             <title>{}</title>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n",
            escape(title)
        ));
        canvas.text([20.0, 26.0], title, Font::TITLE);
        canvas.text([20.0, 50.0], notes, Font::NOTE);
        canvas
    }

    pub fn text(&mut self, [x, y]: [f64; 2], text: &str, font: Font) {
        let Font { size, colour, .. } = font;
        let anchor = ["start", "middle", "end"][font.anchor as usize];
        let turn = if font.upright { " rotate(-90)" } else { "" };
        self.0 += &format!(
            "<text transform=\"translate({x:.1} {y:.1}){turn}\" y=\"{:.1}\" font-size=\"{size}\" \
             fill=\"{colour}\" text-anchor=\"{anchor}\">{}</text>\n",
            0.35 * size,
            escape(text)
        );
    }

    /// A row of names, each after a dot in its series' colour.
    pub fn legend<'n>(&mut self, [mut x, y]: [f64; 2], names: impl IntoIterator<Item = &'n str>) {
        for (name, colour) in names.into_iter().zip(SERIES) {
            self.dots([[x, y]], 9.0, colour, 1.0);
            self.text([x + 11.0, y], name, Font::LABEL);
            x += 30.0 + Font::LABEL.width(name);
        }
    }

    /// A line through `points`.
    pub fn line(&mut self, points: impl IntoIterator<Item = [f64; 2]>, colour: Colour, width: f64) {
        let path = joined(points, |[x, y]| format!(" {x:.1} {y:.1}"));
        self.0 += &format!(
            "<path d=\"M{path}\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"{width}\"/>\n"
        );
    }

    /// A line with a dot at each of `points`.
    pub fn series(&mut self, points: impl Iterator<Item = [f64; 2]> + Clone, colour: Colour) {
        self.line(points.clone(), colour, 2.0);
        self.dots(points, 6.0, colour, 1.0);
    }

    /// A faint fill inside `corners`.
    pub fn shade(&mut self, corners: impl IntoIterator<Item = [f64; 2]>, colour: Colour) {
        let path = joined(corners, |[x, y]| format!(" {x:.1} {y:.1}"));
        self.0 += &format!("<path d=\"M{path}z\" fill=\"{colour}\" opacity=\"0.15\"/>\n");
    }

    pub fn outline(&mut self, area: Area, colour: Colour) {
        let (Area { left, top, .. }, right, bottom) = (area, area.right(), area.bottom());
        let xs = [left, right, right, left, left];
        let corners = xs.into_iter().zip([top, top, bottom, bottom, top]);
        self.line(corners.map(Into::into), colour, 1.0);
    }

    /// Round dots of one colour. Where they overlap, they do not darken each other.
    pub fn dots(
        &mut self,
        centres: impl IntoIterator<Item = [f64; 2]>,
        diameter: f64,
        colour: Colour,
        opacity: f64,
    ) {
        // A stroke of almost no length, with round ends, takes a fifth of a circle's bytes.
        let path = joined(centres, |[x, y]| format!("M{x:.1} {y:.1}h.01"));
        if !path.is_empty() {
            self.0 += &format!(
                "<path d=\"{path}\" stroke=\"{colour}\" stroke-width=\"{diameter:.1}\" \
                 stroke-linecap=\"round\" opacity=\"{opacity}\"/>\n"
            );
        }
    }

    /// Filled rectangles of one colour, which meet with no seam.
    pub fn blocks(&mut self, areas: impl IntoIterator<Item = Area>, colour: Colour) {
        let path = joined(areas, |area| {
            let (Area { left, top, .. }, right, bottom) = (area, area.right(), area.bottom());
            format!("M{left:.1} {top:.1}H{right:.1}V{bottom:.1}H{left:.1}z")
        });
        if !path.is_empty() {
            self.0 +=
                &format!("<path d=\"{path}\" fill=\"{colour}\" shape-rendering=\"crispEdges\"/>\n");
        }
    }

    pub fn finish(self) -> Figure {
        Figure {
            svg: own::seal_text(format!("{}<!-- {SEAL} -->\n</svg>\n", self.0)),
        }
    }
}

fn joined<T>(items: impl IntoIterator<Item = T>, part: impl Fn(T) -> String) -> String {
    items.into_iter().map(part).collect()
}

/// Text for an XML element. Characters that XML forbids become U+FFFD.
fn escape(text: &str) -> String {
    joined(text.chars(), |character| match character {
        '&' | '<' | '>' | '"' | '\'' => format!("&#{};", u32::from(character)),
        '\0'..='\u{1f}' | '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER.into(),
        _ => character.into(),
    })
}
