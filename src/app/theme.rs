//! The colours, spacing and frames of both themes.

use egui::{Color32, CornerRadius, FontId, Frame, Margin, Stroke, TextStyle, Theme, Ui, vec2};

use crate::samples::{Family, Sample};
use crate::views::{QUERY_COLOUR, showcase, thumbnail};

pub fn install_style(egui: &egui::Context) {
    for theme in [Theme::Dark, Theme::Light] {
        egui.style_mut_of(theme, |style| {
            let pick_color =
                |dark: [u8; 3], light: [u8; 3]| to_color32(if theme == Theme::Dark { dark } else { light });
            style.spacing.item_spacing = vec2(8.0, 6.0);
            style.spacing.button_padding = vec2(8.0, 3.0);
            style.spacing.scroll = egui::style::ScrollStyle::thin();
            style.spacing.slider_width = 110.0;
            style.interaction.tooltip_delay = 0.25;
            style.interaction.selectable_labels = false;
            for (text, size) in [
                (TextStyle::Body, 13.5),
                (TextStyle::Button, 13.5),
                (TextStyle::Small, 11.5),
                (TextStyle::Heading, 17.0),
            ] {
                style.text_styles.insert(text, FontId::proportional(size));
            }
            let visuals = &mut style.visuals;
            visuals.panel_fill = pick_color([29, 32, 38], [243, 244, 247]);
            visuals.window_fill = pick_color([35, 38, 46], [252, 252, 253]);
            visuals.extreme_bg_color = pick_color([19, 21, 25], [255, 255, 255]);
            visuals.faint_bg_color = pick_color([39, 43, 51], [229, 232, 238]);
            visuals.weak_text_color = Some(pick_color([146, 153, 167], [98, 104, 118]));
            visuals.error_fg_color = pick_color([255, 128, 120], [186, 36, 30]);
            visuals.warn_fg_color = pick_color([240, 190, 90], [150, 96, 0]);
            visuals.selection.bg_fill = pick_color([44, 92, 148], [178, 210, 246]);
            visuals.selection.stroke.color = pick_color([226, 238, 255], [14, 56, 108]);
            visuals.widgets.noninteractive.fg_stroke.color = pick_color([214, 218, 226], [34, 38, 46]);
            visuals.widgets.noninteractive.bg_stroke = Stroke::new(1.0, pick_color([48, 52, 62], [212, 216, 224]));
            visuals.widgets.inactive.fg_stroke.color = pick_color([214, 218, 226], [34, 38, 46]);
            visuals.widgets.inactive.weak_bg_fill = pick_color([50, 55, 66], [220, 224, 232]);
            visuals.widgets.inactive.bg_fill = pick_color([56, 61, 73], [208, 213, 223]);
            for widget in [&mut visuals.widgets.inactive, &mut visuals.widgets.hovered, &mut visuals.widgets.active] {
                widget.corner_radius = CornerRadius::same(4);
            }
        });
    }
}

pub fn render_icon() -> egui::IconData {
    let image =
        thumbnail(&Sample::new(Family::Teapot, 1).mesh, &showcase().to_rotation_matrix().into(), 128, QUERY_COLOUR);
    egui::IconData { width: image.width(), height: image.height(), rgba: image.into_raw() }
}

pub fn to_color32([r, g, b]: [u8; 3]) -> Color32 {
    Color32::from_rgb(r, g, b)
}

/// `rgb` as a text colour, darkened in the light theme.
pub fn to_text_color(ui: &Ui, rgb: [u8; 3]) -> Color32 {
    to_color32(if ui.visuals().dark_mode { rgb } else { rgb.map(|channel| (0.62 * f32::from(channel)) as u8) })
}

pub fn get_success_color(ui: &Ui) -> Color32 {
    to_text_color(ui, [116, 208, 146])
}

pub fn create_bar_frame(ui: &Ui) -> Frame {
    Frame::new().fill(ui.visuals().panel_fill).inner_margin(Margin::symmetric(10, 7))
}

pub fn create_side_frame(ui: &Ui) -> Frame {
    create_bar_frame(ui).inner_margin(10)
}

pub fn create_central_frame(ui: &Ui) -> Frame {
    create_bar_frame(ui).fill(ui.visuals().extreme_bg_color)
}
