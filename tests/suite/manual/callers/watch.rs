let reference = std::array::from_fn(|row| [row as f32 / 64.0; 128]);
watch(cloudgap_core::include_model!("../gas-map.cgm"), &reference, || [0.5; 128])?;
