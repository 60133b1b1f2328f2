//! Which files the user has selected for setting aside.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::listing::Listing;
use crate::duplicates::{Group, Kind, Member, SetAside};
use crate::mesh::Hash;

/// A choice holds only for the content and the degree of likeness that the user saw.
#[derive(PartialEq, Eq, Hash)]
struct ChoiceKey {
    path: PathBuf,
    file_hash: Hash,
    kind: Kind,
}

impl From<&Member> for ChoiceKey {
    fn from(member: &Member) -> Self {
        Self { path: member.model.source.path.clone(), file_hash: member.get_file_hash(), kind: member.get_kind() }
    }
}

#[derive(Default)]
pub struct Selection {
    /// The user's choices. A member without one is selected if it is preselected.
    choices: HashMap<ChoiceKey, bool>,
    /// Whether the user has cleared the selection, so that no member is preselected.
    is_preselection_disabled: bool,
    /// The selected files of the listed groups. Files of groups that a filter hides are never moved.
    pub requests: Vec<SetAside>,
    pub total_bytes: u64,
    paths: HashSet<PathBuf>,
}

/// A `position` is that of a group in the [`Listing`], and a `row` that of a member in it.
#[derive(Clone, Copy)]
pub enum SelectionChange {
    SetRow { position: usize, row: usize, selected: bool },
    ToggleGroup { position: usize },
    AllIdentical,
    Suggested,
    None,
}

impl Selection {
    pub fn is_selected(&self, member: &Member) -> bool {
        let is_preselected = member.preselected && !self.is_preselection_disabled;
        member.is_selectable() && self.choices.get(&member.into()).copied().unwrap_or(is_preselected)
    }

    /// Whether the file of `member` is selected, but not as that member.
    pub fn is_selected_elsewhere(&self, member: &Member) -> bool {
        !self.is_selected(member) && self.contains_path(&member.model.source.path)
    }

    /// Whether the file at `path` is selected in any listed group.
    pub fn contains_path(&self, path: &Path) -> bool {
        self.paths.contains(path)
    }

    pub fn apply(&mut self, change: SelectionChange, listing: &Listing) {
        match change {
            SelectionChange::SetRow { position, row, selected } => match listing.get_group(position) {
                group if group.containment.is_some() => self.set_group(group, selected),
                group => self.set_member(&group.members[row], selected),
            },
            SelectionChange::ToggleGroup { position } => {
                let group = listing.get_group(position);
                let is_selected = group.pairs().all(|(_, copy)| !copy.is_selectable() || self.is_selected(copy));
                self.set_group(group, !is_selected);
            }
            SelectionChange::AllIdentical => {
                let identical_groups = listing.iter_groups().filter(|group| group.kind == Kind::Identical);
                identical_groups.for_each(|group| self.set_group(group, true));
            }
            SelectionChange::Suggested => *self = Self::default(),
            SelectionChange::None => *self = Self { is_preselection_disabled: true, ..Self::default() },
        }
        self.refresh(Some(listing));
    }

    fn set_member(&mut self, member: &Member, selected: bool) {
        self.choices.insert(member.into(), selected);
    }

    fn set_group(&mut self, group: &Group, selected: bool) {
        for (_, copy) in group.pairs().filter(|(_, copy)| copy.is_selectable()) {
            self.set_member(copy, selected);
        }
    }

    /// Forgets the choices that select a file, and keeps those that deselect one.
    pub fn clear_selected_choices(&mut self) {
        self.choices.retain(|_, selected| !*selected);
    }

    /// Recomputes the selected files from the groups of `listing`.
    pub fn refresh(&mut self, listing: Option<&Listing>) {
        self.requests = SetAside::from_groups(listing.into_iter().flat_map(Listing::iter_groups), |member| {
            self.is_selected(member)
        });
        self.total_bytes = self.requests.iter().map(SetAside::bytes).sum();
        self.paths = self.requests.iter().map(|request| request.path.clone()).collect();
    }
}
