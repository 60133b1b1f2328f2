//! Resolves a model's references to its companion files: buffers, material libraries and textures.
//!
//! Exporters write stale absolute paths and the wrong letter case, and importers compensate. A reference
//! therefore resolves to the first existing one of several candidates, as it would in an importer.

use std::collections::{HashMap, HashSet, VecDeque};
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};

use bstr::ByteSlice;

use super::references::{Reference, Role, extract_material_references};

/// Material libraries larger than this many bytes are not searched for textures.
const MAX_MATERIAL_LIBRARY_BYTES: u64 = 64 << 20;

/// One resolved reference. Relative paths start at the directory of the model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Companion {
    pub role: Role,
    /// The file that the reference resolves to, unless it is missing.
    pub path: Option<PathBuf>,
    /// The candidates that were tried first. An absolute one is never accessed, since it could name a
    /// network share.
    pub skipped_candidates: Vec<PathBuf>,
    /// Whether `path` differs in letter case from the candidate that led to it.
    pub has_other_case: bool,
}

/// The files around a model, by their paths relative to its directory.
pub trait CompanionSource {
    /// The actual path of the regular file that `path` names in any letter case.
    fn find_file(&self, path: &Path) -> Option<PathBuf>;

    /// The references of the material library at `path`.
    fn read_material_references(&self, path: &Path) -> Vec<Reference>;
}

/// Resolves the `references` of the model `model_path`, and those of its material libraries.
pub fn resolve_companions(
    model_path: &Path,
    references: Vec<Reference>,
    source: &impl CompanionSource,
) -> Vec<Companion> {
    let mut pending: VecDeque<_> = references.into_iter().map(|reference| (PathBuf::new(), reference)).collect();
    let mut visited = HashSet::new();
    let mut companions = Vec::new();
    while let Some((base_directory, reference)) = pending.pop_front() {
        if !visited.insert((base_directory.clone(), reference.path.clone())) {
            continue;
        }
        let mut companion =
            Companion { role: reference.role, path: None, skipped_candidates: Vec::new(), has_other_case: false };
        for candidate in list_candidates(model_path, &base_directory, &reference) {
            if candidate.is_relative() {
                companion.path = source.find_file(&candidate);
            }
            if let Some(path) = &companion.path {
                companion.has_other_case = *path != candidate;
                break;
            } else if !companion.skipped_candidates.contains(&candidate) {
                companion.skipped_candidates.push(candidate);
            }
        }
        if let (Role::MaterialLibrary, Some(path)) = (companion.role, &companion.path) {
            let library_directory = path.parent().unwrap_or(Path::new(""));
            let textures = source.read_material_references(path);
            pending.extend(textures.into_iter().map(|texture| (library_directory.to_owned(), texture)));
        }
        companions.push(companion);
    }
    companions
}

/// The paths that `reference` may stand for, in the order that they are tried.
fn list_candidates(model_path: &Path, base_directory: &Path, reference: &Reference) -> Vec<PathBuf> {
    let written = reference.path.to_path_lossy();
    let mut candidates = Vec::new();
    if written.is_absolute() {
        candidates.push(written.to_path_buf());
    } else if !reference.path.is_empty() && !reference.path.starts_with(b"/") && !reference.path.contains(&b':') {
        candidates.push(base_directory.join(&written));
        candidates.push(written.to_path_buf());
    }
    let file_name = written.file_name().filter(|name| !name.as_encoded_bytes().contains(&b':'));
    match reference.role {
        Role::Geometry => {}
        Role::MaterialLibrary => {
            candidates.extend(file_name.map(PathBuf::from));
            candidates.extend(model_path.file_name().map(|name| Path::new(name).with_extension("mtl")));
        }
        Role::Texture => {
            for directory in ["", "textures", "../textures"] {
                candidates.extend(file_name.map(|name| base_directory.join(directory).join(name)));
            }
        }
    }
    let remove_current_directory =
        |path: PathBuf| path.components().filter(|part| *part != Component::CurDir).collect();
    candidates.into_iter().map(remove_current_directory).collect()
}

/// The entries of a directory by their lowercase names.
type Listing = HashMap<String, OsString>;

/// Caches directory listings for case-insensitive lookups. Use one for a single scan.
#[derive(Default)]
pub struct DirectoryListings(Mutex<HashMap<PathBuf, Arc<Listing>>>);

impl DirectoryListings {
    /// Resolves the `references` of the model file `model_path` on disk.
    pub fn find_companions(&self, model_path: &Path, references: Vec<Reference>) -> Vec<Companion> {
        let source = DiskSource { directory: model_path.parent().unwrap_or(Path::new("")), listings: self };
        resolve_companions(model_path, references, &source)
    }

    fn get_listing(&self, directory: &Path) -> Arc<Listing> {
        let lock = || self.0.lock().expect("no code panics under this lock");
        if let Some(listing) = lock().get(directory) {
            return listing.clone();
        }
        let entries = std::fs::read_dir(directory).into_iter().flatten().flatten();
        let names = entries.map(|entry| (entry.file_name().to_string_lossy().to_lowercase(), entry.file_name()));
        let listing = Arc::new(names.collect::<Listing>());
        lock().insert(directory.to_owned(), listing.clone());
        listing
    }
}

/// The files on disk around a model in `directory`.
struct DiskSource<'a> {
    directory: &'a Path,
    listings: &'a DirectoryListings,
}

impl CompanionSource for DiskSource<'_> {
    fn find_file(&self, path: &Path) -> Option<PathBuf> {
        if self.directory.join(path).is_file() {
            return Some(path.to_owned());
        }
        let mut actual_path = PathBuf::new();
        for component in path.components() {
            match component {
                Component::Normal(name) => {
                    let listing = self.listings.get_listing(&self.directory.join(&actual_path));
                    actual_path.push(listing.get(&name.to_string_lossy().to_lowercase())?);
                }
                other => actual_path.push(other),
            }
        }
        self.directory.join(&actual_path).is_file().then_some(actual_path)
    }

    fn read_material_references(&self, path: &Path) -> Vec<Reference> {
        let path = self.directory.join(path);
        // A pseudo-file reports a size of zero, and reading it may block.
        let size = path.metadata().map_or(0, |metadata| metadata.len());
        if size == 0 || size > MAX_MATERIAL_LIBRARY_BYTES {
            return Vec::new();
        }
        match std::fs::read(&path) {
            Ok(bytes) => extract_material_references(&bytes),
            Err(error) => {
                tracing::debug!(?path, %error, "cannot read the material library");
                Vec::new()
            }
        }
    }
}
