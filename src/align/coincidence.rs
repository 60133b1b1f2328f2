//! Scores a pose by the area on which two surfaces coincide, and refines it on that area alone.
//!
//! Least squares trades a small tilt for a large new feature, and does not see that a flipped plate's holes no
//! longer line up. Distances are in units of the smaller shape's size.

use nalgebra::Matrix4;

use super::icp::{Correspondence, solve_step};
use super::sampled_surface::{SampledSurface, SurfacePair, SurfaceSample};
use super::surface::Closest;
use crate::mesh::{Transform, inverse, scale_of};

/// Binary files of one surface agree within this distance. The facets of a round face, rotated, may differ by
/// little more.
const FLOAT_DISTANCE: f32 = 3e-5;
/// The score of a point that is not that close, and within the next distance.
const ROUNDING_SCORE: f32 = 0.85;
/// The rounding of file formats stays within this distance.
const ROUNDING_DISTANCE: f32 = 2e-4;
/// Two tessellations of one curved face stay within this distance.
const TESSELLATION_DISTANCE: f32 = 3e-3;
/// The score of a point that is within that distance and beyond rounding.
const TESSELLATION_SCORE: f32 = 0.2;
/// A scanner's noise stays within this distance. A point's score falls to 0 at twice that.
const NOISE_DISTANCE: f32 = 0.015;
/// That distance is up to this many times as long if the other shape is that much larger.
const MAX_NOISE_FACTOR: f32 = 2.0;
/// Normals with a smaller cosine belong to surfaces that only cross.
const MIN_NORMAL_COSINE: f32 = 0.6;
/// The area of a disc of size 1, which few shapes but rods fall below.
const COMPACT_AREA: f32 = 6.0;
/// With fewer samples off the dominant normal, a surface is a sheet that can slide.
const MIN_ANCHOR_SAMPLES: usize = 8;

/// How exactly the shared surface is expected to coincide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// As between two exports of one design.
    Exact,
    /// As between a scan and its original.
    Noisy,
}

impl Precision {
    /// The distance within which a point lies on the other surface.
    pub fn get_inlier_distance(self) -> f32 {
        match self {
            Self::Exact => TESSELLATION_DISTANCE,
            Self::Noisy => NOISE_DISTANCE,
        }
    }

    fn get_search_radius(self) -> f32 {
        match self {
            Self::Exact => TESSELLATION_DISTANCE,
            Self::Noisy => 2.0 * NOISE_DISTANCE,
        }
    }

    fn score_distance(self, distance: f32) -> f32 {
        match self {
            Self::Exact if distance < FLOAT_DISTANCE => 1.0,
            Self::Exact if distance < ROUNDING_DISTANCE => ROUNDING_SCORE,
            Self::Exact => TESSELLATION_SCORE,
            Self::Noisy => 1.0 - (distance / self.get_search_radius()).powi(2),
        }
    }
}

/// How much of one surface lies on another. All fields are fractions from 0 to 1.
#[derive(Clone, Copy, Debug, Default)]
pub struct Coverage {
    pub score: f32,
    /// The area within the inlier distance.
    pub inlier_fraction: f32,
    /// The area within rounding.
    pub exact_fraction: f32,
    /// `inlier_fraction`, or the same among the points off the dominant normal if that is less. The faces of any
    /// two plates of one thickness coincide, and only their edges determine a pose.
    pub anchored_fraction: f32,
}

/// Maps the samples of one surface onto another.
pub struct Projection<'a> {
    source: &'a SampledSurface,
    target: &'a SampledSurface,
    target_from_source: Transform,
}

impl<'a> Projection<'a> {
    pub fn new(source: &'a SampledSurface, target: &'a SampledSurface, target_from_source: Transform) -> Self {
        Self { source, target, target_from_source }
    }

    /// From the surface with the smaller area under `fixed_from_moving`, and from the other one.
    pub fn list_both(pair: SurfacePair<'a>, fixed_from_moving: &Transform) -> [Self; 2] {
        let forward = Self::new(pair.moving, pair.fixed, *fixed_from_moving);
        let backward = Self::new(pair.fixed, pair.moving, inverse(fixed_from_moving));
        if pair.is_moving_smaller(scale_of(fixed_from_moving)) { [forward, backward] } else { [backward, forward] }
    }

    /// The size of the smaller shape, in the target's unit frame.
    fn get_unit_length(&self) -> f32 {
        scale_of(&self.target_from_source).min(1.0) as f32
    }

    /// A length in the target's unit frame that is about the size of a compact shape, and much less for a rod or
    /// a wire, whose size says nothing about its detail.
    fn get_girth(&self) -> f32 {
        let source_area = self.source.get_dense_samples().area * (scale_of(&self.target_from_source) as f32).powi(2);
        (source_area.min(self.target.get_dense_samples().area) / COMPACT_AREA).sqrt()
    }

    /// For each of `samples`: itself, its image, and the closest point of the target if that
    /// is within `radius`. Unless it is much closer, it must have a similar normal.
    fn project_samples(
        &self,
        samples: &'a [SurfaceSample],
        radius: f32,
    ) -> impl Iterator<Item = (&'a SurfaceSample, nalgebra::Vector3<f32>, Option<Closest>)> {
        let matrix: Matrix4<f32> = self.target_from_source.cast();
        let (linear, translation) = (matrix.fixed_view::<3, 3>(0, 0).into_owned(), matrix.column(3).xyz());
        let min_cosine = MIN_NORMAL_COSINE * scale_of(&self.target_from_source) as f32;
        let target = &self.target.surface;
        samples.iter().map(move |sample| {
            let point = linear * sample.point + translation;
            let is_parallel = |closest: &Closest| {
                if closest.distance < 0.25 * radius {
                    return true;
                }
                let normal = target.normal(closest.triangle);
                normal.dot(&(linear * sample.normal)).abs() >= min_cosine * normal.norm()
            };
            (sample, point, target.find_closest_within(point, radius).filter(is_parallel))
        })
    }

