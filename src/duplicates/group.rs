//! Groups of duplicates and their members.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use strum::{EnumMessage, IntoStaticStr, VariantArray};

use super::obstacle::Obstacle;
use crate::library::{Folder, Model, ShapeId, format_library_path};
use crate::mesh::{FileStamp, Hash, Source, Transform, inverse, scale_of};

/// How alike the members of a group are, from most to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// The same bytes, also in their companion files.
    Identical,
    /// The same surface under a rigid motion, a scale or a reflection.
    SameShape,
    /// Remeshed, decimated or slightly revised.
    Near,
}

impl Kind {
    /// Its name in the output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Identical => "identical",
            Self::SameShape => "same-shape",
            Self::Near => "near",
        }
    }
}

/// How a model differs from one of the same form that it cannot replace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Variant {
    /// It has the other handedness, as the left part of a pair has.
    Mirrored,
    /// It has another size in millimetres.
    Scaled,
    /// Both.
    MirroredAndScaled,
}

impl Variant {
    pub(super) fn new(is_mirrored: bool, is_scaled: bool) -> Option<Self> {
        match (is_mirrored, is_scaled) {
            (false, false) => None,
            (true, false) => Some(Self::Mirrored),
            (false, true) => Some(Self::Scaled),
            (true, true) => Some(Self::MirroredAndScaled),
        }
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Mirrored => "mirrored",
            Self::Scaled => "scaled",
            Self::MirroredAndScaled => "mirrored and scaled",
        })
    }
}

/// The kind of a group of duplicates, or that it is a group of variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumMessage, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Category {
    /// The same bytes
    Identical,
    /// The same surface, size and handedness
    SameShape,
    /// Remeshed or slightly revised, of the same size and handedness
    Near,
    /// Mirrored or scaled versions, which are not duplicates
    Variant,
}

/// Which member of a group is kept, where no preferred directory decides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumMessage, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Keep {
    /// The one that was modified longest ago
    #[default]
    Oldest,
    /// The one with the most triangles
    Detailed,
}

/// How the member to keep is chosen. One that is online always comes first. After the preferred directory, a
/// regular file comes before a link and before a member of an archive.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rule {
    /// A member in this directory is kept before any other.
    pub prefer: Option<PathBuf>,
    /// What decides after that.
    pub keep: Keep,
}

/// How one shape relates to another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Relation {
    /// From its file's coordinates to the other file's.
    pub transform: Transform,
    /// The two-way Hausdorff distance between the whole meshes under `transform`, in the other file's units.
    /// NaN if it has not been measured, because a file is offline.
    pub gap: f64,
    /// [`Kind::SameShape`] or [`Kind::Near`].
    pub kind: Kind,
}

impl Relation {
    pub(super) fn identity() -> Self {
        Self { transform: Transform::identity(), gap: 0.0, kind: Kind::SameShape }
    }

    /// The relation of a third shape to the first, given its relation `next` to the second. The sum of the
    /// distances is an upper bound.
    pub(super) fn compose(self, next: Self) -> Self {
        let gap = self.gap + next.gap * scale_of(&self.transform);
        Self { transform: self.transform * next.transform, gap, kind: self.kind.max(next.kind) }
    }

    pub(super) fn invert(self) -> Self {
        Self { transform: inverse(&self.transform), gap: self.gap / scale_of(&self.transform), kind: self.kind }
    }
}

/// The content of an innermost file together with its companions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct ContentKey {
    pub file_hash: Hash,
    /// The digest of the companions, or a value unique to the file if they could not be read.
    pub companion_digest: Hash,
}

/// What identical models have in common.
pub(super) type ModelKey<'a> = (ContentKey, ShapeId, &'a Option<String>);

/// How much the user wants a file kept. A file is never set aside in favour of one with a lower preference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Preference {
    /// The index of the last of the user's kept paths that contains it.
    pub choice_index: Option<usize>,
    pub is_in_preferred_directory: bool,
}

/// One model in a group.
#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    /// The model.
    pub model: Model,
    /// Its relation to the kept model.
    pub relation: Relation,
    /// The size and modification time of its file.
    pub stamp: FileStamp,
    /// Whether its innermost file and that file's companions have the bytes of the kept model's.
    pub identical: bool,
    /// Whether setting its file aside is safe enough to suggest.
    pub preselected: bool,
    /// Set if it has another size or handedness than the kept model.
    pub variant: Option<Variant>,
    /// Why it is not preselected. `None` for a preselected member and for a kept one.
    pub obstacle: Option<Obstacle>,
    /// The hash of the file on disk.
    pub(super) file_hash: Hash,
    pub(super) content: ContentKey,
    /// The canonical path of its file, if the path goes through a symbolic link.
    pub(super) link_target: Option<PathBuf>,
    pub(super) preference: Preference,
    /// In a group of variants, equal for the members of one size and handedness.
    pub(super) variant_class: usize,
}

impl Member {
    /// Whether its file holds this model and no other.
    pub fn is_whole_file(&self) -> bool {
        self.model.source.member.is_none() && self.model.source.object.is_none()
    }

    /// Whether the user may select it, as a member that is not kept, for setting aside.
    pub fn is_selectable(&self) -> bool {
        self.preselected || self.obstacle.as_ref().is_some_and(Obstacle::is_overridable)
    }

