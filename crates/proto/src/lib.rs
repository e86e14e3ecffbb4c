//! tickwire's packet formats and connection logic.
//!
//! Nothing here touches a socket, a clock or JavaScript: events and the time come in as arguments, and what
//! to do comes out as values. Games use these types through the crates `tickwire` and `tickwire-server`.

mod bytes;
mod close_codes;
mod cmd;
mod config;
mod connection;
mod error;
mod event;
mod format;
mod heartbeat;
mod inbox;
mod outbox;
mod packet;
mod parts;
mod quote;
mod registry;
mod requests;
mod resume;
mod stats;
#[cfg(feature = "serde")]
mod typed;

pub use bytes::{Encoding, Endian, Reader, Strings, Writer};
pub use cmd::Cmd;
pub use config::{Dispatch, Flush};
pub use error::{Error, ErrorCode, Result};
pub use event::{Close, Pong, Reconnecting, State};
pub use format::{BinaryFormat, Format, Frames, HeaderFields, Int, JsonFormat, LengthCounts, TextFormat};
pub use packet::Packet;
pub use parts::PacketParts;
pub use stats::{QueueDepth, Stats, Traffic};
#[cfg(feature = "serde")]
pub use typed::{TypedMessage, count_u8, count_u32};

/// The state machines that the client and the server drive. Not covered by semantic versioning.
#[doc(hidden)]
pub mod internal {
    pub use crate::close_codes::close_frame;
    pub use crate::config::{Backoff, Config, Millis, Pulse};
    pub use crate::connection::{
        Action, Attempt, Call, Connection, Direction, Run, Signal, SocketStatus, Step, Ticket, pop_front,
    };
    pub use crate::event::Event;
    pub use crate::format::{Deframed, Deframer, Kind, Message};
    pub use crate::outbox::Marks;
    pub use crate::packet::Batch;
    pub use crate::quote::Quoted;
    pub use crate::registry::{HandlerId, ReceiverId, Registry};
    pub use crate::requests::Expectation;
    pub use crate::resume::{Frame, FrameKind, SUBPROTOCOL, Stream, WILL_RESUME, Welcome, server};
}
