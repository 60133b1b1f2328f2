//! The arrangement of the panels.

use egui::{CentralPanel, Panel, Ui};

use super::browser::show_browser;
use super::details::show_details;
use super::notices::show_notices;
use super::overlays::{show_comparison_offer, show_drop_hint, show_help};
use super::prompt::show_prompt;
use super::strip::show_strip;
use super::toolbar::show_toolbar;
use crate::app::commands::{Command, CommandQueue};
use crate::app::state::app_state::{AppState, Tab};
use crate::app::state::tasks::TaskList;
use crate::app::tabs::show_tabs;
use crate::app::theme::{create_bar_frame, create_central_frame, create_side_frame};

pub fn show_panels(ui: &mut Ui, state: &AppState, tasks: &TaskList<Vec<Command>>, commands: &CommandQueue) {
    let window_size = ui.available_size();
    let shows_matches = state.tab != Tab::Duplicates;
    let side_frame = create_side_frame(ui);
    let configure_side_panel = |panel: Panel| {
        let default_width = if window_size.x < 1400.0 { 228.0 } else { 264.0 };
        panel.default_size(default_width).size_range(210.0..=0.4 * window_size.x).frame(side_frame)
    };

    Panel::top("toolbar").frame(create_bar_frame(ui)).show(ui, |ui| show_toolbar(ui, state, commands));
    show_notices(ui, &state.notices, tasks, commands);
    if shows_matches {
        let tile_width = if window_size.y < 800.0 { 76.0 } else { 108.0 };
        Panel::bottom("strip").frame(create_bar_frame(ui)).show(ui, |ui| show_strip(ui, state, commands, tile_width));
    }
    configure_side_panel(Panel::left("library")).show(ui, |ui| show_browser(ui, state, commands));
    if shows_matches && let Some(query) = state.query.get_model() {
        configure_side_panel(Panel::right("match")).show(ui, |ui| show_details(ui, state, commands, query));
    }
    let central_rect = ui.available_rect_before_wrap();
    CentralPanel::default().frame(create_central_frame(ui)).show(ui, |ui| show_tabs(ui, state, commands));

    if let Some(pair) = state.query.comparison_offer.as_ref().filter(|_| state.tab == Tab::Compare) {
        show_comparison_offer(ui, central_rect, pair, commands);
    }
    if let Some(prompt) = &state.prompt {
        show_prompt(ui, prompt, commands);
    }
    show_help(ui, state.is_help_open, commands);
    show_drop_hint(ui);
}
