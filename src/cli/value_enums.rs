//! Lets clap parse the library's enums. Their strum names are the values, and their doc comments the help.

use clap::ValueEnum;
use clap::builder::PossibleValue;
use strum::{EnumMessage, VariantArray};

use crate::duplicates::{Category, Keep};
use crate::mesh::{Export, Format, Unit};
use crate::search::Method;

macro_rules! implement_value_enum {
    ($($name:ty),*) => {$(
        impl ValueEnum for $name {
            fn value_variants<'a>() -> &'a [Self] {
                Self::VARIANTS
            }

            fn to_possible_value(&self) -> Option<PossibleValue> {
                let help = self.get_documentation().unwrap_or_default().trim_end_matches('.');
                Some(PossibleValue::new(<&str>::from(self)).help(help))
            }
        }
    )*};
}

implement_value_enum!(Category, Export, Format, Keep, Method, Unit);
