//! Groups the surface that deviates beyond a tolerance into connected regions.

use std::collections::HashMap;

use nalgebra::Vector3;
use petgraph::unionfind::UnionFind;

use super::deviation::Deviations;
use super::triangle::compute_area;
use crate::mesh::{Transform, scale_of};

/// Changes that are closer than about this fraction of the model's size are one region.
const MIN_CELL_SIDE: f32 = 0.03;

/// A connected part of the surfaces where material was added, or where it was removed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Region {
    /// The greatest deviation in it: positive for added material, and negative for removed.
    pub deviation_mm: f64,
    /// Its area on both surfaces together.
    pub area_mm2: f64,
    /// The centre of its bounding box, in the fixed file's coordinates.
    pub centre: [f64; 3],
    /// The sides of that box, along the fixed file's axes.
    pub extents_mm: [f64; 3],
}

/// The pieces that start in one cell of a grid, or in one region.
#[derive(Clone, Copy)]
struct Summary {
    deviation: f32,
    area: f32,
    min_corner: Vector3<f32>,
    max_corner: Vector3<f32>,
}

impl Summary {
    const EMPTY: Self = Self {
        deviation: 0.0,
        area: 0.0,
        min_corner: Vector3::new(f32::MAX, f32::MAX, f32::MAX),
        max_corner: Vector3::new(f32::MIN, f32::MIN, f32::MIN),
    };

    fn merge(&mut self, other: &Self) {
        if other.deviation.abs() > self.deviation.abs() {
            self.deviation = other.deviation;
        }
        self.area += other.area;
        self.min_corner = self.min_corner.inf(&other.min_corner);
        self.max_corner = self.max_corner.sup(&other.max_corner);
    }
}

/// A cell of the grid, and whether it is for added material.
type CellKey = ([i32; 3], bool);

/// The regions of `deviations` beyond `tolerance`, which is in the fixed file's units, by decreasing deviation.
pub fn find_regions(deviations: &Deviations, tolerance: f32, file_from_frame: &Transform, unit_mm: f64) -> Vec<Region> {
    let mut cell_indices: HashMap<CellKey, usize> = HashMap::new();
    let mut cells: Vec<Summary> = Vec::new();
    let mut components = UnionFind::<usize>::new_empty();
    for (corners, distances) in deviations.missing.list_pieces().chain(deviations.added.list_pieces()) {
        let mut first_indices = [None; 2];
        for (corner, deviation) in corners.into_iter().zip(distances).filter(|(_, value)| value.abs() > tolerance) {
            let key = (corner.map(|coordinate| (coordinate / MIN_CELL_SIDE).floor() as i32).into(), deviation > 0.0);
            let index = *cell_indices.entry(key).or_insert_with(|| {
                cells.push(Summary::EMPTY);
                components.new_set()
            });
            let area = compute_area(&corners) / 3.0;
            cells[index].merge(&Summary { deviation, area, min_corner: corner, max_corner: corner });
            components.union(*first_indices[usize::from(key.1)].get_or_insert(index), index);
        }
    }
    for (&(cell, is_added), &index) in &cell_indices {
        // Half of the 26 neighbours, since each pair is seen from one side.
        for offset in (0..13).map(|code| [code / 9 - 1, code / 3 % 3 - 1, code % 3 - 1]) {
            let neighbour = std::array::from_fn(|axis| cell[axis].saturating_add(offset[axis]));
            if let Some(&other) = cell_indices.get(&(neighbour, is_added)) {
                components.union(index, other);
            }
        }
    }
    // Keyed by its first cell, so that the order does not depend on that of the hash map.
    let mut first_cells: HashMap<usize, usize> = HashMap::new();
    let mut summaries: Vec<Summary> = Vec::new();
    for (cell, root) in cells.iter().zip(components.into_labeling()) {
        let index = *first_cells.entry(root).or_insert_with(|| {
            summaries.push(Summary::EMPTY);
            summaries.len() - 1
        });
        summaries[index].merge(cell);
    }
    summaries.sort_by(|a, b| b.deviation.abs().total_cmp(&a.deviation.abs()));

    let frame_mm = scale_of(file_from_frame) * unit_mm;
    let to_region = |Summary { deviation, area, min_corner, max_corner }| Region {
        deviation_mm: f64::from(deviation) * unit_mm,
        area_mm2: f64::from(area) * frame_mm.powi(2),
        centre: file_from_frame.transform_point(&min_corner.lerp(&max_corner, 0.5).cast().into()).into(),
        extents_mm: ((max_corner - min_corner).cast() * frame_mm).into(),
    };
    summaries.into_iter().map(to_region).collect()
}
