//! The confirmation of `duplicates --set-aside`, and the command `undo`.

use std::io::BufRead;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use serde::Serialize;

use super::context::{Context, Reported};
use super::output::print_message;
use crate::duplicates::{self, Move, Outcome, SetAside};
use crate::library::Library;
use crate::mesh::{SET_ASIDE_DIRECTORY, printable};
use crate::report::duplicates::describe_batch;
use crate::report::format::format_count;

/// Shows what setting `files` aside would do, and does it if the user confirms.
pub fn confirm_and_set_aside(context: &Context, library: &Library, files: &[SetAside]) -> Result<()> {
    let plan = context.run_with_progress("Verifying", |job| duplicates::plan_set_aside(library, files, job))?;
    plan.refusals.iter().for_each(print_message);
    if plan.moves.is_empty() {
        print_message("No file is safe to set aside.");
        return Ok(());
    }
    print_message("To be moved:");
    for planned in &plan.moves {
        let warning = planned.warning.as_ref().map_or_default(|warning| format!("  ({warning})"));
        print_message(format_args!("  {}{warning}", printable(&planned.path)));
        for companion in &planned.companions {
            print_message(format_args!("    with {}", printable(companion)));
        }
    }
    let file_count = format_count(plan.moves.len() + plan.list_companions().len(), "file");
    print_message(format_args!("Move {file_count} above into \"{SET_ASIDE_DIRECTORY}\"? Type yes to go on."));
    let answer = std::io::stdin().lock().lines().next().transpose()?.unwrap_or_default();
    if !["y", "yes"].contains(&answer.trim().to_lowercase().as_str()) {
        bail!("Nothing was moved.");
    }
    let outcome = context.run_with_progress("Setting aside", |job| duplicates::execute_plan(library, &plan, job))?;
    report_outcome(context, library, &outcome, "Set aside")
}

#[derive(Args)]
pub struct UndoOptions {
    /// Only the files that are set aside below this folder, which need not be in the library
    #[arg(value_name = "FOLDER")]
    folder: Option<PathBuf>,
    /// Put back every file that is set aside, not only the last batch
    #[arg(long)]
    all: bool,
    /// Only list what is set aside
    #[arg(long, conflicts_with = "all")]
    list: bool,
}

/// One line of `undo --list --json`.
#[derive(Serialize)]
struct MoveJson {
    path: String,
    set_aside_at: String,
    batch: i64,
}

pub fn run_undo(context: &Context, options: UndoOptions) -> Result<()> {
    let library = context.open_library()?;
    let moves = match &options.folder {
        Some(folder) => duplicates::journal_in(&library, folder)?,
        None => duplicates::journal(&library)?,
    };
    if options.list {
        return moves.chunk_by(|a, b| a.batch == b.batch).try_for_each(|batch| {
            print_message(format_args!("Batch {}: {}", batch[0].batch, describe_batch(batch)));
            batch.iter().try_for_each(|entry| print_move(context, entry))
        });
    } else if moves.is_empty() {
        return report_empty_journal(&library, &options);
    }
    let selected = if options.all { moves.clone() } else { duplicates::select_last_batch(&moves) };
    for skipped in moves.iter().filter(|entry| selected.last().is_some_and(|last| last.batch < entry.batch)) {
        print_message(format_args!("{}: still cannot be put back, and is skipped.", printable(&skipped.to)));
    }
    report_outcome(context, &library, &duplicates::undo(&library, &selected)?, "Put back")
}

/// Succeeds only if it is certain that nothing is set aside.
fn report_empty_journal(library: &Library, options: &UndoOptions) -> Result<()> {
    // This finishes the clean-up of an undo that was interrupted.
    duplicates::undo(library, &[])?;
    let unlisted = duplicates::find_unlisted_files(library, options.folder.as_deref())?;
    if let Some(example) = unlisted.first() {
        let count = format_count(unlisted.len(), "set-aside file");
        bail!(
            "there is no record of {count}, such as {}. The path of each below \"{SET_ASIDE_DIRECTORY}\" is its original one; move it back by hand.",
            printable(example)
        );
    } else if options.folder.is_none() && library.folders()?.is_empty() {
        bail!(
            "the library has no folders, so nothing was put back. Name the folder that files were set aside in: `shapekin undo FOLDER`."
        );
    }
    print_message("Nothing is set aside.");
    Ok(())
}

fn print_move(context: &Context, entry: &Move) -> Result<()> {
    let json = MoveJson {
        path: entry.from.to_string_lossy().into(),
        set_aside_at: entry.to.to_string_lossy().into(),
        batch: entry.batch,
    };
    context.output.print_result(&json, format_args!("{} → {}", printable(&entry.from), printable(&entry.to)))
}

/// Prints `outcome` with the past tense `verb`, and scans the folders that it has changed.
fn report_outcome(context: &Context, library: &Library, outcome: &Outcome, verb: &str) -> Result<()> {
    outcome.refused.iter().for_each(print_message);
    print_message(format_args!("{verb} {}.", format_count(outcome.moved.len(), "file")));
    let mut folders = library.folders()?;
    folders.retain(|folder| outcome.moved.iter().any(|[from, _]| from.starts_with(&folder.path)));
    context.run_with_progress("Indexing", |job| library.scan(&folders, job))?;
    if outcome.refused.is_empty() { Ok(()) } else { bail!(Reported) }
}
