//! The requests that panels, shortcuts and finished tasks send. `handlers` applies them.

use std::ops::Range;
use std::path::PathBuf;

use crossbeam_channel::{Receiver, Sender, unbounded};

use super::export::ViewportData;
use super::file_dialog::PathKind;
use super::state::alignment::PoseSource;
use super::state::app_state::Tab;
use super::state::compare::CompareControls;
use super::state::correlation::CorrelationControls;
use super::state::duplicates::listing::GroupFilter;
use super::state::duplicates::selection::SelectionChange;
use super::state::feature_maps::FeatureMapControls;
use super::state::folders::FolderDialog;
use super::state::prompt::PathPurpose;
use super::state::target::Target;
use super::state::thumbnails::Thumbnail;
use super::state::views::ViewsControls;
use crate::align;
use crate::duplicates::{Move, Rule};
use crate::library::{Filter, Folder, Order, ShapeId};
use crate::mesh::{Source, Unit};
use crate::search::Settings;

pub enum Command {
    /// Adds the directories to the library. The first file becomes the query, and the second the selection.
    OpenPaths(Vec<PathBuf>),
    /// Opens a path that the user picks in the system's dialog.
    PickPath(PathKind),
    SetPathText(String),
    SetQuery(Target),
    /// Makes the selected match the query.
    QuerySelection,
    StepHistory(isize),

    SetSearchSettings(Settings),
    SetSameSize(bool),
    SetBackfillStopped(bool),
    LoadMoreResults,
    /// Expands or collapses the group of look-alikes that starts with this shape.
    ToggleGroup(ShapeId),

    /// Chooses the model that the query is compared with.
    Select(Target),
    StepSelection(isize),
    /// The selected match has been scrolled into view.
    FinishScrollToSelection,
    SetAlignOptions(align::CompareOptions),
    /// Changes the current pose of the selected model, in every panel.
    SetPose(PoseSource),
    /// Makes a dropped file the query, and offers to compare it with the previous one instead.
    OpenFile(Target),
    /// Compares two files: the query and the selection.
    ComparePair(Box<[Target; 2]>),
    DismissComparisonOffer,

    ShowTab(Tab),
    SetCompareControls(CompareControls),
    SetViewsControls(ViewsControls),
    SetFeatureMapControls(FeatureMapControls),
    SetCorrelationControls(CorrelationControls),
    SetDisplayUnit(Unit),
    SetHelpOpen(bool),
    /// Sent in every frame for each visible thumbnail. The others may be cancelled or evicted.
    UseThumbnail(Thumbnail),

    /// Opens the file in the system's default program.
    OpenExternally(Source),
    RevealInFileManager(Source),
    /// Saves the part `rect` of the window and `data`, in files with the stem `name`.
    CopyViewport(egui::Rect),
    SaveViewport {
        name: String,
        rect: egui::Rect,
        data: ViewportData,
    },

    Notify(String),
    Warn(String),
    ReportError(anyhow::Error),
    /// By the index in the list of notices.
    DismissNotice(usize),
    /// By the index in the list of tasks.
    CancelTask(usize),

    Library(LibraryCommand),
    Prompt(PromptCommand),
    Duplicates(DuplicatesCommand),
}

impl Command {
    pub fn needs_repaint(&self) -> bool {
        !matches!(self, Self::UseThumbnail(_))
    }
}

pub enum LibraryCommand {
    AddFolder(PathBuf),
    RelocateFolder {
        folder: Folder,
        new_path: PathBuf,
    },
    ForgetFolder(Folder),
    ApplyFolderSettings(FolderDialog),
    /// `None` closes the dialog.
    SetFolderDialog(Option<FolderDialog>),
    SetProblemListOpen(bool),
    Rescan,
    SetScanPaused(bool),
    SetFilter(Filter),
    SetOrder(Order),
    /// The indices of the listed models that are visible or nearly so.
    SetLoadedRange(Range<usize>),
}

pub enum PromptCommand {
    Open(PathPurpose),
    SetText(String),
    Browse,
    Confirm,
    Close,
}

/// A `position` is that of a group in the listing, and a `row` that of a member in it.
pub enum DuplicatesCommand {
    SetRule(Rule),
    SetFilter(GroupFilter),
    KeepPath(PathBuf),
    Focus {
        position: usize,
        scroll: bool,
    },
    /// The focused group has been scrolled into view.
    FinishScroll,
    Select(SelectionChange),
    ShowDeviation {
        position: usize,
        row: usize,
    },
    MarkNotDuplicates {
        position: usize,
    },
    UndoDecision {
        id: i64,
    },
    OpenConfirmation,
    OpenHistory,
    OpenDecisions,
    CloseDialog,
    ExecutePlan,
    Restore(Vec<Move>),
}

impl From<LibraryCommand> for Command {
    fn from(command: LibraryCommand) -> Self {
        Self::Library(command)
    }
}

impl From<PromptCommand> for Command {
    fn from(command: PromptCommand) -> Self {
        Self::Prompt(command)
    }
}

impl From<DuplicatesCommand> for Command {
    fn from(command: DuplicatesCommand) -> Self {
        Self::Duplicates(command)
    }
}

/// The commands that have been sent and not yet applied, in order.
pub struct CommandQueue {
    sender: Sender<Command>,
    receiver: Receiver<Command>,
}

impl Default for CommandQueue {
    fn default() -> Self {
        let (sender, receiver) = unbounded();
        Self { sender, receiver }
    }
}

impl CommandQueue {
    pub fn send(&self, command: impl Into<Command>) {
        self.sender.send(command.into()).expect("the queue holds its receiver");
    }

    /// Sends `edited` if it differs from `current`. A panel passes the copy of the state that its widgets edit.
    pub fn send_if_changed<T: PartialEq, C: Into<Command>>(&self, current: &T, edited: T, to_command: fn(T) -> C) {
        if edited != *current {
            self.send(to_command(edited));
        }
    }

    pub fn receive(&mut self) -> Option<Command> {
        self.receiver.try_iter().next()
    }

    pub fn is_empty(&self) -> bool {
        self.receiver.is_empty()
    }
}
