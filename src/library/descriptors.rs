//! Stores the spherical descriptors as catalogue records, and loads them as an [`Index`].

use std::sync::Arc;

use rusqlite::Connection;

use super::catalog::records::{self, RecordSet};
use super::catalog::{folders, models, shapes};
use super::error::{Error, Rejection, Result};
use super::filter::Filter;
use super::handle::{FilterCacheKey, Library};
use super::index::{Index, get_record_layout};
use super::model::ShapeId;
use super::record_cache::{self, RecordBuffer, RecordCache};
use crate::descriptor::storage::RecordKey;
use crate::descriptor::{Descriptor, Recipe, Shape};
use crate::jobs::{Job, catch_panic};

/// How much of the library a recipe has described.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// The number of shapes that have its descriptor.
    pub described: usize,
    /// The number of all shapes.
    pub shapes: usize,
}

fn get_record_set(connection: &Connection, recipe: Recipe) -> Result<RecordSet> {
    records::get_set(connection, &RecordKey::from(recipe))
}

pub(super) fn store_descriptor(connection: &Connection, shape: ShapeId, descriptor: &Descriptor) -> Result<()> {
    records::insert_records(connection, &RecordKey::from(descriptor.recipe), shape, &[&descriptor.bytes])
}

impl Library {
    /// How much of the library a search with `recipe` covers.
    ///
    /// # Errors
    /// Fails if the catalogue cannot be read.
    pub fn coverage(&self, recipe: Recipe) -> Result<Coverage> {
        self.get_catalog().read(|connection| {
            Ok(Coverage {
                described: get_record_set(connection, recipe)?.shape_count,
                shapes: shapes::count_shapes(connection)?,
            })
        })
    }

    /// Describes every shape that lacks the descriptor of `recipe`, from its file or else from its preview, and
    /// returns their number. Descriptors of the recipe's earlier versions are then deleted.
    ///
    /// A read-only library keeps the new descriptors until it is closed.
    ///
    /// # Errors
    /// Fails if the catalogue fails, or `job` is cancelled.
    pub fn complete(&self, recipe: Recipe, job: &Job) -> Result<usize> {
        let coverage = self.coverage(recipe)?;
        let mut described_count = 0;
        if coverage.described < coverage.shapes {
            let pending = self.get_catalog().read(|connection| {
                records::list_shapes_without_records(connection, get_record_set(connection, recipe)?.id)
            })?;
            job.expect(pending.len());
            let library = self.clone();
            let describe = move |shape| (shape, library.describe_shape(shape, recipe));
            job.for_each(pending, describe, |(shape, descriptor)| {
                job.advance();
                let Some(descriptor) = descriptor? else { return Ok(()) };
                described_count += 1;
                self.get_catalog().write_derived(|connection| store_descriptor(connection, shape, &descriptor))
            })?;
            let current = RecordKey::from(recipe);
            self.delete_record_sets(|sets| {
                sets.retain(|set| set.key.name == current.name && set.key.version < current.version);
            })?;
        }
        self.update_cache(recipe)?;
        Ok(described_count)
    }

    /// `None` if the shape has been removed, or describing it panics.
    fn describe_shape(&self, shape: ShapeId, recipe: Recipe) -> Result<Option<Descriptor>> {
        let mesh = match self.full_mesh(shape)?.map_or_else(|| self.preview(shape), Ok) {
            Err(Error::Refused(Rejection::ShapeRemoved)) => return Ok(None),
            mesh => mesh?,
        };
        let descriptor = catch_panic(|| recipe.describe(&Shape::new(&mesh)));
        Ok(descriptor.inspect_err(|message| tracing::warn!(?shape, message, "cannot describe a shape")).ok())
    }

    /// Deletes the descriptors of all but the `keep_count` most recently created of `recipes`.
    pub(crate) fn evict_descriptors(&self, recipes: &[Recipe], keep_count: usize) -> Result<()> {
        let keys: Vec<RecordKey> = recipes.iter().copied().map(RecordKey::from).collect();
        self.delete_record_sets(|sets| {
            sets.retain(|set| keys.contains(&set.key));
            sets.truncate(sets.len().saturating_sub(keep_count));
        })
    }

