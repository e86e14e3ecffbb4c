//! A WebSocket framework for browser games.
//!
//! Point a [`Client`] at a game server, and let each module of the game add its commands as a [`Receiver`].
//!
//! ```no_run
//! use tickwire::{Client, Options, Receiver};
//!
//! # async fn play() -> tickwire::Result<()> {
//! let client = Client::new(Options::new("ws://127.0.0.1:8084/rooms/arena/main"))?;
//! let world = Receiver::new("world").handle(700, |client, r| {
//!     let id = r.read_i32()?;
//!     client.send(701, |w| w.write_i32(id))
//! });
//! client.add_receiver(&world);
//! client.connect().await?;
//! # Ok(())
//! # }
//! ```

mod browser;
mod client;
#[cfg(feature = "js")]
mod js;
mod plain;

#[cfg(feature = "netcode")]
pub use client::ServerClock;
pub use client::{
    Budget, Client, Event, Guard, Heartbeat, Link, Options, Pending, Receiver, Reconnect, RequestOptions, SendOptions,
    Transform,
};
#[cfg(feature = "netcode")]
pub use tickwire_netcode as netcode;
pub use tickwire_proto::{
    BinaryFormat, BytesMut, Close, Cmd, Codec, CodecError, CodecFormat, Dispatch, Encoding, Endian, Error, ErrorCode,
    Flush, Format, Frames, HeaderFields, Int, JsonFormat, LengthCounts, Packet, PacketParts, Pong, QueueDepth, Reader,
    Reconnecting, Result, State, Stats, Strings, TextFormat, Traffic, Writer,
};
#[cfg(feature = "serde")]
pub use tickwire_proto::{TypedMessage, count_u8, count_u32, count_varint, varint};
