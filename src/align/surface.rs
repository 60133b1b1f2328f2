//! Closest points on a mesh, through a tree of oriented boxes (Gottschalk, Lin and Manocha, 1996).
//!
//! Boxes along the axes would do for scans, but round a long sliver that lies askew they hold most of the
//! other slivers too. Each node has eight children and each leaf eight triangles, tested at once. The tree
//! is complete, so the children of node `i` are nodes `8 i..8 i + 8` of the level below.

use fearless_simd::{Level, dispatch, f32x8, prelude::*};
use nalgebra::Vector3;

use super::eights::{Boxes, Corners, EIGHT, Leaf, Points};
use crate::mesh::{Mesh, Transform};

/// In place of a triangle's index.
const NO_HINT: u32 = u32::MAX;

/// The point of a surface that is closest to some other point.
#[derive(Clone, Copy, Debug)]
pub struct Closest {
    /// How far away it is.
    pub distance: f32,
    /// Where it is.
    pub point: Vector3<f32>,
    /// The triangle that it lies on.
    pub triangle: u32,
}

/// A mesh in some frame, ready for closest-point queries.
pub struct Surface {
    leaves: Vec<Leaf>,
    /// From the boxes of the leaves up to the root.
    levels: Vec<Vec<Boxes>>,
    /// The triangle at each place in the leaves, and the place of each triangle.
    triangles: Vec<u32>,
    places: Vec<u32>,
    simd: Level,
}

/// Something still to be looked at: a leaf at height 0, and else a node of level `height - 1`.
#[derive(Clone, Copy, Default)]
struct Visit {
    square: f32,
    height: u32,
    index: u32,
}

/// Seven siblings wait at each height, and a mesh has fewer than 8¹¹ triangles.
type Stack = [Visit; 7 * 11 + 1];

/// Orders triangles so that each run of 8, 64, 512… lies close together.
fn arrange(items: &mut [(Vector3<f32>, u32)]) {
    if items.len() <= EIGHT {
        return;
    }
    let some = items.iter().step_by(items.len() / 64 + 1).map(|(middle, _)| middle);
    let [low, high] = some.fold([items[0].0; 2], |[low, high], middle| [low.inf(middle), high.sup(middle)]);
    let (axis, run) = ((high - low).imax(), EIGHT.pow((items.len() - 1).ilog(EIGHT)));
    let cut = items.len().div_ceil(run) / 2 * run;
    items.select_nth_unstable_by(cut, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    let (before, after) = items.split_at_mut(cut);
    arrange(before);
    arrange(after);
}

fn lanes(mask: u64) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(mask), |rest| Some(rest & rest.wrapping_sub(1)))
        .take_while(|&rest| rest != 0)
        .map(|rest| rest.trailing_zeros() as usize)
}

impl Surface {
    /// The mesh under a map from its file's coordinates, which should bring it to about size 1.
    pub fn new(mesh: &Mesh, from_file: &Transform) -> Self {
        let points: Vec<Vector3<f32>> =
            mesh.mapped(&(from_file * mesh.file_from_mesh())).map(|point| point.coords.cast()).collect();
        let corners = |triangle: u32| mesh.triangles()[triangle as usize].map(|index| points[index as usize]);
        // The two slivers of a long strip have one middle of their bounds, but centroids far apart.
        let middle = |[a, b, c]: Corners| a.inf(&b).inf(&c) + a.sup(&b).sup(&c);
        let mut items: Vec<_> = (0..mesh.triangles().len() as u32).map(|i| (middle(corners(i)), i)).collect();
        arrange(&mut items);

        let (mut triangles, mut places) = (Vec::with_capacity(items.len() + EIGHT), vec![0; items.len()]);
        for (place, (_, triangle)) in (0..).zip(items) {
            triangles.push(triangle);
            places[triangle as usize] = place;
        }
        triangles.resize(places.len().next_multiple_of(EIGHT), triangles[places.len() - 1]);
        let leaves: Vec<Leaf> = triangles.as_chunks().0.iter().map(|eight| Leaf::new(eight.map(corners))).collect();

        let (simd, mut levels) = (Level::new(), Vec::<Vec<Boxes>>::new());
        while levels.last().is_none_or(|level| level.len() > 1) {
            let run = EIGHT.pow(levels.len() as u32);
            let around = |leaves| dispatch!(simd, simd => Boxes::around(simd, leaves, run));
            levels.push(leaves.chunks(EIGHT * run).map(around).collect());
        }
        Self { leaves, levels, triangles, places, simd }
    }

    /// A triangle's leaf and lane.
    fn place(&self, triangle: u32) -> (usize, usize) {
        let place = self.places[triangle as usize] as usize;
        (place / EIGHT, place % EIGHT)
    }

    pub fn get_corners(&self, triangle: u32) -> Corners {
        let (leaf, lane) = self.place(triangle);
        self.leaves[leaf].corners(lane)
    }

