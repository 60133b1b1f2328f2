//! Harmonic analysis on the sphere and on the rotation group. Pure mathematics.
//!
//! # Conventions
//!
//! - Space is right-handed and rotations are active. ZYZ angles mean `Rz(α) Ry(β) Rz(γ)`.
//! - The point at colatitude θ and azimuth φ carries the frame `Rz(φ) Ry(θ)`.
//! - Harmonics are real, with the Condon–Shortley sign and a mean square of 1. Row `l + m` of degree
//!   `l` goes with `cos mφ`, and row `l - m` with `sin mφ`.
//! - Wigner matrices satisfy `Y(R x) = D(R) Y(x)`, so turning a signal by `R` multiplies each
//!   degree of its [`Spectrum`] by `D(R)`.
//! - The correlation of a query `Q` and a model `M` is `C(R) = Σₗ ⟨Qₗ, Dₗ(R) Mₗ⟩`. It peaks at the
//!   rotation that turns the model onto the query.
//! - The other [`Hand`] of a signal is its point reflection, `x → -x`.

mod batch;
mod correlation;
mod grid;
mod plan;
mod rotation;
mod spectrum;
mod transform;
mod volume;
mod wigner;

#[doc(hidden)]
pub use batch::{Batch, Correlator};
pub use correlation::Correlation;
pub use grid::Grid;
pub use plan::CorrelationPlan;
pub use rotation::{Hand, Peak, Rotation, Zyz, random_rotation, spread_rotations};
pub use spectrum::{Block, Spectrum};
#[doc(hidden)]
pub use transform::{Field, Parity, SphericalTransform};
pub use volume::Volume;
use wigner::wigner;

#[cfg(test)]
mod tests;
