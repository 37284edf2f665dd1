//! The plan `P_ij = u_i K_ij v_j`: its scalings, and the potentials that they are folded into.

use super::Options;
use super::gibbs::Gibbs;
use super::problem::Problem;
use super::statistics::Shift;
use crate::cloud::Cloud;
use crate::distance::GroundCost;
use crate::kernel::cost::padded;
use crate::kernel::math::{self, ROUNDOFF};
use crate::memory::{Arena, words_for};
use core::f32::consts::LN_2;

pub struct Scaling<'a, 'w> {
    pub problem: Problem<'a, 'w>,
    pub gibbs: Gibbs<'w>,
    pub u: &'w mut [f32],
    pub v: &'w mut [f32],
    /// Scratch, with a value for each column.
    pub sums: &'w mut [f32],
    /// Whether both sides are one cloud.
    pub symmetric: bool,
    /// Whether a sweep has set `u`, which is otherwise 0.
    pub scaled: bool,
}

/// The value of a pair of feasible potentials.
#[derive(Clone, Copy, Debug)]
pub struct Dual {
    /// At most the optimal value for the costs as they are computed.
    pub value: f32,
    /// The potentials' typical size, which sets how small an epsilon an `f32` resolves.
    pub size: f32,
}

impl<'a, 'w> Scaling<'a, 'w> {
    pub const fn words(rows: usize, columns: usize, dims: usize) -> usize {
        Problem::words(rows, columns, dims)
            .saturating_add(words_for::<f32>(rows))
            .saturating_add(words_for::<f32>(padded(columns)).saturating_mul(2))
            .saturating_add(Gibbs::words(rows, columns))
    }

    /// The further memory that caches the kernel, and the costs where that pays.
    pub const fn cache_words(rows: usize, columns: usize, dims: usize) -> usize {
        Gibbs::cache_words(rows, columns).saturating_add(Problem::matrix_words(rows, columns, dims))
    }

    /// The problem from `a` to `b`, or from `a` to itself. Takes all that is left of `arena`.
    pub fn new(
        a: Cloud<'a>,
        b: Option<Cloud<'a>>,
        options: Options,
        ground: GroundCost,
        mut arena: Arena<'w>,
    ) -> Self {
        let mut problem = Problem::new(a, b, options, ground, &mut arena);
        let (rows, padded_columns) = (problem.a.len(), padded(problem.b.len()));
        let (u, v, sums) = (
            arena.take(rows),
            arena.take(padded_columns),
            arena.take(padded_columns),
        );
        v.iter_mut()
            .zip(problem.b.shares)
            .for_each(|(v, share)| *v = *share);
        problem.keep_costs(&mut arena, Gibbs::words(rows, padded_columns));
        let gibbs = Gibbs::new(&problem, arena);
        Self {
            problem,
            gibbs,
            u,
            v,
            sums,
            symmetric: b.is_none(),
            scaled: false,
        }
    }

    /// Adds the potential of a translation, which for W2 is `2 (to - from) . y` exactly, if all
    /// the mass moves.
    pub fn add_shift(&mut self, Shift { from, to }: Shift) {
        let b = &self.problem.b;
        if self.problem.ground == GroundCost::Squared && b.spare == 0.0 {
            for (column, g) in self.gibbs.g.iter_mut().enumerate().take(b.len()) {
                let axes = b.coordinates(column).iter().zip(from.iter().zip(to));
                *g += axes
                    .map(|(y, (from, to))| 2.0 * (to - from) * (y - to))
                    .sum::<f32>();
            }
        }
    }

    /// Undoes the sweeps since the kernel was built.
    pub fn forget_sweeps(&mut self) {
        let columns = self.v.iter_mut().zip(self.problem.b.shares);
        columns.for_each(|(v, share)| *v = *share);
        self.u.fill(0.0);
        self.scaled = false;
    }

