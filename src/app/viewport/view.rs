//! The widget of one 3D view.

use egui::{Align2, Color32, FontId, Pos2, Rect, Response, Sense, Stroke, Ui, vec2};
use nalgebra::{Matrix3, Matrix4, Vector3, Vector4};

use super::gpu::Frame;
use super::orbit::Orbit;
use super::scene::{Geometry, Hit, Item};
use crate::app::theme::to_text_color;
use crate::app::widgets::text::truncate_line;
use crate::mesh::{Transform, inverse};

const AXES: [(&str, [u8; 3]); 3] = [("x", [236, 110, 110]), ("y", [120, 200, 120]), ("z", [120, 160, 250])];

/// One 3D view, for one frame.
pub struct Viewport {
    pub response: Response,
    clip_from_world: Matrix4<f32>,
    orbit: Orbit,
}

impl Viewport {
    /// Takes the available space, and applies the pointer's movements to `orbit`.
    pub fn new(ui: &mut Ui, label: &str, orbit: &mut Orbit) -> Self {
        let response = allocate_viewport(ui, label);
        orbit.handle(ui, &response);
        Self::from_response(response, orbit.clone())
    }

    /// Takes the available space. The pointer does not move its camera.
    pub fn with_fixed_camera(ui: &mut Ui, label: &str, orbit: Orbit) -> Self {
        Self::from_response(allocate_viewport(ui, label), orbit)
    }

    fn from_response(response: Response, orbit: Orbit) -> Self {
        Self { clip_from_world: orbit.clip_from_world(response.rect.size()), response, orbit }
    }

    pub fn get_rect(&self) -> Rect {
        self.response.rect
    }

    /// Draws `items`, without what is on the positive side of `section_plane`.
    pub fn draw_items(&self, ui: &Ui, items: Vec<Item>, section_plane: Option<Vector4<f32>>) {
        let axes = self.orbit.view_from_world().cast::<f32>();
        let frame = Frame {
            id: self.response.id,
            size: (self.get_rect().size() * ui.pixels_per_point()).round().to_pos2().into(),
            clip_from_world: self.clip_from_world,
            camera: [axes.row(0).transpose(), axes.row(1).transpose(), self.orbit.eye()],
            section: section_plane.unwrap_or(-Vector4::w()),
            items,
        };
        ui.painter().add(eframe::egui_wgpu::Callback::new_paint_callback(self.get_rect(), frame));
    }

    /// The position of `point` on the screen.
    pub fn project_point(&self, point: Vector3<f64>) -> Pos2 {
        let clip = self.clip_from_world.transform_point(&point.cast().into());
        self.get_rect().center() + vec2(clip.x, -clip.y) * self.get_rect().size() / 2.0
    }

    /// The origin and the unit direction of the ray through the pointer. `None` during a drag.
    fn get_pointer_ray(&self) -> Option<(Vector3<f64>, Vector3<f64>)> {
        let pointer = self.response.hover_pos().filter(|_| !self.response.dragged())?;
        let clip = (pointer - self.get_rect().center()) / self.get_rect().size() * 2.0;
        let world_from_clip = self.clip_from_world.cast::<f64>().try_inverse()?;
        let far_point = world_from_clip.transform_point(&[clip.x.into(), (-clip.y).into(), 0.9].into());
        let eye = self.orbit.eye().cast::<f64>();
        Some((eye, (far_point.coords - eye).normalize()))
    }

    /// The visible point of `geometry` under the pointer.
    pub fn pick_surface(
        &self,
        geometry: &Geometry,
        world_from_model: &Transform,
        section_plane: Option<Vector4<f32>>,
    ) -> Option<Hit> {
        let (eye, direction) = self.get_pointer_ray()?;
        let model_from_world = inverse(world_from_model);
        let origin = model_from_world.transform_point(&eye.into()).coords;
        let plane = section_plane.map(|plane| world_from_model.cast().tr_mul(&plane));
        let is_visible = |point: Vector3<f32>| plane.is_none_or(|plane| plane.dot(&point.push(1.0)) <= 0.0);
        geometry.intersect_ray(origin.cast(), model_from_world.transform_vector(&direction).cast(), is_visible)
    }

    /// Where the ray through the pointer enters and leaves the unit sphere. `None` during a drag.
    pub fn intersect_pointer_ray(&self) -> Option<[Vector3<f64>; 2]> {
        let (eye, direction) = self.get_pointer_ray()?;
        let nearest = eye - direction * eye.dot(&direction);
        let half_chord = (1.0 - nearest.norm_squared()).sqrt();
        (half_chord > 0.0).then(|| [nearest - direction * half_chord, nearest + direction * half_chord])
    }

    /// Whether `point` of a sphere about the origin faces the camera.
    pub fn is_front_facing(&self, point: Vector3<f64>) -> bool {
        (self.orbit.eye().cast() - point).dot(&point) > 0.0
    }

    pub fn draw_polyline(&self, ui: &Ui, points: impl IntoIterator<Item = Vector3<f64>>, stroke: Stroke) {
        ui.painter_at(self.get_rect())
            .line(points.into_iter().map(|point| self.project_point(point)).collect(), stroke);
    }

    /// Writes `text` in the line `line_index` of the top left corner.
    pub fn draw_caption(&self, ui: &Ui, line_index: u8, text: &str, color: Color32) {
        let position = self.get_rect().left_top() + vec2(10.0, 8.0 + 18.0 * f32::from(line_index));
        let galley = truncate_line(ui, text, 13.0, color, self.get_rect().width() - 20.0);
        if !text.is_empty() {
            let backdrop = Rect::from_min_size(position, galley.size()).expand2(vec2(4.0, 1.0));
            ui.painter().rect_filled(backdrop, 3.0, ui.visuals().panel_fill.gamma_multiply(0.85));
        }
        ui.painter().galley(position, galley, color);
    }

    /// Draws the directions of a file's axes in the bottom left corner.
    pub fn draw_axes(&self, ui: &Ui, world_from_file: &Matrix3<f64>) {
        let origin = self.get_rect().left_bottom() + vec2(32.0, -32.0);
        let view_from_file = self.orbit.view_from_world() * world_from_file;
        for (axis, (name, rgb)) in view_from_file.column_iter().zip(AXES) {
            let direction = vec2(axis.x as f32, -axis.y as f32);
            let color = to_text_color(ui, rgb);
            ui.painter().line_segment([origin, origin + 16.0 * direction], Stroke::new(1.5, color));
            ui.painter().text(
                origin + 23.0 * direction,
                Align2::CENTER_CENTER,
                name,
                FontId::proportional(11.0),
                color,
            );
        }
    }
}

fn allocate_viewport(ui: &mut Ui, label: &str) -> Response {
    let (rect, response) = ui.allocate_exact_size(ui.available_size().max(vec2(8.0, 8.0)), Sense::click_and_drag());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, label));
    ui.painter().rect_filled(rect, 6.0, ui.visuals().panel_fill);
    response
}
