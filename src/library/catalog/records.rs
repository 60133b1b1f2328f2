//! The tables `record_sets`, `records`, `free_slots` and `cache_blocks`. A record is opaque bytes.

use std::ops::Range;

use rusqlite::{Connection, Row, params};

use super::sql::{execute, get_count, query_count, query_rows, query_value};
use crate::descriptor::storage::RecordKey;
use crate::library::error::Result;
use crate::library::model::ShapeId;

/// A row of `record_sets`. The default stands for a set that has not been created.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RecordSet {
    pub id: i64,
    pub key: RecordKey,
    pub cache_tag: String,
    pub slot_count: usize,
    /// The number of shapes that have records.
    pub shape_count: usize,
    pub free_slot_count: usize,
    pub cached_block_count: usize,
}

const SET_QUERY: &str = "SELECT id, name, version, parameters, cache_tag, slot_count, shape_count, free_slot_count,
                         cached_block_count FROM record_sets";

fn read_set(row: &Row) -> rusqlite::Result<RecordSet> {
    Ok(RecordSet {
        id: row.get(0)?,
        key: RecordKey { name: row.get(1)?, version: row.get(2)?, parameters: row.get(3)? },
        cache_tag: row.get(4)?,
        slot_count: get_count(row, 5)?,
        shape_count: get_count(row, 6)?,
        free_slot_count: get_count(row, 7)?,
        cached_block_count: get_count(row, 8)?,
    })
}

pub fn get_set(connection: &Connection, key: &RecordKey) -> Result<RecordSet> {
    let query = format!("{SET_QUERY} WHERE name = ? AND version = ? AND parameters = ?");
    Ok(query_rows(connection, &query, params![key.name, key.version, key.parameters], read_set)?
        .pop()
        .unwrap_or_default())
}

/// All sets, oldest first.
pub fn list_sets(connection: &Connection) -> Result<Vec<RecordSet>> {
    query_rows(connection, &format!("{SET_QUERY} ORDER BY id"), [], read_set)
}

pub fn delete_set(connection: &Connection, set_id: i64) -> Result<()> {
    execute(connection, "DELETE FROM record_sets WHERE id = ?", [set_id])
}

/// Stores the `records` of `shape` in consecutive slots, unless the shape has been deleted or has records
/// in the set already.
pub fn insert_records(connection: &Connection, key: &RecordKey, shape: ShapeId, records: &[&[u8]]) -> Result<()> {
    let mut set = get_set(connection, key)?;
    if set.id == 0 {
        let statement = "INSERT INTO record_sets (name, version, parameters) VALUES (?, ?, ?)";
        execute(connection, statement, params![key.name, key.version, key.parameters])?;
        set.id = connection.last_insert_rowid();
    }
    let shape_exists = query_count(connection, "SELECT 1 FROM shapes WHERE id = ?", [shape.0])? > 0;
    if !shape_exists || records.is_empty() || find_first_slot(connection, set.id, shape)?.is_some() {
        return Ok(());
    }
    for (ordinal, bytes) in (0..).zip(records) {
        let values = params![set.id, set.slot_count as i64 + ordinal, shape.0, ordinal, bytes];
        execute(connection, "INSERT INTO records VALUES (?, ?, ?, ?, ?)", values)?;
    }
    let statement = "UPDATE record_sets SET slot_count = slot_count + ?, shape_count = shape_count + 1 WHERE id = ?";
    execute(connection, statement, [records.len() as i64, set.id])
}

/// The shapes that have no record in a set.
pub fn list_shapes_without_records(connection: &Connection, set_id: i64) -> Result<Vec<ShapeId>> {
    let query =
        "SELECT id FROM shapes WHERE NOT EXISTS (SELECT 1 FROM records WHERE shape = shapes.id AND record_set = ?)";
    query_rows(connection, query, [set_id], |row| row.get(0).map(ShapeId))
}

/// Calls `visit` with the slot and the bytes of each record of a set that is within `slots`.
pub fn for_each_record(
    connection: &Connection,
    set_id: i64,
    slots: Range<usize>,
    mut visit: impl FnMut(usize, &[u8]),
) -> Result<()> {
    let query = "SELECT slot, bytes FROM records WHERE record_set = ? AND slot >= ? AND slot < ?";
    query_rows(connection, query, [set_id, slots.start as i64, slots.end as i64], |row| {
        visit(get_count(row, 0)?, row.get_ref(1)?.as_blob()?);
        Ok(())
    })?;
    Ok(())
}

