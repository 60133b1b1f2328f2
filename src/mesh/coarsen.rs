//! Vertex clustering on a grid (Rossignac and Borrel, 1993), in one pass.
//!
//! meshoptimizer's clustering needs a mesh without far strays, and finding those means welding, which is
//! most of the time that a scan of millions of triangles takes. Here the area sets the grid.

use std::collections::HashMap;

use nalgebra::Vector3;

use super::geometry::Mesh;

impl Mesh {
    /// The surface in roughly so many triangles, with neighbouring vertices merged. `None` if that would
    /// lose much of it, as it does of a cloud of small loose pieces.
    pub(crate) fn coarsened(&self, triangles: usize) -> Option<Self> {
        let area = self.area();
        // A surface that lies askew crosses one and a half cells for each cell's worth of area.
        let fineness = ((triangles as f64 / (3.0 * area)).sqrt() * self.scale) as f32;
        let cell = |vertex: u32| self.vertices[vertex as usize].map(|x| (x * fineness + 0.5_f32.copysign(x)) as i32);
        let (mut known, mut sums, mut kept) = (HashMap::new(), Vec::<(Vector3<f64>, f64)>::new(), Vec::new());
        for triangle in &self.triangles {
            let cells @ [a, b, c] = [cell(triangle[0]), cell(triangle[1]), cell(triangle[2])];
            if a == b || b == c || c == a {
                continue;
            }
            kept.push(std::array::from_fn(|corner| {
                let merged = *known.entry(cells[corner]).or_insert(sums.len());
                sums.resize(known.len(), Default::default());
                sums[merged] = (sums[merged].0 + self.vertex(triangle[corner]), sums[merged].1 + 1.0);
                merged as u32
            }));
        }
        let vertices = sums.into_iter().map(|(sum, count)| (sum / count).cast().into()).collect();
        Some(Self { vertices, triangles: kept, ..*self }).filter(|coarse| coarse.area() > 0.8 * area)
    }
}

#[cfg(test)]
mod tests {
    use crate::mesh::geometry::Mesh;
    use crate::samples::solids;

    #[test]
    fn a_dense_surface_keeps_its_size_at_any_scale_and_beside_a_far_stray() {
        for radius in [1e-4, 1.0, 1e5] {
            let (ball, far) = (solids::ball(radius, 300), 1e4 * radius);
            let stray = solids::block([far; 3], [far + 0.01 * radius; 3]);
            let coarse = solids::union(&[ball.clone(), stray]).coarsened(8000).unwrap().body();
            assert!((6000..10_000).contains(&coarse.triangles().len()), "{}", coarse.triangles().len());
            assert!((coarse.area() / ball.area() - 1.0).abs() < 0.01);
            assert!(coarse.extents().iter().all(|side| (side / radius - 2.0).abs() < 0.01));
        }
    }

    #[test]
    fn a_cloud_of_specks_is_not_thinned_out() {
        let mut rng = fastrand::Rng::with_seed(1);
        let speck = |_| {
            let [x, y, z] = [(); 3].map(|()| rng.f32());
            [[x, y, z], [x + 1e-3, y, z], [x, y + 1e-3, z]]
        };
        let corners = (0..20_000).flat_map(speck).collect();
        let cloud = Mesh::new(corners, (0..20_000).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect()).unwrap();
        assert!(cloud.coarsened(2000).is_none());
    }
}
