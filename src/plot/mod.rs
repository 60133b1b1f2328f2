//! Figures as data, the builder of each figure, and their rendering to PNG without a GPU.
//!
//! The window and the commands show the same [`Figure`]s: one draws them with egui, the other saves them.

pub mod correlation;
pub mod deviation;
pub mod evaluation;
pub mod features;
pub mod figure;
mod fonts;
#[cfg(feature = "gui")]
pub mod funnel;
pub mod number;
pub mod palette;
#[cfg(feature = "gui")]
pub mod picking;
pub mod render;
pub mod role;
pub mod sheet;
pub mod views;
