//! What a viewport draws, as plain data that jobs can prepare.

use std::collections::HashMap;
use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};
use nalgebra::Vector3;

use crate::app::shared::Shared;
use crate::descriptor::Placement;
use crate::mesh::{Mesh, Transform};
use crate::plot::palette::Palette;
use crate::samples::solids;

/// Larger geometry is simplified, which keeps its buffers below the 256 MiB that every GPU allows.
pub const MAX_DRAWN_TRIANGLES: usize = 1_000_000;
/// The finest grid for that, in the unit frame.
const MIN_CELL_SIDE: f32 = 0.008;
/// A surface counts as closed if its normals cancel up to this fraction of its area.
const MAX_OPENING: f64 = 1e-3;
/// A vertex that is farther from the origin of the unit frame is an outlier, and does not count for the radius.
const OUTLIER_DISTANCE: f32 = 6.0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Vertex {
    position: [f32; 3],
    uv: [f32; 2],
}

/// Triangles with texture coordinates.
pub struct Geometry {
    pub(super) vertices: Vec<Vertex>,
    pub(super) indices: Vec<u32>,
    /// The radius of its bounding sphere about the origin, and at least 1.
    pub radius: f64,
    /// 1 if it is closed and its triangles are counter-clockwise from outside, -1 if clockwise, and 0 if it is open.
    pub(super) orientation: f32,
}

impl Geometry {
    /// `corners` has three positions with their texture coordinates for each triangle. Beyond
    /// [`MAX_DRAWN_TRIANGLES`], they are simplified.
    pub fn from_corners(corners: impl IntoIterator<Item = ([f32; 3], [f32; 2])>) -> Shared<Self> {
        let vertices: Vec<Vertex> = corners.into_iter().map(|(position, uv)| Vertex { position, uv }).collect();
        if vertices.len() <= 3 * MAX_DRAWN_TRIANGLES {
            return Self::from_buffers((0..vertices.len() as u32).collect(), vertices);
        }
        let cell_sides = std::iter::successors(Some(MIN_CELL_SIDE), |side| Some(1.5 * side));
        let mut results = cell_sides.filter_map(|side| cluster_vertices(&vertices, side, MAX_DRAWN_TRIANGLES));
        let (indices, vertices) = results.next().expect("a large enough cell holds all vertices");
        Self::from_buffers(indices, vertices)
    }

    /// `mesh` in the unit frame of `placement`.
    pub fn from_mesh(mesh: &Mesh, placement: &Placement) -> Shared<Self> {
        let unit_from_mesh = placement.unit_from_file() * mesh.file_from_mesh();
        let vertices = mesh.mapped(&unit_from_mesh).map(|point| Vertex { position: point.cast().into(), uv: [0.0; 2] });
        Self::from_buffers(mesh.triangles().as_flattened().to_vec(), vertices.collect())
    }

    /// The nearest point on the ray from `origin` along `direction` that `is_visible` accepts (Möller and Trumbore).
    pub fn intersect_ray(
        &self,
        origin: Vector3<f32>,
        direction: Vector3<f32>,
        is_visible: impl Fn(Vector3<f32>) -> bool,
    ) -> Option<Hit> {
        let intersect_triangle = |triangle: &[u32; 3]| {
            let corners = triangle.map(|index| self.vertices[index as usize]);
            let [a, b, c] = corners.map(|corner| Vector3::from(corner.position));
            let across = direction.cross(&(c - a));
            let determinant = (b - a).dot(&across);
            let weight_b =
                Some((origin - a).dot(&across) / determinant).filter(|weight| (0.0..=1.0).contains(weight))?;
            let normal = (origin - a).cross(&(b - a));
            let (weight_c, distance) = (direction.dot(&normal) / determinant, (c - a).dot(&normal) / determinant);
            let weights = Vector3::new(1.0 - weight_b - weight_c, weight_b, weight_c);
            let point = origin + direction * distance;
            let u = weights.dot(&Vector3::from(corners.map(|corner| corner.uv[0])));
            (weights.min() >= 0.0 && distance > 0.0 && is_visible(point)).then_some((distance, Hit { point, u }))
        };
        let hits = self.indices.as_chunks().0.iter().filter_map(intersect_triangle);
        hits.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, hit)| hit)
    }

    fn from_buffers(indices: Vec<u32>, vertices: Vec<Vertex>) -> Shared<Self> {
        let distances = indices.iter().map(|&index| Vector3::from(vertices[index as usize].position).norm());
        let radius = distances.filter(|&distance| distance < OUTLIER_DISTANCE).fold(1.0, f32::max).into();
        let (mut volume, mut area, mut normal_sum) = (0.0, 0.0, Vector3::zeros());
        for triangle in indices.as_chunks::<3>().0 {
            let [a, b, c] = triangle.map(|index| Vector3::from(vertices[index as usize].position).cast::<f64>());
            let normal = (b - a).cross(&(c - a));
            volume += a.dot(&normal);
            area += normal.norm();
            normal_sum += normal;
        }
        let orientation = if normal_sum.norm() < MAX_OPENING * area { volume.signum() as f32 } else { 0.0 };
        Shared::new(Self { vertices, indices, radius, orientation })
    }
}

/// A point on a [`Geometry`], with its first texture coordinate.
#[derive(Clone, Copy)]
pub struct Hit {
    pub point: Vector3<f32>,
    pub u: f32,
}

