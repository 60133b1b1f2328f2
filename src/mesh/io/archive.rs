//! ZIP, 7z and RAR archives, decompressed in memory under a size limit.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use zip::result::ZipError;

use super::ignored::{is_in_ignored_directory, is_system_metadata};
use super::limits;
use super::signature::detect_failed_download;
use crate::jobs::catch_panic;
use crate::mesh::cause::{Cause, check_limit};

/// The number of bytes that may still be decompressed from one file, nested archives included.
#[derive(Clone)]
pub struct DecompressionBudget(Rc<Cell<u64>>);

impl DecompressionBudget {
    pub fn new(compressed_bytes: u64) -> Self {
        Self(Rc::new(Cell::new(limits::get_decompression_limit(compressed_bytes))))
    }

    fn consume(&self, bytes: u64) -> Result<(), Cause> {
        check_limit(bytes, limits::FILE_BYTES, "bytes")?;
        let remaining = self.0.get().checked_sub(bytes);
        self.0.set(remaining.ok_or_else(|| Cause::TooLarge("250 times its size once it is unpacked".into()))?);
        Ok(())
    }

    /// Reads a `member` whose declared size is `size`. Memory grows only with its actual content.
    pub fn read_member(&self, size: u64, member: &mut dyn Read) -> Result<Vec<u8>, Cause> {
        self.consume(size)?;
        let mut bytes = Vec::new();
        member.take(size + 1).read_to_end(&mut bytes).map_err(convert_decoder_error)?;
        if bytes.len() as u64 != size {
            return Err(Cause::Damaged("a member is not of the size that it claims".into()));
        }
        Ok(bytes)
    }
}

fn convert_decoder_error(error: impl ToString) -> Cause {
    let text = error.to_string();
    if text.to_lowercase().contains("password") || text.contains("AES") {
        Cause::Encrypted
    } else {
        Cause::Damaged(text)
    }
}

pub fn convert_zip_error(error: ZipError) -> Cause {
    match error {
        // The central directory is at the end of a ZIP file.
        ZipError::InvalidArchive(reason) if reason.contains("EOCD") => {
            Cause::CutShort("before its table of contents, or is no ZIP file".into())
        }
        other => convert_decoder_error(other),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArchiveFormat {
    Zip,
    SevenZip,
    Rar,
}

impl ArchiveFormat {
    pub const EXTENSIONS: [(&str, Self); 3] = [("zip", Self::Zip), ("7z", Self::SevenZip), ("rar", Self::Rar)];

    pub fn from_path(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        Self::EXTENSIONS.iter().find(|(known, _)| extension.eq_ignore_ascii_case(known)).map(|(_, format)| *format)
    }
}

trait Input: Read + Seek + Send {}
impl<T: Read + Seek + Send> Input for T {}

/// The operating system's code of the last failed read of an archive file.
type ReadFailure = Arc<std::sync::Mutex<Option<i32>>>;

/// A file that records read errors, which the decoders would report as damaged data.
struct MonitoredFile {
    file: File,
    failure: ReadFailure,
}

impl Read for MonitoredFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer).inspect_err(|error| {
            // A seek to an offset from a damaged header makes the next read fail with this kind.
            if !matches!(error.kind(), io::ErrorKind::Interrupted | io::ErrorKind::InvalidInput) {
                *self.failure.lock().expect("no code panics under this lock") = error.raw_os_error();
            }
        })
    }
}

impl Seek for MonitoredFile {
    fn seek(&mut self, position: io::SeekFrom) -> io::Result<u64> {
        self.file.seek(position)
    }
}

enum Storage {
    File(PathBuf),
    Memory(Arc<[u8]>),
}

pub struct Archive {
    format: ArchiveFormat,
    storage: Storage,
    budget: DecompressionBudget,
    read_failure: ReadFailure,
}

/// Which members of an archive are offered. System metadata never is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Members {
    /// Those outside of ignored directories, such as `.git`.
    Indexable,
    All,
}

/// An entry of an archive's directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemberInfo {
    pub name: String,
    /// The decompressed size.
    pub bytes: u64,
}

/// Receives a member's name and bytes, and returns whether to continue.
pub type Visitor<'a> = &'a mut dyn FnMut(&str, Result<Vec<u8>, Cause>) -> bool;

/// Maps a stored name to the normalised one, or to `None` if the member is not requested.
type Selector<'a> = &'a mut dyn FnMut(&str) -> Option<String>;

/// `stored_name` with `/` as the separator, unless it is a directory or system metadata.
fn normalize_member_name(stored_name: &str) -> Option<String> {
    let name = stored_name.replace('\\', "/");
    let is_skipped = name.ends_with('/') || name.split('/').any(|part| is_system_metadata(part.as_bytes()));
    (!is_skipped).then_some(name)
}

