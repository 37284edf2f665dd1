let mut scan: [_; 180] = std::array::from_fn(|beam| [beam as f32 / 60.0, 2.0]);
locate(cloudgap_core::include_model!("../rooms.cgg"), &mut scan)?;
