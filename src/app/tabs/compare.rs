//! The Compare tab: the query and the match under one camera, side by side, overlaid, or coloured by deviation.

use egui::{Slider, TextWrapMode, Ui};
use nalgebra::{Matrix3, Vector3, Vector4};

use super::deviation::{DeviationView, show_headline, show_measurement_controls, show_results, show_save_menu};
use crate::app::commands::{Command, CommandQueue};
use crate::app::export::ViewportData;
use crate::app::shared::Shared;
use crate::app::state::app_state::AppState;
use crate::app::state::compare::{CompareControls, CompareMode, PreparedAssessment};
use crate::app::state::target::LoadedModel;
use crate::app::theme::to_text_color;
use crate::app::viewport::orbit::Orbit;
use crate::app::viewport::scene::{Geometry, Item, Material};
use crate::app::viewport::view::Viewport;
use crate::app::widgets::layout::{split_row, tighten_spacing};
use crate::mesh::{Transform, Unit, inverse, scale_of};
use crate::report::format::format_number;
use crate::views::{MATCH_COLOUR, QUERY_COLOUR};

/// The overlaid match is moved this far towards the camera, so that coincident surfaces do not z-fight.
const OVERLAY_OFFSET: f64 = 0.004;

/// A match whose size is within this factor of the query's is shown at its true size.
const MAX_UNSCALED_RATIO: f64 = 1.25;

/// The selected model in its pose.
struct PosedMatch<'a> {
    name: String,
    geometry: &'a Shared<Geometry>,
    /// Between their unit frames.
    query_from_match: Transform,
    /// The factor from its aligned size to its true size.
    true_size_factor: f64,
    /// The factor from its aligned size to that of the query, if that is very different.
    fitting_factor: f64,
}

/// The full mesh in the fitted pose, and until that is ready the preview in the search's pose.
fn find_posed_match<'a>(state: &'a AppState, query: &LoadedModel) -> Option<PosedMatch<'a>> {
    let (source, geometry, transform, placement, unit) =
        match state.alignment.get_pose().zip(state.selection.get_model()) {
            Some((pose, model)) => {
                (&model.source, &model.geometry, pose.transform, model.subject.descriptor.placement, model.unit)
            }
            None => {
                let result = state.get_result_list()?.find_selected()?.result;
                let model = &result.model;
                (&model.source, state.selection.get_preview()?, result.transform, model.placement, model.unit)
            }
        };
    let unit_from_query = query.subject.descriptor.placement.unit_from_file();
    let omitted_scale = state.alignment.result.get_value().map_or(1.0, |result| result.omitted_scale);
    Some(PosedMatch {
        fitting_factor: if omitted_scale.ln().abs() > MAX_UNSCALED_RATIO.ln() { omitted_scale } else { 1.0 },
        name: source.name(),
        geometry,
        query_from_match: unit_from_query * transform * inverse(&placement.unit_from_file()),
        true_size_factor: unit / query.unit / scale_of(&transform),
    })
}

/// The query or the match.
struct Side {
    /// The name of its viewport for screen readers.
    label: &'static str,
    caption: String,
    color: [u8; 3],
    item: Option<Item>,
}

struct Scene {
    query: Side,
    model: Side,
    /// Rotates the query upright.
    upright: Matrix3<f64>,
    world_from_query: Transform,
    section_plane: Option<Vector4<f32>>,
}

