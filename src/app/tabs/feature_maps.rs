//! The Views tab's second page: one channel over the sphere, every channel, and the energy.

use egui::{Rect, ScrollArea, Slider, Ui, Vec2};
use nalgebra::Matrix3;

use crate::app::commands::{Command, CommandQueue};
use crate::app::export::ViewportData;
use crate::app::state::feature_maps::{FeatureMap, FeatureMapState, Overview, get_max_degree, list_components};
use crate::app::viewport::orbit::Orbit;
use crate::app::viewport::view::Viewport;
use crate::app::widgets::figure::{show_annotated_figure, show_figure};
use crate::app::widgets::layout::{FlowGrid, split_row};
use crate::app::widgets::save::{request_viewport_export, show_title_bar};
use crate::app::widgets::text::show_tooltip;
use crate::descriptor::Kind;
use crate::inspect::{Channel, Component, Inspection};

/// The slider's value before the user has enabled the reconstruction.
const DEFAULT_MAX_DEGREE: usize = 4;

pub fn show_feature_maps(ui: &mut Ui, state: &FeatureMapState, commands: &CommandQueue, inspection: &Inspection) {
    let mut draft = state.controls.clone();
    ui.horizontal_wrapped(|ui| show_controls(ui, &mut draft.channel, inspection));
    let side = (ui.available_width() / 3.0 - 40.0).min(ui.available_height() / 2.0 - 4.0).max(150.0);
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        let maps = state.maps.get_value().map_or(&[][..], |maps| maps);
        for (mut cell, map) in split_row(ui, side, [1.0; 3]).into_iter().zip(maps) {
            show_globe(&mut cell, commands, map, &mut draft.orbit);
        }
        for (mut cell, map) in split_row(ui, side + 10.0, [1.0; 3]).into_iter().zip(maps) {
            show_figure(&mut cell, commands, &map.figure);
        }
        let Some(overview) = state.overview.get_value() else { return };
        if let Some(field) = show_gallery(ui, commands, overview, inspection.get_recipe().kind()) {
            draft.channel.field = field;
            ui.scroll_to_rect(Rect::from_min_size(ui.min_rect().min, Vec2::ZERO), None);
        }
        let mut grid = FlowGrid::new(ui, 380.0, 210.0);
        for figure in &overview.energies {
            show_figure(&mut grid.add_cell(ui, 1), commands, figure);
        }
    });
    commands.send_if_changed(&state.controls, draft, Command::SetFeatureMapControls);
}

fn show_controls(ui: &mut Ui, draft: &mut Channel, inspection: &Inspection) {
    let label = ui.weak("Channel");
    ui.add(Slider::new(&mut draft.field, 0..=inspection.count_fields() - 1)).labelled_by(label.id);
    if let components @ [_, _, ..] = list_components(inspection.get_recipe().kind()) {
        for &component in components {
            let name = match component {
                Component::Magnitude => "magnitude",
                Component::Real => "real",
                Component::Imaginary => "imaginary",
            };
            ui.selectable_value(&mut draft.component, component, name);
        }
    }
    ui.separator();
    let degree_limit = get_max_degree(inspection);
    let mut is_rebuilt = draft.max_degree.is_some();
    let mut max_degree = draft.max_degree.unwrap_or(DEFAULT_MAX_DEGREE).min(degree_limit);
    let label = ui.checkbox(&mut is_rebuilt, "Rebuild from degrees up to");
    ui.add_enabled(is_rebuilt, Slider::new(&mut max_degree, 0..=degree_limit)).labelled_by(label.id);
    draft.max_degree = is_rebuilt.then_some(max_degree);
}

/// Returns the feature that was clicked.
fn show_gallery(ui: &mut Ui, commands: &CommandQueue, overview: &Overview, kind: Kind) -> Option<usize> {
    let [mut cell] = split_row(ui, 0.62 * ui.available_width(), [1.0]);
    let layout = overview.gallery_layout;
    let describe_cell = |cell| Some(format!("{}\nClick to map it", kind.name_of(layout.find_field(cell)?)));
    let response = show_annotated_figure(&mut cell, commands, &overview.gallery, describe_cell);
    layout.find_field(response.hovered_cell.filter(|_| response.response.clicked())?)
}

fn show_globe(ui: &mut Ui, commands: &CommandQueue, map: &FeatureMap, orbit: &mut Orbit) {
    let figure = &map.figure.figure;
    let should_save = show_title_bar(ui, map.role.get_title());
    let viewport = Viewport::new(ui, &format!("Globe of {}", figure.title), orbit);
    viewport.draw_items(ui, vec![map.globe.clone()], None);
    viewport.draw_axes(ui, &Matrix3::identity());
    if should_save {
        let name = format!("{}-globe", figure.name);
        request_viewport_export(ui, commands, &viewport, &name, ViewportData::Figure(figure.clone()));
    }
    if let Some([point, _]) = viewport.intersect_pointer_ray() {
        let min_azimuth = figure.x.range[0];
        let azimuth = (point.y.atan2(point.x).to_degrees() - min_azimuth).rem_euclid(360.0) + min_azimuth;
        let colatitude = point.z.clamp(-1.0, 1.0).acos().to_degrees();
        if let Some(text) = figure.describe_point([azimuth, colatitude]) {
            show_tooltip(&viewport.response, &text);
        }
    }
}
