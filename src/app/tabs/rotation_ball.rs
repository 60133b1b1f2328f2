//! The correlation as an emissive volume in the ball of rotations. A point's direction is the axis, and its
//! distance from the centre the angle, up to π.

use std::f64::consts::{PI, TAU};

use egui::{Align2, Color32, FontId, Pos2, Rect, Stroke, Ui, UiBuilder, vec2};
use nalgebra::Vector3;

use crate::app::commands::{Command, CommandQueue};
use crate::app::export::ViewportData;
use crate::app::shared::Shared;
use crate::app::state::alignment::PoseSource;
use crate::app::state::correlation::PreparedVolume;
use crate::app::theme::to_color32;
use crate::app::viewport::orbit::Orbit;
use crate::app::viewport::scene::{Item, Material};
use crate::app::viewport::view::Viewport;
use crate::app::widgets::color_bar::show_color_bar;
use crate::app::widgets::save::{request_viewport_export, show_title_bar};
use crate::app::widgets::text::show_tooltip;
use crate::inspect::PeakSummary;
use crate::plot::correlation::POSE_COLOR;
use crate::plot::palette::Palette;
use crate::report::format::format_axis_angle;
use crate::sphere::{Correlation, Peak, Rotation};

/// The volume needs a dark background in either theme.
const BACKGROUND_COLOR: Color32 = Color32::from_rgb(14, 15, 20);
const WIREFRAME_COLOR: Color32 = Color32::from_rgb(150, 160, 185);
const LABEL_FONT: FontId = FontId::proportional(11.0);
/// The pointer picks a peak's marker within this distance, in points.
const PICK_RADIUS: f32 = 9.0;
const CIRCLE_SEGMENT_COUNT: u32 = 72;
const RAY_STEP_COUNT: u32 = 96;

pub struct RotationBall<'a> {
    /// It has the hand of `pose`.
    pub volume: &'a Shared<PreparedVolume>,
    pub correlation: &'a Correlation,
    pub peaks: &'a [PeakSummary],
    pub pose: Peak,
    pub threshold: f32,
}

fn project_peak(viewport: &Viewport, peak: &Peak) -> Pos2 {
    viewport.project_point(peak.rotation.scaled_axis() / PI)
}

fn draw_wireframe(ui: &Ui, viewport: &Viewport) {
    let stroke = Stroke::new(1.0, WIREFRAME_COLOR.gamma_multiply(0.3));
    for axis in 0..3 {
        let [x, y, z] = [1, 2, 0].map(|offset| Vector3::ith((axis + offset) % 3, 1.0));
        let angles = (0..=CIRCLE_SEGMENT_COUNT).map(|step| TAU * f64::from(step) / f64::from(CIRCLE_SEGMENT_COUNT));
        viewport.draw_polyline(ui, angles.map(|angle| x * angle.cos() + y * angle.sin()), stroke);
        viewport.draw_polyline(ui, [-z, z], stroke);
    }
}

impl RotationBall<'_> {
    /// Shows it in the available space. A click picks a pose.
    pub fn show(&self, ui: &mut Ui, commands: &CommandQueue, orbit: &mut Orbit) {
        let should_save = show_title_bar(ui, "Every rotation, as axis and angle");
        let viewport = Viewport::new(ui, "Ball of rotations", orbit);
        ui.painter().rect_filled(viewport.get_rect(), 6.0, BACKGROUND_COLOR);
        draw_wireframe(ui, &viewport);
        let PreparedVolume { field, palette, .. } = &**self.volume;
        let material = Material::Volume { field: field.clone(), palette: palette.clone(), threshold: self.threshold };
        viewport.draw_items(ui, vec![Item::from_unit_sphere(material)], None);
        self.draw_legend(ui, &viewport);
        self.draw_markers(ui, &viewport);
        if should_save {
            request_viewport_export(
                ui,
                commands,
                &viewport,
                "correlation-ball",
                ViewportData::Volume(self.volume.clone()),
            );
        }
        if let Some(pose) = self.find_hovered_pose(&viewport) {
            let text = format!("correlation {:.4}\n{}", pose.height, format_axis_angle(&pose.rotation, " "));
            show_tooltip(&viewport.response, &text);
            if viewport.response.clicked() {
                let is_peak = self.iter_peaks().any(|(_, peak)| peak == pose);
                commands.send(Command::SetPose(if is_peak {
                    PoseSource::Peak(pose)
                } else {
                    PoseSource::Manual(pose)
                }));
            }
        }
    }

    /// The peaks of its hand, with their numbers in the table.
    fn iter_peaks(&self) -> impl Iterator<Item = (usize, Peak)> {
        (1..).zip(self.peaks.iter().map(|summary| summary.peak)).filter(|(_, peak)| peak.hand == self.pose.hand)
    }

    fn draw_legend(&self, ui: &mut Ui, viewport: &Viewport) {
        let rect = viewport.get_rect();
        for (axis, name) in ["x 180°", "y 180°", "z 180°"].into_iter().enumerate() {
            let position = rect.shrink2(vec2(22.0, 8.0)).clamp(viewport.project_point(Vector3::ith(axis, 1.1)));
            ui.painter_at(rect).text(position, Align2::CENTER_CENTER, name, LABEL_FONT, WIREFRAME_COLOR);
        }
        let bar_rect = Rect::from_min_size(rect.left_bottom() + vec2(8.0, -98.0), vec2(8.0, 90.0));
        let dark_ui = ui.new_child(UiBuilder::new().max_rect(bar_rect).style(ui.ctx().style_of(egui::Theme::Dark)));
        show_color_bar(
            &dark_ui,
            bar_rect,
            |fraction| Palette::Heat.get_color(fraction),
            self.volume.limits,
            "correlation",
        );
    }

    fn draw_markers(&self, ui: &Ui, viewport: &Viewport) {
        let painter = ui.painter_at(viewport.get_rect());
        for (number, peak) in self.iter_peaks() {
            let position = project_peak(viewport, &peak);
            painter.circle_stroke(position, 3.5, Stroke::new(1.2, Color32::WHITE));
            painter.text(position + vec2(6.0, -4.0), Align2::LEFT_BOTTOM, number, LABEL_FONT, Color32::WHITE);
        }
        painter.circle_stroke(project_peak(viewport, &self.pose), 8.0, Stroke::new(2.0, to_color32(POSE_COLOR)));
    }

    /// The peak whose marker is under the pointer, or else the maximum along the pointer's ray.
    fn find_hovered_pose(&self, viewport: &Viewport) -> Option<Peak> {
        let pointer = viewport.response.hover_pos().filter(|_| !viewport.response.dragged())?;
        let is_hovered = |peak: &Peak| project_peak(viewport, peak).distance(pointer) < PICK_RADIUS;
        self.iter_peaks().map(|(_, peak)| peak).find(is_hovered).or_else(|| {
            let [near, far] = viewport.intersect_pointer_ray()?;
            let volume = &self.volume.volume;
            let fractions = (0..=RAY_STEP_COUNT).map(|step| f64::from(step) / f64::from(RAY_STEP_COUNT));
            let rotations = fractions.map(|fraction| Rotation::new(near.lerp(&far, fraction) * PI));
            let best = rotations.max_by(|a, b| volume.sample(a).total_cmp(&volume.sample(b)))?;
            Some(self.correlation.at(best, volume.hand))
        })
    }
}