    fn get_samples(&self, sample_count: usize) -> &'a [SurfaceSample] {
        let samples = &self.source.get_dense_samples().samples;
        &samples[..sample_count.min(samples.len())]
    }

    /// Those of `samples` of the source that do not lie on the target.
    pub fn list_outliers(
        &self,
        samples: &'a [SurfaceSample],
        precision: Precision,
    ) -> impl Iterator<Item = SurfaceSample> {
        let projected = self.project_samples(samples, precision.get_search_radius() * self.get_unit_length());
        projected.filter(|(.., closest)| closest.is_none()).map(|(sample, ..)| *sample)
    }

    pub fn measure_coverage(&self, precision: Precision, sample_count: usize) -> Coverage {
        let unit_length = match precision {
            Precision::Exact => self.get_unit_length().min(self.get_girth()),
            // A scanner's noise follows the size of the whole object, also in a small fragment of it.
            Precision::Noisy => {
                let size_ratio = scale_of(&self.target_from_source).ln().abs().exp() as f32;
                self.get_unit_length() * size_ratio.min(MAX_NOISE_FACTOR)
            }
        };
        let samples = self.source.get_dense_samples();
        let (mut score, mut inlier_count, mut exact_count) = (0.0, 0, 0);
        let (mut anchor_count, mut anchor_inlier_count) = (0, 0);
        for (sample, _, closest) in
            self.project_samples(self.get_samples(sample_count), precision.get_search_radius() * unit_length)
        {
            let is_anchor = !samples.is_along_dominant_normal(sample);
            anchor_count += usize::from(is_anchor);
            let Some(closest) = closest else { continue };
            let distance = closest.distance / unit_length;
            let is_inlier = distance <= precision.get_inlier_distance();
            score += precision.score_distance(distance);
            inlier_count += usize::from(is_inlier);
            exact_count += usize::from(distance < ROUNDING_DISTANCE);
            anchor_inlier_count += usize::from(is_anchor && is_inlier);
        }
        let inlier_fraction = inlier_count as f32 / sample_count as f32;
        let anchor_fraction =
            if anchor_count < MIN_ANCHOR_SAMPLES { 0.0 } else { anchor_inlier_count as f32 / anchor_count as f32 };
        Coverage {
            score: score / sample_count as f32,
            inlier_fraction,
            exact_fraction: exact_count as f32 / sample_count as f32,
            anchored_fraction: inlier_fraction.min(anchor_fraction),
        }
    }

    /// Takes one ICP step on the samples within `radius`, with Tukey's weights. Returns the step's length.
    fn take_step(&mut self, samples: &'a [SurfaceSample], radius: f32, is_scalable: bool) -> Option<f32> {
        let radius = radius * self.get_unit_length();
        // About the source's centre, so that the step is well conditioned for a small part of a large target.
        let centre = self.target_from_source.column(3).xyz();
        let float_centre = centre.cast::<f32>();
        let to_correspondence = |(_, point, closest): (_, nalgebra::Vector3<f32>, Option<Closest>)| {
            let closest = closest?;
            let normal = self.target.surface.normal(closest.triangle);
            let weight = f64::from(1.0 - (closest.distance / radius).powi(2)).powi(2);
            Some((Correspondence::new(point - float_centre, closest.point - float_centre, normal), weight))
        };
        let correspondences: Vec<_> = self.project_samples(samples, radius).filter_map(to_correspondence).collect();
        let step = solve_step(correspondences.iter().map(|(pair, weight)| (pair, *weight)), is_scalable)?;
        let change = step.rotation.to_homogeneous().append_scaling(step.scale);
        self.target_from_source = change.prepend_translation(&-centre).append_translation(&(centre + step.translation))
            * self.target_from_source;
        Some(step.length as f32 / self.get_unit_length())
    }
}

/// A sequence of ICP steps with a shrinking radius.
#[derive(Clone, Copy)]
pub struct Schedule {
    pub first_radius: f32,
    pub last_radius: f32,
    pub sample_count: usize,
    /// At each radius.
    pub max_steps: usize,
}

/// Refines `fixed_from_moving` on the part of the smaller surface that lies on the other. With `samples` of the
/// smaller surface, it is refined on those alone.
pub fn refine_on_shared_surface<'a>(
    pair: SurfacePair<'a>,
    fixed_from_moving: &Transform,
    schedule: Schedule,
    is_scalable: bool,
    samples: Option<&'a [SurfaceSample]>,
) -> Transform {
    /// The ratio of consecutive radii, and the fraction of the radius below which a step has converged.
    const RADIUS_RATIO: f32 = 0.4;
    const CONVERGED_STEP: f32 = 0.03;

    let is_forward = pair.is_moving_smaller(scale_of(fixed_from_moving));
    let [mut projection, _] = Projection::list_both(pair, fixed_from_moving);
    let samples = samples.unwrap_or_else(|| projection.get_samples(schedule.sample_count));
    let shrink =
        |radius: &f32| (*radius > schedule.last_radius).then(|| schedule.last_radius.max(radius * RADIUS_RATIO));
    for radius in std::iter::successors(Some(schedule.first_radius), shrink) {
        for _ in 0..schedule.max_steps {
            let length = projection.take_step(samples, radius, is_scalable);
            if length.is_none_or(|length| length < CONVERGED_STEP * radius) {
                break;
            }
        }
    }
    if is_forward { projection.target_from_source } else { inverse(&projection.target_from_source) }
}
