//! Everything that the window shows. It changes only in a command handler, and in `AppState::update`,
//! which collects the results of jobs and starts those that are missing.

pub mod alignment;
pub mod app_state;
pub mod browser;
pub mod compare;
pub mod correlation;
pub mod duplicates;
pub mod feature_maps;
pub mod folders;
pub mod inspector;
pub mod library;
pub mod notices;
pub mod prompt;
pub mod query;
pub mod results;
pub mod search;
pub mod selection;
pub mod target;
pub mod tasks;
pub mod thumbnails;
pub mod views;
