//! The dialogs of the Duplicates tab: the confirmation, the set-aside files, and the user's decisions.

use std::time::Duration;

use egui::{Button, Modal, ScrollArea, Ui};
use indicatif::DecimalBytes;

use crate::app::async_value::{AsyncValue, Computation};
use crate::app::commands::{CommandQueue, DuplicatesCommand};
use crate::app::state::duplicates::{Dialog, DuplicatesState};
use crate::app::state::library::LibrarySummary;
use crate::app::widgets::text_cell::{TextLine, show_text_cell};
use crate::duplicates::{Decision, Kind, Move, Plan, PlannedMove};
use crate::library::format_library_path;
use crate::mesh::{ModelFile, SET_ASIDE_DIRECTORY, Source, printable};
use crate::report::duplicates::describe_batch;
use crate::report::format::format_count;

/// The height of an entry of two lines, in points.
const ENTRY_HEIGHT: f32 = 36.0;

pub fn show_dialog(ui: &Ui, state: &DuplicatesState, summary: &LibrarySummary, commands: &CommandQueue) {
    let Some(dialog) = &state.dialog else { return };
    let screen = ui.ctx().content_rect().size();
    // Each dialog has its own id, since egui remembers a modal's size.
    let modal = Modal::new(ui.scope_id().with(std::mem::discriminant(dialog))).show(ui.ctx(), |ui| {
        ui.set_width((screen.x - 120.0).min(820.0));
        let view = DialogView { summary, commands, max_list_height: screen.y - 260.0 };
        match dialog {
            Dialog::Confirmation { plan, .. } => {
                view.show_loaded(ui, plan, "Verifying the selected files…", DialogView::show_plan)
            }
            Dialog::History => view.show_loaded(ui, &state.journal, "Reading the journal…", |view, ui, moves| {
                view.show_history(ui, moves)
            }),
            Dialog::Decisions(decisions) => {
                view.show_loaded(ui, decisions, "Listing the decisions…", |view, ui, decisions| {
                    view.show_decisions(ui, decisions)
                });
            }
        }
    });
    if modal.should_close() {
        commands.send(DuplicatesCommand::CloseDialog);
    }
}

/// Shows a `title` above a `detail`, each on one line.
fn show_entry(ui: &mut Ui, title: String, detail: String, is_warning: bool) {
    let rect = ui.allocate_space(egui::vec2(ui.available_width(), ENTRY_HEIGHT)).1;
    let visuals = ui.visuals();
    let detail_color = if is_warning { visuals.warn_fg_color } else { visuals.weak_text_color() };
    let lines = vec![
        TextLine { text: title, size: 13.5, color: visuals.text_color() },
        TextLine { text: detail, size: 11.5, color: detail_color },
    ];
    show_text_cell(ui, rect, 2, lines);
}

struct DialogView<'a> {
    summary: &'a LibrarySummary,
    commands: &'a CommandQueue,
    max_list_height: f32,
}

