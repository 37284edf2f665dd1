//! Epsilon scaling: how long to stay at each epsilon, and how far to go down.
//!
//! Only speed depends on the constants here. No bound does.

use super::sweep::Swept;
use crate::kernel::math;

/// The first epsilon, as a share of the duality gap for each unit of active mass.
const START: f32 = 0.4;

/// Where greedy matching misplaces less of the mass than this, most points stay with a twin.
const NEAR_COPY: f32 = 0.05;

/// The steepest and the gentlest step from one epsilon to the next.
const STEEPEST: f32 = 0.25;
const GENTLEST: f32 = 0.8;

/// A plan is worth rounding once epsilon is within this many times the gap that is allowed.
const PROOF_RATIO: f32 = 2.0;

/// Epsilon stays while repairing the marginals costs more than this share of the gap.
const REPAIR_SHARE: f32 = 0.4;

/// Kernel entries under 2 to minus this power are left out at first. More are kept where the
/// marginals are slow to converge, up to all that an `f32` sum can show.
const FIRST_CUT: f32 = 10.0;
pub const FULL_CUT: f32 = 36.0;

const MOST_MOMENTUM: f32 = 0.998;

/// Sweeps after which the plan is looked at, converged or not.
const PATIENCE: u32 = 100;

/// Sweeps after which an epsilon is left, converged or not. It makes every solve end.
const MOST_SWEEPS: u32 = 4000;

/// A kernel that goes stale this often at one epsilon is following a far, light outlier. Its
/// potential moves by about epsilon a sweep, so epsilon goes back up until it has arrived.
const CREEPING: u32 = 5;
const MOST_RETREATS: u32 = 6;

/// After a retreat, an epsilon has converged only once the kernel has stayed fresh for this long.
const CALM: u32 = 14;

/// Rounding alone leaves about this error in the marginals.
const LEAST_ERROR: f32 = 1e-6;

#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub epsilon: f32,
    /// Kernel entries under 2 to minus this power are left out.
    pub cut: f32,
    /// Whether the kernel must be built before the next sweep.
    pub needs_kernel: bool,
    least_epsilon: f32,
    /// The least epsilon that an `f32` resolves beside the potentials as they now are.
    resolution: f32,
    /// A typical cost between any two points.
    typical_cost: f32,
    /// The share of the mass that has to find its place. Between a scan and the same scan less a
    /// point it is tiny, and the gap and the errors that matter shrink with it. Epsilon does not.
    active: f32,
    /// The marginals' error at which this epsilon has converged.
    goal: f32,
    /// Their error in the last sweep.
    error: f32,
    /// Sweeps at this epsilon.
    sweeps: u32,
    /// The sweep at which to look at the plan, converged or not.
    review: u32,
    /// How often the kernel has gone stale at this epsilon, and the sweeps since it last did.
    drifts: u32,
    calm: u32,
    retreats: u32,
}

impl Schedule {
    /// The mass that has to find its place, where `share` must move and greedy matching has
    /// `misplaced` some.
    pub fn active_mass(share: f32, misplaced: f32) -> f32 {
        let is_near_copy = misplaced < NEAR_COPY * share;
        math::max(if is_near_copy { 2.0 * misplaced } else { share }, 1e-4)
    }

    /// Starts from potentials whose duality gap is `gap`.
    pub fn new(gap: f32, active: f32, typical_cost: f32, least_epsilon: f32) -> Self {
        let mut schedule = Self {
            epsilon: 0.0,
            cut: 0.0,
            needs_kernel: true,
            least_epsilon,
            resolution: 0.0,
            typical_cost,
            active,
            goal: 0.0,
            error: 0.0,
            sweeps: 0,
            review: 0,
            drifts: 0,
            calm: 0,
            retreats: 0,
        };
        schedule.cut = FIRST_CUT - libm::log2f(schedule.active);
        schedule.move_to(START * gap / schedule.active);
        schedule
    }

