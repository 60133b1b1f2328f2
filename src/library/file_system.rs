//! Queries about file systems: which disk a directory is on, and whether it can be written.

use std::io;
use std::path::Path;

use file_id::FileId;
use serde::{Deserialize, Serialize};

use crate::mesh::io::stamp::to_unix_nanoseconds;

/// The types of file systems that several hosts can mount at once, without the prefix `fuse.`.
const NETWORK_FILE_SYSTEMS: &[&str] = &[
    "afpfs",
    "afs",
    "beegfs",
    "ceph",
    "ceph-fuse",
    "cifs",
    "curlftpfs",
    "davfs",
    "gcsfuse",
    "glusterfs",
    "gpfs",
    "gvfsd-fuse",
    "juicefs",
    "kio-fuse",
    "lustre",
    "mfs",
    "nfs",
    "nfs4",
    "rclone",
    "s3fs",
    "smb3",
    "smbfs",
    "sshfs",
    "webdav",
];

fn is_network_type(file_system: &str) -> bool {
    NETWORK_FILE_SYSTEMS.contains(&file_system.trim_start_matches("fuse."))
}

fn resolve_volume(path: &Path) -> Option<whichdisk::PathLocation> {
    whichdisk::resolve(path).inspect_err(|error| tracing::debug!(?path, %error, "cannot identify the volume")).ok()
}

/// The type of the file system of the existing `path`, if that is a network file system.
pub fn get_network_file_system(path: &Path) -> Option<String> {
    // This also covers a mapped drive, which resolves to its UNC path.
    if cfg!(windows) && path.canonicalize().is_ok_and(|real| real.to_string_lossy().starts_with(r"\\?\UNC\")) {
        return Some("smb".into());
    }
    let volume = resolve_volume(path)?;
    is_network_type(volume.fs_type()).then(|| volume.fs_type().into())
}

/// Whether this process may write the existing `path`. The file is not opened, since closing it would
/// release SQLite's locks on it.
pub fn is_writable(path: &Path) -> bool {
    cfg_select! {
        unix => rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok(),
        // On Windows the read-only attribute of a directory has another meaning.
        _ => path.metadata().is_ok_and(|metadata| metadata.is_dir() || !metadata.permissions().readonly()),
    }
}

/// Identifies a mounted file system while it stays mounted. A rename works only within one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MountId {
    device: u64,
    /// Tells bind mounts of one device apart. Zero where the system does not report it.
    mount: u64,
}

impl MountId {
    /// The mount that the existing `path` is on.
    pub fn read(path: &Path) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        {
            use rustix::fs::{AtFlags, CWD, StatxFlags, makedev, statx};
            if let Ok(status) = statx(CWD, path, AtFlags::empty(), StatxFlags::MNT_ID) {
                let device = makedev(status.stx_dev_major, status.stx_dev_minor);
                return Ok(Self { device, mount: status.stx_mnt_id });
            }
        }
        Ok(Self { device: read_device_and_inode(path)?.0, mount: 0 })
    }
}

fn read_device_and_inode(path: &Path) -> io::Result<(u64, u64)> {
    Ok(match file_id::get_file_id(path)? {
        FileId::Inode { device_id, inode_number } => (device_id, inode_number),
        FileId::LowRes { volume_serial_number, file_index } => (volume_serial_number.into(), file_index),
        FileId::HighRes { volume_serial_number, file_id } => (volume_serial_number, file_id as u64),
    })
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum VolumeId {
    /// A UUID, a serial number or the name of a network share.
    Durable(String),
    /// A number that may change with each mount, and may then be given to another volume.
    Transient(u64),
}

/// Tells a directory from another that is later at the same path. The catalogue stores it as JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DirectoryIdentity {
    /// The creation time in nanoseconds since 1970, if the file system records it.
    created: Option<i64>,
    /// The inode number, if the file system keeps it across mounts.
    inode: Option<u64>,
    volume: VolumeId,
}

/// How the directory at a path relates to the one that was there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IdentityMatch {
    Same,
    /// Another directory, possibly of the same volume.
    OtherDirectory,
    OtherVolume,
    /// No identity was recorded.
    Unknown,
}

