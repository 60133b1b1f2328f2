//! Predicts where the other files of a duplicated directory or archive are in the kept copy.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// The maximum number of directory mappings. More mean that the two trees have no common layout.
const MAX_MAPPINGS: usize = 16;

/// Maps paths within a duplicate to paths on disk, as the pairs of identical models suggest.
pub(super) struct CounterpartLocator {
    /// Each directory of the duplicate with the directory on disk that corresponds to it.
    mappings: BTreeSet<(PathBuf, PathBuf)>,
}

impl CounterpartLocator {
    /// `pairs` has the relative path of each model within the duplicate, with the path of its kept file.
    pub fn new<'a>(pairs: impl Iterator<Item = (&'a Path, &'a Path)>) -> Self {
        let mut mappings = BTreeSet::new();
        for (relative_path, kept_path) in pairs {
            let mut directory = relative_path.with_file_name("");
            let mut kept_directory = kept_path.with_file_name("");
            while directory.file_name().is_some() && directory.file_name() == kept_directory.file_name() {
                directory.pop();
                kept_directory.pop();
            }
            if mappings.len() < MAX_MAPPINGS {
                mappings.insert((directory, kept_directory));
            }
        }
        Self { mappings }
    }

    /// The paths at which the file `relative_path` of the duplicate may have a counterpart.
    pub fn list_candidates(&self, relative_path: &Path) -> Vec<PathBuf> {
        // The name of an archive member may be absolute or contain `..`.
        if !relative_path
            .components()
            .all(|component| matches!(component, std::path::Component::Normal(_) | std::path::Component::CurDir))
        {
            return Vec::new();
        }
        let mut candidates = Vec::new();
        for (directory, kept_directory) in &self.mappings {
            // A file above the mapped directory is the same number of levels above the kept one.
            for (ancestor, kept_ancestor) in directory.ancestors().zip(kept_directory.ancestors()) {
                if let Ok(rest) = relative_path.strip_prefix(ancestor) {
                    candidates.push(kept_ancestor.join(rest));
                    break;
                }
            }
            // The archive may have been extracted without its directories.
            candidates.extend(relative_path.file_name().map(|name| kept_directory.join(name)));
        }
        candidates.dedup();
        candidates
    }
}