pub fn list_free_slots(connection: &Connection, set_id: i64) -> Result<Vec<usize>> {
    query_rows(connection, "SELECT slot FROM free_slots WHERE record_set = ?", [set_id], |row| get_count(row, 0))
}

pub fn find_shape_in_slot(connection: &Connection, set_id: i64, slot: usize) -> Result<Option<ShapeId>> {
    let query = "SELECT shape FROM records WHERE record_set = ? AND slot = ?";
    Ok(query_value(connection, query, [set_id, slot as i64])?.map(ShapeId))
}

pub fn find_first_slot(connection: &Connection, set_id: i64, shape: ShapeId) -> Result<Option<usize>> {
    let query = "SELECT slot FROM records WHERE shape = ? AND record_set = ? AND ordinal = 0";
    Ok(query_value::<i64>(connection, query, [shape.0, set_id])?.map(|slot| slot as usize))
}

/// The checksums of each cached block of a set, in block order.
pub fn list_cache_checksums(connection: &Connection, set_id: i64) -> Result<Vec<Vec<u8>>> {
    query_rows(connection, "SELECT checksums FROM cache_blocks WHERE record_set = ? ORDER BY block", [set_id], |row| {
        row.get(0)
    })
}

/// Records that one more block of a set is in its cache files.
pub fn append_cache_block(connection: &Connection, set_id: i64, checksums: &[u8]) -> Result<()> {
    let statement = "INSERT INTO cache_blocks SELECT id, cached_block_count, ? FROM record_sets WHERE id = ?";
    execute(connection, statement, params![checksums, set_id])?;
    execute(connection, "UPDATE record_sets SET cached_block_count = cached_block_count + 1 WHERE id = ?", [set_id])
}

/// Marks the cache files of `set` as empty and gives them a new name, unless that was done since `set` was read.
pub fn reset_cache(connection: &Connection, set: &RecordSet) -> Result<()> {
    let statement = "UPDATE record_sets SET cached_block_count = 0, cache_tag = lower(hex(randomblob(8)))
                     WHERE id = ? AND cache_tag = ? RETURNING id";
    if query_value::<i64>(connection, statement, params![set.id, set.cache_tag])?.is_some() {
        execute(connection, "DELETE FROM cache_blocks WHERE record_set = ?", [set.id])?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::descriptor::Placement;
    use crate::library::catalog::Catalog;
    use crate::library::catalog::shapes::{ShapeRow, ShapeSize, insert_shape};

    #[test]
    fn a_shape_can_have_several_records_of_any_size() -> Result<()> {
        let directory = tempfile::tempdir().unwrap();
        let key = RecordKey { name: "bodies".into(), version: 3, parameters: String::new() };
        let placement = Placement { centre: [0.0; 3].into(), size: 1.0 };
        let row = ShapeRow {
            triangle_count: 1,
            placement,
            size: ShapeSize { dimensions: [1.0; 3], variances: [1.0; 3] },
            proportions: [1.0; 3],
            preview: vec![],
        };
        Catalog::open(directory.path())?.write(|connection| {
            let first = insert_shape(connection, &[1; 32], &row)?;
            let second = insert_shape(connection, &[2; 32], &row)?;
            insert_records(connection, &key, first, &[b"a", b"bcd"])?;
            insert_records(connection, &key, first, &[b"x", b"y", b"z"])?;
            insert_records(connection, &key, second, &[b"ef"])?;

            let set = get_set(connection, &key)?;
            let mut records = Vec::new();
            for_each_record(connection, set.id, 0..9, |slot, bytes| records.push((slot, bytes.to_vec())))?;
            assert_eq!(records, [(0, b"a".to_vec()), (1, b"bcd".to_vec()), (2, b"ef".to_vec())]);
            assert_eq!(set.shape_count, 2);
            assert_eq!(find_shape_in_slot(connection, set.id, 1)?, Some(first));

            execute(connection, "DELETE FROM shapes WHERE id = ?", [first.0])?;
            assert_eq!(get_set(connection, &key)?.shape_count, 1);
            assert_eq!(list_free_slots(connection, set.id)?, [0, 1]);
            Ok(())
        })
    }
}
