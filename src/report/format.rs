//! Formatting of counts, dimensions, rotations and transforms.

use crate::mesh::Transform;
pub use crate::plot::number::format_number;
use crate::sphere::{Rotation, Zyz};

/// `count` with the singular or the plural of `noun`, such as `1 model` or `12,000 models`.
pub fn format_count(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(count as u64), if count == 1 { "" } else { "s" })
}

/// Length, width and height with a `separator`, such as `40 × 25 × 7.5`.
pub fn format_dimensions(dimensions: [f64; 3], separator: &str) -> String {
    // The thickness of a flat part is a rounding error, relative to its length.
    dimensions.map(|length| format_number(if length < 1e-6 * dimensions[0] { 0.0 } else { length })).join(separator)
}

/// The ZYZ angles of `rotation` in degrees, rounded to a tenth. Near a pole γ is zero, and α has their sum.
pub fn to_zyz_degrees(rotation: &Rotation) -> [f64; 3] {
    let Zyz { alpha, beta, gamma } = Zyz::of(rotation);
    let angles =
        if beta.sin() > 1e-3 { [alpha, beta, gamma] } else { [alpha + gamma * beta.cos().signum(), beta, 0.0] };
    angles.map(|angle| (10.0 * angle.to_degrees()).round().rem_euclid(3600.0).abs() / 10.0)
}

/// The angle of `rotation`, then `separator` and its axis.
pub fn format_axis_angle(rotation: &Rotation, separator: &str) -> String {
    match rotation.axis_angle() {
        Some((axis, angle)) if angle.to_degrees() >= 0.05 => {
            // Adding zero turns a negative zero into a positive one.
            let [x, y, z] = axis.into_inner().map(|component| (100.0 * component).round() / 100.0 + 0.0).into();
            format!("{:.1}° about{separator}({x:.2}, {y:.2}, {z:.2})", angle.to_degrees())
        }
        _ => "none".into(),
    }
}

/// The entries of `transform` in row-major order.
pub fn to_row_major(transform: &Transform) -> [f64; 16] {
    std::array::from_fn(|index| transform[(index / 4, index % 4)])
}

/// Four aligned rows, without a final line break.
pub fn format_transform(transform: &Transform) -> String {
    let format_entry = |entry: &f64| format!(" {:16.9}", if entry.abs() < 5e-10 { 0.0 } else { *entry });
    let rows = transform.row_iter().map(|row| row.iter().map(format_entry).collect::<String>());
    rows.map(|row| format!(" {row}")).collect::<Vec<_>>().join("\n")
}
