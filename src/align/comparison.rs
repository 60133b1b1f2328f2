//! Measures how two revisions differ, at true size and handedness.

use super::deviation::Deviations;
use super::hausdorff::SAME_SHAPE;
use super::outcome::{Alignment, Options, Pose, Verdict};
use super::regions::{Region, find_regions};
use super::subject::Subject;
use crate::jobs::{Cancelled, Job};
use crate::mesh::{Mesh, Transform, scale_of};
use crate::sphere::{Hand, Peak, Rotation};

/// The deviation that counts as no change, unless the user gives another.
pub const DEFAULT_TOLERANCE_MM: f64 = 0.1;

/// Beyond this ratio of sizes, single precision cannot hold both models.
const MAX_SIZE_RATIO: f64 = 1e7;

/// Why two models were not compared.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CompareError {
    /// The job was cancelled.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    /// One is so many times the size of the other.
    #[error("the sizes of the models differ by a factor of {0:.1e}, and at most {MAX_SIZE_RATIO:.0e} can be measured.")]
    SizeRatio(f64),
    /// They are so many times the fixed model's size apart.
    #[error("the models are {0:.1e} times their size apart, and at most {MAX_SIZE_RATIO:.0e} can be measured.")]
    Distance(f64),
}

/// How the moving model may be placed for a comparison. By default it is only rotated and translated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CompareOptions {
    /// Whether both stay in their files' own coordinates. Only the unit is converted.
    pub keep_pose: bool,
    /// Whether it is scaled where that fits clearly better.
    pub allow_scale: bool,
    /// Whether it is mirrored where that fits clearly better.
    pub allow_mirror: bool,
}

/// A scale and a handedness under which two models match, and that the options did not allow.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Suggestion {
    /// The factor for the moving model's physical size.
    pub scale: f64,
    /// Whether it must be mirrored.
    pub mirrored: bool,
}

/// A quantity of the fixed and of the moving model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    /// Of the fixed model.
    pub before: f64,
    /// Of the moving model, as it was placed.
    pub after: f64,
}

/// The difference between two surfaces in one pose. All distances are measured both ways.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// From the moving file's coordinates to the fixed file's.
    pub transform: Transform,
    /// The scale of `transform`, after the conversion between the files' units.
    pub scale: f64,
    /// How far the pose can be trusted. `None` for a pose that the user chose.
    pub verdict: Option<Verdict>,
    /// How the two would match, if that takes scaling or mirroring.
    pub suggestion: Option<Suggestion>,
    /// The Hausdorff distance, within 1%.
    pub max_deviation_mm: f64,
    /// The RMS distance over the area of both surfaces.
    pub rms_mm: f64,
    /// The area of each surface.
    pub area_mm2: Change,
    /// The distances at each point, in the fixed file's units.
    pub deviations: Deviations,
    /// Millimetres per unit of the fixed file.
    pub unit_mm: f64,
    /// Millimetres per unit of the frame of `deviations`, and that frame's transform to the fixed file's.
    pub(crate) frame_mm: f64,
    pub(crate) file_from_frame: Transform,
}

/// The result of a comparison in one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    /// The surfaces differ by no more than those of `same-shape` duplicates.
    Identical,
    /// At least half of the surface is within the tolerance.
    Changed,
    /// Less than half of it is.
    Different,
}

/// A [`Comparison`] under one tolerance.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Assessment {
    /// The result in one word.
    pub outcome: Outcome,
    /// The tolerance.
    pub tolerance_mm: f64,
    /// The fraction of both surfaces that is within the tolerance.
    pub within_tolerance: f64,
    /// The connected regions beyond the tolerance, by decreasing deviation.
    pub regions: Vec<Region>,
}

impl Comparison {
    /// Measures `moving` under `fixed_from_moving` against `fixed`.
    ///
    /// # Errors
    /// Fails if `job` is cancelled, or the models are too far apart in size or position.
    pub fn measure(
        fixed: &Subject,
        moving: &Subject,
        fixed_from_moving: &Transform,
        job: &Job,
    ) -> Result<Self, CompareError> {
        let placement = &fixed.descriptor.placement;
        let units = fixed.resolve_units(moving);
        let surfaces = [fixed, moving].map(|subject| subject.get_whole_surface().clone());
        let transform = fixed.to_unit_frames(moving, fixed_from_moving);
        let size_ratio = scale_of(&transform).ln().abs().exp();
        let distance = transform.column(3).xyz().norm();
        if size_ratio > MAX_SIZE_RATIO {
            return Err(CompareError::SizeRatio(size_ratio));
        } else if distance > MAX_SIZE_RATIO || distance.is_nan() {
            return Err(CompareError::Distance(distance));
        }
        let deviations = Deviations::measure_surfaces(surfaces, transform, placement.size, job)?;
        job.check()?;
        // The farthest point may lie between the corners of a piece, unless no piece deviates at all.
        let max_deviation = match f64::from(deviations.largest()) {
            0.0 => 0.0,
            corner_maximum => fixed.measure_hausdorff_distance(moving, fixed_from_moving, Some(corner_maximum)),
        };
        let area_mm2 = Change {
            before: fixed.mesh.area() * units.fixed.powi(2),
            after: moving.mesh.area() * (scale_of(fixed_from_moving) * units.fixed).powi(2),
        };
        let squared_rms = area_mm2.average(deviations.missing.rms().powi(2), deviations.added.rms().powi(2));
        Ok(Self {
            transform: *fixed_from_moving,
            scale: scale_of(fixed_from_moving) / units.get_ratio(),
            verdict: None,
            suggestion: None,
            max_deviation_mm: max_deviation * units.fixed,
            rms_mm: squared_rms.sqrt() * units.fixed,
            area_mm2,
            deviations,
            unit_mm: units.fixed,
            frame_mm: placement.size * units.fixed,
            file_from_frame: crate::mesh::inverse(&placement.unit_from_file()),
        })
    }

