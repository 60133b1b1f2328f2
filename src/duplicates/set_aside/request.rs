//! A request to set one file aside.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::duplicates::group::{Group, Member};

/// A file that the user has selected, with the duplicates that justify moving it.
#[derive(Clone, Debug)]
pub struct SetAside {
    /// The file.
    pub path: PathBuf,
    /// Each of its selected models after the kept model that it is a copy of, the most alike first. Never empty.
    pub(super) pairs: Vec<(Member, Member)>,
    /// The contained directory or archive that it is set aside with.
    pub(super) container: Option<PathBuf>,
}

impl SetAside {
    /// One request for each file that has a member of `groups` which is `chosen` and not kept.
    pub fn of(groups: &[Group], chosen: impl Fn(&Member) -> bool) -> Vec<Self> {
        Self::from_groups(groups, chosen)
    }

    /// Like [`Self::of`], for any sequence of `groups`.
    pub fn from_groups<'a>(groups: impl IntoIterator<Item = &'a Group>, chosen: impl Fn(&Member) -> bool) -> Vec<Self> {
        let mut requests = BTreeMap::<&Path, Self>::new();
        for group in groups {
            for (kept, copy) in group.pairs().filter(|(_, copy)| chosen(copy)) {
                let path = copy.get_path();
                let request = requests.entry(path).or_insert_with(|| Self {
                    path: path.into(),
                    pairs: Vec::new(),
                    container: None,
                });
                request.pairs.push((kept.clone(), copy.clone()));
                if let Some(containment) = &group.containment {
                    request.container = Some(containment.inner.clone());
                }
            }
        }
        for request in requests.values_mut() {
            request.pairs.sort_by_key(|(_, copy)| copy.get_kind());
        }
        requests.into_values().collect()
    }

    /// The size of the file in bytes.
    pub fn bytes(&self) -> u64 {
        self.pairs[0].1.stamp.bytes as u64
    }
}
