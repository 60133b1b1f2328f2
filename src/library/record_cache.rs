//! The cache files of a record set whose records have one size: the same bytes as in the catalogue, in slot
//! order, for memory mapping.
//!
//! The files grow by whole blocks. The catalogue has a checksum for the keys of each block and for each record.
//! Each is verified on first use, and a block that fails is read from the catalogue instead.

use std::collections::HashSet;
use std::fs::{File, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use memmap2::Mmap;
use rusqlite::Connection;

use super::catalog::Catalog;
use super::catalog::records::{self, RecordSet};
use super::error::{Error, Result};
use crate::descriptor::storage::RecordKey;
use crate::logging::ResultExt;

/// The number of slots in a block. It is part of the library format.
pub const BLOCK_SLOTS: usize = 1024;
/// The number of blocks that one transaction adds.
const BLOCKS_PER_TRANSACTION: usize = 16;

const KEYS_SUFFIX: &str = ".keys.cache";
const RECORDS_SUFFIX: &str = ".descriptors.cache";

/// The sizes of a set's records in bytes.
#[derive(Clone, Copy, Debug)]
pub struct RecordLayout {
    pub record_size: usize,
    /// The length of the prefix that is also stored apart, so that a scan of the prefixes is sequential.
    pub key_size: usize,
}

/// The records of consecutive slots, in memory.
pub struct RecordBuffer {
    pub keys: Vec<u8>,
    pub records: Vec<u8>,
}

impl RecordBuffer {
    pub fn new(layout: RecordLayout, records: Vec<u8>) -> Self {
        let keys = records.chunks_exact(layout.record_size).flat_map(|record| &record[..layout.key_size]);
        Self { keys: keys.copied().collect(), records }
    }

    /// Reads `slots` of the set `set_id` of `catalog`. A free slot is filled with zeros.
    pub fn load(
        catalog: &Catalog,
        connection: &Connection,
        set_id: i64,
        layout: RecordLayout,
        slots: Range<usize>,
    ) -> Result<Self> {
        let mut buffer = vec![0; slots.len() * layout.record_size];
        let mut has_wrong_size = false;
        records::for_each_record(connection, set_id, slots.clone(), |slot, bytes| {
            if bytes.len() == layout.record_size {
                buffer[(slot - slots.start) * bytes.len()..][..bytes.len()].copy_from_slice(bytes);
            } else {
                has_wrong_size = true;
            }
        })?;
        if has_wrong_size {
            return Err(Error::Damaged(catalog.get_path().into()));
        }
        Ok(Self::new(layout, buffer))
    }
}

struct Block {
    /// As in the table `cache_blocks`.
    checksums: Vec<u8>,
    /// Whether each checksum has been verified.
    is_verified: Box<[AtomicBool]>,
    /// The block as read from the catalogue, once a checksum has failed.
    replacement: OnceLock<RecordBuffer>,
}

impl Block {
    #[inline]
    fn verify(&self, checksum_index: usize, bytes: &[u8]) -> bool {
        if self.is_verified[checksum_index].load(Relaxed) {
            return true;
        }
        let is_intact = self.checksums.as_chunks().0[checksum_index] == compute_checksum(bytes);
        self.is_verified[checksum_index].store(is_intact, Relaxed);
        is_intact
    }
}

fn compute_checksum(bytes: &[u8]) -> [u8; 4] {
    crc32fast::hash(bytes).to_le_bytes()
}

fn get_block_slots(block_index: usize) -> Range<usize> {
    block_index * BLOCK_SLOTS..(block_index + 1) * BLOCK_SLOTS
}

/// The path of one of the two cache files of `set`.
fn get_cache_path(catalog: &Catalog, set: &RecordSet, suffix: &str) -> PathBuf {
    catalog.get_path().with_file_name(format!("{}{suffix}", set.cache_tag))
}

/// The memory-mapped cache files of a record set.
pub struct RecordCache {
    catalog: Arc<Catalog>,
    set: RecordSet,
    layout: RecordLayout,
    keys: Mmap,
    records: Mmap,
    blocks: Vec<Block>,
    /// Whether a damaged block could not be read from the catalogue either.
    has_failed: AtomicBool,
}

impl RecordCache {
    /// Maps the cache files of `set`. `None` if it has none, or they are missing or truncated.
    pub fn open(
        catalog: &Arc<Catalog>,
        connection: &Connection,
        set: &RecordSet,
        layout: RecordLayout,
    ) -> Result<Option<Self>> {
        let Some((keys, records)) = map_files(catalog, set, layout) else { return Ok(None) };
        let checksums = records::list_cache_checksums(connection, set.id)?;
        if checksums.len() != set.cached_block_count
            || checksums.iter().any(|block| block.len() != 4 * (1 + BLOCK_SLOTS))
        {
            return Err(Error::Damaged(catalog.get_path().into()));
        }
        let to_block = |checksums| Block {
            checksums,
            is_verified: (0..=BLOCK_SLOTS).map(|_| AtomicBool::new(false)).collect(),
            replacement: OnceLock::new(),
        };
        let blocks = checksums.into_iter().map(to_block).collect();
        let has_failed = AtomicBool::new(false);
        Ok(Some(Self { catalog: catalog.clone(), set: set.clone(), layout, keys, records, blocks, has_failed }))
    }

    pub fn get_slot_count(&self) -> usize {
        self.blocks.len() * BLOCK_SLOTS
    }

    /// The keys of all slots of one block.
    pub fn get_keys(&self, block_index: usize) -> &[u8] {
        let size = BLOCK_SLOTS * self.layout.key_size;
        let keys = &self.keys[block_index * size..][..size];
        if self.blocks[block_index].verify(0, keys) { keys } else { &self.get_replacement(block_index).keys }
    }

    #[inline]
    pub fn get_record(&self, slot: usize) -> &[u8] {
        let size = self.layout.record_size;
        let (block_index, offset) = (slot / BLOCK_SLOTS, slot % BLOCK_SLOTS);
        let record = &self.records[slot * size..][..size];
        if self.blocks[block_index].verify(1 + offset, record) {
            return record;
        }
        &self.get_replacement(block_index).records[offset * size..][..size]
    }

    /// Fails if a record has been returned that is not the stored one.
    pub fn check_integrity(&self) -> Result<()> {
        if self.has_failed.load(Relaxed) { Err(Error::Damaged(self.catalog.get_path().into())) } else { Ok(()) }
    }

    #[cold]
    fn get_replacement(&self, block_index: usize) -> &RecordBuffer {
        self.blocks[block_index].replacement.get_or_init(|| {
            tracing::debug!(block_index, tag = self.set.cache_tag, "a block of the descriptor cache is damaged");
            if let Err(error) = self.catalog.write(|connection| records::reset_cache(connection, &self.set)) {
                tracing::debug!(%error, "cannot discard the damaged descriptor cache");
            }
            let slots = get_block_slots(block_index);
            let load = |connection: &_| RecordBuffer::load(&self.catalog, connection, self.set.id, self.layout, slots);
            self.catalog.read(load).unwrap_or_else(|error| {
                tracing::warn!(%error, "cannot replace a damaged block of the descriptor cache");
                self.has_failed.store(true, Relaxed);
                RecordBuffer::new(self.layout, vec![0; BLOCK_SLOTS * self.layout.record_size])
            })
        })
    }
}

/// Maps the keys and the records of the cached blocks of `set`, if it has any.
fn map_files(catalog: &Catalog, set: &RecordSet, layout: RecordLayout) -> Option<(Mmap, Mmap)> {
    let slot_count = set.cached_block_count * BLOCK_SLOTS;
    let map_file = |suffix: &str, length: usize| {
        let path = get_cache_path(catalog, set, suffix);
        let file = File::open(&path).ok_or_log(&path)?;
        if slot_count == 0 || file.metadata().ok_or_log(&path)?.len() < length as u64 {
            return None;
        }
        #[expect(unsafe_code, reason = "memory mapping")]
        // SAFETY: the files belong to the library. The mapped part is never written again or truncated,
        // since a cache that is rebuilt gets another name.
        let map = unsafe { memmap2::MmapOptions::new().len(length).map(&file) };
        map.ok_or_log(&path)
    };
    Some((
        map_file(KEYS_SUFFIX, slot_count * layout.key_size)?,
        map_file(RECORDS_SUFFIX, slot_count * layout.record_size)?,
    ))
}

/// Appends every complete block of the set `key` to its cache files, and rebuilds them if they are lost.
pub fn update_cache(catalog: &Catalog, key: &RecordKey, layout: RecordLayout) -> Result<()> {
    let is_lost = |set: &RecordSet| set.cached_block_count > 0 && map_files(catalog, set, layout).is_none();
    let needs_update = |set: &RecordSet| set.cached_block_count < set.slot_count / BLOCK_SLOTS || is_lost(set);
    while !catalog.is_read_only() && needs_update(&catalog.read(|connection| records::get_set(connection, key))?) {
        catalog.write(|connection| {
            let set = records::get_set(connection, key)?;
            if is_lost(&set) {
                return records::reset_cache(connection, &set);
            } else if set.cached_block_count == 0 {
                delete_unused_files(catalog, connection)?;
            }
            append_blocks(catalog, connection, &set, layout)
        })?;
    }
    Ok(())
}

/// The blocks count as cached only when the transaction commits, which is after they are on the disk.
fn append_blocks(catalog: &Catalog, connection: &Connection, set: &RecordSet, layout: RecordLayout) -> Result<()> {
    let first_slot = set.cached_block_count * BLOCK_SLOTS;
    let block_count = ((set.slot_count - first_slot) / BLOCK_SLOTS).min(BLOCKS_PER_TRANSACTION);
    let buffer =
        RecordBuffer::load(catalog, connection, set.id, layout, first_slot..first_slot + block_count * BLOCK_SLOTS)?;
    for (suffix, bytes, size) in
        [(KEYS_SUFFIX, &buffer.keys, layout.key_size), (RECORDS_SUFFIX, &buffer.records, layout.record_size)]
    {
        let path = get_cache_path(catalog, set, suffix);
        write_at(&path, (first_slot * size) as u64, bytes).map_err(|error| Error::Io(path, error))?;
    }
    for (block_index, block) in buffer.records.chunks_exact(BLOCK_SLOTS * layout.record_size).enumerate() {
        let keys = &buffer.keys[block_index * BLOCK_SLOTS * layout.key_size..][..BLOCK_SLOTS * layout.key_size];
        let checked_parts = std::iter::once(keys).chain(block.chunks_exact(layout.record_size));
        records::append_cache_block(
            connection,
            set.id,
            &checked_parts.flat_map(compute_checksum).collect::<Vec<u8>>(),
        )?;
    }
    Ok(())
}

fn write_at(path: &Path, offset: u64, bytes: &[u8]) -> io::Result<()> {
    let mut file = OpenOptions::new().write(true).create(true).truncate(false).open(path)?;
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(bytes)?;
    file.sync_data()
}

/// Deletes the cache files that belong to no record set. `connection` must be in a write transaction.
pub fn delete_unused_files(catalog: &Catalog, connection: &Connection) -> Result<()> {
    let tags: HashSet<String> = records::list_sets(connection)?.into_iter().map(|set| set.cache_tag).collect();
    let directory = catalog.get_path().with_file_name(".");
    for entry in std::fs::read_dir(&directory).map_err(|error| Error::Io(directory.clone(), error))?.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let Some(tag) = name.strip_suffix(KEYS_SUFFIX).or_else(|| name.strip_suffix(RECORDS_SUFFIX)) else { continue };
        let is_cache_tag = tag.len() == 16 && tag.bytes().all(|byte| byte.is_ascii_hexdigit());
        if is_cache_tag
            && !tags.contains(tag)
            && let Err(error) = std::fs::remove_file(entry.path())
        {
            // On Windows, another process may still have it mapped. A later call deletes it.
            tracing::debug!(name, %error, "cannot delete an unused cache file");
        }
    }
    Ok(())
}
