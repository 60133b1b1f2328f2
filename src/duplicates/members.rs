//! Loads the models that may be duplicates, checks them against the disk, and orders them by the keep rule.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::content::{ContentReader, compute_companion_digest};
use super::group::{ContentKey, Keep, Member, Preference, Relation, Rule};
use crate::jobs::Job;
use crate::library::catalog::files::{self, CompanionRow, FileId};
use crate::library::catalog::models::{self, Candidate};
use crate::library::validation::{Freshness, check_freshness, store_verified, verify_file};
use crate::library::{Folder, Heartbeat, Library, Result};
use crate::logging::ResultExt;
use crate::mesh::io::companions::DirectoryListings;
use crate::mesh::io::ignored::is_in_ignored_directory;
use crate::mesh::io::paths::canonicalize;
use crate::mesh::io::references::can_have_references;
use crate::mesh::{FileStamp, Format, Hash, Source};

/// The members of all groups.
#[derive(Default)]
pub(super) struct MemberList {
    pub members: Vec<Member>,
    /// The files that are left out because they have been modified or deleted since they were indexed.
    pub changed_files: Vec<PathBuf>,
}

/// An online file of a candidate.
struct FileCheck {
    id: FileId,
    path: PathBuf,
    stamp: FileStamp,
    hash: Hash,
    companions: Vec<CompanionRow>,
    freshness: Freshness,
    /// Equal for all paths to one file.
    inode: Option<file_id::FileId>,
    link_target: Option<PathBuf>,
    /// Whether a stored digest of its companions may be out of date.
    was_verified: bool,
}

impl FileCheck {
    fn read_metadata(&mut self) {
        let Ok(current) = FileStamp::read(&self.path) else { return };
        self.freshness = check_freshness(&self.path, self.stamp, current, &self.companions);
        self.inode = file_id::get_file_id(&self.path).ok();
        self.link_target = canonicalize(&self.path).ok().filter(|canonical| *canonical != self.path);
    }
}

/// Every model that has a copy or a related shape, and whose file is as it was indexed or is offline.
pub(super) fn load_members(library: &Library, job: &Job) -> Result<MemberList> {
    let mut all_candidates = library.get_catalog().read(models::list_duplicate_candidates)?;
    let mut entries = Vec::new();
    let mut changed_files = Vec::new();
    let mut files = HashMap::new();
    for folder in library.folders()? {
        let is_in_folder = |candidate: &mut Candidate| candidate.model.source.path.starts_with(&folder.path);
        let mut candidates: Vec<Candidate> = all_candidates.extract_if(.., is_in_folder).collect();
        // A library of format 1 has files of backup directories until its next scan.
        candidates.retain(|candidate| !is_in_ignored_directory(folder.get_relative_path(&candidate.model.source.path)));
        match check_files(library, &folder, &candidates, job)? {
            Some(checks) => files.extend(checks.into_iter().map(|check| (check.id, check))),
            None => candidates.iter_mut().for_each(|candidate| candidate.model.offline = true),
        }
        entries.extend(candidates);
    }
    for check in files.values().filter(|check| check.freshness != Freshness::Current) {
        changed_files.push(check.path.clone());
    }
    changed_files.sort();

    // Two paths to one file are not duplicates. A path without a link stands for the file.
    let is_linked = |candidate: &Candidate| files.get(&candidate.file).is_some_and(|check| check.link_target.is_some());
    entries.sort_by(|a, b| is_linked(a).cmp(&is_linked(b)).then_with(|| a.model.source.cmp(&b.model.source)));
    let mut file_of_inode = HashMap::new();
    entries.retain(|candidate| match files.get(&candidate.file) {
        None => true,
        Some(check) if check.freshness != Freshness::Current => false,
        Some(check) => check.inode.is_none_or(|inode| *file_of_inode.entry(inode).or_insert(check.id) == check.id),
    });

    fill_companion_digests(library, &mut entries, &files, job)?;
    let to_member = |candidate: Candidate| {
        let Source { path, member, .. } = &candidate.model.source;
        let make_unique_digest = || blake3::hash(format!("{path:?} {member:?}").as_bytes()).into();
        let companion_digest = candidate.companion_digest.unwrap_or_else(make_unique_digest);
        Member {
            relation: Relation::identity(),
            stamp: candidate.stamp,
            identical: true,
            preselected: false,
            variant: None,
            obstacle: None,
            file_hash: candidate.file_hash,
            content: ContentKey { file_hash: candidate.inner_hash, companion_digest },
            link_target: files.get(&candidate.file).and_then(|check| check.link_target.clone()),
            preference: Preference::default(),
            variant_class: 0,
            model: candidate.model,
        }
    };
    Ok(MemberList { members: entries.into_iter().map(to_member).collect(), changed_files })
}

