use byteorder::{BigEndian, ByteOrder};

use crate::framing::Message;
use crate::{Error, Result, error};

/// What a frame is for. The numbers are those on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameKind {
    /// A numbered binary message.
    Binary = 0,
    /// A numbered text message.
    Text = 1,
    /// An acknowledgement alone.
    Ack = 2,
    /// Asks for a pong.
    Ping = 3,
    /// Answers a ping.
    Pong = 4,
    /// The client's first frame on a socket: with a token to resume, or empty to begin.
    Hello = 5,
    /// The server's first frame on a socket: a [`Welcome`].
    Welcome = 6,
    /// The next bytes of a message, which a later numbered frame on the same socket ends.
    Piece = 7,
    /// In place of the hello that begins a session: what the client asks of the lobby.
    Join = 8,
}

/// One binary WebSocket message. What describes it comes last, so that the payload is neither moved nor copied.
///
/// ```text
/// +---------+---------+---------+
/// | payload | ack u32 | kind u8 |
/// +---------+---------+---------+
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// What it is for.
    pub kind: FrameKind,
    /// How many numbered messages its sender has received, modulo 2³².
    pub ack: u32,
    /// The bytes before the trailer.
    pub payload: Vec<u8>,
}

impl Frame {
    /// How many bytes follow the payload.
    pub const TRAILER_SIZE: usize = 5;

    /// The frame in `message`.
    pub fn parse(message: Message) -> Result<Self> {
        use FrameKind::*;
        let Message::Binary(mut payload) = message else { return Err(unexpected()) };
        let Some(&[a, b, c, d, kind]) = payload.last_chunk::<{ Self::TRAILER_SIZE }>() else {
            return Err(unexpected());
        };
        let kinds = [Binary, Text, Ack, Ping, Pong, Hello, Welcome, Piece, Join];
        let kind = *kinds.get(usize::from(kind)).ok_or_else(unexpected)?;
        payload.truncate(payload.len() - Self::TRAILER_SIZE);
        Ok(Self { kind, ack: u32::from_be_bytes([a, b, c, d]), payload })
    }

    /// The bytes of a frame.
    pub fn write(kind: FrameKind, ack: u32, payload: &[u8]) -> Vec<u8> {
        let [a, b, c, d] = ack.to_be_bytes();
        let mut bytes = Vec::with_capacity(payload.len() + Self::TRAILER_SIZE);
        bytes.extend_from_slice(payload);
        bytes.extend_from_slice(&[a, b, c, d, kind as u8]);
        bytes
    }
}

pub(crate) fn unexpected() -> Error {
    error!(BadMessage, "the peer does not keep to tickwire.v1")
}

/// The payload of the server's first frame.
///
/// ```text
/// +-------------+-----------+-------+
/// | silence u32 | grace u32 | token |
/// +-------------+-----------+-------+
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Welcome<'a> {
    /// After how many milliseconds without a frame either side takes the socket for dead.
    pub silence: u32,
    /// For how many milliseconds the server keeps a session that has no socket.
    pub grace: u32,
    /// What the client's next hello must carry. It is opaque, and never empty.
    pub token: &'a [u8],
}

impl<'a> Welcome<'a> {
    /// `None` if `payload` is too short, or allows no silence at all.
    pub fn parse(payload: &'a [u8]) -> Option<Self> {
        let (times, token) = payload.split_first_chunk::<8>()?;
        let (silence, grace) = (BigEndian::read_u32(times), BigEndian::read_u32(&times[4..]));
        (silence > 0 && !token.is_empty()).then_some(Self { silence, grace, token })
    }

    /// The payload.
    pub fn write(&self) -> Vec<u8> {
        [&self.silence.to_be_bytes()[..], &self.grace.to_be_bytes(), self.token].concat()
    }
}