impl Archive {
    /// The archive at `path`, whose extension gives the format.
    pub fn open(path: &Path) -> Result<Self, Cause> {
        Ok(Self {
            format: ArchiveFormat::from_path(path).ok_or(Cause::UnknownFormat)?,
            storage: Storage::File(path.into()),
            budget: DecompressionBudget::new(path.metadata()?.len()),
            read_failure: ReadFailure::default(),
        })
    }

    /// The archive in the `bytes` of a member. It shares this archive's decompression budget.
    pub fn open_nested(&self, format: ArchiveFormat, bytes: Vec<u8>) -> Self {
        let storage = Storage::Memory(bytes.into());
        Self { format, storage, budget: self.budget.clone(), read_failure: ReadFailure::default() }
    }

    fn open_input(&self) -> io::Result<Box<dyn Input>> {
        Ok(match &self.storage {
            Storage::File(path) => {
                Box::new(BufReader::new(MonitoredFile { file: File::open(path)?, failure: self.read_failure.clone() }))
            }
            Storage::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
        })
    }

    /// Runs a decoder. Its panics, read errors of the file and failed downloads get their own causes.
    fn run_decoder<T>(&self, decode: impl FnOnce() -> Result<T, Cause>) -> Result<T, Cause> {
        let result = catch_panic(decode).unwrap_or(Err(Cause::Crashed));
        if let Some(code) = self.read_failure.lock().expect("no code panics under this lock").take() {
            return Err(Cause::Io(io::Error::from_raw_os_error(code)));
        }
        result.map_err(|cause| {
            let mut start = Vec::new();
            match self.open_input().and_then(|input| input.take(1024).read_to_end(&mut start)) {
                Ok(_) => detect_failed_download(&start).unwrap_or(cause),
                Err(error) => Cause::Io(error),
            }
        })
    }

    /// Decompresses, in their stored order, the `members` whose names pass `is_requested`. That is
    /// called once for each name, before any is decompressed.
    pub fn for_each_member(
        &self,
        members: Members,
        is_requested: &mut dyn FnMut(&str) -> bool,
        visit: Visitor,
    ) -> Result<(), Cause> {
        let mut select = |stored_name: &str| {
            let name = normalize_member_name(stored_name)?;
            let is_offered = members == Members::All || !is_in_ignored_directory(name.as_ref());
            (is_offered && is_requested(&name)).then_some(name)
        };
        self.run_decoder(|| match self.format {
            ArchiveFormat::Zip => self.read_zip(&mut select, visit),
            ArchiveFormat::SevenZip => self.read_seven_zip(&mut select, visit),
            ArchiveFormat::Rar => self.read_rar(&mut select, visit),
        })
    }

    /// The bytes of the member `name`, if there is one.
    pub fn read_member(&self, name: &str) -> Result<Option<Vec<u8>>, Cause> {
        let mut member = None;
        self.for_each_member(Members::All, &mut |other| other == name, &mut |_, bytes| {
            member = Some(bytes);
            false
        })?;
        member.transpose()
    }

    /// Every member in the archive's directory, also those with duplicate or undecodable names.
    pub fn list_members(&self) -> Result<Vec<MemberInfo>, Cause> {
        let entries = self.run_decoder(|| {
            let mut entries = Vec::new();
            match self.format {
                ArchiveFormat::Zip => {
                    let mut zip = zip::unstable::read::ZipIterable::try_new(self.open_input()?, Default::default())
                        .map_err(convert_zip_error)?;
                    for entry in zip.files().map_err(convert_zip_error)? {
                        let entry = entry.map_err(convert_zip_error)?;
                        let name = entry.name().unwrap_or_else(|_| String::from_utf8_lossy(entry.name_raw()));
                        entries.push((name.into_owned(), entry.size()));
                    }
                }
                ArchiveFormat::SevenZip => {
                    let reader = self.open_seven_zip()?;
                    let files = reader.archive().files.iter().filter(|file| !file.is_directory);
                    entries.extend(files.map(|file| (file.name.clone(), file.size)));
                }
                ArchiveFormat::Rar => {
                    let archive =
                        rars::ArchiveReader::read_reader(self.open_input()?).map_err(convert_decoder_error)?;
                    let files = archive.members().map(|member| member.meta).filter(|member| !member.is_directory);
                    entries.extend(files.map(|file| (String::from_utf8_lossy(&file.name).into(), file.unpacked_size)));
                }
            }
            Ok(entries)
        })?;
        let to_member = |(name, bytes): (String, u64)| Some(MemberInfo { name: normalize_member_name(&name)?, bytes });
        Ok(entries.into_iter().filter_map(to_member).collect())
    }

