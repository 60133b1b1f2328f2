//! A figure as files: a PNG, and its data.

use std::io;
use std::path::Path;

use serde::Serialize;

use super::table::{Decimal, Text, encode_csv, encode_npy};
use super::write::{WriteError, write_file};
use crate::plot::figure::{Content, Figure, Scale};
use crate::plot::render::render_figure;

#[derive(Serialize)]
struct PointRow {
    series: Text,
    /// A number, or the name of a category.
    x: Text,
    y: Decimal,
}

/// The suffix of the file that [`encode_figure_data`] encodes.
pub fn get_data_suffix(figure: &Figure) -> &'static str {
    match figure.content {
        Content::Heatmap(_) => ".npy",
        Content::Lines(_) | Content::Bars(_) => ".csv",
    }
}

/// The data of `figure`: a NumPy array for a heatmap, and otherwise a CSV table.
pub fn encode_figure_data(figure: &Figure) -> io::Result<Vec<u8>> {
    match &figure.content {
        Content::Heatmap(heatmap) => {
            encode_npy(&[heatmap.count_rows(), heatmap.column_count], heatmap.values.iter().copied())
        }
        Content::Lines(all_series) | Content::Bars(all_series) => {
            let format_x = |x: f64| match figure.x.scale {
                Scale::Linear | Scale::Degrees => Text::new(x),
                Scale::Categories(_) => Text::new(figure.x.format_value(x)),
            };
            let rows = all_series.iter().flat_map(|series| {
                let to_row = |&[x, y]: &[f64; 2]| PointRow {
                    series: Text::new(&series.name),
                    x: format_x(x),
                    y: Decimal::Double(y),
                };
                series.points.iter().map(to_row)
            });
            encode_csv(["series", &figure.x.label, &figure.y.label], rows)
        }
    }
}

/// Writes the PNG and the data of `figure` into `directory`, and replaces files of those names.
pub fn write_figure(figure: &Figure, directory: &Path) -> Result<(), WriteError> {
    let get_path = |suffix| directory.join(format!("{}{suffix}", figure.name));
    write_file(&get_path(".png"), render_figure(figure))?;
    write_file(&get_path(get_data_suffix(figure)), encode_figure_data(figure))
}
