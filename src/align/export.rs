//! Saves an aligned mesh and its transform, and never over another file.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::outcome::{Alignment, Pose};
use super::subject::Subject;
use crate::mesh::{Export, Transform};

/// What an exported relative keeps. A copy is always brought to the fixed shape's size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Keep {
    /// Its own size.
    #[default]
    OwnSize,
    /// Nothing: it is scaled as it was aligned.
    AsAligned,
}

impl Alignment {
    /// The transform with which one of its poses is exported.
    pub fn exported(&self, pose: &Pose, moving: &Subject, keep: Keep) -> Transform {
        if self.copy || keep == Keep::AsAligned { pose.transform } else { pose.remove_scale(moving).transform }
    }
}

impl Pose {
    /// The same pose, scaled back to the true size of `moving` about that one's centre.
    pub(crate) fn remove_scale(&self, moving: &Subject) -> Self {
        if self.scale == 1.0 {
            return *self;
        }
        let centre = moving.descriptor.placement.centre;
        let transform = self.transform
            * Transform::new_translation(&-centre).append_scaling(1.0 / self.scale).append_translation(&centre);
        Self { transform, scale: 1.0, ..*self }
    }
}

/// Writes new files `stem` + ending in a folder, with the first number after the stem that leaves every
/// existing file alone. Gives their paths.
pub fn create_new<const N: usize>(folder: &Path, stem: &OsStr, files: [(&str, &[u8]); N]) -> io::Result<[PathBuf; N]> {
    std::fs::create_dir_all(folder)?;
    let mut number = 0;
    loop {
        number += 1;
        let paths = files.map(|(ending, _)| {
            let mut name = stem.to_owned();
            name.push(if number == 1 { ending.into() } else { format!("-{number}{ending}") });
            folder.join(name)
        });
        let mut made = Vec::new();
        let claimed = paths.iter().try_for_each(|path| File::create_new(path).map(|file| made.push(file)));
        let written =
            claimed.and_then(|()| made.iter_mut().zip(files).try_for_each(|(file, (_, bytes))| file.write_all(bytes)));
        let Err(error) = written else { return Ok(paths) };
        paths[..made.len()].iter().try_for_each(std::fs::remove_file)?;
        if error.kind() != ErrorKind::AlreadyExists {
            return Err(error);
        }
    }
}

/// A transform as four rows of four numbers.
pub fn transform_text(transform: &Transform) -> String {
    transform.row_iter().map(|row| format!("{} {} {} {}\n", row[0], row[1], row[2], row[3])).collect()
}

/// Saves a mesh under a transform, and beside it the transform as four rows of text. Gives the mesh's path.
pub fn export(
    moving: &Subject,
    transform: &Transform,
    folder: &Path,
    stem: &OsStr,
    format: Export,
) -> io::Result<PathBuf> {
    let mesh = moving.mesh.transformed(transform).map_err(io::Error::other)?;
    let ending = format!(".{}", format.extension());
    let [path, _] = create_new(
        folder,
        stem,
        [(&ending, &format.bytes(&mesh)), (".transform.txt", transform_text(transform).as_bytes())],
    )?;
    Ok(path)
}
