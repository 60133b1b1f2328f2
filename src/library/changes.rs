//! Compares a folder on disk with the catalogue.

use std::io;
use std::path::{Path, PathBuf};

use rusqlite::Connection;

use super::catalog::files::{self, FileId};
use super::catalog::mounts::{self, Mount};
use super::catalog::{decode_path, encode_path, folders, journal};
use super::error::Result;
use super::file_system::{DirectoryIdentity, MountId};
use super::folder::Folder;
use super::handle::Library;
use super::io_watchdog::Heartbeat;
use super::offline::{FolderListing, OfflineDetector};
use super::validation::{Freshness, check_freshness};
use crate::jobs::Job;
use crate::mesh::ModelFile;
use crate::mesh::io::discovery::{Discovered, walk_directory};

/// Which files a scan reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScanMode {
    /// Those that are new or modified, or were read by an earlier reader.
    Incremental,
    Full,
}

/// A file that a scan must open.
pub struct PendingFile {
    pub path: PathBuf,
    /// Set if the file need not be parsed when it still has the hash of this row.
    pub verify_against: Option<FileId>,
}

/// The differences between an online folder and the catalogue.
#[derive(Default)]
pub struct Changes {
    pub unchanged_count: usize,
    /// Sorted by path.
    pub pending: Vec<PendingFile>,
    pub deleted: Vec<FileId>,
    pub unreadable: Vec<(PathBuf, io::Error)>,
    pub state: FolderState,
}

/// What has changed about a folder apart from the content of its files. `None` means unchanged.
#[derive(Default)]
pub struct FolderState {
    identity: Option<DirectoryIdentity>,
    mounts: Option<Vec<Mount>>,
    set_aside_directories: Option<Vec<PathBuf>>,
    /// The files whose offline flag has changed, with its new value.
    offline_flags: Vec<(FileId, bool)>,
}

impl FolderState {
    pub fn store(&self, connection: &Connection, folder: &Folder) -> Result<()> {
        if !folders::is_current(connection, folder)? {
            return Ok(());
        }
        folders::update_offline(connection, folder.id, false)?;
        if let Some(identity) = &self.identity {
            mounts::update_folder_identity(connection, folder.id, identity)?;
        }
        if let Some(mounts) = &self.mounts {
            mounts::replace_mounts(connection, folder.id, mounts)?;
        }
        if let Some(paths) = &self.set_aside_directories {
            journal::replace_set_aside_directories(connection, folder.id, paths)?;
        }
        self.offline_flags.iter().try_for_each(|&(file, offline)| files::update_offline(connection, file, offline))
    }
}

/// The result of traversing a folder. Directories are relative to it.
struct Traversal {
    listing: FolderListing,
    mount_paths: Vec<PathBuf>,
    set_aside_directories: Vec<PathBuf>,
    unreadable: Vec<(PathBuf, io::Error)>,
}

fn traverse_folder(
    folder: &Folder,
    known: Vec<files::KnownFile>,
    is_excluded: impl Fn(&Path) -> bool,
    job: &Job,
) -> Result<Traversal> {
    let listing = FolderListing { found: vec![None; known.len()], known, new_files: Vec::new() };
    let mut traversal =
        Traversal { listing, mount_paths: Vec::new(), set_aside_directories: Vec::new(), unreadable: Vec::new() };
    // The mount of the directory at each depth of the current path.
    let mut mount_ids = vec![MountId::read(&folder.path).ok()];
    for discovered in walk_directory(&folder.path, is_excluded) {
        job.check()?;
        match discovered {
            Discovered::File(path, stamp) => {
                let encoded = encode_path(folder.get_relative_path(&path));
                match traversal.listing.known.binary_search_by(|file| file.path.cmp(&encoded)) {
                    Ok(index) => traversal.listing.found[index] = Some(stamp),
                    Err(_) => traversal.listing.new_files.push((path, stamp)),
                }
            }
            Discovered::Directory { path, depth, is_symlink } => {
                let mount_id = MountId::read(&path).ok();
                mount_ids.truncate(depth);
                if is_symlink || mount_ids.last() != Some(&mount_id) {
                    traversal.mount_paths.push(folder.get_relative_path(&path).into());
                }
                mount_ids.push(mount_id);
            }
            Discovered::SetAsideDirectory(path) => {
                traversal.set_aside_directories.push(folder.get_relative_path(&path).into())
            }
            Discovered::Unreadable(path, error) => traversal.unreadable.push((path, error)),
        }
    }
    traversal.set_aside_directories.sort();
    Ok(traversal)
}