    /// Deletes the record sets that `select` leaves in the list of all, which is ordered by creation.
    fn delete_record_sets(&self, select: impl FnOnce(&mut Vec<RecordSet>)) -> Result<()> {
        let catalog = self.get_catalog();
        let mut sets = catalog.read(records::list_sets)?;
        select(&mut sets);
        if sets.is_empty() || catalog.is_read_only() {
            return Ok(());
        }
        catalog.write(|connection| {
            sets.iter().try_for_each(|set| records::delete_set(connection, set.id))?;
            record_cache::delete_unused_files(catalog, connection)
        })?;
        let mut indexes = self.0.indexes.lock().expect("no code panics under this lock");
        indexes.retain(|_, (loaded, _)| sets.iter().all(|set| set.id != loaded.id));
        Ok(())
    }

    pub(super) fn update_cache(&self, recipe: Recipe) -> Result<()> {
        record_cache::update_cache(self.get_catalog(), &RecordKey::from(recipe), get_record_layout(recipe))
    }

    /// A snapshot of the descriptors of `recipe`.
    ///
    /// # Errors
    /// Fails if the catalogue cannot be read.
    pub fn descriptors(&self, recipe: Recipe) -> Result<Index> {
        let lock_indexes = || self.0.indexes.lock().expect("no code panics under this lock");
        let catalog = &self.0.catalog;
        catalog.read(|connection| {
            let set = get_record_set(connection, recipe)?;
            if let Some((_, index)) = lock_indexes().get(&recipe).filter(|(loaded, _)| *loaded == set) {
                return Ok(index.clone());
            }
            let layout = get_record_layout(recipe);
            let cache = RecordCache::open(catalog, connection, &set, layout)?;
            let uncached_slots = cache.as_ref().map_or(0, RecordCache::get_slot_count)..set.slot_count;
            let buffer = RecordBuffer::load(catalog, connection, set.id, layout, uncached_slots)?;
            let index = Index::from_parts(recipe, cache, buffer).without(records::list_free_slots(connection, set.id)?);
            lock_indexes().insert(recipe, (set, index.clone()));
            Ok(index)
        })
    }

    /// `index`, one of this library's, with only the shapes of the models that pass `filter`.
    ///
    /// # Errors
    /// Fails if the catalogue cannot be read.
    pub fn narrowed(&self, index: &Index, filter: &Filter) -> Result<Index> {
        if *filter == Filter::default() {
            return Ok(index.clone());
        }
        let filter = self.resolve_filter(filter)?;
        // Among a million models the query takes seconds, and a filter usually applies to many searches.
        let lock_cache = || self.0.filter_cache.lock().expect("no code panics under this lock");
        let passes = self.get_catalog().read(|connection| {
            let key = FilterCacheKey {
                filter,
                set_id: get_record_set(connection, index.recipe())?.id,
                slot_count: index.slots(),
                revision: models::get_revision(connection)?,
                model_count: models::count_models(connection)?,
                first_outdated_size: shapes::find_first_outdated_size(connection)?,
                folders: folders::list_folders(connection)?,
            };
            if let Some((_, passes)) = lock_cache().as_ref().filter(|(cached_key, _)| *cached_key == key) {
                return Ok(passes.clone());
            }
            let mut passes = vec![false; key.slot_count];
            for slot in models::list_passing_slots(connection, key.set_id, &key.filter)? {
                if let Some(flag) = passes.get_mut(slot) {
                    *flag = true;
                }
            }
            let passes = Arc::<[bool]>::from(passes);
            *lock_cache() = Some((key, passes.clone()));
            Ok(passes)
        })?;
        Ok(index.without((0..passes.len()).filter(|&slot| !passes[slot])))
    }

    /// The id of the record set of `recipe`, or zero if it has none.
    pub(crate) fn get_record_set_id(&self, recipe: Recipe) -> Result<i64> {
        self.get_catalog().read(|connection| Ok(get_record_set(connection, recipe)?.id))
    }

    /// The shape whose descriptor by `recipe` is in `slot`, unless it has been removed.
    ///
    /// # Errors
    /// Fails if the catalogue cannot be read.
    pub fn shape_in(&self, recipe: Recipe, slot: usize) -> Result<Option<ShapeId>> {
        self.get_catalog()
            .read(|connection| records::find_shape_in_slot(connection, get_record_set(connection, recipe)?.id, slot))
    }

    /// The slot of the descriptor of `shape` by `recipe`, if it has one.
    ///
    /// # Errors
    /// Fails if the catalogue cannot be read.
    pub fn slot_of(&self, recipe: Recipe, shape: ShapeId) -> Result<Option<usize>> {
        self.get_catalog()
            .read(|connection| records::find_first_slot(connection, get_record_set(connection, recipe)?.id, shape))
    }
}
