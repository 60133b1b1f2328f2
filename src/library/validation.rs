//! Decides whether a file and its companions are still as the catalogue has them, without parsing it.

use std::path::Path;

use rusqlite::Connection;

use super::catalog::files::{self, CompanionRow, FileContent, FileId};
use super::error::Result;
use crate::logging::ResultExt;
use crate::mesh::io::companions::{Companion, DirectoryListings};
use crate::mesh::io::references::Role;
use crate::mesh::{FileStamp, Hash, ModelFile};

/// What the stamps of a file and its companions show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freshness {
    Current,
    /// Its models are current if its hash is: only its inode, its materials or its textures have changed.
    NeedsVerification,
    Modified,
}

/// Compares the `stored` stamp and the `companions` of the file at `path` with its `current` stamp and the disk.
pub fn check_freshness(path: &Path, stored: FileStamp, current: FileStamp, companions: &[CompanionRow]) -> Freshness {
    if !stored.has_same_size_and_mtime(&current) {
        return Freshness::Modified;
    }
    let mut freshness = if stored == current { Freshness::Current } else { Freshness::NeedsVerification };
    for companion in companions {
        let stamp = read_companion_stamp(path, &companion.path);
        // Format 1 recorded no change time.
        let may_be_unchanged = companion.stamp.changed == 0 && companion.stamp.has_same_size_and_mtime(&stamp);
        if stamp == companion.stamp {
            continue;
        } else if companion.is_geometry && !may_be_unchanged {
            return Freshness::Modified;
        }
        freshness = Freshness::NeedsVerification;
    }
    freshness
}

/// The stamp of the companion `path` of the file `model_path`. An absolute path is never accessed.
pub fn read_companion_stamp(model_path: &Path, path: &Path) -> FileStamp {
    let metadata = path.is_relative().then(|| model_path.with_file_name(path).metadata().ok()).flatten();
    metadata.filter(|metadata| metadata.is_file()).map_or_default(|metadata| FileStamp::from_metadata(&metadata))
}

/// The rows for the `companions` of the file `model_path`, with their present stamps.
pub fn build_companion_rows(model_path: &Path, companions: &[Companion]) -> Vec<CompanionRow> {
    let mut rows = Vec::new();
    for companion in companions {
        for path in companion.skipped_candidates.iter().chain(&companion.path) {
            let stamp = read_companion_stamp(model_path, path);
            rows.push(CompanionRow { path: path.clone(), stamp, is_geometry: companion.role == Role::Geometry });
        }
    }
    rows
}

/// The present state of the file at `path`, if it can be read and has `expected_hash`.
pub fn verify_file(path: &Path, expected_hash: Hash, listings: &DirectoryListings) -> Option<FileContent> {
    let stamp = FileStamp::read(path).ok_or_log(path)?;
    let (hash, references) = ModelFile::read_hash_and_references(path).ok_or_log(path)?;
    let companions = build_companion_rows(path, &listings.find_companions(path, references));
    (hash == expected_hash && FileStamp::read(path).ok_or_log(path)? == stamp).then_some(FileContent {
        stamp,
        hash,
        companions,
    })
}

/// Stores the result of [`verify_file`], unless another process has stored other content since.
pub fn store_verified(connection: &Connection, file: FileId, content: &FileContent) -> Result<()> {
    if files::get_hash(connection, file)? == Some(content.hash) {
        files::update_content(connection, file, content)?;
    }
    Ok(())
}
