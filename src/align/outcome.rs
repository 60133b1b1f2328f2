//! The options and the result of an alignment.

use crate::mesh::Transform;
use crate::sphere::{Hand, Peak, Rotation};

/// What an alignment may do beyond rotating and translating.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Scale, where that fits clearly better.
    pub scale: bool,
    /// Mirror a copy, where that fits clearly better.
    pub mirror: bool,
    /// Mirror a relative too, where its mirror image resembles clearly more.
    pub mirror_relatives: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { scale: true, mirror: true, mirror_relatives: false }
    }
}

/// How far an alignment can be trusted, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// Another pose did nearly as well, and no symmetry explains that.
    Doubtful,
    /// The shapes are no more alike than chance, so no pose is right.
    Unrelated,
    /// The shapes differ, and this is the pose in which they are most alike.
    Resemblance,
    /// One surface lies on the other, at least for the most part.
    Exact,
}

impl Verdict {
    /// One word for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Doubtful => "doubtful",
            Self::Unrelated => "unrelated",
            Self::Resemblance => "resemblance",
            Self::Exact => "exact",
        }
    }

    /// What it means, for users.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Doubtful => "Doubtful: another pose did nearly as well",
            Self::Unrelated => "Unrelated: no pose makes them alike",
            Self::Resemblance => "Resemblance: they differ, and are most alike in this pose",
            Self::Exact => "Exact fit: their surfaces mostly coincide",
        }
    }
}

/// One way to lay the moving shape on the fixed one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    /// From the moving file's coordinates to the fixed file's.
    pub transform: Transform,
    /// The transform's rotation, after the point reflection if it is mirrored.
    pub rotation: Rotation,
    /// The transform's scale, after the conversion between the files' declared units.
    pub scale: f64,
    /// The root mean square distance from the moved surface to the fixed one, in the fixed file's units.
    pub rms: f64,
    /// The same from the fixed surface to the moved one.
    pub rms_back: f64,
    /// The correlation peak that it was fitted from, or the correlation in this pose if it has another source.
    pub peak: Peak,
}

impl Pose {
    /// Whether the transform mirrors.
    pub fn mirrored(&self) -> bool {
        self.peak.hand == Hand::Mirrored
    }
}

/// The outcome of aligning two shapes.
#[derive(Clone, Debug, PartialEq)]
pub struct Alignment {
    /// The chosen pose, then the other candidates. Never empty.
    pub poses: Vec<Pose>,
    /// How far the chosen pose can be trusted.
    pub verdict: Verdict,
    /// Whether the surfaces are close enough to be of one object, perhaps rough, remeshed or cropped.
    pub copy: bool,
}

impl Alignment {
    /// The chosen pose.
    pub fn best(&self) -> &Pose {
        &self.poses[0]
    }
}
