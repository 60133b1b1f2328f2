//! Decides on the surfaces whether two shapes are the same, near or different, and stores the verdict.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::group::{Kind, Relation};
use crate::align::{Pose, SAME_SHAPE, Scrutiny, Subject};
use crate::descriptor::{Descriptor, Recipe, Shape};
use crate::jobs::{Job, catch_panic};
use crate::library::catalog::decisions;
use crate::library::catalog::verdicts::{self, ShapePair, StoredVerdict};
use crate::library::{Filter, Index, Library, Result, ShapeId};

// Lengths are in units of the shape's size, which is its RMS radius.

/// The main body of a near copy deviates no more than this anywhere, and has an RMS deviation of `NEAR_RMS` at most.
const NEAR: Scrutiny = Scrutiny { enough: 0.3, finest: 0.04, limit: 0.3, strays: false };
const NEAR_RMS: f64 = 0.0125;

/// The number of loaded shapes that are cached. A kept shape is compared with many others in a row.
const CACHE_CAPACITY: usize = 6;
/// Larger meshes are not cached.
const MAX_CACHED_TRIANGLES: usize = 2_000_000;

#[derive(Clone, Copy, Debug)]
pub(super) enum Verdict {
    Related(Relation),
    Different,
    /// One of the files is unavailable.
    Unknown,
}

/// Loaded shapes, the most recently used first.
type SubjectCache = Vec<(ShapeId, Arc<Subject>)>;

#[derive(Clone)]
pub(super) struct PairVerifier {
    pub library: Library,
    pub index: Index,
    /// The pairs that are not duplicates, and whether the user is known to have decided that.
    decisions: Arc<HashMap<ShapePair, bool>>,
    cache: Arc<Mutex<SubjectCache>>,
}

impl PairVerifier {
    pub fn new(library: &Library, job: &Job) -> Result<Self> {
        library.complete(Recipe::default(), job)?;
        let mut decisions = HashMap::new();
        for decided in library.get_catalog().read(decisions::list_decided_pairs)? {
            *decisions.entry(decided.pair).or_default() |= decided.is_confirmed;
        }
        let index = library.descriptors(Recipe::default())?;
        Ok(Self { library: library.clone(), index, decisions: Arc::new(decisions), cache: Arc::default() })
    }

    /// Whether a decision, confirmed or migrated, says that `a` and `b` are not duplicates.
    pub fn is_suppressed(&self, a: ShapeId, b: ShapeId) -> bool {
        self.decisions.contains_key(&ShapePair::new(a, b))
    }

    /// The pairs that the user has marked as not duplicates.
    pub fn list_confirmed_pairs(&self) -> impl Iterator<Item = ShapePair> {
        self.decisions.iter().filter(|(_, is_confirmed)| **is_confirmed).map(|(pair, _)| *pair)
    }

    /// The relation of `moving` to `fixed`, where `moving` is linked to the shape `via`, which has `relation` to
    /// `fixed`. A near copy of one surface is near every file of that surface, so that needs no comparison.
    pub fn get_verdict_via(
        &self,
        fixed: ShapeId,
        via: ShapeId,
        relation: Relation,
        moving: ShapeId,
    ) -> Result<Verdict> {
        if !self.is_suppressed(fixed, moving)
            && self.read_stored_verdict(ShapePair::new(fixed, moving))?.is_none()
            && let Verdict::Related(next) = self.get_verdict(via, moving)?
            && relation.kind != next.kind
        {
            return Ok(Verdict::Related(relation.compose(next)));
        }
        self.get_verdict(fixed, moving)
    }

    /// The relation of `moving` to `fixed`, with the user's decisions applied.
    pub fn get_verdict(&self, fixed: ShapeId, moving: ShapeId) -> Result<Verdict> {
        if fixed == moving {
            return Ok(Verdict::Related(Relation::identity()));
        } else if self.is_suppressed(fixed, moving) {
            return Ok(Verdict::Different);
        }
        let pair = ShapePair::new(fixed, moving);
        Ok(match self.compute_verdict(pair)? {
            Verdict::Related(relation) if fixed != pair.first => Verdict::Related(relation.invert()),
            verdict => verdict,
        })
    }

