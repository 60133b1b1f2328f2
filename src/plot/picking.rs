//! The data of a figure under the pointer.

use super::figure::{Axis, Content, Figure, Series};
use super::number::format_number;

/// The index of the one of `cell_count` cells of `axis` that contains `value`.
fn find_cell_index(axis: &Axis, value: f64, cell_count: usize) -> Option<usize> {
    let [start, end] = axis.range;
    let fraction = (value - start) / (end - start);
    (0.0..1.0).contains(&fraction).then_some((fraction * cell_count as f64) as usize)
}

/// The label of `axis` and its value at the centre of the cell `index`.
fn describe_cell_center(axis: &Axis, index: usize, cell_count: usize) -> String {
    let [start, end] = axis.range;
    let center = start + (end - start) * (index as f64 + 0.5) / cell_count as f64;
    format!("{}: {}", axis.label, axis.format_value(center))
}

fn find_nearest_point(series: &Series, x: f64) -> Option<[f64; 2]> {
    series.points.iter().copied().min_by(|a, b| (a[0] - x).abs().total_cmp(&(b[0] - x).abs()))
}

impl Figure {
    /// The column and row of its heatmap at a point.
    pub fn find_cell(&self, [x, y]: [f64; 2]) -> Option<[usize; 2]> {
        let heatmap = self.get_heatmap()?;
        Some([find_cell_index(&self.x, x, heatmap.column_count)?, find_cell_index(&self.y, y, heatmap.count_rows())?])
    }

    /// The values at `point`, one to a line.
    pub fn describe_point(&self, point: [f64; 2]) -> Option<String> {
        let mut lines = Vec::new();
        match &self.content {
            Content::Heatmap(heatmap) => {
                let [column, row] = self.find_cell(point)?;
                let value = *heatmap.values.get(row * heatmap.column_count + column)?;
                let value = if value.is_nan() { "none".into() } else { format!("{value:.4}") };
                lines.push(format!("{}: {value}", heatmap.quantity));
                lines.push(describe_cell_center(&self.x, column, heatmap.column_count));
                lines.push(describe_cell_center(&self.y, row, heatmap.count_rows()));
            }
            Content::Lines(all_series) | Content::Bars(all_series) => {
                let [x, _] = all_series.iter().find_map(|series| find_nearest_point(series, point[0]))?;
                lines.push(format!("{}: {}", self.x.label, self.x.format_value(x)));
                for series in all_series {
                    if let Some([_, y]) = find_nearest_point(series, point[0]) {
                        lines.push(format!("{}: {}", series.name, format_number(y)));
                    }
                }
            }
        }
        Some(lines.join("\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plot::figure::Heatmap;
    use crate::plot::palette::Palette;

    #[test]
    fn a_point_of_a_heatmap_gives_its_cell_and_value() {
        let heatmap = Heatmap::new("depth", Palette::Gray, 3, vec![0.0, 1.0, 2.0, 3.0, 4.0, 5.0]);
        let x = Axis::from_full_circle("α", 3);
        let figure = Figure::new("", "", x, Axis::new("row", 0.0, 2.0), Content::Heatmap(heatmap));
        assert_eq!(figure.describe_point([200.0, 1.2]).unwrap(), "depth: 5.0000\nα (°): 240\nrow: 1.5");
        assert_eq!(figure.describe_point([301.0, 1.2]), None);
    }
}
