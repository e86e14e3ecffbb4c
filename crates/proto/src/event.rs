use crate::Error;

/// Where a client stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum State {
    /// Not connected, and not trying.
    Closed,
    /// Waiting for the socket to open.
    Connecting,
    /// Packets flow.
    Open,
}

/// How a connection, or an attempt at one, ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Close {
    /// The WebSocket close code; 1006 where neither side gave one.
    pub code: u16,
    /// The close reason, often empty.
    pub reason: String,
    /// The cause, unless the game or the server closed in the ordinary way.
    pub error: Option<Error>,
    /// How many packets `send` accepted that never reached the socket.
    pub unsent: usize,
}

/// A change of the connection, which the game sees in order with its packets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// The connection opened.
    Open,
    /// The connection ended.
    Close(Close),
}
