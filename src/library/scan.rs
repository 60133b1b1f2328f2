//! Brings the catalogue up to date with the folders on disk.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::catalog::files::{self, FileContent, FileId};
use super::catalog::{folders, shapes};
use super::changes::{Changes, PendingFile, ScanMode, detect_changes};
use super::error::{Error, Result};
use super::folder::Folder;
use super::handle::Library;
use super::ingest::{FileReading, Reader, describe_mesh};
use super::model::Problem;
use super::validation::{store_verified, verify_file};
use crate::descriptor::Recipe;
use crate::jobs::Job;
use crate::mesh::io::companions::DirectoryListings;

/// The interval at which results are committed, and so become searchable and survive a kill.
const COMMIT_INTERVAL: Duration = Duration::from_millis(400);

/// The result of a scan.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// The number of files that were parsed.
    pub read: usize,
    /// The number of shapes that were new to the library, and were described.
    pub described: usize,
    /// The number of files whose content is unchanged.
    pub unchanged: usize,
    /// The number of files that have been deleted or excluded.
    pub removed: usize,
    /// What gave no model, of the files that were parsed.
    pub problems: Vec<Problem>,
    /// The folders that are offline. Their models stay.
    pub offline: Vec<Folder>,
}

enum FileUpdate {
    Verified(FileId, FileContent),
    Read(FileReading),
}

/// An update that has not been committed yet.
type PendingUpdate = (Arc<Folder>, FileUpdate);

impl Library {
    /// Adds `folder` if it is new, and scans it.
    ///
    /// # Errors
    /// Fails as [`Self::add_folder`] and [`Self::scan`] do.
    pub fn index(&self, folder: &Path, job: &Job) -> Result<Report> {
        self.scan(&[self.add_folder(folder)?], job)
    }

    /// Reads the new and modified files of `folders`, and drops the deleted ones. A file that cannot be read
    /// is reported as a problem.
    ///
    /// # Errors
    /// Fails if the catalogue cannot be written, or `job` is cancelled. What was read until then is stored.
    pub fn scan(&self, folders: &[Folder], job: &Job) -> Result<Report> {
        self.scan_in_mode(folders, ScanMode::Incremental, job)
    }

    /// Like [`Self::scan`], but parses every file again. Known shapes are not described again.
    ///
    /// # Errors
    /// Fails as [`Self::scan`] does.
    pub fn rescan(&self, folders: &[Folder], job: &Job) -> Result<Report> {
        self.scan_in_mode(folders, ScanMode::Full, job)
    }

    fn scan_in_mode(&self, folders: &[Folder], mode: ScanMode, job: &Job) -> Result<Report> {
        let catalog = self.get_catalog();
        catalog.check_writable()?;
        let mut report = Report::default();
        let mut pending_files = Vec::new();
        let mut deleted_files = Vec::new();
        let mut updates = Vec::new();
        for folder in folders.iter().cloned().map(Arc::new) {
            let Some(changes) = self.detect_changes_with_timeout(&folder, mode, job)? else {
                self.mark_offline(&folder, &mut report)?;
                continue;
            };
            catalog.write(|connection| changes.state.store(connection, &folder))?;
            job.expect(changes.pending.len());
            report.unchanged += changes.unchanged_count;
            for (path, error) in changes.unreadable {
                updates.push((folder.clone(), FileUpdate::Read(FileReading::from_error(&path, error))));
            }
            pending_files.extend(changes.pending.into_iter().map(|file| (folder.clone(), file)));
            deleted_files.push((folder, changes.deleted));
        }

        self.read_files(pending_files, updates, &mut report, job)?;

        for (folder, _) in deleted_files.extract_if(.., |(folder, _)| self.0.watchdog.is_stalled(&folder.path)) {
            self.mark_offline(&folder, &mut report)?;
        }
        // Deletions come last, so that a file that was moved finds its shape still in the catalogue.
        catalog.write(|connection| {
            for (folder, files) in &deleted_files {
                if folders::is_current(connection, folder)? {
                    files.iter().try_for_each(|&file| files::delete_file(connection, file))?;
                    report.removed += files.len();
                }
            }
            shapes::delete_orphans(connection)
        })?;
        report.problems.sort_by(|a, b| a.source.cmp(&b.source));
        report.described += self.complete(Recipe::default(), job)?;
        self.update_sizes(job)?;
        Ok(report)
    }

    fn detect_changes_with_timeout(&self, folder: &Arc<Folder>, mode: ScanMode, job: &Job) -> Result<Option<Changes>> {
        let (library, worker_folder, job) = (self.clone(), folder.clone(), job.clone());
        let detect = move |heartbeat: &_| detect_changes(&library, &worker_folder, mode, heartbeat, &job);
        self.run_with_watchdog(&folder.path, None, detect).unwrap_or(Ok(None))
    }

    fn mark_offline(&self, folder: &Folder, report: &mut Report) -> Result<()> {
        report.offline.push(folder.clone());
        self.get_catalog().write(|connection| {
            if folders::is_current(connection, folder)? {
                folders::update_offline(connection, folder.id, true)?;
            }
            Ok(())
        })
    }

