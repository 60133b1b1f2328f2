//! The complete contents of an archive, for deciding whether it holds anything unique.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use super::archive::{Archive, ArchiveFormat, Members};
use super::companions::{Companion, CompanionSource, resolve_companions};
use super::format::Format;
use super::limits;
use super::references::{Reference, extract_material_references, extract_model_references, is_material_library};
use crate::mesh::cause::Cause;
use crate::mesh::geometry::Hash;

pub use super::archive::MemberInfo;

/// Lists the members of the archive at `path` other than system metadata, without decompressing them.
pub fn list_archive(path: &Path) -> Result<Vec<MemberInfo>, Cause> {
    Archive::open(path)?.list_members()
}

/// The hashes and references of all members of an archive.
#[derive(Default)]
pub struct ArchiveContents {
    /// The name and hash of each member. A nested archive counts as one member.
    pub members: Vec<(String, Hash)>,
    /// Every file, also those in nested archives, by its lowercase path.
    files: HashMap<String, FileSummary>,
}

struct FileSummary {
    /// Normalised, in its stored letter case.
    path: String,
    hash: Hash,
    references: Vec<Reference>,
}

impl ArchiveContents {
    /// Decompresses the whole archive at `path`. Fails unless every listed member was read.
    pub fn read(path: &Path) -> Result<Self, Cause> {
        let archive = Archive::open(path)?;
        let mut contents = Self::default();
        contents.members = contents.add_members(&archive, "", 1)?;
        // The decoders address members by name, so they pass over one of two with the same name.
        if contents.members.len() != archive.list_members()?.len() {
            return Err(Cause::Unsupported("members whose names are duplicated or cannot be decoded".into()));
        }
        Ok(contents)
    }

    fn add_members(&mut self, archive: &Archive, prefix: &str, depth: usize) -> Result<Vec<(String, Hash)>, Cause> {
        let mut members = Vec::new();
        archive.for_each_member(Members::All, &mut |_| true, &mut |name, bytes| {
            let path = format!("{prefix}{name}");
            members.push(bytes.map(|bytes| (name.to_owned(), self.add_file(archive, &path, bytes, depth))));
            true
        })?;
        members.into_iter().collect()
    }

    fn add_file(&mut self, archive: &Archive, path: &str, bytes: Vec<u8>, depth: usize) -> Hash {
        let hash = blake3::hash(&bytes).into();
        let references = match Format::of(path.as_ref()) {
            Some(format) => extract_model_references(format, &bytes),
            None if is_material_library(path.as_ref()) => extract_material_references(&bytes),
            None => Vec::new(),
        };
        let normalized = normalize_path(path.as_ref());
        self.files.insert(normalized.to_lowercase(), FileSummary { path: normalized, hash, references });
        if let Some(format) = ArchiveFormat::from_path(path.as_ref())
            && depth < limits::ARCHIVE_NESTING
            && let Err(cause) = self.add_members(&archive.open_nested(format, bytes), &format!("{path}/"), depth + 1)
        {
            tracing::debug!(path, %cause, "cannot read the nested archive");
        }
        hash
    }

    /// The companions of the model `member`, each with its hash if it is present. `None` if there is no
    /// such member.
    pub fn find_companions(&self, member: &str) -> Option<Vec<(Companion, Option<Hash>)>> {
        let member = Path::new(member);
        let references = self.files.get(&normalize_path(member).to_lowercase())?.references.clone();
        let source = MemberSource { contents: self, directory: member.parent()? };
        let add_hash = |companion: Companion| {
            let hash = companion.path.as_ref().and_then(|path| source.get_file(path)).map(|file| file.hash);
            (companion, hash)
        };
        Some(resolve_companions(member, references, &source).into_iter().map(add_hash).collect())
    }
}

/// `path` without `.` and `..` components.
fn normalize_path(path: &Path) -> String {
    let mut names = Vec::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => names.push(name.to_string_lossy()),
            Component::ParentDir => names.truncate(names.len().saturating_sub(1)),
            Component::CurDir | Component::RootDir | Component::Prefix(_) => {}
        }
    }
    names.join("/")
}

struct MemberSource<'a> {
    contents: &'a ArchiveContents,
    directory: &'a Path,
}

impl MemberSource<'_> {
    fn get_file(&self, path: &Path) -> Option<&FileSummary> {
        self.contents.files.get(&normalize_path(&self.directory.join(path)).to_lowercase())
    }
}

impl CompanionSource for MemberSource<'_> {
    fn find_file(&self, path: &Path) -> Option<PathBuf> {
        let file = self.get_file(path)?;
        if file.path == normalize_path(&self.directory.join(path)) {
            return Some(path.into());
        }
        let archive_root: PathBuf = self.directory.components().map(|_| Component::ParentDir).collect();
        Some(archive_root.join(&file.path))
    }

    fn read_material_references(&self, path: &Path) -> Vec<Reference> {
        self.get_file(path).map_or_default(|file| file.references.clone())
    }
}