    /// Each triangle's corners.
    pub fn corners(&self) -> impl ExactSizeIterator<Item = [Vector3<f32>; 3]> + Clone {
        (0..self.places.len() as u32).map(|triangle| self.get_corners(triangle))
    }

    /// A triangle's normal, not of unit length.
    pub fn normal(&self, triangle: u32) -> Vector3<f32> {
        let [a, b, c] = self.get_corners(triangle);
        (b - a).cross(&(c - a))
    }

    /// The closest point of one triangle.
    #[cfg(test)]
    pub fn closest_on(&self, triangle: u32, point: Vector3<f32>) -> Closest {
        let (leaf, lane) = self.place(triangle);
        let way = dispatch!(self.simd, simd => self.leaves[leaf].ways(Points::splat(simd, point)).lane(lane));
        Closest { distance: way.norm(), point: point - way, triangle }
    }

    /// The closest point. `hint` is any triangle; the nearer it is, the quicker the search.
    pub fn closest(&self, point: Vector3<f32>, hint: u32) -> Closest {
        dispatch!(self.simd, simd => self.search_closest(simd, point, hint, f32::MAX))
    }

    /// The closest point, if it is nearer than `radius`.
    pub fn find_closest_within(&self, point: Vector3<f32>, radius: f32) -> Option<Closest> {
        let closest = dispatch!(self.simd, simd => self.search_closest(simd, point, NO_HINT, radius * radius));
        (closest.triangle != NO_HINT).then_some(closest)
    }

    /// Some one triangle that is within `reach` of all three corners, and so of all between them. Those
    /// at and after `hint` are tried first, since copies tend to keep their triangles' order.
    pub fn cover(&self, corners: &[Vector3<f32>; 3], reach: f32, hint: u32) -> Option<u32> {
        dispatch!(self.simd, simd => self.search_cover(simd, corners, reach * reach, hint))
    }

    /// Calls `visit` with each triangle that is within `radius` of `point`.
    pub fn visit_triangles_within(&self, point: Vector3<f32>, radius: f32, mut visit: impl FnMut(u32)) {
        dispatch!(self.simd, simd => self.search_within(simd, point, radius * radius, &mut visit));
    }

    #[inline(always)]
    fn search_within<S: Simd>(&self, simd: S, point: Vector3<f32>, max_square: f32, visit: &mut impl FnMut(u32)) {
        let from = Points::splat(simd, point);
        let (mut stack, mut depth): (Stack, _) = ([self.root(); _], 1);
        while depth > 0 {
            depth -= 1;
            let node @ Visit { height, index, .. } = stack[depth];
            if height > 0 {
                let squares = self.levels[height as usize - 1][index as usize].squares(from);
                depth = Self::push(&mut stack, depth, node, squares, max_square);
            } else {
                let offsets = self.leaves[index as usize].ways(from);
                for lane in lanes(offsets.dot(offsets).simd_le(max_square).to_bitmask()) {
                    visit(self.triangles[index as usize * EIGHT + lane]);
                }
            }
        }
    }

    fn root(&self) -> Visit {
        Visit { square: 0.0, height: self.levels.len() as u32, index: 0 }
    }

    /// Stacks those children of a node that are near enough, the nearest on top. Gives the new depth.
    #[inline(always)]
    fn push<S: Simd>(stack: &mut Stack, depth: usize, parent: Visit, squares: f32x8<S>, within: f32) -> usize {
        let mut top = depth;
        for lane in lanes(squares.simd_le(within).to_bitmask()) {
            let mut place = top;
            while place > depth && stack[place - 1].square < squares[lane] {
                stack[place] = stack[place - 1];
                place -= 1;
            }
            let index = parent.index * EIGHT as u32 + lane as u32;
            stack[place] = Visit { square: squares[lane], height: parent.height - 1, index };
            top += 1;
        }
        top
    }

    #[inline(always)]
    fn search_closest<S: Simd>(&self, simd: S, point: Vector3<f32>, hint: u32, max_square: f32) -> Closest {
        let from = Points::splat(simd, point);
        let first = if hint == NO_HINT { NO_HINT } else { self.place(hint).0 as u32 };
        let (mut stack, mut depth): (Stack, _) = ([Visit::default(); _], 1 + usize::from(hint != NO_HINT));
        (stack[0], stack[1].index) = (self.root(), first);
        let (mut best, mut way, mut triangle) = (max_square, Vector3::repeat(f32::MAX), hint);
        // The empty boxes that pad a node exclude only finite points.
        if !point.sum().is_finite() {
            depth = 0;
        }
        while depth > 0 {
            depth -= 1;
            let visit @ Visit { square, height, index } = stack[depth];
            if square >= best {
                continue;
            } else if height > 0 {
                let squares = self.levels[height as usize - 1][index as usize].squares(from);
                depth = Self::push(&mut stack, depth, visit, squares, best);
            } else if index != first || best == f32::MAX {
                let ways = self.leaves[index as usize].ways(from);
                let squares = ways.dot(ways);
                for lane in lanes(squares.simd_lt(best).to_bitmask()) {
                    if squares[lane] < best {
                        (best, way) = (squares[lane], ways.lane(lane));
                        triangle = self.triangles[index as usize * EIGHT + lane];
                    }
                }
            }
        }
        Closest { distance: best.sqrt(), point: point - way, triangle }
    }

