//! The JSON keys that name a model, and its error.

use serde::Serialize;

use crate::mesh::Source;

#[derive(Serialize)]
pub struct SourceJson {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub member: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<String>,
}

impl From<&Source> for SourceJson {
    fn from(source: &Source) -> Self {
        Self {
            path: source.path.to_string_lossy().into(),
            member: source.member.clone(),
            object: source.object.clone(),
        }
    }
}

/// One line of `problems --json`, and the line of an unreadable model in `info --json`.
#[derive(Serialize)]
pub struct ErrorJson {
    #[serde(flatten)]
    pub source: SourceJson,
    pub error: String,
}
