//! Thumbnails, rendered on the pool and cached.

use std::collections::HashMap;

use anyhow::Result;
use egui::{ColorImage, TextureHandle, TextureOptions};
use nalgebra::Matrix3;

use super::target::LoadedModel;
use crate::app::async_value::{AsyncValue, Computation};
use crate::app::runner::{Executor, Runner};
use crate::app::shared::{Shared, SharedId};
use crate::jobs::{Job, Priority};
use crate::library::{Library, ShapeId};
use crate::mesh::Source;
use crate::views::{MATCH_COLOUR, QUERY_COLOUR, thumbnail};

/// Beyond this number, the thumbnails that are not visible are evicted.
const CAPACITY: usize = 600;

/// Distinguishes the thumbnails of one shape in different poses.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum ThumbnailPose {
    Upright,
    /// As a match of this query.
    LikeQuery(SharedId),
    /// As a duplicate of this model.
    LikeKept(Source),
}

/// What a thumbnail shows. It is the key of the cache.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum ThumbnailSubject {
    Query(Shared<LoadedModel>),
    Shape { library: Shared<Library>, shape: ShapeId, pose: ThumbnailPose },
}

#[derive(Clone)]
pub struct Thumbnail {
    pub subject: ThumbnailSubject,
    pub view_from_file: Matrix3<f64>,
    /// In pixels.
    pub side: u32,
}

impl PartialEq for Thumbnail {
    /// Rotations that differ by less than about half a degree are equal.
    fn eq(&self, other: &Self) -> bool {
        let quantize = |rotation: Matrix3<f64>| rotation.map(|entry| (100.0 * entry) as i8);
        self.subject == other.subject
            && self.side == other.side
            && quantize(self.view_from_file) == quantize(other.view_from_file)
    }
}

impl Computation for Thumbnail {
    type Output = TextureHandle;

    fn compute(self, _: &Job, egui: &egui::Context) -> Result<TextureHandle> {
        let image = match &self.subject {
            ThumbnailSubject::Query(query) => {
                thumbnail(query.subject.shape.mesh(), &self.view_from_file, self.side, QUERY_COLOUR)
            }
            ThumbnailSubject::Shape { library, shape, .. } => {
                thumbnail(&library.preview(*shape)?, &self.view_from_file, self.side, MATCH_COLOUR)
            }
        };
        let image = ColorImage::from_rgba_unmultiplied([self.side as usize; 2], &image);
        Ok(egui.load_texture("thumbnail", image, TextureOptions::LINEAR))
    }

    fn get_executor(&self) -> Executor {
        Executor::Pool(match self.subject {
            ThumbnailSubject::Query(_) | ThumbnailSubject::Shape { pose: ThumbnailPose::LikeQuery(_), .. } => {
                Priority::Interactive
            }
            ThumbnailSubject::Shape { .. } => Priority::Visible,
        })
    }

    fn is_update_of(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Default)]
struct CacheEntry {
    texture: AsyncValue<Thumbnail>,
    was_visible: bool,
}

#[derive(Default)]
pub struct ThumbnailCache {
    entries: HashMap<ThumbnailSubject, CacheEntry>,
}

impl ThumbnailCache {
    /// The latest texture of `subject`, which may be of an earlier rotation or size.
    pub fn get_texture(&self, subject: &ThumbnailSubject) -> Option<&TextureHandle> {
        self.entries.get(subject)?.texture.get_value().map(|texture| &**texture)
    }

    /// Marks `thumbnail` as visible in this frame, and renders it if it is not cached.
    pub fn request_thumbnail(&mut self, runner: &Runner, thumbnail: Thumbnail) {
        let entry = self.entries.entry(thumbnail.subject.clone()).or_default();
        entry.was_visible = true;
        entry.texture.update(runner, Some(thumbnail));
    }

    /// Collects the finished thumbnails, and cancels the unfinished ones that were not visible in the last frame.
    pub fn update(&mut self) {
        let is_full = self.entries.len() > CAPACITY;
        self.entries.retain(|subject, entry| {
            entry.texture.poll();
            // The key of a query's thumbnail keeps its mesh in memory.
            let is_cheap = matches!(subject, ThumbnailSubject::Shape { .. }) && entry.texture.get_job().is_none();
            std::mem::take(&mut entry.was_visible) || is_cheap && !is_full
        });
    }
}
