//! The groups that pass the filters, with their totals and vertical positions.

use std::collections::HashMap;
use std::sync::Arc;

use crate::duplicates::{Category, Findings, Group, sum_reclaimable_bytes};
use crate::library::Folder;

/// The heights of the parts of the list, in points.
pub const SECTION_HEIGHT: f32 = 34.0;
pub const HEADER_HEIGHT: f32 = 32.0;
pub const ROW_HEIGHT: f32 = 68.0;
/// The padding below a group's last row, and the gap to the next group.
pub const GROUP_PADDING: f32 = 4.0;
pub const GROUP_GAP: f32 = 8.0;

#[derive(Clone, Default, PartialEq)]
pub struct GroupFilter {
    /// `None` shows all.
    pub category: Option<Category>,
    pub name: String,
    pub show_assembly_parts: bool,
}

/// A group that passes the filters.
pub struct Entry {
    index: usize,
    /// The distance of its header from the top of the list.
    pub top: f32,
    pub height: f32,
    /// Whether the heading of the variants is above it.
    pub starts_variants: bool,
    pub reclaimable_bytes: u64,
}

pub struct Listing {
    findings: Arc<Findings>,
    filter: GroupFilter,
    pub entries: Vec<Entry>,
    /// The number of groups in each category that pass the other filters.
    pub category_counts: HashMap<Category, usize>,
    pub assembly_group_count: usize,
    pub reclaimable_bytes: u64,
}

/// The number of rows of `group`: one for each member, or two for a containment.
pub fn count_rows(group: &Group) -> usize {
    if group.containment.is_some() { 2 } else { group.members.len() }
}

impl Listing {
    pub fn new(findings: Arc<Findings>, filter: GroupFilter, folders: &[Folder]) -> Self {
        let mut entries = Vec::new();
        let mut category_counts = HashMap::new();
        let mut assembly_group_count = 0;
        let mut top = 0.0;
        let mut has_variants = false;
        for (index, group) in
            findings.groups.iter().enumerate().filter(|(_, group)| group.matches_name(&filter.name, folders))
        {
            let has_only_assembly_parts = group.has_only_assembly_parts();
            assembly_group_count += usize::from(has_only_assembly_parts);
            if has_only_assembly_parts && !filter.show_assembly_parts {
                continue;
            }
            let category = group.get_category();
            *category_counts.entry(category).or_default() += 1;
            if filter.category.is_some_and(|selected| selected != category) {
                continue;
            }
            let starts_variants = category == Category::Variant && !has_variants;
            if starts_variants {
                has_variants = true;
                top += SECTION_HEIGHT;
            }
            let height = HEADER_HEIGHT + ROW_HEIGHT * count_rows(group) as f32 + GROUP_PADDING;
            entries.push(Entry {
                index,
                top,
                height,
                starts_variants,
                reclaimable_bytes: sum_reclaimable_bytes([group]),
            });
            top += height + GROUP_GAP;
        }
        let reclaimable_bytes = sum_reclaimable_bytes(entries.iter().map(|entry| &findings.groups[entry.index]));
        Self { findings, filter, entries, category_counts, assembly_group_count, reclaimable_bytes }
    }

    pub fn is_built_from(&self, findings: &Arc<Findings>, filter: &GroupFilter) -> bool {
        Arc::ptr_eq(&self.findings, findings) && self.filter == *filter
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn get_all_groups(&self) -> &[Group] {
        &self.findings.groups
    }

    /// The group of the entry at `position`.
    pub fn get_group(&self, position: usize) -> &Group {
        &self.findings.groups[self.entries[position].index]
    }

    pub fn iter_groups(&self) -> impl Iterator<Item = &Group> {
        self.entries.iter().map(|entry| &self.findings.groups[entry.index])
    }

    pub fn get_height(&self) -> f32 {
        self.entries.last().map_or(0.0, |last| last.top + last.height)
    }
}
