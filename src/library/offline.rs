//! Decides whether a folder, or a mount within it, is the directory that was indexed or is offline.
//!
//! Files that are missing from an online directory are dropped from the catalogue, so a directory is online
//! only on evidence: it has the recorded identity, or it holds the recorded files.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::catalog::files::{self, KnownFile};
use super::catalog::mounts::Mount;
use super::catalog::{Catalog, decode_path, get_path_range};
use super::error::Result;
use super::file_system::{DirectoryIdentity, IdentityMatch};
use super::io_watchdog::Heartbeat;
use crate::logging::ResultExt;
use crate::mesh::io::file::hash_file;
use crate::mesh::io::ignored::is_system_metadata;
use crate::mesh::{FileStamp, SET_ASIDE_DIRECTORY};

/// How many files are compared by hash when a directory has another identity.
const SAMPLE_SIZE: usize = 24;
/// How many new files of the same size are hashed in search of a file that has been renamed.
const MAX_RENAME_CANDIDATES: usize = 4;

/// The files of a folder in the catalogue and on disk.
pub struct FolderListing {
    /// Sorted by path.
    pub known: Vec<KnownFile>,
    /// The present stamp of each of `known`, if it was found.
    pub found: Vec<Option<FileStamp>>,
    /// The files that the catalogue does not have, with absolute paths.
    pub new_files: Vec<(PathBuf, FileStamp)>,
}

impl FolderListing {
    /// The indices of the known files below `relative_directory`.
    pub fn get_range(&self, relative_directory: &Path) -> Range<usize> {
        let (start, end) = get_path_range(relative_directory);
        self.known.partition_point(|file| file.path < start)..self.known.partition_point(|file| file.path < end)
    }
}

/// Whether `directory` is empty but for entries that systems create in a mount point, such as `.DS_Store`.
fn is_effectively_empty(directory: &Path) -> bool {
    let is_metadata = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_encoded_bytes();
        is_system_metadata(&name) || name.starts_with(b".Trash") || name.eq_ignore_ascii_case(b"$RECYCLE.BIN")
    };
    std::fs::read_dir(directory).is_ok_and(|entries| entries.flatten().all(is_metadata))
}

/// The evidence that a known file is present in a directory of another identity.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Evidence {
    Missing = 0,
    SamePath = 1,
    SameContent = 2,
}

/// Checks the directories of the folder at `root`.
pub struct OfflineDetector<'a> {
    pub catalog: &'a Catalog,
    pub root: &'a Path,
    pub listing: &'a FolderListing,
    /// The recorded mounts, sorted by path.
    pub mounts: &'a [Mount],
    pub heartbeat: &'a Heartbeat,
}

