//! A plot as data: its axes, and its lines, bars or heatmap.

use super::number::format_number;
use super::palette::Palette;

/// The margin beyond the extreme values of a fitted axis, as a factor.
const AXIS_MARGIN: f64 = 1.08;
/// The colour of a heatmap's cells without a value.
const MISSING_COLOR: [u8; 4] = [24, 24, 27, 255];

/// What the values of an axis are.
#[derive(Clone, Debug, PartialEq)]
pub enum Scale {
    Linear,
    Degrees,
    /// The indices of these names.
    Categories(Vec<String>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub label: String,
    /// The values at its start and its end.
    pub range: [f64; 2],
    pub scale: Scale,
}

impl Axis {
    pub fn new(label: &str, start: f64, end: f64) -> Self {
        Self { label: label.into(), range: [start, end], scale: Scale::Linear }
    }

    /// An axis for the angle `name`, from `start` to `end` degrees.
    pub fn from_angles(name: &str, start: f64, end: f64) -> Self {
        Self { label: format!("{name} (°)"), range: [start, end], scale: Scale::Degrees }
    }

    /// An axis for the angle `name` over a full circle of `cell_count` cells, the first centred on zero.
    pub fn from_full_circle(name: &str, cell_count: usize) -> Self {
        let half_step = 180.0 / cell_count as f64;
        Self::from_angles(name, -half_step, 360.0 - half_step)
    }

    pub fn from_categories(label: &str, names: Vec<String>) -> Self {
        Self { label: label.into(), range: [-0.5, names.len() as f64 - 0.5], scale: Scale::Categories(names) }
    }

    /// An axis that contains zero and every y of `series`.
    pub fn fit_series(label: &str, series: &[Series]) -> Self {
        let values = series.iter().flat_map(|series| &series.points).map(|point| point[1]);
        let (min, max) = values.fold((0.0_f64, 1e-9_f64), |(min, max), y| (min.min(y), max.max(y)));
        Self::new(label, AXIS_MARGIN * min, AXIS_MARGIN * max)
    }

    /// The tick label for `value`.
    pub fn format_value(&self, value: f64) -> String {
        match &self.scale {
            Scale::Linear | Scale::Degrees => format_number(value),
            Scale::Categories(names) if value > -0.5 => names.get(value.round() as usize).cloned().unwrap_or_default(),
            Scale::Categories(_) => String::new(),
        }
    }
}

/// Points in one colour, with their name in the legend.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    pub name: String,
    pub color: [u8; 3],
    pub points: Vec<[f64; 2]>,
}

impl Series {
    pub fn new(name: &str, color: [u8; 3], points: impl IntoIterator<Item = [f64; 2]>) -> Self {
        Self { name: name.into(), color, points: points.into_iter().collect() }
    }

    /// A series whose x is the index of each of `values`.
    pub fn from_values(name: &str, color: [u8; 3], values: impl IntoIterator<Item = impl Into<f64>>) -> Self {
        Self::new(name, color, values.into_iter().enumerate().map(|(x, y)| [x as f64, y.into()]))
    }
}

/// Values on a regular grid that fills the axes. The first row is at the start of the y axis.
#[derive(Clone, Debug, PartialEq)]
pub struct Heatmap {
    pub column_count: usize,
    /// In row-major order. NaN is a missing value.
    pub values: Vec<f32>,
    /// What the values are.
    pub quantity: String,
    pub palette: Palette,
    /// The values at the two ends of the palette.
    pub limits: [f32; 2],
}

impl Heatmap {
    /// A heatmap whose `palette` spans `values`.
    pub fn new(quantity: &str, palette: Palette, column_count: usize, values: Vec<f32>) -> Self {
        let min = values.iter().copied().fold(f32::INFINITY, f32::min);
        let max = values.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        let magnitude = min.abs().max(max.abs()).max(1e-9);
        let limits = match palette {
            _ if min > max => [0.0, 1.0],
            Palette::Signed => [-magnitude, magnitude],
            _ => [min, max.max(min + 1e-4 * magnitude)],
        };
        Self { column_count, values, quantity: quantity.into(), palette, limits }
    }

    pub fn with_limits(self, limits: [f32; 2]) -> Self {
        Self { limits, ..self }
    }

    pub fn count_rows(&self) -> usize {
        self.values.len() / self.column_count
    }

    pub fn is_square(&self) -> bool {
        self.column_count == self.count_rows()
    }

    /// The RGBA colour of `value`.
    pub fn get_color(&self, value: f32) -> [u8; 4] {
        let [min, max] = self.limits;
        let [r, g, b] = self.palette.get_color((value - min) / (max - min));
        if value.is_nan() { MISSING_COLOR } else { [r, g, b, 255] }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Lines(Vec<Series>),
    /// Grouped bars.
    Bars(Vec<Series>),
    Heatmap(Heatmap),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    /// The stem of its file names.
    pub name: String,
    pub title: String,
    pub x: Axis,
    /// It points up, and for a heatmap down.
    pub y: Axis,
    pub content: Content,
    /// Drawn over the content: a single point as a ring, and more as a line.
    pub overlays: Vec<Series>,
}

impl Figure {
    pub fn new(name: &str, title: &str, x: Axis, y: Axis, content: Content) -> Self {
        Self { name: name.into(), title: title.into(), x, y, content, overlays: Vec::new() }
    }

    pub fn from_bars(name: &str, title: &str, x: Axis, quantity: &str, series: Vec<Series>) -> Self {
        Self::new(name, title, x, Axis::fit_series(quantity, &series), Content::Bars(series))
    }

    pub fn get_heatmap(&self) -> Option<&Heatmap> {
        match &self.content {
            Content::Heatmap(heatmap) => Some(heatmap),
            Content::Lines(_) | Content::Bars(_) => None,
        }
    }

    /// The factor from its y to that of a plot whose y axis points up.
    pub fn get_y_sign(&self) -> f64 {
        if self.get_heatmap().is_some() { -1.0 } else { 1.0 }
    }
}
