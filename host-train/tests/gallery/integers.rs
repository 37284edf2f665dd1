//! Sketches of `i16` points, against those of the same points as floats.

use cloudgap::Result;
use cloudgap::network::{FixedFrame, Network, Precision, Preset};
use cloudgap_core::kernel::Isa;
use cloudgap_core::productnet::Error;
use cloudgap_core::{Cloud, Metric};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

#[test]
fn integer_points_give_the_sketch_of_their_floats() -> Result<()> {
    let (rng, memory) = (
        &mut ChaCha8Rng::seed_from_u64(0),
        &mut vec![u64::MAX; 1 << 14],
    );
    for case in 0..24 {
        let (metric, dims) = (
            [Metric::W1, Metric::W2, Metric::Hausdorff][case % 3],
            1 + case % 5,
        );
        let mut network = Network::random(metric, dims, &Preset::Small.widths(), rng);
        network.frame = (case % 2 == 0).then(|| FixedFrame {
            centre: vec![0.5; dims],
            scale: 9.0,
        });
        let model = network.export(Precision::I16, None)?;
        let net = model.productnet()?;
        for (points, reach) in [(1, 9), (2, 32_767), (49, 3000), (13_000, 32_767)] {
            let levels: Vec<i16> = (0..points * dims)
                .map(|_| rng.random_range(-reach / 2..=reach))
                .collect();
            let floats: Vec<f32> = levels.iter().map(|&x| f32::from(x) * 0.001).collect();
            let integer = net.sketch_i16(&levels, 0.001, memory)?;
            assert_eq!(
                integer,
                net.on(Isa::PORTABLE).sketch_i16(&levels, 0.001, memory)?
            );
            let float = net.sketch(Cloud::from_flat(&floats, dims)?, memory)?;
            let sent = net.unpack(net.pack(&integer, &mut [0; 128])?)?;
            let gap = net.distance(&integer, &float)?;
            assert_eq!(
                (gap.bounds.lower, gap.bounds),
                (0.0, net.distance(&sent, &float)?.bounds)
            );
            assert!(
                gap.value < 1e-7 * f32::from(reach),
                "case {case}, {points} points: {gap:?}"
            );
            assert!((integer.novelty() - float.novelty()).abs() <= 2e-3 * float.novelty());
        }
    }
    Ok(())
}

#[test]
fn integer_points_need_a_quantised_model_and_a_unit() -> Result<()> {
    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    let network = Network::random(Metric::W1, 2, &Preset::Small.widths(), rng);
    for (precision, unit, error) in [
        (Precision::F32, 1.0, Error::NotQuantised),
        (Precision::I16, 0.0, Error::Unit),
    ] {
        let model = network.export(precision, None)?;
        assert_eq!(
            model
                .productnet()?
                .sketch_i16(&[1, 2], unit, &mut [0; 9999]),
            Err(error)
        );
    }
    Ok(())
}
