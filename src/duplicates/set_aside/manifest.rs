//! The manifest of a set-aside directory, from which its files can be restored without the library.
//!
//! Each line is a JSON object with `batch`, `time`, `from` and `to`. Both paths are relative to the parent of the
//! set-aside directory, so the manifest stays valid when that is moved.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::library::catalog::journal::JournalEntry;
use crate::library::catalog::{decode_path, encode_path};
use crate::logging::ResultExt;
use crate::mesh::SET_ASIDE_DIRECTORY;

pub const MANIFEST_NAME: &str = "shapekin-manifest.jsonl";
pub const TEMPORARY_NAME: &str = "shapekin-manifest.tmp";

/// A relative path: text, or its bytes if it is not UTF-8.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum EncodedPath {
    Text(String),
    Bytes(Vec<u8>),
}

impl EncodedPath {
    fn encode(path: &Path, base: &Path) -> Self {
        let bytes = encode_path(path.strip_prefix(base).unwrap_or(path));
        String::from_utf8(bytes).map_or_else(|error| Self::Bytes(error.into_bytes()), Self::Text)
    }

    /// `None` unless the path stays below `base`. A manifest may have come with a download.
    fn decode(&self, base: &Path) -> Option<PathBuf> {
        let path = decode_path(match self {
            Self::Text(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
        });
        let is_below = !path.is_empty() && path.components().all(|component| matches!(component, Component::Normal(_)));
        is_below.then(|| base.join(path))
    }
}

#[derive(Serialize, Deserialize)]
struct Line {
    batch: u32,
    time: Option<i64>,
    from: EncodedPath,
    to: EncodedPath,
}

/// The set-aside directory that contains `target`.
pub fn find_set_aside_directory(target: &Path) -> Option<&Path> {
    target.ancestors().skip(1).find(|ancestor| ancestor.ends_with(SET_ASIDE_DIRECTORY))
}

/// The entries of the manifest in the set-aside `directory`. Invalid lines are skipped.
pub fn read_manifest(directory: &Path) -> Vec<JournalEntry> {
    let path = directory.join(MANIFEST_NAME);
    if !path.is_file() {
        return Vec::new();
    }
    let bytes = fs::read(&path)
        .inspect_err(|error| tracing::warn!(?path, %error, "cannot read the manifest"))
        .unwrap_or_default();
    let base = directory.parent().unwrap_or(directory);
    let parse_line = |line: &[u8]| {
        let Line { batch, time, from, to } = serde_json::from_slice(line).ok_or_log(&path)?;
        let target = to.decode(base).filter(|target| find_set_aside_directory(target) == Some(directory))?;
        Some(JournalEntry { batch: batch.into(), time, source: from.decode(base)?, target, undo_failed: false })
    };
    bytes.trim_start_with(|character| character == '\u{feff}').lines().filter_map(parse_line).collect()
}

/// Atomically replaces the manifest in the set-aside `directory` with `entries`, or deletes it if there are none.
pub fn write_manifest(directory: &Path, entries: &[&JournalEntry]) -> io::Result<()> {
    let (path, temporary_path) = (directory.join(MANIFEST_NAME), directory.join(TEMPORARY_NAME));
    remove_if_present(&temporary_path)?;
    if entries.is_empty() {
        return remove_if_present(&path);
    }
    let base = directory.parent().unwrap_or(directory);
    let mut text = Vec::new();
    for entry in entries {
        let (from, to) = (EncodedPath::encode(&entry.source, base), EncodedPath::encode(&entry.target, base));
        serde_json::to_writer(
            &mut text,
            &Line { batch: entry.batch.try_into().unwrap_or(u32::MAX), time: entry.time, from, to },
        )?;
        text.push(b'\n');
    }
    fs::create_dir_all(directory)?;
    let mut file = File::create_new(&temporary_path)?;
    file.write_all(&text)?;
    file.sync_all()?;
    fs::rename(temporary_path, path)
}

fn remove_if_present(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result,
    }
}
