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
mod clock;
mod cluster;
mod gateway;
mod http;
mod limits;
mod metrics;
mod random;
mod rooms;
mod server;
mod session;
mod signal;
#[cfg(test)]
mod timing_tests;
mod transport;

pub use admission::{Origin, Visitor};
pub use cluster::Cluster;
pub use limits::Limits;
pub use rooms::*;
pub use server::Server;
pub use signal::shutdown_signal;
pub use tickwire_proto::{
    BinaryFormat, Cmd, Encoding, Endian, Error, ErrorCode, Format, Frames, HeaderFields, Int, JsonFormat, LengthCounts,
    Packet, Reader, Result, Strings, TextFormat, Writer,
};
#[cfg(feature = "serde")]
pub use tickwire_proto::{TypedMessage, count_u8, count_u32};
