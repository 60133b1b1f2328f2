//! Finds what depends on a file staying at its path: symbolic links, and models that refer to it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::group::Member;
use super::obstacle::Obstacle;
use crate::jobs::Job;
use crate::library::catalog::{encode_path, files, mounts};
use crate::library::file_system::is_writable;
use crate::library::validation::{Freshness, build_companion_rows, check_freshness};
use crate::library::{Folder, Heartbeat, Library, Result};
use crate::logging::ResultExt;
use crate::mesh::io::companions::DirectoryListings;
use crate::mesh::io::ignored::is_ignored_entry;
use crate::mesh::io::paths::canonicalize;
use crate::mesh::io::references::can_have_references;
use crate::mesh::{FileStamp, Format, ModelFile};

/// The result of traversing one folder, excluded directories included.
#[derive(Default)]
struct Traversal {
    /// Each symbolic link with its canonical target.
    links: Vec<(PathBuf, PathBuf)>,
    /// The files of formats that can refer to other files.
    referring_files: Vec<PathBuf>,
}

fn traverse_roots(
    roots: &[PathBuf],
    own_directory: Option<&Path>,
    heartbeat: &Heartbeat,
    job: &Job,
) -> Result<Traversal> {
    let mut traversal = Traversal::default();
    for root in roots {
        let is_traversed =
            |entry: &walkdir::DirEntry| !is_ignored_entry(entry.path()) && Some(entry.path()) != own_directory;
        for entry in WalkDir::new(root).min_depth(1).into_iter().filter_entry(is_traversed).flatten() {
            heartbeat.beat();
            job.check()?;
            if entry.path_is_symlink()
                && let Ok(target) = canonicalize(entry.path())
            {
                traversal.links.push((entry.path().into(), target));
            }
            if !entry.file_type().is_dir() && Format::of(entry.path()).is_some_and(can_have_references) {
                traversal.referring_files.push(entry.into_path());
            }
        }
    }
    Ok(traversal)
}

fn get_lowercase_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The links and references in a library's online folders.
#[derive(Default)]
pub(super) struct Dependents {
    /// By canonical target.
    links: HashMap<PathBuf, Vec<PathBuf>>,
    /// The model files that refer to a file, by its canonical path.
    users: HashMap<PathBuf, Vec<PathBuf>>,
    referring_files: Vec<(Folder, Vec<PathBuf>)>,
}

impl Dependents {
    /// Finds all symbolic links on disk, and the references from model to model that the catalogue has.
    pub fn survey(library: &Library, job: &Job) -> Result<Self> {
        let mut dependents = Self::default();
        for folder in library.folders()?.into_iter().filter(|folder| !folder.offline) {
            let mut mounts = library.get_catalog().read(|connection| mounts::list_mounts(connection, folder.id))?;
            mounts.retain(|mount| mount.link_target.is_some() && !mount.offline);
            let linked_roots = mounts.iter().map(|mount| folder.path.join(&mount.path));
            let roots: Vec<PathBuf> = linked_roots.chain([folder.path.clone()]).collect();
            let (own_directory, job) = (library.get_own_directory(&folder.path), job.clone());
            let traverse = move |heartbeat: &_| traverse_roots(&roots, own_directory.as_deref(), heartbeat, &job);
            let Some(traversal) = library.run_with_watchdog(&folder.path, None, traverse).transpose()? else {
                continue;
            };
            for (link, target) in traversal.links {
                dependents.links.entry(target).or_default().push(link);
            }
            dependents.referring_files.push((folder, traversal.referring_files));
        }
        for (model_path, path) in library.get_catalog().read(files::list_geometry_references)? {
            if ModelFile::is_promised_by(&path) && model_path.exists() {
                dependents.add_user(&model_path, &path);
            }
        }
        Ok(dependents)
    }

    /// Records that the model file `model_path` refers to `path`, which is absolute or relative to its directory.
    fn add_user(&mut self, model_path: &Path, path: &Path) {
        let target = if path.is_absolute() { Ok(path.into()) } else { canonicalize(model_path.with_file_name(path)) };
        if let Ok(target) = target
            && target != model_path
        {
            self.users.entry(target).or_default().push(model_path.into());
        }
    }

