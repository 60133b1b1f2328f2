//! One model as a thumbnail with a caption, its tooltip and its context menu.

use egui::{Color32, Rect, Response, Sense, Stroke, StrokeKind, TextureHandle, Ui, Vec2, pos2, vec2};
use nalgebra::Matrix3;

use super::text::{DisplaySize, truncate_line};
use crate::app::commands::{Command, CommandQueue};
use crate::app::shared::Shared;
use crate::app::state::app_state::AppState;
use crate::app::state::target::Target;
use crate::app::state::thumbnails::{Thumbnail, ThumbnailSubject};
use crate::app::theme::to_text_color;
use crate::library::{Library, Model};
use crate::mesh::{Source, Unit};
use crate::report::format::format_count;
use crate::views::MATCH_COLOUR;

/// Lengths in points.
const LINE_HEIGHT: f32 = 15.0;
const CAPTION_GAP: f32 = 3.0;
const PADDING: f32 = 4.0;

#[derive(Default)]
pub struct Tile<'a> {
    pub texture: Option<&'a TextureHandle>,
    /// Its name for screen readers.
    pub label: String,
    /// The lines of its caption.
    pub name: Option<String>,
    pub size: Option<DisplaySize>,
    pub is_selected: bool,
    pub is_dimmed: bool,
}

/// The size of a tile of `width` with `line_count` lines of caption.
pub fn get_tile_size(width: f32, line_count: usize) -> Vec2 {
    vec2(width, width + CAPTION_GAP + LINE_HEIGHT * line_count as f32)
}

/// Requests the thumbnail of `subject` for a tile of `tile_width`, and returns the latest one.
pub fn request_thumbnail<'a>(
    ui: &Ui,
    state: &'a AppState,
    commands: &CommandQueue,
    subject: ThumbnailSubject,
    view_from_file: Matrix3<f64>,
    tile_width: f32,
) -> Option<&'a TextureHandle> {
    let texture = state.thumbnails.get_texture(&subject);
    let side = ((tile_width - 2.0 * PADDING) * ui.pixels_per_point()).round().max(8.0) as u32;
    commands.send(Command::UseThumbnail(Thumbnail { subject, view_from_file, side }));
    texture
}

impl Tile<'_> {
    /// Draws it in `rect`, which has been allocated.
    pub fn show(&self, ui: &Ui, id: egui::Id, rect: Rect) -> Response {
        let response = ui.interact(rect, id, Sense::CLICK);
        response.widget_info(|| egui::WidgetInfo::selected(egui::Role::Button, true, self.is_selected, &self.label));
        let visuals = ui.visuals();
        let square = Rect::from_min_size(rect.min, Vec2::splat(rect.width()));
        let fill = if response.hovered() { visuals.widgets.inactive.weak_bg_fill } else { visuals.faint_bg_color };
        ui.painter().rect_filled(square, 6.0, fill);
        if let Some(texture) = self.texture {
            let tint = Color32::WHITE.gamma_multiply(if self.is_dimmed { 0.45 } else { 1.0 });
            let uv = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
            ui.painter().image(texture.id(), square.shrink(PADDING), uv, tint);
        }
        if self.is_selected {
            ui.painter().rect_stroke(
                square,
                6.0,
                Stroke::new(2.0, to_text_color(ui, MATCH_COLOUR)),
                StrokeKind::Inside,
            );
        }
        self.draw_caption(ui, square);
        response
    }

    fn draw_caption(&self, ui: &Ui, square: Rect) {
        let weak_color = ui.visuals().weak_text_color();
        let mut galleys = Vec::new();
        if let Some(name) = &self.name {
            let (font_size, color) =
                if self.is_dimmed { (10.5, weak_color) } else { (11.5, ui.visuals().text_color()) };
            galleys.push(truncate_line(ui, name, font_size, color, square.width()));
        }
        if let Some(size) = self.size {
            let full = truncate_line(ui, &size.to_string(), 10.5, weak_color, square.width());
            let layout_compact = || truncate_line(ui, &size.format_compact(), 10.5, weak_color, square.width() + 4.0);
            galleys.push(if full.elided { layout_compact() } else { full });
        }
        for (index, galley) in galleys.into_iter().enumerate() {
            let offset = vec2(-galley.size().x / 2.0, CAPTION_GAP + LINE_HEIGHT * index as f32);
            ui.painter().galley(square.center_bottom() + offset, galley, weak_color);
        }
    }
}

/// Adds the tooltip and the context menu of `model` to its tile. `hint` says what a click does.
pub fn add_model_popups(
    response: &Response,
    commands: &CommandQueue,
    library: &Shared<Library>,
    model: &Model,
    display_unit: Unit,
    hint: &str,
) {
    response.clone().on_hover_ui(|ui| {
        ui.strong(model.source.name());
        ui.small(model.source.to_string());
        let size = DisplaySize::new(model.dimensions, model.unit, display_unit);
        let status = if model.offline { ", offline" } else { "" };
        ui.label(format!("{size}, {}{status}", format_count(model.triangles, "triangle")));
        ui.weak(hint);
    });
    response.context_menu(|ui| {
        if ui.button("Find its relatives").clicked() {
            commands.send(Command::SetQuery(Target::from_model(library, model)));
        }
        if ui.button("Compare with the query").clicked() {
            commands.send(Command::Select(Target::from_model(library, model)));
        }
        ui.separator();
        show_file_buttons(ui, commands, &model.source);
    });
}

/// The buttons that pass the file of `source` to other programs.
pub fn show_file_buttons(ui: &mut Ui, commands: &CommandQueue, source: &Source) {
    let explanation = "Open the file in the program that the system uses for it, such as a slicer";
    if ui.button("Open").on_hover_text(explanation).clicked() {
        commands.send(Command::OpenExternally(source.clone()));
    }
    if ui.button("Show").on_hover_text("Show the file in the file manager").clicked() {
        commands.send(Command::RevealInFileManager(source.clone()));
    }
    if ui.button("Copy path").clicked() {
        ui.ctx().copy_text(source.path.display().to_string());
    }
}
