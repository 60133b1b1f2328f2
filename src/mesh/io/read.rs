//! Reads the model at a path or a [`Source`].

use std::path::Path;

use super::error::ReadError;
use super::file::ModelFile;
use super::source::Source;
use crate::jobs::Job;
use crate::mesh::geometry::Mesh;

impl Mesh {
    /// Reads a file of any [`Format`](crate::mesh::Format).
    ///
    /// # Errors
    /// Fails as [`Source::read`] does.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        Source::from(path.as_ref()).read()
    }
}

impl Source {
    /// Reads the model.
    ///
    /// # Errors
    /// Fails if the file gives no mesh, or is an archive of several models and `member` is `None`.
    pub fn read(&self) -> Result<Mesh, ReadError> {
        self.read_cancellable(None)
    }

    /// Like [`Self::read`]. Cancelling `job` ends a reader process.
    pub(crate) fn read_cancellable(&self, job: Option<&Job>) -> Result<Mesh, ReadError> {
        Ok(self.read_with_object_names(job)?.0)
    }

    fn read_with_object_names(&self, job: Option<&Job>) -> Result<(Mesh, Vec<String>), ReadError> {
        ModelFile::open(&self.path).and_then(|file| file.read_model(self, job)).map_err(|cause| cause.of(self))
    }

    /// Reads the model, or the first one of an archive. Returns its source, its mesh, and all models of its
    /// file if that has several.
    ///
    /// # Errors
    /// Fails if the file gives no mesh.
    pub fn choose(self) -> Result<(Self, Mesh, Vec<Self>), ReadError> {
        self.choose_cancellable(None)
    }

    /// Like [`Self::choose`]. Cancelling `job` ends a reader process.
    pub(crate) fn choose_cancellable(mut self, job: Option<&Job>) -> Result<(Self, Mesh, Vec<Self>), ReadError> {
        let mut choices = ModelFile::members(self.path.clone());
        self.member = self.member.or_else(|| choices[0].member.clone());
        let (mesh, object_names) = self.read_with_object_names(job)?;
        let next_index = choices.iter().position(|choice| choice.member == self.member).map_or(0, |index| index + 1);
        let objects = object_names.into_iter().map(|name| Self { object: Some(name), ..self.clone() });
        choices.splice(next_index..next_index, objects);
        if choices.len() == 1 {
            choices.clear();
        }
        Ok((self, mesh, choices))
    }
}