fn build_scene(state: &AppState, query: &LoadedModel, controls: &CompareControls) -> Scene {
    let mut posed = find_posed_match(state, query);
    let mut radius = query.geometry.radius;
    if let Some(posed) = &mut posed {
        if controls.mode != CompareMode::Deviation {
            let factor = if controls.is_true_size { posed.true_size_factor } else { posed.fitting_factor };
            posed.query_from_match.prepend_scaling_mut(factor);
            if (factor / posed.true_size_factor).ln().abs() > 1e-3 {
                posed.name += &format!(", at {} times its size", format_number(factor / posed.true_size_factor));
            }
        }
        let offset =
            if state.alignment.options.keep_pose { posed.query_from_match.column(3).xyz().norm() } else { 0.0 };
        radius = radius.max(posed.geometry.radius * scale_of(&posed.query_from_match) + offset);
    }
    if let Some(result) = state.compare.assessment.get_value().filter(|_| controls.mode == CompareMode::Deviation) {
        radius = radius.max(result.prepared.geometries[1].radius);
    }
    let upright = query.source.upright();
    let world_from_query = upright.to_homogeneous().append_scaling(1.0 / radius);
    let section_plane = controls.section_axis.map(|axis| {
        // The half towards the camera is removed.
        let normal: Vector3<f32> = upright.column(axis).into_owned().cast();
        normal.push(-controls.section_offset) * normal.dot(&controls.orbit.eye()).signum()
    });
    Scene {
        query: Side {
            label: "View of the query",
            caption: format!("Query: {}", query.source.name()),
            color: QUERY_COLOUR,
            item: Some(Item::new(&query.geometry, world_from_query, QUERY_COLOUR)),
        },
        model: Side {
            label: "View of the match",
            caption: posed.as_ref().map_or_else(|| "No match yet".into(), |posed| format!("Match: {}", posed.name)),
            color: MATCH_COLOUR,
            item: posed.map(|posed| Item::new(posed.geometry, world_from_query * posed.query_from_match, MATCH_COLOUR)),
        },
        upright,
        world_from_query,
        section_plane,
    }
}

pub fn show_compare_tab(ui: &mut Ui, state: &AppState, commands: &CommandQueue, query: &LoadedModel) {
    let current = &state.compare.controls;
    let mut draft = current.clone();
    let result = state.compare.assessment.get_value();
    let scene = build_scene(state, query, current);
    // A label would otherwise wrap within its button.
    ui.style_mut().wrap_mode = Some(TextWrapMode::Extend);
    ui.horizontal_wrapped(|ui| show_controls(ui, &scene, query, state.display_unit, &mut draft));
    let (should_copy, should_save) = ui
        .horizontal_wrapped(|ui| {
            tighten_spacing(ui, 560.0);
            show_measurement_controls(ui, result, state.display_unit, &mut draft);
            ui.separator();
            show_save_menu(ui, commands, result);
            let copy = ui.button("Copy view").on_hover_text("Copy the 3D view as a picture");
            (copy.clicked(), ui.button("Save view…").clicked())
        })
        .inner;
    ui.style_mut().wrap_mode = None;
    show_headline(ui, commands, result.map(|result| &**result), get_status_text(state), &mut draft);
    let mut rect = ui.available_rect_before_wrap();
    match current.mode {
        CompareMode::Overlay => scene.show_overlay(ui, &mut draft.orbit),
        CompareMode::SideBySide => scene.show_side_by_side(ui, ui.available_height(), &mut draft, None),
        CompareMode::Deviation => {
            let results_height = (0.32 * ui.available_height()).clamp(70.0, 190.0);
            rect.max.y -= results_height;
            let result = result.map(|result| &**result);
            scene.show_side_by_side(ui, ui.available_height() - results_height, &mut draft, result);
            if let Some(result) = result {
                show_results(ui, commands, result, &scene.world_from_query, &mut draft);
            }
        }
    }
    if should_copy {
        commands.send(Command::CopyViewport(rect));
    }
    if should_save {
        commands.send(Command::SaveViewport { name: "view".into(), rect, data: ViewportData::None });
    }
    commands.send_if_changed(current, draft, Command::SetCompareControls);
}

/// The text in place of the headline while there is no measurement.
fn get_status_text(state: &AppState) -> &str {
    if let Some(error) = state.compare.comparison.get_error() {
        error
    } else if state.selection.get_target().is_none() || state.selection.get_error().is_some() {
        "Select a match to compare"
    } else if state.compare.is_deferred() {
        "Choose Deviation to measure these large models"
    } else {
        "Measuring…"
    }
}

