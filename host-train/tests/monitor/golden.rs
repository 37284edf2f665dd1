//! Files of format 1, which every later release must open with the same answers. Never remake them.
//!
//! Those here were calibrated on 40 frames of the square below, with up to 0.01 of noise on each
//! coordinate. `wall.cgm` has an origin, and tests/suite/exported watches a flat wall with it.

use cloudgap::Cloud;
use cloudgap::monitor::{self, Watcher};
use cloudgap_core::monitor::Cause;

/// Each file's threshold, and its distance to the square with its last corner moved.
const GOLDEN: [(&str, f32, f32); 3] = [
    ("exact", 0.014697424, 0.25311813),
    ("productnet", 0.025331382, 0.5319978),
    ("gpw", 0.0156652, 0.49714085),
];

#[test]
fn stored_monitors_give_their_answers() {
    for (name, threshold, distance) in GOLDEN {
        let path = format!(
            "{}/tests/monitor/golden/{name}.cgm",
            env!("CARGO_MANIFEST_DIR")
        );
        let file = monitor::load(path.as_ref()).unwrap();
        let monitor = file.monitor().unwrap();
        assert_eq!(monitor.noise().threshold, threshold, "{name}");
        assert_eq!(monitor.settings().recipe.range, Some([0.5, 9.0]));

        let square = |last: f64| {
            Cloud::new(
                2,
                vec![1.0, 1.0, 2.0, 1.0, 1.0, 2.0, 2.0, last, 50.0, 0.0],
                None,
            )
            .unwrap()
        };
        let frames = [2.0, 3.0, 3.0, 3.0].map(square);
        let readings = Watcher::new(monitor).unwrap().watch(&frames);
        let readings: Vec<_> = readings.into_iter().map(Result::unwrap).collect();
        let alarms: Vec<_> = readings
            .iter()
            .map(|reading| reading.verdict.alarm)
            .collect();
        assert_eq!(alarms, [None, None, None, Some(Cause::Change)], "{name}");
        let found = readings[3].verdict.gap.unwrap().distance;
        assert!((found / distance - 1.0).abs() < 1e-5, "{name}: {found}");
        assert_eq!(readings[3].change.unwrap().position, [2.0, 3.0, 0.0]);
    }
}