/// Checks the online files of the `candidates` of `folder`. `None` if the folder does not respond.
fn check_files(
    library: &Library,
    folder: &Folder,
    candidates: &[Candidate],
    job: &Job,
) -> Result<Option<Vec<FileCheck>>> {
    let online = candidates.iter().filter(|candidate| !candidate.model.offline);
    let by_file: BTreeMap<FileId, &Candidate> = online.map(|candidate| (candidate.file, candidate)).collect();
    if by_file.is_empty() {
        return Ok(Some(Vec::new()));
    }
    let mut companions = library.get_catalog().read(|connection| files::list_companions(connection, folder.id))?;
    let to_check = |candidate: &Candidate| FileCheck {
        id: candidate.file,
        path: candidate.model.source.path.clone(),
        stamp: candidate.stamp,
        hash: candidate.file_hash,
        companions: companions.remove(&candidate.file).unwrap_or_default(),
        freshness: Freshness::Modified,
        inode: None,
        link_target: None,
        was_verified: false,
    };
    let mut checks: Vec<FileCheck> = by_file.into_values().map(to_check).collect();
    let read_metadata = move |heartbeat: &Heartbeat| {
        for check in &mut checks {
            heartbeat.beat();
            check.read_metadata();
        }
        checks
    };
    let Some(mut checks) = library.run_with_watchdog(&folder.path, None, read_metadata) else { return Ok(None) };

    let mut unverified: Vec<&mut FileCheck> =
        checks.iter_mut().filter(|check| check.freshness == Freshness::NeedsVerification).collect();
    let inputs: Vec<(PathBuf, Hash)> = unverified.iter().map(|check| (check.path.clone(), check.hash)).collect();
    let (worker_library, root, listings) =
        (library.clone(), folder.path.clone(), Arc::new(DirectoryListings::default()));
    let contents = job.map(inputs, move |(path, hash)| {
        let (worker_path, listings) = (path.clone(), listings.clone());
        worker_library
            .run_with_watchdog(&root, Some(&path), move |_| verify_file(&worker_path, hash, &listings))
            .flatten()
    })?;
    if !contents.is_empty() {
        library.get_catalog().write_derived(|connection| {
            for (check, content) in unverified.iter_mut().zip(contents) {
                let Some(content) = content else { continue };
                store_verified(connection, check.id, &content)?;
                check.companions = content.companions;
                check.freshness = Freshness::Current;
                check.was_verified = true;
            }
            Ok(())
        })?;
    }
    Ok(Some(checks))
}

