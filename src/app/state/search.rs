//! The search for the query: its options, the backfill that it needs, and its results.

use anyhow::Result;

use super::library::LibrarySummary;
use super::results::GroupVisibility;
use super::target::LoadedModel;
use crate::app::async_value::{AsyncValue, Computation};
use crate::app::runner::{Executor, Runner};
use crate::app::shared::{Shared, SharedId};
use crate::descriptor::Recipe;
use crate::jobs::{Job, Priority};
use crate::library::Filter;
use crate::search::{Request, Results, SearchOptions, Settings};

/// The number of matches of a new query, and the number that is added at the end of the list.
const PAGE_SIZE: usize = 30;
/// How often the search is repeated during a backfill.
const BACKFILL_REFRESH_COUNT: usize = 10;

#[derive(Clone, PartialEq)]
struct Backfill {
    summary: Shared<LibrarySummary>,
    recipe: Recipe,
}

impl Computation for Backfill {
    /// The number of shapes that it described.
    type Output = usize;

    fn compute(self, job: &Job, _: &egui::Context) -> Result<usize> {
        Ok(self.summary.library.backfill(&Settings::for_recipe(self.recipe), job)?)
    }

    fn get_executor(&self) -> Executor {
        Executor::Dedicated(Priority::Visible)
    }

    fn is_update_of(&self, previous: &Self) -> bool {
        self.summary.library == previous.summary.library && self.recipe == previous.recipe
    }
}

/// It changes whenever a backfill has added enough descriptors to repeat the search.
#[derive(Clone, Copy, PartialEq)]
struct BackfillVersion {
    refresh_count: Option<usize>,
    /// The result of the last backfill, if that described a shape.
    result: Option<SharedId>,
    is_stopped: bool,
}

#[derive(Clone, PartialEq)]
pub struct RunSearch {
    summary: Shared<LibrarySummary>,
    query: Shared<LoadedModel>,
    options: SearchOptions,
    backfill_version: BackfillVersion,
}

impl Computation for RunSearch {
    type Output = Results;

    fn compute(self, job: &Job, _: &egui::Context) -> Result<Results> {
        Ok(self.summary.library.run_query(&self.query.query, &self.options, job)?)
    }

    fn is_update_of(&self, previous: &Self) -> bool {
        self.summary.library == previous.summary.library
            && self.query == previous.query
            && self.options.request.settings == previous.options.request.settings
    }
}

#[derive(Default)]
pub struct SearchState {
    pub settings: Settings,
    pub same_size: bool,
    /// The number of pages beyond the first.
    extra_page_count: usize,
    pub results: AsyncValue<RunSearch>,
    pub groups: GroupVisibility,
    backfill: AsyncValue<Backfill>,
    pub is_backfill_stopped: bool,
    /// The recipe of the settings when no widget was last being dragged.
    committed_recipe: Recipe,
}

impl SearchState {
    /// The job of the backfill, if that has shapes to describe.
    pub fn get_backfill_job(&self) -> Option<&Job> {
        self.backfill.get_job().filter(|job| job.progress().total > 0)
    }

    fn get_match_limit(&self) -> usize {
        (1 + self.extra_page_count) * PAGE_SIZE
    }

    /// Whether the last page is full.
    pub fn can_load_more(&self) -> bool {
        let matches = self.results.get_value().into_iter().flat_map(|results| &results.matches);
        matches.filter(|result| !result.look_alike).count() >= self.get_match_limit()
    }

    pub fn load_next_page(&mut self) {
        self.extra_page_count += 1;
    }

    pub fn set_settings(&mut self, settings: Settings) {
        self.settings = settings;
        self.is_backfill_stopped = false;
    }

    /// Forgets what belongs to the previous query.
    pub fn clear_results(&mut self) {
        self.extra_page_count = 0;
        self.groups = GroupVisibility::default();
        self.results.clear();
    }

    pub fn update(
        &mut self,
        runner: &Runner,
        summary: &Shared<LibrarySummary>,
        query: &Shared<LoadedModel>,
        filter: &Filter,
    ) {
        let backfill_version = self.update_backfill(runner, summary);
        let request = Request {
            settings: self.settings,
            filter: filter.clone(),
            top: self.get_match_limit(),
            look_alikes_free: true,
        };
        // The backfill runs beside the search, which shows what has been described so far.
        let options = SearchOptions { request, same_size: self.same_size, backfill: false };
        let input = RunSearch { summary: summary.clone(), query: query.clone(), options, backfill_version };
        self.results.update(runner, Some(input));
    }

    fn update_backfill(&mut self, runner: &Runner, summary: &Shared<LibrarySummary>) -> BackfillVersion {
        let recipe = self.settings.recipe();
        // The library is not described for the values that a bandwidth slider passes while it is dragged.
        if runner.egui.dragged_id().is_none() {
            self.committed_recipe = recipe;
        }
        let should_run = !self.is_backfill_stopped && self.committed_recipe == recipe;
        self.backfill.update(runner, should_run.then(|| Backfill { summary: summary.clone(), recipe }));
        let progress = self.get_backfill_job().map(Job::progress).filter(|progress| progress.done > 0);
        BackfillVersion {
            refresh_count: progress.map(|progress| BACKFILL_REFRESH_COUNT * progress.done / progress.total),
            result: self.backfill.get_value().filter(|count| ***count > 0).map(Shared::get_id),
            is_stopped: self.is_backfill_stopped,
        }
    }
}
