//! Decides, before the user confirms, which files will move, with which companions, and which are refused.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::request::SetAside;
use super::safety::{Proof, SafetyChecker, list_files};
use crate::duplicates::content::{ContentReader, StampedFile};
use crate::duplicates::dependents::Dependents;
use crate::duplicates::group::Kind;
use crate::duplicates::obstacle::Obstacle;
use crate::jobs::Job;
use crate::library::file_system::{MountId, is_writable};
use crate::library::{Folder, Library, Result};
use crate::mesh::io::companions::DirectoryListings;
use crate::mesh::io::paths::canonicalize;
use crate::mesh::{Format, ModelFile, SET_ASIDE_DIRECTORY, Source, printable};

/// A file that has been verified and will be set aside.
#[derive(Clone, Debug)]
pub struct PlannedMove {
    /// The model file or archive.
    pub path: PathBuf,
    /// Its companions that move too. One that several planned files share is listed with each.
    pub companions: Vec<PathBuf>,
    /// The model that stays in its stead. For an archive, the file or directory that has all of its content.
    pub kept: Source,
    /// How alike it and the kept model are.
    pub kind: Kind,
    /// Why it was not preselected, if the user has overridden that.
    pub warning: Option<Obstacle>,
    /// The size of the file without its companions.
    pub bytes: u64,
    /// The file and its companions as they were verified.
    pub(super) own_files: Vec<StampedFile>,
    /// The files that it relies on, as they were verified.
    pub(super) kept_files: Vec<StampedFile>,
}

/// A selected file that must stay.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    /// The file.
    pub path: PathBuf,
    /// The reason.
    pub obstacle: Obstacle,
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: stays, because {}.", printable(&self.path), self.obstacle)
    }
}

/// What setting some files aside would do. Show it to the user, and then pass it to [`execute_plan`](crate::duplicates::execute_plan).
#[derive(Clone)]
pub struct Plan {
    /// The files that will move, ordered by path.
    pub moves: Vec<PlannedMove>,
    /// The files that will stay, ordered by path.
    pub refusals: Vec<Refusal>,
    /// The requests of `moves`.
    pub(super) requests: Vec<SetAside>,
    pub(super) reader: Arc<ContentReader>,
}

impl Plan {
    /// The distinct companions that will move.
    pub fn list_companions(&self) -> BTreeSet<&Path> {
        self.moves.iter().flat_map(|planned| &planned.companions).map(PathBuf::as_path).collect()
    }
}

/// Verifies `files` against the disk. Nothing is changed.
///
/// # Errors
/// Fails if the library is read-only or cannot be read, or `job` is cancelled.
pub fn plan_set_aside(library: &Library, files: &[SetAside], job: &Job) -> Result<Plan> {
    build_plan(library, files, Arc::default(), job)
}

/// Like [`plan_set_aside`]. `reader` has the hashes of an earlier plan.
pub(super) fn build_plan(library: &Library, files: &[SetAside], reader: Arc<ContentReader>, job: &Job) -> Result<Plan> {
    library.get_catalog().check_writable()?;
    let mut requests: BTreeMap<&Path, &SetAside> = files.iter().map(|file| (file.path.as_path(), file)).collect();
    let listings = Arc::new(DirectoryListings::default());
    let companion_paths = read_files_in_parallel(files, &reader, &listings, job)?;
    let mut dependents = Dependents::survey(library, job)?;
    let is_assembly_part = |path: &&Path| matches!(Format::of(path), Some(Format::Collada | Format::Step));
    let referable_models = requests.keys().copied().filter(is_assembly_part);
    dependents.find_users(library, companion_paths.iter().map(PathBuf::as_path).chain(referable_models), job)?;

    // A refused file stays, and so can be the kept copy of another. Repeat until no more are refused.
    let folders = library.folders()?;
    let mut refusals = Vec::new();
    let proofs = loop {
        let leaving = requests.keys().filter_map(|path| file_id::get_file_id(path).ok()).collect();
        let checker =
            SafetyChecker { library, reader: &reader, listings: &listings, dependents: &dependents, leaving: &leaving };
        let mut proofs = BTreeMap::new();
        let mut refused = Vec::new();
        for (&path, request) in &requests {
            job.check()?;
            match checker.check_request(request).and_then(|proof| find_base_directory(path, &folders).map(|_| proof)) {
                Ok(proof) => drop(proofs.insert(path, proof)),
                Err(obstacle) => refused.push(Refusal { path: path.into(), obstacle }),
            }
        }
        if refused.is_empty() {
            break proofs;
        } else if refused.iter().any(|refusal| refusal.obstacle != Obstacle::LastCopy) {
            refused.retain(|refusal| refusal.obstacle != Obstacle::LastCopy);
        }
        refusals.extend(remove_refused_requests(&mut requests, refused));
    };
    refusals.sort_by(|a, b| a.path.cmp(&b.path));
    let moves = plan_companions(proofs, &dependents, &folders);
    Ok(Plan { moves, refusals, requests: requests.into_values().cloned().collect(), reader })
}

