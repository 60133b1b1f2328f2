//! Canonical paths that can be compared with each other.

use std::io;
use std::path::{Path, PathBuf};

/// The canonical form of `path`. On Windows it has the prefix `\\?\` only if it would otherwise name another file.
///
/// dunce also keeps the prefix on a path longer than `MAX_PATH`, which then does not start with the canonical path
/// of its own directory. The standard library adds the prefix wherever the system needs it.
pub fn canonicalize(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    let canonical = dunce::canonicalize(path)?;
    let is_unambiguous = |plain: &PathBuf| std::path::absolute(plain).is_ok_and(|absolute| absolute == *plain);
    let plain = canonical.to_str().and_then(|text| text.strip_prefix(r"\\?\")).map(PathBuf::from);
    Ok(plain.filter(is_unambiguous).unwrap_or(canonical))
}
