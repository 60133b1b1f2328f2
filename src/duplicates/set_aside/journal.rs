//! The record of the files that are set aside: the library's journal, merged with the manifests on disk.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::manifest::{MANIFEST_NAME, TEMPORARY_NAME, find_set_aside_directory, read_manifest, write_manifest};
use crate::library::catalog::folders;
use crate::library::catalog::journal::{self as table, JournalEntry};
use crate::library::{Error, Folder, Library, Result};
use crate::logging::ResultExt;
use crate::mesh::io::companions::DirectoryListings;
use crate::mesh::io::discovery::{Discovered, walk_directory};
use crate::mesh::io::ignored::is_system_metadata;
use crate::mesh::io::paths::canonicalize;
use crate::mesh::io::references::can_have_references;
use crate::mesh::{Format, ModelFile, SET_ASIDE_DIRECTORY};

/// One file that is set aside.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Move {
    /// Equal for all files that were set aside together. Later batches have higher numbers.
    pub batch: i64,
    /// When that was, in seconds since 1970. Library format 1 did not record it.
    pub time: Option<i64>,
    /// The original path of the file.
    pub from: PathBuf,
    /// Its path in the set-aside directory.
    pub to: PathBuf,
    /// Whether an attempt to restore it has failed, and the cause is still there.
    pub is_blocked: bool,
}

