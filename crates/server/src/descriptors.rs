//! Divides the process's file descriptors, so that a full server can still refuse, answer and resume.

use tracing::{debug, warn};

use crate::Limits;

/// Descriptors for fewer players than this are worth a warning, even if nobody has asked for a number.
const AMPLE_PLAYERS: usize = 5000;

/// How many sockets that are no player's there may be at least, if descriptors allow.
const SPARE_SOCKETS: usize = 4096;

#[derive(Debug, PartialEq)]
pub(crate) struct Capacity {
    pub(crate) players: usize,
    /// The public listener's connections, those of players included.
    pub(crate) sockets: usize,
}

impl Capacity {
    /// Raises the process's limit as far as it may. A player may need a second socket, to a game server or a node.
    pub(crate) fn claim(max_connections: usize, has_upstreams: bool) -> Self {
        let limit = rlimit::increase_nofile_limit(u64::MAX).unwrap_or_else(|error| {
            warn!(%error, "cannot raise the limit of open files");
            u64::MAX
        });
        let capacity = Self::within(limit.min(i32::MAX as u64) as usize, max_connections, has_upstreams);
        debug!(limit, ?capacity, "open files");
        if capacity.falls_short_of(max_connections) {
            warn!("`ulimit -Hn` is {limit}, which allows {} players and not {max_connections}", capacity.players);
        }
        capacity
    }

    /// The default is a ceiling, and no number that anyone has asked for.
    fn falls_short_of(&self, max_connections: usize) -> bool {
        let is_default = max_connections == Limits::default().max_connections;
        self.players < if is_default { AMPLE_PLAYERS } else { max_connections }
    }

    fn within(limit: usize, max_connections: usize, has_upstreams: bool) -> Self {
        // Half is for sockets that are no player's, and half for files, Redis and the game's own use.
        let reserve = (limit / 8).clamp(64, 1000);
        let players = (limit.saturating_sub(reserve) / (1 + usize::from(has_upstreams))).clamp(1, max_connections);
        let left = limit.saturating_sub(reserve / 2 + if has_upstreams { players } else { 0 });
        Self { players, sockets: left.clamp(players + 1, 2 * players + SPARE_SOCKETS) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn players_never_take_the_last_descriptors() {
        assert_eq!(Capacity::within(1024, 20_000, false), Capacity { players: 896, sockets: 960 });
        assert_eq!(Capacity::within(1024, 20_000, true), Capacity { players: 448, sockets: 512 });
        assert_eq!(Capacity::within(1 << 20, 20_000, true), Capacity { players: 20_000, sockets: 44_096 });
    }

    #[test]
    fn only_a_low_limit_or_one_below_a_chosen_number_is_worth_a_warning() {
        let warns = |limit, players| Capacity::within(limit, players, true).falls_short_of(players);
        assert!(!warns(20_000, 20_000) && !warns(1024, 100));
        assert!(warns(4096, 20_000) && warns(20_000, 15_000));
    }
}
