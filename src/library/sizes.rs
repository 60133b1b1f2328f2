//! Measures the shapes again whose size an earlier format stored.

use super::catalog::shapes::{self, ShapeSize};
use super::error::{Error, Result};
use super::handle::Library;
use super::model::ShapeId;
use crate::descriptor::Shape;
use crate::jobs::{Job, catch_panic};
use crate::logging::ResultExt;
use crate::mesh::Mesh;

/// How many shapes are committed at once.
const BATCH_SIZE: usize = 256;
/// A preview confirms the stored dimensions if each is within this fraction of the length, which is its rounding.
const CONFIRMATION_TOLERANCE: f64 = 3e-4;

impl Library {
    /// Updates each outdated size, from the shape's file, or from its preview if no file is available.
    pub(super) fn update_sizes(&self, job: &Job) -> Result<()> {
        let catalog = self.get_catalog();
        let outdated = catalog.read(shapes::list_outdated_sizes)?;
        job.expect(outdated.len());
        for batch in outdated.chunks(BATCH_SIZE) {
            let library = self.clone();
            let measure = move |(shape, stored)| Ok::<_, Error>((shape, library.measure_size(shape, stored)?));
            let mut sizes = Vec::new();
            job.for_each(batch.to_vec(), measure, |result| {
                sizes.push(result?);
                job.advance();
                Ok::<_, Error>(())
            })?;
            catalog.write(|connection| {
                sizes.iter().try_for_each(|(shape, size)| shapes::update_size(connection, *shape, size.as_ref()))
            })?;
        }
        Ok(())
    }

    /// `None` if `shape` cannot be measured, so that its `stored` dimensions stay.
    fn measure_size(&self, shape: ShapeId, stored: [f64; 3]) -> Result<Option<ShapeSize>> {
        let preview = self.preview(shape).ok_or_log(shape);
        let estimate =
            preview.and_then(|mesh| catch_panic(|| ShapeSize::measure(&mesh, mesh.extents())).ok_or_log(shape));
        let confirms = |size: &ShapeSize| {
            size.dimensions.iter().zip(stored).all(|(new, old)| (new - old).abs() <= CONFIRMATION_TOLERANCE * stored[0])
        };
        if let Some(size) = estimate.filter(confirms) {
            return Ok(Some(ShapeSize { dimensions: stored, ..size }));
        }
        let measure_full = |mesh: Mesh| {
            catch_panic(|| ShapeSize::measure(Shape::unmeasured(&mesh).mesh(), mesh.extents())).ok_or_log(shape)
        };
        Ok(self.full_mesh(shape)?.and_then(measure_full).or(estimate).filter(ShapeSize::is_finite))
    }
}
