//! The table `models`, joined with its files, folders and shapes.

use std::path::Path;

use rusqlite::types::Value;
use rusqlite::{Connection, Row, params, params_from_iter};

use super::files::{FileId, get_stamp};
use super::sql::{encode_path, execute, get_count, get_path, get_path_range, query_count, query_rows, query_value};
use crate::descriptor::Placement;
use crate::library::error::Result;
use crate::library::filter::{Filter, Order, compute_size_ranges};
use crate::library::model::{Model, ModelId, ShapeId};
use crate::mesh::{FileStamp, Hash, Source};

const TABLES: &str = "models JOIN files ON files.id = models.file
    JOIN folders ON folders.id = files.folder JOIN shapes ON shapes.id = models.shape";
/// Millimetres per unit of a model.
const UNIT: &str = "coalesce(models.unit, files.assumed_unit, folders.assumed_unit)";

/// A query for the columns that [`read_model`] reads, followed by `extra_columns`.
fn build_query(extra_columns: &str, condition: &str) -> String {
    format!(
        "SELECT folders.path, files.path, member, object, models.shape, x, y, z, size, length, width, height, {UNIT},
         triangles, folders.offline OR files.offline {extra_columns} FROM {TABLES} WHERE {condition}"
    )
}

/// The index of the first of the `extra_columns` of [`build_query`].
const FIRST_EXTRA_COLUMN: usize = 15;

fn read_model(row: &Row) -> rusqlite::Result<Model> {
    Ok(Model {
        source: Source { path: get_path(row, 0)?.join(get_path(row, 1)?), member: row.get(2)?, object: row.get(3)? },
        shape: ShapeId(row.get(4)?),
        placement: Placement { centre: [row.get(5)?, row.get(6)?, row.get(7)?].into(), size: row.get(8)? },
        dimensions: [row.get(9)?, row.get(10)?, row.get(11)?],
        unit: row.get(12)?,
        triangles: get_count(row, 13)?,
        offline: row.get(14)?,
    })
}

/// A condition on [`TABLES`]. The user's text is only ever in its parameters.
struct Condition {
    sql: String,
    parameters: Vec<Value>,
}

impl Condition {
    /// The condition of a `filter` whose folder is an absolute path as the catalogue knows it.
    fn from_filter(filter: &Filter) -> Self {
        let mut condition = Self { sql: "1".into(), parameters: Vec::new() };
        for word in filter.name.to_lowercase().split_whitespace() {
            let name = "CAST(files.path || '/' || ifnull(member, '') || '/' || ifnull(object, '') AS BLOB)";
            condition.require(&format!("instr(fold_case({name}), ?)"), word.to_owned());
        }
        if let Some(folder) = &filter.folder {
            let path = "CAST(rtrim(folders.path, '/') || '/' || files.path AS BLOB)";
            condition.require(&format!("instr({path}, ?) = 1"), encode_path(&folder.join("")));
        }
        if let Some(format) = filter.format {
            let to_term = |extension| format!("ifnull(member, CAST(files.path AS TEXT)) LIKE '%.{extension}'");
            let terms: Vec<String> = format.extensions().iter().map(to_term).collect();
            condition.sql += &format!(" AND ({})", terms.join(" OR "));
        }
        for (axis, column) in ["length", "width", "height"].into_iter().enumerate() {
            for (bound, operator) in [(filter.smallest[axis], ">="), (filter.largest[axis], "<=")] {
                if let Some(bound) = bound {
                    condition.require(&format!("{column} * {UNIT} {operator} ?"), bound);
                }
            }
        }
        let ranges = filter.spread.into_iter().flat_map(compute_size_ranges);
        for ((minimum, maximum), column) in ranges.zip(["major_variance", "middle_variance", "minor_variance"]) {
            condition.require(&format!("{column} * {UNIT} * {UNIT} >= ?"), minimum.max(0.0).powi(2));
            condition.require(&format!("{column} * {UNIT} * {UNIT} <= ?"), maximum.powi(2));
        }
        condition
    }

    /// Adds a `term` with one parameter.
    fn require(&mut self, term: &str, parameter: impl Into<Value>) {
        self.sql += &format!(" AND {term}");
        self.parameters.push(parameter.into());
    }
}

pub fn list_model_ids(connection: &Connection, filter: &Filter, order: Order) -> Result<Vec<ModelId>> {
    let first_key = match order {
        Order::Path => String::new(),
        Order::Name => {
            "fold_case(CAST(replace(files.path, rtrim(files.path, replace(files.path, '/', '')), '') AS BLOB)),".into()
        }
        Order::Newest => "modified DESC,".into(),
        Order::Largest => format!("length * {UNIT} DESC,"),
        Order::Detail => "triangles DESC,".into(),
    };
    let Condition { sql, parameters } = Condition::from_filter(filter);
    let query =
        format!("SELECT models.id FROM {TABLES} WHERE {sql} ORDER BY {first_key} folders.path, files.path, models.id");
    query_rows(connection, &query, params_from_iter(parameters), |row| row.get(0).map(ModelId))
}

pub fn get_model(connection: &Connection, id: ModelId) -> Result<Option<Model>> {
    Ok(query_rows(connection, &build_query("", "models.id = ?"), [id.0], read_model)?.pop())
}

/// The models of the file at `relative_path` in a folder that have the `member` and `object` of `source`.
pub fn find_model(
    connection: &Connection,
    folder_id: i64,
    relative_path: &Path,
    source: &Source,
) -> Result<Option<Model>> {
    let query = build_query("", "folder = ? AND files.path = ? AND member IS ? AND object IS ?");
    let values = params![folder_id, encode_path(relative_path), source.member, source.object];
    Ok(query_rows(connection, &query, values, read_model)?.pop())
}

