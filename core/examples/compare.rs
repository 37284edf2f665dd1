//! Compares two clouds by each metric, and finds the rotation between them.

use cloudgap_core::align::{Solve, yaw};
use cloudgap_core::method::{Distance, Method};
use cloudgap_core::prepare::{Points, Pose};
use cloudgap_core::{Cloud, Metric, Workspace};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut workspace = Workspace::<2048>::new();
    let room = [[0.5, 0.5], [4.0, 0.5], [4.0, 3.0], [0.5, 5.0]];

    // One of four points moves by 1.
    let changed = [[0.5, 0.5], [4.0, 0.5], [4.0, 4.0], [0.5, 5.0]];
    let pair = [Cloud::new(&room)?, Cloud::new(&changed)?];
    for (metric, expected) in [
        (Metric::W1, 0.25),
        (Metric::W2, 0.5),
        (Metric::Hausdorff, 1.0),
    ] {
        let method = Method::of(metric, 1.0);
        let solution = method.solve(pair, method.stop(), None, &mut workspace)?;
        println!("{metric}: {}", solution.distance);
        assert!((solution.bounds.lower..=solution.bounds.upper).contains(&expected));
        assert!((solution.distance - expected).abs() < 1e-4);
    }

    // Rotate the room by 0.7 radians, and find the pose that undoes that.
    let mut buffer = room;
    let mut scan = Points::new(&mut buffer)?;
    scan.transform(&Pose::planar(0.0, 0.0, 0.7))?;
    let (from, to) = (scan.cloud()?, Cloud::new(&room)?);
    let found = yaw::align(
        from,
        to,
        Metric::W2,
        yaw::TURNS,
        &Solve::EXACT,
        &mut workspace,
    )?;
    println!("yaw: {}", found.yaw);
    scan.transform(&found.pose())?;
    let mut pairs = scan.coordinates().iter().zip(room.as_flattened());
    assert!(pairs.all(|(found, expected)| (found - expected).abs() < 1e-3));
    Ok(())
}
