//! Translates dropped files and global shortcuts into commands.

use std::path::PathBuf;

use egui::{Key, Modifiers, Ui};

use super::commands::{Command, CommandQueue};
use super::file_dialog::PathKind;
use super::panels::toolbar::get_path_field_id;
use super::state::app_state::{AppState, Tab};

pub fn read_input(ui: &Ui, state: &AppState, commands: &CommandQueue) {
    read_dropped_files(ui, commands);

    let is_pressed = |modifiers, key| ui.input_mut(|input| input.consume_key(modifiers, key));
    if is_pressed(Modifiers::COMMAND | Modifiers::SHIFT, Key::O) {
        commands.send(Command::PickPath(PathKind::Directory));
    } else if is_pressed(Modifiers::COMMAND, Key::O) {
        commands.send(Command::PickPath(PathKind::ModelFile));
    }
    if is_pressed(Modifiers::COMMAND, Key::L) {
        ui.memory_mut(|memory| memory.request_focus(get_path_field_id()));
    }
    if is_pressed(Modifiers::NONE, Key::F1) {
        commands.send(Command::SetHelpOpen(!state.is_help_open));
    }
    if ui.ctx().text_edit_focused() || state.prompt.is_some() {
        return;
    }

    for (key, step) in [(Key::ArrowLeft, -1), (Key::ArrowRight, 1)] {
        if is_pressed(Modifiers::ALT, key) {
            commands.send(Command::StepHistory(step));
        } else if is_pressed(Modifiers::NONE, key) {
            commands.send(Command::StepSelection(step));
            // The arrows would also move the keyboard focus through the buttons.
            ui.memory_mut(|memory| memory.move_focus(egui::FocusDirection::None));
        }
    }
    let has_focus = ui.memory(|memory| memory.focused().is_some());
    if !has_focus && state.tab != Tab::Duplicates && is_pressed(Modifiers::NONE, Key::Enter) {
        commands.send(Command::QuerySelection);
    }
    for (key, tab) in [Key::Num1, Key::Num2, Key::Num3, Key::Num4].into_iter().zip(Tab::ALL) {
        if is_pressed(Modifiers::NONE, key) {
            commands.send(Command::ShowTab(tab));
        }
    }
}

fn read_dropped_files(ui: &Ui, commands: &CommandQueue) {
    let paths: Vec<PathBuf> = ui.input(|input| input.raw.dropped_files.iter().map(|file| file.path().into()).collect());
    if !paths.is_empty() {
        commands.send(Command::OpenPaths(paths));
    }
}
