//! Monitors: opening, watching, locating and learning again.

use crate::assert_within;
use cloudgap_core::monitor::{Method, Monitor, State, learn};
use cloudgap_core::prepare::Points;
use cloudgap_fuzz::{Choices, Target, golden, random_seeds, stored};

pub const TARGET: Target = Target {
    name: "monitor",
    seeds,
    run,
};

fn seeds() -> Vec<Vec<u8>> {
    let built = random_seeds(250).map(|seed| stored::monitor(&seed).bytes().to_vec());
    let stored = ["exact", "gpw", "productnet"]
        .map(|name| golden(&format!("host-train/tests/monitor/golden/{name}.cgm")));
    random_seeds(250).chain(built).chain(stored).collect()
}

fn run(bytes: &[u8]) {
    let mut file = stored::monitor(bytes);
    let Ok(monitor) = Monitor::from_bytes(file.bytes()) else {
        return;
    };
    // The last bytes choose the frames. In a stored file, they are its checksum and its model.
    let tail: Vec<u8> = bytes.iter().rev().take(40).copied().collect();
    let (choices, state) = (&mut Choices::new(&tail), &mut State::new());
    for _ in 0..2 {
        watch(&monitor, state, choices);
    }
    let distances: Vec<_> = choices.points(20).iter().map(|x| x.abs()).collect();
    if let Ok(noise) = learn::finish(file.bytes_mut(), &distances) {
        assert_eq!(*Monitor::from_bytes(file.bytes()).unwrap().noise(), noise);
    }
}

fn watch(monitor: &Monitor, state: &mut State, choices: &mut Choices) -> Option<()> {
    let dims = Some(usize::from(monitor.settings().dims)).filter(|dims| *dims < 100)?;
    let mut points = choices.points(dims);
    let mut frame = Points::from_flat(&mut points, dims).unwrap();
    let sizes = monitor.sizes(frame.rows()).ok()?;
    let memory = &mut vec![u64::MAX; choices.pick(&[sizes.words(), sizes.fast_words()])];
    let verdict = monitor.watch(state, &mut frame, memory).ok()?;
    assert!((0.0..=1.5).contains(&verdict.drift), "{verdict:?}");
    let gap = verdict.gap?;
    match monitor.settings().method {
        Method::Exact | Method::Sinkhorn => assert_within(gap.bounds, gap.distance),
        // What a network stored about the reference is taken on trust.
        Method::ProductNet | Method::Gpw => assert!(gap.bounds.lower >= 0.0, "{gap:?}"),
    }
    let change = monitor.locate(frame.cloud().unwrap(), memory).unwrap();
    assert!(change.position.iter().all(|x| x.is_finite()), "{change:?}");
    None
}
