//! The widgets that several panels share.

pub mod color_bar;
pub mod figure;
pub mod layout;
pub mod save;
pub mod status;
pub mod text;
pub mod text_cell;
pub mod tile;
