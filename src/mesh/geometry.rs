//! The triangle mesh, its coordinate systems, and affine transforms.

use nalgebra::{Matrix3, Matrix4, Point3, Vector3};

use super::cause::{Cause, check_limit};

/// The triangles of one file, with every instance counted.
pub(super) const MAX_TRIANGLES: usize = 100_000_000;
/// The size of a model and its distance from the origin, in the file's units. The reciprocal is the
/// smallest size. Within this range, the cube of the ratio of two sizes fits in an `f64`.
const MAX_FILE_COORDINATE: f64 = 1e36;
/// Mesh coordinates are clamped to this, so that squares of areas fit in an `f32`.
const MAX_MESH_COORDINATE: f64 = 1e9;

/// A BLAKE3 hash.
pub type Hash = [u8; 32];

/// An affine map of space. Named for both its spaces, as in `query_from_match`.
pub type Transform = Matrix4<f64>;

/// A surface of triangles, with at least some area.
///
/// Vertices are kept as `f32` in *mesh coordinates*, about the origin and about 1 in size, so a model
/// loses no precision for being tiny, huge or far away. [`Mesh::file_from_mesh`] maps them back.
#[derive(Clone, Debug, PartialEq)]
pub struct Mesh {
    pub(super) vertices: Vec<[f32; 3]>,
    pub(super) triangles: Vec<[u32; 3]>,
    pub(super) origin: Vector3<f64>,
    pub(super) scale: f64,
    pub(super) unit: Option<f64>,
}

impl Mesh {
    /// Builds a mesh from vertices in the file's coordinates. Triangles with a corner that is not a
    /// finite number are left out.
    ///
    /// # Errors
    /// Fails if a vertex index or a coordinate is out of range, or no triangle has any area.
    pub fn new<T: Copy + Into<f64>>(vertices: Vec<[T; 3]>, mut triangles: Vec<[u32; 3]>) -> Result<Self, Cause> {
        if let Some(&index) = triangles.as_flattened().iter().max().filter(|&&index| index as usize >= vertices.len()) {
            return Err(Cause::no_such_vertex(index.into(), vertices.len()));
        }
        check_limit(triangles.len() as u64, MAX_TRIANGLES as u64, "triangles")?;
        let point = |vertex: [T; 3]| Vector3::from(vertex.map(Into::<f64>::into));
        let finite = |vertex: &[T; 3]| vertex.iter().all(|&x| x.into().is_finite());
        if !vertices.as_flattened().iter().fold(true, |all, &x| all & x.into().is_finite()) {
            triangles.retain(|triangle| triangle.iter().all(|&index| finite(&vertices[index as usize])));
        }

        // Medians, since one outlier would shift a mean or the centre of a bounding box arbitrarily.
        let probes = triangles.iter().step_by(triangles.len() / 256 + 1).flatten();
        let probes: Vec<Vector3<f64>> = probes.map(|&index| point(vertices[index as usize])).collect();
        let origin = Vector3::from_fn(|axis, _| compute_median(probes.iter().map(|probe| probe[axis])).unwrap_or(0.0));
        let size =
            compute_median(probes.iter().map(|probe| (probe - origin).amax()).filter(|&distance| distance > 0.0));
        // A power of two, so that scaling rounds nothing.
        let scale = size.map_or(1.0, |size| size.log2().ceil().exp2());

        let magnitude = scale.max(origin.amax());
        if magnitude > MAX_FILE_COORDINATE {
            return Err(Cause::OutOfRange(magnitude));
        } else if scale < MAX_FILE_COORDINATE.recip() {
            return Err(Cause::OutOfRange(scale));
        }

        let inverse_scale = scale.recip();
        let to_mesh_coordinate = move |x: T, origin: f64| match (x.into() - origin) * inverse_scale {
            x if x.abs() <= MAX_MESH_COORDINATE => x as f32,
            x if x.is_nan() => 0.0,
            x => MAX_MESH_COORDINATE.copysign(x) as f32,
        };
        let to_mesh_vertex = move |[x, y, z]: [T; 3]| {
            [to_mesh_coordinate(x, origin.x), to_mesh_coordinate(y, origin.y), to_mesh_coordinate(z, origin.z)]
        };
        let mesh =
            Self { vertices: vertices.into_iter().map(to_mesh_vertex).collect(), triangles, origin, scale, unit: None };
        match (mesh.triangles.is_empty(), mesh.has_area()) {
            (true, _) => Err(Cause::NoTriangles),
            (_, false) => Err(Cause::NoArea),
            _ => Ok(mesh),
        }
    }

    /// The vertices, in mesh coordinates.
    pub fn vertices(&self) -> &[[f32; 3]] {
        &self.vertices
    }

    /// Each triangle's three vertices. Their winding order is not reliable in real files.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// Millimetres per unit of the file, if the file says.
    pub fn unit(&self) -> Option<f64> {
        self.unit
    }