/// Whether anything is at `path`, a dangling symbolic link included.
pub(super) fn is_occupied(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// All entries that are known for some set-aside directories.
pub(super) struct Journal {
    folders: Vec<Folder>,
    /// Oldest first, with distinct targets.
    entries: Vec<JournalEntry>,
    /// The targets of stored entries that stand in `entries` under the present path of their folder.
    superseded_targets: Vec<PathBuf>,
    directories: BTreeSet<PathBuf>,
}

impl Journal {
    /// Reads the journal of `library`, and the manifests in its folders and in `extra_directories`.
    pub fn load(library: &Library, extra_directories: impl IntoIterator<Item = PathBuf>) -> Result<Self> {
        let mut directories: BTreeSet<PathBuf> = extra_directories.into_iter().collect();
        let (folders, mut entries) = library.get_catalog().read(|connection| {
            let folders = folders::list_folders(connection)?;
            for folder in folders.iter().filter(|folder| !folder.offline) {
                let nested = table::list_set_aside_directories(connection, folder.id)?;
                directories.extend(nested.iter().map(|path| folder.path.join(path)));
                directories.insert(folder.path.join(SET_ASIDE_DIRECTORY));
            }
            Ok((folders, table::list_entries(connection)?))
        })?;
        let mut targets: HashSet<PathBuf> = entries.iter().map(|entry| entry.target.clone()).collect();
        let mut superseded_targets = Vec::new();
        for entry in &mut entries {
            if let Some(relocated) = find_relocated_entry(entry, &folders)
                && targets.insert(relocated.target.clone())
            {
                superseded_targets.push(std::mem::replace(entry, relocated).target);
            }
        }
        directories
            .extend(entries.iter().filter_map(|entry| find_set_aside_directory(&entry.target).map(Path::to_owned)));
        let mut journal = Self { folders, entries, superseded_targets, directories: BTreeSet::new() };
        directories.retain(|directory| !journal.is_marked_offline(directory));
        for directory in &directories {
            journal
                .entries
                .extend(read_manifest(directory).into_iter().filter(|entry| targets.insert(entry.target.clone())));
        }
        journal.entries.sort_by_key(|entry| entry.batch);
        journal.directories = directories;
        Ok(journal)
    }

    fn is_marked_offline(&self, path: &Path) -> bool {
        self.folders.iter().any(|folder| {
            folder.offline && path.starts_with(&folder.path)
                || folder.offline_directories.iter().any(|directory| path.starts_with(directory))
        })
    }

    /// Whether the volume of `target` is unavailable, so that its absence means nothing.
    fn is_unavailable(&self, target: &Path) -> bool {
        let base = find_set_aside_directory(target).and_then(Path::parent).unwrap_or(target);
        let has_content = |entry: std::fs::DirEntry| !is_system_metadata(entry.file_name().as_encoded_bytes());
        self.is_marked_offline(target)
            || !std::fs::read_dir(base).is_ok_and(|entries| entries.flatten().any(has_content))
    }

    /// The files that are set aside. The other entries were never moved, have been restored, or were deleted
    /// by the user.
    pub fn list_moves(&self) -> Vec<Move> {
        let mut moves = Vec::new();
        let mut blocked_moves = Vec::new();
        // In the order of an undo, so that companions precede their models.
        for JournalEntry { batch, time, source, target, undo_failed } in self.entries.iter().rev() {
            let is_present = is_occupied(target);
            let is_in_library = self.folders.iter().any(|folder| target.starts_with(&folder.path));
            if is_present || is_in_library && self.is_unavailable(target) {
                let mut entry =
                    Move { batch: *batch, time: *time, from: source.clone(), to: target.clone(), is_blocked: false };
                entry.is_blocked = *undo_failed
                    && (!is_present
                        || is_restore_obstructed(source, target)
                        || find_replaced_companion(&entry, &blocked_moves).is_some());
                if entry.is_blocked {
                    blocked_moves.push(entry.clone());
                }
                moves.push(entry);
            }
        }
        moves.reverse();
        moves
    }

    pub fn get_next_batch(&self) -> i64 {
        self.entries.last().map_or(1, |last| last.batch + 1)
    }

    /// Records `new_entries` durably, in the catalogue and in the manifests.
    pub fn append(&mut self, library: &Library, new_entries: &[JournalEntry]) -> Result<()> {
        library.get_catalog().write_durably(|connection| {
            new_entries.iter().try_for_each(|entry| table::insert_entry(connection, &self.folders, entry))
        })?;
        let targets: HashSet<&PathBuf> = new_entries.iter().map(|entry| &entry.target).collect();
        self.entries.retain(|entry| !targets.contains(&entry.target));
        self.entries.extend_from_slice(new_entries);
        let changed: BTreeSet<&Path> = targets.iter().filter_map(|target| find_set_aside_directory(target)).collect();
        for (directory, entries) in group_by_directory(&self.entries) {
            if changed.contains(directory) {
                write_manifest(directory, &entries).map_err(|error| Error::Io(directory.join(MANIFEST_NAME), error))?;
            }
        }
        Ok(())
    }

    /// Forgets the entries whose files are no longer set aside, removes the directories that are now empty, and
    /// marks the entries with `failed_targets`.
    pub fn clean_up(mut self, library: &Library, failed_targets: &HashSet<&Path>) -> Result<()> {
        let is_finished = |entry: &JournalEntry| !is_occupied(&entry.target) && !self.is_unavailable(&entry.target);
        let (finished, remaining): (Vec<_>, Vec<_>) = self.entries.iter().cloned().partition(is_finished);
        self.entries = remaining;
        let remaining_by_directory = group_by_directory(&self.entries);
        for (directory, entries) in group_by_directory(&finished) {
            // The manifest goes last, so that an interrupted clean-up is resumed.
            for entry in entries {
                remove_empty_directories(
                    entry.target.ancestors().skip(1).take_while(|ancestor| *ancestor != directory),
                );
            }
            let remaining = remaining_by_directory.get(directory).map_or(&[][..], Vec::as_slice);
            if directory.is_dir()
                && let Err(error) = write_manifest(directory, remaining)
            {
                tracing::warn!(?directory, %error, "cannot update the manifest");
            }
            remove_empty_directories([directory].into_iter());
        }
        if finished.is_empty() && failed_targets.is_empty() && self.superseded_targets.is_empty() {
            return Ok(());
        }
        library.get_catalog().write_durably(|connection| {
            for target in finished.iter().map(|entry| &entry.target).chain(&self.superseded_targets) {
                table::delete_entry(connection, &self.folders, target)?;
            }
            // This also stores the entries that came from a manifest or were relocated.
            self.entries.iter().try_for_each(|entry| {
                let undo_failed = entry.undo_failed || failed_targets.contains(entry.target.as_path());
                table::insert_entry(connection, &self.folders, &JournalEntry { undo_failed, ..entry.clone() })
            })
        })
    }
}

fn group_by_directory(entries: &[JournalEntry]) -> BTreeMap<&Path, Vec<&JournalEntry>> {
    let mut by_directory = BTreeMap::<&Path, Vec<&JournalEntry>>::new();
    for entry in entries {
        if let Some(directory) = find_set_aside_directory(&entry.target) {
            by_directory.entry(directory).or_default().push(entry);
        }
    }
    by_directory
}

/// Removes `directories`, innermost first, until one is not empty.
fn remove_empty_directories<'a>(directories: impl Iterator<Item = &'a Path>) {
    for directory in directories {
        if std::fs::remove_dir(directory).is_err_and(|error| error.kind() != std::io::ErrorKind::NotFound) {
            break;
        }
    }
}

/// The present form of an `entry` outside of all `folders`, if one of them has its file. Format 1 did not
/// update the journal when a folder was relocated.
fn find_relocated_entry(entry: &JournalEntry, folders: &[Folder]) -> Option<JournalEntry> {
    if folders.iter().any(|folder| entry.target.starts_with(&folder.path)) || is_occupied(&entry.target) {
        return None;
    }
    let base = find_set_aside_directory(&entry.target)?.parent()?;
    let (source, target) = (entry.source.strip_prefix(base).ok()?, entry.target.strip_prefix(base).ok()?);
    let folder = folders.iter().find(|folder| !folder.offline && is_occupied(&folder.path.join(target)))?;
    Some(JournalEntry { source: folder.path.join(source), target: folder.path.join(target), ..*entry })
}

