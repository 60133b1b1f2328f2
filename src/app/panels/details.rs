//! The match panel: the selected model, its scores, its pose, and its export.

use egui::{Button, Grid, Label, RichText, ScrollArea, Ui};

use crate::align::export::transform_text;
use crate::align::{CompareOptions, ConstrainedAlignment, Keep, Options, Pose, Verdict};
use crate::app::commands::{Command, CommandQueue, PromptCommand};
use crate::app::export::Export;
use crate::app::shared::Shared;
use crate::app::state::alignment::PoseSource;
use crate::app::state::app_state::AppState;
use crate::app::state::prompt::PathPurpose;
use crate::app::state::results::ResultEntry;
use crate::app::state::target::{LoadedModel, Target};
use crate::app::theme::{get_success_color, to_text_color};
use crate::app::widgets::save::request_export;
use crate::app::widgets::text::{DisplaySize, show_section_heading};
use crate::app::widgets::tile::show_file_buttons;
use crate::mesh::{self, Transform, printable, scale_of};
use crate::report::comparison::format_length;
use crate::report::format::{format_axis_angle, format_count, format_number, to_zyz_degrees};
use crate::sphere::Rotation;
use crate::views::MATCH_COLOUR;

/// One row of a table.
struct Property {
    name: &'static str,
    value: String,
    explanation: &'static str,
}

impl Property {
    fn new(name: &'static str, value: impl ToString, explanation: &'static str) -> Self {
        Self { name, value: value.to_string(), explanation }
    }
}

fn show_properties(ui: &mut Ui, id: &str, properties: Vec<Property>) {
    Grid::new(id).num_columns(2).min_col_width(66.0).spacing([6.0, 3.0]).show(ui, |ui| {
        for Property { name, value, explanation } in properties {
            ui.weak(name).on_hover_text(explanation);
            ui.add(Label::new(value).wrap().selectable(true));
            ui.end_row();
        }
    });
}

pub fn show_details(ui: &mut Ui, state: &AppState, commands: &CommandQueue, query: &Shared<LoadedModel>) {
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        if let Some(target) = state.selection.get_target() {
            let entry = state.get_result_list().and_then(|list| list.find_selected());
            show_selected_model(ui, state, commands, target, entry);
            show_pose(ui, state, commands, query, entry);
        } else {
            ui.weak("Choose a match in the strip, or compare the query with any file.");
        }
        show_section_heading(ui, "Other files");
        if ui.button("Compare with a file…").on_hover_text("Or drop two files on the window together").clicked() {
            commands.send(PromptCommand::Open(PathPurpose::CompareFile));
        }
        if ui.button("Align a folder to the query…").clicked() {
            let options = Options { mirror: state.search.settings.mirrors, ..Options::default() };
            commands.send(PromptCommand::Open(PathPurpose::AlignDirectory { query: query.clone(), options }));
        }
    });
}

fn show_selected_model(
    ui: &mut Ui,
    state: &AppState,
    commands: &CommandQueue,
    target: &Target,
    entry: Option<ResultEntry>,
) {
    let source = target.get_source();
    let loaded = state.selection.get_model();
    ui.add(Label::new(RichText::new(source.name()).heading().color(to_text_color(ui, MATCH_COLOUR))).truncate());
    let directory = printable(source.path.parent().unwrap_or(&source.path));
    ui.add(Label::new(RichText::new(directory).small().weak()).truncate());
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        show_file_buttons(ui, commands, source);
        if ui.button("Find its relatives").clicked() {
            commands.send(Command::QuerySelection);
        }
    });
    let mut properties = Vec::new();
    if let Some(ResultEntry { rank, result, .. }) = entry {
        let similarity = "What it is ranked by, after its neighbours in the library have had their say";
        let correlation = "How alike the two look in their best pose, from -1 to 1";
        properties.push(Property::new("Rank", rank, "Its place in the strip"));
        properties.push(Property::new("Similarity", format!("{:.3}", result.similarity), similarity));
        properties.push(Property::new("Correlation", format!("{:.3}", result.peak.height), correlation));
    }
    let measures = match target {
        Target::Model { model, .. } => Some((model.dimensions, model.unit, model.triangles)),
        Target::File(_) => loaded.map(|loaded| (loaded.dimensions, loaded.unit, loaded.subject.mesh.triangles().len())),
    };
    if let Some((dimensions, unit, triangle_count)) = measures {
        let size = DisplaySize::new(dimensions, unit, state.display_unit);
        properties.push(Property::new("Size", size, "Length, width and height, whatever its pose"));
        properties.push(Property::new("Detail", format_count(triangle_count, "triangle"), "As its file has them"));
    }
    ui.add_space(4.0);
    show_properties(ui, "match", properties);
    if loaded.is_some_and(|loaded| loaded.is_preview) {
        ui.colored_label(
            ui.visuals().warn_fg_color,
            "Its file is out of reach, so this is the library's coarse preview.",
        );
    }
}

fn list_pose_properties(rotation: &Rotation, transform: &Transform, scale: f64) -> Vec<Property> {
    let [alpha, beta, gamma] = to_zyz_degrees(rotation);
    let angles = format!("{alpha:.1}°  {beta:.1}°  {gamma:.1}°");
    let mut properties = vec![
        Property::new("ZYZ", angles, "The turn from the match to the query as Rz(α) Ry(β) Rz(γ)"),
        Property::new("Turn", format_axis_angle(rotation, "\n"), "The same as an angle about an axis"),
        Property::new("Scale", format_number(scale), "The factor for the match's true size in this pose"),
    ];
    if transform.determinant() < 0.0 {
        properties.push(Property::new("Hand", "mirrored", "Reflected through its centre before it is turned"));
    }
    properties
}

