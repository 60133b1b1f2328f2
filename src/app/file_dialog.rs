//! Paths from the user: the system's dialog, and typed text.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bstr::ByteVec;

use crate::mesh::ModelFile;

/// Without a desktop portal, the dialog returns within this time as if it had been cancelled.
const MIN_DIALOG_DURATION: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PathKind {
    ModelFile,
    Directory,
}

#[derive(Debug, thiserror::Error)]
#[error("This desktop offers no file dialog. Type or paste the path instead, or drop the file on the window.")]
pub struct NoFileDialog;

/// Shows the system's dialog, and blocks until it is closed. `None` means that the user cancelled it.
pub fn pick_path(kind: PathKind) -> Result<Option<PathBuf>, NoFileDialog> {
    let start = Instant::now();
    let path = match kind {
        PathKind::Directory => rfd::FileDialog::new().pick_folder(),
        PathKind::ModelFile => {
            let extensions: Vec<String> =
                ModelFile::extensions().flat_map(|extension| [extension.into(), extension.to_uppercase()]).collect();
            rfd::FileDialog::new().add_filter("3D models", &extensions).pick_file()
        }
    };
    if path.is_none() && start.elapsed() < MIN_DIALOG_DURATION { Err(NoFileDialog) } else { Ok(path) }
}

/// The path of a `file:` URI (RFC 8089). One with a host becomes a UNC path.
fn parse_file_uri(text: &str) -> Option<PathBuf> {
    let (_, location) = text.split_at_checked(5).filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file:"))?;
    let path = match location.strip_prefix("///").or_else(|| location.strip_prefix("//localhost/")) {
        Some(path) if cfg!(windows) => path.to_owned(),
        Some(path) => format!("/{path}"),
        None => location.to_owned(),
    };
    Some(percent_encoding::percent_decode_str(&path).collect::<Vec<u8>>().into_path_buf_lossy())
}

/// A path as users type or paste it: perhaps quoted, as a `file:` URI, or below `~`.
pub fn parse_typed_path(text: &str) -> PathBuf {
    let text = text.trim().trim_matches(['"', '\'']);
    let expand_home = || Some(dirs::home_dir()?.join(Path::new(text).strip_prefix("~").ok()?));
    parse_file_uri(text).or_else(expand_home).unwrap_or_else(|| text.into())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn quotes_and_file_uris_are_decoded() {
        for text in [" '/m/é 1.stl' ", "file:///m/%C3%A9%201.stl", "FILE://localhost/m/é 1.stl", "file:/m/é%201.stl"]
        {
            assert_eq!(parse_typed_path(text), Path::new("/m/é 1.stl"), "{text}");
        }
        assert_eq!(parse_typed_path("/m/100%25.stl"), Path::new("/m/100%25.stl"));
    }
}
