//! Reading meshes from files and archives.

mod archives;
mod formats;
