//! The catalogue of a user's folders: scanning them, and storing what was found.
//!
//! Any number of threads and processes on one host may use a library at once.

pub(crate) mod catalog;
mod changes;
mod descriptors;
mod error;
mod event_filter;
pub(crate) mod file_system;
mod filter;
mod folder;
mod folders;
mod handle;
mod index;
mod ingest;
mod io_watchdog;
mod model;
mod offline;
mod queries;
mod record_cache;
mod rejection;
mod samples;
mod scan;
mod sizes;
pub(crate) mod validation;
mod watcher;

pub use catalog::FORMAT_VERSION;
pub use descriptors::Coverage;
pub use error::{Error, Rejection, Result};
pub use filter::{Filter, Order};
pub(crate) use folder::format_library_path;
pub use folder::{Folder, Subdirectory};
pub use handle::Library;
pub use index::Index;
pub(crate) use io_watchdog::Heartbeat;
#[cfg(feature = "gui")]
pub(crate) use io_watchdog::run_until_abandoned;
pub use model::{Model, ModelId, Problem, ShapeId};
pub use scan::Report;
pub use watcher::{Keeper, Status};
