//! Two clouds after a GPW map, and the input features that carry their difference.

use super::Figure;
use super::canvas::{Anchor, Area, Canvas, Font};
use super::changes::{legend, notes, title};
use super::view::views;
use crate::Cloud;
use crate::cloud::Narrowed;
use crate::colour::{MUTED, SERIES};
use crate::compare::{Comparison, Explanation};
use crate::error::Result;

const PANEL: f64 = 380.0;
const TOP: f64 = 132.0;
const GAP: f64 = 100.0;
const BAR_PITCH: f64 = 24.0;
/// The room for a feature's name, and for the longest bar.
const BAR_COLUMNS: [f64; 2] = [150.0, 200.0];

/// Larger clouds are thinned evenly, which bounds the file's size.
const MOST_DOTS: usize = 4000;

/// Draws two named clouds in the latent space. `features` names the input's, or is empty.
pub fn projection(
    names: [&str; 2],
    result: &Comparison,
    explanation: &Explanation,
    features: &[String],
) -> Result<Figure> {
    let [a, b] = explanation.clouds.each_ref().map(thinned);
    let views = views([&a?, &b?]);
    let left = |panel: usize| GAP + panel as f64 * (PANEL + GAP);
    let bars = left(views.len()) - GAP + BAR_COLUMNS[0];
    let size = [bars + BAR_COLUMNS[1] + 70.0, TOP + PANEL + 50.0];
    let mut canvas = Canvas::new(size, &title(result), &notes(result));
    legend(&mut canvas, names, result, size[0] - 200.0);

    let heading = format!("Projected to {}-D", explanation.clouds[0].dims);
    canvas.text([GAP, TOP - 12.0], &heading, Font::LABEL);
    for (panel, view) in views.iter().enumerate() {
        let axes = view.axes(Area::new([left(panel), TOP], [PANEL; 2]));
        axes.draw(&mut canvas, view.axis_names);
        for (points, colour) in view.points.iter().zip(SERIES) {
            let diameter = (80.0 / (points.len() as f64).sqrt()).clamp(3.0, 7.0);
            canvas.dots(points.iter().map(|&p| axes.place(p)), diameter, colour, 0.7);
        }
    }

    canvas.text([bars, TOP - 12.0], "Share of the difference", Font::LABEL);
    let ranked = explanation.ranked();
    for (rank, &(feature, share)) in ranked.iter().take((PANEL / BAR_PITCH) as usize).enumerate() {
        let y = TOP + (rank as f64 + 0.5) * BAR_PITCH;
        let name = features.get(feature).cloned();
        let name = name.unwrap_or_else(|| format!("feature {feature}"));
        let name = Font::LABEL.fit(&name, BAR_COLUMNS[0] - 20.0);
        canvas.text([bars - 8.0, y], &name, Font::LABEL.anchored(Anchor::End));
        let length = BAR_COLUMNS[1] * f64::from(share / ranked[0].1);
        canvas.blocks([Area::new([bars, y - 7.0], [length, 14.0])], MUTED);
        let label = format!("{:.1}%", 100.0 * share);
        canvas.text([bars + length + 6.0, y], &label, Font::TICK);
    }
    Ok(canvas.finish())
}

fn thinned(cloud: &Narrowed) -> Result<Cloud> {
    let rows = (0..cloud.len()).step_by(cloud.len().div_ceil(MOST_DOTS));
    let few = cloud.select(&rows.collect::<Vec<_>>());
    let coordinates = few.coordinates.into_iter().map(f64::from).collect();
    Cloud::new(few.dims, coordinates, few.weights)
}
