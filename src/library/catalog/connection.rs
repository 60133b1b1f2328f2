//! Opening the catalogue, its connection pool, and transactions.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bstr::ByteSlice;
use rusqlite::backup::{Backup, StepResult};
use rusqlite::functions::FunctionFlags;
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use super::migrations::{FORMAT_VERSION, check_format_version, migrate, read_format_version};
use super::sql::encode_path;
use crate::library::error::{Error, Result};
use crate::library::file_system::{get_network_file_system, is_writable};
use crate::mesh::FileStamp;

/// How long a write waits for another connection's write. Readers never block a write.
const BUSY_TIMEOUT: Duration = Duration::from_secs(120);
/// The same for a durable write, which a user is waiting for.
const DURABLE_BUSY_TIMEOUT: Duration = Duration::from_secs(10);

/// The files of a read-only catalogue. When another user changes them, pooled connections are stale.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct FileState {
    database: Option<FileStamp>,
    has_wal: bool,
    has_wal_index: bool,
}

/// The database of one library. Any number of threads and processes may use it at once.
pub struct Catalog {
    path: PathBuf,
    is_read_only: bool,
    idle_connections: Mutex<Vec<(Connection, FileState)>>,
    /// A temporary copy that replaces a read-only catalogue once that needs a migration or derived data.
    private_copy: Mutex<Option<Connection>>,
}

impl Catalog {
    /// Opens the catalogue in `directory`. Creates or migrates it if necessary.
    pub fn open(directory: &Path) -> Result<Self> {
        let existing_directory = directory.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(Path::new("."));
        if let Some(file_system) = get_network_file_system(existing_directory) {
            return Err(Error::NetworkFileSystem { path: directory.into(), file_system });
        }
        std::fs::create_dir_all(directory).map_err(|error| Error::Io(directory.into(), error))?;
        let path = directory.join("catalogue.sqlite");
        let is_read_only = !is_writable(directory) || path.exists() && !is_writable(&path);
        if is_read_only && !path.exists() {
            return Err(Error::ReadOnly(directory.into()));
        }
        let catalog = Self { path, is_read_only, idle_connections: Mutex::default(), private_copy: Mutex::default() };
        let version = catalog.with_connection(|connection| read_format_version(connection, &catalog.path))?;
        if version < FORMAT_VERSION {
            catalog.upgrade(version)?;
        }
        Ok(catalog)
    }

    fn upgrade(&self, version: i64) -> Result<()> {
        if self.is_read_only {
            self.create_private_copy()?;
            return self.with_connection(|connection| migrate(connection, &self.path));
        }
        if version > 0 {
            tracing::info!("Migrating the library from format {version} to format {FORMAT_VERSION}.");
        }
        // A change of the journal mode does not wait for other connections, and a migration may outlast
        // the busy timeout.
        let lock_path = self.path.with_file_name("create.lock");
        let lock = File::create(&lock_path).and_then(|file| file.lock().map(|()| file));
        let _lock = lock.map_err(|error| Error::Io(lock_path, error))?;
        let result = self.with_connection(|connection| {
            connection.execute_batch("PRAGMA page_size = 8192; PRAGMA journal_mode = WAL")?;
            migrate(connection, &self.path)
        });
        // Closing the last connection also deletes the log, which a migration makes large.
        self.lock_idle_connections().clear();
        result
    }

    /// The path of the database file.
    pub fn get_path(&self) -> &Path {
        &self.path
    }

    pub fn is_read_only(&self) -> bool {
        self.is_read_only
    }

    /// Fails if the library is read-only.
    pub fn check_writable(&self) -> Result<()> {
        if self.is_read_only { Err(Error::ReadOnly(self.path.clone())) } else { Ok(()) }
    }

