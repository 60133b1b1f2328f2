//! The one entry point of search, for the window, the commands and library users.

use std::sync::Arc;

use super::cascade::check_settings;
use super::matches::{Match, Results, find_matches};
use super::options::{Request, SearchOptions};
use super::settings::{Settings, list_custom_recipes};
use super::shape_query::ShapeQuery;
use crate::descriptor::Descriptor;
use crate::jobs::Job;
use crate::library::{Library, Rejection, Result};

/// How many sets of descriptors a backfill keeps for bandwidths that are no method's default.
const MAX_CUSTOM_RECIPES: usize = 2;

/// What to search for. Clones are cheap.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Query {
    /// Models whose whole shape resembles a mesh.
    Shape(Arc<ShapeQuery>),
    /// The same for a mesh that has been described already. The settings must have its recipe.
    Descriptor(Arc<Descriptor>),
}

impl From<ShapeQuery> for Query {
    fn from(query: ShapeQuery) -> Self {
        Self::Shape(Arc::new(query))
    }
}

impl From<Descriptor> for Query {
    fn from(descriptor: Descriptor) -> Self {
        Self::Descriptor(Arc::new(descriptor))
    }
}

impl Library {
    /// Ranks the library's models for `query`. The progress of `job` counts the shapes of the backfill.
    ///
    /// # Errors
    /// Fails if `options` do not fit `query`, the catalogue fails, or `job` is cancelled.
    pub fn run_query(&self, query: &Query, options: &SearchOptions, job: &Job) -> Result<Results> {
        let mut request = options.request.clone();
        let descriptor = match query {
            Query::Shape(query) => {
                if options.same_size {
                    let unit = query.resolve_unit(self)?;
                    request.filter.spread = Some(query.get_shape().mesh().measure_spread().map(|length| length * unit));
                }
                query.get_descriptor(request.settings.recipe())
            }
            Query::Descriptor(_) if options.same_size => return Err(Rejection::UnknownQuerySize.into()),
            Query::Descriptor(descriptor) => Descriptor::clone(descriptor),
        };
        check_settings(&request.settings, &descriptor)?;
        if options.backfill {
            self.backfill(&request.settings, job)?;
        }
        let shape = match query {
            Query::Shape(query) => Some(query.get_shape()),
            Query::Descriptor(_) => None,
        };
        find_matches(self, &descriptor, shape, &request, job)
    }

    /// The backfill of [`Self::run_query`], for a caller that searches while it runs in the background.
    /// Describes the shapes that lack the descriptor of `settings`, and returns their number.
    ///
    /// Of the descriptors for bandwidths that are no method's default, only the two latest sets are kept.
    ///
    /// # Errors
    /// Fails as [`Self::complete`] does.
    pub fn backfill(&self, settings: &Settings, job: &Job) -> Result<usize> {
        let recipe = settings.recipe();
        let mut evictable = list_custom_recipes();
        let is_custom = evictable.contains(&recipe);
        evictable.retain(|other| *other != recipe);
        self.evict_descriptors(&evictable, MAX_CUSTOM_RECIPES - usize::from(is_custom))?;
        self.complete(recipe, job)
    }

    /// The `top` best matches of `query`, by the default method for its recipe.
    ///
    /// # Errors
    /// Fails as [`Self::run_query`] does.
    pub fn search(&self, query: &Descriptor, top: usize) -> Result<Vec<Match>> {
        let request = Request { settings: Settings::for_recipe(query.recipe), top, ..Request::default() };
        Ok(self.run_query(&query.clone().into(), &request.into(), &Job::default())?.matches)
    }

    /// Searches the shapes that have a descriptor by the recipe of `query`. [`Self::complete`] gives one to all.
    ///
    /// # Errors
    /// Fails as [`Self::run_query`] does.
    pub fn search_with(&self, query: &Descriptor, request: &Request, job: &Job) -> Result<Results> {
        let options = SearchOptions { backfill: false, ..request.clone().into() };
        self.run_query(&query.clone().into(), &options, job)
    }
}
