//! The library panel: its folders, the filters, and a grid of its models.

use egui::{ScrollArea, Ui};

use super::filters::show_filters;
use super::folders::show_folders;
use crate::app::commands::{Command, CommandQueue, LibraryCommand};
use crate::app::state::app_state::AppState;
use crate::app::state::library::LibrarySummary;
use crate::app::state::target::Target;
use crate::app::state::thumbnails::{ThumbnailPose, ThumbnailSubject};
use crate::app::widgets::status::{show_pending, show_placeholder};
use crate::app::widgets::tile::{Tile, add_model_popups, get_tile_size, request_thumbnail};
use crate::library::{Filter, ModelId};
use crate::mesh::Format;
use crate::report::format::format_count;
use crate::views::showcase;

/// Lengths in points.
const GAP: f32 = 6.0;
const MIN_TILE_WIDTH: f32 = 68.0;
/// Models are loaded in blocks of this many rows, with one block beyond each end of the visible rows.
const BLOCK_ROW_COUNT: usize = 8;

pub fn show_browser(ui: &mut Ui, state: &AppState, commands: &CommandQueue) {
    let Some(summary) = state.library.get_summary() else {
        ui.strong("Library");
        return show_pending(ui, "Preparing the library…", state.library.get_error());
    };
    show_folders(ui, state, summary, commands);
    ui.separator();
    show_filters(ui, state, summary, commands);
    let Some(ids) = state.browser.ids.get_value() else {
        return show_pending(ui, "Listing…", state.browser.ids.get_error());
    };
    if state.browser.filter != Filter::default() {
        ui.horizontal(|ui| {
            ui.weak(format!("{} of {}", ids.len(), format_count(summary.model_count, "model")))
                .on_hover_text("The filter narrows the search too");
            if ui.small_button("Clear").clicked() {
                commands.send(LibraryCommand::SetFilter(Filter::default()));
            }
        });
    }
    if summary.model_count == 0 {
        return show_placeholder(ui, "", &format!("No models yet. shapekin reads {}, in archives too.", Format::NAMES));
    }
    show_grid(ui, state, summary, ids, commands);
}

fn show_grid(ui: &mut Ui, state: &AppState, summary: &LibrarySummary, ids: &[ModelId], commands: &CommandQueue) {
    // A row that leaves no space for the scroll bar would widen the panel a little in every frame.
    let width = ui.available_width() - ui.spacing().scroll.allocated_width() + GAP;
    let column_count = (width / (MIN_TILE_WIDTH + GAP)).max(1.0) as usize;
    let tile_size = get_tile_size((width / column_count as f32 - GAP).floor(), 1);
    ui.spacing_mut().item_spacing = egui::vec2(GAP, GAP);
    ScrollArea::vertical().auto_shrink(false).show_rows(
        ui,
        tile_size.y,
        ids.len().div_ceil(column_count),
        |ui, rows| {
            let block_length = BLOCK_ROW_COUNT * column_count;
            let start = (rows.start / BLOCK_ROW_COUNT).saturating_sub(1) * block_length;
            let end = (rows.end / BLOCK_ROW_COUNT + 2) * block_length;
            commands.send_if_changed(&state.browser.loaded_range, start..end, LibraryCommand::SetLoadedRange);
            for row in ids.chunks(column_count).skip(rows.start).take(rows.len()) {
                ui.horizontal(|ui| {
                    for &id in row {
                        let (_, rect) = ui.allocate_space(tile_size);
                        show_model_tile(ui, state, summary, commands, id, rect);
                    }
                });
            }
        },
    );
}

fn show_model_tile(
    ui: &Ui,
    state: &AppState,
    summary: &LibrarySummary,
    commands: &CommandQueue,
    id: ModelId,
    rect: egui::Rect,
) {
    let widget_id = ui.scope_id().with(id);
    let Some(model) = state.browser.get_model(id) else {
        Tile { label: "Loading".into(), ..Tile::default() }.show(ui, widget_id, rect);
        return;
    };
    let library = &summary.library;
    let subject =
        ThumbnailSubject::Shape { library: library.clone(), shape: model.shape, pose: ThumbnailPose::Upright };
    let view_from_file = showcase().to_rotation_matrix() * model.source.upright();
    let tile = Tile {
        texture: request_thumbnail(ui, state, commands, subject, view_from_file, rect.width()),
        label: format!("Model: {}", model.source.name()),
        name: Some(model.source.name()),
        is_dimmed: model.offline,
        ..Tile::default()
    };
    let response = tile.show(ui, widget_id, rect);
    add_model_popups(&response, commands, library, model, state.display_unit, "Click to find its relatives.");
    if response.clicked() {
        commands.send(Command::SetQuery(Target::from_model(library, model)));
    }
}