    /// How alike it and the kept model are.
    pub fn get_kind(&self) -> Kind {
        if self.identical { Kind::Identical } else { self.relation.kind }
    }

    /// Whether its innermost file has the bytes of `other`'s, whatever their companions.
    pub fn has_same_model_file(&self, other: &Self) -> bool {
        self.content.file_hash == other.content.file_hash
    }

    /// The BLAKE3 hash of the file on disk.
    pub fn get_file_hash(&self) -> Hash {
        self.file_hash
    }

    pub(super) fn get_path(&self) -> &Path {
        &self.model.source.path
    }

    pub(super) fn get_model_key(&self) -> ModelKey<'_> {
        (self.content, self.model.shape, &self.model.source.object)
    }

    /// This member as a copy that is preselected unless there is an `obstacle`.
    pub(super) fn with_obstacle(&self, obstacle: Option<Obstacle>) -> Self {
        Self { preselected: obstacle.is_none(), obstacle, ..self.clone() }
    }
}

/// A directory or an archive whose every model is also in another.
#[derive(Clone, Debug, PartialEq)]
pub struct Containment {
    /// The one that holds them all, and is kept.
    pub outer: PathBuf,
    /// The one that is contained.
    pub inner: PathBuf,
}

/// Models that are copies or variants of one that is kept.
#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    /// How alike they are.
    pub kind: Kind,
    /// The kept model, and then the others. For a containment: each kept model, followed by its copy.
    pub members: Vec<Member>,
    /// What it stands for, if it is a whole directory or archive.
    pub containment: Option<Containment>,
}

impl Group {
    /// Each member that is not kept, after the kept member that it is a copy of.
    pub fn pairs(&self) -> impl Iterator<Item = (&Member, &Member)> {
        let is_containment = self.containment.is_some();
        let copy_indices = (1..self.members.len()).step_by(if is_containment { 2 } else { 1 });
        copy_indices.map(move |index| (&self.members[if is_containment { index - 1 } else { 0 }], &self.members[index]))
    }

    /// Set if its members have several sizes or both handednesses. Duplicates among them also form a group
    /// of their own.
    pub fn get_variant(&self) -> Option<Variant> {
        let variants = || self.members.iter().filter_map(|member| member.variant);
        let is_mirrored = variants().any(|variant| variant != Variant::Scaled);
        Variant::new(is_mirrored, variants().any(|variant| variant != Variant::Mirrored))
    }

    /// Its kind, unless it is a group of variants.
    pub fn get_category(&self) -> Category {
        match self.kind {
            _ if self.get_variant().is_some() => Category::Variant,
            Kind::Identical => Category::Identical,
            Kind::SameShape => Category::SameShape,
            Kind::Near => Category::Near,
        }
    }

    /// Whether every member is one object of a project or one part of an assembly, so that no file is redundant.
    pub fn has_only_assembly_parts(&self) -> bool {
        self.kind != Kind::Identical && self.members.iter().all(|member| member.model.source.object.is_some())
    }

    /// Whether the path of some member has all `words`, in any letter case. The directories above
    /// the library's `folders` do not count.
    pub fn matches_name(&self, words: &str, folders: &[Folder]) -> bool {
        let words = words.to_lowercase();
        let has_all_words = |member: &Member| {
            let Source { path, member, object } = &member.model.source;
            let path = format_library_path(folders, path);
            let name = Vec::from_iter(std::iter::once(&path).chain(member).chain(object).map(String::as_str));
            let name = name.join(" ").to_lowercase();
            words.split_whitespace().all(|word| name.contains(word))
        };
        words.trim().is_empty() || self.members.iter().any(has_all_words)
    }

    /// The total size of the files that are not kept. Zero for a group of variants.
    pub fn wasted(&self) -> u64 {
        sum_copy_bytes([self], |_| true)
    }

    /// What it lists: its members, or the two directories or archives.
    pub fn sources(&self) -> Vec<Source> {
        match &self.containment {
            Some(Containment { outer, inner }) => vec![outer.into(), inner.into()],
            None => self.members.iter().map(|member| member.model.source.clone()).collect(),
        }
    }
}

/// The total size of the files that `groups` do not keep, without those that must stay. A file in several groups
/// counts once.
pub fn sum_reclaimable_bytes<'a>(groups: impl IntoIterator<Item = &'a Group>) -> u64 {
    sum_copy_bytes(groups, |copy| {
        copy.is_selectable()
            || matches!(copy.obstacle, Some(Obstacle::InIdenticalGroup | Obstacle::Offline | Obstacle::KeptChanged(_)))
    })
}

fn sum_copy_bytes<'a>(groups: impl IntoIterator<Item = &'a Group>, is_counted: impl Fn(&Member) -> bool) -> u64 {
    let mut sizes = BTreeMap::new();
    for group in groups.into_iter().filter(|group| group.get_variant().is_none()) {
        for (_, copy) in group.pairs() {
            let is_identical_file = copy.identical && copy.model.source.member.is_none();
            let is_redundant = group.containment.is_some() || copy.is_whole_file() || is_identical_file;
            if is_redundant && copy.link_target.is_none() && is_counted(copy) {
                sizes.insert(copy.get_path(), copy.stamp.bytes as u64);
            }
        }
    }
    sizes.values().sum()
}
