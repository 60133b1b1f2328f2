//! The entry point of search, and the ranking behind it.

mod query;
mod ranking;
