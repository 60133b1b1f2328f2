//! The query and its history.

use anyhow::Result;

use super::library::LibrarySummary;
use super::target::{LoadedModel, Target, TargetLoader};
use crate::app::async_value::{AsyncValue, Computation};
use crate::app::runner::Runner;
use crate::app::shared::Shared;
use crate::jobs::Job;
use crate::library::{Filter, Library, Order};
use crate::samples::Family;

#[derive(Clone, PartialEq)]
struct FindSample {
    samples: Shared<Library>,
}

impl Computation for FindSample {
    type Output = Option<Target>;

    fn compute(self, _: &Job, _: &egui::Context) -> Result<Option<Target>> {
        let filter = Filter { name: Family::Teapot.name(), ..Filter::default() };
        let Some(&id) = self.samples.list(&filter, Order::Path)?.first() else { return Ok(None) };
        Ok(self.samples.model(id)?.map(|model| Target::from_model(&self.samples, &model)))
    }
}

#[derive(Default)]
pub struct QueryState {
    history: Vec<Target>,
    /// The index of the current query in `history`.
    position: usize,
    loader: TargetLoader,
    starts_with_sample: bool,
    /// Present until there is a first query, if that may be a sample.
    sample: Option<AsyncValue<FindSample>>,
    /// The previous query and the file that has replaced it, which the user may have meant to compare.
    pub comparison_offer: Option<[Target; 2]>,
}

impl QueryState {
    pub fn get_target(&self) -> Option<&Target> {
        self.history.get(self.position)
    }

    pub fn get_model(&self) -> Option<&Shared<LoadedModel>> {
        self.loader.get_model()
    }

    pub fn get_error(&self) -> Option<&str> {
        self.loader.get_error()
    }

    /// Makes a sample the query, if the samples are shown before the user has chosen one.
    pub fn use_sample_as_first_query(&mut self) {
        self.sample = Some(AsyncValue::default());
    }

    /// Whether the query is the model that the window chose at its start.
    pub fn is_first_sample(&self) -> bool {
        self.starts_with_sample && self.position == 0
    }

    /// Appends `target` to the history. It is read again if it is the query already.
    pub fn set_target(&mut self, target: Target) {
        if self.get_target() != Some(&target) {
            self.history.truncate(self.position + 1);
            self.history.push(target);
            self.position = self.history.len() - 1;
        }
        self.sample = None;
        self.comparison_offer = None;
        self.loader.clear();
    }

    /// The index in the history that is `step` entries away, if there is one.
    pub fn find_history_index(&self, step: isize) -> Option<usize> {
        self.position.checked_add_signed(step).filter(|&index| index < self.history.len())
    }

    pub fn set_history_index(&mut self, index: usize) {
        self.position = index;
        self.comparison_offer = None;
        self.loader.clear();
    }

    pub fn update(&mut self, runner: &Runner, summary: &Shared<LibrarySummary>, user_library: &Shared<Library>) {
        if let Some(sample) = &mut self.sample {
            let input = summary.is_samples.then(|| FindSample { samples: summary.library.clone() });
            if let Some(target) = sample.update(runner, input).and_then(|target| Option::clone(target)) {
                self.set_target(target);
                self.starts_with_sample = true;
            }
        }
        if let Some(target) = self.history.get_mut(self.position) {
            self.loader.track_changes(runner, summary, target);
        }
        self.loader.load_target(runner, user_library, self.history.get(self.position));
    }
}
