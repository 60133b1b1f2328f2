//! Adding, configuring, relocating and forgetting the folders of a library.

use std::path::{Path, PathBuf};

use super::catalog::{files, folders, mounts, shapes};
use super::error::{Error, Rejection, Result};
use super::file_system::DirectoryIdentity;
use super::folder::{Folder, Subdirectory, compile_patterns};
use super::handle::Library;
use crate::mesh::io::paths::canonicalize;

/// How many files of a folder are looked for at its new path.
const RELOCATION_SAMPLE_SIZE: u32 = 200;

/// The canonical form of `path`, which must be an existing directory.
fn canonicalize_directory(path: &Path) -> Result<PathBuf> {
    let canonical = canonicalize(path).map_err(|error| Error::Io(path.into(), error))?;
    if !canonical.is_dir() {
        return Err(Rejection::NotADirectory(path.into()).into());
    }
    Ok(canonical)
}

/// Finds the one of `candidates` whose `get_path` is `path`. The path is accessed only if its absolute
/// form matches none, and need not exist.
fn find_by_path<'a, T>(candidates: &'a [T], path: &Path, get_path: impl Fn(&T) -> &Path) -> Option<&'a T> {
    let find = |path: PathBuf| candidates.iter().find(|candidate| get_path(candidate) == path);
    let resolve_parent = || Some(canonicalize(std::path::absolute(path).ok()?.parent()?).ok()?.join(path.file_name()?));
    find(std::path::absolute(path).ok()?).or_else(|| find(canonicalize(path).ok()?)).or_else(|| find(resolve_parent()?))
}

impl Library {
    /// Its folders, ordered by path.
    ///
    /// # Errors
    /// Fails if the catalogue cannot be read.
    pub fn folders(&self) -> Result<Vec<Folder>> {
        self.get_catalog().read(folders::list_folders)
    }

    /// The library's folder at `path`, which need not exist now.
    ///
    /// # Errors
    /// Fails if `path` is not one of its folders.
    pub fn folder(&self, path: &Path) -> Result<Folder> {
        find_by_path(&self.folders()?, path, |folder| &folder.path)
            .cloned()
            .ok_or_else(|| Rejection::UnknownFolder(path.into()).into())
    }

    /// The folder that contains the absolute `path`. The path is not accessed.
    pub(crate) fn find_containing_folder(&self, path: &Path) -> Result<Option<Folder>> {
        Ok(self.folders()?.into_iter().find(|folder| path.starts_with(&folder.path)))
    }

    /// The form in which the catalogue knows the directory `path`. A known path is not accessed, since its
    /// disk may not respond.
    pub(super) fn resolve_directory(&self, path: &Path) -> Result<PathBuf> {
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
        let is_folder = self.folders()?.iter().any(|folder| folder.path == absolute);
        if is_folder || self.has_files_below(&absolute)? {
            return Ok(absolute);
        }
        Ok(canonicalize(path).unwrap_or(absolute))
    }

    /// Whether any of its files is below the directory `path`.
    ///
    /// # Errors
    /// Fails if the catalogue cannot be read.
    pub fn has_files_in(&self, path: &Path) -> Result<bool> {
        self.has_files_below(&self.resolve_directory(path)?)
    }

    fn has_files_below(&self, directory: &Path) -> Result<bool> {
        self.get_catalog().read(|connection| {
            for folder in folders::list_folders(connection)? {
                let relative_directory = match directory.strip_prefix(&folder.path) {
                    Ok(relative_directory) => relative_directory,
                    Err(_) if folder.path.starts_with(directory) => Path::new(""),
                    Err(_) => continue,
                };
                if files::has_files_below(connection, folder.id, relative_directory)? {
                    return Ok(true);
                }
            }
            Ok(false)
        })
    }

    /// Millimetres per unit for a `file` that declares none: the setting of its directory in the library, or 1.
    ///
    /// # Errors
    /// Fails if the catalogue cannot be read.
    pub fn assumed_unit(&self, file: &Path) -> Result<f64> {
        let file = canonicalize(file).unwrap_or_else(|_| file.into());
        let Some(folder) = self.find_containing_folder(&file)? else { return Ok(1.0) };
        let relative_path = folder.get_relative_path(&file);
        let stored =
            self.get_catalog().read(|connection| files::get_assumed_unit(connection, folder.id, relative_path))?;
        Ok(stored.or_else(|| folder.get_subdirectory_unit(&file)).unwrap_or(folder.unit))
    }

    /// Adds the folder at `path` without scanning it. If a folder of the library contains `path`, returns
    /// that one. Folders that `path` contains become its subdirectories, and keep their settings.
    ///
    /// # Errors
    /// Fails if `path` is new and is not an existing directory, or the library is read-only.
    pub fn add_folder(&self, path: &Path) -> Result<Folder> {
        if let Some(known) = find_by_path(&self.folders()?, path, |folder| &folder.path) {
            return Ok(known.clone());
        }
        let path = canonicalize_directory(path)?;
        self.get_catalog().write(|connection| {
            let mut known = folders::list_folders(connection)?;
            if let Some(outer) = known.iter().find(|folder| path.starts_with(&folder.path)) {
                return Ok(outer.clone());
            }
            known.retain(|folder| folder.path.starts_with(&path));
            let id = folders::insert_folder(connection, &path, &known)?;
            let added = folders::list_folders(connection)?.into_iter().find(|folder| folder.id == id);
            Ok(added.expect("the folder was just inserted"))
        })
    }

