//! Means against a setting, each in a band of one standard deviation.

use super::Figure;
use super::axes::{Axes, Span};
use super::canvas::{Area, Canvas, Font};
use crate::colour::SERIES;

const PANEL: [f64; 2] = [440.0, 320.0];
const TOP: f64 = 124.0;
const GAP: f64 = 84.0;

/// One line of a [`Panel`].
#[derive(Clone, Debug)]
pub struct Curve {
    /// For the legend.
    pub name: &'static str,
    /// Each point's x, mean and deviation, from left to right.
    pub points: Vec<[f64; 3]>,
}

/// A heading, and up to four curves.
pub type Panel = (&'static str, Vec<Curve>);

/// Draws panels side by side on the same axes, from y = 0 up. The first one's curves name all.
pub fn curves(title: &str, notes: &str, axis_names: [&str; 2], panels: &[Panel]) -> Figure {
    let all = panels.iter().flat_map(|(_, curves)| curves);
    let all: Vec<[f64; 3]> = all.flat_map(|curve| curve.points.clone()).collect();
    let x = Span::around(all.iter().map(|point| point[0]));
    let high = Span::around(all.iter().map(|point| point[1] + point[2]).chain([0.0])).high;
    let width = panels.len() as f64 * (PANEL[0] + GAP) + 24.0;
    let mut canvas = Canvas::new([width, TOP + PANEL[1] + 50.0], title, notes);

    let named = panels.iter().take(1).flat_map(|(_, curves)| curves);
    canvas.legend([25.0, 80.0], named.map(|curve| curve.name));
    for (index, (heading, curves)) in panels.iter().enumerate() {
        let area = Area::new([GAP + index as f64 * (PANEL[0] + GAP), TOP], PANEL);
        let y = Span { low: 0.0, high };
        let axes = Axes { area, x, y };
        canvas.text([area.left, TOP - 12.0], heading, Font::LABEL);
        axes.draw(&mut canvas, axis_names);
        for (curve, colour) in curves.iter().zip(SERIES) {
            let edge = |side: f64| {
                let place = move |&[x, mean, deviation]: &[f64; 3]| {
                    axes.place([x, (mean + side * deviation).max(0.0)])
                };
                curve.points.iter().map(place)
            };
            canvas.shade(edge(1.0).chain(edge(-1.0).rev()), colour);
            canvas.series(edge(0.0), colour);
        }
    }
    canvas.finish()
}
