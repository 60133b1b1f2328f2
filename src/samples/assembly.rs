//! Random assemblies of boxes, cylinders, cones, spheres and tori: shapes of no kind in particular,
//! on which the descriptors' statistics are fitted.

use std::f64::consts::{FRAC_PI_2, TAU};
use std::sync::LazyLock;

use fastrand::Rng;
use nalgebra::Vector3;

use super::between;
use super::solids::{ball, block, circle, lathe};
use crate::mesh::{Mesh, Transform};
use crate::sphere::{Rotation, random_rotation};

/// Each fills the cube from -1 to 1.
static PRIMITIVES: LazyLock<[Mesh; 5]> = LazyLock::new(|| {
    let mut ring = circle([0.8, 0.0], 0.2, 6);
    ring.push(ring[0]);
    let ring: Vec<[f64; 2]> = ring.into_iter().map(|[radius, z]| [radius, 5.0 * z]).collect();
    [
        block([-1.0; 3], [1.0; 3]),
        lathe(&[[1.0, -1.0], [1.0, 1.0]], 14),
        lathe(&[[1.0, -1.0], [0.1, 1.0]], 14),
        ball(1.0, 12),
        lathe(&ring, 14),
    ]
});

#[derive(Clone)]
struct Part {
    primitive: usize,
    half_size: Vector3<f64>,
    rotation: Rotation,
    /// The part that it is fixed to, and where on that part's cube.
    parent: usize,
    anchor: Vector3<f64>,
    /// The place on its own cube that touches the anchor.
    foot: Vector3<f64>,
    /// Which of the planes x = 0 and y = 0 it is repeated across.
    mirrored: [bool; 2],
    /// How often it is repeated about the z axis.
    spokes: usize,
    present: bool,
}

/// Primitives fixed to each other, often with the symmetries of made and grown things.
#[derive(Clone)]
pub struct Assembly {
    parts: Vec<Part>,
    stretch: Vector3<f64>,
}

fn jitter(rng: &mut Rng, amount: f64) -> Vector3<f64> {
    Vector3::from_fn(|_, _| between(rng, -amount, amount))
}

impl Assembly {
    /// A new assembly of two to nine parts.
    pub fn random(rng: &mut Rng) -> Self {
        let (symmetry, askew) = (rng.f64(), rng.f64().powi(2));
        let part = |index: usize| {
            let size = if index == 0 { 1.0 } else { between(rng, 0.25, 1.0) };
            let mut half_size = Vector3::from_fn(|_, _| between(rng, -2.6, 0.0).exp());
            let primitive = [0, 0, 0, 1, 1, 1, 2, 3, 3, 4][rng.usize(..10)];
            if primitive > 0 && rng.f64() < 0.7 {
                half_size.y = half_size.x;
            }
            if primitive == 4 {
                half_size.z = 0.2 * half_size.xy().min();
            }
            half_size *= size / half_size.max();
            let quarter_turn = Rotation::new(Vector3::ith(rng.usize(..3), FRAC_PI_2));
            let mut anchor = jitter(rng, 0.9).map(|x| if rng.f64() < 0.4 { 0.0 } else { x });
            anchor[rng.usize(..3)] = if rng.bool() { 0.8 } else { -0.8 };
            Part {
                primitive,
                half_size,
                rotation: if index > 0 && rng.f64() < askew { random_rotation(rng) } else { quarter_turn },
                parent: if rng.bool() { 0 } else { rng.usize(..index.max(1)) },
                anchor,
                foot: Vector3::ith(half_size.imax(), [0.0, 0.9, -0.9][rng.usize(..3)]),
                mirrored: [symmetry < 0.7, symmetry < 0.3 && rng.f64() < 0.7],
                spokes: if index > 0 && symmetry > 0.9 { rng.usize(3..7) } else { 1 },
                present: true,
            }
        };
        let mut parts: Vec<Part> = (0..9).map(part).collect();
        parts.truncate(rng.usize(2..=9));
        Self { parts, stretch: Vector3::repeat(1.0) }
    }

    /// A relative of this assembly, with parts stretched, nudged, swapped or dropped. At `amount` 1 it
    /// differs about as much as two chairs do.
    pub fn sibling(&self, rng: &mut Rng, amount: f64) -> Self {
        let mut sibling = self.clone();
        sibling.stretch.component_mul_assign(&jitter(rng, 0.2 * amount).map(f64::exp));
        for (index, part) in sibling.parts.iter_mut().enumerate() {
            part.half_size.component_mul_assign(&jitter(rng, 0.35 * amount).map(f64::exp));
            part.anchor +=
                jitter(rng, 0.25 * amount).zip_map(&part.anchor, |nudge, x| if x == 0.0 { 0.0 } else { nudge });
            if rng.f64() < 0.3 && index > 0 {
                part.rotation *= Rotation::new(jitter(rng, 0.3 * amount));
            }
            if rng.f64() < 0.2 * amount {
                part.primitive = rng.usize(..4);
            }
            part.present = index == 0 || rng.f64() > 0.12 * amount;
        }
        sibling
    }

    /// Its surface. The parts overlap, so some of it is hidden.
    pub fn mesh(&self) -> Mesh {
        let mut places: Vec<Transform> = Vec::new();
        let mut pieces = Vec::new();
        for part in &self.parts {
            let shape = part.rotation.to_homogeneous().prepend_nonuniform_scaling(&part.half_size);
            let place = places.get(part.parent).map_or(shape, |parent| {
                let anchor = parent.transform_point(&part.anchor.into()).coords;
                shape.append_translation(&(anchor - shape.transform_vector(&part.foot)))
            });
            places.push(place);
            let spoke = |i: usize| Transform::new_rotation(Vector3::z() * TAU * i as f64 / part.spokes as f64) * place;
            let mut copies: Vec<Transform> = (0..part.spokes).filter(|_| part.present).map(spoke).collect();
            for axis in (0..2).filter(|&axis| part.mirrored[axis]) {
                let mirror = Vector3::repeat(1.0) - Vector3::ith(axis, 2.0);
                copies.extend(copies.clone().iter().map(|copy| copy.append_nonuniform_scaling(&mirror)));
            }
            pieces.extend(
                copies.iter().map(|copy| (&PRIMITIVES[part.primitive], copy.append_nonuniform_scaling(&self.stretch))),
            );
        }
        Mesh::joined(pieces).expect("the first part is always present")
    }
}
