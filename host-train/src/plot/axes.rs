//! From data to the page: scales, their ticks, framed axes and colour bars.

use super::canvas::{Area, Canvas, Font};
use crate::colour::{FRAME, GRID, Ramp};
use crate::text::rounded;

/// A range of data, which is never empty. With its ends swapped, its axis runs the other way.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub low: f64,
    pub high: f64,
}

impl Span {
    pub fn new(low: f64, high: f64) -> Self {
        Self { low, high }
    }

    /// Holds the finite `values`, with a small margin.
    pub fn around(values: impl IntoIterator<Item = f64>) -> Self {
        let finite = values.into_iter().filter(|x| x.is_finite());
        let ends = finite.map(|x| (x, x));
        let ends = ends.reduce(|(low, high), (x, _)| (low.min(x), high.max(x)));
        let (low, high) = ends.unwrap_or_default();
        let least = (1e-12 * low.abs()).max(1e-30);
        Self { low, high }.with_width((1.08 * (high - low)).max(least))
    }

    pub fn width(self) -> f64 {
        self.high - self.low
    }

    /// Another width, about the same middle.
    pub fn with_width(self, width: f64) -> Self {
        let middle = self.low.midpoint(self.high);
        Self::new(middle - width / 2.0, middle + width / 2.0)
    }

    /// Where `value` lies: 0 at the low end, and 1 at the high.
    fn share(self, value: f64) -> f64 {
        (value - self.low) / self.width()
    }

    /// At most `most` + 1 round values in the span, with their labels.
    fn ticks(self, most: f64) -> Vec<(f64, String)> {
        let (low, high) = (self.low.min(self.high), self.low.max(self.high));
        let rough = (high - low) / most.max(2.0);
        let power = rough.log10().floor();
        let steps = [1.0, 2.0, 5.0].map(|step| step * 10_f64.powf(power));
        let step = steps.into_iter().find(|&step| step >= rough);
        let step = step.unwrap_or(10.0 * steps[0]);
        let digits = low.abs().max(high.abs()).log10().floor() - power + 1.0;
        let first = (low / step).ceil();
        let values = (0..=most.max(2.0) as u32).map(|index| (first + f64::from(index)) * step);
        let inside = values.take_while(|&value| value <= high);
        inside
            .map(|value| (value, rounded(value, digits as usize)))
            .collect()
    }
}

/// An area of the page that shows a range of x and of y.
#[derive(Clone, Copy, Debug)]
pub struct Axes {
    pub area: Area,
    pub x: Span,
    pub y: Span,
}

impl Axes {
    /// Widens one of the spans, so that a unit is as long on both axes.
    pub fn to_scale(self) -> Self {
        let Self { area, x, y } = self;
        let per_pixel = (x.width() / area.width).max(y.width() / area.height);
        let x = x.with_width(per_pixel * area.width);
        let y = y.with_width(per_pixel * area.height);
        Self { area, x, y }
    }

    /// Where a data point is on the page.
    pub fn place(self, [x, y]: [f64; 2]) -> [f64; 2] {
        [
            self.area.left + self.x.share(x) * self.area.width,
            self.area.bottom() - self.y.share(y) * self.area.height,
        ]
    }

    /// Draws the grid, the frame and both axes.
    pub fn draw(self, canvas: &mut Canvas, [x_name, y_name]: [&str; 2]) {
        self.draw_x(canvas, x_name);
        self.label_y(canvas, y_name);
    }

    /// Draws the grid, the frame and the x axis, which takes 40 pixels below the area.
    pub fn draw_x(self, canvas: &mut Canvas, name: &str) {
        let area = self.area;
        let label_width = widest(&self.x.ticks(area.width / 50.0));
        self.grid_x(
            canvas,
            self.x.ticks(area.width / (label_width + 16.0).max(50.0)),
        );
        for (value, _) in self.y_ticks() {
            let [_, y] = self.place([0.0, value]);
            canvas.line([[area.left, y], [area.right(), y]], GRID, 1.0);
        }
        self.frame(canvas, name);
    }

    /// Draws a labelled grid line at each of the x axis's `ticks`.
    pub fn grid_x(self, canvas: &mut Canvas, ticks: Vec<(f64, String)>) {
        for (value, label) in ticks {
            let [x, _] = self.place([value, 0.0]);
            canvas.line([[x, self.area.top], [x, self.area.bottom()]], GRID, 1.0);
            canvas.text([x, self.area.bottom() + 11.0], &label, Font::X_TICK);
        }
    }

    /// Draws the frame, and the x axis's name below it.
    pub fn frame(self, canvas: &mut Canvas, name: &str) {
        canvas.outline(self.area, FRAME);
        let at = [self.area.centre()[0], self.area.bottom() + 28.0];
        canvas.text(at, name, Font::AXIS);
    }

    /// Draws the y axis, which takes 30 pixels and its labels' width to the left of the area.
    pub fn label_y(self, canvas: &mut Canvas, name: &str) {
        let (area, ticks) = (self.area, self.y_ticks());
        for (value, label) in &ticks {
            let at = [area.left - 5.0, self.place([0.0, *value])[1]];
            canvas.text(at, label, Font::Y_TICK);
        }
        let at = [area.left - 18.0 - widest(&ticks), area.centre()[1]];
        canvas.text(at, name, Font::AXIS.upright());
    }

    fn y_ticks(self) -> Vec<(f64, String)> {
        self.y.ticks(self.area.height / 40.0)
    }
}

fn widest(ticks: &[(f64, String)]) -> f64 {
    let widths = ticks.iter().map(|(_, label)| Font::TICK.width(label));
    widths.fold(0.0, f64::max)
}

/// Draws a ramp's key in `area`, with its labels and name in 80 pixels to the right.
pub fn colour_bar(canvas: &mut Canvas, area: Area, ramp: Ramp, name: &str) {
    let height = area.height / Ramp::LEVELS as f64;
    for level in 0..Ramp::LEVELS {
        let top = area.bottom() - (level + 1) as f64 * height;
        let block = Area::new([area.left, top], [area.width, height]);
        canvas.blocks([block], Ramp::colour_of(level));
    }
    let span = Span::new(0.0, ramp.top().into());
    let ticks = match span.high > 0.0 {
        true => span.ticks(area.height / 40.0),
        false => vec![(0.0, "0".to_owned())],
    };
    for (value, label) in &ticks {
        let y = area.bottom() - span.share(*value).max(0.0) * area.height;
        canvas.line([[area.right(), y], [area.right() + 3.0, y]], FRAME, 1.0);
        canvas.text([area.right() + 6.0, y], label, Font::TICK);
    }
    if ramp.is_capped() {
        canvas.text([area.left, area.top - 12.0], "or more", Font::TICK);
    }
    let at = [area.right() + 20.0 + widest(&ticks), area.centre()[1]];
    canvas.text(at, name, Font::AXIS.upright());
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    #[test]
    fn ticks_are_few_inside_the_span_and_labelled_with_their_values() {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        for _ in 0..2000 {
            let [middle, width] = [0; 2].map(|_| 10_f64.powf(rng.random_range(-9.0..9.0)));
            let middle = middle * f64::from(rng.random_range(-1..=1));
            let span = Span::around([middle - width, middle + width]);
            let ticks = span.ticks(6.0);
            assert!((2..=7).contains(&ticks.len()), "{span:?}: {ticks:?}");
            for (value, label) in ticks {
                let error = label.parse::<f64>().unwrap() - value;
                assert!(error.abs() < 1e-3 * span.width(), "{value}: {label}");
                assert!((-1e-3..=1.0).contains(&span.share(value)));
            }
        }
    }
}