/// Shows the fitted pose, and until that is ready the pose of the search's `entry`.
fn show_pose(ui: &mut Ui, state: &AppState, commands: &CommandQueue, query: &LoadedModel, entry: Option<ResultEntry>) {
    show_section_heading(ui, "Pose");
    show_pose_options(ui, state.alignment.options, commands);
    let Some((constrained, model)) = state.alignment.result.get_value().zip(state.selection.get_model()) else {
        match state.selection.get_error().or(state.alignment.result.get_error()) {
            Some(error) => ui.colored_label(ui.visuals().error_fg_color, error),
            None => ui.weak("From the search. Fitting the surfaces…"),
        };
        if let Some(ResultEntry { result, .. }) = entry {
            show_properties(
                ui,
                "pose",
                list_pose_properties(
                    &result.peak.rotation,
                    &result.transform,
                    scale_of(&result.transform) * query.unit / result.model.unit,
                ),
            );
        }
        return;
    };
    let alignment = &constrained.alignment;
    let source = state.alignment.source;
    let pose = state.alignment.get_pose().unwrap_or(alignment.best());
    let color = match alignment.verdict {
        Verdict::Exact => get_success_color(ui),
        Verdict::Resemblance => ui.visuals().text_color(),
        Verdict::Doubtful | Verdict::Unrelated => ui.visuals().warn_fg_color,
    };
    if source != PoseSource::Best {
        ui.weak(format!("From {}", source.describe()));
        if ui.button("Back to the best fit").clicked() {
            commands.send(Command::SetPose(PoseSource::Best));
        }
    } else if let Some(verdict) = constrained.verdict {
        ui.colored_label(color, verdict.meaning());
        ui.weak(format!("From {}", source.describe()));
    } else {
        ui.weak("From the files' own coordinates");
    }
    let mut properties = list_pose_properties(&pose.rotation, &pose.transform, pose.scale);
    if let Some(result) = state.compare.assessment.get_value() {
        let comparison = &result.prepared.comparison;
        let [maximum, rms] =
            [comparison.max_deviation_mm, comparison.rms_mm].map(|length| format_length(length, result.unit));
        properties.push(Property::new("Maximum", maximum, "The greatest deviation either way, as in the Compare tab"));
        properties.push(Property::new("RMS", rms, "The RMS deviation of both surfaces, as in the Compare tab"));
    }
    show_properties(ui, "pose", properties);
    if source == PoseSource::Best && !pose.mirrored() && entry.is_some_and(|entry| entry.result.mirrored()) {
        ui.label(RichText::new("Its score is that of its mirror image.").small().weak());
    }
    ui.horizontal(|ui| show_pose_buttons(ui, commands, source.get_index(), alignment.poses.len()));

    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        let explanation = "Four rows of four numbers, from the match's file to the query's";
        if ui.button("Copy transform").on_hover_text(explanation).clicked() {
            ui.ctx().copy_text(transform_text(&pose.transform));
        }
        ui.add_enabled_ui(!model.is_preview, |ui| {
            ui.menu_button("Export", |ui| show_export_menu(ui, commands, model, constrained, pose))
        });
    });
}

fn show_pose_options(ui: &mut Ui, current: CompareOptions, commands: &CommandQueue) {
    let mut options = current;
    ui.checkbox(&mut options.keep_pose, "Keep the files' coordinates");
    ui.add_enabled_ui(!options.keep_pose, |ui| {
        ui.horizontal(|ui| {
            ui.weak("Allow");
            ui.checkbox(&mut options.allow_scale, "scale");
            ui.checkbox(&mut options.allow_mirror, "mirror");
        })
    });
    commands.send_if_changed(&current, options, Command::SetAlignOptions);
}

fn show_pose_buttons(ui: &mut Ui, commands: &CommandQueue, pose_index: Option<usize>, pose_count: usize) {
    for (step, arrow, label) in [(pose_count - 1, "<", "Previous pose"), (1, ">", "Next pose")] {
        let button = ui.add_enabled(pose_count > 1, Button::new(arrow));
        button.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, label));
        if button.on_hover_text(label).clicked() {
            commands.send(Command::SetPose(PoseSource::from_index(
                pose_index.map_or(0, |index| (index + step) % pose_count),
            )));
        }
    }
    if let Some(index) = pose_index {
        ui.weak(format!("Pose {} of {pose_count}", index + 1));
    }
}

fn show_export_menu(
    ui: &mut Ui,
    commands: &CommandQueue,
    model: &Shared<LoadedModel>,
    alignment: &Shared<ConstrainedAlignment>,
    pose: &Pose,
) {
    let has_two_sizes = !alignment.alignment.copy && (pose.scale - 1.0).abs() > 1e-9;
    let sizes: &[(Keep, &str)] = if has_two_sizes {
        &[(Keep::OwnSize, ", at its own size"), (Keep::AsAligned, ", at the query's size")]
    } else {
        &[(Keep::OwnSize, "")]
    };
    for &(keep, size_label) in sizes {
        for format in mesh::Export::ALL {
            if ui.button(format!("As {}{size_label}…", format.extension().to_uppercase())).clicked() {
                let export = Export::AlignedMesh {
                    model: model.clone(),
                    alignment: alignment.clone(),
                    pose: Box::new(*pose),
                    format,
                    keep,
                };
                request_export(commands, export);
            }
        }
    }
}
