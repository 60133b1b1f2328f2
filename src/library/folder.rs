//! A folder of the library, and its settings.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};

use super::error::{Error, Rejection, Result};
use crate::mesh::printable;

/// A folder of the library. None is inside another.
#[derive(Clone, Debug, PartialEq)]
pub struct Folder {
    pub(crate) id: i64,
    /// Its absolute path.
    pub path: PathBuf,
    /// Whether the last scan found it missing, empty or replaced by another disk, or got no response.
    pub offline: bool,
    /// Millimetres per unit, assumed for files that declare no unit.
    pub unit: f64,
    /// Glob patterns of the files and directories that are not indexed.
    pub excluded: Vec<String>,
    /// The directories within it that have settings of their own.
    pub subdirectories: Vec<Subdirectory>,
    /// The mount points and linked directories within it that were offline at the last scan.
    pub offline_directories: Vec<PathBuf>,
}

/// The settings of a directory within a [`Folder`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Subdirectory {
    /// Its absolute path.
    pub path: PathBuf,
    /// Millimetres per unit for its files that declare none. `None` stands for the unit of its parent.
    pub unit: Option<f64>,
    /// Glob patterns that apply within it, in addition to those of its ancestors.
    pub excluded: Vec<String>,
}

impl Folder {
    /// `path` relative to this folder, or unchanged if it is outside.
    pub(crate) fn get_relative_path<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.path).unwrap_or(path)
    }

    /// The unit of the innermost subdirectory that contains `path` and has one.
    pub(super) fn get_subdirectory_unit(&self, path: &Path) -> Option<f64> {
        let containing = self.subdirectories.iter().filter(|settings| path.starts_with(&settings.path));
        containing.filter(|settings| settings.unit.is_some()).max_by_key(|settings| &settings.path)?.unit
    }

    /// Compiles the exclude patterns of the folder and its subdirectories.
    pub(super) fn build_exclusions(&self) -> Result<Exclusions> {
        let subdirectories = self.subdirectories.iter().map(|settings| (&settings.path, &settings.excluded));
        let mut rules = Vec::new();
        for (directory, patterns) in subdirectories.chain([(&self.path, &self.excluded)]) {
            if !patterns.is_empty() {
                rules.push((directory.clone(), compile_patterns(patterns)?));
            }
        }
        Ok(Exclusions(rules))
    }
}

/// `path` from the name of the one of `folders` that contains it on, as printable text.
pub(crate) fn format_library_path(folders: &[Folder], path: &Path) -> String {
    let root = folders.iter().find(|folder| path.starts_with(&folder.path)).and_then(|folder| folder.path.parent());
    printable(root.and_then(|root| path.strip_prefix(root).ok()).unwrap_or(path))
}

/// Compiles exclude `patterns`, each of which matches at any depth and in any letter case.
pub(super) fn compile_patterns(patterns: &[String]) -> Result<GlobSet> {
    let to_error = |pattern: &str, error: globset::Error| {
        Error::from(Rejection::InvalidPattern { pattern: pattern.into(), cause: error.kind().to_string() })
    };
    let mut globs = Vec::new();
    for pattern in patterns {
        let at_any_depth = format!("**/{}", pattern.trim().trim_matches('/'));
        let glob = GlobBuilder::new(&at_any_depth).case_insensitive(true).literal_separator(true).build();
        globs.push(glob.map_err(|error| to_error(pattern, error))?);
    }
    GlobSet::new(globs).map_err(|error| to_error(&patterns.join(" "), error))
}

/// Compiled exclude patterns, each set with the directory that it applies in.
pub(super) struct Exclusions(Vec<(PathBuf, GlobSet)>);

impl Exclusions {
    /// Whether a pattern matches the absolute `path` itself. Its ancestors are not tested.
    pub fn is_excluded(&self, path: &Path) -> bool {
        self.0.iter().any(|(directory, globs)| {
            path.strip_prefix(directory).is_ok_and(|relative| !relative.is_empty() && globs.is_match(relative))
        })
    }
}
