//! The filters and the order of the library panel.

use egui::{CollapsingHeader, ComboBox, DragValue, Grid, TextEdit, Ui};
use strum::VariantArray;

use crate::app::commands::{CommandQueue, LibraryCommand};
use crate::app::state::app_state::AppState;
use crate::app::state::library::LibrarySummary;
use crate::library::{Folder, Order};
use crate::mesh::{Format, Unit, printable};
use crate::report::format::format_number;

const ORDERS: [(Order, &str); 5] = [
    (Order::Path, "By folder"),
    (Order::Name, "By name"),
    (Order::Newest, "Newest first"),
    (Order::Largest, "Largest first"),
    (Order::Detail, "Most detailed"),
];

pub fn get_folder_name(folder: &Folder) -> String {
    printable(folder.path.file_name().unwrap_or(folder.path.as_ref()))
}

pub fn show_filters(ui: &mut Ui, state: &AppState, summary: &LibrarySummary, commands: &CommandQueue) {
    let mut filter = state.browser.filter.clone();
    let mut order = state.browser.order;
    let field = ui.add(TextEdit::singleline(&mut filter.name).hint_text("Filter by name").desired_width(f32::INFINITY));
    field.widget_info(|| egui::WidgetInfo::labeled(egui::Role::TextInput, true, "Filter by name"));
    CollapsingHeader::new("More filters and order").show_unindented(ui, |ui| {
        Grid::new("filters").num_columns(2).min_col_width(10.0).show(ui, |ui| {
            let folders = summary.folders.iter().map(|folder| (Some(folder.path.clone()), get_folder_name(folder)));
            show_menu_row(
                ui,
                "Folder",
                &mut filter.folder,
                [(None, "Any".into())].into_iter().chain(folders).collect(),
            );
            let formats = Format::VARIANTS.iter().map(|&format| (Some(format), format.to_string()));
            show_menu_row(
                ui,
                "Format",
                &mut filter.format,
                [(None, "Any".into())].into_iter().chain(formats).collect(),
            );
            show_length_row(ui, "At least", &mut filter.smallest[0], state.display_unit);
            show_length_row(ui, "At most", &mut filter.largest[0], state.display_unit);
            show_menu_row(ui, "Order", &mut order, ORDERS.map(|(order, name)| (order, name.into())).into());
        });
    });
    commands.send_if_changed(&state.browser.filter, filter, LibraryCommand::SetFilter);
    commands.send_if_changed(&state.browser.order, order, LibraryCommand::SetOrder);
}

fn show_menu_row<T: PartialEq>(ui: &mut Ui, label: &str, value: &mut T, options: Vec<(T, String)>) {
    let label = ui.weak(label);
    let selected_name = options.iter().find(|(option, _)| option == value).map_or_default(|(_, name)| name.clone());
    let menu = ComboBox::from_id_salt(label.id).selected_text(selected_name).width(130.0).truncate();
    let menu = menu.show_ui(ui, |ui| {
        for (option, name) in options {
            ui.selectable_value(value, option, name);
        }
    });
    menu.response.labelled_by(label.id);
    ui.end_row();
}

/// Edits `bound`, which is in millimetres, in `display_unit`.
fn show_length_row(ui: &mut Ui, label: &str, bound: &mut Option<f64>, display_unit: Unit) {
    let label = ui.weak(label);
    let mut length = bound.unwrap_or(0.0) / display_unit.millimetres();
    let format_length = |length: f64, _| {
        if length > 0.0 { format!("{} {display_unit} long", format_number(length)) } else { "any length".into() }
    };
    let field = DragValue::new(&mut length)
        .range(0.0..=1e9)
        .custom_formatter(format_length)
        .custom_parser(|text| Some(parse_length(text, display_unit).unwrap_or(0.0)));
    if ui.add(field).labelled_by(label.id).changed() {
        *bound = (length > 0.0).then_some(length * display_unit.millimetres());
    }
    ui.end_row();
}

/// Converts a length such as `30`, `2,5 cm` or `1in long` to `display_unit`, which is also the default.
fn parse_length(text: &str, display_unit: Unit) -> Option<f64> {
    let (number, suffix) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = suffix.split_whitespace().next().and_then(|word| word.parse().ok()).unwrap_or(display_unit);
    let number: f64 = number.trim().replace(',', ".").parse().ok()?;
    Some(number * unit.millimetres() / display_unit.millimetres())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typed_length_may_name_its_own_unit() {
        let lengths = ["30", "2,5 cm", "1in long", "any length"].map(|text| parse_length(text, Unit::Mm));
        assert_eq!(lengths, [Some(30.0), Some(25.0), Some(25.4), None]);
        assert_eq!(parse_length("25.4 MM", Unit::In), Some(1.0));
    }
}
