//! Contact sheets: thumbnails with captions.

use std::io;

use image::RgbaImage;
use nalgebra::Matrix3;
use plotters::prelude::*;

use super::fonts::find_style_for_text;
use super::render::{BACKGROUND_COLOR, TEXT_COLOR, WEAK_TEXT_COLOR, render_png};
use super::role::Role;
use crate::mesh::{Mesh, Transform, scale_of};
use crate::views::{showcase, thumbnail};

/// Lengths in pixels.
const THUMBNAIL_SIDE: u32 = 200;
const MARGIN: u32 = 12;
const LINE_HEIGHT: u32 = 20;
const CELL_WIDTH: u32 = THUMBNAIL_SIDE + MARGIN;
const CELL_HEIGHT: u32 = THUMBNAIL_SIDE + 3 * LINE_HEIGHT + 2 * MARGIN;
/// A sheet has more columns only if it would otherwise have more rows than columns.
const DEFAULT_COLUMN_COUNT: u32 = 7;
const THUMBNAIL_BACKGROUND: RGBColor =
    RGBColor(BACKGROUND_COLOR.0 + 12, BACKGROUND_COLOR.1 + 13, BACKGROUND_COLOR.2 + 15);

/// One model on a contact sheet.
pub struct SheetTile {
    thumbnail: RgbaImage,
    /// A heading, and up to two further lines.
    caption: Vec<String>,
}

impl SheetTile {
    /// Renders `mesh` under the rotation of `transform`, from the default viewpoint.
    pub fn new(mesh: &Mesh, transform: &Transform, role: Role, caption: Vec<String>) -> Self {
        let rotation: Matrix3<f64> = transform.fixed_view::<3, 3>(0, 0) / scale_of(transform);
        let view_from_file = showcase().to_rotation_matrix() * rotation;
        Self { thumbnail: thumbnail(mesh, &view_from_file, THUMBNAIL_SIDE, role.get_color()), caption }
    }
}

/// A PNG file of `tiles` in rows.
pub fn render_contact_sheet(tiles: &[SheetTile]) -> io::Result<Vec<u8>> {
    let tile_count = tiles.len().max(1) as u32;
    let column_count = DEFAULT_COLUMN_COUNT.max(tile_count.isqrt()).min(tile_count);
    let row_count = tile_count.div_ceil(column_count);
    render_png(column_count * CELL_WIDTH + MARGIN, row_count * CELL_HEIGHT + MARGIN, |area| {
        for (index, tile) in (0..).zip(tiles) {
            let left = (index % column_count * CELL_WIDTH + MARGIN) as i32;
            let top = (index / column_count * CELL_HEIGHT + MARGIN) as i32;
            let corners = [(left, top), (left + THUMBNAIL_SIDE as i32, top + THUMBNAIL_SIDE as i32)];
            area.draw(&Rectangle::new(corners, THUMBNAIL_BACKGROUND.filled()))?;
            for (x, y, pixel) in tile.thumbnail.enumerate_pixels() {
                let color = RGBColor(pixel[0], pixel[1], pixel[2]).mix(f64::from(pixel[3]) / 255.0);
                area.draw_pixel((left + x as i32, top + y as i32), &color)?;
            }
            for (line_index, line) in (0..).zip(&tile.caption) {
                let mut text: String = line.chars().take(THUMBNAIL_SIDE as usize).collect();
                let style = match line_index {
                    0 => find_style_for_text(&text, 18, &TEXT_COLOR),
                    _ => find_style_for_text(&text, 16, &WEAK_TEXT_COLOR),
                };
                while area.estimate_text_size(&text, &style)?.0 > THUMBNAIL_SIDE {
                    text = text.chars().take(text.chars().count() - 2).chain(['…']).collect();
                }
                area.draw_text(&text, &style, (left, top + (THUMBNAIL_SIDE + 6 + line_index * LINE_HEIGHT) as i32))?;
            }
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// DejaVu, which `scripts/check` installs, has Georgian. The built-in font would draw the same boxes.
    #[test]
    fn names_in_other_scripts_are_distinguishable() {
        let mesh = crate::samples::solids::ball(1.0, 8);
        let render_sheet = |name: &str| {
            render_contact_sheet(&[SheetTile::new(&mesh, &Transform::identity(), Role::Query, vec![name.into()])])
        };
        assert!(render_sheet("სკამი.stl").unwrap() != render_sheet("ჭიქაც.stl").unwrap());
    }
}
