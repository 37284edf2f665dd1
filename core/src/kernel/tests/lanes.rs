//! Each vector operation against [`Scalar`]'s, lane by lane, on ordinary values and extreme ones.

use crate::kernel::{Isa, Job, Lanes, Scalar, exp2};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

/// A whole number of every instruction set's vectors.
const LEN: usize = 4096;

struct Operands {
    /// From subnormal to huge, with ties.
    floats: [Vec<f32>; 2],
    /// Multiples of a half that fit an `i16`.
    halves: [Vec<f32>; 2],
    ints: [Vec<i32>; 3],
}

/// Each operation's name and the bits of its results.
impl Job for &Operands {
    type Output = Vec<(&'static str, Vec<i32>)>;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> Self::Output {
        let mut results = Vec::new();
        for at in (0..LEN).step_by(L::WIDTH) {
            let [a, b] = self.floats.each_ref().map(|all| lanes.load(&all[at..]));
            let [c, d] = self.halves.each_ref().map(|all| lanes.load(&all[at..]));
            let [i, j, k] = self.ints.each_ref().map(|all| lanes.load_ints(&all[at..]));
            let bits = |floats| {
                let mut values = [0.0; 16];
                lanes.store(floats, &mut values);
                lanes.load_ints(bytemuck::cast_slice(&values))
            };
            let under: [i32; 16] =
                core::array::from_fn(|lane| (lanes.below(a, b) >> lane & 1) as i32);
            let positive = [
                lanes.rectify(i, j),
                lanes.rectify(j, k),
                lanes.rectify(k, i),
            ];
            let [low, high] = lanes.add_halves([i, j], positive);
            let operations = [
                ("add", bits(a + b)),
                ("subtract", bits(a - b)),
                ("multiply", bits(a * b)),
                ("divide", bits(c / b)),
                // The product is exact, so fusing changes nothing.
                ("mul_add", bits(lanes.mul_add(c, lanes.splat(3.0), b))),
                ("max", bits(lanes.max(a, b))),
                ("min", bits(lanes.min(a, b))),
                (
                    "sqrt",
                    bits(lanes.sqrt(lanes.max(a, a * lanes.splat(-1.0)))),
                ),
                ("below", lanes.load_ints(&under)),
                ("shift_to_exponent", bits(lanes.shift_to_exponent(a))),
                ("dot", lanes.dot(i, j, self.ints[2][at / 16])),
                ("rectify", positive[0]),
                ("round", lanes.round(c, d)),
                ("add_halves, low", low),
                ("add_halves, high", high),
                ("to_floats", bits(lanes.to_floats(i))),
            ];
            if results.is_empty() {
                results.extend(operations.map(|(name, _)| (name, vec![0; LEN])));
            }
            for ((_, values), (_, to)) in operations.into_iter().zip(&mut results) {
                lanes.store_ints(values, &mut to[at..]);
            }

            let (floats, halves) = (
                &self.floats[0][at..][..L::WIDTH],
                &self.halves[0][at..][..L::WIDTH],
            );
            assert_eq!(
                lanes.least(a),
                floats.iter().copied().fold(f32::INFINITY, f32::min)
            );
            assert_eq!(lanes.sum(c), halves.iter().sum::<f32>());
            let mut powers = [0.0; 16];
            lanes.store(exp2(lanes, c * lanes.splat(1.0 / 300.0)), &mut powers);
            for (power, x) in powers.into_iter().zip(halves) {
                assert!((power / exp2(Scalar, x * (1.0 / 300.0)) - 1.0).abs() < 6e-7);
            }
        }
        results
    }
}

#[test]
fn every_operation_gives_the_portable_bits() {
    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    let mut float = || {
        let any = f32::from_bits(rng.random_range(1..f32::MAX.to_bits()));
        let size = *[any, any, rng.random_range(0.5..2.0), 1.0, 1e-45, f32::MAX]
            .choose(rng)
            .unwrap();
        if rng.random() { size } else { -size }
    };
    let floats = [(); 2].map(|()| (0..LEN).map(|_| float()).collect());
    let mut half = || rng.random_range(-65_536..=65_534) as f32 / 2.0;
    let halves = [(); 2].map(|()| (0..LEN).map(|_| half()).collect());
    let mut int = || {
        let edges = [
            i32::MIN,
            i32::MAX,
            -1,
            0,
            -0x7fff_8000,
            (32_768 << 14) - 1,
            32_768 << 14,
        ];
        *[
            rng.random(),
            rng.random::<i32>() >> 3,
            *edges.choose(rng).unwrap(),
        ]
        .choose(rng)
        .unwrap()
    };
    let ints = [(); 3].map(|()| (0..LEN).map(|_| int()).collect());
    let operands = Operands {
        floats,
        halves,
        ints,
    };
    let portable = Isa::PORTABLE.run(&operands);
    for isa in Isa::all() {
        for ((name, found), (_, expected)) in isa.run(&operands).iter().zip(&portable) {
            assert!(found == expected, "{name} on {}", isa.name());
        }
    }
}
