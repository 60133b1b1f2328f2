//! Measures retrieval on a collection whose classes are known, with the code that searches use.

mod collection;
mod error;
mod measures;

use std::sync::Arc;

pub use collection::{Collection, Member};
pub use error::Error;
use error::Result;
pub use measures::{Measures, RECALL_STEPS};

use crate::descriptor::{Descriptor, Shape};
use crate::jobs::Job;
use crate::library::Index;
use crate::mesh::ReadError;
use crate::search::{Settings, rank, rank_by_invariants};
use crate::sphere::{Rotation, random_rotation};

/// The deepest top K in the pruning figure.
const PRUNING_DEPTH: usize = 100;

/// One model as a query against all the others.
#[derive(Clone, Debug)]
pub struct Query {
    /// The model.
    pub member: Member,
    /// The random rotation that it was turned by.
    pub rotation: Rotation,
    /// How its class was ranked. `None` if it is alone in its class.
    pub measures: Option<Measures>,
    /// Each model's similarity to it, in the order of the queries. Its own is 1.
    pub similarities: Vec<f32>,
    /// The other queries' places in the list, best match first.
    pub ranking: Vec<usize>,
    /// For K from 1: how deep in the invariants' ranking half of its top K lie.
    pruning: Vec<usize>,
}

/// The outcome of an evaluation.
#[derive(Debug)]
pub struct Evaluation {
    /// One for each model that could be read.
    pub queries: Vec<Query>,
    /// The models that could not.
    pub unread: Vec<ReadError>,
}

impl Evaluation {
    /// Turns every model at random, describes it, and ranks all the others for it.
    pub fn run(collection: Collection, settings: Settings, seed: u64, job: &Job) -> Result<Self> {
        let (mut rng, recipe) = (fastrand::Rng::with_seed(seed), settings.recipe());
        let turned = collection.members.into_iter().map(|member| (member, random_rotation(&mut rng))).collect();
        let describe = move |(member, rotation): (Member, Rotation)| {
            let mesh = member
                .source
                .read()?
                .transformed(&rotation.to_homogeneous())
                .map_err(|cause| cause.of(&member.source))?;
            Ok((member, rotation, recipe.describe(&Shape::new(&mesh))))
        };
        let (mut described, mut unread) = (Vec::<(Member, Rotation, Descriptor)>::new(), Vec::new());
        for result in job.map_counted(turned, describe)? {
            result.map_or_else(|error| unread.push(error), |model| described.push(model));
        }

        let index = Index::new(recipe, described.iter().map(|(.., descriptor)| descriptor));
        let (count, described, inner) = (described.len(), Arc::new(described), job.serial());
        let query = move |place: usize| {
            let ((member, rotation, descriptor), others) = (&described[place], index.without([place]));
            let (mut similarities, mut ranking) = (vec![1.0; count], Vec::new());
            for hit in rank(&others, descriptor, &settings, &inner)? {
                similarities[hit.slot] = hit.similarity;
                ranking.push(hit.slot);
            }
            let mut depths = vec![0; count];
            let by_invariants = rank_by_invariants(&others, descriptor, &inner)?;
            by_invariants.into_iter().zip(1..).for_each(|(slot, depth)| depths[slot] = depth);
            let half_found = |top: usize| median(ranking[..top].iter().map(|&slot| depths[slot]));
            let pruning = (1..=PRUNING_DEPTH.min(ranking.len())).map(half_found).collect();
            let measures =
                Measures::of(&ranking.iter().map(|&slot| described[slot].0.class == member.class).collect::<Vec<_>>());
            Ok(Query { member: member.clone(), rotation: *rotation, measures, similarities, ranking, pruning })
        };
        let queries: Vec<Query> = job.map_counted((0..count).collect(), query)?.into_iter().collect::<Result<_>>()?;
        if queries.iter().all(|query| query.measures.is_none()) {
            return Err(Error::NoRelevantModels);
        }
        Ok(Self { queries, unread })
    }

    /// The mean over all queries.
    pub fn overall(&self) -> Measures {
        Measures::mean(self.queries.iter().filter_map(|query| query.measures.as_ref()))
    }

    /// Each class with its number of models and its queries' mean, by name.
    pub fn classes(&self) -> Vec<(&str, usize, Measures)> {
        let mut classes = std::collections::BTreeMap::<&str, Vec<&Measures>>::new();
        for query in &self.queries {
            if let Some(measures) = &query.measures {
                classes.entry(&query.member.class).or_default().push(measures);
            }
        }
        classes.into_iter().map(|(name, all)| (name, all.len(), Measures::mean(all))).collect()
    }

    /// For K from 1: how deep in the invariants' ranking half of the top K lie, as the queries' median.
    pub fn pruning(&self) -> Vec<usize> {
        (0..self.queries[0].pruning.len()).map(|k| median(self.queries.iter().map(|query| query.pruning[k]))).collect()
    }
}

fn median(values: impl Iterator<Item = usize>) -> usize {
    let mut values: Vec<usize> = values.collect();
    let middle = (values.len() - 1) / 2;
    *values.select_nth_unstable(middle).1
}
