//! The bar at the top: the source of a query, and the method of search.

use egui::containers::menu::{MenuButton, MenuConfig};
use egui::{
    Align, Button, Checkbox, ComboBox, Id, Key, Layout, Role, Slider, TextEdit, ThemePreference, Ui, WidgetInfo,
};
use strum::{EnumMessage, VariantArray};

use crate::app::commands::{Command, CommandQueue};
use crate::app::file_dialog::{PathKind, parse_typed_path};
use crate::app::state::app_state::AppState;
use crate::mesh::Unit;
use crate::search::{Method, Settings};

const THEMES: [(ThemePreference, &str); 3] =
    [(ThemePreference::System, "As the system"), (ThemePreference::Dark, "Dark"), (ThemePreference::Light, "Light")];

pub fn get_path_field_id() -> Id {
    Id::unique("path field")
}

pub fn show_toolbar(ui: &mut Ui, state: &AppState, commands: &CommandQueue) {
    ui.horizontal(|ui| {
        for (step, arrow, label) in [(-1, "<", "The query before"), (1, ">", "The query after")] {
            let is_enabled = state.query.find_history_index(step).is_some();
            let button = ui.add_enabled(is_enabled, Button::new(arrow)).on_hover_text(label);
            button.widget_info(|| WidgetInfo::labeled(Role::Button, is_enabled, label));
            if button.clicked() {
                commands.send(Command::StepHistory(step));
            }
        }
        if ui.button("Open a model…").clicked() {
            commands.send(Command::PickPath(PathKind::ModelFile));
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if ui.button("Help").clicked() {
                commands.send(Command::SetHelpOpen(!state.is_help_open));
            }
            ui.menu_button("View", |ui| show_view_menu(ui, state.display_unit, commands));
            let config = MenuConfig::new().close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
            MenuButton::new("Tune").config(config).ui(ui, |ui| show_parameters(ui, state.search.settings, commands));
            show_method_menu(ui, state.search.settings, commands);
            show_path_field(ui, &state.path_text, commands);
        });
    });
}

fn show_view_menu(ui: &mut Ui, display_unit: Unit, commands: &CommandQueue) {
    ui.horizontal(|ui| {
        let current_theme = ui.options(|options| options.theme_preference);
        for (theme, name) in THEMES {
            if ui.selectable_label(theme == current_theme, name).clicked() {
                ui.set_theme(theme);
            }
        }
    });
    ui.horizontal(|ui| {
        let mut unit = display_unit;
        ui.selectable_value(&mut unit, Unit::Mm, "Millimetres");
        ui.selectable_value(&mut unit, Unit::In, "Inches");
        commands.send_if_changed(&display_unit, unit, Command::SetDisplayUnit);
    });
}

fn show_path_field(ui: &mut Ui, path_text: &String, commands: &CommandQueue) {
    let mut text = path_text.clone();
    let field = ui.add(
        TextEdit::singleline(&mut text)
            .id(get_path_field_id())
            .hint_text("Drop a model or a folder anywhere, or type its path here")
            .desired_width(f32::INFINITY)
            .margin(egui::Margin::symmetric(6, 3)),
    );
    field.widget_info(|| WidgetInfo::labeled(Role::TextInput, true, "Path"));
    if field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) && !text.trim().is_empty() {
        commands.send(Command::OpenPaths(vec![parse_typed_path(&text)]));
        text.clear();
    }
    commands.send_if_changed(path_text, text, Command::SetPathText);
}

/// `method` with its default parameters, and the choice of mirror images from `current`.
fn reset_settings(method: Method, current: Settings) -> Settings {
    Settings { mirrors: current.mirrors, ..Settings::new(method) }
}

fn show_parameters(ui: &mut Ui, current: Settings, commands: &CommandQueue) {
    let mut settings = current;
    let recipe = settings.recipe();
    let mut bandwidth = recipe.grid().bandwidth;
    let mut rotation_bandwidth = settings.rotation_grid();
    if ui.add(Slider::new(&mut bandwidth, recipe.kind().bandwidths()).text("Bandwidth of the views")).changed() {
        settings.bandwidth = Some(bandwidth);
    }
    if ui.add(Slider::new(&mut rotation_bandwidth, 2..=32).text("Bandwidth of the rotations")).changed() {
        settings.rotation_bandwidth = Some(rotation_bandwidth);
    }
    ui.add_enabled(current.method.has_shortlist(), Checkbox::new(&mut settings.rerank, "Re-rank the shortlist"));
    if ui.button("Back to the method's own").clicked() {
        settings = reset_settings(current.method, current);
    }
    commands.send_if_changed(&current, settings, Command::SetSearchSettings);
}

fn show_method_menu(ui: &mut Ui, current: Settings, commands: &CommandQueue) {
    let menu = ComboBox::from_id_salt("method").selected_text(current.method.to_string()).width(120.0);
    let menu = menu.show_ui(ui, |ui| {
        for &method in Method::VARIANTS {
            let item = ui.selectable_label(current.method == method, method.to_string());
            if item.on_hover_text(method.get_documentation().unwrap_or_default()).clicked() {
                commands.send_if_changed(&current, reset_settings(method, current), Command::SetSearchSettings);
            }
        }
    });
    menu.response.labelled_by(ui.weak("Method").id);
}
