//! Robust two-way point-to-surface ICP with uniform scale, between unit frames.

use nalgebra::{Matrix3, SMatrix, SVector, Vector3};

use super::sampled_surface::{SampledSurface, SurfacePair};
use crate::mesh::{Transform, scale_of};
use crate::sphere::{Peak, Rotation};

/// A refinement with at least this many points is the final one.
pub const FINAL_POINT_COUNT: usize = 600;
/// A free scale stays within this factor of the sizes' ratio, so that a shape cannot shrink into a fit.
const MAX_SCALE_FACTOR: f64 = 1.35;
/// The initial outlier distance when starting from a rotation alone, and from a whole pose.
const COARSE_OUTLIER_DISTANCE: f32 = 0.4;
const FINE_OUTLIER_DISTANCE: f32 = 0.1;
/// The longest step, in radians and unit lengths.
const MAX_STEP: f64 = 0.3;

/// A point that should move by `distance` along `direction`.
pub struct Correspondence {
    point: Vector3<f32>,
    direction: Vector3<f32>,
    distance: f32,
}

impl Correspondence {
    /// From `point` to `target`, where the other surface has `normal`.
    pub fn new(point: Vector3<f32>, target: Vector3<f32>, normal: Vector3<f32>) -> Self {
        // On the surface itself the offset is rounding, and only the normal gives a direction.
        let direction = (target - point).try_normalize(1e-4).or_else(|| normal.try_normalize(0.0)).unwrap_or_default();
        Self { point, direction, distance: (target - point).dot(&direction) }
    }
}

/// A small similarity transform about the origin.
pub struct Step {
    pub rotation: Rotation,
    pub translation: Vector3<f64>,
    pub scale: f64,
    pub length: f64,
}

/// The Gauss-Newton step that minimises the weighted squared distances of `correspondences`.
pub fn solve_step<'a>(
    correspondences: impl Iterator<Item = (&'a Correspondence, f64)>,
    is_scalable: bool,
) -> Option<Step> {
    let (mut hessian, mut gradient) = (SMatrix::<f64, 7, 7>::zeros(), SVector::<f64, 7>::zeros());
    for (Correspondence { point, direction, distance }, weight) in correspondences {
        let torque = point.cross(direction);
        let growth = if is_scalable { point.dot(direction) } else { 0.0 };
        let row = SVector::from([torque.x, torque.y, torque.z, direction.x, direction.y, direction.z, growth]).cast();
        hessian += row * (row * weight).transpose();
        gradient += row * (weight * f64::from(*distance));
    }
    // Damping keeps what the surfaces do not determine, such as a cylinder's rotation about its axis.
    let damping = 1e-5 * hessian.trace() + 1e-30;
    let change = (hessian + SMatrix::identity() * damping).cholesky()?.solve(&gradient).cap_magnitude(MAX_STEP);
    Some(Step {
        rotation: Rotation::new(change.fixed_rows::<3>(0).into_owned()),
        translation: change.fixed_rows::<3>(3).into(),
        scale: change[6].exp(),
        length: change.norm(),
    })
}

/// The distances from one surface's points to the other surface.
#[derive(Clone, Copy, Debug, Default)]
pub struct Residuals {
    pub rms: f32,
    pub percentile_60: f32,
    pub percentile_90: f32,
}

impl Residuals {
    fn new(correspondences: &[Correspondence]) -> Self {
        let mut distances: Vec<f32> = correspondences.iter().map(|pair| pair.distance.abs()).collect();
        distances.sort_unstable_by(f32::total_cmp);
        let squared_sum: f32 = distances.iter().map(|distance| distance.min(1.0).powi(2)).sum();
        Self {
            rms: (squared_sum / distances.len() as f32).sqrt(),
            percentile_60: distances[distances.len() * 60 / 100],
            percentile_90: distances[distances.len() * 90 / 100],
        }
    }
}

