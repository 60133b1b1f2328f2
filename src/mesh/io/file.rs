//! Files on disk and the models in them: plain files, members of archives and objects of projects.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use memmap2::MmapMut;
use strum::VariantArray;

use super::archive::{Archive, ArchiveFormat, Members};
use super::archive_contents::ArchiveContents;
use super::format::Format;
use super::formats::piece::{Piece, Sidecars};
use super::limits::{self, Reservation};
use super::parse::parse_pieces;
use super::references::{Reference, can_have_references, extract_model_references};
use super::source::Source;
use crate::jobs::Job;
use crate::mesh::cause::{Cause, check_limit};
use crate::mesh::geometry::{Hash, Mesh};

/// The version of the archive readers. See [`ModelFile::get_reader_version`].
const ARCHIVE_READER_VERSION: u32 = 1;

/// One model of a file, or the reason why a part of the file gave none.
pub struct Entry {
    /// As in [`Source`].
    pub member: Option<String>,
    /// As in [`Source`].
    pub object: Option<String>,
    /// The hash of the innermost file's bytes.
    pub hash: Hash,
    /// Its surface.
    pub mesh: Result<Mesh, Cause>,
}

enum Contents {
    Model(Format, MmapMut),
    Archive(Archive),
}

/// An open file that should hold models.
pub struct ModelFile {
    path: PathBuf,
    contents: Contents,
    _reservation: Reservation,
}

/// Receives a member's full path, its bytes and access to its sibling files. Returns whether to continue.
type MemberVisitor<'a> = &'a mut dyn FnMut(String, Result<Vec<u8>, Cause>, Sidecars) -> bool;

/// Visits the requested members of `archive` and of nested archives. Returns false if `visit` stopped it.
fn visit_members(
    archive: &Archive,
    prefix: &str,
    depth: usize,
    is_requested: &dyn Fn(&str) -> bool,
    visit: MemberVisitor,
) -> Result<bool, Cause> {
    check_limit(depth as u64, limits::ARCHIVE_NESTING as u64, "archives within each other")?;
    let mut should_continue = true;
    let mut is_member_requested = |name: &str| is_requested(&format!("{prefix}{name}"));
    archive.for_each_member(Members::Indexable, &mut is_member_requested, &mut |name, bytes| {
        let path = format!("{prefix}{name}");
        let read_sibling = |relative_path: &str| {
            let mut components: Vec<&str> = name.split('/').collect();
            components.pop();
            for component in relative_path.split('/').filter(|component| *component != ".") {
                if component == ".." {
                    components.pop();
                } else {
                    components.push(component);
                }
            }
            let sibling = archive.read_member(&components.join("/"));
            sibling
                .inspect_err(|cause| tracing::debug!(relative_path, %cause, "cannot read the referenced member"))
                .ok()?
        };
        should_continue = match (ArchiveFormat::from_path(name.as_ref()), bytes) {
            (Some(format), Ok(bytes)) => {
                visit_members(&archive.open_nested(format, bytes), &format!("{path}/"), depth + 1, is_requested, visit)
                    .unwrap_or_else(|cause| visit(path, Err(cause), &read_sibling))
            }
            (_, bytes) => visit(path, bytes, &read_sibling),
        };
        should_continue
    })?;
    Ok(should_continue)
}

/// Fails unless `path` is a regular file. A pipe or a device could be endless.
fn get_regular_file_size(path: &Path) -> io::Result<u64> {
    match std::fs::metadata(path)? {
        metadata if metadata.is_file() => Ok(metadata.len()),
        metadata if metadata.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        _ => Err(io::Error::other("it is not a file")),
    }
}

