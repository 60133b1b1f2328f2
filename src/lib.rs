//! Finds a 3D model's relatives, ranked and turned to the same pose.
//!
//! A shape is rendered from a sphere of viewpoints, each view's features are taken into spherical
//! harmonics, and two shapes are correlated over all rotations at once.
//!
//! ```
//! use shapekin::samples::{Family, Sample};
//! use shapekin::{Job, Library, align, describe};
//!
//! # let directory = tempfile::tempdir()?;
//! // With your own files: `Library::open(directory)?`, `library.index(folder, &job)?`, `Mesh::read(path)?`.
//! let library = Library::open(directory.path())?.samples(&Job::default())?;
//! let query = Sample::new(Family::Mug, 99).mesh;
//!
//! let matches = library.search(&describe(&query), 20)?;
//! let alignment = align(&query, &matches[0].mesh()?);
//!
//! assert!(matches[0].model.source.name().starts_with("mug"));
//! assert!(!alignment.best().mirrored());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Use |
//! | --- | --- |
//! | Read, make or write a mesh | [`Mesh`], and the example in [`mesh`] |
//! | Index folders, and search them with filters | [`Library`], [`Library::run_query`], and the example in [`search`] |
//! | Lay one mesh on another, and measure where they differ | [`align()`], [`align::Subject::compare`], and the example in [`mod@align`] |
//! | Find copies | [`duplicates::find`] |
//! | Limit threads, show progress or cancel | [`Job`] |
//!
//! What is documented here is the interface. What is hidden serves the program and its benchmarks, and may
//! change in any release.

pub mod align;
#[cfg(feature = "gui")]
#[doc(hidden)]
pub mod app;
#[doc(hidden)]
pub mod cli;
pub mod descriptor;
pub mod duplicates;
mod eval;
#[doc(hidden)]
pub mod inspect;
pub mod jobs;
pub mod library;
mod logging;
pub mod mesh;
mod plot;
mod report;
pub mod samples;
pub mod search;
mod simd;
pub mod sphere;
#[doc(hidden)]
pub mod views;

pub use align::{Alignment, align};
pub use descriptor::{Descriptor, describe};
pub use jobs::Job;
pub use library::Library;
pub use mesh::Mesh;
pub use search::Match;
