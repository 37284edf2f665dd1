//! Two clouds, and where they differ.

use super::Figure;
use super::axes::{Axes, colour_bar};
use super::canvas::{Area, Canvas, Font};
use super::view::{View, views};
use crate::colour::{Ramp, SERIES};
use crate::compare::{Changes, Comparison};
use crate::text::{interval, number};

const PANEL_WIDTH: f64 = 340.0;
const LEFT: f64 = 104.0;
const TOP: f64 = 132.0;
const GAP: [f64; 2] = [24.0, 50.0];

/// Of the points in a square of this many pixels, only the most changed is drawn. That bounds the
/// file's size, and hides no change.
const CELL: f64 = 2.0;

/// Draws two named clouds over each other, and then each one coloured by its change.
pub fn changes(names: [&str; 2], result: &Comparison, sides: [&Changes; 2]) -> Figure {
    let views = views(sides.map(|side| &side.cloud));
    let ramp = Ramp::for_values(&sides.map(|side| side.distances.as_slice()).concat());
    let mut bottom = TOP - GAP[1];
    let rows: Vec<Axes> = (views.iter())
        .map(|view| {
            let axes = first_panel(view, bottom + GAP[1]);
            bottom = axes.area.bottom();
            axes
        })
        .collect();
    let right = LEFT + 3.0 * (PANEL_WIDTH + GAP[0]);
    let size = [right + 100.0, bottom + GAP[1]];
    let mut canvas = Canvas::new(size, &title(result), &notes(result));

    let column_left = |column: usize| LEFT + column as f64 * (PANEL_WIDTH + GAP[0]);
    legend(&mut canvas, names, result, right - 200.0);
    let headings = ["Both clouds", "Where a differs", "Where b differs"];
    for (column, heading) in headings.into_iter().enumerate() {
        canvas.text([column_left(column), TOP - 12.0], heading, Font::LABEL);
    }

    let most = sides[0].cloud.len().max(sides[1].cloud.len());
    let diameter = (100.0 / (most as f64).sqrt()).clamp(3.2, 7.0);
    for (view, first) in views.iter().zip(rows) {
        let panels = [0, 1, 2].map(|column| {
            let mut axes = first;
            axes.area.left = column_left(column);
            axes.draw_x(&mut canvas, view.axis_names[0]);
            axes
        });
        first.label_y(&mut canvas, view.axis_names[1]);
        for side in 0..2 {
            let (points, own) = (&view.points[side], panels[1 + side]);
            let shown = visible(first, points, &sides[side].distances);
            let places = shown.iter().map(|&row| first.place(points[row]));
            canvas.dots(places, diameter, SERIES[side], [0.8, 0.6][side]);
            let level = |row: usize| ramp.level(sides[side].distances[row]);
            for rows in shown.chunk_by(|&a, &b| level(a) == level(b)) {
                let places = rows.iter().map(|&row| own.place(points[row]));
                canvas.dots(places, diameter, Ramp::colour_of(level(rows[0])), 1.0);
            }
        }
    }
    let bar = Area::new([right, TOP], [14.0, (bottom - TOP).min(PANEL_WIDTH)]);
    colour_bar(&mut canvas, bar, ramp, "each point's change");
    canvas.finish()
}

fn first_panel(view: &View, top: f64) -> Axes {
    let [x, y] = view.spans();
    let shape = match view.is_to_scale {
        true => (y.width() / x.width()).clamp(0.4, 1.3),
        false => 0.8,
    };
    let area = Area::new([LEFT, top], [PANEL_WIDTH, (PANEL_WIDTH * shape).round()]);
    view.axes(area)
}

/// The row of the most changed point in each cell, from the least changed to the most.
fn visible(axes: Axes, points: &[[f64; 2]], changes: &[f32]) -> Vec<usize> {
    let cells_in = |pixels: f64| (pixels / CELL) as usize;
    let (across, down) = (cells_in(axes.area.width), cells_in(axes.area.height));
    let mut cells: Vec<Option<usize>> = vec![None; across * down];
    for (row, &point) in points.iter().enumerate() {
        let [x, y] = axes.place(point);
        let column = cells_in(x - axes.area.left).min(across - 1);
        let cell = &mut cells[cells_in(y - axes.area.top).min(down - 1) * across + column];
        if cell.is_none_or(|held| changes[held] < changes[row]) {
            *cell = Some(row);
        }
    }
    let mut rows: Vec<usize> = cells.into_iter().flatten().collect();
    rows.sort_by(|&a, &b| changes[a].total_cmp(&changes[b]));
    rows
}

/// Names both clouds under the notes, in at most `width` each.
pub(super) fn legend(canvas: &mut Canvas, names: [&str; 2], result: &Comparison, width: f64) {
    for (side, letter) in ["a", "b"].into_iter().enumerate() {
        let y = 74.0 + 18.0 * side as f64;
        canvas.dots([[25.0, y]], 9.0, SERIES[side], 1.0);
        let name = Font::LABEL.fit(names[side], width);
        let label = format!("{letter}: {name}, {} points", result.points[side]);
        canvas.text([36.0, y], &label, Font::LABEL);
    }
}

pub(super) fn title(result: &Comparison) -> String {
    let (metric, distance) = (result.metric.name(), number(result.distance));
    format!("Distance {distance} ({metric}, {})", result.method)
}

pub(super) fn notes(result: &Comparison) -> String {
    let mut notes = vec![format!("Proven {}", interval(result.lower, result.upper))];
    notes.extend((!result.converged).then(|| "not converged".to_owned()));
    let dropped = result.dropped[0] + result.dropped[1];
    notes.extend((dropped > 0).then(|| format!("dropped {dropped} points")));
    notes.extend(result.steps.iter().map(ToString::to_string));
    notes.join("; ")
}
