//! The correlation of a query and a match.

use std::sync::Arc;

use super::inspection::Inspection;
use crate::align::PointCloud;
use crate::sphere::{Correlation, CorrelationPlan, Hand, Peak, Volume};

/// A query and a match, each in its file's pose, and their correlation over all rotations.
pub struct Pair {
    pub query: Arc<Inspection>,
    pub model: Arc<Inspection>,
    pub correlation: Correlation,
}

impl Pair {
    /// Correlates `query` and `model`, which have the same settings.
    pub fn new(query: Arc<Inspection>, model: Arc<Inspection>) -> Self {
        Self { correlation: Correlation::new(&query.spectrum, &model.spectrum), query, model }
    }

    /// The peak that a search reports for this pair.
    pub fn find_best_peak(&self) -> Peak {
        let settings = &self.query.settings;
        let peak = settings.peak(&self.query.spectrum, &self.model.spectrum);
        if !settings.has_ambiguous_peaks() {
            return peak;
        }
        let clouds = [&self.query.subject, &self.model.subject]
            .map(|subject| PointCloud::new(subject.shape.mesh(), &subject.descriptor.placement));
        settings.disambiguate_peak([&self.query.spectrum, &self.model.spectrum], clouds.each_ref(), peak)
    }

    /// The correlation in the rotation and the hand of `pose`.
    pub fn correlate_at(&self, pose: Peak) -> Peak {
        // A method with one hand does not see the reflection.
        let hand = if self.correlation.hands().contains(&pose.hand) { pose.hand } else { Hand::Same };
        Peak { height: self.correlation.at(pose.rotation, hand).height, ..pose }
    }

    /// The match, described again in `pose`.
    pub fn inspect_model_in(&self, pose: Peak) -> Inspection {
        Inspection::new(self.model.subject.clone(), self.model.settings, Some(pose))
    }

    /// The correlation of each hand on the rotation grid of `bandwidth`.
    pub fn compute_volumes(&self, bandwidth: usize) -> Vec<Volume> {
        let plan = CorrelationPlan::shared(self.query.spectrum.blocks(), bandwidth);
        self.correlation.hands().iter().map(|&hand| self.correlation.volume(&plan, hand)).collect()
    }
}

/// A pair with its best peak, and the match described again in that pose.
pub struct AlignedPair {
    pub pair: Pair,
    pub peak: Peak,
    pub aligned_model: Inspection,
}

impl From<Pair> for AlignedPair {
    fn from(pair: Pair) -> Self {
        let peak = pair.find_best_peak();
        let aligned_model = pair.inspect_model_in(peak);
        Self { pair, peak, aligned_model }
    }
}
