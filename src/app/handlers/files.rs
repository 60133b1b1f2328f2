//! The tasks that access files outside of the library, or other programs.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use image::RgbImage;

use crate::app::commands::{Command, LibraryCommand, PromptCommand};
use crate::app::export::{Export, ViewportData};
use crate::app::file_dialog::{PathKind, pick_path};
use crate::app::runner::Runner;
use crate::app::state::prompt::PathPurpose;
use crate::app::state::target::Target;
use crate::app::state::tasks::TaskList;
use crate::mesh::Source;
use crate::mesh::io::paths::canonicalize;

/// The commands that add the directories of `paths`, and search for a single file or compare the first two.
pub fn classify_paths(paths: Vec<PathBuf>) -> Vec<Command> {
    let (directories, files): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| path.is_dir());
    let mut commands: Vec<Command> =
        directories.into_iter().map(|path| LibraryCommand::AddFolder(path).into()).collect();
    // Loading a missing file reports the error.
    let mut targets = files.into_iter().map(|path| Target::File(canonicalize(&path).unwrap_or(path).into()));
    match (targets.next(), targets.next()) {
        (Some(fixed), Some(moving)) => commands.push(Command::ComparePair(Box::new([fixed, moving]))),
        (target, _) => commands.extend(target.map(Command::OpenFile)),
    }
    commands
}

pub fn pick_and_open_path(kind: PathKind) -> Result<Vec<Command>> {
    Ok(pick_path(kind)?.map_or_default(|path| vec![Command::OpenPaths(vec![path])]))
}

pub fn open_externally(source: &Source) -> Result<Vec<Command>> {
    launch_program(source, |path| Ok(open::that(path)?))
}

pub fn reveal_file(source: &Source) -> Result<Vec<Command>> {
    launch_program(source, |path| Ok(opener::reveal(path)?))
}

fn launch_program(source: &Source, launch: fn(&Path) -> Result<()>) -> Result<Vec<Command>> {
    // An absolute path cannot be mistaken for an option.
    let path = canonicalize(&source.path).map_err(|error| anyhow!("{source}: cannot be reached: {error}."))?;
    launch(&path).map_err(|error| {
        tracing::debug!(?path, %error, "the launcher failed");
        anyhow!("{source}: the system did not open it. Choose a default program for such files.")
    })?;
    Ok(Vec::new())
}

/// Passes the part `rect` of the next frame to `use_image`, off the UI thread, and sends the command that it returns.
fn capture_region(
    rect: egui::Rect,
    tasks: &mut TaskList<Vec<Command>>,
    runner: &Runner,
    use_image: impl FnOnce(egui::ColorImage) -> Command + Send + 'static,
) {
    let (sender, receiver) = crossbeam_channel::bounded(1);
    runner.egui.request_screenshot(move |window| {
        if sender.send(window).is_err() {
            tracing::debug!("the screenshot is no longer needed");
        }
    });
    let pixels_per_point = runner.egui.pixels_per_point();
    tasks
        .start_task(runner, None, move |_| Ok(vec![use_image(receiver.recv()?.region(&rect, Some(pixels_per_point)))]));
}

/// Takes a picture of `rect`, and asks where to save it with `data`.
pub fn save_viewport(
    name: String,
    rect: egui::Rect,
    data: ViewportData,
    tasks: &mut TaskList<Vec<Command>>,
    runner: &Runner,
) {
    capture_region(rect, tasks, runner, move |image| {
        let bytes = image.as_raw().as_chunks().0.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect();
        let screenshot = RgbImage::from_vec(image.width() as u32, image.height() as u32, bytes)
            .expect("it has three bytes for each pixel");
        PromptCommand::Open(PathPurpose::Save(Export::Viewport { name, screenshot, data })).into()
    });
}

pub fn copy_viewport(rect: egui::Rect, tasks: &mut TaskList<Vec<Command>>, runner: &Runner) {
    let egui = runner.egui.clone();
    capture_region(rect, tasks, runner, move |image| {
        egui.copy_image(image);
        Command::Notify("Copied the picture.".into())
    });
}
