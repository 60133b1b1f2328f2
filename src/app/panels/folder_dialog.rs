//! The dialog of a folder's settings.

use std::path::Path;

use egui::{Button, Label, Modal, RichText, ScrollArea, TextEdit, Ui};
use strum::VariantArray;

use crate::app::commands::{CommandQueue, LibraryCommand, PromptCommand};
use crate::app::state::folders::{FolderDialog, Removal};
use crate::app::state::library::LibrarySummary;
use crate::app::state::prompt::PathPurpose;
use crate::app::widgets::text::show_section_heading;
use crate::library::{Folder, Subdirectory};
use crate::mesh::{Unit, printable};
use crate::report::folders::describe_settings;

pub fn show_folder_dialog(ui: &Ui, current: &FolderDialog, summary: &LibrarySummary, commands: &CommandQueue) {
    let mut dialog = current.clone();
    let modal = Modal::new(ui.scope_id().with("folder settings")).show(ui.ctx(), |ui| {
        ui.set_width(460.0);
        ui.heading(printable(&current.folder.path));
        if current.is_confirming_forget {
            return show_forget_confirmation(ui, &current.folder, commands);
        }
        show_fields(ui, &mut dialog);
        let stored_folder = summary.folders.iter().find(|folder| folder.path == current.folder.path);
        show_subdirectories(ui, stored_folder.unwrap_or(&current.folder), &mut dialog.removals);
        ui.add_space(6.0);
        ui.horizontal(|ui| show_buttons(ui, &mut dialog, commands)).inner
    });
    if modal.inner || modal.should_close() {
        commands.send(LibraryCommand::SetFolderDialog(None));
    } else if dialog != *current {
        commands.send(LibraryCommand::SetFolderDialog(Some(dialog)));
    }
}

fn show_fields(ui: &mut Ui, draft: &mut FolderDialog) {
    show_section_heading(ui, "The unit of files that name none");
    ui.horizontal(|ui| {
        for unit in Unit::VARIANTS {
            ui.selectable_value(&mut draft.folder.unit, unit.millimetres(), unit.to_string());
        }
    });
    show_section_heading(ui, "Leave out");
    let field = TextEdit::multiline(&mut draft.patterns)
        .hint_text("One pattern a line, such as\nsupports\n*_old.stl")
        .desired_width(f32::INFINITY);
    ui.add(field).widget_info(|| egui::WidgetInfo::labeled(egui::Role::TextInput, true, "Leave out"));
}

/// Returns whether the dialog is to be closed.
fn show_buttons(ui: &mut Ui, draft: &mut FolderDialog, commands: &CommandQueue) -> bool {
    let apply = ui.add(Button::new("Apply").selected(true));
    let relocate = ui
        .button("It has moved…")
        .on_hover_text("Point the library at the folder's new place, without reading it again");
    let forget = ui.button("Forget it…").on_hover_text("Take it out of the library. Its files are not touched.");
    let cancel = ui.button("Cancel");
    if apply.clicked() {
        commands.send(LibraryCommand::ApplyFolderSettings(draft.clone()));
    } else if relocate.clicked() {
        commands.send(PromptCommand::Open(PathPurpose::RelocateFolder(draft.folder.clone())));
    }
    draft.is_confirming_forget = forget.clicked();
    apply.clicked() || relocate.clicked() || cancel.clicked()
}

/// Lists the directories within `folder` that have settings of their own or are offline.
fn show_subdirectories(ui: &mut Ui, folder: &Folder, removals: &mut Vec<Removal>) {
    if folder.subdirectories.is_empty() && folder.offline_directories.is_empty() {
        return;
    }
    show_section_heading(ui, "Subfolders");
    let mut show_row = |ui: &mut Ui, path: &Path, state: &str, label: &str, removal: Removal| {
        let description = Label::new(format!("{}: {state}", printable(folder.get_relative_path(path)))).truncate();
        egui::Sides::new().shrink_left().show(
            ui,
            |ui| ui.add(description),
            |ui| {
                let mut is_checked = removals.contains(&removal);
                if ui.checkbox(&mut is_checked, label).changed() {
                    removals.retain(|other| *other != removal);
                    removals.extend(is_checked.then_some(removal));
                }
            },
        );
    };
    ScrollArea::vertical().id_salt("subfolders").max_height(120.0).show(ui, |ui| {
        for Subdirectory { path, unit, excluded } in &folder.subdirectories {
            show_row(ui, path, &describe_settings(*unit, excluded), "Reset", Removal::Settings(path.clone()));
        }
        for path in &folder.offline_directories {
            show_row(ui, path, "offline", "Forget its models", Removal::OfflineModels(path.clone()));
        }
    });
}

/// Returns whether the dialog is to be closed.
fn show_forget_confirmation(ui: &mut Ui, folder: &Folder, commands: &CommandQueue) -> bool {
    ui.label(
        "Take this folder's models out of the library? Its files are not touched, but adding it again means \
         reading them all again.",
    );
    ui.add_space(6.0);
    let buttons = ui.horizontal(|ui| {
        let is_confirmed = ui.button(RichText::new("Forget it").color(ui.visuals().error_fg_color)).clicked();
        let is_cancelled = ui.button("Cancel").clicked();
        if is_confirmed {
            commands.send(LibraryCommand::ForgetFolder(folder.clone()));
        }
        is_confirmed || is_cancelled
    });
    buttons.inner
}
