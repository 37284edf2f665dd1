let flash = cloudgap_tests::flash::Flash::<4>::new(0xc_0000);
let scan = Cloud::new(&[[0.0, 0.0], [1.0, 0.0], [0.0, 2.0]])?;
assert_eq!(learn(flash, scan, &mut vec![0; 4096])?, 0);
