//! Opens the window, and opens it again in a new process if its GPU device is lost.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, anyhow, bail};

use super::context::{Context, Reported};
use super::output::print_message;
use crate::app::{self, WindowExit};

/// Counts the processes before this one that lost their device.
const LOSS_COUNT_VARIABLE: &str = "SHAPEKIN_DEVICE_LOSSES";
/// After this many losses, the driver is taken to be broken.
const MAX_LOSS_COUNT: usize = 5;

pub fn run_window(context: &Context, paths: Vec<PathBuf>) -> Result<()> {
    let library = context.open_library()?;
    let library_directory = library.directory().to_owned();
    let exit = app::run_window(library, context.pool.clone(), paths).map_err(|error| {
        anyhow!("{error}\nThe commands need no window: try `shapekin demo`, or see `shapekin --help`.")
    })?;
    let WindowExit::DeviceLost { query_path } = exit else { return Ok(()) };

    let loss_count = 1 + std::env::var(LOSS_COUNT_VARIABLE).ok().and_then(|text| text.parse().ok()).unwrap_or(0);
    if loss_count >= MAX_LOSS_COUNT {
        bail!("the GPU device was lost {loss_count} times. Check the graphics driver.");
    }
    print_message("The GPU device was lost, so the window is opened again.");
    let status = Command::new(std::env::current_exe()?)
        .env(LOSS_COUNT_VARIABLE, loss_count.to_string())
        .arg(format!("--threads={}", context.pool.get_thread_count()))
        .arg("--library")
        .arg(library_directory)
        .args(query_path.filter(|path| path.is_absolute() && path.exists()))
        .status()?;
    if status.success() { Ok(()) } else { bail!(Reported) }
}
