//! A WebSocket server that runs a game's logic in rooms, or stands in front of a TCP game server as
//! its [gateway](Server::gateway).
//!
//! Implement [`Room`], register it with a [`Server`] as a [`RoomKind`], and players reach it at
//! `/rooms/KIND/NAME`.
//!
//! ```no_run
//! use tickwire_server::{Context, Error, Packet, PlayerId, Room, RoomKind, Server};
//!
//! struct Chat;
//!
//! impl Room for Chat {
//!     fn packet(&mut self, cx: &mut Context, from: PlayerId, packet: &Packet) -> Result<(), Error> {
//!         let line = packet.reader().read_utf()?;
//!         cx.broadcast(2, |w| w.write_u32(from.get()).write_utf(&line))
//!     }
//! }
//!
//! #[tokio::main]
//! async fn main() -> std::io::Result<()> {
//!     let listener = tokio::net::TcpListener::bind("127.0.0.1:8084").await?;
//!     Server::new().room("chat", RoomKind::new(|_name| Chat)).serve(listener).await
//! }
//! ```

mod admission;
#[cfg(feature = "host")]
mod base64;
mod clock;
#[cfg(feature = "redis")]
mod cluster;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod command;
mod descriptors;
mod gateway;
#[cfg(feature = "host")]
#[doc(hidden)]
pub mod host;
mod http;
mod limits;
mod lobby;
#[cfg(feature = "log")]
mod logging;
mod memory;
mod metrics;
mod quota;
mod random;
mod rooms;
mod server;
mod session;
mod signal;
#[cfg(feature = "host")]
mod store;
#[cfg(test)]
mod timing_tests;
mod transport;

pub use admission::{Origin, TrustedProxy, Visitor};
#[cfg(feature = "redis")]
pub use cluster::Cluster;
pub use gateway::ProxyProtocol;
pub use limits::Limits;
#[cfg(feature = "log")]
pub use logging::{LogGuard, log_to_stderr};
/// The library in whose terms a game [adds its metrics](Server::metrics).
pub use prometheus_client;
pub use rooms::*;
pub use server::Server;
pub use signal::shutdown_signal;
pub use tickwire_proto::{
    BinaryFormat, BytesMut, Cmd, Codec, CodecError, CodecFormat, Encoding, Endian, Error, ErrorCode, Format, Frames,
    HeaderFields, Int, JsonFormat, LengthCounts, Packet, PacketParts, Reader, Result, Strings, TextFormat, Writer,
};
#[cfg(feature = "serde")]
pub use tickwire_proto::{TypedMessage, count_u8, count_u32, count_varint, varint};
