//! The command line. It only translates: arguments to calls, and results to text.

mod advice;
mod align;
mod arguments;
mod compare;
mod context;
mod dispatch;
mod duplicates;
mod eval;
mod folders;
mod info;
mod inspect;
mod method_options;
mod output;
mod progress;
mod search;
mod set_aside;
mod value_enums;
#[cfg(feature = "gui")]
mod window;

pub use dispatch::main;