    /// Whether the moving model was mirrored.
    pub fn is_mirrored(&self) -> bool {
        self.transform.determinant() < 0.0
    }

    fn is_identical(&self) -> bool {
        self.max_deviation_mm <= f64::from(SAME_SHAPE.limit) * self.frame_mm
    }

    /// Applies `tolerance_mm`.
    pub fn assess(&self, tolerance_mm: f64) -> Assessment {
        let tolerance = (tolerance_mm / self.unit_mm) as f32;
        let [missing, added] = [&self.deviations.missing, &self.deviations.added];
        let within_tolerance =
            1.0 - self.area_mm2.average(missing.get_fraction_beyond(tolerance), added.get_fraction_beyond(tolerance));
        let outcome = if self.is_identical() {
            Outcome::Identical
        } else if within_tolerance >= 0.5 {
            Outcome::Changed
        } else {
            Outcome::Different
        };
        let regions = find_regions(&self.deviations, tolerance, &self.file_from_frame, self.unit_mm);
        Assessment { outcome, tolerance_mm, within_tolerance, regions }
    }

    /// The volumes of the meshes that were compared, if both are closed.
    pub fn measure_volume_mm3(&self, fixed: &Mesh, moving: &Mesh) -> Option<Change> {
        Some(Change {
            before: fixed.measure_volume()? * self.unit_mm.powi(3),
            after: moving.measure_volume()? * (scale_of(&self.transform) * self.unit_mm).powi(3),
        })
    }
}

impl Change {
    /// The mean of `first` and `second`, weighted by `before` and `after`.
    fn average(self, first: f64, second: f64) -> f64 {
        (self.before * first + self.after * second) / (self.before + self.after)
    }
}

/// An alignment within some [`CompareOptions`].
#[derive(Clone, Debug)]
pub struct ConstrainedAlignment {
    pub alignment: Alignment,
    pub suggestion: Option<Suggestion>,
    /// `None` for the files' own coordinates.
    pub verdict: Option<Verdict>,
    /// The further factor that would give the moving model the fixed one's size in the best pose.
    #[cfg_attr(not(feature = "gui"), expect(dead_code))]
    pub omitted_scale: f64,
}

impl ConstrainedAlignment {
    /// Measures in its best pose.
    pub fn measure(&self, fixed: &Subject, moving: &Subject, job: &Job) -> Result<Comparison, CompareError> {
        let comparison = Comparison::measure(fixed, moving, &self.alignment.best().transform, job)?;
        Ok(Comparison { verdict: self.verdict, suggestion: self.suggestion, ..comparison })
    }
}

impl Subject {
    /// Aligns `moving` to this one as `options` allow, and measures the difference.
    ///
    /// # Errors
    /// Fails if `job` is cancelled, or the models are too far apart in size or position.
    pub fn compare(&self, moving: &Self, options: CompareOptions, job: &Job) -> Result<Comparison, CompareError> {
        self.align_within(moving, options).measure(self, moving, job)
    }

    /// Finds the best pose of any size and hand, and then takes away what `options` do not allow.
    pub(crate) fn align_within(&self, moving: &Self, options: CompareOptions) -> ConstrainedAlignment {
        if options.keep_pose {
            let transform = Transform::new_scaling(self.resolve_units(moving).get_ratio());
            let peak = Peak { height: 0.0, rotation: Rotation::identity(), hand: Hand::Same };
            // Its distances are unknown until it is measured.
            let pose = Pose { transform, rotation: peak.rotation, scale: 1.0, rms: f64::NAN, rms_back: f64::NAN, peak };
            let alignment = Alignment { poses: vec![pose], verdict: Verdict::Resemblance, copy: false };
            return ConstrainedAlignment { alignment, suggestion: None, verdict: None, omitted_scale: 1.0 };
        }
        let mut alignment = self.align(moving, Options::default());
        let free = *alignment.best();
        let is_allowed = (options.allow_scale || free.scale == 1.0) && (options.allow_mirror || !free.mirrored());
        let suggestion = Suggestion { scale: free.scale, mirrored: free.mirrored() };
        let suggestion = (alignment.copy && !is_allowed).then_some(suggestion);
        if !options.allow_mirror {
            if free.mirrored() {
                alignment = self.align(moving, Options { mirror: false, ..Options::default() });
            }
            alignment.poses.retain(|pose| !pose.mirrored());
        }
        let omitted_scale = if options.allow_scale { 1.0 } else { alignment.best().scale };
        if !options.allow_scale {
            for pose in &mut alignment.poses {
                *pose = pose.remove_scale(moving);
            }
        }
        if omitted_scale != 1.0 {
            alignment.verdict = alignment.verdict.min(Verdict::Resemblance);
            alignment.copy = false;
        }
        ConstrainedAlignment { verdict: Some(alignment.verdict), alignment, suggestion, omitted_scale }
    }
}
