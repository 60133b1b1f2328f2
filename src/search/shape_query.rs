//! A mesh as the query of a search.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use crate::align::Subject;
use crate::descriptor::{Descriptor, Recipe, Shape};
use crate::library::{Library, Result};
use crate::mesh::{Mesh, ReadError, Source};

/// A cleaned mesh to search for. It caches its descriptors, so that further searches do not render it again.
#[derive(Debug)]
pub struct ShapeQuery {
    shape: Shape,
    /// Millimetres per unit, if known without the library.
    unit: Option<f64>,
    /// Its file, whose directory may have a unit in the library.
    path: Option<PathBuf>,
    descriptors: Mutex<HashMap<Recipe, Descriptor>>,
}

impl ShapeQuery {
    /// A query for `mesh`, which is in millimetres unless it declares a unit.
    pub fn new(mesh: &Mesh) -> Self {
        Self::from_shape(Shape::new(mesh), mesh.unit(), None)
    }

    /// A query for the model at `source`. If that declares no unit, it has the one that the library assumes
    /// for its directory.
    ///
    /// # Errors
    /// Fails if the model cannot be read.
    pub fn read(source: impl Into<Source>) -> Result<Self, ReadError> {
        let source = source.into();
        let mesh = source.read()?;
        Ok(Self::from_shape(Shape::new(&mesh), mesh.unit(), Some(source.path)))
    }

    /// A query for `subject`, which was read from the file at `path`. It reuses the subject's descriptor.
    pub fn from_subject(subject: &Subject, path: PathBuf) -> Self {
        let query = Self::from_shape(subject.shape.clone(), subject.mesh.unit(), Some(path));
        query.lock_descriptors().insert(subject.descriptor.recipe, subject.descriptor.clone());
        query
    }

    /// The same query with `unit` millimetres per unit of its coordinates.
    pub fn with_unit(self, unit: f64) -> Self {
        Self { unit: Some(unit), ..self }
    }

    fn from_shape(shape: Shape, unit: Option<f64>, path: Option<PathBuf>) -> Self {
        Self { shape, unit, path, descriptors: Mutex::default() }
    }

    /// Its cleaned mesh.
    pub fn get_shape(&self) -> &Shape {
        &self.shape
    }

    /// Millimetres per unit of its coordinates.
    ///
    /// # Errors
    /// Fails if the catalogue of `library` cannot be read.
    pub fn resolve_unit(&self, library: &Library) -> Result<f64> {
        match (self.unit, &self.path) {
            (Some(unit), _) => Ok(unit),
            (None, Some(path)) => library.assumed_unit(path),
            (None, None) => Ok(1.0),
        }
    }

    fn lock_descriptors(&self) -> MutexGuard<'_, HashMap<Recipe, Descriptor>> {
        self.descriptors.lock().expect("no code panics under this lock")
    }

    /// Its descriptor by `recipe`, which is computed on the first call.
    pub(super) fn get_descriptor(&self, recipe: Recipe) -> Descriptor {
        if let Some(cached) = self.lock_descriptors().get(&recipe) {
            return cached.clone();
        }
        let descriptor = recipe.describe(&self.shape);
        self.lock_descriptors().insert(recipe, descriptor.clone());
        descriptor
    }
}
