//! Wavefront OBJ. Only positions and faces count, so materials and textures may be missing.

use super::text::{Words, decode, shortened};
use crate::mesh::cause::Cause;
use crate::mesh::geometry::Mesh;
use crate::mesh::polygons::Polygons;

pub fn parse(bytes: &[u8]) -> Result<Mesh, Cause> {
    let text = decode(bytes);
    let (mut words, mut polygons, mut face) = (Words::new(text.as_bytes()), Polygons::default(), Vec::new());
    let mut highest = 0;
    while let Some(keyword) = words.any_word() {
        match keyword {
            b"v" | b"V" => polygons.vertices.push(words.point()?),
            b"f" | b"F" | b"fo" => {
                face.clear();
                while let Some(word) = words.word() {
                    let index = position(word, polygons.vertices.len());
                    let index = index
                        .ok_or_else(|| words.fault(&format!("vertex index `{}` is out of range", shortened(word))))?;
                    highest = highest.max(index + 1);
                    face.push(index);
                }
                if face.len() < 3 && words.rest().is_empty() {
                    return Err(words.fault("a face has fewer than three vertices"));
                }
                polygons.add_face(&face);
            }
            _ => {}
        }
        words.skip_line();
    }
    // Checked here so that the message counts from 1, as the file does.
    if highest as usize > polygons.vertices.len() {
        return Err(Cause::no_such_vertex(highest.into(), polygons.vertices.len()));
    }
    polygons.into_mesh()
}

/// The vertex of a corner such as `7/2/5`. Negative indices count back from the last vertex so far.
#[inline(always)]
fn position(corner: &[u8], vertices: usize) -> Option<u32> {
    let (negative, digits) = match corner {
        [sign @ (b'-' | b'+'), digits @ ..] => (*sign == b'-', digits),
        digits => (false, digits),
    };
    let mut value = 0_u32;
    for &digit in digits.iter().take_while(|&&byte| byte != b'/') {
        value = value.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?)?;
    }
    let from_start = value.checked_sub(1)?;
    if negative { u32::try_from(vertices).ok()?.checked_sub(value) } else { Some(from_start) }
}
