//! The orbit camera, by three-d. Its cgmath types stay in this file.

use egui::{PointerButton, Response, Ui};
use nalgebra::{Matrix3, Matrix4, Vector3};
use three_d::{Camera, Event, InnerSpace, MetricSpace, MouseButton, OrbitControl, Vec3, Viewport, degrees};

use crate::views::showcase;

const FIELD_OF_VIEW: f32 = 24.0;

/// A camera that circles what lies in the unit ball, with z up.
#[derive(Clone)]
pub struct Orbit {
    camera: Camera,
}

/// From where the unit ball just fills the view.
fn distance() -> f32 {
    1.06 / (FIELD_OF_VIEW / 2.0).to_radians().sin()
}

impl Default for Orbit {
    fn default() -> Self {
        let (toward, origin) = (showcase().inverse() * Vector3::z(), Vec3::new(0.0, 0.0, 0.0));
        let eye = Vec3::from(<[f32; 3]>::from(toward.cast() * distance()));
        Self {
            camera: Camera::new_perspective(
                Viewport::new_at_origo(1, 1),
                eye,
                origin,
                Vec3::unit_z(),
                degrees(FIELD_OF_VIEW),
                0.05,
                80.0,
            ),
        }
    }
}

impl PartialEq for Orbit {
    fn eq(&self, other: &Self) -> bool {
        self.camera.view() == other.camera.view() && self.camera.target() == other.camera.target()
    }
}

impl Orbit {
    /// Drag turns, the wheel zooms, the other buttons pan, and a double click starts over.
    pub(super) fn handle(&mut self, ui: &Ui, response: &Response) {
        let (drag, position, modifiers) = (response.drag_delta(), (0.0, 0.0).into(), Default::default());
        let mut events = Vec::new();
        if response.dragged_by(PointerButton::Primary) {
            events.push(Event::MouseMotion {
                button: Some(MouseButton::Left),
                delta: drag.into(),
                position,
                modifiers,
                handled: false,
            });
        } else if response.dragged() {
            let step = 2.0 * self.camera.position().distance(self.camera.target())
                / distance()
                / response.rect.size().min_elem();
            let shift = (self.camera.up_orthogonal() * drag.y - self.camera.right_direction() * drag.x) * step;
            self.camera.translate(shift);
        }
        if response.hovered() {
            let wheel = ui.input_mut(|input| {
                0.3 * std::mem::take(&mut input.smooth_scroll_delta.y) + 100.0 * input.zoom_delta().ln()
            });
            events.extend((wheel != 0.0).then_some(Event::MouseWheel {
                delta: (0.0, wheel),
                position,
                modifiers,
                handled: false,
            }));
        }
        OrbitControl::new(self.camera.target(), 0.25, 30.0).handle_events(&mut self.camera, &mut events);
        if response.double_clicked() {
            *self = Self::default();
        }
    }

    /// Looks at the origin from a direction.
    pub fn look_from(&mut self, direction: Vector3<f64>) {
        let eye = Vec3::from(<[f32; 3]>::from(direction.cast())).normalize()
            * self.camera.position().distance(self.camera.target());
        self.camera.set_view(eye, Vec3::new(0.0, 0.0, 0.0), Vec3::unit_z());
    }

    /// Looks at `centre` from the same direction, and so closely that a sphere of `radius` fills the view.
    pub fn frame_sphere(&mut self, centre: Vector3<f64>, radius: f64) {
        let target = Vec3::from(<[f32; 3]>::from(centre.cast()));
        let eye_distance = (radius as f32 * distance()).clamp(0.25, distance());
        let eye = target - self.camera.view_direction() * eye_distance;
        self.camera.set_view(eye, target, Vec3::unit_z());
    }

    pub fn eye(&self) -> Vector3<f32> {
        Into::<[f32; 3]>::into(self.camera.position()).into()
    }

    fn view(&self) -> Matrix4<f32> {
        Into::<[[f32; 4]; 4]>::into(self.camera.view()).into()
    }

    /// The rotation into the camera's frame: x right, y up, z towards the viewer.
    pub fn view_from_world(&self) -> Matrix3<f64> {
        self.view().fixed_view::<3, 3>(0, 0).into_owned().cast()
    }

    /// The whole projection, for a viewport whose shorter side holds the unit ball.
    pub(super) fn clip_from_world(&self, size: egui::Vec2) -> Matrix4<f32> {
        let projection: Matrix4<f32> = Into::<[[f32; 4]; 4]>::into(self.camera.projection()).into();
        // three-d's depth runs from -1 to 1, and wgpu's from 0 to 1.
        let fit = Vector3::new(size.min_elem() / size.x, size.min_elem() / size.y, 0.5);
        Matrix4::new_nonuniform_scaling(&fit).append_translation(&(Vector3::z() * 0.5)) * projection * self.view()
    }
}