impl OfflineDetector<'_> {
    /// The identity of `relative_directory`, or `None` if it is offline. `previous` is its recorded identity.
    pub fn check_directory(
        &self,
        relative_directory: &Path,
        previous: Option<&DirectoryIdentity>,
    ) -> Result<Option<DirectoryIdentity>> {
        self.heartbeat.beat();
        let directory = self.root.join(relative_directory);
        let Some((identity, relation)) = DirectoryIdentity::read(&directory, previous).ok_or_log(&directory) else {
            return Ok(None);
        };
        // Files on a mount within the directory are no evidence, unless it has no others.
        let range = self.listing.get_range(relative_directory);
        let mut is_own = vec![true; range.len()];
        let following = &self.mounts[self.mounts.partition_point(|mount| mount.path.as_path() <= relative_directory)..];
        for mount in following.iter().take_while(|mount| mount.path.starts_with(relative_directory)) {
            let nested = self.listing.get_range(&mount.path);
            is_own[nested.start - range.start..nested.end - range.start].fill(false);
        }
        let mut indices: Vec<usize> = range.clone().filter(|index| is_own[index - range.start]).collect();
        if indices.is_empty() && !matches!(relation, IdentityMatch::Same | IdentityMatch::Unknown) {
            indices = range.collect();
        }
        if !directory.is_dir() || !indices.is_empty() && is_effectively_empty(&directory) {
            return Ok(None);
        } else if indices.is_empty() {
            return Ok(Some(identity));
        }
        let found_count = indices.iter().filter(|&&index| self.listing.found[index].is_some()).count();
        let is_online = match relation {
            IdentityMatch::Same => true,
            IdentityMatch::Unknown => {
                found_count > 0 || self.sample_evidence(&directory, &indices)?.contains(&Evidence::SameContent)
            }
            // A restored or re-created directory, in which some files may have been edited or deleted.
            IdentityMatch::OtherDirectory => {
                let evidence = self.sample_evidence(&directory, &indices)?;
                evidence.iter().map(|&evidence| evidence as usize).sum::<usize>() > evidence.len()
            }
            // Only a complete copy replaces a disk, so that a partial backup drops no model.
            IdentityMatch::OtherVolume => {
                found_count == indices.len()
                    && self
                        .sample_evidence(&directory, &indices)?
                        .iter()
                        .all(|&evidence| evidence == Evidence::SameContent)
            }
        };
        Ok(is_online.then_some(identity))
    }

    /// Looks for a sample of the known files at `indices` in `directory`.
    fn sample_evidence(&self, directory: &Path, indices: &[usize]) -> Result<Vec<Evidence>> {
        let mut new_files_by_size = HashMap::<i64, Vec<&Path>>::new();
        for (path, stamp) in self.listing.new_files.iter().filter(|(path, _)| path.starts_with(directory)) {
            new_files_by_size.entry(stamp.bytes).or_default().push(path);
        }
        let mut sample = Vec::new();
        for &index in indices.iter().step_by(indices.len().div_ceil(SAMPLE_SIZE)) {
            let file = &self.listing.known[index];
            let path = self.root.join(decode_path(&file.path));
            let expected_hash = self.catalog.read(|connection| files::get_hash(connection, file.id))?;
            let has_content = |path: &Path| hash_file(path, || self.heartbeat.beat()).ok_or_log(path) == expected_hash;
            let is_set_aside = || {
                let target = directory.join(SET_ASIDE_DIRECTORY).join(path.strip_prefix(directory).unwrap_or(&path));
                expected_hash.is_some() && has_content(&target)
            };
            sample.push(match self.listing.found[index] {
                // A file that was too large or unreadable has no hash to compare.
                Some(_) if expected_hash.is_none_or(|hash| hash == [0; 32]) => Evidence::SameContent,
                Some(stamp) if stamp.bytes == file.stamp.bytes && has_content(&path) => Evidence::SameContent,
                Some(_) => Evidence::SamePath,
                None if is_set_aside() => Evidence::SameContent,
                None => {
                    let mut candidates = new_files_by_size.get(&file.stamp.bytes).cloned().unwrap_or_default();
                    candidates.sort_by_key(|candidate| candidate.file_name() != path.file_name());
                    let is_renamed =
                        expected_hash.is_some() && candidates.into_iter().take(MAX_RENAME_CANDIDATES).any(has_content);
                    if is_renamed { Evidence::SameContent } else { Evidence::Missing }
                }
            });
        }
        Ok(sample)
    }

    /// The mounts of the folder now, sorted by path. `discovered` are the mount points and directory links
    /// that the traversal found.
    pub fn update_mounts(&self, discovered: Vec<PathBuf>, is_excluded: impl Fn(&Path) -> bool) -> Result<Vec<Mount>> {
        let mut candidates = BTreeMap::<PathBuf, (Option<&Mount>, bool)>::new();
        candidates.extend(self.mounts.iter().map(|mount| (mount.path.clone(), (Some(mount), false))));
        for path in discovered {
            candidates.entry(path).or_default().1 = true;
        }
        let mut mounts = BTreeMap::<PathBuf, Mount>::new();
        for (path, (previous, is_discovered)) in candidates {
            let absolute_path = self.root.join(&path);
            let parent_mount = path.ancestors().skip(1).find_map(|ancestor| mounts.get(ancestor));
            if parent_mount.is_some_and(|parent| parent.offline) {
                mounts.extend(previous.map(|mount| (path, Mount { offline: true, ..mount.clone() })));
                continue;
            } else if absolute_path.ancestors().take_while(|ancestor| *ancestor != self.root).any(&is_excluded) {
                continue;
            }
            let link_target = std::fs::read_link(&absolute_path).ok();
            // A link that was deleted or retargeted no longer stands for its volume. Nor does a directory that
            // was migrated from format 1, once the actual mount around it is online.
            let previous = previous.filter(|mount| match &mount.link_target {
                Some(_) => mount.link_target == link_target,
                None => mount.identity.is_some() || parent_mount.is_none(),
            });
            let identity = match previous {
                Some(previous) => self.check_directory(&path, previous.identity.as_ref())?,
                None => DirectoryIdentity::read(&absolute_path, None)
                    .ok_or_log(&absolute_path)
                    .map(|(identity, _)| identity),
            };
            let mount = match (identity, previous) {
                (Some(identity), _) if is_discovered => {
                    Mount { path: path.clone(), link_target, identity: Some(identity), offline: false }
                }
                (None, Some(previous)) if !self.listing.get_range(&path).is_empty() => {
                    Mount { link_target, offline: true, ..previous.clone() }
                }
                // It is an ordinary directory of its parent now, or has nothing to keep.
                _ => continue,
            };
            mounts.insert(path, mount);
        }
        Ok(mounts.into_values().collect())
    }
}
