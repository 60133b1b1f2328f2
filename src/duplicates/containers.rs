//! Checks what a directory or archive holds besides duplicated models, and whether a duplicate is part of a kit.
//!
//! These checks mostly compare names and sizes. Planning a move compares the hashes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::content::ContentReader;
use super::counterparts::CounterpartLocator;
use super::group::Member;
use super::obstacle::Obstacle;
use crate::library::catalog::models;
use crate::library::{Folder, Library, Result};
use crate::logging::ResultExt;
use crate::mesh::io::archive_contents::list_archive;
use crate::mesh::io::ignored::{is_ignored_entry, is_in_ignored_directory};
use crate::mesh::{Hash, ModelFile};

/// The extensions of files that are known not to be models. Any other file may be one in an unsupported format.
const DOCUMENT_EXTENSIONS: &[&str] = &[
    "bgcode", "bin", "bmp", "csv", "dds", "doc", "docx", "exr", "gcode", "gif", "hdr", "heic", "htm", "html", "ini",
    "jpeg", "jpg", "json", "ktx2", "log", "md", "mov", "mp4", "mtl", "nfo", "odt", "pdf", "png", "rst", "rtf", "svg",
    "tga", "tif", "tiff", "txt", "url", "webloc", "webp", "xlsx", "yaml", "yml",
];

fn may_be_model(path: &Path) -> bool {
    let is_document =
        |extension: &std::ffi::OsStr| DOCUMENT_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
    path.extension().is_some_and(|extension| !is_document(extension)) && !is_in_ignored_directory(path)
}

/// A kept model and its copy.
#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    pub kept: &'a Member,
    pub copy: &'a Member,
}

/// A file of a directory or archive that the kept copy lacks.
pub(super) struct UniqueFile {
    /// Relative to the directory or archive.
    pub path: PathBuf,
    pub may_be_model: bool,
}

/// The first of `files` that may be a model, or else the first.
fn select_unique_file(files: impl Iterator<Item = UniqueFile>) -> Option<UniqueFile> {
    let mut first = None;
    for file in files {
        if file.may_be_model {
            return Some(file);
        }
        first.get_or_insert(file);
    }
    first
}

/// Looks for the other files of a duplicate near its kept models, and in their archives.
struct KeptCopy<'a> {
    locator: CounterpartLocator,
    archives: HashSet<&'a Path>,
    /// The lowercase file names and the sizes of the members of `archives`.
    archive_members: HashSet<(String, u64)>,
    reader: ContentReader,
}

fn get_member_key(path: &Path, bytes: u64) -> (String, u64) {
    (path.file_name().unwrap_or_default().to_string_lossy().to_lowercase(), bytes)
}

impl<'a> KeptCopy<'a> {
    /// `get_relative_path` gives the path of a copy within the duplicate.
    fn new(pairs: &[Pair<'a>], get_relative_path: impl Fn(&'a Member) -> &'a Path) -> Self {
        // A kept archive that is identical to the copy's is itself a file of the kept tree.
        let (on_disk, in_archives): (Vec<Pair>, Vec<Pair>) = pairs
            .iter()
            .partition(|pair| pair.kept.model.source.member.is_none() || pair.kept.file_hash == pair.copy.file_hash);
        let locator =
            CounterpartLocator::new(on_disk.iter().map(|pair| (get_relative_path(pair.copy), pair.kept.get_path())));
        let archives: HashSet<&Path> = in_archives.iter().map(|pair| pair.kept.get_path()).collect();
        let members = archives.iter().flat_map(|archive| list_archive(archive).ok_or_log(archive).unwrap_or_default());
        let archive_members = members.map(|member| get_member_key(member.name.as_ref(), member.bytes)).collect();
        Self { locator, archives, archive_members, reader: ContentReader::default() }
    }

    /// Whether the file `relative_path` of `bytes` has a counterpart other than `own_path`. A file of a supported
    /// format, which is one that was not indexed, must also have the hash that `get_hash` gives.
    fn has_counterpart(
        &self,
        relative_path: &Path,
        bytes: u64,
        own_path: &Path,
        get_hash: impl Fn() -> Option<Hash>,
    ) -> bool {
        let has_size =
            |path: &PathBuf| path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == bytes);
        let mut on_disk =
            self.locator.list_candidates(relative_path).into_iter().filter(|path| path != own_path && has_size(path));
        let is_in_archive = self.archive_members.contains(&get_member_key(relative_path, bytes));
        if !ModelFile::is_promised_by(relative_path) {
            return is_in_archive || on_disk.next().is_some();
        }
        let archive_has_hash = |archive: &&Path| {
            let contents = self.reader.read_archive(archive).ok_or_log(archive).zip(get_hash());
            contents.is_some_and(|(contents, hash)| contents.members.iter().any(|(_, other)| *other == hash))
        };
        on_disk
            .any(|path| self.reader.hash_file(&path).ok_or_log(&path).is_some_and(|(_, hash)| Some(hash) == get_hash()))
            || is_in_archive && self.archives.iter().any(archive_has_hash)
    }
}

