//! Groups of identical files, directories and archives, and which of them are preselected.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use super::containers::{Directories, Pair, find_unique_file, find_unique_member};
use super::dependents::Dependents;
use super::group::{Containment, ContentKey, Group, Kind, Member, ModelKey};
use super::obstacle::Obstacle;
use crate::jobs::Job;
use crate::library::{Library, Result};
use crate::mesh::{ModelFile, Source};

/// The number of identical models whose directories are tried as the outer one of a containment.
const MAX_OUTER_CANDIDATES: usize = 8;

/// The searches for containments, in their order. An archive is thus contained in its extracted directory,
/// and not the reverse.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    /// Directories whose files are all in another.
    DirectoryInDirectory,
    Archive,
    /// Directories without archives whose models are all in another directory or archive.
    DirectoryInArchive,
}

/// A directory or archive in which every model has a copy.
struct Container<'a> {
    path: &'a Path,
    /// In keep order.
    members: Vec<&'a Member>,
    /// The position of its first member in the keep order of all.
    rank: usize,
}

/// A container that holds a copy of every model of another.
struct Outer<'a> {
    path: &'a Path,
    pairs: Vec<Pair<'a>>,
    obstacle: Option<Obstacle>,
}

struct IdenticalFinder<'a> {
    directories: Directories<'a>,
    dependents: &'a Dependents,
    /// Sets of at least two identical models, each in keep order.
    copies: BTreeMap<ModelKey<'a>, Vec<&'a Member>>,
    /// The models of the inner containers that have been found.
    contained: HashSet<&'a Source>,
    /// The models that those rely on.
    kept: HashSet<&'a Source>,
}

/// The groups of identical content among `members`, which are in keep order.
pub(super) fn find_identical_groups(
    library: &Library,
    members: &[Member],
    dependents: &Dependents,
    job: &Job,
) -> Result<Vec<Group>> {
    let mut copies = BTreeMap::<ModelKey, Vec<&Member>>::new();
    for member in members {
        copies.entry(member.get_model_key()).or_default().push(member);
    }
    copies.retain(|_, members| members.len() > 1);
    let directories = Directories::new(library)?;
    let mut finder =
        IdenticalFinder { directories, dependents, copies, contained: HashSet::new(), kept: HashSet::new() };

    let mut groups = Vec::new();
    let containers = finder.list_containers(members)?;
    for pass in [Pass::DirectoryInDirectory, Pass::Archive, Pass::DirectoryInArchive] {
        for container in &containers {
            job.check()?;
            groups.extend(finder.find_containment(container, pass)?);
        }
    }
    groups.extend(finder.group_remaining_files(members, job)?);
    Ok(groups)
}

