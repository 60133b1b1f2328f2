//! The tables `shapes`, `previews`, `orphans` and `outdated_sizes`.

use rusqlite::{Connection, params};

use super::sql::{execute, query_count, query_rows, query_value};
use crate::descriptor::Placement;
use crate::library::error::Result;
use crate::library::model::ShapeId;
use crate::mesh::{Hash, Mesh};

/// The size of a shape, in its file's units.
#[derive(Clone, Copy)]
pub struct ShapeSize {
    /// See [`Mesh::dimensions`].
    pub dimensions: [f64; 3],
    /// The squares of [`Mesh::measure_spread`].
    pub variances: [f64; 3],
}

impl ShapeSize {
    /// Measures a cleaned and simplified `mesh`, whose original has `original_extents`.
    pub fn measure(mesh: &Mesh, original_extents: [f64; 3]) -> Self {
        Self {
            dimensions: mesh.measure_original_dimensions(original_extents),
            variances: mesh.measure_spread().map(|spread| spread * spread),
        }
    }

    pub fn is_finite(&self) -> bool {
        self.dimensions.iter().chain(&self.variances).all(|value| value.is_finite())
    }
}

/// The measures and the preview of a shape.
pub struct ShapeRow {
    pub triangle_count: usize,
    pub placement: Placement,
    pub size: ShapeSize,
    /// See [`Mesh::proportions`].
    pub proportions: [f64; 3],
    pub preview: Vec<u8>,
}

pub fn find_shape(connection: &Connection, hash: &Hash) -> Result<Option<ShapeId>> {
    Ok(query_value(connection, "SELECT id FROM shapes WHERE hash = ?", [hash])?.map(ShapeId))
}

pub fn get_hash(connection: &Connection, shape: ShapeId) -> Result<Option<Hash>> {
    query_value(connection, "SELECT hash FROM shapes WHERE id = ?", [shape.0])
}

pub fn get_preview(connection: &Connection, shape: ShapeId) -> Result<Option<Vec<u8>>> {
    query_value(connection, "SELECT bytes FROM previews WHERE shape = ?", [shape.0])
}

pub fn count_shapes(connection: &Connection) -> Result<usize> {
    query_count(connection, "SELECT shapes FROM totals", [])
}

pub fn insert_shape(connection: &Connection, hash: &Hash, row: &ShapeRow) -> Result<ShapeId> {
    let Placement { centre, size } = row.placement;
    let ShapeSize { dimensions: [length, width, height], variances: [major, middle, minor] } = row.size;
    let [roundness, longest, shortest] = row.proportions;
    let triangles = row.triangle_count as i64;
    let values = params![
        hash, triangles, centre.x, centre.y, centre.z, size, length, width, height, roundness, longest, shortest,
        major, middle, minor
    ];
    execute(connection, "INSERT INTO shapes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values)?;
    let shape = ShapeId(connection.last_insert_rowid());
    execute(connection, "INSERT INTO previews VALUES (?, ?)", params![shape.0, row.preview])?;
    Ok(shape)
}

/// The shapes whose size an earlier format stored, with those dimensions.
pub fn list_outdated_sizes(connection: &Connection) -> Result<Vec<(ShapeId, [f64; 3])>> {
    let query = "SELECT id, length, width, height FROM outdated_sizes CROSS JOIN shapes ON id = shape";
    query_rows(connection, query, [], |row| Ok((ShapeId(row.get(0)?), [row.get(1)?, row.get(2)?, row.get(3)?])))
}

/// The first of those shapes. It changes whenever sizes are updated.
pub fn find_first_outdated_size(connection: &Connection) -> Result<Option<ShapeId>> {
    Ok(query_value(connection, "SELECT shape FROM outdated_sizes ORDER BY shape LIMIT 1", [])?.map(ShapeId))
}

/// Marks the size of `shape` as current, and replaces it with `size` if there is one.
pub fn update_size(connection: &Connection, shape: ShapeId, size: Option<&ShapeSize>) -> Result<()> {
    if let Some(ShapeSize { dimensions: [length, width, height], variances: [major, middle, minor] }) = size {
        let statement = "UPDATE shapes SET (length, width, height, major_variance, middle_variance, minor_variance)
                         = (?, ?, ?, ?, ?, ?) WHERE id = ?";
        execute(connection, statement, params![length, width, height, major, middle, minor, shape.0])?;
    }
    execute(connection, "DELETE FROM outdated_sizes WHERE shape = ?", [shape.0])
}

/// Deletes the shapes that have lost their last model.
pub fn delete_orphans(connection: &Connection) -> Result<()> {
    let statement =
        "DELETE FROM shapes WHERE id IN orphans AND NOT EXISTS (SELECT 1 FROM models WHERE shape = shapes.id)";
    execute(connection, statement, [])?;
    execute(connection, "DELETE FROM orphans", [])
}
