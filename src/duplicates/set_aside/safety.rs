//! Verifies on the disk that everything in one file has a copy that stays.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use file_id::FileId;

use super::manifest::find_set_aside_directory;
use super::request::SetAside;
use crate::duplicates::content::{CompanionContent, ContentReader, FileContent, StampedFile, compute_companion_digest};
use crate::duplicates::counterparts::CounterpartLocator;
use crate::duplicates::dependents::{Dependents, check_not_in_backup};
use crate::duplicates::group::{Kind, Member};
use crate::duplicates::obstacle::Obstacle;
use crate::duplicates::similar::is_project;
use crate::library::Library;
use crate::library::catalog::shapes;
use crate::logging::ResultExt;
use crate::mesh::io::companions::DirectoryListings;
use crate::mesh::io::paths::canonicalize;
use crate::mesh::io::references::Role;
use crate::mesh::{Format, Hash, ModelFile, Source};

/// The proof that one file can be set aside.
pub(super) struct Proof {
    pub content: FileContent,
    /// As in [`PlannedMove::kept`](super::plan::PlannedMove::kept).
    pub kept: Source,
    pub kind: Kind,
    /// Why it was not preselected.
    pub warning: Option<Obstacle>,
    /// The files that must stay, and stay unchanged.
    pub kept_files: Vec<StampedFile>,
}

pub(super) struct SafetyChecker<'a> {
    pub library: &'a Library,
    pub reader: &'a ContentReader,
    pub listings: &'a DirectoryListings,
    pub dependents: &'a Dependents,
    /// The files that are to be set aside.
    pub leaving: &'a HashSet<FileId>,
}

