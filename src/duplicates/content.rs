//! Reads the present content of files, with their companions. Results are cached by file stamp.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::mesh::io::archive_contents::ArchiveContents;
use crate::mesh::io::companions::{Companion, DirectoryListings};
use crate::mesh::io::references::{Reference, Role};
use crate::mesh::{Cause, FileStamp, Hash, ModelFile};

/// A file on disk, with the stamp that it had before it was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct StampedFile {
    pub path: PathBuf,
    pub stamp: FileStamp,
}

impl StampedFile {
    pub fn is_unchanged(&self) -> bool {
        FileStamp::read(&self.path).is_ok_and(|stamp| stamp == self.stamp)
    }
}

/// What one reference of a model resolves to.
#[derive(Clone, Debug)]
pub(super) struct CompanionContent {
    pub role: Role,
    /// `None` if it is missing.
    pub hash: Option<Hash>,
    /// `None` if it is missing, or is a member of an archive.
    pub file: Option<StampedFile>,
    /// How it was found. An importer without the same fallbacks finds only an exact match.
    resolution: [u8; 2],
}

impl CompanionContent {
    fn new(companion: &Companion, hash: Option<Hash>, file: Option<StampedFile>) -> Self {
        let resolution = match hash {
            Some(_) => [companion.skipped_candidates.len() as u8, companion.has_other_case.into()],
            None => [0, 0],
        };
        Self { role: companion.role, hash, file, resolution }
    }
}

/// The digest of the `companions` of a model, in the order of its references.
pub(super) fn compute_companion_digest(companions: &[CompanionContent]) -> Hash {
    let mut hasher = blake3::Hasher::new();
    for companion in companions {
        hasher.update(&companion.hash.unwrap_or_default()).update(&companion.resolution);
    }
    hasher.finalize().into()
}

/// A file as it is now.
#[derive(Clone, Debug)]
pub(super) struct FileContent {
    pub file: StampedFile,
    pub hash: Hash,
    pub companions: Vec<CompanionContent>,
}

/// The last value that was read from each path.
struct StampedCache<T>(Mutex<HashMap<PathBuf, (FileStamp, T)>>);

impl<T> Default for StampedCache<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> StampedCache<T> {
    fn get_or_read(
        &self,
        path: &Path,
        read: impl FnOnce(&Path) -> Result<T, Cause>,
    ) -> Result<(StampedFile, T), Cause> {
        let lock = || self.0.lock().expect("no code panics under this lock");
        let file = StampedFile { path: path.into(), stamp: FileStamp::read(path)? };
        if let Some((_, value)) = lock().get(path).filter(|(stamp, _)| *stamp == file.stamp) {
            return Ok((file, value.clone()));
        }
        let value = read(path)?;
        lock().insert(path.into(), (file.stamp, value.clone()));
        Ok((file, value))
    }
}

#[derive(Default)]
pub(super) struct ContentReader {
    files: StampedCache<(Hash, Vec<Reference>)>,
    archives: StampedCache<Arc<ArchiveContents>>,
}

impl ContentReader {
    /// Hashes any regular file.
    pub fn hash_file(&self, path: &Path) -> Result<(StampedFile, Hash), Cause> {
        let (file, (hash, _)) = self.files.get_or_read(path, ModelFile::read_hash_and_references)?;
        Ok((file, hash))
    }

    /// Hashes the model file or archive at `path`, and its companions on disk.
    pub fn read_file(&self, path: &Path, listings: &DirectoryListings) -> Result<FileContent, Cause> {
        let (file, (hash, references)) = self.files.get_or_read(path, ModelFile::read_hash_and_references)?;
        let mut companions = Vec::new();
        for companion in listings.find_companions(path, references) {
            let hashed = companion
                .path
                .as_ref()
                .map(|relative_path| self.hash_file(&path.with_file_name(relative_path)))
                .transpose()?;
            let (file, hash) = hashed.unzip();
            companions.push(CompanionContent::new(&companion, hash, file));
        }
        Ok(FileContent { file, hash, companions })
    }

    pub fn read_archive(&self, path: &Path) -> Result<Arc<ArchiveContents>, Cause> {
        Ok(self.archives.get_or_read(path, |path| ArchiveContents::read(path).map(Arc::new))?.1)
    }

    /// The companions of the model `member` of the archive at `path`.
    pub fn read_member_companions(&self, path: &Path, member: &str) -> Result<Vec<CompanionContent>, Cause> {
        let companions =
            self.read_archive(path)?.find_companions(member).ok_or_else(|| Cause::Absent(member.into()))?;
        Ok(companions.iter().map(|(companion, hash)| CompanionContent::new(companion, *hash, None)).collect())
    }
}
