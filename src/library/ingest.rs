//! Reads one file into the rows that the catalogue stores for it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rusqlite::Connection;

use super::catalog::Catalog;
use super::catalog::files::{self, CompanionRow, FileContent, READ_AGAIN};
use super::catalog::models::{self, ModelRow};
use super::catalog::shapes::{self, ShapeRow, ShapeSize};
use super::descriptors::store_descriptor;
use super::error::Result;
use super::folder::Folder;
use super::model::Problem;
use super::validation::{build_companion_rows, read_companion_stamp};
use crate::descriptor::{Descriptor, Recipe, Shape};
use crate::jobs::{Job, catch_panic};
use crate::mesh::io::companions::DirectoryListings;
use crate::mesh::{Cause, Entry, FileStamp, Hash, Mesh, ModelFile, Source};

/// A shape that the catalogue does not have yet.
pub struct NewShape {
    row: ShapeRow,
    descriptor: Descriptor,
}

/// Measures and describes a mesh.
pub fn describe_mesh(mesh: Mesh) -> NewShape {
    let triangle_count = mesh.triangles().len();
    let proportions = mesh.proportions();
    let shape = Shape::new(&mesh);
    let size = ShapeSize::measure(shape.mesh(), mesh.extents());
    drop(mesh);
    let descriptor = Recipe::default().describe(&shape);
    let row = ShapeRow {
        triangle_count,
        placement: descriptor.placement,
        size,
        proportions,
        preview: shape.mesh().to_preview(),
    };
    NewShape { row, descriptor }
}

impl NewShape {
    /// Fails if a value is not finite, since SQLite cannot store it or it would corrupt rankings.
    fn validate(self) -> Result<Self, String> {
        let ShapeRow { placement, size, proportions, .. } = &self.row;
        let measures = placement.centre.iter().chain(proportions);
        if !measures.chain([&placement.size]).all(|value| value.is_finite())
            || !size.is_finite()
            || placement.size <= 0.0
        {
            return Err("its size or position is not a finite number".into());
        } else if !self.descriptor.spectrum().norm().is_finite() {
            return Err("its descriptor is not finite".into());
        }
        Ok(self)
    }
}

struct ReadModel {
    row: ModelRow,
    shape_hash: Hash,
    /// `None` if the catalogue or an earlier model of the file has the shape.
    new_shape: Option<NewShape>,
}

/// The result of reading one file.
pub struct FileReading {
    path: PathBuf,
    /// `None` if the file could not be opened.
    content: Option<FileContent>,
    models: Vec<ReadModel>,
    pub problems: Vec<Problem>,
    /// Whether a problem has a cause that a later attempt may not meet.
    has_transient_problem: bool,
}

/// Reads files for a scan.
pub struct Reader<'a> {
    pub catalog: &'a Catalog,
    pub listings: &'a DirectoryListings,
    pub job: &'a Job,
    /// [`describe_mesh`], except in tests.
    pub describe: fn(Mesh) -> NewShape,
}

impl Reader<'_> {
    /// Reads the file at `path` and describes its new shapes. A panic becomes a problem of the file.
    ///
    /// `None` means that the file is being written or has been deleted, which a later scan resolves.
    pub fn read_file(&self, path: &Path) -> Result<Option<FileReading>> {
        let Ok(stamp) = FileStamp::read(path) else { return Ok(None) };
        let mut reading = FileReading::new(path);
        let result = catch_panic(|| self.read_models(stamp, &mut reading)).unwrap_or(Ok(Err(Cause::Crashed)));
        if let Err(cause) = result? {
            if !cause.is_transient() {
                reading.content.get_or_insert(FileContent { stamp, hash: Hash::default(), companions: Vec::new() });
            }
            reading.add_problem(None, &cause);
        }
        Ok(FileStamp::read(path).is_ok_and(|current| current == stamp).then_some(reading))
    }

    /// The outer error stops the scan. The inner one concerns the file as a whole.
    fn read_models(&self, stamp: FileStamp, reading: &mut FileReading) -> Result<Result<(), Cause>> {
        let path = reading.path.clone();
        let (hash, file) = match ModelFile::open(&path).and_then(|file| Ok((file.hash()?, file))) {
            Ok(opened) => opened,
            Err(cause) => return Ok(Err(cause)),
        };
        // Stamped before the geometry is read, so that a concurrent change shows in the next scan.
        let mut companions =
            build_companion_rows(&path, &self.listings.find_companions(&path, file.extract_references()));
        let mut seen_shapes = HashSet::new();
        let mut result = Ok(());
        let buffers = file.for_each_model(hash, |entry| {
            result = self.add_entry(entry, &mut seen_shapes, reading);
            result.is_ok()
        });
        let recorded: HashSet<PathBuf> = companions.iter().map(|row| row.path.clone()).collect();
        for buffer in buffers.into_iter().filter(|buffer| !recorded.contains(buffer)) {
            companions.push(CompanionRow {
                stamp: read_companion_stamp(&path, &buffer),
                path: buffer,
                is_geometry: true,
            });
        }
        reading.content = Some(FileContent { stamp, hash, companions });
        result.map(Ok)
    }

    fn add_entry(&self, entry: Entry, seen_shapes: &mut HashSet<Hash>, reading: &mut FileReading) -> Result<()> {
        self.job.check()?;
        let Entry { member, object, hash, mesh } = entry;
        let mesh = match mesh {
            Ok(mesh) => mesh,
            Err(cause) => {
                reading.add_problem(member, &cause);
                return Ok(());
            }
        };
        let row = ModelRow { member, object, unit: mesh.unit(), hash };
        let shape_hash = mesh.hash();
        let is_known = seen_shapes.contains(&shape_hash)
            || self.catalog.read(|connection| shapes::find_shape(connection, &shape_hash))?.is_some();
        let describe = || catch_panic(|| (self.describe)(mesh).validate()).flatten();
        match (!is_known).then(describe).transpose() {
            Ok(new_shape) => {
                seen_shapes.insert(shape_hash);
                reading.models.push(ReadModel { row, shape_hash, new_shape });
            }
            Err(message) => reading.add_problem(row.member, &Cause::NotDescribable(message)),
        }
        Ok(())
    }
}

