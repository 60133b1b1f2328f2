//! Builds the `same-shape` and `near` groups from the stored verdicts, and separates variants from duplicates.
//!
//! Groups do not chain: each member is verified against the kept one.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use petgraph::unionfind::UnionFind;

use super::dependents::Dependents;
use super::group::{ContentKey, Group, Kind, Member, Relation, Variant};
use super::obstacle::Obstacle;
use super::verifier::{PairVerifier, Verdict};
use crate::jobs::Job;
use crate::library::catalog::verdicts::{self, Link};
use crate::library::{Result, ShapeId};
use crate::mesh::{Format, scale_of};

/// The greatest relative difference in size between duplicates. The fitted scale of a near copy is less exact.
const SAME_SHAPE_SCALE_TOLERANCE: f64 = 2.5e-4;
const NEAR_SCALE_TOLERANCE: f64 = 2e-3;
/// Fewer comparisons than this run on the calling thread, where they share its cached shapes.
const MIN_PARALLEL_COMPARISONS: usize = 9;

/// Shapes that were verified against the first of them, each with its relation to that.
type Cluster = Vec<(ShapeId, Relation)>;

type Adjacency = HashMap<ShapeId, Vec<ShapeId>>;

/// Clusters shapes that are related by at least `kind`.
struct Clusterer {
    verifier: PairVerifier,
    kind: Kind,
    neighbors: Adjacency,
    /// The shapes that the user has marked as not duplicates of each shape.
    conflicts: Adjacency,
}

impl Clusterer {
    /// Clusters the connected `shapes`, which are in keep order. Each in turn starts a cluster, which follows
    /// links for as long as they lead to shapes that are related to it.
    fn cluster_component(&self, shapes: &[ShapeId], job: &Job) -> Result<Vec<Cluster>> {
        let mut unassigned: HashSet<ShapeId> = shapes.iter().copied().collect();
        let mut clusters = Vec::new();
        for &kept in shapes {
            if unassigned.remove(&kept) {
                clusters.push(self.grow_cluster(kept, &mut unassigned, job)?);
            }
        }
        Ok(clusters)
    }

    fn grow_cluster(&self, kept: ShapeId, unassigned: &mut HashSet<ShapeId>, job: &Job) -> Result<Cluster> {
        let mut cluster = vec![(kept, Relation::identity())];
        let get_conflicts = |shape| self.conflicts.get(&shape).into_iter().flatten().copied();
        let mut excluded: HashSet<ShapeId> = get_conflicts(kept).collect();
        let mut visited = HashSet::new();
        let mut expanded_count = 0;
        while expanded_count < cluster.len() {
            let mut frontier = Vec::new();
            for &(via, relation) in &cluster[expanded_count..] {
                let neighbors = self.neighbors.get(&via).into_iter().flatten();
                let new_neighbors = neighbors.filter(|shape| unassigned.contains(shape) && visited.insert(**shape));
                frontier.extend(new_neighbors.map(|&shape| (via, relation, shape)));
            }
            expanded_count = cluster.len();
            let job = if frontier.len() < MIN_PARALLEL_COMPARISONS { job.serial() } else { job.clone() };
            let verifier = self.verifier.clone();
            let verify = move |(via, relation, shape)| (shape, verifier.get_verdict_via(kept, via, relation, shape));
            let mut related = Vec::new();
            for (shape, verdict) in job.map(frontier, verify)? {
                if let Verdict::Related(relation) = verdict?
                    && relation.kind <= self.kind
                {
                    related.push((shape, relation));
                }
            }
            // Of two shapes that the user has told apart, the closer one joins.
            related.sort_by_key(|(_, relation)| relation.kind);
            for (shape, relation) in related {
                if !excluded.contains(&shape) {
                    excluded.extend(get_conflicts(shape));
                    unassigned.remove(&shape);
                    cluster.push((shape, relation));
                }
            }
        }
        Ok(cluster)
    }
}

