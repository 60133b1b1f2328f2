//! The units of length that users name.

use strum::{Display, EnumMessage, EnumString, IntoStaticStr, VariantArray};

/// A unit of length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumMessage, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Unit {
    /// Millimetres
    #[default]
    Mm,
    /// Centimetres
    Cm,
    /// Metres
    M,
    /// Inches
    In,
}

impl Unit {
    /// How many millimetres it is.
    pub fn millimetres(self) -> f64 {
        match self {
            Self::Mm => 1.0,
            Self::Cm => 10.0,
            Self::M => 1000.0,
            Self::In => 25.4,
        }
    }

    /// The unit of so many millimetres, if it is one of these.
    pub fn of(millimetres: f64) -> Option<Self> {
        Self::VARIANTS.iter().copied().find(|unit| (unit.millimetres() / millimetres - 1.0).abs() < 1e-6)
    }
}
