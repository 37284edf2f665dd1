//! The table in docs/solvers.md that converts to POT's and GeomLoss's terms.

use anyhow::Result;
use cloudgap_core::Metric;
use cloudgap_core::transport::Stop;
use cloudgap_core::transport::sinkhorn::{self, Divergence, Gradients, Options};
use cloudgap_tests::peer::Peer;
use cloudgap_tests::{generated, real};
use serde_json::json;
use std::collections::BTreeMap;

const EPSILON: f32 = 0.1;

type Values = BTreeMap<String, f32>;

/// Holds the divergence's fields to the values that `theirs` gives for a request.
fn check(
    task: &str,
    tolerance: f32,
    mut theirs: impl FnMut(Metric, &serde_json::Value) -> Result<Values>,
) -> Result<()> {
    let (a, b) = (
        generated::cloud(1, 30, 3, true),
        generated::cloud(2, 45, 3, false),
    );
    for (metric, power) in [(Metric::W1, 1), (Metric::W2, 2)] {
        let options = Options {
            epsilon: Some(EPSILON),
            ..Options::new(metric)
        };
        let mut memory = vec![0; sinkhorn::fast_divergence_words(30, 45, 3)];
        let (stop, none) = (Stop::at(1e-5), Gradients::default());
        let Divergence {
            value,
            entropic_cost,
            transport_cost,
            ..
        } = sinkhorn::divergence(a.view()?, b.view()?, options, stop, none, &mut memory)?;
        let ours = BTreeMap::from([
            ("value", value),
            ("entropic_cost", entropic_cost),
            ("transport_cost", transport_cost),
        ]);
        let (a, b) = (real::to_json(&a), real::to_json(&b));
        let request = json!({ "task": task, "a": a, "b": b, "power": power, "epsilon": EPSILON });
        let theirs = theirs(metric, &request)?;
        assert_eq!(theirs.len(), 2);
        for (name, theirs) in theirs {
            let ours = ours[name.as_str()];
            assert!(
                (ours / theirs - 1.0).abs() < tolerance,
                "{metric:?} {name}: {ours} against {task}'s {theirs}"
            );
        }
    }
    Ok(())
}

#[test]
fn results_convert_to_those_of_pot() -> Result<()> {
    let mut peer = Peer::start("sinkhorn_peer")?;
    check("POT", 1e-4, |_, request| peer.ask(request))
}

/// GeomLoss needs PyTorch, which is too large to install for every test run. These are the
/// replies of version 0.3.1 to the test below.
#[test]
fn results_convert_to_those_recorded_from_geomloss() -> Result<()> {
    check("GeomLoss", 1e-3, |metric, _| {
        let (value, entropic_cost) = if metric == Metric::W1 {
            (0.337_511_54, 0.659_976_6)
        } else {
            (0.208_109_56, 0.451_967_48)
        };
        Ok(Values::from([
            ("value".into(), value),
            ("entropic_cost".into(), entropic_cost),
        ]))
    })
}

#[test]
#[ignore = "needs GeomLoss, which tests/run bench installs"]
fn results_convert_to_those_of_geomloss() -> Result<()> {
    let mut peer = Peer::start("sinkhorn_peer")?;
    check("GeomLoss", 1e-3, |_, request| peer.ask(request))
}
