//! Every emulated core gives the host's ProductNet answers.

use anyhow::Result;
use cloudgap::cloud::Narrowed;
use cloudgap::model::ModelFile;
use cloudgap::network::{FixedFrame, Precision, Widths};
use cloudgap_tests::emulator::{Core, Input};
use cloudgap_tests::generated;

/// Models whose layers end at every place in the kernels' unrolled loops and padded groups.
fn models(precision: Precision) -> Result<Vec<ModelFile>> {
    let model = |width: usize| {
        let dims = 1 + width % 7;
        let widths = Widths {
            encoder: [width, 70 - width, 1 + width / 2][..3 - width / 6 % 3].to_vec(),
            trunk: vec![width],
            embedding: 1 + width % 19,
            context: 1 + width % 5,
            head: vec![width + 2],
        };
        let mut network = generated::network(dims, &widths);
        network.frame = width.is_multiple_of(3).then(|| FixedFrame {
            centre: vec![0.1; dims],
            scale: 0.2,
        });
        if width.is_multiple_of(2) {
            // Ranges that are set for far smaller inputs make the quantised features saturate.
            network.encoder[0].biases.fill(0.0);
            network.typical_points = vec![0.01; dims];
        }
        network.export(precision, None)
    };
    let step = if precision == Precision::I16 { 1 } else { 5 };
    Ok((1..=35)
        .step_by(step)
        .map(model)
        .collect::<cloudgap::Result<_>>()?)
}

fn clouds(dims: usize) -> Vec<Narrowed> {
    // Every tail of a tile, with and without weights.
    let tails = (1..=7).flat_map(|points| [false, true].map(|weighted| (points, weighted)));
    let mut clouds: Vec<_> = [(50, false)]
        .into_iter()
        .chain(tails)
        .map(|(points, weighted)| generated::cloud(points as u64, points, dims, weighted))
        .collect();

    let mut outliers = generated::cloud(8, 100, dims, false);
    outliers.coordinates[dims] = 1e9;
    outliers.coordinates[2 * dims] = -1e4;
    outliers.coordinates[3 * dims] = f32::NAN;
    let mut lopsided = generated::cloud(9, 5, dims, false);
    lopsided.weights = Some(vec![0.0, 1e30, 1e29, 1e-30, 3e30]);
    let mut stuck = generated::cloud(10, 4, dims, false);
    stuck.coordinates.fill(3.0);
    clouds.extend([outliers, lopsided, stuck]);
    clouds
}

fn compare_cores(precision: Precision) -> Result<()> {
    let models = models(precision)?;
    let (mut input, mut expected) = (Input::default(), Vec::new());
    input.value(models.len() as u32);
    for (index, model) in models.iter().enumerate() {
        let net = model.productnet()?;
        let mut workspace = vec![0; net.shape().workspace_words()];
        let mut clouds = clouds(net.shape().dims);
        if index < 2 {
            // Long enough for the running sums to be moved to the totals several times.
            clouds.push(generated::cloud(11, 2000, net.shape().dims, index == 1));
        }
        input.slice(model.bytes()).value(clouds.len() as u32);
        let first = net.sketch(clouds[0].view()?, &mut workspace)?;
        for cloud in &clouds {
            input.cloud(cloud);
            let totals = net.pooled(cloud.view()?, &mut workspace)?.to_vec();
            let estimate = net.distance(&first, &net.sketch(cloud.view()?, &mut workspace)?)?;
            let answers = [estimate.value, estimate.bounds.lower, estimate.bounds.upper];
            expected.push((index, totals, answers));
        }
    }
    for core in Core::ALL {
        let mut output = core.run("productnet", &input)?;
        for (model, totals, answers) in &expected {
            let (their_totals, theirs) = (output.take::<i64>()?, output.take::<f32>()?);
            let place = format!("{}, model {model}", core.target);
            if precision == Precision::I16 {
                assert_eq!(
                    (&their_totals, &theirs[..]),
                    (totals, &answers[..]),
                    "{place}"
                );
            }
            for (theirs, ours) in theirs.iter().zip(answers) {
                assert!(
                    (theirs - ours).abs() <= 1e-4 * ours,
                    "{place}: {theirs} for {ours}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn the_assembly_matches_plain_loops_at_every_size_and_offset() -> Result<()> {
    for core in [Core::M4F, Core::M33] {
        let mut output = core.run("layers", &Input::default())?;
        let (wrong, counts) = (output.take::<u32>()?, output.take::<u32>()?);
        let place = format!("{}: layout, inputs, outputs, offset", core.target);
        assert!(wrong.is_empty(), "{place}: {wrong:?}");
        assert_eq!(counts[0], counts[1]);
    }
    Ok(())
}

#[test]
fn every_core_gives_the_hosts_bits_on_the_quantised_path() -> Result<()> {
    compare_cores(Precision::I16)
}

#[test]
fn every_core_is_close_to_the_host_on_the_float_path() -> Result<()> {
    compare_cores(Precision::F32)
}

#[test]
fn the_saturating_models_do_saturate() -> Result<()> {
    let mut saturated = 0;
    for model in models(Precision::I16)? {
        let net = model.productnet()?;
        let mut workspace = vec![0; net.shape().workspace_words()];
        // One point's totals are its features.
        let mut point = generated::cloud(1, 1, net.shape().dims, false);
        point.coordinates.fill(1e9);
        let features = net.pooled(point.view()?, &mut workspace)?;
        saturated += features
            .iter()
            .filter(|&&feature| feature == 32_767)
            .count();
    }
    assert!(saturated >= 10, "only {saturated} features saturate");
    Ok(())
}
