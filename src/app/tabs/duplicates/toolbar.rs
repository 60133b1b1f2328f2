//! The bars above and below the list of groups.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use egui::{Align, Button, ComboBox, Layout, Role, TextEdit, Ui, WidgetInfo};
use indicatif::DecimalBytes;

use crate::app::commands::{CommandQueue, DuplicatesCommand};
use crate::app::state::duplicates::DuplicatesState;
use crate::app::state::duplicates::selection::SelectionChange;
use crate::app::state::library::LibrarySummary;
use crate::app::widgets::layout::tighten_spacing;
use crate::duplicates::{self, Category, Keep};
use crate::mesh::printable;
use crate::report::format::format_count;

const CATEGORIES: [(Option<Category>, &str, &str); 5] = [
    (None, "All", "Every group"),
    (Some(Category::Identical), "Identical", "The same bytes, also in materials and textures"),
    (Some(Category::SameShape), "Same shape", "The same surface, moved or saved in another format"),
    (Some(Category::Near), "Near", "Remeshed or slightly revised"),
    (Some(Category::Variant), "Variants", "Mirrored or scaled versions, which are not duplicates"),
];

/// The filters, the keep rule and the totals.
pub fn show_filters(ui: &mut Ui, state: &DuplicatesState, summary: &LibrarySummary, commands: &CommandQueue) {
    let listing = state.listing.as_ref();
    let mut filter = state.filter.clone();
    ui.horizontal(|ui| {
        tighten_spacing(ui, 820.0);
        for (category, name, explanation) in CATEGORIES {
            let counts = listing.into_iter().flat_map(|listing| &listing.category_counts);
            let count: usize =
                counts.filter(|(other, _)| category.is_none_or(|own| own == **other)).map(|(_, count)| count).sum();
            ui.selectable_value(&mut filter.category, category, format!("{name} ({count})")).on_hover_text(explanation);
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let assembly_group_count = listing.map_or(0, |listing| listing.assembly_group_count);
            if assembly_group_count > 0 {
                ui.checkbox(&mut filter.show_assembly_parts, format!("Assembly parts ({assembly_group_count})"))
                    .on_hover_text("Also show the groups whose members are all parts of assemblies or projects");
            }
            let field = ui.add(
                TextEdit::singleline(&mut filter.name)
                    .hint_text("Filter by name")
                    .background_color(ui.visuals().faint_bg_color)
                    .desired_width(ui.available_width().min(240.0) - 8.0),
            );
            field.widget_info(|| WidgetInfo::labeled(Role::TextInput, true, "Filter groups by name"));
        });
    });
    if filter != state.filter {
        commands.send(DuplicatesCommand::SetFilter(filter));
    }
    ui.horizontal(|ui| {
        tighten_spacing(ui, 820.0);
        show_keep_rule(ui, state, summary, commands);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| show_totals(ui, state));
    });
}

fn show_keep_rule(ui: &mut Ui, state: &DuplicatesState, summary: &LibrarySummary, commands: &CommandQueue) {
    let mut rule = state.input.rule.clone();
    ui.weak("Keep the");
    ui.selectable_value(&mut rule.keep, Keep::Oldest, "oldest");
    ui.selectable_value(&mut rule.keep, Keep::Detailed, "most detailed");
    let get_label = |directory: Option<&Path>| match directory {
        Some(path) => format!("in {} first", printable(path.file_name().unwrap_or(path.as_ref()))),
        None => "in any folder".into(),
    };
    let menu = ComboBox::from_id_salt("preferred directory")
        .selected_text(get_label(rule.prefer.as_deref()))
        .width(150.0)
        .truncate();
    let menu = menu.show_ui(ui, |ui| {
        let focused = state
            .listing
            .as_ref()
            .filter(|listing| !listing.is_empty())
            .map(|listing| listing.get_group(state.focused_position));
        let members = focused.into_iter().flat_map(|group| &group.members);
        let mut directories: BTreeSet<PathBuf> =
            members.filter_map(|member| member.model.source.path.parent().map(Into::into)).collect();
        directories.extend(summary.folders.iter().map(|folder| folder.path.clone()));
        ui.selectable_value(&mut rule.prefer, None, get_label(None));
        for path in directories {
            ui.selectable_value(&mut rule.prefer, Some(path.clone()), get_label(Some(&path)))
                .on_hover_text(printable(&path));
        }
    });
    menu.response.widget_info(|| WidgetInfo::labeled(Role::ComboBox, true, "Preferred folder"));
    if rule != state.input.rule {
        commands.send(DuplicatesCommand::SetRule(rule));
    }
}

fn show_totals(ui: &mut Ui, state: &DuplicatesState) {
    if let Some(listing) = state.listing.as_ref() {
        ui.label(format!(
            "{}, {} to spare",
            format_count(listing.entries.len(), "group"),
            DecimalBytes(listing.reclaimable_bytes)
        ));
    }
    if state.search.is_running() {
        ui.ctx().request_repaint_after(Duration::from_millis(250));
    }
    if let Some(progress) = state.search.get_progress() {
        ui.add(
            egui::Label::new(
                egui::RichText::new(format!("Checked {} of {}", progress.done, format_count(progress.total, "shape")))
                    .weak(),
            )
            .truncate(),
        );
    }
}

/// The selection, and the buttons that move files.
pub fn show_actions(ui: &mut Ui, state: &DuplicatesState, commands: &CommandQueue) {
    let is_current = !state.search.is_obsolete();
    ui.horizontal(|ui| {
        tighten_spacing(ui, 900.0);
        ui.weak("Select");
        for (change, label, explanation) in [
            (SelectionChange::Suggested, "Suggested", "The identical files that are certain to be redundant"),
            (SelectionChange::AllIdentical, "All identical", "Also identical files that may be part of a kit"),
            (SelectionChange::None, "None", "Clear the selection"),
        ] {
            if ui.add_enabled(is_current, Button::new(label)).on_hover_text(explanation).clicked() {
                commands.send(DuplicatesCommand::Select(change));
            }
        }
        ui.separator();
        show_undo_buttons(ui, state, commands);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let selection = &state.selection;
            let can_move = is_current && !selection.requests.is_empty();
            let label = match can_move {
                true => format!(
                    "Set aside {}, {}…",
                    format_count(selection.requests.len(), "file"),
                    DecimalBytes(selection.total_bytes)
                ),
                false => "Set aside…".into(),
            };
            let button = ui.add_enabled(can_move, Button::new(label).selected(can_move));
            if button.on_hover_text("Review the selected files of the listed groups before they are moved").clicked() {
                commands.send(DuplicatesCommand::OpenConfirmation);
            }
        });
    });
}

fn show_undo_buttons(ui: &mut Ui, state: &DuplicatesState, commands: &CommandQueue) {
    ui.menu_button("History", |ui| {
        if ui.button("Files that are set aside…").clicked() {
            commands.send(DuplicatesCommand::OpenHistory);
        }
        if ui.button("Marked as not duplicates…").clicked() {
            commands.send(DuplicatesCommand::OpenDecisions);
        }
    });
    let journal = state.journal.get_value().filter(|moves| !moves.is_empty());
    if let Some(moves) = &journal {
        let last_batch = duplicates::select_last_batch(moves);
        let button = ui.button(format!("Put back {}", format_count(last_batch.len(), "file")));
        if button.on_hover_text("Undo the last setting aside").clicked() {
            commands.send(DuplicatesCommand::Restore(last_batch));
        }
    }
}