impl FileReading {
    fn new(path: &Path) -> Self {
        Self {
            path: path.into(),
            content: None,
            models: Vec::new(),
            problems: Vec::new(),
            has_transient_problem: false,
        }
    }

    /// The result for a file or directory at `path` that cannot be accessed.
    pub fn from_error(path: &Path, error: std::io::Error) -> Self {
        let mut reading = Self::new(path);
        reading.add_problem(None, &error.into());
        reading
    }

    fn add_problem(&mut self, member: Option<String>, cause: &Cause) {
        self.has_transient_problem |= cause.is_transient();
        self.problems.push(Problem { source: Source { member, ..self.path.clone().into() }, cause: cause.to_string() });
    }

    /// Replaces the rows of this file of `folder`. Returns the number of shapes that were new.
    pub fn store(&self, connection: &Connection, folder: &Folder) -> Result<usize> {
        let reader_version =
            if self.has_transient_problem { READ_AGAIN } else { ModelFile::get_reader_version(&self.path) };
        let file = files::upsert_file(connection, folder.id, folder.get_relative_path(&self.path), reader_version)?;
        files::replace_problems(connection, file, &self.problems)?;
        // A file keeps its models through a transient failure, unless its content has changed.
        let Some(content) = &self.content else { return Ok(0) };
        if self.has_transient_problem
            && files::get_hash(connection, file)? == Some(content.hash)
            && models::count_models_of_file(connection, file)? > self.models.len()
        {
            return Ok(0);
        }
        files::update_content(connection, file, content)?;
        models::delete_models_of_file(connection, file)?;
        let mut new_shape_count = 0;
        for model in &self.models {
            let shape = match (shapes::find_shape(connection, &model.shape_hash)?, &model.new_shape) {
                (Some(shape), _) => shape,
                (None, Some(new_shape)) => {
                    let shape = shapes::insert_shape(connection, &model.shape_hash, &new_shape.row)?;
                    store_descriptor(connection, shape, &new_shape.descriptor)?;
                    new_shape_count += 1;
                    shape
                }
                // Another process has deleted the shape since the file was read.
                (None, None) => {
                    files::update_reader_version(connection, file, READ_AGAIN)?;
                    continue;
                }
            };
            models::insert_model(connection, file, shape, &model.row)?;
        }
        Ok(new_shape_count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mesh::Export;
    use crate::samples::solids::block;

    fn read_block_with(describe: fn(Mesh) -> NewShape) -> FileReading {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("block.stl");
        std::fs::write(&path, Export::Stl.bytes(&block([0.0; 3], [3.0, 2.0, 1.0]))).unwrap();
        let catalog = &Catalog::open(directory.path()).unwrap();
        let reader = Reader { catalog, listings: &DirectoryListings::default(), job: &Job::default(), describe };
        reader.read_file(&path).unwrap().unwrap()
    }

    #[test]
    fn a_descriptor_panic_is_a_problem_of_the_file() {
        let reading = read_block_with(|_| panic!("index out of bounds"));
        assert!(reading.models.is_empty());
        assert!(reading.problems[0].cause.contains("cannot be described: index out of bounds"));
        assert!(!reading.has_transient_problem);
    }

    #[test]
    fn a_measure_that_is_not_finite_is_a_problem_of_the_file() {
        let reading = read_block_with(|mesh| {
            let mut shape = describe_mesh(mesh);
            shape.row.proportions[0] = f64::NAN;
            shape
        });
        assert!(reading.models.is_empty());
        assert!(reading.problems[0].cause.contains("not a finite number"));
    }
}
