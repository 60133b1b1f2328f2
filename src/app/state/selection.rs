//! The model that the query is compared with.

use anyhow::Result;

use super::library::LibrarySummary;
use super::target::{LoadedModel, Target, TargetLoader};
use crate::app::async_value::{AsyncValue, Computation};
use crate::app::runner::Runner;
use crate::app::shared::Shared;
use crate::app::viewport::scene::Geometry;
use crate::descriptor::Placement;
use crate::jobs::Job;
use crate::library::{Library, ShapeId};
use crate::mesh::Source;
use crate::search::Results;

#[derive(Clone, PartialEq)]
struct LoadPreview {
    library: Shared<Library>,
    shape: ShapeId,
    placement: Placement,
}

impl Computation for LoadPreview {
    type Output = Shared<Geometry>;

    fn compute(self, _: &Job, _: &egui::Context) -> Result<Shared<Geometry>> {
        Ok(Geometry::from_mesh(&self.library.preview(self.shape)?, &self.placement))
    }
}

#[derive(Default)]
pub struct SelectionState {
    target: Option<Target>,
    /// Otherwise it follows the results.
    is_user_choice: bool,
    /// Whether the list of results should scroll to it.
    pub should_scroll: bool,
    loader: TargetLoader,
    /// It is shown until the full mesh has been aligned.
    preview: AsyncValue<LoadPreview>,
}

impl SelectionState {
    pub fn get_target(&self) -> Option<&Target> {
        self.target.as_ref()
    }

    pub fn get_model(&self) -> Option<&Shared<LoadedModel>> {
        self.loader.get_model()
    }

    pub fn get_error(&self) -> Option<&str> {
        self.loader.get_error()
    }

    pub fn get_preview(&self) -> Option<&Shared<Geometry>> {
        self.preview.get_value().map(|geometry| &**geometry)
    }

    pub fn set_target(&mut self, target: Target) {
        self.target = Some(target);
        self.is_user_choice = true;
        self.should_scroll = true;
    }

    pub fn clear_target(&mut self) {
        self.target = None;
        self.is_user_choice = false;
    }

    /// Unless the user has chosen one, selects the best of `results` that is not the query at `query_source`.
    pub fn select_default(&mut self, library: &Shared<Library>, results: &Results, query_source: &Source) {
        if !self.is_user_choice {
            let other = results.matches.iter().find(|result| result.model.source != *query_source);
            self.target = other.or(results.matches.first()).map(|result| Target::from_model(library, &result.model));
        }
    }

    /// Nothing is loaded unless `has_query`.
    pub fn update(
        &mut self,
        runner: &Runner,
        summary: &Shared<LibrarySummary>,
        user_library: &Shared<Library>,
        has_query: bool,
    ) {
        if self.is_user_choice
            && let Some(target) = &mut self.target
        {
            self.loader.track_changes(runner, summary, target);
        }
        let target = self.target.as_ref().filter(|_| has_query);
        let preview = match target {
            Some(Target::Model { library, model }) => {
                Some(LoadPreview { library: library.clone(), shape: model.shape, placement: model.placement })
            }
            Some(Target::File(_)) | None => None,
        };
        self.preview.update(runner, preview);
        self.loader.load_target(runner, user_library, target);
    }
}
