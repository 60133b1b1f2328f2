//! The commands `duplicates` and `not-duplicates`.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use indicatif::DecimalBytes;
use serde::Serialize;

use super::context::Context;
use super::output::print_message;
use super::set_aside::confirm_and_set_aside;
use crate::duplicates::{
    self, Category, Decision, Group, Keep, Member, Obstacle, Rule, SetAside, sum_reclaimable_bytes,
};
use crate::library::Folder;
use crate::mesh::printable;
use crate::report::duplicates::GroupJson;
use crate::report::format::format_count;
use crate::report::source::SourceJson;

#[derive(Args)]
pub struct Options {
    /// Which member of a group to keep
    #[arg(long, value_enum, default_value_t)]
    keep: Keep,
    /// Keep a member in this folder before any other
    #[arg(long, value_name = "DIR")]
    prefer: Option<PathBuf>,
    /// Keep this file in its groups, whatever --keep and --prefer say; can be repeated
    #[arg(long, value_name = "FILE")]
    keep_file: Vec<PathBuf>,
    /// Only groups of these kinds, separated by commas
    #[arg(long, value_enum, value_delimiter = ',', help_heading = "Filters")]
    kind: Vec<Category>,
    /// Only groups in which the path of a member has all of these words
    #[arg(long, value_name = "WORDS", default_value = "", hide_default_value = true, help_heading = "Filters")]
    name: String,
    /// Then offer to move the identical files marked * into a visible folder; `undo` puts them back
    #[arg(long)]
    set_aside: bool,
    /// With --set-aside, also offer the identical files that are not marked because they may be part of a kit
    #[arg(long, requires = "set_aside")]
    all_identical: bool,
}

pub fn run_duplicates(context: &Context, options: Options) -> Result<()> {
    if let Some(path) = options.keep_file.iter().find(|path| !path.exists()) {
        bail!("{}: does not exist, so it cannot be kept.", printable(path));
    }
    let library = context.open_library()?;
    let folders = library.folders()?;
    if let Some(path) = &options.prefer {
        check_preferred_directory(path, &folders)?;
    }
    let rule = Rule { prefer: options.prefer, keep: options.keep };
    let findings = context
        .run_with_progress("Checking", |job| duplicates::find_with(&library, &rule, &options.keep_file, job, None))?;
    let mut groups = findings.groups;
    groups.retain(|group| {
        (options.kind.is_empty() || options.kind.contains(&group.get_category()))
            && group.matches_name(&options.name, &folders)
    });
    groups.iter().try_for_each(|group| print_group(context, group))?;
    print_message(format_args!(
        "{} among {}; {} to spare.",
        format_count(groups.len(), "group"),
        format_count(library.model_count()?, "model"),
        DecimalBytes(sum_reclaimable_bytes(&groups))
    ));
    if folders.is_empty() {
        print_message("The library has no folders. Add one with `shapekin index FOLDER`.");
    }
    if let Some(example) = findings.changed_files.first() {
        let count = format_count(findings.changed_files.len(), "file");
        print_message(format_args!(
            "Left out {count} changed or deleted since indexing, such as {}. Run `shapekin index`.",
            printable(example)
        ));
    }
    if !options.set_aside || groups.is_empty() {
        return Ok(());
    }
    let is_selected = |member: &Member| member.preselected || options.all_identical && member.is_selectable();
    let identical_groups = groups.iter().filter(|group| group.get_category() == Category::Identical);
    let files = SetAside::from_groups(identical_groups, is_selected);
    if files.is_empty() {
        print_message("No file is marked *, so none is set aside. The window's Duplicates tab lets you select others.");
        return Ok(());
    }
    confirm_and_set_aside(context, &library, &files)
}

