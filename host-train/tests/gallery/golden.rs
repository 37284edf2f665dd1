//! How core/tests/gallery/golden.cgg was made.

use cloudgap::Cloud;
use cloudgap::Result;
use cloudgap::gallery::Draft;
use cloudgap::network::{Network, Precision, Widths};
use cloudgap_core::{Metric, gallery::Settings};
use rand::{SeedableRng, rngs::ChaCha8Rng};

#[test]
#[ignore = "it replaces the golden file, which a released format must keep"]
fn write_the_golden_file() -> Result<()> {
    let widths = Widths {
        encoder: vec![6, 8],
        trunk: vec![8],
        embedding: 6,
        context: 2,
        head: vec![8],
    };
    let network = Network::random(Metric::W1, 2, &widths, &mut ChaCha8Rng::seed_from_u64(0));
    let mut settings = Settings {
        threshold: Some(3.0),
        ..Settings::new(2, Metric::W1)
    };
    (settings.recipe.range, settings.recipe.points) = (Some([0.0, 50.0]), 16.try_into().ok());
    let rectangle = |index: u32| {
        let (left, right) = (index.into(), 1.0 + 1.25 * f64::from(index));
        let weights = (index == 5).then(|| vec![1.0, 2.0, 3.0, 4.0]);
        Cloud::new(
            2,
            vec![left, 0.0, right, 0.0, right, 1.0, left, 1.0],
            weights,
        )
    };
    let model = network.export(Precision::I16, None)?;
    let mut draft = Draft::new(settings, Some(model), &rectangle(0)?)?;
    for index in 0..6 {
        draft.add(&format!("né {index}"), &rectangle(index)?)?;
    }
    let mut removal = vec![4 << 24 | 4, (4_u32 << 24 | 4).wrapping_mul(0x9E37_79B1), 1];
    removal.push(crc32fast::hash(bytemuck::cast_slice(&removal)));
    let bytes = [draft.finish()?.bytes(), bytemuck::cast_slice(&removal)].concat();
    Ok(std::fs::write("../core/tests/gallery/golden.cgg", bytes)?)
}
