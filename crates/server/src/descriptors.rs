//! Divides the process's file descriptors, so that a full server can still refuse, answer and resume.

use tracing::{debug, warn};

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
        if capacity.players < max_connections {
            warn!("`ulimit -Hn` is {limit}, which allows {} players and not {max_connections}", capacity.players);
        }
        capacity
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
}
