//! The library's folders, and the progress of indexing.

use std::time::Duration;

use egui::{Align, Label, Layout, ProgressBar, RichText, ScrollArea, Ui};
use indicatif::{HumanCount, HumanDuration};

use super::filters::get_folder_name;
use super::folder_dialog::show_folder_dialog;
use super::problems::show_problem_list;
use crate::app::commands::{Command, CommandQueue, LibraryCommand};
use crate::app::file_dialog::PathKind;
use crate::app::state::app_state::AppState;
use crate::app::state::library::LibrarySummary;
use crate::jobs::Progress;
use crate::library::{Folder, Status};
use crate::mesh::printable;
use crate::report::format::format_count;

/// The rate of indexing is shown once more than this many files are done.
const MIN_FILES_FOR_RATE: usize = 4;

pub fn show_folders(ui: &mut Ui, state: &AppState, summary: &LibrarySummary, commands: &CommandQueue) {
    ui.horizontal(|ui| {
        ui.strong(if summary.is_samples { "Samples" } else { "Library" });
        ui.weak(HumanCount(summary.model_count as u64).to_string());
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if ui.button("Add a folder…").clicked() {
                commands.send(Command::PickPath(PathKind::Directory));
            }
        });
    });
    if summary.is_samples {
        let text = "These are generated. Drop a folder of your own models on the window, and it takes their place.";
        ui.label(RichText::new(text).small().weak());
    }
    if summary.library.is_read_only() {
        ui.label(RichText::new("This library is read-only. It can be searched, and is not updated.").small().weak());
    }
    ScrollArea::vertical().id_salt("folders").max_height(110.0).show(ui, |ui| {
        for folder in &summary.folders {
            let size = egui::vec2(ui.available_width(), 18.0);
            ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
                show_folder_row(ui, folder, commands)
            });
        }
    });
    show_scan_status(ui, &state.library.get_scan_status(), commands);
    if summary.problem_count > 0 {
        let text = format!("{} not read", format_count(summary.problem_count, "file"));
        let button = ui.button(RichText::new(text).color(ui.visuals().warn_fg_color));
        if button.on_hover_text("See why, and what to do").clicked() {
            commands.send(LibraryCommand::SetProblemListOpen(!state.folders.is_problem_list_open));
        }
    }
    if let Some(dialog) = &state.folders.dialog {
        show_folder_dialog(ui, dialog, summary, commands);
    }
    show_problem_list(ui, &state.folders, commands);
}

fn show_folder_row(ui: &mut Ui, folder: &Folder, commands: &CommandQueue) {
    if ui.small_button("Settings").clicked() {
        commands.send(LibraryCommand::SetFolderDialog(Some(folder.into())));
    }
    if folder.offline {
        ui.colored_label(ui.visuals().warn_fg_color, "offline").on_hover_text(
            "It is missing, is empty, holds other files than were indexed, or does not answer. Its models are \
             still found, from their previews.",
        );
    } else if !folder.offline_directories.is_empty() {
        ui.colored_label(ui.visuals().warn_fg_color, "partly offline")
            .on_hover_text("A disk within it is missing. Settings lists it.");
    }
    let name = Label::new(get_folder_name(folder)).truncate().show_tooltip_when_elided(false);
    ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(name).on_hover_text(printable(&folder.path)));
}

fn show_scan_status(ui: &mut Ui, status: &Status, commands: &CommandQueue) {
    if let Some(failure) = &status.failure {
        ui.colored_label(ui.visuals().error_fg_color, failure);
    }
    let Some((job, start)) = status.scan.as_ref().filter(|(job, _)| job.progress().total > 0) else { return };
    let Progress { done, total } = job.progress();
    let is_paused = job.is_paused();
    ui.horizontal(|ui| {
        if ui.small_button(if is_paused { "Go on" } else { "Pause" }).clicked() {
            commands.send(LibraryCommand::SetScanPaused(!is_paused));
        }
        ui.add(ProgressBar::new(done as f32 / total as f32).desired_height(8.0));
    });
    let mut text = format!("{done} of {}", format_count(total, "file"));
    if is_paused {
        text += ", paused";
    } else if done > MIN_FILES_FOR_RATE {
        let rate = done as f64 / start.elapsed().saturating_sub(job.time_paused()).as_secs_f64();
        let remaining = HumanDuration(Duration::from_secs_f64(total.saturating_sub(done) as f64 / rate));
        text += &format!(", {rate:.0} a second, {remaining:#} left");
    }
    ui.small(text);
}
