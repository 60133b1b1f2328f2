//! Applies commands to the state, and starts the tasks that they need.

mod duplicates;
mod files;
mod library;
mod prompt;

use super::commands::Command;
use super::runner::Runner;
use super::state::alignment::PoseSource;
use super::state::app_state::{AppState, Tab};
use super::state::compare::CompareMode;
use super::state::notices::NoticeKind;
use super::state::target::Target;
use super::state::tasks::TaskList;

pub fn apply_command(command: Command, state: &mut AppState, tasks: &mut TaskList<Vec<Command>>, runner: &Runner) {
    match command {
        Command::OpenPaths(paths) => {
            state.notices.entries.retain(|notice| notice.kind != NoticeKind::NoFileDialog);
            tasks.start_task(runner, None, |_| Ok(files::classify_paths(paths)));
        }
        Command::PickPath(kind) => tasks.start_task(runner, None, move |_| files::pick_and_open_path(kind)),
        Command::SetPathText(text) => state.path_text = text,
        Command::SetQuery(target) => set_query(state, target),
        Command::OpenFile(target) => {
            let previous = state.query.get_model().and(state.query.get_target()).cloned();
            let previous = previous.filter(|previous| previous.get_source() != target.get_source());
            let is_sample = state.query.is_first_sample();
            set_query(state, target.clone());
            state.query.comparison_offer = previous.filter(|_| !is_sample).map(|previous| [previous, target]);
        }
        Command::ComparePair(pair) => {
            let [fixed, moving] = *pair;
            set_query(state, fixed);
            select_target(state, moving);
            state.tab = Tab::Compare;
            state.compare.controls.mode = CompareMode::Deviation;
        }
        Command::DismissComparisonOffer => state.query.comparison_offer = None,
        Command::QuerySelection => {
            if let Some(target) = state.selection.get_target().cloned() {
                set_query(state, target);
            }
        }
        Command::StepHistory(step) => {
            if let Some(index) = state.query.find_history_index(step) {
                state.query.set_history_index(index);
                clear_matches(state);
            }
        }

        Command::SetSearchSettings(settings) => state.search.set_settings(settings),
        Command::SetSameSize(same_size) => state.search.same_size = same_size,
        Command::SetBackfillStopped(is_stopped) => state.search.is_backfill_stopped = is_stopped,
        Command::LoadMoreResults => state.search.load_next_page(),
        Command::ToggleGroup(group) => state.search.groups.toggle_group(group),

        Command::Select(target) => select_target(state, target),
        Command::StepSelection(step) => {
            let neighbor = state.get_result_list().and_then(|list| list.find_neighbor(step));
            if let Some((entry, summary)) = neighbor.zip(state.library.get_summary()) {
                select_target(state, Target::from_model(&summary.library, &entry.result.model));
            }
        }
        Command::FinishScrollToSelection => state.selection.should_scroll = false,
        Command::SetAlignOptions(options) => state.alignment.options = options,
        Command::SetPose(source) => state.alignment.source = source,

        Command::ShowTab(tab) => state.tab = tab,
        Command::SetCompareControls(controls) => state.compare.controls = controls,
        Command::SetViewsControls(controls) => state.views.controls = controls,
        Command::SetFeatureMapControls(controls) => state.feature_maps.controls = controls,
        Command::SetCorrelationControls(controls) => state.correlation.controls = controls,
        Command::SetDisplayUnit(unit) => state.display_unit = unit,
        Command::SetHelpOpen(is_open) => state.is_help_open = is_open,
        Command::UseThumbnail(thumbnail) => state.thumbnails.request_thumbnail(runner, thumbnail),

        Command::OpenExternally(source) => tasks.start_task(runner, None, move |_| files::open_externally(&source)),
        Command::RevealInFileManager(source) => tasks.start_task(runner, None, move |_| files::reveal_file(&source)),
        Command::CopyViewport(rect) => files::copy_viewport(rect, tasks, runner),
        Command::SaveViewport { name, rect, data } => files::save_viewport(name, rect, data, tasks, runner),

        Command::Notify(text) => state.notices.add_success(text),
        Command::Warn(text) => state.notices.add_failure(text),
        Command::ReportError(error) => state.notices.add_error(&error),
        Command::DismissNotice(index) => state.notices.dismiss_notice(index),
        Command::CancelTask(index) => tasks.cancel_task(index),

        Command::Library(command) => library::apply_library_command(command, state, tasks, runner),
        Command::Prompt(command) => {
            if let Some(next) = prompt::apply_prompt_command(command, &mut state.prompt, tasks, runner) {
                apply_command(next, state, tasks, runner);
            }
        }
        Command::Duplicates(command) => {
            for next in duplicates::apply_duplicates_command(command, state, tasks, runner) {
                apply_command(next, state, tasks, runner);
            }
        }
    }
}

fn set_query(state: &mut AppState, target: Target) {
    // Another object of the query's file is compared with the same file as before.
    let is_same_file =
        state.query.get_target().is_some_and(|query| query.get_source().path == target.get_source().path);
    let kept = state.selection.get_target().filter(|other| is_same_file && matches!(other, Target::File(_))).cloned();
    state.query.set_target(target);
    clear_matches(state);
    if let Some(kept) = kept {
        select_target(state, kept);
    }
    if state.tab == Tab::Duplicates {
        state.tab = Tab::Compare;
    }
}

fn clear_matches(state: &mut AppState) {
    state.search.clear_results();
    state.selection.clear_target();
}

fn select_target(state: &mut AppState, target: Target) {
    if let Some(previous) = state.selection.get_target() {
        state.search.groups.pin_source(previous.get_source().clone());
    }
    state.selection.set_target(target);
    state.alignment.source = PoseSource::Best;
}
