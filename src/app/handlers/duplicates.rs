//! Applies the commands of the Duplicates tab.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;

use crate::app::async_value::AsyncValue;
use crate::app::commands::{Command, DuplicatesCommand, LibraryCommand};
use crate::app::runner::Runner;
use crate::app::shared::Shared;
use crate::app::state::app_state::AppState;
use crate::app::state::compare::CompareMode;
use crate::app::state::duplicates::Dialog;
use crate::app::state::target::Target;
use crate::app::state::tasks::TaskList;
use crate::duplicates::{self, Kind, Outcome};
use crate::jobs::Job;
use crate::library::Library;
use crate::report::format::format_count;

/// The number of refusals that are shown after a move.
const MAX_SHOWN_REFUSALS: usize = 4;

/// Starts the tasks that change decisions or move files.
struct ChangeRunner<'a> {
    library: Shared<Library>,
    change_count: Arc<AtomicU64>,
    tasks: &'a mut TaskList<Vec<Command>>,
    runner: &'a Runner,
}

impl ChangeRunner<'_> {
    /// Runs `change` in the background, under the progress `title`. The search is then repeated.
    fn start_change(
        self,
        title: Option<&'static str>,
        change: impl FnOnce(&Library, &Job) -> Result<Vec<Command>> + Send + 'static,
    ) {
        let Self { library, change_count, tasks, runner } = self;
        tasks.start_task(runner, title, move |job| {
            let result = change(&library, job);
            change_count.fetch_add(1, Relaxed);
            result
        });
    }
}

/// Returns the commands that follow from `command`.
pub fn apply_duplicates_command(
    command: DuplicatesCommand,
    app_state: &mut AppState,
    tasks: &mut TaskList<Vec<Command>>,
    runner: &Runner,
) -> Vec<Command> {
    let library = &app_state.library.user_library;
    let state = &mut app_state.duplicates;
    let changes = ChangeRunner { library: library.clone(), change_count: state.change_count.clone(), tasks, runner };
    match command {
        DuplicatesCommand::SetRule(rule) => {
            state.input.rule = rule;
            state.input.kept_paths.clear();
            // A selected file may now be the one to keep.
            state.selection.clear_selected_choices();
        }
        DuplicatesCommand::SetFilter(filter) => {
            state.filter = filter;
            state.should_scroll_to_focus = true;
        }
        DuplicatesCommand::KeepPath(path) => state.input.kept_paths.push(path),
        DuplicatesCommand::Focus { position, scroll } => {
            state.focused_position = position;
            state.should_scroll_to_focus = scroll;
        }
        DuplicatesCommand::FinishScroll => state.should_scroll_to_focus = false,
        DuplicatesCommand::Select(change) => {
            if let Some(listing) = &state.listing {
                state.selection.apply(change, listing);
            }
        }
        DuplicatesCommand::ShowDeviation { position, row } => {
            let Some(listing) = &state.listing else { return Vec::new() };
            let members = &listing.get_group(position).members;
            app_state.compare.controls.mode = CompareMode::Deviation;
            return vec![
                Command::SetQuery(Target::from_model(library, &members[0].model)),
                Command::Select(Target::from_model(library, &members[row].model)),
            ];
        }
        DuplicatesCommand::MarkNotDuplicates { position } => {
            let Some(listing) = &state.listing else { return Vec::new() };
            let group = listing.get_group(position).clone();
            if group.kind == Kind::Identical {
                return vec![Command::Notify("Identical files cannot be marked as not duplicates.".into())];
            }
            changes.start_change(None, move |library, _| {
                duplicates::mark_different(library, &group)?;
                let name = group.members[0].model.source.name();
                Ok(vec![Command::Notify(format!("Marked the group of {name} as not duplicates. History undoes that."))])
            });
        }
        DuplicatesCommand::UndoDecision { id } => changes.start_change(None, move |library, _| {
            duplicates::undo_decision(library, id)?;
            Ok(Vec::new())
        }),
        DuplicatesCommand::OpenConfirmation => {
            let requests = Shared::new(state.selection.requests.clone());
            state.dialog = Some(Dialog::Confirmation { requests, plan: AsyncValue::default() });
        }
        DuplicatesCommand::OpenHistory => state.dialog = Some(Dialog::History),
        DuplicatesCommand::OpenDecisions => state.dialog = Some(Dialog::Decisions(AsyncValue::default())),
        DuplicatesCommand::CloseDialog => state.dialog = None,
        DuplicatesCommand::ExecutePlan => {
            if let Some(Dialog::Confirmation { plan, .. }) = state.dialog.take()
                && let Some(plan) = plan.get_value().cloned()
            {
                // A file that is put back is not selected again unless it is preselected.
                state.selection.clear_selected_choices();
                changes.start_change(Some("Setting aside"), move |library, job| {
                    Ok(report_outcome(duplicates::execute_plan(library, &plan, job)?, "Set aside"))
                });
            }
        }
        DuplicatesCommand::Restore(moves) => changes.start_change(Some("Putting back"), move |library, _| {
            Ok(report_outcome(duplicates::undo(library, &moves)?, "Put back"))
        }),
    }
    Vec::new()
}

/// The notices for `outcome`, with the past tense `verb`.
fn report_outcome(outcome: Outcome, verb: &str) -> Vec<Command> {
    let mut commands = vec![LibraryCommand::Rescan.into()];
    if !outcome.moved.is_empty() {
        commands.push(Command::Notify(format!("{verb} {}.", format_count(outcome.moved.len(), "file"))));
    }
    let hidden_count = outcome.refused.len().saturating_sub(MAX_SHOWN_REFUSALS);
    commands.extend(outcome.refused.into_iter().take(MAX_SHOWN_REFUSALS).map(Command::Warn));
    if hidden_count > 0 {
        commands.push(Command::Warn(format!("{} more stayed.", format_count(hidden_count, "file"))));
    }
    commands
}
