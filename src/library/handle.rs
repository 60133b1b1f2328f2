//! The handle of an open library, and the state that its clones share.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::catalog::Catalog;
use super::catalog::records::RecordSet;
use super::error::{Error, Result};
use super::filter::Filter;
use super::folder::Folder;
use super::index::Index;
use super::io_watchdog::Watchdog;
use super::model::ShapeId;
use crate::descriptor::Recipe;
use crate::mesh::io::paths::canonicalize;

/// An open library. Clones are cheap and share it.
#[derive(Clone)]
pub struct Library(pub(super) Arc<SharedState>);

pub(super) struct SharedState {
    directory: PathBuf,
    pub catalog: Arc<Catalog>,
    /// The last index of each recipe, with the state of the record set that it was loaded from.
    pub indexes: Mutex<HashMap<Recipe, (RecordSet, Index)>>,
    /// The last filter that was applied to an index, and whether each slot passed it.
    pub filter_cache: Mutex<Option<(FilterCacheKey, Arc<[bool]>)>>,
    pub watchdog: Watchdog,
}

/// Everything that determines which slots pass a filter.
#[derive(PartialEq)]
pub(super) struct FilterCacheKey {
    pub filter: Filter,
    pub set_id: i64,
    pub slot_count: usize,
    pub revision: i64,
    pub model_count: usize,
    pub first_outdated_size: Option<ShapeId>,
    pub folders: Vec<Folder>,
}

impl Library {
    /// The default directory of a library, within the system's data directory.
    pub fn default_directory() -> Option<PathBuf> {
        Some(dirs::data_local_dir()?.join("shapekin"))
    }

    /// Opens the library in `directory`. Creates it if there is none, and migrates one of an earlier format.
    ///
    /// A library that cannot be written is opened read-only, and is not changed on disk.
    ///
    /// # Errors
    /// Fails if the library is damaged, is of a newer format, or is on a network file system.
    pub fn open(directory: impl Into<PathBuf>) -> Result<Self> {
        let directory = directory.into();
        Ok(Self(Arc::new(SharedState {
            catalog: Arc::new(Catalog::open(&directory)?),
            directory,
            indexes: Mutex::default(),
            filter_cache: Mutex::default(),
            watchdog: Watchdog::default(),
        })))
    }

    /// The directory that the library is stored in.
    pub fn directory(&self) -> &Path {
        &self.0.directory
    }

    /// Whether it can only be searched, because its files cannot be written.
    pub fn is_read_only(&self) -> bool {
        self.0.catalog.is_read_only()
    }

    pub(crate) fn get_catalog(&self) -> &Catalog {
        &self.0.catalog
    }

    /// The library's own directory, which a scan of `folder` leaves out, unless `folder` is within it.
    pub(crate) fn get_own_directory(&self, folder: &Path) -> Option<PathBuf> {
        canonicalize(self.directory()).ok().filter(|own| !folder.starts_with(own))
    }

    fn open_lock_file(&self, name: &str) -> Result<(File, PathBuf)> {
        self.get_catalog().check_writable()?;
        let path = self.directory().join(format!("{name}.lock"));
        match File::create(&path) {
            Ok(file) => Ok((file, path)),
            Err(error) => Err(Error::Io(path, error)),
        }
    }

    /// Blocks until no other process holds the lock `name`, and holds it until the file is dropped.
    pub(crate) fn acquire_lock(&self, name: &str) -> Result<File> {
        let (file, path) = self.open_lock_file(name)?;
        file.lock().map_err(|error| Error::Io(path, error))?;
        Ok(file)
    }

    /// Like [`Self::acquire_lock`], but fails if another process holds the lock for more than a second.
    pub(crate) fn try_acquire_lock(&self, name: &str) -> Result<File> {
        let (file, path) = self.open_lock_file(name)?;
        // A child process that is being spawned shares the descriptor of a released lock for a moment.
        for _ in 0..20 {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::WouldBlock) => std::thread::sleep(std::time::Duration::from_millis(50)),
                Err(TryLockError::Error(error)) => return Err(Error::Io(path, error)),
            }
        }
        Err(Error::Busy(self.directory().into()))
    }
}
