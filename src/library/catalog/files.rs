//! The tables `files`, `companions` and `problems`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, Row, params};

use super::sql::{encode_path, execute, get_path, get_path_range, query_count, query_rows, query_value};
use crate::library::error::Result;
use crate::library::model::Problem;
use crate::mesh::{FileStamp, Hash, Source};

/// The reader version of a file that the next scan must read again.
pub const READ_AGAIN: u32 = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub(super) i64);

/// What the catalogue knows of a file without its content.
#[derive(Clone, Debug)]
pub struct KnownFile {
    pub id: FileId,
    /// Encoded, and relative to its folder.
    pub path: Vec<u8>,
    pub stamp: FileStamp,
    pub reader_version: u32,
    pub offline: bool,
}

/// A companion of a file, or a path at which a missing one was looked for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CompanionRow {
    /// Relative to the file's directory, or absolute.
    pub path: PathBuf,
    /// The default if it is missing or absolute.
    pub stamp: FileStamp,
    pub is_geometry: bool,
}

/// The state of a file whose content was read.
#[derive(Clone, Debug)]
pub struct FileContent {
    pub stamp: FileStamp,
    pub hash: Hash,
    pub companions: Vec<CompanionRow>,
}

/// Reads a stamp from the columns `bytes`, `modified` and `changed`, which start at `column`.
pub(super) fn get_stamp(row: &Row, column: usize) -> rusqlite::Result<FileStamp> {
    Ok(FileStamp { bytes: row.get(column)?, modified: row.get(column + 1)?, changed: row.get(column + 2)? })
}

/// The files of a folder, ordered by their encoded paths.
pub fn list_files(connection: &Connection, folder_id: i64) -> Result<Vec<KnownFile>> {
    let query = "SELECT id, path, bytes, modified, changed, reader_version, offline FROM files
                 WHERE folder = ? ORDER BY path";
    query_rows(connection, query, [folder_id], |row| {
        Ok(KnownFile {
            id: FileId(row.get(0)?),
            path: row.get(1)?,
            stamp: get_stamp(row, 2)?,
            reader_version: row.get(5)?,
            offline: row.get(6)?,
        })
    })
}

/// Up to `count` pseudo-random paths of a folder's files that are not within one of its mounts.
pub fn sample_paths(connection: &Connection, folder_id: i64, count: u32) -> Result<Vec<PathBuf>> {
    let query = "SELECT path FROM files WHERE folder = ?1 AND NOT EXISTS (
                     SELECT 1 FROM mounts WHERE mounts.folder = ?1
                     AND substr(files.path, 1, length(mounts.path) + 1) = CAST(mounts.path || '/' AS BLOB))
                 ORDER BY hash LIMIT ?2";
    query_rows(connection, query, params![folder_id, count], |row| get_path(row, 0))
}

/// The hash of a file's bytes, if they could be read.
pub fn get_hash(connection: &Connection, file: FileId) -> Result<Option<Hash>> {
    Ok(query_value(connection, "SELECT hash FROM files WHERE id = ?", [file.0])?.flatten())
}

/// The assumed unit of the file at `relative_path`, if it has another than its folder.
pub fn get_assumed_unit(connection: &Connection, folder_id: i64, relative_path: &Path) -> Result<Option<f64>> {
    let query = "SELECT assumed_unit FROM files WHERE folder = ? AND path = ?";
    Ok(query_value(connection, query, params![folder_id, encode_path(relative_path)])?.flatten())
}

/// Whether a folder has a file below `relative_directory`.
pub fn has_files_below(connection: &Connection, folder_id: i64, relative_directory: &Path) -> Result<bool> {
    let (start, end) = get_path_range(relative_directory);
    let query = "SELECT 1 FROM files WHERE folder = ? AND path >= ? AND path < ?";
    Ok(query_count(connection, query, params![folder_id, start, end])? > 0)
}

/// The companion rows of the files of a folder. Files without any are left out.
pub fn list_companions(connection: &Connection, folder_id: i64) -> Result<HashMap<FileId, Vec<CompanionRow>>> {
    let query = "SELECT file, companions.path, companions.bytes, companions.modified, companions.changed, is_geometry
                 FROM companions CROSS JOIN files ON files.id = file WHERE folder = ?";
    let mut companions = HashMap::<FileId, Vec<CompanionRow>>::new();
    query_rows(connection, query, [folder_id], |row| {
        let companion = CompanionRow { path: get_path(row, 1)?, stamp: get_stamp(row, 2)?, is_geometry: row.get(5)? };
        companions.entry(FileId(row.get(0)?)).or_default().push(companion);
        Ok(())
    })?;
    Ok(companions)
}

