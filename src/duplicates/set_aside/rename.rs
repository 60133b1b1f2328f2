//! The one function that moves a user's file.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// Renames the file `source` to `target`, and creates the directories of `target`. It never replaces an
/// existing `target` and never copies, so both must be on one volume.
///
/// It uses `renameat2` with `RENAME_NOREPLACE` on Linux, `renamex_np` with `RENAME_EXCL` on macOS, and
/// `MoveFileExW` without flags on Windows.
pub fn move_file(source: &Path, target: &Path) -> io::Result<()> {
    fs::create_dir_all(target.with_file_name(""))?;
    let source = canonicalize_parent(source)?;
    let target = canonicalize_parent(target)?;
    match renamore::rename_exclusive(&source, &target) {
        Err(error) if is_unsupported(&error) => rename_if_absent(&source, &target),
        result => result,
    }
}

/// On Windows this adds the prefix `\\?\`, without which `MoveFileExW` is limited to `MAX_PATH` characters.
fn canonicalize_parent(path: &Path) -> io::Result<PathBuf> {
    let name = path.file_name().ok_or(ErrorKind::InvalidFilename)?;
    Ok(fs::canonicalize(path.with_file_name(""))?.join(name))
}

/// Whether `error` says that the volume has no exclusive rename, as NFS, SMB and FUSE volumes may not.
fn is_unsupported(error: &io::Error) -> bool {
    // macOS returns ENOTSUP, which is not the EOPNOTSUPP of `ErrorKind::Unsupported` there.
    #[cfg(unix)]
    if error.raw_os_error() == Some(rustix::io::Errno::NOTSUP.raw_os_error()) {
        return true;
    }
    error.kind() == ErrorKind::Unsupported
}

/// The test and the rename are two steps. A dangling symbolic link counts as an existing `target`.
fn rename_if_absent(source: &Path, target: &Path) -> io::Result<()> {
    match fs::symlink_metadata(target) {
        Ok(_) => Err(ErrorKind::AlreadyExists.into()),
        Err(error) if error.kind() == ErrorKind::NotFound => fs::rename(source, target),
        Err(error) => Err(error),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn neither_way_of_renaming_replaces_a_file_or_a_dangling_link() {
        for rename in [move_file, rename_if_absent] {
            let directory = tempfile::tempdir().unwrap();
            let [source, file, link, free] = ["source", "file", "link", "free"].map(|name| directory.path().join(name));
            fs::write(&source, "source").unwrap();
            fs::write(&file, "file").unwrap();
            std::os::unix::fs::symlink("nowhere", &link).unwrap();

            assert_eq!(rename(&source, &file).unwrap_err().kind(), ErrorKind::AlreadyExists);
            assert_eq!(rename(&source, &link).unwrap_err().kind(), ErrorKind::AlreadyExists);
            assert_eq!(fs::read_to_string(&file).unwrap(), "file");
            rename(&source, &free).unwrap();
            assert_eq!(fs::read_to_string(&free).unwrap(), "source");
            assert!(!source.exists());
        }
    }
}
