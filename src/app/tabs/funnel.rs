//! The stages of the last search: what each kept, how long it took, and which one rejected the selected model.

use egui::{Grid, ProgressBar, RichText, ScrollArea, Ui};

use crate::app::commands::CommandQueue;
use crate::app::export::Export;
use crate::app::state::app_state::AppState;
use crate::app::state::target::Target;
use crate::app::widgets::save::{request_export, show_save_button};
use crate::app::widgets::status::show_pending;
use crate::search::Funnel;

pub fn show_funnel(ui: &mut Ui, state: &AppState, commands: &CommandQueue) {
    let Some(results) = state.search.results.get_value() else {
        return show_pending(ui, "Searching…", state.search.results.get_error());
    };
    let funnel = &results.funnel;
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        let candidate_count = funnel.stages.first().map_or(1, |stage| stage.entered).max(1) as f32;
        let bar_width = (ui.available_width() - 390.0).clamp(16.0, 130.0);
        Grid::new("funnel").spacing([10.0, 3.0]).min_col_width(0.0).show(ui, |ui| {
            for heading in ["Stage", "", "Kept", "Time"] {
                ui.weak(heading);
            }
            if show_save_button(ui).clicked() {
                request_export(commands, Export::Funnel(results.clone()));
            }
            ui.end_row();
            for stage in &funnel.stages {
                ui.label(&stage.name);
                let fraction = (stage.kept.len() as f32).ln_1p() / candidate_count.ln_1p();
                ui.add(ProgressBar::new(fraction).desired_width(bar_width).desired_height(8.0))
                    .on_hover_text("How many it kept, on a logarithmic scale");
                ui.label(format!("{} of {}", stage.kept.len(), stage.entered));
                ui.label(format!("{:.1} ms", stage.time.as_secs_f64() * 1e3));
                ui.end_row();
            }
        });
        ui.strong(describe_selected_model(state, funnel).unwrap_or_default());
        let hint = "To follow another model, right-click it in the library and compare it with the query.";
        ui.label(RichText::new(hint).small().weak());
    });
}

/// How far the selected model came in `funnel`. `None` until its slot is known.
fn describe_selected_model(state: &AppState, funnel: &Funnel) -> Option<String> {
    let Some(Target::Model { model, .. }) = state.selection.get_target() else {
        return Some("The file that is compared is not one of the library's.".into());
    };
    let name = model.source.name();
    let Some(slot) = **state.correlation.slot.get_value()? else {
        return Some(format!("{name} has not been described for this method yet."));
    };
    Some(match funnel.fell_out(slot) {
        Some(stage) => format!("{name} fell out at “{stage}”."),
        None => format!("{name} came through every stage."),
    })
}