    fn move_to(&mut self, epsilon: f32) {
        self.epsilon = math::max(epsilon, math::max(self.least_epsilon, self.resolution));
        self.goal = math::max(0.4 * self.blur() * self.active, LEAST_ERROR);
        (self.needs_kernel, self.sweeps, self.review) = (true, 0, PATIENCE);
        (self.drifts, self.calm) = (0, 0);
    }

    /// About the share of the clouds' width that mass crosses in a sweep.
    fn blur(&self) -> f32 {
        math::sqrt(self.epsilon / self.typical_cost)
    }

    /// Notes that the kernel was built from potentials of this size.
    pub fn built(&mut self, size: f32) {
        self.needs_kernel = false;
        self.resolution = 4.0 * f32::EPSILON * size;
    }

    /// The best over-relaxation is 1 less a few times the root of the spectral gap, and that root
    /// goes as the blur. The longer an epsilon takes, the smaller its gap must be.
    pub fn momentum(&self) -> f32 {
        let shortfall = math::min(
            3.0 * self.blur() * math::sqrt(self.active),
            2.0 / (self.sweeps as f32 + 4.0),
        );
        math::min(1.0 - shortfall, MOST_MOMENTUM)
    }

    /// Counts a sweep. Returns whether it is time to move on, or to look at the plan.
    pub fn has_converged_after(&mut self, swept: Swept) -> bool {
        self.sweeps += 1;
        self.error = swept.error;
        self.needs_kernel = swept.drifted;
        self.drifts += u32::from(swept.drifted);
        self.calm = if swept.drifted { 0 } else { self.calm + 1 };
        let is_calm = self.calm > if self.retreats > 0 { CALM } else { 0 };
        (swept.error <= self.goal && is_calm) || self.sweeps >= self.review
    }

    /// Raises epsilon if a potential is creeping. Returns whether it did. Between near copies,
    /// all the mass that moves is light, and that would only lose ground.
    pub fn retreat(&mut self) -> bool {
        let is_creeping = self.drifts >= CREEPING && self.active > 2.0 * NEAR_COPY;
        let is_needed = is_creeping && self.retreats < MOST_RETREATS;
        if is_needed {
            self.retreats += 1;
            self.move_to(math::min(self.epsilon / STEEPEST, self.typical_cost));
        }
        is_needed
    }

    /// Whether a rounded plan might have a duality gap as small as `allowed`, or is needed to
    /// decide what comes next.
    pub fn is_worth_proving(&self, allowed: f32) -> bool {
        self.epsilon * self.active <= PROOF_RATIO * allowed
            || self.is_last()
            || self.error > self.goal
    }

    pub fn is_stalled(&self) -> bool {
        self.sweeps >= MOST_SWEEPS
    }

    /// Any other epsilon is followed by a whole step down, the least, or one of the few retreats,
    /// so the steps end.
    fn is_last(&self) -> bool {
        self.epsilon <= self.least_epsilon || GENTLEST * self.epsilon <= self.resolution
    }

    pub fn descend(&mut self) {
        self.move_to(STEEPEST * self.epsilon);
    }

    /// Goes after the larger part of a duality gap: the marginals' error, which cost `repair`, or
    /// else epsilon. Returns false if neither can be made smaller.
    pub fn revise(&mut self, gap: f32, repair: f32, allowed: f32) -> bool {
        let share = if self.is_last() { 0.01 } else { REPAIR_SHARE };
        if repair > share * gap && self.error > LEAST_ERROR && !self.is_stalled() {
            self.goal = math::max(0.4 * self.error, LEAST_ERROR);
            self.review = 2 * self.sweeps + PATIENCE;
            if self.sweeps >= PATIENCE {
                self.cut = math::min(self.cut + 2.0, FULL_CUT);
                self.needs_kernel = true;
            }
        } else if self.is_last() {
            return false;
        } else {
            let (goal, step) = (self.goal, GENTLEST * allowed / gap);
            self.move_to(self.epsilon * math::min(math::max(step, STEEPEST), GENTLEST));
            self.goal = math::min(self.goal, goal);
        }
        true
    }
}