    /// Each column's whole potential, with its scaling folded in.
    pub fn potentials(&self) -> impl Iterator<Item = f32> {
        let b = &self.problem.b;
        let columns = self
            .gibbs
            .g
            .iter()
            .zip(&*self.v)
            .zip(b.shares)
            .take(b.len());
        columns.map(|((g, v), share)| g + self.gibbs.epsilon * libm::logf(v / share))
    }

    /// The entropic problem's dual objective, straight after a sweep. Every sweep raises it.
    pub fn dual_value(&self) -> f32 {
        let (Problem { a, b, .. }, epsilon) = (&self.problem, self.gibbs.epsilon);
        let rows = self.gibbs.f.iter().zip(&*self.u).zip(a.shares);
        let rows = rows.map(|((f, u), share)| share * (f + epsilon * libm::logf(u / share)));
        let masses = self.v.iter().zip(&*self.sums).map(|(v, sum)| v * sum);
        let columns = self.potentials().zip(masses).zip(b.shares);
        let columns = columns.map(|((g, mass), share)| share * g - epsilon * (mass - share));
        rows.chain(columns).map(f64::from).sum::<f64>() as f32
    }

    /// Folds `v` into `g`, and builds the kernel for `epsilon` and `cut`. Returns the value of the
    /// potentials' double c-transform.
    pub fn rebuild(&mut self, epsilon: f32, cut: f32) -> Dual {
        let b = &self.problem.b;
        let mut mean = 0.0;
        for (g, (v, share)) in self
            .gibbs
            .g
            .iter_mut()
            .zip(self.v.iter_mut().zip(b.shares))
            .take(b.len())
        {
            if *v != *share {
                *g += self.gibbs.epsilon * libm::logf(*v / share);
                *v = *share;
            }
            mean += *g * share;
        }
        mean /= 1.0 + b.spare as f32;
        // Centred potentials round the least. A symmetric problem fixes their offset itself.
        if !self.symmetric {
            self.gibbs
                .g
                .iter_mut()
                .take(b.len())
                .for_each(|g| *g -= mean);
        }
        // At the same epsilon `u` is carried over, since its overshoot is the iteration's momentum.
        let carries = self.scaled && epsilon == self.gibbs.epsilon && !self.symmetric;
        for (u, f) in self.u.iter_mut().zip(&*self.gibbs.f) {
            *u = if carries {
                f + mean + epsilon * libm::logf(*u)
            } else {
                0.0
            };
        }
        (self.gibbs.epsilon, self.gibbs.cut) = (epsilon, cut);
        self.gibbs.build(&self.problem, self.sums);
        for (u, f) in self.u.iter_mut().zip(&*self.gibbs.f).filter(|_| carries) {
            *u = libm::expf(math::min((*u - f) / epsilon, 40.0));
        }
        self.scaled = carries;

        // `sums` is `min_i (C_ij - f_i)` but for one rounding, so the pair is feasible but for that.
        let Problem { a, b, .. } = &self.problem;
        let size = a.total_size(self.gibbs.f) + b.total_size(self.sums);
        let value = (a.total(self.gibbs.f) + b.total(self.sums)) as f32;
        Dual {
            value: value - 2.0 * ROUNDOFF * (size + value.abs()),
            size,
        }
    }

    /// Straight after [`Scaling::rebuild`], raises the potential of any column that truncation
    /// has all but cut off, which sweeps would take long to do.
    pub fn reconnect(&mut self) {
        let limit = self.gibbs.cut * LN_2 * self.gibbs.epsilon;
        let mut raised = false;
        for (g, transform) in self
            .gibbs
            .g
            .iter_mut()
            .zip(&*self.sums)
            .take(self.problem.b.len())
        {
            if transform - *g > limit {
                *g = transform - 0.25 * limit;
                raised = true;
            }
        }
        if raised {
            self.gibbs.build(&self.problem, self.sums);
        }
    }
}
