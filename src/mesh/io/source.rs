//! The location of a model.

use std::fmt;
use std::path::{Path, PathBuf};

use nalgebra::Matrix3;

use super::format::Format;
use crate::mesh::escape::printable;

/// A file, optionally a member of that archive, and optionally one object of that.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Source {
    /// The file.
    pub path: PathBuf,
    /// The path within the archive. It continues through nested archives.
    pub member: Option<String>,
    /// The object of a slicer project, or the part of an assembly. `None` means all of them together.
    pub object: Option<String>,
}

impl<P: Into<PathBuf>> From<P> for Source {
    fn from(path: P) -> Self {
        Self { path: path.into(), member: None, object: None }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&printable(&self.path))?;
        [&self.member, &self.object]
            .into_iter()
            .flatten()
            .try_for_each(|part| write!(formatter, " › {}", printable(part)))
    }
}

impl Source {
    /// The innermost file: the member if there is one.
    pub fn file(&self) -> &Path {
        self.member.as_ref().map_or(&self.path, Path::new)
    }

    /// Its short name: the object's, or else the innermost file's.
    pub fn name(&self) -> String {
        printable(self.object.as_ref().map_or(self.file().file_name().unwrap_or_default(), AsRef::as_ref))
    }

    /// The rotation that maps the conventional up axis of its format to z.
    pub fn upright(&self) -> Matrix3<f64> {
        let y_is_up = Format::of(self.file()).is_some_and(Format::y_is_up);
        if y_is_up { Matrix3::new(1.0, 0.0, 0.0, 0.0, 0.0, -1.0, 0.0, 1.0, 0.0) } else { Matrix3::identity() }
    }
}
