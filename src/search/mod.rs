//! From a query to ranked matches. [`Library::run_query`](crate::Library::run_query) is the entry point.
//!
//! ```
//! use shapekin::search::{Query, SearchOptions, ShapeQuery};
//! use shapekin::{Job, Library};
//!
//! # use shapekin::mesh::Export;
//! # use shapekin::samples::{Family, Sample};
//! # let directory = tempfile::tempdir()?;
//! # let path = directory.path().join("query.stl");
//! # std::fs::write(&path, Export::Stl.bytes(&Sample::new(Family::Mug, 3).mesh))?;
//! # let library = Library::open(directory.path().join("library"))?.samples(&Job::default())?;
//! let query = Query::from(ShapeQuery::read(path)?);
//! let mut options = SearchOptions::default();
//! options.same_size = true;
//! let results = library.run_query(&query, &options, &Job::default())?;
//! assert_eq!(results.matches[0].model.source.name(), "mug-03.stl");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A program that keeps descriptors can search with one of those:
//!
//! ```
//! use shapekin::library::Filter;
//! use shapekin::search::Request;
//! use shapekin::{Job, Library, Mesh, describe};
//!
//! # use shapekin::mesh::Export;
//! # use shapekin::samples::{Family, Sample};
//! # let home = tempfile::tempdir()?;
//! # let (directory, models) = (home.path().join("library"), home.path().join("models"));
//! # std::fs::create_dir(&models)?;
//! # for (name, number) in [("old mug", 1), ("new mug", 2)] {
//! #     std::fs::write(models.join(format!("{name}.stl")), Export::Stl.bytes(&Sample::new(Family::Mug, number).mesh))?;
//! # }
//! let (library, job) = (Library::open(directory)?, Job::default());
//! assert_eq!(library.index(&models, &job)?.described, 2);
//!
//! let query = describe(&Mesh::read(models.join("new mug.stl"))?);
//! let request = Request { filter: Filter { name: "old".into(), ..Filter::default() }, top: 10, ..Request::default() };
//! let results = library.search_with(&query, &request, &job)?;
//! assert_eq!(results.matches[0].model.source.name(), "old mug.stl");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cascade;
mod matches;
mod method;
mod options;
mod query;
mod rerank;
mod settings;
mod shape_query;
mod stage;

pub use cascade::{Funnel, Hit, Ranking, StageReport, rank, rank_by_invariants};
pub use matches::{Match, Results};
pub use method::Method;
pub use options::{Request, SearchOptions};
pub use query::Query;
pub use settings::Settings;
pub use shape_query::ShapeQuery;
