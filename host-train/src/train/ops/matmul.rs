//! A matrix product for the small shapes of training, where packing would cost more than it saves.

use cloudgap_core::kernel::{Isa, Job, Lanes, Scalar};

/// A matrix in a slice, whose rows and columns may have any stride.
#[derive(Clone, Copy)]
pub struct View<'a> {
    values: &'a [f32],
    rows: usize,
    row_stride: usize,
    column_stride: usize,
}

impl<'a> View<'a> {
    /// A row-major matrix.
    pub fn new(values: &'a [f32], columns: usize) -> Self {
        Self {
            values,
            rows: values.len() / columns,
            row_stride: columns,
            column_stride: 1,
        }
    }

    /// The transpose of a row-major matrix.
    pub fn transposed(values: &'a [f32], columns: usize) -> Self {
        Self {
            values,
            rows: columns,
            row_stride: 1,
            column_stride: columns,
        }
    }
}

/// The transpose of a row-major matrix, as a row-major matrix.
pub fn transpose(values: &[f32], columns: usize) -> Vec<f32> {
    let mut transposed = Vec::with_capacity(values.len());
    (0..columns)
        .for_each(|column| transposed.extend(values.chunks_exact(columns).map(|row| row[column])));
    transposed
}

/// The dot product, in 16 partial sums so that the compiler can vectorise it.
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let mut sums = [0.0; 16];
    for (a, b) in a.chunks(16).zip(b.chunks(16)) {
        for ((sum, a), b) in sums.iter_mut().zip(a).zip(b) {
            *sum += a * b;
        }
    }
    sums.iter().sum()
}

/// `a * b`, where `b` is row-major with `columns` columns.
pub fn product(a: View, b: &[f32], columns: usize) -> Vec<f32> {
    let mut c = vec![0.0; a.rows * columns];
    multiply(a, b, &mut c, columns);
    c
}

/// [`add_product`] on the best instruction set.
pub fn multiply(a: View, b: &[f32], c: &mut [f32], columns: usize) {
    Isa::best().run(Multiply(a, b, c, columns));
}

struct Multiply<'a>(View<'a>, &'a [f32], &'a mut [f32], usize);

impl Job for Multiply<'_> {
    type Output = ();
    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        add_product(lanes, self.0, self.1, self.2, self.3);
    }
}

/// `c += a * b`, where `b` and `c` are row-major with `columns` columns.
#[inline(always)]
pub fn add_product<L: Lanes>(lanes: L, a: View, b: &[f32], c: &mut [f32], columns: usize) {
    let mut column = 0;
    while column < columns {
        // The widest strip that fits. Four vectors by four rows need AVX-512's registers.
        let (left, widest) = (columns - column, if L::WIDTH == 16 { 4 } else { 2 });
        let vectors = match left.div_ceil(L::WIDTH) {
            _ if left < L::WIDTH => 0,
            // A part of a vector needs a whole one beside it.
            vectors if vectors == widest + 1 && left % L::WIDTH > 0 => widest - 1,
            vectors => vectors.min(widest),
        };
        column += match vectors {
            4 if L::WIDTH == 16 => strip::<L, 4, 4>(lanes, a, b, c, columns, column),
            3 if L::WIDTH == 16 => strip::<L, 3, 6>(lanes, a, b, c, columns, column),
            2.. => strip::<L, 2, 6>(lanes, a, b, c, columns, column),
            1 => strip::<L, 1, 8>(lanes, a, b, c, columns, column),
            0 => strip::<Scalar, 1, 8>(Scalar, a, b, c, columns, column),
        };
    }
}

/// Computes `VECTORS` vectors of columns from `column` on, and returns the number of columns done.
/// If the matrix ends sooner, the last vector overlaps the one before it.
#[inline(always)]
fn strip<L: Lanes, const VECTORS: usize, const ROWS: usize>(
    lanes: L,
    a: View,
    b: &[f32],
    c: &mut [f32],
    columns: usize,
    column: usize,
) -> usize {
    let width = (VECTORS * L::WIDTH).min(columns - column);
    assert!(width >= L::WIDTH && width >= (VECTORS - 1) * L::WIDTH);
    for first in (0..a.rows).step_by(ROWS) {
        // Rows past the end repeat the last one, and are not stored.
        let rows: [&[f32]; ROWS] =
            std::array::from_fn(|row| &a.values[(first + row).min(a.rows - 1) * a.row_stride..]);
        let len = rows[ROWS - 1].len();
        let rows = rows.map(|row| &row[..len]);
        let mut sums = [[lanes.splat(0.0); VECTORS]; ROWS];
        let places = (0..len).step_by(a.column_stride);
        for (b, at) in b.chunks_exact(columns).zip(places) {
            let vectors = load::<L, VECTORS>(lanes, &b[column..][..width]);
            for (sums, row) in sums.iter_mut().zip(rows) {
                let a = lanes.splat(row[at]);
                for (sum, b) in sums.iter_mut().zip(vectors) {
                    *sum = lanes.mul_add(a, b, *sum);
                }
            }
        }
        for (row, sums) in sums.into_iter().enumerate() {
            if first + row < a.rows {
                let c = &mut c[(first + row) * columns + column..][..width];
                let before = load::<L, VECTORS>(lanes, c);
                for (vector, (before, sum)) in before.into_iter().zip(sums).enumerate() {
                    lanes.store(before + sum, &mut c[start::<L, VECTORS>(vector, width)..]);
                }
            }
        }
    }
    width
}

#[inline(always)]
fn start<L: Lanes, const VECTORS: usize>(vector: usize, width: usize) -> usize {
    match vector + 1 < VECTORS {
        true => vector * L::WIDTH,
        false => width - L::WIDTH,
    }
}

#[inline(always)]
fn load<L: Lanes, const VECTORS: usize>(lanes: L, row: &[f32]) -> [L::Floats; VECTORS] {
    let mut vectors = [lanes.splat(0.0); VECTORS];
    for (index, vector) in vectors.iter_mut().enumerate() {
        *vector = lanes.load(&row[start::<L, VECTORS>(index, row.len())..]);
    }
    vectors
}

#[test]
fn every_width_adds_the_exact_product_on_every_instruction_set() {
    let values = |len: usize, seed| (0..len).map(|at| (at * seed % 13) as f32 - 6.0).collect();
    for (isa, columns) in Isa::all().flat_map(|isa| (1..150).map(move |columns| (isa, columns))) {
        let (rows, inner) = (1 + columns % 11, 1 + columns % 7);
        let (a, b): (Vec<f32>, Vec<f32>) = (values(rows * inner, 5), values(inner * columns, 7));
        let mut c = vec![1.0; rows * columns];
        isa.run(Multiply(View::new(&a, inner), &b, &mut c, columns));
        for (at, &found) in c.iter().enumerate() {
            let term = |k: usize| a[at / columns * inner + k] * b[k * columns + at % columns];
            assert_eq!(found, 1.0 + (0..inner).map(term).sum::<f32>());
        }
    }
}