fn show_controls(ui: &mut Ui, scene: &Scene, query: &LoadedModel, unit: Unit, draft: &mut CompareControls) {
    tighten_spacing(ui, 560.0);
    ui.selectable_value(&mut draft.mode, CompareMode::SideBySide, "Side by side");
    ui.selectable_value(&mut draft.mode, CompareMode::Overlay, "Overlay");
    ui.selectable_value(&mut draft.mode, CompareMode::Deviation, "Deviation");
    ui.separator();
    if draft.mode != CompareMode::Deviation {
        ui.checkbox(&mut draft.is_true_size, "True size")
            .on_hover_text("Show how large the two really are, not scaled to fit each other");
        ui.separator();
    }
    let label = ui.weak("Section");
    for (axis, name) in [(None, "off"), (Some(0), "x"), (Some(1), "y"), (Some(2), "z")] {
        ui.selectable_value(&mut draft.section_axis, axis, name);
    }
    if let Some(axis) = draft.section_axis {
        if ui.available_size_before_wrap().x < 190.0 {
            ui.end_row();
        }
        // The slider has the coordinate in the query's file, in `unit`.
        let placement = query.subject.descriptor.placement;
        let factor = query.unit / unit.millimetres();
        let centre = placement.centre[axis] * factor;
        let radius = placement.size * factor / scale_of(&scene.world_from_query);
        let mut position = centre + f64::from(draft.section_offset) * radius;
        let slider = Slider::new(&mut position, centre - radius..=centre + radius).suffix(format!(" {unit}"));
        if ui.add(slider.max_decimals(3)).labelled_by(label.id).changed() {
            draft.section_offset = ((position - centre) / radius) as f32;
        }
    }
}

impl Scene {
    fn show_overlay(&self, ui: &mut Ui, orbit: &mut Orbit) {
        let viewport = Viewport::new(ui, "Overlay", orbit);
        let offset = orbit.eye().cast::<f64>().normalize() * OVERLAY_OFFSET;
        let translucent_match = self.model.item.clone().map(|item| Item {
            opacity: 0.55,
            world_from_model: item.world_from_model.append_translation(&offset),
            ..item
        });
        viewport.draw_items(
            ui,
            self.query.item.clone().into_iter().chain(translucent_match).collect(),
            self.section_plane,
        );
        viewport.draw_caption(ui, 0, &self.query.caption, to_text_color(ui, self.query.color));
        viewport.draw_caption(ui, 1, &self.model.caption, to_text_color(ui, self.model.color));
        viewport.draw_axes(ui, &self.upright);
    }

    fn show_side_by_side(
        &self,
        ui: &mut Ui,
        height: f32,
        draft: &mut CompareControls,
        result: Option<&PreparedAssessment>,
    ) {
        let halves = split_row(ui, height, [1.0, 1.0]);
        for (index, (mut ui, side)) in halves.into_iter().zip([&self.query, &self.model]).enumerate() {
            let Some(result) = result else {
                self.show_side(&mut ui, side, None, &mut draft.orbit);
                continue;
            };
            let geometry = &result.prepared.geometries[index];
            let item = Item::new(geometry, self.world_from_query, [255; 3]);
            let item = item.with_material(Material::Palette(result.palette.clone()));
            let viewport = self.show_side(&mut ui, side, Some(item), &mut draft.orbit);
            let Self { world_from_query, section_plane, .. } = self;
            let view = DeviationView {
                result,
                viewport: &viewport,
                geometry,
                world_from_query,
                section_plane: *section_plane,
            };
            view.show_legend(&ui);
            view.show_probe(&ui, &mut draft.ruler_points);
        }
    }

    /// Shows `replacement` in place of the item of `side`, if there is one.
    fn show_side(&self, ui: &mut Ui, side: &Side, replacement: Option<Item>, orbit: &mut Orbit) -> Viewport {
        let viewport = Viewport::new(ui, side.label, orbit);
        viewport.draw_items(ui, replacement.or(side.item.clone()).into_iter().collect(), self.section_plane);
        viewport.draw_caption(ui, 0, &side.caption, to_text_color(ui, side.color));
        viewport.draw_axes(ui, &self.upright);
        viewport
    }
}
