//! A room's kind and name, and the names that matchmaking makes.

use std::sync::Arc;

use tickwire_proto::Error;

use crate::random;

/// Matchmaking names a room `match-N`, where `N` is a random multiple of this prime. So every node can tell from
/// the name alone that a room is for strangers, and a name that a game chose, such as `match-1` or one with a time or
/// an id in it, is taken for such a room once in four billion. Nodes of different releases must agree on it.
const MATCH_FACTOR: u64 = 4_294_967_291;
const MATCH_PREFIX: &str = "match-";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Address {
    pub(crate) kind: String,
    pub(crate) name: String,
}

impl Address {
    pub(crate) fn new(kind: &str, name: String) -> Arc<Self> {
        Arc::new(Self { kind: kind.to_owned(), name })
    }

    /// For a new room of matchmaking's. A counter would start again with the process, and name a room that another
    /// node still runs.
    pub(crate) fn new_match(kind: &str) -> Result<Arc<Self>, Error> {
        let multiple = u64::from(u32::from_be_bytes(random::bytes()?)) + 1;
        Ok(Self::new(kind, format!("{MATCH_PREFIX}{}", multiple * MATCH_FACTOR)))
    }

    /// What a store knows the room by. No kind has a slash.
    #[cfg(feature = "host")]
    pub(crate) fn key(&self) -> String {
        format!("{}/{}", self.kind, self.name)
    }

    pub(super) fn is_match(&self) -> bool {
        let number = self.name.strip_prefix(MATCH_PREFIX).and_then(|digits| digits.parse::<u64>().ok());
        number.is_some_and(|number| number > 0 && number.is_multiple_of(MATCH_FACTOR))
    }
}
