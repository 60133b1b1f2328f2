//! The SQLite catalogue. All of the project's SQL is in this module.
//!
//! [`Catalog`] provides transactions. Each of the other files has the queries of one group of tables, as
//! functions of a connection. `migrations/` defines the schema.

mod connection;
pub mod decisions;
pub mod files;
pub mod folders;
pub mod journal;
mod migrations;
pub mod models;
pub mod mounts;
pub mod records;
pub mod shapes;
mod sql;
pub mod verdicts;

pub use connection::Catalog;
pub use migrations::FORMAT_VERSION;
pub use sql::{decode_path, encode_path, get_path_range};
