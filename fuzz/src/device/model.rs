//! ProductNet and GPW models, on each instruction set.

use crate::assert_within;
use cloudgap_core::kernel::{Isa, dense::Stack};
use cloudgap_core::productnet::Stream;
use cloudgap_core::transport::{Stop, exact, sinkhorn};
use cloudgap_core::{Cloud, Gpw, ProductNet};
use cloudgap_fuzz::{Target, golden, networks, noise, random_seeds};

pub const TARGET: Target = Target {
    name: "model",
    seeds,
    run,
};

const POINTS: usize = 5;
const WEIGHTS: [f32; POINTS] = [1.0, 0.0, 1e-6, 3.0, 2.0];

fn seeds() -> Vec<Vec<u8>> {
    let files = [
        "gpw/golden-1.cgm",
        "productnet/golden/v1-hausdorff-f32-fixed.cgm",
        "productnet/golden/v1-w1-i16-own.cgm",
    ];
    let stored = files.map(|file| golden(&format!("host-train/tests/{file}")));
    let built = random_seeds(150).map(|seed| networks::model(&seed).bytes().to_vec());
    random_seeds(150).chain(built).chain(stored).collect()
}

fn run(bytes: &[u8]) {
    let file = networks::model(bytes);
    let last = usize::from(bytes.last().copied().unwrap_or_default());
    let isa = Isa::all().nth(last % 3).unwrap_or(Isa::PORTABLE);
    let size = [1.0, 1.0, 1e-20, 1e4, 1e13][last / 3 % 5];
    let points = |dims, seed| -> Vec<f32> {
        let values = noise(seed).take(POINTS * dims);
        values.map(|value| value * size).collect()
    };
    if let Ok(net) = ProductNet::from_bytes(file.bytes()) {
        let dims = net.shape().dims;
        productnet(net.on(isa), &points(dims, 1), &points(dims, 2), size);
    }
    if let Ok(map) = Gpw::from_bytes(file.bytes()) {
        let dims = map.shape().dims;
        gpw(map.on(isa), &points(dims, 1), &points(dims, 2));
    }
}

fn clouds<'a>(a: &'a [f32], b: &'a [f32]) -> [Cloud<'a>; 2] {
    let [a, b] = [a, b].map(|values| Cloud::from_flat(values, values.len() / POINTS).unwrap());
    [a, b.with_weights(&WEIGHTS).unwrap()]
}

fn read_last_weights(stack: Stack) {
    for layer in stack.layers() {
        let [input, output] = [layer.form().inputs, layer.form().outputs].map(usize::from);
        assert!(layer.value(output - 1, Some(input - 1)).is_some());
    }
}

fn productnet(net: ProductNet, a: &[f32], b: &[f32], size: f32) {
    let shape = net.shape();
    let memory = &mut vec![u64::MAX; shape.workspace_words()];
    let room = || vec![0.0; shape.sketch_len];
    _ = net.self_test(memory);
    let stacks = net.cloud_layers().chain(net.pair_layers());
    stacks.chain([net.encoder()]).for_each(read_last_weights);

    let [home, here] = clouds(a, b).map(|cloud| net.sketch_in(room(), cloud, memory).unwrap());
    let integers: Vec<_> = b.iter().map(|x| (x / size * 32_767.0) as i16).collect();
    let counted = net.sketch_i16_in(room(), &integers, size / 32_767.0, memory);
    let packed = &mut vec![0; shape.packed_bytes()];
    let unpacked = net.unpack_in(room(), net.pack(&here, packed).unwrap());
    let memory = &mut vec![u64::MAX; shape.workspace_words() + Stream::extra_words(&shape)];
    let streamed = Stream::new(net, memory).and_then(|mut stream| {
        stream.add(a)?;
        stream.add(b)?;
        stream.remove(a)?;
        stream.sketch_in(room())
    });
    for other in [Ok(here), counted, unpacked, streamed].iter().flatten() {
        let estimate = net.distance(&home, other).unwrap();
        assert!(estimate.value >= 0.0, "{estimate:?}");
        assert_within(estimate.bounds, estimate.likely_low);
        assert_within(estimate.bounds, estimate.likely_high);
        assert!(estimate.likely_low <= estimate.likely_high, "{estimate:?}");
    }
}

fn gpw(map: Gpw, a: &[f32], b: &[f32]) {
    let shape = map.shape();
    let memory = &mut vec![u64::MAX; shape.workspace_words()];
    _ = map.self_test(memory);
    read_last_weights(map.layers());

    let [home, here] = &mut [(); 2].map(|_| vec![0.0; shape.storage_len(POINTS) + POINTS]);
    let mut window = map.window(home).unwrap();
    for reading in a.chunks(shape.dims) {
        _ = window.push(reading, memory);
    }
    let here = map.project(clouds(a, b)[1], here, memory);
    let (Ok(home), Ok(here)) = (window.projection(), here) else {
        return;
    };
    let memory = &mut vec![u64::MAX; exact::words(POINTS, POINTS, shape.latent)];
    let exact = map.exact(&home, &here, exact::OPTIMUM, memory);
    let memory = &mut vec![u64::MAX; sinkhorn::words(POINTS, POINTS, shape.latent)];
    let stop = Stop {
        max_iterations: 3,
        ..Stop::at(0.01)
    };
    // Weights that stretch distances void the proof, so the ends may cross.
    for solution in [exact, map.sinkhorn(&home, &here, stop, memory)] {
        let solution = solution.unwrap();
        assert!(solution.bounds.lower >= 0.0, "{solution:?}");
        assert!(solution.distance >= 0.0, "{solution:?}");
    }
}
