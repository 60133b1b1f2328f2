//! Triangle meshes: reading, measuring, cleaning and simplifying them.
//!
//! ```
//! use shapekin::mesh::{Export, Mesh};
//!
//! let corners = vec![[0.0, 0.0, 0.0], [30.0, 0.0, 0.0], [0.0, 20.0, 0.0], [0.0, 0.0, 10.0]];
//! let wedge = Mesh::new(corners, vec![[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])?;
//!
//! # let folder = tempfile::tempdir()?;
//! let path = folder.path().join("wedge.stl");
//! std::fs::write(&path, Export::Stl.bytes(&wedge))?;
//! assert_eq!(Mesh::read(&path)?.triangles().len(), 4);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod body;
mod cause;
mod coarsen;
mod dimensions;
mod escape;
mod geometry;
pub(crate) mod io;
mod measures;
mod polygons;
mod preview;
mod simplify;
mod unit;

pub use cause::Cause;
pub(crate) use dimensions::build_frame;
pub use escape::printable;
pub use geometry::{Hash, Mesh, Transform, inverse, scale_of};
pub use io::error::ReadError;
pub use io::export::Export;
pub use io::file::{Entry, ModelFile};
pub use io::format::Format;
pub use io::source::Source;
pub use io::subprocess::{Worker, serve};
#[doc(hidden)]
pub use io::{discovery::find_model_files, ignored::SET_ASIDE_DIRECTORY, stamp::FileStamp};
pub use measures::Moments;
pub(crate) use measures::sample_triangles;
pub(crate) use polygons::Polygons;
pub use unit::Unit;
