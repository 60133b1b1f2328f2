//! Why a library refuses a request.

use std::path::PathBuf;

use crate::descriptor::Recipe;
use crate::mesh::{Source, printable};

/// Why a request is invalid, or does not fit the library's contents.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Rejection {
    /// A directory was expected at this path.
    #[error("{}: is a file. Give the folder that it is in.", printable(.0))]
    NotADirectory(PathBuf),
    /// The library has no folder at this path.
    #[error("{}: is not one of the library's folders.", printable(.0))]
    UnknownFolder(PathBuf),
    /// The library has no offline directory at this path.
    #[error("{}: is not an offline directory.", printable(.0))]
    NotOffline(PathBuf),
    /// The new path of a folder lacks most of its files.
    #[error(
        "{}: lacks most of the files of {}, such as {}. Give the folder that has them under the same names, or add this one as a new folder.",
        printable(new_path),
        printable(old_path),
        printable(example)
    )]
    FilesMissing {
        /// The path that the library has for the folder.
        old_path: PathBuf,
        /// The path that was given.
        new_path: PathBuf,
        /// One missing file, relative to the folder.
        example: PathBuf,
    },
    /// The new path of a folder contains another folder of the library, or is within one.
    #[error("{}: overlaps {}, which is in the library. Forget that one first.", printable(new_path), printable(other))]
    FoldersOverlap {
        /// The path that was given.
        new_path: PathBuf,
        /// The other folder.
        other: PathBuf,
    },
    /// An exclude pattern does not compile.
    #[error("invalid exclude pattern `{}`: {cause}.", printable(pattern))]
    InvalidPattern {
        /// The pattern.
        pattern: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The shape was removed after it had been listed.
    #[error("the model has just left the library.")]
    ShapeRemoved,
    /// The library has no model of the file at this path.
    #[error("{}: has no model in the library.", printable(.0))]
    NotIndexed(PathBuf),
    /// A decision was given this number of distinct files.
    #[error("a decision needs at least two distinct files, and has {0}.")]
    TooFewFiles(usize),
    /// A decision was given two files with an identical model.
    #[error("{model}: is identical to a model of {}, and identical files cannot be marked.", printable(other))]
    IdenticalModels {
        /// The model in the one file.
        model: Box<Source>,
        /// The other file.
        other: PathBuf,
    },
    /// No decision has this id.
    #[error("there is no decision with the id {0}.")]
    UnknownDecision(i64),
    /// A file of a plan can no longer be set aside.
    #[error("{}: stays, because {reason}.", printable(path))]
    Unmovable {
        /// The file.
        path: PathBuf,
        /// The text of its [`Obstacle`](crate::duplicates::Obstacle).
        reason: String,
    },
    /// The query or the index has another recipe than the settings.
    #[error(
        "the settings compare {:?} descriptors of bandwidth {}, but were given {:?} descriptors of bandwidth {}.",
        expected.kind(), expected.grid().bandwidth, actual.kind(), actual.grid().bandwidth
    )]
    RecipeMismatch {
        /// The recipe of the settings.
        expected: Recipe,
        /// The recipe of the query or the index.
        actual: Recipe,
    },
    /// The query's descriptor has another number of bytes than its recipe.
    #[error("the query's descriptor has {actual} bytes, but its recipe has {expected}.")]
    DescriptorSize {
        /// The size of the recipe's descriptors.
        expected: usize,
        /// The size of the query's.
        actual: usize,
    },
    /// The bandwidth of the rotation grid is zero.
    #[error("rotation_bandwidth is 0, and must be at least 1.")]
    ZeroRotationBandwidth,
    /// A search for the same size was given a query without dimensions.
    #[error("same_size needs a mesh as the query, since a descriptor has no dimensions.")]
    UnknownQuerySize,
}
