//! Writing meshes, in their file's coordinates.

use std::fmt::Write;

use strum::{EnumMessage, IntoStaticStr, VariantArray};

use crate::mesh::geometry::Mesh;

/// A format that shapekin writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumMessage, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Export {
    /// Binary STL; text if the model lies too far from the origin for single precision.
    Stl,
    /// Wavefront OBJ.
    Obj,
    /// Binary PLY, in double precision.
    Ply,
}

impl Export {
    /// Every format.
    pub const ALL: [Self; 3] = [Self::Stl, Self::Obj, Self::Ply];

    /// Its file name extension.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Stl => "stl",
            Self::Obj => "obj",
            Self::Ply => "ply",
        }
    }

    /// The bytes of a file that holds the mesh.
    pub fn bytes(self, mesh: &Mesh) -> Vec<u8> {
        let points: Vec<[f64; 3]> = mesh.mapped(&mesh.file_from_mesh()).map(Into::into).collect();
        let normals = mesh.corners().map(|[a, b, c]| (b - a).cross(&(c - a)).try_normalize(0.0).unwrap_or_default());
        let facets = mesh.triangles.iter().map(|triangle| triangle.map(|index| points[index as usize])).zip(normals);
        // As many decimals as the mesh's own precision has, wherever it lies.
        let decimals = (8.0 - mesh.scale.log10()).max(0.0) as usize;
        let words = |[x, y, z]: [f64; 3]| format!("{x:.decimals$} {y:.decimals$} {z:.decimals$}");
        let mut text = String::new();
        match self {
            Self::Stl if mesh.origin.amax() < 256.0 * mesh.scale => {
                let mut bytes = format!("{:80}", "Written by shapekin").into_bytes();
                bytes.extend((mesh.triangles.len() as u32).to_le_bytes());
                for ([a, b, c], normal) in facets {
                    bytes
                        .extend([normal.into(), a, b, c].as_flattened().iter().flat_map(|&x| (x as f32).to_le_bytes()));
                    bytes.extend([0, 0]);
                }
                return bytes;
            }
            Self::Stl => {
                text += "solid shapekin\n";
                for (corners, n) in facets {
                    let [a, b, c] = corners.map(words);
                    _ = writeln!(text, "facet normal {:.6} {:.6} {:.6}\nouter loop", n.x, n.y, n.z);
                    _ = writeln!(text, "vertex {a}\nvertex {b}\nvertex {c}\nendloop\nendfacet");
                }
                text += "endsolid shapekin\n";
            }
            Self::Obj => {
                points.iter().for_each(|&point| _ = writeln!(text, "v {}", words(point)));
                mesh.triangles.iter().for_each(|[a, b, c]| _ = writeln!(text, "f {} {} {}", a + 1, b + 1, c + 1));
            }
            Self::Ply => {
                let (vertices, faces) = (points.len(), mesh.triangles.len());
                let mut bytes = format!(
                    "ply\nformat binary_little_endian 1.0\nelement vertex {vertices}\nproperty double x\nproperty double y\n\
                     property double z\nelement face {faces}\nproperty list uchar uint vertex_indices\nend_header\n"
                )
                .into_bytes();
                bytes.extend(points.as_flattened().iter().flat_map(|x| x.to_le_bytes()));
                for triangle in &mesh.triangles {
                    bytes.push(3);
                    bytes.extend(triangle.iter().flat_map(|index| index.to_le_bytes()));
                }
                return bytes;
            }
        }
        text.into_bytes()
    }
}
