//! The colour scale and the histogram of the signed deviation between two aligned surfaces.

use super::figure::{Axis, Figure, Series};
use super::number::format_number;
use crate::align::{Change, Comparison};
use crate::mesh::Unit;

/// The middle one is centred on zero, and the outer ones on the ends of the range.
const BIN_COUNT: usize = 25;
const WITHIN_TOLERANCE_COLOR: [u8; 3] = [186, 191, 199];

/// A diverging scale: gray within the tolerance, yellow to red for added material, and cyan to blue for removed.
/// The colour jumps at the tolerance, so that a small change stays visible beside a large one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DeviationScale {
    pub tolerance_mm: f64,
    /// The deviation at both ends of the scale. It is greater than the tolerance.
    pub range_mm: f64,
}

impl DeviationScale {
    /// Without `range_mm`, the scale ends at the greatest deviation of `comparison`.
    pub fn new(comparison: &Comparison, tolerance_mm: f64, range_mm: Option<f64>) -> Self {
        let range_mm = range_mm.unwrap_or(comparison.max_deviation_mm).max(2.0 * tolerance_mm).max(1e-9);
        Self { tolerance_mm, range_mm }
    }

    pub fn get_color(self, deviation_mm: f64) -> [u8; 3] {
        let fraction = ((deviation_mm.abs() - self.tolerance_mm) / (self.range_mm - self.tolerance_mm)).min(1.0);
        if fraction <= 0.0 {
            WITHIN_TOLERANCE_COLOR
        } else if deviation_mm > 0.0 {
            colorous::YELLOW_ORANGE_RED.eval_continuous(0.25 + 0.6 * fraction).into_array()
        } else {
            colorous::YELLOW_GREEN_BLUE.eval_continuous(0.48 + 0.34 * fraction).into_array()
        }
    }
}

/// The percentage of both surfaces at each deviation beyond the tolerance of `scale`. The outer bins include what is
/// beyond its range.
pub fn plot_deviation_histogram(comparison: &Comparison, scale: DeviationScale, unit: Unit) -> Figure {
    let bin_width_mm = 2.0 * scale.range_mm / (BIN_COUNT - 1) as f64;
    let get_position_mm = |bin: f64| bin * bin_width_mm - scale.range_mm;
    let get_edge_mm = |index: usize| match index {
        0 => f64::NEG_INFINITY,
        BIN_COUNT => f64::INFINITY,
        _ => get_position_mm(index as f64 - 0.5),
    };
    let Change { before, after } = comparison.area_mm2;
    let tolerance_mm = scale.tolerance_mm;
    let percentages = [(f64::NEG_INFINITY, -tolerance_mm - 1e-30), (tolerance_mm, f64::INFINITY)].map(|(min, max)| {
        let edges: Vec<f32> =
            (0..=BIN_COUNT).map(|index| (get_edge_mm(index).clamp(min, max) / comparison.unit_mm) as f32).collect();
        let [missing, added] = [&comparison.deviations.missing, &comparison.deviations.added]
            .map(|deviation| deviation.compute_fractions_between(&edges));
        std::array::from_fn::<_, BIN_COUNT, _>(|bin| {
            100.0 * (before * missing[bin] + after * added[bin]) / (before + after)
        })
    });
    let middle_mm = scale.tolerance_mm + 0.2 * (scale.range_mm - scale.tolerance_mm);
    let series = vec![
        Series::from_values("removed", scale.get_color(-middle_mm), percentages[0]),
        Series::from_values("added", scale.get_color(middle_mm), percentages[1]),
    ];
    let format_bin_centre = |bin: usize| {
        format_number(if bin == BIN_COUNT / 2 { 0.0 } else { get_position_mm(bin as f64) / unit.millimetres() })
    };
    let label = format!("deviation ({unit})");
    let x = Axis::from_categories(&label, (0..BIN_COUNT).map(format_bin_centre).collect());
    Figure::from_bars("deviation", "Surface beyond the tolerance", x, "% of surface", series)
}