/// Clusters `shapes`, which are in keep order, along the `links` of at least `kind`.
fn build_clusters(
    verifier: &PairVerifier,
    shapes: &[ShapeId],
    links: &[Link],
    kind: Kind,
    job: &Job,
) -> Result<Vec<Cluster>> {
    let indices: HashMap<ShapeId, usize> = shapes.iter().copied().zip(0..).collect();
    let mut neighbors = Adjacency::new();
    let mut components = UnionFind::new(shapes.len());
    for Link { pair, .. } in links.iter().filter(|link| link.is_same_shape || kind == Kind::Near) {
        if let (Some(&first), Some(&second)) = (indices.get(&pair.first), indices.get(&pair.second)) {
            neighbors.entry(pair.first).or_default().push(pair.second);
            neighbors.entry(pair.second).or_default().push(pair.first);
            components.union(first, second);
        }
    }
    let mut conflicts = Adjacency::new();
    for pair in verifier.list_confirmed_pairs() {
        conflicts.entry(pair.first).or_default().push(pair.second);
        conflicts.entry(pair.second).or_default().push(pair.first);
    }
    let mut shapes_by_component = BTreeMap::<usize, Vec<ShapeId>>::new();
    for (&shape, component) in shapes.iter().zip(components.into_labeling()) {
        shapes_by_component.entry(component).or_default().push(shape);
    }
    let clusterer = Arc::new(Clusterer { verifier: verifier.clone(), kind, neighbors, conflicts });
    let worker_job = job.clone();
    let clusters =
        job.map(shapes_by_component.into_values(), move |shapes| clusterer.cluster_component(&shapes, &worker_job))?;
    Ok(clusters.into_iter().collect::<Result<Vec<_>>>()?.concat())
}

/// The handedness and the size of a model relative to the kept model of its cluster.
#[derive(Clone, Copy)]
struct VariantClass {
    is_mirrored: bool,
    log_scale: f64,
    tolerance: f64,
}

impl VariantClass {
    fn new(kept: &Member, member: &Member) -> Self {
        let Relation { transform, kind, .. } = member.relation;
        Self {
            is_mirrored: transform.determinant() < 0.0,
            log_scale: (member.model.unit / kept.model.unit / scale_of(&transform)).ln(),
            tolerance: if kind == Kind::Near { NEAR_SCALE_TOLERANCE } else { SAME_SHAPE_SCALE_TOLERANCE },
        }
    }

    fn compare(&self, other: &Self) -> Option<Variant> {
        let is_scaled = (self.log_scale - other.log_scale).abs() > self.tolerance.max(other.tolerance);
        Variant::new(self.is_mirrored != other.is_mirrored, is_scaled)
    }
}

/// Sets the `variant` and `variant_class` of `members` relative to the first. Returns the number of classes.
fn classify_variants(members: &mut [Member]) -> usize {
    let mut classes = Vec::<VariantClass>::new();
    // Identical files are of one class, whatever unit their directories assume.
    let mut class_of_model = HashMap::new();
    let mut class_indices = Vec::new();
    for member in members.iter() {
        class_indices.push(*class_of_model.entry(member.get_model_key()).or_insert_with(|| {
            let class = VariantClass::new(&members[0], member);
            classes.iter().position(|known| known.compare(&class).is_none()).unwrap_or_else(|| {
                classes.push(class);
                classes.len() - 1
            })
        }));
    }
    for (member, class_index) in members.iter_mut().zip(class_indices) {
        member.variant_class = class_index;
        member.variant = classes[class_index].compare(&classes[0]);
    }
    classes.len()
}

struct GroupBuilder<'a> {
    verifier: &'a PairVerifier,
    dependents: &'a Dependents,
    kind: Kind,
}