    #[inline(always)]
    fn search_cover<S: Simd>(&self, simd: S, [a, b, c]: &Corners, within: f32, hint: u32) -> Option<u32> {
        let corners = [Points::splat(simd, *a), Points::splat(simd, *b), Points::splat(simd, *c)];
        for likely in (hint..self.places.len() as u32).take(2).rev() {
            let (leaf, lane) = self.place(likely);
            if self.leaves[leaf].covers(&corners, within) >> lane & 1 == 1 {
                return Some(likely);
            }
        }
        let (mut stack, mut depth): (Stack, _) = ([self.root(); _], 1);
        while depth > 0 {
            depth -= 1;
            let visit @ Visit { height, index, .. } = stack[depth];
            if height > 0 {
                let boxes = &self.levels[height as usize - 1][index as usize];
                let squares = boxes.squares(corners[0]).max(boxes.squares(corners[1])).max(boxes.squares(corners[2]));
                depth = Self::push(&mut stack, depth, visit, squares, within);
            } else if let Some(lane) = lanes(self.leaves[index as usize].covers(&corners, within)).next() {
                return Some(self.triangles[index as usize * EIGHT + lane]);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::{Family, Sample, solids};

    /// By projection on the plane and on each side, in double precision.
    fn distance(corners: Corners, point: Vector3<f32>) -> f32 {
        let ([a, b, c], p) = (corners.map(|corner| corner.cast::<f64>()), point.cast::<f64>());
        let (normal, sides) = ((b - a).cross(&(c - a)).normalize(), [(a, b), (b, c), (c, a)]);
        if sides.iter().all(|(u, v)| (v - u).cross(&(p - u)).dot(&normal) > 0.0) {
            return (p - a).dot(&normal).abs() as f32;
        }
        let to_side = |(u, v): (Vector3<f64>, Vector3<f64>)| {
            (p - u.lerp(&v, ((p - u).dot(&(v - u)) / (v - u).norm_squared()).clamp(0.0, 1.0))).norm() as f32
        };
        sides.map(to_side).into_iter().fold(f32::MAX, f32::min)
    }

    #[test]
    fn it_finds_what_trying_every_triangle_finds() {
        let mut rng = fastrand::Rng::with_seed(1);
        let meshes = [
            solids::block([0.0; 3], [3.0, 2.0, 1.0]),
            solids::tube(&[[0.0; 3], [90.0, 120.0, 300.0]], 6.0, 333),
            Sample::new(Family::Mug, 1).mesh,
        ];
        for mesh in meshes {
            let surface = Surface::new(&mesh, &crate::descriptor::Shape::new(&mesh).placement().unit_from_file());
            let all: Vec<Corners> = surface.corners().collect();
            for spread in [1e-3, 0.05, 3.0].repeat(60) {
                let (hint, on) = (rng.u32(..all.len() as u32), all[rng.usize(..all.len())]);
                let mut near = |point: Vector3<f32>| point + Vector3::from_fn(|_, _| spread * (rng.f32() - 0.5));
                let point = near((on[0] + on[1] + on[2]) / 3.0);
                let least = all.iter().map(|&corners| distance(corners, point)).fold(f32::MAX, f32::min);
                let found = surface.closest(point, hint);
                assert!((found.distance - least).abs() < 2e-5, "{found:?} is not {least} away");
                assert!(distance(all[found.triangle as usize], found.point) < 2e-5);
                let bounded = surface.find_closest_within(point, least + 2e-5).expect("a triangle is that near");
                assert!((bounded.distance - least).abs() < 2e-5);
                assert!(surface.find_closest_within(point, (least - 2e-5).max(0.0)).is_none());
                assert_eq!(surface.closest_on(found.triangle, point).point, found.point);

                let piece = on.map(near);
                let reach = |corners| piece.map(|point| distance(corners, point)).into_iter().fold(0.0, f32::max);
                let least = all.iter().copied().map(reach).fold(f32::MAX, f32::min);
                let cover = surface.cover(&piece, least + 2e-5, hint).expect("some triangle is that near");
                assert!(reach(all[cover as usize]) < least + 4e-5);
                assert_eq!(surface.cover(&piece, 0.9 * least, hint), None);
            }
        }
    }
}