    /// Adds `path` as [`Self::add_folder`] does, and changes the settings of that directory alone, whether it
    /// is a folder of the library or lies within one. `None` leaves a setting as it is. Returns the folder
    /// that contains `path`.
    ///
    /// `unit` is in millimetres. The next scan applies the `excluded` patterns.
    ///
    /// # Errors
    /// Fails if a pattern is invalid, or as [`Self::add_folder`] does.
    pub fn configure_directory(&self, path: &Path, unit: Option<f64>, excluded: Option<&[String]>) -> Result<Folder> {
        compile_patterns(excluded.unwrap_or_default())?;
        let mut folder = self.add_folder(path)?;
        if unit.is_none() && excluded.is_none() {
            return Ok(folder);
        }
        if find_by_path(std::slice::from_ref(&folder), path, |folder| &folder.path).is_some() {
            folder.unit = unit.unwrap_or(folder.unit);
            folder.excluded = excluded.map_or(folder.excluded, <[_]>::to_vec);
            self.update_folder(&folder)?;
        } else {
            let path = canonicalize_directory(path)?;
            let previous = folder.subdirectories.iter().find(|settings| settings.path == path).cloned();
            let mut settings = previous.unwrap_or(Subdirectory { path, unit: None, excluded: Vec::new() });
            settings.unit = unit.or(settings.unit);
            settings.excluded = excluded.map_or(settings.excluded, <[_]>::to_vec);
            self.get_catalog().write(|connection| folders::update_subdirectory(connection, &folder, &settings))?;
        }
        self.folder(&folder.path)
    }

    /// Removes the settings of the subdirectory at the absolute `path`, so that those of its parent apply.
    ///
    /// # Errors
    /// Fails if the library is read-only.
    pub fn reset_subdirectory(&self, path: &Path) -> Result<()> {
        let Some(folder) = self.find_containing_folder(path)? else { return Ok(()) };
        let settings = Subdirectory { path: path.into(), unit: None, excluded: Vec::new() };
        self.get_catalog().write(|connection| folders::update_subdirectory(connection, &folder, &settings))
    }

    /// Stores the `unit` and the `excluded` patterns of `folder`. The next scan applies the patterns.
    ///
    /// # Errors
    /// Fails if a pattern is invalid, or the library is read-only.
    pub fn update_folder(&self, folder: &Folder) -> Result<()> {
        compile_patterns(&folder.excluded)?;
        self.get_catalog().write(|connection| folders::update_settings(connection, folder))
    }

    /// Removes `folder` and its models from the library. Its files are not touched.
    ///
    /// # Errors
    /// Fails if the library is read-only.
    pub fn forget_folder(&self, folder: &Folder) -> Result<()> {
        self.get_catalog().write(|connection| {
            folders::delete_folder(connection, folder)?;
            shapes::delete_orphans(connection)
        })
    }

    /// The one of its folders' [`Folder::offline_directories`] that `path` names, if there is one.
    ///
    /// # Errors
    /// Fails if the catalogue cannot be read.
    pub fn find_offline_directory(&self, path: &Path) -> Result<Option<PathBuf>> {
        let directories: Vec<PathBuf> =
            self.folders()?.into_iter().flat_map(|folder| folder.offline_directories).collect();
        Ok(find_by_path(&directories, path, |directory| directory).cloned())
    }

    /// Removes the models of `directory`, which is one of a folder's [`Folder::offline_directories`].
    ///
    /// # Errors
    /// Fails if it is not, or the library is read-only.
    pub fn forget_offline_directory(&self, directory: &Path) -> Result<()> {
        let folder =
            self.folders()?.into_iter().find(|folder| folder.offline_directories.iter().any(|path| path == directory));
        let folder = folder.ok_or_else(|| Rejection::NotOffline(directory.into()))?;
        self.get_catalog().write(|connection| {
            mounts::delete_mount(connection, folder.id, folder.get_relative_path(directory))?;
            shapes::delete_orphans(connection)
        })
    }

    /// Records that `folder` is now at `to`. None of its files is parsed or described again.
    ///
    /// # Errors
    /// Fails if `to` lacks most of the folder's files, since the next scan would drop their models, or if it
    /// overlaps another folder of the library.
    pub fn move_folder(&self, folder: &Folder, to: &Path) -> Result<Folder> {
        let to = canonicalize_directory(to)?;
        let sample =
            self.get_catalog().read(|connection| files::sample_paths(connection, folder.id, RELOCATION_SAMPLE_SIZE))?;
        let missing: Vec<_> = sample.iter().filter(|file| !to.join(file).exists()).collect();
        if 2 * missing.len() > sample.len() {
            return Err(Rejection::FilesMissing {
                old_path: folder.path.clone(),
                new_path: to,
                example: missing[0].clone(),
            }
            .into());
        }
        let (identity, _) = DirectoryIdentity::read(&to, None).map_err(|error| Error::Io(to.clone(), error))?;
        self.get_catalog().write(|connection| {
            let overlaps =
                |other: &Folder| other.id != folder.id && (other.path.starts_with(&to) || to.starts_with(&other.path));
            if let Some(other) = folders::list_folders(connection)?.into_iter().find(overlaps) {
                return Err(Rejection::FoldersOverlap { new_path: to.clone(), other: other.path }.into());
            }
            folders::update_path(connection, folder.id, &to)?;
            folders::update_offline(connection, folder.id, false)?;
            mounts::update_folder_identity(connection, folder.id, &identity)
        })?;
        self.folder(&to)
    }
}
