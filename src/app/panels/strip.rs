//! The ranked strip: every match as a thumbnail in the query's pose.

use egui::{Align, Align2, Color32, FontId, Layout, Rect, Role, ScrollArea, Sense, Stroke, Ui, Vec2, WidgetInfo, vec2};
use nalgebra::Matrix3;

use crate::app::commands::{Command, CommandQueue};
use crate::app::export::Export;
use crate::app::shared::Shared;
use crate::app::state::app_state::AppState;
use crate::app::state::library::LibrarySummary;
use crate::app::state::results::{ResultEntry, ResultList};
use crate::app::state::search::SearchState;
use crate::app::state::target::{LoadedModel, Target};
use crate::app::state::thumbnails::{ThumbnailPose, ThumbnailSubject};
use crate::app::theme::to_text_color;
use crate::app::widgets::save::request_export;
use crate::app::widgets::status::{show_pending, show_placeholder, show_progress};
use crate::app::widgets::text::DisplaySize;
use crate::app::widgets::tile::{Tile, add_model_popups, get_tile_size, request_thumbnail};
use crate::library::Coverage;
use crate::report::format::format_count;
use crate::search::{Results, Settings};
use crate::sphere::Hand;
use crate::views::MATCH_COLOUR;

const CAPTION_LINE_COUNT: usize = 2;
/// Lengths in points.
const GAP: f32 = 8.0;
const CHANCE_MARKER_WIDTH: f32 = 96.0;

pub fn show_strip(ui: &mut Ui, state: &AppState, commands: &CommandQueue, tile_width: f32) {
    ui.horizontal(|ui| show_header(ui, &state.search, commands));
    let tile_size = get_tile_size(tile_width, CAPTION_LINE_COUNT);
    let height = tile_size.y + 8.0;
    ui.allocate_ui_with_layout(vec2(ui.available_width(), height), Layout::left_to_right(Align::Min), |ui| {
        ui.set_min_height(height);
        let Some((query, summary)) = state.query.get_model().zip(state.library.get_summary()) else {
            return show_placeholder(ui, "", "A model's relatives appear here, best first, each turned to its pose.");
        };
        let view_from_query = state.compare.resting_orbit.view_from_world() * query.source.upright();
        let strip = Strip { state, commands, summary, query, view_from_query, tile_size };
        strip.show_query_tile(ui);
        ui.separator();
        match state.get_result_list() {
            None => show_pending(ui, "Searching…", state.search.results.get_error()),
            Some(list) if list.entries.is_empty() => {
                show_placeholder(ui, "", explain_no_matches(summary, list.results))
            }
            Some(list) => {
                ui.style_mut().always_scroll_the_only_direction = true;
                ScrollArea::horizontal()
                    .id_salt(query.get_id())
                    .auto_shrink(false)
                    .show(ui, |ui| strip.show_entries(ui, &list));
            }
        }
    });
}

fn explain_no_matches(summary: &LibrarySummary, results: &Results) -> &'static str {
    if summary.model_count == 0 {
        "The library has no models yet. Drop a folder of them on the window."
    } else if results.coverage.described == 0 {
        "No model has been described for this method yet. Let that go on, or choose another method."
    } else {
        "No model passes the filters. Clear them in the library panel, or untick “Same size”."
    }
}

fn show_header(ui: &mut Ui, search: &SearchState, commands: &CommandQueue) {
    let results = search.results.get_value();
    ui.strong("Matches");
    if let Some(results) = results {
        show_coverage(ui, results, search.is_backfill_stopped, commands);
    }
    if search.get_backfill_job().is_some_and(|job| show_progress(ui, "Describing for this method", job)) {
        commands.send(Command::SetBackfillStopped(true));
    }
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        ui.add_enabled_ui(results.is_some(), |ui| {
            ui.menu_button("Export the list", |ui| {
                let Some(results) = results else { return };
                ui.weak(format!("The first {}. Scroll the strip for more.", results.matches.len()));
                if ui.button("As CSV…").clicked() {
                    request_export(commands, Export::MatchesCsv(results.clone()));
                }
                if ui.button("As JSON…").clicked() {
                    request_export(commands, Export::MatchesJson(results.clone()));
                }
            })
        });
        let mut excludes_mirrors = !search.settings.mirrors;
        if ui.checkbox(&mut excludes_mirrors, "No mirror images").changed() {
            commands.send(Command::SetSearchSettings(Settings { mirrors: !excludes_mirrors, ..search.settings }));
        }
        let mut same_size = search.same_size;
        ui.checkbox(&mut same_size, "Same size as the query")
            .on_hover_text("Within 5% along each principal axis, in any pose");
        commands.send_if_changed(&search.same_size, same_size, Command::SetSameSize);
    });
}

