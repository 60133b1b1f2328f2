//! The search for duplicates in a library.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::dependents::Dependents;
use super::group::{Group, Rule};
use super::identical::find_identical_groups;
use super::members::{MemberList, load_members, sort_by_keep_order};
use super::proposal::link_new_shapes;
use super::similar::find_similar_groups;
use super::verifier::PairVerifier;
use crate::jobs::Job;
use crate::library::{Library, Result};

/// The minimum interval between partial results.
const MIN_UPDATE_INTERVAL: Duration = Duration::from_secs(1);
/// The interval is at least this multiple of the time that the last partial result took.
const UPDATE_INTERVAL_FACTOR: u32 = 8;

/// The result of a search for duplicates.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Findings {
    /// The groups, by decreasing wasted space. Groups of variants come last.
    pub groups: Vec<Group>,
    /// The files that are left out because they have been modified or deleted since they were indexed.
    pub changed_files: Vec<PathBuf>,
}

/// The groups of `library`, by decreasing wasted space. Only shapes that are new since the last search are compared.
///
/// # Errors
/// Fails if the catalogue fails, or `job` is cancelled.
pub fn find(library: &Library, rule: &Rule, job: &Job) -> Result<Vec<Group>> {
    Ok(find_with(library, rule, &[], job, None)?.groups)
}

/// Like [`find`]. The files and directories `kept_paths` are kept before `rule` applies, and a later one before an
/// earlier one. While shapes are being compared, `on_partial` receives the groups found so far.
///
/// # Errors
/// Fails as [`find`] does.
pub fn find_with(
    library: &Library,
    rule: &Rule,
    kept_paths: &[PathBuf],
    job: &Job,
    mut on_partial: Option<&mut dyn FnMut(Findings)>,
) -> Result<Findings> {
    let verifier = PairVerifier::new(library, job)?;
    let mut dependents = None;
    let mut build_findings = || -> Result<Findings> {
        let MemberList { mut members, changed_files } = load_members(library, job)?;
        if members.is_empty() {
            return Ok(Findings { groups: Vec::new(), changed_files });
        }
        sort_by_keep_order(&mut members, rule, kept_paths);
        let dependents = match &mut dependents {
            Some(dependents) => dependents,
            None => dependents.insert(Dependents::survey(library, job)?),
        };
        let mut groups = find_identical_groups(library, &members, dependents, job)?;
        groups.extend(find_similar_groups(&verifier, &members, dependents, job)?);
        groups.sort_by_cached_key(|group| {
            (group.get_variant().is_some(), Reverse(group.wasted()), group.kind, group.sources())
        });
        Ok(Findings { groups, changed_files })
    };

    let mut next_update = Instant::now();
    link_new_shapes(&verifier, job, || {
        let start = Instant::now();
        if let Some(on_partial) = on_partial.as_mut().filter(|_| start >= next_update) {
            on_partial(build_findings()?);
            next_update = Instant::now() + MIN_UPDATE_INTERVAL.max(UPDATE_INTERVAL_FACTOR * start.elapsed());
        }
        Ok(())
    })?;
    let findings = build_findings()?;
    verifier.index.check_integrity()?;
    Ok(findings)
}
