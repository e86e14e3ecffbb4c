//! Every bound on what players can make the server hold. docs/operations.md lists them for users.

use std::time::Duration;

/// A server's limits. Start from the defaults, change fields, and pass them to
/// [`Server::limits`](crate::Server::limits). Each has a flag of the same name. Sizes are in bytes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// Players on the server. One more is refused with `SERVER_FULL`. Default: 20,000.
    pub max_connections: usize,
    /// Rooms on the server. A join that needs one more is refused with `SERVER_FULL`. Default: 10,000.
    pub max_rooms: usize,
    /// The UTF-8 size of a room's name; `BAD_ROOM` beyond it. Default: 128.
    pub max_room_name: usize,
    /// The size of one WebSocket message from a player; `PACKET_TOO_LARGE` beyond it. Default: 8 MiB.
    pub max_message: usize,
    /// Packets a second from one player, who can save up five seconds' worth; `RATE_LIMITED` beyond
    /// it. The gateway counts messages. Default: 20,000.
    pub max_packet_rate: usize,
    /// Bytes a second from one player to a room, saved up likewise; `RATE_LIMITED` beyond it. Keep five
    /// seconds' worth below `max_queued`, so that a flood cannot fill the others' queues. Default: 2 MiB.
    pub max_byte_rate: usize,
    /// What a room has sent and one player has yet to read; `TOO_SLOW` beyond it. Default: 16 MiB.
    pub max_queued: usize,
    /// The time for a request's headers to arrive. The admission hook and the gateway's connect each
    /// get as long, and then fail with `UPSTREAM_FAILED`. Default: 5 s.
    pub handshake_timeout: Duration,
    /// How long a player may send nothing, not even a pong (`IDLE_TIMEOUT`), or take nothing
    /// (`TOO_SLOW`), and how long the gateway's target may take nothing (`UPSTREAM_FAILED`). The server
    /// pings three times as often. Default: 60 s.
    pub idle_timeout: Duration,
    /// The time for a closing connection to take its last packets, and for a shutdown. Default: 10 s.
    pub close_timeout: Duration,
    /// How long a resuming player who has no socket keeps their session; `RESUME_FAILED` beyond it.
    /// Default: 30 s.
    pub resume_grace: Duration,
    /// How long a resuming player's socket may be silent before either side drops it for a new one. The
    /// server pings three times as often. Default: 6 s.
    pub resume_silence: Duration,
    /// Players awaiting a resume. One more who loses their socket gets `RESUME_FAILED`. Default: 20,000.
    pub max_awaiting: usize,
    /// What all resuming players' unacknowledged messages, and the queues of absent ones, may take. Beyond
    /// it, those who hold more than an equal share are slowed down, or get `RESUME_FAILED` if absent.
    /// Default: 1 GiB.
    pub max_replay_memory: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_connections: 20_000,
            max_rooms: 10_000,
            max_room_name: 128,
            max_message: 8 << 20,
            max_packet_rate: 20_000,
            max_byte_rate: 2 << 20,
            max_queued: 16 << 20,
            handshake_timeout: Duration::from_secs(5),
            idle_timeout: Duration::from_secs(60),
            close_timeout: Duration::from_secs(10),
            resume_grace: Duration::from_secs(30),
            resume_silence: Duration::from_secs(6),
            max_awaiting: 20_000,
            max_replay_memory: 1 << 30,
        }
    }
}

impl Limits {
    /// The name of a limit that is zero, which a caller might take to mean "none".
    pub(crate) fn first_zero(&self) -> Option<&'static str> {
        let limits = [
            ("max_connections", self.max_connections == 0),
            ("max_rooms", self.max_rooms == 0),
            ("max_room_name", self.max_room_name == 0),
            ("max_message", self.max_message == 0),
            ("max_packet_rate", self.max_packet_rate == 0),
            ("max_byte_rate", self.max_byte_rate == 0),
            ("max_queued", self.max_queued == 0),
            ("handshake_timeout", self.handshake_timeout.is_zero()),
            ("idle_timeout", self.idle_timeout.is_zero()),
            ("close_timeout", self.close_timeout.is_zero()),
            ("resume_grace", self.resume_grace.is_zero()),
            ("resume_silence", self.resume_silence.is_zero()),
            ("max_awaiting", self.max_awaiting == 0),
            ("max_replay_memory", self.max_replay_memory == 0),
        ];
        limits.into_iter().find_map(|(name, is_zero)| is_zero.then_some(name))
    }
}