fn show_coverage(ui: &mut Ui, results: &Results, is_backfill_stopped: bool, commands: &CommandQueue) {
    let Coverage { described, shapes } = results.coverage;
    if results.resembling == 0 && !results.matches.is_empty() {
        ui.colored_label(ui.visuals().warn_fg_color, "Nothing in the library resembles the query.");
    }
    if described < shapes {
        ui.colored_label(
            ui.visuals().warn_fg_color,
            format!("These cover {described} of {}.", format_count(shapes, "shape")),
        );
        if is_backfill_stopped && ui.small_button("Describe the rest").clicked() {
            commands.send(Command::SetBackfillStopped(false));
        }
    } else {
        let searched_count = results.funnel.stages.first().map_or(shapes, |stage| stage.entered);
        let reason = if searched_count < shapes { ", after the filters" } else { "" };
        ui.weak(format!("among {}{reason}", format_count(searched_count, "shape")));
    }
}

struct Strip<'a> {
    state: &'a AppState,
    commands: &'a CommandQueue,
    summary: &'a LibrarySummary,
    query: &'a Shared<LoadedModel>,
    view_from_query: Matrix3<f64>,
    tile_size: Vec2,
}

impl Strip<'_> {
    fn show_query_tile(&self, ui: &mut Ui) {
        let Self { state, commands, query, .. } = *self;
        let subject = ThumbnailSubject::Query(query.clone());
        let tile = Tile {
            texture: request_thumbnail(ui, state, commands, subject, self.view_from_query, self.tile_size.x),
            label: format!("Query: {}", query.source.name()),
            name: Some(query.source.name()),
            size: Some(DisplaySize::new(query.dimensions, query.unit, state.display_unit)),
            ..Tile::default()
        };
        let (id, rect) = ui.allocate_space(self.tile_size);
        tile.show(ui, id, rect).on_hover_text(query.source.to_string());
    }

    fn show_entries(&self, ui: &mut Ui, list: &ResultList) {
        ui.spacing_mut().item_spacing.x = GAP;
        let resembling_count = list.entries.partition_point(|entry| entry.resembles);
        for (index, entry) in list.entries.iter().enumerate() {
            if index == resembling_count {
                show_chance_marker(ui, self.tile_size.y);
            }
            let (_, rect) = ui.allocate_space(self.tile_size);
            if entry.is_selected && self.state.selection.should_scroll {
                ui.scroll_to_rect(rect.expand2(vec2(40.0, 0.0)), None);
                self.commands.send(Command::FinishScrollToSelection);
            }
            if ui.is_rect_visible(rect) {
                self.show_match_tile(ui, rect, entry);
            }
        }
        let is_near_end = ui.cursor().left() < ui.clip_rect().right() + 2.0 * self.tile_size.x;
        if is_near_end && self.state.search.can_load_more() {
            self.commands.send(Command::LoadMoreResults);
        }
    }

    fn show_match_tile(&self, ui: &Ui, rect: Rect, entry: &ResultEntry) {
        let Self { state, commands, .. } = *self;
        let library = &self.summary.library;
        let model = &entry.result.model;
        let pose = ThumbnailPose::LikeQuery(self.query.get_id());
        let subject = ThumbnailSubject::Shape { library: library.clone(), shape: model.shape, pose };
        let peak = state.alignment.get_shown_peak(entry.result);
        let view_from_file = self.view_from_query * peak.matrix();
        let tile = Tile {
            texture: request_thumbnail(ui, state, commands, subject, view_from_file, rect.width()),
            label: format!("Match {}: {}", entry.rank, model.source.name()),
            name: Some(model.source.name()),
            size: Some(DisplaySize::new(model.dimensions, model.unit, state.display_unit)),
            is_selected: entry.is_selected,
            is_dimmed: !entry.resembles,
        };
        let response = tile.show(ui, ui.scope_id().with(entry.rank), rect);
        let hint = "Click to compare. Click again to find its relatives.";
        add_model_popups(&response, commands, library, model, state.display_unit, hint);
        if response.clicked() {
            let target = Target::from_model(library, model);
            commands.send(if entry.is_selected { Command::SetQuery(target) } else { Command::Select(target) });
        }
        show_badges(ui, commands, &response, entry, peak.hand);
    }
}

