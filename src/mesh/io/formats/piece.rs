//! What the parsers receive and return.

use std::rc::Rc;

use super::scene::{Scene, template};
use crate::mesh::cause::Cause;
use crate::mesh::geometry::{Mesh, Transform};

/// Returns the bytes of a file that a model refers to, by its path relative to the model.
pub type Sidecars<'a> = &'a dyn Fn(&str) -> Option<Vec<u8>>;

/// A part of a file's surface, in the file's coordinates.
pub struct Piece {
    /// `None` for the whole file, and for a further instance of an object.
    pub name: Option<String>,
    pub mesh: Mesh,
}

impl Piece {
    /// Flattens named `scenes` with `unit` millimetres per unit. Those without a surface are skipped.
    pub(super) fn from_scenes(scenes: Vec<(Option<String>, Scene)>, unit: f64) -> Result<Vec<Self>, Cause> {
        let mut pieces = Vec::new();
        for (name, scene) in scenes {
            if let Some(mesh) = template(scene.into_mesh())? {
                pieces.push(Self { name, mesh: Rc::unwrap_or_clone(mesh).with_unit(Some(unit)) });
            }
        }
        Ok(pieces)
    }

    /// All `pieces` of a file as one mesh.
    pub fn join(mut pieces: Vec<Self>) -> Result<Mesh, Cause> {
        if pieces.len() == 1 {
            return Ok(pieces.remove(0).mesh);
        }
        let joined = Mesh::joined(pieces.iter().map(|piece| (&piece.mesh, Transform::identity())))?;
        Ok(joined.with_unit(pieces[0].mesh.unit()))
    }
}
