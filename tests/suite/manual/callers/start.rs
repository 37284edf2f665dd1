// A frame with nothing in it, three times, is a blind sensor.
let mut guard = start()?;
assert_eq!([(); 3].map(|()| is_alarmed(&mut guard, &mut [])), [false, false, true]);
