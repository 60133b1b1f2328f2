//! Silhouettes, drawn from their outlines alone.
//!
//! The number of triangles over a pixel changes only across an edge that has more of its triangles on
//! one side than on the other. Only those few edges are drawn, as steps in that number, and a running
//! sum down each column fills the picture. This is exact for open and non-manifold meshes too.

use fearless_simd::{Level, dispatch, f32x8, i16x32, i32x8, prelude::*};
use nalgebra::Vector3;

use super::{Points, pixels_from_mesh, project, set_bits};
use crate::mesh::{Mesh, Transform};

/// A square picture of one bit a pixel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Silhouette {
    size: usize,
    words: Vec<u32>,
}

impl Silhouette {
    /// The side, in pixels.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Whether a pixel is covered. None outside the picture is.
    #[inline]
    pub fn covers(&self, column: i32, row: i32) -> bool {
        let (column, row) = (column as usize, row as usize);
        column < self.size && row < self.size && self.words[(row * self.size + column) / 32] >> (column % 32) & 1 == 1
    }

    /// Visits each unbroken run of covered pixels, row by row, as its row and its columns.
    #[inline]
    pub fn for_each_run(&self, mut visit: impl FnMut(usize, std::ops::Range<usize>)) {
        for (row, words) in self.words.chunks_exact(self.size / 32).enumerate() {
            let mut start = None;
            for (index, &word) in words.iter().enumerate() {
                for bit in set_bits(u64::from(word ^ (word << 1 | u32::from(start.is_some())))) {
                    match start.take() {
                        Some(start) => visit(row, start..32 * index + bit),
                        None => start = Some(32 * index + bit),
                    }
                }
            }
            if let Some(start) = start {
                visit(row, start..self.size);
            }
        }
    }
}

/// Draws silhouettes of one mesh. Fastest on a welded mesh, whose triangles share their edges.
pub struct SilhouetteRenderer {
    level: Level,
    /// For eight edges, the normals of the one or two triangles on each, as seen along the edge.
    normals: Vec<[Points; 2]>,
    ends: Vec<[[f32; 3]; 2]>,
    /// This view's outline: each edge's number times 8, plus 2, plus its step.
    outline: Vec<i32>,
    /// Where the outline crosses the columns: each pixel's number times 8, plus 2, plus its step.
    crossings: Vec<i32>,
    /// One row more than the picture, for crossings below it. All zero between views.
    steps: Vec<i16>,
    image: Silhouette,
}

/// How many crossings are gathered before they are applied.
const PENDING: usize = 2048;

impl SilhouetteRenderer {
    /// Prepares to draw pictures of `size` pixels a side, which must be a multiple of 32.
    pub fn new(mesh: &Mesh, size: usize) -> Self {
        assert!(size > 0 && size.is_multiple_of(32));
        let face_normals: Vec<Vector3<f64>> = mesh.corners().map(|[a, b, c]| (b - a).cross(&(c - a))).collect();
        // Each side of each triangle: its two vertices, then the triangle and whether it runs backwards.
        let mut sides: Vec<(u64, u32)> = Vec::with_capacity(3 * face_normals.len());
        for (triangle, &[a, b, c]) in (0..).zip(mesh.triangles()) {
            let side = |(from, to): (u32, u32)| {
                (u64::from(from.min(to)) << 32 | u64::from(from.max(to)), triangle << 1 | u32::from(from > to))
            };
            sides.extend([(a, b), (b, c), (c, a)].map(side));
        }
        sides.sort_unstable_by_key(|side| side.0);

        let (mut normals, mut ends) = (Vec::new(), Vec::new());
        for pair in sides.chunk_by(|a, b| a.0 == b.0).flat_map(|edge| edge.chunks(2)) {
            if ends.len() % 8 == 0 {
                normals.push([Points::default(); 2]);
            }
            for (points, (_, triangle)) in normals[ends.len() / 8].iter_mut().zip(pair) {
                let normal = face_normals[*triangle as usize >> 1];
                points.set(ends.len() % 8, if triangle & 1 == 0 { normal } else { -normal }.cast().into());
            }
            ends.push(
                [pair[0].0 >> 32, pair[0].0 & u64::from(u32::MAX)].map(|vertex| mesh.vertices()[vertex as usize]),
            );
        }
        Self {
            level: Level::new(),
            outline: vec![0; 8 * normals.len() + 8],
            normals,
            ends,
            crossings: vec![0; PENDING + 8 * size + 8],
            steps: vec![0; size * (size + 1)],
            image: Silhouette { size, words: vec![0; size * size / 32] },
        }
    }

