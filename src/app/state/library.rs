//! The library that the window shows: the user's own, or the samples while that has no folder.

use std::sync::OnceLock;
use std::time::Duration;

use anyhow::Result;

use crate::app::async_value::{AsyncValue, Computation};
use crate::app::runner::{Executor, Runner};
use crate::app::shared::Shared;
use crate::jobs::{Job, Priority};
use crate::library::{Folder, Keeper, Library, Status};

/// How often the window reads what a running scan has stored so far.
const REFRESH_INTERVAL: Duration = Duration::from_millis(1500);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

/// The library that is shown. The window replaces its `Shared<LibrarySummary>` exactly when the contents change,
/// so a computation that has one as its input is repeated then.
#[derive(Clone, PartialEq)]
pub struct LibrarySummary {
    pub library: Shared<Library>,
    pub is_samples: bool,
    pub folders: Vec<Folder>,
    pub model_count: usize,
    pub problem_count: usize,
    revision: i64,
}

#[derive(Clone, PartialEq)]
struct ReadSummary {
    user_library: Shared<Library>,
    samples: Shared<OnceLock<Shared<Library>>>,
    scan_count: u64,
    /// The number of refresh intervals since the running scan started.
    refresh_count: Option<u64>,
}

struct Snapshot {
    summary: LibrarySummary,
    scan_count: u64,
}

impl Computation for ReadSummary {
    type Output = Snapshot;

    fn compute(self, job: &Job, _: &egui::Context) -> Result<Snapshot> {
        let folders = self.user_library.folders()?;
        let is_samples = folders.is_empty();
        let library = match self.samples.get() {
            _ if !is_samples => self.user_library,
            Some(samples) => samples.clone(),
            None => {
                let samples = self.user_library.samples(job)?;
                self.samples.get_or_init(|| Shared::new(samples)).clone()
            }
        };
        let summary = LibrarySummary {
            is_samples,
            folders,
            model_count: library.model_count()?,
            problem_count: library.problem_count()?,
            revision: library.revision()?,
            library,
        };
        Ok(Snapshot { summary, scan_count: self.scan_count })
    }

    fn get_executor(&self) -> Executor {
        Executor::Dedicated(Priority::Interactive)
    }

    fn is_update_of(&self, _: &Self) -> bool {
        true
    }
}

pub struct LibraryState {
    pub user_library: Shared<Library>,
    keeper: Keeper,
    samples: Shared<OnceLock<Shared<Library>>>,
    snapshot: AsyncValue<ReadSummary>,
    summary: Option<Shared<LibrarySummary>>,
}

impl LibraryState {
    pub fn new(library: Library, runner: &Runner) -> Self {
        let egui = runner.egui.clone();
        Self {
            keeper: Keeper::start(library.clone(), runner.pool.clone(), move || egui.request_repaint()),
            user_library: Shared::new(library),
            samples: Shared::new(OnceLock::new()),
            snapshot: AsyncValue::default(),
            summary: None,
        }
    }

    pub fn get_summary(&self) -> Option<&Shared<LibrarySummary>> {
        self.summary.as_ref()
    }

    pub fn get_error(&self) -> Option<&str> {
        self.snapshot.get_error()
    }

    /// The number of scans that had ended when the summary was last read.
    pub fn get_scan_count(&self) -> u64 {
        self.snapshot.get_value().map_or(0, |snapshot| snapshot.scan_count)
    }

    pub fn get_scan_status(&self) -> Status {
        self.keeper.status()
    }

    pub fn is_busy(&self) -> bool {
        self.keeper.status().busy
    }

    pub fn restart_scan(&mut self) {
        self.keeper.rescan();
    }

    pub fn set_scan_paused(&mut self, is_paused: bool) {
        if let Some((job, _)) = self.keeper.status().scan {
            job.set_paused(is_paused);
        }
    }

    pub fn update(&mut self, runner: &Runner) {
        let status = self.keeper.status();
        let scan_start = status.scan.filter(|(job, _)| !job.is_paused()).map(|(_, start)| start);
        if scan_start.is_some() {
            runner.egui.request_repaint_after(PROGRESS_INTERVAL);
        }
        let input = ReadSummary {
            user_library: self.user_library.clone(),
            samples: self.samples.clone(),
            scan_count: status.scans,
            refresh_count: scan_start.map(|start| start.elapsed().div_duration_f32(REFRESH_INTERVAL) as u64),
        };
        let latest = self.snapshot.update(runner, Some(input)).map(|snapshot| &snapshot.summary);
        if latest != self.summary.as_deref() {
            self.summary = latest.cloned().map(Shared::new);
        }
    }
}
