//! GPW on real sensors, against POT, and on the emulated cores.

use anyhow::Result;
use cloudgap::Cloud;
use cloudgap::compare::{Comparer, Method, Options};
use cloudgap::gpw::{self, Arch};
use cloudgap::model::ModelFile;
use cloudgap::pairs::Corpus;
use cloudgap::simulate::Synthetic;
use cloudgap::train::gpw::fit_pair;
use cloudgap_tests::emulator::{Core, Output};
use cloudgap_tests::gas::{self, Gas, Job};
use cloudgap_tests::peer::Peer;
use serde_json::json;

#[derive(serde::Deserialize)]
struct Reference {
    truths: Vec<f32>,
    spearman: Option<f32>,
}

/// POT's exact W2 between pairs of `clouds`, once each feature is divided by its deviation in
/// `sample`, and SciPy's rank correlation of those with `estimates`.
fn reference(
    sample: &Cloud,
    clouds: &[Cloud],
    pairs: &[[u32; 2]],
    estimates: &[f32],
) -> Result<Reference> {
    let rows = |cloud: &Cloud| json!(cloud.points().collect::<Vec<_>>());
    Peer::start("gpw_peer")?.ask(&json!({
        "sample": rows(sample),
        "clouds": clouds.iter().map(rows).collect::<Vec<_>>(),
        "pairs": pairs,
        "estimates": estimates,
    }))
}

fn rows(log: &Cloud, rows: impl Iterator<Item = usize>) -> Cloud {
    log.select(&rows.collect::<Vec<_>>())
}

/// Each pair's distance and bounds as `compare --model` gives them.
fn on_host(model: &ModelFile, windows: &[Cloud], pairs: &[[u32; 2]]) -> Result<Vec<[f32; 3]>> {
    let options = Options {
        model: Some(model.clone()),
        ..Options::default()
    };
    let comparer = Comparer::new(&options)?;
    let compare = |&[a, b]: &[u32; 2]| {
        let found = comparer.compare(&windows[a as usize], &windows[b as usize])?;
        Ok([found.distance, found.lower, found.upper])
    };
    pairs.iter().map(compare).collect()
}

/// The largest difference between a device's answers and the host's, over the host's distance.
fn worst(device: &mut Output, host: &[[f32; 3]]) -> Result<f32> {
    let mut worst = 0.0_f32;
    for host in host {
        for (found, wanted) in device.take::<f32>()?.into_iter().zip(host) {
            assert!(found.is_finite());
            worst = worst.max((found - wanted).abs() / host[0].max(*wanted));
        }
    }
    Ok(worst)
}

#[test]
fn a_map_from_early_batches_ranks_later_windows_on_a_cortex_m4() -> Result<()> {
    let Some(Gas { log, model, late }) = Gas::get() else {
        return Ok(());
    };
    let count = late.len() as u32;
    let pairs: Vec<_> = (0..count)
        .flat_map(|b| (0..b).map(move |a| [a, b]))
        .collect();
    let host = on_host(model, late, &pairs)?;
    let estimates: Vec<f32> = host.iter().map(|found| found[0]).collect();
    let early = rows(log, 0..51 * gas::READINGS);
    let Reference { truths, spearman } = reference(&early, late, &pairs, &estimates)?;
    let spearman = spearman.unwrap();
    for ([_, lower, upper], truth) in host.iter().zip(truths) {
        assert!((*lower..=*upper).contains(&truth));
    }
    let corpus = Corpus::unnamed(late.clone(), 0)?;
    let own = gpw::evaluate(model.gpw()?, &corpus, 2000, 0)?[0];
    assert!(spearman >= 0.9 && (own.spearman.unwrap() - spearman).abs() < 1e-4);

    let (pairs, host): (Vec<_>, Vec<_>) = pairs.into_iter().zip(host).step_by(13).unzip();
    let mut device = Core::M4F.run("gpw", &Job::default().input(model, late, &pairs))?;
    let (worst, ram) = (worst(&mut device, &host)?, device.stack + device.workspace);
    println!("Spearman {spearman}; the device is within {worst:.0e} of the host, in {ram} bytes");
    assert!(worst < 1e-4 && ram <= 16 * 1024);
    Ok(())
}

#[test]
fn the_default_keeps_more_than_the_linear_map_of_gas_batches_1_and_6() -> Result<()> {
    let Some(Gas { log, .. }) = Gas::get() else {
        return Ok(());
    };
    let (first, sixth) = (0..445, 3633..5933);
    let clouds = [rows(log, first.clone()), rows(log, sixth.clone())];
    let Reference { truths, .. } =
        reference(&rows(log, first.chain(sixth)), &clouds, &[[0, 1]], &[])?;
    let share = |arch| {
        let options = Options {
            method: Some(Method::Gpw),
            arch: Some(arch),
            latent: Some(4),
            standardise: true,
            ..Options::default()
        };
        let found = Comparer::new(&options)?.compare(&clouds[0], &clouds[1])?;
        anyhow::Ok((found.distance / truths[0]).powi(2))
    };
    let (default, linear, paper) = (
        share(Arch::Default)?,
        share(Arch::Linear)?,
        share(Arch::Paper)?,
    );
    println!("the default keeps {default}, the linear map {linear}, and Algorithm 1 {paper}");
    // An ascent in NumPy on POT's plans for the whole clouds reaches 0.891.
    assert!(paper < linear && 0.885 < linear && linear <= default && default <= 1.0);
    Ok(())
}

#[test]
fn every_core_gives_the_hosts_answers_for_every_family_and_both_solvers() -> Result<()> {
    let pair = Synthetic::Spheres.pair(20, 19, 0);
    let widen = |values: &[f32]| values.iter().map(|&x| x.into()).collect();
    let windows = pair
        .iter()
        .map(|cloud| Cloud::new(19, widen(&cloud.coordinates), None));
    let windows = windows.collect::<cloudgap::Result<Vec<_>>>()?;
    for arch in [Arch::Default, Arch::Linear, Arch::Paper] {
        let options = cloudgap::train::gpw::Options {
            arch,
            latent: Some(3),
            standardise: arch != Arch::Linear,
            ..Default::default()
        };
        let model = fit_pair(pair.each_ref(), &options)?.export()?;
        let host = on_host(&model, &windows, &[[0, 1]])?;
        for core in Core::ALL {
            for (by_sinkhorn, tolerance) in [(false, 1e-3), (true, 0.021)] {
                let job = Job {
                    by_sinkhorn,
                    ..Job::default()
                };
                let mut device = core.run("gpw", &job.input(&model, &windows, &[[0, 1]]))?;
                assert!(
                    worst(&mut device, &host)? < tolerance,
                    "{arch:?} on {core:?}"
                );
            }
        }
    }
    Ok(())
}
