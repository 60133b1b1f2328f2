//! The tables `decisions` and `decision_pairs`: shapes that the user has marked as not duplicates.

use rusqlite::{Connection, params};

use super::sql::{execute, query_count, query_rows};
use super::verdicts::ShapePair;
use crate::library::error::Result;
use crate::library::model::ShapeId;
use crate::mesh::Hash;

/// A pair of a decision whose shapes are both in the library.
#[derive(Clone, Copy, Debug)]
pub struct DecidedPair {
    pub decision_id: i64,
    pub pair: ShapePair,
    /// False if it was migrated from format 1 and may be a computed verdict.
    pub is_confirmed: bool,
}

pub fn list_decided_pairs(connection: &Connection) -> Result<Vec<DecidedPair>> {
    let query = "SELECT decision, first.id, second.id, confirmed FROM decision_pairs
                 JOIN decisions ON decisions.id = decision
                 JOIN shapes first ON first.hash = a JOIN shapes second ON second.hash = b";
    query_rows(connection, query, [], |row| {
        let pair = ShapePair::new(ShapeId(row.get(1)?), ShapeId(row.get(2)?));
        Ok(DecidedPair { decision_id: row.get(0)?, pair, is_confirmed: row.get(3)? })
    })
}

/// Each confirmed decision with each of its shape hashes, ordered by decision.
pub fn list_confirmed_hashes(connection: &Connection) -> Result<Vec<(i64, Hash)>> {
    let query = "SELECT decision, a FROM decision_pairs JOIN decisions ON id = decision WHERE confirmed
                 UNION SELECT decision, b FROM decision_pairs JOIN decisions ON id = decision WHERE confirmed ORDER BY 1";
    query_rows(connection, query, [], |row| row.try_into())
}

/// Stores a confirmed decision about `pairs`, and returns its id.
pub fn insert_decision(connection: &Connection, pairs: &[ShapePair]) -> Result<i64> {
    execute(connection, "INSERT INTO decisions (confirmed) VALUES (1)", [])?;
    let id = connection.last_insert_rowid();
    for pair in pairs {
        let statement = "INSERT OR IGNORE INTO decision_pairs SELECT ?, min(a.hash, b.hash), max(a.hash, b.hash)
                         FROM shapes a, shapes b WHERE a.id = ? AND b.id = ?";
        execute(connection, statement, params![id, pair.first.0, pair.second.0])?;
    }
    reset_proposals(connection, id)?;
    Ok(id)
}

pub fn confirm_decision(connection: &Connection, id: i64) -> Result<()> {
    execute(connection, "UPDATE decisions SET confirmed = 1 WHERE id = ?", [id])
}

/// Deletes a confirmed decision. Returns false if there is none with this `id`.
pub fn delete_decision(connection: &Connection, id: i64) -> Result<bool> {
    if query_count(connection, "SELECT 1 FROM decisions WHERE id = ? AND confirmed", [id])? == 0 {
        return Ok(false);
    }
    reset_proposals(connection, id)?;
    execute(connection, "DELETE FROM decisions WHERE id = ?", [id])?;
    Ok(true)
}

/// A shape needs only one link to an earlier copy, so it is proposed again when a decision adds or removes one.
fn reset_proposals(connection: &Connection, decision_id: i64) -> Result<()> {
    let statement = "DELETE FROM proposed WHERE shape IN (
                         SELECT id FROM decision_pairs JOIN shapes ON hash IN (a, b) WHERE decision = ?)";
    execute(connection, statement, [decision_id])
}