/// A pose of the moving shape during its refinement.
#[derive(Clone, Debug)]
pub struct Fit {
    /// The peak that it started from.
    pub start: Peak,
    pub rotation: Rotation,
    pub scale: f64,
    pub translation: Vector3<f64>,
    pub is_scalable: bool,
    /// From moving to fixed and from fixed to moving, when last measured.
    pub residuals: [Residuals; 2],
    /// Points much farther than this count as outliers. It shrinks as the fit converges.
    outlier_distance: f32,
    /// The triangle that each point was last closest to.
    hints: [Vec<u32>; 2],
}

impl Fit {
    /// Starts at a peak, centre on centre. The scale is free unless one is given.
    pub fn new(start: Peak, scale: Option<f64>) -> Self {
        Self {
            start,
            rotation: start.rotation,
            scale: scale.unwrap_or(1.0),
            translation: Vector3::zeros(),
            is_scalable: scale.is_none(),
            residuals: Default::default(),
            outlier_distance: COARSE_OUTLIER_DISTANCE,
            hints: Default::default(),
        }
    }

    /// Starts at `transform`, whose rotation is that of `start`. The scale is free unless one is given.
    pub fn from_transform(start: Peak, transform: &Transform, scale: Option<f64>) -> Self {
        Self {
            scale: scale.unwrap_or_else(|| scale_of(transform)),
            translation: transform.column(3).xyz(),
            outlier_distance: FINE_OUTLIER_DISTANCE,
            ..Self::new(start, scale)
        }
    }

    /// The same rotation with `scale`, translated so that the bounding boxes along `axes` share each corner in
    /// turn. A crop moves a shape's centre, but leaves one end of each axis where it was.
    pub fn list_flush_poses(&self, pair: SurfacePair, axes: &Matrix3<f64>, scale: f64) -> impl Iterator<Item = Self> {
        let compute_bounds = |side: &SampledSurface, to_axes: Matrix3<f64>| {
            let to_axes = to_axes.cast::<f32>();
            let points = side.surface.corners().flatten().map(|corner| to_axes * corner);
            let empty = [Vector3::repeat(f32::MAX), Vector3::repeat(f32::MIN)];
            points.fold(empty, |[low, high], point| [low.inf(&point), high.sup(&point)])
        };
        let moving = compute_bounds(pair.moving, axes.transpose() * self.get_orientation() * scale);
        let fixed = compute_bounds(pair.fixed, axes.transpose());
        (0..8_usize).map(move |corner| {
            let shift = Vector3::from_fn(|axis, _| fixed[corner >> axis & 1][axis] - moving[corner >> axis & 1][axis]);
            let translation = axes * shift.cast();
            Self { translation, outlier_distance: FINE_OUTLIER_DISTANCE, ..self.with_scale(Some(scale)) }
        })
    }

    /// The same pose with its scale fixed at `scale`, or free.
    pub fn with_scale(&self, scale: Option<f64>) -> Self {
        let change = scale.map_or(0.0, |scale| (scale / self.scale - 1.0).abs() as f32);
        Self {
            scale: scale.unwrap_or(self.scale),
            is_scalable: scale.is_none(),
            outlier_distance: self.outlier_distance.max(0.02 + change),
            ..self.clone()
        }
    }

    /// The rotation, with the reflection if there is one.
    fn get_orientation(&self) -> Matrix3<f64> {
        Peak { rotation: self.rotation, ..self.start }.matrix()
    }

    /// From the moving shape's unit frame to the fixed one's.
    pub fn get_transform(&self) -> Transform {
        (self.get_orientation() * self.scale).to_homogeneous().append_translation(&self.translation)
    }

    /// The smaller and the larger of the two directions' RMS distances.
    pub fn get_rms_range(&self) -> (f32, f32) {
        let [forward, backward] = self.residuals.map(|residuals| residuals.rms);
        (forward.min(backward), forward.max(backward))
    }

    /// The better direction counts most, since one shape may be a part of the other.
    pub fn get_cost(&self) -> f32 {
        let (smaller, larger) = self.get_rms_range();
        0.9 * smaller + 0.1 * larger
    }

