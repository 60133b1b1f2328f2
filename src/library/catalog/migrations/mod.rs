//! The numbered migrations. Together they define the catalogue's schema.
//!
//! To change the schema, append a script to [`MIGRATIONS`]. Never edit a script that has landed, or a
//! function that one calls.

use std::path::Path;

use bstr::ByteSlice;
use rusqlite::functions::FunctionFlags;
use rusqlite::{Connection, TransactionBehavior};

use crate::library::error::{Error, Result};

/// The script at index `n` migrates format `n` to format `n + 1`. Format 0 is an empty database.
const MIGRATIONS: &[&str] = &[
    include_str!("0001_initial.sql"),
    include_str!("0002_records_decisions_journal.sql"),
    include_str!("0003_sizes.sql"),
];

/// The version of the library format that this release writes.
pub const FORMAT_VERSION: i64 = MIGRATIONS.len() as i64;

/// "SKIN", in the database header.
const APPLICATION_ID: i64 = 0x534b_494e;

/// The format of the catalogue at `path`. Fails if it is newer than [`FORMAT_VERSION`], or is another database.
pub fn read_format_version(connection: &Connection, path: &Path) -> Result<i64> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                 FROM pragma_application_id, pragma_user_version";
    match connection.query_row(query, [], |row| <(i64, i64, i64)>::try_from(row))? {
        (0, 0, 0) => Ok(0),
        (APPLICATION_ID, version @ 1..=FORMAT_VERSION, _) => Ok(version),
        (APPLICATION_ID, found, _) if found > FORMAT_VERSION => Err(Error::Newer { path: path.into(), found }),
        _ => Err(Error::Damaged(path.into())),
    }
}

/// Fails unless the catalogue at `path` is still of [`FORMAT_VERSION`]. Another process may have migrated it.
pub fn check_format_version(connection: &Connection, path: &Path) -> Result<()> {
    match connection.prepare_cached("PRAGMA user_version")?.query_row([], |row| row.get(0))? {
        FORMAT_VERSION => Ok(()),
        found if found > FORMAT_VERSION => Err(Error::Newer { path: path.into(), found }),
        _ => Err(Error::Damaged(path.into())),
    }
}

/// Runs each pending migration of the catalogue at `path` in a transaction of its own.
pub fn migrate(connection: &mut Connection, path: &Path) -> Result<()> {
    connection.create_scalar_function("parent_path", 1, FunctionFlags::SQLITE_DETERMINISTIC, |call| {
        let path = call.get_raw(0).as_bytes().unwrap_or_default();
        Ok(path[..path.rfind_byte(b'/').unwrap_or(0)].to_vec())
    })?;
    // With foreign keys on, dropping a table first deletes its rows one by one.
    connection.pragma_update(None, "foreign_keys", false)?;
    loop {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let version = read_format_version(&transaction, path)?;
        let Some(script) = MIGRATIONS.get(version as usize) else { break };
        transaction.execute_batch(script)?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", version + 1)?;
        transaction.commit()?;
    }
    Ok(connection.pragma_update(None, "foreign_keys", true)?)
}
