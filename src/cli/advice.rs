//! Adds to an error of the core the commands and options that remedy it.

use crate::eval;
use crate::library::{Error, Rejection};

fn find_advice(error: &anyhow::Error) -> Option<&'static str> {
    if let Some(eval::Error::NoClassDirectories(_)) = error.downcast_ref() {
        return Some("Put each class in a subfolder, or give a .cla file with --classes.");
    }
    match error.downcast_ref()? {
        Error::Newer { .. } => Some("--library names one."),
        Error::Refused(Rejection::UnknownFolder(_)) => Some("`shapekin folders` lists them."),
        Error::Refused(Rejection::IdenticalModels { .. }) => {
            Some("To keep both, leave one out with `index --exclude`.")
        }
        _ => None,
    }
}

/// The message of `error` and its sources, and any advice for it.
pub fn format_error(error: &anyhow::Error) -> String {
    match find_advice(error) {
        Some(advice) => format!("{error:#} {advice}"),
        None => format!("{error:#}"),
    }
}
