//! A monitor's distance over time, with its threshold, drift and alarms.

use super::Figure;
use super::axes::{Axes, Span};
use super::canvas::{Area, Canvas, Font};
use crate::colour::{Colour, INK, SERIES};
use cloudgap_core::monitor::Cause;

const LEFT: f64 = 84.0;
const WIDTH: f64 = 840.0;

/// Past this many, neighbouring stretches are joined, so a log of any length takes the same memory.
const MOST_STRETCHES: usize = 2 * WIDTH as usize;

/// The band behind each kind of alarm.
const BANDS: [(Cause, &str, Colour); 3] = [
    (Cause::Drift, "drift alarm", Colour([0xfb, 0xe6, 0xa8])),
    (Cause::Blind, "blind", Colour([0xcf, 0xd3, 0xd9])),
    (Cause::Change, "change alarm", Colour([0xf6, 0xbd, 0xc0])),
];

/// A log's verdicts, gathered for drawing.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    frames: usize,
    /// A stretch is 2 to this power of frames.
    doublings: u32,
    stretches: Vec<Stretch>,
}

#[derive(Clone, Copy, Debug)]
struct Stretch {
    /// The least and greatest distance. NaN where no frame has one.
    ends: [f32; 2],
    drift: f32,
    /// Whether each of [`BANDS`] was on.
    alarms: [bool; 3],
}

impl Stretch {
    fn join(self, other: Self) -> Self {
        Self {
            ends: [
                self.ends[0].min(other.ends[0]),
                self.ends[1].max(other.ends[1]),
            ],
            drift: self.drift.max(other.drift),
            alarms: [0, 1, 2].map(|band| self.alarms[band] || other.alarms[band]),
        }
    }
}

impl Timeline {
    /// Adds the next frame.
    pub fn push(&mut self, distance: Option<f32>, drift: f32, alarm: Option<Cause>) {
        if self.frames >> self.doublings == MOST_STRETCHES {
            let pairs = self.stretches.as_chunks().0.iter();
            self.stretches = pairs.map(|[a, b]| a.join(*b)).collect();
            self.doublings += 1;
        }
        let frame = Stretch {
            ends: [distance.unwrap_or(f32::NAN); 2],
            drift,
            alarms: BANDS.map(|(cause, ..)| alarm == Some(cause)),
        };
        match self.stretches.get_mut(self.frames >> self.doublings) {
            Some(stretch) => *stretch = stretch.join(frame),
            None => self.stretches.push(frame),
        }
        self.frames += 1;
    }

    /// Draws the distance, which `axis` names, above the drift.
    pub fn draw(&self, title: &str, notes: &str, axis: &str, threshold: f32) -> Figure {
        let title = Font::TITLE.fit(title, LEFT + WIDTH);
        let mut canvas = Canvas::new([LEFT + WIDTH + 30.0, 620.0], &title, notes);
        let x = Span::new(-0.5, self.frames.max(10) as f64 - 0.5);
        let greatest = self.stretches.iter().map(|stretch| stretch.ends[1]);
        let top = greatest.fold(threshold, f32::max);
        let panel = |top: f64, height: f64, high: f64| Axes {
            area: Area::new([LEFT, top], [WIDTH, height]),
            x,
            y: Span { low: 0.0, high },
        };
        let upper = panel(104.0, 320.0, 1.08 * f64::from(top));
        let lower = panel(460.0, 110.0, 1.6);
        legend(&mut canvas);
        for (axes, names, limit) in [
            (upper, ["", axis], threshold.into()),
            (lower, ["frame", "drift"], 1.0),
        ] {
            self.bands(&mut canvas, axes);
            axes.draw(&mut canvas, names);
            canvas.line([x.low, x.high].map(|x| axes.place([x, limit])), INK, 1.2);
        }
        self.trace(&mut canvas, upper, |stretch| stretch.ends);
        self.trace(&mut canvas, lower, |stretch| [stretch.drift; 2]);
        canvas.finish()
    }

    /// Each stretch, with its left and right edges in frames.
    fn placed(&self) -> impl Iterator<Item = (&Stretch, [f64; 2])> {
        let edge = |index: usize| (index << self.doublings).min(self.frames) as f64 - 0.5;
        let edges = (0..).map(move |index| [edge(index), edge(index + 1)]);
        self.stretches.iter().zip(edges)
    }

    fn bands(&self, canvas: &mut Canvas, axes: Axes) {
        let Area { top, height, .. } = axes.area;
        for (band, (.., colour)) in BANDS.into_iter().enumerate() {
            let on = self.placed().filter(|(stretch, _)| stretch.alarms[band]);
            let blocks = on.map(|(_, edges)| {
                let [left, right] = edges.map(|x| axes.place([x, 0.0])[0]);
                Area::new([left, top], [(right - left).max(1.5), height])
            });
            canvas.blocks(blocks, colour);
        }
    }

    /// A line through each stretch's ends, broken where frames have no distance.
    fn trace(&self, canvas: &mut Canvas, axes: Axes, ends: impl Fn(&Stretch) -> [f32; 2]) {
        let mut points = Vec::new();
        for (stretch, [left, right]) in self.placed() {
            points.extend(ends(stretch).map(|y| axes.place([left.midpoint(right), y.into()])));
        }
        points.dedup();
        for run in points.split(|[_, y]| y.is_nan()) {
            match run {
                [] | [_] => canvas.dots(run.iter().copied(), 3.0, SERIES[0], 1.0),
                _ => canvas.line(run.iter().copied(), SERIES[0], 1.2),
            }
        }
    }
}

fn legend(canvas: &mut Canvas) {
    let lines = [("each frame", SERIES[0], 2.0), ("threshold", INK, 2.0)];
    let bands = BANDS.map(|(_, name, colour)| (name, colour, 12.0));
    let mut left = LEFT;
    for (name, colour, thickness) in lines.into_iter().chain(bands.into_iter().rev()) {
        canvas.line([[left, 84.0], [left + 18.0, 84.0]], colour, thickness);
        canvas.text([left + 24.0, 84.0], name, Font::LABEL);
        left += 44.0 + Font::LABEL.width(name);
    }
}
