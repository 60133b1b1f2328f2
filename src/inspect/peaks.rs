//! The distinct peaks of a pair's correlation.

use nalgebra::Vector3;

use super::pair::Pair;
use crate::jobs::{Cancelled, Job};
use crate::sphere::{CorrelationPlan, Peak};

/// The number of peaks of each hand that are refined. A cube has 24.
const MAX_PEAK_COUNT: usize = 32;
/// A peak is not listed if it is lower than the highest by more than this fraction of it.
const MAX_RELATIVE_GAP: f32 = 0.7;
/// Correlations that differ by less than this count as equal.
const HEIGHT_TOLERANCE: f32 = 0.02;
/// Two poses are on one ridge if the images of its axis have at least this cosine.
const RIDGE_COSINE: f64 = 0.9;
/// Two poses are on one plateau if the cosines of their tilts differ by less than this.
const TILT_TOLERANCE: f64 = 0.15;

/// One row of the table of peaks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PeakSummary {
    /// The refined peak.
    pub peak: Peak,
    /// How much lower than the highest it is.
    pub gap: f32,
    /// If it represents a ridge, the match's axis about which that runs.
    pub ridge_axis: Option<Vector3<f64>>,
    /// The RMS distance between the surfaces after fitting from it, in the query's units.
    pub surface_error: f64,
}

/// The cosine between the images of `axis` in the poses `a` and `b`.
fn compute_axis_cosine(axis: Vector3<f64>, a: &Peak, b: &Peak) -> f64 {
    (a.rotation * axis).dot(&(b.rotation * axis))
}

impl PeakSummary {
    /// Whether `peak` is on this one's ridge or plateau. `highest` is the first row of the table.
    fn represents(&self, peak: &Peak, highest: &Self) -> bool {
        let Some(axis) = self.ridge_axis else { return false };
        // Between two solids of revolution, only the angle between their axes distinguishes poses.
        let has_same_tilt = highest.ridge_axis.is_some_and(|axis| {
            let compute_tilt = |peak| compute_axis_cosine(axis, &highest.peak, peak);
            (compute_tilt(&self.peak) - compute_tilt(peak)).abs() < TILT_TOLERANCE
        });
        compute_axis_cosine(axis, &self.peak, peak) > RIDGE_COSINE
            || has_same_tilt && self.peak.height - peak.height < HEIGHT_TOLERANCE
    }
}

impl Pair {
    /// The distinct peaks, highest first. A ridge counts as one, and so does a constant correlation.
    ///
    /// # Errors
    /// Fails if `job` is cancelled.
    pub fn list_peaks(&self, job: &Job) -> Result<Vec<PeakSummary>, Cancelled> {
        let blocks = self.query.spectrum.blocks();
        let plan = CorrelationPlan::shared(blocks, blocks.last().map_or(0, |block| block.degree + 1).max(12));
        let peaks = self.correlation.peaks(&plan, MAX_PEAK_COUNT);
        let max_height = peaks[0].height;
        let is_constant =
            self.compute_volumes(8).iter().all(|volume| max_height - volume.limits()[0] < HEIGHT_TOLERANCE);
        let mut summaries = Vec::<PeakSummary>::new();
        for peak in peaks {
            job.check()?;
            let gap = max_height - peak.height;
            let is_listed = summaries.iter().any(|listed| {
                listed.peak.hand == peak.hand && (is_constant || listed.represents(&peak, &summaries[0]))
            });
            if gap <= MAX_RELATIVE_GAP * max_height.abs() && !is_listed {
                let ridge_axis = self.correlation.ridge_axis(&peak);
                summaries.push(PeakSummary { peak, gap, ridge_axis, surface_error: 0.0 });
            }
        }
        let query = self.query.subject.clone();
        let model = self.model.subject.clone();
        job.map(summaries, move |summary| PeakSummary { surface_error: query.fit(&model, summary.peak).rms, ..summary })
    }
}
