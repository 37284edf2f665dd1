//! Calibrating the prediction interval and the out-of-distribution threshold on labelled pairs.

use crate::error::Result;
use crate::eval::{Trial, quantile, sketches, trials};
use crate::network::{Network, Precision};
use crate::pairs::{Group, Labelled};
use cloudgap_core::ProductNet;
use cloudgap_core::memory::Word;
use rayon::prelude::*;

/// The fraction of pairs whose distance the prediction interval holds.
const COVERAGE: f64 = 0.95;

/// The fraction of the training clouds, and of the held-out ones, that count as in distribution.
const IN_DISTRIBUTION: f64 = 0.998;

/// The number of groups of each from which that threshold is set.
const GROUPS: usize = 2000;

/// Calibrates `network` as it will be exported.
pub fn calibrate(
    network: &mut Network,
    precision: Precision,
    training: &Labelled,
    pairs: &Labelled,
) -> Result<()> {
    // The held-out segments of a log show little of its variety, so the augmented training clouds
    // count too.
    let file = network.export(precision, None)?;
    let net = file.productnet()?;
    network.calibration.novelty_limit =
        novelty_limit(&net, training)?.max(novelty_limit(&net, pairs)?);

    let run = |network: &Network| trials(&network.export(precision, None)?.productnet()?, pairs);
    // The range is clamped to the bounds, so its coverage has no closed form.
    let (mut low, mut high) = (0.5_f32, 50.0_f32);
    for _ in 0..9 {
        network.calibration.spreads = (low * high).sqrt();
        let covered = run(network)?.into_iter().filter(Trial::is_covered).count();
        match covered as f64 >= COVERAGE * pairs.count() as f64 {
            true => high = network.calibration.spreads,
            false => low = network.calibration.spreads,
        }
    }
    network.calibration.spreads = high;
    Ok(())
}

fn novelty_limit(net: &ProductNet, groups: &Labelled) -> Result<f32> {
    let origin = groups.sampler.corpus.origin();
    let novelties = |workspace: &mut Vec<Word>, group: Group| {
        sketches(net, origin, &group, workspace).map(|both| both.map(|sketch| sketch.novelty()))
    };
    let novelties = groups.groups().take(GROUPS).map_init(Vec::new, novelties);
    let novelties = novelties.collect::<Result<Vec<_>, _>>()?;
    Ok(quantile(novelties.concat(), IN_DISTRIBUTION))
}
