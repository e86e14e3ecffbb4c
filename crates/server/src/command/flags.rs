//! The command line. The defaults are the library's.

use std::{num::NonZeroU16, path::PathBuf, time::Duration};

use clap::{Args, Parser, ValueEnum, builder::RangedU64ValueParser};
use tracing::level_filters::LevelFilter;

use crate::{Limits, Origin, ProxyProtocol, Relay, RoomKind, TrustedProxy};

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
    #[command(flatten)]
    pub(crate) common: Common,

    /// Share rooms with the other nodes that use this Redis; all need the same TICKWIRE_CLUSTER_SECRET
    #[cfg(feature = "redis")]
    #[arg(long, value_name = "URL", env = "TICKWIRE_REDIS", hide_env_values = true)]
    pub(crate) redis: Option<String>,

    /// The host and port at which the other nodes reach this one, if not those of --listen
    #[cfg(feature = "redis")]
    #[arg(long, value_name = "ADDR", requires = "redis")]
    pub(crate) advertise: Option<String>,

    /// Match strangers into rooms that players have named, and list those rooms
    #[arg(long)]
    pub(crate) public_rooms: bool,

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

    /// Bytes a second from one player, who can save up five seconds' worth; slowed down beyond it
    #[arg(long, value_name = "BYTES", value_parser = positive(), default_value_t = Relay::MAX_BYTE_RATE)]
    pub(crate) max_byte_rate: usize,

    /// Data waiting for one player; TOO_SLOW beyond it
    #[arg(long, value_name = "BYTES", value_parser = positive(), default_value_t = Limits::default().max_queued)]
    max_queued: usize,
}

#[derive(Args)]
pub(crate) struct Gateway {
    /// The game server, which gets one TCP connection for each player
    #[arg(long, value_name = "HOST:PORT", value_parser = host_and_port)]
    pub(crate) to: String,

    /// Tell the game server each player's address, in this version of the PROXY protocol
    #[arg(long, value_name = "VERSION")]
    pub(crate) proxy_protocol: Option<ProxyVersion>,

    #[command(flatten)]
    pub(crate) common: Common,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum ProxyVersion {
    V1,
    V2,
}

impl From<ProxyVersion> for ProxyProtocol {
    fn from(version: ProxyVersion) -> Self {
        match version {
            ProxyVersion::V1 => Self::V1,
            ProxyVersion::V2 => Self::V2,
        }
    }
}

#[derive(Args)]
pub(crate) struct Common {
    /// The host and port to listen on; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8084")]
    pub(crate) listen: String,

    /// The host and port to serve /metrics on; keep it private
    #[arg(long, value_name = "ADDR")]
    pub(crate) admin: Option<String>,

    /// A folder of static files to serve at /
    #[arg(long, value_name = "DIR")]
    pub(crate) www: Option<PathBuf>,

    /// A site whose pages may connect and whose host name is this server's, or * for all; can be repeated
    #[arg(long, value_name = "ORIGIN")]
    pub(crate) allow_origin: Vec<Origin>,

    /// The address or network of a proxy whose X-Forwarded-For is believed; can be repeated
    #[arg(long, value_name = "IP")]
    pub(crate) trust_proxy: Vec<TrustedProxy>,

    /// What to log to stderr: off, error, warn, info or debug
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    pub(crate) log: LevelFilter,

    /// Players on the server; SERVER_FULL beyond it
    #[arg(long, value_name = "N", value_parser = positive(), default_value_t = Limits::default().max_connections)]
    max_connections: usize,

    /// Players from one public address; SERVER_FULL beyond it
    #[arg(long, value_name = "N", value_parser = positive(), default_value_t = Limits::default().max_per_address)]
    max_per_address: usize,

    /// All that is held of players' messages; beyond it, SERVER_FULL for those who hold the most
    #[arg(long, value_name = "BYTES", value_parser = RangedU64ValueParser::<usize>::from(1..), default_value_t = Limits::default().max_memory)]
    max_memory: usize,

    /// The size of one WebSocket message from a player, in place of what the format needs; PACKET_TOO_LARGE beyond it
    #[arg(long, value_name = "BYTES", value_parser = positive())]
    max_message: Option<usize>,

    /// Packets a second from one player, who can save up five seconds' worth; slowed down beyond it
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

    /// Players awaiting a resume; beyond it, RESUME_FAILED for one of the address that has the most
    #[arg(long, value_name = "N", value_parser = positive(), default_value_t = Limits::default().max_awaiting)]
    max_awaiting: usize,
}

impl Serve {
    pub(crate) fn limits(&self) -> Limits {
        let Self { max_rooms, max_room_name, max_queued, .. } = *self;
        Limits { max_rooms, max_room_name, max_queued, ..self.common.limits() }
    }
}

impl Common {
    pub(crate) fn limits(&self) -> Limits {
        Limits {
            max_connections: self.max_connections,
            max_per_address: self.max_per_address,
            max_memory: self.max_memory,
            max_message: self.max_message.unwrap_or(Limits::FROM_FORMAT),
            max_packet_rate: self.max_packet_rate,
            handshake_timeout: Duration::from_millis(self.handshake_timeout as u64),
            idle_timeout: Duration::from_millis(self.idle_timeout as u64),
            close_timeout: Duration::from_millis(self.close_timeout as u64),
            resume_grace: Duration::from_millis(self.resume_grace as u64),
            resume_silence: Duration::from_millis(self.resume_silence as u64),
            max_awaiting: self.max_awaiting,
            ..Limits::default()
        }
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