/// Fails if `path` neither exists nor is offline: a misspelt one would let the files of the intended one be moved.
fn check_preferred_directory(path: &Path, folders: &[Folder]) -> Result<()> {
    let absolute_path = std::path::absolute(path)?;
    let is_offline_in = |folder: &Folder| {
        let mut offline = folder.offline_directories.iter().chain(folder.offline.then_some(&folder.path));
        offline.any(|directory| absolute_path.starts_with(directory))
    };
    if !path.exists() && !folders.iter().any(is_offline_in) {
        bail!("{}: does not exist, so --prefer cannot keep its files.", printable(path));
    }
    Ok(())
}

fn print_group(context: &Context, group: &Group) -> Result<()> {
    let json = GroupJson::from(group);
    let sources = group.sources();
    let mut text = match group.get_variant() {
        Some(variant) => {
            format!("{} variants ({variant}), not duplicates\n        {}\n", group.kind.name(), sources[0])
        }
        None => format!(
            "{}, {} to spare\n  keep  {}\n",
            group.kind.name(),
            DecimalBytes(sum_reclaimable_bytes([group])),
            sources[0]
        ),
    };
    for ((source, member), (_, copy)) in sources.iter().zip(&json.members).skip(1).zip(group.pairs()) {
        let marker = if copy.preselected { '*' } else { ' ' };
        write!(text, "     {marker}  {source}  ({}", member.differs.as_deref().unwrap_or_default())?;
        // The heading gives these reasons.
        let is_evident = |obstacle: &&Obstacle| {
            matches!(obstacle, Obstacle::Variant | Obstacle::NotIdentical | Obstacle::InIdenticalGroup)
        };
        if let Some(obstacle) = copy.obstacle.as_ref().filter(|obstacle| !is_evident(obstacle)) {
            write!(text, "; not marked, because {obstacle}")?;
        }
        text += ")\n";
    }
    context.output.print_result(&json, text)
}

#[derive(Args)]
pub struct DecisionOptions {
    /// Record that these files are not duplicates of each other [default: list the decisions]
    #[arg(value_name = "FILE", num_args = 2..)]
    files: Vec<PathBuf>,
    /// Undo the decision with this id; can be repeated
    #[arg(long, value_name = "ID", conflicts_with = "files")]
    undo: Vec<i64>,
}

/// One line of `not-duplicates --json`.
#[derive(Serialize)]
struct DecisionJson {
    id: i64,
    members: Vec<SourceJson>,
    missing_shapes: usize,
}

/// The output of `not-duplicates FILE... --json`.
#[derive(Serialize)]
struct NewDecisionJson {
    id: i64,
}

pub fn run_decisions(context: &Context, options: DecisionOptions) -> Result<()> {
    let library = context.open_library()?;
    if !options.undo.is_empty() {
        for id in options.undo {
            duplicates::undo_decision(&library, id)?;
            print_message(format_args!("Undid decision {id}."));
        }
        return Ok(());
    } else if !options.files.is_empty() {
        let id = context
            .run_with_progress("Checking", |job| duplicates::mark_files_different(&library, &options.files, job))?;
        return context.output.print_result(&NewDecisionJson { id }, format_args!("Recorded as decision {id}."));
    }
    let decisions = context.run_with_progress("Checking", |job| duplicates::list_decisions(&library, job))?;
    decisions.iter().try_for_each(|decision| print_decision(context, decision))?;
    print_message(format_args!("{}.", format_count(decisions.len(), "decision")));
    Ok(())
}

fn print_decision(context: &Context, decision: &Decision) -> Result<()> {
    let mut text = format!("decision {}\n", decision.id);
    for model in &decision.models {
        writeln!(text, "  {}", model.source)?;
    }
    if decision.missing_shape_count > 0 {
        writeln!(text, "  {} no longer in the library", format_count(decision.missing_shape_count, "shape"))?;
    }
    let members = decision.models.iter().map(|model| (&model.source).into()).collect();
    let json = DecisionJson { id: decision.id, members, missing_shapes: decision.missing_shape_count };
    context.output.print_result(&json, text)
}
