//! The filtered and sorted list of the library's models.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;

use super::library::LibrarySummary;
use crate::app::async_value::{AsyncValue, Computation};
use crate::app::runner::Runner;
use crate::app::shared::Shared;
use crate::jobs::Job;
use crate::library::{Filter, Library, Model, ModelId, Order};

#[derive(Clone, PartialEq)]
pub struct ListModels {
    summary: Shared<LibrarySummary>,
    filter: Filter,
    order: Order,
}

impl Computation for ListModels {
    type Output = Vec<ModelId>;

    fn compute(self, _: &Job, _: &egui::Context) -> Result<Vec<ModelId>> {
        Ok(self.summary.library.list(&self.filter, self.order)?)
    }

    fn is_update_of(&self, previous: &Self) -> bool {
        self.summary.library == previous.summary.library
    }
}

#[derive(Clone, PartialEq)]
struct LoadPage {
    library: Shared<Library>,
    ids: Shared<Vec<ModelId>>,
    range: Range<usize>,
}

impl Computation for LoadPage {
    type Output = HashMap<ModelId, Model>;

    fn compute(self, _: &Job, _: &egui::Context) -> Result<Self::Output> {
        let mut models = HashMap::new();
        for &id in self.ids.iter().skip(self.range.start).take(self.range.len()) {
            if let Some(model) = self.library.model(id)? {
                models.insert(id, model);
            }
        }
        Ok(models)
    }

    fn is_update_of(&self, previous: &Self) -> bool {
        self.library == previous.library
    }
}

#[derive(Default)]
pub struct BrowserState {
    /// It applies to the search too.
    pub filter: Filter,
    pub order: Order,
    pub ids: AsyncValue<ListModels>,
    /// The indices of `ids` whose models are loaded.
    pub loaded_range: Range<usize>,
    page: AsyncValue<LoadPage>,
}

impl BrowserState {
    pub fn get_model(&self, id: ModelId) -> Option<&Model> {
        self.page.get_value()?.get(&id)
    }

    pub fn update(&mut self, runner: &Runner, summary: &Shared<LibrarySummary>) {
        self.filter.folder.take_if(|path| summary.folders.iter().all(|folder| folder.path != *path));
        let list = ListModels { summary: summary.clone(), filter: self.filter.clone(), order: self.order };
        let page = self.ids.update(runner, Some(list)).map(|ids| LoadPage {
            library: summary.library.clone(),
            ids: ids.clone(),
            range: self.loaded_range.clone(),
        });
        self.page.update(runner, page);
    }
}
