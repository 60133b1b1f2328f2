//! The steps of a batch alignment: listing the models, and aligning and saving one.

use std::io;
use std::path::{Path, PathBuf};

use super::comparison::{CompareError, Comparison};
use super::export::{Keep, export};
use super::outcome::{Alignment, Options, Pose};
use super::subject::Subject;
use crate::jobs::Job;
use crate::mesh::io::paths::canonicalize;
use crate::mesh::{Export, ModelFile, ReadError, Source, Transform, find_model_files, printable};

/// Where and how aligned meshes are saved.
#[derive(Clone, Debug)]
pub struct Destination {
    pub directory: PathBuf,
    /// `None` is each input's own format if that can be written, and otherwise STL.
    pub format: Option<Export>,
    pub keep: Keep,
}

#[derive(Clone, Debug)]
pub struct SavedMesh {
    pub path: PathBuf,
    /// The transform that was applied to it.
    pub transform: Transform,
}

#[derive(Clone, Debug)]
pub struct AlignedModel {
    pub source: Source,
    pub alignment: Alignment,
    /// Both ways, in the chosen pose.
    pub max_deviation_mm: f64,
    pub rms_mm: f64,
    pub saved: Option<SavedMesh>,
}

/// Why one model of a batch has no result.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("{model}: {cause}")]
    Compare { model: Box<Source>, cause: CompareError },
    #[error("{model}: cannot be saved in {}: {cause}.", printable(directory))]
    Write { model: Box<Source>, directory: PathBuf, cause: io::Error },
}

impl Destination {
    /// Saves `moving`, which was read from `source`, in `pose`.
    ///
    /// # Errors
    /// Fails if the files cannot be written.
    pub fn save_mesh(
        &self,
        source: &Source,
        moving: &Subject,
        alignment: &Alignment,
        pose: &Pose,
    ) -> Result<SavedMesh, ModelError> {
        let transform = alignment.exported(pose, moving, self.keep);
        let extension = source.file().extension().unwrap_or_default();
        let input_format = Export::ALL.into_iter().find(|format| extension.eq_ignore_ascii_case(format.extension()));
        let mut stem = source.file().file_stem().unwrap_or_default().to_owned();
        if let Some(name) = &source.object {
            // An object's name is the user's text, and must not become a path.
            stem.push(format!("-{:.60}", name.replace(|character: char| !character.is_alphanumeric(), "_")));
        }
        match export(moving, &transform, &self.directory, &stem, self.format.or(input_format).unwrap_or(Export::Stl)) {
            Ok(path) => Ok(SavedMesh { path, transform }),
            Err(cause) => {
                Err(ModelError::Write { model: Box::new(source.clone()), directory: self.directory.clone(), cause })
            }
        }
    }
}

/// The models at `paths`. A directory gives every model below it, ordered by path, except in `output_directory`.
pub fn list_sources(paths: &[PathBuf], output_directory: Option<&Path>) -> Vec<Source> {
    let output_directory = output_directory.and_then(|directory| canonicalize(directory).ok());
    let is_output_directory =
        |path: &Path| output_directory.is_some() && path.is_dir() && canonicalize(path).ok() == output_directory;
    let list_files = |path: &PathBuf| {
        if !path.is_dir() {
            return vec![path.clone()];
        }
        let mut files: Vec<PathBuf> = find_model_files(path, is_output_directory).collect();
        files.sort();
        files
    };
    paths.iter().flat_map(list_files).flat_map(ModelFile::members).collect()
}

/// Aligns `moving`, which was read from `source`, to `fixed`, and saves it if there is a `destination`.
///
/// # Errors
/// Fails if it cannot be measured or saved, or `job` is cancelled.
pub fn align_model(
    fixed: &Subject,
    moving: &Subject,
    source: Source,
    options: Options,
    destination: Option<&Destination>,
    job: &Job,
) -> Result<AlignedModel, ModelError> {
    let alignment = fixed.align(moving, options);
    let Comparison { max_deviation_mm, rms_mm, .. } =
        Comparison::measure(fixed, moving, &alignment.best().transform, job)
            .map_err(|cause| ModelError::Compare { model: Box::new(source.clone()), cause })?;
    let saved = destination
        .map(|destination| destination.save_mesh(&source, moving, &alignment, alignment.best()))
        .transpose()?;
    Ok(AlignedModel { source, alignment, max_deviation_mm, rms_mm, saved })
}
