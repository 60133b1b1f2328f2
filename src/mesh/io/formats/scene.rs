//! What the formats with scenes share: instances of meshes, counted before anything is unfolded.

use std::rc::Rc;

use crate::mesh::cause::{Cause, check_limit};
use crate::mesh::geometry::{MAX_TRIANGLES, Mesh, Transform};
use crate::mesh::io::limits;

/// A mesh that may be placed many times. `None` is one without a surface.
pub type Template = Option<Rc<Mesh>>;

/// A mesh of a scene. That it has no surface is no error, since others may have.
pub fn template(mesh: Result<Mesh, Cause>) -> Result<Template, Cause> {
    match mesh {
        Ok(mesh) => Ok(Some(Rc::new(mesh))),
        Err(Cause::NoTriangles | Cause::NoArea) => Ok(None),
        Err(cause) => Err(cause),
    }
}

#[derive(Default)]
pub struct Scene {
    placed: Vec<(Rc<Mesh>, Transform)>,
    visits: u64,
    triangles: u64,
}

impl Scene {
    /// Counts a node at some depth. This also ends a loop of references.
    pub fn visit(&mut self, depth: usize) -> Result<(), Cause> {
        self.visits += 1;
        check_limit(depth as u64, limits::NESTING as u64, "levels of nesting, or parts that contain themselves")?;
        check_limit(self.visits, limits::INSTANCES as u64, "nodes and instances")
    }

    pub fn place(&mut self, template: &Template, transform: Transform) -> Result<(), Cause> {
        self.visit(0)?;
        if let Some(mesh) = template {
            self.triangles += mesh.triangles().len() as u64;
            self.placed.push((mesh.clone(), transform));
        }
        check_limit(self.triangles, MAX_TRIANGLES as u64, "triangles")
    }

    /// Takes what has been placed so far, to be unfolded later. The counts go on.
    pub fn take(&mut self) -> Self {
        Self { placed: std::mem::take(&mut self.placed), ..*self }
    }

    pub fn into_mesh(self) -> Result<Mesh, Cause> {
        Mesh::joined(self.placed.iter().map(|(mesh, transform)| (&**mesh, *transform)))
    }
}
