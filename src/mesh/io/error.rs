//! The error of reading a model.

use super::source::Source;
use crate::mesh::cause::Cause;

/// A file that could not be read, and why.
#[derive(Debug, thiserror::Error)]
#[error("{model}: {cause}")]
pub struct ReadError {
    /// What was to be read.
    pub model: Box<Source>,
    /// What is wrong with it.
    pub cause: Cause,
}

impl Cause {
    /// The error of `model` with this cause.
    pub fn of(self, model: &Source) -> ReadError {
        ReadError { model: Box::new(model.clone()), cause: self }
    }
}