/// The distinct paths of all companion rows.
pub fn list_companion_paths(connection: &Connection) -> Result<Vec<PathBuf>> {
    query_rows(connection, "SELECT DISTINCT path FROM companions", [], |row| get_path(row, 0))
}

/// The path of each file that has a geometry companion, with that companion's row path.
pub fn list_geometry_references(connection: &Connection) -> Result<Vec<(PathBuf, PathBuf)>> {
    let query = "SELECT folders.path, files.path, companions.path FROM companions
                 CROSS JOIN files ON files.id = file JOIN folders ON folders.id = folder WHERE is_geometry";
    query_rows(connection, query, [], |row| Ok((get_path(row, 0)?.join(get_path(row, 1)?), get_path(row, 2)?)))
}

/// Adds a file unless it is known, and sets its reader version. Its assumed unit is that of its subdirectory.
pub fn upsert_file(
    connection: &Connection,
    folder_id: i64,
    relative_path: &Path,
    reader_version: u32,
) -> Result<FileId> {
    let statement = "INSERT INTO files (folder, path, bytes, modified, reader_version, assumed_unit)
                     VALUES (?1, ?2, 0, 0, ?3, (
                         SELECT assumed_unit FROM subdirectories WHERE folder = ?1 AND assumed_unit NOT NULL
                         AND substr(?2, 1, length(path) + 1) = CAST(path || '/' AS BLOB) ORDER BY path DESC))
                     ON CONFLICT DO UPDATE SET reader_version = ?3 RETURNING id";
    let id = query_value(connection, statement, params![folder_id, encode_path(relative_path), reader_version])?;
    Ok(FileId(id.expect("an upsert returns its row")))
}

/// Stores the stamp, hash and companions of `file`.
pub fn update_content(connection: &Connection, file: FileId, content: &FileContent) -> Result<()> {
    let FileStamp { bytes, modified, changed } = content.stamp;
    let statement = "UPDATE files SET bytes = ?, modified = ?, changed = ?, hash = ? WHERE id = ?";
    execute(connection, statement, params![bytes, modified, changed, content.hash, file.0])?;
    execute(connection, "DELETE FROM companions WHERE file = ?", [file.0])?;
    for CompanionRow { path, stamp, is_geometry } in &content.companions {
        let statement =
            "INSERT INTO companions (file, path, bytes, modified, changed, is_geometry) VALUES (?, ?, ?, ?, ?, ?)";
        let values = params![file.0, encode_path(path), stamp.bytes, stamp.modified, stamp.changed, is_geometry];
        execute(connection, statement, values)?;
    }
    execute(connection, "UPDATE models SET companion_digest = NULL WHERE file = ? AND member IS NULL", [file.0])
}

pub fn update_reader_version(connection: &Connection, file: FileId, reader_version: u32) -> Result<()> {
    execute(connection, "UPDATE files SET reader_version = ? WHERE id = ?", params![reader_version, file.0])
}

pub fn update_offline(connection: &Connection, file: FileId, offline: bool) -> Result<()> {
    execute(connection, "UPDATE files SET offline = ? WHERE id = ?", params![offline, file.0])
}

pub fn delete_file(connection: &Connection, file: FileId) -> Result<()> {
    execute(connection, "DELETE FROM files WHERE id = ?", [file.0])
}

pub fn replace_problems(connection: &Connection, file: FileId, problems: &[Problem]) -> Result<()> {
    execute(connection, "DELETE FROM problems WHERE file = ?", [file.0])?;
    problems.iter().try_for_each(|problem| {
        execute(
            connection,
            "INSERT INTO problems VALUES (?, ?, ?)",
            params![file.0, problem.source.member, problem.cause],
        )
    })
}

/// All problems, ordered by path.
pub fn list_problems(connection: &Connection) -> Result<Vec<Problem>> {
    let query = "SELECT folders.path, files.path, member, cause FROM problems
                 JOIN files ON files.id = problems.file JOIN folders ON folders.id = files.folder ORDER BY 1, 2, 3";
    query_rows(connection, query, [], |row| {
        let source = Source { path: get_path(row, 0)?.join(get_path(row, 1)?), member: row.get(2)?, object: None };
        Ok(Problem { source, cause: row.get(3)? })
    })
}

pub fn count_problems(connection: &Connection) -> Result<usize> {
    query_count(connection, "SELECT count(*) FROM problems", [])
}