impl DirectoryIdentity {
    /// The identity of the directory at `path`, and how it relates to `previous`.
    pub fn read(path: &Path, previous: Option<&Self>) -> io::Result<(Self, IdentityMatch)> {
        let created = path.metadata()?.created().ok().map(to_unix_nanoseconds).filter(|&time| time > 0);
        let (device, inode) = read_device_and_inode(path)?;
        if let Some(previous) = previous
            && is_unique_time(created)
            && previous.created == created
            && previous.inode == Some(inode)
        {
            return Ok((previous.clone(), IdentityMatch::Same));
        }
        let location = resolve_volume(path);
        let file_system = location.as_ref().map_or("", |location| location.fs_type());
        let has_stable_inodes = !file_system.contains("fuse") && !["vfat", "exfat", "msdos"].contains(&file_system);
        let durable_id = location.as_ref().and_then(|location| match location.volume_identity() {
            Some(reading) => Some(reading.identity().to_string()),
            None => is_network_type(file_system).then(|| location.device().to_string_lossy().into()),
        });
        let volume =
            durable_id.map_or_else(|| VolumeId::Transient(read_file_system_id(path, device)), VolumeId::Durable);
        let current = Self { created, inode: has_stable_inodes.then_some(inode), volume };
        let relation = previous.map_or(IdentityMatch::Unknown, |previous| current.compare(previous));
        Ok((current, relation))
    }

    fn compare(&self, previous: &Self) -> IdentityMatch {
        let is_durable = matches!(self.volume, VolumeId::Durable(_));
        if self == previous && (self.inode.is_some() || is_durable) {
            IdentityMatch::Same
        } else if self.volume != previous.volume && (is_durable || self.inode.is_some()) {
            IdentityMatch::OtherVolume
        } else {
            IdentityMatch::OtherDirectory
        }
    }
}

/// Whether no other directory is likely to have the creation time `created`. `mkfs` stamps the root directory in
/// whole seconds, so two disks that were formatted together have the same.
fn is_unique_time(created: Option<i64>) -> bool {
    created.is_some_and(|nanoseconds| nanoseconds % 1_000_000_000 != 0)
}

/// The file system id, which many file systems derive from their UUID, or else `device`.
fn read_file_system_id(path: &Path, device: u64) -> u64 {
    let id = cfg_select! {
        unix => rustix::fs::statvfs(path).map_or(0, |status| status.f_fsid),
        _ => path.metadata().map_or(0, |_| device),
    };
    if id == 0 { device } else { id }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn network_file_systems_are_recognised_by_type() {
        for file_system in ["nfs4", "cifs", "smbfs", "fuse.sshfs", "fuse.rclone"] {
            assert!(is_network_type(file_system), "{file_system}");
        }
        for file_system in ["ext4", "apfs", "tmpfs", "fuseblk", "fuse.gocryptfs", ""] {
            assert!(!is_network_type(file_system), "{file_system}");
        }
    }

    #[test]
    fn two_disks_that_were_formatted_in_the_same_second_differ() {
        let created = Some(1_700_000_000_000_000_000);
        let make_root = |id| DirectoryIdentity { created, inode: Some(2), volume: VolumeId::Transient(id) };
        assert!(!is_unique_time(created));
        assert_eq!(make_root(1).compare(&make_root(1)), IdentityMatch::Same);
        assert_eq!(make_root(1).compare(&make_root(2)), IdentityMatch::OtherVolume);
    }

    #[test]
    fn two_fat_volumes_differ_only_by_their_serial_numbers() {
        let make_root = |volume| DirectoryIdentity { created: None, inode: None, volume };
        let card = make_root(VolumeId::Durable("1234-ABCD".into()));
        assert_eq!(card.compare(&card), IdentityMatch::Same);
        assert_eq!(make_root(VolumeId::Durable("9999-0000".into())).compare(&card), IdentityMatch::OtherVolume);
        let without_serial = make_root(VolumeId::Transient(2065));
        assert_eq!(without_serial.compare(&without_serial), IdentityMatch::OtherDirectory);
    }
}
