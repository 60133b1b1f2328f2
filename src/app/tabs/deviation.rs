//! The measurements of the Compare tab: the headline, its controls, the changed regions, and the marks on the views.

use egui::{Align2, Color32, DragValue, FontId, Rect, RichText, ScrollArea, Stroke, Ui, vec2};
use nalgebra::{Vector3, Vector4};

use crate::align::{CompareOptions, Outcome, Region};
use crate::app::commands::{Command, CommandQueue};
use crate::app::export::Export;
use crate::app::shared::Shared;
use crate::app::state::compare::{CompareControls, CompareMode, PreparedAssessment};
use crate::app::theme::{get_success_color, to_color32};
use crate::app::viewport::scene::Geometry;
use crate::app::viewport::view::Viewport;
use crate::app::widgets::color_bar::show_color_bar;
use crate::app::widgets::figure::show_figure;
use crate::app::widgets::layout::split_row;
use crate::app::widgets::save::request_export;
use crate::mesh::{Transform, Unit, scale_of};
use crate::report::comparison::{
    MAX_LISTED_REGIONS, format_change, format_headline, format_length, format_region_deviation, format_region_size,
    format_suggestion, list_caveats,
};
use crate::report::format::{format_count, format_number};

/// In a lower row, the list of regions takes the whole width.
const MIN_HISTOGRAM_HEIGHT: f32 = 115.0;

/// The result in one line, and below it what limits it. Until that is measured, `status_text`.
pub fn show_headline(
    ui: &mut Ui,
    commands: &CommandQueue,
    result: Option<&PreparedAssessment>,
    status_text: &str,
    draft: &mut CompareControls,
) {
    ui.horizontal_wrapped(|ui| {
        let Some(PreparedAssessment { prepared, assessment, unit, .. }) = result else {
            ui.label(RichText::new(status_text).size(16.0).weak());
            return;
        };
        let comparison = &prepared.comparison;
        let is_identical = assessment.outcome == Outcome::Identical;
        let color = if is_identical { get_success_color(ui) } else { ui.visuals().strong_text_color() };
        ui.label(RichText::new(format_headline(comparison, assessment, *unit)).size(16.0).color(color))
            .on_hover_text("Measured both ways between the surfaces, at true size");
        let warning_color = ui.visuals().warn_fg_color;
        if let Some(suggestion) = comparison.suggestion {
            ui.colored_label(warning_color, format_suggestion(suggestion, "the second"));
            if ui.button("Measure that").clicked() {
                let (allow_scale, allow_mirror) = (suggestion.scale != 1.0, suggestion.mirrored);
                commands.send(Command::SetAlignOptions(CompareOptions { keep_pose: false, allow_scale, allow_mirror }));
                draft.mode = CompareMode::Deviation;
            }
        }
        for caveat in list_caveats(comparison, assessment, "the match") {
            ui.colored_label(warning_color, caveat);
        }
        if prepared.query.is_preview || prepared.model.is_preview {
            ui.colored_label(warning_color, "Measured on a coarse preview.");
        }
    });
}

/// Edits `millimetres` in `unit`. Returns whether the user changed it.
fn show_length_field(ui: &mut Ui, label: &str, millimetres: &mut f64, unit: Unit) -> bool {
    let label = ui.weak(label);
    let mut value = *millimetres / unit.millimetres();
    let speed = 0.02 * value.max(1e-3);
    let field = DragValue::new(&mut value).range(0.0..=1e6).speed(speed).suffix(format!(" {unit}"));
    let is_changed = ui.add(field.custom_formatter(|value, _| format_number(value))).labelled_by(label.id).changed();
    if is_changed {
        *millimetres = value * unit.millimetres();
    }
    is_changed
}

