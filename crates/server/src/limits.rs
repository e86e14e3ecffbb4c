//! Every bound on what players can make the server hold. docs/operations.md lists them for users.

use std::time::Duration;

/// A server's limits. Start from the defaults, change fields, and pass them to
/// [`Server::limits`](crate::Server::limits). Each has a flag of the same name. Sizes are in bytes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// Players on the server, absent ones included. One more takes the place of an absent one, or is refused with
    /// `SERVER_FULL`. Default: 20,000.
    pub max_connections: usize,
    /// Players from one public IPv4 address or IPv6 /64, absent ones included; `SERVER_FULL` beyond it. Default: 500.
    pub max_per_address: usize,
    /// All that the server holds of players' messages, both ways. Beyond it, those who hold the most are closed with
    /// `SERVER_FULL`. Default: 512 MiB.
    pub max_memory: usize,
    /// Rooms on the server. A join that needs one more ends one whose players are all absent, or is refused with
    /// `SERVER_FULL`. Default: 10,000.
    pub max_rooms: usize,
    /// The UTF-8 size of a room's name; `BAD_ROOM` beyond it. Default: 128.
    pub max_room_name: usize,
    /// The size of one WebSocket message from a player; `PACKET_TOO_LARGE` beyond it. Unless it is set, a room takes
    /// its format's `max_packet` plus 64 KiB, and the gateway 8 MiB.
    pub max_message: usize,
    /// Packets a second from one player, who can save up five seconds' worth, and is slowed down beyond it. The
    /// gateway counts messages. Default: 20,000.
    pub max_packet_rate: usize,
    /// Bytes a second from one player to a room, likewise, but with no savings at the start. A [`Relay`](crate::Relay) has a
    /// lower ceiling, and a [kind](crate::RoomKind::max_byte_rate) can set its own. Default: 2 MiB.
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
    /// Players awaiting a resume. Beyond it, one of the address that has the most gets `RESUME_FAILED`. Default: 20,000.
    pub max_awaiting: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_connections: 20_000,
            max_per_address: 500,
            max_memory: 512 << 20,
            max_rooms: 10_000,
            max_room_name: 128,
            max_message: Self::FROM_FORMAT,
            max_packet_rate: 20_000,
            max_byte_rate: 2 << 20,
            max_queued: 16 << 20,
            handshake_timeout: Duration::from_secs(5),
            idle_timeout: Duration::from_secs(60),
            close_timeout: Duration::from_secs(10),
            resume_grace: Duration::from_secs(30),
            resume_silence: Duration::from_secs(6),
            max_awaiting: 20_000,
        }
    }
}

impl Limits {
    /// A `max_message` that is not set.
    pub(crate) const FROM_FORMAT: usize = usize::MAX;

    /// The same, with no time so long that a deadline could overflow.
    pub(crate) fn with_finite_times(mut self) -> Self {
        let Self { handshake_timeout, idle_timeout, close_timeout, resume_grace, resume_silence, .. } = &mut self;
        for time in [handshake_timeout, idle_timeout, close_timeout, resume_grace, resume_silence] {
            *time = Duration::from_millis(u32::MAX.into()).min(*time);
        }
        self
    }

    /// The name of a limit that is zero, which a caller might take to mean "none".
    pub(crate) fn first_zero(&self) -> Option<&'static str> {
        let limits = [
            ("max_connections", self.max_connections == 0),
            ("max_per_address", self.max_per_address == 0),
            ("max_memory", self.max_memory == 0),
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
        ];
        limits.into_iter().find_map(|(name, is_zero)| is_zero.then_some(name))
    }
}