impl<'a> IdenticalFinder<'a> {
    /// The containers in which every model has a copy: the largest first, and then the one least likely to be kept.
    fn list_containers(&self, members: &'a [Member]) -> Result<Vec<Container<'a>>> {
        let mut by_path = BTreeMap::<&Path, Container>::new();
        for (rank, member) in
            members.iter().enumerate().filter(|(_, member)| self.copies.contains_key(&member.get_model_key()))
        {
            for path in self.directories.list_containers(member.get_path()) {
                by_path
                    .entry(path)
                    .or_insert_with(|| Container { path, members: Vec::new(), rank })
                    .members
                    .push(member);
            }
        }
        let mut containers = Vec::new();
        for container in by_path.into_values() {
            // A directory with the copies of only one file is shown as those files.
            let has_several_files =
                container.members.iter().any(|member| member.file_hash != container.members[0].file_hash);
            let is_archive = container.path == container.members[0].get_path();
            if (is_archive || has_several_files)
                && !self.directories.has_more_models(container.path, container.members.len())?
            {
                containers.push(container);
            }
        }
        containers.sort_by_key(|container| {
            (Reverse((container.members.len(), container.rank)), container.path.as_os_str().len())
        });
        Ok(containers)
    }

    fn find_containment(&mut self, inner: &Container<'a>, pass: Pass) -> Result<Option<Group>> {
        let is_archive = inner.path == inner.members[0].get_path();
        let is_in_pass = match pass {
            Pass::DirectoryInDirectory => !is_archive,
            Pass::Archive => is_archive,
            Pass::DirectoryInArchive => inner.members.iter().all(|member| member.model.source.member.is_none()),
        };
        let has_member_in =
            |set: &HashSet<&Source>| inner.members.iter().any(|member| set.contains(&member.model.source));
        let is_kept_elsewhere = has_member_in(&self.kept);
        if !is_in_pass || has_member_in(&self.contained) || is_kept_elsewhere && !is_archive {
            return Ok(None);
        }
        let Some(mut outer) = self.select_outer(inner, pass)? else { return Ok(None) };
        if is_kept_elsewhere {
            outer.obstacle.get_or_insert(Obstacle::KeptElsewhere);
        }
        self.kept.extend(outer.pairs.iter().map(|pair| &pair.kept.model.source));
        self.contained.extend(outer.pairs.iter().map(|pair| &pair.copy.model.source));
        let members =
            outer.pairs.iter().flat_map(|pair| [pair.kept.clone(), pair.copy.with_obstacle(outer.obstacle.clone())]);
        let containment = Containment { outer: outer.path.into(), inner: inner.path.into() };
        Ok(Some(Group { kind: Kind::Identical, members: members.collect(), containment: Some(containment) }))
    }

    /// The models outside of `inner` that are identical to its member `copy` and can be kept, in keep order.
    fn list_kept_candidates(&self, inner: &Path, copy: &'a Member, pass: Pass) -> impl Iterator<Item = &'a Member> {
        self.copies[&copy.get_model_key()].iter().copied().filter(move |kept| {
            (pass != Pass::DirectoryInDirectory || kept.file_hash == copy.file_hash)
                && kept.preference >= copy.preference
                && !self.contained.contains(&kept.model.source)
                && !kept.get_path().starts_with(inner)
        })
    }

    /// Of the containers that hold all models of `inner`, the first with the least obstacle.
    fn select_outer(&self, inner: &Container<'a>, pass: Pass) -> Result<Option<Outer<'a>>> {
        let mut tried = HashSet::new();
        let mut best = None::<Outer>;
        for kept in self.list_kept_candidates(inner.path, inner.members[0], pass).take(MAX_OUTER_CANDIDATES) {
            let mut paths = self.directories.list_containers(kept.get_path());
            let Some((path, pairs)) = paths.find_map(|path| Some((path, self.pair_members(inner, path, pass)?))) else {
                continue;
            };
            if !tried.insert(path) {
                continue;
            }
            let Some(outer) = self.check_outer(inner.path, path, pairs)? else { continue };
            let get_severity = |outer: &Outer| outer.obstacle.as_ref().map(|obstacle| !obstacle.is_overridable());
            if outer.obstacle.is_none() {
                return Ok(Some(outer));
            } else if best.as_ref().is_none_or(|best| get_severity(&outer) < get_severity(best)) {
                best = Some(outer);
            }
        }
        Ok(best)
    }

    /// Pairs each member of `inner` with an identical model in `outer`, if all have one.
    fn pair_members(&self, inner: &Container<'a>, outer: &Path, pass: Pass) -> Option<Vec<Pair<'a>>> {
        // An ancestor of `inner` counts only for the files that are directly in it.
        let is_in_outer = |kept: &&Member| match inner.path.starts_with(outer) {
            true => kept.get_path().parent() == Some(outer),
            false => kept.get_path().starts_with(outer),
        };
        let find_pair = |&copy: &&'a Member| {
            Some(Pair { kept: self.list_kept_candidates(inner.path, copy, pass).find(is_in_outer)?, copy })
        };
        inner.members.iter().map(find_pair).collect()
    }

    /// `None` if `inner` has a file that may be a model and that `outer` lacks.
    fn check_outer(&self, inner: &Path, outer: &'a Path, pairs: Vec<Pair<'a>>) -> Result<Option<Outer<'a>>> {
        let is_archive = inner == pairs[0].copy.get_path();
        let has_identical_files = pairs.iter().all(|pair| pair.kept.file_hash == pair.copy.file_hash);
        let mut obstacle = pairs.iter().find_map(|pair| self.dependents.check_pair(pair.kept, pair.copy).err());
        let is_offline = pairs.iter().any(|pair| pair.kept.model.offline || pair.copy.model.offline);
        let unique_file = match is_archive {
            true if has_identical_files => None,
            _ if is_offline && self.directories.has_problems(inner)? => return Ok(None),
            _ if is_offline => None,
            true => find_unique_member(inner, &pairs).unwrap_or_else(|failure| obstacle.replace(failure).and(None)),
            false => find_unique_file(inner, &pairs),
        };
        let content_obstacle = match unique_file {
            Some(file) if file.may_be_model => return Ok(None),
            Some(file) if is_archive => Some(Obstacle::UniqueMember(file.path.to_string_lossy().into())),
            Some(file) => Some(Obstacle::UniqueNeighbor(inner.join(file.path))),
            None => None,
        };
        obstacle = obstacle.or(content_obstacle).or_else(|| pairs.iter().find_map(|pair| check_kept_location(*pair)));
        if obstacle.is_none()
            && let Some(kit) = self.directories.find_kit_directory(inner, outer)
        {
            obstacle = self.directories.check_kit(kit, &pairs, pairs.len())?;
        }
        Ok(Some(Outer { path: outer, pairs, obstacle }))
    }

    /// Groups the identical files that are not in an inner container. `members` are all members.
    fn group_remaining_files(&self, members: &[Member], job: &Job) -> Result<Vec<Group>> {
        let mut model_counts = HashMap::<&Path, usize>::new();
        for member in members {
            *model_counts.entry(member.get_path()).or_default() += 1;
        }
        let mut grouped_contents = HashSet::<ContentKey>::new();
        let mut groups = Vec::new();
        for copies in self.copies.values() {
            job.check()?;
            let copies: Vec<&Member> =
                copies.iter().copied().filter(|member| !self.contained.contains(&member.model.source)).collect();
            // The objects of a project are copied together, so its first object stands for all.
            if copies.len() < 2 || !grouped_contents.insert(copies[0].content) {
                continue;
            }
            let kept = copies[0];
            let mut kit_obstacles = HashMap::<&Path, Option<Obstacle>>::new();
            let mut group_members = vec![kept.clone()];
            for &copy in &copies[1..] {
                let mut obstacle = self.check_file(Pair { kept, copy });
                let directory = copy.get_path().parent().unwrap_or(copy.get_path());
                if obstacle.is_none() && Some(directory) != kept.get_path().parent() {
                    let kit =
                        self.directories.find_kit_directory(copy.get_path(), kept.get_path()).unwrap_or(directory);
                    if !kit_obstacles.contains_key(kit) {
                        let is_in_kit = |member: &&&Member| {
                            member.model.source.member.is_none() && member.get_path().starts_with(kit)
                        };
                        let pairs: Vec<Pair> =
                            copies.iter().filter(is_in_kit).map(|&copy| Pair { kept, copy }).collect();
                        let model_count = pairs.iter().map(|pair| model_counts[pair.copy.get_path()]).sum();
                        kit_obstacles.insert(kit, self.directories.check_kit(kit, &pairs, model_count)?);
                    }
                    obstacle = kit_obstacles[kit].clone();
                }
                group_members.push(copy.with_obstacle(obstacle));
            }
            groups.push(Group { kind: Kind::Identical, members: group_members, containment: None });
        }
        Ok(groups)
    }

    fn check_file(&self, pair: Pair) -> Option<Obstacle> {
        if pair.copy.model.source.member.is_some() {
            return Some(Obstacle::InArchive);
        }
        let obstacle = self.dependents.check_pair(pair.kept, pair.copy).err().or_else(|| check_kept_location(pair));
        obstacle.or_else(|| self.kept.contains(&pair.copy.model.source).then_some(Obstacle::KeptElsewhere))
    }
}

/// The obstacle, if the kept model is less accessible than its copy.
fn check_kept_location(Pair { kept, copy }: Pair) -> Option<Obstacle> {
    if kept.link_target.is_some() {
        Some(Obstacle::KeptBehindLink)
    } else if ModelFile::is_archive(kept.get_path()) && kept.file_hash != copy.file_hash {
        Some(Obstacle::KeptInArchive)
    } else {
        None
    }
}
