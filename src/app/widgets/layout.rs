//! Rows and grids of fixed height.

use egui::{Align, Layout, Pos2, Rect, Ui, UiBuilder, vec2};

/// The horizontal gap between cells, in points.
const CELL_GAP: f32 = 10.0;

fn create_cell(ui: &mut Ui, rect: Rect) -> Ui {
    ui.new_child(UiBuilder::new().max_rect(rect).layout(Layout::top_down(Align::Min)))
}

/// Allocates a row of `height`, and splits it into cells with widths in proportion to `weights`.
pub fn split_row<const N: usize>(ui: &mut Ui, height: f32, weights: [f32; N]) -> [Ui; N] {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), height), egui::Sense::hover());
    let width_per_weight = (rect.width() - CELL_GAP * (N - 1) as f32) / weights.iter().sum::<f32>();
    let mut left = rect.left();
    weights.map(|weight| {
        let cell = Rect::from_x_y_ranges(left..=left + width_per_weight * weight, rect.y_range());
        left = cell.right() + CELL_GAP;
        create_cell(ui, cell)
    })
}

/// Hands out cells from left to right, and allocates a new row when one is full.
pub struct FlowGrid {
    column_count: usize,
    column_pitch: f32,
    row_height: f32,
    used_column_count: usize,
    row_origin: Pos2,
}

impl FlowGrid {
    pub fn new(ui: &Ui, min_column_width: f32, row_height: f32) -> Self {
        let column_count = (ui.available_width() / min_column_width).max(1.0) as usize;
        let column_pitch = (ui.available_width() + CELL_GAP) / column_count as f32;
        Self { column_count, column_pitch, row_height, used_column_count: column_count, row_origin: Pos2::ZERO }
    }

    /// A cell of `column_span` columns, and at most of a whole row.
    pub fn add_cell(&mut self, ui: &mut Ui, column_span: usize) -> Ui {
        let column_span = column_span.min(self.column_count);
        if self.used_column_count + column_span > self.column_count {
            self.used_column_count = 0;
            self.row_origin = ui.allocate_space(vec2(ui.available_width(), self.row_height)).1.min;
        }
        let origin = self.row_origin + vec2(self.column_pitch * self.used_column_count as f32, 0.0);
        self.used_column_count += column_span;
        create_cell(
            ui,
            Rect::from_min_size(origin, vec2(self.column_pitch * column_span as f32 - CELL_GAP, self.row_height)),
        )
    }
}

/// Reduces the spacing of a row of controls if less than `min_width` is available.
pub fn tighten_spacing(ui: &mut Ui, min_width: f32) {
    if ui.available_width() < min_width {
        ui.spacing_mut().item_spacing.x = 3.0;
        ui.spacing_mut().button_padding.x = 6.0;
    }
}
