//! The reasons why a file is not preselected, or cannot be set aside.

use std::path::PathBuf;

use crate::mesh::{Cause, printable};

/// Why a file stays. Its message is a clause about the file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Obstacle {
    /// Its bytes differ from those of the kept file.
    #[error("it is not identical to the kept file")]
    NotIdentical,
    /// This directory has other models, and not the kept file.
    #[error("it may be part of a kit: {} has other models", get_name(.0))]
    PartOfKit(PathBuf),
    /// This file is near it, and has no counterpart near the kept file.
    #[error("it may be part of a project: the kept copy has no {}", get_name(.0))]
    UniqueNeighbor(PathBuf),
    /// The kept copy is a member of an archive.
    #[error("the kept copy is inside an archive")]
    KeptInArchive,
    /// The kept copy is reached through a symbolic link.
    #[error("the kept copy is outside of the library, behind a link")]
    KeptBehindLink,
    /// It is the kept copy of another group.
    #[error("it is the kept copy of another group")]
    KeptElsewhere,

    /// It is a mirrored or scaled version of the kept model.
    #[error("it is a mirrored or scaled variant, not a duplicate")]
    Variant,
    /// It is identical to the kept file, and is selected in its group of identical files and not in this one.
    #[error("its group of identical files decides")]
    InIdenticalGroup,
    /// Its disk is offline.
    #[error("it is offline")]
    Offline,
    /// It is a member of an archive that has other content.
    #[error("it is inside an archive with other content")]
    InArchive,
    /// It is a slicer project or an assembly.
    #[error("it is a project, and holds settings or objects that are not kept elsewhere")]
    Project,
    /// It is a symbolic link, or is reached through one.
    #[error("it is a link, or is reached through a linked directory")]
    BehindLink,
    /// Its folder is no longer in the library.
    #[error("it is not in a folder of the library")]
    OutsideLibrary,
    /// This symbolic link points to it, or to a directory that contains it.
    #[error("the link {} leads to it", printable(.0))]
    LinkTarget(PathBuf),
    /// This model refers to it.
    #[error("{} refers to it", printable(.0))]
    UsedByModel(PathBuf),
    /// It or the kept copy is in this backup, trash or set-aside directory.
    #[error("it or the kept copy is in a backup, trash or set-aside directory, {}", printable(.0))]
    InBackup(PathBuf),
    /// This directory cannot be written.
    #[error("the directory {} cannot be written", printable(.0))]
    ReadOnly(PathBuf),
    /// It is an archive, and this member has no copy.
    #[error("it holds {}, which is not kept elsewhere", printable(.0))]
    UniqueMember(String),
    /// The kept model has no companion with the content of this one.
    #[error("it uses {}, which the kept model lacks or has with other content", get_name(.0))]
    UniqueCompanion(PathBuf),
    /// It has the bytes of the kept file, and their companions differ.
    #[error("its materials or textures differ from those of the kept model")]
    DifferentCompanions,
    /// It or a companion has been modified or deleted.
    #[error("it has changed or gone since it was checked")]
    Changed,
    /// The kept file at this path, or a companion of it, is unavailable or has been modified.
    #[error("the kept copy, {}, is offline or has changed", printable(.0))]
    KeptChanged(PathBuf),
    /// The kept copy is among the files to set aside, or is the same file.
    #[error("it is the last copy: the kept one would be set aside too")]
    LastCopy,
    /// This other file of its directory must stay, and a directory is set aside whole.
    #[error("{} must stay, and its directory is set aside only as a whole", get_name(.0))]
    IncompleteDirectory(PathBuf),
    /// Reading it or a companion failed with this message.
    #[error("it cannot be verified: it {0}")]
    Unverifiable(String),
    /// Renaming it failed with this message.
    #[error("moving it failed: {0}")]
    MoveFailed(String),
}

fn get_name(path: &std::path::Path) -> String {
    printable(path.file_name().unwrap_or(path.as_os_str()))
}

impl Obstacle {
    /// The obstacle for a file that cannot be read for `cause`.
    pub(super) fn from_cause(cause: Cause) -> Self {
        match cause {
            Cause::Io(error) if error.kind() == std::io::ErrorKind::NotFound => Self::Changed,
            cause => Self::Unverifiable(cause.to_string().trim_end_matches('.').into()),
        }
    }

    /// Whether it only prevents preselection, so that the user can still select the file.
    pub fn is_overridable(&self) -> bool {
        matches!(
            self,
            Self::NotIdentical
                | Self::PartOfKit(_)
                | Self::UniqueNeighbor(_)
                | Self::KeptInArchive
                | Self::KeptBehindLink
                | Self::KeptElsewhere
        )
    }
}
