//! Decides whether a file system event can change the catalogue.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use notify::event::{CreateKind, ModifyKind, RemoveKind};
use notify::{Event, EventKind};

use super::catalog::files;
use super::error::Result;
use super::folder::{Exclusions, Folder};
use super::handle::Library;
use crate::mesh::ModelFile;
use crate::mesh::io::ignored::is_ignored_entry;

struct FolderRules {
    folder: Folder,
    exclusions: Exclusions,
    own_directory: Option<PathBuf>,
}

/// The library's settings and companion names at one time.
pub struct EventFilter {
    library: Library,
    folders: Vec<FolderRules>,
    /// The lowercase file names of all companions.
    companion_names: HashSet<String>,
}

fn get_lowercase_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

impl EventFilter {
    pub fn load(library: &Library) -> Result<Self> {
        let mut folders = Vec::new();
        for folder in library.folders()? {
            let own_directory = library.get_own_directory(&folder.path);
            folders.push(FolderRules { exclusions: folder.build_exclusions()?, own_directory, folder });
        }
        let companion_paths = library.get_catalog().read(files::list_companion_paths)?;
        let companion_names = companion_paths.iter().map(|path| get_lowercase_name(path)).collect();
        Ok(Self { library: library.clone(), folders, companion_names })
    }

    pub fn is_relevant(&self, event: &Event) -> Result<bool> {
        for path in &event.paths {
            if self.is_path_relevant(path, event.kind)? {
                return Ok(true);
            }
        }
        Ok(event.need_rescan() || event.paths.is_empty())
    }

    fn is_path_relevant(&self, path: &Path, kind: EventKind) -> Result<bool> {
        let Some(rules) = self.folders.iter().find(|rules| path.starts_with(&rules.folder.path)) else {
            return Ok(true);
        };
        let is_skipped = |ancestor: &Path| {
            is_ignored_entry(ancestor)
                || rules.own_directory.as_deref() == Some(ancestor)
                || rules.exclusions.is_excluded(ancestor)
        };
        if path.ancestors().take_while(|ancestor| *ancestor != rules.folder.path).any(is_skipped) {
            return Ok(false);
        } else if ModelFile::is_promised_by(path) || self.companion_names.contains(&get_lowercase_name(path)) {
            return Ok(true);
        }
        // Any other path matters only as a directory, or a link to one, that holds or held models.
        let relative_path = rules.folder.get_relative_path(path);
        let held_models = || {
            self.library
                .get_catalog()
                .read(|connection| files::has_files_below(connection, rules.folder.id, relative_path))
        };
        match kind {
            // Windows reports a write to a file as `Any`, also for the file's directory.
            EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Any) | EventKind::Access(_) => Ok(false),
            EventKind::Create(CreateKind::Folder) => Ok(true),
            EventKind::Remove(RemoveKind::Folder) => held_models(),
            _ => Ok(held_models()? || path.is_dir()),
        }
    }
}

#[cfg(test)]
mod tests {
    use notify::event::{DataChange, RenameMode};

    use super::*;
    use crate::jobs::Job;

    #[test]
    fn only_models_companions_and_their_directories_are_relevant() -> Result<()> {
        let directory = tempfile::tempdir().unwrap();
        let root = crate::mesh::io::paths::canonicalize(directory.path()).unwrap();
        std::fs::create_dir(root.join("chair")).unwrap();
        std::fs::write(root.join("chair/a.obj"), "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n").unwrap();
        let library = Library::open(root.join("library"))?;
        library.scan(&[library.configure_directory(&root, None, Some(&["build".into()]))?], &Job::default())?;
        std::fs::remove_dir_all(root.join("chair")).unwrap();

        let filter = EventFilter::load(&library)?;
        let write = EventKind::Modify(ModifyKind::Data(DataChange::Any));
        let rename = EventKind::Modify(ModifyKind::Name(RenameMode::From));
        let create = EventKind::Create(CreateKind::File);
        let cases = [
            ("new.STL", create, true),
            ("chair/A.mtl", write, true),
            ("chair", rename, true),
            ("new", EventKind::Create(CreateKind::Folder), true),
            ("notes.txt", create, false),
            ("notes.txt", rename, false),
            ("print.gcode", write, false),
            ("repository/.git/objects/ab", EventKind::Create(CreateKind::Folder), false),
            ("chair/build/deep/a.stl", write, false),
            ("library/samples/a.stl", create, false),
        ];
        for (path, kind, expected) in cases {
            assert_eq!(filter.is_relevant(&Event::new(kind).add_path(root.join(path)))?, expected, "{path} {kind:?}");
        }
        Ok(())
    }
}
