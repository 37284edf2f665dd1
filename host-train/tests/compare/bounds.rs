//! What the numbers promise: bounds, thresholds, subsampling and map coordinates.

use crate::desk::*;
use cloudgap::Cloud;
use cloudgap::compare::{Comparer, Method, Metric, Options};
use cloudgap::network::FixedFrame;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

const MAP: [f64; 3] = [412_345.678, 5_527_515.847, 231.5];

/// On a line, the best plan between equal counts pairs the points in order.
fn sorted_distance(metric: Metric, a: &mut [f64], b: &mut [f64]) -> f64 {
    a.sort_by(f64::total_cmp);
    b.sort_by(f64::total_cmp);
    let power = if metric == Metric::W1 { 1.0 } else { 2.0 };
    let costs = a.iter().zip(&*b).map(|(a, b)| (a - b).abs().powf(power));
    (costs.sum::<f64>() / a.len() as f64).powf(1.0 / power)
}

#[test]
fn printed_bounds_and_verdicts_hold_at_any_place_and_scale() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    for seed in 0..1500 {
        let [place, size, change] =
            [-3.0..12.0, -4.0..4.0, -9.0..1.0].map(|powers| 10_f64.powf(rng.random_range(powers)));
        let count = rng.random_range(1..20);
        let mut a: Vec<f64> = random(seed, count)
            .iter()
            .map(|x| place + size * x)
            .collect();
        let steps: Vec<f64> = random(!seed, count)
            .iter()
            .map(|x| size * change * x)
            .collect();
        let mut b = shifted(&a, &steps);
        let clouds = [&a, &b].map(|values| Cloud::new(1, values.clone(), None).unwrap());
        let metric = [Metric::W1, Metric::W2][rng.random_range(0..2)];
        let truth = sorted_distance(metric, &mut a, &mut b);
        let methods = [
            Method::Auto,
            Method::Exact,
            Method::Sinkhorn,
            Method::Divergence,
        ];
        let options = Options {
            metric: Some(metric),
            method: Some(methods[rng.random_range(0..4)]),
            threshold: rng
                .random_bool(0.5)
                .then(|| truth * rng.random_range(0.9..1.1)),
            ..Options::default()
        };
        let result = Comparer::new(&options)
            .unwrap()
            .compare(&clouds[0], &clouds[1])
            .unwrap();
        assert_holds(
            &serde_json::to_string(&result).unwrap().parse().unwrap(),
            truth,
        );
        if let Some(verdict) = result.verdict.filter(|verdict| verdict.decided) {
            assert_eq!(verdict.changed, truth > verdict.threshold, "seed {seed}");
        }
    }
}

/// LAS 1.2 with point format 0, in millimetres from `MAP`.
fn las(points: &[[i32; 3]]) -> Vec<u8> {
    let mut file = vec![0; 227];
    let mut put = |at: usize, bytes: &[u8]| file[at..at + bytes.len()].copy_from_slice(bytes);
    put(0, b"LASF");
    put(24, &[1, 2]);
    put(94, &227_u16.to_le_bytes());
    put(96, &227_u32.to_le_bytes());
    put(105, &20_u16.to_le_bytes());
    put(107, &(points.len() as u32).to_le_bytes());
    put(131, [0.001_f64.to_le_bytes(); 3].as_flattened());
    put(155, MAP.map(f64::to_le_bytes).as_flattened());
    for point in points {
        file.extend(point.map(i32::to_le_bytes).as_flattened());
        file.extend([0; 8]);
    }
    file
}

#[test]
fn two_las_clouds_a_centimetre_apart_are_a_centimetre_apart() {
    let values = random(0, 1500);
    let millimetres = |point: &[f64]| [0, 1, 2].map(|axis| (point[axis] * 50_000.0) as i32);
    let a: Vec<[i32; 3]> = values.chunks(3).map(millimetres).collect();
    let b: Vec<[i32; 3]> = a.iter().map(|&[x, y, z]| [x + 6, y + 8, z]).collect();
    let desk = Desk::new();
    desk.write("a.las", las(&a));
    desk.write("b.las", las(&b));
    desk.models(3);
    for metric in ["w1", "w2"] {
        for method in ["auto", "exact", "productnet", "sinkhorn"] {
            let result = desk.json(&format!("compare a.las b.las {}", flags(metric, method)));
            assert_holds(&result, 0.01);
            assert_near(&result, 0.01, 0.02);
        }
    }
}

#[test]
fn a_fixed_frame_model_gives_the_same_answer_wherever_its_frame_is() {
    let estimates = [[0.0; 3], [5_000_000.0, 0.0, -4096.0]].map(|centre: [f32; 3]| {
        let [a, b] = [0, 1].map(|seed| shifted(&random(seed, 90), &centre.map(f64::from)));
        let desk = Desk::with_pair(3, &a, &b);
        let (centre, scale) = (centre.to_vec(), 1.0);
        desk.model("w1.cgm", Metric::W1, 3, Some(FixedFrame { centre, scale }));
        desk.compare("w1", "productnet", "")
    });
    assert_near(&estimates[1], number(&estimates[0], "distance"), 1e-4);
    let result = &estimates[0];
    let keys = ["lower", "likely_low", "distance", "likely_high", "upper"];
    assert!(keys.map(|key| number(result, key)).is_sorted(), "{result}");
    assert!(result["unfamiliar"].is_boolean());
}

#[test]
fn auto_proves_an_interval_for_clouds_too_large_to_solve_exactly() {
    let a = random(0, 2 * 17_000);
    let desk = Desk::with_pair(2, &a, &shifted(&random(1, a.len()), &[3.0, 4.0]));
    let result = desk.compare("w2", "auto", "");
    assert!(result["method"] == "multiscale" && result["converged"] == true);
    assert!(number(&result, "lower") > 0.98 * number(&result, "upper"));
    assert_near(&result, 5.0, 0.02);
    desk.refuses("compare a.csv b.csv --method exact", "use --method auto");
}