    /// Runs `work` on one snapshot of the catalogue. `work` must not start another transaction.
    pub fn read<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.with_connection(|connection| self.run_transaction(connection, TransactionBehavior::Deferred, work))
    }

    /// Runs `work` in a write transaction. Fails if the library is read-only.
    pub fn write<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.check_writable()?;
        self.write_derived(work)
    }

    /// Like [`Self::write`], for data that can be recomputed. A read-only library keeps it until it is closed.
    pub fn write_derived<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        if self.is_read_only {
            self.create_private_copy()?;
        }
        self.with_connection(|connection| self.run_transaction(connection, TransactionBehavior::Immediate, work))
    }

    /// Like [`Self::write`], and the transaction survives a power failure.
    pub fn write_durably<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.check_writable()?;
        let run = || {
            let mut connection = self.connect(FileState::default())?;
            connection.busy_timeout(DURABLE_BUSY_TIMEOUT)?;
            connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
            self.run_transaction(&mut connection, TransactionBehavior::Immediate, work)
        };
        run().map_err(|error| self.classify_error(error))
    }

    fn run_transaction<T>(
        &self,
        connection: &mut Connection,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Connection) -> Result<T>,
    ) -> Result<T> {
        let transaction = connection.transaction_with_behavior(behavior)?;
        check_format_version(&transaction, &self.path)?;
        let value = work(&transaction)?;
        transaction.commit()?;
        Ok(value)
    }

    fn with_connection<T>(&self, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let run = || {
            let mut file_state = FileState::default();
            if self.is_read_only {
                if let Some(connection) = self.lock_private_copy().as_mut() {
                    return work(connection);
                }
                file_state = self.read_file_state();
            }
            let idle = self.lock_idle_connections().pop().filter(|(_, state)| *state == file_state);
            let mut connection = idle.map_or_else(|| self.connect(file_state), |(connection, _)| Ok(connection))?;
            let result = work(&mut connection);
            self.lock_idle_connections().push((connection, file_state));
            result
        };
        run().map_err(|error| self.classify_error(error))
    }

    fn lock_idle_connections(&self) -> MutexGuard<'_, Vec<(Connection, FileState)>> {
        self.idle_connections.lock().expect("no code panics under this lock")
    }

    fn lock_private_copy(&self) -> MutexGuard<'_, Option<Connection>> {
        // A panic rolls its transaction back, so the connection stays usable.
        self.private_copy.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn read_file_state(&self) -> FileState {
        FileState {
            database: FileStamp::read(&self.path).ok(),
            has_wal: self.path.with_extension("sqlite-wal").exists(),
            has_wal_index: self.path.with_extension("sqlite-shm").exists(),
        }
    }

    fn connect(&self, file_state: FileState) -> Result<Connection> {
        let connection = if self.is_read_only {
            self.connect_read_only(file_state)?
        } else {
            // Without `SQLITE_OPEN_URI`, so that a directory named `file:…` is an ordinary path.
            let flags = OpenFlags::default().difference(OpenFlags::SQLITE_OPEN_URI);
            Connection::open_with_flags(&self.path, flags)?
        };
        configure_connection(&connection)?;
        Ok(connection)
    }

    /// Reading a database in WAL mode normally creates the log and its index, which is impossible here.
    fn connect_read_only(&self, file_state: FileState) -> Result<Connection> {
        let needs_private_index = file_state.has_wal && !file_state.has_wal_index;
        let options = match (file_state.has_wal, needs_private_index) {
            (false, _) => "immutable=1",
            (true, false) => "mode=ro",
            (true, true) if cfg!(windows) => "vfs=win32-none",
            (true, true) => "vfs=unix-none",
        };
        let path = encode_path(&self.path);
        let uri =
            format!("file:{}?{options}", percent_encoding::percent_encode(&path, percent_encoding::NON_ALPHANUMERIC));
        let connection =
            Connection::open_with_flags(uri, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?;
        if needs_private_index {
            connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
        }
        Ok(connection)
    }

    fn create_private_copy(&self) -> Result<()> {
        let mut private_copy = self.lock_private_copy();
        if private_copy.is_some() {
            return Ok(());
        }
        let copy_database = || {
            let source = self.connect(self.read_file_state())?;
            // The empty name gives a temporary file that SQLite deletes.
            let mut copy = Connection::open("")?;
            if Backup::new(&source, &mut copy)?.step(-1)? != StepResult::Done {
                return Err(Error::Busy(self.path.clone()));
            }
            configure_connection(&copy)?;
            Ok(copy)
        };
        *private_copy = Some(copy_database().map_err(|error| self.classify_error(error))?);
        Ok(())
    }

    fn classify_error(&self, error: Error) -> Error {
        let path = self.path.clone();
        match &error {
            Error::Sql(cause) => match cause.sqlite_error_code() {
                Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => Error::Damaged(path),
                Some(ErrorCode::DiskFull) => Error::Full(path),
                Some(ErrorCode::DatabaseBusy) => Error::Busy(path),
                Some(ErrorCode::ReadOnly) => Error::ReadOnly(path),
                _ => error,
            },
            Error::Io(path, cause) if cause.kind() == std::io::ErrorKind::StorageFull => Error::Full(path.clone()),
            _ => error,
        }
    }
}

fn configure_connection(connection: &Connection) -> rusqlite::Result<()> {
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(96);
    connection.execute_batch("PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -4000")?;
    // SQLite's own `lower` handles only ASCII.
    connection.create_scalar_function("fold_case", 1, FunctionFlags::SQLITE_DETERMINISTIC, |call| {
        Ok(call.get_raw(0).as_bytes().unwrap_or_default().to_str_lossy().to_lowercase())
    })
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;
    use crate::mesh::Export;
    use crate::samples::{Family, Sample};
    use crate::{Job, Library};

    /// At its `max_page_count`, SQLite fails with the code that it has for `ENOSPC`.
    #[test]
    fn a_full_disk_is_reported_and_indexing_resumes_once_there_is_space() -> Result<()> {
        let directory = tempfile::tempdir().unwrap();
        let model_directory = directory.path().join("models");
        std::fs::create_dir(&model_directory).unwrap();
        let save_models = |number| {
            for Sample { name, mesh, .. } in Family::ALL.map(|family| Sample::new(family, number)) {
                std::fs::write(model_directory.join(name + ".stl"), Export::Stl.bytes(&mesh)).unwrap();
            }
        };
        let job = Job::default().serial();
        let library = Library::open(directory.path().join("library"))?;
        save_models(1);
        library.index(&model_directory, &job)?;
        // A limit below the current size becomes the current size.
        for (connection, _) in library.get_catalog().lock_idle_connections().iter() {
            connection.pragma_update(None, "max_page_count", 1)?;
        }

        save_models(2);
        assert_matches!(library.index(&model_directory, &job), Err(Error::Full(_)));
        let stored_count = library.model_count()?;
        assert!((12..24).contains(&stored_count), "{stored_count}");

        let library = Library::open(library.directory())?;
        assert_eq!(library.index(&model_directory, &job)?.read, 24 - stored_count);
        let matches = library.search(&crate::describe(&Sample::new(Family::Mug, 2).mesh), 99)?;
        assert_eq!(matches.len(), 24);
        assert_eq!(matches[0].model.source.name(), "mug-02.stl");
        Ok(())
    }
}
