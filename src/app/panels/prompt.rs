//! The dialog that asks for a path.

use egui::{Button, Id, Key, Modal, TextEdit, Ui};

use crate::app::commands::{CommandQueue, PromptCommand};
use crate::app::file_dialog::PathKind;
use crate::app::state::prompt::{PathPurpose, Prompt};

struct PromptTexts {
    title: &'static str,
    explanation: &'static str,
    button: &'static str,
}

fn get_texts(purpose: &PathPurpose) -> PromptTexts {
    match purpose {
        PathPurpose::CompareFile => PromptTexts {
            title: "Compare the query with a file",
            explanation: "It need not be in the library.",
            button: "Compare",
        },
        PathPurpose::AlignDirectory { .. } => PromptTexts {
            title: "Which folder is to be aligned?",
            explanation: "Every model in it is aligned to the query and saved elsewhere, with a table and a contact sheet.",
            button: "Next",
        },
        PathPurpose::RelocateFolder(_) => PromptTexts {
            title: "Where is the folder now?",
            explanation: "None of its files is read again.",
            button: "Use this",
        },
        PathPurpose::Save(export) => PromptTexts {
            title: export.get_title(),
            explanation: "The folder is made if need be. No file in it is overwritten.",
            button: "Save",
        },
    }
}

pub fn show_prompt(ui: &Ui, prompt: &Prompt, commands: &CommandQueue) {
    let texts = get_texts(&prompt.purpose);
    let modal = Modal::new(Id::unique("prompt")).show(ui.ctx(), |ui| {
        ui.set_width(480.0);
        let title = ui.heading(texts.title);
        ui.weak(texts.explanation);
        ui.add_space(6.0);
        let has_path = ui.horizontal(|ui| show_path_field(ui, prompt, commands, title.id)).inner;
        if let Some(error) = &prompt.error {
            ui.colored_label(ui.visuals().error_fg_color, error);
        }
        ui.add_space(6.0);
        ui.horizontal(|ui| {
            let is_clicked = ui.add_enabled(has_path, Button::new(texts.button).selected(true)).clicked();
            let is_enter_pressed = !prompt.is_new && ui.input(|input| input.key_pressed(Key::Enter));
            if has_path && (is_clicked || is_enter_pressed) {
                commands.send(PromptCommand::Confirm);
            } else if ui.button("Cancel").clicked() {
                commands.send(PromptCommand::Close);
            }
        });
    });
    if modal.should_close() {
        commands.send(PromptCommand::Close);
    }
}

/// Returns whether the field has a path.
fn show_path_field(ui: &mut Ui, prompt: &Prompt, commands: &CommandQueue, label_id: Id) -> bool {
    let hint = match prompt.purpose.get_path_kind() {
        PathKind::Directory => "The folder's path",
        PathKind::ModelFile => "The file's path",
    };
    let mut text = prompt.text.clone();
    let field = ui.add(TextEdit::singleline(&mut text).hint_text(hint).desired_width(380.0)).labelled_by(label_id);
    if prompt.is_new {
        // Selected, so that typing replaces the last answer.
        let mut edit_state = TextEdit::load_state(ui.ctx(), field.id).unwrap_or_default();
        edit_state.cursor.set_char_range(Some(egui::text::CCursorRange::select_all_str(&text)));
        edit_state.store(ui.ctx(), field.id);
        field.request_focus();
    }
    let has_path = !text.trim().is_empty();
    if prompt.is_new || text != prompt.text {
        commands.send(PromptCommand::SetText(text));
    }
    if ui.add_enabled(!prompt.is_browsing(), Button::new("Browse…")).clicked() {
        commands.send(PromptCommand::Browse);
    }
    has_path
}
