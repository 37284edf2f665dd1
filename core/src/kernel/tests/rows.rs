//! The kernels that run along a row, against the portable ones. Values are small whole numbers, so
//! every order of summing gives the same bits, and ties abound.

use super::guarded::{Guarded, OFFSETS, SPARE};
use crate::kernel::cost::GroundCost;
use crate::kernel::dense::{Layout, tile};
use crate::kernel::{Isa, Job, Lanes, cost, scan};
use bytemuck::Pod;

/// Past two steps of the widest loop, which takes two vectors at a time.
const MOST: usize = 65;

#[derive(Clone, Copy, Debug)]
struct Case {
    len: usize,
    offset: usize,
}

impl Case {
    fn value(self, seed: usize, place: usize) -> f32 {
        let mixed = ((seed * 31 + self.offset) * 1009 + place) as u32;
        (mixed.wrapping_mul(0x9e37_79b9) >> 27) as f32 - 16.0
    }

    /// `len` values between guards, at an offset that `seed` varies.
    fn place<T: Pod>(self, memory: &mut Vec<T>, seed: usize, len: usize) -> Guarded<'_, T> {
        memory.resize(len + SPARE, T::zeroed());
        Guarded::new(memory, (self.offset * (2 * seed + 1) + seed) % OFFSETS, len)
    }

    fn filled(self, memory: &mut Vec<f32>, seed: usize, len: usize) -> Guarded<'_, f32> {
        let mut values = self.place(memory, seed, len);
        (0..len).for_each(|place| values[place] = self.value(seed, place));
        values
    }
}

fn assert_agrees<J: Job<Output = Vec<f32>>>(job: fn(Case) -> J) {
    for case in (1..=MOST).flat_map(|len| (0..OFFSETS).map(move |offset| Case { len, offset })) {
        let portable = Isa::PORTABLE.run(job(case));
        for isa in Isa::all() {
            assert_eq!(isa.run(job(case)), portable, "{}, {case:?}", isa.name());
        }
    }
}

/// From four points to `len` others, and between two points of `len` dimensions.
struct Costs(Case);

impl Job for Costs {
    type Output = Vec<f32>;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> Vec<f32> {
        let (case, [a, b, c, d]) = (self.0, &mut [const { Vec::new() }; 4]);
        let (columns, mut found) = (cost::padded(case.len), Vec::new());
        for (dims, ground) in [
            (1, GroundCost::Euclidean),
            (2, GroundCost::Squared),
            (3, GroundCost::Euclidean),
            (4 + case.len % 5, GroundCost::Squared),
        ] {
            let (points, many) = (
                case.filled(a, 0, 4 * dims),
                case.filled(b, 1, case.len * dims),
            );
            let (mut tiles, mut costs) = (
                case.place(c, 2, columns * dims),
                case.place(d, 3, 4 * columns),
            );
            cost::fill_tiles::<L>(many.chunks(dims), dims, &mut tiles);
            cost::rows::<L, 4>(lanes, ground, &points, &tiles, &mut costs);
            found.extend_from_slice(&costs);
            cost::row(
                lanes,
                [GroundCost::Euclidean, GroundCost::Squared][ground as usize],
                &points[..dims],
                &tiles,
                &mut costs[3 * columns..],
            );
            found.extend_from_slice(&costs);
            assert!(tiles.is_intact() && costs.is_intact());
        }
        let (a, b) = (case.filled(a, 4, case.len), case.filled(b, 5, case.len));
        assert_eq!(
            cost::squared_along(lanes, &a, &b),
            cost::between(GroundCost::Squared, &a, &b)
        );
        found
    }
}

#[test]
fn costs_agree() {
    assert_agrees(Costs);
}

/// Along a row whose columns past `len` are priced out.
struct Scans(Case);

