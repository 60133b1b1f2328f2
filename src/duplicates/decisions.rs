//! The user's decisions that models are not duplicates. They are keyed by shape hash, and so outlive files.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use petgraph::unionfind::UnionFind;

use super::group::{Group, Kind, Member};
use super::members::load_members;
use super::verifier::{PairVerifier, Verdict};
use crate::jobs::Job;
use crate::library::catalog::verdicts::{self, ShapePair};
use crate::library::catalog::{decisions, shapes};
use crate::library::{Filter, Library, Model, Rejection, Result, ShapeId};
use crate::mesh::io::paths::canonicalize;

/// One decision that some shapes are not duplicates of each other.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Decision {
    /// Identifies it for [`undo_decision`].
    pub id: i64,
    /// The library's models of those shapes, ordered by source.
    pub models: Vec<Model>,
    /// The number of those shapes that are not in the library now.
    pub missing_shape_count: usize,
}

/// Records that the members of `group` are not duplicates, so that the group is no longer found. Closer groups
/// within it stay. A group of identical files cannot be marked, and is left as it is.
///
/// # Errors
/// Fails if the library cannot be written.
pub fn mark_different(library: &Library, group: &Group) -> Result<()> {
    if group.kind == Kind::Identical {
        return Ok(());
    }
    // One member for each shape, class and content.
    let mut members: Vec<&Member> = group.members.iter().collect();
    members.sort_by_key(|member| (member.model.shape, member.variant_class, member.content));
    members.dedup_by_key(|member| (member.model.shape, member.variant_class, member.content));
    let has_variants = group.get_variant().is_some();
    library.get_catalog().write(|connection| {
        let indices: HashMap<ShapeId, usize> = members.iter().map(|member| member.model.shape).zip(0..).collect();
        let mut same_shapes = UnionFind::new(members.len());
        for link in verdicts::list_links(connection)?.into_iter().filter(|link| link.is_same_shape) {
            if let (Some(&first), Some(&second)) = (indices.get(&link.pair.first), indices.get(&link.pair.second)) {
                same_shapes.union(first, second);
            }
        }
        let mut pairs = BTreeSet::new();
        for (index, a) in members.iter().enumerate() {
            for b in &members[index + 1..] {
                let is_in_closer_group = has_variants && a.variant_class == b.variant_class
                    || group.kind == Kind::Near && same_shapes.equiv(indices[&a.model.shape], indices[&b.model.shape]);
                if !is_in_closer_group {
                    pairs.insert(ShapePair::new(a.model.shape, b.model.shape));
                }
            }
        }
        decisions::insert_decision(connection, &Vec::from_iter(pairs))?;
        Ok(())
    })
}

/// Records that no model of one of the files at `paths` is a duplicate of a model of another. Returns the id of
/// the decision.
///
/// # Errors
/// Fails if a file has no model in the library, two have an identical model, or the library cannot be written.
pub fn mark_files_different(library: &Library, paths: &[PathBuf], job: &Job) -> Result<i64> {
    let mut indexed_paths = BTreeSet::new();
    let mut earlier_shapes = BTreeSet::new();
    let mut pairs = BTreeSet::new();
    for path in paths {
        let mut models = library.list_models_of_file(&canonicalize(path).unwrap_or_else(|_| path.clone()))?;
        if models.is_empty() {
            models = library.list_models_of_file(&std::path::absolute(path).unwrap_or_else(|_| path.clone()))?;
        }
        if models.is_empty() {
            return Err(Rejection::NotIndexed(path.clone()).into());
        }
        for model in &models {
            pairs.extend(earlier_shapes.iter().map(|&earlier| ShapePair::new(earlier, model.shape)));
        }
        indexed_paths.insert(models[0].source.path.clone());
        earlier_shapes.extend(models.iter().map(|model| model.shape));
    }
    if indexed_paths.len() < 2 {
        return Err(Rejection::TooFewFiles(indexed_paths.len()).into());
    }
    check_not_identical(library, &indexed_paths, job)?;
    library.get_catalog().write(|connection| decisions::insert_decision(connection, &Vec::from_iter(pairs)))
}

/// Fails if two of the files at `paths` have an identical model, whose group no decision would suppress.
fn check_not_identical(library: &Library, paths: &BTreeSet<PathBuf>, job: &Job) -> Result<()> {
    let members = load_members(library, job)?.members;
    let mut first_paths = HashMap::new();
    for member in members.iter().filter(|member| paths.contains(member.get_path())) {
        let first_path = *first_paths.entry(member.get_model_key()).or_insert(member.get_path());
        if first_path != member.get_path() {
            let model = Box::new(member.model.source.clone());
            return Err(Rejection::IdenticalModels { model, other: first_path.into() }.into());
        }
    }
    Ok(())
}

/// The user's decisions, oldest first.
///
/// Format 1 did not tell a decision from a computed verdict. Such a pair is compared here once, and is listed
/// if its shapes are related. Until its files are available, it is not listed.
///
/// # Errors
/// Fails if the catalogue fails, or `job` is cancelled.
pub fn list_decisions(library: &Library, job: &Job) -> Result<Vec<Decision>> {
    confirm_migrated_decisions(library, job)?;
    let rows = library.get_catalog().read(decisions::list_confirmed_hashes)?;
    let mut listed = Vec::new();
    for rows in rows.chunk_by(|a, b| a.0 == b.0) {
        let mut decision = Decision { id: rows[0].0, models: Vec::new(), missing_shape_count: 0 };
        for (_, hash) in rows {
            match library.get_catalog().read(|connection| shapes::find_shape(connection, hash))? {
                Some(shape) => decision.models.extend(library.models_of(shape, &Filter::default())?),
                None => decision.missing_shape_count += 1,
            }
        }
        decision.models.sort_by(|a, b| a.source.cmp(&b.source));
        listed.push(decision);
    }
    Ok(listed)
}

fn confirm_migrated_decisions(library: &Library, job: &Job) -> Result<()> {
    let mut migrated = library.get_catalog().read(decisions::list_decided_pairs)?;
    migrated.retain(|decided| !decided.is_confirmed);
    if migrated.is_empty() {
        return Ok(());
    }
    job.expect(migrated.len());
    let verifier = PairVerifier::new(library, job)?;
    let verify = move |decided: decisions::DecidedPair| (decided.decision_id, verifier.compute_verdict(decided.pair));
    job.for_each(migrated, verify, |(id, verdict)| {
        job.advance();
        match verdict? {
            Verdict::Related(_) => {
                library.get_catalog().write_derived(|connection| decisions::confirm_decision(connection, id))
            }
            Verdict::Different | Verdict::Unknown => Ok(()),
        }
    })
}

/// Deletes the decision `id`, so that its models can be grouped again.
///
/// # Errors
/// Fails if there is no such decision, or the library cannot be written.
pub fn undo_decision(library: &Library, id: i64) -> Result<()> {
    if !library.get_catalog().write(|connection| decisions::delete_decision(connection, id))? {
        return Err(Rejection::UnknownDecision(id).into());
    }
    Ok(())
}
