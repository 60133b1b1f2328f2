//! Parses a file's bytes, in a child process for the formats whose parsers can hang or crash.

use std::ops::Deref;

use super::format::Format;
use super::formats::parse_in_process;
use super::formats::piece::{Piece, Sidecars};
use super::signature::detect_wrong_file_type;
use super::subprocess::{get_installed_worker, read_in_subprocess};
use crate::jobs::Job;
use crate::mesh::cause::Cause;
use crate::mesh::geometry::Mesh;

impl Format {
    /// Parses a file's `bytes`, and joins all of its objects. References to other files are not resolved.
    ///
    /// # Errors
    /// Fails if `bytes` give no mesh.
    pub fn parse(self, bytes: &[u8]) -> Result<Mesh, Cause> {
        Piece::join(parse_pieces(self, bytes, &|_| None, None)?)
    }
}

/// Parses the `bytes` of a file of `format` into at least one piece. Cancelling `job` ends a child process.
pub fn parse_pieces(
    format: Format,
    bytes: impl Deref<Target = [u8]>,
    sidecars: Sidecars,
    job: Option<&Job>,
) -> Result<Vec<Piece>, Cause> {
    let wrong_file_type = detect_wrong_file_type(format, &bytes);
    let pieces = match get_installed_worker() {
        Some(worker) if matches!(format, Format::Collada | Format::Fbx | Format::Step) => {
            read_in_subprocess(worker, format, &bytes, job)
        }
        _ => parse_in_process(format, bytes, sidecars),
    };
    pieces
        .and_then(|pieces| if pieces.is_empty() { Err(Cause::NoTriangles) } else { Ok(pieces) })
        .map_err(|cause| wrong_file_type.unwrap_or(cause))
}
