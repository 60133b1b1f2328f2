//! Executes a plan, and undoes moves.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::journal::{Journal, Move, find_replaced_companion, is_occupied, leaves_base_directory};
use super::manifest::{MANIFEST_NAME, TEMPORARY_NAME, find_set_aside_directory};
use super::plan::{Plan, PlannedMove, Refusal, build_plan, find_base_directory, plan_set_aside};
use super::rename::move_file;
use super::request::SetAside;
use crate::duplicates::obstacle::Obstacle;
use crate::jobs::Job;
use crate::library::catalog::journal::JournalEntry;
use crate::library::{Error, Library, Rejection, Result};
use crate::mesh::io::paths::canonicalize;
use crate::mesh::{SET_ASIDE_DIRECTORY, printable};

/// The name of the lock that lets one process at a time move files.
const LOCK_NAME: &str = "moves";

/// The result of moving some files.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// The source and the destination of each file that was moved.
    pub moved: Vec<[PathBuf; 2]>,
    /// For each file that was not moved, a sentence that names it and gives the reason.
    pub refused: Vec<String>,
}

/// Sets `files` aside with their companions, except those for which that is not safe. The caller has had the user
/// confirm them. To show the refusals before that, use [`plan_set_aside`] and [`execute_plan`].
///
/// # Errors
/// Fails before any file is moved if the journal cannot be written, or another process is moving files.
pub fn set_aside(library: &Library, files: &[SetAside], job: &Job) -> Result<Outcome> {
    let _lock = library.try_acquire_lock(LOCK_NAME)?;
    match plan_set_aside(library, files, job) {
        Ok(plan) => move_planned_files(library, &plan, job),
        Err(Error::Cancelled(_)) => Ok(Outcome::default()),
        Err(error) => Err(error),
    }
}

/// Moves the files of `plan`, which the user has confirmed. They are verified again, so that a file stays if the
/// disk has changed in the meantime. No file moves that `plan` does not list.
///
/// # Errors
/// Fails before any file is moved if the journal cannot be written, or another process is moving files.
pub fn execute_plan(library: &Library, plan: &Plan, job: &Job) -> Result<Outcome> {
    let _lock = library.try_acquire_lock(LOCK_NAME)?;
    let confirmed: BTreeMap<&Path, &PlannedMove> =
        plan.moves.iter().map(|planned| (planned.path.as_path(), planned)).collect();
    let requests: Vec<SetAside> =
        plan.requests.iter().filter(|request| confirmed.contains_key(request.path.as_path())).cloned().collect();
    let mut current = build_plan(library, &requests, plan.reader.clone(), job)?;
    for planned in &mut current.moves {
        planned.companions.retain(|companion| confirmed[planned.path.as_path()].companions.contains(companion));
    }
    move_planned_files(library, &current, job)
}

/// Models move before companions, so that a model at its original path always has its companions.
fn move_planned_files(library: &Library, plan: &Plan, job: &Job) -> Result<Outcome> {
    let mut outcome = Outcome { moved: Vec::new(), refused: plan.refusals.iter().map(Refusal::to_string).collect() };
    if plan.moves.is_empty() {
        return Ok(outcome);
    }
    let sources: Vec<&Path> =
        plan.moves.iter().map(|planned| planned.path.as_path()).chain(plan.list_companions()).collect();
    let targets = assign_targets(library, &sources)?;
    let mut journal =
        Journal::load(library, targets.values().filter_map(|target| find_set_aside_directory(target).map(Into::into)))?;
    let (batch, time) = (journal.get_next_batch(), Some(jiff::Timestamp::now().as_second()));
    let to_entry = |source: &&Path| JournalEntry {
        batch,
        time,
        source: source.into(),
        target: targets[source].clone(),
        undo_failed: false,
    };
    journal.append(library, &sources.iter().map(to_entry).collect::<Vec<_>>())?;

    let mut record_result = |source: &Path, result: Result<(), Obstacle>| match result {
        Ok(()) => outcome.moved.push([source.into(), targets[source].clone()]),
        Err(obstacle) => outcome.refused.push(Refusal { path: source.into(), obstacle }.to_string()),
    };
    let mut companions = plan.list_companions();
    job.expect(plan.moves.len());
    for planned in &plan.moves {
        let result = job.check().ok().map(|()| move_model(planned, &targets[planned.path.as_path()]));
        if result != Some(Ok(())) {
            // They may be needed by this model, whichever model they were planned with.
            for file in &planned.own_files {
                companions.remove(canonicalize(&file.path).unwrap_or_default().as_path());
            }
        }
        if let Some(result) = result {
            record_result(&planned.path, result);
        }
        job.advance();
    }
    for companion in companions {
        record_result(
            companion,
            move_file(companion, &targets[companion]).map_err(|error| Obstacle::MoveFailed(error.to_string())),
        );
    }
    finish_journal(journal, library, &HashSet::new());
    Ok(outcome)
}

