//! The results of a search as JSON, CSV and a contact sheet.

use serde::Serialize;

use super::format::{to_row_major, to_zyz_degrees};
use super::source::SourceJson;
use crate::library::{Library, Result};
use crate::mesh::Transform;
use crate::plot::role::Role;
use crate::plot::sheet::SheetTile;
use crate::search::{Match, Results, ShapeQuery};

/// One line of `search --json`.
#[derive(Serialize)]
pub struct MatchJson {
    #[serde(flatten)]
    pub source: SourceJson,
    pub rank: usize,
    pub similarity: f64,
    pub correlation: f64,
    pub transform: [f64; 16],
    pub mirrored: bool,
    pub zyz: [f64; 3],
    pub resembles: bool,
    pub look_alike: bool,
    pub size_mm: [f64; 3],
    pub offline: bool,
}

pub fn build_match_json(results: &Results) -> Vec<MatchJson> {
    let to_json = |(index, result): (usize, &Match)| MatchJson {
        source: (&result.model.source).into(),
        rank: index + 1,
        similarity: result.similarity.into(),
        correlation: result.peak.height.into(),
        transform: to_row_major(&result.transform),
        mirrored: result.mirrored(),
        zyz: to_zyz_degrees(&result.peak.rotation),
        resembles: index < results.resembling,
        look_alike: result.look_alike,
        size_mm: result.model.dimensions.map(|length| length * result.model.unit),
        offline: result.model.offline,
    };
    results.matches.iter().enumerate().map(to_json).collect()
}

/// A CSV file with the keys of [`MatchJson`], except `zyz`.
#[cfg(feature = "gui")]
pub fn encode_matches_csv(results: &Results) -> std::io::Result<Vec<u8>> {
    use super::table::{Text, encode_csv};

    const HEADER: &str =
        "rank,path,member,object,similarity,correlation,mirrored,resembles,size_mm,transform,look_alike,offline";

    #[derive(Serialize)]
    struct MatchRow {
        rank: usize,
        path: Text,
        member: Option<Text>,
        object: Option<Text>,
        similarity: f64,
        correlation: f64,
        mirrored: bool,
        resembles: bool,
        size_mm: Text,
        transform: Text,
        look_alike: bool,
        offline: bool,
    }

    let format_array = |values: &[f64]| {
        let numbers: Vec<String> = values.iter().map(|&value| serde_json::Value::from(value).to_string()).collect();
        Text::new(format_args!("[{}]", numbers.join(" ")))
    };
    let to_row = |json: MatchJson| MatchRow {
        rank: json.rank,
        path: Text::new(json.source.path),
        member: json.source.member.map(Text::new),
        object: json.source.object.map(Text::new),
        similarity: json.similarity,
        correlation: json.correlation,
        mirrored: json.mirrored,
        resembles: json.resembles,
        size_mm: format_array(&json.size_mm),
        transform: format_array(&json.transform),
        look_alike: json.look_alike,
        offline: json.offline,
    };
    encode_csv(HEADER.split(','), build_match_json(results).into_iter().map(to_row))
}

/// The tiles of a contact sheet: `query`, which is called `query_name`, and each of `results` in its pose.
///
/// # Errors
/// Fails if a preview cannot be read from `library`.
pub fn build_match_tiles(
    library: &Library,
    query: &ShapeQuery,
    query_name: &str,
    results: &Results,
) -> Result<Vec<SheetTile>> {
    let caption = vec![query_name.into(), "query".into()];
    let mut tiles = vec![SheetTile::new(query.get_shape().mesh(), &Transform::identity(), Role::Query, caption)];
    for (index, result) in results.matches.iter().enumerate() {
        let mut notes = Vec::new();
        if result.mirrored() {
            notes.push("mirrored");
        }
        if index >= results.resembling {
            notes.push("no better than chance");
        }
        let caption = vec![
            format!("{}. {}", index + 1, result.model.source.name()),
            format!("similarity {:.2}, correlation {:.2}", result.similarity, result.peak.height),
            notes.join(", "),
        ];
        tiles.push(SheetTile::new(&library.preview(result.model.shape)?, &result.transform, Role::Match, caption));
    }
    Ok(tiles)
}
