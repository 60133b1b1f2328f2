//! The solids that the generators build from. Each panics on sizes that give no surface.

use std::f64::consts::{PI, TAU};

use nalgebra::Vector3;

use crate::mesh::{Mesh, Polygons, Transform};
use crate::sphere::Rotation;

const POSITIVE: &str = "generators use positive sizes";

/// A surface through rings of equally many points, closed at both ends.
pub fn loft(rings: &[Vec<[f64; 3]>]) -> Mesh {
    let around = rings[0].len() as u32;
    let mut polygons = Polygons::default();
    polygons.vertices = rings.concat();
    let last = (rings.len() as u32 - 1) * around;
    for at in 0..last {
        let next = at - at % around + (at + 1) % around;
        polygons.add_face(&[at, next, next + around, at + around]);
    }
    if rings.first() != rings.last() {
        polygons.add_face(&Vec::from_iter((0..around).rev()));
        polygons.add_face(&Vec::from_iter(last..last + around));
    }
    polygons.into_mesh().expect(POSITIVE).welded()
}

/// A regular polygon, anticlockwise.
pub fn circle([x, y]: [f64; 2], radius: f64, sides: usize) -> Vec<[f64; 2]> {
    let angles = (0..sides).map(|side| TAU * side as f64 / sides as f64);
    angles.map(|angle| [x + radius * angle.cos(), y + radius * angle.sin()]).collect()
}

/// A profile of `[radius, z]` turned about the z axis.
pub fn lathe(profile: &[[f64; 2]], sides: usize) -> Mesh {
    let ring = |&[radius, z]: &[f64; 2]| circle([0.0; 2], radius, sides).into_iter().map(|[x, y]| [x, y, z]).collect();
    loft(&profile.iter().map(ring).collect::<Vec<_>>())
}

/// A flat part from z = 0 to `height`: the first outline, less the others. All run anticlockwise.
pub fn extrusion(outlines: &[Vec<[f64; 2]>], height: f64) -> Mesh {
    let points = outlines.concat();
    let count = points.len() as u32;
    let mut polygons = Polygons::default();
    polygons.vertices = [0.0, height].iter().flat_map(|&z| points.iter().map(move |&[x, y]| [x, y, z])).collect();
    let (mut starts, mut first) = (Vec::new(), 0);
    for outline in outlines {
        let size = outline.len() as u32;
        for (a, b) in (0..size).map(|i| (first + i, first + (i + 1) % size)) {
            let (a, b) = if first == 0 { (a, b) } else { (b, a) };
            polygons.add_face(&[a, b, b + count, a + count]);
        }
        starts.push(first);
        first += size;
    }
    let mut cap = Vec::new();
    earcut::Earcut::new().earcut(points, &starts[1..], &mut cap);
    for &[a, b, c] in cap.as_chunks().0 {
        polygons.add_face(&[a, c, b]);
        polygons.add_face(&[a + count, b + count, c + count]);
    }
    polygons.into_mesh().expect(POSITIVE)
}

/// A box between two corners.
pub fn block([x0, y0, z0]: [f64; 3], [x1, y1, z1]: [f64; 3]) -> Mesh {
    loft(&[z0, z1].map(|z| vec![[x0, y0, z], [x1, y0, z], [x1, y1, z], [x0, y1, z]]))
}

/// A ball about the origin.
pub fn ball(radius: f64, sides: usize) -> Mesh {
    let angles = (0..=sides / 2).map(|step| PI * step as f64 / (sides / 2) as f64);
    lathe(&angles.map(|angle| [radius * angle.sin(), -radius * angle.cos()]).collect::<Vec<_>>(), sides)
}

/// A round bar along a path.
pub fn tube(path: &[[f64; 3]], radius: f64, sides: usize) -> Mesh {
    let point = |index: usize| Vector3::from(path[index.min(path.len() - 1)]);
    let mut frame = Rotation::identity();
    let ring = |index: usize| {
        let along = point(index + 1) - point(index.saturating_sub(1));
        let half_turn = || Rotation::new(frame * Vector3::x() * PI);
        frame = Rotation::rotation_between(&(frame * Vector3::z()), &along).unwrap_or_else(half_turn) * frame;
        circle([0.0; 2], radius, sides)
            .into_iter()
            .map(|[x, y]| (point(index) + frame * Vector3::new(x, y, 0.0)).into())
            .collect()
    };
    loft(&(0..path.len()).map(ring).collect::<Vec<_>>())
}

/// A mesh turned about the origin by a rotation vector, then moved.
pub fn placed(mesh: Mesh, turn: [f64; 3], at: [f64; 3]) -> Mesh {
    mesh.transformed(&Transform::new_rotation(turn.into()).append_translation(&at.into())).expect(POSITIVE)
}

/// Several meshes as one, where they stand.
pub fn union(parts: &[Mesh]) -> Mesh {
    Mesh::joined(parts.iter().map(|part| (part, Transform::identity()))).expect(POSITIVE)
}
