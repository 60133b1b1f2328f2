//! Geomview's Object File Format, as text. Colours, normals and texture coordinates are passed over.

use bstr::ByteSlice;

use super::text::{Words, decode};
use crate::mesh::cause::Cause;
use crate::mesh::geometry::Mesh;
use crate::mesh::polygons::Polygons;

pub fn parse(bytes: &[u8]) -> Result<Mesh, Cause> {
    let text = decode(bytes);
    let mut words = Words::new(text.as_bytes());
    words.seek_any();
    // The keyword is optional, takes prefixes as in `COFF`, and may run into the first count.
    let keyword = Words::new(words.rest()).word().unwrap_or_default().to_ascii_uppercase();
    let (prefix, length) = keyword.find("OFF").map_or((&[][..], 0), |at| (&keyword[..at], at + 3));
    words.advance(length);
    if words.rest().trim_ascii_start().starts_with(b"BINARY") {
        return Err(Cause::Unsupported("binary OFF".into()));
    }
    let homogeneous = prefix.contains(&b'4');

    let (vertices, faces) = (words.whole_number()? as usize, words.whole_number()? as usize);
    words.skip_line();
    let (mut polygons, mut face) = (Polygons::default(), Vec::new());
    for read in 0..vertices {
        if !words.seek_any() {
            return Err(Cause::cut_short(read, vertices, "vertices"));
        }
        let point = words.point()?;
        let weight = if homogeneous { words.number()? } else { 1.0 };
        polygons.vertices.push(point.map(|x| x / weight));
        words.skip_line();
    }
    for read in 0..faces {
        if !words.seek_any() {
            return Err(Cause::cut_short(read, faces, "faces"));
        }
        face.clear();
        for _ in 0..words.whole_number()? {
            face.push(words.whole_number()?);
        }
        polygons.add_face(&face);
        words.skip_line();
    }
    polygons.into_mesh()
}