    /// Draws one view.
    pub fn render(&mut self, view_from_mesh: &Transform) -> &Silhouette {
        let [across, down, _] = pixels_from_mesh(view_from_mesh, self.image.size);
        let toward = Vector3::from_row_slice(&across[..3]).cross(&Vector3::from_row_slice(&down[..3])).normalize();
        dispatch!(self.level, simd => {
            let edges = self.find_outline(simd, [toward.x, toward.y, toward.z, 0.0]);
            self.draw_outline(simd, edges, across, down);
            self.fill(simd);
        });
        &self.image
    }

    #[inline(always)]
    fn find_outline<S: Simd>(&mut self, simd: S, toward: [f32; 4]) -> usize {
        let mut count = 0;
        let mut numbers = i32x8::from_fn(simd, |lane| 8 * lane as i32 + 2);
        for normals in &self.normals {
            let mut coded = numbers;
            for normal in normals {
                let facing = project(toward, normal.load(simd));
                coded += facing.simd_lt(0.0).to_vector() - facing.simd_gt(0.0).to_vector();
            }
            let on_outline = coded.simd_ne(numbers);
            coded.compress(on_outline).store_slice(&mut self.outline[count..count + 8]);
            count += on_outline.to_bitmask().count_ones() as usize;
            numbers += 64;
        }
        // Edges with no step fill the last group of eight.
        self.outline[count..count + 8].fill(2);
        count
    }

    #[inline(always)]
    fn draw_outline<S: Simd>(&mut self, simd: S, edges: usize, across: [f32; 4], down: [f32; 4]) {
        let size = self.image.size;
        let (zero, limit) = (f32x8::splat(simd, 0.0), f32x8::splat(simd, size as f32));
        let lanes = f32x8::from_fn(simd, |lane| lane as f32);
        let (crossings, steps) = (self.crossings.as_mut_slice(), self.steps.as_mut_slice());
        let mut pending = 0;
        for group in self.outline[..edges.next_multiple_of(8)].as_chunks::<8>().0 {
            let mut ends = [Points::default(); 2];
            for (lane, &coded) in group.iter().enumerate() {
                let [from, to] = self.ends[coded as usize >> 3];
                ends[0].set(lane, from);
                ends[1].set(lane, to);
            }
            let (from, to) = (ends[0].load(simd), ends[1].load(simd));
            let (x, to_x, y) = (project(across, from), project(across, to), project(down, from));
            let slope = (project(down, to) - y) / (to_x - x);
            let first = x.min(to_x).ceil().max(zero);
            let width = x.max(to_x).ceil().min(limit) - first;
            let step = i32x8::load_array_ref(simd, group) & 7;
            let step = to_x.simd_gt(x).select(step, i32x8::splat(simd, 4) - step);

            let (top, slope) = ((first - x).mul_add(slope, y).to_array(), slope.to_array());
            let start = first.mul_add(8.0, step.to_float::<f32x8<S>>()).to_array();
            let widths = width.to_int::<i32x8<S>>().to_array();
            for lane in set_bits(width.simd_gt(zero).to_bitmask()) {
                let (end, mut along) = (pending + widths[lane] as usize, lanes);
                while pending < end {
                    let row = along.mul_add(slope[lane], top[lane]).ceil().max(zero).min(limit);
                    let coded = row.mul_add(8.0 * size as f32, along.mul_add(8.0, start[lane]));
                    coded.to_int::<i32x8<S>>().store_slice(&mut crossings[pending..pending + 8]);
                    (pending, along) = (pending + 8, along + 8.0);
                }
                pending = end;
            }
            if pending >= PENDING {
                apply(&crossings[..std::mem::take(&mut pending)], steps);
            }
        }
        apply(&crossings[..pending], steps);
    }

    #[inline(always)]
    fn fill<S: Simd>(&mut self, simd: S) {
        let across = self.image.size / 32;
        let steps = self.steps.as_chunks_mut::<32>().0;
        let (words, below) = (self.image.words.as_mut_slice(), steps.len() - across);
        for column in 0..across {
            let mut layers = i16x32::splat(simd, 0);
            for at in (column..words.len()).step_by(across) {
                layers += i16x32::load_array(simd, std::mem::take(&mut steps[at]));
                words[at] = layers.simd_gt(0).to_bitmask() as u32;
            }
        }
        steps[below..].fill([0; 32]);
    }
}

#[inline(always)]
fn apply(crossings: &[i32], steps: &mut [i16]) {
    for &coded in crossings {
        let step = &mut steps[coded as usize >> 3];
        *step = step.wrapping_add((coded & 7) as i16 - 2);
    }
}
