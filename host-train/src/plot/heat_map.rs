//! A matrix of distances, as coloured squares.

use super::Figure;
use super::axes::{Axes, Span, colour_bar};
use super::canvas::{Area, Canvas, Font};
use crate::colour::{FRAME, INK, Ramp, WHITE};
use crate::compare::Matrix;
use crate::text::rounded;

const SIDE: f64 = 600.0;
const TOP: f64 = 88.0;
const NAME_WIDTH: f64 = 190.0;

/// The most squares along a side. Beyond that, a square is the mean of several cells.
const MAX_SQUARES: usize = 200;

/// The most clouds whose names fit, and whose distances do.
const MAX_NAMED: usize = 48;
const MAX_NUMBERED: usize = 12;

/// Draws a matrix of any size. The rows and columns of empty clouds stay white.
pub fn heat_map(matrix: &Matrix) -> Figure {
    let count = matrix.names.len();
    let per_square = count.div_ceil(MAX_SQUARES);
    let (squares, across) = (means(matrix, per_square), count.div_ceil(per_square));
    let ramp = Ramp::for_values(&squares);

    let named = matrix.names.iter().filter(|_| count <= MAX_NAMED);
    let names: Vec<String> = named.map(|name| Font::TICK.fit(name, NAME_WIDTH)).collect();
    let widths = names.iter().map(|name| Font::TICK.width(name));
    let margin = widths.fold(50.0, f64::max) + 24.0;
    let area = Area::new([margin, TOP], [SIDE; 2]);
    let size = [area.right() + 130.0, area.bottom() + margin];
    let summary = &matrix.summary;
    let title = format!("Distances between {count} clouds ({})", summary.metric);
    let mut canvas = Canvas::new(size, &title, &notes(matrix, per_square));

    // Cloud i is at i on both axes, and row 0 is at the top.
    let (low, high) = (-0.5, count as f64 - 0.5);
    let (x, y) = (Span::new(low, high), Span::new(high, low));
    let axes = Axes { area, x, y };
    let square = |index: usize| {
        let corner = |step: usize| {
            let edge = |square: usize| ((square + step) * per_square).min(count) as f64 - 0.5;
            axes.place([edge(index % across), edge(index / across)])
        };
        let ([left, top], [right, bottom]) = (corner(0), corner(1));
        Area::new([left, top], [right - left, bottom - top])
    };
    if names.is_empty() {
        axes.draw(&mut canvas, ["cloud"; 2]);
    }
    let mut by_level = vec![Vec::new(); Ramp::LEVELS];
    let filled = || squares.iter().enumerate().filter(|(_, x)| !x.is_nan());
    for (index, &value) in filled() {
        by_level[ramp.level(value)].push(square(index));
    }
    for (level, areas) in by_level.into_iter().enumerate() {
        canvas.blocks(areas, Ramp::colour_of(level));
    }
    canvas.outline(area, FRAME);
    for (index, name) in names.iter().enumerate() {
        let [x, y] = axes.place([index as f64; 2]);
        canvas.text([area.left - 6.0, y], name, Font::Y_TICK);
        canvas.text([x, area.bottom() + 6.0], name, Font::Y_TICK.upright());
    }
    for (index, &value) in filled().filter(|_| count <= MAX_NUMBERED) {
        let is_dark = ramp.level(value) > Ramp::LEVELS / 2;
        let font = Font {
            colour: if is_dark { WHITE } else { INK },
            ..Font::X_TICK
        };
        canvas.text(square(index).centre(), &rounded(value.into(), 3), font);
    }
    let bar = Area::new([area.right() + 24.0, TOP], [14.0, SIDE]);
    colour_bar(&mut canvas, bar, ramp, "distance");
    canvas.finish()
}

/// The mean of each block of cells, or NaN where a block has no distance.
fn means(matrix: &Matrix, per_square: usize) -> Vec<f32> {
    let across = matrix.names.len().div_ceil(per_square);
    let mut sums = vec![(0.0, 0.0); across * across];
    for (row, cells) in matrix.rows().enumerate() {
        let sums = &mut sums[row / per_square * across..];
        for ((sum, count), cells) in sums.iter_mut().zip(cells.chunks(per_square)) {
            for &cell in cells.iter().filter(|cell| !cell.is_nan()) {
                (*sum, *count) = (*sum + f64::from(cell), *count + 1.0);
            }
        }
    }
    let means = sums.into_iter().map(|(sum, count)| (sum / count) as f32);
    means.collect()
}

fn notes(matrix: &Matrix, per_square: usize) -> String {
    let summary = &matrix.summary;
    let mut notes: Vec<String> = (summary.tally.methods.iter().map(|&name| name.into())).collect();
    notes.extend(summary.steps.iter().cloned());
    for (count, what) in [
        (summary.empty, "empty"),
        (summary.tally.unconverged, "not converged"),
    ] {
        notes.extend((count > 0).then(|| format!("{count} {what}")));
    }
    notes.extend((per_square > 1).then(|| format!("means of {per_square} by {per_square}")));
    notes.join("; ")
}
