//! The errors of an evaluation.

use std::path::PathBuf;

use crate::jobs::Cancelled;
use crate::library;
use crate::mesh::printable;

/// What is wrong with a `.cla` file.
#[derive(Debug, thiserror::Error)]
pub enum ClassFileError {
    #[error("does not start with `PSB`, a version and two counts, as a .cla file does.")]
    MissingHeader,
    #[error("class `{}` is not followed by its parent and its number of models.", printable(class))]
    MissingCount { class: String },
    #[error("ends after {read_count} of the {model_count} models of class `{}`.", printable(class))]
    Truncated { class: String, read_count: usize, model_count: usize },
    #[error("lists model {name}, but {} has no file m{name} or {name}.", printable(directory), name = printable(model))]
    MissingModel { model: String, directory: PathBuf },
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}.", printable(path))]
    Io { path: PathBuf, cause: std::io::Error },
    #[error("{}: has no subfolders with models.", printable(.0))]
    NoClassDirectories(PathBuf),
    #[error("{}: {cause}", printable(path))]
    ClassFile { path: PathBuf, cause: ClassFileError },
    #[error("no class has two models that can be read, so there is nothing to find.")]
    NoRelevantModels,
    #[error(transparent)]
    Search(#[from] library::Error),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;
