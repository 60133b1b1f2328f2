//! The dialog of a folder's settings, and the list of files that were not read.

use std::path::PathBuf;

use anyhow::Result;

use super::library::LibrarySummary;
use crate::app::async_value::{AsyncValue, Computation};
use crate::app::runner::Runner;
use crate::app::shared::Shared;
use crate::jobs::Job;
use crate::library::{Folder, Problem};

/// What is removed for a subdirectory when the settings are applied.
#[derive(Clone, PartialEq)]
pub enum Removal {
    Settings(PathBuf),
    OfflineModels(PathBuf),
}

/// A folder's settings while they are edited.
#[derive(Clone, PartialEq)]
pub struct FolderDialog {
    pub folder: Folder,
    /// The exclude patterns, one to a line.
    pub patterns: String,
    pub removals: Vec<Removal>,
    /// Whether it asks for the confirmation to forget the folder.
    pub is_confirming_forget: bool,
}

impl From<&Folder> for FolderDialog {
    fn from(folder: &Folder) -> Self {
        let patterns = folder.excluded.join("\n");
        Self { folder: folder.clone(), patterns, removals: Vec::new(), is_confirming_forget: false }
    }
}

#[derive(Clone, PartialEq)]
pub struct ListProblems {
    summary: Shared<LibrarySummary>,
}

impl Computation for ListProblems {
    type Output = Vec<Problem>;

    fn compute(self, _: &Job, _: &egui::Context) -> Result<Vec<Problem>> {
        Ok(self.summary.library.problems()?)
    }

    fn is_update_of(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Default)]
pub struct FoldersState {
    pub dialog: Option<FolderDialog>,
    pub is_problem_list_open: bool,
    pub problems: AsyncValue<ListProblems>,
}

impl FoldersState {
    pub fn update(&mut self, runner: &Runner, summary: &Shared<LibrarySummary>) {
        if self.is_problem_list_open {
            self.problems.update(runner, Some(ListProblems { summary: summary.clone() }));
        }
    }
}
