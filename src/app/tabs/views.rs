//! The Views tab: the sphere of views, the same unrolled, and the selected view in detail.

use egui::{Color32, Rect, ScrollArea, Slider, Stroke, StrokeKind, Ui};
use nalgebra::{Matrix3, Vector3};

use super::feature_maps::show_feature_maps;
use crate::app::commands::{Command, CommandQueue};
use crate::app::export::ViewportData;
use crate::app::prepared_figure::PreparedFigure;
use crate::app::state::app_state::AppState;
use crate::app::state::target::LoadedModel;
use crate::app::state::views::{ViewMosaic, ViewsControls, ViewsPage, compute_view_corners};
use crate::app::theme::{to_color32, to_text_color};
use crate::app::viewport::orbit::Orbit;
use crate::app::viewport::scene::Item;
use crate::app::viewport::view::Viewport;
use crate::app::widgets::figure::{show_annotated_figure, show_figure};
use crate::app::widgets::layout::{FlowGrid, split_row};
use crate::app::widgets::save::{request_viewport_export, show_title_bar};
use crate::app::widgets::status::show_pending;
use crate::app::widgets::text::show_tooltip;
use crate::descriptor::{Kind, oriented};
use crate::inspect::Inspection;
use crate::mesh::Transform;
use crate::plot::figure::Scale;
use crate::search::Settings;
use crate::sphere::Grid;
use crate::views::QUERY_COLOUR;

const SELECTION_COLOR: [u8; 3] = [255, 92, 110];
/// A figure with more categories takes a whole row.
const MAX_NARROW_CATEGORY_COUNT: usize = 20;

pub fn show_views_tab(ui: &mut Ui, state: &AppState, commands: &CommandQueue, query: &LoadedModel) {
    let current = &state.views.controls;
    let mut draft = current.clone();
    ui.horizontal_wrapped(|ui| show_controls(ui, &mut draft, state.search.settings, commands));
    match (current.page, state.inspector.query.get_value()) {
        (_, None) => show_pending(ui, "Rendering the views…", state.inspector.query.get_error()),
        (ViewsPage::Sphere, Some(inspection)) => show_sphere_page(ui, state, commands, query, inspection, &mut draft),
        (ViewsPage::FeatureMaps, Some(inspection)) => show_feature_maps(ui, &state.feature_maps, commands, inspection),
    }
    commands.send_if_changed(current, draft, Command::SetViewsControls);
}

fn show_controls(ui: &mut Ui, draft: &mut ViewsControls, settings: Settings, commands: &CommandQueue) {
    ui.selectable_value(&mut draft.page, ViewsPage::Sphere, "Sphere of views");
    ui.selectable_value(&mut draft.page, ViewsPage::FeatureMaps, "Feature maps");
    ui.separator();
    let label = ui.weak("Bandwidth");
    let recipe = settings.recipe();
    let mut bandwidth = recipe.grid().bandwidth;
    let slider = ui.add(Slider::new(&mut bandwidth, recipe.kind().bandwidths())).labelled_by(label.id);
    if slider.on_hover_text("The search uses this grid too, and describes the library for it").changed() {
        commands.send(Command::SetSearchSettings(Settings { bandwidth: Some(bandwidth), ..settings }));
    }
    ui.weak(format!("{} views", 4 * bandwidth * bandwidth));
    if draft.page == ViewsPage::Sphere {
        ui.checkbox(&mut draft.camera_follows_selection, "Turn the camera to a picked view");
    }
}

fn describe_view(grid: Grid, cell: usize) -> String {
    let (ring, _) = grid.place(cell);
    format!("view {cell}: θ = {:.1}°, φ = {:.1}°", grid.colatitude(ring).to_degrees(), grid.azimuth(cell).to_degrees())
}

/// The view under the pointer.
#[derive(Clone, Copy)]
struct HoveredView {
    cell: usize,
    is_clicked: bool,
}

fn show_sphere_page(
    ui: &mut Ui,
    state: &AppState,
    commands: &CommandQueue,
    query: &LoadedModel,
    inspection: &Inspection,
    draft: &mut ViewsControls,
) {
    let Some((mosaic, selected_direction)) = state.views.mosaic.get_value().zip(draft.selected_direction) else {
        return show_pending(ui, "Rendering the views…", state.views.mosaic.get_error());
    };
    let grid = mosaic.grid;
    let mut highlights = Vec::new();
    highlights.extend(draft.hovered_cell.filter(|&cell| cell < 2 * grid.points()).map(|cell| (cell, Color32::WHITE)));
    highlights.push((grid.nearest(&selected_direction), to_color32(SELECTION_COLOR)));
    let view = MosaicView { mosaic, highlights, commands };

    let height = (0.6 * ui.available_height()).min(ui.available_width() / 2.0);
    let [mut left, mut right] = split_row(ui, height, [1.0, 1.06]);
    let hovered_on_sphere = view.show_sphere(&mut left, query, &mut draft.orbit);
    let hovered = view.show_unrolled(&mut right).or(hovered_on_sphere);
    draft.hovered_cell = hovered.map(|hovered| hovered.cell);
    if let Some(HoveredView { cell, is_clicked: true }) = hovered {
        let direction = grid.frame(cell) * Vector3::z();
        draft.selected_direction = Some(direction);
        if draft.camera_follows_selection {
            draft.orbit.look_from(direction);
        }
    }

    ui.horizontal(|ui| {
        let grid = inspection.get_grid();
        let description = describe_view(grid, grid.nearest(&selected_direction));
        ui.colored_label(to_text_color(ui, SELECTION_COLOR), format!("Chosen {description}"));
        match inspection.get_recipe().kind() {
            Kind::Oriented => show_variant_buttons(ui, &mut draft.variant),
            Kind::Silhouette => {}
        }
    });
    if let Some(figures) = state.views.view_figures.get_value() {
        show_view_figures(ui, commands, figures);
    }
}

