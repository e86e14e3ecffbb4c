use crate::framing::Message;
use crate::resume::{Frame, FrameKind};
use crate::{Error, ErrorCode, Result};

/// What a client's first frame asks for.
#[derive(Debug)]
pub enum Hello {
    /// A new session.
    Begin,
    /// A new session, in the room that this request to the lobby finds.
    Join(Vec<u8>),
    /// The session that has this token.
    Resume {
        /// As the welcome gave it.
        token: Vec<u8>,
        /// How many messages the client has.
        ack: u32,
    },
}

impl Hello {
    /// The hello in a socket's first message.
    pub fn parse(message: Message) -> Result<Self> {
        match Frame::parse(message)? {
            Frame { kind: FrameKind::Hello, ack, payload: token } if !token.is_empty() => {
                Ok(Self::Resume { token, ack })
            }
            Frame { kind: FrameKind::Hello, ack: 0, .. } => Ok(Self::Begin),
            Frame { kind: FrameKind::Join, ack: 0, payload } => Ok(Self::Join(payload)),
            _ => Err(Error::new(ErrorCode::BadMessage, "expected a hello with a token, or with an ack of 0")),
        }
    }
}
