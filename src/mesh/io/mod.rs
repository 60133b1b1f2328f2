//! Reading and writing mesh files: formats, archives, companion files and directory traversal.

mod archive;
pub(crate) mod archive_contents;
pub(crate) mod companions;
pub(crate) mod discovery;
pub(super) mod error;
pub(super) mod export;
pub(crate) mod file;
pub(super) mod format;
mod formats;
pub(crate) mod ignored;
mod limits;
mod parse;
pub(crate) mod paths;
mod read;
pub(crate) mod references;
mod signature;
pub(super) mod source;
pub(crate) mod stamp;
pub(super) mod subprocess;
