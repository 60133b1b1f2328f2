//! A model of the library, and a file that gave none.

use std::fmt;

use crate::descriptor::Placement;
use crate::mesh::{Mesh, ReadError, Source, printable};

/// Identifies one surface, which several models may share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShapeId(pub(super) i64);

/// Identifies one model for as long as its file is unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModelId(pub(super) i64);

/// One model of the library.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// Its file, archive member and object.
    pub source: Source,
    /// Its surface.
    pub shape: ShapeId,
    /// Its centre and size in its file.
    pub placement: Placement,
    /// Its length, width and height in the file's units, as [`Mesh::dimensions`] gives them.
    pub dimensions: [f64; 3],
    /// Millimetres per unit: the file's own, or else the one assumed for its directory.
    pub unit: f64,
    /// The number of its triangles.
    pub triangles: usize,
    /// Whether its folder or its volume was unavailable at the last scan.
    pub offline: bool,
}

impl Model {
    /// Reads its full mesh from its file.
    ///
    /// # Errors
    /// Fails if the file is unavailable or no longer holds the model.
    pub fn mesh(&self) -> Result<Mesh, ReadError> {
        self.source.read()
    }
}

/// A file, or a member of an archive, that gave no model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// What could not be read.
    pub source: Source,
    /// The cause, and the remedy.
    pub cause: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.source, printable(&self.cause))
    }
}