/// Merges the `corners` in each cell of a grid, unless that leaves more than `max_triangles`. A cell keeps the
/// vertex whose `u` is farthest from the middle, so that a small region of extreme values stays visible.
fn cluster_vertices(corners: &[Vertex], cell_side: f32, max_triangles: usize) -> Option<(Vec<u32>, Vec<Vertex>)> {
    let (mut indices, mut vertices) = (Vec::new(), Vec::<Vertex>::new());
    let mut cells = HashMap::new();
    for triangle in corners.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|corner| {
            let cell = corner.position.map(|coordinate| (coordinate / cell_side).round() as i32);
            let index = *cells.entry(cell).or_insert_with(|| {
                vertices.push(corner);
                vertices.len() - 1
            });
            if (corner.uv[0] - 0.5).abs() > (vertices[index].uv[0] - 0.5).abs() {
                vertices[index] = corner;
            }
            index as u32
        });
        if a != b && b != c && c != a {
            indices.extend([a, b, c]);
        }
        if indices.len().max(vertices.len()) > 3 * max_triangles {
            return None;
        }
    }
    Some((indices, vertices))
}

/// A 2D RGBA texture, or a 3D texture of single bytes.
pub struct Texture {
    pub(super) size: [u32; 3],
    pub(super) bytes: Vec<u8>,
}

impl Texture {
    pub fn from_pixels(width: usize, pixels: Vec<[u8; 4]>) -> Shared<Self> {
        Shared::new(Self { size: [width as u32, (pixels.len() / width) as u32, 1], bytes: pixels.into_flattened() })
    }

    pub fn from_voxels(side: usize, bytes: Vec<u8>) -> Shared<Self> {
        Shared::new(Self { size: [side as u32; 3], bytes })
    }

    /// One row, from the start of `palette` to its end.
    pub fn from_palette(palette: Palette) -> Shared<Self> {
        let colors = (0..=255_u8).map(|step| palette.get_color(f32::from(step) / 255.0));
        Self::from_pixels(256, colors.map(|[r, g, b]| [r, g, b, 255]).collect())
    }
}

/// How an item is shaded. `shaders/scene.wgsl` numbers the variants in this order.
#[derive(Clone, PartialEq)]
pub enum Material {
    /// One colour, lit.
    Plain,
    /// From a palette, by the texture coordinates.
    Palette(Shared<Texture>),
    /// A map of θ and φ, wrapped around the origin.
    Globe(Shared<Texture>),
    /// Views from a mosaic, tinted, and transparent where they are empty.
    Tiles(Shared<Texture>),
    /// An emissive volume in the unit ball, transparent below a `threshold` from 0 to 1.
    Volume { field: Shared<Texture>, palette: Shared<Texture>, threshold: f32 },
}

/// One object in a viewport.
#[derive(Clone, PartialEq)]
pub struct Item {
    pub geometry: Shared<Geometry>,
    pub world_from_model: Transform,
    pub material: Material,
    pub color: [u8; 3],
    pub opacity: f32,
}

impl Item {
    /// An opaque item of one `color`.
    pub fn new(geometry: &Shared<Geometry>, world_from_model: Transform, color: [u8; 3]) -> Self {
        Self { geometry: geometry.clone(), world_from_model, material: Material::Plain, color, opacity: 1.0 }
    }

    pub fn from_unit_sphere(material: Material) -> Self {
        static SPHERE: LazyLock<Shared<Geometry>> = LazyLock::new(|| {
            Geometry::from_mesh(&solids::ball(1.0, 64), &Placement { centre: Vector3::zeros(), size: 1.0 })
        });
        Self::new(&SPHERE, Transform::identity(), [255; 3]).with_material(material)
    }

    pub fn with_material(self, material: Material) -> Self {
        Self { material, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A square from -1 to 1 of `2 side²` triangles. One vertex near its centre has `u` = 1.
    fn build_grid(side: u16) -> Shared<Geometry> {
        let cells = (0..side).flat_map(|row| (0..side).map(move |column| (column, row)));
        let corners = cells.flat_map(|(x, y)| [(x, y), (x + 1, y), (x, y + 1), (x + 1, y), (x + 1, y + 1), (x, y + 1)]);
        Geometry::from_corners(corners.map(|(x, y)| {
            let [u, v] = [x, y].map(|index| 2.0 * f32::from(index) / f32::from(side) - 1.0);
            ([u, v, 0.0], [if (x, y) == (side / 2, side / 2) { 1.0 } else { 0.5 }, 0.5])
        }))
    }

    #[test]
    fn dense_geometry_is_bounded_and_keeps_its_extreme_value() {
        let geometry = build_grid(750);
        assert!((100_000..=3 * MAX_DRAWN_TRIANGLES).contains(&geometry.indices.len()));
        assert!(geometry.vertices.iter().any(|vertex| vertex.uv[0] == 1.0));
    }

    #[test]
    fn a_ray_gives_the_interpolated_value_of_a_visible_point() {
        let (geometry, origin) = (build_grid(2), Vector3::new(0.25, 0.25, 3.0));
        let hit = geometry.intersect_ray(origin, -Vector3::z(), |_| true).unwrap();
        assert_eq!((hit.point, hit.u), (Vector3::new(0.25, 0.25, 0.0), 0.75));
        assert!(geometry.intersect_ray(origin, -Vector3::z(), |_| false).is_none());
        assert!(geometry.intersect_ray(origin, Vector3::z(), |_| true).is_none());
    }
}
