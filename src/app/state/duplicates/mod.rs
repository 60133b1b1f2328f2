//! The state of the Duplicates tab.

pub mod listing;
mod search;
pub mod selection;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;
use listing::{GroupFilter, Listing};
use search::{LibraryVersion, Search, SearchInput};
use selection::Selection;

use super::library::LibrarySummary;
use crate::app::async_value::{AsyncValue, Computation};
use crate::app::runner::{Executor, Runner};
use crate::app::shared::Shared;
use crate::duplicates::{self, Decision, Move, Plan, SetAside};
use crate::jobs::{Job, Priority};
use crate::library::Library;

#[derive(Clone, PartialEq)]
pub struct ReadJournal {
    version: LibraryVersion,
    change_count: u64,
}

impl Computation for ReadJournal {
    type Output = Vec<Move>;

    fn compute(self, _: &Job, _: &egui::Context) -> Result<Vec<Move>> {
        Ok(duplicates::journal(&self.version.summary.library)?)
    }

    fn get_executor(&self) -> Executor {
        Executor::Dedicated(Priority::Interactive)
    }

    fn is_update_of(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Clone, PartialEq)]
pub struct PlanMoves {
    library: Shared<Library>,
    requests: Shared<Vec<SetAside>>,
}

impl Computation for PlanMoves {
    type Output = Plan;

    fn compute(self, job: &Job, _: &egui::Context) -> Result<Plan> {
        Ok(duplicates::plan_set_aside(&self.library, &self.requests, job)?)
    }

    fn get_executor(&self) -> Executor {
        Executor::Dedicated(Priority::Visible)
    }
}

#[derive(Clone, PartialEq)]
pub struct ListDecisions {
    library: Shared<Library>,
    change_count: u64,
}

impl Computation for ListDecisions {
    type Output = Vec<Decision>;

    fn compute(self, job: &Job, _: &egui::Context) -> Result<Vec<Decision>> {
        Ok(duplicates::list_decisions(&self.library, job)?)
    }

    fn get_executor(&self) -> Executor {
        Executor::Dedicated(Priority::Visible)
    }

    fn is_update_of(&self, _: &Self) -> bool {
        true
    }
}

pub enum Dialog {
    /// The `plan` for the `requests` that were selected when it was opened.
    Confirmation {
        requests: Shared<Vec<SetAside>>,
        plan: AsyncValue<PlanMoves>,
    },
    History,
    Decisions(AsyncValue<ListDecisions>),
}

#[derive(Default)]
pub struct DuplicatesState {
    pub input: SearchInput,
    pub filter: GroupFilter,
    pub search: Search,
    pub listing: Option<Listing>,
    pub selection: Selection,
    /// The position of the group that the keys act on.
    pub focused_position: usize,
    pub should_scroll_to_focus: bool,
    pub dialog: Option<Dialog>,
    pub journal: AsyncValue<ReadJournal>,
    /// Counts the decisions and moves that have finished in the background, also cancelled ones.
    pub change_count: Arc<AtomicU64>,
}

impl DuplicatesState {
    pub fn update(&mut self, runner: &Runner, summary: &Shared<LibrarySummary>, scan_count: u64) {
        let change_count = self.change_count.load(Relaxed);
        let version = LibraryVersion { summary: summary.clone(), scan_count };
        self.input.change_count = change_count;
        self.search.update(runner, &version, &self.input);
        self.update_listing(summary);

        self.journal.update(runner, Some(ReadJournal { version, change_count }));
        let library = summary.library.clone();
        match &mut self.dialog {
            Some(Dialog::Confirmation { requests, plan }) => {
                plan.update(runner, Some(PlanMoves { library, requests: requests.clone() }));
            }
            Some(Dialog::Decisions(decisions)) => {
                decisions.update(runner, Some(ListDecisions { library, change_count }));
            }
            Some(Dialog::History) | None => {}
        }
    }

    fn update_listing(&mut self, summary: &LibrarySummary) {
        let findings = self.search.get_findings();
        let is_current = match (&self.listing, findings) {
            (Some(listing), Some(findings)) => listing.is_built_from(findings, &self.filter),
            (listing, findings) => listing.is_none() && findings.is_none(),
        };
        if !is_current {
            let listing =
                findings.map(|findings| Listing::new(findings.clone(), self.filter.clone(), &summary.folders));
            let previous = std::mem::replace(&mut self.listing, listing);
            self.restore_focus(previous.as_ref());
            self.selection.refresh(self.listing.as_ref());
        }
    }

    /// Keeps the focus on its group, which may have another position or another kept member than in `previous`.
    fn restore_focus(&mut self, previous: Option<&Listing>) {
        let Some(listing) = &self.listing else { return };
        let focused =
            previous.filter(|previous| !previous.is_empty()).map(|previous| previous.get_group(self.focused_position));
        let position = focused.and_then(|focused| {
            listing.iter_groups().position(|group| {
                group.get_category() == focused.get_category()
                    && group.members.iter().any(|member| member.model.source == focused.members[0].model.source)
            })
        });
        self.focused_position = position.unwrap_or(self.focused_position).min(listing.entries.len().saturating_sub(1));
    }
}
