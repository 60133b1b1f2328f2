//! Groups of copies that no hash can see, and setting files aside safely.
//!
//! Descriptors only propose pairs. The surfaces of a pair then decide, and the verdict is stored.
//!
//! ```
//! use shapekin::duplicates::{self, Kind, Rule};
//! use shapekin::{Job, Library};
//!
//! # use shapekin::mesh::{Export, Transform};
//! # use shapekin::samples::{Family, Sample};
//! # let home = tempfile::tempdir()?;
//! # let (directory, models) = (home.path().join("library"), home.path().join("models"));
//! # std::fs::create_dir(&models)?;
//! let mug = Sample::new(Family::Mug, 1).mesh;
//! let turned = mug.transformed(&Transform::new_rotation([0.4, 1.1, -0.7].into()))?;
//! std::fs::write(models.join("mug.stl"), Export::Stl.bytes(&mug))?;
//! std::fs::write(models.join("cup.obj"), Export::Obj.bytes(&turned))?;
//!
//! let (library, job) = (Library::open(directory)?, Job::default());
//! library.index(&models, &job)?;
//! let groups = duplicates::find(&library, &Rule::default(), &job)?;
//! assert_eq!((groups[0].kind, groups[0].members.len()), (Kind::SameShape, 2));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod containers;
mod content;
mod counterparts;
mod decisions;
mod dependents;
mod find;
mod group;
mod identical;
mod members;
mod obstacle;
mod proposal;
mod set_aside;
mod similar;
mod verifier;

pub use decisions::{Decision, list_decisions, mark_different, mark_files_different, undo_decision};
pub use find::{Findings, find, find_with};
pub use group::{Category, Containment, Group, Keep, Kind, Member, Relation, Rule, Variant, sum_reclaimable_bytes};
pub use obstacle::Obstacle;
pub use set_aside::journal::{Move, find_unlisted_files, journal, journal_in, select_last_batch};
pub use set_aside::moves::{Outcome, execute_plan, set_aside, undo};
pub use set_aside::plan::{Plan, PlannedMove, Refusal, plan_set_aside};
pub use set_aside::request::SetAside;
