//! The command line. The defaults are the library's.

use std::{num::NonZeroU16, path::PathBuf, time::Duration};

use clap::{Args, Parser, builder::RangedU64ValueParser};
use tickwire_server::{Limits, Origin, RoomKind};
use tracing::level_filters::LevelFilter;

/// A WebSocket server for browser games
#[derive(Parser)]
#[command(version)]
pub(crate) enum Command {
    /// Run relay rooms at /rooms/relay/NAME
    Serve(Serve),
    /// Let browsers reach a TCP game server
    Gateway(Gateway),
}

#[derive(Args)]
pub(crate) struct Serve {
    /// A folder of static files to serve at /
    #[arg(long, value_name = "DIR")]
    pub(crate) www: Option<PathBuf>,

    #[command(flatten)]
    pub(crate) common: Common,

    /// Share rooms with the other nodes that use this Redis; all need the same TICKWIRE_CLUSTER_SECRET
    #[arg(long, value_name = "URL", env = "TICKWIRE_REDIS", hide_env_values = true)]
    pub(crate) redis: Option<String>,

    /// The host and port at which the other nodes reach this one, if not those of --listen
    #[arg(long, value_name = "ADDR", requires = "redis")]
    pub(crate) advertise: Option<String>,

    /// Players in a room; ROOM_FULL beyond it
    #[arg(long, value_name = "N", value_parser = positive(), default_value_t = RoomKind::DEFAULT_SEATS)]
    pub(crate) seats: usize,

    /// How long a broadcast may wait for others to share its write; 0 sends each at once
    #[arg(long, value_name = "MS", value_parser = RangedU64ValueParser::<usize>::from(..=60_000), default_value_t = millis(RoomKind::DEFAULT_BROADCAST_WINDOW))]
    pub(crate) broadcast_window: usize,

    /// Rooms on the server; SERVER_FULL beyond it
    #[arg(long, value_name = "N", value_parser = positive(), default_value_t = Limits::default().max_rooms)]
    max_rooms: usize,

    /// The size of a room's name; BAD_ROOM beyond it
    #[arg(long, value_name = "BYTES", value_parser = positive(), default_value_t = Limits::default().max_room_name)]
    max_room_name: usize,

    /// Bytes a second from one player, in bursts of up to five seconds' worth; RATE_LIMITED beyond it
    #[arg(long, value_name = "BYTES", value_parser = positive(), default_value_t = Limits::default().max_byte_rate)]
    max_byte_rate: usize,

    /// Data waiting for one player; TOO_SLOW beyond it
    #[arg(long, value_name = "BYTES", value_parser = positive(), default_value_t = Limits::default().max_queued)]
    max_queued: usize,
}

#[derive(Args)]
pub(crate) struct Gateway {
    /// The game server, which gets one TCP connection for each player
    #[arg(long, value_name = "HOST:PORT", value_parser = host_and_port)]
    pub(crate) to: String,

    #[command(flatten)]
    pub(crate) common: Common,
}

#[derive(Args)]
pub(crate) struct Common {
    /// The host and port to listen on; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8084")]
    pub(crate) listen: String,

    /// A site whose pages may connect, besides this host and loopback, or * for all; can be repeated
    #[arg(long, value_name = "ORIGIN")]
    pub(crate) allow_origin: Vec<Origin>,

    /// What to log to stderr: off, error, warn, info or debug
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    pub(crate) log: LevelFilter,

    /// Players on the server; SERVER_FULL beyond it
    #[arg(long, value_name = "N", value_parser = positive(), default_value_t = Limits::default().max_connections)]
    max_connections: usize,

    /// The size of one WebSocket message from a player; PACKET_TOO_LARGE beyond it
    #[arg(long, value_name = "BYTES", value_parser = positive(), default_value_t = Limits::default().max_message)]
    max_message: usize,

    /// Packets a second from one player, in bursts of up to five seconds' worth; RATE_LIMITED beyond it
    #[arg(long, value_name = "N", value_parser = positive(), default_value_t = Limits::default().max_packet_rate)]
    max_packet_rate: usize,

    /// The time for a request's headers to arrive, and for the gateway to connect
    #[arg(long, value_name = "MS", value_parser = positive(), default_value_t = millis(Limits::default().handshake_timeout))]
    handshake_timeout: usize,

    /// How long a player may answer no ping (IDLE_TIMEOUT) or read nothing (TOO_SLOW)
    #[arg(long, value_name = "MS", value_parser = positive(), default_value_t = millis(Limits::default().idle_timeout))]
    idle_timeout: usize,

    /// The time for a closing connection to take its last packets, and for a shutdown
    #[arg(long, value_name = "MS", value_parser = positive(), default_value_t = millis(Limits::default().close_timeout))]
    close_timeout: usize,

    /// How long a resuming player keeps their session with no socket; RESUME_FAILED beyond it
    #[arg(long, value_name = "MS", value_parser = positive(), default_value_t = millis(Limits::default().resume_grace))]
    resume_grace: usize,

    /// How long a resuming player's socket may be silent before it is dropped for a new one
    #[arg(long, value_name = "MS", value_parser = positive(), default_value_t = millis(Limits::default().resume_silence))]
    resume_silence: usize,

    /// Players awaiting a resume; RESUME_FAILED beyond it
    #[arg(long, value_name = "N", value_parser = positive(), default_value_t = Limits::default().max_awaiting)]
    max_awaiting: usize,

    /// Data kept for all resuming players; RESUME_FAILED beyond it, for absent ones who hold the most
    #[arg(long, value_name = "BYTES", value_parser = RangedU64ValueParser::<usize>::from(1..), default_value_t = Limits::default().max_replay_memory)]
    max_replay_memory: usize,
}

impl Serve {
    pub(crate) fn limits(&self) -> Limits {
        let mut limits = self.common.limits();
        limits.max_rooms = self.max_rooms;
        limits.max_room_name = self.max_room_name;
        limits.max_byte_rate = self.max_byte_rate;
        limits.max_queued = self.max_queued;
        limits
    }
}

impl Common {
    pub(crate) fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.max_connections = self.max_connections;
        limits.max_message = self.max_message;
        limits.max_packet_rate = self.max_packet_rate;
        limits.handshake_timeout = Duration::from_millis(self.handshake_timeout as u64);
        limits.idle_timeout = Duration::from_millis(self.idle_timeout as u64);
        limits.close_timeout = Duration::from_millis(self.close_timeout as u64);
        limits.resume_grace = Duration::from_millis(self.resume_grace as u64);
        limits.resume_silence = Duration::from_millis(self.resume_silence as u64);
        limits.max_awaiting = self.max_awaiting;
        limits.max_replay_memory = self.max_replay_memory;
        limits
    }
}

fn positive() -> RangedU64ValueParser<usize> {
    (1..=u64::from(u32::MAX)).into()
}

fn millis(time: Duration) -> usize {
    time.as_millis() as usize
}

/// Checks the shape only: the host need not exist until a player arrives.
fn host_and_port(text: &str) -> Result<String, &'static str> {
    match text.rsplit_once(':') {
        Some((host, port)) if !host.is_empty() && !host.contains('/') && port.parse::<NonZeroU16>().is_ok() => {
            Ok(text.to_owned())
        }
        _ => Err("expected a host and a port, such as 127.0.0.1:9000"),
    }
}
