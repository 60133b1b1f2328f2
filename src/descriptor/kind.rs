//! The kinds of spherical descriptor, their parameters, and the names of their features.

use std::ops::RangeInclusive;

use strum::VariantArray;

use super::{oriented, silhouette};
use crate::sphere::Parity;

/// The highest bandwidth of the view grid.
pub(super) const MAX_BANDWIDTH: usize = 32;

/// What is measured in each view.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, VariantArray)]
#[non_exhaustive]
pub enum Kind {
    /// Gradient-orientation moments of front and back depth.
    Oriented,
    /// Zernike and contour magnitudes of the silhouette.
    Silhouette,
}

impl Kind {
    /// The bandwidths of the view grid that it supports.
    pub fn bandwidths(self) -> RangeInclusive<usize> {
        match self {
            Self::Oriented => oriented::DEGREES..=MAX_BANDWIDTH,
            Self::Silhouette => 3..=MAX_BANDWIDTH,
        }
    }

    pub(super) fn get_default_bandwidth(self) -> usize {
        match self {
            Self::Oriented => oriented::BANDWIDTH,
            Self::Silhouette => 9,
        }
    }

    /// The correlation below which a match is no better than chance: one pair in a hundred of unrelated
    /// models reaches it in the Princeton Shape Benchmark's training set.
    pub fn chance(self) -> f32 {
        match self {
            Self::Oriented => 0.4,
            Self::Silhouette => 0.46,
        }
    }

    /// The name of the feature with the index `field`.
    pub fn name_of(self, field: usize) -> String {
        match self {
            Self::Oriented => {
                let oriented::Feature { variant, parity, moment } = oriented::Feature::at(field);
                let variant_name = oriented::VARIANTS[variant].0;
                let combination = if parity == Parity::Even { "sum" } else { "difference" };
                format!("{variant_name} {combination}, k {}, ring {}, m {}", moment.order, moment.ring, moment.bearing)
            }
            Self::Silhouette if field < silhouette::ZERNIKE => format!("Zernike {}", self.short_name_of(field)),
            Self::Silhouette => format!("contour harmonic {}", self.short_name_of(field)),
        }
    }

    /// Only the numbers in the name of the feature `field`.
    pub fn short_name_of(self, field: usize) -> String {
        match self {
            Self::Oriented => {
                let oriented::Moment { order, ring, bearing } = oriented::Feature::at(field).moment;
                format!("{order},{ring},{bearing}")
            }
            Self::Silhouette => match silhouette::zernike_indices().nth(field) {
                Some((order, repetition)) => format!("{order},{repetition}"),
                None => (field + 1 - silhouette::ZERNIKE).to_string(),
            },
        }
    }

    /// The name of the group of related features that `field` belongs to.
    pub fn group_of(self, field: usize) -> String {
        match self {
            Self::Oriented => {
                let feature = oriented::Feature::at(field);
                format!("{} k{}", oriented::VARIANTS[feature.variant].0, feature.moment.order)
            }
            Self::Silhouette => match silhouette::zernike_indices().nth(field) {
                Some((..=4, _)) => "Zernike 1–4",
                Some((5..=7, _)) => "Zernike 5–7",
                Some(_) => "Zernike 8–10",
                None => "contour",
            }
            .into(),
        }
    }
}
