//! The table `mounts`, and the identities of the folders' own directories.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, params};

use super::sql::{decode_path, encode_path, execute, get_path, get_path_range, query_rows, query_value};
use crate::library::error::Result;
use crate::library::file_system::DirectoryIdentity;
use crate::logging::ResultExt;

/// A directory within a folder that can be offline by itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mount {
    /// Relative to the folder.
    pub path: PathBuf,
    /// The content of the symbolic link, if it is one.
    pub link_target: Option<PathBuf>,
    pub identity: Option<DirectoryIdentity>,
    pub offline: bool,
}

fn encode_identity(identity: &DirectoryIdentity) -> String {
    serde_json::to_string(identity).expect("an identity consists of numbers and strings")
}

/// An identity that does not parse counts as unknown.
fn decode_identity(json: Option<String>) -> Option<DirectoryIdentity> {
    serde_json::from_str(&json?).ok_or_log("directory identity")
}

pub fn get_folder_identity(connection: &Connection, folder_id: i64) -> Result<Option<DirectoryIdentity>> {
    let json = query_value(connection, "SELECT identity FROM folders WHERE id = ?", [folder_id])?;
    Ok(decode_identity(json.flatten()))
}

pub fn update_folder_identity(connection: &Connection, folder_id: i64, identity: &DirectoryIdentity) -> Result<()> {
    execute(connection, "UPDATE folders SET identity = ? WHERE id = ?", params![encode_identity(identity), folder_id])
}

/// The mounts of a folder. Each comes after the mounts that contain it.
pub fn list_mounts(connection: &Connection, folder_id: i64) -> Result<Vec<Mount>> {
    let query = "SELECT path, link_target, identity, offline FROM mounts WHERE folder = ?";
    let mut mounts = query_rows(connection, query, [folder_id], |row| {
        Ok(Mount {
            path: get_path(row, 0)?,
            link_target: row.get_ref(1)?.as_blob_or_null()?.map(decode_path),
            identity: decode_identity(row.get(2)?),
            offline: row.get(3)?,
        })
    })?;
    mounts.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(mounts)
}

pub fn replace_mounts(connection: &Connection, folder_id: i64, mounts: &[Mount]) -> Result<()> {
    execute(connection, "DELETE FROM mounts WHERE folder = ?", [folder_id])?;
    for mount in mounts {
        let link_target = mount.link_target.as_deref().map(encode_path);
        let identity = mount.identity.as_ref().map(encode_identity);
        let values = params![folder_id, encode_path(&mount.path), link_target, identity, mount.offline];
        execute(connection, "INSERT INTO mounts VALUES (?, ?, ?, ?, ?)", values)?;
    }
    Ok(())
}

/// Records the folder `inner_id` as the mount `relative_path` of the folder `outer_id`.
pub(super) fn convert_folder_to_mount(
    connection: &Connection,
    inner_id: i64,
    outer_id: i64,
    relative_path: &Path,
) -> Result<()> {
    let statement = "INSERT INTO mounts SELECT ?, ?, NULL, identity, offline FROM folders WHERE id = ?";
    execute(connection, statement, params![outer_id, encode_path(relative_path), inner_id])
}

/// Deletes the mount at `relative_path` with the mounts and files below it.
pub fn delete_mount(connection: &Connection, folder_id: i64, relative_path: &Path) -> Result<()> {
    let (start, end) = get_path_range(relative_path);
    for table in ["files", "mounts"] {
        let statement = format!("DELETE FROM {table} WHERE folder = ? AND (path = ? OR path >= ? AND path < ?)");
        execute(connection, &statement, params![folder_id, encode_path(relative_path), start, end])?;
    }
    Ok(())
}