/// An unused path in a set-aside directory for each of `sources`.
fn assign_targets<'a>(library: &Library, sources: &[&'a Path]) -> Result<BTreeMap<&'a Path, PathBuf>> {
    let folders = library.folders()?;
    let mut assigned = BTreeSet::new();
    let mut targets = BTreeMap::new();
    for &source in sources {
        let base = find_base_directory(source, &folders)
            .map_err(|obstacle| Rejection::Unmovable { path: source.into(), reason: obstacle.to_string() })?;
        let preferred =
            base.join(SET_ASIDE_DIRECTORY).join(source.strip_prefix(base).expect("the base is an ancestor"));
        let add_number = |number| {
            let mut stem = preferred.file_stem().unwrap_or_default().to_owned();
            stem.push(format!(" ({number})"));
            preferred.with_file_name(stem).with_added_extension(preferred.extension().unwrap_or_default())
        };
        let is_free = |path: &PathBuf| {
            !is_occupied(path)
                && !assigned.contains(path)
                && !path.ends_with(MANIFEST_NAME)
                && !path.ends_with(TEMPORARY_NAME)
        };
        let target = std::iter::once(preferred.clone())
            .chain((2..).map(add_number))
            .find(is_free)
            .expect("the sequence is infinite");
        assigned.insert(target.clone());
        targets.insert(source, target);
    }
    Ok(targets)
}

/// Moves the model of `planned` to `target`, unless a file has changed since it was verified.
fn move_model(planned: &PlannedMove, target: &Path) -> Result<(), Obstacle> {
    if !planned.own_files.iter().all(|file| file.is_unchanged()) {
        return Err(Obstacle::Changed);
    } else if let Some(changed) = planned.kept_files.iter().find(|file| !file.is_unchanged()) {
        return Err(Obstacle::KeptChanged(changed.path.clone()));
    }
    move_file(&planned.path, target).map_err(|error| Obstacle::MoveFailed(error.to_string()))?;
    // Two mounts of one share or of a union file system show one file under two file ids.
    if planned.kept_files.iter().any(|file| std::fs::File::open(&file.path).is_err()) {
        move_file(target, &planned.path)
            .map_err(|error| Obstacle::MoveFailed(format!("it is left at {}: {error}", printable(target))))?;
        return Err(Obstacle::LastCopy);
    }
    Ok(())
}

/// Restores the files of `moves` to their original paths, unless something else is there now. Removes the
/// set-aside directories that become empty.
///
/// # Errors
/// Fails before any file is moved if the library is read-only, or another process is moving files.
pub fn undo(library: &Library, moves: &[Move]) -> Result<Outcome> {
    let _lock = library.try_acquire_lock(LOCK_NAME)?;
    let journal =
        Journal::load(library, moves.iter().filter_map(|entry| find_set_aside_directory(&entry.to).map(Into::into)))?;
    let mut outcome = Outcome::default();
    let mut failed_moves = Vec::new();
    // In reverse, so that companions return before their models, and the later of two files with one path returns.
    for entry @ Move { from, to, .. } in moves.iter().rev() {
        match restore_file(entry, &failed_moves) {
            Ok(()) => outcome.moved.push([to.clone(), from.clone()]),
            Err(reason) => {
                outcome.refused.push(format!("{}: stays set aside, because {reason}.", printable(to)));
                failed_moves.push(entry.clone());
            }
        }
    }
    outcome.moved.reverse();
    outcome.refused.reverse();
    finish_journal(journal, library, &failed_moves.iter().map(|entry| entry.to.as_path()).collect());
    Ok(outcome)
}

/// Fails with a clause that gives the reason. `failed_moves` are those that could not be restored before `entry`.
fn restore_file(entry: &Move, failed_moves: &[Move]) -> Result<(), String> {
    let Move { from: source, to: target, .. } = entry;
    if !is_occupied(target) {
        return Err("it is offline or has been deleted".into());
    } else if leaves_base_directory(source, target) {
        return Err(format!("a link on the way to {} leads out of its folder", printable(source)));
    } else if let Some(companion) = find_replaced_companion(entry, failed_moves) {
        return Err(format!("another file is now at {}, which it refers to", printable(companion)));
    }
    move_file(target, source).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => format!("another file is now at {}", printable(source)),
        _ => format!("it cannot be moved to {}: {error}", printable(source)),
    })
}

/// The files have moved whatever happens here, and a later clean-up does the same work.
fn finish_journal(journal: Journal, library: &Library, failed_targets: &HashSet<&Path>) {
    if let Err(error) = journal.clean_up(library, failed_targets) {
        tracing::warn!(%error, "cannot update the journal");
    }
}
