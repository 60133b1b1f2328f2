//! 3D views: their contents, the camera, and their rendering with wgpu.

pub mod gpu;
pub mod orbit;
pub mod scene;
pub mod view;
