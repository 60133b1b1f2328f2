//! The methods of search.

use strum::{Display, EnumMessage, IntoStaticStr, VariantArray};

use crate::descriptor::Kind;

/// A way to compare shapes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumMessage, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Method {
    /// Gradient orientations of depth images, both hands, re-ranked: the most accurate
    #[default]
    Oriented,
    /// The papers' method: correlation of Zernike and contour features of silhouettes
    Silhouette,
    /// The same with the Zernike features alone
    Zernike,
    /// The silhouettes' rotation invariants, by Euclidean distance
    Invariants,
    /// The invariants' best fifth, then silhouette correlation
    Filtered,
    /// Silhouettes: all at bandwidth 3, the best 20% at 5, the best 1% at 17
    CoarseToFine,
}

impl Method {
    /// The kind of descriptor that it compares.
    pub(crate) fn get_kind(self) -> Kind {
        match self {
            Self::Oriented => Kind::Oriented,
            Self::Silhouette | Self::Zernike | Self::Invariants | Self::Filtered | Self::CoarseToFine => {
                Kind::Silhouette
            }
        }
    }

    /// Whether it ends in a shortlist, in which look-alikes are grouped and which can be re-ranked.
    pub(crate) fn has_shortlist(self) -> bool {
        match self.get_kind() {
            Kind::Oriented => true,
            Kind::Silhouette => false,
        }
    }
}
