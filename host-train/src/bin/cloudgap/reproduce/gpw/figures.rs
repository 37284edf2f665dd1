//! The paper's figures, from the outcomes of every case.

use super::{ARCHES, Case, Outcome, PAPER_DIMS, PAPER_LATENT, Spread, Synthetic};
use cloudgap::plot::{Curve, Figure, Panel, curves};

const NAMES: [&str; 3] = ["default", "linear (SRW)", "Algorithm 1"];

/// Where a case lies on a figure's x axis, if it is in the figure.
type Place<'a> = &'a dyn Fn(Case) -> Option<usize>;

/// Each figure, with a name for its file. There must be an outcome.
pub fn figures(outcomes: &[Outcome]) -> [(&'static str, Figure); 4] {
    let each_arch = |place: Place, of: fn(&Outcome) -> Spread| -> Vec<Curve> {
        let curve = |(arch, name)| {
            let own = outcomes.iter().filter(|outcome| outcome.arch == arch);
            let point = |o: &Outcome| Some([place(o.case)? as f64, of(o).mean, of(o).deviation]);
            let points = own.filter_map(point).collect();
            Curve { name, points }
        };
        ARCHES.into_iter().zip(NAMES).map(curve).collect()
    };
    let by_latent = |data| {
        move |case: Case| (case.data == data && case.dims == PAPER_DIMS).then_some(case.latent)
    };
    let [clean, noisy] = [Synthetic::Gaussians, Synthetic::NoisyGaussians].map(by_latent);
    let by_dims = |case: Case| {
        (case.data == Synthetic::Gaussians && case.latent == PAPER_LATENT).then_some(case.dims)
    };
    let share = |outcome: &Outcome| outcome.share;

    let mut estimates = each_arch(&clean, |outcome| outcome.estimate);
    estimates.push(Curve {
        name: "true value",
        ..each_arch(&clean, |outcome| outcome.truth).remove(0)
    });
    let (runs, points) = (outcomes[0].runs, outcomes[0].case.points);
    let notes = format!("Rank-5 Gaussians of {points} points; mean and deviation of {runs} runs");
    let (latent, dims, kept) = ("latent dimension k", "dimension", "share of W2 squared");
    let with_noise = [
        ("Without noise, in 10-D", each_arch(&clean, share)),
        ("With standard normal noise", each_arch(&noisy, share)),
    ];

    let figure = |title, axes, panels: &[Panel]| curves(title, &notes, axes, panels);
    let (axes, panels) = ([latent, "W2 squared"], [("In 10-D", estimates)]);
    let latent_figure = figure("The estimate against k", axes, &panels);
    let noise_figure = figure("Robustness to noise", [latent, kept], &with_noise);
    let shares = [("At k = 5", each_arch(&by_dims, share))];
    let dims_figure = figure("Distance against dimension", [dims, kept], &shares);
    let times = [("At k = 5", each_arch(&by_dims, |outcome| outcome.seconds))];
    let time_axes = [dims, "CPU seconds to fit"];
    let time_figure = figure("Time against dimension", time_axes, &times);
    [
        ("gpw-1-latent.svg", latent_figure),
        ("gpw-2-noise.svg", noise_figure),
        ("gpw-3-dimension.svg", dims_figure),
        ("gpw-4-time.svg", time_figure),
    ]
}
