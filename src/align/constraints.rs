//! The transforms that an alignment may choose from.

use crate::mesh::{Transform, scale_of};

/// What a pose between two unit frames may do beyond rotating and translating.
#[derive(Clone, Copy, Debug)]
pub struct PoseConstraints {
    /// The scale between the unit frames that keeps the moving model's physical size.
    pub true_scale: f64,
    pub allows_scale: bool,
    pub allows_mirror: bool,
}

impl PoseConstraints {
    pub fn is_true_scale(&self, scale: f64) -> bool {
        (scale / self.true_scale - 1.0).abs() < 1e-9
    }

    /// Whether `transform` mirrors, or changes the physical size.
    pub fn is_variant(&self, transform: &Transform) -> bool {
        transform.determinant() < 0.0 || !self.is_true_scale(scale_of(transform))
    }
}
