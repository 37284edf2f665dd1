// Its loop never ends, so the sensor ends the program, well after a wall has come nearer.
let frames = std::cell::Cell::new(0);
guard(cloudgap_core::include_model!("../room.cgm"), || {
    let range = match frames.replace(frames.get() + 1) {
        ..5 => 3.0,
        5..20 => 2.0,
        _ => std::process::exit(0),
    };
    let angles = std::array::from_fn(|beam| 0.02 * beam as f32);
    angles.map(|angle| [range * angle.cos(), range * angle.sin()])
})?;
