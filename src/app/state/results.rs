//! The results of a search as a list of entries, independent of how they are laid out.

use std::collections::HashSet;

use crate::app::shared::Shared;
use crate::library::ShapeId;
use crate::mesh::Source;
use crate::search::{Match, Results};

/// Which look-alikes are listed. By default a group shows only its first match.
#[derive(Default)]
pub struct GroupVisibility {
    /// By the shape of their first match.
    expanded_groups: HashSet<ShapeId>,
    /// Matches that have been selected. They stay listed, so that no tile moves from under the pointer.
    pinned_sources: HashSet<Source>,
}

impl GroupVisibility {
    pub fn toggle_group(&mut self, group: ShapeId) {
        if self.expanded_groups.remove(&group) {
            self.pinned_sources.clear();
        } else {
            self.expanded_groups.insert(group);
        }
    }

    pub fn pin_source(&mut self, source: Source) {
        self.pinned_sources.insert(source);
    }
}

/// One listed match.
#[derive(Clone, Copy)]
pub struct ResultEntry<'a> {
    /// From 1, among all matches.
    pub rank: usize,
    pub result: &'a Match,
    /// Whether it is better than chance.
    pub resembles: bool,
    pub is_selected: bool,
    /// The number of look-alikes in its group.
    pub look_alike_count: usize,
    pub is_group_expanded: bool,
}

pub struct ResultList<'a> {
    pub results: &'a Shared<Results>,
    /// In the order of their ranks.
    pub entries: Vec<ResultEntry<'a>>,
}

impl<'a> ResultList<'a> {
    pub fn new(results: &'a Shared<Results>, visibility: &GroupVisibility, selected: Option<&Source>) -> Self {
        let mut entries = Vec::new();
        let mut rank = 0;
        for group in results.matches.chunk_by(|_, next| next.look_alike) {
            let is_group_expanded = visibility.expanded_groups.contains(&group[0].model.shape);
            for (index, result) in group.iter().enumerate() {
                rank += 1;
                let source = &result.model.source;
                let is_selected = selected == Some(source);
                if index == 0 || is_group_expanded || is_selected || visibility.pinned_sources.contains(source) {
                    let resembles = rank <= results.resembling;
                    let look_alike_count = group.len() - 1;
                    entries.push(ResultEntry {
                        rank,
                        result,
                        resembles,
                        is_selected,
                        look_alike_count,
                        is_group_expanded,
                    });
                }
            }
        }
        Self { results, entries }
    }

    pub fn find_selected(&self) -> Option<ResultEntry<'a>> {
        self.entries.iter().copied().find(|entry| entry.is_selected)
    }

    /// The entry that is `step` entries from the selected one, or the first if none is selected.
    pub fn find_neighbor(&self, step: isize) -> Option<ResultEntry<'a>> {
        let selected_index = self.entries.iter().position(|entry| entry.is_selected);
        self.entries.get(selected_index.map_or(0, |index| index.saturating_add_signed(step))).copied()
    }
}
