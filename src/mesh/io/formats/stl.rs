//! STL, binary and text.

use std::ops::Deref;

use super::text::{Words, decode};
use crate::mesh::cause::Cause;
use crate::mesh::geometry::Mesh;
use crate::mesh::polygons::Polygons;

const HEADER: usize = 84;
const RECORD: usize = 50;

pub fn parse(bytes: impl Deref<Target = [u8]>) -> Result<Mesh, Cause> {
    // Many binary headers start with "solid" too, so it is the bytes after the header that tell. No
    // text has a control character there, while every count below 150 million has one.
    let start = decode(&bytes[..bytes.len().min(HEADER + 4 * RECORD)]);
    let is_text = !start.trim_end_matches(['\0', '\x1a']).bytes().skip(80).any(|byte| byte < b'\t');
    let zero_filled = bytes.get(80..HEADER) == Some(&[0; 4]) && start.bytes().skip(80).all(|byte| byte == 0);
    if is_text && !zero_filled { text(decode(&bytes).as_bytes()) } else { binary(bytes) }
}

fn binary(bytes: impl Deref<Target = [u8]>) -> Result<Mesh, Cause> {
    let (header, body) =
        bytes.split_first_chunk::<HEADER>().ok_or_else(|| Cause::CutShort("within its header".into()))?;
    let promised = u32::from_le_bytes(*header.last_chunk().expect("the header ends in the count")) as usize;
    let (records, spare) = body.as_chunks::<RECORD>();
    let count = if promised > records.len() {
        return Err(Cause::cut_short(records.len(), promised, "triangles"));
    } else if spare.is_empty() || promised == 0 {
        // Streaming writers never go back to correct the count. Zeros at the end are padding.
        records.iter().rposition(|record| *record != [0; RECORD]).map_or(0, |last| last + 1).max(promised)
    } else {
        promised
    };
    let mut vertices = Vec::with_capacity(3 * count);
    for record in &records[..count] {
        let numbers = record[12..48].as_chunks::<4>().0.as_chunks::<3>().0;
        vertices.extend([0, 1, 2].map(|corner| numbers[corner].map(f32::from_le_bytes)));
    }
    // So that a huge file never needs twice its size of memory.
    drop(bytes);
    Mesh::new(vertices, (0..count as u32).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect())
}

fn text(text: &[u8]) -> Result<Mesh, Cause> {
    let (mut words, mut polygons, mut face) = (Words::new(text), Polygons::default(), Vec::new());
    let (mut facets, mut open, mut recognised) = (0, false, false);
    while let Some(word) = words.likely_word([b"vertex", b"facet", b"outer loop", b"endloop", b"endfacet"]) {
        let is = |keyword: &[u8]| word == keyword || word.eq_ignore_ascii_case(keyword);
        if is(b"vertex") {
            face.push(polygons.vertices.len() as u32);
            polygons.vertices.push(words.point()?);
        } else if is(b"endloop") || is(b"endfacet") || is(b"facet") {
            if !face.is_empty() {
                if face.len() < 3 {
                    return Err(words.fault("a facet has fewer than three vertices"));
                }
                polygons.add_face(&face);
                face.clear();
                facets += 1;
            }
            open = is(b"facet");
            if open {
                // Past the normal, which is not needed.
                words.advance(memchr::memchr3(b'\n', b'v', b'V', words.rest()).unwrap_or(0));
            }
        } else if is(b"solid") || is(b"endsolid") {
            recognised = true;
            // A name may hold any word, but some writers put the whole file on one line.
            let mut ahead = Words::new(words.rest());
            if !std::iter::from_fn(|| ahead.word()).any(|word| word.eq_ignore_ascii_case(b"endloop")) {
                words.skip_line();
            }
        }
    }
    if open || !face.is_empty() {
        return Err(Cause::CutShort(format!("in the middle of a facet, after {facets} whole ones")));
    }
    if facets == 0 && !recognised {
        return Err(Cause::Damaged("it is neither binary STL nor text with facets".into()));
    }
    polygons.into_mesh()
}
