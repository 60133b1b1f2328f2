//! The rendered views of a shape: all of them as one mosaic, and one in detail.

use super::inspection::Inspection;
use crate::descriptor::{Kind, oriented, silhouette};
use crate::jobs::{Cancelled, Job};

/// Values in row-major order.
pub struct SquareImage {
    pub side: usize,
    pub values: Vec<f32>,
}

/// One view of `oriented`.
pub struct DepthView {
    pub front: SquareImage,
    pub back: SquareImage,
    /// The front's gradient orientation in degrees, and NaN where it has none.
    pub orientations: SquareImage,
}

/// One view of `silhouette`.
pub struct SilhouetteView {
    pub coverage: SquareImage,
    /// `None` for an empty silhouette.
    pub features: Option<silhouette::Features>,
}

/// The views of a grid, each downsampled and transposed into one tile.
struct Mosaic {
    image: SquareImage,
    tiles_per_row: usize,
    tile_side: usize,
    downsampling: usize,
}

impl Mosaic {
    /// A mosaic of at most `max_side` pixels across, unless its tiles are single pixels.
    fn new(tiles_per_row: usize, view_side: usize, max_side: usize) -> Self {
        let fits = |tile_side: &usize| view_side.is_multiple_of(*tile_side) && tile_side * tiles_per_row <= max_side;
        let tile_side = (1..=view_side).rev().find(fits).unwrap_or(1);
        let side = tiles_per_row * tile_side;
        let image = SquareImage { side, values: vec![0.0; side * side] };
        Self { image, tiles_per_row, tile_side, downsampling: view_side / tile_side }
    }

    fn add_pixel(&mut self, cell: usize, column: usize, row: usize, value: f32) {
        let x = cell % self.tiles_per_row * self.tile_side + row / self.downsampling;
        let y = cell / self.tiles_per_row * self.tile_side + column / self.downsampling;
        self.image.values[y * self.image.side + x] += value / self.downsampling.pow(2) as f32;
    }
}

impl Inspection {
    /// A cell of the grid that shows an upright model well: slightly above the equator, from a corner.
    pub fn get_default_view(&self) -> usize {
        let bandwidth = self.get_grid().bandwidth;
        (3 * bandwidth / 4) * 2 * bandwidth + 5 * bandwidth / 3
    }

    /// Every view of the whole grid, in the grid's order, as one image of about `max_side` pixels across.
    ///
    /// # Errors
    /// Fails if `job` is cancelled.
    pub fn render_mosaic(&self, max_side: usize, job: &Job) -> Result<SquareImage, Cancelled> {
        let grid = self.get_grid();
        let shape = self.get_posed_shape();
        let cells = 0..2 * grid.points();
        match self.get_recipe().kind() {
            Kind::Oriented => {
                let mut mosaic = Mosaic::new(2 * grid.bandwidth, oriented::RENDERED, max_side);
                let mut viewer = oriented::Viewer::new(&shape);
                for cell in cells {
                    job.check()?;
                    let depth = viewer.view(&grid.frame(cell), 0);
                    for row in 0..oriented::RENDERED {
                        for column in 0..oriented::RENDERED {
                            mosaic.add_pixel(cell, column, row, depth.row(row)[0][column]);
                        }
                    }
                }
                Ok(mosaic.image)
            }
            Kind::Silhouette => {
                let mut mosaic = Mosaic::new(2 * grid.bandwidth, silhouette::PIXELS, max_side);
                let mut viewer = silhouette::Viewer::new(&shape);
                for cell in cells {
                    job.check()?;
                    viewer.view(&grid.frame(cell)).for_each_run(|row, columns| {
                        columns.for_each(|column| mosaic.add_pixel(cell, column, row, 1.0));
                    });
                }
                Ok(mosaic.image)
            }
        }
    }

    /// The depth view in `cell` of the grid. `variant` is an index into `oriented::VARIANTS`.
    pub fn render_depth_view(&self, cell: usize, variant: usize) -> DepthView {
        let shape = self.get_posed_shape();
        let pixels = oriented::pixels(oriented::Viewer::new(&shape).view(&self.get_grid().frame(cell), variant));
        let to_image = |values| SquareImage { side: oriented::PIXELS, values };
        DepthView {
            front: to_image(pixels.iter().map(|[front, _]| front.nearness).collect()),
            back: to_image(pixels.iter().map(|[_, back]| back.nearness).collect()),
            orientations: to_image(
                pixels.iter().map(|[front, _]| front.orientation.map_or(f32::NAN, f32::to_degrees)).collect(),
            ),
        }
    }

    /// The silhouette in `cell` of the grid.
    pub fn render_silhouette_view(&self, cell: usize) -> SilhouetteView {
        let shape = self.get_posed_shape();
        let mut viewer = silhouette::Viewer::new(&shape);
        let image = viewer.view(&self.get_grid().frame(cell));
        let side = silhouette::PIXELS as i32;
        let values = (0..side * side).map(|index| f32::from(image.covers(index % side, index / side))).collect();
        SilhouetteView {
            coverage: SquareImage { side: silhouette::PIXELS, values },
            features: silhouette::Features::of(image),
        }
    }
}
