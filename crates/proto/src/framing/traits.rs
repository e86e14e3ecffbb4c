//! What each kind of format implements.

use super::header::Headers;
use super::{Frames, Input, Message, Settings};
use crate::parts::PacketRef;
use crate::{Cmd, Error, Result};

/// Turns packets into bytes, and makes the decoders that turn them back.
pub trait Framing: Send + Sync {
    /// A decoder at the start of a stream.
    fn decoder(&self) -> Box<dyn Decoder>;

    /// Appends a packet's bytes to `out`, and tells which kind of message they need.
    fn encode(&self, settings: &Settings, packet: PacketRef<'_>, out: &mut Vec<u8>) -> Result<Frames>;

    /// A copy with fresh state, if there is any state.
    fn for_session(&self) -> Option<Box<dyn Framing>> {
        None
    }

    /// Whether [`encipher`](Self::encipher) does anything.
    fn has_cipher(&self) -> bool {
        false
    }

    /// Changes encoded bytes as they leave.
    fn encipher(&self, message: Message) -> Result<Message> {
        Ok(message)
    }

    /// The names of the values that the decoder gives to [`Input::push_field`] for each packet.
    fn field_names(&self) -> &[String] {
        &[]
    }

    /// The headers of a binary format.
    fn headers(&self) -> Option<&Headers> {
        None
    }

    /// The integer that a body has under a name, if bodies have names.
    fn number_in_body(&self, _body: &[u8], _name: &str) -> Option<i64> {
        None
    }

    /// The failure that a reply's body reports, if it can.
    fn failure(&self, _cmd: &Cmd, _body: &[u8]) -> Option<Error> {
        None
    }
}

/// Finds the packets in one stream.
pub trait Decoder: Send {
    /// Takes all whole packets from the front of `input`. What it leaves comes again, with the next message behind it.
    fn decode(&mut self, input: &mut Input<'_>) -> Result<()>;

    /// Changes a message as it arrives.
    fn decipher(&mut self, _message: &mut Message) -> Result<()> {
        Ok(())
    }

    /// Whether a text message stands apart from the stream of binary ones. Then it must be taken whole.
    fn is_text_apart(&self) -> bool {
        false
    }

    /// The bytes that it has taken and not yet made into a packet.
    fn buffered_bytes(&self) -> usize {
        0
    }
}
