//! The dialog that asks for a path.

use std::path::PathBuf;

use egui::Id;

use super::target::LoadedModel;
use crate::align;
use crate::app::export::Export;
use crate::app::file_dialog::{PathKind, parse_typed_path, pick_path};
use crate::app::runner::{Executor, Runner, Task};
use crate::app::shared::Shared;
use crate::jobs::Priority;
use crate::library::Folder;

/// What the path is needed for.
pub enum PathPurpose {
    CompareFile,
    /// The directory of models to align to `query`.
    AlignDirectory {
        query: Shared<LoadedModel>,
        options: align::Options,
    },
    RelocateFolder(Folder),
    /// The directory to write to.
    Save(Export),
}

impl PathPurpose {
    pub fn get_path_kind(&self) -> PathKind {
        match self {
            Self::CompareFile => PathKind::ModelFile,
            Self::AlignDirectory { .. } | Self::RelocateFolder(_) | Self::Save(_) => PathKind::Directory,
        }
    }

    /// The key of the last answer in egui's persistent memory.
    fn get_storage_id(&self) -> Id {
        Id::unique(match self {
            Self::CompareFile => "last compared file",
            Self::AlignDirectory { .. } => "last aligned directory",
            Self::RelocateFolder(_) => "last relocation",
            Self::Save(_) => "last output directory",
        })
    }
}

pub struct Prompt {
    pub purpose: PathPurpose,
    pub text: String,
    /// Whether it has not been shown yet.
    pub is_new: bool,
    pub error: Option<String>,
    file_dialog: Option<Task<Option<PathBuf>>>,
}

impl Prompt {
    /// It starts with the last answer for `purpose`.
    pub fn new(purpose: PathPurpose, egui: &egui::Context) -> Self {
        let last_text = egui.data_mut(|data| data.get_persisted(purpose.get_storage_id()));
        let home = dirs::home_dir().filter(|_| matches!(purpose, PathPurpose::Save(_)));
        let text = last_text.unwrap_or_else(|| home.map_or_default(|home| home.join("shapekin").display().to_string()));
        Self { purpose, text, is_new: true, error: None, file_dialog: None }
    }

    pub fn is_browsing(&self) -> bool {
        self.file_dialog.is_some()
    }

    pub fn open_file_dialog(&mut self, runner: &Runner) {
        let kind = self.purpose.get_path_kind();
        self.file_dialog =
            Some(runner.start_task(Executor::Dedicated(Priority::Visible), move |_| Ok(pick_path(kind)?)));
    }

    /// Stores the text as the last answer, and returns its path.
    pub fn confirm_path(&self, egui: &egui::Context) -> PathBuf {
        egui.data_mut(|data| data.insert_persisted(self.purpose.get_storage_id(), self.text.clone()));
        parse_typed_path(&self.text)
    }

    pub fn update(&mut self) {
        let Some(result) = self.file_dialog.as_ref().and_then(Task::poll) else { return };
        self.file_dialog = None;
        match result {
            Ok(Some(path)) => self.text = path.display().to_string(),
            Ok(None) => {}
            Err(error) => self.error = Some(error.to_string()),
        }
    }
}
