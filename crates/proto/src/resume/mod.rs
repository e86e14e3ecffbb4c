//! The layer under the packet format that lets a connection outlive a socket: `docs/protocol.md`.
//!
//! It knows nothing of the packets inside. Client and server each keep one [`Stream`].

mod frame;
pub mod server;
mod stream;

pub(crate) use frame::unexpected;
pub use frame::{Frame, FrameKind, Welcome};
pub use stream::{SavedStream, Stream};

/// The WebSocket subprotocol that selects this layer.
pub const SUBPROTOCOL: &str = "tickwire.v1";

/// The close code with which a client leaves a socket but not its session.
pub const WILL_RESUME: u16 = 4000;

/// The payload of an ack which says that the page has begun to navigate.
pub(crate) const MAY_LEAVE: &[u8] = &[1];