    /// The same mesh, with `unit` millimetres per unit of its file.
    pub fn with_unit(self, unit: Option<f64>) -> Self {
        Self { unit: unit.filter(|unit| unit.is_finite() && *unit > 0.0), ..self }
    }

    /// A BLAKE3 hash of its vertices and triangles, in the file's coordinates.
    pub fn hash(&self) -> Hash {
        let mut hasher = blake3::Hasher::new();
        hasher.update(bytemuck::cast_slice(&[
            self.origin.x,
            self.origin.y,
            self.origin.z,
            self.scale,
            self.vertices.len() as f64,
        ]));
        hasher.update(bytemuck::cast_slice(&self.vertices)).update(bytemuck::cast_slice(&self.triangles));
        hasher.finalize().into()
    }

    /// From mesh coordinates to those of the file.
    pub fn file_from_mesh(&self) -> Transform {
        Transform::new_scaling(self.scale).append_translation(&self.origin)
    }

    /// From the file's coordinates to those of the mesh.
    pub fn mesh_from_file(&self) -> Transform {
        Transform::new_translation(&-self.origin).append_scaling(1.0 / self.scale)
    }

    /// Each triangle's corners, in mesh coordinates.
    pub fn corners(&self) -> impl ExactSizeIterator<Item = [Vector3<f64>; 3]> + Clone {
        self.triangles.iter().map(|&[a, b, c]| [self.vertex(a), self.vertex(b), self.vertex(c)])
    }

    pub(super) fn has_area(&self) -> bool {
        self.corners().any(|corners| compute_area(&corners) > 0.0)
    }

    #[inline]
    pub(super) fn vertex(&self, index: u32) -> Vector3<f64> {
        Vector3::from(self.vertices[index as usize]).cast()
    }

    /// Every vertex under a map from mesh coordinates.
    pub fn mapped(&self, from_mesh: &Transform) -> impl ExactSizeIterator<Item = Point3<f64>> {
        let (linear, offset) = (from_mesh.fixed_view::<3, 3>(0, 0).into_owned(), from_mesh.column(3).xyz());
        self.vertices.iter().map(move |&vertex| (linear * Vector3::from(vertex).cast() + offset).into())
    }

    /// The mesh moved by a map of the file's coordinates. A mirror image keeps its faces outward.
    ///
    /// # Errors
    /// Fails as [`Self::new`] does.
    pub fn transformed(&self, transform: &Transform) -> Result<Self, Cause> {
        Self::joined([(self, *transform)])
    }

    /// The mesh under the orthogonal map `rotation` of its mesh coordinates.
    pub fn turned(&self, rotation: &Matrix3<f64>) -> Self {
        let vertices = self.mapped(&rotation.to_homogeneous()).map(|point| point.cast().into()).collect();
        Self { vertices, triangles: self.triangles.clone(), ..*self }
    }

    /// Several meshes as one, each moved by a map of its file's coordinates.
    ///
    /// # Errors
    /// Fails as [`Self::new`] does.
    pub fn joined<'a>(parts: impl IntoIterator<Item = (&'a Self, Transform)>) -> Result<Self, Cause> {
        let (mut vertices, mut triangles) = (Vec::<[f64; 3]>::new(), Vec::new());
        for (mesh, transform) in parts {
            let first = vertices.len() as u32;
            let mirrors = transform.determinant() < 0.0;
            vertices.extend(mesh.mapped(&(transform * mesh.file_from_mesh())).map(<[f64; 3]>::from));
            let moved = mesh.triangles.iter().map(|triangle| triangle.map(|index| index + first));
            triangles.extend(moved.map(|[a, b, c]| if mirrors { [a, c, b] } else { [a, b, c] }));
        }
        Self::new(vertices, triangles)
    }

    /// Other triangles over these vertices, keeping only the vertices that they use.
    pub(super) fn with_triangles(&self, mut triangles: Vec<[u32; 3]>) -> Self {
        let vertices = meshopt::optimize_vertex_fetch(triangles.as_flattened_mut(), &self.vertices);
        Self { vertices, triangles, ..*self }
    }
}

pub(super) fn compute_area([a, b, c]: &[Vector3<f64>; 3]) -> f64 {
    (b - a).cross(&(c - a)).norm() / 2.0
}

fn compute_median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f64::total_cmp).1)
}

/// The inverse of a transform that is known to have one.
pub fn inverse(transform: &Transform) -> Transform {
    // By parts: the general 4 × 4 formula loses small scales among large offsets.
    let linear = transform.fixed_view::<3, 3>(0, 0).try_inverse().expect("the transform keeps volume");
    linear.to_homogeneous().append_translation(&(-linear * transform.column(3).xyz()))
}

/// The factor by which a transform changes lengths, averaged over the axes.
pub fn scale_of(transform: &Transform) -> f64 {
    transform.fixed_view::<3, 3>(0, 0).determinant().abs().cbrt()
}
