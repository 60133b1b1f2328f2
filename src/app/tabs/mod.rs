//! The tabs in the middle of the window. Each reads the state and sends commands.

mod compare;
mod correlation;
mod deviation;
mod duplicates;
mod feature_maps;
mod funnel;
mod peaks;
mod rotation_ball;
mod views;

use egui::{ComboBox, RichText, Ui};

use super::commands::{Command, CommandQueue};
use super::state::app_state::{AppState, Tab};
use super::state::query::QueryState;
use super::state::target::{LoadedModel, Target};
use super::widgets::status::{show_pending, show_placeholder};
use crate::mesh::{Format, Source, printable};

fn get_tab_title(tab: Tab) -> &'static str {
    match tab {
        Tab::Compare => "Compare",
        Tab::Views => "Views",
        Tab::Correlation => "Correlation",
        Tab::Duplicates => "Duplicates",
    }
}

pub fn show_tabs(ui: &mut Ui, state: &AppState, commands: &CommandQueue) {
    let query = state.query.get_model();
    ui.horizontal(|ui| {
        let mut selected_tab = state.tab;
        for tab in Tab::ALL {
            ui.selectable_value(&mut selected_tab, tab, RichText::new(get_tab_title(tab)).size(14.5));
        }
        commands.send_if_changed(&state.tab, selected_tab, Command::ShowTab);
        if let Some(query) = query.filter(|query| !query.choices.is_empty()) {
            show_model_menu(ui, commands, query);
        }
    });
    ui.separator();
    let Some(summary) = state.library.get_summary() else { return show_pending(ui, "Preparing the library…", None) };
    match (state.tab, query) {
        (Tab::Duplicates, _) => duplicates::show_duplicates_tab(ui, state, summary, commands),
        (_, None) => show_missing_query(ui, &state.query),
        (Tab::Compare, Some(query)) => compare::show_compare_tab(ui, state, commands, query),
        (Tab::Views, Some(query)) => views::show_views_tab(ui, state, commands, query),
        (Tab::Correlation, Some(query)) => correlation::show_correlation_tab(ui, state, commands, query),
    }
}

fn show_missing_query(ui: &mut Ui, query: &QueryState) {
    match (query.get_target(), query.get_error()) {
        (None, _) => {
            let advice = format!(
                "Or click one in the library. shapekin reads {}, and looks into ZIP, 7z and RAR archives.",
                Format::NAMES
            );
            show_placeholder(ui, "Drop a model here to find its relatives", &advice);
        }
        (Some(_), Some(error)) => {
            let advice = format!("{error}\nDrop another model, or click one in the library.");
            show_placeholder(ui, "This file cannot be the query", &advice);
        }
        (Some(target), None) => show_pending(ui, &format!("Reading {}…", target.get_source().name()), None),
    }
}

/// Lets the user choose among the models of the query's file.
fn show_model_menu(ui: &mut Ui, commands: &CommandQueue, query: &LoadedModel) {
    let get_name = |source: &Source| match (&source.member, &source.object) {
        (_, Some(_)) => source.name(),
        (Some(member), None) => printable(member),
        (None, None) => "All objects together".into(),
    };
    ui.separator();
    let label = ui.colored_label(ui.visuals().warn_fg_color, "This file holds several. Search for");
    let menu = ComboBox::from_id_salt("choices")
        .selected_text(get_name(&query.source))
        .width(ui.available_width().min(200.0))
        .truncate()
        .show_ui(ui, |ui| {
            for source in &query.choices {
                if ui.selectable_label(*source == query.source, get_name(source)).clicked() {
                    commands.send(Command::SetQuery(Target::File(source.clone())));
                }
            }
        });
    menu.response.labelled_by(label.id);
}
