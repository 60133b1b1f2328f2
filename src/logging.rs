//! Logging of errors that the caller recovers from.

use std::fmt::Debug;
use std::panic::Location;

pub trait ResultExt<T> {
    /// Like [`Result::ok`], and logs the error at debug level with `subject` and the caller's location.
    fn ok_or_log(self, subject: impl Debug) -> Option<T>;
}

impl<T, E: Debug> ResultExt<T> for Result<T, E> {
    #[track_caller]
    fn ok_or_log(self, subject: impl Debug) -> Option<T> {
        let location = Location::caller();
        self.inspect_err(|error| tracing::debug!(?subject, ?error, %location, "recovered from an error")).ok()
    }
}
