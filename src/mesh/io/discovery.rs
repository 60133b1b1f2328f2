//! Directory traversal that finds model files.

use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::file::ModelFile;
use super::ignored::{SET_ASIDE_DIRECTORY, is_ignored_entry};
use super::paths::canonicalize;
use super::stamp::FileStamp;

/// One result of [`walk_directory`].
#[derive(Debug)]
pub enum Discovered {
    /// A file with the extension of a model or an archive.
    File(PathBuf, FileStamp),
    /// A subdirectory, reported before its entries. The children of the root have `depth` 1.
    Directory { path: PathBuf, depth: usize, is_symlink: bool },
    /// A set-aside directory. It is not entered.
    SetAsideDirectory(PathBuf),
    /// A directory that cannot be listed, or a dangling symbolic link with a model's extension.
    Unreadable(PathBuf, io::Error),
}

/// Traverses `root` depth first, without ignored entries and the paths for which `is_excluded` is true.
///
/// Symbolic links are followed, except to directories that are traversed anyway or that contain one that is.
pub fn walk_directory(root: &Path, is_excluded: impl Fn(&Path) -> bool) -> impl Iterator<Item = Discovered> {
    let mut traversed_roots: Vec<PathBuf> = canonicalize(root).into_iter().collect();
    let mut entries = WalkDir::new(root).follow_links(true).min_depth(1).into_iter();
    std::iter::from_fn(move || {
        loop {
            let entry = match entries.next()? {
                Ok(entry) => entry,
                Err(error) => match classify_error(error, &is_excluded) {
                    Some(unreadable) => return Some(unreadable),
                    None => continue,
                },
            };
            let is_skipped = is_excluded(entry.path()) || is_ignored_entry(entry.path());
            if !entry.file_type().is_dir() {
                if !is_skipped && entry.file_type().is_file() && ModelFile::is_promised_by(entry.path()) {
                    return Some(stamp_file(entry));
                }
                continue;
            }
            let is_symlink = entry.path_is_symlink();
            if !is_skipped && (!is_symlink || register_linked_root(entry.path(), &mut traversed_roots)) {
                return Some(Discovered::Directory { depth: entry.depth(), is_symlink, path: entry.into_path() });
            }
            entries.skip_current_dir();
            if !is_symlink && entry.file_name() == SET_ASIDE_DIRECTORY {
                return Some(Discovered::SetAsideDirectory(entry.into_path()));
            }
        }
    })
}

/// The paths of all model files under `root`, readable or not, without those for which `is_excluded` is true.
pub fn find_model_files(root: &Path, is_excluded: impl Fn(&Path) -> bool) -> impl Iterator<Item = PathBuf> {
    walk_directory(root, is_excluded).filter_map(|discovered| match discovered {
        Discovered::File(path, _) | Discovered::Unreadable(path, _) => Some(path),
        Discovered::Directory { .. } | Discovered::SetAsideDirectory(_) => None,
    })
}

/// Adds the target of `link` to `traversed_roots`. Returns false if it overlaps one of them.
fn register_linked_root(link: &Path, traversed_roots: &mut Vec<PathBuf>) -> bool {
    let Ok(target) = canonicalize(link) else { return true };
    let is_new = !traversed_roots.iter().any(|root| target.starts_with(root) || root.starts_with(&target));
    if is_new {
        traversed_roots.push(target);
    }
    is_new
}

fn stamp_file(entry: DirEntry) -> Discovered {
    match FileStamp::read(entry.path()) {
        Ok(stamp) => Discovered::File(entry.into_path(), stamp),
        Err(error) => Discovered::Unreadable(entry.into_path(), error),
    }
}

fn classify_error(error: walkdir::Error, is_excluded: impl Fn(&Path) -> bool) -> Option<Discovered> {
    let path = error.path()?.to_owned();
    let is_root = error.depth() == 0;
    // A symbolic link cycle has no I/O error, and hides no file.
    let error = error.into_io_error()?;
    let is_skipped = !is_root && (is_excluded(&path) || is_ignored_entry(&path));
    let may_hold_models = path.is_dir() || ModelFile::is_promised_by(&path);
    (may_hold_models && !is_skipped).then_some(Discovered::Unreadable(path, error))
}
