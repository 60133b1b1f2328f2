//! Tests of the product through its interfaces: the library, the commands and the window.

mod align;
#[cfg(feature = "gui")]
mod app;
mod architecture;
mod cli;
mod compare;
mod decisions;
mod descriptor_storage;
mod duplicates;
mod fixtures;
mod inspect;
mod interruption;
mod library;
mod mesh_io;
mod migration;
mod offline;
#[cfg(unix)]
mod read_only;
mod report;
mod retessellation;
mod revisions;
mod scan;
mod search;
mod set_aside;
#[cfg(unix)]
mod set_aside_property;
mod sizes;
mod support;
mod undo;
mod writers;