impl SafetyChecker<'_> {
    pub fn check_request(&self, request: &SetAside) -> Result<Proof, Obstacle> {
        let pairs = request.pairs.iter().filter(|(_, copy)| copy.obstacle != Some(Obstacle::Variant));
        let (_, first_copy) = pairs.clone().next().ok_or(Obstacle::Variant)?;
        if first_copy.model.offline {
            return Err(Obstacle::Offline);
        }
        let content = self.reader.read_file(&request.path, self.listings).map_err(Obstacle::from_cause)?;
        if content.hash != first_copy.file_hash {
            return Err(Obstacle::Changed);
        }
        // A less alike model is relied on only if the user has selected the more alike ones too.
        let pairs: Vec<&(Member, Member)> = pairs.filter(|(kept, _)| !self.is_leaving(kept.get_path())).collect();
        let (kept, copy) = pairs.first().ok_or(Obstacle::LastCopy)?;
        let (kept, kept_files) = if ModelFile::is_archive(&request.path) {
            let kept_files = self.check_archive(&content, &pairs)?;
            let contains_all = |ancestor: &&Path| kept_files.iter().all(|file| file.path.starts_with(ancestor));
            (kept.get_path().ancestors().find(contains_all).unwrap_or(kept.get_path()).into(), kept_files)
        } else {
            (kept.model.source.clone(), self.check_model(&content, kept, copy)?)
        };
        Ok(Proof {
            content,
            kept,
            kind: copy.get_kind(),
            warning: copy.obstacle.clone().filter(Obstacle::is_overridable),
            kept_files,
        })
    }

    fn is_leaving(&self, path: &Path) -> bool {
        file_id::get_file_id(path).is_ok_and(|id| self.leaving.contains(&id))
    }

    /// Reads the file of `kept`. Fails if it has changed, or `copy` must stay regardless.
    fn read_kept_file(&self, kept: &Member, copy: &Member) -> Result<FileContent, Obstacle> {
        self.dependents.check_pair(kept, copy)?;
        let to_changed = || Obstacle::KeptChanged(kept.get_path().into());
        let content = self.reader.read_file(kept.get_path(), self.listings).map_err(|_| to_changed())?;
        if content.hash != kept.file_hash {
            return Err(to_changed());
        }
        for file in list_files(&content) {
            check_not_in_backup(&canonicalize(&file.path).map_err(|_| to_changed())?)?;
        }
        Ok(content)
    }

    fn check_model(&self, content: &FileContent, kept: &Member, copy: &Member) -> Result<Vec<StampedFile>, Obstacle> {
        let kept_content = self.read_kept_file(kept, copy)?;
        let kept_companions = match &kept.model.source.member {
            Some(member) if !content.companions.is_empty() => {
                self.reader.read_member_companions(kept.get_path(), member).map_err(Obstacle::from_cause)?
            }
            _ => kept_content.companions.clone(),
        };
        if !copy.identical {
            if is_project(copy) {
                return Err(Obstacle::Project);
            } else if !self.has_indexed_geometry(copy, content) {
                return Err(Obstacle::Changed);
            } else if !self.has_indexed_geometry(kept, &kept_content) {
                return Err(Obstacle::KeptChanged(kept.get_path().into()));
            }
        }
        // The buffers of a glTF file that is not identical hold the geometry that the user chose to give up.
        let may_differ = |companion: &CompanionContent| !copy.identical && is_buffer(copy, companion);
        let kept_hashes: HashSet<Hash> = kept_companions.iter().filter_map(|companion| companion.hash).collect();
        for companion in content.companions.iter().filter(|companion| !may_differ(companion)) {
            if let (Some(hash), Some(file)) = (companion.hash, &companion.file)
                && !kept_hashes.contains(&hash)
            {
                return Err(Obstacle::UniqueCompanion(file.path.clone()));
            }
        }
        if copy.identical && compute_companion_digest(&content.companions) != compute_companion_digest(&kept_companions)
        {
            return Err(Obstacle::DifferentCompanions);
        }
        Ok(list_files(&kept_content).cloned().collect())
    }

    /// Whether the buffers of `member`, if it has any, still give the shape that was compared.
    fn has_indexed_geometry(&self, member: &Member, content: &FileContent) -> bool {
        if !content.companions.iter().any(|companion| is_buffer(member, companion)) {
            return true;
        }
        let expected_hash =
            self.library.get_catalog().read(|connection| shapes::get_hash(connection, member.model.shape));
        member.model.mesh().is_ok_and(|mesh| expected_hash.is_ok_and(|hash| hash == Some(mesh.hash())))
    }

    /// Every member of the archive, models or not, must have a copy in or near the kept files.
    fn check_archive(&self, content: &FileContent, pairs: &[&(Member, Member)]) -> Result<Vec<StampedFile>, Obstacle> {
        let mut kept_contents = BTreeMap::<&Path, FileContent>::new();
        for (kept, copy) in pairs {
            if !kept_contents.contains_key(kept.get_path()) {
                kept_contents.insert(kept.get_path(), self.read_kept_file(kept, copy)?);
            }
        }
        let mut kept_files: Vec<StampedFile> = kept_contents.values().flat_map(list_files).cloned().collect();
        let mut kept_hashes = HashSet::new();
        for kept in kept_contents.values() {
            kept_hashes.insert(kept.hash);
            kept_hashes.extend(kept.companions.iter().filter_map(|companion| companion.hash));
        }
        if kept_hashes.contains(&content.hash) {
            return Ok(kept_files);
        }
        for path in kept_contents.keys().filter(|path| ModelFile::is_archive(path)) {
            let archive = self.reader.read_archive(path).map_err(|_| Obstacle::KeptChanged(path.into()))?;
            kept_hashes.extend(archive.members.iter().map(|(_, hash)| *hash));
        }
        let on_disk = pairs.iter().filter(|(kept, _)| kept.model.source.member.is_none());
        let locator = CounterpartLocator::new(on_disk.map(|(kept, copy)| (copy.model.source.file(), kept.get_path())));
        for (name, hash) in &self.reader.read_archive(&content.file.path).map_err(Obstacle::from_cause)?.members {
            if !kept_hashes.contains(hash) {
                let counterpart = self.find_counterpart(locator.list_candidates(name.as_ref()), hash);
                kept_files.push(counterpart.ok_or_else(|| Obstacle::UniqueMember(name.clone()))?);
            }
        }
        Ok(kept_files)
    }

    /// The first of `candidates` that has `expected_hash` and stays.
    fn find_counterpart(&self, candidates: Vec<PathBuf>, expected_hash: &Hash) -> Option<StampedFile> {
        candidates.iter().filter_map(|path| canonicalize(path).ok()).find_map(|path| {
            let stays = find_set_aside_directory(&path).is_none() && !self.is_leaving(&path);
            let (file, hash) = self.reader.hash_file(&path).ok_or_log(&path)?;
            (stays && hash == *expected_hash).then_some(file)
        })
    }
}

fn is_buffer(member: &Member, companion: &CompanionContent) -> bool {
    companion.role == Role::Geometry && Format::of(member.get_path()) == Some(Format::Gltf)
}

/// The file of `content`, and its companions on disk.
pub(super) fn list_files(content: &FileContent) -> impl Iterator<Item = &StampedFile> {
    std::iter::once(&content.file).chain(content.companions.iter().filter_map(|companion| companion.file.as_ref()))
}
