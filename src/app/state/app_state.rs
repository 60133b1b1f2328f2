//! The root of the window's state, and the order in which its parts are updated.

use super::alignment::AlignmentState;
use super::browser::BrowserState;
use super::compare::CompareState;
use super::correlation::CorrelationState;
use super::duplicates::DuplicatesState;
use super::feature_maps::FeatureMapState;
use super::folders::FoldersState;
use super::inspector::InspectorState;
use super::library::{LibraryState, LibrarySummary};
use super::notices::NoticeList;
use super::prompt::Prompt;
use super::query::QueryState;
use super::results::ResultList;
use super::search::SearchState;
use super::selection::SelectionState;
use super::target::Target;
use super::thumbnails::ThumbnailCache;
use super::views::{ViewsPage, ViewsState};
use crate::app::runner::Runner;
use crate::app::shared::Shared;
use crate::library::Library;
use crate::mesh::Unit;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tab {
    Compare,
    Views,
    Correlation,
    Duplicates,
}

impl Tab {
    pub const ALL: [Self; 4] = [Self::Compare, Self::Views, Self::Correlation, Self::Duplicates];
}

pub struct AppState {
    pub library: LibraryState,
    pub folders: FoldersState,
    pub browser: BrowserState,

    pub query: QueryState,
    pub search: SearchState,
    pub selection: SelectionState,
    pub alignment: AlignmentState,

    pub tab: Tab,
    pub compare: CompareState,
    pub inspector: InspectorState,
    pub views: ViewsState,
    pub feature_maps: FeatureMapState,
    pub correlation: CorrelationState,
    pub duplicates: DuplicatesState,

    pub thumbnails: ThumbnailCache,
    pub notices: NoticeList,
    pub prompt: Option<Prompt>,
    /// The text in the toolbar's path field.
    pub path_text: String,
    pub display_unit: Unit,
    pub is_help_open: bool,
}

impl AppState {
    pub fn new(library: Library, runner: &Runner) -> Self {
        Self {
            library: LibraryState::new(library, runner),
            folders: FoldersState::default(),
            browser: BrowserState::default(),
            query: QueryState::default(),
            search: SearchState::default(),
            selection: SelectionState::default(),
            alignment: AlignmentState::default(),
            tab: Tab::Compare,
            compare: CompareState::default(),
            inspector: InspectorState::default(),
            views: ViewsState::default(),
            feature_maps: FeatureMapState::default(),
            correlation: CorrelationState::default(),
            duplicates: DuplicatesState::default(),
            thumbnails: ThumbnailCache::default(),
            notices: NoticeList::default(),
            prompt: None,
            path_text: String::new(),
            display_unit: Unit::Mm,
            is_help_open: false,
        }
    }

    /// The results of the search, with the selection among them.
    pub fn get_result_list(&self) -> Option<ResultList<'_>> {
        let selected = self.selection.get_target().map(Target::get_source);
        Some(ResultList::new(self.search.results.get_value()?, &self.search.groups, selected))
    }

    /// Collects the results of jobs, and starts the jobs for what is visible and missing.
    pub fn update(&mut self, runner: &Runner) {
        self.thumbnails.update();
        self.notices.update(&runner.egui);
        if let Some(prompt) = &mut self.prompt {
            prompt.update();
        }
        self.library.update(runner);
        let Some(summary) = self.library.get_summary().cloned() else { return };
        self.folders.update(runner, &summary);
        self.browser.update(runner, &summary);
        self.update_matches(runner, &summary);
        self.update_tabs(runner, &summary);
    }

    /// Each step uses the one before: query, search, selection, alignment.
    fn update_matches(&mut self, runner: &Runner, summary: &Shared<LibrarySummary>) {
        self.query.update(runner, summary, &self.library.user_library);
        let query = self.query.get_model();
        if let Some(query) = query {
            self.search.update(runner, summary, query, &self.browser.filter);
            if let Some(results) = self.search.results.get_value() {
                self.selection.select_default(&summary.library, results, &query.source);
            }
        }
        self.selection.update(runner, summary, &self.library.user_library, query.is_some());
        self.alignment.update(runner, query, self.selection.get_model());
    }

    /// A hidden tab keeps its results. Without a query, every tab is updated, which cancels and frees them.
    fn update_tabs(&mut self, runner: &Runner, summary: &Shared<LibrarySummary>) {
        let query = self.query.get_model();
        let selected = self.selection.get_model();
        let should_update = |tab| self.tab == tab || query.is_none();
        self.compare.update_resting_camera(&runner.egui);
        // The details show its numbers beside every tab.
        self.compare.update(runner, query, selected, &self.alignment, self.display_unit);
        if should_update(Tab::Views) || should_update(Tab::Correlation) {
            self.inspector.update(runner, query, selected, self.search.settings);
        }
        if should_update(Tab::Views) {
            self.inspector.update_posed_model(runner, self.alignment.get_orientation());
            let page = self.views.controls.page;
            if page == ViewsPage::Sphere || query.is_none() {
                self.views.update(runner, &self.inspector);
            }
            if page == ViewsPage::FeatureMaps || query.is_none() {
                self.feature_maps.update(runner, &self.inspector);
            }
        }
        if should_update(Tab::Correlation) {
            self.correlation.update(runner, self.inspector.pair.get_value(), self.alignment.get_orientation());
            self.correlation.update_slot(runner, &self.search, self.selection.get_target());
        }
        if self.tab == Tab::Duplicates && !summary.is_samples {
            self.duplicates.update(runner, summary, self.library.get_scan_count());
        }
    }
}
