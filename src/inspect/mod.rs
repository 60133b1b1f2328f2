//! The numbers behind the inspector: what a search computes for one shape and for one pair. `plot` draws them.

mod features;
mod inspection;
mod pair;
mod peaks;
mod shares;
mod slice;
mod views;

pub use features::{Channel, Component, unroll_grid};
pub use inspection::Inspection;
pub use pair::{AlignedPair, Pair};
pub use peaks::PeakSummary;
pub use shares::Shares;
pub use slice::Slice;
pub use views::{DepthView, SilhouetteView, SquareImage};
