//! Another tessellation of a surface. The accuracy benchmark uses this too.

use nalgebra::Vector3;
use shapekin::Mesh;

/// The same surface with each triangle split at a random point, so that no pair of triangles survives.
pub fn retessellate(mesh: &Mesh) -> Mesh {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut vertices: Vec<[f64; 3]> = Vec::new();
    for [a, b, c] in mesh.corners() {
        let weights = Vector3::from_fn(|_, _| 0.5 + rng.f64());
        let inner = (a * weights.x + b * weights.y + c * weights.z) / weights.sum();
        let corners = [a, b, inner, b, c, inner, c, a, inner];
        vertices.extend(corners.map(|point| <[f64; 3]>::from(mesh.file_from_mesh().transform_point(&point.into()))));
    }
    let triangles = (0..vertices.len() as u32 / 3).map(|index| [3 * index, 3 * index + 1, 3 * index + 2]).collect();
    Mesh::new(vertices, triangles).unwrap()
}
