//! The inspections that the Views and Correlation tabs share.

use std::sync::Arc;

use anyhow::Result;

use super::target::LoadedModel;
use crate::app::async_value::{AsyncValue, Computation};
use crate::app::runner::Runner;
use crate::app::shared::Shared;
use crate::inspect::{Inspection, Pair};
use crate::jobs::Job;
use crate::search::Settings;
use crate::sphere::Peak;

#[derive(Clone, PartialEq)]
pub struct InspectQuery {
    query: Shared<LoadedModel>,
    settings: Settings,
}

impl Computation for InspectQuery {
    type Output = Inspection;

    fn compute(self, _: &Job, _: &egui::Context) -> Result<Inspection> {
        Ok(Inspection::new(self.query.subject.clone(), self.settings, None))
    }

    fn is_update_of(&self, previous: &Self) -> bool {
        self.query == previous.query && self.settings.method == previous.settings.method
    }
}

#[derive(Clone, PartialEq)]
pub struct InspectPair {
    query: Shared<Inspection>,
    model: Shared<LoadedModel>,
}

impl Computation for InspectPair {
    type Output = Pair;

    fn compute(self, _: &Job, _: &egui::Context) -> Result<Pair> {
        let model = Inspection::new(self.model.subject.clone(), self.query.settings, None);
        Ok(Pair::new(self.query.to_arc(), Arc::new(model)))
    }
}

#[derive(Clone, PartialEq)]
pub struct InspectPosedModel {
    pair: Shared<Pair>,
    pose: Peak,
}

impl Computation for InspectPosedModel {
    type Output = Inspection;

    fn compute(self, _: &Job, _: &egui::Context) -> Result<Inspection> {
        Ok(self.pair.inspect_model_in(self.pose))
    }
}

/// The query's inspection, and those of the selected match once they are ready.
#[derive(Clone, PartialEq)]
pub struct Inspected {
    pub query: Shared<Inspection>,
    pub pair: Option<Shared<Pair>>,
    posed_model: Option<Shared<Inspection>>,
}

impl Inspected {
    /// The match in the current pose.
    pub fn get_aligned_model(&self) -> Option<&Inspection> {
        self.posed_model.as_deref()
    }
}

#[derive(Default)]
pub struct InspectorState {
    pub query: AsyncValue<InspectQuery>,
    pub pair: AsyncValue<InspectPair>,
    posed_model: AsyncValue<InspectPosedModel>,
}

impl InspectorState {
    pub fn get_inspected(&self) -> Option<Inspected> {
        let posed_model = self.posed_model.get_value().cloned();
        let pair = self.pair.get_value().filter(|_| posed_model.is_some()).cloned();
        Some(Inspected { query: self.query.get_value()?.clone(), pair, posed_model })
    }

    pub fn update(
        &mut self,
        runner: &Runner,
        query: Option<&Shared<LoadedModel>>,
        selected: Option<&Shared<LoadedModel>>,
        settings: Settings,
    ) {
        let inspection = self.query.update(runner, query.map(|query| InspectQuery { query: query.clone(), settings }));
        let pair = inspection.cloned().zip(selected.cloned()).map(|(query, model)| InspectPair { query, model });
        self.pair.update(runner, pair);
    }

    /// Describes the match in `pose`, for the Views tab.
    pub fn update_posed_model(&mut self, runner: &Runner, pose: Option<Peak>) {
        let input = self.pair.get_value().cloned().zip(pose).map(|(pair, pose)| InspectPosedModel { pair, pose });
        self.posed_model.update(runner, input);
    }
}
