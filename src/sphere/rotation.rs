//! Rotations, their ZYZ angles, and the two hands.

use std::f64::consts::{SQRT_2, TAU};

use nalgebra::{Matrix3, Quaternion, UnitQuaternion, Vector3};

/// A proper rotation of space.
pub type Rotation = UnitQuaternion<f64>;

/// The rotation `Rz(alpha) Ry(beta) Rz(gamma)`, in radians.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Zyz {
    /// The last turn, about z: 0 to 2π.
    pub alpha: f64,
    /// The tilt about y: 0 to π.
    pub beta: f64,
    /// The first turn, about z: 0 to 2π.
    pub gamma: f64,
}

impl Zyz {
    /// The angles of a rotation. Accurate at the poles too, where only their sum or difference counts.
    pub fn of(rotation: &Rotation) -> Self {
        let (half_sum, half_difference) = (rotation.k.atan2(rotation.w), (-rotation.i).atan2(rotation.j));
        Self {
            alpha: (half_sum + half_difference).rem_euclid(TAU),
            beta: 2.0 * rotation.i.hypot(rotation.j).atan2(rotation.k.hypot(rotation.w)),
            gamma: (half_sum - half_difference).rem_euclid(TAU),
        }
    }

    /// The rotation that these angles name.
    pub fn rotation(self) -> Rotation {
        let about = |axis, angle| Rotation::from_axis_angle(&axis, angle);
        about(Vector3::z_axis(), self.alpha)
            * about(Vector3::y_axis(), self.beta)
            * about(Vector3::z_axis(), self.gamma)
    }
}

/// A shape as it is, or its mirror image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hand {
    /// As it is.
    Same,
    /// Reflected through the origin.
    Mirrored,
}

impl Hand {
    /// What this hand multiplies a point by.
    pub fn sign(self) -> f64 {
        match self {
            Self::Same => 1.0,
            Self::Mirrored => -1.0,
        }
    }
}

/// A pose of the model, and its correlation with the query there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Peak {
    /// The correlation.
    pub height: f32,
    /// Turns the model onto the query.
    pub rotation: Rotation,
    /// Whether the model is reflected first.
    pub hand: Hand,
}

impl Peak {
    /// The orthogonal matrix of this pose: `R`, or `-R` for the other hand.
    pub fn matrix(&self) -> Matrix3<f64> {
        self.rotation.to_rotation_matrix().into_inner() * self.hand.sign()
    }
}

/// Maps the unit cube onto the rotations, preserving volume (Shoemake, Graphics Gems III).
fn from_unit_cube(u: f64, a: f64, b: f64) -> Rotation {
    let (r, s) = (u.sqrt(), (1.0 - u).sqrt());
    let (a, b) = (TAU * a, TAU * b);
    Rotation::new_normalize(Quaternion::new(s * b.cos(), r * a.sin(), r * a.cos(), s * b.sin()))
}

/// A rotation drawn uniformly.
pub fn random_rotation(rng: &mut fastrand::Rng) -> Rotation {
    from_unit_cube(rng.f64(), rng.f64(), rng.f64())
}

/// Evenly spread rotations: a super-Fibonacci spiral (Alexa, CVPR 2022).
pub fn spread_rotations(count: usize) -> impl Iterator<Item = Rotation> {
    const PSI: f64 = 1.533_751_168_755_204;
    (0..count).map(move |i| {
        let s = i as f64 + 0.5;
        from_unit_cube(s / count as f64, s / SQRT_2, s / PSI)
    })
}
