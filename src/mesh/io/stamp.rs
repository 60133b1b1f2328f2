//! File metadata that shows a change without reading the file.

use std::fs::Metadata;
use std::io;
use std::path::Path;
use std::time::SystemTime;

/// The size and timestamps of a file. The default value stands for a missing file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FileStamp {
    /// The size in bytes.
    pub bytes: i64,
    /// The modification time, in nanoseconds since 1970.
    pub modified: i64,
    /// The inode change time on Unix and the creation time elsewhere, in nanoseconds since 1970. Unlike
    /// `modified`, copying tools do not preserve it. Zero if it is unknown.
    pub changed: i64,
}

/// Converts `time` to nanoseconds since 1970.
pub fn to_unix_nanoseconds(time: SystemTime) -> i64 {
    match time.duration_since(SystemTime::UNIX_EPOCH) {
        Ok(after) => after.as_nanos() as i64,
        Err(before) => (before.duration().as_nanos() as i64).wrapping_neg(),
    }
}

impl FileStamp {
    pub(crate) fn from_metadata(metadata: &Metadata) -> Self {
        let changed = cfg_select! {
            unix => {{
                use std::os::unix::fs::MetadataExt;
                metadata.ctime().wrapping_mul(1_000_000_000).wrapping_add(metadata.ctime_nsec())
            }}
            _ => metadata.created().map_or(0, to_unix_nanoseconds),
        };
        Self { bytes: metadata.len() as i64, modified: metadata.modified().map_or(0, to_unix_nanoseconds), changed }
    }

    /// Reads the stamp of the file at `path`, following symbolic links.
    pub(crate) fn read(path: &Path) -> io::Result<Self> {
        std::fs::metadata(path).map(|metadata| Self::from_metadata(&metadata))
    }

    /// Whether the two stamps differ in `changed` at most, as after `chmod` or a copy to another disk.
    pub(crate) fn has_same_size_and_mtime(&self, other: &Self) -> bool {
        self.bytes == other.bytes && self.modified == other.modified
    }
}