/// Draws `text` in the corner `anchor` of the thumbnail of the tile at `tile_rect`, and returns its rectangle.
fn draw_badge(ui: &Ui, tile_rect: Rect, anchor: Align2, text: String, color: Color32) -> Rect {
    let thumbnail_rect = Rect::from_min_size(tile_rect.min, Vec2::splat(tile_rect.width())).shrink(5.0);
    let galley = ui.painter().layout_no_wrap(text, FontId::proportional(11.0), color);
    let rect = anchor.align_size_within_rect(galley.size(), thumbnail_rect);
    ui.painter().rect_filled(rect.expand2(vec2(3.0, 1.0)), 3.0, ui.visuals().faint_bg_color.gamma_multiply(0.85));
    ui.painter().galley(rect.min, galley, color);
    rect
}

fn show_badges(ui: &Ui, commands: &CommandQueue, tile: &egui::Response, entry: &ResultEntry, hand: Hand) {
    let ResultEntry { rank, result, look_alike_count, is_group_expanded, .. } = *entry;
    let rect = tile.rect;
    let visuals = ui.visuals();
    let group_color = to_text_color(ui, MATCH_COLOUR);
    draw_badge(ui, rect, Align2::LEFT_TOP, rank.to_string(), visuals.weak_text_color());
    draw_badge(ui, rect, Align2::RIGHT_TOP, format!("{:.2}", result.similarity), visuals.text_color());
    if let Some(warning) = result.model.offline.then_some("offline").or((hand == Hand::Mirrored).then_some("mirrored"))
    {
        draw_badge(ui, rect, Align2::LEFT_BOTTOM, warning.into(), visuals.warn_fg_color);
    }
    if result.look_alike {
        ui.painter().hline(
            rect.left() - GAP..=rect.left(),
            rect.top() + rect.width() / 2.0,
            Stroke::new(3.0, group_color),
        );
    } else if look_alike_count > 0 {
        let (sign, action) = if is_group_expanded { ("−", "fold") } else { ("+", "unfold") };
        let badge = draw_badge(ui, rect, Align2::RIGHT_BOTTOM, format!("{sign}{look_alike_count}"), group_color);
        let button = ui.interact(badge.expand(6.0), tile.id.with("toggle group"), Sense::click());
        let label = format_count(look_alike_count, "look-alike");
        button.widget_info(|| WidgetInfo::selected(Role::Button, true, is_group_expanded, &label));
        if button.on_hover_text(format!("{label}: click to {action}")).clicked() {
            commands.send(Command::ToggleGroup(result.model.shape));
        }
    }
}

/// The line after the last match that is better than chance.
fn show_chance_marker(ui: &mut Ui, height: f32) {
    let (rect, response) = ui.allocate_exact_size(vec2(CHANCE_MARKER_WIDTH, height), Sense::hover());
    let color = ui.visuals().warn_fg_color;
    let line = [rect.left_top() + vec2(4.0, 0.0), rect.left_bottom() + vec2(4.0, 0.0)];
    ui.painter().extend(egui::Shape::dashed_line(&line, Stroke::new(1.5, color), 5.0, 4.0));
    let text = "Resemblance\nends here:\nthe rest are no\nbetter than\nchance";
    ui.painter().text(
        rect.left_center() + vec2(13.0, -10.0),
        Align2::LEFT_CENTER,
        text,
        FontId::proportional(11.5),
        color,
    );
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, "Resemblance ends here"));
}
