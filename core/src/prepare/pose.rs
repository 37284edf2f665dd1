//! Rigid motions.

use super::{Error, F32x3, Points, Quaternion};

/// Where a sensor is: a rotation, then a translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    /// The rotation. It need not have length 1.
    pub rotation: Quaternion,
    /// The translation, in the points' unit.
    pub translation: F32x3,
}

impl Pose {
    /// A rotation by `yaw` radians from the x axis towards the y axis, then a move in that plane.
    pub fn planar(x: f32, y: f32, yaw: f32) -> Self {
        let (sin, cos) = sin_cos(0.5 * yaw);
        Self {
            rotation: Quaternion::new(cos, 0.0, 0.0, sin),
            translation: F32x3 { x, y, z: 0.0 },
        }
    }

    /// Each output axis's factors of x, y and z, and its offset. micromath's own rotation takes
    /// twice the operations for each point, and normalises by an approximate square root.
    fn matrix(&self) -> Option<[[f32; 4]; 3]> {
        let ([w, x, y, z], t) = (self.rotation.to_array(), self.translation);
        let length_squared = w * w + x * x + y * y + z * z;
        let s = 2.0 / length_squared;
        let [xx, yy, zz] = [s * x * x, s * y * y, s * z * z];
        let [xy, xz, yz] = [s * x * y, s * x * z, s * y * z];
        let [wx, wy, wz] = [s * w * x, s * w * y, s * w * z];
        let rows = [
            [1.0 - (yy + zz), xy - wz, xz + wy, t.x],
            [xy + wz, 1.0 - (xx + zz), yz - wx, t.y],
            [xz - wy, yz + wx, 1.0 - (xx + yy), t.z],
        ];
        let finite = rows.as_flattened().iter().all(|value| value.is_finite());
        (finite && length_squared.is_finite()).then_some(rows)
    }
}

impl Points<'_> {
    /// Moves the first three axes by `pose`. Points with fewer lie at z = 0, and stay there. Zeros
    /// that are missing returns become NaN.
    pub fn transform(&mut self, pose: &Pose) -> Result<(), Error> {
        self.mark_missing();
        self.transform_axes(pose, 3)
    }

    pub(super) fn transform_axes(&mut self, pose: &Pose, axes: usize) -> Result<(), Error> {
        let rows = pose.matrix().ok_or(Error::Pose)?;
        for point in self.coordinates.chunks_exact_mut(self.dims.get()) {
            let [x, y, z] = position(point, axes);
            for (value, row) in point.iter_mut().zip(&rows).take(axes) {
                *value = row[0] * x + row[1] * y + row[2] * z + row[3];
            }
        }
        Ok(())
    }
}

/// A point's first `axes` coordinates, then zeros.
#[inline(always)]
pub(super) fn position(point: &[f32], axes: usize) -> [f32; 3] {
    [0, 1, 2].map(|axis| match point.get(axis) {
        Some(&value) if axis < axes => value,
        _ => 0.0,
    })
}

/// The sine and cosine, within 2e-7 for angles of up to 1000 radians. libm's go through `f64`,
/// which is slow on a microcontroller, and micromath's are 0.002 off.
pub(crate) fn sin_cos(angle: f32) -> (f32, f32) {
    // A quarter turn in two parts, the first so short that its multiples are exact (Cody and Waite).
    const QUARTER: [f32; 2] = [1.570_312_5, 4.838_268e-4];
    let quarters = (angle * core::f32::consts::FRAC_2_PI + 0.5_f32.copysign(angle)) as i32;
    let x = angle - quarters as f32 * QUARTER[0] - quarters as f32 * QUARTER[1];
    // Taylor's series, whose first terms left out are under 3e-8 within an eighth of a turn.
    let series = |terms: [f32; 4]| terms.iter().fold(0.0, |sum, term| (sum + term) * (x * x));
    let sin = x + x * series([1.0 / 362_880.0, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0]);
    let cos = 1.0 + series([1.0 / 40_320.0, -1.0 / 720.0, 1.0 / 24.0, -0.5]);
    match quarters & 3 {
        0 => (sin, cos),
        1 => (cos, -sin),
        2 => (-sin, -cos),
        _ => (-cos, sin),
    }
}