    fn read_zip(&self, select: Selector, visit: Visitor) -> Result<(), Cause> {
        let mut zip = zip::ZipArchive::new(self.open_input()?).map_err(convert_zip_error)?;
        let names: Vec<Option<String>> = zip.file_names().map(|name| select(&name.ok()?)).collect();
        for (index, name) in names.iter().enumerate() {
            let Some(name) = name else { continue };
            let member = zip.by_index(index).map_err(convert_zip_error);
            if !visit(name, member.and_then(|mut member| self.budget.read_member(member.size(), &mut member))) {
                break;
            }
        }
        Ok(())
    }

    fn open_seven_zip(&self) -> Result<sevenz_rust2::ArchiveReader<Box<dyn Input>>, Cause> {
        sevenz_rust2::ArchiveReader::new(self.open_input()?, sevenz_rust2::Password::empty())
            .map_err(convert_decoder_error)
    }

    fn read_seven_zip(&self, select: Selector, visit: Visitor) -> Result<(), Cause> {
        let mut reader = self.open_seven_zip()?;
        reader.set_thread_count(1);
        let files = reader.archive().files.iter().filter(|file| !file.is_directory);
        let mut pending: HashMap<String, String> =
            files.filter_map(|file| Some((file.name.clone(), select(&file.name)?))).collect();
        let mut failure = None;
        let read_entry = |file: &sevenz_rust2::ArchiveEntry, member: &mut dyn Read| {
            if pending.is_empty() || failure.is_some() {
                return Ok(false);
            }
            // Members share a stream, so one that is not requested is decompressed too, and uses the budget.
            match (pending.remove(&file.name), self.budget.read_member(file.size, member)) {
                (_, Err(cause)) => failure = Some(cause),
                (Some(name), bytes) => {
                    if !visit(&name, bytes) {
                        pending.clear();
                    }
                }
                (None, Ok(_)) => {}
            }
            Ok(true)
        };
        reader.for_each_entries(read_entry).map_err(convert_decoder_error)?;
        failure.map_or(Ok(()), Err)
    }

    fn read_rar(&self, select: Selector, visit: Visitor) -> Result<(), Cause> {
        struct SharedBuffer(Rc<RefCell<Vec<u8>>>);
        impl Write for SharedBuffer {
            fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
                self.0.borrow_mut().write(bytes)
            }
            fn flush(&mut self) -> io::Result<()> {
                Ok(())
            }
        }
        let archive = rars::ArchiveReader::read_reader(self.open_input()?).map_err(convert_decoder_error)?;
        let members: Vec<_> =
            archive.members().map(|member| member.meta).filter(|member| !member.is_directory).collect();
        let mut pending: HashMap<&[u8], String> = members
            .iter()
            .filter_map(|member| Some((member.name.as_slice(), select(&String::from_utf8_lossy(&member.name))?)))
            .collect();
        if pending.is_empty() {
            return Ok(());
        } else if members.iter().any(|member| member.is_split_before || member.is_split_after) {
            return Err(Cause::Unsupported("one volume of a split RAR archive".into()));
        }
        members.iter().try_for_each(|member| self.budget.consume(member.unpacked_size))?;

        // A member is known to be complete only when the next one starts.
        let buffer = Rc::<RefCell<Vec<u8>>>::default();
        let mut current_name = None::<String>;
        let mut is_stopped = false;
        let result = archive.extract_to(None, |member| {
            is_stopped = current_name.take().is_some_and(|name| !visit(&name, Ok(buffer.take()))) || pending.is_empty();
            current_name = pending.remove(member.name.as_slice());
            match (is_stopped, &current_name) {
                (true, _) => Err(io::Error::other("no further member is requested").into()),
                (_, Some(_)) => Ok(Box::new(SharedBuffer(buffer.clone())) as Box<dyn Write>),
                (_, None) => Ok(Box::new(io::sink())),
            }
        });
        if !is_stopped {
            result.map_err(convert_decoder_error)?;
            if let Some(name) = current_name {
                visit(&name, Ok(buffer.take()));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;

    #[test]
    fn a_decoder_panic_is_permanent_and_a_read_error_is_transient() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("a.zip");
        std::fs::write(&path, "PK").unwrap();
        let archive = Archive::open(&path).unwrap();
        assert_matches!(archive.run_decoder::<()>(|| panic!("index out of bounds")), Err(Cause::Crashed));

        // Reading a directory fails as a disk error would.
        std::fs::remove_file(&path).unwrap();
        std::fs::create_dir(&path).unwrap();
        assert!(archive.list_members().unwrap_err().is_transient());
    }
}
