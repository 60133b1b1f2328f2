//! The parsers, one for each format.

mod collada;
mod fbx;
mod gltf;
mod obj;
mod off;
pub mod piece;
mod ply;
mod scene;
mod step;
mod stl;
mod text;
mod threemf;

use std::ops::Deref;

use piece::{Piece, Sidecars};

use super::format::Format;
use crate::jobs::catch_panic;
use crate::mesh::cause::Cause;
use crate::mesh::geometry::Mesh;

/// Parses the `bytes` of a file of `format` on this thread.
pub fn parse_in_process(
    format: Format,
    bytes: impl Deref<Target = [u8]>,
    sidecars: Sidecars,
) -> Result<Vec<Piece>, Cause> {
    let to_pieces = |mesh: Mesh| vec![Piece { name: None, mesh }];
    let parse = || match format {
        Format::Stl => stl::parse(bytes).map(to_pieces),
        Format::Obj => obj::parse(&bytes).map(to_pieces),
        Format::Off => off::parse(&bytes).map(to_pieces),
        Format::Ply => ply::parse(&bytes).map(to_pieces),
        Format::ThreeMf => threemf::parse(&bytes),
        Format::Gltf => gltf::parse(&bytes, sidecars).map(to_pieces),
        Format::Collada => collada::parse(&bytes).map(to_pieces),
        Format::Fbx => fbx::parse(&bytes).map(to_pieces),
        Format::Step => step::parse(&bytes),
    };
    catch_panic(parse).unwrap_or_else(|message| {
        tracing::debug!(%format, message, "the parser panicked");
        Err(Cause::Crashed)
    })
}
