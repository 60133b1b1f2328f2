//! CSV tables and NumPy arrays.

use std::fmt::Display;
use std::io;

use npyz::WriterBuilder;
use serde::{Serialize, Serializer};

/// A CSV field of text. One that a spreadsheet would evaluate as a formula gets a leading apostrophe.
#[derive(Serialize)]
pub struct Text(String);

impl Text {
    pub fn new(value: impl Display) -> Self {
        let text = value.to_string();
        let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err();
        Self(if is_formula { format!("'{text}") } else { text })
    }
}

/// A CSV field of a number without an exponent.
pub enum Decimal {
    /// With the fewest digits that identify it.
    Single(f32),
    Double(f64),
    Rounded {
        value: f64,
        decimal_count: usize,
    },
}

impl Serialize for Decimal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Single(value) => serializer.collect_str(&value),
            Self::Double(value) => serializer.collect_str(&value),
            Self::Rounded { value, decimal_count } => serializer.collect_str(&format_args!("{value:.decimal_count$}")),
        }
    }
}

/// A CSV file of `rows`. An array in a row gives one field for each element.
///
/// # Errors
/// Fails if a row has another number of fields than `header`.
pub fn encode_csv(
    header: impl IntoIterator<Item = impl Display>,
    rows: impl IntoIterator<Item = impl Serialize>,
) -> io::Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
    writer.serialize(header.into_iter().map(Text::new).collect::<Vec<_>>())?;
    rows.into_iter().try_for_each(|row| writer.serialize(row))?;
    writer.into_inner().map_err(|error| error.into_error())
}

/// A `.npy` file of an array of `shape`, with `values` in C order.
///
/// # Errors
/// Fails if the number of `values` does not fit `shape`.
pub fn encode_npy(shape: &[usize], values: impl IntoIterator<Item = f32>) -> io::Result<Vec<u8>> {
    let shape: Vec<u64> = shape.iter().map(|&length| length as u64).collect();
    let mut bytes = Vec::new();
    let mut writer = npyz::WriteOptions::new().default_dtype().shape(&shape).writer(&mut bytes).begin_nd()?;
    writer.extend(values)?;
    writer.finish()?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_escaped_and_negative_numbers_are_not() {
        let rows = [(Text::new(" =SUM(A1), b"), Text::new("-1.5"), Decimal::Double(-1e-7))];
        let bytes = encode_csv(["@a", "b", "c"], rows).unwrap();
        assert_eq!(String::from_utf8(bytes).unwrap(), "'@a,b,c\n\"' =SUM(A1), b\",-1.5,-0.0000001\n");
    }
}
