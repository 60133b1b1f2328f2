//! Results as text, JSON, CSV and files, shared by the window and the commands.

pub mod alignment;
pub mod batch;
pub mod comparison;
pub mod comparison_html;
pub mod duplicates;
pub mod evaluation;
pub mod figure;
pub mod folders;
pub mod format;
pub mod inspection;
pub mod search;
pub mod source;
pub mod table;
pub mod write;
