//! The tables `folders` and `subdirectories`.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, Row, params};

use super::sql::{encode_path, execute, get_path, get_path_range, query_count, query_rows};
use super::{journal, mounts};
use crate::library::error::Result;
use crate::library::folder::{Folder, Subdirectory};

fn get_patterns(row: &Row, column: usize) -> rusqlite::Result<Vec<String>> {
    Ok(row.get_ref(column)?.as_str()?.lines().map(Into::into).collect())
}

fn encode_patterns(patterns: &[String]) -> String {
    patterns.iter().map(|pattern| format!("{pattern}\n")).collect()
}

/// All folders, ordered by path.
pub fn list_folders(connection: &Connection) -> Result<Vec<Folder>> {
    let query = "SELECT id, path, offline, assumed_unit, exclude_patterns FROM folders ORDER BY path";
    let mut folders = query_rows(connection, query, [], |row| {
        Ok(Folder {
            id: row.get(0)?,
            path: get_path(row, 1)?,
            offline: row.get(2)?,
            unit: row.get(3)?,
            excluded: get_patterns(row, 4)?,
            subdirectories: Vec::new(),
            offline_directories: Vec::new(),
        })
    })?;
    for folder in &mut folders {
        let query = "SELECT path, assumed_unit, exclude_patterns FROM subdirectories WHERE folder = ? ORDER BY path";
        folder.subdirectories = query_rows(connection, query, [folder.id], |row| {
            let path = folder.path.join(get_path(row, 0)?);
            Ok(Subdirectory { path, unit: row.get(1)?, excluded: get_patterns(row, 2)? })
        })?;
        let query = "SELECT path FROM mounts WHERE folder = ? AND offline";
        let mut paths: Vec<PathBuf> = query_rows(connection, query, [folder.id], |row| get_path(row, 0))?;
        paths.sort();
        paths.dedup_by(|inner, outer| inner.starts_with(outer));
        folder.offline_directories = paths.into_iter().map(|path| folder.path.join(path)).collect();
    }
    Ok(folders)
}

/// Whether `folder` is still in the catalogue at the same path. Another process may have changed that.
pub fn is_current(connection: &Connection, folder: &Folder) -> Result<bool> {
    let query = "SELECT count(*) FROM folders WHERE id = ? AND path = ?";
    Ok(query_count(connection, query, params![folder.id, encode_path(&folder.path)])? > 0)
}

/// Adds a folder at `path` and merges the `inner_folders` into it. Returns its id.
pub fn insert_folder(connection: &Connection, path: &Path, inner_folders: &[Folder]) -> Result<i64> {
    execute(connection, "INSERT INTO folders (path) VALUES (?)", [encode_path(path)])?;
    let id = connection.last_insert_rowid();
    for inner in inner_folders {
        let relative_path = inner.path.strip_prefix(path).expect("the caller passes only folders below the path");
        merge_folder(connection, inner, id, relative_path)?;
    }
    journal::attach_entries(connection, id, path)?;
    Ok(id)
}

/// Makes `inner` the subdirectory `relative_path` of the folder `outer_id`, with its settings and offline state.
fn merge_folder(connection: &Connection, inner: &Folder, outer_id: i64, relative_path: &Path) -> Result<()> {
    let unit = (inner.unit != 1.0).then_some(inner.unit);
    let statement = "UPDATE files SET assumed_unit = ifnull(assumed_unit, ?), offline = offline OR ? WHERE folder = ?";
    execute(connection, statement, params![unit, inner.offline, inner.id])?;
    for table in ["files", "subdirectories", "mounts", "set_aside_directories"] {
        let statement =
            format!("UPDATE {table} SET folder = ?, path = CAST(? || '/' || path AS BLOB) WHERE folder = ?");
        execute(connection, &statement, params![outer_id, encode_path(relative_path), inner.id])?;
    }
    mounts::convert_folder_to_mount(connection, inner.id, outer_id, relative_path)?;
    write_subdirectory_row(connection, outer_id, relative_path, unit, &inner.excluded)?;
    delete_folder(connection, inner)
}

/// Deletes `folder` with its files. Its journal entries stay.
pub fn delete_folder(connection: &Connection, folder: &Folder) -> Result<()> {
    journal::detach_entries(connection, folder.id)?;
    execute(connection, "DELETE FROM folders WHERE id = ?", [folder.id])
}

pub fn update_path(connection: &Connection, folder_id: i64, path: &Path) -> Result<()> {
    execute(connection, "UPDATE folders SET path = ? WHERE id = ?", params![encode_path(path), folder_id])?;
    journal::attach_entries(connection, folder_id, path)
}

pub fn update_offline(connection: &Connection, folder_id: i64, offline: bool) -> Result<()> {
    execute(connection, "UPDATE folders SET offline = ? WHERE id = ?", params![offline, folder_id])
}

/// Stores the unit and the exclude patterns of `folder` itself.
pub fn update_settings(connection: &Connection, folder: &Folder) -> Result<()> {
    let statement = "UPDATE folders SET assumed_unit = ?, exclude_patterns = ? WHERE id = ?";
    execute(connection, statement, params![folder.unit, encode_patterns(&folder.excluded), folder.id])
}

/// Stores the `settings` of a subdirectory of `folder`, and applies a changed unit to its files.
pub fn update_subdirectory(connection: &Connection, folder: &Folder, settings: &Subdirectory) -> Result<()> {
    let relative_path = folder.get_relative_path(&settings.path);
    write_subdirectory_row(connection, folder.id, relative_path, settings.unit, &settings.excluded)?;
    let previous = folder.subdirectories.iter().find(|previous| previous.path == settings.path);
    if previous.and_then(|previous| previous.unit) == settings.unit {
        return Ok(());
    }
    let mut updated = folder.clone();
    updated.subdirectories.retain(|other| other.path != settings.path);
    updated.subdirectories.push(settings.clone());
    // Outer directories first, so that the unit of an inner one prevails.
    updated.subdirectories.sort_by(|a, b| a.path.cmp(&b.path));
    for affected in updated.subdirectories.iter().filter(|other| other.path.starts_with(&settings.path)) {
        let (start, end) = get_path_range(folder.get_relative_path(&affected.path));
        let statement = "UPDATE files SET assumed_unit = ? WHERE folder = ? AND path >= ? AND path < ?";
        execute(connection, statement, params![updated.get_subdirectory_unit(&affected.path), folder.id, start, end])?;
    }
    Ok(())
}

fn write_subdirectory_row(
    connection: &Connection,
    folder_id: i64,
    relative_path: &Path,
    unit: Option<f64>,
    patterns: &[String],
) -> Result<()> {
    let path = encode_path(relative_path);
    if unit.is_none() && patterns.is_empty() {
        return execute(
            connection,
            "DELETE FROM subdirectories WHERE folder = ? AND path = ?",
            params![folder_id, path],
        );
    }
    let statement = "INSERT OR REPLACE INTO subdirectories VALUES (?, ?, ?, ?)";
    execute(connection, statement, params![folder_id, path, unit, encode_patterns(patterns)])
}
