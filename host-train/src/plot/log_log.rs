//! Lines on logarithmic axes, for values that differ by orders of magnitude.

use super::Figure;
use super::axes::{Axes, Span};
use super::canvas::{Area, Canvas, Font};
use crate::colour::{GRID, SERIES};
use crate::text::rounded;

const TOP: f64 = 124.0;
const GAP: [f64; 2] = [84.0, 78.0];
const PANELS_A_ROW: usize = 3;

/// A named line. Points that are not above 0 on both axes are left out.
#[derive(Clone, Debug)]
pub struct Line {
    /// For the legend.
    pub name: String,
    /// Each point, and a label to put beside it, which may be empty.
    pub points: Vec<([f64; 2], String)>,
}

/// Draws headed panels of up to six lines, each on its own axes. The first one's lines name all.
pub fn log_log(
    title: &str,
    notes: &str,
    axis_names: [&str; 2],
    panels: &[(String, Vec<Line>)],
) -> Figure {
    let size = match panels.len() {
        1 => [820.0, 420.0],
        _ => [330.0, 250.0],
    };
    let left = |column: usize| GAP[0] + column as f64 * (size[0] + GAP[0]);
    let top = |row: usize| TOP + row as f64 * (size[1] + GAP[1]);
    let right = left(panels.len().min(PANELS_A_ROW));
    let bottom = top(panels.len().div_ceil(PANELS_A_ROW));
    let mut canvas = Canvas::new([(right - 50.0).max(940.0), bottom - 24.0], title, notes);
    let names = panels.iter().take(1).flat_map(|(_, lines)| lines);
    canvas.legend([25.0, 80.0], names.map(|line| line.name.as_str()));
    for (index, (heading, lines)) in panels.iter().enumerate() {
        let area = Area::new(
            [left(index % PANELS_A_ROW), top(index / PANELS_A_ROW)],
            size,
        );
        canvas.text([area.left, area.top - 12.0], heading, Font::LABEL);
        draw(&mut canvas, area, axis_names, lines);
    }
    canvas.finish()
}

/// Draws lines in `area`, and their axes to its left and below it.
pub(super) fn draw(canvas: &mut Canvas, area: Area, axis_names: [&str; 2], lines: &[Line]) {
    let all = || lines.iter().flat_map(|line| &line.points);
    let span = |axis: usize| {
        let span = Span::around(all().map(|(point, _)| point[axis].log10()));
        span.with_width((1.1 * span.width()).max(0.35))
    };
    let (x, y) = (span(0), span(1));
    let axes = Axes { area, x, y };
    axes.grid_x(canvas, ticks(x));
    for (value, label) in ticks(y) {
        let [_, at] = axes.place([0.0, value]);
        canvas.line([[area.left, at], [area.right(), at]], GRID, 1.0);
        canvas.text([area.left - 5.0, at], &label, Font::Y_TICK);
    }
    axes.frame(canvas, axis_names[0]);
    let beside = [area.left - 50.0, area.centre()[1]];
    canvas.text(beside, axis_names[1], Font::AXIS.upright());

    for (line, colour) in lines.iter().zip(SERIES) {
        let points = line.points.iter();
        let placed = points.map(|(point, label)| (axes.place(point.map(f64::log10)), label));
        let placed = placed.filter(|(at, _)| at.iter().all(|x| x.is_finite()));
        canvas.series(placed.clone().map(|(at, _)| at), colour);
        let font = Font {
            colour,
            ..Font::TICK
        };
        for ([x, y], label) in placed.filter(|(_, label)| !label.is_empty()) {
            canvas.text([x + 6.0, y - 9.0], label, font);
        }
    }
}

/// The logarithms of round values in a span of logarithms, with their labels.
fn ticks(span: Span) -> Vec<(f64, String)> {
    let factors: &[f64] = match span.width() {
        ..0.7 => &[1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 7.0],
        ..2.8 => &[1.0, 2.0, 5.0],
        _ => &[1.0],
    };
    let powers = span.low.floor() as i32..=span.high.ceil() as i32;
    let decades = powers.map(|power| 10_f64.powi(power));
    let values = decades.flat_map(|decade| factors.iter().map(move |factor| factor * decade));
    let label = |value: f64| match value {
        1e6.. => format!("{} M", rounded(value / 1e6, 2)),
        _ => rounded(value, 2),
    };
    values
        .map(|value| (value.log10(), label(value)))
        .filter(|(at, _)| (span.low..=span.high).contains(at))
        .collect()
}