pub fn show_measurement_controls(
    ui: &mut Ui,
    result: Option<&Shared<PreparedAssessment>>,
    unit: Unit,
    draft: &mut CompareControls,
) {
    show_length_field(ui, "Tolerance", &mut draft.tolerance_mm, unit);
    let mut range_mm =
        draft.range_mm.or(result.map(|result| result.scale.range_mm)).unwrap_or_default().max(2.0 * draft.tolerance_mm);
    if show_length_field(ui, "Range", &mut range_mm, unit) {
        draft.range_mm = Some(range_mm);
    }
}

/// The menu that saves the measurements.
pub fn show_save_menu(ui: &mut Ui, commands: &CommandQueue, result: Option<&Shared<PreparedAssessment>>) {
    ui.menu_button("Report", |ui| {
        let Some(result) = result else {
            ui.weak("Nothing is measured yet.");
            return;
        };
        if ui.button("As HTML, with pictures…").clicked() {
            request_export(commands, Export::ComparisonReport(result.clone()));
        }
        if ui.button("Deviation at each vertex as PLY…").clicked() {
            request_export(commands, Export::DeviationPly(result.prepared.clone()));
        }
    });
}

/// The numbers and the regions, beside the histogram.
pub fn show_results(
    ui: &mut Ui,
    commands: &CommandQueue,
    result: &PreparedAssessment,
    world_from_query: &Transform,
    draft: &mut CompareControls,
) {
    let PreparedAssessment { prepared, assessment, unit, .. } = result;
    let has_histogram = ui.available_height() >= MIN_HISTOGRAM_HEIGHT && !assessment.regions.is_empty();
    let [mut left, mut right] = split_row(ui, ui.available_height(), [1.0, if has_histogram { 1.0 } else { 0.0 }]);
    ScrollArea::vertical().min_scrolled_height(0.0).auto_shrink(false).show(&mut left, |ui| {
        ui.spacing_mut().item_spacing.y = 2.0;
        ui.horizontal(|ui| {
            ui.label(format!("RMS deviation {}", format_length(prepared.comparison.rms_mm, *unit)));
            if let Some(text) = format_ruler(result, &draft.ruler_points) {
                ui.strong(text);
            }
        });
        ui.label(format!("Area {}", format_change(prepared.comparison.area_mm2, 2, *unit)));
        if let Some(volume) = prepared.volume_mm3 {
            ui.label(format!("Volume {}", format_change(volume, 3, *unit)));
        }
        ui.add_space(4.0);
        ui.strong(format!("{} beyond the tolerance", format_count(assessment.regions.len(), "region")));
        for region in assessment.regions.iter().take(MAX_LISTED_REGIONS) {
            ui.horizontal(|ui| {
                let (swatch, _) = ui.allocate_exact_size(vec2(10.0, 10.0), egui::Sense::hover());
                ui.painter().rect_filled(swatch, 2.0, to_color32(result.scale.get_color(region.deviation_mm)));
                let text =
                    format!("{}, over {}", format_region_deviation(region, *unit), format_region_size(region, *unit));
                if ui.selectable_label(false, text).on_hover_text("Zoom to it").clicked() {
                    frame_region(result, region, world_from_query, draft);
                }
            });
        }
    });
    if has_histogram {
        show_figure(&mut right, commands, &result.histogram);
    }
}

fn frame_region(
    result: &PreparedAssessment,
    region: &Region,
    world_from_query: &Transform,
    draft: &mut CompareControls,
) {
    let world_from_file = world_from_query * result.prepared.query.subject.descriptor.placement.unit_from_file();
    let diagonal = Vector3::from(region.extents_mm).norm() / result.prepared.comparison.unit_mm;
    let centre = world_from_file.transform_point(&region.centre.into()).coords;
    draft.orbit.frame_sphere(centre, diagonal * scale_of(&world_from_file));
}

/// The length of the ruler, if it has both `points`.
fn format_ruler(result: &PreparedAssessment, points: &[Vector3<f32>]) -> Option<String> {
    let [from, to] = points else { return None };
    let length_mm = f64::from((to - from).norm()) * result.prepared.comparison.frame_mm;
    Some(format!("Ruler: {}", format_length(length_mm, result.unit)))
}

