//! The Duplicates tab.

mod dialogs;
mod list;
mod toolbar;

use egui::{Panel, Ui};

use crate::app::commands::{CommandQueue, DuplicatesCommand};
use crate::app::state::app_state::AppState;
use crate::app::state::library::LibrarySummary;
use crate::app::widgets::status::{show_pending, show_placeholder};
use crate::report::format::format_count;

pub fn show_duplicates_tab(ui: &mut Ui, app_state: &AppState, summary: &LibrarySummary, commands: &CommandQueue) {
    if summary.is_samples {
        return show_placeholder(
            ui,
            "Add a folder to look for duplicates in it",
            "shapekin finds the same model saved again: rotated, scaled, mirrored, remeshed or in another format.",
        );
    }
    let state = &app_state.duplicates;
    // Sent first, since a later command of this frame may request another scroll.
    if state.should_scroll_to_focus {
        commands.send(DuplicatesCommand::FinishScroll);
    }
    toolbar::show_filters(ui, state, summary, commands);
    let frame = egui::Frame::new().inner_margin(egui::Margin { top: 8, ..Default::default() });
    Panel::bottom("duplicate actions").frame(frame).show(ui, |ui| toolbar::show_actions(ui, state, commands));
    match &state.listing {
        Some(listing) if !listing.is_empty() => list::show_list(ui, app_state, listing, summary, commands),
        Some(listing) if !listing.get_all_groups().is_empty() => {
            show_placeholder(ui, "No group passes the filters", "Choose another kind, or clear the name.");
        }
        Some(_) if !state.search.is_running() => {
            let advice =
                format!("None of the library's {} is a copy of another.", format_count(summary.model_count, "model"));
            show_placeholder(ui, "No duplicates", &advice);
        }
        _ => show_pending(ui, "Comparing the surfaces of shapes that look alike…", state.search.get_error()),
    }
    dialogs::show_dialog(ui, state, summary, commands);
}
