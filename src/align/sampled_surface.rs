//! A mesh in its unit frame, with points sampled on it.
//!
//! The *unit frame* of a model is centred on its visible surface, and scaled so that its size is 1.

use std::sync::OnceLock;

use nalgebra::{Matrix3, Vector3};

use super::surface::Surface;
use super::triangle::{bisect_triangle, compute_area};
use crate::descriptor::Placement;
use crate::mesh::{Mesh, sample_triangles};

/// The number of points for ICP.
pub const POINT_COUNT: usize = 1500;
/// The number of dense samples. It resolves a feature of 0.1% of the area, such as one hole in a plate.
pub const DENSE_SAMPLE_COUNT: usize = 4000;
/// A normal is along the dominant one if their cosine is above this.
const DOMINANT_COSINE: f32 = 0.9;
/// How many points are tested for a coplanar neighbour.
const FACET_PROBE_COUNT: usize = 48;

#[derive(Clone, Copy, Debug)]
pub struct SurfaceSample {
    pub point: Vector3<f32>,
    /// Of unit length. Its sign follows the winding, which is often inconsistent.
    pub normal: Vector3<f32>,
}

pub struct DenseSamples {
    /// In random order, so that any prefix is a sample too.
    pub samples: Vec<SurfaceSample>,
    pub area: f32,
    /// The most common direction of the normals: that of a plate's two faces.
    dominant_normal: Vector3<f32>,
}

impl DenseSamples {
    pub fn is_along_dominant_normal(&self, sample: &SurfaceSample) -> bool {
        sample.normal.dot(&self.dominant_normal).abs() > DOMINANT_COSINE
    }
}

/// `count` points of `mesh` in random order, in the unit frame of `placement`.
pub fn sample_in_unit_frame(mesh: &Mesh, placement: &Placement, count: usize) -> Vec<Vector3<f32>> {
    let unit_from_mesh = placement.unit_from_file() * mesh.file_from_mesh();
    mesh.sample(count).into_iter().map(|point| unit_from_mesh.transform_point(&point.into()).coords.cast()).collect()
}

pub struct SampledSurface {
    pub surface: Surface,
    /// In random order.
    pub points: Vec<Vector3<f32>>,
    dense_samples: OnceLock<DenseSamples>,
}

impl SampledSurface {
    pub fn new(mesh: &Mesh, placement: &Placement) -> Self {
        Self {
            surface: Surface::new(mesh, &placement.unit_from_file()),
            points: sample_in_unit_frame(mesh, placement, POINT_COUNT),
            dense_samples: OnceLock::new(),
        }
    }

    pub fn get_dense_samples(&self) -> &DenseSamples {
        self.dense_samples.get_or_init(|| {
            let triangles = self.surface.corners().map(|corners| corners.map(|corner| corner.cast::<f64>()));
            let samples: Vec<SurfaceSample> = sample_triangles(triangles, DENSE_SAMPLE_COUNT, |point, [a, b, c]| {
                SurfaceSample { point: point.cast(), normal: (b - a).cross(&(c - a)).normalize().cast() }
            });
            let tensor: Matrix3<f32> = samples.iter().map(|sample| sample.normal * sample.normal.transpose()).sum();
            let axes = tensor.symmetric_eigen();
            DenseSamples {
                samples,
                area: self.surface.corners().map(|corners| compute_area(&corners)).sum(),
                dominant_normal: axes.eigenvectors.column(axes.eigenvalues.imax()).into(),
            }
        })
    }

    /// Whether most triangles continue in their plane beyond their longest edge. That holds for an export
    /// from CAD, also on cylinders and cones, and not for a scan or a sculpt.
    pub fn is_faceted(&self) -> bool {
        let has_coplanar_neighbour = |point: &&Vector3<f32>| {
            let triangle = self.surface.closest(**point, 0).triangle;
            let (_, [[apex, _, midpoint], _]) = bisect_triangle(self.surface.get_corners(triangle));
            let step = 0.1 * (midpoint - apex);
            self.surface.closest(midpoint + step, triangle).distance < 1e-3 * step.norm() + 1e-6
        };
        2 * self.points.iter().take(FACET_PROBE_COUNT).filter(has_coplanar_neighbour).count() > FACET_PROBE_COUNT
    }
}

/// The two surfaces of an alignment.
#[derive(Clone, Copy)]
pub struct SurfacePair<'a> {
    pub moving: &'a SampledSurface,
    pub fixed: &'a SampledSurface,
}

impl SurfacePair<'_> {
    /// The area of the moving surface under `scale`, over that of the fixed one.
    pub fn get_area_ratio(self, scale: f64) -> f32 {
        self.moving.get_dense_samples().area * (scale as f32).powi(2) / self.fixed.get_dense_samples().area
    }

    pub fn is_moving_smaller(self, scale: f64) -> bool {
        self.get_area_ratio(scale) <= 1.0
    }
}