/// A file below `directory` that is not a copy of `pairs` and has no counterpart near the kept files.
pub(super) fn find_unique_file(directory: &Path, pairs: &[Pair]) -> Option<UniqueFile> {
    let kept_copy = KeptCopy::new(pairs, |copy| copy.get_path().strip_prefix(directory).unwrap_or(Path::new("")));
    let paired: HashSet<&Path> = pairs.iter().flat_map(|pair| [pair.kept.get_path(), pair.copy.get_path()]).collect();
    let entries = WalkDir::new(directory).min_depth(1).sort_by_file_name().into_iter();
    select_unique_file(entries.filter_entry(|entry| !is_ignored_entry(entry.path())).filter_map(|entry| {
        let path = match entry {
            Ok(entry) if entry.file_type().is_dir() || paired.contains(entry.path()) => return None,
            Ok(entry) => entry.into_path(),
            Err(error) => return Some(UniqueFile { path: error.path()?.into(), may_be_model: true }),
        };
        let relative_path = path.strip_prefix(directory).ok()?;
        let get_hash = || Some(kept_copy.reader.hash_file(&path).ok_or_log(&path)?.1);
        let has_counterpart = path
            .metadata()
            .is_ok_and(|metadata| kept_copy.has_counterpart(relative_path, metadata.len(), &path, get_hash));
        (!has_counterpart).then(|| UniqueFile { path: relative_path.into(), may_be_model: may_be_model(relative_path) })
    }))
}

/// A member of `archive` that is not a copy of `pairs` and has no counterpart near the kept models.
pub(super) fn find_unique_member(archive: &Path, pairs: &[Pair]) -> Result<Option<UniqueFile>, Obstacle> {
    let kept_copy = KeptCopy::new(pairs, |copy| copy.model.source.file());
    let paired: HashSet<&Path> = pairs.iter().map(|pair| pair.copy.model.source.file()).collect();
    let nested_archives: HashSet<&Path> = paired.iter().flat_map(|member| member.ancestors().skip(1)).collect();
    let members = list_archive(archive).map_err(Obstacle::from_cause)?;
    Ok(select_unique_file(members.into_iter().filter_map(|member| {
        let path = PathBuf::from(&member.name);
        let get_hash = || {
            let contents = kept_copy.reader.read_archive(archive).ok_or_log(archive)?;
            contents.members.iter().find(|(name, _)| *name == member.name).map(|(_, hash)| *hash)
        };
        let is_kept =
            paired.contains(path.as_path()) || kept_copy.has_counterpart(&path, member.bytes, archive, get_hash);
        (!is_kept).then(|| UniqueFile {
            may_be_model: may_be_model(&path) && !nested_archives.contains(path.as_path()),
            path,
        })
    })))
}

/// The folders of a library, for queries about their directories.
pub(super) struct Directories<'a> {
    library: &'a Library,
    folders: Vec<Folder>,
}

impl<'a> Directories<'a> {
    pub fn new(library: &'a Library) -> Result<Self> {
        Ok(Self { library, folders: library.folders()? })
    }

    fn find_folder(&self, path: &Path) -> Option<&Folder> {
        self.folders.iter().find(|folder| path.starts_with(&folder.path))
    }

    /// The file `path` if it is an archive, and then each directory of the library that contains it.
    pub fn list_containers<'p>(&self, path: &'p Path) -> impl Iterator<Item = &'p Path> + use<'p> {
        let depth = self.find_folder(path).map_or(0, |folder| folder.get_relative_path(path).components().count());
        path.ancestors().take(depth + 1).skip(usize::from(!ModelFile::is_archive(path)))
    }

    /// Whether the catalogue has more than `count` models in the file or directory `path`.
    pub fn has_more_models(&self, path: &Path, count: usize) -> Result<bool> {
        let Some(folder) = self.find_folder(path) else { return Ok(true) };
        let relative_path = folder.get_relative_path(path);
        self.library
            .get_catalog()
            .read(|connection| Ok(models::count_models_at(connection, folder.id, relative_path, count + 1)? > count))
    }

    pub fn has_problems(&self, path: &Path) -> Result<bool> {
        let Some(folder) = self.find_folder(path) else { return Ok(true) };
        self.library
            .get_catalog()
            .read(|connection| models::has_problems_at(connection, folder.id, folder.get_relative_path(path)))
    }

    /// The largest directory of the library that contains `duplicate` and not `kept`. It may be a kit that needs
    /// the duplicate. `None` if the parent of `duplicate` contains `kept`.
    pub fn find_kit_directory<'p>(&self, duplicate: &'p Path, kept: &Path) -> Option<&'p Path> {
        let root = &self.find_folder(duplicate)?.path;
        duplicate
            .ancestors()
            .skip(1)
            .take_while(|ancestor| ancestor.starts_with(root) && !kept.starts_with(ancestor))
            .last()
    }

    /// The obstacle, if `directory` has anything besides the `model_count` models of `pairs` that the kept copy lacks.
    pub fn check_kit(&self, directory: &Path, pairs: &[Pair], model_count: usize) -> Result<Option<Obstacle>> {
        if self.has_more_models(directory, model_count)? {
            return Ok(Some(Obstacle::PartOfKit(directory.into())));
        }
        Ok(find_unique_file(directory, pairs).map(|file| Obstacle::UniqueNeighbor(directory.join(file.path))))
    }
}
