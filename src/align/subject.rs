//! A mesh with what alignments derive from it, computed once.

use std::sync::{Arc, OnceLock};

use super::sampled_surface::SampledSurface;
use crate::descriptor::fingerprint::Fingerprint;
use crate::descriptor::{Descriptor, Recipe, Shape};
use crate::mesh::{Mesh, Moments, Transform, inverse};

/// A larger mesh gets no fingerprint, which takes about 100 bytes for each triangle.
const MAX_FINGERPRINT_TRIANGLES: usize = 2_000_000;
/// A file that declares no unit is in millimetres, unless its size then differs from the other's by this factor.
const MAX_ASSUMED_SIZE_RATIO: f64 = 100.0;
/// A surface is open if its boundary is longer than this multiple of its size.
const MIN_OPEN_BOUNDARY: f64 = 2.0;

/// A mesh that has been described, and can be aligned with any number of others.
pub struct Subject {
    /// The mesh as it was read.
    pub mesh: Arc<Mesh>,
    /// The same, cleaned and simplified.
    pub shape: Shape,
    /// Its descriptor by the default recipe.
    pub descriptor: Descriptor,
    simplified_surface: OnceLock<Arc<SampledSurface>>,
    whole_surface: OnceLock<Arc<SampledSurface>>,
    moments: OnceLock<Moments>,
    fingerprint: OnceLock<Fingerprint>,
}

/// Millimetres per unit of the two files of an alignment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Units {
    pub fixed: f64,
    pub moving: f64,
}

impl Units {
    /// The length of the moving file's unit in the fixed file's.
    pub fn get_ratio(self) -> f64 {
        self.moving / self.fixed
    }
}

impl Subject {
    /// Describes a mesh.
    pub fn new(mesh: impl Into<Arc<Mesh>>) -> Self {
        let mesh = mesh.into();
        let shape = Shape::new(&mesh);
        Self::described(mesh, Recipe::default().describe(&shape), shape)
    }

    /// Takes a mesh that has been described by the default recipe already.
    pub fn described(mesh: Arc<Mesh>, descriptor: Descriptor, shape: Shape) -> Self {
        Self {
            mesh,
            shape,
            descriptor,
            simplified_surface: OnceLock::new(),
            whole_surface: OnceLock::new(),
            moments: OnceLock::new(),
            fingerprint: OnceLock::new(),
        }
    }

    /// Its descriptor by any recipe.
    pub fn descriptor_by(&self, recipe: Recipe) -> Descriptor {
        if recipe == self.descriptor.recipe { self.descriptor.clone() } else { recipe.describe(&self.shape) }
    }

    /// The units of this mesh and of `moving`. One that declares none is in millimetres, or in the other's unit if
    /// millimetres are implausible, as for an OBJ beside its glTF export.
    pub(crate) fn resolve_units(&self, moving: &Self) -> Units {
        let declared = [self, moving].map(|subject| subject.mesh.unit());
        let assumed = Units { fixed: declared[0].unwrap_or(1.0), moving: declared[1].unwrap_or(1.0) };
        let coordinate_ratio = moving.descriptor.placement.size / self.descriptor.placement.size;
        let mismatch = (coordinate_ratio * assumed.get_ratio()).ln().abs();
        let is_implausible = mismatch > MAX_ASSUMED_SIZE_RATIO.ln().max(coordinate_ratio.ln().abs());
        match declared {
            [Some(unit), None] | [None, Some(unit)] if is_implausible => Units { fixed: unit, moving: unit },
            _ => assumed,
        }
    }

    /// The surface of `shape`.
    pub(super) fn get_simplified_surface(&self) -> &Arc<SampledSurface> {
        self.simplified_surface
            .get_or_init(|| Arc::new(SampledSurface::new(self.shape.mesh(), &self.descriptor.placement)))
    }

    /// The surface without simplification. It may lack stray triangles.
    pub(super) fn get_exact_surface(&self) -> &Arc<SampledSurface> {
        if self.shape.is_simplified() { self.get_whole_surface() } else { self.get_simplified_surface() }
    }

    /// The surface with every triangle of `mesh`.
    pub(super) fn get_whole_surface(&self) -> &Arc<SampledSurface> {
        if self.shape.mesh().triangles().len() == self.mesh.triangles().len() {
            return self.get_simplified_surface();
        }
        self.whole_surface.get_or_init(|| Arc::new(SampledSurface::new(&self.mesh, &self.descriptor.placement)))
    }

    /// Of the whole surface, in mesh coordinates.
    pub(super) fn get_moments(&self) -> &Moments {
        self.moments.get_or_init(|| self.mesh.moments())
    }

    pub(super) fn get_fingerprint(&self) -> Option<&Fingerprint> {
        let is_small_enough = self.mesh.triangles().len() <= MAX_FINGERPRINT_TRIANGLES;
        is_small_enough.then(|| self.fingerprint.get_or_init(|| Fingerprint::new(&self.mesh)))
    }

    /// Whether it has a long boundary, as a one-sided scan does.
    pub(super) fn is_open(&self) -> bool {
        let mesh = self.shape.mesh();
        mesh.measure_boundary_length() * mesh.file_from_mesh().m11 > MIN_OPEN_BOUNDARY * self.descriptor.placement.size
    }

    pub(super) fn get_unit_from_mesh(&self) -> Transform {
        self.descriptor.placement.unit_from_file() * self.mesh.file_from_mesh()
    }

    /// `fixed_from_moving` as a transform between the unit frames of `moving` and of this one.
    pub(super) fn to_unit_frames(&self, moving: &Self, fixed_from_moving: &Transform) -> Transform {
        self.descriptor.placement.unit_from_file()
            * fixed_from_moving
            * inverse(&moving.descriptor.placement.unit_from_file())
    }
}