/// What one viewport shows of a comparison.
pub struct DeviationView<'a> {
    pub result: &'a PreparedAssessment,
    pub viewport: &'a Viewport,
    pub geometry: &'a Geometry,
    pub world_from_query: &'a Transform,
    pub section_plane: Option<Vector4<f32>>,
}

impl DeviationView<'_> {
    pub fn show_legend(&self, ui: &Ui) {
        let PreparedAssessment { scale, unit, .. } = self.result;
        let bounds = self.viewport.get_rect();
        let height = (0.5 * bounds.height()).min(170.0);
        let rect = Rect::from_min_size(bounds.right_bottom() - vec2(56.0, height + 10.0), vec2(10.0, height));
        let backdrop = Rect::from_min_max(rect.min - vec2(4.0, 4.0), bounds.max - vec2(4.0, 6.0));
        ui.painter().rect_filled(backdrop, 4.0, ui.visuals().panel_fill.gamma_multiply(0.85));
        let range = (scale.range_mm / unit.millimetres()) as f32;
        let get_color = |fraction: f32| scale.get_color(scale.range_mm * f64::from(2.0 * fraction - 1.0));
        show_color_bar(ui, rect, get_color, [-range, range], &format!("removed, added ({unit})"));
    }

    /// Shows the deviation under the pointer, and the ruler. A click on the surface sets a point of the ruler,
    /// and a click beside it clears the ruler.
    pub fn show_probe(&self, ui: &Ui, ruler_points: &mut Vec<Vector3<f32>>) {
        let PreparedAssessment { prepared, unit, .. } = self.result;
        let hit = self.viewport.pick_surface(self.geometry, self.world_from_query, self.section_plane);
        if self.viewport.response.clicked() {
            if hit.is_none() || ruler_points.len() == 2 {
                ruler_points.clear();
            }
            ruler_points.extend(hit.map(|hit| hit.point));
        }
        let to_world = |point: &Vector3<f32>| self.world_from_query.transform_point(&point.cast().into()).coords;
        let painter = ui.painter_at(self.viewport.get_rect());
        let stroke = Stroke::new(2.0, ui.visuals().strong_text_color());
        self.viewport.draw_polyline(ui, ruler_points.iter().map(to_world), stroke);
        for point in ruler_points.iter() {
            painter.circle(self.viewport.project_point(to_world(point)), 4.0, ui.visuals().panel_fill, stroke);
        }
        let frame_mm = prepared.comparison.frame_mm;
        let caption = match ruler_points.as_slice() {
            [_, _] => format_ruler(self.result, ruler_points).unwrap_or_default(),
            [_] => "Click the second point".into(),
            _ if hit.is_some() => "Click two points to measure their distance".into(),
            _ => String::new(),
        };
        let color = if ruler_points.len() == 2 { stroke.color } else { ui.visuals().weak_text_color() };
        self.viewport.draw_caption(ui, 1, &caption, color);

        if let Some((hit, pointer)) = hit.zip(self.viewport.response.hover_pos()) {
            let deviation_mm = prepared.decode_deviation_mm(hit.u);
            let deviation_mm = if deviation_mm.abs() < 1e-6 * frame_mm { 0.0 } else { deviation_mm };
            let text = format!("{}{}", if deviation_mm > 0.0 { "+" } else { "" }, format_length(deviation_mm, *unit));
            let label = painter.layout_no_wrap(text, FontId::proportional(13.0), Color32::WHITE);
            let rect = Align2::CENTER_BOTTOM.anchor_size(pointer - vec2(0.0, 12.0), label.size());
            painter.rect_filled(rect.expand(3.0), 3.0, Color32::from_black_alpha(200));
            painter.galley(rect.min, label, Color32::WHITE);
        }
    }
}
