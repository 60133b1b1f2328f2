//! Applies the commands of the library panel.

use crate::app::commands::{Command, LibraryCommand};
use crate::app::runner::Runner;
use crate::app::state::app_state::AppState;
use crate::app::state::folders::{FolderDialog, Removal};
use crate::app::state::tasks::TaskList;
use crate::library::{Library, Result};

pub fn apply_library_command(
    command: LibraryCommand,
    state: &mut AppState,
    tasks: &mut TaskList<Vec<Command>>,
    runner: &Runner,
) {
    match command {
        LibraryCommand::AddFolder(path) => start_edit(state, tasks, runner, move |library| library.add_folder(&path)),
        LibraryCommand::RelocateFolder { folder, new_path } => {
            start_edit(state, tasks, runner, move |library| library.move_folder(&folder, &new_path));
        }
        LibraryCommand::ForgetFolder(folder) => {
            start_edit(state, tasks, runner, move |library| library.forget_folder(&folder));
        }
        LibraryCommand::ApplyFolderSettings(dialog) => {
            start_edit(state, tasks, runner, move |library| store_folder_settings(library, dialog));
        }
        LibraryCommand::SetFolderDialog(dialog) => state.folders.dialog = dialog,
        LibraryCommand::SetProblemListOpen(is_open) => state.folders.is_problem_list_open = is_open,
        LibraryCommand::Rescan => state.library.restart_scan(),
        LibraryCommand::SetScanPaused(is_paused) => state.library.set_scan_paused(is_paused),
        LibraryCommand::SetFilter(filter) => state.browser.filter = filter,
        LibraryCommand::SetOrder(order) => state.browser.order = order,
        LibraryCommand::SetLoadedRange(range) => state.browser.loaded_range = range,
    }
}

/// Applies `edit` to the user's library in the background, and then scans it.
fn start_edit<T>(
    state: &AppState,
    tasks: &mut TaskList<Vec<Command>>,
    runner: &Runner,
    edit: impl FnOnce(&Library) -> Result<T> + Send + 'static,
) {
    let library = state.library.user_library.clone();
    tasks.start_task(runner, None, move |_| {
        edit(&library)?;
        Ok(vec![LibraryCommand::Rescan.into()])
    });
}

fn store_folder_settings(library: &Library, dialog: FolderDialog) -> Result<()> {
    let mut folder = dialog.folder;
    folder.excluded = dialog.patterns.lines().map(str::trim).filter(|line| !line.is_empty()).map(Into::into).collect();
    library.update_folder(&folder)?;
    dialog.removals.iter().try_for_each(|removal| match removal {
        Removal::Settings(path) => library.reset_subdirectory(path),
        Removal::OfflineModels(path) => library.forget_offline_directory(path),
    })
}
