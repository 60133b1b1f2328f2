//! The options of a search.

use super::settings::Settings;
use crate::library::Filter;

const DEFAULT_MATCH_COUNT: usize = 20;

/// How to compare, which models to consider, and how many to return.
///
/// Later releases may add fields, so end a literal with `..Request::default()`.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// How to compare.
    pub settings: Settings,
    /// Which models to consider.
    pub filter: Filter,
    /// The number of matches to return. The default is 20.
    pub top: usize,
    /// Whether look-alikes are returned in addition to that number.
    pub look_alikes_free: bool,
}

impl Default for Request {
    fn default() -> Self {
        Self {
            settings: Settings::default(),
            filter: Filter::default(),
            top: DEFAULT_MATCH_COUNT,
            look_alikes_free: false,
        }
    }
}

/// The options of [`Library::run_query`](crate::Library::run_query).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SearchOptions {
    /// The method, the filter and the number of matches.
    pub request: Request,
    /// Whether a match must also have the query's size in millimetres, within 5% along each principal axis.
    pub same_size: bool,
    /// Whether the shapes that lack the method's descriptor are described first, as they are by default.
    /// Otherwise they are skipped, and [`Results::coverage`](super::Results::coverage) counts them.
    pub backfill: bool,
}

impl From<Request> for SearchOptions {
    fn from(request: Request) -> Self {
        Self { request, same_size: false, backfill: true }
    }
}

impl Default for SearchOptions {
    fn default() -> Self {
        Request::default().into()
    }
}
