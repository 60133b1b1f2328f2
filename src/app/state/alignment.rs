//! The alignment of the selected model to the query, and the one pose in which every panel shows that pair.

use std::collections::HashMap;

use anyhow::Result;

use super::target::LoadedModel;
use crate::align::{CompareOptions, ConstrainedAlignment, Pose};
use crate::app::async_value::{AsyncValue, Computation};
use crate::app::runner::Runner;
use crate::app::shared::{Shared, SharedId};
use crate::jobs::Job;
use crate::mesh::Source;
use crate::search::Match;
use crate::sphere::Peak;

#[derive(Clone, PartialEq)]
pub struct Align {
    fixed: Shared<LoadedModel>,
    moving: Shared<LoadedModel>,
    options: CompareOptions,
}

impl Computation for Align {
    type Output = ConstrainedAlignment;

    fn compute(self, _: &Job, _: &egui::Context) -> Result<ConstrainedAlignment> {
        Ok(self.fixed.subject.align_within(&self.moving.subject, self.options))
    }
}

/// Where the current pose comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum PoseSource {
    /// The alignment's choice.
    #[default]
    Best,
    /// The alignment's pose with this index, which is not 0.
    Candidate(usize),
    /// A peak of the correlation that the user has picked, fitted to the surfaces.
    Peak(Peak),
    /// A rotation that the user has set.
    Manual(Peak),
}

impl PoseSource {
    pub fn from_index(index: usize) -> Self {
        if index == 0 { Self::Best } else { Self::Candidate(index) }
    }

    /// Its index among the alignment's poses, if it is one of them.
    pub fn get_index(self) -> Option<usize> {
        match self {
            Self::Best => Some(0),
            Self::Candidate(index) => Some(index),
            Self::Peak(_) | Self::Manual(_) => None,
        }
    }

    fn get_picked_peak(self) -> Option<Peak> {
        match self {
            Self::Best | Self::Candidate(_) => None,
            Self::Peak(peak) | Self::Manual(peak) => Some(peak),
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Best => "the best fit of the surfaces",
            Self::Candidate(_) => "another candidate",
            Self::Peak(_) => "a fit at the peak that you picked",
            Self::Manual(_) => "your rotation",
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct PlacePeak {
    pair: Align,
    peak: Peak,
    should_refine: bool,
}

impl Computation for PlacePeak {
    type Output = Pose;

    fn compute(self, _: &Job, _: &egui::Context) -> Result<Pose> {
        let Align { fixed, moving, options } = self.pair;
        let pose = fixed.subject.place_at_peak(&moving.subject, self.peak, self.should_refine);
        Ok(if options.allow_scale { pose } else { pose.remove_scale(&moving.subject) })
    }

    fn is_update_of(&self, previous: &Self) -> bool {
        self.pair == previous.pair
    }
}

#[derive(Default)]
pub struct AlignmentState {
    pub options: CompareOptions,
    /// The query and the match that `options` are for.
    options_pair: Option<[Source; 2]>,
    pub result: AsyncValue<Align>,
    pub source: PoseSource,
    picked_pose: AsyncValue<PlacePeak>,
    /// The query of `shown_peaks`.
    query: Option<SharedId>,
    /// The last pose of each model that has been selected, so that its tile keeps it.
    shown_peaks: HashMap<Source, Peak>,
}

impl AlignmentState {
    /// The current pose of the selected model, once it is aligned.
    pub fn get_pose(&self) -> Option<&Pose> {
        let poses = &self.result.get_value()?.alignment.poses;
        match self.source.get_index() {
            Some(index) => poses.get(index),
            None => self.picked_pose.get_value().map(|pose| &**pose).or(poses.first()),
        }
    }

    /// The rotation and the hand of the current pose. Its height is not that of any particular method.
    pub fn get_orientation(&self) -> Option<Peak> {
        self.source.get_picked_peak().or_else(|| self.get_pose().map(to_orientation))
    }

    /// The orientation in which `result` is shown: that of the search, until it has been aligned.
    pub fn get_shown_peak(&self, result: &Match) -> Peak {
        self.shown_peaks.get(&result.model.source).copied().unwrap_or(result.peak)
    }

    pub fn update(
        &mut self,
        runner: &Runner,
        query: Option<&Shared<LoadedModel>>,
        selected: Option<&Shared<LoadedModel>>,
    ) {
        let sources = query.zip(selected).map(|(query, model)| [query.source.clone(), model.source.clone()]);
        if sources.is_some() && sources != self.options_pair {
            // The options are for one pair, so that the next is not rescaled unnoticed.
            self.options = CompareOptions::default();
            self.options_pair = sources;
        }
        let options = self.options;
        let pair = query.cloned().zip(selected.cloned()).map(|(fixed, moving)| Align { fixed, moving, options });
        if self.result.update(runner, pair.clone()).is_none() {
            self.source = PoseSource::Best;
        }
        let should_refine = matches!(self.source, PoseSource::Peak(_));
        let picked =
            pair.zip(self.source.get_picked_peak()).map(|(pair, peak)| PlacePeak { pair, peak, should_refine });
        self.picked_pose.update(runner, picked);

        if self.query != query.map(Shared::get_id) {
            self.query = query.map(Shared::get_id);
            self.shown_peaks.clear();
        }
        if let Some((model, peak)) = selected.zip(self.get_pose().map(to_orientation)) {
            self.shown_peaks.insert(model.source.clone(), peak);
        }
    }
}

fn to_orientation(pose: &Pose) -> Peak {
    Peak { rotation: pose.rotation, ..pose.peak }
}
