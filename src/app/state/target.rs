//! A model that is the query or the selection, and its loading.

use std::sync::Arc;

use anyhow::Result;

use super::library::LibrarySummary;
use crate::align::Subject;
use crate::app::async_value::{AsyncValue, Computation};
use crate::app::runner::Runner;
use crate::app::shared::Shared;
use crate::app::viewport::scene::{Geometry, MAX_DRAWN_TRIANGLES};
use crate::descriptor::{Recipe, Shape};
use crate::jobs::Job;
use crate::library::{Library, Model, run_until_abandoned};
use crate::mesh::{Mesh, Source};
use crate::search::{Query, ShapeQuery};

#[derive(Clone, PartialEq)]
pub enum Target {
    File(Source),
    Model { library: Shared<Library>, model: Box<Model> },
}

impl Target {
    pub fn from_model(library: &Shared<Library>, model: &Model) -> Self {
        Self::Model { library: library.clone(), model: Box::new(model.clone()) }
    }

    pub fn get_source(&self) -> &Source {
        match self {
            Self::File(source) => source,
            Self::Model { model, .. } => &model.source,
        }
    }
}

/// A target that has been read and described.
pub struct LoadedModel {
    pub source: Source,
    pub subject: Arc<Subject>,
    pub query: Query,
    /// In the unit frame of its placement.
    pub geometry: Shared<Geometry>,
    /// Millimetres per unit of the file.
    pub unit: f64,
    /// Length, width and height, in the file's units.
    pub dimensions: [f64; 3],
    /// Whether the file was unavailable, and this is the library's preview.
    pub is_preview: bool,
    /// All models of its file, if that has several.
    pub choices: Vec<Source>,
}

/// Describes `mesh`, and checks `job` between the steps.
fn create_subject(mesh: Mesh, job: &Job) -> Result<Subject> {
    job.check()?;
    let shape = Shape::new(&mesh);
    job.check()?;
    Ok(Subject::described(mesh.into(), Recipe::default().describe(&shape), shape))
}

#[derive(Clone, PartialEq)]
struct LoadModel {
    target: Target,
    /// It has the unit of a file that declares none.
    user_library: Shared<Library>,
}

impl Computation for LoadModel {
    type Output = LoadedModel;

    fn compute(self, job: &Job, _: &egui::Context) -> Result<LoadedModel> {
        let mut is_preview = false;
        let (source, mesh, choices) = match self.target.clone() {
            Target::File(source) => {
                let read_job = job.clone();
                run_until_abandoned(&source.path.clone(), job, move || source.choose_cancellable(Some(&read_job)))??
            }
            Target::Model { library, model } => {
                let full_mesh = library.read_responsive_mesh(&model, Some(job.clone()));
                is_preview = full_mesh.is_none();
                (model.source, full_mesh.map_or_else(|| library.preview(model.shape), Ok)?, Vec::new())
            }
        };
        let unit = match (&self.target, mesh.unit()) {
            (Target::Model { model, .. }, _) => model.unit,
            (Target::File(_), Some(unit)) => unit,
            (Target::File(_), None) => self.user_library.assumed_unit(&source.path)?,
        };
        // The unit of its folder counts in an alignment as a declared one does.
        let mesh = if unit == 1.0 { mesh } else { mesh.with_unit(Some(unit)) };
        let subject = Arc::new(create_subject(mesh, job)?);
        let query = ShapeQuery::from_subject(&subject, source.path.clone()).with_unit(unit);
        let is_drawable = subject.mesh.triangles().len() <= MAX_DRAWN_TRIANGLES;
        let drawn_mesh = if is_drawable { &subject.mesh } else { subject.shape.mesh() };
        Ok(LoadedModel {
            source,
            geometry: Geometry::from_mesh(drawn_mesh, &subject.descriptor.placement),
            unit,
            dimensions: subject.shape.mesh().measure_original_dimensions(subject.mesh.extents()),
            query: query.into(),
            subject,
            is_preview,
            choices,
        })
    }
}

#[derive(Clone, PartialEq)]
struct FindModel {
    summary: Shared<LibrarySummary>,
    source: Source,
}

impl Computation for FindModel {
    type Output = Option<Target>;

    fn compute(self, _: &Job, _: &egui::Context) -> Result<Option<Target>> {
        let library = &self.summary.library;
        Ok(library.model_at(&self.source)?.map(|model| Target::from_model(library, &model)))
    }

    fn is_update_of(&self, previous: &Self) -> bool {
        self.source == previous.source
    }
}

/// Loads a target, and loads it again when the library sees its file or its folder's settings change.
#[derive(Default)]
pub struct TargetLoader {
    loaded: AsyncValue<LoadModel>,
    /// The library's model at the target's source.
    indexed: AsyncValue<FindModel>,
    previous_indexed: Option<Target>,
}

impl TargetLoader {
    pub fn get_model(&self) -> Option<&Shared<LoadedModel>> {
        self.loaded.get_value()
    }

    pub fn get_error(&self) -> Option<&str> {
        self.loaded.get_error()
    }

    /// Drops the model, so that it is read again.
    pub fn clear(&mut self) {
        self.loaded.clear();
        self.indexed.clear();
        self.previous_indexed = None;
    }

    /// Brings `target` up to date with the library of `summary`.
    pub fn track_changes(&mut self, runner: &Runner, summary: &Shared<LibrarySummary>, target: &mut Target) {
        let input = FindModel { summary: summary.clone(), source: target.get_source().clone() };
        let Some(indexed) = self.indexed.update(runner, Some(input)).and_then(|indexed| indexed.as_ref()) else {
            return;
        };
        let previous = self.previous_indexed.replace(indexed.clone());
        match target {
            Target::Model { .. } => *target = indexed.clone(),
            Target::File(source) => {
                if previous.is_some_and(|previous| previous.get_source() == source && previous != *indexed) {
                    self.loaded.clear();
                }
            }
        }
    }

    pub fn load_target(&mut self, runner: &Runner, user_library: &Shared<Library>, target: Option<&Target>) {
        let input = target.map(|target| LoadModel { target: target.clone(), user_library: user_library.clone() });
        self.loaded.update(runner, input);
    }
}
