//! Names of files and directories that are never indexed. `docs/formats.md` has the same lists.

use std::path::Path;

/// The name of the directory that set-aside duplicates are moved to.
pub const SET_ASIDE_DIRECTORY: &str = "Set aside by shapekin";

/// Entries that an operating system or a file server creates by itself. They hold no user data.
const SYSTEM_METADATA: &[&str] = &[
    ".DS_Store",
    ".Spotlight-V100",
    ".TemporaryItems",
    ".VolumeIcon.icns",
    ".fseventsd",
    ".localized",
    ".metadata_never_index",
    "__MACOSX",
    "System Volume Information",
    "Thumbs.db",
    "desktop.ini",
    ".directory",
    "lost+found",
    "@eaDir",
    ".@__thumb",
    ".stfolder",
];

/// Directories of deleted files, earlier file versions and snapshots.
const BACKUP_DIRECTORIES: &[&str] = &[
    // Desktop trash
    ".Trash",
    ".Trashes",
    "$RECYCLE.BIN",
    "RECYCLER",
    // Version control
    ".git",
    ".hg",
    ".svn",
    // Syncthing
    ".stversions",
    // Synology
    "#recycle",
    "#snapshot",
    "@sharesnap",
    ".SynologyWorkingDirectory",
    // QNAP
    "@Recycle",
    "@Recently-Snapshot",
    ".qsync",
    ".@qsync",
    // Dropbox
    ".dropbox.cache",
    // ZFS and NetApp
    ".zfs",
    ".snapshot",
    "~snapshot",
    // btrfs: Snapper, Timeshift and btrbk
    ".snapshots",
    "@snapshots",
    "@.snapshots",
    "timeshift-btrfs",
    "btrbk_snapshots",
    "_btrbk_snap",
    // Time Machine and macOS document versions
    "Backups.backupdb",
    ".MobileBackups",
    ".timemachine",
    "com.apple.TimeMachine.localsnapshots",
    ".DocumentRevisions-V100",
];

/// Backup directories whose last component alone is an ordinary name.
const BACKUP_PATHS: &[&str] = &[".local/share/Trash", ".sync/Archive", "timeshift/snapshots"];

fn contains_name(names: &[&str], name: &[u8]) -> bool {
    names.iter().any(|listed| name.eq_ignore_ascii_case(listed.as_bytes()))
}

/// Whether `name` is a Time Machine backup on APFS, such as `2024-05-17-093012.previous`.
fn is_time_machine_backup(name: &[u8]) -> bool {
    let Some((timestamp, suffix)) = name.split_first_chunk::<17>() else { return false };
    let mut expected = timestamp.iter().zip(b"0000-00-00-000000");
    contains_name(&[".backup", ".previous", ".inprogress", ".interrupted"], suffix)
        && expected.all(|(byte, pattern)| if *pattern == b'0' { byte.is_ascii_digit() } else { byte == pattern })
}

/// Whether `name` is that of an entry that a system creates by itself, such as `.DS_Store`.
pub fn is_system_metadata(name: &[u8]) -> bool {
    name.starts_with(b"._") || contains_name(SYSTEM_METADATA, name)
}

/// Whether the last components of `path` name a directory that is not indexed, or system metadata.
pub fn is_ignored_entry(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    is_system_metadata(name)
        || name.starts_with(b".Trash-")
        || name.eq_ignore_ascii_case(SET_ASIDE_DIRECTORY.as_bytes())
        || contains_name(BACKUP_DIRECTORIES, name)
        || is_time_machine_backup(name)
        || BACKUP_PATHS.iter().any(|suffix| path.ends_with(suffix))
}

/// Whether `path` or any of its ancestors is an ignored entry.
pub fn is_in_ignored_directory(path: &Path) -> bool {
    path.ancestors().any(is_ignored_entry)
}
