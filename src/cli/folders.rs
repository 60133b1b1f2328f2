//! The commands `index`, `folders`, `forget`, `relocate` and `problems`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::Args;
use serde::Serialize;

use super::context::{Context, Reported};
use super::output::print_message;
use crate::library::{Filter, Folder, Library, Order, Report};
use crate::mesh::{Unit, printable};
use crate::report::folders::describe_settings;
use crate::report::format::format_count;
use crate::report::source::ErrorJson;

#[derive(Args)]
pub struct IndexOptions {
    /// The folders to add or refresh [default: all of the library's]
    #[arg(value_name = "FOLDER")]
    folders: Vec<PathBuf>,
    /// Within the named folders, leave out files and subfolders that match, such as `supports` or
    /// `*_old.stl`; replaces their earlier patterns, and an empty one clears them
    #[arg(long, value_name = "PATTERN", requires = "folders")]
    exclude: Vec<String>,
    /// Within the named folders, the unit of files that declare none [default: mm]
    #[arg(long, value_enum, requires = "folders")]
    unit: Option<Unit>,
    /// Read every file again, also those that seem unchanged or could not be read
    #[arg(long)]
    rescan: bool,
}

/// The output of `index --json`.
#[derive(Serialize)]
struct IndexJson {
    read: usize,
    described: usize,
    unchanged: usize,
    removed: usize,
    unreadable: usize,
    offline: usize,
    models: usize,
}

pub fn run_index(context: &Context, options: IndexOptions) -> Result<()> {
    let library = context.open_library()?;
    let patterns: Vec<String> = options.exclude.iter().filter(|pattern| !pattern.is_empty()).cloned().collect();
    let patterns = (!options.exclude.is_empty()).then_some(patterns.as_slice());
    let mut named_paths = Vec::new();
    for path in &options.folders {
        match library.configure_directory(path, options.unit.map(Unit::millimetres), patterns) {
            Ok(folder) => named_paths.push(folder.path),
            Err(error) => print_message(error),
        }
    }
    // A later argument may have merged an earlier one into a new folder.
    let list_selected_folders = || -> Result<Vec<Folder>> {
        let is_selected = |folder: &Folder| {
            options.folders.is_empty() || named_paths.iter().any(|path| path.starts_with(&folder.path))
        };
        Ok(library.folders()?.into_iter().filter(is_selected).collect())
    };
    let folders = list_selected_folders()?;
    if folders.is_empty() && options.folders.is_empty() {
        bail!("the library has no folders yet. Name one: `shapekin index FOLDER`.");
    } else if folders.is_empty() {
        bail!(Reported);
    }

    let scan = if options.rescan { Library::rescan } else { Library::scan };
    let report = context.run_with_progress("Indexing", |job| scan(&library, &folders, job))?;
    print_report(context, &library, &report, &list_selected_folders()?)?;
    if named_paths.len() < options.folders.len() { bail!(Reported) } else { Ok(()) }
}

/// Prints the `report` of a scan of `folders`, which have their state after it.
fn print_report(context: &Context, library: &Library, report: &Report, folders: &[Folder]) -> Result<()> {
    report.problems.iter().for_each(print_message);
    let offline_directories =
        folders.iter().filter(|folder| !folder.offline).flat_map(|folder| &folder.offline_directories);
    let offline_paths: Vec<&PathBuf> =
        report.offline.iter().map(|folder| &folder.path).chain(offline_directories).collect();
    for path in &offline_paths {
        print_message(format_args!(
            "{}: is missing, is empty, holds other files than were indexed, or does not answer. It counts as offline, and its \
             models stay. If that is permanent, `shapekin forget` it and index again.",
            printable(path)
        ));
    }
    let json = IndexJson {
        read: report.read,
        described: report.described,
        unchanged: report.unchanged,
        removed: report.removed,
        unreadable: library.problem_count()?,
        offline: offline_paths.len(),
        models: library.model_count()?,
    };
    let mut line = format!(
        "{} read, {} described, {} unchanged, {} gone. The library has {}",
        format_count(json.read, "file"),
        format_count(json.described, "new shape"),
        json.unchanged,
        json.removed,
        format_count(json.models, "model")
    );
    if json.unreadable > 0 {
        line += &format!("; `shapekin problems` lists {}", format_count(json.unreadable, "unreadable file"));
    }
    context.output.print_result(&json, line + ".")
}

/// One line of `folders --json`.
#[derive(Serialize)]
struct FolderJson<'a> {
    path: String,
    models: usize,
    offline: bool,
    unit_mm: f64,
    excluded: &'a [String],
    subdirectories: Vec<SubdirectoryJson<'a>>,
    offline_directories: Vec<String>,
}

#[derive(Serialize)]
struct SubdirectoryJson<'a> {
    path: String,
    unit_mm: Option<f64>,
    excluded: &'a [String],
}

pub fn run_folders(context: &Context) -> Result<()> {
    let library = context.open_library()?;
    for folder in library.folders()? {
        let models =
            library.list(&Filter { folder: Some(folder.path.clone()), ..Filter::default() }, Order::Path)?.len();
        let settings = describe_settings(Some(folder.unit), &folder.excluded);
        let state = if folder.offline { " (offline)" } else { "" };
        let mut text = format!("{}  {}, {settings}{state}", printable(&folder.path), format_count(models, "model"));
        let mut json = FolderJson {
            path: folder.path.to_string_lossy().into(),
            models,
            offline: folder.offline,
            unit_mm: folder.unit,
            excluded: &folder.excluded,
            subdirectories: Vec::new(),
            offline_directories: Vec::new(),
        };
        for settings in &folder.subdirectories {
            text +=
                &format!("\n  {}  {}", printable(&settings.path), describe_settings(settings.unit, &settings.excluded));
            let path = settings.path.to_string_lossy().into();
            json.subdirectories.push(SubdirectoryJson { path, unit_mm: settings.unit, excluded: &settings.excluded });
        }
        for path in &folder.offline_directories {
            text += &format!("\n  {}  (offline)", printable(path));
            json.offline_directories.push(path.to_string_lossy().into());
        }
        context.output.print_result(&json, text)?;
    }
    Ok(())
}

pub fn run_forget(context: &Context, paths: &[PathBuf]) -> Result<()> {
    let library = context.open_library()?;
    // Every argument is resolved first, so that a mistyped one changes nothing.
    let mut forgotten = Vec::new();
    for path in paths {
        forgotten.push(match library.find_offline_directory(path)? {
            Some(directory) => (directory, None),
            None => library.folder(path).map(|folder| (folder.path.clone(), Some(folder)))?,
        });
    }
    for (path, folder) in forgotten {
        match folder {
            Some(folder) => library.forget_folder(&folder)?,
            None => library.forget_offline_directory(&path)?,
        }
        print_message(format_args!("{}: is no longer in the library.", printable(path)));
    }
    Ok(())
}

pub fn run_relocate(context: &Context, from: &Path, to: &Path) -> Result<()> {
    let library = context.open_library()?;
    let folder = library.move_folder(&library.folder(from)?, to)?;
    print_message(format_args!("{}: is now looked for at {}.", printable(from), printable(folder.path)));
    Ok(())
}

pub fn run_problems(context: &Context) -> Result<()> {
    for problem in context.open_library()?.problems()? {
        let json = ErrorJson { source: (&problem.source).into(), error: problem.cause.clone() };
        context.output.print_result(&json, &problem)?;
    }
    Ok(())
}
