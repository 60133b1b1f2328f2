//! A figure whose heatmap has been uploaded as a texture.

use std::sync::Arc;

use egui::{ColorImage, TextureFilter, TextureHandle, TextureOptions};

use crate::plot::figure::{Figure, Heatmap};

pub struct PreparedFigure {
    pub figure: Arc<Figure>,
    pub texture: Option<TextureHandle>,
}

/// The RGBA colours of `heatmap`, in row-major order.
pub fn compute_pixels(heatmap: &Heatmap) -> Vec<[u8; 4]> {
    heatmap.values.iter().map(|&value| heatmap.get_color(value)).collect()
}

impl PreparedFigure {
    /// This is slow for a large heatmap, so call it in the job that built `figure`.
    pub fn new(egui: &egui::Context, figure: Figure) -> Self {
        let texture = figure.get_heatmap().map(|heatmap| {
            let size = [heatmap.column_count, heatmap.count_rows()];
            let image = ColorImage::from_rgba_unmultiplied(size, compute_pixels(heatmap).as_flattened());
            let options = TextureOptions { minification: TextureFilter::Linear, ..TextureOptions::NEAREST };
            egui.load_texture(&figure.name, image, options)
        });
        Self { figure: Arc::new(figure), texture }
    }
}
