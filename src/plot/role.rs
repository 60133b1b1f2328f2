//! Whose data a figure shows.

use crate::views::{MATCH_COLOUR, QUERY_COLOUR};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Query,
    Match,
    /// The match less the query.
    Difference,
    /// The query, reconstructed from its low degrees.
    Rebuilt,
}

impl Role {
    /// Its name at the start of a title.
    pub fn get_title(self) -> &'static str {
        match self {
            Self::Query => "Query",
            Self::Match => "Match",
            Self::Difference => "Difference",
            Self::Rebuilt => "Rebuilt",
        }
    }

    /// Its name in file names and legends.
    pub fn get_name(self) -> &'static str {
        match self {
            Self::Query => "query",
            Self::Match => "match",
            Self::Difference => "difference",
            Self::Rebuilt => "rebuilt",
        }
    }

    pub fn get_color(self) -> [u8; 3] {
        match self {
            Self::Query | Self::Rebuilt => QUERY_COLOUR,
            Self::Match | Self::Difference => MATCH_COLOUR,
        }
    }
}
