//! What every command receives, and the errors that choose an exit code.

use std::path::PathBuf;

use anyhow::{Context as _, Result};

use super::output::Output;
use super::progress::{Visibility, run_with_progress_bar};
use crate::jobs::{Job, Pool, Priority};
use crate::library::Library;

pub struct Context {
    /// `None` is the default directory.
    pub library_directory: Option<PathBuf>,
    pub pool: Pool,
    pub output: Output,
}

impl Context {
    pub fn open_library(&self) -> Result<Library> {
        let directory = self.library_directory.clone().or_else(Library::default_directory);
        let directory = directory.context("there is no home folder. Name a folder for the library with --library.")?;
        Ok(Library::open(directory)?)
    }

    pub fn create_job(&self) -> Job {
        self.pool.job(Priority::Background)
    }

    /// Runs `work` as a job, under a progress bar with `label` if standard error is a terminal.
    pub fn run_with_progress<T>(&self, label: &str, work: impl FnOnce(&Job) -> T) -> T {
        run_with_progress_bar(label, Visibility::Always, &self.create_job(), work)
    }
}

/// The command has printed its errors, and exits with code 1.
#[derive(Debug, thiserror::Error)]
#[error("reported already")]
pub struct Reported;

/// `compare` has printed a result that exceeds the tolerance, and exits with code 3.
#[derive(Debug, thiserror::Error)]
#[error("the tolerance is exceeded")]
pub struct ToleranceExceeded;

/// The arguments are invalid in a way that clap cannot check. The command exits with code 2.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct UsageError {
    pub kind: clap::error::ErrorKind,
    pub message: String,
}
