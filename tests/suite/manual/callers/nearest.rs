// The first nut, some way off, and sampled more densely.
let mut scan = cloudgap_tests::generated::cloud(2, 400, 3, false).coordinates;
scan.iter_mut().for_each(|coordinate| *coordinate += 5.0);
let place = nearest(scan.as_chunks_mut().0, &mut parts::Workspace::new())?;
assert!(matches!(place, Place::Known("nut")));