/// Sets the companion digest of each candidate that may be identical to another, and stores new ones.
fn fill_companion_digests(
    library: &Library,
    candidates: &mut [Candidate],
    files: &HashMap<FileId, FileCheck>,
    job: &Job,
) -> Result<()> {
    let mut locations = HashMap::<Hash, HashSet<(FileId, Option<String>)>>::new();
    for candidate in candidates.iter() {
        locations
            .entry(candidate.inner_hash)
            .or_default()
            .insert((candidate.file, candidate.model.source.member.clone()));
    }
    // The indices of the candidates that need their file to be read, by file.
    let mut pending = BTreeMap::<FileId, Vec<usize>>::new();
    for (index, candidate) in candidates.iter_mut().enumerate() {
        let check = files.get(&candidate.file);
        let is_loose = candidate.model.source.member.is_none();
        if is_loose && check.is_some_and(|check| check.was_verified) {
            candidate.companion_digest = None;
        }
        if !Format::of(candidate.model.source.file()).is_some_and(can_have_references) {
            candidate.companion_digest = Some(compute_companion_digest(&[]));
        } else if candidate.companion_digest.is_none() && check.is_some() && locations[&candidate.inner_hash].len() > 1
        {
            pending.entry(candidate.file).or_default().push(index);
        }
    }
    let to_request = |(file, indices): (&FileId, &Vec<usize>)| DigestRequest {
        path: files[file].path.clone(),
        hash: files[file].hash,
        has_companions: !files[file].companions.is_empty(),
        members: indices.iter().map(|&index| candidates[index].model.source.member.clone()).collect(),
    };
    let requests: Vec<DigestRequest> = pending.iter().map(to_request).collect();
    let context = Arc::new((ContentReader::default(), DirectoryListings::default()));
    let digests = job.map(requests, move |request| request.compute_digests(&context.0, &context.1))?;
    if digests.is_empty() {
        return Ok(());
    }
    library.get_catalog().write_derived(|connection| {
        for (&index, digest) in pending.values().flatten().zip(digests.into_iter().flatten()) {
            candidates[index].companion_digest = digest;
            if let Some(digest) = digest {
                models::update_companion_digest(connection, candidates[index].id, &digest)?;
            }
        }
        Ok(())
    })
}

/// The models of one file whose companion digests are needed.
struct DigestRequest {
    path: PathBuf,
    hash: Hash,
    has_companions: bool,
    members: Vec<Option<String>>,
}

impl DigestRequest {
    /// The digest for each of `members`, unless a file could not be read.
    fn compute_digests(&self, reader: &ContentReader, listings: &DirectoryListings) -> Vec<Option<Hash>> {
        let is_archive = self.members.iter().any(Option::is_some);
        if is_archive && reader.read_archive(&self.path).ok_or_log(&self.path).is_none() {
            // Members of identical archives are identical all the same.
            let hash_location =
                |member: &Option<String>| blake3::keyed_hash(&self.hash, format!("{member:?}").as_bytes());
            return self.members.iter().map(|member| Some(hash_location(member).into())).collect();
        }
        let compute_digest = |member: &Option<String>| {
            let companions = match member {
                Some(member) => reader.read_member_companions(&self.path, member).ok_or_log(&self.path)?,
                None if !self.has_companions => Vec::new(),
                None => {
                    reader
                        .read_file(&self.path, listings)
                        .ok_or_log(&self.path)
                        .filter(|content| content.hash == self.hash)?
                        .companions
                }
            };
            Some(compute_companion_digest(&companions))
        };
        self.members.iter().map(compute_digest).collect()
    }
}

/// Sorts `members` so that the one to keep comes first. `kept_paths` are the files and directories that the user
/// chose, the latest choice last.
pub(super) fn sort_by_keep_order(members: &mut [Member], rule: &Rule, kept_paths: &[PathBuf]) {
    let resolve = |path: &Path| canonicalize(path).unwrap_or_else(|_| path.into());
    let preferred_directory = rule.prefer.as_deref().map(resolve);
    let kept_paths: Vec<(&PathBuf, PathBuf)> = kept_paths.iter().map(|path| (path, resolve(path))).collect();
    for member in members.iter_mut() {
        let path = member.get_path();
        member.preference = Preference {
            choice_index: kept_paths
                .iter()
                .rposition(|(given, resolved)| path.starts_with(given) || path.starts_with(resolved)),
            is_in_preferred_directory: preferred_directory
                .as_ref()
                .is_some_and(|directory| path.starts_with(directory)),
        };
    }
    members.sort_by_cached_key(|member| {
        let path = member.get_path();
        let is_in_backup = is_in_ignored_directory(member.link_target.as_deref().unwrap_or(path));
        let detail = if rule.keep == Keep::Detailed { member.model.triangles } else { 0 };
        (
            (member.model.offline, is_in_backup, Reverse(member.preference)),
            (member.link_target.is_some(), !member.is_whole_file(), member.model.source.member.is_some()),
            (Reverse(detail), member.stamp.modified, path.as_os_str().len(), member.model.source.clone()),
        )
    });
}
