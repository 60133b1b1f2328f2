//! The one entry point of batch alignment: aligns files and directories to one mesh, saves the results,
//! and writes their table and contact sheet.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::alignment::{build_alignment_tile, encode_alignments_csv};
use super::write::{WriteError, attach_path};
use crate::align::batch::{AlignedModel, Destination, ModelError, align_model, list_sources};
use crate::align::export::create_new;
use crate::align::{Options, Subject};
use crate::jobs::{Cancelled, Job};
use crate::mesh::{Source, Transform, printable};
use crate::plot::role::Role;
use crate::plot::sheet::{SheetTile, render_contact_sheet};

/// A contact sheet shows at most this many models, those with the weakest verdicts.
const MAX_TILE_COUNT: usize = 900;

pub struct Batch {
    pub fixed: Arc<Subject>,
    /// The caption of `fixed` on the contact sheet.
    pub fixed_name: String,
    /// Files, and directories that stand for every model in them. Not empty.
    pub moving_paths: Vec<PathBuf>,
    pub options: Options,
    /// `None` saves nothing.
    pub destination: Option<Destination>,
}

pub struct BatchReport {
    /// In the order of the paths.
    pub models: Vec<AlignedModel>,
    pub failures: Vec<ModelError>,
    /// The table and the contact sheet, if a model was saved.
    pub summary_paths: Option<[PathBuf; 2]>,
}

#[derive(Debug, thiserror::Error)]
pub enum BatchError {
    #[error("{}: holds no models.", printable(.0))]
    NoModels(PathBuf),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl Batch {
    /// Aligns the models in parallel. One that cannot be read or saved is listed as a failure.
    ///
    /// # Errors
    /// Fails if the paths have no model, the summary cannot be written, or `job` is cancelled.
    pub fn run(self, job: &Job) -> Result<BatchReport, BatchError> {
        let output_directory = self.destination.as_ref().map(|destination| destination.directory.clone());
        let sources = list_sources(&self.moving_paths, output_directory.as_deref());
        if sources.is_empty() {
            return Err(BatchError::NoModels(self.moving_paths[0].clone()));
        }
        let batch = Arc::new(self);
        let (worker_batch, worker_job) = (batch.clone(), job.clone());
        let results = job.map_counted(sources, move |source| worker_batch.process_model(source, &worker_job))?;

        let mut report = BatchReport { models: Vec::new(), failures: Vec::new(), summary_paths: None };
        let mut tiles = Vec::new();
        for result in results {
            match result {
                Ok((model, tile)) => {
                    report.models.push(model);
                    tiles.extend(tile);
                }
                Err(error) => report.failures.push(error),
            }
        }
        if let Some(directory) = output_directory
            && !report.models.is_empty()
        {
            report.summary_paths =
                Some(attach_path(&directory, batch.write_summary(&report.models, tiles, &directory))?);
        }
        Ok(report)
    }

    /// Aligns `source`, and renders its tile while its mesh is in memory.
    fn process_model(&self, source: Source, job: &Job) -> Result<(AlignedModel, Option<SheetTile>), ModelError> {
        let moving = Subject::new(source.read()?);
        let model = align_model(&self.fixed, &moving, source, self.options, self.destination.as_ref(), job)?;
        let tile = model.saved.is_some().then(|| build_alignment_tile(&model, &moving));
        Ok((model, tile))
    }

    /// Writes `alignment.csv` and `alignment.png`, or numbered ones if those exist, with the doubtful models first.
    fn write_summary(
        &self,
        models: &[AlignedModel],
        tiles: Vec<SheetTile>,
        directory: &Path,
    ) -> io::Result<[PathBuf; 2]> {
        let mut rows: Vec<(&AlignedModel, SheetTile)> = models.iter().zip(tiles).collect();
        rows.sort_by_key(|(model, _)| model.alignment.verdict);
        let table = encode_alignments_csv(rows.iter().map(|(model, _)| *model))?;
        let caption = vec![self.fixed_name.clone(), "reference".into()];
        let mut tiles = vec![SheetTile::new(self.fixed.shape.mesh(), &Transform::identity(), Role::Query, caption)];
        tiles.extend(rows.into_iter().map(|(_, tile)| tile).take(MAX_TILE_COUNT));
        create_new(directory, "alignment".as_ref(), [(".csv", &table), (".png", &render_contact_sheet(&tiles)?)])
    }
}