impl GroupBuilder<'_> {
    /// The groups of duplicates and of variants among the `members` of one cluster, which are in keep order.
    fn build_groups(&self, mut members: Vec<Member>) -> Result<Vec<Group>> {
        // Where the user has told the files of one shape apart, its first file stands for the shape.
        let mut first_contents = HashMap::<ShapeId, ContentKey>::new();
        members.retain(|member| {
            let shape = member.model.shape;
            !self.verifier.is_suppressed(shape, shape)
                || *first_contents.entry(shape).or_insert(member.content) == member.content
        });
        let mut classes = vec![Vec::new(); classify_variants(&mut members)];
        for member in &members {
            classes[member.variant_class].push(Member { variant: None, variant_class: 0, ..member.clone() });
        }
        let mut groups = Vec::new();
        for (class_index, class) in classes.into_iter().enumerate() {
            let class = if class_index == 0 { class } else { self.relate_to_first(class)? };
            groups.extend(self.build_group(class, |_| true));
        }
        groups.extend(self.build_group(members, |member| member.variant.is_some()));
        Ok(groups)
    }

    /// Replaces the relations of `members` by those to the first, and drops the members that are no duplicates of it.
    fn relate_to_first(&self, members: Vec<Member>) -> Result<Vec<Member>> {
        let first_shape = members[0].model.shape;
        let mut related = Vec::new();
        for member in members {
            if let Verdict::Related(relation) = self.verifier.get_verdict(first_shape, member.model.shape)?
                && relation.kind <= self.kind
            {
                related.push(Member { relation, ..member });
            }
        }
        classify_variants(&mut related);
        related.retain(|member| member.variant.is_none());
        Ok(related)
    }

    /// The group of `members`, if one that passes `is_counted` adds something to the closer groups.
    fn build_group(&self, mut members: Vec<Member>, is_counted: impl Fn(&Member) -> bool) -> Option<Group> {
        let (kept, copies) = members.split_first_mut()?;
        // The objects of one file, such as a plate's row of one part, are no duplicates of each other.
        let is_new = |copy: &Member| match self.kind {
            Kind::Near => copy.relation.kind == Kind::Near,
            Kind::SameShape | Kind::Identical => copy.content != kept.content,
        };
        if !copies.iter().any(|copy| is_new(copy) && is_counted(copy)) {
            return None;
        }
        let has_variants = copies.iter().any(|copy| copy.variant.is_some());
        for copy in copies {
            copy.identical = copy.get_model_key() == kept.get_model_key();
            copy.obstacle = Some(if has_variants { Obstacle::Variant } else { self.find_obstacle(kept, copy) });
        }
        Some(Group { kind: self.kind, members, containment: None })
    }

    fn find_obstacle(&self, kept: &Member, copy: &Member) -> Obstacle {
        if copy.model.source.member.is_some() {
            Obstacle::InArchive
        } else if !copy.identical && is_project(copy) {
            Obstacle::Project
        } else if copy.has_same_model_file(kept) && !copy.identical && !copy.model.offline && !kept.model.offline {
            Obstacle::DifferentCompanions
        } else {
            let default = if copy.identical { Obstacle::InIdenticalGroup } else { Obstacle::NotIdentical };
            self.dependents.check_pair(kept, copy).err().unwrap_or(default)
        }
    }
}

/// Whether the file of `member` may hold other objects or print settings.
pub(super) fn is_project(member: &Member) -> bool {
    member.model.source.object.is_some() || Format::of(member.get_path()) == Some(Format::ThreeMf)
}

/// The `same-shape` and `near` groups among `members`, which are in keep order.
pub(super) fn find_similar_groups(
    verifier: &PairVerifier,
    members: &[Member],
    dependents: &Dependents,
    job: &Job,
) -> Result<Vec<Group>> {
    let mut shapes = Vec::new();
    let mut indices_of_shape = HashMap::<ShapeId, Vec<usize>>::new();
    for (index, member) in members.iter().enumerate() {
        let indices = indices_of_shape.entry(member.model.shape).or_default();
        if indices.is_empty() {
            shapes.push(member.model.shape);
        }
        indices.push(index);
    }
    let mut groups = Vec::new();
    for kind in [Kind::SameShape, Kind::Near] {
        let mut links = verifier.library.get_catalog().read(verdicts::list_links)?;
        links.retain(|link| !verifier.is_suppressed(link.pair.first, link.pair.second));
        let builder = GroupBuilder { verifier, dependents, kind };
        for cluster in build_clusters(verifier, &shapes, &links, kind, job)? {
            job.check()?;
            let mut entries: Vec<(usize, Relation)> = Vec::new();
            for (shape, relation) in cluster {
                entries.extend(indices_of_shape[&shape].iter().map(|&index| (index, relation)));
            }
            entries.sort_by_key(|(index, _)| *index);
            let cluster_members =
                entries.into_iter().map(|(index, relation)| Member { relation, ..members[index].clone() });
            groups.extend(builder.build_groups(cluster_members.collect())?);
        }
    }
    Ok(groups)
}
