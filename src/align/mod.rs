//! Finds the pose in which one model lies on another, and measures how their surfaces deviate.
//!
//! ```
//! use shapekin::Job;
//! use shapekin::align::{Deviations, Options, Subject, Verdict};
//! use shapekin::mesh::Transform;
//! use shapekin::samples::{Family, Sample};
//!
//! let chair = Sample::new(Family::Chair, 1).mesh;
//! let turned = chair.transformed(&Transform::new_rotation([0.4, 1.1, -0.7].into()).append_scaling(2.0))?;
//!
//! let (fixed, moving) = (Subject::new(chair), Subject::new(turned));
//! let alignment = fixed.align(&moving, Options::default());
//! assert_eq!(alignment.verdict, Verdict::Exact);
//! assert!((alignment.best().scale - 0.5).abs() < 1e-4);
//!
//! let (placement, transform) = (fixed.descriptor.placement, alignment.best().transform);
//! let deviations = Deviations::measure(&fixed.mesh, &placement, &moving.mesh, &transform, &Job::default())?;
//! assert!(deviations.largest() < 0.1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! To measure a revision at true size:
//!
//! ```
//! use shapekin::Job;
//! use shapekin::align::{CompareOptions, Outcome, Subject};
//! use shapekin::samples::solids::block;
//!
//! let old = Subject::new(block([0.0; 3], [60.0, 20.0, 10.0]));
//! let new = Subject::new(block([0.0; 3], [62.0, 20.0, 10.0]));
//! let comparison = old.compare(&new, CompareOptions::default(), &Job::default())?;
//! assert!((comparison.max_deviation_mm - 2.0).abs() < 0.01);
//! assert_eq!(comparison.assess(0.1).outcome, Outcome::Changed);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub(crate) mod batch;
mod coincidence;
mod comparison;
mod constraints;
mod deviation;
mod eights;
pub(crate) mod export;
mod hausdorff;
mod icp;
mod local_features;
mod outcome;
mod peak;
mod planes;
mod pose_selection;
mod problem;
mod regions;
mod sampled_surface;
mod shared_surface;
mod subject;
mod surface;
mod triangle;
mod triangle_pairs;
mod whole_shape;

#[cfg(feature = "gui")]
pub(crate) use comparison::ConstrainedAlignment;
pub use comparison::{
    Assessment, Change, CompareError, CompareOptions, Comparison, DEFAULT_TOLERANCE_MM, Outcome, Suggestion,
};
pub use deviation::{Deviation, Deviations};
pub use export::Keep;
pub(crate) use hausdorff::SAME_SHAPE;
pub use hausdorff::Scrutiny;
pub use outcome::{Alignment, Options, Pose, Verdict};
pub(crate) use peak::{COPY, PointCloud, best_peak, choose_peak_by_surfaces};
pub use pose_selection::align;
pub use regions::Region;
pub use subject::Subject;