/// Fills the cache of `reader` with `files` and their kept copies. Returns the companions of `files`.
fn read_files_in_parallel(
    files: &[SetAside],
    reader: &Arc<ContentReader>,
    listings: &Arc<DirectoryListings>,
    job: &Job,
) -> Result<Vec<PathBuf>> {
    #[derive(Clone, Copy, Default)]
    struct Needs {
        companions: bool,
        members: bool,
    }
    let mut needs = BTreeMap::<PathBuf, Needs>::new();
    for (kept, copy) in
        files.iter().flat_map(|file| &file.pairs).filter(|(kept, copy)| !kept.model.offline && !copy.model.offline)
    {
        needs.entry(kept.get_path().into()).or_default();
        let members = copy.model.source.member.is_some() && kept.file_hash != copy.file_hash;
        needs.insert(copy.get_path().into(), Needs { companions: true, members });
    }
    let (reader, listings) = (reader.clone(), listings.clone());
    // A file that cannot be read is refused when its request is checked.
    let companions = job.map_counted(needs.into_iter().collect(), move |(path, needs): (PathBuf, Needs)| {
        let content = reader.read_file(&path, &listings).ok()?;
        if needs.members {
            reader.read_archive(&path).ok()?;
        }
        needs.companions.then(|| list_files(&content).skip(1).map(|file| file.path.clone()).collect::<Vec<_>>())
    })?;
    Ok(companions.into_iter().flatten().flatten().collect())
}

/// Removes the `refused` files from `requests`, with the other files of their directories. Returns all refusals.
fn remove_refused_requests(requests: &mut BTreeMap<&Path, &SetAside>, mut refused: Vec<Refusal>) -> Vec<Refusal> {
    let mut incomplete = HashMap::<&PathBuf, PathBuf>::new();
    for refusal in &refused {
        if let Some(container) = requests.remove(refusal.path.as_path()).and_then(|request| request.container.as_ref())
        {
            incomplete.entry(container).or_insert_with(|| refusal.path.clone());
        }
    }
    requests.retain(|path, request| {
        let cause = request.container.as_ref().and_then(|container| incomplete.get(container));
        if let Some(cause) = cause {
            refused.push(Refusal { path: path.into(), obstacle: Obstacle::IncompleteDirectory(cause.clone()) });
        }
        cause.is_none()
    });
    refused
}

/// Selects the companions that move with each proven file: those that nothing else needs.
fn plan_companions(proofs: BTreeMap<&Path, Proof>, dependents: &Dependents, folders: &[Folder]) -> Vec<PlannedMove> {
    let kept_files = proofs.values().flat_map(|proof| &proof.kept_files);
    let required: HashSet<PathBuf> = kept_files.filter_map(|file| canonicalize(&file.path).ok()).collect();
    let mut moves = Vec::new();
    for (&path, proof) in &proofs {
        let can_move = |companion: &PathBuf| {
            // A companion that is a model has its own groups.
            !ModelFile::is_promised_by(companion)
                && !required.contains(companion)
                && dependents.get_users(companion).iter().all(|user| proofs.contains_key(user.as_path()))
                && dependents.check_movable(companion, &proof.kept.path).is_ok()
                && find_base_directory(companion, folders).is_ok()
        };
        let companions: BTreeSet<PathBuf> =
            list_files(&proof.content).skip(1).map(|file| normalize_path(&file.path)).collect();
        moves.push(PlannedMove {
            path: path.into(),
            companions: companions.into_iter().filter(can_move).collect(),
            kept: proof.kept.clone(),
            kind: proof.kind,
            warning: proof.warning.clone(),
            bytes: proof.content.file.stamp.bytes as u64,
            own_files: list_files(&proof.content).cloned().collect(),
            kept_files: proof.kept_files.clone(),
        });
    }
    moves
}

/// The absolute `path` without `..` components. If one of them follows a symbolic link, the two paths name different
/// files, and `path` is returned unchanged, which no check accepts as movable.
fn normalize_path(path: &Path) -> PathBuf {
    let mut normalized = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(normalized.pop()),
            other => normalized.push(other),
        }
    }
    if canonicalize(path).is_ok_and(|canonical| canonical == normalized) { normalized } else { path.into() }
}

/// The directory in which the set-aside directory for the file `path` is: the highest writable one of its library
/// folder that is on the same mount.
pub(super) fn find_base_directory<'a>(path: &'a Path, folders: &[Folder]) -> Result<&'a Path, Obstacle> {
    let folder = folders.iter().find(|folder| path.starts_with(&folder.path)).ok_or(Obstacle::OutsideLibrary)?;
    let mount = MountId::read(path.parent().unwrap_or(path)).ok();
    let is_on_mount = |directory: &&Path| directory.starts_with(&folder.path) && MountId::read(directory).ok() == mount;
    let is_usable = |directory: &&Path| {
        let set_aside_directory = directory.join(SET_ASIDE_DIRECTORY);
        match set_aside_directory.symlink_metadata() {
            Ok(metadata) => metadata.is_dir() && is_writable(&set_aside_directory),
            Err(_) => is_writable(directory),
        }
    };
    let base = path.ancestors().skip(1).take_while(is_on_mount).filter(is_usable).last();
    base.ok_or_else(|| Obstacle::ReadOnly(folder.path.join(SET_ASIDE_DIRECTORY)))
}
