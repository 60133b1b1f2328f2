//! Size limits of input files, and the memory budget for open files. `docs/formats.md` lists the same.

use std::sync::{Condvar, Mutex};

/// The bytes of one model file, or of one member of an archive.
pub const FILE_BYTES: u64 = 4 << 30;
/// The depth of a scene's nodes or components.
pub const NESTING: usize = 256;
/// The nodes and instances of a flattened scene.
pub const INSTANCES: usize = 2_000_000;
/// The depth of nested archives.
pub const ARCHIVE_NESTING: usize = 3;

/// The number of bytes that may be decompressed from a file of `compressed_bytes`.
pub fn get_decompression_limit(compressed_bytes: u64) -> u64 {
    (256 << 20) + 250 * compressed_bytes
}

/// The total size of the large files that are open at once, unless there is only one.
const MAX_OPEN_BYTES: u64 = 1 << 30;
/// Smaller files need no reservation.
const MIN_RESERVED_BYTES: u64 = 16 << 20;

static OPEN_BYTES: Mutex<u64> = Mutex::new(0);
static RELEASED: Condvar = Condvar::new();

/// A part of the memory budget for large files. Dropping it releases the part.
pub struct Reservation(u64);

impl Reservation {
    /// Blocks until the budget has room for a file of `bytes`.
    pub fn new(bytes: u64) -> Self {
        if bytes < MIN_RESERVED_BYTES {
            return Self(0);
        }
        let is_full = |open_bytes: &mut u64| *open_bytes > 0 && *open_bytes + bytes > MAX_OPEN_BYTES;
        let open_bytes = OPEN_BYTES.lock().and_then(|open_bytes| RELEASED.wait_while(open_bytes, is_full));
        *open_bytes.expect("no code panics under this lock") += bytes;
        Self(bytes)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if self.0 > 0 {
            *OPEN_BYTES.lock().expect("no code panics under this lock") -= self.0;
            RELEASED.notify_all();
        }
    }
}
