//! A reference-counted value that is compared by identity.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Identifies a [`Shared`] value without keeping it in memory. It is never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SharedId(u64);

/// Only clones are equal, so a large value can be part of a cache key.
pub struct Shared<T> {
    id: SharedId,
    value: Arc<T>,
}

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self { id: SharedId(NEXT_ID.fetch_add(1, Relaxed)), value: Arc::new(value) }
    }

    pub fn get_id(&self) -> SharedId {
        self.id
    }

    pub fn to_arc(&self) -> Arc<T> {
        self.value.clone()
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self { id: self.id, value: self.value.clone() }
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl<T> Eq for Shared<T> {}

impl<T> Hash for Shared<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.id.hash(hasher);
    }
}
