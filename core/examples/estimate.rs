//! Estimates a distance with a built-in network. A sketch stands in for its cloud, so the points
//! need not be kept.

use cloudgap_core::productnet::builtin;
use cloudgap_core::{Cloud, ProductNet, Workspace};

fn ring(radius: f32) -> [[f32; 2]; 100] {
    core::array::from_fn(|index| {
        let (sin, cos) = (index as f32 * core::f32::consts::TAU / 100.0).sin_cos();
        [radius * cos, radius * sin]
    })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut workspace = Workspace::<{ builtin::WORKSPACE_WORDS }>::new();
    let net = ProductNet::from_bytes(builtin::W1_2D)?;
    net.self_test(&mut workspace)?;

    let inner = net.sketch(Cloud::new(&ring(2.0))?, &mut workspace)?;
    let outer = net.sketch(Cloud::new(&ring(3.0))?, &mut workspace)?;
    let estimate = net.distance(&inner, &outer)?;
    println!("W1 is about {}", estimate.value);

    // Each point moves outwards by 1, so that is the true distance.
    assert!((estimate.bounds.lower..=estimate.bounds.upper).contains(&1.0));
    assert!((estimate.value - 1.0).abs() < 0.2);
    Ok(())
}
