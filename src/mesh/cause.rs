//! Why a file or a list of triangles gives no mesh.

use super::escape::printable;
use super::io::format::Format;

/// What is wrong with a file. Each message names the cause and, where there is one, the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// Reading it failed.
    #[error("cannot be read: {0}.")]
    Io(std::io::Error),
    /// Its name ends in no known extension.
    #[error("is not of a format that shapekin reads ({}).", Format::NAMES)]
    UnknownFormat,
    /// It has no bytes.
    #[error("is empty. The download or copy may have failed.")]
    Empty,
    /// It is HTML.
    #[error("is a saved web page, not a model. Download it again with the site's download button.")]
    WebPage,
    /// It is a Git LFS pointer.
    #[error("is a Git LFS pointer, not the model. Fetch the model with `git lfs pull`.")]
    LfsPointer,
    /// It is truncated; the text says where it ends.
    #[error("ends {0}. The download may be incomplete.")]
    CutShort(String),
    /// It violates its format; the text says how.
    #[error("is damaged: {}. Export or download it again.", printable(.0))]
    Damaged(String),
    /// It exceeds a limit; the text names the limit.
    #[error("is too large: it has more than {0}. Split it, or export a lighter version.")]
    TooLarge(String),
    /// It is valid, but uses something that shapekin does not read; the text says what.
    #[error("holds {}, which shapekin cannot read. Save the model as STL or 3MF.", printable(.0))]
    Unsupported(String),
    /// Its surface is in another file, which is not there.
    #[error("needs the file `{}`, which is missing or not a local one beside it. Keep the two together.", printable(.0))]
    Lacks(String),
    /// It is an archive that needs a password.
    #[error("is protected by a password. Unpack it, and shapekin will read the models.")]
    Encrypted,
    /// It is an `.obj` file from a compiler.
    #[error("is a compiler's object file, not a model.")]
    CompilerOutput,
    /// It is an archive without models.
    #[error("holds no files of a format that shapekin reads ({}).", Format::NAMES)]
    NoModels,
    /// It is an archive of these model files, and none was named.
    #[error("holds {} models, such as `{}`, and none was chosen.", .0.len(), printable(&.0[0]))]
    Several(Vec<String>),
    /// It has no member or object of this name.
    #[error("holds nothing called `{}`.", printable(.0))]
    Absent(String),
    /// Its reader used up the CPU time limit of so many seconds.
    #[error("was given up after {0} seconds of CPU time. Save the model as STL or 3MF.")]
    TooSlow(u64),
    /// Its reader was ended from outside or did not respond; the text says how. A later attempt may succeed.
    #[error("was not read, because the reader process was interrupted ({0}). Try again.")]
    Interrupted(String),
    /// Its size or its distance from the origin is of this order, which is outside of the supported range.
    #[error(
        "has coordinates of the order of {0:.0e}, outside of the range from 1e-36 to 1e36. Export it at another scale."
    )]
    OutOfRange(f64),
    /// Computing its descriptor failed; the text says how.
    #[error("cannot be described: {}. Repair the mesh, or export it again.", printable(.0))]
    NotDescribable(String),
    /// Its reader crashed or ran out of memory.
    #[error("made its reader crash or run out of memory. Save the model as STL or 3MF.")]
    Crashed,
    /// One of the other causes, as the message of the child process that read it.
    #[error("{0}")]
    Relayed(String),
    /// It has points, lines or nothing.
    #[error("has no surface: it holds no faces, at most points or lines. Export it as a mesh.")]
    NoTriangles,
    /// All of its triangles are lines or points.
    #[error("has no surface: none of its triangles has any area.")]
    NoArea,
}

impl From<std::io::Error> for Cause {
    fn from(error: std::io::Error) -> Self {
        Self::Io(error)
    }
}

impl Cause {
    /// Whether the cause is in the system and not in the file, so that a later attempt may succeed.
    pub(crate) fn is_transient(&self) -> bool {
        matches!(self, Self::Io(_) | Self::Interrupted(_))
    }

    pub(super) fn cut_short(read_count: usize, declared_count: usize, items: &str) -> Self {
        Self::CutShort(format!("after {read_count} of its {declared_count} {items}"))
    }

    pub(super) fn no_such_vertex(index: i64, vertices: usize) -> Self {
        Self::Damaged(format!("a face's vertex index {index} is out of range for its {vertices} vertices"))
    }
}

/// Fails if `count` exceeds `limit`. `unit` names what is counted.
pub(super) fn check_limit(count: u64, limit: u64, unit: &str) -> Result<(), Cause> {
    if count > limit { Err(Cause::TooLarge(format!("{} {unit}", indicatif::HumanCount(limit)))) } else { Ok(()) }
}
