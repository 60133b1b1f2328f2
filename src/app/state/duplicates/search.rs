//! The background search for duplicates, with its partial results.

use std::path::PathBuf;
use std::sync::Arc;

use crossbeam_channel::{Receiver, unbounded};

use crate::app::runner::{Executor, Runner, Task};
use crate::app::shared::Shared;
use crate::app::state::library::LibrarySummary;
use crate::duplicates::{self, Findings, Rule};
use crate::jobs::{Priority, Progress};

/// The user's input to a search. Groups that were found with another are obsolete.
#[derive(Clone, Default, PartialEq)]
pub struct SearchInput {
    pub rule: Rule,
    pub kept_paths: Vec<PathBuf>,
    /// The number of decisions and moves that the user has made.
    pub change_count: u64,
}

/// The state of the library that a search started from. Groups that were found in another are still usable.
#[derive(Clone, PartialEq)]
pub struct LibraryVersion {
    pub summary: Shared<LibrarySummary>,
    pub scan_count: u64,
}

struct RunningSearch {
    task: Task<Findings>,
    partial_results: Receiver<Findings>,
}

#[derive(Default)]
pub struct Search {
    /// What the last search was started with.
    started: Option<(SearchInput, LibraryVersion)>,
    running: Option<RunningSearch>,
    findings: Option<Arc<Findings>>,
    is_obsolete: bool,
    error: Option<String>,
}

impl Search {
    /// Collects results, and starts a search if `input` or the library has changed.
    pub fn update(&mut self, runner: &Runner, version: &LibraryVersion, input: &SearchInput) {
        if self.started.as_ref().is_some_and(|(started, _)| started != input) {
            self.started = None;
            self.running = None;
            self.is_obsolete = true;
        }
        if let Some(running) = &self.running {
            let partial = running.partial_results.try_iter().last().map(Ok);
            let result = running.task.poll();
            if result.is_some() {
                self.running = None;
            }
            if let Some(result) = result.or(partial) {
                self.error = result.as_ref().err().map(|error| format!("{error:#}"));
                self.findings = result.ok().map(Arc::new);
                self.is_obsolete = false;
            }
        }
        if self.running.is_none() && self.started.as_ref().is_none_or(|(_, started)| started != version) {
            self.started = Some((input.clone(), version.clone()));
            self.running = Some(start_search(runner, &version.summary, input.clone()));
        }
    }

    pub fn get_findings(&self) -> Option<&Arc<Findings>> {
        self.findings.as_ref()
    }

    /// Whether the findings are for an earlier input. They stay on screen, and nothing may act on them.
    pub fn is_obsolete(&self) -> bool {
        self.is_obsolete
    }

    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    pub fn get_progress(&self) -> Option<Progress> {
        self.running.as_ref().map(|running| running.task.job.progress()).filter(|progress| progress.total > 0)
    }

    pub fn get_error(&self) -> Option<&str> {
        self.error.as_deref()
    }
}

fn start_search(runner: &Runner, summary: &LibrarySummary, input: SearchInput) -> RunningSearch {
    let (sender, partial_results) = unbounded();
    let (library, context) = (summary.library.clone(), runner.egui.clone());
    let task = runner.start_task(Executor::Dedicated(Priority::Background), move |job| {
        let mut on_partial = |findings| {
            if sender.send(findings).is_ok() {
                context.request_repaint();
            }
        };
        Ok(duplicates::find_with(&library, &input.rule, &input.kept_paths, job, Some(&mut on_partial))?)
    });
    RunningSearch { task, partial_results }
}
