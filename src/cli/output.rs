//! Results on standard output, and messages and the log on standard error.

use std::fmt::Display;
use std::io::Write;

use anyhow::Result;
use serde::Serialize;

/// Standard output, as text or as JSON lines.
pub struct Output {
    pub is_json: bool,
}

impl Output {
    /// Prints `line` in either mode.
    pub fn print_line(&self, line: impl Display) -> Result<()> {
        Ok(writeln!(std::io::stdout().lock(), "{line}")?)
    }

    /// Prints `line` only in text mode.
    pub fn print_heading(&self, line: impl Display) -> Result<()> {
        if self.is_json { Ok(()) } else { self.print_line(line) }
    }

    /// Prints one result, as `json` or as `text`.
    pub fn print_result(&self, json: &impl Serialize, text: impl Display) -> Result<()> {
        if self.is_json { self.print_line(serde_json::to_string(json)?) } else { self.print_line(text) }
    }
}

/// Prints a line on standard error.
pub fn print_message(text: impl Display) {
    // The log goes to the same stream, so a failure cannot be reported.
    _ = writeln!(std::io::stderr(), "{text}");
}

/// Sends this crate's log to standard error, from the level in `SHAPEKIN_LOG` up. The default is `info`.
pub fn install_logger() {
    use tracing_subscriber::prelude::*;
    let level = std::env::var("SHAPEKIN_LOG").ok().and_then(|level| level.parse().ok()).unwrap_or(tracing::Level::INFO);
    let layer = tracing_subscriber::fmt::layer()
        .without_time()
        .with_level(false)
        .with_target(false)
        .with_writer(std::io::stderr);
    let filter = tracing_subscriber::filter::Targets::new().with_target("shapekin", level);
    tracing_subscriber::registry().with(layer).with(filter).init();
}
