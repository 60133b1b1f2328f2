//! The state of the Views tab: its controls, all views of the query, and the selected one in detail.

use std::sync::Arc;

use anyhow::Result;
use nalgebra::Vector3;

use super::inspector::{Inspected, InspectorState};
use crate::app::async_value::{AsyncValue, Computation};
use crate::app::prepared_figure::{PreparedFigure, compute_pixels};
use crate::app::runner::Runner;
use crate::app::shared::Shared;
use crate::app::viewport::orbit::Orbit;
use crate::app::viewport::scene::{Geometry, Item, Material, Texture};
use crate::inspect::Inspection;
use crate::jobs::Job;
use crate::mesh::Transform;
use crate::plot::views::{plot_view, plot_view_mosaic};
use crate::sphere::Grid;
use crate::views::MATCH_COLOUR;

/// In pixels.
const MOSAIC_SIDE: usize = 1200;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum ViewsPage {
    #[default]
    Sphere,
    FeatureMaps,
}

#[derive(Clone, Default, PartialEq)]
pub struct ViewsControls {
    pub page: ViewsPage,
    pub orbit: Orbit,
    /// A direction and not a cell, so that the selection survives a change of bandwidth.
    pub selected_direction: Option<Vector3<f64>>,
    pub hovered_cell: Option<usize>,
    pub camera_follows_selection: bool,
    /// An index into `oriented::VARIANTS`.
    pub variant: usize,
}

/// All views of one inspection, as a figure and as quads on their tangent planes.
pub struct ViewMosaic {
    pub grid: Grid,
    pub figure: PreparedFigure,
    pub quads: Item,
}

/// The corners of the view in `cell` on its tangent plane: top left, bottom left, bottom right, top right.
pub fn compute_view_corners(grid: Grid, cell: usize) -> [Vector3<f64>; 4] {
    let (ring, _) = grid.place(cell);
    let half_side = 0.95 * grid.colatitude(0).min(grid.step() / 2.0 * grid.colatitude(ring).sin());
    [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)]
        .map(|(x, y)| grid.frame(cell) * Vector3::new(half_side * x, half_side * y, 1.0))
}

#[derive(Clone, PartialEq)]
pub struct RenderMosaic {
    inspection: Shared<Inspection>,
}

impl Computation for RenderMosaic {
    type Output = ViewMosaic;

    fn compute(self, job: &Job, egui: &egui::Context) -> Result<ViewMosaic> {
        let grid = self.inspection.get_grid();
        let figure = plot_view_mosaic(&self.inspection, MOSAIC_SIDE, job)?;
        let side = 2 * grid.bandwidth;
        let triangulate_view = |cell: usize| {
            let corners = compute_view_corners(grid, cell);
            let (ring, column) = grid.place(cell);
            let texture_coordinates = [(0, 0), (0, 1), (1, 1), (1, 0)]
                .map(|(x, y)| [column + x, ring + y].map(|index| index as f32 / side as f32));
            [0, 1, 2, 0, 2, 3].map(|corner| (corners[corner].cast().into(), texture_coordinates[corner]))
        };
        let geometry = Geometry::from_corners((0..side * side).flat_map(triangulate_view));
        let heatmap = figure.get_heatmap().expect("the mosaic is a heatmap");
        let material = Material::Tiles(Texture::from_pixels(heatmap.column_count, compute_pixels(heatmap)));
        let quads = Item::new(&geometry, Transform::identity(), MATCH_COLOUR).with_material(material);
        Ok(ViewMosaic { grid, figure: PreparedFigure::new(egui, figure), quads })
    }

    fn is_update_of(&self, previous: &Self) -> bool {
        Arc::ptr_eq(&self.inspection.subject, &previous.inspection.subject)
    }
}

#[derive(Clone, PartialEq)]
pub struct PlotView {
    inspected: Inspected,
    cell: usize,
    variant: usize,
}

impl Computation for PlotView {
    type Output = Vec<PreparedFigure>;

    fn compute(self, _: &Job, egui: &egui::Context) -> Result<Vec<PreparedFigure>> {
        let figures = plot_view(&self.inspected.query, self.inspected.get_aligned_model(), self.cell, self.variant);
        Ok(figures.into_iter().map(|figure| PreparedFigure::new(egui, figure)).collect())
    }

    fn is_update_of(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Default)]
pub struct ViewsState {
    pub controls: ViewsControls,
    pub mosaic: AsyncValue<RenderMosaic>,
    pub view_figures: AsyncValue<PlotView>,
}

impl ViewsState {
    pub fn update(&mut self, runner: &Runner, inspector: &InspectorState) {
        self.mosaic.update(runner, inspector.query.get_value().cloned().map(|inspection| RenderMosaic { inspection }));
        let view = inspector.get_inspected().map(|inspected| {
            let grid = inspected.query.get_grid();
            let get_default_direction = || grid.frame(inspected.query.get_default_view()) * Vector3::z();
            let cell = grid.nearest(self.controls.selected_direction.get_or_insert_with(get_default_direction));
            PlotView { inspected, cell, variant: self.controls.variant }
        });
        self.view_figures.update(runner, view);
    }
}
