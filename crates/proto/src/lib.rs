//! tickwire's packet formats and connection logic.
//!
//! Nothing here touches a socket, a clock or JavaScript: events and the time come in as arguments, and what
//! to do comes out as values. Games use these types through the crates `tickwire` and `tickwire-server`.

mod batch;
mod bytes;
mod client;
mod close_codes;
mod cmd;
mod config;
mod error;
mod framing;
mod memory;
mod packet;
mod parts;
mod quote;
mod resume;
mod router;
#[cfg(feature = "serde")]
mod typed;

pub use self::bytes::{Encoding, Endian, Reader, Strings, Writer};
pub use ::bytes::BytesMut;
pub use client::{Close, Pong, QueueDepth, Reconnecting, State, Stats, Traffic};
pub use cmd::Cmd;
pub use config::{Dispatch, Flush};
pub use error::{Error, ErrorCode, Result};
pub use framing::{
    BinaryFormat, Codec, CodecError, CodecFormat, Format, Frames, HeaderFields, Int, JsonFormat, LengthCounts,
    TextFormat,
};
pub use packet::Packet;
pub use parts::PacketParts;
#[cfg(feature = "serde")]
pub use typed::{TypedMessage, count_u8, count_u32, count_varint, varint};

/// The state machines that the client and the server drive. Not covered by semantic versioning.
#[doc(hidden)]
pub mod internal {
    pub use crate::batch::Batch;
    pub use crate::client::{
        Attempt, Budget, Direction, Driver, Event, Expectation, Game, HeartbeatConfig, Listener, Marks, Platform,
        Polled, Signal, SocketEvent, SocketStatus, Ticket, Wakeup, origin_of,
    };
    pub use crate::close_codes::close_frame;
    pub use crate::config::{Backoff, Config, Millis, PACKET_OVERHEAD};
    pub use crate::framing::{
        Decoder, Deframed, Deframer, Delimited, Framing, Input, Kind, Message, SendLimits, Settings, check_sent_size,
    };
    pub use crate::parts::PacketRef;
    pub use crate::quote::Quoted;
    pub use crate::resume::{Frame, FrameKind, SUBPROTOCOL, Stream, WILL_RESUME, Welcome, server};
    pub use crate::router::{Call, HandlerId, ReceiverId, Router, Run};
}
