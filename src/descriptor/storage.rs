//! The names and versions under which a library stores descriptors as opaque records.

use std::sync::LazyLock;

use super::kind::Kind;
use super::recipe::Recipe;
use super::{key, oriented, silhouette};

/// Identifies one set of records. Records with equal keys are comparable.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RecordKey {
    pub name: String,
    /// A library deletes the sets of lower versions, and keeps those of higher ones for the release that wrote them.
    pub version: u32,
    pub parameters: String,
}

/// The version of the code and the fitted assets of one [`Kind`].
struct KindVersion {
    name: &'static str,
    number: u32,
    asset_hash: String,
    text: String,
}

impl KindVersion {
    fn new(name: &'static str, number: u32, assets: &[&[u8]]) -> Self {
        let mut hasher = blake3::Hasher::new();
        for asset in assets {
            hasher.update(asset);
        }
        let asset_hash = hasher.finalize().to_hex()[..8].to_owned();
        Self { name, number, text: format!("{name}-{number}-{asset_hash}"), asset_hash }
    }
}

/// Raise the number of a kind whenever its code or its assets change.
fn get_kind_version(kind: Kind) -> &'static KindVersion {
    static ORIENTED: LazyLock<KindVersion> =
        LazyLock::new(|| KindVersion::new("oriented", 1, &[oriented::ASSET, key::ASSET]));
    static SILHOUETTE: LazyLock<KindVersion> =
        LazyLock::new(|| KindVersion::new("silhouette", 1, &[silhouette::ASSET]));
    match kind {
        Kind::Oriented => &ORIENTED,
        Kind::Silhouette => &SILHOUETTE,
    }
}

impl Kind {
    /// Its name and version, as `NAME-NUMBER-HASH`. The number changes with the code, and the hash with the
    /// fitted assets.
    pub fn version(self) -> &'static str {
        &get_kind_version(self).text
    }
}

impl From<Recipe> for RecordKey {
    fn from(recipe: Recipe) -> Self {
        let version = get_kind_version(recipe.kind());
        let parameters = format!("bandwidth={} assets={}", recipe.grid().bandwidth, version.asset_hash);
        Self { name: version.name.into(), version: version.number, parameters }
    }
}