/// Compares `folder` with the catalogue of `library`. `None` means that the folder is offline.
pub fn detect_changes(
    library: &Library,
    folder: &Folder,
    mode: ScanMode,
    heartbeat: &Heartbeat,
    job: &Job,
) -> Result<Option<Changes>> {
    if !folder.path.is_dir() {
        return Ok(None);
    }
    let catalog = library.get_catalog();
    let known = catalog.read(|connection| files::list_files(connection, folder.id))?;
    heartbeat.beat();
    let companions = catalog.read(|connection| files::list_companions(connection, folder.id))?;
    let previous_identity = catalog.read(|connection| mounts::get_folder_identity(connection, folder.id))?;
    let previous_mounts = catalog.read(|connection| mounts::list_mounts(connection, folder.id))?;
    let previous_set_aside = catalog.read(|connection| journal::list_set_aside_directories(connection, folder.id))?;

    let exclusions = folder.build_exclusions()?;
    let own_directory = library.get_own_directory(&folder.path);
    let is_excluded = |path: &Path| {
        heartbeat.beat();
        own_directory.as_deref() == Some(path) || exclusions.is_excluded(path)
    };
    let Traversal { listing, mount_paths, set_aside_directories, mut unreadable } =
        traverse_folder(folder, known, is_excluded, job)?;

    // After the traversal, so that a disk that was unplugged during it is offline.
    let detector =
        OfflineDetector { catalog, root: &folder.path, listing: &listing, mounts: &previous_mounts, heartbeat };
    let Some(identity) = detector.check_directory(Path::new(""), previous_identity.as_ref())? else { return Ok(None) };
    let mounts = detector.update_mounts(mount_paths, is_excluded)?;
    let offline_directories: Vec<PathBuf> =
        mounts.iter().filter(|mount| mount.offline).map(|mount| folder.path.join(&mount.path)).collect();
    let is_in_offline_directory = |path: &Path| {
        !offline_directories.is_empty()
            && path.ancestors().any(|ancestor| {
                offline_directories.binary_search_by(|directory| directory.as_path().cmp(ancestor)).is_ok()
            })
    };
    unreadable.retain(|(path, _)| !is_in_offline_directory(path));

    // Files at or below an offline or unreadable path are not known to be deleted.
    let mut is_offline = vec![false; listing.known.len()];
    for path in offline_directories.iter().chain(unreadable.iter().map(|(path, _)| path)) {
        let relative_path = folder.get_relative_path(path);
        is_offline[listing.get_range(relative_path)].fill(true);
        let encoded = encode_path(relative_path);
        if let Ok(index) = listing.known.binary_search_by(|file| file.path.cmp(&encoded)) {
            is_offline[index] = true;
        }
    }

    let mut changes = Changes { unreadable, ..Changes::default() };
    for ((file, found), offline) in listing.known.iter().zip(&listing.found).zip(is_offline) {
        heartbeat.beat();
        if file.offline != offline {
            changes.state.offline_flags.push((file.id, offline));
        }
        let stamp = match found {
            _ if offline => continue,
            Some(stamp) => *stamp,
            None => {
                changes.deleted.push(file.id);
                continue;
            }
        };
        let path = folder.path.join(decode_path(&file.path));
        let freshness = if mode == ScanMode::Full || file.reader_version < ModelFile::get_reader_version(&path) {
            Freshness::Modified
        } else {
            check_freshness(&path, file.stamp, stamp, companions.get(&file.id).map_or(&[], Vec::as_slice))
        };
        match freshness {
            Freshness::Current => changes.unchanged_count += 1,
            Freshness::NeedsVerification => changes.pending.push(PendingFile { path, verify_against: Some(file.id) }),
            Freshness::Modified => changes.pending.push(PendingFile { path, verify_against: None }),
        }
    }
    let new_files = listing.new_files.into_iter().filter(|(path, _)| !is_in_offline_directory(path));
    changes.pending.extend(new_files.map(|(path, _)| PendingFile { path, verify_against: None }));
    changes.pending.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));

    changes.state.identity = Some(identity).filter(|identity| Some(identity) != previous_identity.as_ref());
    changes.state.mounts = Some(mounts).filter(|mounts| *mounts != previous_mounts);
    changes.state.set_aside_directories = Some(set_aside_directories).filter(|paths| *paths != previous_set_aside);
    Ok(Some(changes))
}
