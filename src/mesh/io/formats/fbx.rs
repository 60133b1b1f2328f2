//! FBX, binary and text, by ufbx: every mesh where its nodes put it, in the file's own units and axes.

use super::scene::{Scene, template};
use crate::mesh::cause::Cause;
use crate::mesh::geometry::{Mesh, Transform};
use crate::mesh::io::limits;

pub fn parse(bytes: &[u8]) -> Result<Mesh, Cause> {
    let options = ufbx::LoadOpts {
        ignore_animation: true,
        ignore_embedded: true,
        file_format: ufbx::FileFormat::Fbx,
        index_error_handling: ufbx::IndexErrorHandling::NoIndex,
        node_depth_limit: limits::NESTING as u32,
        ..Default::default()
    };
    let file = ufbx::load_memory(bytes, options).map_err(|error| match error.type_ {
        ufbx::ErrorType::TruncatedFile => Cause::CutShort("before its last record".into()),
        _ => Cause::Damaged(format!("it does not read as FBX ({})", error.description)),
    })?;
    let templates = file.meshes.iter().map(|mesh| {
        let (mut triangles, mut corners) = (Vec::new(), Vec::new());
        for &face in mesh.faces.iter().filter(|face| face.num_indices > 2) {
            ufbx::triangulate_face_vec(&mut corners, mesh, face);
            triangles.extend(
                corners
                    .as_chunks()
                    .0
                    .iter()
                    .map(|corners: &[u32; 3]| corners.map(|corner| mesh.vertex_indices[corner as usize])),
            );
        }
        template(Mesh::new(mesh.vertices.iter().map(|vertex| [vertex.x, vertex.y, vertex.z]).collect(), triangles))
    });
    let (templates, mut scene) = (templates.collect::<Result<Vec<_>, _>>()?, Scene::default());
    for (node, mesh) in file.nodes.iter().filter_map(|node| Some((node, node.mesh.as_ref()?))) {
        let m = node.geometry_to_world;
        let rows = [
            [m.m00, m.m01, m.m02, m.m03],
            [m.m10, m.m11, m.m12, m.m13],
            [m.m20, m.m21, m.m22, m.m23],
            [0.0, 0.0, 0.0, 1.0],
        ];
        scene.place(&templates[mesh.element.typed_id as usize], Transform::from_row_slice(rows.as_flattened()))?;
    }
    Ok(scene.into_mesh()?.with_unit(Some(1000.0 * file.settings.unit_meters)))
}
