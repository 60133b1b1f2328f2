//! The legend of a palette.

use egui::{Align2, FontId, Rect, Sense, Ui, pos2, vec2};

use crate::app::theme::to_color32;
use crate::report::format::format_number;

const SEGMENT_COUNT: u32 = 128;

/// Draws the colours of the fractions 0 to 1 vertically in `rect`, with its limits and the name of its `quantity` to the right.
pub fn show_color_bar(ui: &Ui, rect: Rect, get_color: impl Fn(f32) -> [u8; 3], [min, max]: [f32; 2], quantity: &str) {
    let mut mesh = egui::Mesh::default();
    for step in 0..=SEGMENT_COUNT {
        let fraction = step as f32 / SEGMENT_COUNT as f32;
        let y = egui::lerp(rect.bottom()..=rect.top(), fraction);
        let color = to_color32(get_color(fraction));
        mesh.colored_vertex(pos2(rect.left(), y), color);
        mesh.colored_vertex(pos2(rect.right(), y), color);
        if step > 0 {
            let left = 2 * step;
            mesh.indices.extend([left - 2, left - 1, left, left - 1, left, left + 1]);
        }
    }
    let painter = ui.painter();
    let font = FontId::proportional(10.5);
    let color = ui.visuals().weak_text_color();
    painter.add(mesh);
    painter.text(rect.right_top() + vec2(3.0, 0.0), Align2::LEFT_TOP, format_number(max.into()), font.clone(), color);
    painter.text(
        rect.right_bottom() + vec2(3.0, 0.0),
        Align2::LEFT_BOTTOM,
        format_number(min.into()),
        font.clone(),
        color,
    );
    let label = painter.layout_no_wrap(quantity.into(), font, color);
    if label.size().x < rect.height() - 30.0 {
        let position = rect.right_center() + vec2(4.0, label.size().x / 2.0);
        painter.add(egui::epaint::TextShape::new(position, label, color).with_angle(-std::f32::consts::FRAC_PI_2));
    }
    ui.interact(rect, ui.auto_id_with("color bar"), Sense::hover()).on_hover_text(quantity);
}