fn read_file(path: &Path) -> Result<MmapMut, Cause> {
    let size = get_regular_file_size(path)?;
    check_limit(size, limits::FILE_BYTES, "bytes")?;
    let mut bytes = MmapMut::map_anon(size as usize)?;
    // Without huge pages, page faults take a third of the time that a large file needs.
    #[cfg(target_os = "linux")]
    if let Err(error) = bytes.advise(memmap2::Advice::HugePage) {
        tracing::trace!(%error, "huge pages are not available");
    }
    File::open(path)?.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// Hashes the regular file at `path`, and calls `on_progress` after each block.
pub fn hash_file(path: &Path, on_progress: impl Fn()) -> io::Result<Hash> {
    let size = get_regular_file_size(path)?;
    let mut reader = BufReader::with_capacity(1 << 16, File::open(path)?.take(size));
    let mut hasher = blake3::Hasher::new();
    while let block @ [_, ..] = reader.fill_buf()? {
        let length = block.len();
        hasher.update(block);
        reader.consume(length);
        on_progress();
    }
    Ok(hasher.finalize().into())
}

/// Makes the names of a file's objects unique. The only object of a file gets no name.
fn assign_object_names(mut pieces: Vec<Piece>) -> Vec<Piece> {
    let has_several = pieces.iter().filter(|piece| piece.name.is_some()).count() > 1;
    let mut used_names = HashSet::new();
    for piece in &mut pieces {
        piece.name = piece.name.take().filter(|_| has_several).map(|name| {
            let numbered = (used_names.len() + 1..).map(|number| format!("{name} ({number})"));
            let mut candidates = std::iter::once(name.clone()).chain(numbered);
            candidates.find(|name| used_names.insert(name.clone())).expect("the sequence is infinite")
        });
    }
    pieces
}

impl ModelFile {
    /// Whether `path` has the extension of a model or an archive.
    pub fn is_promised_by(path: &Path) -> bool {
        Format::of(path).is_some() || Self::is_archive(path)
    }

    /// Whether `path` has the extension of an archive.
    pub fn is_archive(path: &Path) -> bool {
        ArchiveFormat::from_path(path).is_some()
    }

    /// The extensions of models and archives, in lower case.
    pub fn extensions() -> impl Iterator<Item = &'static str> {
        let of_models = Format::VARIANTS.iter().flat_map(|format| format.extensions());
        of_models.copied().chain(ArchiveFormat::EXTENSIONS.map(|(extension, _)| extension))
    }

    /// The version of the code that reads the file at `path`. A library reads a file again once this is
    /// higher than the version that it stored. An archive's version rises with that of every format.
    pub(crate) fn get_reader_version(path: &Path) -> u32 {
        Format::of(path).map(Format::get_reader_version).unwrap_or_else(|| {
            let formats = Format::VARIANTS.iter();
            ARCHIVE_READER_VERSION + formats.map(|format| format.get_reader_version() - 1).sum::<u32>()
        })
    }

    /// Opens the file at `path`. If it is large, this blocks until few enough other large files are open.
    ///
    /// # Errors
    /// Fails if the file cannot be read, is too large or has an unknown extension.
    pub fn open(path: &Path) -> Result<Self, Cause> {
        let _reservation = Reservation::new(get_regular_file_size(path)?);
        let contents = match Format::of(path) {
            Some(format) => Contents::Model(format, read_file(path)?),
            None => Contents::Archive(Archive::open(path)?),
        };
        Ok(Self { path: path.into(), contents, _reservation })
    }

    /// The hash of the bytes of any regular file.
    ///
    /// # Errors
    /// Fails if the file cannot be read.
    pub fn hash_of(path: &Path) -> io::Result<Hash> {
        hash_file(path, || {})
    }

    /// The hash of its bytes.
    ///
    /// # Errors
    /// Fails if it is an archive that cannot be read.
    pub fn hash(&self) -> io::Result<Hash> {
        match &self.contents {
            Contents::Model(_, bytes) => Ok(blake3::hash(bytes).into()),
            Contents::Archive(_) => Self::hash_of(&self.path),
        }
    }

    /// If it is an archive, the name and hash of every member other than system metadata.
    ///
    /// # Errors
    /// Fails if any member cannot be decompressed.
    pub fn member_hashes(&self) -> Result<Vec<(String, Hash)>, Cause> {
        match &self.contents {
            Contents::Model(..) => Ok(Vec::new()),
            Contents::Archive(_) => Ok(ArchiveContents::read(&self.path)?.members),
        }
    }

    /// Its references to other files on disk. An archive has none.
    pub(crate) fn extract_references(&self) -> Vec<Reference> {
        match &self.contents {
            Contents::Model(format, bytes) => extract_model_references(*format, bytes),
            Contents::Archive(_) => Vec::new(),
        }
    }

    /// The hash and the references of the file at `path`. Only a format with references is loaded into memory.
    pub(crate) fn read_hash_and_references(path: &Path) -> Result<(Hash, Vec<Reference>), Cause> {
        if !Format::of(path).is_some_and(can_have_references) {
            return Ok((Self::hash_of(path)?, Vec::new()));
        }
        let file = Self::open(path)?;
        Ok((file.hash()?, file.extract_references()))
    }

    /// The model files at `path`: its members if it is an archive that has any, and otherwise itself.
    pub fn members(path: PathBuf) -> Vec<Source> {
        let names = if Self::is_archive(&path) {
            // Reading the returned source reports the error.
            Self::open(&path).and_then(|file| file.list_model_members()).unwrap_or_default()
        } else {
            Vec::new()
        };
        if names.is_empty() {
            vec![path.into()]
        } else {
            names.into_iter().map(|name| Source { member: Some(name), ..path.clone().into() }).collect()
        }
    }

    fn list_model_members(&self) -> Result<Vec<String>, Cause> {
        let names = RefCell::new(Vec::new());
        if let Contents::Archive(archive) = &self.contents {
            let record_name = |name: &str| {
                if Format::of(name.as_ref()).is_some() {
                    names.borrow_mut().push(name.to_owned());
                }
                Self::is_archive(name.as_ref())
            };
            visit_members(archive, "", 1, &record_name, &mut |_, _, _| true)?;
        }
        Ok(names.into_inner())
    }

    /// Visits the pieces of each requested model file. Returns the sibling files that the parser asked for.
    fn for_each_file(
        self,
        is_requested: &dyn Fn(&str) -> bool,
        job: Option<&Job>,
        mut visit: impl FnMut(Option<String>, Option<Hash>, Result<Vec<Piece>, Cause>) -> bool,
    ) -> Vec<PathBuf> {
        let sibling_paths = RefCell::new(Vec::new());
        match self.contents {
            Contents::Model(format, bytes) => {
                let sibling_error = RefCell::new(None);
                let read_sibling = |relative_path: &str| {
                    sibling_paths.borrow_mut().push(relative_path.into());
                    let path = self.path.with_file_name(relative_path);
                    match read_file(&path) {
                        Ok(bytes) => return Some(bytes.to_vec()),
                        // The sibling exists, so the model is not incomplete, and a later attempt may succeed.
                        Err(cause @ Cause::Io(_)) if path.is_file() => *sibling_error.borrow_mut() = Some(cause),
                        Err(cause) => tracing::debug!(?path, %cause, "the referenced file is not available"),
                    }
                    None
                };
                let pieces = parse_pieces(format, bytes, &read_sibling, job)
                    .map_err(|cause| sibling_error.take().unwrap_or(cause));
                visit(None, None, pieces.map(assign_object_names));
            }
            Contents::Archive(archive) => {
                let result = visit_members(&archive, "", 1, is_requested, &mut |member, bytes, read_sibling| {
                    let hash = bytes.as_ref().ok().map(|bytes| blake3::hash(bytes).into());
                    let format = Format::of(member.as_ref()).ok_or(Cause::UnknownFormat);
                    let pieces = bytes.and_then(|bytes| parse_pieces(format?, bytes, read_sibling, job));
                    visit(Some(member), hash, pieces.map(assign_object_names))
                });
                if let Err(cause) = result {
                    visit(None, None, Err(cause));
                }
            }
        }
        sibling_paths.into_inner()
    }

    /// Visits each of its models until `visit` returns false. `hash` is the file's own. Returns the files
    /// that its geometry is in, relative to its directory.
    pub fn for_each_model(self, hash: Hash, mut visit: impl FnMut(Entry) -> bool) -> Vec<PathBuf> {
        self.for_each_file(&|name| Self::is_promised_by(name.as_ref()), None, |member, member_hash, pieces| {
            let hash = member_hash.unwrap_or(hash);
            let mut visit = |object, mesh| visit(Entry { member: member.clone(), object, hash, mesh });
            match pieces {
                Err(Cause::CompilerOutput) => true,
                Ok(pieces) if pieces.iter().any(|piece| piece.name.is_some()) => pieces
                    .into_iter()
                    .filter(|piece| piece.name.is_some())
                    .all(|piece| visit(piece.name, Ok(piece.mesh))),
                pieces => visit(None, pieces.and_then(Piece::join)),
            }
        })
    }

    /// Reads the model at `source`. Also returns the names of all objects of its innermost file.
    pub(super) fn read_model(self, source: &Source, job: Option<&Job>) -> Result<(Mesh, Vec<String>), Cause> {
        let member = match (&self.contents, &source.member) {
            (Contents::Archive(_), None) => match self.list_model_members()? {
                names if names.len() > 1 => return Err(Cause::Several(names)),
                mut names => names.pop().ok_or(Cause::NoModels)?,
            },
            (_, member) => member.clone().unwrap_or_default(),
        };
        let is_on_path =
            |name: &str| member.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        let mut result = None;
        self.for_each_file(&is_on_path, job, |_, _, pieces| result.replace(pieces).is_some());
        let pieces = result.ok_or_else(|| Cause::Absent(member.clone()))??;
        let object_names = pieces.iter().filter_map(|piece| piece.name.clone()).collect();
        let mesh = match &source.object {
            Some(object) => {
                let piece = pieces.into_iter().find(|piece| piece.name == source.object);
                piece.ok_or_else(|| Cause::Absent(object.clone()))?.mesh
            }
            None => Piece::join(pieces)?,
        };
        Ok((mesh, object_names))
    }
}
