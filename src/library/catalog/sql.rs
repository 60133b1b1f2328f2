//! Query helpers, and the encoding of paths in the catalogue.

use std::path::{Path, PathBuf};

use bstr::{ByteSlice, ByteVec};
use rusqlite::types::FromSql;
use rusqlite::{Connection, OptionalExtension, Params, Row};

use crate::library::error::Result;

/// Maps every row of `query` with `read_row`.
pub fn query_rows<T>(
    connection: &Connection,
    query: &str,
    parameters: impl Params,
    read_row: impl FnMut(&Row) -> rusqlite::Result<T>,
) -> Result<Vec<T>> {
    Ok(connection.prepare_cached(query)?.query_map(parameters, read_row)?.collect::<rusqlite::Result<_>>()?)
}

/// The first column of the first row of `query`, if there is a row.
pub fn query_value<T: FromSql>(connection: &Connection, query: &str, parameters: impl Params) -> Result<Option<T>> {
    Ok(connection.prepare_cached(query)?.query_row(parameters, |row| row.get(0)).optional()?)
}

/// The result of a `query` for one non-negative integer, or zero if it has no row.
pub fn query_count(connection: &Connection, query: &str, parameters: impl Params) -> Result<usize> {
    Ok(query_value::<i64>(connection, query, parameters)?.unwrap_or(0) as usize)
}

/// Runs a `statement` that returns no rows.
pub fn execute(connection: &Connection, statement: &str, parameters: impl Params) -> Result<()> {
    connection.prepare_cached(statement)?.execute(parameters)?;
    Ok(())
}

/// Reads a `column` that holds a non-negative integer.
pub fn get_count(row: &Row, column: usize) -> rusqlite::Result<usize> {
    Ok(row.get::<_, i64>(column)? as usize)
}

/// Reads a `column` that holds an encoded path.
pub fn get_path(row: &Row, column: usize) -> rusqlite::Result<PathBuf> {
    Ok(decode_path(row.get_ref(column)?.as_blob()?))
}

/// Encodes `path` with `/` as the separator. On Unix, names that are not UTF-8 are preserved.
pub fn encode_path(path: &Path) -> Vec<u8> {
    Vec::from_path_lossy(path).replace(std::path::MAIN_SEPARATOR_STR, "/")
}

/// The inverse of [`encode_path`].
pub fn decode_path(bytes: &[u8]) -> PathBuf {
    bytes.replace("/", std::path::MAIN_SEPARATOR_STR).into_path_buf_lossy()
}

/// The half-open range of the encoded paths below `directory`. The empty path stands for the whole folder.
pub fn get_path_range(directory: &Path) -> (Vec<u8>, Vec<u8>) {
    let mut start = encode_path(directory);
    if start.last() == Some(&b'/') {
        start.pop();
    } else if start.is_empty() {
        // A file name has at most 255 bytes, so every path sorts before this.
        return (start, vec![0xff; 256]);
    }
    let end = [&start[..], b"0"].concat();
    start.push(b'/');
    (start, end)
}