impl Job for Scans {
    type Output = Vec<f32>;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> Vec<f32> {
        let (case, [a, b, c]) = (self.0, &mut [const { Vec::new() }; 3]);
        let columns = cost::padded(case.len);
        let (costs, mut duals) = (case.filled(a, 0, columns), case.filled(b, 7, columns));
        duals[case.len..].fill(f32::INFINITY);
        let mut found = Vec::new();
        // The second time, the last column is the cheapest.
        for last in [duals[case.len - 1], -99.0] {
            duals[case.len - 1] = last;
            let least = scan::least(lanes, &costs, &duals);
            assert_eq!(scan::cheapest(lanes, &costs, &duals, least), None);
            let (column, sum) = scan::cheapest(lanes, &costs, &duals, f32::INFINITY).unwrap();
            assert_eq!([sum, costs[column] + duals[column]], [least; 2]);
            found.extend([least, column as f32]);
            scan::each_under(lanes, &costs, &duals, 1.0, |column| {
                found.push(column as f32)
            });
        }
        let mut floors = case.filled(c, 2, columns);
        scan::lower_floors(lanes, &costs, 3.0, &mut floors);
        assert!(floors.is_intact());
        [&found, &floors[..]].concat()
    }
}

#[test]
fn scans_agree() {
    assert_agrees(Scans);
}

/// The sums and the largest of `len` features, over as many tiles as 48 points fill.
struct Pools(Case);

impl Job for Pools {
    type Output = Vec<f32>;

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) -> Vec<f32> {
        let (case, width, mut found) = (self.0, tile::points::<L>(), Vec::new());
        let ([a, b], [c, d, e]) = (
            &mut [const { Vec::new() }; 2],
            &mut [const { Vec::new() }; 3],
        );
        for (layout, pack) in [(Layout::PointFloats, 1), (Layout::PointInts, 2)] {
            let rows = case.len.div_ceil(pack);
            let (mut raw, mut weights) =
                (case.place(a, 0, case.len * width), case.place(b, 1, width));
            let mut tile = case.place(c, 2, rows * width);
            let mut sums = case.place(d, 3, rows * pack * L::WIDTH);
            let (mut largest, mut totals) =
                (case.place(e, 4, rows * L::WIDTH), vec![0; rows * pack]);
            sums.fill(0);
            largest.fill(0);
            // Features are not negative, and some are clamped.
            let scaling = tile::Scaling {
                centre: &[-16.0; MOST][..case.len],
                gain: 500.0,
                limit: 15_000.0,
            };
            for first in (0..48).step_by(width) {
                (0..raw.len()).for_each(|at| raw[at] = case.value(at / width, first + at % width));
                (0..width).for_each(|lane| weights[lane] = ((first + lane) % 5) as f32);
                scaling.apply(lanes, layout, &raw, &mut tile);
                tile::keep_largest::<L>(layout, &tile, &mut largest);
                if layout.is_quantised() {
                    let weights: Vec<u32> = weights.iter().map(|&weight| weight as u32).collect();
                    tile::add_ints(lanes, &tile, &mut sums);
                    tile::add_weighted_ints::<L>(&tile, &weights, &mut totals);
                } else {
                    let sums = bytemuck::cast_slice_mut(&mut sums);
                    tile::add_floats(lanes, bytemuck::cast_slice(&tile), &weights, sums);
                }
            }
            assert!(tile.is_intact() && sums.is_intact() && largest.is_intact());

            let value = |word: i32, half: usize| match layout.is_quantised() {
                true => (word as u32 >> (16 * half) & 0xffff) as f32,
                false => f32::from_bits(word as u32),
            };
            let sum = |&word: &i32| {
                if pack == 2 {
                    word as f32
                } else {
                    value(word, 0)
                }
            };
            found.extend(
                sums.chunks(L::WIDTH)
                    .map(|lanes| lanes.iter().map(sum).sum::<f32>()),
            );
            for (lanes, half) in largest
                .chunks(L::WIDTH)
                .flat_map(|lanes| [(lanes, 0), (lanes, 1)])
            {
                found.push(
                    lanes
                        .iter()
                        .fold(0.0, |most, &word| value(word, half).max(most)),
                );
            }
            found.extend(totals.into_iter().map(|total| total as f32));
        }
        found
    }
}

#[test]
fn pools_agree() {
    assert_agrees(Pools);
}