/// Whether restoring `target` to `source` would replace something, or write through a link or into a read-only
/// directory.
fn is_restore_obstructed(source: &Path, target: &Path) -> bool {
    let directory = source.ancestors().skip(1).find(|ancestor| is_occupied(ancestor));
    is_occupied(source)
        || leaves_base_directory(source, target)
        || !directory.is_some_and(|directory| directory.is_dir() && crate::library::file_system::is_writable(directory))
}

/// The original path of one of `failed_moves` that the model of `entry` refers to, and that has other content now.
pub(super) fn find_replaced_companion<'a>(entry: &Move, failed_moves: &'a [Move]) -> Option<&'a Path> {
    if failed_moves.is_empty() || !Format::of(&entry.from).is_some_and(can_have_references) {
        return None;
    }
    let (_, references) = ModelFile::read_hash_and_references(&entry.to).ok_or_log(&entry.to)?;
    let companions = DirectoryListings::default().find_companions(&entry.from, references);
    let companion_paths: HashSet<PathBuf> = companions
        .into_iter()
        .filter_map(|companion| canonicalize(entry.from.with_file_name(companion.path?)).ok())
        .collect();
    let read_hash = |path: &Path| ModelFile::read_hash_and_references(path).ok_or_log(path).map(|(hash, _)| hash);
    let is_replaced =
        |failed: &&Move| companion_paths.contains(&failed.from) && read_hash(&failed.from) != read_hash(&failed.to);
    failed_moves.iter().find(is_replaced).map(|failed| failed.from.as_path())
}

/// Whether a symbolic link takes `source` or `target` out of the parent of the set-aside directory.
pub(super) fn leaves_base_directory(source: &Path, target: &Path) -> bool {
    let base = find_set_aside_directory(target).and_then(Path::parent).and_then(|base| canonicalize(base).ok());
    let is_below_base = |path: &Path| {
        let existing = path.ancestors().skip(1).find_map(|ancestor| canonicalize(ancestor).ok());
        existing.zip(base.as_ref()).is_some_and(|(existing, base)| existing.starts_with(base))
    };
    !is_below_base(source) || !is_below_base(target)
}

/// The files that are set aside in the folders of `library`, oldest first. Those on an offline disk are included.
///
/// # Errors
/// Fails if the catalogue cannot be read.
pub fn journal(library: &Library) -> Result<Vec<Move>> {
    Ok(Journal::load(library, [])?.list_moves())
}

/// The files that are set aside below `directory`, oldest first. It need not be in `library`, and may be a
/// set-aside directory itself.
///
/// # Errors
/// Fails if `directory` does not exist, or the catalogue cannot be read.
pub fn journal_in(library: &Library, directory: &Path) -> Result<Vec<Move>> {
    let directory = canonicalize(directory).map_err(|error| Error::Io(directory.into(), error))?;
    let mut moves = Journal::load(library, list_set_aside_directories(&directory))?.list_moves();
    moves.retain(|entry| entry.to.starts_with(&directory));
    Ok(moves)
}

fn list_set_aside_directories(root: &Path) -> Vec<PathBuf> {
    if root.ends_with(SET_ASIDE_DIRECTORY) {
        return vec![root.into()];
    }
    let get_set_aside_directory = |discovered| match discovered {
        Discovered::SetAsideDirectory(path) => Some(path),
        _ => None,
    };
    walk_directory(root, |_| false).filter_map(get_set_aside_directory).collect()
}

/// The files in set-aside directories that neither the journal nor a manifest lists: in the folders of `library`,
/// and below `directory` if one is given.
///
/// # Errors
/// Fails if the catalogue cannot be read.
pub fn find_unlisted_files(library: &Library, directory: Option<&Path>) -> Result<Vec<PathBuf>> {
    let root = directory.and_then(|directory| canonicalize(directory).ok());
    let journal = Journal::load(library, root.as_deref().map_or_default(list_set_aside_directories))?;
    let targets: HashSet<&Path> = journal.entries.iter().map(|entry| entry.target.as_path()).collect();
    let is_unlisted = |entry: &walkdir::DirEntry| {
        let name = entry.file_name();
        let is_own_file = name == MANIFEST_NAME || name == TEMPORARY_NAME;
        !entry.file_type().is_dir()
            && !is_own_file
            && !is_system_metadata(name.as_encoded_bytes())
            && !targets.contains(entry.path())
    };
    let entries = journal.directories.iter().flat_map(WalkDir::new).flatten();
    Ok(entries.filter(is_unlisted).map(walkdir::DirEntry::into_path).collect())
}

/// The batch of `moves` that an undo takes: the latest, skipping those in which every file is blocked.
pub fn select_last_batch(moves: &[Move]) -> Vec<Move> {
    let last = moves.iter().rfind(|entry| !entry.is_blocked).or(moves.last());
    moves.iter().filter(|entry| last.is_some_and(|last| last.batch == entry.batch)).cloned().collect()
}