impl DialogView<'_> {
    /// Calls `show` once `value` is there. Until then shows `activity` or the error.
    fn show_loaded<C: Computation>(
        &self,
        ui: &mut Ui,
        value: &AsyncValue<C>,
        activity: &str,
        show: impl FnOnce(&Self, &mut Ui, &C::Output),
    ) {
        if let Some(value) = value.get_value() {
            return show(self, ui, value);
        }
        match value.get_error() {
            Some(error) => ui.colored_label(ui.visuals().error_fg_color, error),
            None => ui.label(activity),
        };
        if let Some(progress) = value.get_job().map(|job| job.progress()) {
            ui.ctx().request_repaint_after(Duration::from_millis(250));
            ui.add(egui::ProgressBar::new(progress.done as f32 / progress.total.max(1) as f32).desired_height(8.0));
        }
        self.show_close_button(ui, "Cancel");
    }

    fn show_close_button(&self, ui: &mut Ui, label: &str) {
        if ui.button(label).clicked() {
            self.commands.send(DuplicatesCommand::CloseDialog);
        }
    }

    /// A scrolling list of `count` entries, in `share` of the available height.
    fn show_entries(
        &self,
        ui: &mut Ui,
        id: &str,
        count: usize,
        share: f32,
        mut show: impl FnMut(&Self, &mut Ui, usize),
    ) {
        let height = (share * self.max_list_height).min(count as f32 * (ENTRY_HEIGHT + ui.spacing().item_spacing.y));
        let list = ScrollArea::vertical()
            .id_salt(id)
            .auto_shrink([false, true])
            .min_scrolled_height(height)
            .max_height(height);
        list.show_rows(ui, ENTRY_HEIGHT, count, |ui, indices| indices.for_each(|index| show(self, ui, index)));
    }

    fn format_source(&self, source: &Source) -> String {
        let parts = source.member.iter().chain(&source.object).map(|part| format!(" › {}", printable(part)));
        format_library_path(&self.summary.folders, &source.path) + &parts.collect::<String>()
    }

    fn show_plan(&self, ui: &mut Ui, plan: &Plan) {
        let companion_count = plan.list_companions().len();
        if plan.moves.is_empty() {
            ui.heading("None of the selected files can be set aside");
        } else {
            let companions = if companion_count > 0 {
                format!(" and {}", format_count(companion_count, "companion file"))
            } else {
                String::new()
            };
            ui.heading(format!("Set aside {}{companions}?", format_count(plan.moves.len(), "file")));
            ui.weak(format!("Each is moved into “{SET_ASIDE_DIRECTORY}” in its library folder. Nothing is deleted, and you can put them back."));
            let warning_count = plan.moves.iter().filter(|planned| planned.warning.is_some()).count();
            if warning_count > 0 {
                let warning =
                    format!("You selected {} that shapekin did not suggest.", format_count(warning_count, "file"));
                ui.colored_label(ui.visuals().warn_fg_color, warning);
            }
            ui.separator();
            let share = if plan.refusals.is_empty() { 1.0 } else { 0.55 };
            self.show_entries(ui, "moves", plan.moves.len(), share, |view, ui, index| {
                view.show_planned_move(ui, &plan.moves[index])
            });
        }
        if !plan.refusals.is_empty() {
            ui.separator();
            ui.strong(format!("{} will stay", format_count(plan.refusals.len(), "selected file")));
            self.show_entries(ui, "refusals", plan.refusals.len(), 0.35, |view, ui, index| {
                let refusal = &plan.refusals[index];
                let reason = format!("Stays, because {}", refusal.obstacle);
                show_entry(ui, format_library_path(&view.summary.folders, &refusal.path), reason, true);
            });
        }
        ui.separator();
        ui.horizontal(|ui| {
            let label = format!("Move {}", format_count(plan.moves.len() + companion_count, "file"));
            if !plan.moves.is_empty() && ui.add(Button::new(label).selected(true)).clicked() {
                self.commands.send(DuplicatesCommand::ExecutePlan);
            }
            self.show_close_button(ui, "Cancel");
        });
    }

    fn show_planned_move(&self, ui: &mut Ui, planned: &PlannedMove) {
        let mut title = format_library_path(&self.summary.folders, &planned.path);
        if !planned.companions.is_empty() {
            let names: Vec<String> =
                planned.companions.iter().map(|path| printable(path.file_name().unwrap_or_default())).collect();
            title += &format!(", with {}", names.join(", "));
        }
        let relation = match planned.kind {
            Kind::Identical if ModelFile::is_archive(&planned.path) => "all of its content is also in",
            Kind::Identical => "identical to",
            Kind::SameShape => "only the same shape as",
            Kind::Near => "only a near copy of",
        };
        let mut detail = format!("{}, {relation} {}", DecimalBytes(planned.bytes), self.format_source(&planned.kept));
        if let Some(warning) = planned.warning.as_ref().filter(|_| planned.kind == Kind::Identical) {
            detail += &format!("; {warning}");
        }
        show_entry(ui, title, detail, planned.warning.is_some());
    }

    fn show_history(&self, ui: &mut Ui, moves: &[Move]) {
        ui.heading("Files that are set aside");
        let batches: Vec<&[Move]> = moves.chunk_by(|a, b| a.batch == b.batch).rev().collect();
        ui.weak(if batches.is_empty() {
            "No file is set aside."
        } else {
            "Each batch can be put back by itself. The latest is first."
        });
        // Each batch has a heading, which is the row without a move.
        let rows: Vec<(&[Move], Option<&Move>)> = batches
            .iter()
            .flat_map(|&batch| std::iter::once(None).chain(batch.iter().map(Some)).map(move |entry| (batch, entry)))
            .collect();
        self.show_entries(ui, "batches", rows.len(), 1.0, |view, ui, index| {
            ui.horizontal(|ui| match rows[index] {
                (batch, None) => view.show_batch_heading(ui, batch),
                (_, Some(entry)) => view.show_move(ui, entry),
            });
        });
        ui.separator();
        self.show_close_button(ui, "Close");
    }

    fn show_batch_heading(&self, ui: &mut Ui, batch: &[Move]) {
        ui.set_height(ENTRY_HEIGHT);
        if ui.button("Put back").clicked() {
            self.commands.send(DuplicatesCommand::Restore(batch.to_vec()));
        }
        ui.strong(describe_batch(batch));
    }

    fn show_move(&self, ui: &mut Ui, entry: &Move) {
        ui.add_space(24.0);
        let directory = format_library_path(&self.summary.folders, entry.from.parent().unwrap_or(&entry.from));
        let state = if entry.is_blocked { "; could not be put back" } else { "" };
        show_entry(ui, Source::from(&entry.from).name(), format!("from {directory}{state}"), entry.is_blocked);
    }

    fn show_decisions(&self, ui: &mut Ui, decisions: &[Decision]) {
        ui.heading("Marked as not duplicates");
        ui.weak(match decisions {
            [] => "No group is marked. The button “Not duplicates” marks one.",
            _ => "These models are not grouped with each other. The latest decision is first.",
        });
        self.show_entries(ui, "decisions", decisions.len(), 1.0, |view, ui, index| {
            let decision = &decisions[decisions.len() - 1 - index];
            ui.horizontal(|ui| {
                if ui.button("Undo").clicked() {
                    view.commands.send(DuplicatesCommand::UndoDecision { id: decision.id });
                }
                let sources = || decision.models.iter().take(12).map(|model| &model.source);
                let mut names: Vec<String> = sources().map(Source::name).collect();
                if decision.missing_shape_count > 0 {
                    names.push(format!(
                        "{} no longer in the library",
                        format_count(decision.missing_shape_count, "model")
                    ));
                }
                let paths: Vec<String> = sources().map(|source| view.format_source(source)).collect();
                show_entry(ui, names.join(", "), paths.join(", "), false);
            });
        });
        ui.separator();
        self.show_close_button(ui, "Close");
    }
}
