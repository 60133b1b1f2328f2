//! Hashes of adjacent triangle pairs, by five ratios of lengths that no similarity transform changes.
//!
//! Cutting, editing and merging a mesh leave most such pairs intact, and remeshing leaves none. Two pairs with
//! one hash put four vertices in correspondence, which determines a transform.

use nalgebra::Vector3;

use crate::mesh::Mesh;

/// Quantization steps for each unit of the logarithm of a length ratio.
const QUANTIZATION_STEPS: f32 = 64.0;
/// The minimum ratio of a pair's shortest and longest distance. Rounding dominates thinner slivers.
const MIN_ASPECT_RATIO: f32 = 1e-3;
/// The orders of a pair's vertices that keep the shared edge first.
const LABELLINGS: [[usize; 4]; 4] = [[0, 1, 2, 3], [1, 0, 2, 3], [0, 1, 3, 2], [1, 0, 3, 2]];

/// Two triangles with a shared edge.
#[derive(Clone, Copy, Debug)]
pub struct TrianglePair {
    pub hash: u64,
    /// The ends of the shared edge and the two opposite vertices, in the order that gives the hash.
    vertices: [u32; 4],
}

/// The triangle pairs of a mesh.
pub struct Fingerprint {
    mesh: Mesh,
    /// Sorted by hash. A symmetric pair appears once for each order that gives its hash.
    pairs: Vec<TrianglePair>,
}

/// The hash of each of the [`LABELLINGS`] of `points`, unless they form a sliver.
fn hash_labellings(points: [Vector3<f32>; 4]) -> Option<[u64; 4]> {
    let squared_lengths =
        [(0, 1), (0, 2), (1, 2), (0, 3), (1, 3), (2, 3)].map(|(from, to)| (points[from] - points[to]).norm_squared());
    let longest = squared_lengths.into_iter().fold(0.0, f32::max);
    if squared_lengths.iter().any(|&length| length <= MIN_ASPECT_RATIO.powi(2) * longest) {
        return None;
    }
    let [edge, others @ ..] = squared_lengths;
    let [ac, bc, ad, bd, cd] = others.map(|length| (0.5 * QUANTIZATION_STEPS * (length / edge).ln()).round() as i16);
    // Each ratio is within ±443, so five of them fit in 64 bits without a collision.
    let pack = |ratios: [i16; 5]| ratios.iter().fold(0_u64, |key, &ratio| key << 12 | u64::from(ratio as u16 & 0xfff));
    let keys = [[ac, bc, ad, bd, cd], [bc, ac, bd, ad, cd], [ad, bd, ac, bc, cd], [bd, ad, bc, ac, cd]].map(pack);
    // An odd multiplier is a bijection, and makes the order of the hashes independent of the pairs' shapes.
    Some(keys.map(|key| key.wrapping_mul(0x9E37_79B9_7F4A_7C15)))
}

impl Fingerprint {
    pub fn new(mesh: &Mesh) -> Self {
        let mesh = mesh.welded();
        let mut edges = Vec::with_capacity(3 * mesh.triangles().len());
        for &[a, b, c] in mesh.triangles() {
            for (from, to, opposite) in [(a, b, c), (b, c, a), (c, a, b)] {
                edges.push((u64::from(from.min(to)) << 32 | u64::from(from.max(to)), opposite));
            }
        }
        edges.sort_unstable_by_key(|(edge, _)| *edge);

        let mut pairs = Vec::with_capacity(edges.len() / 2);
        for &[(edge, first), (next_edge, second)] in edges.array_windows() {
            let vertices = [(edge >> 32) as u32, edge as u32, first, second];
            if edge == next_edge
                && let Some(hashes) = hash_labellings(vertices.map(|index| mesh.vertices()[index as usize].into()))
            {
                let hash = hashes.into_iter().fold(u64::MAX, u64::min);
                for (labelling, _) in LABELLINGS.iter().zip(hashes).filter(|(_, other)| *other == hash) {
                    pairs.push(TrianglePair { hash, vertices: labelling.map(|index| vertices[index]) });
                }
            }
        }
        pairs.sort_unstable_by_key(|pair| pair.hash);
        Self { mesh, pairs }
    }

    /// The vertices of `pair`, in the file's coordinates.
    pub fn get_points(&self, pair: &TrianglePair) -> [Vector3<f64>; 4] {
        let file_from_mesh = self.mesh.file_from_mesh();
        pair.vertices.map(|index| {
            let vertex = Vector3::from(self.mesh.vertices()[index as usize]).cast::<f64>();
            file_from_mesh.transform_point(&vertex.into()).coords
        })
    }

    /// For each hash that both have: this one's pairs, and those of `other`.
    pub fn list_matches<'a>(&'a self, other: &'a Self) -> Vec<(&'a [TrianglePair], &'a [TrianglePair])> {
        let group = |pairs: &'a [TrianglePair]| pairs.chunk_by(|a, b| a.hash == b.hash);
        let mut other_groups = group(&other.pairs).peekable();
        let find_match = |pairs: &'a [TrianglePair]| {
            while other_groups.next_if(|others| others[0].hash < pairs[0].hash).is_some() {}
            Some((pairs, other_groups.next_if(|others| others[0].hash == pairs[0].hash)?))
        };
        group(&self.pairs).filter_map(find_match).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mesh::Transform;
    use crate::samples::{Family, Sample};

    fn compute_shared_fraction(first: &Mesh, second: &Mesh) -> f64 {
        let (first, second) = (Fingerprint::new(first), Fingerprint::new(second));
        let shared_count: usize = first.list_matches(&second).iter().map(|(pairs, _)| pairs.len()).sum();
        shared_count as f64 / first.pairs.len() as f64
    }

    #[test]
    fn hashes_survive_a_similarity_transform_and_not_a_stretch() {
        let mesh = Sample::new(Family::Teapot, 1).mesh;
        let similarity = Transform::new_rotation([0.3, -1.0, 0.5].into()).append_scaling(-2.34);
        let stretch = Transform::new_nonuniform_scaling(&[1.0, 1.3, 1.7].into());
        assert!(compute_shared_fraction(&mesh, &mesh.transformed(&similarity).unwrap()) > 0.97);
        assert!(compute_shared_fraction(&mesh, &mesh.transformed(&stretch).unwrap()) < 0.2);
    }
}
