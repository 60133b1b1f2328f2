//! Escaping of users' text for terminals and labels.

use std::ffi::OsStr;

/// `text` with its control characters escaped, so that a terminal does not interpret them.
pub fn printable(text: impl AsRef<OsStr>) -> String {
    let mut result = String::new();
    for character in text.as_ref().to_string_lossy().chars() {
        if character.is_control() {
            result.extend(character.escape_default());
        } else {
            result.push(character);
        }
    }
    result
}
