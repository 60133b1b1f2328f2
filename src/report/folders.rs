//! Descriptions of the settings of a library's folders.

use super::format::format_number;
use crate::mesh::{Unit, printable};

/// A directory's `unit` in millimetres and its `excluded` patterns, such as `unit in, without drafts`.
pub fn describe_settings(unit: Option<f64>, excluded: &[String]) -> String {
    let unit = unit
        .map(|unit| format!("unit {}", Unit::of(unit).map_or_else(|| format_number(unit), |unit| unit.to_string())));
    let patterns = excluded.iter().map(|pattern| format!("without {}", printable(pattern)));
    unit.into_iter().chain(patterns).collect::<Vec<_>>().join(", ")
}
