//! Writes the files of a report.

use std::io;
use std::path::{Path, PathBuf};

use crate::mesh::printable;

/// An output file or directory could not be encoded or written.
#[derive(Debug, thiserror::Error)]
#[error("{}: cannot be written: {cause}", printable(path))]
pub struct WriteError {
    pub path: PathBuf,
    pub cause: io::Error,
}

/// Adds `path` to the error of `result`.
pub fn attach_path<T>(path: &Path, result: io::Result<T>) -> Result<T, WriteError> {
    result.map_err(|cause| WriteError { path: path.into(), cause })
}

/// Writes `bytes` to `path`, and replaces a file that is there.
pub fn write_file(path: &Path, bytes: io::Result<Vec<u8>>) -> Result<(), WriteError> {
    attach_path(path, bytes.and_then(|bytes| std::fs::write(path, bytes)))
}
