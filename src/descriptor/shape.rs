//! A mesh made ready for describing: cleaned, simplified, and measured by what can be seen of it, so
//! that stray, doubled and hidden faces change nothing.

use std::borrow::Cow;

use nalgebra::{Matrix3, Vector3};

use crate::mesh::{Mesh, Moments, Transform};
use crate::sphere::{Peak, spread_rotations};
use crate::views::DepthRenderer;

/// The coarse views that find the visible surface.
const PROBES: usize = 48;
const PROBE_PIXELS: usize = 48;
/// Fewer probe points than this say too little: the shape is thinner than the pixels.
const FEWEST_POINTS: usize = 400;
/// A mesh with more triangles than this is simplified, by no more than a tenth of a pixel.
const DENSE: usize = 12_000;
/// Long slivers cost their length to draw. Where the triangles' lengths add up to more than this many times
/// the shape's size, they are simplified too, and ten times as carefully: a rod's thickness is measured on them.
const STROKES: f64 = 5000.0;
/// Beyond this, vertices are merged on a fine grid first, which takes less time and memory.
const HUGE: usize = 400_000;

/// A rod is described as at least this thick for its length, which is about a pixel.
const THINNEST: f64 = 0.015;
/// Stretching treats no axis as having less than this share of the variance, so plates stay plates.
const VARIANCE_FLOOR: f64 = 0.01;

/// Where a model lies in its file, and how large it is. None of the sizes depends on its pose.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// The centre of the visible surface.
    pub centre: Vector3<f64>,
    /// The visible surface's root mean square distance from the centre.
    pub size: f64,
}

impl Placement {
    /// From the file's coordinates to those in which the centre is the origin and the size is 1.
    pub fn unit_from_file(&self) -> Transform {
        Transform::new_translation(&-self.centre).append_scaling(1.0 / self.size)
    }

    /// Puts `model` on this one: centre on centre, at this size, turned by an orthogonal matrix.
    pub fn receive(&self, model: &Self, turn: &Matrix3<f64>) -> Transform {
        (turn.to_homogeneous() * model.unit_from_file()).append_scaling(self.size).append_translation(&self.centre)
    }
}

/// What the descriptors look at.
#[derive(Clone, Debug)]
pub struct Shape {
    mesh: Mesh,
    /// Of the visible surface, in mesh coordinates.
    moments: Moments,
    simplified: bool,
}

impl Shape {
    /// Cleans and measures a mesh.
    pub fn new(mesh: &Mesh) -> Self {
        let shape = Self::unmeasured(mesh);
        Self { moments: shape.visible_moments().unwrap_or(shape.moments), ..shape }
    }

    /// Only cleans it, for a mesh whose descriptor is at hand. Its measures count hidden faces too.
    pub(crate) fn unmeasured(mesh: &Mesh) -> Self {
        let coarse = (mesh.triangles().len() > 2 * HUGE).then(|| mesh.coarsened(3 * HUGE / 4)).flatten();
        let mut mesh = coarse.as_ref().unwrap_or(mesh).body();
        let triangles = mesh.triangles().len();
        if triangles > HUGE {
            mesh = mesh.clustered(HUGE);
        }
        if triangles > DENSE {
            mesh = mesh.simplified(DENSE / 2, 0.001);
        }
        let mut moments = mesh.moments();
        let lengths = mesh.corners().map(|[a, b, c]| (b - a).norm_squared().max((c - a).norm_squared()).sqrt());
        if lengths.sum::<f64>() > STROKES * moments.radius() {
            mesh = mesh.simplified(DENSE / 12, 0.0001);
            moments = mesh.moments();
        }
        Self { moments, simplified: coarse.is_some() || triangles > DENSE || mesh.triangles().len() < triangles, mesh }
    }

    fn visible_moments(&self) -> Option<Moments> {
        let radius = self.reach(&Matrix3::identity());
        let mut renderer = DepthRenderer::new(&self.mesh);
        let mut points = Vec::new();
        for frame in spread_rotations(PROBES) {
            let mesh_from_view = frame.to_rotation_matrix().into_inner() * radius;
            let view = self.view(&(mesh_from_view.transpose() / radius.powi(2)));
            renderer.render(&view, PROBE_PIXELS).for_each_point(|point| points.push(mesh_from_view * point));
        }
        (points.len() >= FEWEST_POINTS).then(|| {
            let moments = Moments::of(points.into_iter().map(|point| (point, 1.0)));
            Moments { centre: moments.centre + self.moments.centre, ..moments }
        })
    }

    /// The same shape in a peak's pose; `None` leaves it as it is.
    pub fn turned(&self, pose: Option<&Peak>) -> Cow<'_, Self> {
        let Some(turn) = pose.map(Peak::matrix) else { return Cow::Borrowed(self) };
        let moments = Moments {
            centre: turn * self.moments.centre,
            covariance: turn * self.moments.covariance * turn.transpose(),
        };
        Cow::Owned(Self { mesh: self.mesh.turned(&turn), moments, simplified: self.simplified })
    }

    /// The cleaned mesh.
    pub fn mesh(&self) -> &Mesh {
        &self.mesh
    }

    /// Whether the cleaned mesh was so dense that it only approximates the surface.
    pub fn is_simplified(&self) -> bool {
        self.simplified
    }

    /// The covariance of the visible surface, in mesh coordinates.
    pub fn covariance(&self) -> Matrix3<f64> {
        self.moments.covariance
    }

    /// Its centre and size, in the file's coordinates.
    pub fn placement(&self) -> Placement {
        let file_from_mesh = self.mesh.file_from_mesh();
        Placement {
            centre: file_from_mesh.transform_point(&self.moments.centre.into()).coords,
            size: self.moments.radius() * file_from_mesh.m11,
        }
    }

    /// The linear map that takes away some of the shape's anisotropy: none at `power` 0, and nearly
    /// all at 0.5. At any power it thickens a wire until it can be seen.
    pub fn stretch(&self, power: f64) -> Matrix3<f64> {
        let mut axes = self.moments.covariance.symmetric_eigen();
        let variances = axes.eigenvalues.map(f64::abs);
        let second = variances.sum() - variances.max() - variances.min();
        let thickening = (THINNEST.powi(2) * variances.max() / second.max(1e-12 * variances.max())).max(1.0);
        for (axis, scale) in axes.eigenvalues.iter_mut().enumerate() {
            let gain = if axis == variances.imax() { 1.0 } else { thickening };
            *scale = gain.sqrt() * (gain * variances[axis] + VARIANCE_FLOOR * variances.sum()).powf(-power);
        }
        axes.recompose()
    }

    /// The view that centres the mesh and then applies a linear map.
    pub fn view(&self, linear: &Matrix3<f64>) -> Transform {
        linear.to_homogeneous().prepend_translation(&-self.moments.centre)
    }

    /// How far from the centre the mesh reaches under a linear map.
    pub fn reach(&self, linear: &Matrix3<f64>) -> f64 {
        self.mesh.mapped(&self.view(linear)).fold(0.0, |most, point| point.coords.norm_squared().max(most)).sqrt()
    }
}
