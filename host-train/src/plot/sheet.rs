//! One sheet on a model: how it learned, how far off it is and where, and its worst pairs.

use super::axes::{Axes, Span};
use super::canvas::{Area, Canvas, Font};
use super::view::views;
use super::{Figure, Line, log_log};
use crate::colour::{MUTED, SERIES};
use crate::eval::{Evaluation, Miss, Trial, quantile};
use crate::model::Checkpoint;
use crate::text::rounded;

const PANEL: f64 = 250.0;
const GAP: f64 = 84.0;
const ROW_TOPS: [f64; 2] = [112.0, 492.0];
const BINS: usize = 8;

/// Draws how the model called `name` did. `history` may be empty.
pub fn sheet(name: &str, history: &[Checkpoint], evaluation: &Evaluation) -> Figure {
    let (score, trials) = (&evaluation.scores[0], &evaluation.trials);
    let notes = format!(
        "On {} random pairs: mean error {:.4}; 95% are within {:.4}; {:.1}% lie in the likely range",
        score.pairs,
        score.error,
        score.error_95,
        100.0 * score.covered
    );
    let size = [4.0 * (PANEL + GAP) + 24.0, ROW_TOPS[1] + PANEL + 50.0];
    let mut canvas = Canvas::new(size, &Font::TITLE.fit(name, size[0] - 40.0), &notes);
    let area = |column: usize, row: usize| {
        let left = GAP + column as f64 * (PANEL + GAP);
        Area::new([left, ROW_TOPS[row]], [PANEL; 2])
    };

    learning(&mut canvas, area(0, 0), history);
    against_truth(&mut canvas, area(1, 0), trials);
    let smaller = |trial: &Trial| trial.points[0].min(trial.points[1]) as f64;
    let by_size = ["Error by size", "points in the smaller cloud"];
    binned(&mut canvas, area(2, 0), by_size, trials, smaller);
    let by_distance = ["Error by distance", "exact distance"];
    let truth = |trial: &Trial| trial.truth.into();
    binned(&mut canvas, area(3, 0), by_distance, trials, truth);
    for (column, miss) in evaluation.worst.iter().enumerate() {
        worst(&mut canvas, area(column, 1), miss);
    }
    canvas.finish()
}

/// A heading and a legend, in the 40 pixels above `area`.
fn head(canvas: &mut Canvas, area: Area, heading: &str, names: &[&str]) {
    canvas.text([area.left, area.top - 30.0], heading, Font::LABEL);
    canvas.legend([area.left + 4.0, area.top - 12.0], names.iter().copied());
}

fn learning(canvas: &mut Canvas, area: Area, history: &[Checkpoint]) {
    if history.is_empty() {
        return head(canvas, area, "The model has no record of its training", &[]);
    }
    let line = |error: fn(&Checkpoint) -> f32| Line {
        name: String::new(),
        points: (history.iter())
            .map(|at| ([at.step as f64, error(at).into()], String::new()))
            .collect(),
    };
    let lines = [line(|at| at.training_error), line(|at| at.validation_error)];
    let names = ["training", "validation"];
    head(canvas, area, "Loss while training", &names);
    log_log::draw(canvas, area, ["step", "mean relative error"], &lines);
}

fn against_truth(canvas: &mut Canvas, area: Area, trials: &[Trial]) {
    let point = |trial: &Trial| [trial.truth, trial.estimate.value].map(f64::from);
    let span = Span::around(trials.iter().flat_map(point));
    let (x, y) = (span, span);
    let axes = Axes { area, x, y };
    let names = ["in the likely range", "outside"];
    head(canvas, area, "Estimate against truth", &names);
    axes.draw(canvas, ["exact distance", "estimate"]);
    let diagonal = [[area.left, area.bottom()], [area.right(), area.top]];
    canvas.line(diagonal, MUTED, 1.0);
    let shown = trials.iter().step_by(trials.len().div_ceil(4000));
    for (covered, colour) in [true, false].into_iter().zip(SERIES) {
        let some = shown.clone().filter(|trial| trial.is_covered() == covered);
        canvas.dots(some.map(|trial| axes.place(point(trial))), 2.5, colour, 0.7);
    }
}

/// The error in bins of `key` that hold as many pairs each.
fn binned(
    canvas: &mut Canvas,
    area: Area,
    names: [&str; 2],
    trials: &[Trial],
    key: fn(&Trial) -> f64,
) {
    let mut sorted = Vec::from_iter(trials.iter().map(|trial| (key(trial), trial.error())));
    // Ties stay in an order that has nothing to do with their errors.
    let low_bits = |error: f32| error.to_bits() as u8;
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0).then(low_bits(a.1).cmp(&low_bits(b.1))));
    let bin = |bin: &[(f64, f32)]| {
        let (keys, errors): (Vec<f64>, Vec<f32>) = bin.iter().copied().unzip();
        let mean = errors.iter().sum::<f32>() / bin.len() as f32;
        let within = quantile(errors, 0.95);
        [keys[keys.len() / 2], mean.into(), within.into()]
    };
    let bins = Vec::from_iter(sorted.chunks(sorted.len().div_ceil(BINS)).map(bin));
    let x = Span::around(bins.iter().map(|bin| bin[0]));
    let x = x.with_width(x.width().max(0.2 * x.high));
    let errors = Span::around(bins.iter().flat_map(|bin| [0.0, bin[1], bin[2]]));
    let y = Span::new(0.0, errors.high);
    let axes = Axes { area, x, y };
    head(canvas, area, names[0], &["mean", "95% are within"]);
    axes.draw(canvas, [names[1], "relative error"]);
    for (part, colour) in [1, 2].into_iter().zip(SERIES) {
        let places = bins.iter().map(|bin| axes.place([bin[0], bin[part]]));
        canvas.series(places, colour);
    }
}

fn worst(canvas: &mut Canvas, area: Area, miss: &Miss) {
    let view = &views(miss.clouds.each_ref())[0];
    let axes = view.axes(area);
    let [exact, estimate] =
        [miss.trial.truth, miss.trial.estimate.value].map(|x| rounded(x.into(), 3));
    let heading = format!("A worst pair: {estimate} for {exact}");
    canvas.text([area.left, area.top - 46.0], &heading, Font::LABEL);
    axes.draw(canvas, view.axis_names);
    for (side, colour) in SERIES.into_iter().enumerate().take(2) {
        let y = area.top - 28.0 + 16.0 * side as f64;
        canvas.dots([[area.left + 4.0, y]], 9.0, colour, 1.0);
        let name = Font::TICK.fit(&miss.names[side], PANEL);
        canvas.text([area.left + 15.0, y], &name, Font::TICK);
        let places = view.points[side].iter().map(|&point| axes.place(point));
        canvas.dots(places, 4.0, colour, 0.75);
    }
}
