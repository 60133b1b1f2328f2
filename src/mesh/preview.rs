//! The small compressed stand-in for a mesh that the library keeps.
//!
//! The bytes are one Zstandard frame of a [`Header`], the vertices and the triangles, the last two in
//! meshoptimizer's encodings. Coordinates are whole steps from the bounding box's low corner.

use bytemuck::{Pod, Zeroable};
use nalgebra::Vector3;

use super::cause::Cause;
use super::geometry::Mesh;

/// What a preview aims at. A shape that this would wreck gets up to `MOST_TRIANGLES`.
const TRIANGLES: usize = 2000;
const MOST_TRIANGLES: usize = 6000;
/// Steps along the longest side.
const STEPS: f32 = 8191.0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Header {
    low: [f64; 3],
    step: f64,
    vertices: u32,
    triangles: u32,
    vertex_bytes: u32,
}

impl Mesh {
    /// A couple of thousand triangles of a welded mesh, in about 10 KB.
    pub fn to_preview(&self) -> Vec<u8> {
        let small = self.simplified(TRIANGLES, 0.004).clustered(MOST_TRIANGLES);
        let ordered = meshopt::optimize_vertex_cache_fifo(small.triangles.as_flattened(), small.vertices.len(), 16);
        let small = small.with_triangles(ordered.as_chunks().0.to_vec());

        let (low, side) = meshopt::calc_pos_offset_and_scale(small.vertices.as_flattened());
        let steps = |vertex: &[f32; 3], axis: usize| ((vertex[axis] - low[axis]) / side * STEPS).round() as u16;
        let vertices: Vec<[u16; 4]> =
            small.vertices.iter().map(|v| [steps(v, 0), steps(v, 1), steps(v, 2), 0]).collect();
        let encoded = meshopt::encode_vertex_buffer(&vertices).expect("the encoder sizes its own buffer");
        let indices = meshopt::encode_index_buffer(small.triangles.as_flattened(), vertices.len());
        let header = Header {
            low: (Vector3::from(low).cast() * self.scale + self.origin).into(),
            step: f64::from(side / STEPS) * self.scale,
            vertices: vertices.len() as u32,
            triangles: small.triangles.len() as u32,
            vertex_bytes: encoded.len() as u32,
        };
        let bytes =
            [bytemuck::bytes_of(&header), &encoded, &indices.expect("the encoder sizes its own buffer")].concat();
        zstd::bulk::compress(&bytes, 3).expect("compressing in memory cannot fail")
    }

    /// The mesh in a preview, in the coordinates of the original's file.
    pub fn from_preview(bytes: &[u8]) -> Result<Self, Cause> {
        let decode = || {
            let bytes = zstd::decode_all(bytes).ok()?;
            let (header, rest) = bytes.split_at_checked(size_of::<Header>())?;
            let Header { low, step, vertices, triangles, vertex_bytes } = bytemuck::pod_read_unaligned(header);
            let (encoded, indices) = rest.split_at_checked(vertex_bytes as usize)?;
            // No encoding packs more than this into its bytes; a header that says so is damaged.
            (triangles as usize <= indices.len() && vertices / 3 <= triangles).then_some(())?;
            let vertices = meshopt::decode_vertex_buffer::<[u16; 4]>(encoded, vertices as usize).ok()?;
            let indices = meshopt::decode_index_buffer::<u32>(indices, 3 * triangles as usize).ok()?;
            let point = |steps: &[u16; 4]| [0, 1, 2].map(|axis| low[axis] + f64::from(steps[axis]) * step);
            Some(Self::new(vertices.iter().map(point).collect(), indices.as_chunks().0.to_vec()))
        };
        decode().unwrap_or_else(|| Err(Cause::Damaged("its stored preview does not decode".into())))
    }
}