    /// The relation of the second shape of `pair` to the first by their surfaces alone. It is computed once.
    pub fn compute_verdict(&self, pair: ShapePair) -> Result<Verdict> {
        let mut verdict = self.read_stored_verdict(pair)?;
        let is_complete = !matches!(verdict, None | Some(StoredVerdict::Related { distance: None, .. }));
        if !is_complete
            && let Some(first) = self.load_subject(pair.first)?
            && let Some(second) = self.load_subject(pair.second)?
        {
            match catch_panic(|| complete_verdict(&first, &second, verdict)) {
                Ok(computed) => {
                    self.library
                        .get_catalog()
                        .write_derived(|connection| verdicts::upsert_verdict(connection, pair, &computed))?;
                    verdict = Some(computed);
                }
                Err(message) => tracing::warn!(?pair, message, "cannot compare two shapes"),
            }
        }
        Ok(match verdict {
            None => Verdict::Unknown,
            Some(StoredVerdict::Different) => Verdict::Different,
            Some(StoredVerdict::Related { is_same_shape, first_from_second, distance }) => Verdict::Related(Relation {
                transform: first_from_second,
                gap: distance.unwrap_or(f64::NAN),
                kind: if is_same_shape { Kind::SameShape } else { Kind::Near },
            }),
        })
    }

    fn read_stored_verdict(&self, pair: ShapePair) -> Result<Option<StoredVerdict>> {
        self.library.get_catalog().read(|connection| verdicts::get_verdict(connection, pair))
    }

    /// The full mesh of `shape` with its stored descriptor, unless its files are unavailable.
    fn load_subject(&self, shape: ShapeId) -> Result<Option<Arc<Subject>>> {
        let lock_cache = || self.cache.lock().expect("no code panics under this lock");
        let cached = lock_cache().iter().find(|(cached, _)| *cached == shape).map(|(_, subject)| subject.clone());
        let Some(subject) = cached.map_or_else(|| self.read_subject(shape), |subject| Ok(Some(subject)))? else {
            return Ok(None);
        };
        if subject.mesh.triangles().len() < MAX_CACHED_TRIANGLES {
            let mut cache = lock_cache();
            cache.retain(|(cached, _)| *cached != shape);
            cache.truncate(CACHE_CAPACITY - 1);
            cache.insert(0, (shape, subject.clone()));
        }
        Ok(Some(subject))
    }

    fn read_subject(&self, shape: ShapeId) -> Result<Option<Arc<Subject>>> {
        let recipe = self.index.recipe();
        let slot = self.library.slot_of(recipe, shape)?.filter(|&slot| slot < self.index.slots());
        let model = self.library.models_of(shape, &Filter::default())?.pop();
        let (Some(slot), Some(model), Some(mesh)) = (slot, model, self.library.full_mesh(shape)?) else {
            return Ok(None);
        };
        let descriptor = Descriptor { recipe, placement: model.placement, bytes: self.index.bytes(slot).to_vec() };
        let cleaned = Shape::unmeasured(&mesh);
        Ok(Some(Arc::new(Subject::described(Arc::new(mesh), descriptor, cleaned))))
    }
}

/// Compares the two shapes, unless there is a `stored` verdict, and measures the distance if it is missing.
fn complete_verdict(first: &Subject, second: &Subject, stored: Option<StoredVerdict>) -> StoredVerdict {
    let mut verdict = stored.unwrap_or_else(|| compare_shapes(first, second));
    if let StoredVerdict::Related { first_from_second, distance: distance @ None, .. } = &mut verdict {
        *distance = Some(first.measure_hausdorff_distance(second, first_from_second, None));
    }
    verdict
}

/// The distance of a near verdict is left to be measured, since its test ignores small components.
fn compare_shapes(fixed: &Subject, moving: &Subject) -> StoredVerdict {
    let pose = &fixed.fit_as_whole(moving);
    let size = fixed.descriptor.placement.size;
    if pose.rms.max(pose.rms_back) > NEAR_RMS * size {
        return StoredVerdict::Different;
    }
    let test_same_shape = |pose: &Pose| {
        let distance = Some(fixed.largest_gap(moving, pose, SAME_SHAPE)?);
        Some(StoredVerdict::Related { is_same_shape: true, first_from_second: pose.transform, distance })
    };
    let test_other_poses = || {
        // A mirror-symmetric shape fits with either handedness, and is then no variant.
        let mut poses = fixed.list_exact_poses(moving);
        poses.sort_by_key(Pose::mirrored);
        poses.iter().find_map(test_same_shape)
    };
    if pose.rms < f64::from(SAME_SHAPE.limit) * size
        && let Some(verdict) = test_same_shape(pose).or_else(test_other_poses)
    {
        return verdict;
    }
    match fixed.largest_gap(moving, pose, NEAR) {
        Some(_) => StoredVerdict::Related { is_same_shape: false, first_from_second: pose.transform, distance: None },
        None => StoredVerdict::Different,
    }
}