    /// Finds every model on disk that refers to one of `paths`, also among excluded and unindexed files.
    pub fn find_users<'a>(
        &mut self,
        library: &Library,
        paths: impl Iterator<Item = &'a Path>,
        job: &Job,
    ) -> Result<()> {
        let names: HashSet<String> = paths.map(get_lowercase_name).collect();
        if names.is_empty() {
            return Ok(());
        }
        let listings = DirectoryListings::default();
        for (folder, model_paths) in std::mem::take(&mut self.referring_files) {
            let known = library.get_catalog().read(|connection| files::list_files(connection, folder.id))?;
            let mut stored_rows =
                library.get_catalog().read(|connection| files::list_companions(connection, folder.id))?;
            for model_path in model_paths {
                job.check()?;
                let Ok(stamp) = FileStamp::read(&model_path) else { continue };
                let encoded = encode_path(folder.get_relative_path(&model_path));
                let file = known.binary_search_by(|file| file.path.cmp(&encoded)).ok().map(|index| &known[index]);
                let mut rows = file.and_then(|file| stored_rows.remove(&file.id)).unwrap_or_default();
                let is_current = file
                    .is_some_and(|file| check_freshness(&model_path, file.stamp, stamp, &rows) == Freshness::Current);
                if !is_current && let Some(opened) = ModelFile::open(&model_path).ok_or_log(&model_path) {
                    rows = build_companion_rows(
                        &model_path,
                        &listings.find_companions(&model_path, opened.extract_references()),
                    );
                }
                for row in rows.iter().filter(|row| names.contains(&get_lowercase_name(&row.path))) {
                    self.add_user(&model_path, &row.path);
                }
            }
        }
        Ok(())
    }

    /// The model files that refer to the canonical `path`, as far as they have been searched for.
    pub fn get_users(&self, path: &Path) -> &[PathBuf] {
        self.users.get(path).map_or(&[], Vec::as_slice)
    }

    /// Fails unless the file at `path` can be renamed without breaking a link. A link to one of its directories
    /// does not count if that directory also contains `kept_path`.
    pub fn check_movable(&self, path: &Path, kept_path: &Path) -> Result<(), Obstacle> {
        if canonicalize(path).map_err(|error| Obstacle::from_cause(error.into()))? != path {
            return Err(Obstacle::BehindLink);
        }
        check_not_in_backup(path)?;
        for target in path.ancestors().take_while(|ancestor| !kept_path.starts_with(ancestor)) {
            // A link to one of its own ancestors is a cycle, which presents no files.
            if let Some(link) = self.links.get(target).into_iter().flatten().find(|link| !link.starts_with(target)) {
                return Err(Obstacle::LinkTarget(link.clone()));
            }
        }
        match path.parent() {
            Some(directory) if !is_writable(directory) => Err(Obstacle::ReadOnly(directory.into())),
            _ => Ok(()),
        }
    }

    /// Fails if the file of `copy` must stay although `kept` is its duplicate.
    pub fn check_pair(&self, kept: &Member, copy: &Member) -> Result<(), Obstacle> {
        if copy.model.offline {
            return Err(Obstacle::Offline);
        } else if kept.model.offline {
            return Err(Obstacle::KeptChanged(kept.get_path().into()));
        }
        self.check_movable(copy.get_path(), kept.get_path())?;
        check_not_in_backup(kept.link_target.as_deref().unwrap_or(kept.get_path()))?;
        self.get_users(copy.get_path()).first().map_or(Ok(()), |user| Err(Obstacle::UsedByModel(user.clone())))
    }
}

/// Fails if the canonical `path` is in a directory whose content is deleted sooner or later.
pub(super) fn check_not_in_backup(path: &Path) -> Result<(), Obstacle> {
    path.ancestors()
        .find(|ancestor| is_ignored_entry(ancestor))
        .map_or(Ok(()), |backup| Err(Obstacle::InBackup(backup.into())))
}
