//! Moves duplicates into a visible directory on their own volume, and back. No user file is deleted or overwritten.
//!
//! A move is one rename, and is recorded in the journal and in the directory's manifest before it happens.
//! Wherever the program stops, each file is therefore at one of the two paths of its entry.

pub(super) mod journal;
mod manifest;
pub(super) mod moves;
pub(super) mod plan;
mod rename;
pub(super) mod request;
mod safety;