    /// Must be called before the fit is refined on other surfaces.
    pub fn clear_hints(&mut self) {
        self.hints = Default::default();
    }

    /// Measures the residuals with the first `point_count` points of each surface.
    fn find_correspondences(&mut self, pair: SurfacePair, point_count: usize) -> [Vec<Correspondence>; 2] {
        let orientation = self.get_orientation().cast::<f32>();
        let (scale, translation) = (self.scale as f32, self.translation.cast::<f32>());
        let to_fixed = |point: Vector3<f32>| orientation * point * scale + translation;
        for hints in &mut self.hints {
            hints.resize(hints.len().max(point_count), 0);
        }
        let [forward_hints, backward_hints] = &mut self.hints;
        let forward = pair.moving.points.iter().take(point_count).zip(forward_hints).map(|(&point, hint)| {
            let closest = pair.fixed.surface.closest(to_fixed(point), *hint);
            *hint = closest.triangle;
            Correspondence::new(to_fixed(point), closest.point, pair.fixed.surface.normal(closest.triangle))
        });
        let backward = pair.fixed.points.iter().take(point_count).zip(backward_hints).map(|(&point, hint)| {
            let closest = pair.moving.surface.closest(orientation.tr_mul(&(point - translation)) / scale, *hint);
            *hint = closest.triangle;
            let normal = orientation * pair.moving.surface.normal(closest.triangle);
            Correspondence::new(to_fixed(closest.point), point, normal)
        });
        let correspondences: [Vec<Correspondence>; 2] = [forward.collect(), backward.collect()];
        self.residuals = correspondences.each_ref().map(|direction| Residuals::new(direction));
        correspondences
    }

    /// Measures the residuals with `point_count` points of each surface.
    pub fn measure(&mut self, pair: SurfacePair, point_count: usize) {
        self.find_correspondences(pair, point_count);
    }

    /// Takes up to `max_steps` steps with `point_count` points of each surface, and measures the residuals.
    pub fn refine(&mut self, pair: SurfacePair, point_count: usize, max_steps: usize) {
        for _ in 0..max_steps {
            let correspondences = self.find_correspondences(pair, point_count);
            // During the search, a few far points may be the only sign that a pose has slid along its flat
            // faces. Only the final refinement takes them for a change of shape.
            let rms_factor = if point_count < FINAL_POINT_COUNT { 3.0 } else { 0.0 };
            let spreads = self.residuals.map(|side| (1.5 * side.percentile_90).max(rms_factor * side.rms));
            let spread = spreads[0].min(spreads[1]);
            let is_steady = spread > 0.3 * self.outlier_distance || self.outlier_distance < 1e-5;
            self.outlier_distance = spread.max(0.3 * self.outlier_distance).max(3e-6);

            // Where one shape is a part of the other, the rest of that other must have no weight.
            let smaller_rms = self.get_rms_range().0 + 1e-9;
            let side_weights = self.residuals.map(|side| f64::from(smaller_rms / (side.rms + 1e-9)).powi(4).max(1e-4));
            let outlier_distance = self.outlier_distance;
            let weighted = correspondences.iter().zip(side_weights).flat_map(|(direction, side_weight)| {
                direction.iter().map(move |pair| {
                    (pair, side_weight * f64::from(1.0 + (pair.distance / outlier_distance).powi(2)).powi(-2))
                })
            });
            let Some(step) = solve_step(weighted, self.is_scalable) else { return };
            if is_steady && step.length < 0.02 * f64::from(outlier_distance) + 3e-7 {
                return;
            }
            let scale = if self.is_scalable {
                (self.scale * step.scale).clamp(1.0 / MAX_SCALE_FACTOR, MAX_SCALE_FACTOR)
            } else {
                self.scale
            };
            self.translation = step.rotation * self.translation * (scale / self.scale) + step.translation;
            self.rotation = step.rotation * self.rotation;
            self.scale = scale;
        }
        self.measure(pair, point_count);
    }
}
