//! The tables `journal` and `set_aside_directories`.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, params};

use super::sql::{decode_path, encode_path, execute, get_path, get_path_range, query_rows};
use crate::library::error::Result;
use crate::library::folder::Folder;

/// One move of a file, with absolute paths.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JournalEntry {
    pub batch: i64,
    /// In seconds since 1970. Format 1 did not record it.
    pub time: Option<i64>,
    pub source: PathBuf,
    pub target: PathBuf,
    /// Whether an attempt to undo it has been reported as failed.
    pub undo_failed: bool,
}

/// All entries, oldest first.
pub fn list_entries(connection: &Connection) -> Result<Vec<JournalEntry>> {
    let query = "SELECT batch, folders.path, source, target, undo_failed, time
                 FROM journal LEFT JOIN folders ON folders.id = folder ORDER BY batch, journal.id";
    query_rows(connection, query, [], |row| {
        let root = row.get_ref(1)?.as_blob_or_null()?.map(decode_path).unwrap_or_default();
        Ok(JournalEntry {
            batch: row.get(0)?,
            time: row.get(5)?,
            source: root.join(get_path(row, 2)?),
            target: root.join(get_path(row, 3)?),
            undo_failed: row.get(4)?,
        })
    })
}

/// The id and path of the one of `folders` that contains `target`, or neither.
fn find_root<'a>(folders: &'a [Folder], target: &Path) -> (Option<i64>, &'a Path) {
    let folder = folders.iter().find(|folder| target.starts_with(&folder.path));
    (folder.map(|folder| folder.id), folder.map_or(Path::new(""), |folder| &folder.path))
}

fn encode_relative_path(path: &Path, root: &Path) -> Vec<u8> {
    encode_path(path.strip_prefix(root).unwrap_or(path))
}

/// Stores `entry` relative to the one of `folders` that contains it. It replaces an entry with the same target.
pub fn insert_entry(connection: &Connection, folders: &[Folder], entry: &JournalEntry) -> Result<()> {
    let (folder_id, root) = find_root(folders, &entry.target);
    let source = encode_relative_path(&entry.source, root);
    let target = encode_relative_path(&entry.target, root);
    let statement =
        "INSERT OR REPLACE INTO journal (batch, folder, source, target, undo_failed, time) VALUES (?, ?, ?, ?, ?, ?)";
    execute(connection, statement, params![entry.batch, folder_id, source, target, entry.undo_failed, entry.time])
}

/// Deletes the entry whose target is `target`.
pub fn delete_entry(connection: &Connection, folders: &[Folder], target: &Path) -> Result<()> {
    let (folder_id, root) = find_root(folders, target);
    let statement = "DELETE FROM journal WHERE ifnull(folder, 0) = ifnull(?, 0) AND target = ?";
    execute(connection, statement, params![folder_id, encode_relative_path(target, root)])
}

/// Makes the entries of a folder absolute, so that they outlive it.
pub(super) fn detach_entries(connection: &Connection, folder_id: i64) -> Result<()> {
    let statement = "UPDATE OR REPLACE journal SET folder = NULL,
                         source = CAST(rtrim(path, '/') || '/' || source AS BLOB),
                         target = CAST(rtrim(path, '/') || '/' || target AS BLOB)
                     FROM folders WHERE folders.id = ?1 AND folder = ?1";
    execute(connection, statement, [folder_id])
}

/// Makes the absolute entries below `path` relative to the folder `folder_id`, which is at that path.
pub(super) fn attach_entries(connection: &Connection, folder_id: i64, path: &Path) -> Result<()> {
    let (start, end) = get_path_range(path);
    let statement = "UPDATE OR REPLACE journal SET folder = ?1,
                         source = substr(source, length(?2) + 1), target = substr(target, length(?2) + 1)
                     WHERE folder IS NULL AND source >= ?2 AND source < ?3 AND target >= ?2 AND target < ?3";
    execute(connection, statement, params![folder_id, start, end])
}

/// The set-aside directories that the last scan of a folder found, relative to it and sorted.
pub fn list_set_aside_directories(connection: &Connection, folder_id: i64) -> Result<Vec<PathBuf>> {
    let query = "SELECT path FROM set_aside_directories WHERE folder = ?";
    let mut paths = query_rows(connection, query, [folder_id], |row| get_path(row, 0))?;
    paths.sort();
    Ok(paths)
}

pub fn replace_set_aside_directories(connection: &Connection, folder_id: i64, paths: &[PathBuf]) -> Result<()> {
    execute(connection, "DELETE FROM set_aside_directories WHERE folder = ?", [folder_id])?;
    let statement = "INSERT INTO set_aside_directories VALUES (?, ?)";
    paths.iter().try_for_each(|path| execute(connection, statement, params![folder_id, encode_path(path)]))
}
