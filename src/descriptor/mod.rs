//! From a mesh to its [`Descriptor`]: views, features, a spectrum, whitening, and bytes.

mod codec;
mod describe;
pub(crate) mod fingerprint;
#[doc(hidden)]
pub mod fit;
mod key;
mod kind;
pub(crate) mod oriented;
mod recipe;
mod shape;
pub(crate) mod silhouette;
mod spherical;
pub(crate) mod storage;
mod whitening;

pub use describe::{Descriptor, describe};
pub use key::Key;
pub use kind::Kind;
pub use recipe::Recipe;
pub use shape::{Placement, Shape};

#[cfg(test)]
mod tests;