    /// Processes `pending_files` on the pool, and commits their results together with `updates`.
    fn read_files(
        &self,
        pending_files: Vec<(Arc<Folder>, PendingFile)>,
        mut updates: Vec<PendingUpdate>,
        report: &mut Report,
        job: &Job,
    ) -> Result<()> {
        let (library, worker_job) = (self.clone(), job.clone());
        let listings = Arc::new(DirectoryListings::default());
        let process = move |(folder, file): (Arc<Folder>, PendingFile)| {
            let path = file.path.clone();
            let (worker_library, listings, job) = (library.clone(), listings.clone(), worker_job.clone());
            let work = move |_: &_| worker_library.process_file(&file, &listings, &job);
            let update = library.run_with_watchdog(&folder.path, Some(&path), work).unwrap_or(Ok(None));
            update.map(|update| update.map(|update| (folder, update)))
        };
        let mut last_commit = Instant::now();
        let result = job.for_each(pending_files, process, |update| {
            updates.extend(update?);
            job.advance();
            if last_commit.elapsed() > COMMIT_INTERVAL {
                self.commit_updates(std::mem::take(&mut updates), report)?;
                last_commit = Instant::now();
            }
            Ok::<_, Error>(())
        });
        if !updates.is_empty() {
            self.commit_updates(updates, report)?;
        }
        result
    }

    fn process_file(&self, file: &PendingFile, listings: &DirectoryListings, job: &Job) -> Result<Option<FileUpdate>> {
        let catalog = self.get_catalog();
        if let Some(id) = file.verify_against
            && let Some(expected_hash) = catalog.read(|connection| files::get_hash(connection, id))?
            && let Some(content) = verify_file(&file.path, expected_hash, listings)
        {
            return Ok(Some(FileUpdate::Verified(id, content)));
        }
        let reader = Reader { catalog, listings, job, describe: describe_mesh };
        Ok(reader.read_file(&file.path)?.map(FileUpdate::Read))
    }

    fn commit_updates(&self, updates: Vec<PendingUpdate>, report: &mut Report) -> Result<()> {
        self.get_catalog().write(|connection| {
            for (folder, update) in updates {
                match update {
                    _ if !folders::is_current(connection, &folder)? => {}
                    FileUpdate::Verified(file, content) => {
                        store_verified(connection, file, &content)?;
                        report.unchanged += 1;
                    }
                    FileUpdate::Read(reading) => {
                        report.described += reading.store(connection, &folder)?;
                        report.read += 1;
                        report.problems.extend(reading.problems);
                    }
                }
            }
            Ok(())
        })?;
        self.update_cache(Recipe::default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mesh::Export;
    use crate::samples::{Family, Sample};

    #[test]
    fn a_stalled_folder_is_offline_blocks_no_other_and_recovers() -> Result<()> {
        let directory = tempfile::tempdir().unwrap();
        let job = Job::default();
        let library = Library::open(directory.path().join("library"))?;
        let save_model = |folder: &str, number| {
            let path = directory.path().join(format!("{folder}/{number}.stl"));
            std::fs::create_dir_all(path.with_file_name("")).unwrap();
            std::fs::write(&path, Export::Stl.bytes(&Sample::new(Family::Mug, number).mesh)).unwrap();
            library.add_folder(&path.with_file_name("")).unwrap()
        };
        let share = save_model("share", 1);
        library.index(&share.path, &job)?;

        let (unblock, blocked) = crossbeam_channel::bounded::<()>(0);
        assert_eq!(library.run_with_watchdog(&share.path, None, move |_| blocked.recv()), None);
        save_model("share", 2);
        save_model("zone", 3);
        let report = library.scan(&library.folders()?, &job)?;
        assert_eq!((report.read, report.removed), (1, 0));
        assert_eq!(report.offline[0].path, share.path);
        let model = library.search(&crate::describe(&Sample::new(Family::Mug, 1).mesh), 1)?.remove(0).model;
        assert!(model.offline);
        assert!(library.mesh_at_hand(&model).is_none());

        drop(unblock);
        while library.0.watchdog.is_stalled(&share.path) {
            std::thread::yield_now();
        }
        let report = library.scan(&library.folders()?, &job)?;
        assert_eq!((report.read, report.unchanged, report.offline.len()), (1, 2, 0));
        Ok(())
    }

    /// The only test of this binary that installs a worker, which is global.
    #[cfg(unix)]
    #[test]
    fn an_interrupted_read_is_retried_and_a_crash_is_not() -> Result<()> {
        let directory = tempfile::tempdir().unwrap();
        let models = directory.path().join("models");
        std::fs::create_dir(&models).unwrap();
        std::fs::write(models.join("killed.step"), "KILL").unwrap();
        std::fs::write(models.join("crashing.step"), "ABRT").unwrap();
        let script = "ulimit -c 0; kill -$(tail -c 4) $$";
        crate::mesh::Worker { program: "sh".into(), arguments: vec!["-c".into(), script.into()] }.install();
        let library = Library::open(directory.path().join("library"))?;
        let job = Job::default();
        assert_eq!(library.index(&models, &job)?.problems.len(), 2);

        let report = library.index(&models, &job)?;
        assert_eq!((report.read, report.unchanged), (1, 1));
        assert_eq!(report.problems[0].source.name(), "killed.step");
        assert_eq!(library.rescan(&library.folders()?, &job)?.read, 2);
        Ok(())
    }
}
