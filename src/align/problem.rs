//! Two subjects to align, and the conversions between their files' coordinates and their unit frames.

use nalgebra::Rotation3;

use super::constraints::PoseConstraints;
use super::icp::Fit;
use super::outcome::{Options, Pose};
use super::sampled_surface::SurfacePair;
use super::subject::Subject;
use crate::mesh::{Transform, inverse, scale_of};
use crate::sphere::{Correlation, Hand, Peak, Spectrum};

/// In their own frames, two models share no surface if their centres are this many sizes apart.
const MAX_OWN_FRAME_DISTANCE: f64 = 10.0;
/// A shared surface is sought between models whose sizes differ by up to this factor.
const MAX_SEARCHED_SIZE_RATIO: f64 = 1e4;

pub fn is_searchable_scale(scale: f64) -> bool {
    scale.ln().abs() < MAX_SEARCHED_SIZE_RATIO.ln()
}

pub struct Problem<'a> {
    pub fixed: &'a Subject,
    pub moving: &'a Subject,
    pub constraints: PoseConstraints,
    /// Of the fixed and of the moving subject.
    pub spectra: [Spectrum; 2],
    pub correlation: Correlation,
}

impl<'a> Problem<'a> {
    /// `unit_ratio` is the length of the moving file's unit in the fixed file's.
    pub fn new(fixed: &'a Subject, moving: &'a Subject, options: Options, unit_ratio: f64) -> Self {
        let spectra = [fixed, moving].map(|subject| subject.descriptor.spectrum());
        let constraints = PoseConstraints {
            true_scale: unit_ratio * moving.descriptor.placement.size / fixed.descriptor.placement.size,
            allows_scale: options.scale,
            allows_mirror: options.mirror,
        };
        Self { fixed, moving, constraints, correlation: Correlation::new(&spectra[0], &spectra[1]), spectra }
    }

    /// The surfaces, simplified if they are dense.
    pub fn get_surfaces(&self) -> SurfacePair<'a> {
        SurfacePair { moving: self.moving.get_simplified_surface(), fixed: self.fixed.get_simplified_surface() }
    }

    pub fn get_exact_surfaces(&self) -> SurfacePair<'a> {
        SurfacePair { moving: self.moving.get_exact_surface(), fixed: self.fixed.get_exact_surface() }
    }

    /// The surfaces with their loose components, of which a small part on a plate is one.
    pub fn get_whole_surfaces(&self) -> SurfacePair<'a> {
        SurfacePair { moving: self.moving.get_whole_surface(), fixed: self.fixed.get_whole_surface() }
    }

    /// The scale between the unit frames that keeps the numbers of the moving file's coordinates.
    pub fn get_coordinate_scale(&self) -> f64 {
        self.moving.descriptor.placement.size / self.fixed.descriptor.placement.size
    }

    /// The transform between the unit frames that only converts the moving file's unit. `None` if the models are
    /// then far apart, or of very different sizes.
    pub fn get_own_frames(&self) -> Option<Transform> {
        let conversion = Transform::new_scaling(self.constraints.true_scale / self.get_coordinate_scale());
        let transform = self.fixed.to_unit_frames(self.moving, &conversion);
        let scale = self.constraints.true_scale;
        let is_near = transform.column(3).xyz().norm() < MAX_OWN_FRAME_DISTANCE * scale.max(1.0);
        (is_near && is_searchable_scale(scale)).then_some(transform)
    }

    /// The rotation and the hand of `transform`, with the correlation there.
    pub fn get_peak(&self, transform: &Transform) -> Peak {
        let hand = if transform.determinant() < 0.0 { Hand::Mirrored } else { Hand::Same };
        let matrix = transform.fixed_view::<3, 3>(0, 0) * hand.sign() / scale_of(transform);
        self.correlation.at(Rotation3::from_matrix_unchecked(matrix).into(), hand)
    }

    pub fn to_pose(&self, fit: &Fit) -> Pose {
        let [fixed, moving] = [self.fixed, self.moving].map(|subject| subject.descriptor.placement);
        Pose {
            transform: inverse(&fixed.unit_from_file()) * fit.get_transform() * moving.unit_from_file(),
            rotation: fit.rotation,
            scale: fit.scale / self.constraints.true_scale,
            rms: f64::from(fit.residuals[0].rms) * fixed.size,
            rms_back: f64::from(fit.residuals[1].rms) * fixed.size,
            peak: fit.start,
        }
    }
}