fn show_variant_buttons(ui: &mut Ui, variant: &mut usize) {
    ui.separator();
    for (index, (name, _)) in oriented::VARIANTS.into_iter().enumerate() {
        ui.selectable_value(variant, index, name)
            .on_hover_text("Each shape is seen nearly as it is, and stretched until it is about as wide every way");
    }
}

fn show_view_figures(ui: &mut Ui, commands: &CommandQueue, figures: &[PreparedFigure]) {
    let height = (ui.available_height() - 8.0).clamp(170.0, 260.0);
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        let mut grid = FlowGrid::new(ui, height + 20.0, height);
        for prepared in figures {
            let column_span = match &prepared.figure.x.scale {
                Scale::Categories(names) if names.len() > MAX_NARROW_CATEGORY_COUNT => usize::MAX,
                _ => 1,
            };
            show_figure(&mut grid.add_cell(ui, column_span), commands, prepared);
        }
    });
}

struct MosaicView<'a> {
    mosaic: &'a ViewMosaic,
    /// The cells to outline.
    highlights: Vec<(usize, Color32)>,
    commands: &'a CommandQueue,
}

impl MosaicView<'_> {
    fn show_sphere(&self, ui: &mut Ui, query: &LoadedModel, orbit: &mut Orbit) -> Option<HoveredView> {
        let grid = self.mosaic.grid;
        let should_save = show_title_bar(ui, "Every view on its tangent plane");
        let viewport = Viewport::new(ui, "Sphere of the query's views", orbit);
        let model = Item::new(&query.geometry, Transform::new_scaling(0.56 / query.geometry.radius), QUERY_COLOUR);
        viewport.draw_items(ui, vec![model, self.mosaic.quads.clone()], None);
        viewport.draw_axes(ui, &Matrix3::identity());
        if should_save {
            let data = ViewportData::Figure(self.mosaic.figure.figure.clone());
            request_viewport_export(ui, self.commands, &viewport, "view-sphere", data);
        }
        for &(cell, color) in &self.highlights {
            let corners = compute_view_corners(grid, cell);
            let center = grid.frame(cell) * Vector3::z();
            let color = color.gamma_multiply(if viewport.is_front_facing(center) { 1.0 } else { 0.45 });
            viewport.draw_polyline(ui, corners.into_iter().chain([corners[0]]), Stroke::new(2.0, color));
            viewport.draw_polyline(ui, [center, 0.62 * center], Stroke::new(1.0, color));
        }
        let [point, _] = viewport.intersect_pointer_ray()?;
        let cell = grid.nearest(&point);
        show_tooltip(&viewport.response, &describe_view(grid, cell));
        Some(HoveredView { cell, is_clicked: viewport.response.clicked() })
    }

    fn show_unrolled(&self, ui: &mut Ui) -> Option<HoveredView> {
        let ViewMosaic { grid, figure, .. } = self.mosaic;
        let side = 2 * grid.bandwidth;
        let tile_side = figure.figure.get_heatmap().map_or(1, |heatmap| heatmap.column_count / side);
        let find_view = |[column, row]: [usize; 2]| row / tile_side * side + column / tile_side;
        let response =
            show_annotated_figure(ui, self.commands, figure, |pixel| Some(describe_view(*grid, find_view(pixel))));
        for &(cell, color) in &self.highlights {
            let (ring, column) = grid.place(cell);
            let project_corner = |offset: f64| {
                let azimuth = (column as f64 + offset - 0.5) * 360.0 / side as f64;
                response.project_point([azimuth, (ring as f64 + offset) * 180.0 / side as f64])
            };
            let rect = Rect::from_two_pos(project_corner(0.0), project_corner(1.0));
            ui.painter().rect_stroke(rect, 1.0, Stroke::new(1.5, color), StrokeKind::Outside);
        }
        Some(HoveredView { cell: find_view(response.hovered_cell?), is_clicked: response.response.clicked() })
    }
}
