//! The errors of a library.

use std::path::PathBuf;

pub use super::rejection::Rejection;
use crate::jobs::Cancelled;
use crate::mesh::{ReadError, printable};

/// Why the library could not do something.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The catalogue is of a later format.
    #[error(
        "{}: was written by a newer shapekin (format {found}). Update shapekin, or use another library.",
        printable(path)
    )]
    Newer {
        /// The catalogue's file.
        path: PathBuf,
        /// Its format version.
        found: i64,
    },
    /// The catalogue is not one, or no longer whole.
    #[error("{}: is damaged or is not a shapekin library, and has been left as it is. Restore it from a backup, or move it away and index your folders again.", printable(.0))]
    Damaged(PathBuf),
    /// There is no room to write.
    #[error("{}: the disk is full. The library is whole; free some space and try again.", printable(.0))]
    Full(PathBuf),
    /// The library cannot be written. It can still be searched.
    #[error("{}: the library is read-only. It can be searched, but not changed.", printable(.0))]
    ReadOnly(PathBuf),
    /// Another process has held the library's write lock, or its lock on moving files, for too long.
    #[error("{}: the library is locked by another process. Try again when that has finished.", printable(.0))]
    Busy(PathBuf),
    /// The library's directory is on a network file system, where SQLite's write-ahead log is not safe.
    #[error(
        "{}: is on a network file system ({file_system}), where a library can be corrupted. Keep the library on a local disk; an existing one can be copied there. The folders of models may stay on the network.",
        printable(path)
    )]
    NetworkFileSystem {
        /// The library's directory.
        path: PathBuf,
        /// The type of the file system, such as `nfs4`.
        file_system: String,
    },
    /// The system refused a file or folder.
    #[error("{path}: {1}.", path = printable(.0))]
    Io(PathBuf, std::io::Error),
    /// The request is invalid, or does not fit the library's contents.
    #[error(transparent)]
    Refused(#[from] Rejection),
    /// SQLite failed otherwise.
    #[error("the library's catalogue cannot be used: {0}.")]
    Sql(rusqlite::Error),
    /// A model could not be read.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// The job was cancelled. What it had stored stays.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Sql(error)
    }
}

/// The result of anything that uses the library.
pub type Result<T, E = Error> = std::result::Result<T, E>;
