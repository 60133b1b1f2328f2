//! Tells a model's main body from the stray triangles and loose crumbs around it.

use nalgebra::Vector3;
use petgraph::unionfind::UnionFind;

use super::geometry::{Mesh, compute_area};

/// Each of the two passes drops at most this share of the surface.
const STRAY_AREA: f64 = 0.05;
/// Far strays lie beyond an empty shell of this ratio.
const SHELL: f64 = 1.5;
/// Cells across the ball that holds the body, when looking for gaps between pieces.
const CELLS: usize = 64;
/// Pieces with no more than this many cells between them belong together: an eighth of the radius.
const GAP: usize = 4;

impl Mesh {
    /// The surface, welded, without small pieces that lie apart from the rest.
    pub fn body(&self) -> Self {
        let mesh = self.welded();
        let mut pieces = UnionFind::<u32>::new(mesh.vertices.len());
        let mut count = mesh.vertices.len();
        for &[a, b, c] in &mesh.triangles {
            count -= usize::from(pieces.union(a, b)) + usize::from(pieces.union(a, c));
        }
        if count == 1 {
            return mesh;
        }
        let areas: Vec<f64> = mesh.corners().map(|corners| compute_area(&corners)).collect();
        let centre = mesh.geometric_median(&areas);
        let (mut kept, radius) = mesh.within_empty_shell(&areas, centre);
        mesh.drop_loose_pieces(&mut kept, &areas, pieces, centre, radius);
        if kept.len() == mesh.triangles.len() {
            return mesh;
        }
        kept.sort_unstable();
        mesh.with_triangles(kept.iter().map(|&triangle| mesh.triangles[triangle]).collect())
    }

    /// By Weiszfeld's iteration, from the mesh's origin, which is a median too.
    fn geometric_median(&self, areas: &[f64]) -> Vector3<f64> {
        let middles: Vec<Vector3<f32>> = self.corners().map(|[a, b, c]| ((a + b + c) / 3.0).cast()).collect();
        (0..10).fold(Vector3::zeros(), |centre, _| {
            let pulls = middles
                .iter()
                .map(|middle| middle.cast::<f64>())
                .zip(areas)
                .map(|(middle, area)| (middle, area / ((middle - centre).norm() + 0.05)));
            let (sum, total) =
                pulls.fold((Vector3::zeros(), 0.0), |(sum, total), (m, pull)| (sum + m * pull, total + pull));
            sum / total
        })
    }

    /// The triangles inside the first wide empty shell that has nearly all the area in it, and their radius.
    fn within_empty_shell(&self, areas: &[f64], centre: Vector3<f64>) -> (Vec<usize>, f64) {
        // In 32 bits, since this is where a huge file takes most memory.
        let mut reaches: Vec<(f32, f32, u32)> = (self.corners().zip(0..))
            .map(|(corners, triangle)| {
                let [a, b, c] = corners.map(|corner| (corner - centre).norm() as f32);
                (a.min(b).min(c), a.max(b).max(c), triangle)
            })
            .collect();
        reaches.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let enough = (1.0 - STRAY_AREA) * areas.iter().sum::<f64>();
        let (mut kept, mut radius, mut covered) = (Vec::with_capacity(reaches.len()), 0.0, 0.0);
        for (nearest, farthest, triangle) in reaches {
            if covered > enough && f64::from(nearest) > SHELL * radius {
                break;
            }
            kept.push(triangle as usize);
            radius = f64::from(farthest).max(radius);
            covered += areas[triangle as usize];
        }
        (kept, radius)
    }

    /// Joins pieces that come close to each other, then drops the smallest of those left alone.
    fn drop_loose_pieces(
        &self,
        kept: &mut Vec<usize>,
        areas: &[f64],
        mut pieces: UnionFind<u32>,
        centre: Vector3<f64>,
        radius: f64,
    ) {
        const EMPTY: u32 = u32::MAX;
        const SIDE: usize = CELLS + 2 * GAP + 1;
        let place =
            |vertex| ((self.vertex(vertex) - centre) / radius).add_scalar(1.0).cast::<f32>() * (CELLS / 2) as f32;
        let mut owners = vec![EMPTY; SIDE.pow(3)];
        let mut filled = Vec::new();
        for &triangle in kept.iter() {
            let piece = pieces.find_mut(self.triangles[triangle][0]);
            for_points_of(self.triangles[triangle].map(place), |point| {
                let cell = point.iter().fold(0, |cell, &x| cell * SIDE + (x as usize).min(CELLS) + GAP);
                match std::mem::replace(&mut owners[cell], piece) {
                    EMPTY => filled.push(cell),
                    other if other != piece => drop(pieces.union(other, piece)),
                    _ => {}
                }
            });
        }

        let allowance = STRAY_AREA * kept.iter().map(|&triangle| areas[triangle]).sum::<f64>();
        let weigh = |pieces: &mut UnionFind<u32>| {
            let mut weights = vec![0.0; self.vertices.len()];
            for &triangle in kept.iter() {
                weights[pieces.find_mut(self.triangles[triangle][0]) as usize] += areas[triangle];
            }
            weights
        };
        let weights = weigh(&mut pieces);
        filled.retain(|&cell| weights[pieces.find_mut(owners[cell]) as usize] <= allowance);
        let span = 2 * GAP + 1;
        let offsets: Vec<usize> = (0..span.pow(3))
            .map(|i| [i / span / span, i / span % span, i % span])
            .filter(|offset| offset.iter().map(|x| x.abs_diff(GAP).pow(2)).sum::<usize>() <= GAP * GAP)
            .map(|[x, y, z]| (x * SIDE + y) * SIDE + z)
            .collect();
        for cell in filled {
            let corner = cell - GAP * (SIDE * SIDE + SIDE + 1);
            for other in offsets.iter().map(|offset| owners[corner + offset]) {
                if other != EMPTY && other != owners[cell] {
                    pieces.union(other, owners[cell]);
                }
            }
        }

        // A model made of many loose pieces, such as a plate of parts, has no strays.
        let weights = weigh(&mut pieces);
        if weights.iter().filter(|&&weight| weight <= allowance).sum::<f64>() <= allowance {
            kept.retain(|&triangle| weights[pieces.find_mut(self.triangles[triangle][0]) as usize] > allowance);
        }
    }
}

/// Visits points of a triangle that are no more than about one unit apart.
fn for_points_of(mut corners: [Vector3<f32>; 3], mut visit: impl FnMut(Vector3<f32>)) {
    // Rows run parallel to the shortest side, so a sliver costs only its length.
    let sides = Vector3::from_fn(|i, _| (corners[(i + 1) % 3] - corners[(i + 2) % 3]).norm());
    corners.rotate_left(sides.imin());
    let [apex, left, right] = corners;
    let rows = sides.max() as usize + 1;
    for row in 0..=rows {
        let down = row as f32 / rows as f32;
        let steps = (sides.min() * down) as usize + 1;
        for step in 0..steps {
            visit(apex.lerp(&left.lerp(&right, (step as f32 + 0.5) / steps as f32), down));
        }
    }
}
