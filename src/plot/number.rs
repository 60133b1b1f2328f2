//! Number formatting for ticks, legends and reports.

/// `value` to three significant digits, or to the nearest integer if it is larger.
pub fn format_number(value: f64) -> String {
    if value != 0.0 && !(1e-4..1e7).contains(&value.abs()) {
        return format!("{value:.2e}");
    }
    let decimal_count = (2.0 - value.abs().log10().floor()).clamp(0.0, 6.0) as usize;
    let text = format!("{value:.decimal_count$}");
    if decimal_count > 0 { text.trim_end_matches('0').trim_end_matches('.').into() } else { text }
}
