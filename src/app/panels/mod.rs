//! The panels around the tabs. Each reads the state and sends commands.

mod browser;
mod details;
mod filters;
mod folder_dialog;
mod folders;
pub mod layout;
mod notices;
mod overlays;
mod problems;
mod prompt;
mod strip;
pub mod toolbar;
