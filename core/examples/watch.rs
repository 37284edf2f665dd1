//! Learns a scene's noise on the device, and then raises an alarm when an object appears.

use cloudgap_core::monitor::{Cause, Method, Monitor, Settings, State, learn};
use cloudgap_core::{Metric, Workspace, model::Aligned, prepare::Points};

/// Stands in for a sensor: a wall 4 m away, with 1 cm of noise.
fn read(frame: usize) -> [[f32; 2]; 20] {
    let noise = |beam: usize| 0.01 * ((frame * 20 + beam) as f32 * 1.7).sin();
    core::array::from_fn(|beam| [0.2 * beam as f32, 4.0 + noise(beam)])
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut workspace, Aligned(file)) = (Workspace::<2048>::new(), &mut Aligned([0; 1024]));

    // The first frame is the reference. The next 200 show how far normal frames are from it.
    let settings = Settings::new(2, Metric::W1, Method::Exact);
    learn::begin(
        &settings,
        None,
        &mut Points::new(&mut read(0))?,
        file,
        &mut workspace,
    )?;
    let (draft, mut distances) = (Monitor::from_bytes(file)?, [0.0; 200]);
    for (frame, distance) in (1..).zip(&mut distances) {
        *distance = draft.sample(&mut Points::new(&mut read(frame))?, &mut workspace)?;
    }
    learn::finish(file, &distances)?;

    // An object appears in frame 210. The alarm takes three frames in a row.
    let (monitor, mut state) = (Monitor::from_bytes(file)?, State::new());
    for time in 201..=212 {
        let mut scan = read(time);
        if time >= 210 {
            scan[5][1] = 3.0;
        }
        let mut frame = Points::new(&mut scan)?;
        let verdict = monitor.watch(&mut state, &mut frame, &mut workspace)?;
        assert_eq!(verdict.alarm, (time == 212).then_some(Cause::Change));
        if verdict.alarm.is_some() {
            let [x, y, _] = monitor.locate(frame.cloud()?, &mut workspace)?.position;
            println!("frame {time}: a change at ({x}, {y})");
            assert_eq!([x, y], [1.0, 3.0]);
        }
    }
    Ok(())
}
