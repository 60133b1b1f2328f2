//! The parameters of a spherical descriptor.
//!
//! A recipe only names a descriptor. `spherical` computes its spectrum, `codec` converts that to and from
//! bytes, and `storage` says how a library files the bytes.

use super::kind::{Kind, MAX_BANDWIDTH};
use crate::sphere::Grid;

/// A kind of features, sampled on the view grid of one bandwidth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Recipe {
    kind: Kind,
    bandwidth: usize,
}

impl Default for Recipe {
    fn default() -> Self {
        Self::new(Kind::Oriented, None)
    }
}

impl Recipe {
    /// The highest bandwidth of the view grid.
    pub const MOST_BANDWIDTH: usize = MAX_BANDWIDTH;

    /// A recipe with `bandwidth` clamped to [`Kind::bandwidths`]. `None` is the default of `kind`.
    pub fn new(kind: Kind, bandwidth: Option<usize>) -> Self {
        let supported = kind.bandwidths();
        let bandwidth = bandwidth.unwrap_or(kind.get_default_bandwidth()).clamp(*supported.start(), *supported.end());
        Self { kind, bandwidth }
    }

    /// What it measures.
    pub fn kind(self) -> Kind {
        self.kind
    }

    /// The grid of its viewpoints.
    pub fn grid(self) -> Grid {
        Grid { bandwidth: self.bandwidth }
    }
}
