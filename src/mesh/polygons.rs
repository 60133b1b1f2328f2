//! Collects faces of any size and cuts them into triangles, concave ones too.

use std::collections::HashMap;

use earcut::Earcut;
use earcut::utils3d::project3d_to_2d;
use nalgebra::Vector3;

use super::cause::Cause;
use super::geometry::Mesh;

/// A mesh while it is being read or built. Faces may come before their vertices.
#[derive(Default)]
pub struct Polygons {
    pub vertices: Vec<[f64; 3]>,
    triangles: Vec<[u32; 3]>,
    /// The corners of the larger faces, one after the other, and how many each has.
    corners: Vec<u32>,
    sizes: Vec<u32>,
    /// For the few of those that have holes, by their place: the corner at which each hole starts.
    holes: HashMap<usize, Vec<u32>>,
}

impl Polygons {
    /// Adds a face. Points and lines are left out.
    #[inline]
    pub fn add_face(&mut self, face: &[u32]) {
        match *face {
            [] | [_] | [_, _] => {}
            [a, b, c] => self.triangles.push([a, b, c]),
            _ => {
                self.corners.extend_from_slice(face);
                self.sizes.push(face.len() as u32);
            }
        }
    }

    /// Adds the last triangle of a strip.
    pub fn add_strip_end(&mut self, strip: &[u32]) {
        if let [.., a, b, c] = *strip {
            self.triangles.push(if strip.len() % 2 == 1 { [a, b, c] } else { [b, a, c] });
        }
    }

    pub fn add_face_with_holes(&mut self, outline: &[u32], holes: &[Vec<u32>]) {
        let (mut face, mut starts) = (outline.to_vec(), Vec::new());
        for hole in holes.iter().filter(|hole| hole.len() > 2 && outline.len() > 2) {
            starts.push(face.len() as u32);
            face.extend(hole);
        }
        self.holes.extend((!starts.is_empty()).then_some((self.sizes.len(), starts)));
        self.add_face(&face);
    }

    pub fn into_mesh(self) -> Result<Mesh, Cause> {
        let Self { vertices, mut triangles, corners, sizes, holes } = self;
        if let Some(&index) = corners.iter().find(|&&index| index as usize >= vertices.len()) {
            return Err(Cause::no_such_vertex(index.into(), vertices.len()));
        }
        let (mut earcut, mut points, mut flat, mut cut) = (Earcut::new(), Vec::new(), Vec::new(), Vec::<u32>::new());
        let mut rest = corners.as_slice();
        for (place, face) in sizes.iter().map_while(|&size| rest.split_off(..size as usize)).enumerate() {
            let point = |index: u32| Vector3::from(vertices[index as usize]);
            if let [a, b, c, d] = *face {
                let diagonal = point(c) - point(a);
                let inside = (point(b) - point(a)).cross(&diagonal).dot(&diagonal.cross(&(point(d) - point(a)))) >= 0.0;
                triangles.extend(if inside { [[a, b, c], [a, c, d]] } else { [[a, b, d], [b, c, d]] });
                continue;
            }
            // The projection's tolerances are absolute, so each face is brought to size 1 first.
            let offsets = face.iter().map(|&index| point(index) - point(face[0]));
            let size = offsets.clone().fold(0.0, |size, offset| offset.amax().max(size));
            let holes = holes.get(&place).map_or(&[][..], Vec::as_slice);
            let outline = holes.first().map_or(face.len(), |&start| start as usize);
            points.clear();
            points.extend(offsets.map(|offset| <[f64; 3]>::from(offset / size)));
            if points.as_flattened().iter().all(|x| x.is_finite()) && project3d_to_2d(&points, outline, &mut flat) {
                earcut.earcut(flat.iter().copied(), holes, &mut cut);
                triangles.extend(cut.as_chunks::<3>().0.iter().map(|triangle| triangle.map(|i| face[i as usize])));
            }
        }
        Mesh::new(vertices, triangles)
    }
}