/// The models of the file at `relative_path` in a folder.
pub fn list_models_of_file(connection: &Connection, folder_id: i64, relative_path: &Path) -> Result<Vec<Model>> {
    let query = build_query("", "folder = ? AND files.path = ?");
    query_rows(connection, &query, params![folder_id, encode_path(relative_path)], read_model)
}

/// The models of `shape` that pass `filter`, ordered by source.
pub fn list_models_of_shape(connection: &Connection, shape: ShapeId, filter: &Filter) -> Result<Vec<Model>> {
    let mut condition = Condition::from_filter(filter);
    condition.require("models.shape = ?", shape.0);
    let query = build_query("", &condition.sql);
    let mut models = query_rows(connection, &query, params_from_iter(condition.parameters), read_model)?;
    models.sort_by(|a, b| a.source.cmp(&b.source));
    Ok(models)
}

/// The slots, in the record set `set_id`, of the shapes of the models that pass `filter`. They may repeat.
pub fn list_passing_slots(connection: &Connection, set_id: i64, filter: &Filter) -> Result<Vec<usize>> {
    let mut condition = Condition::from_filter(filter);
    condition.require("record_set = ?", set_id);
    let query =
        format!("SELECT slot FROM {TABLES} CROSS JOIN records ON records.shape = models.shape WHERE {}", condition.sql);
    query_rows(connection, &query, params_from_iter(condition.parameters), |row| get_count(row, 0))
}

pub fn count_models(connection: &Connection) -> Result<usize> {
    query_count(connection, "SELECT models FROM totals", [])
}

/// Counts, up to `limit`, the models of the file or directory at `relative_path` in a folder.
pub fn count_models_at(connection: &Connection, folder_id: i64, relative_path: &Path, limit: usize) -> Result<usize> {
    count_rows_at(connection, "models", folder_id, relative_path, limit)
}

/// Whether the file or directory at `relative_path` in a folder has a problem.
pub fn has_problems_at(connection: &Connection, folder_id: i64, relative_path: &Path) -> Result<bool> {
    Ok(count_rows_at(connection, "problems", folder_id, relative_path, 1)? > 0)
}

fn count_rows_at(
    connection: &Connection,
    table: &str,
    folder_id: i64,
    relative_path: &Path,
    limit: usize,
) -> Result<usize> {
    let (start, end) = get_path_range(relative_path);
    let rows = format!("SELECT 1 FROM files CROSS JOIN {table} ON file = files.id WHERE folder = ?1");
    let query =
        format!("SELECT count(*) FROM ({rows} AND path = ?2 UNION ALL {rows} AND path >= ?3 AND path < ?4 LIMIT ?5)");
    query_count(connection, &query, params![folder_id, encode_path(relative_path), start, end, limit as i64])
}

/// A number that rises whenever a model is inserted.
pub fn get_revision(connection: &Connection) -> Result<i64> {
    Ok(query_value(connection, "SELECT seq FROM sqlite_sequence WHERE name = 'models'", [])?.unwrap_or(0))
}

/// The columns of a model that do not depend on other tables.
pub struct ModelRow {
    pub member: Option<String>,
    pub object: Option<String>,
    /// The unit that the file declares.
    pub unit: Option<f64>,
    /// The hash of the innermost file.
    pub hash: Hash,
}

pub fn insert_model(connection: &Connection, file: FileId, shape: ShapeId, row: &ModelRow) -> Result<()> {
    let statement = "INSERT INTO models (file, member, object, shape, unit, hash) VALUES (?, ?, ?, ?, ?, ?)";
    execute(connection, statement, params![file.0, row.member, row.object, shape.0, row.unit, row.hash])
}

pub fn delete_models_of_file(connection: &Connection, file: FileId) -> Result<()> {
    execute(connection, "DELETE FROM models WHERE file = ?", [file.0])
}

/// A model that may be a duplicate, with the state of its file.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub model: Model,
    pub id: ModelId,
    pub file: FileId,
    pub stamp: FileStamp,
    /// The hash of the file on disk.
    pub file_hash: Hash,
    /// The hash of the innermost file.
    pub inner_hash: Hash,
    pub companion_digest: Option<Hash>,
}

/// The models whose shape has another model, or a verdict that relates it to another shape.
pub fn list_duplicate_candidates(connection: &Connection) -> Result<Vec<Candidate>> {
    let query = build_query(
        ", models.id, file, files.bytes, modified, changed, files.hash, models.hash, companion_digest",
        "files.hash NOT NULL AND models.shape IN (
             SELECT shape FROM models GROUP BY shape HAVING count(*) > 1
             UNION SELECT a FROM verdicts WHERE kind != 'different' UNION SELECT b FROM verdicts WHERE kind != 'different')",
    );
    query_rows(connection, &query, [], |row| {
        Ok(Candidate {
            model: read_model(row)?,
            id: ModelId(row.get(FIRST_EXTRA_COLUMN)?),
            file: FileId(row.get(FIRST_EXTRA_COLUMN + 1)?),
            stamp: get_stamp(row, FIRST_EXTRA_COLUMN + 2)?,
            file_hash: row.get(FIRST_EXTRA_COLUMN + 5)?,
            inner_hash: row.get(FIRST_EXTRA_COLUMN + 6)?,
            companion_digest: row.get(FIRST_EXTRA_COLUMN + 7)?,
        })
    })
}

pub fn update_companion_digest(connection: &Connection, id: ModelId, digest: &Hash) -> Result<()> {
    execute(connection, "UPDATE models SET companion_digest = ? WHERE id = ?", params![digest, id.0])
}

pub fn count_models_of_file(connection: &Connection, file: FileId) -> Result<usize> {
    query_count(connection, "SELECT count(*) FROM models WHERE file = ?", [file.0])
}
