//! The tables `verdicts` and `proposed`: the computed results of the search for duplicates.

use rusqlite::{Connection, params};

use super::sql::{execute, get_count, query_rows};
use crate::library::error::Result;
use crate::library::model::ShapeId;
use crate::mesh::Transform;

/// Two shapes in ascending order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShapePair {
    pub first: ShapeId,
    pub second: ShapeId,
}

impl ShapePair {
    pub fn new(a: ShapeId, b: ShapeId) -> Self {
        Self { first: a.min(b), second: a.max(b) }
    }
}

/// The stored relation of a pair's second shape to its first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StoredVerdict {
    Different,
    Related {
        /// True for `same-shape`, and false for `near`.
        is_same_shape: bool,
        first_from_second: Transform,
        /// The Hausdorff distance in the units of the first shape, if it has been measured.
        distance: Option<f64>,
    },
}

pub fn get_verdict(connection: &Connection, pair: ShapePair) -> Result<Option<StoredVerdict>> {
    let query = "SELECT kind = 'same-shape', gap, transform FROM verdicts WHERE a = ? AND b = ?";
    let mut verdicts = query_rows(connection, query, [pair.first.0, pair.second.0], |row| {
        let Some(bytes) = row.get::<_, Option<[u8; 128]>>(2)? else { return Ok(StoredVerdict::Different) };
        let elements = bytes.as_chunks().0.iter().map(|&element| f64::from_le_bytes(element));
        let first_from_second = Transform::from_iterator(elements);
        Ok(StoredVerdict::Related { is_same_shape: row.get(0)?, first_from_second, distance: row.get(1)? })
    })?;
    Ok(verdicts.pop())
}

/// Stores `verdict`, unless one of the shapes has been deleted.
pub fn upsert_verdict(connection: &Connection, pair: ShapePair, verdict: &StoredVerdict) -> Result<()> {
    let (kind, distance, transform) = match verdict {
        StoredVerdict::Different => ("different", None, None),
        StoredVerdict::Related { is_same_shape, first_from_second, distance } => {
            let bytes: Vec<u8> = first_from_second.iter().flat_map(|element| element.to_le_bytes()).collect();
            (if *is_same_shape { "same-shape" } else { "near" }, *distance, Some(bytes))
        }
    };
    let statement = "INSERT OR REPLACE INTO verdicts SELECT a.id, b.id, ?, ?, ? FROM shapes a, shapes b WHERE a.id = ? AND b.id = ?";
    execute(connection, statement, params![kind, distance, transform, pair.first.0, pair.second.0])
}

/// A pair of related shapes.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub pair: ShapePair,
    pub is_same_shape: bool,
}

/// All pairs with a `same-shape` or `near` verdict, in ascending order.
pub fn list_links(connection: &Connection) -> Result<Vec<Link>> {
    let query = "SELECT a, b, kind = 'same-shape' FROM verdicts WHERE kind != 'different' ORDER BY a, b";
    query_rows(connection, query, [], |row| {
        Ok(Link { pair: ShapePair::new(ShapeId(row.get(0)?), ShapeId(row.get(1)?)), is_same_shape: row.get(2)? })
    })
}

/// What the proposal of pairs needs of a shape.
#[derive(Clone, Copy, Debug)]
pub struct ProposalInput {
    pub slot: usize,
    pub shape: ShapeId,
    pub proportions: [f64; 3],
    /// Whether its earlier copies have been searched for.
    pub is_proposed: bool,
}

/// Every shape that has a record in the set `set_id`.
pub fn list_proposal_inputs(connection: &Connection, set_id: i64) -> Result<Vec<ProposalInput>> {
    let query = "SELECT slot, shapes.id, roundness, longest, shortest, shapes.id IN proposed
                 FROM shapes CROSS JOIN records ON shape = shapes.id WHERE record_set = ? AND ordinal = 0";
    query_rows(connection, query, [set_id], |row| {
        Ok(ProposalInput {
            slot: get_count(row, 0)?,
            shape: ShapeId(row.get(1)?),
            proportions: [row.get(2)?, row.get(3)?, row.get(4)?],
            is_proposed: row.get(5)?,
        })
    })
}

pub fn mark_proposed(connection: &Connection, shape: ShapeId) -> Result<()> {
    execute(connection, "INSERT OR IGNORE INTO proposed SELECT id FROM shapes WHERE id = ?", [shape.0])
}
