//! Welding and simplification, by meshoptimizer.

use meshopt::{SimplifyOptions, VertexDataAdapter};

use super::geometry::{Mesh, compute_area};

impl Mesh {
    fn positions(&self) -> VertexDataAdapter<'_> {
        VertexDataAdapter::new(bytemuck::cast_slice(&self.vertices), 12, 0).expect("vertices are 12 bytes each")
    }

    /// The same surface with coincident vertices joined, and without empty or doubled triangles.
    pub fn welded(&self) -> Self {
        let first = meshopt::generate_position_remap(&self.positions());
        let real = self.triangles.iter().zip(self.corners()).filter(|(_, corners)| compute_area(corners) > 0.0);
        let mut triangles: Vec<[u32; 3]> =
            real.map(|(triangle, _)| triangle.map(|index| first[index as usize])).collect();
        drop(first);
        // A face and its back are one face here, so the key ignores winding.
        let key = |&[a, b, c]: &[u32; 3]| {
            let (low, high) = (a.min(b).min(c), a.max(b).max(c));
            u128::from(low) << 64 | u128::from(a ^ b ^ c ^ low ^ high) << 32 | u128::from(high)
        };
        triangles.sort_by_key(key);
        triangles.dedup_by_key(|triangle| key(triangle));
        self.with_triangles(triangles)
    }

    /// A welded mesh with no fewer than about `triangles`, which strays from this one by at most
    /// about `tolerance` times its size.
    pub fn simplified(&self, triangles: usize, tolerance: f32) -> Self {
        if self.triangles.len() <= triangles {
            return self.clone();
        }
        let (indices, options) = (self.triangles.as_flattened(), SimplifyOptions::Permissive);
        self.unless_empty(meshopt::simplify(indices, &self.positions(), 3 * triangles, tolerance, options, None))
    }

    /// At most `triangles`, by merging nearby vertices. Coarse, but quick and sure on any mesh.
    pub fn clustered(&self, triangles: usize) -> Self {
        if self.triangles.len() <= triangles {
            return self.clone();
        }
        self.unless_empty(meshopt::simplify_sloppy(
            self.triangles.as_flattened(),
            &self.positions(),
            3 * triangles,
            1.0,
            None,
        ))
    }

    fn unless_empty(&self, indices: Vec<u32>) -> Self {
        let mesh = self.with_triangles(indices.as_chunks().0.to_vec());
        if mesh.has_area() { mesh } else { self.clone() }
    }
}
