//! The one peak that stands for a pair of descriptors.

use nalgebra::Vector3;

use super::sampled_surface::sample_in_unit_frame;
use crate::descriptor::Placement;
use crate::mesh::Mesh;
use crate::sphere::{Correlation, CorrelationPlan, Hand, Peak};

/// Two descriptions of one surface correlate at least this well.
pub const COPY: f32 = 0.95;
/// Above this, a nearly symmetric shape may have had the wrong one of its peaks win on the grid.
const CLOSE: f32 = 0.8;

/// The highest peak, refined off the grid. `starts` are each hand's highest cells on the plan's grid.
///
/// A mirror image has to be clearly better, so that a symmetric shape is never called mirrored.
pub fn best_peak(correlation: &Correlation, plan: &CorrelationPlan, starts: impl IntoIterator<Item = Peak>) -> Peak {
    let mut peaks: Vec<Peak> = starts.into_iter().map(|start| correlation.refine(&start)).collect();
    if peaks.iter().any(|peak| peak.height > CLOSE) {
        peaks.extend(correlation.peaks(plan, 4));
    }
    let merit =
        |peak: &Peak| peak.height - if peak.hand == Hand::Mirrored { 0.004 + 0.06 * (1.0 - peak.height) } else { 0.0 };
    peaks.into_iter().max_by(|a, b| merit(a).total_cmp(&merit(b))).expect("there is a start for each hand")
}

/// Points of a surface in its unit frame, for telling coarse poses apart.
pub struct PointCloud(Vec<Vector3<f32>>);

impl PointCloud {
    const POINT_COUNT: usize = 256;

    pub fn new(mesh: &Mesh, placement: &Placement) -> Self {
        Self(sample_in_unit_frame(mesh, placement, Self::POINT_COUNT))
    }

    /// The two-way Chamfer distance from `model` in the pose of `peak`.
    fn measure_distance(&self, model: &Self, peak: &Peak) -> f32 {
        let matrix = peak.matrix().cast::<f32>();
        let moved: Vec<Vector3<f32>> = model.0.iter().map(|point| matrix * point).collect();
        let sum_distances = |sources: &[Vector3<f32>], targets: &[Vector3<f32>]| {
            let find_nearest = |source: &Vector3<f32>| {
                targets.iter().map(|target| (target - source).norm_squared()).fold(f32::MAX, f32::min)
            };
            sources.iter().map(find_nearest).sum::<f32>()
        };
        sum_distances(&moved, &self.0) + sum_distances(&self.0, &moved)
    }
}

/// `best`, or whichever equally high peak puts `model` closest to `query`.
///
/// A shape and its point reflection have the same silhouettes, so one with a mirror plane has two such peaks, and
/// is upside down in one of them.
pub fn choose_peak_by_surfaces(
    correlation: &Correlation,
    plan: &CorrelationPlan,
    best: Peak,
    query: &PointCloud,
    model: &PointCloud,
) -> Peak {
    /// Peaks whose heights differ by less than this are equally high.
    const HEIGHT_TOLERANCE: f32 = 0.05;
    /// Another peak must reduce the distance by this factor, so that sampling noise does not choose.
    const DISTANCE_RATIO: f32 = 0.95;

    let peaks = correlation.peaks(plan, 4).into_iter().filter(|peak| peak.height > best.height - HEIGHT_TOLERANCE);
    let closest = peaks.map(|peak| (query.measure_distance(model, &peak), peak)).min_by(|a, b| a.0.total_cmp(&b.0));
    match closest {
        Some((distance, peak)) if distance < DISTANCE_RATIO * query.measure_distance(model, &best) => peak,
        _ => best,
    }
}
