//! Reading models, meshes and problems from a library.

use std::path::Path;

use super::catalog::{files, models, shapes};
use super::error::{Error, Rejection, Result};
use super::filter::{Filter, Order};
use super::handle::Library;
use super::io_watchdog::{Heartbeat, INTERACTIVE_IO_TIMEOUT, run_with_timeout};
use super::model::{Model, ModelId, Problem, ShapeId};
use crate::jobs::Job;
use crate::logging::ResultExt;
use crate::mesh::{Mesh, Source};

impl Library {
    /// The number of its models.
    ///
    /// # Errors
    /// Fails if the catalogue cannot be read.
    pub fn model_count(&self) -> Result<usize> {
        self.get_catalog().read(models::count_models)
    }

    /// The number of entries of [`Self::problems`].
    ///
    /// # Errors
    /// Fails if the catalogue cannot be read.
    pub fn problem_count(&self) -> Result<usize> {
        self.get_catalog().read(files::count_problems)
    }

    /// Everything in its folders that gave no model, ordered by path.
    ///
    /// # Errors
    /// Fails if the catalogue cannot be read.
    pub fn problems(&self) -> Result<Vec<Problem>> {
        self.get_catalog().read(files::list_problems)
    }

    /// A number that rises whenever a model is added or replaced.
    ///
    /// # Errors
    /// Fails if the catalogue cannot be read.
    pub fn revision(&self) -> Result<i64> {
        self.get_catalog().read(models::get_revision)
    }

    /// `filter` with its directory in the form that the catalogue knows.
    pub(super) fn resolve_filter(&self, filter: &Filter) -> Result<Filter> {
        let folder = filter.folder.as_deref().map(|path| self.resolve_directory(path)).transpose()?;
        Ok(Filter { folder, ..filter.clone() })
    }

    /// The models that pass `filter`, in `order`.
    ///
    /// # Errors
    /// Fails if the catalogue cannot be read.
    pub fn list(&self, filter: &Filter, order: Order) -> Result<Vec<ModelId>> {
        let filter = self.resolve_filter(filter)?;
        self.get_catalog().read(|connection| models::list_model_ids(connection, &filter, order))
    }

    /// The model `id`, unless it has been removed.
    ///
    /// # Errors
    /// Fails if the catalogue cannot be read.
    pub fn model(&self, id: ModelId) -> Result<Option<Model>> {
        self.get_catalog().read(|connection| models::get_model(connection, id))
    }

    /// The model at `source`, if the library has one there.
    ///
    /// # Errors
    /// Fails if the catalogue cannot be read.
    pub fn model_at(&self, source: &Source) -> Result<Option<Model>> {
        let Some(folder) = self.find_containing_folder(&source.path)? else { return Ok(None) };
        let relative_path = folder.get_relative_path(&source.path);
        self.get_catalog().read(|connection| models::find_model(connection, folder.id, relative_path, source))
    }

    /// The models of the file at the absolute `path`.
    pub(crate) fn list_models_of_file(&self, path: &Path) -> Result<Vec<Model>> {
        let Some(folder) = self.find_containing_folder(path)? else { return Ok(Vec::new()) };
        self.get_catalog()
            .read(|connection| models::list_models_of_file(connection, folder.id, folder.get_relative_path(path)))
    }

    /// The models that have `shape` and pass `filter`, ordered by source.
    ///
    /// # Errors
    /// Fails if the catalogue cannot be read.
    pub fn models_of(&self, shape: ShapeId, filter: &Filter) -> Result<Vec<Model>> {
        let filter = self.resolve_filter(filter)?;
        self.get_catalog().read(|connection| models::list_models_of_shape(connection, shape, &filter))
    }

    /// The stored low-resolution mesh of `shape`, in its file's coordinates.
    ///
    /// # Errors
    /// Fails if the shape has been removed, or the preview is damaged.
    pub fn preview(&self, shape: ShapeId) -> Result<Mesh> {
        let bytes = self.get_catalog().read(|connection| shapes::get_preview(connection, shape))?;
        let bytes = bytes.ok_or(Rejection::ShapeRemoved)?;
        Mesh::from_preview(&bytes).map_err(|_| Error::Damaged(self.get_catalog().get_path().into()))
    }

    /// The full mesh of `shape`, from any file that still holds it as it was indexed.
    ///
    /// # Errors
    /// Fails if the catalogue cannot be read.
    pub fn full_mesh(&self, shape: ShapeId) -> Result<Option<Mesh>> {
        let expected_hash = self.get_catalog().read(|connection| shapes::get_hash(connection, shape))?;
        for model in self.models_of(shape, &Filter::default())?.into_iter().filter(|model| !model.offline) {
            let path = model.source.path.clone();
            let Some(folder) = self.find_containing_folder(&path)? else { continue };
            if let Some(Ok(mesh)) = self.run_with_watchdog(&folder.path, Some(&path), move |_| model.mesh())
                && Some(mesh.hash()) == expected_hash
            {
                return Ok(Some(mesh));
            }
        }
        Ok(None)
    }

    /// The full mesh of `model`, unless its file is unavailable or does not respond within 1.5 seconds.
    pub fn mesh_at_hand(&self, model: &Model) -> Option<Mesh> {
        self.read_responsive_mesh(model, None)
    }

    /// Like [`Self::mesh_at_hand`]. Cancelling `job` ends a reader process.
    pub(crate) fn read_responsive_mesh(&self, model: &Model, job: Option<Job>) -> Option<Mesh> {
        if model.offline || self.0.watchdog.is_stalled(&model.source.path) {
            return None;
        }
        let source = model.source.clone();
        let read_mesh = move |_: &Heartbeat| source.read_cancellable(job.as_ref());
        let result = run_with_timeout(INTERACTIVE_IO_TIMEOUT, Some(&model.source.path), read_mesh)
            .ok_or_log(&model.source.path)?;
        result.inspect_err(|error| tracing::debug!(%error, "the full mesh is unavailable")).ok()
    }

    /// Runs `work` on files of the library folder `folder`. It must beat its heartbeat, unless it only accesses
    /// the file `probe_path`. `None` means that the folder does not respond.
    pub(crate) fn run_with_watchdog<T: Send + 'static>(
        &self,
        folder: &Path,
        probe_path: Option<&Path>,
        work: impl FnOnce(&Heartbeat) -> T + Send + 'static,
    ) -> Option<T> {
        self.0.watchdog.run(folder, probe_path, work)
    }
}
